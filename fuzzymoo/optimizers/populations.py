"""pymoo populations and evaluation without the per-individual overhead."""

import operator
from typing import Any

import numpy as np
from pymoo.core.evaluator import Evaluator
from pymoo.core.individual import Individual
from pymoo.core.population import Population
from pymoo.core.problem import Problem

_EMPTY = np.array([])
_NO_VIOLATION = np.zeros(1)
_NO_VIOLATION.flags.writeable = False
_EVERYTHING = set("FGH")
_is_evaluated = operator.attrgetter("evaluated")


class _Candidate(Individual):
    """An Individual whose rarely used fields are shared defaults, not built each time."""

    _F = _G = _H = _dF = _dG = _dH = _ddF = _ddG = _ddH = _EMPTY
    _CV = None
    evaluated: set[str]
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
    candidates = [_Candidate(None, X[row]) for row in range(len(X))]
    return np.fromiter(candidates, object, len(X)).view(_Candidates)


def positions(pop: Population) -> np.ndarray:
    return np.array([individual._X for individual in pop.tolist()])


def fitness(pop: Population) -> np.ndarray:
    """Each individual's one objective."""
    return np.array([individual._F[0] for individual in pop.tolist()], float)


def ranking(problem: Problem, pop: Population) -> np.ndarray:
    """The members' positions, best first: by constraint violation, then by one objective."""
    if problem.has_constraints():
        return np.lexsort((fitness(pop), pop.get("cv")))
    return fitness(pop).argsort(kind="stable")


def best_of(problem: Problem, *pops: Population | None) -> Population:
    """The first of the best individuals in these populations, under one objective."""
    pop = np.concatenate([pop for pop in pops if pop is not None]).view(Population)
    return pop[ranking(problem, pop)[:1]]


def within_bounds(problem: Problem, X: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(X, problem.xl), problem.xu) if problem.has_bounds() else X


def move(pop: Population, X: np.ndarray, proposer: object = None) -> None:
    """Put the members at the rows of X, to be evaluated there.

    An optimizer often keeps its proposals in an array of its own. That moves too, or it would take
    the new places' values for the old ones'.
    """
    before = positions(pop)
    for held in vars(proposer).values() if proposer is not None else ():
        is_array = type(held) is np.ndarray and held.dtype == X.dtype and held.flags.writeable
        if is_array and held.size == X.size and np.array_equal(held.ravel(), before.ravel()):
            held[...] = X.reshape(held.shape)
    members = pop.tolist()
    for row in np.flatnonzero((before != X).any(axis=1)).tolist():
        members[row].X = X[row]
        members[row].evaluated = set()


class LeanEvaluator(Evaluator):
    """Gives what pymoo's evaluator gives, several times sooner on an unconstrained problem."""

    def eval(self, problem: Problem, pop: Any, **kwargs: Any) -> Any:
        plain = isinstance(pop, Population) and len(pop) and kwargs.keys() <= {"algorithm"}
        if plain and not self.callback and all(map(_is_evaluated, pop.tolist())):
            return pop
        if not plain or self.callback or any(map(_is_evaluated, pop.tolist())):
            return super().eval(problem, pop, **kwargs)
        self._eval(problem, pop, self.evaluate_values_of, **kwargs)
        self.n_eval += len(pop)
        return pop

    def _eval(
        self, problem: Problem, pop: Population, evaluate_values_of: Any, **kwargs: Any
    ) -> None:
        if problem.has_constraints():
            return super()._eval(problem, pop, evaluate_values_of, **kwargs)
        out = problem.evaluate(positions(pop), return_as_dictionary=True, **kwargs)
        set_objectives(pop, out.pop("F"))
        if out:
            pop.set(**out)


def set_objectives(pop: Population, F: np.ndarray) -> None:
    """Mark the individuals of an unconstrained problem as evaluated, with these rows of F."""
    for row, individual in enumerate(pop.tolist()):
        individual._F, individual._CV = F[row], _NO_VIOLATION
        individual.evaluated |= _EVERYTHING
