"""Estimating a mixture's clusters from their groups, with priors that keep small ones sound."""

import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.compute.jit import inline, kernel
from fuzzymoo.objectives.ellipsoids.matrices import invert_each, traces
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids, MembershipRule
from fuzzymoo.objectives.ellipsoids.scatter_matrices import Scatters

_BACKGROUND = 0.01  # Tuned: the share of the rows that are expected to be outliers.
_SIZE_PRIOR = 4.0  # Tuned: each cluster gets this many more cells, of the typical size.
_TINY = 1e-100


class Family(NamedTuple):
    """A kind of mixture of Student's t densities."""

    tied: bool = False
    """Whether all clusters have one shape, one size and equal shares, as in k-means."""
    freedom: float = 8.0
    """The degrees of freedom: the fewer, the heavier the tails."""

    @property
    def rule(self) -> MembershipRule:
        """Posterior probabilities, beside an even background."""
        return MembershipRule(
            2.0, density=True, freedom=self.freedom, powered=False, background=_BACKGROUND
        )


class ShrinkagePrior:
    """What the clusters have in common, and the priors that draw each of them towards it.

    A cluster's own shape counts for as much as the common one once it has two rows for each of
    its parameters. The common shape is drawn towards uncorrelated columns in the same way, but
    by a fifth at most.
    """

    def __init__(self, groups: Scatters, tied: bool) -> None:
        sizes, centers, squares = groups
        self.tied = tied
        self.cells = centers.shape[1]
        side = squares.shape[1]
        self.strength = side * (side + 1.0)
        self._prior = _SIZE_PRIOR / self.cells
        self.covariance, self.precision, self._log_determinant, self._independence = _common_shape(
            sizes, squares, tied, self._prior, self.strength
        )

    def clusters(self, groups: Scatters) -> Ellipsoids:
        """The groups' shares, centres and shrunk covariances."""
        sizes, centers, squares = groups
        if self.tied:
            shares = np.full(len(sizes), 1 / len(sizes))
            return Ellipsoids(shares, centers, self.covariance[None].repeat(len(sizes), axis=0))
        common = self.covariance, self.precision, self._prior, self.strength
        shares, covariances = _drawn_to_common(sizes, squares, *common)
        return Ellipsoids(shares, centers, covariances)

    def unlikeness(self, precisions: np.ndarray, log_determinants: np.ndarray) -> np.ndarray:
        """Minus the log prior of each shape: 0 for a multiple of the common one."""
        side = len(self.covariance)
        means = traces(precisions, self.covariance) / side
        return self.strength / 2 * (side * np.log(means) + log_determinants - self._log_determinant)

    def priors(self, covariances: np.ndarray) -> float:
        """Minus the log prior of all the shapes, the common one's being 0 if it is uncorrelated."""
        correlation = np.log(self.covariance.diagonal()).sum() - self._log_determinant
        unlikeness = self.unlikeness(*invert_each(covariances, False)).sum()
        return self._independence / 2 * correlation + unlikeness

    def description(self, sizes: np.ndarray, n_rows: int) -> np.ndarray:
        """What each cluster's parameters cost, as in BIC. The prior pays for part of a shape."""
        if self.tied:
            return np.full(len(sizes), self.cells / 2 * math.log(n_rows))
        shape = (self.strength / 2 - 1) / 2 * np.log1p(sizes / self.strength)
        return (self.cells + 2) / 2 * math.log(n_rows) + shape


@kernel
def _common_shape(
    sizes: np.ndarray, squares: np.ndarray, tied: bool, prior: float, strength: float
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """The covariance, its inverse and log determinant, and the weight of its own prior."""
    side = squares.shape[1]
    volumes = np.ones(len(sizes))
    size = 0.0
    for each in sizes:
        size += each
    independence = min(strength, max(size / 4, side))
    covariance = _pooled(squares, volumes, size, independence)
    if not tied:  # Let wide and narrow clusters have the same say in the shape.
        precision = invert_each(covariance, False)[0][0]
        log_typical = 0.0
        for k in range(len(sizes)):
            volumes[k] = _spread(squares[k], precision)
            log_typical += sizes[k] / size * math.log(max(volumes[k] / sizes[k], 1e-9))
        for k in range(len(sizes)):
            volumes[k] = (volumes[k] / math.exp(log_typical) + prior) / (sizes[k] + prior)
        covariance = _pooled(squares, volumes, size, independence)
    precision, log_determinant = invert_each(covariance, False)
    return covariance[0], precision[0], log_determinant[0], independence


@inline
def _pooled(
    squares: np.ndarray, volumes: np.ndarray, size: float, independence: float
) -> np.ndarray:
    side = squares.shape[1]
    covariance = np.zeros((1, side, side))
    for k in range(len(squares)):
        weight = 1 / (volumes[k] * (size + independence))
        for i in range(side):
            for j in range(side):
                covariance[0, i, j] += weight * squares[k, i, j]
    for i in range(side):
        own = covariance[0, i, i]
        covariance[0, i, i] += independence * (max(own, 0.0) / size + _TINY / (size + independence))
    return covariance


@inline
def _spread(squares: np.ndarray, precision: np.ndarray) -> float:
    """A group's summed squares in one cell, in units of the common shape."""
    summed = 0.0
    for i in range(len(squares)):
        for j in range(i):
            summed += 2 * precision[i, j] * squares[i, j]
        summed += precision[i, i] * squares[i, i]
    return summed / len(squares)


@kernel
def _drawn_to_common(
    sizes: np.ndarray,
    squares: np.ndarray,
    covariance: np.ndarray,
    precision: np.ndarray,
    prior: float,
    strength: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's share and covariance."""
    shares = np.empty(len(sizes))
    covariances = np.empty(squares.shape)
    size = 0.0
    for each in sizes:
        size += each + 1
    for k in range(len(sizes)):
        volume = (_spread(squares[k], precision) + prior) / (sizes[k] + prior)
        shares[k] = (sizes[k] + 1) / size
        own = 1 / (sizes[k] + strength)
        for i in range(len(covariance)):
            for j in range(len(covariance)):
                covariances[k, i, j] = (
                    squares[k, i, j] + strength * volume * covariance[i, j]
                ) * own
    return shares, covariances
