"""Doing a study's runs on this machine."""

import pickle
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any

from fuzzymoo.compute.processes import cores, one_process
from fuzzymoo.studies.execution.runs import Plan, Run, Task, describe

Results = Generator[tuple[Task, Run], None, None]

_WORTH_WORKERS_SECONDS = 4.0  # A worker takes over a second to start.


def run_locally(plan: Plan, tasks: Sequence[Task], workers: int | None) -> Results:
    """Each run as it finishes. With `workers` None, all cores join once the study proves long."""
    waiting = deque(tasks)
    if workers is None:
        yield from _run_while_short(plan, waiting)
    if workers != 1 and len(waiting) > 1:
        try:
            packed = pack(plan)
        except ValueError:
            if workers is not None:
                raise
        else:
            yield from _run_in_processes(packed, waiting, workers)
    for task in waiting:
        yield task, plan.run(task)


def pack(plan: Plan) -> bytes:
    """The plan, for another process. Classes from a script or a notebook travel with it."""
    import cloudpickle

    try:
        for case in plan.cases.values():
            if case.problem.exclude_from_serialization:
                raise TypeError(f"{case.problem.name()} excludes fields from serialization")
        return cloudpickle.dumps(plan)
    except (TypeError, ValueError, pickle.PicklingError) as error:
        message = f"the study can't be sent to other processes ({error}): use one worker"
        raise ValueError(message) from error


def _run_while_short(plan: Plan, waiting: deque[Task]) -> Results:
    """The estimate forgives the slowest run a second, which may have gone on imports."""
    done, total, slowest, time_left = 0, 0.0, 0.0, 0.0
    while waiting and time_left < _WORTH_WORKERS_SECONDS:
        task = waiting.popleft()
        yield task, (run := plan.run(task))
        seconds = 0.0 if run.error else run.seconds
        done, total, slowest = done + 1, total + seconds, max(slowest, seconds)
        time_left = (total - min(slowest, 1.0)) / done * len(waiting)


def _run_in_processes(packed: bytes, waiting: deque[Task], count: int | None) -> Results:
    count = min(count or cores(), len(waiting))
    if count == 1:
        return
    workers = [_Worker(packed, max(1, cores() // count)) for _ in range(count)]
    try:
        busy = {worker.begin(waiting.popleft()): worker for worker in workers}
        while busy:
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                worker = busy.pop(future)
                task, run = worker.task, worker.collect(future)
                if run is None or waiting:
                    busy[worker.begin(task if run is None else waiting.popleft())] = worker
                if run is not None:
                    yield task, run
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    """A process with one run at a time, so that when it dies the run to blame is known.

    The plan goes with the first run: as an argument at start-up, it would hold up the next worker.
    """

    def __init__(self, packed: bytes, threads: int) -> None:
        self.packed, self.threads = packed, threads
        self.process: Any = None
        self.has_plan = self.died = False

    def begin(self, task: Task) -> Future[Run | None]:
        self.task = task
        self.process = self.process or one_process(self.threads)
        return self.process.submit(_run, task, None if self.has_plan else self.packed)

    def collect(self, future: Future[Run | None]) -> Run | None:
        """The run, or None if it must begin again."""
        second_try, self.died, self.has_plan = self.died, False, False
        try:
            run = future.result()
        except BrokenExecutor:
            self.stop()
            self.died = not second_try
            return Run(error="the run's process died, twice") if second_try else None
        except Exception as error:
            return Run(error=describe(error))
        self.has_plan = run is not None
        return run

    def stop(self) -> None:
        if self.process is not None:
            self.process.shutdown(kill_workers=True)
        self.process = None


_plan: Plan | None = None


def _run(task: Task, packed: bytes | None) -> Run | None:
    """In a worker. None asks for the plan again: a process that idled has been replaced."""
    global _plan
    if packed is not None:
        _plan = pickle.loads(packed)
    return None if _plan is None else _plan.run(task)
