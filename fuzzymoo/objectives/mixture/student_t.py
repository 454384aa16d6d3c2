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
from fuzzymoo.objectives.mixture.principal_axes import MOST_SHAPED_FEATURES
from fuzzymoo.objectives.mixture.structure import structure_of
from fuzzymoo.common.checks import whole_number
from fuzzymoo.objectives.base import MAX_CLUSTERS
from fuzzymoo.objectives.data.validation import as_rows
from fuzzymoo.objectives.mixture.priors import Family, ShrinkagePrior

_MOST_SELECTED = 1000


class MixtureEnergy(EllipsoidProblem):
    """J = -sum_i w_i log(0.99 sum_k p_k t(x_i; v_k, S_k) + 0.01 / volume) + priors.

    t is Student's density, and the volume is that of the data's bounding box: far rows go to that
    background and move no centre. The priors are `ShrinkagePrior`'s. The `family`, which says how heavy the
    tails are and whether the clusters are tied, is chosen from the data beforehand. With more
    than 32 columns, clusters are spheres.
    """

    descends = False  # The priors move with the clusters.
    optimizer = "alternating"

    def __init__(
        self, X: ArrayLike | Points, n_clusters: int, sample_weight: ArrayLike | None = None
    ) -> None:
        points = X if isinstance(X, Points) else Points.of(X, sample_weight)
        whole_number("n_clusters", n_clusters, 1, MAX_CLUSTERS)
        found = structure_of(points).for_ellipsoids() if points.n_rows >= 3 * n_clusters else None
        columns = found and found.sample.columns
        super().__init__(points, n_clusters, None, MOST_SHAPED_FEATURES, columns)
        self.rows = None if X is points else as_rows(X)
        self.family = Family()
        self._labelled = None
        self._rounding = np.zeros(len(self.spans))
        worth = float(points.n_rows)
        if found is not None:
            worth = found.sample.worth
            self._rounding = found.sample.steps**2 / 12
            if n_clusters <= min(len(found.sample.rows) / 3, _MOST_SELECTED):
                labels, self.family, self.setup_passes = split(found, n_clusters)
                if np.count_nonzero(inside := labels >= 0) >= n_clusters:
                    self._labelled = found.sample.rows[inside], labels[inside]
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
        if self.family.tied:
            shares[:], covariances[:] = 1 / len(shares), covariances.mean(axis=0)
        return Ellipsoids(shares, centers, covariances)

    def estimate(self, groups: Scatters) -> Ellipsoids:
        """No cluster is narrower than the data's rounding, or a column of 0 and 1 would rule."""
        sizes, centers, squares = groups
        floors = self._rounding + (1e-14 * self.spans) ** 2
        rounding = floors.mean() if self.spherical else np.diag(floors)
        squares = squares + sizes[:, None, None] * rounding
        groups = Scatters(sizes / self._row_weight, centers, squares / self._row_weight)
        return ShrinkagePrior(groups, self.family.tied).clusters(groups)

    def energy(self, summed: float, clusters: Ellipsoids) -> float:
        sizes = clusters.shares * self.points.total_weight / self._row_weight
        squares = clusters.covariances * sizes[:, None, None]
        prior = ShrinkagePrior(Scatters(sizes, clusters.centers, squares), self.family.tied)
        priors = prior.priors(clusters.covariances)
        return (summed + priors * self._row_weight) * self.points.frame.heaviest


def _fill_with_group_means(rows: np.ndarray, labels: np.ndarray, mean: np.ndarray) -> np.ndarray:
    sums, counts = np.zeros((2, labels.max() + 1, rows.shape[1]))
    np.add.at(sums, labels, np.nan_to_num(rows))
    np.add.at(counts, labels, ~np.isnan(rows))
    means = np.where(counts, sums / np.maximum(counts, 1), mean)
    return np.where(np.isnan(rows), means[labels], rows)
