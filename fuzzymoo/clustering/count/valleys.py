"""The default count of a table: the groups that valleys of density keep apart.

Each count scores the evidence for the valleys that it needs, less a price for each.
"""

import functools
import math

import numpy as np

from fuzzymoo.clustering.count.round_clusters import gains_by_agreement
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.mixture.model_selection import MOST_COMPONENTS, ModelSelection
from fuzzymoo.objectives.mixture.structure import Structure, has_room, structure_of
from fuzzymoo.objectives.shapes.cluster_tree import FEW_DIMENSIONS
from fuzzymoo.objectives.shapes.thin_field import STEP

CLEAR_MARGIN = 3.0
"""Scores are on the scale of log-likelihoods, where this is odds of 20 to 1."""

# Derived: a log-likelihood ratio E has a variance of about 2 E. Above this, it is 1.96 standard
# errors from 0, so a new sample would refute the valley one time in 40.
_REPLICABLE = 2 * 1.96**2

# All tuned, on the tuning tables.
_DECISIVE = 10.0  # No one valley counts for more, either way.
_FIRST_PRICE = 1.5
_LEAST_PRICE = 0.5
_HIGHEST_PRICE = 6.0
_REFUTED_WEIGHT = 3.0
_FILLING = 1.5  # Components to a cluster, above which the clusters are no ellipsoids.
_OPTIMISM = 55.0  # Times dimensions over rows: what fitting and testing on the same rows adds.
_FEW_VALUES = 16
_SCALE = 5  # So many even steps are a rating, as from 1 to 5.
_OFTEN = 10  # So many repeats of a value are no accident.
_FEW_ROWS = 9
_WIDE_GAP = 3.0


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


def is_firm(points: Points, count: int) -> bool:
    """Whether a count would hold in a new sample, and in the very clusters that are returned.

    The scores come from a mixture that may have more components, fitted to these rows alone.

    Parameters
    ----------
    points : Points
    count : int

    Returns
    -------
    bool
    """
    if points.n_rows <= _FEW_VALUES:  # They are counted by their gaps or their repeats.
        return True
    structure = structure_of(points)
    if not structure.is_informative.any():
        return True
    if structure.tree is not None and structure.has_shapes(count):
        return count == structure.tree.count
    found = structure.ellipsoids
    if found.inliers.shape[1] > FEW_DIMENSIONS and found.mixture.count > _FILLING * count:
        return False  # The tests are weak in many dimensions, so a lumpy cluster may well be two.
    valleys = found.valleys[: count - 1]
    if 1 < count != found.mixture.count:
        valleys += structure.valleys_between(count)
    return all(valley.evidence > _REPLICABLE for valley in valleys)


def cuts_a_continuum(points: Points, count: int) -> bool:
    """Whether `count` clusters could only be segments of rows that no valley parts.

    Parameters
    ----------
    points : Points
    count : int

    Returns
    -------
    bool
        False also if BIC finds just so many components of like widths: groups that overlap.
    """
    if count == 1 or points.n_rows <= _FEW_VALUES or not has_room(points, count):
        return False
    structure = structure_of(points)
    if count > MOST_COMPONENTS or structure.has_shapes(count):
        return False
    structure.start(count)
    if structure.for_ellipsoids().search_passes == 0:  # Its valleys were too plain to need one.
        return False
    if np.cumsum([0, *_gains(points, any_shape=True)]).argmax() > 0:
        return False
    mixture = structure.ellipsoids.mixture
    widths = np.sqrt(np.diagonal(mixture.clusters.covariances, axis1=1, axis2=2))
    return mixture.count != count or bool((widths.max(axis=0) > STEP * widths.min(axis=0)).any())


def _gains(points: Points, any_shape: bool) -> np.ndarray:
    """What the second cluster adds to the score, then the third, and so on."""
    if points.n_rows == 1:
        return np.empty(0)
    if _is_one_category(points):
        return np.full(points.n_rows - 1, _DECISIVE)
    if points.n_rows <= _FEW_ROWS and points.weights.min() > 0.1 and not _are_repeated(points):
        return _gains_by_gaps(points)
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


def _are_repeated(points: Points) -> bool:
    """Whether every row occurs often, and none is a rarity beside the others."""
    repeats = points.weights.min() * points.frame.heaviest
    is_even = points.weights.min() > points.total_weight / points.n_rows / 10
    return bool(is_even and repeats >= min(points.n_rows, _OFTEN))


def _is_one_category(points: Points) -> bool:
    """Whether the rows are a few exact values, and not a scale or the combinations of several."""
    if points.n_rows > _FEW_VALUES or not _are_repeated(points):
        return False
    levels = [np.unique(column) for column in points.take().T]
    is_scale = any(len(each) >= _SCALE and np.allclose(np.diff(each, 2), 0) for each in levels)
    return not is_scale and points.n_rows <= 1 + sum(len(each) - 1 for each in levels)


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
        if (finer := _recounted(structure, count, evidence, price)) > count:
            # A second look is never clear against one more.
            pooled = np.array([valley.evidence for valley in structure.valleys_between(finer)])
            return np.append(np.minimum(pooled - price, _DECISIVE), -_FIRST_PRICE)
        return gains.clip(_LEAST_PRICE if found.are_like_blobs else -_DECISIVE, _DECISIVE)
    gains = np.maximum(evidence - first_price, -_DECISIVE)
    return _coarse_gains(structure, gains) if _is_lumpy(found) else gains


def _recounted(structure: Structure, count: int, evidence: np.ndarray, price: float) -> int:
    """The count once doubtful valleys are tested again, with one ellipsoid for each cluster.

    A mixture spends several components on each flat-topped group, so each test had few rows.
    """
    found = structure.ellipsoids
    tree = structure.tree
    if tree is None:
        return count
    is_hinted = count < tree.count < found.mixture.count
    if is_hinted and structure.valleys_between(tree.count)[-1].evidence > price:
        return tree.count
    while found.mixture.count > _FILLING * count and evidence[count - 1] > _FIRST_PRICE:
        if structure.valleys_between(count + 1)[-1].evidence <= 2 * _REPLICABLE:
            break
        count += 1
    return count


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


def _gains_by_gaps(points: Points) -> np.ndarray:
    """A handful of rows has no density. Its groups lie three times as far apart as their rows."""
    from scipy.cluster.hierarchy import linkage

    if points.n_rows < 3:
        return np.full(points.n_rows - 1, -_FIRST_PRICE)
    rows = points.take()
    gaps = linkage(np.where(np.isnan(rows), points.mean, rows))[::-1, 2] + 1e-12
    scores = CLEAR_MARGIN * np.log(gaps[:-1] / gaps[1:] / _WIDE_GAP)[: (points.n_rows - 1) // 2]
    # Any wide gap refutes one cluster, so the runner-up is then another partition.
    return np.diff(scores, prepend=-max(scores.max(), 0))
