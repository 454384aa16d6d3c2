"""The steps that kernels share on a tile of rows, and running a kernel over all the tiles."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fuzzymoo.compute.jit import inline
from fuzzymoo.compute.lanes import LANES, full, load, maximum, total
from fuzzymoo.compute.threads import run_blocks


@inline
def squared_distance(
    tiles: np.ndarray, observed: np.ndarray | None, tile: int, centers: np.ndarray, k: int
) -> Any:
    """Lanes of squared distances to centre `k`, over the observed cells."""
    summed = full(tiles, 0)
    for feature in range(tiles.shape[1]):
        gap = load(tiles, (tile, feature)) - centers[k, feature]
        if observed is not None:
            gap *= load(observed, (tile, feature))
        summed += gap * gap
    return summed


@inline
def coverage(tiles: np.ndarray, observed: np.ndarray | None, tile: int) -> Any:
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
    weight: Any,
    k: int,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    """Add a tile's rows, times the lanes `weight`, to centre `k`'s numerator and denominator."""
    if observed is None:
        masses[k, 0] += total(weight)
    for feature in range(tiles.shape[1]):
        sums[k, feature] += total(weight * load(tiles, (tile, feature)))
        if observed is not None:
            masses[k, feature] += total(weight * load(observed, (tile, feature)))


@inline
def tiles_of_block(block: int, n_blocks: int, n_tiles: int) -> range:
    return range(block * n_tiles // n_blocks, (block + 1) * n_tiles // n_blocks)


def sum_over_blocks(
    add_jobs: Callable[..., None],
    tiles: np.ndarray,
    candidates: np.ndarray,
    shapes: list[tuple[int, ...]],
    block_tiles: int = 32,
) -> tuple[np.ndarray, ...]:
    """Statistics of each candidate, one array (candidates, *shape) for each of `shapes`.

    `add_jobs(start, stop, *parts)` adds to `part[block, candidate]` for each job in its range,
    where `block, candidate = divmod(job, len(candidates))`.
    """
    n_blocks, (count, c, d) = min(len(tiles) // block_tiles or 1, 32), candidates.shape
    parts = [np.zeros((n_blocks, count, *shape)) for shape in shapes]
    operations = len(tiles) * LANES * count * c * (d + 4)
    run_blocks(lambda start, stop: add_jobs(start, stop, *parts), n_blocks * count, operations)
    return tuple([part[0] if n_blocks == 1 else np.add.reduce(part) for part in parts])
