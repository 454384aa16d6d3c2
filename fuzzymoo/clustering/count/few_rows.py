"""The count of a table with so few distinct rows that it has no density."""

import numpy as np

from fuzzymoo.objectives.data.points import Points

FEW_VALUES = 16
"""Up to this many distinct rows may be counted by their repeats or their gaps. Tuned."""

# All tuned.
_HANDFUL = 9
_OFTEN = 10  # So many repeats of a value are no accident.
_SCALE = 7  # So many even steps are a rating, as from 1 to 10.
_WIDE_GAP = 3.0


def is_one_category(points: Points) -> bool:
    """Whether the rows are a few exact values, and not a scale or the combinations of several.

    Parameters
    ----------
    points : Points

    Returns
    -------
    bool
    """
    if points.n_rows > FEW_VALUES or not _are_repeated(points):
        return False
    levels = [np.unique(column) for column in points.take().T]
    is_scale = any(len(each) >= _SCALE and np.allclose(np.diff(each, 2), 0) for each in levels)
    return not is_scale and points.n_rows <= 1 + sum(len(each) - 1 for each in levels)


def is_a_handful(points: Points) -> bool:
    """Whether there are only a few observations, of like weight.

    Parameters
    ----------
    points : Points

    Returns
    -------
    bool
    """
    return points.n_rows <= _HANDFUL and points.weights.min() > 0.1 and not _are_repeated(points)


def gains_by_gaps(points: Points) -> np.ndarray:
    """What each further cluster adds, where groups must lie three times as far apart as their rows.

    Parameters
    ----------
    points : Points
        A handful.

    Returns
    -------
    ndarray
        The gain of the second cluster, then of the third, and so on. A lead of 1 is clear.
    """
    if points.n_rows < 3:
        return np.full(points.n_rows - 1, -0.5)
    from scipy.cluster.hierarchy import linkage

    gaps = linkage(points.imputed(points.take()))[::-1, 2] + 1e-12
    scores = np.log(gaps[:-1] / gaps[1:] / _WIDE_GAP)[: (points.n_rows - 1) // 2]
    # Any wide gap refutes one cluster, so the runner-up is then another partition.
    return np.diff(scores, prepend=-max(scores.max(), 0))


def _are_repeated(points: Points) -> bool:
    """Whether every row occurs often, and none is a rarity beside the others."""
    repeats = points.weights.min() * points.frame.heaviest
    is_even = points.weights.min() > points.total_weight / points.n_rows / 10
    return bool(is_even and repeats >= min(points.n_rows, _OFTEN))
