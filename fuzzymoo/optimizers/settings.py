"""Setting `start`, `sort` and `steps` on any optimizer, and asking which it uses."""

from typing import NamedTuple, Protocol, runtime_checkable

from pymoo.core.algorithm import Algorithm
from pymoo.core.initialization import Initialization
from pymoo.core.problem import Problem
from pymoo.operators.sampling.lhs import LHS, LatinHypercubeSampling
from pymoo.operators.sampling.rnd import (
    BinaryRandomSampling,
    FloatRandomSampling,
    IntegerRandomSampling,
    PermutationRandomSampling,
)

from fuzzymoo.common.protocols import Converging, HasStarts, Staged, stages_of
from fuzzymoo.optimizers.adapters.adapting import as_algorithm
from fuzzymoo.optimizers.adapters.function import Search
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.copying import lean_copy
from fuzzymoo.optimizers.evaluators import MemeticEvaluator
from fuzzymoo.optimizers.operators import ProblemSampling
from fuzzymoo.optimizers.starting import (
    KMEANS,
    RANDOM,
    CheckedStart,
    HelpedInfill,
    Start,
    check_fit,
    checked_sort,
    checked_start,
)

_BLIND_SAMPLINGS = (
    FloatRandomSampling,
    IntegerRandomSampling,
    BinaryRandomSampling,
    PermutationRandomSampling,
    LatinHypercubeSampling,
    LHS,
)


@runtime_checkable
class _Initialised(Protocol):
    """pymoo's population and local searches, which draw their first members by a Sampling."""

    initialization: Initialization


class Conditions(NamedTuple):
    """The help that an optimizer gets on one problem.

    Parameters
    ----------
    start : str
        "random" (blind to the data), "k-means++", "given" (an array) or "own" (a user's Sampling).
    sort : bool
        Whether the clusters of its proposals are put in order.
    """

    start: str
    sort: bool


def with_settings(
    algorithm: Algorithm | Search,
    start: Start = None,
    sort: bool | None = None,
    *,
    override: bool = True,
) -> Algorithm:
    """A copy of any optimizer, with a start and with sorting on or off.

    Parameters
    ----------
    algorithm : pymoo Algorithm or search function
        In a chain, `start` is the first stage's and `sort` is every stage's.
    start : "random", "k-means++" or array, optional
        Centres (c, d) in the data's units, or one solution (n_var,). It becomes the first point,
        or one member of the first population. With a variable count, k-means++ draws every member.
    sort : bool, optional
        Whether each proposal's clusters are put in order of their first coordinate.
    override : bool
        If false, a setting that the optimizer was already given stays.

    Returns
    -------
    Algorithm
        A setting that is None is left as it was.

    Examples
    --------
    >>> from pymoo.algorithms.soo.nonconvex.ga import GA
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> helped = with_settings(GA(), start="k-means++", sort=True)
    >>> conditions(helped, FCMEnergy([[0], [1], [8], [9]], 2))
    Conditions(start='k-means++', sort=True)
    """
    algorithm = lean_copy(as_algorithm(algorithm))
    apply_settings(algorithm, start, sort, override)
    return algorithm


def apply_settings(
    algorithm: Algorithm, start: Start, sort: bool | None, override: bool = True
) -> None:
    """`with_settings`, in place."""
    start = checked_start(start)
    sort = checked_sort(sort)
    stages = stages_of(algorithm)
    if start is not None and (override or not has_start(stages[0])):
        set_start(stages[0], start)
    for stage in stages:
        if sort is not None and (override or _settings(stage).sort is None):
            _set_sort(stage, sort)


def with_steps(algorithm: Algorithm | Search, steps: int = 3) -> Algorithm:
    """A copy of a search that gives each candidate some alternating steps: a memetic search.

    Parameters
    ----------
    algorithm : pymoo Algorithm or search function
        Such as `LionSwarm` or `GA`. It sorts each candidate's clusters too, unless `sort` is false.
    steps : int
        Each counts as an evaluation.

    Returns
    -------
    Algorithm

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> from fuzzymoo.optimizers import LionSwarm
    >>> search = with_steps(LionSwarm(pop_size=10), steps=2)
    >>> result = minimize(FCMEnergy([[0], [1], [8], [9]], 2), search, ("n_gen", 1), seed=0)
    >>> result.algorithm.evaluator.n_eval
    30
    """
    algorithm = lean_copy(as_algorithm(algorithm))
    searches = [stage for stage in stages_of(algorithm) if not isinstance(stage, Converging)]
    if not searches:
        name = type(algorithm).__name__
        raise ValueError(f"{name} takes alternating steps already, so it has no setting 'steps'")
    for search in searches:
        search.evaluator = MemeticEvaluator(steps, sort=_settings(search).sort is not False)
    return algorithm


def conditions(algorithm: Algorithm, problem: Problem) -> Conditions:
    """Which start and sorting an optimizer uses on a problem, be they settings or its own habits.

    Parameters
    ----------
    algorithm : pymoo Algorithm
        A chain has its first stage's start, and sorts if any stage does.
    problem : pymoo Problem

    Returns
    -------
    Conditions

    Raises
    ------
    ValueError
        If the problem can't give what a setting asks for.

    Examples
    --------
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> from fuzzymoo.optimizers import LionSwarm
    >>> conditions(LionSwarm(), FCMEnergy([[0], [1], [8], [9]], 2))
    Conditions(start='random', sort=True)
    """
    stages = stages_of(algorithm)
    for stage in stages:
        settings = _settings(stage)
        check_fit(settings.start, settings.sort, problem)
    sorts = any(_sorts(stage, problem) for stage in stages)
    return Conditions(_start_name(stages[0], problem), sorts)


def has_start(algorithm: Algorithm) -> bool:
    """Whether the optimizer was given a start."""
    return _settings(algorithm).start is not None


def set_start(algorithm: Algorithm, start: CheckedStart) -> None:
    """Change the optimizer's start in place."""
    if isinstance(algorithm, Staged):
        algorithm = stages_of(algorithm)[0]
    _settings(algorithm, attach=True).start = start
    sampling = _sampling(algorithm)
    # Two starts would be paid for, and "random" would not be. Given centres join the others.
    if isinstance(start, str) and sampling is not None and not _is_blind(sampling):
        algorithm.initialization.sampling = FloatRandomSampling()


def _set_sort(algorithm: Algorithm, sort: bool) -> None:
    if isinstance(algorithm.evaluator, MemeticEvaluator):
        algorithm.evaluator.sort = sort
    _settings(algorithm, attach=True).sort = sort


def _settings(algorithm: Algorithm, attach: bool = False) -> Optimizer | HelpedInfill:
    """The object whose `start` and `sort` are the algorithm's."""
    if isinstance(algorithm, Optimizer):
        return algorithm
    if isinstance(algorithm.infill, HelpedInfill):
        return algorithm.infill
    unset = HelpedInfill(algorithm)
    if attach:
        algorithm.infill = unset
    return unset


def _sampling(algorithm: Algorithm) -> object:
    if isinstance(algorithm, _Initialised) and isinstance(algorithm.initialization, Initialization):
        return algorithm.initialization.sampling
    return None


def _is_blind(sampling: object) -> bool:
    return type(sampling) in _BLIND_SAMPLINGS


def _start_name(algorithm: Algorithm, problem: Problem) -> str:
    start = _settings(algorithm).start
    if start is not None:
        return start if isinstance(start, str) else "given"
    if isinstance(algorithm, Optimizer):
        return algorithm.usual_start
    sampling = _sampling(algorithm)
    if isinstance(sampling, ProblemSampling):
        return KMEANS if isinstance(problem, HasStarts) else RANDOM
    if sampling is None or _is_blind(sampling):
        return RANDOM
    return "own" if callable(sampling) else "given"


def _sorts(algorithm: Algorithm, problem: Problem) -> bool:
    if isinstance(algorithm.evaluator, MemeticEvaluator) and algorithm.evaluator.sort:
        return True
    if isinstance(algorithm, Optimizer):
        return algorithm.sorts(problem)
    return bool(_settings(algorithm).sort)
