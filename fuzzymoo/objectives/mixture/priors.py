"""Estimating a mixture's clusters from their groups, with priors that keep small ones sound."""

import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.compute.jit import inline, kernel
from fuzzymoo.objectives.ellipsoids.matrices import eliminate, invert_each, traces, workspace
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
        size = sum(sizes.tolist())
        self._independence = float(min(self.strength, max(size / 4, side)))
        self.covariance = np.empty((side, side))
        work = workspace(side)
        weights = size, self._prior, self._independence
        self._log_determinant = _common_shape(
            sizes, squares, tied, *weights, np.empty(len(sizes)), self.covariance, work
        )
        self.precision = work[:, :side].copy()

    def clusters(self, groups: Scatters) -> Ellipsoids:
        """The groups' shares, centres and shrunk covariances."""
        sizes, centers, squares = groups
        if self.tied:
            shares = np.full(len(sizes), 1 / len(sizes))
            return Ellipsoids(shares, centers, self.covariance[None].repeat(len(sizes), axis=0))
        shares = np.empty(len(sizes))
        covariances = np.empty(squares.shape)
        common = self.covariance, self.precision, self._prior, self.strength
        _draw_to_common(sizes, squares, *common, shares, covariances)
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
    sizes: np.ndarray,
    squares: np.ndarray,
    tied: bool,
    size: float,
    prior: float,
    independence: float,
    volumes: np.ndarray,
    covariance: np.ndarray,
    precision: np.ndarray,
) -> float:
    """Fill in the common `covariance` and its `precision`, and return its log determinant.

    Unless they are tied, the groups are pooled a second time, each in units of its own volume, so
    that wide and narrow ones have the same say in the shape.
    """
    side = len(covariance)
    for k in range(len(sizes)):
        volumes[k] = 1.0
    is_final = tied
    while True:
        for k in range(len(sizes)):
            weight = 1 / (volumes[k] * (size + independence))
            for i in range(side):
                for j in range(side):
                    covariance[i, j] = (covariance[i, j] if k else 0.0) + weight * squares[k, i, j]
        for i in range(side):
            own = covariance[i, i] if covariance[i, i] > 0 else 0.0
            covariance[i, i] += independence * (own / size + _TINY / (size + independence))
            for j in range(side):
                precision[i, j] = covariance[i, j]
        log_determinant = eliminate(precision, side, True)
        if is_final:
            return log_determinant
        is_final = True
        log_typical = 0.0
        for k in range(len(sizes)):
            volumes[k] = _spread(squares, k, precision)
            per_row = volumes[k] / sizes[k]
            log_typical += sizes[k] / size * math.log(per_row if per_row > 1e-9 else 1e-9)
        for k in range(len(sizes)):
            volumes[k] = (volumes[k] / math.exp(log_typical) + prior) / (sizes[k] + prior)


@inline
def _spread(squares: np.ndarray, k: int, precision: np.ndarray) -> float:
    """A group's summed squares in one cell, in units of the common shape."""
    summed = 0.0
    for i in range(len(precision)):
        for j in range(i):
            summed += 2 * precision[i, j] * squares[k, i, j]
        summed += precision[i, i] * squares[k, i, i]
    return summed / len(precision)


@kernel
def _draw_to_common(
    sizes: np.ndarray,
    squares: np.ndarray,
    covariance: np.ndarray,
    precision: np.ndarray,
    prior: float,
    strength: float,
    shares: np.ndarray,
    covariances: np.ndarray,
) -> None:
    """Fill in each group's share and covariance."""
    size = 0.0
    for each in sizes:
        size += each + 1
    for k in range(len(sizes)):
        volume = (_spread(squares, k, precision) + prior) / (sizes[k] + prior)
        shares[k] = (sizes[k] + 1) / size
        own = 1 / (sizes[k] + strength)
        for i in range(len(covariance)):
            for j in range(len(covariance)):
                covariances[k, i, j] = (
                    squares[k, i, j] + strength * volume * covariance[i, j]
                ) * own
