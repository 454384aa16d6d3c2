"""The default count of a table: groups that valleys of density keep apart.

Each count scores the evidence for the valleys that it needs, less a price for each. Where valleys
are in doubt, the bend in the k-means error has a say too.
"""

import functools
import math

import numpy as np

from fuzzymoo.clustering.count.round_clusters import gains_by_agreement
from fuzzymoo.objectives.data.nearest_centers import cell_means, nearest_centers
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.mixture.model_selection import SURE, ModelSelection
from fuzzymoo.objectives.mixture.structure import Structure, structure_of
from fuzzymoo.optimizers.running import run
from fuzzymoo.optimizers.swap import SwapSearch

CLEAR_MARGIN = 3.0
"""Scores are on the scale of log-likelihoods, where this is odds of 20 to 1."""

_PRICE, _FIRST_PRICE, _UNIFORM_PRICE = 2.0, 1.5, 6.0
_COARSE_PRICE = 0.5
_REFUTED = -1.5  # A valley with less evidence than this isn't there.
_DECISIVE = 10.0  # No one valley counts for more, either way.
_BEND_WEIGHT, _LEAST_BEND = 20.0, 0.15  # Smaller bends occur by chance.
_REACH = 8  # How far the bend can move the count.
_UNEVEN = 4.0  # The largest share over the median one.
_FEW_VALUES, _FEW_ROWS = 16, 9


def valley_scores(points: Points, least: int = 1, any_shape: bool = False) -> dict[int, float]:
    """A score for each count from 1 to a little past the best and `least`. The highest wins."""
    gains = _gains(points, any_shape)
    last_rise = np.flatnonzero(gains > 0).max(initial=-1) + 2
    most = min(max(last_rise, least) + 4, points.n_rows)
    gains = np.pad(gains, (0, most), constant_values=-_DECISIVE)[: most - 1]
    return dict(enumerate([0.0, *np.cumsum(gains).tolist()], 1))


def _gains(points: Points, any_shape: bool) -> np.ndarray:
    """What the second cluster adds to the score, then the third, and so on."""
    if points.n_rows == 1:
        return np.empty(0)
    repeats = points.weights.min() * points.frame.heaviest
    is_spread_out = points.weights.min() > points.total_weight / points.n_rows / 10
    if (
        points.n_rows <= _FEW_VALUES
        and repeats >= min(points.n_rows, 10)
        and is_spread_out
        and _is_one_category(points)
    ):
        return np.full(points.n_rows - 1, _DECISIVE)  # Each value is a cluster with no spread.
    if points.n_rows <= _FEW_ROWS and points.weights.min() > 0.1:
        return _gains_by_gaps(points)

    structure = structure_of(points)
    if not structure.is_informative.any():
        return np.empty(0)
    by_valleys = functools.cache(lambda: _gains_by_valleys(structure))

    def n_ellipsoids() -> int:
        return 1 + int(np.cumsum([0, *by_valleys()]).argmax())

    tree = structure.tree
    if tree is not None and structure.has_shapes(tree.count, n_ellipsoids):
        return np.diff(tree.scores) if any_shape else gains_by_agreement(tree)
    return by_valleys()


def _is_one_category(points: Points) -> bool:
    """Whether the rows are too few to be the combinations of independent columns' values."""
    levels = [len(np.unique(column)) for column in points.take().T]
    return points.n_rows <= 1 + sum(levels) - len(levels)


def _gains_by_valleys(structure: Structure) -> np.ndarray:
    found = structure.ellipsoids
    evidence = np.array([valley.evidence for valley in found.valleys])
    chance = _price_of_chance(evidence)
    first_price = _UNIFORM_PRICE + chance if found.is_uniform else _FIRST_PRICE
    if not len(evidence) or evidence[0] <= first_price:
        gains = np.maximum(evidence - first_price, -_DECISIVE)
        is_lumpy = found.mixture.count > 3 and found.inliers.shape[1] > 2 and not found.is_uniform
        return _coarse_gains(structure, gains) if is_lumpy else gains

    fewest, most = _doubtful_counts(found, evidence, chance)
    evidence, doubtful = np.append(evidence, np.full(most, -np.inf)), slice(fewest - 1, most - 1)
    evidence[doubtful] = evidence[doubtful].clip(0)
    gains = np.clip(evidence - _PRICE - chance, -_DECISIVE, _DECISIVE)
    gains[0] = min(evidence[0] - first_price, _DECISIVE)
    if fewest < most:
        bends = np.maximum(_bends(found.inliers, fewest, most), _LEAST_BEND)
        gains[doubtful] += _BEND_WEIGHT * np.diff(bends)
    return gains


def _coarse_gains(structure: Structure, gains: np.ndarray) -> np.ndarray:
    """A second look, between two or three ellipsoids: many small ones each test few rows."""
    scores = np.cumsum([0, *gains])
    for count in 2, 3:
        mixture = structure.start(count).mixture
        surest = structure.for_ellipsoids().valleys_of(mixture)[0].evidence
        scores[count - 1] = max(scores[count - 1], min(surest - _COARSE_PRICE, _PRICE))
    return np.diff(scores)


def _price_of_chance(evidence: np.ndarray) -> float:
    """Of many false valleys, one will look real. About half of them have no evidence at all."""
    weak, refuted = (int(np.sum(evidence <= level)) for level in (SURE, 0))
    return math.log(1 + min(weak, 2 + 2 * refuted))


def _doubtful_counts(found: ModelSelection, evidence: np.ndarray, chance: float) -> tuple[int, int]:
    """The least and the greatest count that the valleys leave open."""
    levels = SURE + chance, _PRICE + chance, _REFUTED
    sure, likely, possible = (1 + int(np.sum(evidence > level)) for level in levels)
    most = found.mixture.count if found.mixture.family.tied else possible
    shares = found.mixture.clusters.shares
    is_even = shares.max() < _UNEVEN * np.median(shares)  # Or the bend would split the largest.
    if is_even and np.any((evidence > 0) & (evidence <= SURE)):  # Some groups may be hidden.
        most = max(most, int(1.4 * possible) + 1)
    if found.inliers.shape[1] == 1:  # On a line, no group can hide.
        most = likely
    return max(sure, likely - _REACH, 2), min(most, likely + _REACH, len(found.inliers) // 2)


def _gains_by_gaps(points: Points) -> np.ndarray:
    """A handful of rows has no density. Its groups lie three times as far apart as their rows."""
    from scipy.cluster.hierarchy import linkage

    if points.n_rows < 3:
        return np.full(points.n_rows - 1, -_PRICE)
    rows = points.take()
    gaps = linkage(np.where(np.isnan(rows), points.mean, rows))[::-1, 2] + 1e-12
    scores = CLEAR_MARGIN * np.log(gaps[:-1] / gaps[1:] / 3)
    scores = scores[: (points.n_rows - 1) // 2]
    # Any wide gap refutes one cluster, so the runner-up is then another partition.
    return np.diff(scores, prepend=-max(scores.max(), 0))


def _bends(rows: np.ndarray, fewest: int, most: int) -> np.ndarray:
    """How sharply the k-means error W levels off at each count, from `fewest` to `most`.

    Rows with no groups have W = c^(-2/d), a straight line on logarithmic axes. The bend is the
    logarithm of the slope before a count over the slope after it (after Krzanowski and Lai, 1988).
    """
    spreads = rows.std(axis=0)
    if spreads.max() > 10 * spreads.min() > 0:  # The columns have different units.
        rows = rows / spreads
    points, counts = Points(rows, np.ones(len(rows))), np.arange(fewest - 1, most + 2)
    errors, centers = list[float](), points.mean[None]
    for count in counts:
        problem = FCMEnergy(points, int(count), m=1.2)
        start = problem.join(one_more_center(points, centers)) if errors else None
        centers = problem.centers(run(problem, SwapSearch(patience=2, tol=1e-3), 0, None, start).X)
        errors.append(math.log(nearest_centers(points, cell_means(points, centers)).cost.sum()))
    slopes = -np.diff(errors) / np.diff(np.log(counts))
    return -np.diff(np.log(np.maximum(slopes, 1e-3)))


def one_more_center(points: Points, centers: np.ndarray) -> np.ndarray:
    """A warm start for the next count: the worst cluster is split at its costliest row."""
    labels, cost, _ = nearest_centers(points, centers)
    worst = np.bincount(labels, cost).argmax()
    row = points.take(np.array([np.argmax(cost * (labels == worst))]))
    toward = np.where(np.isnan(row), centers[worst], row)
    return cell_means(points, np.vstack([centers, (toward + centers[worst]) / 2]))
