"""Worker processes that share the cores, and never run the user's script again."""

import signal
import time
from typing import Any

from fuzzymoo.compute.threads import set_threads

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


def one_process(threads: int) -> Any:
    """An executor with one process, which leaves Ctrl-C for its parent to handle."""
    from joblib.externals.loky import ProcessPoolExecutor

    class OneProcess(ProcessPoolExecutor):
        def submit(self, *args: Any) -> Any:
            # loky prints a traceback if it is shut down with a task that it has not yet passed on.
            future = super().submit(*args)
            while not future.running() and not future.done():
                time.sleep(1e-4)
            return future

    return OneProcess(
        1,
        timeout=_IDLE_SECONDS,
        env=dict.fromkeys(_THREAD_LIMITS, str(threads)),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
