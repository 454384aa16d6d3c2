"""The steps that kernels share on a tile of rows, and running a kernel over all the tiles."""

import functools
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np

from fuzzymoo.compute.jit import inline
from fuzzymoo.compute.lane_algebra import add_dots
from fuzzymoo.compute.lanes import LANES, full, load, maximum, total
from fuzzymoo.compute.threads import run_blocks

_MOST_BLOCKS = 32  # Enough for the threads of a workstation; each block holds its own sums.

Shape = tuple[int, ...]
LaneValues: TypeAlias = Any
"""One number for each row of a tile. Such a value exists only in a kernel: see `compute.lanes`."""


class Tiled(Protocol):
    """Rows as a kernel reads them. A tile is `LANES` rows, stored feature by feature."""

    @property
    def tiles(self) -> np.ndarray: ...
    @property
    def observed(self) -> np.ndarray | None: ...
    @property
    def weight_tiles(self) -> np.ndarray: ...


@inline
def coverage(tiles: np.ndarray, observed: np.ndarray | None, tile: int) -> LaneValues:
    """The share of each row's cells that it has, by which its partial distances are divided."""
    if observed is None:
        return full(tiles, 1)
    cells = full(tiles, 0)
    for feature in range(tiles.shape[1]):
        cells += load(observed, (tile, feature))
    return maximum(cells, 1) / tiles.shape[1]


@inline
def add_weighted_rows(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    tile: int,
    weight: LaneValues,
    k: int,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    """Add a tile's rows, times the lanes `weight`, to centre `k`'s numerator and denominator."""
    add_dots(sums, (k,), weight, tiles, (tile,), tiles.shape[1])
    if observed is None:
        masses[k, 0] += total(weight)
    else:
        add_dots(masses, (k,), weight, observed, (tile,), tiles.shape[1])


@inline
def tiles_of_block(block: int, n_blocks: int, n_tiles: int) -> range:
    return range(block * n_tiles // n_blocks, (block + 1) * n_tiles // n_blocks)


def mean_shapes(points: Tiled, n_clusters: int) -> list[Shape]:
    """The shapes of the `sums` and `masses` that `add_weighted_rows` fills."""
    n_features = points.tiles.shape[1]
    return [(n_clusters, n_features), (n_clusters, 1 if points.observed is None else n_features)]


def block_count(tiles: np.ndarray, block_tiles: int = 32) -> int:
    """How many blocks a pass sums apart. It depends on the data alone, not on the threads."""
    return min(len(tiles) // block_tiles or 1, _MOST_BLOCKS)


def kernel_pass(
    add_jobs: Callable[..., None],
    points: Tiled,
    candidates: np.ndarray,
    settings: tuple[object, ...],
    shapes: list[Shape],
    block_tiles: int = 32,
) -> tuple[np.ndarray, ...]:
    """One pass of a kernel over the points, for each set of centres in (candidates, c, d).

    The kernel takes `(tiles, observed, weights, candidates, *settings, start, stop, *parts)`.
    """
    candidates = np.ascontiguousarray(candidates, points.tiles.dtype)
    rows = points.tiles, points.observed, points.weight_tiles
    add = functools.partial(add_jobs, *rows, candidates, *settings)
    return sum_over_blocks(add, points.tiles, candidates, shapes, block_tiles)


def sum_over_blocks(
    add_jobs: Callable[..., None],
    tiles: np.ndarray,
    candidates: np.ndarray,
    shapes: list[Shape],
    block_tiles: int = 32,
) -> tuple[np.ndarray, ...]:
    """Statistics of each candidate, one array (candidates, *shape) for each of `shapes`.

    `add_jobs(start, stop, *parts)` adds to `part[block, candidate]` for each job in its range,
    where `block, candidate = divmod(job, len(candidates))`.
    """
    count, c, d = candidates.shape
    n_blocks = block_count(tiles, block_tiles)
    parts = [np.zeros((n_blocks, count, *shape)) for shape in shapes]
    operations = len(tiles) * LANES * count * c * (d + 4)
    run_blocks(lambda start, stop: add_jobs(start, stop, *parts), n_blocks * count, operations)
    return tuple([part[0] if n_blocks == 1 else np.add.reduce(part) for part in parts])
