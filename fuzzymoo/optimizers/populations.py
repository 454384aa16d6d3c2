"""pymoo populations, with less overhead for each individual.

Most of a generation's time goes on reading individuals' fields one by one. The classes here hold
the same data as pymoo's and answer the same, only sooner, so every Algorithm gains alike.
"""

from collections.abc import Callable
from itertools import repeat
from operator import attrgetter, is_, methodcaller
from typing import Any

import numpy as np
from pymoo.core.individual import Individual
from pymoo.core.population import Population
from pymoo.core.problem import Problem

_EMPTY = np.array([])
_NO_VIOLATION = np.zeros(1)
_NO_VIOLATION.flags.writeable = False
_FEASIBLE = np.ones(1, bool)
_FEASIBLE.flags.writeable = False
EVERYTHING = frozenset("FGH")
"""What pymoo asks of an evaluation: objectives, and both kinds of constraint."""
_TAGS = ("n_gen", "n_iter", "rank", "index", "V")  # What pymoo's algorithms keep in `data`.
_READERS: dict[str, Callable[[Individual], object]] = {
    "X": attrgetter("_X"),
    "F": attrgetter("_F"),
    **{name: attrgetter(name) for name in ("CV", "FEAS", "f", "cv", "feas")},
    **{name: lambda individual, name=name: individual.data.get(name) for name in _TAGS},
}
_FEASIBILITY = {"cv": _NO_VIOLATION, "CV": _NO_VIOLATION[None]}
_FEASIBILITY |= {"feas": _FEASIBLE, "FEAS": _FEASIBLE[None]}
_violation = attrgetter("_CV")


class _Candidate(Individual):
    """An Individual that shares its empty fields, and knows at once if it is feasible."""

    _F = _G = _H = _dF = _dG = _dH = _ddF = _ddG = _ddH = _EMPTY
    _CV = None
    evaluated: set[str]
    data: dict[str, object]
    config = Individual.default_config()

    def __init__(
        self, config: dict | None = None, X: np.ndarray = _EMPTY, **fields: object
    ) -> None:
        self._X = X
        self.evaluated = set()
        self.data = {}
        if config is not None:
            self.config = config
        if fields:
            self.set_by_dict(**fields)

    X = property(_READERS["X"], Individual.X.fset)  # type: ignore[attr-defined]
    F = property(_READERS["F"], Individual.F.fset)  # type: ignore[attr-defined]

    @property
    def CV(self) -> np.ndarray:
        return _NO_VIOLATION if self._CV is _NO_VIOLATION else super().CV

    @CV.setter
    def CV(self, value: np.ndarray) -> None:
        self._CV = value

    @property
    def FEAS(self) -> np.ndarray:
        return _FEASIBLE if self._CV is _NO_VIOLATION else super().FEAS

    @property
    def cv(self) -> float | None:
        return _NO_VIOLATION[0] if self._CV is _NO_VIOLATION else super().cv

    def get(self, *keys: str) -> Any:
        read = _READERS.get(keys[0]) if len(keys) == 1 else None
        return read(self) if read else super().get(*keys)


class _Candidates(Population):
    """A Population that reads and tags its members in one sweep."""

    def get(self, *keys: str, to_numpy: bool = True, **kwargs: object) -> Any:
        if kwargs or not to_numpy or self.ndim != 1:
            return super().get(*keys, to_numpy=to_numpy, **kwargs)
        members = self.tolist()
        if len(keys) == 1:
            return _column(members, keys[0])
        return tuple([_column(members, key) for key in keys])

    def set(self, *args: Any, **kwargs: object) -> Population | None:
        if kwargs or len(args) != 2 or self.ndim != 1:
            return super().set(*args, **kwargs)
        name, values = args
        is_column = type(values) is np.ndarray and values.shape[:1] == self.shape
        if type(values) is int and name in _TAGS:
            for individual in self.tolist():
                individual.data[name] = values
        elif is_column and name in _TAGS and values.ndim == 1:
            for individual, value in zip(self.tolist(), values.tolist(), strict=True):
                individual.data[name] = value
        elif is_column and name == "X" and values.ndim == 2:
            for individual, x in zip(self.tolist(), values, strict=True):
                individual.X = x.copy()
        else:
            return super().set(*args)
        return self


def _column(members: list[Individual], key: str) -> np.ndarray:
    is_shared = key in _FEASIBILITY and members
    if is_shared and all(map(is_, map(_violation, members), repeat(_NO_VIOLATION))):
        return _FEASIBILITY[key].repeat(len(members), axis=0)
    return np.array(list(map(_READERS.get(key) or methodcaller("get", key), members)))


def population(X: np.ndarray) -> Population:
    """Unevaluated individuals, one for each row of X."""
    candidates = [_Candidate(None, x) for x in X]
    return np.fromiter(candidates, object, len(X)).view(_Candidates)


def positions(pop: Population) -> np.ndarray:
    """Each individual's variables, in rows."""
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
    """X clipped to the problem's bounds, if it has any."""
    return np.minimum(np.maximum(X, problem.xl), problem.xu) if problem.has_bounds() else X


def move(pop: Population, X: np.ndarray, proposer: object = None) -> None:
    """Put the members at the rows of X, to be evaluated there.

    An optimizer often keeps its proposals in an array of its own. That moves too, or it would take
    the new places' values for the old ones'.
    """
    before = positions(pop)
    # A constant array may equal the proposals by chance, as bounds and zero velocities do.
    is_distinctive = proposer is not None and before.min() < before.max()
    for held in vars(proposer).values() if is_distinctive else ():
        is_array = type(held) is np.ndarray and held.dtype == X.dtype and held.flags.writeable
        if is_array and held.size == X.size and np.array_equal(held.ravel(), before.ravel()):
            held[...] = X.reshape(held.shape)
    members = pop.tolist()
    for row in np.flatnonzero((before != X).any(axis=1)).tolist():
        members[row].X = X[row]
        members[row].evaluated = set()


def quicken(pop: object) -> None:
    """Give a population that pymoo's code built the quicker class, in place."""
    if type(pop) is Population:
        pop.__class__ = _Candidates


def set_objectives(pop: Population, F: np.ndarray) -> None:
    """Mark the individuals of an unconstrained problem as evaluated, with these rows of F."""
    for individual, values in zip(pop.tolist(), F, strict=True):
        set_objective_values(individual, values)


def set_objective_values(individual: Individual, values: np.ndarray) -> None:
    """`set_objectives`, for one individual."""
    if type(individual) is Individual:
        individual.__class__ = _Candidate
    individual._F = values
    individual._CV = _NO_VIOLATION
    individual.evaluated.update(EVERYTHING)
