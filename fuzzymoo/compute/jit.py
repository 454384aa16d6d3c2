"""How kernels are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba

# No kernel is passed around as a C function, and its wrapper would take time to compile.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` as a serial kernel that releases the GIL and is cached on disk.

    It can't make arrays, so it needs no reference counts, which take a sixth of a compilation.
    """
    return _cached(function, counts_references=False)


def allocating_kernel(function: Callable[..., Any]) -> Any:
    """A `kernel` that makes arrays for its own use."""
    return _cached(function, counts_references=True)


def inline(function: Callable[..., Any]) -> Any:
    """Write `function` into the kernels that call it: quicker than compiling it apart as well."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def _cached(function: Callable[..., Any], counts_references: bool) -> Any:
    compiled = numba.njit(nogil=True, _nrt=counts_references, **_OPTIONS)(function)
    # With no writable folder, or a numba whose private classes have changed, each process compiles.
    with contextlib.suppress(Exception):
        from fuzzymoo.compute.kernel_cache import KernelCache

        compiled._cache = KernelCache(function)
    return compiled
