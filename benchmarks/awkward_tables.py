"""Labelled tables with the troubles of real ones, drawn from a seed.

Each family returns a list of groups, one array of rows a group. A family with one group is a
continuum, however lumpy it looks. Even seeds were used in tuning.
"""

import zlib
from collections.abc import Iterator

import numpy as np
from labelled_tables import Table, ball, grid, normal, rotation, round_groups, spaced, student
from shaped_tables import arc, blurred


def core(rng):
    """A dense core in a wide group, with or without another group beside them."""
    features = rng.choice([2, 2, 3, 5, 10])
    size = rng.choice([150, 400, 1500])
    origin = np.zeros(features)
    wide = normal(rng, origin, size) if rng.random() < 0.6 else ball(rng, origin, size, 2.5)
    dense = normal(rng, rng.normal(0, 0.2, features), size, rng.uniform(0.04, 0.15))
    return [wide, dense, normal(rng, origin + 7, size)][: rng.integers(2, 4)]


def shape_in_a_field(rng):
    size = rng.choice([200, 500, 1500])
    shape = arc(rng, size, 1, rng.uniform(0.03, 0.07), rng.random(), rng.uniform(0.5, 1))
    return [shape, rng.uniform(-2, 2, (int(size * rng.uniform(0.5, 1)), 2))]


def nine_squares(rng):
    """Evenly filled, and meeting at their corners."""
    turn = np.array([[1, 1], [-1, 1]]) / 2
    size = rng.choice([200, 333])
    return [center + rng.uniform(-1, 1, (size, 2)) @ turn for center in grid(3, 3, 2)]


def thin_rings(rng):
    """Few rows at random places, so that chance leaves gaps."""
    size = rng.integers(60, 150)
    angles = [2 * np.pi * rng.random(k * size) for k in range(1, rng.integers(3, 5))]
    rings = [k * np.c_[np.cos(a), np.sin(a)] for k, a in enumerate(angles, 1)]
    return [blurred(rng, ring, 0.03) for ring in rings]


def long_curves(rng):
    xs = 20 * rng.random((rng.integers(2, 4), rng.choice([300, 800, 2000])))
    width = rng.uniform(0.005, 0.05)
    return [blurred(rng, np.c_[x, np.sin(x) + 2 * k], width) for k, x in enumerate(xs)]


def crowded(rng):
    """Normal groups whose centres are about three deviations apart."""
    features = rng.integers(2, 5)
    centers = spaced(rng, rng.integers(3, 12), features, rng.uniform(3, 3.8))
    size = rng.choice([100, 300])
    return [normal(rng, c, size, rng.uniform(0.7, 1.1, features)) for c in centers]


def with_long_tailed_columns(rng):
    """Beside unrelated columns such as income or waiting times."""
    tails = (
        lambda shape: rng.lognormal(0, 1.2, shape),
        lambda shape: rng.standard_t(2, shape),
        lambda shape: rng.pareto(2, shape),
    )
    tail = tails[rng.integers(3)]
    width = rng.integers(1, 5)
    return [np.c_[group, 3 * tail((len(group), width))] for group in round_groups(rng)]


def symptoms(rng):
    """Columns of 0 and 1, some common and some rare."""
    features = rng.integers(10, 30)
    log_odds = rng.normal(-1.5, 1.5, features) + rng.normal(0, 2, (rng.integers(2, 5), features))
    rates = 1 / (1 + np.exp(-log_odds))
    return [1.0 * (rng.random((rng.integers(100, 500), features)) < rate) for rate in rates]


def _correlated(rng, size, features):
    factors = rng.normal(size=(size, 2)) @ rng.normal(0, 0.7, (2, features))
    return factors + rng.normal(size=(size, features))


def _standardised(rows):
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)


def spending(rng):
    """One skewed continuum."""
    hidden = _correlated(rng, rng.choice([200, 600, 3000]), rng.integers(3, 12))
    return [_standardised(np.exp(rng.uniform(0.3, 0.8) * hidden))]


def customers(rng):
    """One continuum, with a flat column and some that are often zero."""
    hidden = _correlated(rng, rng.choice([200, 600, 3000]), rng.integers(4, 9))
    hidden[:, 0] = hidden[:, 0].argsort().argsort()
    hidden[:, 1:3] = np.maximum(hidden[:, 1:3] + rng.uniform(-0.5, 1, 2), 0) ** 1.5
    return [_standardised(hidden)]


def one_heavy_tail(rng):
    features = rng.choice([2, 3, 6, 15])
    rows = student(rng, np.zeros(features), rng.choice([200, 1000, 4000]), rng.uniform(1.5, 4))
    return [rows * rng.uniform(0.5, 1, features) @ rotation(rng, features)]


FAMILIES = [
    *(core, shape_in_a_field, nine_squares, thin_rings, long_curves, crowded),
    *(with_long_tailed_columns, symptoms, spending, customers, one_heavy_tail),
]


def generate(family, seed: int) -> Table:
    rng = np.random.default_rng([zlib.crc32(family.__name__.encode()), seed])
    groups = family(rng)
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    order = rng.permutation(len(labels))
    return Table(f"{family.__name__}-{seed}", np.concatenate(groups)[order], labels[order])


def generated(seeds) -> Iterator[Table]:
    return (generate(family, seed) for family in FAMILIES for seed in seeds)
