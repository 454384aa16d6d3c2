"""The default model of a table: heavy-tailed clusters of any size and shape, on a background."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.objectives.data.kmeans_starts import k_means
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.ellipsoids.base import EllipsoidProblem
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids
from fuzzymoo.objectives.ellipsoids.scatter_matrices import Scatters
from fuzzymoo.objectives.mixture.initialisation import split
from fuzzymoo.objectives.mixture.model_selection import MOST_SHAPED_FEATURES, survey
from fuzzymoo.objectives.mixture.priors import Family, Pool

_MOST_SURVEYED = 300


class MixtureEnergy(EllipsoidProblem):
    """J = -sum_i w_i log(0.99 sum_k p_k t(x_i; v_k, S_k) + 0.01 / volume) + priors.

    t is Student's density, and the volume is that of the data's bounding box: far rows go to that
    background and move no centre. The priors are `Pool`'s. The `family`, which says how heavy the
    tails are and whether the clusters are alike, is chosen from the data beforehand. With more
    than 32 columns, clusters are spheres.
    """

    descends = False  # The priors move with the clusters.
    optimizer = "alternating"

    def __init__(
        self, X: ArrayLike | Points, n_clusters: int, sample_weight: ArrayLike | None = None
    ) -> None:
        super().__init__(X, n_clusters, sample_weight, MOST_SHAPED_FEATURES)
        self.family, self._labelled = Family(), None
        worth, self._rounding = float(self.points.n_rows), np.zeros(len(self.spans))
        if self.points.n_rows >= 3 * n_clusters:
            found = survey(self.points)
            rows, steps, worth = found.sample
            self._rounding = steps**2 / 12
            if n_clusters <= min(len(rows) / 3, _MOST_SURVEYED):
                labels, self.family = split(found, n_clusters)
                if np.count_nonzero(inside := labels >= 0) >= n_clusters:
                    self._labelled = rows[inside], labels[inside]
        self.rule = self.family.rule
        self._row_weight = self.points.total_weight / worth
        # A twentieth of a centre's standard error.
        self.tolerance = max(0.05 * math.sqrt(n_clusters / worth), 1e-3)

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """The survey's groups, which need no seed; k-means if the clusters are too many."""
        if self._labelled is None:
            return self.around(k_means(self._search_points(), self.n_clusters, rng))
        rows, labels = self._labelled
        if np.isnan(rows).any():
            rows = _fill_with_group_means(rows, labels, self.points.mean[self.columns])
        return self.code(self.of_labels(rows, labels, np.ones(len(rows))))

    def parameters(self, x: ArrayLike) -> dict[str, np.ndarray]:
        return super().parameters(x) | {"freedom": np.full(self.n_clusters, self.family.freedom)}

    def clusters(self, x: np.ndarray) -> Ellipsoids:
        shares, centers, covariances = super().clusters(x)
        if self.family.alike:
            shares[:], covariances[:] = 1 / len(shares), covariances.mean(axis=0)
        return Ellipsoids(shares, centers, covariances)

    def estimate(self, groups: Scatters) -> Ellipsoids:
        """No cluster is narrower than the data's rounding, or a column of 0 and 1 would rule."""
        sizes, centers, squares = groups
        floors = self._rounding + (1e-14 * self.spans) ** 2
        rounding = floors.mean() if self.spherical else np.diag(floors)
        squares = squares + sizes[:, None, None] * rounding
        groups = Scatters(sizes / self._row_weight, centers, squares / self._row_weight)
        return Pool(groups, self.family.alike).clusters(groups)

    def energy(self, summed: float, clusters: Ellipsoids) -> float:
        sizes = clusters.shares * self.points.total_weight / self._row_weight
        squares = clusters.covariances * sizes[:, None, None]
        pool = Pool(Scatters(sizes, clusters.centers, squares), self.family.alike)
        priors = pool.priors(clusters.covariances)
        return (summed + priors * self._row_weight) * self.points.frame.heaviest


def _fill_with_group_means(rows: np.ndarray, labels: np.ndarray, mean: np.ndarray) -> np.ndarray:
    sums, counts = np.zeros((2, labels.max() + 1, rows.shape[1]))
    np.add.at(sums, labels, np.nan_to_num(rows))
    np.add.at(counts, labels, ~np.isnan(rows))
    means = np.where(counts, sums / np.maximum(counts, 1), mean)
    return np.where(np.isnan(rows), means[labels], rows)
