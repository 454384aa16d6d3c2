"""The default method for tables."""

from dataclasses import dataclass, replace

from fuzzymoo.clustering.count.round_clusters import segment_centers
from fuzzymoo.clustering.count.sweep import choose_count
from fuzzymoo.clustering.count.verdicts import cuts_a_continuum
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.methods.gustafson_kessel import EllipsoidMethod
from fuzzymoo.clustering.methods.latent_classes import LatentClasses, questions_of
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.common.optimizer_registry import ALTERNATING
from fuzzymoo.objectives.ellipsoids.moments import MembershipRule
from fuzzymoo.objectives.mixture.structure import has_room, structure_of
from fuzzymoo.objectives.mixture.student_t import MixtureEnergy, membership_rule
from fuzzymoo.objectives.mixture.union import UnionEnergy


@dataclass(frozen=True)
class Mixture(EllipsoidMethod):
    """Clusters of any size and shape: heavy-tailed ellipsoids, or unions of small ones.

    Memberships are probabilities.

    Parameters
    ----------
    strict : bool, default False
        Whether to fit a mixture to any table. Otherwise yes/no columns get latent classes, and a
        continuum that must be cut gets FCM. The model's `method` says which was used.
    """

    strict: bool = False

    def problem(self, prepared: Data, n_clusters: int) -> MixtureEnergy | UnionEnergy:
        """Unions if the groups are curved, and otherwise ellipsoids."""
        points = prepared.points
        is_shaped = has_room(points, n_clusters) and structure_of(points).has_shapes(n_clusters)
        return (UnionEnergy if is_shaped else MixtureEnergy)(points, n_clusters)

    def choose(self, solver: Solver) -> Fit:
        """Unlike other methods, it counts a ring as one cluster."""
        settings = solver.settings
        points = solver.prepared.points
        is_free = not self.strict and settings.init is None
        if is_free and (questions := questions_of(points)):
            classes = LatentClasses(questions)
            return classes.choose(Solver(classes, solver.prepared, _seeded(settings)))
        if settings.n_clusters != "auto":
            count = settings.n_clusters
            is_cut = is_free and cuts_a_continuum(points, count)
            return _segments(solver, count) if is_cut else solver.solve(count)
        fit = choose_count(solver, any_shape=True)
        if is_free and settings.min_clusters and cuts_a_continuum(points, fit.problem.n_clusters):
            return replace(_segments(solver, fit.problem.n_clusters), count=fit.count)
        return fit

    def rule(self, parameters: Parameters) -> MembershipRule:
        """Student densities, tempered where spheres would be too sure."""
        return membership_rule(parameters)


def _seeded(settings: Settings) -> Settings:
    """The default gives one answer with no seed, whichever method it hands over to."""
    return replace(settings, random_state=0) if settings.random_state is None else settings


def _segments(solver: Solver, count: int) -> Fit:
    """Compact pieces of a continuum. Likelihood would spend them on its heaps and its tails."""
    data = solver.prepared
    settings = solver.settings
    if settings.optimizer == "auto":
        settings = replace(settings, optimizer=ALTERNATING)
    start = segment_centers(data.points, count)
    method: FCM | None = FCM().calibrate(data)
    while method is not None:
        fit = Solver(method, data, settings).solve(count, start)
        method = FCM().revised(fit)
    return fit
