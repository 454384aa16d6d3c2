"""Standardising rows, so that they are compared by the shapes of their curves."""

import warnings

import numpy as np

# Chosen, to bound the time.
_MOST_SHAPES = 30
_ROWS_PER_SHAPE = 5
_MOST_ROWS = 2000
_MOST_COLUMNS = 50  # In a longer row, a gap hardly moves the mean.


def standardised_rows(values: np.ndarray, shapes: np.ndarray | None = None) -> np.ndarray:
    """Each row less its mean, over its sample deviation, as in Mfuzz. A flat row becomes empty.

    A row that lacks its peak has a lower mean than its fellows, and would seem to have another
    shape. So its mean and deviation are taken with its gaps filled from the likest of `shapes`.
    """
    standard = _standardised(values)
    is_empty = np.isnan(standard)
    partial = np.flatnonzero(is_empty.any(axis=1) & ~is_empty.all(axis=1))
    if shapes is not None and len(partial):
        whole = _standardised(_filled(standard[partial], shapes))
        standard[partial] = np.where(is_empty[partial], np.nan, whole)
    return standard


def usual_shapes(values: np.ndarray) -> np.ndarray | None:
    """The k-means centres of the standardised rows, for `standardised_rows`."""
    from scipy.cluster.vq import kmeans2

    if values.shape[1] > _MOST_COLUMNS:
        return None
    standard = _standardised(values[:: 1 + len(values) // _MOST_ROWS])
    whole = standard[~np.isnan(standard).any(axis=1)]
    count = min(_MOST_SHAPES, len(np.unique(whole.round(6), axis=0)) // _ROWS_PER_SHAPE)
    if count == 0:
        return None
    with warnings.catch_warnings(action="ignore"):  # A centre with no rows is still a shape.
        return kmeans2(whole, count, minit="++", seed=0)[0]


def _standardised(values: np.ndarray) -> np.ndarray:
    counts = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    centred = values - np.nansum(values, axis=1, keepdims=True) / np.maximum(counts, 1)
    variances = np.nansum(centred**2, axis=1, keepdims=True) / np.maximum(counts - 1, 1)
    varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    return centred / np.where(varies[:, None], np.sqrt(variances), np.nan)


def _filled(rows: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Each centred row's gaps, by least squares on the shape that it correlates with best."""
    is_there = ~np.isnan(rows)
    counts = is_there.sum(axis=1, keepdims=True)
    means = is_there @ shapes.T / counts
    squares = np.maximum(is_there @ (shapes**2).T - counts * means**2, 1e-9)
    products = np.nan_to_num(rows) @ shapes.T
    likest = np.argmax(products / np.sqrt(squares), axis=1)
    own = np.arange(len(rows)), likest
    slopes = products[own] / squares[own]
    return np.where(is_there, rows, slopes[:, None] * (shapes[likest] - means[own][:, None]))
