"""Comparing optimizers: problems x optimizers x seeds, under one budget."""

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pymoo.core.algorithm import Algorithm

from fuzzymoo.clustering.specs import make_optimizer
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.pairing import check_pairing
from fuzzymoo.common.progress import report
from fuzzymoo.studies.cases import Case
from fuzzymoo.studies.execution.runs import Plan, Run, Task
from fuzzymoo.studies.execution.store import Store
from fuzzymoo.studies.execution.workers import Results, run_locally
from fuzzymoo.studies.study import Study

MAX_RUNS = 1_000_000
_LARGEST_SEED = 2**32 - 1


class FailedRunsWarning(UserWarning):
    """Some runs ended in an error. `Study.runs` holds each one."""


def compare(
    problems: Any,
    optimizers: Any,
    seeds: int | Iterable[int] = 30,
    budget: int = 10_000,
    *,
    truth: Mapping[str, Any] | None = None,
    store: StrPath | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> Study:
    """Run every optimizer on every problem under every seed, with the same budget.

    Parameters
    ----------
    problems : dict, list or one problem
        Each is a pymoo Problem or a `Case`. A dict names them.
    optimizers : dict, list or one optimizer
        Each is a name, such as "ga:pop_size=50", or a pymoo Algorithm. A dict labels them.
    seeds : int or iterable of int
        The seeds themselves, or how many, counting from 0.
    budget : int
        Passes over the data for each run, whether they evaluate or take a step.
    truth : dict of problem names to true labels, optional
    store : folder, optional
        Keeps each run as it finishes. Runs that are already there are not repeated.
    workers : int, optional
        Processes. By default all cores are used, but only once the study proves long.
    scheduler : address or distributed.Client, optional
        Run on this Dask cluster instead.
    progress : bool
        Show a progress bar.
    """
    plan = Plan(_cases(problems, truth), _algorithms(optimizers), whole_number("budget", budget, 1))
    if workers is not None:
        whole_number("workers", workers, 1)
    tasks = _tasks(plan, seeds)
    saved = None if store is None else Store(store, plan)
    runs = {task: run for task in tasks if saved and (run := saved.load(task))}
    reused = len(runs)

    results = _run(plan, [task for task in tasks if task not in runs], workers, scheduler)
    with contextlib.closing(results):
        report(f"{reused:,} of {len(tasks):,} runs", reused / len(tasks))
        for task, run in _with_bar(results, reused, len(tasks)) if progress else results:
            runs[task] = run
            if saved:
                saved.save(task, run)
            report(f"{len(runs):,} of {len(tasks):,} runs", len(runs) / len(tasks))
    runs = {task: runs[task] for task in tasks}
    _warn_of_failures(runs)
    return Study(plan, runs, reused)


def _cases(problems: Any, truth: Mapping[str, Any] | None) -> dict[str, Case]:
    def as_case(problem: Any) -> Case:
        return problem if isinstance(problem, Case) else Case(problem)

    named = _named("problem", problems, lambda each: as_case(each).problem.name())
    cases = {name: as_case(problem) for name, problem in named.items()}
    if not isinstance(truth, Mapping | None):
        raise ValueError("truth must be a dict from a problem's name to its true labels")
    for name, labels in (truth or {}).items():
        if name not in cases:
            raise ValueError(f"there is a truth for {name!r}, but no problem of that name")
        cases[name] = dataclasses.replace(cases[name], truth=labels)
    return cases


def _algorithms(optimizers: Any) -> dict[str, Algorithm]:
    def label(spec: Any) -> str:
        return spec.strip() if isinstance(spec, str) else type(spec).__name__

    named = _named("optimizer", optimizers, label)
    return {name: make_optimizer(spec) for name, spec in named.items()}


def _named(kind: str, given: Any, label: Callable[[Any], str]) -> dict[str, Any]:
    """A dict, a list or one item, under distinct names: a second GA is `GA (2)`."""
    if isinstance(given, Mapping):
        pairs = [(str(name), item) for name, item in given.items()]
    else:
        is_many = isinstance(given, Iterable) and not isinstance(given, str)
        pairs = [(label(item), item) for item in (given if is_many else [given])]
    if not pairs:
        raise ValueError(f"give at least one {kind}")
    named: dict[str, Any] = {}
    for name, item in pairs:
        free = (name if k == 1 else f"{name} ({k})" for k in range(1, len(pairs) + 1))
        named[next(each for each in free if each not in named)] = item
    return named


def _tasks(plan: Plan, seeds: int | Iterable[int]) -> list[Task]:
    """Seed by seed, so that an unfinished study is a balanced one."""
    pairs = [(problem, optimizer) for problem in plan.cases for optimizer in plan.optimizers]
    for problem, optimizer in pairs:
        check_pairing(plan.cases[problem].problem, plan.optimizers[optimizer])
    if not isinstance(seeds, Iterable):
        seeds = range(whole_number("seeds", seeds, 1))
    seeds = seeds if isinstance(seeds, range) else list(seeds)
    if (count := len(pairs) * len(seeds)) > MAX_RUNS:
        raise ValueError(f"that makes {count:,} runs; the limit is {MAX_RUNS:,}")
    seeds = [whole_number("a seed", seed, 0, _LARGEST_SEED) for seed in seeds]
    if not seeds or len(set(seeds)) < len(seeds):
        raise ValueError("seeds must hold at least one seed, and none twice")
    return [Task(*pair, seed) for seed in seeds for pair in pairs]


def _run(plan: Plan, tasks: Sequence[Task], workers: int | None, scheduler: Any) -> Results:
    if scheduler is None or not tasks:
        return run_locally(plan, tasks, workers)
    from fuzzymoo.studies.execution.scheduler import run_on_scheduler

    return run_on_scheduler(plan, tasks, scheduler)


def _with_bar(results: Results, done: int, total: int) -> Iterable[tuple[Task, Run]]:
    from rich.console import Console
    from rich.progress import track

    return track(results, "Runs", total, completed=done, console=Console(stderr=True))


def _warn_of_failures(runs: Mapping[Task, Run]) -> None:
    if failed := [task for task, run in runs.items() if run.error]:
        first = failed[0]
        warnings.warn(
            f"{len(failed):,} of {len(runs):,} runs failed, first {first.optimizer} on "
            f"{first.problem} with seed {first.seed}: {runs[first].error}",
            FailedRunsWarning,
            stacklevel=3,
        )
