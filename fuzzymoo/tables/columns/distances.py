"""A matrix of distances: recognising one, and turning it into coordinates.

The coordinates are those of classical multidimensional scaling. With D the squared distances and
J the centring matrix, they are the leading eigenvectors of -JDJ/2, each times the root of its
eigenvalue. A new row is placed by its distances to the same items.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fuzzymoo.common.wording import counted

# Chosen, and checked on generated matrices.
FEWEST_ITEMS = 4
_MOST_AXES = 20
_LEAST_VARIANCE = 1e-3  # of the first axis: a thinner one is rounding, not structure
_MOST_ITEMS_IN_FULL = 500  # With more, only the leading eigenvectors are worth their time.
_MOST_ASYMMETRY = 0.1  # The way there may be a little longer than the way back.


def as_distances(square: np.ndarray, trusted: bool = False) -> np.ndarray | None:
    """The whole symmetric matrix, if `square` holds distances or half of them, and otherwise None.

    Its columns may be in another order than its rows. `trusted` means that the user said so.
    """
    own_rows = item_rows(square)
    if own_rows is None:
        return None
    matrix = square[own_rows]  # Now row j is the item of column j.
    np.fill_diagonal(matrix, 0)
    for half in np.triu_indices(len(matrix), 1), np.tril_indices(len(matrix), -1):
        if not np.nan_to_num(matrix[half]).any():
            matrix[half] = np.nan  # The unused half may be written as zeros.
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    known = np.nan_to_num(matrix)
    is_symmetric = np.abs(known - known.T).sum() <= _MOST_ASYMMETRY * known.sum()
    is_sparse = np.count_nonzero(known) < known.size / 2  # a network's links
    if known.min() < 0 or not (trusted or (is_symmetric and not is_sparse)):
        return None
    if n_empty := np.isnan(matrix).sum() // 2:
        raise ValueError(
            f"the table is a matrix of distances, but it lacks {counted(n_empty, 'pair')}: "
            "fill in each, or give --no-distances to cluster its columns as features"
        )
    return ((matrix + matrix.T) / 2)[np.argsort(own_rows)]


def item_rows(square: np.ndarray) -> np.ndarray | None:
    """For each column, the row of the same item, which is at no distance from it."""
    n = len(square)
    is_zero = np.abs(square) <= 1e-6 * np.nanmax(square, initial=0)
    if (is_zero | np.isnan(square)).diagonal().all():
        return np.arange(n)
    if not is_zero.any(axis=0).all():
        return None
    from scipy.optimize import linear_sum_assignment  # Twins have more than one zero.

    columns, rows = linear_sum_assignment(is_zero.T, maximize=True)
    return rows if is_zero[rows, columns].all() else None


@dataclass(frozen=True, eq=False)
class Embedding:
    """The items of a matrix of distances, as points."""

    coordinates: np.ndarray  # (items, axes), in the order of the matrix's columns
    mean_squares: np.ndarray  # of the distances to each item

    def __post_init__(self) -> None:
        if self.coordinates.ndim != 2 or self.mean_squares.shape != self.coordinates.shape[:1]:
            raise ValueError("its coordinates and distances are of different items")

    @classmethod
    def of(cls, distances: np.ndarray) -> Self:
        """Of a matrix from `as_distances`."""
        squares = distances**2
        mean_squares = squares.mean(axis=0)
        # Symmetric in the order of the rows, so that the order of the columns changes nothing.
        own_rows = item_rows(distances)
        assert own_rows is not None
        squares = squares[:, np.argsort(own_rows)]
        squares -= squares.mean(axis=0)
        products = -0.5 * (squares - squares.mean(axis=1, keepdims=True))
        variances, axes = _outer_eigenvectors(products)
        # No points have exactly these distances if some variances are negative. Axes that are no
        # longer than those are noise.
        noise = max(-1.5 * variances.min(), _LEAST_VARIANCE * variances.max())
        order = np.argsort(-variances)[:_MOST_AXES]
        kept = order[: max(1, np.count_nonzero(variances[order] > noise))]
        coordinates = axes[:, kept] * np.sqrt(variances[kept])
        signs = np.sign(coordinates[np.abs(coordinates).argmax(axis=0), np.arange(len(kept))])
        return cls((coordinates * signs)[own_rows], mean_squares)

    def transform(self, distances: np.ndarray) -> np.ndarray:
        """The coordinates of rows, from their distances to every item."""
        variances = np.sum(self.coordinates**2, axis=0)
        return 0.5 * (self.mean_squares - distances**2) @ self.coordinates / variances

    def inverse_transform(self, points: np.ndarray) -> np.ndarray:
        """The distances from points to every item."""
        return np.array([np.linalg.norm(self.coordinates - point, axis=1) for point in points])


def _outer_eigenvectors(symmetric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All the eigenvalues with their vectors or, of a large matrix, those of the greatest size."""
    if len(symmetric) <= _MOST_ITEMS_IN_FULL:
        return np.linalg.eigh(symmetric)
    from scipy.sparse.linalg import eigsh

    start = np.random.default_rng(0).normal(size=len(symmetric))
    return eigsh(symmetric, 2 * _MOST_AXES, v0=start, tol=1e-8)
