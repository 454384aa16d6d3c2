"""One update of FLICM's memberships, where s_ir is the distance between two pixels of a window:

G_ki = sum_{r != i} (1 - u_kr)^m d_kr / (1 + s_ir)      u = M(d + G)      J = sum u^m d + G
"""

from collections.abc import Sequence

import numpy as np

from fuzzymoo.compute.jit import allocating_kernel, inline
from fuzzymoo.compute.lane_algebra import squared_distance
from fuzzymoo.compute.lanes import LANES, empty_lanes, full, load, maximum, power, store, total
from fuzzymoo.filters.windows import Size, window_offsets, window_radii
from fuzzymoo.objectives.data.blocks import (
    LaneValues,
    add_weighted_rows,
    kernel_pass,
    mean_shapes,
)
from fuzzymoo.objectives.data.pixel_grid import (
    Grid,
    MaskedPixels,
    chunk_scratch,
    chunk_tiles,
    inner_tiles,
)
from fuzzymoo.objectives.fcm.kernel import affinities

SETTLING_SWEEPS = 20
"""Memberships at given centres are FCM's, updated this many times."""


class Sweeper:
    """Updates an image's memberships, which are (c, all lanes), at centres in the grid's units."""

    def __init__(
        self,
        picture: MaskedPixels,
        origin: np.ndarray,
        unit: float,
        m: float,
        window: Size,
        spacing: Sequence[float],
    ) -> None:
        radii = window_radii(window, len(picture.pixels))
        self.grid = Grid(picture, radii, origin, unit)
        self.m = float(m)
        places = window_offsets(radii)
        later = places[len(places) // 2 + 1 :]
        self.offsets = later @ self.grid.steps
        distances = np.linalg.norm(later * np.divide(spacing, min(spacing)), axis=1)
        self.closeness = (1 / (1 + distances)).astype(self.grid.tiles.dtype)

    def settled(self, centers: np.ndarray) -> np.ndarray:
        before = self.start(centers)
        after = self.grid.lines(len(centers))
        for _ in range(SETTLING_SWEEPS):
            self.sweep(centers, before, after, with_sums=False)
            before, after = after, before
        return self.grid.unflatten(before)

    def start(self, centers: np.ndarray) -> np.ndarray:
        """FCM's memberships: where every u was 1, G is 0."""
        after = self.grid.lines(len(centers))
        self.sweep(centers, np.ones_like(after), after, with_sums=False)
        return after

    def sweep(
        self, centers: np.ndarray, before: np.ndarray, after: np.ndarray, with_sums: bool = True
    ) -> tuple[np.ndarray, ...]:
        """Fill `after` with the next memberships. Returns J and the centres' sums."""
        grid = self.grid

        def add_jobs(*arguments: object) -> None:
            _sweep(chunk_scratch(grid.tiles, grid.reach, len(centers)), *arguments)

        settings = self.m, self.offsets, self.closeness, grid.reach, before, after
        shapes = [(), *mean_shapes(grid, len(centers) if with_sums else 0)]
        sums = kernel_pass(add_jobs, grid, centers[None], settings, shapes, chunk_tiles(grid.reach))
        return tuple(each[0] for each in sums)


@inline
def _fuzzy_factor(
    misfits: np.ndarray, k: int, at: int, offsets: np.ndarray, closeness: np.ndarray
) -> LaneValues:
    factor = full(misfits, 0)
    for n in range(len(offsets)):
        pair = load(misfits, (k, at - offsets[n])) + load(misfits, (k, at + offsets[n]))
        factor += closeness[n] * pair
    return factor


@allocating_kernel
def _sweep(
    misfits: np.ndarray,
    tiles: np.ndarray,
    observed: None,
    weights: np.ndarray,
    candidates: np.ndarray,
    m: float,
    offsets: np.ndarray,
    closeness: np.ndarray,
    reach: int,
    before: np.ndarray,
    after: np.ndarray,
    start: int,
    stop: int,
    energies: np.ndarray,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    centers = candidates[0]
    costs = empty_lanes(tiles, (2, len(centers)))
    chunk = misfits.shape[1] // LANES - 2 * reach
    for block in range(start, stop):
        block_sums = sums[block, 0]
        block_masses = masses[block, 0]
        block_start, block_stop = inner_tiles(block, len(energies), len(tiles), reach)
        for first in range(block_start, block_stop, chunk):
            last = min(first + chunk, block_stop)
            for tile in range(first - reach, last + reach):
                for k in range(len(centers)):
                    rest = maximum(1 - load(before, (k, tile * LANES)), 0)
                    misfit = rest * rest if m == 2 else power(rest, m)
                    distance = squared_distance(tiles, observed, tile, centers, k)
                    misfit *= load(weights, (tile,)) * distance
                    store(misfits, (k, (tile - first + reach) * LANES), misfit)

            for tile in range(first, last):
                at = (tile - first + reach) * LANES
                energy = full(tiles, 0)
                for k in range(len(centers)):
                    factor = _fuzzy_factor(misfits, k, at, offsets, closeness)
                    distance = squared_distance(tiles, observed, tile, centers, k)
                    store(costs, (0, k), distance + factor)
                    energy += factor
                _, share, pull = affinities(costs, costs.shape[1], m)
                weight = load(weights, (tile,))
                for k in range(len(centers)):
                    store(after, (k, tile * LANES), weight * (load(costs, (1, k)) * share))
                for k in range(len(block_sums)):
                    powered = (load(costs, (1, k)) * share) * (load(costs, (0, k)) * pull)
                    energy += powered * squared_distance(tiles, observed, tile, centers, k)
                    add_weighted_rows(
                        tiles, observed, tile, weight * powered, k, block_sums, block_masses
                    )
                energies[block, 0] += total(weight * energy)
