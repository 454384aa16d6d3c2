"""The default method for tables."""

from dataclasses import dataclass

from fuzzymoo.clustering.count.sweep import choose_count
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.gustafson_kessel import EllipsoidMethod
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.objectives.ellipsoids.moments import MembershipRule
from fuzzymoo.objectives.mixture.structure import structure_of
from fuzzymoo.objectives.mixture.student_t import MixtureEnergy, membership_rule
from fuzzymoo.objectives.mixture.union import UnionEnergy


@dataclass(frozen=True)
class Mixture(EllipsoidMethod):
    """Heavy-tailed clusters of any size and shape. Memberships are probabilities."""

    def problem(self, prepared: Data, n_clusters: int) -> MixtureEnergy | UnionEnergy:
        points = prepared.points
        is_shaped = points.n_rows >= 3 * n_clusters and structure_of(points).has_shapes(n_clusters)
        return (UnionEnergy if is_shaped else MixtureEnergy)(points, n_clusters)

    def choose(self, solver: Solver) -> Fit:
        count = solver.settings.n_clusters
        return choose_count(solver, any_shape=True) if count == "auto" else solver.solve(count)

    def rule(self, parameters: Parameters) -> MembershipRule:
        return membership_rule(parameters)
