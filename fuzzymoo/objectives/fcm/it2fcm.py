"""Interval type-2 fuzzy c-means (Hwang and Rhee, 2007), with Karnik-Mendel type reduction."""

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import number_above
from fuzzymoo.common.optimizer_registry import ALTERNATING, PSO
from fuzzymoo.compute.jit import allocating_kernel
from fuzzymoo.compute.lane_algebra import squared_distance
from fuzzymoo.compute.lanes import (
    empty_lanes,
    if_less,
    load,
    maximum,
    minimum,
    power,
    store,
    total,
)
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.blocks import kernel_pass, tiles_of_block
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.kernel import affinities, fcm_assign, fcm_statistics

_MOST_REDUCTIONS = 50  # Karnik and Mendel's iteration is Newton's method: it needs about five.


class Type2Energy(ClusteringProblem):
    r"""Interval type-2 fuzzy c-means (Hwang and Rhee, 2007).

    .. math::
        J = \frac{J_{m_1} + J_{m_2}}{2}, \qquad
        J_m = \sum_i w_i \sum_k u_{ik}^m \lVert x_i - v_k \rVert^2

    A membership is the interval between its values at the two fuzzifiers. A step moves each centre
    to the middle of the interval of means that weights between lower^m and upper^m can give. The
    method has no energy of its own, so the step may raise this one.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features)
        The rows x_i. Empty cells are NaN.
    n_clusters : int
        The number of centres v_k.
    m1, m2 : float, default 1.5 and 3.0
        The two fuzzifiers, above 1.
    m : float, default 2.0
        The power of the memberships in the means, above 1.
    sample_weight : array_like of shape (n_samples,), optional
        The weights w_i: how many rows each row counts as.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import Type2Energy
    >>> from fuzzymoo.optimizers import Alternating
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> problem = Type2Energy(X, 2)
    >>> x = minimize(problem, Alternating(), seed=0).X
    >>> sorted(problem.decode(x).ravel().round(1).tolist())
    [0.1, 5.1]
    """

    descends = False
    optimizer = ALTERNATING

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        m1: float = 1.5,
        m2: float = 3.0,
        m: float = 2.0,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        self.m1 = number_above("m1", m1, 1)
        self.m2 = number_above("m2", m2, 1)
        self.m = number_above("m", m, 1)
        super().__init__(X, n_clusters, sample_weight)

    def energies(self, X: np.ndarray) -> np.ndarray:
        return self._energies_on(self.points, X)

    def _energies_on(self, points: Points, X: np.ndarray) -> np.ndarray:
        centers = self.centers(X)
        a, b = (points.summed(fcm_statistics, centers, m, False)[0] for m in (self.m1, self.m2))
        return (a + b) / 2 * points.frame.energy_unit

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stepped = self.join(self.centroid_intervals(X).mean(axis=-1))
        return self._energies_on(self.points, X), stepped

    def centroid_intervals(self, X: np.ndarray) -> np.ndarray:
        """The least and greatest weighted mean, (candidates, c, d, 2), in the frame's units."""
        centers = self.centers(X)
        ends = np.stack([centers, centers], axis=-1)
        for _ in range(_MOST_REDUCTIONS):
            sums, masses = self.points.summed(_statistics, centers, ends, self.m1, self.m2, self.m)
            previous = ends
            ends = np.divide(sums, masses, out=ends.copy(), where=masses > 0)
            if abs(ends - previous).max() < 1e-9:
                break
        return ends

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return type2_membership(rows, self.decode(x), self.m1, self.m2)


class SwarmType2Energy(Type2Energy):
    """PSO-IT2FCM: a swarm minimises the energy, and IT2FCM goes on from its best particle.

    The swarm only finds a start, so on large data `evaluate` estimates the energy from a sample.
    """

    optimizer = f"{PSO}:pop_size=50+{ALTERNATING}"

    def energies(self, X: np.ndarray) -> np.ndarray:
        return self._energies_on(self.points.sample(max(512, 64 * self.n_clusters)), X)


def type2_membership(rows: np.ndarray, centers: np.ndarray, m1: float, m2: float) -> np.ndarray:
    """The middle of each membership's interval. A row's add up to 1."""
    return (fcm_assign(rows, centers, m1).membership + fcm_assign(rows, centers, m2).membership) / 2


def _statistics(
    points: Points, candidates: np.ndarray, ends: np.ndarray, *fuzzifiers: float
) -> tuple[np.ndarray, ...]:
    """Numerators and denominators of one Karnik-Mendel step, which switches weights at `ends`."""
    settings = np.ascontiguousarray(ends, points.tiles.dtype), *fuzzifiers
    return kernel_pass(_add_statistics, points, candidates, settings, [ends.shape[1:]] * 2)


@allocating_kernel
def _add_statistics(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    candidates: np.ndarray,
    ends: np.ndarray,
    m1: float,
    m2: float,
    m: float,
    start: int,
    stop: int,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    count = candidates.shape[1]
    costs = empty_lanes(tiles, (2, count))
    powered = empty_lanes(tiles, (2, count))
    for job in range(start, stop):
        block, candidate = divmod(job, len(candidates))
        centers = candidates[candidate]
        switches = ends[candidate]
        job_sums = sums[block, candidate]
        job_masses = masses[block, candidate]
        for tile in tiles_of_block(block, len(sums), len(tiles)):
            for which in range(2):
                for k in range(count):
                    store(costs, (0, k), squared_distance(tiles, observed, tile, centers, k))
                share = affinities(costs, costs.shape[1], m2 if which else m1)[1]
                for k in range(count):
                    u = load(costs, (1, k)) * share
                    store(powered, (which, k), u * u if m == 2 else power(u, m))

            for k in range(count):
                first = load(powered, (0, k))
                second = load(powered, (1, k))
                for feature in range(tiles.shape[1]):
                    weight = load(weights, (tile,))
                    value = load(tiles, (tile, feature))
                    if observed is not None:
                        weight *= load(observed, (tile, feature))
                    lower = weight * minimum(first, second)
                    upper = weight * maximum(first, second)
                    left = if_less(switches[k, feature, 0], value, lower, upper)
                    right = if_less(value, switches[k, feature, 1], lower, upper)
                    job_sums[k, feature, 0] += total(left * value)
                    job_sums[k, feature, 1] += total(right * value)
                    job_masses[k, feature, 0] += total(left)
                    job_masses[k, feature, 1] += total(right)
