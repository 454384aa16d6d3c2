"""pymoo's NSGA-II, paired with the operators and settings of MIFCA and of MOVGA."""

from collections.abc import Callable
from typing import Any

from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.operator import Operator
from pymoo.core.problem import Problem
from pymoo.termination.max_gen import MaximumGenerationTermination

from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.optimizer_registry import INTERVAL_NSGA2
from fuzzymoo.common.pairing import check_pairing
from fuzzymoo.common.protocols import VariableCount
from fuzzymoo.optimizers.base import refuse_unknown
from fuzzymoo.optimizers.evaluators import LeanEvaluator, MemeticEvaluator
from fuzzymoo.optimizers.operators import (
    CenterCrossover,
    IntervalPoissonMutation,
    LaplaceCrossover,
    ProblemSampling,
    ScalingMutation,
)
from fuzzymoo.optimizers.settings import apply_settings
from fuzzymoo.optimizers.starting import Start


class _PaperNSGA2(NSGA2):
    """What the two papers share: a start from k-means++, duplicates kept, and a fixed length."""

    def __init__(
        self,
        pop_size: int,
        n_gen: int,
        start: Start = None,
        sort: bool | None = None,
        **kwargs: Any,
    ) -> None:
        refuse_unknown(type(self), kwargs, NSGA2.__mro__)
        generations = MaximumGenerationTermination(whole_number("n_gen", n_gen, 1))
        defaults = {
            "sampling": ProblemSampling(),
            "eliminate_duplicates": False,
            "evaluator": LeanEvaluator(),
        }
        super().__init__(whole_number("pop_size", pop_size, 2), **defaults | kwargs)
        self.termination = kwargs.get("termination", generations)  # NSGA2 overwrites it.
        apply_settings(self, start, sort)

    def _setup(self, problem: Problem, **kwargs: object) -> None:
        check_pairing(problem, self)


class IntervalNSGA2(_PaperNSGA2):
    """pymoo's NSGA-II with the operators and settings of the MIFCA paper.

    Parameters
    ----------
    pop_size : int
        Members of the population.
    n_gen : int
        Generations, unless `minimize` is given a termination.
    crossover_prob, scale : float, optional
        `prob` (0.9) and `scale` (0.15) of the `LaplaceCrossover`.
    mutation_prob, mean : float, optional
        `prob_var` (0.1) and `mean` (2) of the `IntervalPoissonMutation`.
    crossover, mutation : pymoo operators, optional
        Used in place of those two.
    **kwargs
        `start`, `sort`, and those of pymoo's `NSGA2`, such as `selection` and `survival`. By
        default the first population is drawn by k-means++, and duplicates are kept.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import IntervalObjectives
    >>> problem = IntervalObjectives([[10, 12, 100, 104, 200, 205]], max_clusters=3)
    >>> search = IntervalNSGA2(pop_size=10, n_gen=5, crossover=LaplaceCrossover(scale=0.3))
    >>> minimize(problem, search, seed=0).F.shape[1]
    2
    """

    def __init__(
        self,
        pop_size: int = 50,
        n_gen: int = 100,
        crossover_prob: float | None = None,
        mutation_prob: float | None = None,
        *,
        scale: float | None = None,
        mean: float | None = None,
        crossover: Crossover | None = None,
        mutation: Mutation | None = None,
        **kwargs: Any,
    ) -> None:
        crossover = _operator(crossover, LaplaceCrossover, prob=crossover_prob, scale=scale)
        mutation = _operator(mutation, IntervalPoissonMutation, prob_var=mutation_prob, mean=mean)
        super().__init__(pop_size, n_gen, crossover=crossover, mutation=mutation, **kwargs)


class CenterNSGA2(_PaperNSGA2):
    """pymoo's NSGA-II as MOVGA uses it: it trades whole centres, and steps each child once.

    Parameters
    ----------
    pop_size : int
        Members of the population.
    n_gen : int
        Generations, unless `minimize` is given a termination.
    crossover_prob : float, optional
        The chance (0.9) that two parents trade the centres after a random cut.
    mutation_prob : float, optional
        The chance (0.1) that a gene is scaled by a random factor.
    crossover, mutation : pymoo operators, optional
        Used in place of those two.
    **kwargs
        As for `IntervalNSGA2`.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import IntervalObjectives
    >>> problem = IntervalObjectives([[10, 12, 100, 104, 200, 205]], max_clusters=3)
    >>> result = minimize(problem, CenterNSGA2(pop_size=10, n_gen=5), seed=0)
    >>> result.algorithm.evaluator.n_eval  # Each step counts as an evaluation.
    100
    """

    def __init__(
        self,
        pop_size: int = 50,
        n_gen: int = 100,
        crossover_prob: float | None = None,
        mutation_prob: float | None = None,
        *,
        crossover: Crossover | None = None,
        mutation: Mutation | None = None,
        **kwargs: Any,
    ) -> None:
        crossover = _operator(crossover, CenterCrossover, prob=crossover_prob)
        mutation = _operator(mutation, ScalingMutation, prob_var=mutation_prob)
        kwargs.setdefault("evaluator", MemeticEvaluator(steps=1))
        super().__init__(pop_size, n_gen, crossover=crossover, mutation=mutation, **kwargs)

    def _setup(self, problem: Problem, **kwargs: object) -> None:
        super()._setup(problem, **kwargs)
        if not isinstance(problem, VariableCount):
            raise ValueError(
                f"CenterNSGA2 needs a problem with a variable number of centres, and "
                f"{problem.name()} is not one: use {INTERVAL_NSGA2}"
            )


def _operator(
    given: Operator | None, usual: Callable[..., Operator], **parameters: float | None
) -> Operator:
    """The operator that was given, or else the usual one with the parameters that were."""
    parameters = {name: value for name, value in parameters.items() if value is not None}
    if given is None:
        return usual(**parameters)
    if not isinstance(given, Operator):
        raise ValueError(f"a crossover or a mutation must be a pymoo operator, not {given!r}")
    if parameters:
        raise ValueError(
            f"the {type(given).__name__} is already built: set {', '.join(parameters)} on it"
        )
    return given
