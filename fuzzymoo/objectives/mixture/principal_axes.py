"""A wide sample on its few principal axes: the rest hold noise, which only blurs the groups."""

import math

import numpy as np

MOST_SHAPED_FEATURES = 32
"""A cluster's own covariance matrix is worth its cost in up to this many columns."""

_ROWS_AN_AXIS = 10  # Tuned: with fewer rows than this for each axis, any split looks clean.
_SPARE_AXES = 4  # Tuned: a few axes that pass for noise, since they may hold small groups.
_DONORS = 5  # scikit-learn's default.
_MOST_DONORS = 1000  # It bounds the time.
_MOST_GRAPH_AXES = 8  # Neighbours take long to find in more, and mean little.
_UNLIKE_UNITS = 10.0  # Tuned: columns whose spreads differ by this factor have different units.
_CLIFF = 2.5  # Tuned: an axis this many times as long as the next is the last with a shape.


def leading_axes(rows: np.ndarray) -> np.ndarray:
    """Rows in no more dimensions than a mixture can describe.

    Parameters
    ----------
    rows : ndarray of shape (n, d)

    Returns
    -------
    ndarray
        The same rows if they are narrow enough, and otherwise their principal components.
    """
    width = min(MOST_SHAPED_FEATURES, max(len(rows) // _ROWS_AN_AXIS, _SPARE_AXES))
    if rows.shape[1] <= width:
        return rows
    components, signal = _principal_components(_filled(rows), width)
    return components[:, : signal + _SPARE_AXES]


def graph_axes(rows: np.ndarray) -> np.ndarray:
    """Rows in the few dimensions in which to look for their neighbours.

    Parameters
    ----------
    rows : ndarray of shape (n, d)
        With no empty cells.

    Returns
    -------
    ndarray
    """
    rows = rows / like_units(rows)
    if rows.shape[1] <= 3:
        return rows
    components, signal = _principal_components(rows, min(_MOST_GRAPH_AXES, rows.shape[1]))
    spreads = components.std(axis=0)
    # Noise that is uneven from column to column passes for signal, but still lies below a cliff.
    above_cliff = np.append(spreads[1:-1] > _CLIFF * spreads[2:], True).argmax() + 2
    return components[:, : max(min(signal or above_cliff, above_cliff), 2)]


def like_units(rows: np.ndarray) -> np.ndarray | float:
    """What to divide the columns by: their spreads if their units plainly differ, or else 1."""
    spreads = rows.std(axis=0)
    return spreads if spreads.max() > _UNLIKE_UNITS * spreads.min() > 0 else 1.0


def _principal_components(rows: np.ndarray, width: int) -> tuple[np.ndarray, int]:
    """Up to `width` components, and how many of them are longer than pure noise would be."""
    n, d = rows.shape
    centered = rows - rows.mean(axis=0)
    basis = centered.T @ np.random.default_rng(0).normal(size=(n, 2 * width))
    for _ in range(3):  # Subspace iteration, whose time is linear in the rows and the features.
        basis = np.linalg.qr(centered.T @ (centered @ basis))[0]
    left, values, _ = np.linalg.svd(centered @ basis, full_matrices=False)
    squares = values[:width] ** 2
    used = np.arange(len(squares))
    noise = (np.vdot(centered, centered) - np.cumsum(squares) + squares) / (n - used) / (d - used)
    is_noise = squares <= noise * (math.sqrt(n) + math.sqrt(d)) ** 2  # Marchenko and Pastur's edge.
    is_noise[d - 1 :] = False  # One axis alone can't be told from noise.
    components = (left * values)[:, :width][:, values[:width] > 1e-9 * values[0]]
    return components, int(np.append(is_noise, True).argmax())


def _filled(rows: np.ndarray) -> np.ndarray:
    """Empty cells get the mean of the rows nearby. A column's mean would make groups of its own."""
    if not np.isnan(rows).any():
        return rows
    from sklearn.impute import KNNImputer

    imputer = KNNImputer(n_neighbors=_DONORS, keep_empty_features=True)
    return imputer.fit(rows[:_MOST_DONORS]).transform(rows)
