"""How well labels agree with the truth, however either numbers its classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_MOST_PAIRINGS = 10_000_000  # Chosen: a contingency table of 80 MB.


class Scores(NamedTuple):
    """The agreement of labels with one true labelling.

    Attributes
    ----------
    accuracy : float
        The share of points that are right under the best one-to-one matching of classes.
    dice : float
        The mean over the true classes under that matching. A class left unmatched scores 0.
    iou : float
        Intersection over union, averaged like `dice`.
    ari : float
        The adjusted Rand index: 1 for the same partition, about 0 for chance.
    """

    accuracy: float
    dice: float
    iou: float
    ari: float


class RegionScores(NamedTuple):
    """The Berkeley benchmark's three region scores, each a mean over the true segmentations.

    Attributes
    ----------
    pri : float
        The probabilistic Rand index: the share of pairs of pixels that both sides put together,
        or both put apart. 1 is best.
    vi : float
        The variation of information, H(truth | labels) + H(labels | truth), in bits. 0 is best.
    covering : float
        Each true region's best intersection over union with any cluster, weighted by the true
        region's area. 1 is best.
    """

    pri: float
    vi: float
    covering: float


def score_labels(truth: ArrayLike, labels: ArrayLike) -> Scores:
    """Matched accuracy, Dice, IoU and ARI.

    Parameters
    ----------
    truth, labels : arrays of one shape
        Classes may be numbers, names or booleans. Points that are -1 or NaN on either side are
        ignored.

    Returns
    -------
    Scores

    Examples
    --------
    >>> score_labels([0, 0, 0, 1], [7, 7, 2, 2]).accuracy
    0.75
    """
    return _matched_scores(_contingency(np.asarray(truth), np.asarray(labels)))


def _matched_scores(table: np.ndarray) -> Scores:
    from scipy.optimize import linear_sum_assignment

    iou = _intersection_over_union(table)
    dice = 2 * iou / (1 + iou)
    # Dice decides between equally accurate matchings, so that the numbering can't.
    matched = linear_sum_assignment(table + dice / (len(table) + 1), maximize=True)
    return Scores(
        accuracy=float(table[matched].sum() / table.sum()),
        dice=float(dice[matched].sum() / len(table)),
        iou=float(iou[matched].sum() / len(table)),
        ari=_adjusted_rand_index(table),
    )


def matched_accuracy(truth: ArrayLike, labels: ArrayLike) -> float:
    """The share of points that are right under the best one-to-one matching of classes.

    Parameters
    ----------
    truth, labels : arrays of one shape
        As for `score_labels`.

    Returns
    -------
    float
    """
    return score_labels(truth, labels).accuracy


def score_regions(truths: ArrayLike, labels: ArrayLike) -> RegionScores:
    """PRI, VI and covering, as the Berkeley segmentation benchmark defines them.

    As there, a region is all the pixels of one label, connected or not.

    Parameters
    ----------
    truths : array
        One segmentation of the shape of `labels`, or several people's along a first axis, as
        `fuzzymoo.imaging.read_segmentations` gives them.
    labels : array
        Pixels that are -1 or NaN on either side are ignored.

    Returns
    -------
    RegionScores

    Examples
    --------
    >>> scores = score_regions([[0, 0, 1, 1], [0, 0, 0, 0]], [0, 0, 1, 1])
    >>> round(scores.pri, 3), scores.vi, scores.covering
    (0.667, 0.5, 0.75)
    """
    return _region_scores(_contingencies(truths, labels))


def _region_scores(tables: list[np.ndarray]) -> RegionScores:
    scores = [(_rand_index(t), _variation_of_information(t), _covering(t)) for t in tables]
    return RegionScores(*np.mean(scores, axis=0).tolist())


def score_segmentation(truths: ArrayLike, labels: ArrayLike) -> dict[str, float]:
    """The fields of `Scores` and `RegionScores`, and NMI: means over the true segmentations.

    Parameters
    ----------
    truths, labels : arrays
        As for `score_regions`.

    Returns
    -------
    dict
        With the keys "accuracy", "dice", "iou", "ari", "nmi", "pri", "vi" and "covering". Lower
        is better for "vi" alone. "nmi" is the mutual information over the mean of the entropies.
    """
    tables = _contingencies(truths, labels)
    means = Scores(*np.mean([_matched_scores(table) for table in tables], axis=0).tolist())
    nmi = float(np.mean([_normalized_mutual_information(table) for table in tables]))
    return means._asdict() | {"nmi": nmi} | _region_scores(tables)._asdict()


def _contingencies(truths: ArrayLike, labels: ArrayLike) -> list[np.ndarray]:
    truths = np.asarray(truths)
    labels = np.asarray(labels)
    is_stack = truths.shape[1:] == labels.shape and len(truths) > 0
    return [_contingency(truth, labels) for truth in (truths if is_stack else truths[None])]


def _contingency(truth: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How many points each true class (rows) shares with each cluster (columns)."""
    if truth.shape != labels.shape:
        raise ValueError(f"the truth has shape {truth.shape}, but the labels have {labels.shape}")
    scored = is_labelled(truth) & is_labelled(labels)
    if not scored.any():
        raise ValueError("no point has both a true class and a label")
    rows, n_rows = _numbered(truth[scored])
    columns, n_columns = _numbered(labels[scored])
    if n_rows * n_columns > _MOST_PAIRINGS:
        raise ValueError(f"{n_rows} true classes and {n_columns} clusters are too many to match")
    counts = np.bincount(rows * n_columns + columns, minlength=n_rows * n_columns)
    return counts.reshape(n_rows, n_columns)


def is_labelled(labels: np.ndarray) -> np.ndarray:
    """Where labels of any type are neither -1 nor NaN."""
    return np.asarray((labels != -1) & (labels == labels))


def _numbered(labels: np.ndarray) -> tuple[np.ndarray, int]:
    classes = np.unique(labels)
    return np.searchsorted(classes, labels), len(classes)


def _intersection_over_union(table: np.ndarray) -> np.ndarray:
    return table / (table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table)


class _Pairs(NamedTuple):
    """Numbers of pairs of points, in Python's integers: their products overflow 64 bits."""

    every: int
    together_in_both: int
    together_in_truth: int
    together_in_labels: int


def _count_pairs(table: np.ndarray) -> _Pairs:
    groups = table.sum(), table, table.sum(axis=1), table.sum(axis=0)
    return _Pairs(*(int((sizes * (sizes - 1) // 2).sum()) for sizes in groups))


def _rand_index(table: np.ndarray) -> float:
    every, both, in_truth, in_labels = _count_pairs(table)
    return 1 - (in_truth + in_labels - 2 * both) / max(every, 1)


def _adjusted_rand_index(table: np.ndarray) -> float:
    """Hubert and Arabie (1985)."""
    every, both, in_truth, in_labels = _count_pairs(table)
    if both == in_truth == in_labels:
        return 1.0
    chance = in_truth * in_labels
    return 2 * (every * both - chance) / (every * (in_truth + in_labels) - 2 * chance)


def _variation_of_information(table: np.ndarray) -> float:
    rows, columns = np.nonzero(table)
    shared = table[rows, columns]
    surprise = np.log2(table.sum(axis=1)[rows] / shared * table.sum(axis=0)[columns] / shared)
    return float(np.average(surprise, weights=shared))


def _normalized_mutual_information(table: np.ndarray) -> float:
    """VI is the two entropies' sum, less twice the mutual information."""
    shares = np.concatenate([table.sum(axis=0), table.sum(axis=1)]) / table.sum()
    entropies = -shares @ np.log2(shares)
    return float(1 - _variation_of_information(table) / entropies) if entropies > 0 else 1.0


def _covering(table: np.ndarray) -> float:
    best = _intersection_over_union(table).max(axis=1)
    return float(np.average(best, weights=table.sum(axis=1)))
