"""Fuzzy c-means on values that have first become fuzzy sets."""

import dataclasses
import functools
import warnings
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment
from fuzzymoo.objectives.interval.fuzzy_sets import (
    FuzzySets,
    IntuitionisticSets,
    MembershipIntervals,
    SetParameters,
    ValueRange,
)
from fuzzymoo.objectives.interval.ivfcm import FuzzifiedEnergy, FuzzifiedPoints


class FoldWarning(UserWarning):
    """The Gaussian membership gives values on either side of its peak the same fuzzy set."""


@dataclass(frozen=True, eq=False)
class FuzzifiedData(Data):
    """The coordinates of the `sets` of the data `source`, on the same grid."""

    source: Data = field(kw_only=True)
    sets: FuzzySets = field(kw_only=True)

    @functools.cached_property
    def points(self) -> FuzzifiedPoints:
        return FuzzifiedPoints(self.source.points, self.sets)


@dataclass(frozen=True)
class FuzzifiedFCM(SetParameters, FCM):
    """A model holds each cluster's prototype, a fuzzy set for each column, as "sets"."""

    kind: ClassVar[type[FuzzySets]]

    def __post_init__(self) -> None:
        FCM.__post_init__(self)
        SetParameters.__post_init__(self)

    @property
    def set_parameters(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(SetParameters)}

    def sets(self) -> FuzzySets:
        return self.kind(self)

    def calibrate(self, data: Data) -> Self:
        method = super().calibrate(data)
        if self.value_range is not None:
            if (found := data.values.shape[-1]) != self.low.size != 1:
                raise ValueError(f"value_range has {self.low.size} columns, not {found}")
            return method
        return replace(method, value_range=self._range_of(data))

    def _range_of(self, data: Data) -> ValueRange:
        """One range for all of an image's channels, or one for each of a table's columns."""
        box = data.points.frame
        if data.is_image:
            return float(box.low.min()), float(box.high.max())
        return tuple(box.low.tolist()), tuple(box.high.tolist())

    def prepare(self, data: Data) -> FuzzifiedData:
        sets = self.sets()
        coordinates = sets.coordinates(data.rows).reshape(*data.values.shape[:-1], -1)
        return FuzzifiedData(coordinates, data.weights, data.spacing, source=data, sets=sets)

    def problem(self, prepared: Data, n_clusters: int) -> FuzzifiedEnergy:
        assert isinstance(prepared, FuzzifiedData)
        return FuzzifiedEnergy(prepared.points, n_clusters, self.m)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        assert isinstance(problem, FuzzifiedEnergy)
        sets = problem.fuzzified.sets.lift(problem.prototypes(x))
        return {"centers": problem.decode(x), "sets": sets}

    def _nearest(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        prototypes = {"centers": self.sets().project(parameters["sets"])}
        return super()._nearest(prototypes, prepared, fuzzy)

    def review(self, fit: Fit) -> None:
        super().review(fit)
        if self.shape == "gaussian" and self._is_folded(fit):
            peak = ", ".join(f"{value:.4g}" for value in np.ravel(self.values(np.array(self.g))))
            warnings.warn(
                f"the Gaussian membership can't tell values below {peak} from those as far above "
                "it, and the data has both: shape=ramp keeps them apart",
                FoldWarning,
                stacklevel=2,
            )

    def _is_folded(self, fit: Fit) -> bool:
        assert isinstance(fit.problem, FuzzifiedEnergy)
        box = fit.problem.fuzzified.source.frame
        return bool(((self.levels(box.low) < self.g) & (self.g < self.levels(box.high))).any())


@dataclass(frozen=True)
class IVFCM(FuzzifiedFCM):
    """FCM on intervals: here each value's interval of membership."""

    kind = MembershipIntervals


@dataclass(frozen=True)
class XuWuIFCM(FuzzifiedFCM):
    """Xu and Wu's intuitionistic FCM, on membership, non-membership and hesitation."""

    kind = IntuitionisticSets
