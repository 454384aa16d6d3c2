"""Fuzzy c-means with a distance that adapts to each cluster: Gustafson-Kessel and Gath-Geva."""

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import number_above
from fuzzymoo.common.optimizer_registry import ALTERNATING
from fuzzymoo.objectives.data.kmeans_starts import k_means
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.ellipsoids.base import EllipsoidProblem
from fuzzymoo.objectives.ellipsoids.matrices import log_determinant
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids, MembershipRule
from fuzzymoo.objectives.ellipsoids.scatter_matrices import Scatters


class _AdaptiveEnergy(EllipsoidProblem):
    """Centres, covariances and shares are those of the rows weighted by u^m."""

    optimizer = ALTERNATING
    tolerance = 1e-5
    by_density: bool

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        m: float = 2.0,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        self.m = number_above("m", m, 1)
        self.rule = MembershipRule(self.m, self.by_density)
        super().__init__(X, n_clusters, sample_weight)

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        return self.around(k_means(self._search_points(), self.n_clusters, rng))

    def estimate(self, groups: Scatters) -> Ellipsoids:
        covariances = groups.squares / groups.sizes[:, None, None]
        # A cluster that lies in a plane, or on one row, still needs an inverse.
        variances = np.einsum("kii->ki", covariances)
        variances += 1e-7 * (abs(variances) + variances.mean(axis=0)) + (1e-14 * self.spans) ** 2
        return Ellipsoids(groups.sizes / groups.sizes.sum(), groups.centers, covariances)


class GustafsonKesselEnergy(_AdaptiveEnergy):
    r"""Fuzzy c-means in which each cluster has its own shape (Gustafson and Kessel, 1979).

    .. math:: J = \sum_i w_i \sum_k u_{ik}^m (x_i - v_k)^T A_k (x_i - v_k), \quad \det A_k = 1

    So all the clusters have the same volume.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features), or Points
    n_clusters : int
    m : float, default 2.0
        The fuzzifier, above 1.
    sample_weight : array_like of shape (n_samples,), optional

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fuzzymoo.objectives import GustafsonKesselEnergy
    >>> problem = GustafsonKesselEnergy(make_blobs([60, 40], random_state=1)[0], 2)
    >>> x = problem.step(problem.initial(np.random.default_rng(0)))
    >>> sorted(np.bincount(problem.membership(x).argmax(axis=1)).tolist())
    [40, 60]
    """

    by_density = False

    def clusters(self, x: np.ndarray) -> Ellipsoids:
        shares, centers, covariances = super().clusters(x)
        volumes = np.exp(log_determinant(covariances) / centers.shape[1])
        return Ellipsoids(shares, centers, covariances / volumes[:, None, None])

    def energy(self, summed: float, clusters: Ellipsoids) -> float:
        return summed * self.points.frame.energy_unit


class GathGevaEnergy(_AdaptiveEnergy):
    r"""Fuzzy c-means whose distance is one over a share times a density (Gath and Geva, 1989).

    .. math:: J = \sum_i w_i \log \sum_k \frac{u_{ik}^m}{p_k N(x_i;\, v_k, F_k)}

    So clusters differ in size too. The distance grows exponentially, hence the logarithm; at
    m = 2, J is a negative log-likelihood.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features), or Points
    n_clusters : int
    m : float, default 2.0
        The fuzzifier, above 1.
    sample_weight : array_like of shape (n_samples,), optional

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fuzzymoo.objectives import GathGevaEnergy
    >>> problem = GathGevaEnergy(make_blobs([60, 40], random_state=1)[0], 2)
    >>> x = problem.step(problem.initial(np.random.default_rng(0)))
    >>> sorted(np.bincount(problem.membership(x).argmax(axis=1)).tolist())
    [40, 60]
    """

    by_density = True
    descends = False
    tolerance = 1e-4

    def energy(self, summed: float, clusters: Ellipsoids) -> float:
        return summed * self.points.frame.heaviest
