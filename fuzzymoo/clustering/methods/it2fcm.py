"""Interval type-2 fuzzy c-means, from a plain start or from a particle swarm's."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.fcm import FCM, warn_if_collapsed
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.common.checks import number_above
from fuzzymoo.objectives.fcm.it2fcm import SwarmType2Energy, Type2Energy, type2_membership
from fuzzymoo.objectives.fcm.kernel import Assignment


@dataclass(frozen=True)
class IT2FCM(Method):
    """A membership is the interval between its values at `m1` and `m2`; `m` weights the means."""

    m1: float = 1.5
    m2: float = 3.0
    m: float = 2.0

    energy: ClassVar[type[Type2Energy]] = Type2Energy

    def __post_init__(self) -> None:
        number_above("m1", self.m1, 1)
        number_above("m2", self.m2, 1)
        number_above("m", self.m, 1)

    def problem(self, prepared: Data, n_clusters: int) -> Type2Energy:
        return self.energy(prepared.points, n_clusters, self.m1, self.m2, self.m)

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        shares = type2_membership(prepared.rows, parameters["centers"], self.m1, self.m2)
        return shares.reshape(*prepared.values.shape[:-1], -1)

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        if fuzzy:
            return super().assign(parameters, prepared, fuzzy)
        return FCM(self.m).assign(parameters, prepared, fuzzy)

    def review(self, fit: Fit) -> None:
        warn_if_collapsed(fit)


@dataclass(frozen=True)
class SwarmIT2FCM(IT2FCM):
    """PSO-IT2FCM: the same objective, for which `optimizer="auto"` is "pso+alternating"."""

    energy = SwarmType2Energy
