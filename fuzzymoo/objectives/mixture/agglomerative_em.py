"""Mixtures of every useful size, each started from the last by merging its closest components."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.ellipsoids.matrices import invert_each, traces
from fuzzymoo.objectives.ellipsoids.moments import (
    Ellipsoids,
    ellipsoid_membership,
    ellipsoid_moments,
    tiled_membership,
)
from fuzzymoo.objectives.ellipsoids.scatter_matrices import Scatters
from fuzzymoo.objectives.mixture.priors import Family, ShrinkagePrior

# All tuned.
_PATIENCE = 2  # A path ends once this many mixtures in a row cost more than its best,
_ALWAYS_TRIED = 6  # unless it is down to this many components.
_NEIGHBOURS = 4  # A component may merge with this many of its nearest.
_SETTLED = 0.1  # A change of the log-likelihood.
_EMPTY = 1.5  # A component with fewer rows than this is dropped at once.
_COARSE = 0.7  # Below this share of the first count, small components are outliers.
_FEW_STEPS = 4
_MORE_STEPS = 12  # After a single merge, where the choice of count is made.
_POLISHING_STEPS = 30
_DOUBT = 3  # The entropy of a row shared between two components is about this times u u'.


@dataclass(frozen=True, eq=False)
class FittedMixture:
    """A mixture, with what merging and model selection need to know of it."""

    cost: float
    """Minus the log evidence, approximately: half of BIC, with the priors."""
    description: float
    """The part of the cost that is for its parameters."""
    clusters: Ellipsoids
    groups: Scatters
    family: Family
    reach: np.ndarray
    """Which components have any part in each tile of rows."""

    @property
    def count(self) -> int:
        """The number of components."""
        return len(self.groups.sizes)


class AgglomerativeEM:
    """Fits to one sample of unit weights. Everything is in the units of its frame."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self.rows = points.take()
        self.passes = 0
        self.fewest = min(max(points.n_rows / 12, _EMPTY), 4.5)  # Tuned: fewer rows are outliers.

    def membership(self, mixture: FittedMixture) -> np.ndarray:
        """What is missing from a row's sum belongs to the background."""
        self.passes += 1
        rule = mixture.family.rule
        _, spans = self.points.varying_columns
        return ellipsoid_membership(self.rows, mixture.clusters, rule, spans, mixture.reach)

    def settle(
        self,
        groups: Scatters,
        family: Family,
        steps: int,
        fewest: float = 0.0,
        to_beat: float = math.inf,
    ) -> FittedMixture:
        """Some EM steps, which drop the components that have fewer than `fewest` rows.

        They are given up once the cost could not reach `to_beat` even at its present rate.
        """
        last = math.inf
        rule = family.rule
        reach = np.empty((0, 0), bool)
        for steps_left in reversed(range(steps)):
            if min(sizes := groups.sizes.tolist()) < fewest:
                groups = groups.take(groups.sizes >= min(fewest, max(sizes)))
            if reach.shape[1] != len(groups.sizes):
                reach = np.ones((len(self.points.tiles), len(groups.sizes)), bool)
            prior = ShrinkagePrior(groups, family.tied)
            clusters = prior.clusters(groups)
            moments = ellipsoid_moments(self.points, clusters, rule, reach=reach)
            self.passes += 1
            groups = Scatters.of_moments(moments, clusters.centers)
            gain = abs(last - moments.energy)
            if gain < _SETTLED or moments.energy > to_beat + gain * (steps_left + 1):
                break
            last = float(moments.energy)
        # The first cluster's parameters are common to every mixture, so they cost nothing.
        descriptions = prior.description(groups.sizes, self.points.n_rows)
        priors = prior.priors(clusters.covariances)
        description = float(descriptions.sum() - descriptions.max())
        cost = float(moments.energy + priors + description)
        return FittedMixture(cost, description, clusters, groups, family, reach)

    def path(
        self, groups: Scatters, family: Family, to_beat: float = math.inf
    ) -> list[FittedMixture]:
        """Ever fewer components, until the cost has passed its least or can't reach `to_beat`."""
        path = [self.settle(groups, family, _FEW_STEPS, _EMPTY)]
        while (count := path[-1].count) > 1:
            costs = [mixture.cost for mixture in path]
            if costs[-1] - path[-1].description > to_beat:  # Merging saves nothing else.
                break
            if count > _ALWAYS_TRIED and min(costs[-_PATIENCE:]) > min(costs):
                break
            merged = self.merge(path[-1], count // 3)
            is_coarse = count < _COARSE * len(groups.sizes)
            steps = _FEW_STEPS if len(merged.sizes) < count - 1 else _MORE_STEPS
            path.append(self.settle(merged, family, steps, self.fewest if is_coarse else _EMPTY))
        return path

    def polish(self, mixture: FittedMixture) -> FittedMixture:
        """The same mixture, nearer to convergence."""
        return self.settle(mixture.groups, mixture.family, _POLISHING_STEPS, self.fewest)

    def merge(self, mixture: FittedMixture, most: int) -> Scatters:
        """Merge the cheapest pair, and up to `most` pairs in all while that lowers the cost."""
        groups = mixture.groups
        prior = ShrinkagePrior(groups, mixture.family.tied)
        first, second = _neighbours(groups, prior)
        joined = groups.take(first).joined(groups.take(second))
        both = Scatters(*map(np.concatenate, zip(groups, joined, strict=True)))
        costs = self._costs(both, prior)
        # A merge also removes the doubt between the two.
        doubt = _DOUBT * self._overlaps(mixture, first, second)
        changes = costs[mixture.count :] - costs[first] - costs[second] + doubt

        free = set(range(mixture.count))
        chosen = list[int]()
        for pair in changes.argsort()[: max(1, 2 * mixture.count // 3)].tolist():
            if chosen and (changes[pair] > 0 or len(chosen) >= most):
                break
            if (parts := {first[pair], second[pair]}) <= free:
                free -= parts
                chosen.append(mixture.count + pair)
        return both.take(np.array(sorted(free) + chosen))

    def _overlaps(
        self, mixture: FittedMixture, first: np.ndarray, second: np.ndarray
    ) -> np.ndarray:
        """Each pair's summed product of memberships, over the tiles that both of them reach."""
        self.passes += 1
        reach = mixture.reach
        _, spans = self.points.varying_columns
        found = tiled_membership(self.rows, mixture.clusters, mixture.family.rule, spans, reach)
        tiles, pairs = (reach[:, first] & reach[:, second]).nonzero()
        products = np.einsum("ij,ij->i", found[tiles, first[pairs]], found[tiles, second[pairs]])
        return np.bincount(pairs, products, len(first))

    def _costs(self, groups: Scatters, prior: ShrinkagePrior) -> np.ndarray:
        """Each group's part of the cost, were its rows wholly its own."""
        sizes = groups.sizes
        shapes = invert_each(prior.clusters(groups).covariances, False)
        precisions, log_determinants = shapes
        distances = np.einsum("kij,kij->k", precisions, groups.squares)
        fit = (sizes * log_determinants + distances) / 2 - sizes * np.log(sizes)
        return fit + prior.unlikeness(*shapes) + prior.description(sizes, self.points.n_rows)


def cost_of(mixture: FittedMixture) -> float:
    """The key by which mixtures are ranked."""
    return mixture.cost


def _neighbours(groups: Scatters, prior: ShrinkagePrior) -> tuple[np.ndarray, ...]:
    """Both sides of the pairs in which one group is among the nearest to the other."""
    numbers = np.arange(len(groups.sizes))
    if len(numbers) <= _NEIGHBOURS + 1:
        return (numbers[:, None] < numbers).nonzero()
    white = groups.centers @ invert_each(prior.covariance[None], True)[0][0].T
    widths = traces(prior.clusters(groups).covariances, prior.precision)
    distances = cdist(white, white, "sqeuclidean") / (widths[:, None] + widths)
    near = np.zeros(distances.shape, bool)
    near[numbers[:, None], distances.argsort()[:, : _NEIGHBOURS + 1]] = True  # Itself, too.
    return ((near | near.T) & (numbers[:, None] < numbers)).nonzero()
