"""Choosing the number of clusters: fit each count, and keep the best by a validity index."""

from dataclasses import replace

import numpy as np

from fuzzymoo.clustering.indices import INDICES
from fuzzymoo.clustering.solver import CountChoice, Fit, Solver

_USUAL_MOST = 10


def choose_count(solver: Solver) -> Fit:
    settings, distinct = solver.settings, solver.prepared.points.n_rows
    least = settings.min_clusters or 1
    most = min(settings.max_clusters or max(_USUAL_MOST, least), distinct)
    if most < max(least, 2):  # No index can judge one cluster. Too few rows is an error there.
        return solver.solve(least)

    fits = {count: solver.solve(count) for count in range(max(least, 2), most + 1)}
    name = fits[most].problem.index if settings.index == "auto" else settings.index
    index = INDICES[name]
    scores = {count: fit.partition.score(name) for count, fit in fits.items()}
    sign = -1 if index.higher_is_better else 1
    best, *others = sorted(
        scores, key=lambda count: np.nan_to_num(sign * scores[count], nan=np.inf)
    )
    choice = CountChoice(name, scores, index.higher_is_better, best, next(iter(others), None))
    return replace(fits[best], count=choice)
