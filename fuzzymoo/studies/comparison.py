"""Comparing optimizers: problems x optimizers x seeds, under one budget."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem

from fuzzymoo.clustering.specs import OptimizerLike, make_optimizer, optimizer_label, parse_spec
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.optimizer_registry import OPTIMIZERS
from fuzzymoo.common.pairing import check_pairing
from fuzzymoo.common.protocols import descends, stages_of
from fuzzymoo.objectives.validity.indices import INDICES
from fuzzymoo.objectives.validity.objective import ValidityObjective
from fuzzymoo.optimizers.adapters.adapting import algorithm_name
from fuzzymoo.optimizers.evaluators import MemeticEvaluator
from fuzzymoo.optimizers.settings import conditions, with_settings
from fuzzymoo.optimizers.starting import Start
from fuzzymoo.studies.cases import Case, MethodCase
from fuzzymoo.studies.execution.design import Design, EntrantFacts, ProblemFacts, described
from fuzzymoo.studies.execution.runs import Plan
from fuzzymoo.studies.execution.session import FailedRunsWarning as FailedRunsWarning
from fuzzymoo.studies.execution.session import Session
from fuzzymoo.studies.execution.store import versions
from fuzzymoo.studies.labelling import labelled, with_sweeps
from fuzzymoo.studies.study import Study

if TYPE_CHECKING:
    from distributed import Client

ProblemLike: TypeAlias = Problem | Case


def compare(
    problems: Mapping[str, ProblemLike] | Iterable[ProblemLike] | ProblemLike,
    optimizers: Mapping[str, OptimizerLike] | Iterable[OptimizerLike] | OptimizerLike,
    seeds: int | Iterable[int] = 30,
    budget: int = 10_000,
    *,
    start: Start = None,
    sort: bool | None = False,
    truth: Mapping[str, ArrayLike] | None = None,
    store: StrPath | None = None,
    fresh: bool = False,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = False,
) -> Study:
    """Run every optimizer on every problem under every seed, with the same budget.

    Parameters
    ----------
    problems : dict, list or one problem
        Each is a pymoo Problem or a `Case`. A dict names them.
    optimizers : dict, list or one optimizer
        Each is a name such as "ga:pop_size=50", a pymoo Algorithm, a function
        `search(f, bounds, budget, seed)`, or one of mealpy's or nevergrad's. A dict labels them.
        A name such as "ga:pop_size=20|50|100" is a sweep of those values.
    seeds : int or iterable of int
        The seeds themselves, or how many, counting from 0.
    budget : int
        Passes over the data for each run, whether they evaluate, take a step or find a start.
    start : "random", "k-means++" or array, optional
        The start of every optimizer that was not given one. By default each keeps its usual start.
    sort : bool or None
        Whether to keep each proposal's centres in order, for every optimizer that was not told.
        With None each keeps its habit, and the lion swarm's is to sort.
    truth : dict of problem names to true labels, optional
    store : folder, optional
        Keeps each run as it finishes. Runs that are already there are not repeated.
    fresh : bool
        Repeat them all the same.
    workers : int, optional
        Processes. By default all cores are used, but only once the study proves long.
    scheduler : address or distributed.Client, optional
        Run on this Dask cluster instead.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Study

    Warns
    -----
    FailedRunsWarning
        If any run ended in an error. The others go on.

    Examples
    --------
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> problem = FCMEnergy([[0], [1], [8], [9]], 2)
    >>> study = compare({"line": problem}, ["alternating", "swap"], seeds=3, budget=100)
    >>> study.findings()[0]
    'On line, the 2 optimizers tie: every run reached the same energy, 0.996063.'
    """
    session = Session(store, fresh, workers, scheduler, progress)
    budget = whole_number("budget", budget, 1)
    cases = _cases(problems, truth)
    specs = with_sweeps(labelled("optimizer", optimizers, optimizer_label))
    _refuse_sweep_of_generations(specs.values())
    algorithms = {
        name: with_settings(make_optimizer(spec), start, sort, override=False)
        for name, spec in specs.items()
    }
    for case in cases.values():
        for algorithm in algorithms.values():
            check_pairing(case.problem, algorithm)
            conditions(algorithm, case.problem)  # Refuses a start or sorting that it can't give.
    design = Design(
        "optimizer",
        {name: _facts(case, budget) for name, case in cases.items()},
        {name: _optimizer_facts(specs[name], each) for name, each in algorithms.items()},
        versions(),
    )
    runs, reused = session.run(Plan(cases, algorithms, budget), design, seeds)
    return Study(design, runs, cases, reused)


def _refuse_sweep_of_generations(specs: Iterable[OptimizerLike]) -> None:
    """The budget overrides `n_gen`, so the study would find that it makes no difference."""
    named = [parse_spec(spec) for spec in specs if isinstance(spec, str)]
    counts = {
        repr(given["n_gen"]) for name, given in named if name in OPTIMIZERS and "n_gen" in given
    }
    if len(counts) > 1:
        raise ValueError("n_gen can't be compared: in a study, the budget ends every run")


def _cases(
    problems: Mapping[str, ProblemLike] | Iterable[ProblemLike] | ProblemLike,
    truth: Mapping[str, ArrayLike] | None,
) -> dict[str, Case]:
    def as_case(problem: ProblemLike) -> Case:
        return problem if isinstance(problem, Case) else Case(problem)

    named = labelled("problem", problems, lambda each: as_case(each).problem.name())
    cases = {name: as_case(problem) for name, problem in named.items()}
    if not isinstance(truth, Mapping | None):
        raise ValueError("truth must be a dict from a problem's name to its true labels")
    for name, labels in (truth or {}).items():
        if name not in cases:
            raise ValueError(f"there is a truth for {name!r}, but no problem of that name")
        cases[name] = dataclasses.replace(cases[name], truth=labels)
    return cases


def _facts(case: Case, budget: int) -> ProblemFacts:
    problem = case.problem
    parts = [problem, case.method] if isinstance(case, MethodCase) else [problem]
    return ProblemFacts(
        "hypervolume" if problem.n_obj > 1 else "energy" if case.can_label else "value",
        budget,
        int(problem.n_var),
        descends(problem),
        case.target,
        case.tolerance,
        None if case.reference is None else np.asarray(case.reference, float).tolist(),
        case.scaled,
        case.description,
        settings="; ".join(map(described, parts)),
        title=_index_title(problem.index) if isinstance(problem, ValidityObjective) else "",
    )


def _index_title(index: str) -> str:
    return f"{'negated ' * INDICES[index].higher_is_better}{index} index"


def _optimizer_facts(spec: OptimizerLike, algorithm: Algorithm) -> EntrantFacts:
    def with_steps(stage: Algorithm) -> str:
        is_memetic = isinstance(stage.evaluator, MemeticEvaluator)
        steps = {"steps": stage.evaluator.steps} if is_memetic else {}
        return described(stage, algorithm_name(stage), steps)

    return EntrantFacts.of(spec, algorithm, ", then ".join(map(with_steps, stages_of(algorithm))))
