"""Keeping BLAS to one thread while its matrices are small."""

import contextlib
import threading
from collections.abc import Iterator

_lock = threading.Lock()
_limit = contextlib.ExitStack()
_holders = 0


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """After each product BLAS's idle threads spin, and take the cores from the kernels.

    The limit is the whole process's, so it is lifted when the last of our threads has left.
    """
    from threadpoolctl import threadpool_limits

    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(threadpool_limits(1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
