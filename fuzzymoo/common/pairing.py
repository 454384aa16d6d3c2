"""Which optimizers can solve which problems."""

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem
from pymoo.util.display.single import SingleObjectiveOutput

from fuzzymoo.common.optimizer_registry import ALTERNATING, NSGA2, names_of
from fuzzymoo.common.protocols import (
    CountsObjectives,
    Directed,
    HasUpdate,
    is_searchable,
    iterates,
    stages_of,
)


def check_pairing(problem: Problem, algorithm: Algorithm) -> None:
    """Raise ValueError, naming the optimizers that fit, if this one can't solve the problem."""
    for stage in stages_of(algorithm):
        name = type(stage).__name__
        _check_objective_count(problem, stage, name)
        if not is_searchable(problem) and not iterates(stage):
            raise ValueError(
                f"{problem.name()} carries its memberships from step to step, so {name} can't "
                f"search it: use the optimizer {ALTERNATING}"
            )


def check_first_evaluation(problem: Problem, algorithm: Algorithm | None) -> None:
    """For a problem's `_evaluate`, which is all that a stock optimizer under `minimize` reaches."""
    if algorithm is not None and not algorithm.is_initialized:
        check_pairing(problem, algorithm)


def require_update(problem: Problem, optimizer: str) -> None:
    """Raise ValueError unless the problem has an alternating update."""
    if not isinstance(problem, HasUpdate):
        raise ValueError(
            f"{optimizer} needs an objective with an alternating step, and {problem.name()} has "
            f"none: use {names_of('searching')}"
        )


def require_bounds(problem: Problem, optimizer: str) -> None:
    """Raise ValueError unless every variable has finite bounds."""
    if not problem.has_bounds() or not np.isfinite(problem.bounds()).all():
        raise ValueError(f"{optimizer} needs finite bounds, and {problem.name()} has none")


def _check_objective_count(problem: Problem, algorithm: Algorithm, name: str) -> None:
    directed_count = None
    if isinstance(algorithm, Directed) and algorithm.ref_dirs is not None:
        directed_count = np.shape(algorithm.ref_dirs)[1]
    if directed_count == problem.n_obj:
        return
    is_single = _is_single_objective(algorithm)
    if problem.n_obj > 1 and is_single:
        raise ValueError(
            f"{name} minimises one objective, but {problem.name()} has {problem.n_obj}: "
            f"use {names_of('pareto')}"
        )
    if problem.n_obj == 1 and is_single is False:
        raise ValueError(
            f"{name} needs several objectives, but {problem.name()} has one: "
            f"use {names_of('stepping', 'searching')}"
        )
    if directed_count is not None:
        raise ValueError(
            f"{name} has reference directions for {directed_count} objectives, but "
            f"{problem.name()} has {problem.n_obj}: give it ref_dirs, or use {NSGA2}"
        )


def _is_single_objective(algorithm: Algorithm) -> bool | None:
    """None if it doesn't say. pymoo's algorithms say it by the kind of table that they print."""
    if isinstance(algorithm, CountsObjectives):
        return algorithm.is_single_objective
    if algorithm.output is None:
        return None
    if isinstance(algorithm.output, SingleObjectiveOutput):
        return True
    from pymoo.util.display.multi import MultiObjectiveOutput  # Slow, and loaded by now if needed.

    return False if isinstance(algorithm.output, MultiObjectiveOutput) else None
