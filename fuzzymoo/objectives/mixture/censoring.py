"""Cells heaped at a column's floor or ceiling, such as full marks or a spend of zero.

If the other cells run up to the limit, these were cut off there, and are no peak of density.
"""

import numpy as np

from fuzzymoo.objectives.mixture.principal_axes import MOST_SHAPED_FEATURES

# All tuned.
_HEAP = 10  # So many equal cells, with no gap of a tenth of their spread beside them.
_LARGE = 0.2  # A share of the rows.
_APART = 1.2  # In standard deviations: a censored continuum gives less.


def heap_moves(cells: np.ndarray, is_dependent: np.ndarray) -> np.ndarray:
    """How far to move each cell, so that a heap becomes a tail that starts at the same density.

    In a column that goes with others, a heap can be a group, such as those who never buy. It stays
    unless it is large and its rows look like the rest in every other column.

    Parameters
    ----------
    cells : ndarray of shape (n, d)
    is_dependent : ndarray of bool, shape (d,)

    Returns
    -------
    ndarray of shape (n, d)
    """
    rng = np.random.default_rng(0)
    moves = np.zeros(cells.shape)
    fewest = np.where(is_dependent, max(_LARGE * len(cells), _HEAP), _HEAP)
    if cells.shape[1] > MOST_SHAPED_FEATURES:  # No cluster can narrow onto one of so many.
        fewest[is_dependent] = np.inf
    scores = None
    for sign, limits in (-1, np.fmax.reduce(cells)), (1, np.fmin.reduce(cells)):
        is_heaped = cells == limits
        for column in np.flatnonzero(np.count_nonzero(is_heaped, axis=0) >= fewest):
            heap = is_heaped[:, column]
            length = _tail_length(sign * (cells[:, column] - limits[column]))
            if length and is_dependent[column]:
                scores = _standard_scores(cells) if scores is None else scores
                contrasts = (heap / heap.sum() - ~heap / (~heap).sum()) @ scores
                length *= np.delete(abs(contrasts), column).max(initial=0) < _APART
            if length:
                moves[heap, column] = -sign * rng.exponential(length, heap.sum())
    return moves


def _tail_length(heights: np.ndarray) -> float:
    """The mean of the tail for a heap at 0, or 0 if a gap or a second heap lies beside it."""
    size = int(np.count_nonzero(heights == 0))
    above = np.sort(heights[heights > 0])[:size]
    if not len(above) or above[0] * _HEAP >= above[-1] or np.sum(above == above[0]) * 3 >= size:
        return 0.0
    near = above[: len(above) // 2 + 1]
    return float(size * near[-1] / len(near))


def _standard_scores(cells: np.ndarray) -> np.ndarray:
    return np.nan_to_num((cells - np.nanmean(cells, axis=0)) / (np.nanstd(cells, axis=0) + 1e-300))
