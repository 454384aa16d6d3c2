"""Choosing the number of clusters: by the valleys between groups, or by a validity index."""

import math
from dataclasses import replace

import numpy as np

from fuzzymoo.clustering.count.round_clusters import best_segments
from fuzzymoo.clustering.count.valleys import CLEAR_MARGIN, valley_scores
from fuzzymoo.clustering.count.verdicts import is_firm
from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.common.optimizer_registry import SWAP
from fuzzymoo.objectives.data.nearest_centers import cell_means, nearest_centers
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.validity.indices import INDICES

_USUAL_MOST = 10


def choose_count(solver: Solver, any_shape: bool = False) -> Fit:
    """Fit the count that the valleys, or the user's index, favour.

    Parameters
    ----------
    solver : Solver
    any_shape : bool, default False
        Whether the method can draw curved clusters.

    Returns
    -------
    Fit
        With its `count`.
    """
    if solver.settings.index == "valleys" or (
        solver.settings.index == "auto" and not solver.prepared.is_image
    ):
        return _by_valleys(solver, any_shape)
    return _by_index(solver)


def allowed_valleys(
    points: Points, settings: Settings, any_shape: bool = False
) -> dict[int, float]:
    """The valleys' score for each count within the user's bounds."""
    least = settings.min_clusters or 1
    most = settings.max_clusters or math.inf
    scores = valley_scores(points, least, any_shape)
    return {count: score for count, score in scores.items() if least <= count <= most}


def most_worth_trying(groups: int) -> int:
    """Where a sweep ends, if the valleys mark out this many groups."""
    return max(_USUAL_MOST, math.ceil(1.3 * groups))


def _by_valleys(solver: Solver, any_shape: bool) -> Fit:
    points = solver.prepared.points
    scores = allowed_valleys(points, solver.settings, any_shape)
    if not scores:  # Too few rows, which the problem reports.
        return solver.solve(solver.settings.min_clusters or 1)
    choice = CountChoice.of("valleys", scores, higher_is_better=True, clear_margin=CLEAR_MARGIN)
    if choice.margin < math.inf and choice.clarity == "clear" and not is_firm(points, choice.best):
        choice = replace(choice, clear_margin=math.inf)
    if choice.best == 1 and choice.runner_up is not None:
        choice = replace(choice, segments=best_segments(points, solver.settings.max_clusters))
    return replace(solver.solve(choice.best), count=choice)


def _by_index(solver: Solver) -> Fit:
    """Fit every count, and keep the best by the index."""
    settings = solver.settings
    points = solver.prepared.points
    least = settings.min_clusters or 1
    most = min(settings.max_clusters or max(_usual_end(solver), least), points.n_rows)
    if most < max(least, 2):  # No index can judge one cluster. Too few rows is an error there.
        return solver.solve(least)

    fits: dict[int, Fit] = {}
    for count in range(max(least, 2), most + 1):
        fits[count] = solver.solve(count, _warm_start(solver, fits.get(count - 1)))
    name = fits[most].problem.index if settings.index == "auto" else settings.index
    scores = {count: fit.partition.score(name) for count, fit in fits.items()}
    choice = CountChoice.of(name, scores, INDICES[name].higher_is_better)
    return replace(fits[choice.best], count=choice)


def _usual_end(solver: Solver) -> int:
    if solver.prepared.is_image:
        return _USUAL_MOST
    scores = valley_scores(solver.prepared.points)
    return most_worth_trying(max(scores, key=scores.__getitem__))


def _warm_start(solver: Solver, last: Fit | None) -> np.ndarray | None:
    """Only the swap search can leave a start behind; any other optimizer runs as it was given."""
    if last is None or solver.settings.optimizer != "auto" or last.problem.optimizer != SWAP:
        return None
    points = last.problem.sample().points
    return points.frame.leave(_one_more_center(points, last.problem.centers(last.x)))


def _one_more_center(points: Points, centers: np.ndarray) -> np.ndarray:
    """The worst cluster is split at its costliest row."""
    labels, cost, _ = nearest_centers(points, centers)
    worst = np.bincount(labels, cost).argmax()
    row = points.take(np.array([np.argmax(cost * (labels == worst))]))
    toward = np.where(np.isnan(row), centers[worst], row)
    return cell_means(points, np.vstack([centers, (toward + centers[worst]) / 2]))
