"""Methods that search for a front of compactness against separation, and keep one member."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from fuzzymoo.clustering.count.sweep import allowed_valleys, most_worth_trying
from fuzzymoo.clustering.count.valleys import CLEAR_MARGIN
from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.model import Model, numbered
from fuzzymoo.clustering.pareto_front import Front, Member, higher_is_better, required
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.clustering.specs import make_optimizer
from fuzzymoo.common.pairing import check_pairing
from fuzzymoo.objectives.data.kmeans_starts import draw_rows
from fuzzymoo.objectives.data.nearest_centers import nearest_centers, squared_distances
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.interval.movga import MOST_CENTERS, CompactnessSeparation
from fuzzymoo.objectives.validity.indices import Partition


@dataclass(frozen=True, eq=False)
class ParetoFit(Fit):
    """The fit of a front's chosen member. `objective` is its compactness."""

    objectives: CompactnessSeparation = field(kw_only=True)
    """The two-objective problem that was searched."""

    @property
    def searched(self) -> CompactnessSeparation:
        return self.objectives

    def pick(self, member: int | None = None, *, n_clusters: int | None = None) -> "ParetoFit":
        """The fit of another member, by position or by count, with no new search."""
        front = required(self.front).pick(member, n_clusters=n_clusters)
        return _fit_of(front, self.prepared, self.objectives, self.n_iter)


@dataclass(frozen=True)
class ParetoMethod(FCM):
    """One search covers every count, and a rule then chooses among the front's members."""

    image_rule: ClassVar[str] = "pbm"
    table_rule: ClassVar[str] = "pbm"
    """What `index="auto"` means. "valleys" gives the count, and Calinski-Harabasz the member."""
    moves_centers_to_data: ClassVar[bool] = True
    """Whether FCM steps do. Only then do idle centres show that there is one cluster."""

    def objectives(self, prepared: Data, most: int, least: int | None) -> CompactnessSeparation:
        """The two objectives, for counts from `least` (by default 2) to `most`."""
        raise NotImplementedError

    def resolution(self, objectives: CompactnessSeparation, is_image: bool) -> float:
        """Centres closer than this, in the frame's units, are one cluster found twice."""
        return objectives.points.spread / 10

    def score(self, partition: Partition, index: str, resolution: float) -> float:
        with np.errstate(over="ignore"):  # Centres that sit on all the rows have an infinite PBM.
            return partition.score(index)

    def problem(self, prepared: Data, n_clusters: int) -> CompactnessSeparation:  # type: ignore[override]
        return self.objectives(prepared, n_clusters, n_clusters)

    def choose(self, solver: Solver) -> ParetoFit:
        settings = solver.settings
        prepared = solver.prepared
        rule = self._rule(settings.index, prepared.is_image)
        valleys = _valleys(prepared, settings)
        least, most = _count_range(settings, valleys)
        objectives = self.objectives(prepared, max(most, 2), least if least > 1 else None)
        if settings.optimizer != "auto":
            check_pairing(objectives, make_optimizer(settings.optimizer))

        X = np.empty((0, objectives.n_var))
        generations = 1
        if min(most, objectives.max_clusters) > 1:
            start = None if settings.init is None else objectives.encode(settings.init)
            result = solver.run(objectives, start)
            X = result.pop.get("X")
            generations = result.algorithm.n_gen - 1
        may_be_one = least == 1 and (self.moves_centers_to_data or not len(X))
        front = self.front(objectives, X, prepared.is_image, rule, may_be_one)
        choice = _count_choice(front) if len(front.counts) > 1 else None
        valleys = {count: valleys[count] for count in front.counts if count in valleys}
        if rule == "valleys" and valleys:
            choice = CountChoice.of(rule, valleys, True, clear_margin=CLEAR_MARGIN)
            front = front.pick(n_clusters=choice.best)
        return replace(_fit_of(front, prepared, objectives, generations), count=choice)

    def _rule(self, index: str, is_image: bool) -> str:
        if index != "auto":
            return index
        return self.image_rule if is_image else self.table_rule

    def front(
        self,
        objectives: CompactnessSeparation,
        X: np.ndarray,
        is_image: bool,
        index: str = "auto",
        may_be_one: bool = False,
    ) -> Front:
        """The front among the solutions X, without those that have duplicate or empty clusters.

        If all have some, the result is one cluster where that may be, or else they are mended.
        """
        points = objectives.points
        one = objectives.one_cluster()
        decoded = zip(*objectives.centers(X), strict=True) if len(X) else ()
        solutions = [centers[:count] for centers, count in decoded]
        apart = self.resolution(objectives, is_image)
        sound = [each for each in solutions if _is_sound(each, points, apart)]
        if not sound:
            sound = [one] if may_be_one else [_mended(each, points) for each in solutions]

        rule = self._rule(index, is_image)
        rule = "calinski-harabasz" if rule == "valleys" else rule
        members = []
        for centers, (compactness, gain) in _undominated(sound, objectives):
            problem = objectives.at_count(len(centers))
            x = problem.join(centers)
            partition = Partition(problem, x)
            scores = {name: self.score(partition, name, apart) for name in ("xie-beni", rule)}
            model = Model(self, numbered(self.parameters(problem, x), is_image))
            members.append(Member(float(compactness), abs(float(gain)), scores, model, x))
        members.sort(key=lambda member: (member.n_clusters, member.compactness))
        return Front(tuple(members), rule, float(_objectives_of(one, objectives)[0])).pick()


def _valleys(prepared: Data, settings: Settings) -> dict[int, float]:
    """Each allowed count's score by the valleys between groups, where a fit would consult them."""
    if settings.n_clusters != "auto" or (prepared.is_image and settings.index != "valleys"):
        return {}
    return allowed_valleys(prepared.points, settings)


def _count_range(settings: Settings, valleys: dict[int, float]) -> tuple[int, int]:
    if settings.n_clusters != "auto":
        return settings.n_clusters, settings.n_clusters
    least = settings.min_clusters or 1
    groups = max(valleys, key=valleys.__getitem__, default=0)
    if groups == 1 and settings.index in ("auto", "valleys"):  # No index can judge one cluster.
        return 1, 1
    most = max(min(most_worth_trying(groups), MOST_CENTERS), least)
    return least, settings.max_clusters or most


def _fit_of(
    front: Front, prepared: Data, objectives: CompactnessSeparation, generations: int
) -> ParetoFit:
    member = front[front.chosen]
    solution = objectives.at_count(member.n_clusters), member.x, member.compactness, generations
    return ParetoFit(member.model.method, prepared, *solution, front=front, objectives=objectives)


def _count_choice(front: Front) -> CountChoice:
    """The deciding index at each count's best member."""
    index, scores = front.judged(list(range(len(front))))
    by_count = {count: scores[front.best(count)] for count in front.counts}
    best = front[front.chosen].n_clusters
    second = front.best_among([at for at, member in enumerate(front) if member.n_clusters != best])
    return CountChoice(index, by_count, higher_is_better(index), best, front[second].n_clusters)


def _objectives_of(centers: np.ndarray, objectives: CompactnessSeparation) -> np.ndarray:
    return objectives.objectives(centers[None], np.array([len(centers)]))[0]


def _undominated(
    solutions: list[np.ndarray], objectives: CompactnessSeparation
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The solutions that no other beats, once each, with their objectives."""
    from pymoo.util.nds.non_dominated_sorting import find_non_dominated

    F = np.array([_objectives_of(centers, objectives) for centers in solutions])
    # Rounded, since the order of a solution's centres changes the last digits.
    distinct = np.unique((F / (abs(F).max(axis=0) + 1e-300)).round(9), axis=0, return_index=True)[1]
    return [(solutions[at], F[at]) for at in distinct[find_non_dominated(F[distinct])]]


def _is_sound(centers: np.ndarray, points: Points, apart: float) -> bool:
    gaps = squared_distances(centers, centers) + np.diag(np.full(len(centers), np.inf))
    return gaps.min() >= apart**2 and not len(_empty_clusters(centers, points))


def _empty_clusters(centers: np.ndarray, points: Points) -> np.ndarray:
    sizes = np.bincount(nearest_centers(points, centers).labels, minlength=len(centers))
    return np.flatnonzero(sizes == 0)


def _mended(centers: np.ndarray, points: Points) -> np.ndarray:
    """Each centre that is nearest to no row moves to a row that is far from every centre."""
    centers = centers.copy()
    rng = np.random.default_rng(0)
    for _ in range(10 * len(centers)):
        if not len(empty := _empty_clusters(centers, points)):
            return centers
        centers[empty[0]] = draw_rows(points, nearest_centers(points, centers).cost, 1, rng)[0]
    raise ValueError(f"this method can't tell {len(centers)} clusters apart here: ask for fewer")
