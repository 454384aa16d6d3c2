"""Starts for the objectives that are iterated to a fixed point, and not searched."""

import numpy as np

from fuzzymoo.objectives.nearest import (
    cell_means,
    greedy_kmeans_plus_plus,
    greedy_trials,
    nearest_centers,
)
from fuzzymoo.objectives.points import Points

_TRIES, _STEPS = 3, 3


def k_means(
    points: Points, count: int, rng: np.random.Generator, tries: int = _TRIES
) -> np.ndarray:
    """The centres of the best of a few short k-means runs, in the frame's units."""
    runs = [greedy_kmeans_plus_plus(points, count, rng) for _ in range(tries)]
    for _ in range(_STEPS):
        runs = [cell_means(points, centers) for centers in runs]
    return min(runs, key=lambda centers: nearest_centers(points, centers).cost.sum())


def k_means_passes(count: int, tries: int = _TRIES) -> int:
    """What `k_means` costs, in passes over the points."""
    return tries * (greedy_trials(count) + _STEPS + 1)


def without_far_rows(points: Points, count: int) -> Points:
    """The points, in the same frame, less a few that lie far beyond all the others.

    k-means++ would give each of those a cluster. At least `count` rows are left.
    """
    rows = points.take()
    if points.observed is not None:
        rows = np.where(np.isnan(rows), points.mean, rows)

    def quantile(values: np.ndarray, share: float) -> np.ndarray:
        return np.quantile(values, share, 0, weights=points.weights, method="inverted_cdf")

    distances = np.linalg.norm(rows - quantile(rows, 0.5), axis=1)
    near = distances <= 2 * quantile(distances, 0.95)
    if near.all() or near.sum() < max(count, 2):
        return points
    kept = points.frame.leave(points.take(np.flatnonzero(near))).astype(points.tiles.dtype)
    return Points(kept, points.weights[near] * points.frame.heaviest, points.frame)
