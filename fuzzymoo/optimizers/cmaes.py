"""pymoo's CMA-ES, made repeatable, free of units and mindful of constraints."""

from typing import Any

import numpy as np
from pymoo.algorithms.soo.nonconvex.cmaes import SimpleCMAES
from pymoo.core.population import Population
from pymoo.util.misc import parameter_less

from fuzzymoo.compute.checks import number_above, whole_number
from fuzzymoo.optimizers.lean import best_of, fitness, population, positions


class CMAES(SimpleCMAES):
    """Draws from the run's own generator, and stops on step size alone, never on energy units."""

    def __init__(self, sigma: float = 0.1, pop_size: int | None = None) -> None:
        options = {"verbose": -9, "tolfun": 0, "tolfunhist": 0, "tolx": 1e-9, "maxstd": np.inf}
        if pop_size is not None:
            options["popsize"] = whole_number("pop_size", pop_size, 2)
        super().__init__(sigma=number_above("sigma", sigma, 0), opts=options)

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        super()._setup(problem, **kwargs)
        self.opts |= {"seed": np.nan, "randn": _Normal(self.random_state)}

    def _infill(self) -> Population:
        return population(self.norm.backward(np.array(self.es.ask())))

    def _advance(self, infills: Population, **kwargs: Any) -> None:
        self.pop, F = infills, fitness(infills)
        if self.problem.has_constraints():  # The infeasible rank last, by their violation.
            F = parameter_less(F, infills.get("cv"))
        self.es.tell(self.norm.forward(positions(infills)), F)
        if self.es.stop():
            self.termination.terminate()

    def _set_optimum(self) -> None:
        self.opt: Population = best_of(self.problem, self.opt, self.pop)


class _Normal:
    """`numpy.random.randn` on a given generator."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def __call__(self, *shape: int) -> np.ndarray:
        return self.rng.standard_normal(shape)
