"""Where a map's pixels lie, and how much ground they cover."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from rasterio import Affine, warp
from rasterio._err import CPLE_BaseError  # What `warp.transform` raises; it has no public name.
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC

_GEOCENTRIC = "EPSG:4978"  # Metres from the Earth's centre.
_NODES = 65  # Ground areas are interpolated between this many rows and columns.
_TRUE_SCALE = 0.01  # A projection this near to true, as UTM is, keeps its round pixel size.
_SAME_GRID = 0.05  # Pixels. World files and other programs round their coordinates.
_BLOCK_PIXELS = 2**20


@dataclass(frozen=True, eq=False)
class Georeference:
    """A raster's place, as rasterio gives it. With control points, `transform` is None."""

    shape: tuple[int, int]
    crs: CRS | None
    transform: Affine | None
    gcps: tuple[GroundControlPoint, ...] = ()
    rpcs: RPC | None = None

    def matches(self, other: "Georeference") -> bool:
        """Whether another raster of this shape has the same grid."""
        if self.crs and other.crs and not _is_same_system(self.crs, other.crs):
            return False
        if self.transform is None or other.transform is None:
            points = [[(p.row, p.col, p.x, p.y) for p in each.gcps] for each in (self, other)]
            return self.transform is other.transform and points[0] == points[1]
        rows, columns = self.shape
        corners = np.array([[0, columns, 0, columns], [0, 0, rows, rows], [1, 1, 1, 1]])
        moved = np.linalg.solve(_matrix(self.transform), _matrix(other.transform) @ corners)
        return bool(abs(moved - corners).max() <= _SAME_GRID)

    def pixel_size(self) -> tuple[tuple[float, ...] | None, str | None]:
        """A pixel's height and width, and their unit: on the ground if that is known."""
        if self.transform is None:
            return None, None
        if self._ground_steps is None:
            return self._map_size(), None
        if metres := self._true_scale():
            return tuple(size * metres for size in self._map_size()), "metre"
        central = self._ground_steps[:, _NODES // 2, _NODES // 2]
        return tuple(np.linalg.norm(central, axis=-1).tolist()), "metre"

    def ground_areas(self, labels: np.ndarray, n_clusters: int) -> np.ndarray | None:
        """Each cluster's area in square metres, or None if the map has no place on Earth."""
        if self.transform is None or self._ground_steps is None:
            return None
        if metres := self._true_scale():
            return abs(self.transform.determinant) * metres**2 * _sum_by_label(labels, n_clusters)
        by_row, by_column = (_interpolation(size) for size in self.shape)
        along_nodes = self._areas_at_nodes() @ by_column.T
        step = max(_BLOCK_PIXELS // self.shape[1], 1)
        blocks = (slice(top, top + step) for top in range(0, self.shape[0], step))
        return np.sum(
            [_sum_by_label(labels[b], n_clusters, by_row[b] @ along_nodes) for b in blocks], axis=0
        )

    def _map_size(self) -> tuple[float, ...]:
        across, down = np.linalg.norm(_matrix(self.transform)[:2, :2], axis=0).tolist()
        return down, across

    def _areas_at_nodes(self) -> np.ndarray:
        assert self._ground_steps is not None
        return np.linalg.norm(np.cross(*self._ground_steps), axis=-1)

    def _true_scale(self) -> float | None:
        """Metres to the map's unit, if areas on this map are those on the ground."""
        if not (self.crs and self.transform and self.crs.is_projected):
            return None
        metres = float(self.crs.linear_units_factor[1])
        ratios = self._areas_at_nodes() / (abs(self.transform.determinant) * metres**2)
        return metres if abs(ratios - 1).max() <= _TRUE_SCALE else None

    @functools.cached_property
    def _ground_steps(self) -> np.ndarray | None:
        """(2, nodes, nodes, 3): the geocentric vectors down and across the pixel at each node."""
        if not (self.crs and self.transform and (self.crs.is_projected or self.crs.is_geographic)):
            return None
        rows, columns = np.meshgrid(*(_nodes(size) + 0.5 for size in self.shape), indexing="ij")
        # The middles of each pixel's top, bottom, left and right sides.
        columns = np.add.outer([0, 0, -0.5, 0.5], columns).ravel()
        rows = np.add.outer([-0.5, 0.5, 0, 0], rows).ravel()
        x, y, _ = _matrix(self.transform) @ [columns, rows, np.ones_like(rows)]
        if self.crs.is_geographic:  # A global grid's first row may be centred on the pole.
            pole = math.pi / 2 / self.crs.units_factor[1]
            y = y.clip(-pole, pole)
        try:
            points = np.transpose(warp.transform(self.crs, _GEOCENTRIC, x, y, np.zeros_like(x)))
        except CPLE_BaseError:  # Another planet, or corners beyond the horizon.
            return None
        sides = points.reshape(4, _NODES, _NODES, 3)
        return sides[1::2] - sides[::2] if np.isfinite(sides).all() else None


def _matrix(transform: Affine) -> np.ndarray:
    return np.reshape(tuple(transform), (3, 3))


def _is_same_system(first: CRS, second: CRS) -> bool:
    """Programs word one system differently, but then give the same projection and datum."""
    return bool(first == second or first.to_dict() == second.to_dict())


def _nodes(size: int) -> np.ndarray:
    return np.linspace(0, size - 1, _NODES)


def _interpolation(size: int) -> np.ndarray:
    """(size, nodes): the weights of linear interpolation along one axis."""
    places = np.linspace(0, _NODES - 1, size)
    return (1 - abs(places[:, None] - np.arange(_NODES))).clip(0)


def _sum_by_label(labels: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    return np.histogram(labels, count, (-0.5, count - 0.5), weights=weights)[0]
