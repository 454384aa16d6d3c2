"""The base of fuzzymoo's own optimizers."""

import functools
import inspect
from collections.abc import Iterable
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.termination import Termination
from pymoo.util.display.single import SingleObjectiveOutput

from fuzzymoo.common.pairing import check_pairing
from fuzzymoo.optimizers.lean import LeanEvaluator

DEFAULT_BUDGET = 10_000
"""Evaluations for a search with no end of its own: the papers' 100 members x 100 generations."""


def refuse_unknown(kind: type, given: Iterable[str], owners: Iterable[type]) -> None:
    """pymoo would swallow a keyword that none of the `owners` takes."""
    for name in set(given).difference(*map(_parameters, owners)):
        raise TypeError(f"{kind.__name__} has no parameter {name!r}")


@functools.cache
def _parameters(kind: Any) -> Iterable[str]:
    return inspect.signature(kind.__init__).parameters


def require_bounds(problem: Any, optimizer: str) -> None:
    if not problem.has_bounds() or not np.isfinite(problem.bounds()).all():
        raise ValueError(f"{optimizer} needs finite bounds, and {problem.name()} has none")


class UntilFinished(Termination):
    """Leaves the decision to the optimizer, or to whoever sets `perc`."""

    def _update(self, algorithm: Any) -> float:
        return self.perc


class Optimizer(Algorithm):
    """A single-objective Algorithm that refuses misspelt keywords and can start from a solution."""

    def __init__(self, start: np.ndarray | None = None, **kwargs: Any) -> None:
        refuse_unknown(type(self), kwargs, [Algorithm])
        defaults = {"evaluator": LeanEvaluator(), "termination": UntilFinished()}
        super().__init__(**defaults | kwargs)
        self.start = start

    def setup(self, problem: Any, verbose: bool = False, **kwargs: Any) -> Algorithm:
        check_pairing(problem, self)
        if verbose and self.output is None:  # type: ignore[has-type]
            self.output = SingleObjectiveOutput()
        return super().setup(problem, verbose=verbose, **kwargs)

    def finish(self) -> None:
        """End the run with this generation."""
        self.termination.terminate()
