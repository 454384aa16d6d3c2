"""Doing a study's runs on a Dask cluster."""

import contextlib
import pickle
import sys
import threading
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from fuzzymoo.compute.threads import set_threads
from fuzzymoo.studies.execution.fingerprint import is_installed
from fuzzymoo.studies.execution.runs import Plan, Run, Task, describe
from fuzzymoo.studies.execution.store import versions
from fuzzymoo.studies.execution.workers import Results, pack

try:
    import distributed
except ImportError as error:
    raise ImportError('a scheduler needs Dask: in the clone, pip install ".[dask]"') from error

_CONNECT_SECONDS = 10

# Runs seed the process's global generators, so a worker's threads must take turns.
_one_run_at_a_time = threading.Lock()


def run_on_scheduler(plan: Plan, tasks: Sequence[Task], scheduler: Any) -> Results:
    """Each run as it finishes. `scheduler` is an address or a `distributed.Client`."""
    with _own_modules_by_value(plan):
        packed = pack(plan)
    with _connected(scheduler) as client:
        # A task, unlike scattered data, is computed again if the worker that holds it dies.
        shared = client.submit(bytes, packed, key=f"study-{uuid.uuid4().hex}")
        rows = [list(task) for task in tasks]
        futures = client.map(_run, rows, packed=shared, expected=versions(), pure=False)
        task_of = dict(zip(futures, tasks, strict=True))
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                if future.cancelled():
                    raise OSError("the Dask scheduler dropped the study: is it still running?")
                error = future.exception()
                yield task_of[future], Run(error=describe(error)) if error else future.result()
        finally:
            if client.status == "running":
                client.cancel(futures)


def _connected(scheduler: Any) -> Any:
    if isinstance(scheduler, distributed.Client):
        return contextlib.nullcontext(scheduler)
    return distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)


@contextlib.contextmanager
def _own_modules_by_value(plan: Plan) -> Iterator[None]:
    """Workers on other machines can't import the files that lie beside a user's script."""
    problems = [case.problem for case in plan.cases.values()]
    stages = [stage for each in plan.optimizers.values() for stage in getattr(each, "stages", [])]
    objects = [*problems, *plan.optimizers.values(), *stages]
    names = {kind.__module__ for each in objects for kind in type(each).__mro__}
    names = (names & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names if not is_installed(name)]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _run(task: list[Any], packed: bytes, expected: dict[str, str]) -> Run:
    for name, version in versions().items():
        if name != "Python" and version != expected[name]:
            raise RuntimeError(f"a worker has {name} {version}, but the study {expected[name]}")
    threads = distributed.get_worker().state.nthreads
    with _one_run_at_a_time, threadpool_limits(threads):
        previous = set_threads(threads)
        try:
            return pickle.loads(packed).run(Task(*task))
        finally:
            set_threads(previous)
