"""`start` and `sort`: the two kinds of help that any optimizer can be given.

Both act on what an optimizer proposes, before it is evaluated, so no optimizer needs code for them.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.algorithm import Algorithm
from pymoo.core.individual import Individual
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from fuzzymoo.common.protocols import (
    Encodable,
    HasStart,
    HasStarts,
    LocalSearch,
    Sortable,
    WrapsCma,
)
from fuzzymoo.optimizers.populations import move, positions, within_bounds

RANDOM = "random"
KMEANS = "k-means++"


class Solution(NamedTuple):
    """A start that is already in the problem's variables, and is taken on trust."""

    x: np.ndarray


Start: TypeAlias = str | ArrayLike | Solution | None
CheckedStart: TypeAlias = str | np.ndarray | Solution | None


def checked_start(start: Start) -> CheckedStart:
    """One of the two words, or an array of centres (2-D) or of variables (1-D)."""
    if start is None or isinstance(start, Solution):
        return start
    refusal = f"start must be {RANDOM}, {KMEANS} or an array of centres, not {start!r:.60}"
    if isinstance(start, str):
        word = start.strip().lower().replace("kmeans", "k-means")
        if word not in (RANDOM, KMEANS):
            raise ValueError(refusal)
        return word
    try:
        values = np.array(start, float)
    except (TypeError, ValueError):
        raise ValueError(refusal) from None
    if values.ndim not in (1, 2) or not np.isfinite(values).all():
        raise ValueError(refusal)
    return values


def checked_sort(sort: object) -> bool | None:
    """True, False, or None for the optimizer's own habit."""
    if sort is not None and not isinstance(sort, bool | np.bool_):
        raise ValueError(f"sort must be true or false, not {sort!r}")
    return None if sort is None else bool(sort)


def check_fit(start: CheckedStart, sort: bool | None, problem: Problem) -> None:
    """Raise ValueError if the problem can't give this help."""
    if sort and not isinstance(problem, Sortable):
        raise ValueError(f"sort=True needs clusters to sort, and {problem.name()} has none")
    if isinstance(start, np.ndarray):
        _given_solution(start, problem)
    elif start == KMEANS and not isinstance(problem, HasStart | HasStarts):
        raise ValueError(f"start={KMEANS} needs data to cluster, and {problem.name()} has none")


def draw_start(start: CheckedStart, problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """The one solution that `start` stands for."""
    if isinstance(start, Solution):
        return np.array(start.x, float)
    if isinstance(start, np.ndarray):
        return _given_solution(start, problem)
    if start != KMEANS:
        return rng.uniform(problem.xl, problem.xu)
    return problem.initial(rng) if isinstance(problem, HasStart) else problem.starts(1, rng)[0]


def _given_solution(start: np.ndarray, problem: Problem) -> np.ndarray:
    if start.ndim == 2:
        if not isinstance(problem, Encodable):
            raise ValueError(f"{problem.name()} has no centres: give start as a list of variables")
        return problem.encode(start)
    if len(start) != problem.n_var or not np.allclose(start, within_bounds(problem, start)):
        raise ValueError(
            f"a flat start is a solution, with {problem.n_var} variables within the bounds of "
            f"{problem.name()}: give centres as rows, such as [[10], [90]]"
        )
    return start.copy()


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for another generator. It is never 0, which some libraries take for none."""
    return int(rng.integers(1, 2**31))


def usable_seed(algorithm: Algorithm, seed: int | None) -> int | None:
    """The seed itself, unless this algorithm would not repeat under it."""
    if seed == 0 and isinstance(algorithm, WrapsCma):
        return draw_seed(np.random.default_rng(seed))
    return seed


def is_random(start: CheckedStart) -> bool:
    """Whether the optimizer is left to its own random draws."""
    return start is None or (isinstance(start, str) and start == RANDOM)


def started(algorithm: Algorithm, first: Population | None, start: CheckedStart) -> Population:
    """An algorithm's first proposals, with the start among them."""
    if is_random(start):
        return first
    if first is None:
        name = type(algorithm).__name__
        raise ValueError(f"{name} can't be given a start: its _initialize_infill proposes nothing")
    problem = algorithm.problem
    first = _as_population(first)
    if isinstance(algorithm, LocalSearch):
        first = first[:1]
    # A generator of its own, so that every optimizer with this seed gets the same start.
    rng = np.random.default_rng(algorithm.seed)
    X = positions(first).astype(float)
    if isinstance(start, str) and isinstance(problem, HasStarts):
        X = problem.starts(len(X), rng)
    else:
        X[0] = within_bounds(problem, draw_start(start, problem, rng))
    move(first, X, algorithm)
    return first


def sort_clusters(algorithm: Algorithm, proposals: Population | Individual | None) -> None:
    """Put each proposal's clusters in the standard order, so that like is mixed with like."""
    if proposals is None:
        return
    members = _as_population(proposals)
    members = members[[not member.evaluated for member in members.tolist()]]
    if len(members):
        move(members, algorithm.problem.canonical(positions(members)), algorithm)


def _as_population(proposals: Population | Individual) -> Population:
    return Population.create(proposals) if isinstance(proposals, Individual) else proposals


class HelpedInfill:
    """Stands in for the `infill` method of an Algorithm that knows nothing of these settings."""

    def __init__(self, algorithm: Algorithm) -> None:
        self.algorithm = algorithm
        self.start: CheckedStart = None
        self.sort: bool | None = None

    def __call__(self) -> Population | Individual | None:
        algorithm = self.algorithm
        is_first = not algorithm.is_initialized
        if is_first:
            check_fit(self.start, self.sort, algorithm.problem)
        proposals = type(algorithm).infill(algorithm)
        if is_first:
            proposals = started(algorithm, proposals, self.start)
        if self.sort:
            sort_clusters(algorithm, proposals)
        return proposals
