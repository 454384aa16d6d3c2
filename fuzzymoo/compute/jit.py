"""How kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` as a serial kernel that releases the GIL and is cached on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"contract"})(function)
    # With no writable folder, or a numba whose private classes have changed, each process compiles.
    with contextlib.suppress(Exception):
        from fuzzymoo.compute.kernel_cache import KernelCache

        compiled._cache = KernelCache(function)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compile `function` into the kernels that call it."""
    return numba.njit(
        forceinline=True, error_model="numpy", fastmath={"contract"}, no_cpython_wrapper=True
    )(function)
