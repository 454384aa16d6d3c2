"""Hard assignments: each row's nearest centre, and the means of the cells that they make."""

from typing import NamedTuple, Protocol

import numpy as np

from fuzzymoo.compute.jit import inline, kernel
from fuzzymoo.compute.lane_algebra import squared_distance
from fuzzymoo.compute.lanes import LANES, full, if_less, load, maximum, minimum, store, total
from fuzzymoo.compute.threads import run_blocks
from fuzzymoo.objectives.data.blocks import (
    LaneValues,
    Tiled,
    add_weighted_rows,
    coverage,
    kernel_pass,
    mean_shapes,
    tiles_of_block,
)


class Rows(Tiled, Protocol):
    n_rows: int


class Nearest(NamedTuple):
    labels: np.ndarray
    cost: np.ndarray
    """Each row's weight times its squared distance to the nearest centre."""
    second_cost: np.ndarray
    """The same for the second nearest."""


def nearest_centers(points: Rows, centers: np.ndarray) -> Nearest:
    """Each row's nearest of `centers`, which are in the frame's units."""
    tiles = points.tiles
    found = np.empty((3, len(tiles), LANES), tiles.dtype)
    args = tiles, points.observed, points.weight_tiles, np.array(centers, tiles.dtype, order="C")
    run_blocks(
        lambda start, stop: _find_nearest(*args, start, stop, found),
        len(tiles),
        tiles.size * len(centers),
    )
    labels, cost, second_cost = found.reshape(3, -1)[:, : points.n_rows]
    return Nearest(labels.astype(np.intp), cost, second_cost)


def squared_distances(rows: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """(centres, rows) squared distances, scaled up from the observed cells where some are NaN."""
    distances = np.zeros((len(centers), len(rows)))
    _add_squared_gaps(
        np.array(rows.T, float, order="C"), np.array(centers, float, order="C"), distances
    )
    if (empty := np.isnan(rows)).any():
        distances /= 1 - empty.mean(axis=1)
    return distances


def cell_means(points: Tiled, centers: np.ndarray, steps: int = 1) -> np.ndarray:
    """Steps of k-means: each centre moves to the mean of the rows nearest to it.

    `centers` are (c, d), or several such sets.
    """
    centers = np.array(centers, float, order="C")
    candidates = centers.reshape(-1, *centers.shape[-2:])
    for _ in range(steps):
        _, sums, masses = cell_statistics(points, candidates)
        np.divide(sums, masses, out=candidates, where=masses > 0)
    return centers


def cell_statistics(points: Tiled, candidates: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each set of centres: the summed cost, and each cell's sum w x and sum w."""
    shapes = [(), *mean_shapes(points, candidates.shape[1])]
    return kernel_pass(_add_cells, points, candidates, (), shapes)


@inline
def _nearest_two(
    tiles: np.ndarray, observed: np.ndarray | None, tile: int, centers: np.ndarray
) -> tuple[LaneValues, LaneValues, LaneValues]:
    """Lanes of the nearest centre, and of the squared distances to it and to the next."""
    label = full(tiles, 0)
    first = second = full(tiles, 1e30)
    for k in range(len(centers)):
        distance = squared_distance(tiles, observed, tile, centers, k)
        label = if_less(distance, first, k, label)
        second = minimum(second, maximum(first, distance))
        first = minimum(first, distance)
    return label, first, second


@kernel
def _find_nearest(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    centers: np.ndarray,
    start: int,
    stop: int,
    found: np.ndarray,
) -> None:
    for tile in range(start, stop):
        label, first, second = _nearest_two(tiles, observed, tile, centers)
        store(found, (0, tile), label)
        store(found, (1, tile), first * load(weights, (tile,)))
        store(found, (2, tile), second * load(weights, (tile,)))


@kernel
def _add_cells(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    candidates: np.ndarray,
    start: int,
    stop: int,
    costs: np.ndarray,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    for job in range(start, stop):
        block, candidate = divmod(job, len(candidates))
        centers = candidates[candidate]
        job_sums = sums[block, candidate]
        job_masses = masses[block, candidate]
        for tile in tiles_of_block(block, len(costs), len(tiles)):
            label, distance, _ = _nearest_two(tiles, observed, tile, centers)
            weight = load(weights, (tile,))
            costs[block, candidate] += total(weight * distance)
            weight *= coverage(tiles, observed, tile)
            for k in range(len(centers)):
                own = if_less((label - k) * (label - k), 0.5, weight, 0)
                if total(own) > 0:
                    add_weighted_rows(tiles, observed, tile, own, k, job_sums, job_masses)


@kernel
def _add_squared_gaps(columns: np.ndarray, centers: np.ndarray, distances: np.ndarray) -> None:
    for k in range(len(centers)):
        for feature in range(len(columns)):
            center = centers[k, feature]
            for row in range(columns.shape[1]):
                gap = columns[feature, row] - center
                distances[k, row] += 0.0 if np.isnan(gap) else gap * gap
