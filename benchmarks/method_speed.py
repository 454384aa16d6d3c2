"""Each of the papers' methods, whole, beside its plain version in plain_methods.py.

    python benchmarks/method_speed.py [--rows] [METHOD ...]

Images go through `segment` and tables through `FuzzyClustering`, with 3 clusters, or 2 to 10 for
the methods with a front. Both sides iterate to the same tolerance. Give them the same threads, as
in filter_speed.py. A plain version is stopped once it has had a fifth of a second and 2.5 times our
time, so "over" marks a lower bound. Inputs of up to 50,000 numbers are reported apart, as small:
there the checks and pymoo's set-up, a few milliseconds, can outweigh the work.
"""

import argparse
import time
import warnings
from functools import partial
from typing import NamedTuple

import cv2
import numba
import numpy as np
from plain_methods import PLAIN, passes
from skimage import data
from sklearn.datasets import load_iris, make_blobs
from timing import duration, fastest

import fuzzymoo as fm
from fuzzymoo.clustering.registry import METHODS
from fuzzymoo.filters.layout import Layout

COUNT = 3
WITH_A_FRONT = "mifca", "mifca-published", "movga", "msfca"
PATIENCE, ENOUGH = 0.2, 2.5
MOST_IF_SMALL = 50_000


def images():
    """By name: an image and its mask."""
    noisy, camera, coins = fm.imaging.add_noise, data.camera(), data.coins()
    z, y, x = np.indices((24, 64, 64))
    shells = np.uint8([200, 120, 40])[np.digitize(np.hypot(np.hypot(x, y), 2 * z), [45, 70])]
    disc = np.hypot(*np.indices((256, 256)) - 128) < 120
    return {
        "32 x 32 grey": (noisy(camera[::16, ::16]), None),
        "481 x 321 grey": (noisy(camera[:321, :481]), None),
        "1280 x 1024 grey": (noisy(np.tile(camera, (2, 3))[:, :1280]), None),
        "300 x 200 colour": (noisy(data.coffee()[::2, ::2]), None),
        "384 x 303 16-bit": (noisy(coins.astype(np.uint16) * 257), None),
        "256 x 256 float": (noisy(camera[::2, ::2] / 255), None),
        "256 x 256 masked": (noisy(camera[::2, ::2], "mixed"), disc),
        "64 x 64 x 24 volume": (noisy(shells), None),
    }


def tables():
    def groups(rows, columns):
        return make_blobs(rows, columns, centers=COUNT, cluster_std=3, random_state=0)[0]

    gappy = groups(5000, 6)
    gappy[np.random.default_rng(0).random(gappy.shape) < 0.1] = np.nan
    return {
        "150 x 4 table": load_iris().data,
        "5,000 x 6 table with empty cells": gappy,
        "1,000 x 40 table": groups(1000, 40),
        "50,000 x 4 table": groups(50_000, 4),
    }


def agreed_tolerance(name, image):
    """The tolerance that ours iterates to, after checking that both sides then label alike."""
    ours = fm.segment(image, COUNT, name)
    tolerance = ours.fit.problem.tolerance
    if name not in WITH_A_FRONT:
        *_, labels = passes(name, image[None, ..., None], None, COUNT, tolerance)
        assert fm.clustering.matched_accuracy(ours.labels.ravel(), labels.ravel()) > 0.95, name
    return tolerance


def works(name, images, tables):
    """For each input: its name and size, our run, and the plain version's passes."""
    count = "auto" if name in WITH_A_FRONT else COUNT
    tolerance = agreed_tolerance(name, images["32 x 32 grey"][0])
    for title, (image, mask) in images.items():
        layout = Layout.of(image.shape)
        plain = partial(passes, name, layout.pixels(image), layout.mask(mask), COUNT, tolerance)
        yield title, image.size, partial(fm.segment, image, count, name, mask=mask), plain
    if METHODS[name].data != "images":
        for title, X in tables.items():
            ours = partial(fm.FuzzyClustering(count, name, random_state=0).fit, X)
            yield title, X.size, ours, partial(passes, name, X[None, None], None, COUNT, tolerance)


def seconds(work):
    """The fastest of as many runs as are quick. A run of over a second may have compiled."""
    first = fastest(work, 1, warm_up=False)
    repeats = 1 if first > 1 else min(5, int(0.15 / first))
    return min(first, fastest(work, repeats, warm_up=False)) if repeats else first


def plain_seconds(plain, limit):
    """The time, and whether the run was stopped at the limit."""
    start = time.perf_counter()
    for _ in plain():
        if (spent := time.perf_counter() - start) > limit:
            return spent, True
    return (seconds(lambda: list(plain())) if spent < 0.05 else spent), False


class Row(NamedTuple):
    ratio: float
    is_bound: bool
    title: str
    size: int
    ours: float

    def __str__(self):
        return f"{'over ' * self.is_bound}{self.ratio:.1f}x"

    def in_full(self):
        return f"{self} ({self.title}, {duration(self.ours)})"


def measured(name, inputs):
    for title, size, work, plain in works(name, *inputs):
        ours = seconds(work)
        theirs, stopped = plain_seconds(plain, max(PATIENCE, ENOUGH * ours))
        yield Row(theirs / ours, stopped, title, size, ours)


def main(names, every_row):
    inputs = images(), tables()
    print(f"| Method | Median ratio | Worst | Worst on small inputs |\n{'|---' * 4}|")
    for name in names:
        rows = sorted(measured(name, inputs))
        worst = next(row for row in rows if row.size > MOST_IF_SMALL)
        small = next(row for row in rows if row.size <= MOST_IF_SMALL)
        cells = rows[(len(rows) - 1) // 2], worst.in_full(), small.in_full()
        print(f"| `{name}` |", *(f"{cell} |" for cell in cells), flush=True)
        for row in rows * every_row:
            print(f"| | | {row.in_full()} | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("methods", nargs="*", default=list(PLAIN))
    parser.add_argument("--rows", action="store_true", help="print every input, not only the worst")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    cv2.setNumThreads(numba.config.NUMBA_NUM_THREADS)
    main(options.methods, options.rows)
