"""The default method for tables."""

from dataclasses import dataclass

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.gustafson_kessel import EllipsoidMethod
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.objectives.ellipsoids.moments import MembershipRule
from fuzzymoo.objectives.mixture.priors import Family
from fuzzymoo.objectives.mixture.student_t import MixtureEnergy


@dataclass(frozen=True)
class Mixture(EllipsoidMethod):
    """Heavy-tailed clusters of any size and shape. Memberships are probabilities."""

    def problem(self, prepared: Data, n_clusters: int) -> MixtureEnergy:
        return MixtureEnergy(prepared.points, n_clusters)

    def rule(self, parameters: Parameters) -> MembershipRule:
        return Family(freedom=float(parameters["freedom"][0])).rule
