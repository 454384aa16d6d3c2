"""The default method for tables."""

from dataclasses import dataclass

from fuzzymoo.clustering.count.sweep import choose_count
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.gustafson_kessel import EllipsoidMethod
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.objectives.ellipsoids.moments import MembershipRule
from fuzzymoo.objectives.mixture.structure import has_room, structure_of
from fuzzymoo.objectives.mixture.student_t import MixtureEnergy, membership_rule
from fuzzymoo.objectives.mixture.union import UnionEnergy


@dataclass(frozen=True)
class Mixture(EllipsoidMethod):
    """Clusters of any size and shape: heavy-tailed ellipsoids, or unions of small ones.

    Memberships are probabilities. It has no settings.
    """

    def problem(self, prepared: Data, n_clusters: int) -> MixtureEnergy | UnionEnergy:
        """Unions if the groups are curved, and otherwise ellipsoids."""
        points = prepared.points
        is_shaped = has_room(points, n_clusters) and structure_of(points).has_shapes(n_clusters)
        return (UnionEnergy if is_shaped else MixtureEnergy)(points, n_clusters)

    def choose(self, solver: Solver) -> Fit:
        """Unlike other methods, it counts a ring as one cluster."""
        count = solver.settings.n_clusters
        return choose_count(solver, any_shape=True) if count == "auto" else solver.solve(count)

    def rule(self, parameters: Parameters) -> MembershipRule:
        """Student densities, tempered where spheres would be too sure."""
        return membership_rule(parameters)
