"""Counts for round clusters where the groups aren't round: on shapes, and on a continuum."""

import math

import numpy as np

from fuzzymoo.clustering.metrics.scores import score_labels
from fuzzymoo.objectives.data.kmeans_starts import k_means
from fuzzymoo.objectives.data.nearest_centers import Nearest, nearest_centers
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.mixture.structure import structure_of
from fuzzymoo.objectives.shapes.cluster_tree import ClusterTree

_MOST_ROWS = 1500
_MOST_SEGMENTS = 8  # More than anyone would name and describe.
_OFFERED = 3
_AGREEMENT_WEIGHT = 10.0  # Tuned: only a lead of 0.3 in the Rand index makes a count clear.


def best_segments(points: Points, most: int | None) -> tuple[int, ...]:
    """The counts at which k-means cuts a continuum most cleanly, by the simplified silhouette.

    Parameters
    ----------
    points : Points
    most : int or None
        The user's bound.

    Returns
    -------
    tuple of int
        Up to three counts, the best first.
    """
    rows = structure_of(points).sample.rows[:_MOST_ROWS]
    sample = Points(rows, np.ones(len(rows)))
    counts = range(2, min(most or _MOST_SEGMENTS, _MOST_SEGMENTS, points.n_rows // 3) + 1)

    def silhouette(count: int) -> float:
        _, cost, second_cost = _k_means(sample, count)
        return 1 - float(np.sqrt(cost / (second_cost + 1e-300)).mean())

    return tuple(sorted(counts, key=silhouette, reverse=True)[:_OFFERED])


def segment_centers(points: Points, count: int) -> np.ndarray:
    """Where k-means puts `count` centres, in any order of the rows and columns.

    Parameters
    ----------
    points : Points
    count : int

    Returns
    -------
    ndarray of shape (count, n_features)
        In the data's units.
    """
    drawn = structure_of(points).sample
    sample = Points(drawn.rows, np.ones(len(drawn.rows)))
    centers = np.tile(points.mean, (count, 1))
    found = k_means(sample, count, np.random.default_rng(0))
    centers[:, drawn.columns] = sample.frame.leave(found)
    return points.frame.leave(centers)


def gains_by_agreement(tree: ClusterTree) -> np.ndarray:
    """What each further round cluster adds to their agreement with a table's shapes.

    Two round clusters would halve both of two rings. More can each keep to one ring.

    Parameters
    ----------
    tree : ClusterTree

    Returns
    -------
    ndarray
        The gain of the second cluster, then of the third, and so on.
    """
    shapes = tree.labels(tree.count)[:_MOST_ROWS]
    sample = Points(tree.graph.rows[:_MOST_ROWS], np.ones(len(shapes)))
    most = min(2 * tree.count + 2 * math.isqrt(tree.count) + 2, len(shapes) // 3)
    partitions = (_k_means(sample, count).labels for count in range(1, most + 1))
    return _AGREEMENT_WEIGHT * np.diff([score_labels(shapes, each).ari for each in partitions])


def _k_means(sample: Points, count: int) -> Nearest:
    return nearest_centers(sample, k_means(sample, count, np.random.default_rng(0), tries=2))
