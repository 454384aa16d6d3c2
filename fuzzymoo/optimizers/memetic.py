"""A few alternating steps for every candidate of a population search."""

from pymoo.core.population import Population
from pymoo.core.problem import Problem

from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.pairing import require_update
from fuzzymoo.common.protocols import Sortable
from fuzzymoo.optimizers.populations import LeanEvaluator, move, positions, within_bounds


class MemeticEvaluator(LeanEvaluator):
    """Improves each candidate in place before scoring it. Each step counts as an evaluation.

    Parameters
    ----------
    steps : int
        Alternating steps for each candidate.
    sort : bool
        Whether clusters are then put in order, so that mixing two candidates mixes like with like.

    Examples
    --------
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> problem = FCMEnergy([[0], [1], [8], [9]], 2)
    >>> candidates = Population.new(X=[problem.encode([6, 3])])
    >>> (stepped,) = MemeticEvaluator(steps=5).eval(problem, candidates)
    >>> problem.decode(stepped.X).round(1).tolist()
    [[0.5], [8.5]]
    """

    def __init__(self, steps: int = 3, sort: bool = True) -> None:
        super().__init__()
        self.steps = whole_number("steps", steps, 1)
        self.sort = sort

    def _eval(
        self, problem: Problem, pop: Population, evaluate_values_of: list[str], **kwargs: object
    ) -> None:
        require_update(problem, "A memetic search")
        X = positions(pop)
        for _ in range(self.steps):
            X = problem.iterate(X)[1]
        self.n_eval += self.steps * len(X)
        if self.sort and isinstance(problem, Sortable):
            X = problem.canonical(X)
        move(pop, within_bounds(problem, X), kwargs.get("algorithm"))
        super()._eval(problem, pop, evaluate_values_of, **kwargs)
