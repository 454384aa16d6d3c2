"""Pairing a method's objective with an optimizer."""

import copy
import functools
from dataclasses import dataclass

import numpy as np
from pymoo.core.problem import Problem
from pymoo.core.result import Result

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.model import MethodStages, Model, numbered
from fuzzymoo.clustering.pareto_front import Front
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.specs import make_optimizer
from fuzzymoo.common.protocols import Converging, HasSetup, iterates, stages_of
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment
from fuzzymoo.objectives.validity.indices import Partition
from fuzzymoo.optimizers.running import run
from fuzzymoo.optimizers.settings import conditions, with_settings
from fuzzymoo.optimizers.starting import KMEANS, RANDOM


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
    front: Front | None = None
    """The other Pareto-optimal solutions, for a method with two objectives."""

    @property
    def searched(self) -> Problem:
        """The problem that the optimizer was given."""
        return self.problem

    @functools.cached_property
    def model(self) -> Model:
        """What labels new data, with its clusters numbered in a standard order."""
        parameters = self.method.parameters(self.problem, self.x)
        return Model(self.method, numbered(parameters, self.prepared.is_image))

    @functools.cached_property
    def partition(self) -> Partition:
        """The fuzzy partition, for validity indices."""
        return Partition(self.problem, self.x)

    def assign(self, fuzzy: bool = True) -> Assignment:
        """The labels of the data that was fitted and, if `fuzzy`, its memberships."""
        return self.model.assign_prepared(self.prepared, fuzzy)


class Solver:
    """Solves one calibrated method on one data set, at any count."""

    def __init__(self, method: MethodStages, prepared: Data, settings: Settings) -> None:
        self.method = method
        self.prepared = prepared
        self.settings = settings
        self.seed = settings.seed()

    def solve(self, n_clusters: int, start: np.ndarray | None = None) -> Fit:
        """The fit at one count, from the centres `start` if they are given."""
        problem = self.method.problem(self.prepared, n_clusters)
        centers = self.settings.init if start is None else start
        return self.solve_problem(problem, None if centers is None else problem.encode(centers))

    def solve_problem(self, problem: ClusteringProblem, start: np.ndarray | None = None) -> Fit:
        """The fit of one objective, from the solution `start` if it is given."""
        result = self.run(problem, start)
        best = result.opt[0]
        algorithm = result.algorithm
        is_iteration = isinstance(algorithm, Converging) and iterates(algorithm)
        steps = max(1, algorithm.n_gen - 1 - int(is_iteration))
        converged = not isinstance(algorithm, Converging) or algorithm.converged
        return Fit(self.method, self.prepared, problem, best.X, float(best.f), steps, converged)

    def run(self, problem: Problem, start: np.ndarray | None = None) -> Result:
        """Run the user's optimizer, or the one that the problem names, within the user's limits."""
        settings = self.settings
        chosen = problem.optimizer if settings.optimizer == "auto" else settings.optimizer
        algorithm = make_optimizer(chosen)
        termination = None
        if settings.tol is not None or settings.max_iter is not None:
            algorithm = copy.deepcopy(algorithm)
        for stage in stages_of(algorithm):
            if settings.tol is not None and isinstance(stage, Converging):
                stage.tol = settings.tol
        if settings.max_iter is not None and isinstance(algorithm, Converging):
            algorithm.max_iter = settings.max_iter
        elif settings.max_iter is not None:
            termination = ("n_gen", settings.max_iter)
        # A table's mixture has found its start already. Blind draws alone can end far worse.
        is_set_up = isinstance(problem, HasSetup) and problem.setup_passes > 0
        is_table = not self.prepared.is_image
        if is_set_up and is_table and conditions(algorithm, problem).start == RANDOM:
            algorithm = with_settings(algorithm, KMEANS, override=False)
        task = f"Fitting {problem.n_clusters} clusters" if problem.n_obj == 1 else "Searching"
        return run(problem, algorithm, self.seed, termination, start, task)
