"""Fuzzy c-means, and the base of the methods that are FCM on other features."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.common.checks import number_above
from fuzzymoo.objectives.data.nearest_centers import nearest_centers
from fuzzymoo.objectives.fcm.energy import FCMEnergy, safe_fuzzifier
from fuzzymoo.objectives.fcm.kernel import Assignment, fcm_assign


class CollapseWarning(UserWarning):
    """Two clusters have the same centre, so there are fewer than were asked for."""


@dataclass(frozen=True)
class FCM(Method):
    """`m="auto"` is 2, or less on data with many features, where 2 would merge the centres."""

    m: Any = "auto"

    def __post_init__(self) -> None:
        if self.m != "auto":
            number_above("m", self.m, 1)

    def calibrate(self, data: Data) -> Self:
        if self.m != "auto":
            return self
        return replace(self, m=2.0 if data.is_image else safe_fuzzifier(data.points))

    def problem(self, prepared: Data, n_clusters: int) -> FCMEnergy:
        return FCMEnergy(prepared.points, n_clusters, self.m)

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        return self._nearest(parameters, prepared, True).membership

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        return self._nearest(parameters, prepared, fuzzy)

    def _nearest(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        labels, membership = fcm_assign(prepared.rows, parameters["centers"], self.m, fuzzy)
        grid = prepared.values.shape[:-1]
        return Assignment(labels.reshape(grid), membership.reshape(*grid, membership.shape[1]))

    def review(self, fit: Fit) -> None:
        warn_if_collapsed(fit)


def warn_if_collapsed(fit: Fit) -> None:
    """Centres have merged if a cluster's rows are as near to another centre as to their own."""
    problem = fit.problem.sample()
    labels, cost, second_cost = nearest_centers(problem.points, problem.centers(fit.x))
    own, other = (np.bincount(labels, each, problem.n_clusters) for each in (cost, second_cost))
    if merged := np.count_nonzero((other <= 1.005 * own) & (own > 0)):
        warnings.warn(
            f"the fit has collapsed: {merged} of the {problem.n_clusters} clusters share their "
            f"centre with another at m={problem.m:.3g}. Use a smaller m, or fewer clusters.",
            CollapseWarning,
            stacklevel=2,
        )
