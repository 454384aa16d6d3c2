"""What `regions`, `texture` and `defects` share: FCM on coordinates of an image's parts."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, cast

import numpy as np

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.fcm import CollapseWarning
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.clustering.specs import make_optimizer
from fuzzymoo.common.optimizer_registry import ALTERNATING
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.fcm.kernel import fcm_assign
from fuzzymoo.optimizers.settings import with_settings
from fuzzymoo.optimizers.starting import Solution


class Parts(NamedTuple):
    """What is clustered in place of the pixels: pieces, cells, or sets of like pixels."""

    coordinates: np.ndarray
    """(parts, axes)."""
    weights: np.ndarray
    """Of each part in the objective."""
    areas: np.ndarray
    """The number of pixels that each stands for."""
    colours: np.ndarray
    """(parts, channels), in the image's units."""
    start: np.ndarray | None = None
    """(clusters, axes): the centres that every optimizer starts from, if any are known."""

    def cluster_means(self, values: np.ndarray, centers: np.ndarray, m: float) -> np.ndarray:
        """Each cluster's mean of `values`, which have a row for each part."""
        membership = fcm_assign(self.coordinates, centers, m).membership
        weights = (membership**m + 1e-12) * self.areas[:, None]
        return weights.T @ values / weights.sum(axis=0)[:, None]


class SceneEnergy(FCMEnergy):
    """FCM's energy on the coordinates x_i of an image's parts, with weights w_i.

    J = sum_i w_i sum_k u_ik^m |x_i - v_k|^2

    Parameters
    ----------
    parts : Parts
    n_clusters : int
    m : float
    prepared : Data, optional
        What the parts were made from, for the label stage.

    Examples
    --------
    >>> x = np.array([[0.0], [1.0], [4.0]])
    >>> energy = SceneEnergy(Parts(x, np.ones(3), np.ones(3), x), 1, 2.0)
    >>> energy.evaluate(energy.encode([[1.0]]))
    array([10.])
    """

    def __init__(
        self, parts: Parts, n_clusters: int, m: float, prepared: Data | None = None
    ) -> None:
        super().__init__(Points.of(parts.coordinates, parts.weights), n_clusters, m)
        self.parts = parts
        self.prepared = prepared


@dataclass(frozen=True)
class SceneMethod(Method):
    """A method that fits FCM to coordinates of its own, and has its own rule for the count.

    Its model's "centers" are the clusters' mean colours, and "coordinates" are what was fitted.
    """

    sees_whole_image: ClassVar[bool] = True
    fuzzifier: ClassVar[float] = 2.0

    def parts(self, prepared: Data, n_clusters: int) -> Parts:
        """What to cluster, to get this many clusters."""
        raise NotImplementedError

    def count(self, prepared: Data) -> CountChoice:
        """The number of clusters that the image has."""
        raise NotImplementedError

    def problem(self, prepared: Data, n_clusters: int) -> SceneEnergy:
        return SceneEnergy(self.parts(prepared, n_clusters), n_clusters, self.fuzzifier, prepared)

    def choose(self, solver: Solver) -> Fit:
        settings = solver.settings
        if settings.init is not None or settings.index != "auto":
            raise ValueError(
                "this method clusters coordinates of its own, and counts by its own rule, so it "
                "takes neither init nor index"
            )
        if settings.n_clusters != "auto":
            return self._solve(solver, settings.n_clusters)
        choice = self.count(solver.prepared)
        count = max(min(choice.best, settings.max_clusters or math.inf), settings.min_clusters or 1)
        if count != choice.best:
            rule = "within the given bounds"
            choice = replace(
                choice, best=int(count), runner_up=choice.best, clear_margin=math.inf, rule=rule
            )
        return replace(self._solve(solver, choice.best), count=choice)

    def _solve(self, solver: Solver, n_clusters: int) -> Fit:
        """A blind search of hundreds of variables leaves clusters empty, so it gets a start."""
        problem = self.problem(solver.prepared, n_clusters)
        if problem.parts.start is not None:
            chosen = solver.settings.optimizer
            optimizer = make_optimizer(ALTERNATING if chosen == "auto" else chosen)
            start = Solution(problem.encode(problem.parts.start))
            optimizer = with_settings(optimizer, start, override=False)
            solver = Solver(self, solver.prepared, replace(solver.settings, optimizer=optimizer))
        return solver.solve_problem(problem)

    def review(self, fit: Fit) -> None:
        parts = cast(SceneEnergy, fit.problem).parts
        centers = fit.problem.decode(fit.x)
        labels = fcm_assign(parts.coordinates, centers, self.fuzzifier, fuzzy=False).labels
        if empty := np.count_nonzero(np.bincount(labels, parts.areas, len(centers)) == 0):
            warnings.warn(
                f"the search left {empty} of the {len(centers)} clusters empty. Give it more "
                "steps, or use the default optimizer.",
                CollapseWarning,
                stacklevel=2,
            )

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        parts = cast(SceneEnergy, problem).parts
        coordinates = problem.decode(x)
        colours = parts.cluster_means(parts.colours, coordinates, self.fuzzifier)
        return {"centers": colours, "coordinates": coordinates}


def group_means(
    coordinates: np.ndarray, weights: np.ndarray, groups: np.ndarray, n_groups: int
) -> np.ndarray | None:
    """The weighted mean of each group's coordinates, or None unless there are `n_groups`."""
    members = (groups == np.unique(groups[weights > 0])[:, None]) * weights
    means = members @ coordinates / members.sum(axis=1)[:, None]
    return means if len(means) == n_groups else None


def flat_pixels(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """An image's (rows, columns, channels), and which pixels count. A volume is refused."""
    if (depth := len(data.values)) > 1:
        raise ValueError(
            f"this method is for 2-D images, but the image is a volume of {depth} slices: "
            "give it one slice, or use the default method"
        )
    pixels = data.values[0]
    return pixels, np.ones(pixels.shape[:2], bool) if data.weights is None else data.weights[0]
