"""A sample's rows in a given number of groups: where the default method starts."""

from typing import NamedTuple

import numpy as np

from fuzzymoo.objectives.ellipsoids.scatter_matrices import Scatters
from fuzzymoo.objectives.mixture.agglomerative_em import FittedMixture, cost_of
from fuzzymoo.objectives.mixture.model_selection import SURE, ModelSelection
from fuzzymoo.objectives.mixture.priors import Family

# All tuned.
_FREEDOMS = 32.0, 8.0, 2.5  # All but normal tails, the usual ones, and very heavy ones.
_TRIES = 4
_STEPS = 8
_INSIDE = 0.01  # A row with less membership than this belongs to the background.


class Start(NamedTuple):
    """A sample's rows in groups, from which a fit begins."""

    labels: np.ndarray
    """-1 for outliers."""
    mixture: FittedMixture
    passes: int
    """The passes over the sample that finding them took."""


def split(found: ModelSelection, count: int) -> Start:
    """Put a sample's rows in groups, and choose the family that fits them.

    k-means finds most groups that lie apart, so the search through every count is made only for
    the rest.

    Parameters
    ----------
    found : ModelSelection
    count : int

    Returns
    -------
    Start
    """
    before = found.em.passes - found.search_passes
    quick = _in_best_family(found, _k_means(found, count))
    is_plain = _is_plain(found, quick)
    best = _with_best_tails(found, quick if is_plain else _from_the_search(found, count, quick))
    membership = found.em.membership(best)
    labels = np.where(membership.sum(axis=1) > _INSIDE, membership.argmax(axis=1), -1)
    # The search is charged if it was used, whether it ran just now or for an earlier count.
    passes = found.em.passes - before - (found.search_passes if is_plain else 0)
    return Start(labels, best, passes)


def _k_means(found: ModelSelection, count: int) -> Scatters:
    return found.k_means(count, np.random.default_rng(0), _TRIES)


def _is_plain(found: ModelSelection, mixture: FittedMixture) -> bool:
    """Whether sure valleys part the components, none is an outlier, and none holds two groups."""
    if mixture.groups.sizes.min() < found.em.fewest:
        return False
    if any(valley.evidence <= SURE for valley in found.valleys_of(mixture)):
        return False
    finer = _k_means(found, mixture.count + 1)
    return found.em.settle(finer, mixture.family, 4, to_beat=mixture.cost).cost > mixture.cost


def _from_the_search(found: ModelSelection, count: int, rival: FittedMixture) -> FittedMixture:
    if count > found.mixture.count:
        return rival
    groups = Scatters.of_labels(found.inliers, found.between_valleys(count), count)
    mixture = _in_best_family(found, groups)
    # Likelihood alone would sooner split a large, lopsided group than keep two small ones apart.
    is_settled = sum(valley.evidence > SURE for valley in found.valleys) == count - 1
    return mixture if is_settled else min(mixture, rival, key=cost_of)


def _in_best_family(found: ModelSelection, start: Scatters) -> FittedMixture:
    free = found.em.settle(start, Family(), _STEPS)
    tied = found.em.settle(start, Family(tied=True), _STEPS, to_beat=free.cost)
    return min(free, tied, key=cost_of)


def _with_best_tails(found: ModelSelection, mixture: FittedMixture) -> FittedMixture:
    """The tails are made heavier for as long as that lowers the cost."""
    lightest, *others = (mixture.family._replace(freedom=freedom) for freedom in _FREEDOMS)
    best = found.em.settle(mixture.groups, lightest, _STEPS)
    for family in others:
        heavier = found.em.settle(mixture.groups, family, _STEPS, to_beat=best.cost)
        if heavier.cost > best.cost:
            break
        best = heavier
    return best
