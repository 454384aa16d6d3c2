"""What each problem of the suite is. A name ends in its number of clusters, or the most allowed.

A published problem never changes: add another under a new name.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from pymoo.core.problem import Problem

from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.interval.mifca import IntervalObjectives
from fuzzymoo.objectives.interval.movga import CompactnessSeparation
from fuzzymoo.objectives.spatial.skifcm import SKIFCMEnergy
from fuzzymoo.studies.problem_suite.data import (
    Dataset,
    grid,
    groups,
    nested,
    noisy_shapes,
    photograph,
    scattered,
    table,
    uniform,
)

Objective = Callable[[np.ndarray], Problem]
Difficulty = Literal["easy", "medium", "hard", "very hard"]


class Definition(NamedTuple):
    difficulty: Difficulty
    description: str
    data: Callable[[], Dataset]
    objective: Objective


def _rows(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])


def _fcm(n_clusters: int, m: float = 2.0) -> Objective:
    return lambda values: FCMEnergy(_rows(values), n_clusters, m)


def _skifcm(n_clusters: int) -> Objective:
    return lambda image: SKIFCMEnergy(image, n_clusters, channel_axis=-1)


def _movga(max_clusters: int) -> Objective:
    return lambda values: CompactnessSeparation(Points.of(_rows(values)), max_clusters)


def _mifca(max_clusters: int) -> Objective:
    return lambda image: IntervalObjectives(image, max_clusters, channel_axis=-1)


def _blobs(count: int, apart: int, size: int, spread: int, seed: int) -> Callable[[], Dataset]:
    return lambda: groups(scattered(count, apart, seed), size, spread, seed)


def _unlabelled(data: Callable[[], Dataset]) -> Callable[[], Dataset]:
    return lambda: Dataset(data().values)


_COLOURS = [[90, 110, 130], [170, 110, 70], [80, 170, 90], [200, 190, 160]]

ONE_OBJECTIVE = {
    "iris-3": Definition("easy", "Fisher's irises", lambda: table("iris"), _fcm(3)),
    "wine-3": Definition("easy", "Wines, scaled", lambda: table("wine", scaled=True), _fcm(3)),
    "blobs-5": Definition("easy", "Five clear groups", _blobs(5, 3000, 60, 450, seed=1), _fcm(5)),
    "camera-4": Definition("easy", "Grey levels", lambda: photograph("camera", 4), _fcm(4)),
    "coins-8": Definition("easy", "Grey levels", lambda: photograph("coins", 3), _fcm(8)),
    "coffee-4": Definition("easy", "Colours", lambda: photograph("coffee", 12), _fcm(4)),
    "blobs-15": Definition("medium", "Clear groups", _blobs(15, 1800, 40, 300, seed=2), _fcm(15)),
    "grid-25": Definition(
        "medium", "Groups in a grid", lambda: groups(grid(5), 30, 330, seed=3), _fcm(25)
    ),
    "overlapping-15": Definition(
        "medium", "Groups that overlap", _blobs(15, 1700, 60, 600, seed=4), _fcm(15)
    ),
    "unequal-8": Definition(
        "medium",
        "Three groups of 300 rows and five of 12",
        lambda: groups(scattered(8, 2500, seed=5), [300] * 3 + [12] * 5, 200, seed=5),
        _fcm(8),
    ),
    "nested-24": Definition(
        "medium",
        "Six distant families of four groups",
        lambda: groups(nested(6, 4, seed=6), 25, 500, seed=6),
        _fcm(24),
    ),
    "wide-6": Definition(
        "medium",
        "Groups in 50 features, m = 1.25",
        lambda: groups(scattered(6, 0, seed=7, n_features=50), 40, 3000, seed=7),
        _fcm(6, m=1.25),
    ),
    "spatial-grey-4": Definition(
        "medium",
        "SKIFCM on noisy grey shapes",
        lambda: noisy_shapes([50, 110, 160, 220], noise=20, seed=14),
        _skifcm(4),
    ),
    "camera-16": Definition("hard", "Grey levels", lambda: photograph("camera", 4), _fcm(16)),
    "astronaut-12": Definition("hard", "Colours", lambda: photograph("astronaut", 14), _fcm(12)),
    "blobs-50": Definition("hard", "Many groups", _blobs(50, 950, 24, 190, seed=8), _fcm(50)),
    "overlapping-30": Definition(
        "hard", "Many groups that overlap", _blobs(30, 1100, 40, 420, seed=9), _fcm(30)
    ),
    "unequal-30": Definition(
        "hard",
        "Groups of 10 to 300 rows, the larger ones wider",
        lambda: groups(
            scattered(30, 1300, seed=10), 300 // np.arange(1, 31), 300 - 6 * np.arange(30), seed=10
        ),
        _fcm(30),
    ),
    "digits-10": Definition(
        "hard", "Handwritten digits, m = 1.125", lambda: table("digits", 400), _fcm(10, m=1.125)
    ),
    "spatial-colour-4": Definition(
        "hard",
        "SKIFCM on noisy coloured shapes",
        lambda: noisy_shapes(_COLOURS, noise=30, seed=15),
        _skifcm(4),
    ),
    "grid-100": Definition(
        "very hard", "Groups in a grid", lambda: groups(grid(10), 12, 170, seed=11), _fcm(100)
    ),
    "too-few-25": Definition(
        "very hard",
        "Forty groups must share 25 centres",
        _unlabelled(_blobs(40, 1000, 20, 150, seed=12)),
        _fcm(25),
    ),
    "uniform-30": Definition(
        "very hard", "No groups at all", lambda: uniform(800, seed=13), _fcm(30)
    ),
    "cat-24": Definition("very hard", "Colours", lambda: photograph("cat", 12), _fcm(24)),
}

TWO_OBJECTIVES = {
    "movga-camera-6": Definition(
        "easy", "MOVGA on grey levels", lambda: photograph("camera", 4), _movga(6)
    ),
    "mifca-camera-6": Definition(
        "easy", "MIFCA on grey levels", lambda: photograph("camera", 4), _mifca(6)
    ),
    "mifca-coins-10": Definition(
        "medium", "MIFCA on grey levels", lambda: photograph("coins", 3), _mifca(10)
    ),
    "movga-blobs-8": Definition(
        "medium", "MOVGA on five clear groups", _blobs(5, 3000, 60, 450, seed=1), _movga(8)
    ),
    "movga-iris-6": Definition(
        "hard", "MOVGA on Fisher's irises", lambda: table("iris"), _movga(6)
    ),
    "mifca-coffee-6": Definition(
        "hard", "MIFCA on colours", lambda: photograph("coffee", 20), _mifca(6)
    ),
}
