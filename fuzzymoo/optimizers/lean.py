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


class _Candidates(Population):
    """A Population that is quick to stamp with its generation, as pymoo does twice each time."""

    def set(self, *args: Any, **kwargs: Any) -> Any:
        if (
            kwargs
            or len(args) != 2
            or args[0] not in ("n_gen", "n_iter")
            or type(args[1]) is not int
        ):
            return super().set(*args, **kwargs)
        name, generation = args
        for individual in self.tolist():
            individual.data[name] = generation
        return self


def population(X: np.ndarray) -> Population:
    """Unevaluated individuals, one for each row of X."""
    return np.fromiter([_Candidate(None, x) for x in X], object, len(X)).view(_Candidates)


def positions(pop: Population) -> np.ndarray:
    return np.array([individual._X for individual in pop.tolist()])


def fitness(pop: Population) -> np.ndarray:
    """Each individual's one objective."""
    return np.array([individual._F[0] for individual in pop.tolist()], float)


def is_plain(problem: Any) -> bool:
    """Whether a problem has one objective over real variables in a box, and no constraints."""
    in_a_box = isinstance(problem.xl, np.ndarray) and isinstance(problem.xu, np.ndarray)
    return in_a_box and problem.n_obj == 1 and not problem.has_constraints()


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
