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

_CRISP = 1.05  # Below this m, FCM is all but k-means, whose centres never merge.
_SAME_CENTRE = 1.005  # Tuned: the cost at the second nearest centre over that at the nearest.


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

    def revised(self, fit: Fit) -> Self | None:
        """Halve m - 1: an m that keeps two centres apart may still merge some of sixteen."""
        if self.m != "auto" or fit.prepared.is_image or fit.front is not None:
            return None
        if fit.problem.m < _CRISP or not _merged_clusters(fit):
            return None
        return replace(self, m=(1 + fit.problem.m) / 2)

    def review(self, fit: Fit) -> None:
        warn_if_collapsed(fit)


def _merged_clusters(fit: Fit) -> int:
    """Centres have merged if a cluster's rows are as near to another centre as to their own."""
    problem = fit.problem.sample()
    labels, cost, second_cost = nearest_centers(problem.points, problem.centers(fit.x))
    own = np.bincount(labels, cost, problem.n_clusters)
    other = np.bincount(labels, second_cost, problem.n_clusters)
    return int(np.count_nonzero((other <= _SAME_CENTRE * own) & (own > 0)))


def warn_if_collapsed(fit: Fit) -> None:
    """Give a `CollapseWarning` if some of a fit's clusters share their centre."""
    problem = fit.problem
    if merged := _merged_clusters(fit):
        warnings.warn(
            f"the fit has collapsed: {merged} of the {problem.n_clusters} clusters share their "
            f"centre with another at m={problem.m:.3g}. Use a smaller m, or fewer clusters.",
            CollapseWarning,
            stacklevel=2,
        )
