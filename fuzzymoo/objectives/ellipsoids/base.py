"""What objectives share whose clusters have a size and a shape: the coding, and the pass."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.nearest_centers import nearest_centers
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.ellipsoids.moments import (
    Ellipsoids,
    MembershipRule,
    Moments,
    ellipsoid_moments,
    spans_of,
)
from fuzzymoo.objectives.ellipsoids.parameters import in_data_units, shaped_membership
from fuzzymoo.objectives.ellipsoids.scatter_matrices import Scatters

_MOST_VARIABLES = 2_000_000
_LEAST_WIDTH = 1e-16
_RIDGE = 1e-9  # Added to each correlation matrix, so that every x has a density.


class EllipsoidProblem(ClusteringProblem):
    """After its centre, each cluster has a share, a width along each column, and their slants.

    The slants are the angles of a unit lower triangle whose rows, scaled to length one, are the
    Cholesky factor of the correlations. So every x in the box is a set of valid covariances.
    """

    rule: MembershipRule

    def __init__(
        self,
        X: ArrayLike | Points,
        n_clusters: int,
        sample_weight: ArrayLike | None,
        most_shaped: float = math.inf,
        columns: np.ndarray | None = None,
    ) -> None:
        """Clusters differ only in `columns`. In more than `most_shaped`, they are spheres."""
        super().__init__(X, n_clusters, sample_weight)
        everything = np.arange(self.points.n_features)
        varying = everything[self.points.varying_columns[0]]
        self.columns = varying if columns is None else columns
        self.spans = spans_of(self.points, self.columns)
        self._ignored = np.setdiff1d(varying, self.columns)
        self.spherical = len(self.spans) > most_shaped
        self._width_units = self.spans.max(keepdims=True) if self.spherical else self.spans
        side = len(self._width_units)
        if self.n_clusters * side * side > 2 * _MOST_VARIABLES:
            raise ValueError(
                f"{n_clusters} clusters with a shape in {side} columns have more than "
                f"{_MOST_VARIABLES:,} parameters: use fewer columns, or the default method"
            )
        self._below = np.tril_indices(side, -1)
        rows = self.rows
        super().__init__(self.points, n_clusters, extras=np.full(1 + side * (side + 1) // 2, 0.5))
        self.rows = rows

    # What a subclass supplies.

    def estimate(self, groups: Scatters) -> Ellipsoids:
        """The clusters of groups whose sizes are in the frame's unit of weight."""
        raise NotImplementedError

    def energy(self, summed: float, clusters: Ellipsoids) -> float:
        """The energy in the data's units, from the kernel's sum."""
        raise NotImplementedError

    # The coding.

    def centers(self, X: np.ndarray) -> np.ndarray:
        """In the columns that the clusters ignore, every centre is at the mean."""
        centers = super().centers(X)
        if len(self._ignored):
            centers[..., self._ignored] = self.points.mean[self._ignored]
        return centers

    def clusters(self, x: np.ndarray) -> Ellipsoids:
        """The clusters of x, in the frame's units and without the constant columns."""
        extras = self.extras(x)
        side = len(self._width_units)
        sizes = extras[:, 0] ** 2 + 1e-12
        widths = self._widths(extras)
        factors = np.tile(np.eye(side), (len(extras), 1, 1))
        factors[:, *self._below] = np.tan(np.pi * (extras[:, 1 + side :] - 0.5))
        factors /= np.linalg.norm(factors, axis=2, keepdims=True)
        correlations = factors @ factors.mT + _RIDGE * np.eye(side)
        covariances = correlations * widths[:, :, None] * widths[:, None, :]
        return Ellipsoids(sizes / sizes.sum(), self.centers(x)[:, self.columns], covariances)

    def _widths(self, extras: np.ndarray) -> np.ndarray:
        roots = extras[:, 1 : 1 + len(self._width_units)]
        return (roots**3 + _LEAST_WIDTH) * self._width_units

    def code(self, clusters: Ellipsoids) -> np.ndarray:
        """The inverse of `clusters`."""
        shares, varying, covariances = clusters
        factors = np.linalg.cholesky(covariances)
        slants = factors / np.diagonal(factors, axis1=1, axis2=2)[:, :, None]
        widths = np.linalg.norm(factors, axis=2) / self._width_units
        angles = 0.5 + np.arctan(slants[:, *self._below]) / np.pi
        centers = np.zeros((len(shares), self.points.n_features))
        centers[:, self.columns] = varying
        return self.join(centers, np.c_[np.sqrt(shares), np.cbrt(widths), angles]).clip(0, 1)

    def encode(self, centers: ArrayLike) -> np.ndarray:
        """The x that has these centres, and the sizes and shapes of the rows nearest to each."""
        X = super().encode(centers)
        return np.apply_along_axis(lambda x: self.around(self.centers(x)), -1, X)

    def around(self, centers: np.ndarray) -> np.ndarray:
        """`encode`, in the frame's units."""
        points = self._search_points()
        labels = nearest_centers(points, centers).labels
        rows = points.take()
        rows = np.where(np.isnan(rows), centers[labels], rows)[:, self.columns]
        clusters = self.of_labels(rows, labels, points.weights)
        return self.code(clusters._replace(centers=centers[:, self.columns]))

    def of_labels(self, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Ellipsoids:
        weights = weights * (self.points.total_weight / weights.sum())
        groups = Scatters.of_labels(rows, labels, self.n_clusters, weights, self.spherical)
        return self.estimate(groups)

    def parameters(self, x: ArrayLike) -> dict[str, np.ndarray]:
        """In the data's units: centers, shares, and covariances or, for spheres, variances."""
        return in_data_units(self.clusters(np.asarray(x, float)), self.points, self.columns)

    # What every objective has.

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        energies = np.empty(len(X))
        stepped = np.empty(X.shape)
        for row, x in enumerate(X):
            energies[row], groups = self._pass(x)
            stepped[row] = self.code(self.estimate(groups))
        return energies, stepped

    def energies(self, X: np.ndarray) -> np.ndarray:
        return np.array([self._pass(x)[0] for x in X])

    def _pass(self, x: np.ndarray) -> tuple[float, Scatters]:
        clusters = self.clusters(x)
        moments = Moments(*self.points.summed(ellipsoid_moments, clusters, self.rule, self.columns))
        energy = self.energy(float(moments.energy), clusters)
        return energy, Scatters.of_moments(moments, clusters.centers)

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return shaped_membership(self.parameters(x), self.rule, rows)

    def movement(self, x: np.ndarray, other: np.ndarray) -> float:
        """The largest move of a centre or a width, in widths, or of a share or a slant."""
        extras = self.extras(x)
        others = self.extras(other)
        widths = self._widths(extras)
        other_widths = self._widths(others)
        moves = abs(self.centers(other) - self.centers(x))[:, self.columns]
        relative = np.maximum(moves, abs(other_widths - widths)) / np.maximum(widths, other_widths)
        return float(max(relative.max(), abs(others - extras).max()))
