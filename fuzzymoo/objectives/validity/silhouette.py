"""The fuzzy silhouette (Campello and Hruschka, 2006), in linear memory."""

import numpy as np

from fuzzymoo.compute.threads import parallel_map
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.nearest_centers import squared_distances

_MOST_ROWS = 10_000  # Time is quadratic, so more rows than this are judged on a sample.


def fuzzy_silhouette(problem: ClusteringProblem, x: np.ndarray) -> float:
    """Each row's silhouette, weighted by the gap between its two largest memberships."""
    if problem.n_clusters == 1:
        return np.nan
    rows, weights, labels, gaps = _sampled_rows(problem, x)
    members = weights[:, None] * (labels[:, None] == np.arange(problem.n_clusters))
    sizes = members.sum(axis=0)
    filled = np.where(np.isnan(rows), problem.centers(x)[labels], rows)

    def distance_sums(start: int) -> np.ndarray:
        return np.sqrt(squared_distances(filled, filled[start : start + 32])) @ members

    sums = np.vstack(parallel_map(distance_sums, range(0, len(rows), 32)))
    own = np.arange(len(rows)), labels
    # A row is not its own neighbour. One row weighs 1, unless the weights are shares.
    one_row = min(1 / problem.points.frame.heaviest, weights.min())
    within = sums[own] / (sizes[labels] - one_row)
    sums[own] = np.inf
    nearest_other = np.fmin.reduce(sums / sizes, axis=1)
    silhouettes = np.nan_to_num((nearest_other - within) / np.maximum(nearest_other, within))
    return (weights * gaps) @ silhouettes / (weights @ gaps)


def _sampled_rows(problem: ClusteringProblem, x: np.ndarray) -> list[np.ndarray]:
    """Rows, weights, labels and membership gaps, of all rows or of a seeded sample."""
    rng = np.random.default_rng(0)
    kept = []
    for rows, weights, membership in problem.partition(x):
        chance = np.ones(len(rows))
        if problem.points.n_rows > _MOST_ROWS:
            chance = np.minimum(1, _MOST_ROWS * weights / problem.points.total_weight)
        drawn = rng.random(len(rows)) < chance
        second, first = np.sort(membership[drawn], axis=1)[:, -2:].T
        labels = membership[drawn].argmax(axis=1)
        kept.append((rows[drawn], weights[drawn] / chance[drawn], labels, first - second))
    return [np.concatenate(column) for column in zip(*kept, strict=True)]
