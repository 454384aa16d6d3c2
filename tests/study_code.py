"""A user's own problems and optimizers, for the tests of studies."""

import os
import time

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.studies import Run, Study
from fuzzymoo.studies.execution.design import Design, EntrantFacts, ProblemFacts
from fuzzymoo.studies.execution.runs import Task
from fuzzymoo.studies.execution.store import versions


def blobs(n=30, seed=0):
    truth = np.repeat([0, 1, 2], n)
    centers = np.array([[0, 0], [8, 0], [0, 8]])
    return centers[truth] + np.random.default_rng(seed).normal(size=(3 * n, 2)), truth


def without_times(study):
    return study.runs.drop(columns="seconds")


class Sphere(Problem):
    def __init__(self, shift=0.0, n_var=2, pause=0.0):
        super().__init__(n_var=n_var, xl=-1.0, xu=1.0)
        self.shift, self.pause = shift, pause

    def _evaluate(self, X, out, *args, **kwargs):
        time.sleep(self.pause)
        out["F"] = (X**2).sum(axis=1) + self.shift


class Squared(FCMEnergy):
    def __init__(self, X, n_clusters):
        super().__init__(X, n_clusters, m=3.0)


class Guess(Algorithm):
    """Draws from NumPy's global generator, as a first attempt at an optimizer often does."""

    def __init__(self, size=10, fail_on=None, die_on=None):
        super().__init__()
        self.size, self.fail_on, self.die_on = size, fail_on, die_on

    def _initialize_infill(self):
        if self.seed == self.fail_on:
            raise RuntimeError("unlucky <seed>")
        if self.seed == self.die_on:
            os._exit(1)
        shape = self.size, self.problem.n_var
        return Population.new(X=np.random.uniform(*self.problem.bounds(), shape))  # noqa: NPY002

    _infill = _initialize_infill


def study_of(values, accuracy=None, measure="energy", first=200.0):
    """A study with these final values, by problem and optimizer. None is a failed run."""
    runs = {}
    for problem, by_optimizer in values.items():
        for optimizer, finals in by_optimizer.items():
            for seed, value in enumerate(finals):
                curve = np.array([1, 50]), np.array([first, value])
                scores = {"accuracy": accuracy[optimizer]} if accuracy else {}
                F = np.array([[value]])
                good = Run(100, 0.1, np.zeros(2), F, *curve, scores, start="random", sort=False)
                runs[Task(problem, optimizer, seed)] = Run(error="bad") if value is None else good
    problems = dict.fromkeys(values, ProblemFacts(measure, 100, 2))
    entrants = {name: EntrantFacts.of(name) for name in by_optimizer}
    return Study(Design("optimizer", problems, entrants, versions()), runs)
