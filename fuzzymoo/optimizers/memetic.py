"""A few alternating steps for every candidate of a population search."""

import copy
from typing import Any

from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population

from fuzzymoo.common.checks import whole_number
from fuzzymoo.optimizers.lean import LeanEvaluator, positions
from fuzzymoo.optimizers.steppable import require_steppable


class MemeticEvaluator(LeanEvaluator):
    """Improves each candidate in place before scoring it. Each step counts as an evaluation.

    Clusters are put in a standard order, so that mixing two candidates mixes like with like.
    """

    def __init__(self, steps: int = 3) -> None:
        super().__init__()
        self.steps = whole_number("steps", steps, 1)

    def _eval(self, problem: Any, pop: Population, evaluate_values_of: Any, **kwargs: Any) -> None:
        require_steppable(problem, "A memetic search")
        X = positions(pop)
        for _ in range(self.steps):
            X = problem.iterate(X)[1]
        self.n_eval += self.steps * len(X)
        for individual, x in zip(
            pop.tolist(), problem.canonical(X).clip(*problem.bounds()), strict=True
        ):
            individual.X = x
        super()._eval(problem, pop, evaluate_values_of, **kwargs)


def with_steps(algorithm: Algorithm, steps: int = 3) -> Algorithm:
    """A copy of a population search, such as `LionSwarm` or `GA`, that steps each candidate."""
    algorithm = copy.deepcopy(algorithm)
    algorithm.evaluator = MemeticEvaluator(steps)
    return algorithm
