"""Alternating iteration as the papers run it, without fuzzymoo's start and acceleration."""

from typing import Any

import numpy as np
from pymoo.core.population import Population

from fuzzymoo.optimizers.alternating import Alternating


class PublishedIteration(Alternating):
    """Plain steps from random memberships, until the energy changes by less than `threshold`."""

    def __init__(self, threshold: float, max_iter: int, **kwargs: Any) -> None:
        super().__init__(accelerate=False, tol=0, max_iter=max_iter, **kwargs)
        self.threshold, self.change = threshold, np.inf

    @property
    def converged(self) -> bool:
        return self.change < self.threshold

    def _initialize_infill(self) -> Population:
        problem, points = self.problem, self.problem.points
        grades = self.random_state.random((problem.n_clusters, points.n_rows))
        pull = (grades / grades.sum(axis=0)) ** problem.m * points.weights
        self.start = problem.join(pull @ points.take() / pull.sum(axis=1, keepdims=True))
        return super()._initialize_infill()

    def _advance(self, infills: Population, **kwargs: Any) -> None:
        self.change = abs(infills[0].f - self.descent.energy)
        super()._advance(infills, **kwargs)
