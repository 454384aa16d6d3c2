"""Mixtures of every useful size, each started from the last by merging its closest components."""

import math
from dataclasses import dataclass

import numpy as np

from fuzzymoo.objectives.ellipsoid_kernel import (
    Ellipsoids,
    ellipsoid_membership,
    ellipsoid_moments,
    varying_columns,
)
from fuzzymoo.objectives.points import Points
from fuzzymoo.objectives.scatters import Family, Pool, Scatters, log_determinant

_PATIENCE = 3


@dataclass(frozen=True, eq=False)
class Mixture:
    cost: float
    """Minus the log evidence, approximately: half of BIC, with the priors."""
    clusters: Ellipsoids
    groups: Scatters
    family: Family

    @property
    def count(self) -> int:
        return len(self.groups.sizes)


class Merging:
    """Fits to one sample of unit weights. Everything is in the units of its frame."""

    def __init__(self, points: Points) -> None:
        self.points, self.rows = points, points.take()
        self._spans = varying_columns(points)[1]
        self._fewest = min(max(points.n_rows / 12, 1.5), 4.5)  # Fewer rows than this are outliers.

    def membership(self, mixture: Mixture) -> np.ndarray:
        """What is missing from a row's sum belongs to the background."""
        return ellipsoid_membership(self.rows, mixture.clusters, mixture.family.rule, self._spans)

    def settle(self, groups: Scatters, family: Family, steps: int, fewest: float = 0.0) -> Mixture:
        """Some EM steps, which drop the components that have fewer than `fewest` rows."""
        last = math.inf
        for _ in range(steps):
            groups = groups.take(groups.sizes >= min(fewest, groups.sizes.max()))
            pool = Pool(groups, family.alike)
            clusters = pool.clusters(groups)
            moments = ellipsoid_moments(self.points, clusters, family.rule)
            groups = Scatters.of_moments(moments, clusters.centers)
            if abs(last - moments.energy) < 0.1:
                break
            last = float(moments.energy)
        # The first cluster's parameters are common to every mixture, so they cost nothing.
        descriptions = pool.description(groups.sizes, self.points.n_rows)
        priors = pool.correlation() + pool.unlikeness(clusters.covariances).sum()
        cost = moments.energy + priors + descriptions.sum() - descriptions.max()
        return Mixture(float(cost), clusters, groups, family)

    def path(self, groups: Scatters, family: Family) -> list[Mixture]:
        """Ever fewer components, until the cost has clearly passed its least."""
        path = [self.settle(groups, family, 4, 1.5)]
        while (count := path[-1].count) > 1:
            if count > 6 and min(path[-_PATIENCE:], key=cost_of).cost > min(map(cost_of, path)):
                break
            merged = self.merge(path[-1], count // 3)
            is_coarse = count < 0.7 * len(groups.sizes)
            steps = 4 if len(merged.sizes) < count - 1 else 12
            path.append(self.settle(merged, family, steps, self._fewest if is_coarse else 1.5))
        return path

    def polish(self, mixture: Mixture) -> Mixture:
        return self.settle(mixture.groups, mixture.family, 30, self._fewest)

    def merge(self, mixture: Mixture, most: int) -> Scatters:
        """Merge the cheapest pair, and up to `most` pairs in all while that lowers the cost."""
        groups = mixture.groups
        pool = Pool(groups, mixture.family.alike)
        first, second = _neighbours(groups, pool)
        joined, own = groups.take(first).joined(groups.take(second)), self._costs(groups, pool)
        shared = self.membership(mixture).astype(np.float32)
        shared[shared < 1e-9] = 0
        # A merge also removes the doubt between the two, whose entropy is about 3 u u'.
        doubt = 3 * (shared.T @ shared)[first, second]
        changes = self._costs(joined, pool) - own[first] - own[second] + doubt

        free, chosen = np.ones(mixture.count, bool), list[int]()
        for pair in np.argsort(changes)[: max(1, 2 * mixture.count // 3)]:
            if chosen and (changes[pair] > 0 or len(chosen) >= most):
                break
            if free[first[pair]] and free[second[pair]]:
                free[[first[pair], second[pair]]] = False
                chosen.append(pair)
        parts = zip(groups.take(free), joined.take(np.array(chosen)), strict=True)
        return Scatters(*map(np.concatenate, parts))

    def _costs(self, groups: Scatters, pool: Pool) -> np.ndarray:
        """Each group's part of the cost, were its rows wholly its own."""
        sizes, covariances = groups.sizes, pool.clusters(groups).covariances
        distances = (np.linalg.inv(covariances) * groups.squares).sum(axis=(1, 2))
        fit = (sizes * log_determinant(covariances) + distances) / 2 - sizes * np.log(sizes)
        return fit + pool.unlikeness(covariances) + pool.description(sizes, self.points.n_rows)


def cost_of(mixture: Mixture) -> float:
    return mixture.cost


def _neighbours(groups: Scatters, pool: Pool) -> np.ndarray:
    """The pairs, (2, pairs), in which one group is among the four nearest to the other."""
    white = groups.centers @ np.linalg.cholesky(pool.precision)
    widths = (pool.precision * pool.clusters(groups).covariances).sum(axis=(1, 2))
    distances = ((white[:, None] - white) ** 2).sum(axis=2) / (widths[:, None] + widths)
    np.fill_diagonal(distances, np.inf)
    near = np.zeros(distances.shape, bool)
    np.put_along_axis(near, np.argsort(distances)[:, :4], True, axis=1)
    return np.array(np.nonzero(np.triu(near | near.T, 1)))
