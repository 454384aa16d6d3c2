"""How far a picture's levels drift from place to place, measured in a way that noise can't hide.

Each cell is compared with the nearest of a few levels. Two cells that lie apart have independent
noise, so the covariance of their residuals is the drift alone.
"""

import math

import numpy as np

from fuzzymoo.filters.formation.field import Region
from fuzzymoo.filters.robust import quantile
from fuzzymoo.filters.windows import window_minimum

# All tuned on noisy phantoms, against noisy photographs.
_LEVELS = 6
_LAG = 9  # Cells: more than the median that the picture has been through.
_EDGE = (1, 5, 5)
_BINS = 128


def drift_left(brightness: np.ndarray, gains: np.ndarray, inside: np.ndarray) -> float:
    """The drift once `gains` are divided out, as a share of the drift before.

    Plain levels under that field leave about 0.1, and a photograph 0.5 or more.
    """
    flat = (brightness / gains)[..., None]
    ranges = -(window_minimum(flat, _EDGE) + window_minimum(-flat, _EDGE))[..., 0]
    calm = inside & (ranges <= 2.5 * quantile(ranges[inside], 0.4))
    before = _drift(brightness, calm)
    return _drift(flat[..., 0], calm) / before if before else 1.0


def pairs_apart(lag: int) -> list[tuple[Region, Region]]:
    """Indices of the cells that lie `lag` apart, along y and along x."""
    return [(np.s_[:, lag:], np.s_[:, :-lag]), (np.s_[:, :, lag:], np.s_[:, :, :-lag])]


def _drift(brightness: np.ndarray, calm: np.ndarray) -> float:
    levels = best_levels(brightness[calm], _LEVELS)
    labels = np.digitize(brightness, (levels[1:] + levels[:-1]) / 2)
    residuals = brightness - levels[labels]
    products = []
    for first, second in pairs_apart(_LAG):
        paired = calm[first] & calm[second] & (labels[first] == labels[second])
        products.append((residuals[first] * residuals[second])[paired])
    pooled = np.concatenate(products)
    return math.sqrt(max(pooled.mean(), 0)) if len(pooled) else 0.0


def best_levels(values: np.ndarray, count: int) -> np.ndarray:
    """The exact k-means of the values' histogram, by dynamic programming, in rising order."""
    counts, edges = np.histogram(values, _BINS)
    masses = np.cumsum([0, *counts])
    sums = np.cumsum([0, *(counts * (edges[1:] + edges[:-1]) / 2)])
    # A level for the bins from i up to j lowers the squared error by savings[i, j].
    sizes = masses - masses[:, None]
    savings = np.where(sizes >= 0, np.square(sums - sums[:, None]) / sizes.clip(1), -np.inf)
    saved = savings[0]
    starts = [np.zeros(len(masses), int)]
    for _ in range(count - 1):
        totals = saved[:, None] + savings
        starts.append(totals.argmax(axis=0))
        saved = totals.max(axis=0)
    cuts = [_BINS]
    for start in reversed(starts):
        cuts.insert(0, start[cuts[0]])
    held = np.diff(masses[cuts])
    return np.diff(sums[cuts])[held > 0] / held[held > 0]
