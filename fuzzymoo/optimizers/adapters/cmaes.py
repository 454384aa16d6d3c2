"""CMA-ES from the `cmaes` package, as a pymoo Algorithm that restarts."""

from typing import Any

import numpy as np
from cmaes import CMA
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.common.pairing import require_bounds
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.populations import best_of, population, positions, ranking
from fuzzymoo.optimizers.starting import draw_seed, is_random
from fuzzymoo.optimizers.termination import default_budget

_FIRST_SAMPLE = 20  # As in pymoo's local searches.


class CMAES(Optimizer):
    """Covariance matrix adaptation, restarted with twice the population whenever it converges.

    It starts at the best of 20 random points, and restarts at a random one until its budget is
    spent. Draws are mirrored into the box. The library is told only the candidates' ranks, so the
    objective's units don't matter.

    Parameters
    ----------
    sigma : float
        The first step size, as a share of each variable's range.
    pop_size : int, optional
        Of the first run. By default 4 + 3 ln(n_var).
    **kwargs
        `start`, `sort` and the rest of `Optimizer`'s.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from pymoo.problems import get_problem
    >>> result = minimize(get_problem("sphere", n_var=3), CMAES(), ("n_eval", 600), seed=0)
    >>> result.X.round(2).tolist()
    [0.5, 0.5, 0.5]
    """

    opt: Population

    def __init__(self, sigma: float = 0.1, pop_size: int | None = None, **kwargs: Any) -> None:
        super().__init__(**{"termination": default_budget()} | kwargs)
        self.sigma = number_above("sigma", sigma, 0)
        self.pop_size = None if pop_size is None else whole_number("pop_size", pop_size, 2)

    def _setup(self, problem: Problem, **kwargs: object) -> None:
        require_bounds(problem, "CMAES")
        self._spans = problem.xu - problem.xl

    def _initialize_infill(self) -> Population:
        count = _FIRST_SAMPLE if is_random(self.start) else 1
        return self._population(self.random_state.random((count, self.problem.n_var)))

    def _initialize_advance(self, infills: Population, **kwargs: object) -> None:
        self._begin(self._fractions(best_of(self.problem, infills))[0], self.pop_size)

    def _begin(self, mean: np.ndarray, pop_size: int | None) -> None:
        with np.errstate(divide="ignore"):  # Under four members, it has no rank-mu update.
            self.strategy = CMA(mean, self.sigma, population_size=pop_size)

    def _infill(self) -> Population:
        strategy = self.strategy
        strategy.reseed_rng(draw_seed(self.random_state))  # Pickling drops its own generator.
        draws = np.array([strategy.ask() for _ in range(strategy.population_size)])
        # The library's own bounds, by drawing again, stall short of an optimum on a face.
        candidates = self._population(_mirrored(draws))
        for candidate, draw in zip(candidates.tolist(), draws, strict=True):
            candidate.data["draw"] = draw
        return candidates

    def _advance(self, infills: Population, **kwargs: object) -> None:
        self.pop = infills
        size = self.strategy.population_size
        ranked = self._draws(infills)[ranking(self.problem, infills)]
        ranks = np.minimum(np.arange(size), len(ranked) - 1)  # The worst stands in for any untold.
        self.strategy.tell([(ranked[rank], rank) for rank in ranks])
        if self.strategy.should_stop():
            self._begin(self.random_state.random(self.problem.n_var), 2 * size)

    def _draws(self, candidates: Population) -> np.ndarray:
        """Each candidate's draw, following wherever sorting or steps have since moved it."""
        draws = np.array([candidate.data["draw"] for candidate in candidates.tolist()])
        moves = np.where(self._spans > 0, self._fractions(candidates) - _mirrored(draws), 0)
        return draws + np.where(draws % 2 < 1, moves, -moves)

    def _population(self, fractions: np.ndarray) -> Population:
        return population(np.minimum(self.problem.xl + self._spans * fractions, self.problem.xu))

    def _fractions(self, members: Population) -> np.ndarray:
        offsets = positions(members) - self.problem.xl
        return offsets / np.where(self._spans > 0, self._spans, 1)

    def _set_optimum(self) -> None:
        self.opt = best_of(self.problem, self.opt, self.pop)


def _mirrored(draws: np.ndarray) -> np.ndarray:
    return 1 - abs(draws % 2 - 1)
