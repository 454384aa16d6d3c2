"""An image's grey levels or colours, as a mixture of unequal shares and one known variance."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import number_above
from fuzzymoo.common.optimizer_registry import ALTERNATING
from fuzzymoo.compute.jit import kernel
from fuzzymoo.compute.lanes import LANES, exp, full, load, log, maximum, store, total
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.blocks import (
    add_weighted_rows,
    squared_distance,
    sum_over_blocks,
    tiles_of_block,
)
from fuzzymoo.objectives.data.nearest_centers import cell_means, nearest_centers, squared_distances
from fuzzymoo.objectives.data.points import Points

_LEAST_SHARE = 1e-7
_MOST_SWAPPED = 32  # Beyond this, swaps take seconds and one misplaced centre matters little.


class LevelsEnergy(ClusteringProblem):
    """J = -2 s^2 sum_i w_i log sum_k p_k exp(-|x_i - v_k|^2 / 2 s^2), over centres v and shares p.

    This is entropy-regularised fuzzy c-means with cluster sizes, and its step is EM. Splitting a
    cluster that is no wider than s gains nothing, however large the cluster is. s^2 is `noise`
    squared plus a part of the variance that a rough k-means leaves, so on a smooth spread of
    values the centres are close to those of k-means.
    """

    tolerance = 1e-4

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        noise: float = 0.0,
        sample_weight: ArrayLike | None = None,
        softness: float = 0.6,
    ) -> None:
        super().__init__(X, n_clusters, sample_weight, extras=[0.5])
        if self.n_clusters > _MOST_SWAPPED:
            self.optimizer = ALTERNATING
        if self.points.observed is not None:
            raise ValueError("X has empty cells (NaN), which LevelsEnergy can't use")
        noise = number_above("noise", noise, 0, inclusive=True) / self.points.frame.scale
        centers = cell_means(self.points, self.centers(self.initial(np.random.default_rng(0))), 4)
        self.variance = noise**2 + softness * self.scatter(centers) + 1e-12

    def scatter(self, centers: np.ndarray) -> float:
        """The rows' variance about their nearest centres, along the feature where it is largest."""
        points = self.points
        gaps = points.take() - centers[nearest_centers(points, centers).labels]
        return float((points.weights @ gaps**2).max() / points.total_weight)

    def shares(self, x: np.ndarray) -> np.ndarray:
        """Each cluster's share of the rows."""
        log_shares = np.empty(self.n_clusters)
        _log_shares(self.extras(x)[:, 0].copy(), log_shares)
        return np.exp(log_shares)

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        energies, sums, masses = self.points.summed(
            _statistics, self.centers(X), self.extras(X)[..., 0].copy(), 0.5 / self.variance
        )
        stepped = self.moved_to_means(X, sums, masses * (masses > 1e-12))
        np.sqrt(masses / np.add.reduce(masses, 1, keepdims=True), out=self.extras(stepped))
        return energies * (2 * self.variance * self.points.frame.energy_unit), stepped

    def swap_chances(self, cost: np.ndarray, points: Points) -> np.ndarray:
        """Favours rows beyond the noise: by cost alone, a large cluster's own would be drawn."""
        return cost * (cost / points.weights / self.variance).clip(max=25) ** 2

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        distances = squared_distances(self.points.frame.enter(rows), self.centers(x)).T
        scores = np.log(self.shares(x)) - distances / (2 * self.variance)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def _statistics(
    points: Points, candidates: np.ndarray, roots: np.ndarray, precision: float
) -> tuple[np.ndarray, ...]:
    """For each set of centres: the negative log-likelihood, sum_i w u x, and sum_i w u."""
    candidates = np.ascontiguousarray(candidates, points.tiles.dtype)
    args = points.tiles, points.weight_tiles, candidates, roots, precision
    shapes = [(), candidates.shape[1:], (candidates.shape[1], 1)]
    return sum_over_blocks(
        lambda *job: _add_statistics(*args, *job), points.tiles, candidates, shapes
    )


@kernel
def _log_shares(roots: np.ndarray, out: np.ndarray) -> None:
    """The variables are the shares' square roots, to any scale."""
    summed = 0.0
    for root in roots:
        summed += root * root + _LEAST_SHARE
    for k, root in enumerate(roots):
        out[k] = math.log((root * root + _LEAST_SHARE) / summed)


@kernel
def _add_statistics(
    tiles: np.ndarray,
    weights: np.ndarray,
    candidates: np.ndarray,
    roots: np.ndarray,
    precision: float,
    start: int,
    stop: int,
    energies: np.ndarray,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    scores, log_shares = np.empty((roots.shape[1], LANES), tiles.dtype), np.empty(roots.shape[1])
    for job in range(start, stop):
        block, candidate = divmod(job, len(candidates))
        centers = candidates[candidate]
        _log_shares(roots[candidate], log_shares)
        job_sums, job_masses = sums[block, candidate], masses[block, candidate]
        for tile in tiles_of_block(block, len(energies), len(tiles)):
            best, summed = full(tiles, -np.inf), full(tiles, 0)
            for k in range(len(centers)):
                distance = squared_distance(tiles, None, tile, centers, k)
                score = log_shares[k] - precision * distance
                store(scores, (k,), score)
                best = maximum(best, score)
            for k in range(len(centers)):
                odds = exp(maximum(load(scores, (k,)) - best, -50))
                store(scores, (k,), odds)
                summed += odds
            weight = load(weights, (tile,))
            energies[block, candidate] -= total(weight * (best + log(summed)))
            weight /= summed
            for k in range(len(centers)):
                pull = weight * load(scores, (k,))
                add_weighted_rows(tiles, None, tile, pull, k, job_sums, job_masses)
