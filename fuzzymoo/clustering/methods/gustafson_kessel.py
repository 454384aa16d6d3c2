"""Gustafson-Kessel and Gath-Geva, and the base of the methods whose clusters are ellipsoids."""

from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.common.checks import number_above
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.ellipsoids.gustafson_kessel import GathGevaEnergy, GustafsonKesselEnergy
from fuzzymoo.objectives.ellipsoids.moments import MembershipRule
from fuzzymoo.objectives.ellipsoids.parameters import shaped_membership


class _Shaped(Protocol):
    def parameters(self, x: np.ndarray) -> Parameters: ...


@dataclass(frozen=True)
class EllipsoidMethod(Method):
    """A method whose models hold shares and covariances beside their centres."""

    def rule(self, parameters: Parameters) -> MembershipRule:
        """How distances from these ellipsoids become memberships."""
        raise NotImplementedError

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        return cast(_Shaped, problem).parameters(x)

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        membership = shaped_membership(parameters, self.rule(parameters), prepared.rows)
        return membership.reshape(*prepared.values.shape[:-1], -1)


@dataclass(frozen=True)
class GustafsonKessel(EllipsoidMethod):
    """Clusters of any shape and equal volume.

    Parameters
    ----------
    m : float, default 2.0
        The fuzzifier, above 1.
    """

    m: float = 2.0

    def __post_init__(self) -> None:
        number_above("m", self.m, 1)

    def problem(self, prepared: Data, n_clusters: int) -> ClusteringProblem:
        return GustafsonKesselEnergy(prepared.points, n_clusters, self.m)

    def rule(self, parameters: Parameters) -> MembershipRule:
        return MembershipRule(float(self.m), density=False)


@dataclass(frozen=True)
class GathGeva(GustafsonKessel):
    """Normal clusters of any shape, volume and share.

    Parameters
    ----------
    m : float, default 2.0
        The fuzzifier, above 1.
    """

    def problem(self, prepared: Data, n_clusters: int) -> ClusteringProblem:
        return GathGevaEnergy(prepared.points, n_clusters, self.m)

    def rule(self, parameters: Parameters) -> MembershipRule:
        return MembershipRule(float(self.m), density=True)
