"""The one pool of worker processes. They share the cores, and never run the user's script again."""

import contextlib
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, as_completed
from typing import Any, Generic, Self, TypeVar

from fuzzymoo.compute.threads import set_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

_IDLE_SECONDS = 10  # A process whose parent was killed leaves after this long.
_THREAD_LIMITS = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def cores() -> int:
    """How many cores this process may use: all, unless `set_threads` or numba was told less."""
    count = set_threads(1)
    set_threads(count)
    return count


class ProcessDiedError(MemoryError):
    """A worker died while it had an item, most often because memory ran out."""


class ProcessPool(Generic[Item, Result]):
    """`function` of each item, in up to `processes` processes that end with the `with` block.

    Each worker has one item at a time, so its death costs that item one of its `tries`, and no
    more. If `caller_works`, this process is one of the processes, and a worker takes items only
    once it has started up: a short job then never waits for one.
    """

    def __init__(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        processes: int | None,
        *,
        caller_works: bool = False,
        tries: int = 1,
    ) -> None:
        self.function = function
        self.caller_works = caller_works
        self.tries = tries
        self.processes = max(1, min(processes or cores(), len(items)))
        self.threads = max(1, cores() // self.processes)
        self._items: dict[Future[Result], Item] = {Future(): item for item in items}
        self._waiting = deque(self._items)

    def __enter__(self) -> Self:
        self._workers = [_Worker(self) for _ in range(self.processes - self.caller_works)]
        self._previous_threads = set_threads(self.threads)
        for worker in self._workers:
            worker.start()
        return self

    def __exit__(self, *exception: object) -> None:
        for worker in self._workers:
            worker.stop()
        set_threads(self._previous_threads)

    def in_order(self) -> Iterator["Future[Result]"]:
        """A finished future for each item."""
        for future in self._items:
            while self.caller_works and not future.done() and self.run_next(self.function):
                pass
            future.exception()  # Waits for the worker that has it.
            yield future

    def as_finished(self) -> Iterator[tuple[Item, "Future[Result]"]]:
        """Each item with its future, as soon as a worker has finished it."""
        return ((self._items[future], future) for future in as_completed(self._items))

    def run_next(self, call: Callable[[Item], Result]) -> bool:
        """Settle the next item's future by `call`, if any item is still waiting."""
        try:
            future = self._waiting.popleft()
        except IndexError:
            return False
        try:
            future.set_result(call(self._items[future]))
        except BaseException as error:
            future.set_exception(error)
            if not isinstance(error, Exception):
                raise
        return True


class _Worker(threading.Thread, Generic[Item, Result]):
    """Feeds one process."""

    def __init__(self, pool: ProcessPool[Item, Result]) -> None:
        super().__init__(daemon=True)
        self.pool = pool
        self.process: Any = None
        self.stopped = False
        self.lock = threading.Lock()

    def run(self) -> None:
        if self.pool.caller_works:
            # If no process can be started, the caller's own does the work.
            with contextlib.suppress(Exception):
                self._send_function()
                while self.pool.run_next(self._call):
                    if self.process is None:
                        self._send_function()
        else:
            while not self.stopped and self.pool.run_next(self._call):
                pass

    def _call(self, item: Item) -> Result:
        for _ in range(self.pool.tries):
            try:
                while (answer := self._submit(_apply, item)) is None:
                    self._send_function()
            except BrokenExecutor:
                self.process = None
            else:
                return answer[0]
        raise ProcessDiedError("Its process died, probably for that reason: try --jobs 1")

    def _send_function(self) -> None:
        """Once to each process, since it may hold much data. Loading it does its imports."""
        import cloudpickle

        self._submit(_keep_function, cloudpickle.dumps(self.pool.function))

    def _submit(self, function: Callable[..., Any], *arguments: object) -> Any:
        with self.lock:
            if self.stopped:
                raise RuntimeError("the pool has been closed")
            self.process = self.process or _one_process(self.pool.threads)
            future = self.process.submit(function, *arguments)
            # loky prints a traceback if it is shut down with a task that it has not yet passed on.
            while not future.running() and not future.done():
                time.sleep(1e-4)
        return future.result()

    def stop(self) -> None:
        with self.lock:
            self.stopped = True
            if process := self.process:
                process.shutdown(kill_workers=True)


def _one_process(threads: int) -> Any:
    """An executor with one process, which leaves Ctrl-C for its parent to handle."""
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        1,
        timeout=_IDLE_SECONDS,
        env=dict.fromkeys(_THREAD_LIMITS, str(threads)),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )


# What follows runs in a worker's process.

_function: Callable[[Any], object] | None = None


def _keep_function(packed: bytes) -> None:
    global _function
    _function = pickle.loads(packed)


def _apply(item: object) -> tuple[object] | None:
    """None asks for the function: the process is new, or has replaced one that idled."""
    return None if _function is None else (_function(item),)
