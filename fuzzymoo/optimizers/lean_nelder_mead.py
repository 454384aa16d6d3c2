"""pymoo's Nelder-Mead on arrays: the same moves, and no generator, so it can be pickled."""

from typing import Any

import numpy as np
from pymoo.algorithms.soo.nonconvex import nelder
from pymoo.core.population import Population
from pymoo.util.vectors import max_alpha

from fuzzymoo.optimizers.lean import fitness, is_plain, population, positions


class NelderMead(nelder.NelderMead):
    """A generation is one change to the simplex. Constraints are left to pymoo's own code.

    `trial` is what to evaluate next, and `then` takes in the result. The generation is over once
    that leaves no further trial.
    """

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        super()._setup(problem, **kwargs)
        self.is_lean = is_plain(problem)
        self.trial: Any = None
        if self.is_lean:
            self.box = list(zip(problem.xl.tolist(), problem.xu.tolist(), strict=True))

    def _infill(self) -> Population:
        if not self.is_lean:
            return super()._infill()
        if not self.is_simplex_initialized:
            self.trial, self.then = self._initialize_simplex(), self._begin
        elif self.trial is None:
            self.centroid = np.add.reduce(self.simplex[:-1]) / self.problem.n_var
            self._try(self._ray(self.centroid - self.simplex[-1], self.alpha), self._reflected)
        return self.trial

    def _advance(self, infills: Any = None, **kwargs: Any) -> bool:
        if not self.is_lean:
            return super()._advance(infills, **kwargs)
        self.trial = None
        self.then(infills)
        return self.trial is None

    def _try(self, X: np.ndarray, then: Any) -> None:
        self.trial, self.then = population(X.reshape(-1, self.problem.n_var)), then

    def _ray(self, direction: np.ndarray, reach: float) -> np.ndarray:
        """The point `reach` times `direction` from the centroid, or where that leaves the box."""
        start, end = self.centroid, self.centroid + reach * direction
        ends = zip(self.box, start.tolist(), end.tolist(), strict=True)
        if all(low < a < high and low < b < high for (low, high), a, b in ends):
            return end
        bounds = self.problem.bounds()
        return (start + min(reach, max_alpha(start, direction, *bounds)) * direction).clip(*bounds)

    def _begin(self, vertices: Population) -> None:
        self.pop, self.simplex, self.fitness = vertices, positions(vertices), fitness(vertices)
        self.is_simplex_initialized = True

    def _reflected(self, trial: Population) -> None:
        self.reflection = trial[0]
        f, outward = self.reflection.f, self.reflection.X - self.centroid
        if f < self.fitness[0]:
            self._try(self._ray(outward, self.beta), self._expanded)
        elif f < self.fitness[-2]:
            self._replace_worst(self.reflection)
        elif f < self.fitness[-1]:
            self.to_beat = f
            self._try(self.centroid + self.gamma * outward, self._contracted)
        else:
            self.to_beat = self.fitness[-1]
            self._try(self.centroid - self.gamma * outward, self._contracted)

    def _expanded(self, trial: Population) -> None:
        self._replace_worst(trial[0] if trial[0].f < self.reflection.f else self.reflection)

    def _contracted(self, trial: Population) -> None:
        if trial[0].f < self.to_beat:
            self._replace_worst(trial[0])
        else:
            best = self.simplex[0]
            self._try(best + self.delta * (self.simplex[1:] - best), self._shrunk)

    def _shrunk(self, trial: Population) -> None:
        self.pop[1:], self.simplex[1:], self.fitness[1:] = trial, positions(trial), fitness(trial)
        self._sort()

    def _replace_worst(self, vertex: Any) -> None:
        self.pop[-1], self.simplex[-1], self.fitness[-1] = vertex, vertex.X, vertex.f
        self._sort()

    def _sort(self) -> None:
        order = self.fitness.argsort(kind="stable")
        self.pop, self.fitness = self.pop[order], self.fitness[order]
        self.simplex = self.simplex.take(order, axis=0)

    def _set_optimum(self) -> None:
        if not self.is_lean or not self.is_simplex_initialized:
            return super()._set_optimum()
        self.opt = self.pop[self.fitness.argsort(kind="stable")[:1]]
