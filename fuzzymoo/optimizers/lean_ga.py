"""pymoo's genetic algorithm on arrays: the same draws, so the same search."""

import math
from typing import Any

import numpy as np
from pymoo.algorithms.soo.nonconvex import ga
from pymoo.core.duplicate import NoDuplicateElimination
from pymoo.core.population import Population
from pymoo.operators.selection.tournament import TournamentSelection
from pymoo.util.misc import random_permutations

from fuzzymoo.optimizers.lean import (
    best_of,
    fitness,
    is_new,
    is_plain,
    polynomial_mutation,
    population,
    positions,
)

_SIZES = {"pop_size", "n_offsprings", "eliminate_duplicates"}
_SAME_POINT = 1e-16


class GA(ga.GA):
    """Constraints, and operators other than the default ones, are left to pymoo's own code."""

    pop: Population

    def __init__(self, **parameters: Any) -> None:
        super().__init__(**{"selection": TournamentSelection(_compare)} | parameters)
        has_own_test = not isinstance(parameters.get("eliminate_duplicates", True), bool)
        self.is_lean = parameters.keys() <= _SIZES and not has_own_test

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        self.is_lean = self.is_lean and is_plain(problem)

    def _infill(self) -> Population | None:
        if not self.is_lean:
            return super()._infill()
        X, F = positions(self.pop), fitness(self.pop)
        children, eta = X[:0], self.mating.mutation.eta.value
        for _ in range(self.mating.n_max_iterations):
            if (missing := self.n_offsprings - len(children)) == 0:
                break
            parents = X[self._tournaments(F, math.ceil(missing / 2)).T]
            brood = polynomial_mutation(self.problem, self._cross(parents), eta, self.random_state)
            if not isinstance(self.eliminate_duplicates, NoDuplicateElimination):
                brood = brood[is_new(brood, np.concatenate([X, children]), _SAME_POINT)]
            children = np.concatenate([children, brood[:missing]])
        if len(children) == 0:
            self.termination.terminate()
            return None
        return population(children)

    def _tournaments(self, F: np.ndarray, n_matings: int) -> np.ndarray:
        """Two parents for each mating, each the better of two members."""
        rng, n_entrants = self.random_state, 4 * n_matings
        entrants = random_permutations(math.ceil(n_entrants / len(F)), len(F), random_state=rng)
        a, b = entrants[:n_entrants].reshape(-1, 2).T
        b_wins = F[b] < F[a]
        tied = ~(b_wins | (F[a] < F[b]))
        b_wins[tied] = rng.integers(2, size=np.count_nonzero(tied))
        return np.where(b_wins, b, a).reshape(n_matings, 2)

    def _cross(self, parents: np.ndarray) -> np.ndarray:
        crossover, rng = self.mating.crossover, self.random_state
        crossed = rng.random(parents.shape[1]) < crossover.prob.value
        if crossed.any():
            parents[:, crossed] = crossover._do(self.problem, parents, random_state=rng)[:, crossed]
        return parents.reshape(-1, self.problem.n_var)

    def _advance(self, infills: Population | None = None, **kwargs: Any) -> None:
        if not self.is_lean or infills is None:
            return super()._advance(infills, **kwargs)
        everyone = np.concatenate([self.pop, infills]).view(Population)
        self.pop = everyone[np.argsort(fitness(everyone), kind="stable")[: self.pop_size]]

    def _set_optimum(self) -> None:
        self.opt = best_of(self.problem, self.pop)


def _compare(*args: Any, **kwargs: Any) -> np.ndarray:
    """pymoo's own comparison, under a name that pickle can find."""
    return ga.comp_by_cv_and_fitness(*args, **kwargs)
