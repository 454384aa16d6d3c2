"""Three of pymoo's optimizers, each with one small fault mended. The searches are pymoo's."""

import functools
import types
from collections.abc import Generator

import numpy as np
from pymoo.algorithms.soo.nonconvex import ga, pattern, pso
from pymoo.core.individual import Individual
from pymoo.core.problem import Problem
from pymoo.operators.selection.tournament import TournamentSelection


class GA(ga.GA):
    """pymoo's genetic algorithm, which can be pickled."""

    def __init__(self, pop_size: int = 100, **kwargs: object) -> None:
        kwargs.setdefault("selection", TournamentSelection(_compare))
        super().__init__(pop_size, **kwargs)


def _compare(*args: object, **kwargs: object) -> np.ndarray:
    """pymoo's own comparison, under a name that pickle can find."""
    return ga.comp_by_cv_and_fitness(*args, **kwargs)


class PSO(pso.PSO):
    """pymoo's particle swarm, which accepts a variable whose bounds are equal."""

    problem: Problem

    def _adapt(self) -> None:
        # It divides distances by each variable's range. Any range serves where they are all 0.
        problem = self.problem
        low, high = problem.bounds()
        self.problem = Problem(problem.n_var, xl=low, xu=np.where(high > low, high, low + 1))
        try:
            super()._adapt()
        finally:
            self.problem = problem


class PatternSearch(pattern.PatternSearch):
    """pymoo's Hooke-Jeeves search, with the order of the axes drawn from the run's seed."""

    def _next(self) -> Generator[Individual, Individual, None]:
        # pymoo passes no generator to `exploration_move`. Its own code runs here, with that one
        # name bound anew: patching its module would reach other threads' runs.
        seeded = functools.partial(pattern.exploration_move, random_state=self.random_state)
        names = vars(pattern) | {"exploration_move": seeded}
        return types.FunctionType(pattern.PatternSearch._next.__code__, names)(self)
