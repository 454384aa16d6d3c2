"""Fuzzy c-means that discounts outliers: with a noise cluster, or with typicalities."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import number_above
from fuzzymoo.common.optimizer_registry import ALTERNATING
from fuzzymoo.compute.jit import allocating_kernel
from fuzzymoo.compute.lane_algebra import squared_distance
from fuzzymoo.compute.lanes import LANES, empty_lanes, full, load, store, total
from fuzzymoo.objectives.data.blocks import (
    add_weighted_rows,
    coverage,
    kernel_pass,
    mean_shapes,
    tiles_of_block,
)
from fuzzymoo.objectives.data.kmeans_starts import k_means, without_far_rows
from fuzzymoo.objectives.data.nearest_centers import nearest_centers, squared_distances
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.fcm.kernel import affinities


class _Terms(NamedTuple):
    """What the kernel takes after m. The defaults make it plain FCM."""

    noise: float = 0.0
    """The noise cluster's cost, or 0 if there is none."""
    a: float = 1.0
    b: float = 0.0
    eta: float = 2.0
    gamma: float = 0.0


class _OutlierEnergy(FCMEnergy):
    """Starts, swaps and default distances all leave out the rows that lie far from the rest."""

    terms: _Terms

    def __init__(
        self, X: ArrayLike | Points, n_clusters: int, m: float, sample_weight: ArrayLike | None
    ) -> None:
        super().__init__(X, n_clusters, m, sample_weight)
        self._core = without_far_rows(super()._search_points(), self.n_clusters)

    def _search_points(self) -> Points:
        return self._core

    def _cluster_radius(self) -> float:
        """The root mean squared distance to a k-means centre, in the data's units."""
        centers = k_means(self._core, self.n_clusters, np.random.default_rng(0))
        variance = nearest_centers(self._core, centers).cost.sum() / self._core.total_weight
        return math.sqrt(variance + 1e-12) * self.points.frame.scale

    def energies(self, X: np.ndarray) -> np.ndarray:
        return self.iterate(X)[0]

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centers = self.centers(X)
        energies, sums, masses = self.points.summed(_statistics, centers, (self.m, *self.terms))
        return energies * self.points.frame.energy_unit, self.moved_to_means(X, sums, masses)


class NoiseClusterEnergy(_OutlierEnergy):
    r"""Fuzzy c-means with a noise cluster (Davé, 1991).

    .. math::
        J = \sum_i w_i \Big[\sum_k u_{ik}^m \lVert x_i - v_k \rVert^2
            + \big(1 - \sum_k u_{ik}\big)^m \delta^2 \Big]

    One more cluster lies at the same distance from every row. It takes the outliers, so a row's
    memberships in the others add up to less than 1.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features)
        The rows x_i. Empty cells are NaN.
    n_clusters : int
        The number of centres v_k.
    m : float, default 2.0
        The fuzzifier, above 1. The larger, the softer the memberships.
    delta : float, optional
        The distance to the noise cluster, in the data's units. By default, four times the root
        mean squared distance from a row to its k-means centre.
    sample_weight : array_like of shape (n_samples,), optional
        The weights w_i: how many rows each row counts as.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import NoiseClusterEnergy
    >>> from fuzzymoo.optimizers import Alternating
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]] * 5 + [[90.0]]
    >>> problem = NoiseClusterEnergy(X, 2, delta=1.0)
    >>> x = minimize(problem, Alternating(), seed=0).X
    >>> sorted(problem.decode(x).ravel().round(1).tolist())
    [0.1, 5.1]
    """

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        m: float = 2.0,
        delta: float | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        super().__init__(X, n_clusters, m, sample_weight)
        delta = 4 * self._cluster_radius() if delta is None else delta
        self.delta = number_above("delta", delta, 0)
        self.terms = _Terms(noise=_squared(self.delta / self.points.frame.scale))

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return noise_cluster_membership(rows, self.decode(x), self.m, self.delta)


class PossibilisticEnergy(_OutlierEnergy):
    r"""Possibilistic fuzzy c-means (Pal, Pal, Keller and Bezdek, 2005).

    .. math::
        J = \sum_i w_i \sum_k \Big[(a u_{ik}^m + b t_{ik}^\eta) \lVert x_i - v_k \rVert^2
            + r^2 (1 - t_{ik})^\eta \Big]

    The typicalities t need not add up to 1, so an outlier's are all small. The least energy can
    have two centres on one dense group, so by default this is iterated and not searched.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features)
        The rows x_i. Empty cells are NaN.
    n_clusters : int
        The number of centres v_k.
    m : float, default 2.0
        The fuzzifier, above 1. The larger, the softer the memberships.
    eta : float, default 2.0
        The fuzzifier of the typicalities, above 1.
    a, b : float, default 1.0
        The weights of the memberships and of the typicalities.
    radius : float, optional
        r, one for all the clusters: at b = 1, a row this far from a centre has typicality 1/2. By
        default, the root mean squared distance from a row to its k-means centre.
    sample_weight : array_like of shape (n_samples,), optional
        The weights w_i: how many rows each row counts as.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import PossibilisticEnergy
    >>> from fuzzymoo.optimizers import Alternating
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> problem = PossibilisticEnergy(X, 2)
    >>> x = minimize(problem, Alternating(), seed=0).X
    >>> sorted(problem.decode(x).ravel().round(1).tolist())
    [0.1, 5.1]
    """

    optimizer = ALTERNATING

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        m: float = 2.0,
        eta: float = 2.0,
        a: float = 1.0,
        b: float = 1.0,
        radius: float | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        super().__init__(X, n_clusters, m, sample_weight)
        self.eta = number_above("eta", eta, 1)
        self.b = number_above("b", b, 0)
        radius = self._cluster_radius() if radius is None else radius
        self.radius = number_above("radius", radius, 0)
        gamma = _squared(self.radius / self.points.frame.scale)
        a = number_above("a", a, 0, inclusive=True)
        self.terms = _Terms(a=a, b=self.b, eta=self.eta, gamma=gamma)

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        return self.join(k_means(self._core, self.n_clusters, rng))


def _squared(length: float) -> float:
    """Within what a float32 kernel can invert."""
    return min(max(length, 1e-12), 1e12) ** 2


def _relative_distances(rows: np.ndarray, centers: np.ndarray, unit: float) -> np.ndarray:
    """(n, c) squared partial distances in `unit`; infinite for a row with no cells."""
    with np.errstate(invalid="ignore"):
        squares = squared_distances((rows - centers[0]) / unit, (centers - centers[0]) / unit).T
    return np.where(np.isnan(squares), np.inf, squares)


def noise_cluster_membership(
    rows: np.ndarray, centers: np.ndarray, m: float, delta: float
) -> np.ndarray:
    """(n, c) memberships. What is missing from a row's sum is its share of the noise cluster."""
    costs = _relative_distances(rows, centers, delta) + 1e-200
    least = np.minimum(costs.min(axis=1, keepdims=True), 1)
    affinity = (least / costs) ** (1 / (m - 1))
    return affinity / (affinity.sum(axis=1, keepdims=True) + least ** (1 / (m - 1)))


def typicality(rows: np.ndarray, centers: np.ndarray, eta: float, radius: float) -> np.ndarray:
    """(n, c) typicalities: 1 at a centre, and a half at `radius` from it."""
    with np.errstate(over="ignore"):
        return 1 / (1 + _relative_distances(rows, centers, radius) ** (1 / (eta - 1)))


def _statistics(
    points: Points, candidates: np.ndarray, terms: tuple[float, ...]
) -> tuple[np.ndarray, ...]:
    """For each set of centres: J, and the numerators and denominators of the next centres."""
    shapes = [(), *mean_shapes(points, candidates.shape[1])]
    return kernel_pass(_add_statistics, points, candidates, (terms,), shapes)


@allocating_kernel
def _add_statistics(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    candidates: np.ndarray,
    terms: tuple[float, ...],
    start: int,
    stop: int,
    energies: np.ndarray,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    """A typicality is a membership too: of a cluster, against a noise cluster of cost gamma."""
    m, noise, a, b, eta, gamma = terms
    c = candidates.shape[1]
    costs = empty_lanes(tiles, (2, c + (noise > 0)))
    pair = empty_lanes(tiles, (2, 2))
    pulls = np.zeros((c, LANES), tiles.dtype)
    for job in range(start, stop):
        block, candidate = divmod(job, len(candidates))
        job_sums = sums[block, candidate]
        job_masses = masses[block, candidate]
        for tile in tiles_of_block(block, len(energies), len(tiles)):
            # The weights hold the factor of the partial distances, so constant costs shed it.
            seen = coverage(tiles, observed, tile)
            summed = full(tiles, 0)
            for k in range(c):
                distance = squared_distance(tiles, observed, tile, candidates[candidate], k)
                store(costs, (0, k), distance)
                if b:
                    store(pair, (0, 0), b * distance)
                    store(pair, (0, 1), gamma * seen)
                    energy, share, pull = affinities(pair, pair.shape[1], eta)
                    typical = load(pair, (1, 0)) * share
                    store(pulls, (k,), b * typical * (load(pair, (0, 0)) * pull))
                    summed += energy
            if noise:
                store(costs, (0, c), noise * seen)
            energy, share, pull = affinities(costs, costs.shape[1], m)
            weight = load(weights, (tile,))
            energies[block, candidate] += total(weight * (summed + a * energy))
            for k in range(c):
                powered = (load(costs, (1, k)) * share) * (load(costs, (0, k)) * pull)
                pulled = weight * (a * powered + load(pulls, (k,)))
                add_weighted_rows(tiles, observed, tile, pulled, k, job_sums, job_masses)
