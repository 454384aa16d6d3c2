"""Hard assignments, from which searches start: nearest centres, cell means and k-means++."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fuzzymoo.compute.jit import kernel
from fuzzymoo.compute.lanes import LANES, full, if_less, load, maximum, minimum, store, total
from fuzzymoo.compute.threads import run_blocks
from fuzzymoo.objectives.distance import squared_distance

if TYPE_CHECKING:
    from fuzzymoo.objectives.points import Points


class Nearest(NamedTuple):
    labels: np.ndarray
    cost: np.ndarray
    """Each row's weight times its squared distance to the nearest centre."""
    second_cost: np.ndarray
    """The same for the second nearest."""


def nearest_centers(points: "Points", centers: np.ndarray) -> Nearest:
    """Each row's nearest of `centers`, which are in the frame's units."""
    tiles = points.tiles
    found = np.empty((3, len(tiles), LANES), tiles.dtype)
    args = tiles, points.observed, points.weight_tiles, np.array(centers, tiles.dtype, order="C")
    run_blocks(
        lambda start, stop: _two_nearest(*args, start, stop, found),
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


def cell_means(points: "Points", centers: np.ndarray) -> np.ndarray:
    """One k-means step: each centre moves to the mean of the rows nearest to it."""
    sums, masses = np.zeros((2, *centers.shape))
    labels = nearest_centers(points, centers).labels
    _add_to_cells(points.tiles, points.observed, points.weights, labels, sums, masses)
    return np.divide(sums, masses, out=np.array(centers, float), where=masses > 0)


def draw_rows(
    points: "Points", chances: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` rows drawn in proportion to `chances`, with the mean in their empty cells."""
    cumulative = np.cumsum(chances, dtype=float)
    drawn = np.searchsorted(cumulative, rng.random(count) * cumulative[-1], side="right")
    rows = points.take(np.minimum(drawn, points.n_rows - 1))
    return rows if points.observed is None else np.where(np.isnan(rows), points.mean, rows)


def greedy_trials(count: int) -> int:
    return 2 + int(2 * math.log(count))


def greedy_kmeans_plus_plus(points: "Points", count: int, rng: np.random.Generator) -> np.ndarray:
    """Each new centre is the best of a few rows, drawn by squared distance from the others."""
    tiles, trials = points.tiles, greedy_trials(count)
    cost = np.full_like(points.weight_tiles, np.inf)
    centers = np.empty((count, points.n_features))
    for k in range(count):
        chances = cost.ravel() if k else points.weights
        candidates = draw_rows(points, chances, trials if k else 1, rng).astype(tiles.dtype)
        best = _adopt_best(tiles, points.observed, points.weight_tiles, candidates, cost)
        centers[k] = candidates[best]
    return centers


@kernel
def _two_nearest(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    centers: np.ndarray,
    start: int,
    stop: int,
    found: np.ndarray,
) -> None:
    for tile in range(start, stop):
        label, first, second = full(tiles, 0), full(tiles, 1e30), full(tiles, 1e30)
        for k in range(len(centers)):
            distance = squared_distance(tiles, observed, tile, centers, k)
            label = if_less(distance, first, k, label)
            second = minimum(second, maximum(first, distance))
            first = minimum(first, distance)
        store(found, (0, tile), label)
        store(found, (1, tile), first * load(weights, (tile,)))
        store(found, (2, tile), second * load(weights, (tile,)))


@kernel
def _add_squared_gaps(columns: np.ndarray, centers: np.ndarray, distances: np.ndarray) -> None:
    for k in range(len(centers)):
        for feature in range(len(columns)):
            center = centers[k, feature]
            for row in range(columns.shape[1]):
                gap = columns[feature, row] - center
                distances[k, row] += 0.0 if np.isnan(gap) else gap * gap


@kernel
def _add_to_cells(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    for row in range(len(labels)):
        tile, lane = row // LANES, row % LANES
        for feature in range(tiles.shape[1]):
            weight = weights[row]
            if observed is not None:
                weight *= observed[tile, feature, lane]
            sums[labels[row], feature] += weight * tiles[tile, feature, lane]
            masses[labels[row], feature] += weight


@kernel
def _adopt_best(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    candidates: np.ndarray,
    cost: np.ndarray,
) -> int:
    """The candidate that lowers the summed `cost` most; `cost` is updated for it."""
    best, least = 0, np.inf
    for k in range(len(candidates)):
        summed = 0.0
        for tile in range(len(tiles)):
            new = load(weights, (tile,)) * squared_distance(tiles, observed, tile, candidates, k)
            summed += total(minimum(new, load(cost, (tile,))))
        if summed < least:
            best, least = k, summed
    for tile in range(len(tiles)):
        new = load(weights, (tile,)) * squared_distance(tiles, observed, tile, candidates, best)
        store(cost, (tile,), minimum(new, load(cost, (tile,))))
    return best
