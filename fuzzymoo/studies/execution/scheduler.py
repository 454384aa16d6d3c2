"""Doing a study's runs on a Dask cluster."""

import contextlib
import pickle
import threading
import uuid
from collections.abc import Iterator, Sequence

import cloudpickle
from threadpoolctl import threadpool_limits

from fuzzymoo.compute.threads import set_threads
from fuzzymoo.studies.execution.fingerprint import own_modules
from fuzzymoo.studies.execution.runs import Run, Runner, Task, describe
from fuzzymoo.studies.execution.store import versions
from fuzzymoo.studies.execution.workers import Finished, pack

try:
    import distributed
except ImportError as error:
    raise ImportError('a scheduler needs Dask: in the clone, pip install ".[dask]"') from error

_CONNECT_SECONDS = 10

# Runs seed the process's global generators, so a worker's threads must take turns.
_one_run_at_a_time = threading.Lock()


def run_on_scheduler(
    plan: Runner, tasks: Sequence[Task], scheduler: str | distributed.Client
) -> Finished:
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


def _connected(
    scheduler: str | distributed.Client,
) -> contextlib.AbstractContextManager[distributed.Client]:
    if isinstance(scheduler, distributed.Client):
        return contextlib.nullcontext(scheduler)
    return distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)


@contextlib.contextmanager
def _own_modules_by_value(plan: Runner) -> Iterator[None]:
    """Workers on other machines can't import the files that lie beside a user's script."""
    registered = cloudpickle.list_registry_pickle_by_value()
    used = own_modules([plan.cases, plan.optimizers])
    modules = [module for module in used if module.__name__ not in {*registered, "__main__"}]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _run(task: list[str | int], packed: bytes, expected: dict[str, str]) -> Run:
    for name, version in versions().items():
        if name != "Python" and version != expected[name]:
            raise RuntimeError(f"a worker has {name} {version}, but the study {expected[name]}")
    threads = distributed.get_worker().state.nthreads
    with _one_run_at_a_time, threadpool_limits(threads):
        previous = set_threads(threads)
        try:
            return pickle.loads(packed).run(Task._make(task))
        finally:
            set_threads(previous)
