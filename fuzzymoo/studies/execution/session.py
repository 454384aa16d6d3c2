"""Getting all of a study's runs: from its store, or from this process, workers or a cluster."""

import contextlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.progress import report
from fuzzymoo.studies.execution.design import Design
from fuzzymoo.studies.execution.runs import Run, Runner, Task
from fuzzymoo.studies.execution.store import Store
from fuzzymoo.studies.execution.workers import Finished, run_locally

if TYPE_CHECKING:
    from distributed import Client

MAX_RUNS = 1_000_000
_LARGEST_SEED = 2**32 - 1


class FailedRunsWarning(UserWarning):
    """Some runs ended in an error. `Study.runs` holds each one."""


@dataclass(frozen=True)
class Session:
    """Where a study's runs are kept and done. `compare` explains each field."""

    store: StrPath | None = None
    fresh: bool = False
    workers: int | None = None
    scheduler: "str | Client | None" = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.workers is not None:
            whole_number("workers", self.workers, 1)

    def run(
        self, plan: Runner, design: Design, seeds: int | Iterable[int]
    ) -> tuple[dict[Task, Run], int]:
        """Every run, and how many of them came from the store."""
        tasks = _tasks(plan, seeds)
        store = None if self.store is None else Store(self.store, plan, design)
        if store and self.fresh:
            store.set_aside()
        runs = {task: run for task in tasks if store and (run := store.load(task))}
        reused = len(runs)
        if store:
            store.list_study()

        finished = self._start(plan, [task for task in tasks if task not in runs])
        with contextlib.closing(finished):
            report(f"{reused:,} of {len(tasks):,} runs", reused / len(tasks))
            for task, run in _with_bar(finished, reused, len(tasks)) if self.progress else finished:
                runs[task] = run
                if store:
                    store.save(task, run)
                report(f"{len(runs):,} of {len(tasks):,} runs", len(runs) / len(tasks))
        runs = {task: runs[task] for task in tasks}
        _warn_of_failures(runs)
        return runs, reused

    def _start(self, plan: Runner, tasks: Sequence[Task]) -> Finished:
        if self.scheduler is None or not tasks:
            return run_locally(plan, tasks, self.workers)
        from fuzzymoo.studies.execution.scheduler import run_on_scheduler

        return run_on_scheduler(plan, tasks, self.scheduler)


def _tasks(plan: Runner, seeds: int | Iterable[int]) -> list[Task]:
    """Seed by seed, so that an unfinished study is a balanced one."""
    pairs = [(problem, optimizer) for problem in plan.cases for optimizer in plan.optimizers]
    if not isinstance(seeds, Iterable):
        seeds = range(whole_number("seeds", seeds, 1))
    seeds = seeds if isinstance(seeds, range) else list(seeds)
    if (count := len(pairs) * len(seeds)) > MAX_RUNS:
        raise ValueError(f"that makes {count:,} runs; the limit is {MAX_RUNS:,}")
    seeds = [whole_number("a seed", seed, 0, _LARGEST_SEED) for seed in seeds]
    if not seeds or len(set(seeds)) < len(seeds):
        raise ValueError("seeds must hold at least one seed, and none twice")
    return [Task(*pair, seed) for seed in seeds for pair in pairs]


def _with_bar(finished: Finished, done: int, total: int) -> Iterable[tuple[Task, Run]]:
    from rich.console import Console
    from rich.progress import track

    return track(finished, "Runs", total, completed=done, console=Console(stderr=True))


def _warn_of_failures(runs: Mapping[Task, Run]) -> None:
    if failed := [task for task, run in runs.items() if run.error]:
        first = failed[0]
        warnings.warn(
            f"{len(failed):,} of {len(runs):,} runs failed, first {first.optimizer} on "
            f"{first.problem} with seed {first.seed}: {runs[first].error}",
            FailedRunsWarning,
            stacklevel=4,
        )
