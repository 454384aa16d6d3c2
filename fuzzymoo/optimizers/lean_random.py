"""pymoo's random search on arrays: the same draws, so the same search."""

from pymoo.algorithms.soo.nonconvex import random_search
from pymoo.core.population import Population

from fuzzymoo.optimizers.lean import best_of, population


class RandomSearch(random_search.RandomSearch):
    def _infill(self) -> Population:
        count, rng = self.n_points_per_iteration, self.random_state
        return population(self.sampling._do(self.problem, count, random_state=rng))

    def _set_optimum(self) -> None:
        self.opt = best_of(self.problem, self.pop)
