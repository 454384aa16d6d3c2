"""How the time grows when one side of the job is made ten times as large.

python benchmarks/scaling.py
"""

import time
import warnings

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from skimage import data, transform
from sklearn.datasets import make_blobs, make_moons
from timing import duration

import fuzzymoo as fm


def blobs(rows, columns, groups=5):
    return make_blobs(rows, columns, centers=groups, random_state=0)[0]


def moons(rows):
    return make_moons(rows, noise=0.05, random_state=0)[0]


def answers(rows):
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=(rows, 1))
    codes = np.where(rng.random((rows, 8)) < 0.8, kinds, rng.integers(4, size=(rows, 8)))
    return pd.DataFrame(np.array(["red", "green", "blue", "grey"])[codes]).add_prefix("q")


def distances(cells):
    rows = blobs(round(cells**0.5), 3)
    return pd.DataFrame(cdist(rows, rows))


def resized(image, pixels):
    side = round(pixels**0.5)
    return transform.resize(image, (side, side), preserve_range=True).astype(np.uint8)


def tiled(image, pixels):
    side = round(pixels**0.5)
    return np.pad(image, (0, side), "symmetric")[:side, :side]


def cube(bands):
    rng = np.random.default_rng(0)
    classes = np.indices((128, 128)).sum(axis=0) // 64
    return rng.normal(rng.random((4, bands))[classes], 0.3).astype(np.float32)


def fit(X):
    fm.FuzzyClustering(random_state=0).fit(X)


def segmenter(method, **options):
    return lambda image: fm.segment(image, method=method, **options)


# What is run, on what, and the smaller size.
JOBS = {
    "Table default, rows": (fit, lambda n: blobs(n, 8), 20_000),
    "Table default, columns": (fit, lambda n: blobs(1000, n), 200),
    "Table default, rows of curves": (fit, moons, 20_000),
    "Categories, rows": (fm.cluster_table, answers, 5000),
    "Distances, cells": (fm.cluster_table, distances, 400_000),
    "Image default, pixels": (segmenter("auto"), lambda n: tiled(data.page(), n), 250_000),
    "Image default, bands": (segmenter("auto", channel_axis=-1), cube, 20),
    "`regions`, pixels": (segmenter("regions"), lambda n: resized(data.coffee(), n), 250_000),
    "`texture`, pixels": (segmenter("texture"), lambda n: tiled(data.grass(), n), 250_000),
    "`defects`, pixels": (segmenter("defects"), lambda n: tiled(data.grass(), n), 100_000),
}


def cpu_seconds(work, given):
    began = time.process_time()
    work(given)
    return time.process_time() - began


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Job | Size | Processor time | At ten times the size |\n|---|---|---|---|")
    for name, (work, make, size) in JOBS.items():
        small = min(cpu_seconds(work, make(size)) for _ in range(2))  # The first may compile.
        large = cpu_seconds(work, make(10 * size))
        print(f"| {name} | {size:,} | {duration(small)} | {large / small:.1f}x |", flush=True)
