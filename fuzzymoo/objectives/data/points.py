"""A table as the kernels want it: collapsed, scaled to about one, and cut into tiles."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fuzzymoo.common.checks import refuse_markers
from fuzzymoo.compute.lanes import LANES, aligned_zeros
from fuzzymoo.compute.threads import slices
from fuzzymoo.objectives.data.nearest_centers import cell_means, nearest_centers
from fuzzymoo.objectives.data.unique_rows import collapse
from fuzzymoo.objectives.data.validation import as_rows, as_weights, refuse_infinite

_BLOCK_NUMBERS = 2**18  # Chosen: 2 MB of float64 for each temporary array.

Statistics = TypeVar("Statistics", bound=tuple[np.ndarray, ...])


@dataclass(frozen=True)
class Frame:
    """The data's bounding box, and the units that keep a kernel's numbers near one."""

    low: np.ndarray
    high: np.ndarray
    heaviest: float
    """The unit of weight."""

    def __post_init__(self) -> None:
        if np.isnan(self.low).any():
            column = np.isnan(self.low).argmax()
            raise ValueError(f"column {column} of X, counting from 0, is empty (all NaN)")
        if not 1e-305 < self.energy_unit < 1e305:
            raise ValueError(
                f"X spans {self.scale:.0e} with weights up to {self.heaviest:.0e}, so its squared "
                "distances are beyond floating point: rescale it"
            )

    @functools.cached_property
    def origin(self) -> np.ndarray:
        """The box's point nearest zero: subtracting it never costs precision."""
        return np.minimum(np.maximum(0.0, self.low), self.high)

    @functools.cached_property
    def scale(self) -> float:
        """The unit of length: a power of two, so dividing by it is exact."""
        return math.ldexp(1.0, math.frexp((self.high / 2 - self.low / 2).max())[1])

    @property
    def energy_unit(self) -> float:
        """Converts a weighted sum of squared distances to the data's units."""
        return self.scale * self.scale * self.heaviest

    def enter(self, rows: np.ndarray) -> np.ndarray:
        """Transform rows from the data's units to the frame's."""
        return (rows - self.origin) / self.scale

    def leave(self, rows: np.ndarray) -> np.ndarray:
        """The inverse transform: from the frame's units back to the data's."""
        return rows * self.scale + self.origin


def row_blocks(n_rows: int, width: int) -> list[slice]:
    """Slices of rows, for NumPy work that takes `width` numbers for each row."""
    return slices(n_rows, _BLOCK_NUMBERS // width + 1)


def to_tiles(rows: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """(n, ...) as (tiles, ..., LANES), padded with zeros."""
    whole, rest = divmod(len(rows), LANES)
    tiles = aligned_zeros((whole + bool(rest), *rows.shape[1:], LANES), dtype)
    by_row = tiles.transpose(0, -1, *range(1, rows.ndim))
    by_row[:whole] = rows[: whole * LANES].reshape(whole, LANES, *rows.shape[1:])
    if rest:
        by_row[whole, :rest] = rows[whole * LANES :]
    return tiles


class Points:
    """Weighted rows as the kernels read them. Problems that share one `Points` prepare it once.

    Make one from a user's data with `Points.of`.

    Parameters
    ----------
    rows : ndarray of shape (n_rows, n_features)
        In the data's units, with NaN in empty cells. They are not checked.
    weights : ndarray of shape (n_rows,)
        Positive.
    frame : Frame, optional
        The units to hold the rows in. By default, those of their own bounding box.

    Attributes
    ----------
    frame : Frame
        `frame.enter` transforms rows from the data's units to units near one, and `frame.leave`
        is its inverse. `frame.heaviest` is the unit of weight.
    weights : ndarray of shape (n_rows,)
        In that unit.
    tiles : ndarray of shape (n_tiles, n_features, 32)
        The rows in the frame's units, 32 to a tile, with 0 in empty cells.
    observed : ndarray or None
        Like `tiles`: 0 in empty cells and 1 elsewhere. None for a full table.
    weight_tiles : ndarray of shape (n_tiles, 32)
        The weights, times features over observed features, and 0 in the padding.

    Examples
    --------
    >>> from fuzzymoo.objectives import Points
    >>> points = Points.of([[1.0], [3.0], [1.0]])
    >>> points.frame.leave(points.take()).ravel(), points.weights * points.frame.heaviest
    (array([1., 3.]), array([2., 1.]))
    """

    def __init__(self, rows: np.ndarray, weights: np.ndarray, frame: Frame | None = None) -> None:
        self.n_rows, self.n_features = rows.shape
        tiles = to_tiles(rows, np.float32 if rows.dtype == np.float32 else np.float64)
        padding = slice(self.n_rows - LANES * (len(tiles) - 1), None)
        tiles[-1, :, padding] = tiles[-1, :, :1]
        if frame is None:
            low, high = (
                f.reduce(f.reduce(tiles), axis=1).astype(float) for f in (np.fmin, np.fmax)
            )
            frame = Frame(low, high, float(weights.max()))
        tiles -= frame.origin[:, None].astype(tiles.dtype)
        tiles *= np.float64(1 / frame.scale)  # Exact, even where float32 could not hold the factor.

        self.frame = frame
        self.tiles = tiles
        self.weights = weights / frame.heaviest
        self.weight_tiles = to_tiles(self.weights, tiles.dtype)
        self.observed: np.ndarray | None = None
        if rows.dtype.kind == "f" and (empty := np.isnan(tiles)).any():
            tiles[empty] = 0
            self.observed = (~empty).astype(tiles.dtype)
            self.weight_tiles /= self.observed.mean(axis=1)
        self._samples: dict[int, Points] = {}

    @classmethod
    def of(cls, X: ArrayLike, sample_weight: ArrayLike | None = None) -> "Points":
        """Check X, drop the rows with no weight or no cells, and merge equal rows into weights.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)
        sample_weight : array_like of shape (n_samples,), optional

        Returns
        -------
        Points
        """
        return cls(*counted_rows(X, sample_weight))

    def summed(self, statistics: Callable[..., Statistics], *args: object) -> Statistics:
        """Statistics that add up over blocks of rows, so that Dask chunks need no other code.

        Parameters
        ----------
        statistics : callable
            `statistics(points, *args)` returns a tuple of arrays.
        *args
            Passed on.

        Returns
        -------
        tuple of ndarray
            Their sums over all the rows.
        """
        return statistics(self, *args)

    def subset(
        self,
        rows: np.ndarray | slice,
        chance: np.ndarray | float = 1.0,
        dtype: DTypeLike | None = None,
    ) -> "Points":
        """Some rows, in the same frame.

        Parameters
        ----------
        rows : ndarray of int or slice
            Their positions.
        chance : float or ndarray, default 1.0
            The chance that each had of being kept, by which its weight is divided.
        dtype : dtype, optional
            float32 or float64. By default, as these points.

        Returns
        -------
        Points
        """
        values = self.frame.leave(self.take(rows)).astype(dtype or self.tiles.dtype, copy=False)
        return Points(values, self.weights[rows] / chance * self.frame.heaviest, self.frame)

    def take(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Rows by position, in the frame's units, with NaN in empty cells.

        Parameters
        ----------
        rows : ndarray of int or slice, optional
            By default, all.

        Returns
        -------
        ndarray of shape (n, n_features)
        """
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(self.n_rows))
        tile, lane = np.divmod(rows, LANES)
        taken = self.tiles[tile, :, lane].astype(np.float64, copy=False)
        if self.observed is not None:
            taken[self.observed[tile, :, lane] == 0] = np.nan
        return taken

    def imputed(self, rows: np.ndarray) -> np.ndarray:
        """Rows from `take`, with each feature's mean in their empty cells.

        Parameters
        ----------
        rows : ndarray of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n, n_features)
            `rows` itself, if the table is full.
        """
        return rows if self.observed is None else np.where(np.isnan(rows), self.mean, rows)

    @functools.cached_property
    def varying_columns(self) -> tuple[np.ndarray | slice, np.ndarray]:
        """An index for the columns that aren't constant, and their spans in the frame's units."""
        spans = (self.frame.high - self.frame.low) / self.frame.scale
        if not spans.any():
            return slice(1), np.ones(1)
        return slice(None) if spans.all() else np.flatnonzero(spans), spans[spans > 0]

    @functools.cached_property
    def total_weight(self) -> float:
        return float(self.weights.sum())

    @functools.cached_property
    def mean(self) -> np.ndarray:
        """Each feature's weighted mean, in the frame's units."""
        return cell_means(self, np.zeros((1, self.n_features)))[0]

    @functools.cached_property
    def spread(self) -> float:
        """The root mean squared distance from the mean, in the frame's units."""
        return math.sqrt(self._scatter().sum() / self.total_weight)

    def _scatter(self) -> np.ndarray:
        return nearest_centers(self, self.mean[None]).cost

    def sample(self, size: int) -> "Points":
        """Fewer, reweighted rows with nearly the same energy.

        Half of the draw follows weight and half squared distance from the mean, so that small,
        far groups are kept (a lightweight coreset: Bachem, Lucic and Krause, 2018).

        Parameters
        ----------
        size : int
            About how many rows to keep.

        Returns
        -------
        Points
            These same points, if they are at most twice that many.
        """
        if self.n_rows <= 2 * size:
            return self
        if size not in self._samples:
            scatter = self._scatter()
            chance = size / 2 * (self.weights / self.total_weight + scatter / scatter.sum())
            chance = np.minimum(chance, 1)
            kept = np.flatnonzero(np.random.default_rng(0).random(self.n_rows) < chance)
            self._samples[size] = self.subset(kept, chance[kept])
        return self._samples[size]


def counted_rows(X: ArrayLike, sample_weight: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """The collapsed rows that have weight and at least one cell, and their weights."""
    rows = as_rows(X)
    weights = as_weights(sample_weight, len(rows))
    counted = None if weights is None else weights > 0
    if rows.dtype.kind == "f" and not np.isfinite(rows).all():
        refuse_infinite(rows, counted)
        has_cells = ~np.isnan(rows).all(axis=1)
        counted = has_cells if counted is None else counted & has_cells
        if not counted.any():
            raise ValueError("X has no rows with a value: every cell is empty (NaN)")
    refuse_markers(rows, counted)
    if weights is not None and weights.dtype == bool:
        weights = None
    if counted is not None and not counted.all():
        rows = rows[counted]
        weights = None if weights is None else weights[counted]
    return collapse(rows, weights)
