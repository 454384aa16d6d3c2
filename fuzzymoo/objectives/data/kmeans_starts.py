"""Where searches start: k-means++, short runs of k-means, and rows drawn by their cost."""

import math

import numpy as np

from fuzzymoo.compute.jit import inline, kernel
from fuzzymoo.compute.lane_algebra import squared_distance
from fuzzymoo.compute.lanes import LANES, load, minimum, store, total
from fuzzymoo.objectives.data.nearest_centers import cell_means, cell_statistics
from fuzzymoo.objectives.data.points import Points

# Chosen: enough for a start, which an optimizer then improves.
_TRIES = 3
_STEPS = 3


def k_means(
    points: Points, count: int, rng: np.random.Generator, tries: int = _TRIES
) -> np.ndarray:
    """The centres of the best of a few short k-means runs, in the frame's units."""
    runs = np.array([greedy_kmeans_plus_plus(points, count, rng) for _ in range(tries)])
    runs = cell_means(points, runs, _STEPS)
    return runs[cell_statistics(points, runs)[0].argmin() if tries > 1 else 0]


def k_means_passes(count: int, tries: int = _TRIES) -> int:
    """What `k_means` costs, in passes over the points."""
    return tries * (greedy_trials(count) + _STEPS + 1)


def greedy_trials(count: int) -> int:
    return 2 + int(2 * math.log(count))


def greedy_kmeans_plus_plus(points: Points, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each new centre is the best of a few rows, drawn by squared distance from the others."""
    tiles = points.tiles
    trials = greedy_trials(count)
    centers = np.empty((count, points.n_features))
    # Kernels that allocate take longer to compile.
    cost = np.full_like(points.weight_tiles, np.inf)
    candidates = np.empty((trials, points.n_features), tiles.dtype)
    scratch = cost, candidates, np.zeros(len(tiles) + 1), np.empty(trials)
    draws = np.empty((count, trials))
    draws[0] = rng.random()
    draws[1:] = rng.random((count - 1, trials))
    _seed(tiles, points.observed, points.weight_tiles, points.mean, draws, *scratch, centers)
    return centers


def draw_rows(
    points: Points, chances: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` rows drawn in proportion to `chances`, with the mean in their empty cells."""
    summed = np.cumsum(chances / (chances.max() or 1))
    rows = points.take(np.searchsorted(summed[:-1], rng.random(count) * summed[-1], side="right"))
    return points.imputed(rows)


@inline
def _draw(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    mean: np.ndarray,
    chances: np.ndarray,
    draws: np.ndarray,
    before: np.ndarray,
    rows: np.ndarray,
) -> None:
    """For each of the uniform `draws`, the row at that share of the summed `chances`."""
    for tile in range(len(tiles)):
        before[tile + 1] = before[tile] + total(load(chances, (tile,)))
    for i in range(len(draws)):
        wanted = draws[i] * before[-1]
        tile = lane = 0
        while tile + 1 < len(tiles) and before[tile + 1] <= wanted:
            tile += 1
        summed = before[tile]
        for each in range(LANES):
            if summed > wanted:
                break
            if chances[tile, each] > 0:
                lane = each
                summed += chances[tile, each]
        for feature in range(tiles.shape[1]):
            rows[i, feature] = tiles[tile, feature, lane]
            if observed is not None and not observed[tile, feature, lane]:
                rows[i, feature] = mean[feature]


@kernel
def _seed(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    mean: np.ndarray,
    draws: np.ndarray,
    cost: np.ndarray,
    candidates: np.ndarray,
    before: np.ndarray,
    summed: np.ndarray,
    centers: np.ndarray,
) -> None:
    for k in range(len(centers)):
        _draw(tiles, observed, mean, cost if k else weights, draws[k], before, candidates)
        best = _most_useful(tiles, observed, weights, candidates, cost, summed) if k else 0
        for tile in range(len(tiles) if k + 1 < len(centers) else 0):
            new = load(weights, (tile,)) * squared_distance(tiles, observed, tile, candidates, best)
            store(cost, (tile,), minimum(new, load(cost, (tile,))))
        for feature in range(centers.shape[1]):
            centers[k, feature] = candidates[best, feature]


@inline
def _most_useful(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    candidates: np.ndarray,
    cost: np.ndarray,
    summed: np.ndarray,
) -> int:
    """The candidate that lowers the summed `cost` most."""
    for k in range(len(candidates)):
        summed[k] = 0
    best = 0
    for tile in range(len(tiles)):
        for k in range(len(candidates)):
            new = load(weights, (tile,)) * squared_distance(tiles, observed, tile, candidates, k)
            summed[k] += total(minimum(new, load(cost, (tile,))))
    for k in range(len(candidates)):
        best = k if summed[k] < summed[best] else best
    return best


def without_far_rows(points: Points, count: int) -> Points:
    """The points, in the same frame, less a few that lie far beyond all the others.

    k-means++ would give each of those a cluster. At least `count` rows are left.
    """
    rows = points.imputed(points.take())

    def quantile(values: np.ndarray, share: float) -> np.ndarray:
        return np.quantile(values, share, 0, weights=points.weights, method="inverted_cdf")

    distances = np.linalg.norm(rows - quantile(rows, 0.5), axis=1)
    near = distances <= 2 * quantile(distances, 0.95)
    if near.all() or near.sum() < max(count, 2):
        return points
    return points.subset(np.flatnonzero(near))
