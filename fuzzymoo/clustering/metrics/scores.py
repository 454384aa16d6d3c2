"""How well labels agree with the truth, however either numbers its classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_MAX_PAIRINGS = 10_000_000


class Scores(NamedTuple):
    accuracy: float
    """The share of points that are right under the best one-to-one matching of classes."""
    dice: float
    """The mean over the true classes under that matching. A class left unmatched scores 0."""
    iou: float
    """Intersection over union, averaged like `dice`."""
    ari: float
    """The adjusted Rand index: 1 for the same partition, about 0 for chance."""


def score_labels(truth: ArrayLike, labels: ArrayLike) -> Scores:
    """Matched accuracy, Dice, IoU and ARI. Points that are -1 or NaN on either side are ignored."""
    from scipy.optimize import linear_sum_assignment

    table = _contingency(np.asarray(truth), np.asarray(labels))
    sizes = table.sum(axis=1, keepdims=True) + table.sum(axis=0)
    dice, iou = 2 * table / sizes, table / (sizes - table)
    # Dice decides between equally accurate matchings, so that the numbering can't.
    matched = linear_sum_assignment(table + dice / (len(table) + 1), maximize=True)
    return Scores(
        accuracy=float(table[matched].sum() / table.sum()),
        dice=float(dice[matched].sum() / len(table)),
        iou=float(iou[matched].sum() / len(table)),
        ari=_adjusted_rand(table),
    )


def matched_accuracy(truth: ArrayLike, labels: ArrayLike) -> float:
    """The share of points that are right under the best one-to-one matching of classes."""
    return score_labels(truth, labels).accuracy


def _contingency(truth: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How many points each true class (rows) shares with each cluster (columns)."""
    if truth.shape != labels.shape:
        raise ValueError(f"the truth has shape {truth.shape}, but the labels have {labels.shape}")
    scored = _is_labelled(truth) & _is_labelled(labels)
    if not scored.any():
        raise ValueError("no point has both a true class and a label")
    (rows, n_rows), (columns, n_columns) = _numbered(truth[scored]), _numbered(labels[scored])
    if n_rows * n_columns > _MAX_PAIRINGS:
        raise ValueError(f"{n_rows} true classes and {n_columns} clusters are too many to match")
    counts = np.bincount(rows * n_columns + columns, minlength=n_rows * n_columns)
    return counts.reshape(n_rows, n_columns)


def _is_labelled(labels: np.ndarray) -> np.ndarray:
    return np.asarray((labels != -1) & (labels == labels))


def _numbered(labels: np.ndarray) -> tuple[np.ndarray, int]:
    classes = np.unique(labels)
    return np.searchsorted(classes, labels), len(classes)


def _adjusted_rand(table: np.ndarray) -> float:
    """Hubert and Arabie (1985), in Python's integers: these products overflow 64 bits."""

    def pairs(counts: np.ndarray) -> int:
        return int((counts * (counts - 1) // 2).sum())

    every, both = pairs(table.sum()), pairs(table)
    in_truth, in_labels = pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    if both == in_truth == in_labels:
        return 1.0
    chance = in_truth * in_labels
    return 2 * (every * both - chance) / (every * (in_truth + in_labels) - 2 * chance)
