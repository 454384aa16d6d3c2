"""pymoo populations and evaluation without the per-individual overhead."""

import operator
from typing import Any

import numpy as np
from pymoo.core.evaluator import Evaluator
from pymoo.core.individual import Individual
from pymoo.core.population import Population
from pymoo.util.misc import cdist
from pymoo.util.optimum import filter_optimum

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


def best_of(problem: Any, *pops: Population | None) -> Population:
    """The first of the best individuals in these populations, under one objective."""
    pop = np.concatenate([pop for pop in pops if pop is not None]).view(Population)
    if problem.has_constraints():
        return filter_optimum(pop, least_infeasible=True)
    return pop[fitness(pop).argsort(kind="stable")[:1]]


def is_new(X: np.ndarray, known: np.ndarray, within: float) -> np.ndarray:
    """Which rows of X lie further than `within` from every known point and every earlier row."""
    repeats = np.tril(cdist(X, X) <= within, -1).any(axis=1)
    return ~(repeats | (cdist(X, known) <= within).any(axis=1))


def within_bounds(problem: Any, X: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(X, problem.xl), problem.xu) if problem.has_bounds() else X


def is_plain(problem: Any) -> bool:
    """Whether a problem has one objective over real variables in a box, and no constraints."""
    in_a_box = isinstance(problem.xl, np.ndarray) and isinstance(problem.xu, np.ndarray)
    return in_a_box and problem.n_obj == 1 and not problem.has_constraints()


class LeanEvaluator(Evaluator):
    """Gives what pymoo's evaluator gives, several times sooner on an unconstrained problem."""

    def eval(self, problem: Any, pop: Any, **kwargs: Any) -> Any:
        plain = isinstance(pop, Population) and len(pop) and kwargs.keys() <= {"algorithm"}
        if plain and not self.callback and all(map(_is_evaluated, pop.tolist())):
            return pop
        if not plain or self.callback or any(map(_is_evaluated, pop.tolist())):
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
    for row, individual in enumerate(pop.tolist()):
        individual._F, individual._CV = F[row], _NO_VIOLATION
        individual.evaluated |= _EVERYTHING


def chosen_genes(
    shape: tuple[int, ...], chance: float, rng: np.random.Generator, at_least_one: bool
) -> np.ndarray:
    """pymoo's `mut_binomial`, draw for draw: a mask with a row for each individual."""
    chosen = rng.random(shape) < chance
    if at_least_one:
        rows = np.flatnonzero(~chosen.any(axis=1))
        chosen[rows, rng.integers(shape[1], size=len(rows))] = True
    return chosen


def polynomial_mutation(
    problem: Any,
    X: np.ndarray,
    eta: float,
    rng: np.random.Generator,
    chance: float = 0.9,
    at_least_one: bool = False,
) -> np.ndarray:
    """pymoo's `PM`, draw for draw. It changes X in place, each row with this `chance`."""
    low, high = problem.bounds()
    chosen = chosen_genes(X.shape, min(0.5, 1 / X.shape[1]), rng, at_least_one)
    rows, genes = (chosen & (low < high)).nonzero()
    u, mutated = rng.random(len(rows)), rng.random(len(X)) <= chance
    if len(rows):
        x, low, high = X[rows, genes], low[genes], high[genes]
        down = u <= 0.5
        room = np.where(down, x - low, high - x) / (high - low)
        tail = 2 * np.minimum(u, 1 - u)
        pull = np.power(tail + (1 - tail) * np.power(1 - room, eta + 1.0), 1 / (eta + 1.0)) - 1
        moved = np.minimum(np.maximum(x + np.where(down, pull, -pull) * (high - low), low), high)
        X[rows, genes] = np.where(mutated[rows], moved, x)
    return X
