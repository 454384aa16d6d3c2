"""Which optimizers can solve which problems."""

from typing import Any

from pymoo.core.algorithm import Algorithm

_SINGLE = "alternating, swap, lion, ga, pso, de, cmaes, nelder-mead, pattern-search or random"
_MULTI = "interval-nsga2, nsga2, nsga3, sms-emoa, spea2 or moead"


def check_pairing(problem: Any, algorithm: Algorithm) -> None:
    """Raise ValueError, naming the optimizers that fit, if this one can't solve the problem."""
    name = type(algorithm).__name__
    single = derives_from(algorithm, "fuzzymoo.optimizers.base", "pymoo.algorithms.soo")
    if problem.n_obj > 1 and single and not derives_from(algorithm, "pymoo.algorithms.moo"):
        raise ValueError(
            f"{name} minimises one objective, but {problem.name()} has {problem.n_obj}: "
            f"use {_MULTI}"
        )
    if problem.n_obj == 1 and derives_from(algorithm, "pymoo.algorithms.moo"):
        raise ValueError(
            f"{name} needs several objectives, but {problem.name()} has one: use {_SINGLE}"
        )
    directions = getattr(algorithm, "ref_dirs", None)
    if directions is not None and directions.shape[1] != problem.n_obj:
        raise ValueError(
            f"{name} has reference directions for {directions.shape[1]} objectives, but "
            f"{problem.name()} has {problem.n_obj}: use nsga2, sms-emoa or spea2"
        )
    if not getattr(problem, "searchable", True) and not getattr(algorithm, "iterates", False):
        raise ValueError(
            f"{problem.name()} carries its memberships from step to step, so {name} can't search "
            "it: use the optimizer alternating"
        )


def check_first_evaluation(problem: Any, algorithm: Algorithm | None) -> None:
    """For a problem's `_evaluate`, which is all that a stock optimizer under `minimize` reaches."""
    if algorithm is not None and not algorithm.is_initialized:
        check_pairing(problem, algorithm)


def derives_from(algorithm: Algorithm, *modules: str) -> bool:
    """By name, since importing these modules to compare classes would take seconds."""
    return any(name in base.__module__ for base in type(algorithm).__mro__ for name in modules)
