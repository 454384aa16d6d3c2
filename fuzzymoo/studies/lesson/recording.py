"""One run of a study, with every solution that it tried and every population that it kept."""

import copy
from typing import NamedTuple

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem

from fuzzymoo.common.protocols import HasRoles
from fuzzymoo.optimizers.adapters.function import FunctionSearch
from fuzzymoo.studies.cases import Case
from fuzzymoo.studies.execution.runs import Plan, Task


class Snapshot(NamedTuple):
    """An optimizer's members after `spent` evaluations, as numbers of its trials."""

    spent: int
    members: list[int]
    roles: list[str] | None


class Recording(NamedTuple):
    """The trials of a run, in order: solutions X, objectives F, and the evaluations `at` each."""

    X: np.ndarray
    F: np.ndarray
    at: np.ndarray
    generations: list[Snapshot]
    evaluations: int


def record(name: str, problem: Problem, algorithm: Algorithm, budget: int, seed: int) -> Recording:
    """Run an optimizer as a study would. Raises ValueError, naming it, if the run fails."""
    solutions: list[np.ndarray] = []
    objectives: list[np.ndarray] = []
    at: list[int] = []
    generations: list[Snapshot] = []
    trial_numbers: dict[bytes, int] = {}
    own_callback = algorithm.callback

    def note_trials(X: np.ndarray, F: np.ndarray, spent: int) -> None:
        for row, x in enumerate(np.array(X, float)):
            trial_numbers[x.tobytes()] = len(solutions)
            solutions.append(x)
            objectives.append(np.array(F[row], ndmin=1))
            at.append(spent + row + 1)

    def note_generation(running: Algorithm) -> None:
        own_callback(running)
        # A plain function keeps its members to itself.
        if isinstance(running, FunctionSearch) or running.pop is None or not at:
            return
        found = [trial_numbers.get(np.asarray(each.X, float).tobytes()) for each in running.pop]
        members = [number for number in found if number is not None]
        has_roles = isinstance(running, HasRoles) and len(running.roles) == len(members)
        roles = list(map(str, running.roles)) if has_roles else None
        generations.append(Snapshot(at[-1], members, roles))

    watched = copy.deepcopy(algorithm)
    watched.callback = note_generation
    plan = Plan({"lesson": Case(problem)}, {name: watched}, budget)
    run = plan.run(Task("lesson", name, seed), watch=note_trials)
    if run.error:
        raise ValueError(f"{name} failed: {run.error}")
    X = np.array(solutions)
    F = np.array(objectives)
    return Recording(X, F, np.array(at), generations, run.evaluations)
