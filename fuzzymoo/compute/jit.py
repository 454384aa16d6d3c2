"""How kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba

from fuzzymoo.compute.kernel_cache import KernelCache


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` as a serial kernel that releases the GIL and is cached on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"contract"})(function)
    with contextlib.suppress(RuntimeError):  # No writable folder: compile in each process.
        compiled._cache = KernelCache(function)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compile `function` into the kernels that call it."""
    return numba.njit(
        forceinline=True, error_model="numpy", fastmath={"contract"}, no_cpython_wrapper=True
    )(function)
