"""The one thread pool that runs every kernel.

Callers cut their work into blocks that depend on the data alone, and combine the blocks' results
in order. Results therefore never depend on the number of threads.
"""

import functools
import os
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

# Waking a thread takes about as long as this many arithmetic operations.
_WORTH_A_THREAD = 300_000

_threads: int = numba.config.NUMBA_NUM_THREADS


def set_threads(count: int) -> int:
    """Limit the threads that fuzzymoo uses in this process. Results don't depend on their number.

    Parameters
    ----------
    count : int
        The most threads to use. At first it is the number of cores, or `NUMBA_NUM_THREADS`.

    Returns
    -------
    int
        The previous limit.

    Examples
    --------
    >>> import fuzzymoo as fm
    >>> previous = fm.set_threads(1)
    >>> fm.set_threads(previous)
    1
    """
    global _threads
    if count < 1:
        raise ValueError(f"the thread count must be at least 1, not {count}")
    previous, _threads = _threads, count
    return previous


@functools.cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, thread_name_prefix="fuzzymoo")


if hasattr(os, "register_at_fork"):  # A forked child inherits the pool but not its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`function` of each item, in order. The calling thread works too, so calls may nest."""
    helpers = min(_threads, len(items)) - 1
    if helpers < 1:
        return [function(item) for item in items]

    results: dict[int, Result] = {}
    waiting = iter(range(len(items)))

    def work() -> None:
        try:
            for position in waiting:
                results[position] = function(items[position])
        finally:
            for _ in waiting:  # After an error or Ctrl-C, leave nothing for the other threads.
                pass

    # A cancelled task stays queued while the pool is busy, so it must not keep our arrays alive.
    task = weakref.proxy(work)
    futures = [_pool(_threads - 1).submit(task) for _ in range(helpers)]
    work()
    for future in futures:
        if not future.cancel():
            future.result()
    return [results[position] for position in range(len(items))]


def slices(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `range(length)`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def for_each_slice(function: Callable[[slice], Result], length: int, size: int) -> list[Result]:
    """`function` of each of `slices(length, size)`, on all the threads."""
    return parallel_map(function, slices(length, size))


def run_blocks(function: Callable[[int, int], object], n_blocks: int, operations: float) -> None:
    """Call `function(start, stop)` on ranges of blocks that together cover `range(n_blocks)`.

    `operations` is a rough count for the whole job: small jobs stay on the calling thread.
    """
    shares = min(_threads, n_blocks, int(operations / _WORTH_A_THREAD))
    if shares <= 1:
        function(0, n_blocks)
        return
    edges = [n_blocks * share // shares for share in range(shares + 1)]
    parallel_map(lambda share: function(edges[share], edges[share + 1]), range(shares))
