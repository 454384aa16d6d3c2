"""Labelled tables whose groups are not convex, drawn from a seed.

Each family returns a list of groups, one array of rows a group. The seed also decides whether the
table gets a background of noise (labelled -1) and whether it sits inside more columns.
"""

import zlib
from collections.abc import Iterator

import numpy as np
from labelled_tables import Table, ball, normal, rotation, spaced


def places(rng, size):
    """Positions from 0 to 1 along a curve: evenly spaced, or at random."""
    return np.linspace(0, 1, size) if rng.random() < 0.3 else rng.random(size)


def blurred(rng, rows, width):
    """Normal noise, or even noise of the same spread."""
    if rng.random() < 0.6:
        return rows + rng.normal(0, width, rows.shape)
    return rows + rng.uniform(-1.7 * width, 1.7 * width, rows.shape)


def arc(rng, size, radius, width, start=0.0, turns=1.0, center=(0, 0)):
    angles = 2 * np.pi * (start + turns * places(rng, size))
    return blurred(rng, center + radius * np.c_[np.cos(angles), np.sin(angles)], width)


def polyline(rng, size, corners, width):
    corners = np.array(corners, float)
    lengths = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
    along = lengths[-1] * places(rng, size)
    return blurred(rng, np.transpose([np.interp(along, lengths, c) for c in corners.T]), width)


def box(rng, density, low, high):
    size = int(density * np.prod(np.subtract(high, low)))
    return rng.uniform(low, high, (size, len(low)))


def moons(rng):
    size, width = rng.choice([100, 250, 1000, 2500]), rng.uniform(0.03, 0.1)
    return [arc(rng, size, 1, width, 0, 0.5), arc(rng, size, 1, width, 0.5, 0.5, (1, 0.5))]


def uneven_moons(rng):
    sparse, width = rng.integers(90, 200), rng.uniform(0.05, 0.09)
    return [arc(rng, sparse, 1, width, 0, 0.5), arc(rng, 3 * sparse, 1, width, 0.5, 0.5, (1, 0.4))]


def rings(rng):
    size, width = rng.choice([250, 500, 1200]), rng.uniform(0.01, 0.12)
    return [arc(rng, size, 1 + k, width) for k in range(rng.integers(2, 5))]


def bullseye(rng):
    size = rng.choice([150, 400, 1000])
    return [normal(rng, np.zeros(2), size, rng.uniform(0.08, 0.2)), arc(rng, size, 1.2, 0.08)]


def rings_apart(rng):
    size = rng.choice([100, 300, 800])
    centers = spaced(rng, rng.integers(1, 6), 2, 2.8)
    return [arc(rng, size, 1, rng.uniform(0.02, 0.08), center=c) for c in centers]


def spirals(rng):
    arms, size, turns = rng.integers(2, 4), rng.choice([150, 500, 1000]), rng.uniform(1, 2)
    along = np.linspace(0, 1, size) if size < 200 else np.sqrt(places(rng, size) + 0.05)
    angles = 2 * np.pi * (turns * along + np.arange(arms)[:, None] / arms)
    radii, width = 0.6 + arms * turns * along, rng.uniform(0.005, 0.1)
    return [blurred(rng, radii[:, None] * np.c_[np.cos(a), np.sin(a)], width) for a in angles]


def waves(rng):
    size, height = rng.choice([200, 600]), rng.uniform(0.5, 1.2)
    xs = [10 * places(rng, size) for _ in range(rng.integers(2, 5))]
    return [blurred(rng, np.c_[x, height * np.sin(x) + 1.5 * k], 0.1) for k, x in enumerate(xs)]


def smile(rng):
    size = rng.choice([100, 250])
    eyes = [normal(rng, np.array([x, 0.35]), size, 0.05) for x in (-0.35, 0.35)]
    return [*eyes, arc(rng, size, 0.55, 0.02, 0.58, 0.34), arc(rng, 2 * size, 1, 0.02)]


def chain(rng):
    size, width = rng.choice([200, 500]), rng.uniform(0.03, 0.1)
    links = [np.c_[arc(rng, size, 1, 0), np.zeros(size)] for _ in range(rng.integers(2, 5))]
    turned = [link[:, [0, 2, 1]] if k % 2 else link for k, link in enumerate(links)]
    return [blurred(rng, link + np.array([1.35 * k, 0, 0]), width) for k, link in enumerate(turned)]


def shells(rng):
    size, groups = rng.choice([400, 1000]), [normal(rng, np.zeros(3), 300, 0.15)]
    for radius in range(1, rng.integers(2, 4)):
        rows = rng.normal(size=(size * radius, 3))
        groups.append(
            blurred(rng, 1.3 * radius * rows / np.linalg.norm(rows, axis=1)[:, None], 0.05)
        )
    return groups


def helices(rng):
    angles = [4 * np.pi * places(rng, rng.integers(300, 800)) for _ in range(2)]
    curves = [
        np.c_[np.cos(a + k * np.pi), np.sin(a + k * np.pi), a / 2] for k, a in enumerate(angles)
    ]
    return [blurred(rng, curve, 0.1) for curve in curves]


def letters(rng):
    """Thick strokes with sharp edges, close together."""
    strokes = (
        [(0, 4), (0, 0), (2, 0), (2, 4)],
        [(2, 4), (0, 4), (0, 2), (2, 2), (2, 0), (0, 0)],
        [(0, 4), (0, 0), (2, 0)],
        [(0, 4), (2, 4), (0, 0), (2, 0)],
        [(2, 4), (0, 4), (0, 0), (2, 0)],
    )
    size, step = rng.choice([400, 1200]), rng.uniform(3.3, 3.8)
    chosen = rng.choice(len(strokes), rng.integers(3, 7))
    lines = [
        polyline(rng, size, strokes[i], 0) + np.array([step * k, 0]) for k, i in enumerate(chosen)
    ]
    return [line + ball(rng, np.zeros(2), size, 0.45) for line in lines]


def slabs(rng):
    """A frame, a bar and a block inside it, and a block outside, all evenly filled."""
    density = rng.choice([25, 70])
    frame = box(rng, density, (0, 0), (10, 7))
    frame = frame[(abs(frame - [5, 3.5]) > [4, 2.5]).any(axis=1)]
    inside = [box(rng, density, (1.7, 1.7), (8.3, 2.8)), box(rng, density, (3, 3.5), (6, 5.3))]
    return [frame, *inside, box(rng, density * rng.uniform(0.4, 1), (10.8, 0), (13, 7))]


def zigzag(rng):
    size = rng.choice([50, 150])
    line = polyline(rng, 4 * size, [(x, 2 * (x % 2)) for x in range(5)] * np.array([2, 1]), 0.05)
    return [line, *(normal(rng, np.array(c), size, 0.1) for c in [(2, 0.4), (4, 1.6)])]


def curve_and_blobs(rng):
    """Blobs that touch, beside a curve."""
    centers = spaced(rng, rng.integers(2, 5), 2, rng.uniform(4.5, 6))
    centers -= centers.mean(axis=0)
    radius, size = np.linalg.norm(centers, axis=1).max() + 6, rng.choice([100, 300])
    curve = arc(rng, 3 * size, radius, 0.4, rng.random(), rng.uniform(0.5, 1))
    return [curve, *(normal(rng, c, size) for c in centers)]


def bananas(rng):
    """Two thick arcs round a disc."""
    size = rng.choice([150, 400])
    arcs = [arc(rng, size, 2, 0, start, 0.3) for start in (0.1, 0.6)]
    return [
        *(a + ball(rng, np.zeros(2), size, 0.5) for a in arcs),
        ball(rng, np.zeros(2), size, 0.9),
    ]


def parabolas(rng):
    """Curves that are densest at their middles."""
    size = rng.choice([200, 600])
    xs = rng.normal(0, 0.55, (2, size)).clip(-1.3, 1.3)
    curves = [np.c_[xs[0], xs[0] ** 2], np.c_[xs[1] + 1, 2.2 - xs[1] ** 2]]
    return [blurred(rng, curve, rng.uniform(0.05, 0.1)) for curve in curves]


def lines(rng):
    """Thin, straight and evenly filled."""
    size, length = rng.choice([80, 300]), rng.uniform(5, 15)
    ends = [[(0, k), (length * rng.uniform(0.6, 1), k)] for k in range(rng.integers(2, 6))]
    return [polyline(rng, size, each, 0.06) @ [[0.8, 0.6], [-0.6, 0.8]] for each in ends]


def dartboard(rng):
    """Circles of evenly spaced rows, with no noise at all."""
    angles = np.linspace(0, 2 * np.pi, rng.choice([100, 250]), endpoint=False)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    step = rng.uniform(0.5, 1)
    return [(1 + step * k) * circle for k in range(rng.integers(2, 5))]


def spirals_and_blobs(rng):
    arms = spirals(rng)
    reach = abs(np.concatenate(arms)).max()
    centers = reach * np.array([[2.2, 0.6], [2.2, -0.6]])
    return [*arms, *(normal(rng, c, len(arms[0]), reach / rng.uniform(4, 7)) for c in centers)]


def trajectories(rng):
    """Curves that fan out from near one place."""
    size = rng.choice([300, 2000])
    xs = rng.random((rng.integers(3, 6), size))
    curves = [np.c_[4 * x, k * (0.25 + x * x) + 0.3 * np.sin(6 * x)] for k, x in enumerate(xs)]
    return [blurred(rng, curve, rng.uniform(0.015, 0.035)) for curve in curves]


def cup_and_ball(rng):
    """A thick arc that nearly touches the disc that it holds."""
    size = rng.choice([150, 500])
    cup = arc(rng, 2 * size, 2, 0, 0.5, 0.5) + ball(rng, np.zeros(2), 2 * size, 0.6)
    return [cup, ball(rng, np.zeros(2), size, rng.uniform(1, 1.25))]


def ring_round_blobs(rng):
    size = rng.choice([100, 400])
    blobs = [normal(rng, np.array([x, 0]), size, rng.uniform(0.17, 0.25)) for x in (-0.5, 0.5)]
    return [arc(rng, size * rng.integers(1, 4), 1.5, 0.05, 0.8, 0.9), *blobs]


def jigsaw(rng):
    """Thick, evenly filled shapes that interlock."""
    strokes = (
        [(0, 0), (0, 6), (6, 6), (6, 4)],
        [(2, 4), (2, 0), (8, 0), (8, 6)],
        [(4, 2), (4, 4)],
        [(10, 6), (10, 0), (13, 0), (13, 6)],
    )
    density = rng.choice([60, 150])
    lengths = [np.abs(np.diff(stroke, axis=0)).sum() for stroke in strokes]
    lines = [polyline(rng, density * n, s, 0) for n, s in zip(lengths, strokes, strict=True)]
    return [line + ball(rng, np.zeros(2), len(line), rng.uniform(0.6, 0.8)) for line in lines]


def sparse_rings(rng):
    """Few rows, unevenly spread round each ring."""
    size = rng.integers(60, 130)
    width = rng.uniform(0.02, 0.08)
    return [normal(rng, np.zeros(2), size, 0.12), *(arc(rng, k * size, k, width) for k in (1, 2))]


def thick_rings(rng):
    size = rng.choice([1000, 3000])
    width = rng.uniform(0.3, 0.43)
    radii = np.arange(1, 4)[:, None, None] + rng.uniform(-width, width, (3, size, 1))
    return [radius * arc(rng, size, 1, 0) for radius in radii]


def drawn(rng):
    """As if drawn dot by dot: a jittered grid, kept inside an arch, a disc and a bar."""
    step = rng.uniform(0.18, 0.35)
    dots = np.mgrid[-3:7:step, -3:4:step].reshape(2, -1).T
    dots = dots + rng.uniform(-0.35, 0.35, dots.shape) * step
    radii = np.linalg.norm(dots, axis=1)
    arch = (radii > 1.1 + 2 * step) & (radii < 3) & (dots[:, 1] > -1)
    bar = (dots[:, 0] > 3 + 2 * step) & (dots[:, 0] < 5.2)
    return [dots[arch], dots[radii < 1.1], dots[bar]]


def dense_in_sparse(rng):
    """A dense arc in a thin, even field that is a group too, and a ring apart."""
    size = rng.choice([150, 500])
    field = rng.uniform(-2, 2, (size // 2, 2))
    return [arc(rng, size, 1, 0.06, 0, 0.6), field, arc(rng, size, 1, 0.06, center=(5, 0))]


def trapped(rng):
    """Two blobs in a shell."""
    size = rng.choice([300, 1000])
    shell = rng.normal(size=(3 * size, 3))
    shell *= 4 / np.linalg.norm(shell, axis=1, keepdims=True)
    blobs = [normal(rng, np.array([x, 0, 0]), size, rng.uniform(0.3, 0.45)) for x in (-1, 1)]
    return [blurred(rng, shell, 0.1), *blobs]


def knots(rng):
    """Closed curves that wind through five or more columns."""
    harmonics = np.arange(1, 4)
    mixing = rng.normal(size=(rng.integers(2, 4), 6, rng.integers(5, 12)))
    angles = 2 * np.pi * rng.random((len(mixing), rng.choice([300, 800]), 1)) * harmonics
    waves = np.concatenate([np.cos(angles) / harmonics, np.sin(angles) / harmonics], axis=2)
    return [blurred(rng, curve, 0.08) for curve in waves @ mixing]


FAMILIES = [
    *(sparse_rings, thick_rings, drawn, dense_in_sparse, trapped, knots),
    *(dartboard, spirals_and_blobs, trajectories, cup_and_ball, ring_round_blobs, jigsaw),
    *(moons, uneven_moons, rings, bullseye, rings_apart, spirals, waves, smile, chain, shells),
    *(helices, letters, slabs, zigzag, curve_and_blobs, bananas, parabolas, lines),
]


def in_more_columns(rng, rows):
    """Beside columns of noise as wide as its own, or turned among narrow ones."""
    shape = len(rows), rng.choice([2, 4, 8, 20])
    if rng.random() < 0.5:
        return np.c_[rows, rng.normal(0, rows.std(axis=0).mean(), shape)]
    wide = np.c_[rows, rng.normal(0, 0.04 * rows.std(axis=0).min(), shape)]
    return wide @ rotation(rng, wide.shape[1])


def generate(family, seed: int) -> Table:
    rng = np.random.default_rng([zlib.crc32(family.__name__.encode()), seed])
    groups = family(rng)
    rows = np.concatenate(groups)
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    trouble = rng.choice(["", "+noise", "+columns"], p=[0.55, 0.25, 0.2])
    if trouble == "+noise":
        shape = int(len(rows) * rng.uniform(0.03, 0.12)), rows.shape[1]
        rows = np.concatenate([rows, rng.uniform(rows.min(axis=0), rows.max(axis=0), shape)])
        labels = np.pad(labels, (0, shape[0]), constant_values=-1)
    if trouble == "+columns":
        rows = in_more_columns(rng, rows)
    order = rng.permutation(len(rows))
    return Table(f"{family.__name__}{trouble}-{seed}", rows[order], labels[order])


def generated(seeds) -> Iterator[Table]:
    return (generate(family, seed) for family in FAMILIES for seed in seeds)
