"""The default count of a table: the groups that valleys of density keep apart.

Each count scores the evidence for the valleys that it needs, less a price for each.
"""

import functools
import math

import numpy as np

from fuzzymoo.clustering.count.few_rows import gains_by_gaps, is_a_handful, is_one_category
from fuzzymoo.clustering.count.round_clusters import gains_by_agreement
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.mixture.model_selection import ModelSelection
from fuzzymoo.objectives.mixture.structure import Structure, structure_of

CLEAR_MARGIN = 3.0
"""Scores are on the scale of log-likelihoods, where this is odds of 20 to 1."""

REPLICABLE = 2 * 1.96**2
"""A new sample would refute a valley with this much evidence one time in 40. Derived: a
log-likelihood ratio E has a variance of about 2 E, so this is 1.96 standard errors from 0."""

FILLING = 1.5
"""With more components than this to a cluster, the clusters are no ellipsoids. Tuned."""

# All tuned, on the tuning tables.
_DECISIVE = 10.0  # No one valley counts for more, either way.
_FIRST_PRICE = 1.5
_LEAST_PRICE = 0.5
_HIGHEST_PRICE = 6.0
_REFUTED_WEIGHT = 3.0
_RETESTED = 3  # It bounds the time.
_OPTIMISM = 55.0  # Times dimensions over rows: what fitting and testing on the same rows adds.


def valley_scores(points: Points, least: int = 1, any_shape: bool = False) -> dict[int, float]:
    """A score for each count from 1 to a little past the best. The highest wins.

    Parameters
    ----------
    points : Points
    least : int, default 1
        The scores go at least this far.
    any_shape : bool, default False
        Whether the method can draw curved clusters.

    Returns
    -------
    dict
    """
    gains = _gains(points, any_shape)
    last_rise = np.flatnonzero(gains > 0).max(initial=-1) + 2
    most = min(max(last_rise, least) + 4, points.n_rows)
    gains = np.pad(gains, (0, most), constant_values=-_DECISIVE)[: most - 1]
    return dict(enumerate([0.0, *np.cumsum(gains).tolist()], 1))


def _gains(points: Points, any_shape: bool) -> np.ndarray:
    """What the second cluster adds to the score, then the third, and so on."""
    if points.n_rows == 1 or is_one_category(points):
        return np.full(points.n_rows - 1, _DECISIVE)
    if is_a_handful(points):
        return CLEAR_MARGIN * gains_by_gaps(points)
    structure = structure_of(points)
    if not structure.is_informative.any():
        return np.empty(0)

    by_valleys = functools.cache(lambda: _gains_by_valleys(structure))

    def n_ellipsoids() -> int:
        return 1 + int(np.cumsum([0, *by_valleys()]).argmax())

    tree = structure.tree
    if tree is None:
        return by_valleys()
    with_field = len(tree.in_a_field)
    if any_shape and with_field and structure.has_shapes(with_field, n_ellipsoids):
        scores = np.append(tree.scores, tree.scores.min())
        scores[with_field - 1] = scores.max() + _FIRST_PRICE  # A close call: it may be noise.
        return np.diff(scores)
    if structure.has_shapes(tree.count, n_ellipsoids):
        return np.diff(tree.scores) if any_shape else gains_by_agreement(tree)
    return by_valleys()


def _gains_by_valleys(structure: Structure) -> np.ndarray:
    found = structure.ellipsoids
    evidence = np.array([valley.evidence for valley in found.valleys])
    if not len(evidence):
        return evidence
    # For each dip in the mixture that the rows refute, another passes by chance.
    chance = _REFUTED_WEIGHT * math.log1p(np.count_nonzero((evidence <= 0) & (evidence > -np.inf)))
    n_rows, dimensions = found.inliers.shape
    optimism = np.clip(_OPTIMISM * dimensions / n_rows, _FIRST_PRICE, 1 + dimensions / 2)
    price = min(_LEAST_PRICE + chance + optimism, _HIGHEST_PRICE)
    first_price = _FIRST_PRICE
    if found.is_uniform:
        first_price = _HIGHEST_PRICE + price
    elif found.mixture.family.tied:  # Like components tile a flat top.
        first_price = max(price, first_price)

    if evidence[0] > first_price:
        gains = evidence - price
        gains[0] = evidence[0] - first_price
        count = 1 + int(np.count_nonzero(gains > 0))
        if pooled := _pooled_evidence(structure, count, price):
            # A second look is never clear against one more.
            return np.append(np.minimum(np.array(pooled) - price, _DECISIVE), -_FIRST_PRICE)
        return gains.clip(_LEAST_PRICE if found.are_like_blobs else -_DECISIVE, _DECISIVE)
    gains = np.maximum(evidence - first_price, -_DECISIVE)
    return _coarse_gains(structure, gains) if _is_lumpy(found) else gains


def _pooled_evidence(structure: Structure, count: int, price: float) -> list[float]:
    """The valleys of a count near `count` that holds with one ellipsoid for each cluster, if any.

    A mixture spends several components on each flat-topped group, so each test had few rows.
    """
    found = structure.ellipsoids
    tree = structure.tree
    if tree is None:
        return []
    # The least evidence that each count needs. The tree is a second witness for its own.
    needs = {tree.count: price} if count < tree.count < found.mixture.count else {}
    if found.mixture.count > FILLING * count:
        hopeful = 1 + sum(valley.evidence > _FIRST_PRICE for valley in found.valleys)
        settled = count - 1 if found.are_like_blobs else count
        for other in range(min(hopeful, count + _RETESTED), settled, -1):
            needs.setdefault(other, 2 * REPLICABLE)
    for other, needed in sorted(needs.items(), reverse=True):
        valleys = structure.valleys_between(other)
        if valleys[-1].evidence > needed:
            return [valley.evidence for valley in valleys]
    return []


def _is_lumpy(found: ModelSelection) -> bool:
    """Whether a wide table needs so many unlike components that each test has few rows."""
    mixture = found.mixture
    is_flat = found.is_uniform or mixture.family.tied
    return mixture.count >= 3 and found.inliers.shape[1] > 2 and not is_flat


def _coarse_gains(structure: Structure, gains: np.ndarray) -> np.ndarray:
    """A second look, between two and between three ellipsoids. Its answer is never clear."""
    scores = np.cumsum([0, *gains])
    for count in 2, 3:
        surest = structure.valleys_between(count)[0]
        lead = CLEAR_MARGIN * math.tanh((surest.evidence - _LEAST_PRICE) / _DECISIVE)
        if lead > 0:
            scores[count - 1] = lead
            break
    return np.diff(scores)
