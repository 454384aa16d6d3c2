"""Alternating iteration as the papers run it, without fuzzymoo's start and acceleration."""

from typing import Any

import numpy as np
from pymoo.core.population import Population

from fuzzymoo.optimizers.alternating import Alternating


class PublishedIteration(Alternating):
    """Plain steps from random centres, until the energy changes by less than `threshold`.

    With `per_pixel`, the threshold is for the energy's mean and not its sum.
    """

    def __init__(
        self, threshold: float, max_iter: int, per_pixel: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(accelerate=False, tol=0, max_iter=max_iter, **kwargs)
        self.threshold = threshold
        self.per_pixel = per_pixel
        self.change = np.inf

    @property
    def converged(self) -> bool:
        return self.change < self.threshold

    def _initialize_infill(self) -> Population:
        self.start = self.random_state.random(self.problem.n_var)
        return super()._initialize_infill()

    def _advance(self, infills: Population, **kwargs: Any) -> None:
        assert self.descent
        self.change = abs(infills[0].f - self.descent.energy)
        if self.per_pixel:
            points = self.problem.points
            self.change /= points.total_weight * points.frame.heaviest
        super()._advance(infills, **kwargs)
