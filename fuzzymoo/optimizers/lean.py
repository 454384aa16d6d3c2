"""pymoo populations and evaluation without the per-individual overhead."""

from typing import Any

import numpy as np
from pymoo.core.evaluator import Evaluator
from pymoo.core.individual import Individual
from pymoo.core.population import Population

_EMPTY = np.array([])


class _Candidate(Individual):
    """An Individual whose rarely used fields are shared defaults, not built each time."""

    _F = _G = _H = _dF = _dG = _dH = _ddF = _ddG = _ddH = _EMPTY
    _CV = None
    config = Individual.default_config()

    def __init__(self, config: dict | None = None, X: np.ndarray = _EMPTY, **kwargs: Any) -> None:
        self._X, self.evaluated, self.data = X, set(), kwargs


def population(X: np.ndarray) -> Population:
    """Unevaluated individuals, one for each row of X."""
    return np.fromiter((_Candidate(X=x) for x in X), object, len(X)).view(Population)


def positions(pop: Population) -> np.ndarray:
    return np.array([individual.X for individual in pop.tolist()])


class LeanEvaluator(Evaluator):
    """Gives what pymoo's evaluator gives, several times sooner on an unconstrained problem."""

    def eval(self, problem: Any, pop: Any, **kwargs: Any) -> Any:
        plain = isinstance(pop, Population) and len(pop) and kwargs.keys() <= {"algorithm"}
        if not plain or self.callback or any(individual.evaluated for individual in pop.tolist()):
            return super().eval(problem, pop, **kwargs)
        self._eval(problem, pop, self.evaluate_values_of, **kwargs)
        self.n_eval += len(pop)
        return pop

    def _eval(self, problem: Any, pop: Population, evaluate_values_of: Any, **kwargs: Any) -> None:
        if problem.has_constraints():
            return super()._eval(problem, pop, evaluate_values_of, **kwargs)
        out = problem.evaluate(positions(pop), return_as_dictionary=True, **kwargs)
        set_objectives(pop, out.pop("F"))
        if out:
            pop.set(**out)


def set_objectives(pop: Population, F: np.ndarray) -> None:
    """Mark the individuals of an unconstrained problem as evaluated, with these rows of F."""
    for individual, f, violation in zip(pop.tolist(), F, np.zeros((len(F), 1)), strict=True):
        individual._F, individual._CV = f, violation
        individual.evaluated.update("FGH")
