"""pymoo's pattern search, with the order of the axes drawn from the run's seed."""

from collections.abc import Generator
from typing import Any

import numpy as np
from pymoo.algorithms.soo.nonconvex import pattern
from pymoo.core.individual import Individual
from pymoo.core.population import Population
from pymoo.core.replacement import is_better

from fuzzymoo.optimizers.lean import best_of, population, within_bounds

Moves = Generator[Population, Population, Any]
"""Yields what to evaluate, and is sent it back with its values."""


class PatternSearch(pattern.PatternSearch):
    """Hooke and Jeeves's search. pymoo's own shuffles the axes unseeded, so no run repeats."""

    _center: Individual
    _explr: Individual

    def _next(self) -> Moves:
        if self._beats(self._explr, self._center):
            direction, self._center = self._explr.X - self._center.X, self._explr
            start = yield from self._visit(self._center.X + self.step_size * direction)
            self._sign = pattern.calc_sign(direction)
        else:
            self.n_not_improved += 1
            start, self._rho = self._center, self.init_rho**self.n_not_improved
        self._explr = yield from self._explore(start)
        self.pop = Population.create(self._center, self._explr)

    def _explore(self, best: Individual) -> Moves:
        """Step along each axis in turn, one way or else the other, and keep each gain."""
        steps = self._sign * self._rho * self._delta
        for axis in self.random_state.permutation(self.problem.n_var).tolist():
            for step in steps[axis], -steps[axis]:
                x = best.X.copy()
                x[axis] += step
                if self._beats(trial := (yield from self._visit(x)), best):
                    best = trial
                    break
        return best

    def _visit(self, x: np.ndarray) -> Moves:
        return (yield population(within_bounds(self.problem, x)[None]))[0]

    def _beats(self, new: Individual, old: Individual) -> bool:
        return is_better(new, old) if self.problem.has_constraints() else new.f < old.f

    def _set_optimum(self) -> None:
        self.opt: Population = best_of(self.problem, self.opt, self.pop)
