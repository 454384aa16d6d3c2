"""Doing a study's runs on this machine."""

import pickle
from collections import deque
from collections.abc import Generator, Sequence

from fuzzymoo.compute.processes import ProcessDiedError, ProcessPool, cores
from fuzzymoo.studies.execution.runs import Run, Runner, Task, describe

Finished = Generator[tuple[Task, Run], None, None]

_WORTH_WORKERS_SECONDS = 4.0  # A worker takes over a second to start.


def run_locally(plan: Runner, tasks: Sequence[Task], workers: int | None) -> Finished:
    """Each run as it finishes. With `workers` None, all cores join once the study proves long."""
    waiting = deque(tasks)
    if workers is None:
        yield from _run_while_short(plan, waiting)
    if workers != 1 and len(waiting) > 1:
        try:
            pack(plan)
        except ValueError:
            if workers is not None:
                raise
        else:
            yield from _run_in_processes(plan, waiting, workers)
    for task in waiting:
        yield task, plan.run(task)


def pack(plan: Runner) -> bytes:
    """The plan, for another process. Classes from a script or a notebook travel with it."""
    import cloudpickle

    try:
        return cloudpickle.dumps(plan)
    except (TypeError, ValueError, pickle.PicklingError) as error:
        message = f"the study can't be sent to other processes ({error}): use one worker"
        raise ValueError(message) from error


def _run_while_short(plan: Runner, waiting: deque[Task]) -> Finished:
    """The estimate forgives the slowest run a second, which may have gone on imports."""
    done = 0
    total = slowest = time_left = 0.0
    while waiting and time_left < _WORTH_WORKERS_SECONDS:
        task = waiting.popleft()
        yield task, (run := plan.run(task))
        seconds = 0.0 if run.error else run.seconds
        done += 1
        total += seconds
        slowest = max(slowest, seconds)
        time_left = (total - min(slowest, 1.0)) / done * len(waiting)


def _run_in_processes(plan: Runner, waiting: deque[Task], count: int | None) -> Finished:
    if (count or cores()) == 1:
        return
    with ProcessPool(plan.run, list(waiting), count, tries=2) as pool:
        waiting.clear()
        for task, future in pool.as_finished():
            error = future.exception()
            if isinstance(error, ProcessDiedError):
                yield task, Run(error="the run's process died, twice")
            else:
                yield task, future.result() if error is None else Run(error=describe(error))
