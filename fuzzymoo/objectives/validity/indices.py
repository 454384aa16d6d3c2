"""Validity indices of a fuzzy partition. A row of weight w counts as w rows."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.nearest_centers import squared_distances
from fuzzymoo.objectives.validity.silhouette import fuzzy_silhouette


class Sums(NamedTuple):
    """Weighted sums over rows i and clusters k, in the frame's units."""

    weight: float
    squares: float  # u^2
    entropy: float  # -u ln u
    squares_d2: float  # u^2 d^2
    powers_d2: float  # u^m d^2
    shares_d: float  # u d
    mean_d: float  # distance to the data's mean
    powers: np.ndarray  # u^m, for each cluster


class Partition:
    """A solution's partition, summed a block at a time so that memory stays linear."""

    def __init__(self, problem: ClusteringProblem, x: np.ndarray) -> None:
        self.problem = problem
        self.x = x
        self.centers = problem.centers(x)
        self.frame = problem.points.frame

    def score(self, index: str) -> float:
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(INDICES[index].formula(self))

    @functools.cached_property
    def sums(self) -> Sums:
        places = np.vstack([self.centers, self.problem.points.mean])
        totals = np.zeros(len(Sums._fields) - 1)
        summed_powers = np.zeros(len(self.centers))
        for rows, w, membership in self.problem.partition(self.x):
            u = np.ascontiguousarray(membership.T)
            all_d2 = squared_distances(rows, places)  # The last row is for the mean.
            d2 = all_d2[:-1]
            d = np.sqrt(all_d2)
            squares = u * u
            powers = squares if self.problem.m == 2 else u**self.problem.m
            logs = np.log(np.maximum(u, np.finfo(u.dtype).tiny))
            terms = (squares, -u * logs, squares * d2, powers * d2, u * d[:-1], d[-1:])
            totals += [w.sum(), *((term @ w).sum() for term in terms)]
            summed_powers += powers @ w
        return Sums._make([*totals, summed_powers])

    @functools.cached_property
    def gaps(self) -> np.ndarray:
        """The squared distance between each pair of centres; NaN if there is no pair."""
        pairs = np.triu_indices(len(self.centers), 1)
        if not len(pairs[0]):
            return np.array([np.nan])
        return squared_distances(self.centers, self.centers)[pairs]

    @property
    def between(self) -> float:
        """sum_ik w u^m |v_k - mean|^2."""
        return self.sums.powers @ ((self.centers - self.problem.points.mean) ** 2).sum(axis=1)


def partition_coefficient(p: Partition) -> float:
    return p.sums.squares / p.sums.weight


def modified_partition_coefficient(p: Partition) -> float:
    c = len(p.centers)
    return 1 - c * (1 - partition_coefficient(p)) / (c - 1)


def partition_entropy(p: Partition) -> float:
    return p.sums.entropy / p.sums.weight


def xie_beni(p: Partition) -> float:
    return p.sums.squares_d2 / p.sums.weight / p.gaps.min()


def fukuyama_sugeno(p: Partition) -> float:
    return (p.sums.powers_d2 - p.between) * p.frame.energy_unit


def pbm(p: Partition) -> float:
    return (p.sums.mean_d / (len(p.centers) * p.sums.shares_d) * p.frame.scale) ** 2 * p.gaps.max()


def calinski_harabasz(p: Partition) -> float:
    """The fuzzy form. Weights that are not counts, such as shares, count as one row each."""
    n = max(p.sums.weight * p.frame.heaviest, p.problem.points.n_rows)
    c = len(p.centers)
    return p.between / (c - 1) / (p.sums.powers_d2 / np.float64(n - c))


class Index(NamedTuple):
    formula: Callable[[Partition], float]
    higher_is_better: bool


INDICES = {
    "partition-coefficient": Index(partition_coefficient, True),
    "modified-partition-coefficient": Index(modified_partition_coefficient, True),
    "partition-entropy": Index(partition_entropy, False),
    "xie-beni": Index(xie_beni, False),
    "fukuyama-sugeno": Index(fukuyama_sugeno, False),
    "pbm": Index(pbm, True),
    "calinski-harabasz": Index(calinski_harabasz, True),
    "fuzzy-silhouette": Index(lambda p: fuzzy_silhouette(p.problem, p.x), True),
}
