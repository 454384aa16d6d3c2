"""Sharing a batch among processes. Threads would not do: drawing and searching hold the GIL."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any, Generic, TypeVar

from fuzzymoo.compute.processes import cores, one_process
from fuzzymoo.compute.threads import set_threads

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextlib.contextmanager
def process_map(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int | None
) -> Iterator[Iterator["Future[Result]"]]:
    """A finished future of `function` for each item, in order, from up to `jobs` processes.

    This process is one of them, and a helper takes items only once it has started up, so a short
    batch never waits for one. No helper outlives the `with` block.
    """
    processes = max(1, min(jobs or cores(), len(items)))
    threads = max(1, cores() // processes)
    previous = set_threads(threads)
    queue = _Queue(function, items)
    helpers = [_Helper(queue, threads) for _ in range(processes - 1)]
    try:
        for helper in helpers:
            helper.start()
        yield queue.in_order()
    finally:
        for helper in helpers:
            helper.stop()
        set_threads(previous)


class _Queue(Generic[Item, Result]):
    def __init__(self, function: Callable[[Item], Result], items: Sequence[Item]) -> None:
        self.function = function
        self.futures: list[Future[Result]] = [Future() for _ in items]
        self.waiting = iter(list(zip(items, self.futures, strict=True)))

    def run_next(self, call: Callable[[Item], Result]) -> "Future[Result] | None":
        for item, future in self.waiting:
            try:
                future.set_result(call(item))
            except Exception as error:
                future.set_exception(error)
            return future
        return None

    def in_order(self) -> Iterator["Future[Result]"]:
        for future in self.futures:
            while not future.done() and self.run_next(self.function):
                pass
            future.exception()  # Waits for the helper that has it.
            yield future


class _Helper(threading.Thread):
    """Feeds one process, so that its death costs one item and no more."""

    def __init__(self, queue: _Queue[Any, Any], threads: int) -> None:
        super().__init__(daemon=True)
        self.queue, self.threads = queue, threads
        self.process: Any = None
        self.stopped = False
        self.lock = threading.Lock()

    def run(self) -> None:
        # If no process can be started, the caller's own does the work.
        with contextlib.suppress(Exception):
            while self._submit(callable, self.queue.function):  # Imports what the function needs.
                if not self.queue.run_next(self._call):
                    return

    def _call(self, item: Any) -> Any:
        try:
            return self._submit(self.queue.function, item)
        except BrokenExecutor:
            self.process = None
            raise MemoryError("Its process died, probably for that reason: try --jobs 1") from None

    def _submit(self, function: Callable[[Any], Any], argument: Any) -> Any:
        with self.lock:
            if self.stopped:
                raise RuntimeError("the batch has ended")
            self.process = self.process or one_process(self.threads)
            future = self.process.submit(function, argument)
        return future.result()

    def stop(self) -> None:
        with self.lock:
            self.stopped = True
            if process := self.process:
                process.shutdown(kill_workers=True)
