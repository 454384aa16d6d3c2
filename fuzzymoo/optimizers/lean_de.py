"""pymoo's differential evolution on arrays: the same draws, so the same search."""

from typing import Any

import numpy as np
from pymoo.algorithms.soo.nonconvex import de
from pymoo.core.population import Population
from pymoo.operators.repair.bounds_repair import repair_random_init
from pymoo.operators.selection.rnd import fast_fill_random

from fuzzymoo.common.checks import number_above
from fuzzymoo.optimizers.lean import (
    best_of,
    chosen_genes,
    fitness,
    is_new,
    is_plain,
    polynomial_mutation,
    population,
    positions,
)


class DE(de.DE):
    """DE/best/1/bin. Constraints and other variants are left to pymoo's own code."""

    def __init__(self, F: float = 0.5, CR: float = 0.2, **parameters: Any) -> None:
        self.F, self.CR = number_above("F", F, 0), number_above("CR", CR, 0, inclusive=True)
        super().__init__(F=self.F, CR=self.CR, **parameters)
        self.is_lean = parameters.keys() <= {"pop_size"}

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        self.is_lean = self.is_lean and is_plain(problem)

    def _infill(self) -> Population:
        if not self.is_lean:
            return super()._infill()
        X, rng = positions(self.pop), self.random_state
        pairs = np.empty((len(X), 2), int)
        fast_fill_random(pairs, len(X), Xp=np.arange(len(X))[:, None], random_state=rng)
        best, (a, b) = np.broadcast_to(self.opt[0].X, X.shape), X[pairs.T]
        donors = best + self.F * (a - b)
        donors = repair_random_init(donors, best, *self.problem.bounds(), random_state=rng)
        crossed = chosen_genes(X.shape, self.CR, rng, at_least_one=True)
        trials, mutation = np.where(crossed, donors, X), self.mating.mutation
        return population(
            polynomial_mutation(self.problem, trials, mutation.eta, rng, mutation.prob, True)
        )

    def _advance(self, infills: Population, **kwargs: Any) -> None:
        if not self.is_lean:
            return super()._advance(infills, **kwargs)
        improved = fitness(infills) < fitness(self.pop)
        improved &= is_new(positions(infills), positions(self.pop), within=0)
        self.pop[improved] = infills[improved]

    def _set_optimum(self, **kwargs: Any) -> None:
        if not self.is_lean:
            return super()._set_optimum(**kwargs)
        self.opt = best_of(self.problem, self.pop)
