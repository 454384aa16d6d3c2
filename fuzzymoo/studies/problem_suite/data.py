"""The suite's data, which must be the same on every machine.

NumPy has frozen the stream of `RandomState`, unlike `Generator`'s, and generated values are rounded
to whole numbers, which hides any difference in the last digit. Photographs are lossless files,
thinned by taking every few pixels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_SIDE = 10_000  # Of the box in which generated groups lie.


class Dataset(NamedTuple):
    """A table (rows, features) or an image (y, x, channels), with its classes if they are known."""

    values: np.ndarray
    truth: np.ndarray | None = None
    scaled: bool = False


def groups(places: np.ndarray, sizes: ArrayLike, spreads: ArrayLike, seed: int) -> Dataset:
    """A round Gaussian group at each place. Sizes and spreads are one for all, or one for each."""
    truth = np.repeat(np.arange(len(places)), np.asarray(sizes, int))
    deviations = np.broadcast_to(spreads, len(places))[truth, None]
    return Dataset(np.random.RandomState(seed).normal(places[truth], deviations).round(), truth)


def scattered(count: int, apart: int, seed: int, n_features: int = 2) -> np.ndarray:
    """Random places, no two of them nearer than `apart`."""
    stream = np.random.RandomState(seed)
    places = np.empty((0, n_features))
    while len(places) < count:
        place = stream.uniform(0, _SIDE, n_features).round()
        if (((places - place) ** 2).sum(axis=1) >= apart**2).all():
            places = np.vstack([places, place])
    return places


def grid(side: int) -> np.ndarray:
    """Places in a square grid."""
    return np.indices((side, side)).reshape(2, -1).T * (_SIDE // side)


def nested(families: int, members: int, seed: int) -> np.ndarray:
    """Places in families that lie far apart, so that no centre can drift from one to another."""
    homes = 8 * scattered(families, 3000, seed)
    return np.vstack([home + scattered(members, 3000, seed + k) for k, home in enumerate(homes)])


def uniform(n_rows: int, seed: int) -> Dataset:
    """Rows with no groups at all."""
    return Dataset(np.random.RandomState(seed).uniform(0, _SIDE, (n_rows, 2)).round())


def table(name: str, n_rows: int | None = None, scaled: bool = False) -> Dataset:
    """A table that scikit-learn ships. If `scaled`, each column runs from 0 to 1."""
    from sklearn import datasets

    loaders = {
        "iris": datasets.load_iris,
        "wine": datasets.load_wine,
        "digits": datasets.load_digits,
    }
    rows, truth = loaders[name](return_X_y=True)
    if scaled:
        rows = (rows - rows.min(axis=0)) / np.ptp(rows, axis=0)
    return Dataset(rows[:n_rows], truth[:n_rows], scaled)


def photograph(name: str, every: int = 1) -> Dataset:
    """A photograph that scikit-image ships."""
    from skimage import data

    loaders = {
        "astronaut": data.astronaut,
        "camera": data.camera,
        "cat": data.chelsea,
        "coffee": data.coffee,
        "coins": data.coins,
    }
    return Dataset(np.atleast_3d(loaders[name]()[::every, ::every]).astype(float))


def noisy_shapes(colours: ArrayLike, noise: float, seed: int) -> Dataset:
    """A disc, a bar and a small square on a ground, 40 pixels a side, in these four colours."""
    y, x = np.indices((40, 40))
    truth = np.zeros((40, 40), int)
    truth[(y - 14) ** 2 + (x - 14) ** 2 < 110] = 1
    truth[29:36, 4:36] = 2
    truth[8:16, 29:37] = 3
    pixels = np.random.RandomState(seed).normal(np.atleast_3d(np.array(colours)[truth]), noise)
    return Dataset(pixels.round().clip(0, 255), truth)
