"""When a run ends, by rules that don't depend on the data's units."""

import math

from pymoo.core.algorithm import Algorithm
from pymoo.core.termination import Termination
from pymoo.termination.max_eval import MaximumFunctionCallTermination
from pymoo.termination.max_gen import MaximumGenerationTermination

DEFAULT_BUDGET = 10_000
"""Evaluations for a search with no end of its own: the papers' 100 members x 100 generations."""
GENERATION = 100
"""Evaluations that count as a generation of a search that has none: the papers' population."""

_LEAST_GAIN = 1e-10  # Relative. Chosen well above the rounding error of an energy.


def default_budget() -> Termination:
    """An end after `DEFAULT_BUDGET` evaluations."""
    return MaximumFunctionCallTermination(DEFAULT_BUDGET)


def budget_of(termination: Termination) -> int:
    """The evaluations to plan for, in a search that must be told them at its start."""
    limit = math.inf
    if isinstance(termination, MaximumFunctionCallTermination):
        limit = termination.n_max_evals or limit
    elif isinstance(termination, MaximumGenerationTermination):
        limit = GENERATION * (termination.n_max_gen or limit)
    return int(limit) if math.isfinite(limit) else DEFAULT_BUDGET


class UntilFinished(Termination):
    """Leaves the decision to the optimizer."""

    def _update(self, algorithm: Algorithm) -> float:
        return self.perc


class UntilStalled(Termination):
    """The default budget, or less if the best value stops falling."""

    def __init__(self) -> None:
        super().__init__()
        self.best = math.inf
        self.improved_at = 0

    def _update(self, algorithm: Algorithm) -> float:
        spent = algorithm.evaluator.n_eval
        best = algorithm.opt[0].f
        if best + _LEAST_GAIN * abs(best) < self.best:
            self.best = best
            self.improved_at = spent
        patience = 100 + 30 * algorithm.problem.n_var  # Chosen: many sweeps along every axis.
        return 1.0 if spent - self.improved_at > patience else spent / DEFAULT_BUDGET
