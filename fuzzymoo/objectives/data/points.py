"""A table as the kernels want it: collapsed, scaled to about one, and cut into tiles."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import refuse_markers
from fuzzymoo.compute.lanes import LANES, aligned_zeros
from fuzzymoo.objectives.data.nearest_centers import cell_means, nearest_centers
from fuzzymoo.objectives.data.unique_rows import collapse
from fuzzymoo.objectives.data.validation import as_rows, as_weights, refuse_infinite

Statistics = TypeVar("Statistics", bound=tuple[np.ndarray, ...])


@dataclass(frozen=True)
class Frame:
    """The data's bounding box, and the units that keep a kernel's numbers near one."""

    low: np.ndarray
    high: np.ndarray
    heaviest: float
    """The unit of weight."""

    def __post_init__(self) -> None:
        for column in np.isnan(self.low).nonzero()[0][:1]:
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
        return (rows - self.origin) / self.scale

    def leave(self, rows: np.ndarray) -> np.ndarray:
        return rows * self.scale + self.origin


def to_tiles(rows: np.ndarray, dtype: Any) -> np.ndarray:
    """(n, ...) as (tiles, ..., LANES), padded with zeros."""
    whole, rest = divmod(len(rows), LANES)
    tiles = aligned_zeros((whole + bool(rest), *rows.shape[1:], LANES), dtype)
    by_row = tiles.transpose(0, -1, *range(1, rows.ndim))
    by_row[:whole] = rows[: whole * LANES].reshape(whole, LANES, *rows.shape[1:])
    if rest:
        by_row[whole, :rest] = rows[whole * LANES :]
    return tiles


class Points:
    """Weighted rows in a `Frame`'s units. Every count and optimizer shares one `Points`.

    `tiles` is (tiles, features, LANES), with 0 in empty cells, and `observed` is 0 there and 1
    elsewhere, or None for a full table. `weight_tiles` is 0 in the padding, and holds the
    partial-distance factor: features over observed features.
    """

    def __init__(self, rows: np.ndarray, weights: np.ndarray, frame: Frame | None = None) -> None:
        """`rows` and positive `weights` in the data's units. `Points.of` checks user input."""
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

        self.frame, self.tiles = frame, tiles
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
        """Check X, drop the rows with no weight or no cells, and collapse the rest."""
        return cls(*counted_rows(X, sample_weight))

    def summed(self, statistics: Callable[..., Statistics], *args: Any) -> Statistics:
        """`statistics(points, *args)`, which must add up over blocks of rows."""
        return statistics(self, *args)

    def subset(self, rows: Any, chance: Any = 1.0, dtype: Any = None) -> "Points":
        """Some rows in the same frame, weighted up if each had only a `chance` of being kept."""
        values = self.frame.leave(self.take(rows)).astype(dtype or self.tiles.dtype, copy=False)
        return Points(values, self.weights[rows] / chance * self.frame.heaviest, self.frame)

    def take(self, rows: Any = slice(None)) -> np.ndarray:
        """Rows by position, in the frame's units, with NaN in empty cells."""
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(self.n_rows))
        tile, lane = np.divmod(rows, LANES)
        taken = self.tiles[tile, :, lane].astype(np.float64, copy=False)
        if self.observed is not None:
            taken[self.observed[tile, :, lane] == 0] = np.nan
        return taken

    @functools.cached_property
    def varying_columns(self) -> tuple[Any, np.ndarray]:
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
        """About `size` reweighted rows with nearly the same energy; these points if they are few.

        Half of the draw follows weight and half squared distance from the mean, so that small,
        far groups are kept (a lightweight coreset: Bachem, Lucic and Krause, 2018).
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
        rows, weights = rows[counted], None if weights is None else weights[counted]
    return collapse(rows, weights)
