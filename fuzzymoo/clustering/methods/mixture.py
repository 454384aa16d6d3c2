"""The methods whose clusters have a size or a shape, the default for tables among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method, Parameters
from fuzzymoo.common.checks import number_above
from fuzzymoo.objectives.ellipsoids.base import shaped_membership
from fuzzymoo.objectives.ellipsoids.gustafson_kessel import GathGevaEnergy, GustafsonKesselEnergy
from fuzzymoo.objectives.ellipsoids.moments import Rule
from fuzzymoo.objectives.mixture.priors import Family
from fuzzymoo.objectives.mixture.student_t import MixtureEnergy


@dataclass(frozen=True)
class _Shaped(Method):
    def rule(self, parameters: Parameters) -> Rule:
        raise NotImplementedError

    def parameters(self, problem: Any, x: np.ndarray) -> Parameters:
        return problem.parameters(x)

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        membership = shaped_membership(parameters, self.rule(parameters), prepared.rows)
        return membership.reshape(*prepared.values.shape[:-1], -1)


@dataclass(frozen=True)
class Mixture(_Shaped):
    """Heavy-tailed clusters of any size and shape. Memberships are probabilities."""

    def problem(self, prepared: Data, n_clusters: int) -> MixtureEnergy:
        return MixtureEnergy(prepared.points, n_clusters)

    def rule(self, parameters: Parameters) -> Rule:
        return Family(freedom=float(parameters["freedom"][0])).rule


@dataclass(frozen=True)
class GustafsonKessel(_Shaped):
    """Clusters of any shape and equal volume."""

    m: float = 2.0

    def __post_init__(self) -> None:
        number_above("m", self.m, 1)

    def problem(self, prepared: Data, n_clusters: int) -> Any:
        return GustafsonKesselEnergy(prepared.points, n_clusters, self.m)

    def rule(self, parameters: Parameters) -> Rule:
        return Rule(float(self.m), density=False)


@dataclass(frozen=True)
class GathGeva(GustafsonKessel):
    """Normal clusters of any shape, volume and share."""

    def problem(self, prepared: Data, n_clusters: int) -> Any:
        return GathGevaEnergy(prepared.points, n_clusters, self.m)

    def rule(self, parameters: Parameters) -> Rule:
        return Rule(float(self.m), density=True)
