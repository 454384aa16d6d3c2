"""Labelled tables in the style of the public clustering suites, drawn from a seed.

Each family returns a list of groups, one array of rows a group. Rows that belong to no group are
labelled -1. Even seeds were used to develop the default count and model; odd seeds were kept aside.
"""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Table(NamedTuple):
    name: str
    rows: np.ndarray
    labels: np.ndarray

    @property
    def count(self) -> int:
        return len(np.unique(self.labels[self.labels >= 0]))


def spaced(rng, count, features, gap):
    """Random centres at least `gap` apart, in a box that is barely large enough."""
    side, centers = gap * count ** (1 / features) / max(1, features / 3), []
    while len(centers) < count:
        point = rng.uniform(0, side, features)
        if all(np.linalg.norm(point - other) >= gap for other in centers):
            centers.append(point)
        side *= 1.0005
    return np.array(centers)


def rotation(rng, features):
    return np.linalg.qr(rng.normal(size=(features, features)))[0]


def normal(rng, center, size, spread=1.0):
    rows = rng.normal(size=(size, len(center))) * spread
    return center + rows @ rotation(rng, len(center))


def ball(rng, center, size, radius=1.0):
    rows = rng.normal(size=(size, len(center)))
    lengths = radius * rng.random((size, 1)) ** (1 / len(center))
    return center + lengths * rows / np.linalg.norm(rows, axis=1, keepdims=True)


def student(rng, center, size, freedom, spread=1.0):
    scale = np.sqrt(freedom / rng.chisquare(freedom, (size, 1)))
    return center + scale * normal(rng, 0 * center, size, spread)


def grid(across, down, gap):
    return gap * np.indices((across, down)).reshape(2, -1).T.astype(float)


def overlapping(rng):
    """Like the S sets: 15 groups with long tails, some flattened."""
    centers = spaced(rng, 15, 2, rng.uniform(3.6, 6))
    return [student(rng, c, 330, 7, rng.uniform(0.5, 1.1, 2)) for c in centers]


def many(rng):
    """Like the A sets and D31."""
    centers = spaced(rng, rng.integers(20, 61), 2, rng.uniform(4, 5))
    size = rng.choice([100, 150])
    return [normal(rng, c, size) for c in centers]


def many_small(rng):
    """Like R15, Twenty and Fourty."""
    size = rng.integers(25, 51)
    return [normal(rng, c, size) for c in spaced(rng, rng.integers(10, 41), 2, rng.uniform(5, 8))]


def unbalanced(rng):
    dense = [normal(rng, c, 2000) for c in spaced(rng, 3, 2, 10)]
    return dense + [normal(rng, c + 50, 100, 2.5) for c in spaced(rng, 5, 2, 18)]


def one_large(rng):
    centers = spaced(rng, rng.integers(3, 6), rng.integers(2, 6), rng.uniform(7, 10))
    return [normal(rng, c, 20 if k else 1000) for k, c in enumerate(centers)]


def sizes(rng):
    ratio = rng.integers(2, 11)
    small = 1000 // (ratio + 3)
    return [normal(rng, c, small if k else small * ratio) for k, c in enumerate(grid(2, 2, 5))]


def square(rng):
    return [normal(rng, c, 250) for c in grid(2, 2, rng.uniform(3, 5))]


def spreads(rng):
    centers = spaced(rng, rng.integers(3, 7), rng.integers(2, 4), 6)
    return [normal(rng, c, rng.integers(80, 400), rng.choice([0.2, 0.6, 1.5])) for c in centers]


def parallel(rng):
    """Like Long1: stripes that lie side by side."""
    turn, gap = rotation(rng, 2), rng.uniform(5, 9)
    centers = grid(1, rng.integers(2, 5), gap)
    return [(c + rng.normal(size=(300, 2)) * [10, 1]) @ turn for c in centers]


def ellipsoids(rng):
    """Like Handl and Knowles's generator: any size, shape and direction."""
    features = rng.choice([2, 3, 10])
    centers = spaced(rng, rng.choice([4, 10, 20]), features, 7)
    axes = [np.r_[rng.uniform(1, 2.5), rng.uniform(0.3, 1, features - 1)] for _ in centers]
    return [normal(rng, c, rng.integers(40, 300), a) for c, a in zip(centers, axes, strict=True)]


def wide(rng):
    """Like the Dim sets."""
    features, size = rng.choice([16, 32, 64, 256]), rng.integers(20, 65)
    centers = rng.normal(size=(rng.integers(4, 26), features)) * rng.uniform(10, 30) / features**0.5
    return [normal(rng, c, size) for c in centers]


def pair(rng):
    """Like G2."""
    features = rng.choice([1, 2, 8, 32, 128])
    step = np.full(features, rng.uniform(2.8, 6) / features**0.5)
    return [normal(rng, k * step, 1024) for k in range(2)]


def discs(rng):
    """Like Bandyopadhyay's spherical sets, Tetra and Hepta: evenly filled, nearly touching."""
    centers = spaced(rng, rng.integers(4, 10), rng.integers(2, 4), rng.uniform(2, 3))
    size = rng.integers(50, 120)
    return [ball(rng, c, size) for c in centers]


def diamonds(rng):
    """Like TwoDiamonds and Diamond9: squares that meet at their corners."""
    turn, size = np.array([[1, 1], [-1, 1]]) / 2, rng.integers(200, 450)
    centers = grid(rng.integers(2, 4), rng.integers(1, 4), rng.uniform(2, 2.2))
    return [c + rng.uniform(-1, 1, (size, 2)) @ turn for c in centers]


def boxes(rng):
    centers = spaced(rng, rng.integers(2, 7), 2, 4)
    shapes = [np.diag(rng.uniform(0.5, 1.6, 2)) @ rotation(rng, 2) for _ in centers]
    rows = [rng.uniform(-1, 1, (rng.integers(100, 1200), 2)) @ shape for shape in shapes]
    return [c + r for c, r in zip(centers, rows, strict=True)]


def skewed(rng):
    features = rng.integers(2, 6)
    centers = spaced(rng, rng.integers(2, 7), features, 7)
    rows = [rng.gamma(2, 0.7, (rng.integers(100, 700), features)) - 1.4 for _ in centers]
    return [c + r @ rotation(rng, features) for c, r in zip(centers, rows, strict=True)]


def heavy_tails(rng):
    centers = spaced(rng, rng.integers(2, 8), rng.integers(2, 6), 7)
    return [student(rng, c, rng.integers(100, 500), 3) for c in centers]


def measurements(rng):
    """Like iris, seeds and wine: few rows, correlated columns, groups that touch."""
    features = rng.integers(4, 14)
    centers = spaced(rng, rng.integers(2, 5), features, rng.uniform(4, 6))
    rows = [normal(rng, c, rng.integers(50, 80), rng.uniform(0.8, 1.2, features)) for c in centers]
    axes = np.linalg.svd(centers - centers.mean(axis=0))[2]
    mixing = axes.T * np.geomspace(1, 0.25, features) @ rotation(rng, features)
    return [r @ mixing for r in rows]


def tiny(rng):
    size = rng.integers(6, 20)
    return [normal(rng, c, size) for c in spaced(rng, rng.integers(2, 5), rng.integers(2, 5), 9)]


def line(rng):
    centers = np.cumsum(rng.uniform(4, 8, (rng.integers(2, 8), 1)), axis=0)
    return [normal(rng, c, rng.integers(80, 500), rng.uniform(0.6, 1.2)) for c in centers]


def rounded(rng):
    centers = spaced(rng, rng.integers(1, 6), rng.integers(1, 5), 6)
    spread = rng.uniform(0.7, 3)
    return [np.round(spread * normal(rng, c, rng.integers(100, 1000))) for c in centers]


def blob(rng):
    features = rng.choice([1, 2, 3, 5, 10, 50])
    size = rng.choice([50, 200, 1000, 5000])
    return [normal(rng, np.zeros(features), size, rng.uniform(0.4, 1, features))]


def flat(rng):
    return [rng.random((rng.choice([100, 400, 3000]), rng.choice([1, 2, 3, 8])))]


def lopsided(rng):
    return [rng.lognormal(0, 0.6, (rng.choice([200, 2000]), rng.integers(1, 6)))]


def round_groups(rng):
    centers = spaced(rng, rng.integers(2, 8), rng.integers(2, 6), rng.uniform(6, 9))
    return [normal(rng, c, rng.integers(50, 300)) for c in centers]


def lattice(rng):
    """Many small groups in rows and columns, with shallow valleys and holes between them."""
    centers = grid(rng.integers(3, 7), rng.integers(2, 6), rng.uniform(4, 5))
    size = rng.integers(40, 100)
    return [normal(rng, c, size) for c in centers]


def necklace(rng):
    """Round groups that touch, along an arc or a whole circle."""
    count = rng.integers(4, 11)
    step = 2 * np.pi / (count * rng.choice([1, 1.5, 2]))
    angles = step * np.arange(count)
    radius = rng.uniform(3.8, 5.5) / (2 * np.sin(step / 2))
    size = rng.choice([40, 100, 300])
    return [normal(rng, c, size) for c in radius * np.c_[np.cos(angles), np.sin(angles)]]


def crossing(rng):
    """Long groups of unlike directions, which overlap."""
    centers = spaced(rng, rng.integers(2, 6), 2, 4.5)
    return [normal(rng, c, rng.integers(150, 600), [rng.uniform(1.5, 2.5), 0.5]) for c in centers]


def large_and_small_discs(rng):
    """Like CURE's: a large, evenly filled disc, two small ones, and two flat ones above."""
    density = rng.choice([100, 300])
    places = [(0, 0, 1.5), (2.4, 0.6, 0.4), (2.4, -0.6, 0.4)]
    round_ones = [ball(rng, np.array(c), int(3 * density * r), r) for *c, r in places]
    flat_ones = [ball(rng, np.zeros(2), 2 * density) * [1, 0.3] + [x, 2.2] for x in (-0.6, 1.8)]
    return round_ones + flat_ones


def wings(rng):
    """Two boxes across a narrow gap, each densest at one corner."""
    size = rng.choice([300, 600])
    gap = rng.uniform(0.15, 0.3)
    boxes = rng.random((2, size, 2)) ** 1.4 * [2, 3] + [gap, -1.5]
    return [boxes[0], -boxes[1]]


def bars(rng):
    """Long, evenly filled boxes, at right angles or side by side."""
    size = rng.choice([100, 400, 1500])
    corners = [(0, 0, 8, 1), (0, 1.6, 1, 6), (1.7, 1.6, 6.3, 1), (2, 3.4, 3, 3), (6, 3.4, 0.6, 4)]
    chosen = corners[: rng.integers(2, 6)]
    return [rng.random((size, 2)) * [width, height] + [x, y] for x, y, width, height in chosen]


def classes(rng):
    """Like measured classes: unequal, skewed and touching, with unrelated columns among them."""
    features = rng.integers(4, 20)
    centers = spaced(rng, rng.integers(2, 6), 4, rng.uniform(3.5, 5.5))
    mixing = rng.normal(size=(4, features)) / 2
    groups = []
    for center in centers:
        hidden = student(rng, center - centers.mean(axis=0), rng.integers(30, 200), 8)
        rows = hidden @ mixing + rng.normal(0, 0.6, (len(hidden), features))
        groups.append(np.c_[np.exp(rows / 5), rng.normal(0, 0.3, (len(rows), 2))])
    return groups


def far_outliers(rng, rows):
    distance = np.ptp(rows) * rng.choice([3, 30, 1000])
    return normal(rng, rows.mean(axis=0), rng.integers(2, 9), distance)


def background(rng, rows):
    size = (len(rows) // 8, rows.shape[1])
    return rng.uniform(rows.min(axis=0) - 3, rows.max(axis=0) + 3, size)


FAMILIES = [
    *(overlapping, many, many_small, unbalanced, one_large, sizes, square, spreads, parallel),
    *(ellipsoids, wide, pair, discs, diamonds, boxes, skewed, heavy_tails, measurements, tiny),
    *(line, rounded, blob, flat, lopsided, far_outliers, background),
    *(lattice, necklace, crossing, large_and_small_discs, wings, bars, classes),
]


def generate(family, seed: int) -> Table:
    rng = np.random.default_rng([zlib.crc32(family.__name__.encode()), seed])
    strays = family in (far_outliers, background)
    groups = round_groups(rng) if strays else family(rng)
    rows = np.concatenate(groups)
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    if strays:
        rows = np.concatenate([rows, family(rng, rows)])
        labels = np.pad(labels, (0, len(rows) - len(labels)), constant_values=-1)
    order = rng.permutation(len(rows))
    return Table(f"{family.__name__}-{seed}", rows[order], labels[order])


def generated(seeds) -> Iterator[Table]:
    return (generate(family, seed) for family in FAMILIES for seed in seeds)


def read_folder(folder: Path) -> Iterator[Table]:
    """The CSV files of `folder`: a header, then features with the label in the last column."""
    for path in sorted(folder.glob("*.csv")):
        cells = np.loadtxt(path, delimiter=",", skiprows=1)
        yield Table(path.stem, cells[:, :-1], cells[:, -1].astype(int))
