"""The base of fuzzymoo's own optimizers, which a user's may share."""

import inspect
from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.termination import Termination
from pymoo.util.display.single import SingleObjectiveOutput

from fuzzymoo.common.pairing import check_pairing
from fuzzymoo.common.protocols import Converging
from fuzzymoo.optimizers.evaluators import LeanEvaluator
from fuzzymoo.optimizers.starting import (
    RANDOM,
    Start,
    check_fit,
    checked_sort,
    checked_start,
    draw_start,
    sort_clusters,
    started,
)
from fuzzymoo.optimizers.termination import UntilFinished, default_budget


def named_parameters(kinds: Iterable[type]) -> list[str]:
    """The keywords that these classes' constructors name."""
    signatures = (inspect.signature(kind.__init__) for kind in kinds)  # type: ignore[misc]
    names = (
        name
        for signature in signatures
        for name, parameter in signature.parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    )
    return [name for name in dict.fromkeys(names) if name != "self"]


def refuse_unknown(kind: type, given: Iterable[str], owners: Iterable[type]) -> None:
    """Raise TypeError for a keyword that none of the `owners` takes: pymoo would swallow it."""
    unknown = set(given)
    if unknown:
        unknown -= set(named_parameters(owners))
    if unknown:
        raise TypeError(f"{kind.__name__} has no parameter {min(unknown)!r}")


class Optimizer(Algorithm):
    """A single-objective pymoo Algorithm that takes `start` and `sort`, and no unknown keyword.

    Parameters
    ----------
    start : "random", "k-means++" or array, optional
        Centres (c, d) in the data's units, or one solution (n_var,). See `with_settings`.
    sort : bool, optional
        Whether each proposal's clusters are put in order of their first coordinate.
    **kwargs
        Those of pymoo's `Algorithm`, such as `termination` (by default 10,000 evaluations).

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> class Guess(Optimizer):
    ...     def _initialize_infill(self):
    ...         return Population.new(X=self.random_state.random((5, self.problem.n_var)))
    >>> problem = FCMEnergy([[0], [1], [8], [9]], 2)
    >>> result = minimize(problem, Guess(start=[[8.5], [0.5]], sort=True), ("n_gen", 1), seed=0)
    >>> problem.decode(result.X).round(1).tolist()
    [[0.5], [8.5]]
    """

    termination: Termination
    is_single_objective = True
    usual_start: ClassVar[str] = RANDOM
    """What `start=None` means."""
    applies_settings: ClassVar[bool] = False
    """Whether the subclass acts on `start` and `sort` itself, as by `first_solution`."""

    def __init__(self, start: Start = None, sort: bool | None = None, **kwargs: Any) -> None:
        refuse_unknown(type(self), kwargs, [Algorithm])
        defaults = {"evaluator": LeanEvaluator(), "termination": UntilFinished()}
        super().__init__(**defaults | kwargs)
        self.start = checked_start(start)
        self.sort = checked_sort(sort)

    def setup(self, problem: Problem, verbose: bool = False, **kwargs: object) -> Self:
        """As pymoo's, but first refuse a problem that this optimizer can't solve."""
        check_pairing(problem, self)
        check_fit(self.start, self.sort, problem)
        self._is_sorting = self.sorts(problem)
        if verbose and self.output is None:  # type: ignore[has-type]
            self.output = SingleObjectiveOutput()
        super().setup(problem, verbose=verbose, **kwargs)
        if isinstance(self.termination, UntilFinished) and not isinstance(self, Converging):
            self.termination = default_budget()  # Or it might never end.
        return self

    def sorts(self, problem: Problem) -> bool:
        """Whether clusters are put in order on this problem."""
        return bool(self.sort)

    def infill(self) -> Population | None:
        """The next proposals, with `start` and `sort` applied."""
        proposals = super().infill()
        if self.applies_settings:
            return proposals
        if not self.is_initialized:
            proposals = started(self, proposals, self.start)
        if self._is_sorting:
            sort_clusters(self, proposals)
        return proposals

    def first_solution(self, problem: Problem) -> np.ndarray:
        """The start of an optimizer that follows one point, drawn on `problem` or its sample."""
        start = self.usual_start if self.start is None else self.start
        x = draw_start(start, problem, self.random_state)
        return problem.canonical(x) if self._is_sorting else x

    def finish(self) -> None:
        """End the run with this generation."""
        self.termination.terminate()
