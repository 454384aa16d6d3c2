"""Fuzzy c-means (Bezdek, 1981) as an objective over the centres alone."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import number_above
from fuzzymoo.common.protocols import EnergyFunction, overrides
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.kmeans_starts import draw_rows
from fuzzymoo.objectives.data.nearest_centers import nearest_centers
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.encoding import decode_centers
from fuzzymoo.objectives.fcm.kernel import bound_energy, fcm_assign, fcm_statistics
from fuzzymoo.objectives.fcm.swap_changes import best_swaps

_SHORT_PASS = 1_000_000  # Operations. Measured: a longer pass gains more from threads.
_MOST_PLACES = 128  # For ranked swaps. Chosen, so that ranking grows no faster than a pass.


class FCMEnergy(ClusteringProblem):
    r"""The energy of fuzzy c-means, at the memberships that minimise it.

    .. math::
        J = \sum_i w_i \sum_k u_{ik}^m \lVert x_i - v_k \rVert^2, \qquad
        u_{ik} \propto \lVert x_i - v_k \rVert^{-2 / (m - 1)}

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features)
        The rows x_i. Empty cells are NaN, and distances are then taken over the others. float32
        data is computed in float32.
    n_clusters : int
        The number of centres v_k.
    m : float, default 2.0
        The fuzzifier, above 1. The larger, the softer the memberships.
    sample_weight : array_like of shape (n_samples,), optional
        The weights w_i: how many rows each row counts as.

    References
    ----------
    J. C. Bezdek, Pattern Recognition with Fuzzy Objective Function Algorithms, 1981.

    Examples
    --------
    >>> from pymoo.algorithms.soo.nonconvex.de import DE
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> problem = FCMEnergy([[0.0], [0.2], [5.0], [5.2]], n_clusters=2)
    >>> x = minimize(problem, DE(pop_size=20), ("n_gen", 40), seed=0).X
    >>> sorted(problem.decode(x).ravel().round(1).tolist())
    [0.1, 5.1]
    """

    tolerates_far_centers = True

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        m: float = 2.0,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        self.m = number_above("m", m, 1)
        super().__init__(X, n_clusters, sample_weight)
        decades = self.m * math.log10(self.n_clusters)  # u^m falls to about 10^-decades.
        if decades > 280:
            raise ValueError(f"m={m} is so large that the energy of {n_clusters} clusters is 0")
        if decades > 25 and self.points.tiles.dtype == np.float32:
            self.points = self.points.subset(slice(None), dtype=np.float64)

    def energies(self, X: np.ndarray) -> np.ndarray:
        energies = self.points.summed(fcm_statistics, self.centers(X), self.m, False)[0]
        return energies * self.points.frame.energy_unit

    def _energy_shortcut(self) -> EnergyFunction:
        is_short = type(self.points) is Points and self.pass_operations <= _SHORT_PASS
        if not is_short or overrides(self, FCMEnergy, "energies", "centers"):
            return super()._energy_shortcut()
        centers = np.empty((self.n_clusters, self.points.n_features))
        coding = self._free, self._low, self._spans, centers
        shape = self.n_clusters, len(self._free)
        energy_at_centers = bound_energy(self.points, centers, self.m)
        unit = self.points.frame.energy_unit

        def energy(x: np.ndarray) -> float:
            decode_centers(x.reshape(shape), *coding)
            return energy_at_centers() * unit

        return energy

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centers = self.centers(X)
        energies, sums, masses = self.points.summed(fcm_statistics, centers, self.m, True)
        return energies * self.points.frame.energy_unit, self.moved_to_means(X, sums, masses)

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return fcm_assign(rows, self.decode(x), self.m).membership

    def ranked_swaps(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Up to `count` swaps, the most promising first. See `common.protocols.RanksSwaps`."""
        points = self._search_points()
        if overrides(self, FCMEnergy, "iterate") or points.observed is not None:
            return self.swaps(x, count, rng)
        centers = self.centers(x)
        chances = self.swap_chances(nearest_centers(points, centers).cost, points)
        places = draw_rows(points, chances, min(self.n_clusters, _MOST_PLACES), rng)
        moved, chosen = best_swaps(points, centers, places, self.m, count, rng)
        return self._with_moves(x, moved, places[chosen])


def safe_fuzzifier(points: Points) -> float:
    """2, or less where that would pull every centre to the data's mean.

    With the centred rows scaled to unit length, let L be the largest eigenvalue of their second
    moment. The mean attracts all centres once m >= 1/(1 - 2L); this m is halfway from 1 to there.
    """
    if points.n_features <= 3:  # Then L >= 1/3.
        return 2.0
    points = points.sample(5000)
    centered = points.take() - points.mean
    if points.observed is not None:
        centered[np.isnan(centered)] = 0
    lengths = np.linalg.norm(centered, axis=1)
    factors = np.sqrt(points.weights / points.total_weight) / np.where(lengths, lengths, np.inf)
    Z = centered * factors[:, None]
    largest = np.linalg.eigvalsh(Z.T @ Z if len(Z) > Z.shape[1] else Z @ Z.T)[-1]
    return float((1 + 1 / (1 - 2 * largest)) / 2) if 0 < largest < 1 / 3 else 2.0
