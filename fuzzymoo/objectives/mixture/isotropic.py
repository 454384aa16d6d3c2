"""An image's grey levels or colours, as a mixture of unequal shares and one known variance."""

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import number_above
from fuzzymoo.common.optimizer_registry import ALTERNATING
from fuzzymoo.compute.jit import kernel
from fuzzymoo.compute.lane_algebra import squared_distance
from fuzzymoo.compute.lanes import LANES, exp, full, load, log, maximum, store, total
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.blocks import (
    add_weighted_rows,
    kernel_pass,
    mean_shapes,
    tiles_of_block,
)
from fuzzymoo.objectives.data.nearest_centers import cell_means, nearest_centers, squared_distances
from fuzzymoo.objectives.data.points import Points

_LEAST_SHARE = 1e-7
_MOST_SWAPPED = 32  # Beyond this, swaps take seconds and one misplaced centre matters little.


class LevelsEnergy(ClusteringProblem):
    r"""A mixture of round Gaussians with unequal shares and one known variance.

    Over the centres :math:`v_k` and the shares :math:`p_k`, it minimises

    .. math:: J = -2 s^2 \sum_i w_i \log \sum_k p_k \exp(-\|x_i - v_k\|^2 / 2 s^2)

    This is entropy-regularised fuzzy c-means with cluster sizes, and its step is EM. Splitting a
    cluster that is no wider than s gains nothing, however large the cluster is. On a smooth
    spread of values the centres are close to those of k-means.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features), or Points
    n_clusters : int
    noise : float, default 0
        The deviation of the noise in X.
    sample_weight : array_like of shape (n_samples,), optional
        The weights :math:`w_i`.
    softness : float, default 0.6
        :math:`s^2` is `noise` squared, plus this share of the variance that a rough k-means leaves.

    Examples
    --------
    >>> from fuzzymoo.objectives import LevelsEnergy
    >>> problem = LevelsEnergy([0, 1, 2, 10], 2, noise=1)
    >>> x = problem.step(problem.encode([0, 8]))
    >>> problem.decode(x).ravel().round(2).tolist(), problem.shares(x).round(2).tolist()
    ([1.0, 10.0], [0.75, 0.25])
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
        softness = number_above("softness", softness, 0, inclusive=True)
        centers = cell_means(self.points, self.centers(self.initial(np.random.default_rng(0))), 4)
        self.setup_passes = self.start_passes + 5  # The start, four steps and the scatter.
        self.variance = noise**2 + softness * self.scatter(centers) + 1e-12

    def scatter(self, centers: np.ndarray) -> float:
        """The rows' variance about their nearest centres, along the feature where it is largest."""
        points = self.points
        gaps = points.take() - centers[nearest_centers(points, centers).labels]
        return float((points.weights @ gaps**2).max() / points.total_weight)

    def shares(self, x: np.ndarray) -> np.ndarray:
        """Each cluster's share of the rows.

        Parameters
        ----------
        x : ndarray of shape (..., n_var)

        Returns
        -------
        ndarray of shape (..., n_clusters)
        """
        sizes = np.square(self.extras(x)[..., 0]) + _LEAST_SHARE  # The variables are their roots.
        return sizes / np.add.reduce(sizes, -1, keepdims=True)

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        energies, sums, masses = self.points.summed(
            _statistics, self.centers(X), np.log(self.shares(X)), 0.5 / self.variance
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
    points: Points, candidates: np.ndarray, log_shares: np.ndarray, precision: float
) -> tuple[np.ndarray, ...]:
    """For each set of centres: the negative log-likelihood, sum_i w u x, and sum_i w u."""
    shapes = [(), *mean_shapes(points, candidates.shape[1])]

    def add_statistics(*args: object) -> None:
        # Each thread needs its own scores, and a kernel that allocates compiles slowly.
        _add_statistics(np.empty((candidates.shape[1], LANES), points.tiles.dtype), *args)

    return kernel_pass(add_statistics, points, candidates, (log_shares, precision), shapes)


@kernel
def _add_statistics(
    scores: np.ndarray,
    tiles: np.ndarray,
    observed: None,
    weights: np.ndarray,
    candidates: np.ndarray,
    log_shares: np.ndarray,
    precision: float,
    start: int,
    stop: int,
    energies: np.ndarray,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    for job in range(start, stop):
        block, candidate = divmod(job, len(candidates))
        centers = candidates[candidate]
        job_sums = sums[block, candidate]
        job_masses = masses[block, candidate]
        for tile in tiles_of_block(block, len(energies), len(tiles)):
            best = full(tiles, -np.inf)
            summed = full(tiles, 0)
            for k in range(len(centers)):
                distance = squared_distance(tiles, observed, tile, centers, k)
                score = log_shares[candidate, k] - precision * distance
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
                add_weighted_rows(tiles, observed, tile, pull, k, job_sums, job_masses)
