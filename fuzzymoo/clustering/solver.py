"""Pairing a method's objective with an optimizer."""

import copy
import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from pymoo.core.result import Result

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.model import MethodStages, Model, numbered
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.specs import make_optimizer
from fuzzymoo.common.protocols import Converging, iterates
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment
from fuzzymoo.objectives.validity.indices import Partition
from fuzzymoo.optimizers.running import run


@dataclass(frozen=True, eq=False)
class Fit:
    """One solution of a method's objective."""

    method: MethodStages
    prepared: Data
    problem: ClusteringProblem
    x: np.ndarray
    objective: float
    n_iter: int
    converged: bool = True
    count: CountChoice | None = None
    front: Any = None
    """The other Pareto-optimal solutions, for a method with two objectives."""

    @functools.cached_property
    def model(self) -> Model:
        parameters = self.method.parameters(self.problem, self.x)
        return Model(self.method, numbered(parameters, self.prepared.is_image))

    @functools.cached_property
    def partition(self) -> Partition:
        return Partition(self.problem, self.x)

    def assign(self, fuzzy: bool = True) -> Assignment:
        return self.model.assign_prepared(self.prepared, fuzzy)


class Solver:
    """Solves one calibrated method on one data set, at any count."""

    def __init__(self, method: MethodStages, prepared: Data, settings: Settings) -> None:
        self.method, self.prepared, self.settings = method, prepared, settings
        self.seed = settings.seed()

    def solve(self, n_clusters: int, start: np.ndarray | None = None) -> Fit:
        """The fit at one count, from the centres `start` if they are given."""
        problem = self.method.problem(self.prepared, n_clusters)
        start = self.settings.init if start is None else start
        return self.solve_problem(problem, None if start is None else problem.encode(start))

    def solve_problem(self, problem: ClusteringProblem, start: np.ndarray | None = None) -> Fit:
        """The fit of one objective, from the solution `start` if it is given."""
        result = self.run(problem, start)
        best, algorithm = result.opt[0], result.algorithm
        is_iteration = isinstance(algorithm, Converging) and iterates(algorithm)
        steps = max(1, algorithm.n_gen - 1 - int(is_iteration))
        converged = not isinstance(algorithm, Converging) or algorithm.converged
        return Fit(self.method, self.prepared, problem, best.X, float(best.f), steps, converged)

    def run(self, problem: Any, start: np.ndarray | None = None) -> Result:
        """Run the user's optimizer, or the one that the problem names, within the user's limits."""
        settings, termination = self.settings, None
        chosen = problem.optimizer if settings.optimizer == "auto" else settings.optimizer
        algorithm = copy.copy(make_optimizer(chosen))
        if settings.tol is not None and isinstance(algorithm, Converging):
            algorithm.tol = settings.tol
        if settings.max_iter is not None and isinstance(algorithm, Converging):
            algorithm.max_iter = settings.max_iter
        elif settings.max_iter is not None:
            termination = ("n_gen", settings.max_iter)
        stage = f"Fitting {problem.n_clusters} clusters" if problem.n_obj == 1 else "Searching"
        return run(problem, algorithm, self.seed, termination, start, stage)
