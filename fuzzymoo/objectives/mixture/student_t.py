"""The default model of a table: heavy-tailed clusters of any size and shape, on a background."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.optimizer_registry import ALTERNATING
from fuzzymoo.objectives.base import MAX_CLUSTERS
from fuzzymoo.objectives.data.kmeans_starts import k_means
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.data.validation import as_rows
from fuzzymoo.objectives.ellipsoids.base import EllipsoidProblem
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids, MembershipRule, ellipsoid_membership
from fuzzymoo.objectives.ellipsoids.parameters import shaped_membership
from fuzzymoo.objectives.ellipsoids.scatter_matrices import Scatters
from fuzzymoo.objectives.mixture.model_selection import MOST_COMPONENTS
from fuzzymoo.objectives.mixture.principal_axes import MOST_SHAPED_FEATURES
from fuzzymoo.objectives.mixture.priors import Family, ShrinkagePrior
from fuzzymoo.objectives.mixture.structure import has_room, structure_of

_CALIBRATION_ROWS = 1000


class MixtureEnergy(EllipsoidProblem):
    r"""A mixture of heavy-tailed ellipsoids on an even background.

    .. math::

        J = -\sum_i w_i \log\Big(0.99 \sum_k p_k\, t(x_i;\, v_k, S_k) + 0.01 / V\Big)
            + \text{priors}

    t is Student's density and V the volume of the data's bounding box: far rows go to that
    background, and move no centre. The priors are `ShrinkagePrior`'s. With more than 32 columns,
    clusters are spheres.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_features), or Points
    n_clusters : int
    sample_weight : array_like of shape (n_samples,), optional

    Attributes
    ----------
    family : Family
        How heavy the tails are and whether the covariances are tied, as chosen from the data.
    columns : ndarray of int
        The columns that carry groups. The others take no part in the energy.
    setup_passes : int
        The passes over the data that those choices and the start took.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fuzzymoo.objectives import MixtureEnergy
    >>> problem = MixtureEnergy(make_blobs([200, 20], random_state=1)[0], 2)
    >>> x = problem.initial(np.random.default_rng(0))
    >>> sorted(problem.parameters(x)["shares"].round(1).tolist())
    [0.1, 0.9]
    """

    descends = False  # The priors move with the clusters.
    optimizer = ALTERNATING

    def __init__(
        self, X: ArrayLike | Points, n_clusters: int, sample_weight: ArrayLike | None = None
    ) -> None:
        whole_number("n_clusters", n_clusters, 1, MAX_CLUSTERS)
        points = X if isinstance(X, Points) else Points.of(X, sample_weight)
        structure = structure_of(points) if has_room(points, n_clusters) else None
        sample = structure.for_ellipsoids().sample if structure else None
        columns = sample.columns if sample else None
        super().__init__(points, n_clusters, None, MOST_SHAPED_FEATURES, columns)
        self.rows = None if isinstance(X, Points) else as_rows(X)
        self.family = Family()
        self._labelled = None
        if structure and sample and n_clusters <= min(len(sample.rows) / 3, MOST_COMPONENTS):
            labels, mixture, self.setup_passes = structure.start(n_clusters)
            self.family = mixture.family
            if np.count_nonzero(inside := labels >= 0) >= n_clusters:
                self._labelled = sample.rows[inside], labels[inside]
        self.rule = self.family.rule
        # Derived: the variance of an even spread over one step.
        self._rounding = sample.steps**2 / 12 if sample else np.zeros(len(self.spans))
        worth = sample.worth if sample else points.n_rows
        self._row_weight = points.total_weight / worth
        # A twentieth of a centre's standard error; more for the largest of very many moves.
        share = min(0.05 * math.sqrt(max(n_clusters / 10, 1)), 0.5)
        self.tolerance = max(share * math.sqrt(n_clusters / worth), 1e-3)

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """Model selection's groups, which need no seed; k-means if the clusters are too many."""
        if self._labelled is None:
            return self.around(k_means(self._search_points(), self.n_clusters, rng))
        rows, labels = self._labelled
        if np.isnan(rows).any():
            rows = _fill_with_group_means(rows, labels, self.points.mean[self.columns])
        return self.code(self.of_labels(rows, labels, np.ones(len(rows))))

    def parameters(self, x: ArrayLike) -> dict[str, np.ndarray]:
        """The ellipsoids in the data's units, with their "freedom" and "temperature"."""
        temperature = self._temperature(self.clusters(np.asarray(x, float)))
        return super().parameters(x) | {
            "freedom": np.full(self.n_clusters, self.family.freedom),
            "temperature": np.full(self.n_clusters, temperature),
        }

    def _temperature(self, clusters: Ellipsoids) -> float:
        """How many times spheres overstate the evidence between one cluster and the next.

        They count each column as a witness of its own. Where columns go together, rows scatter
        further along the line between two centres than a sphere allows, by this factor in variance.
        """
        if not self.spherical or self._labelled is None or self.n_clusters == 1:
            return 1.0
        rows = self._labelled[0][:: math.ceil(len(self._labelled[0]) / _CALIBRATION_ROWS)]
        membership = ellipsoid_membership(rows, clusters, self.rule)
        second, first = membership.argsort(axis=1)[:, -2:].T
        offsets = np.nan_to_num(rows - clusters.centers[first])
        axes = clusters.centers[second] - clusters.centers[first]
        along = np.einsum("ij,ij->i", offsets, axes) ** 2 / ((axes * axes).sum(axis=1) + 1e-300)
        squares = (offsets * offsets).mean(axis=1) + 1e-300
        return max(float(np.mean(along / squares)), 1.0)

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The (n, c) memberships of `rows`, which are in the data's units."""
        parameters = self.parameters(x)
        return shaped_membership(parameters, membership_rule(parameters), rows)

    def clusters(self, x: np.ndarray) -> Ellipsoids:
        shares, centers, covariances = super().clusters(x)
        if self.family.tied:
            shares[:] = 1 / len(shares)
            covariances[:] = covariances.mean(axis=0)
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


def membership_rule(parameters: dict[str, np.ndarray]) -> MembershipRule:
    """How a fitted mixture gives memberships: its probabilities, to the power 1 / temperature.

    Parameters
    ----------
    parameters : dict
        From `MixtureEnergy` or `UnionEnergy`.

    Returns
    -------
    MembershipRule
    """
    temperature = float(parameters["temperature"][0]) if "temperature" in parameters else 1.0
    return Family(freedom=float(parameters["freedom"][0])).rule._replace(m=1 + temperature)


def _fill_with_group_means(rows: np.ndarray, labels: np.ndarray, mean: np.ndarray) -> np.ndarray:
    sums = np.zeros((labels.max() + 1, rows.shape[1]))
    counts = np.zeros(sums.shape)
    np.add.at(sums, labels, np.nan_to_num(rows))
    np.add.at(counts, labels, ~np.isnan(rows))
    means = np.where(counts, sums / np.maximum(counts, 1), mean)
    return np.where(np.isnan(rows), means[labels], rows)
