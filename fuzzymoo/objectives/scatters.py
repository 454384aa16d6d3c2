"""Groups of rows in summary, and the heavy-tailed mixture that is estimated from them."""

import math
from typing import NamedTuple, Self

import numpy as np

from fuzzymoo.objectives.ellipsoid_kernel import Ellipsoids, Moments, Rule

_SIZE_PRIOR = 4.0  # Each cluster gets this many more cells, of the typical size.
_TINY = 1e-30


class Family(NamedTuple):
    """A kind of mixture of Student's t densities."""

    alike: bool = False
    """Whether all clusters have one shape, one size and equal shares, as in k-means."""
    freedom: float = 8.0
    """The degrees of freedom: the fewer, the heavier the tails."""

    @property
    def rule(self) -> Rule:
        return Rule(2.0, density=True, freedom=self.freedom, powered=False, background=0.01)


class Scatters(NamedTuple):
    """Each group's number of rows, its mean, and its summed squares about that mean.

    `squares` is (c, d, d), or (c, 1, 1) for spheres, where it holds the mean over the features.
    """

    sizes: np.ndarray
    centers: np.ndarray
    squares: np.ndarray

    @classmethod
    def of_labels(
        cls,
        rows: np.ndarray,
        labels: np.ndarray,
        count: int,
        weights: np.ndarray | None = None,
        spherical: bool = False,
    ) -> Self:
        """A label that no row has gets a weightless group at one of the rows."""
        weights = np.ones(len(rows)) if weights is None else weights
        sizes, side = np.bincount(labels, weights, count), 1 if spherical else rows.shape[1]
        centers, squares = rows[np.arange(count) % len(rows)], np.zeros((count, side, side))
        for k in np.flatnonzero(sizes):
            own = np.flatnonzero(labels == k)
            centers[k] = weights[own] @ rows[own] / sizes[k]
            gaps = (rows[own] - centers[k]) * np.sqrt(weights[own, None])
            squares[k] = np.vdot(gaps, gaps) / rows.shape[1] if spherical else gaps.T @ gaps
        return cls(np.maximum(sizes, 1e-9), centers, squares)

    @classmethod
    def of_moments(cls, moments: Moments, centers: np.ndarray) -> Self:
        """From moments about `centers`. A cluster with no pull stays where it is."""
        masses, pulls = np.maximum([moments.masses, moments.pulls], 1e-100)
        shifts = moments.sums / pulls[:, None]
        side = moments.squares.shape[1]
        squares = moments.squares * (1 + 1e-13 * np.eye(side))  # More than rounding takes away.
        if side < centers.shape[1]:
            explained = (moments.sums * shifts).sum(axis=1)[:, None, None]
            squares = (squares - explained) / centers.shape[1]
        else:
            squares -= moments.sums[:, :, None] * shifts[:, None, :]
        # Averaging over the pulls has EM's fixed point, and is far quicker (Kent et al., 1994).
        return cls(masses, centers + shifts, squares * (masses / pulls)[:, None, None])

    def take(self, groups: np.ndarray) -> "Scatters":
        return Scatters(*(part[groups] for part in self))

    def joined(self, other: "Scatters") -> "Scatters":
        """Each group together with the same-numbered group of `other`."""
        sizes, gaps = self.sizes + other.sizes, other.centers - self.centers
        shifts = gaps * (other.sizes / sizes)[:, None]
        between = self.sizes[:, None, None] * shifts[:, :, None] * gaps[:, None, :]
        return Scatters(sizes, self.centers + shifts, self.squares + other.squares + between)


def log_determinant(matrices: np.ndarray) -> np.ndarray:
    return np.linalg.slogdet(matrices)[1]


class Pool:
    """What the clusters have in common, and the priors that draw each of them towards it.

    A cluster's own shape counts for as much as the common one once it has two rows for each of
    its parameters. The common shape is drawn towards uncorrelated columns in the same way, but
    by a fifth at most.
    """

    def __init__(self, groups: Scatters, alike: bool) -> None:
        sizes, centers, squares = groups
        self.alike, self.cells, side = alike, centers.shape[1], squares.shape[1]
        self.strength = side * (side + 1.0)
        self._independence = min(self.strength, max(sizes.sum() / 4, side))
        self._use(squares.sum(axis=0), sizes.sum())
        if not alike:  # Let wide and narrow clusters have the same say in the shape.
            spreads = np.maximum(self._spreads(groups) / sizes, 1e-9)
            typical = math.exp(np.average(np.log(spreads), weights=sizes))
            relative = self._volumes(Scatters(sizes, centers, squares / typical))
            self._use((squares / relative[:, None, None]).sum(axis=0), sizes.sum())

    def _use(self, squares: np.ndarray, size: float) -> None:
        variances = np.diag(np.maximum(squares.diagonal() / size, 0) + _TINY)
        self.covariance = (squares + self._independence * variances) / (size + self._independence)
        self.precision = np.linalg.inv(self.covariance)

    def _spreads(self, groups: Scatters) -> np.ndarray:
        return (self.precision * groups.squares).sum(axis=(1, 2)) / len(self.precision)

    def _volumes(self, groups: Scatters) -> np.ndarray:
        prior = _SIZE_PRIOR / self.cells
        return (self._spreads(groups) + prior) / (groups.sizes + prior)

    def clusters(self, groups: Scatters) -> Ellipsoids:
        sizes, centers, squares = groups
        if self.alike:
            shares = np.full(len(sizes), 1 / len(sizes))
            return Ellipsoids(shares, centers, np.broadcast_to(self.covariance, squares.shape))
        priors = self._volumes(groups)[:, None, None] * self.covariance
        covariances = (squares + self.strength * priors) / (sizes + self.strength)[:, None, None]
        return Ellipsoids((sizes + 1) / (sizes + 1).sum(), centers, covariances)

    def unlikeness(self, covariances: np.ndarray) -> np.ndarray:
        """Minus the log prior of each shape: 0 for a multiple of the common one."""
        side = len(self.covariance)
        ratios = np.linalg.solve(covariances, self.covariance)
        mean = np.trace(ratios, axis1=1, axis2=2) / side
        return self.strength / 2 * (side * np.log(mean) - log_determinant(ratios))

    def correlation(self) -> float:
        """Minus the log prior of the common shape: 0 for uncorrelated columns."""
        independent = np.log(self.covariance.diagonal()).sum()
        return self._independence / 2 * (independent - log_determinant(self.covariance))

    def description(self, sizes: np.ndarray, n_rows: int) -> np.ndarray:
        """What each cluster's parameters cost, as in BIC. The prior pays for part of a shape."""
        if self.alike:
            return np.full(len(sizes), self.cells / 2 * math.log(n_rows))
        shape = (self.strength / 2 - 1) / 2 * np.log1p(sizes / self.strength)
        return (self.cells + 2) / 2 * math.log(n_rows) + shape
