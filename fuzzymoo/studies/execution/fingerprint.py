"""A digest of an object's data, settings and code, the same in every process.

Installed packages count by name and version. A user's own classes and functions count by their
code, and by the globals that the code names.
"""

import functools
import hashlib
import io
import logging
import sys
import sysconfig
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher
from pymoo.core.problem import Problem

from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.spatial.flicm import FLICMEnergy

_ATOMS = (type(None), bool, int, float, complex, str, type(...), np.dtype)
_WITHOUT_STATE = (logging.Logger, io.IOBase, types.GetSetDescriptorType, types.MemberDescriptorType)
_WRAPPERS = (
    (Dispatcher, "py_func"),
    (staticmethod, "__func__"),
    (classmethod, "__func__"),
    (property, "fget"),
    (functools.cached_property, "func"),
)
_CACHES = ((Problem, "cache"), (Points, "_samples"), (FLICMEnergy, "_last"))
_CLASS_BOOKKEEPING = {"__doc__", "__module__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def fingerprint(value: Any) -> str:
    return _digest(value, {}).hex()


@functools.cache
def is_installed(module_name: str | None) -> bool:
    """Whether a module belongs to Python, to fuzzymoo or to an installed package."""
    package = (module_name or "__main__").partition(".")[0]
    if package == "fuzzymoo" or package in sys.stdlib_module_names:
        return True
    file = Path(getattr(sys.modules.get(package), "__file__", None) or "")
    in_site = "site-packages" in file.parts or file.is_relative_to(sysconfig.get_path("purelib"))
    return in_site and package != "__main__"


def _digest(value: Any, seen: dict[int, tuple[Any, bytes]]) -> bytes:
    """`seen` holds each object as well as its digest, so that no id is used twice."""
    if isinstance(value, _ATOMS):
        return hashlib.sha256(repr(value).encode()).digest()
    if id(value) in seen:
        return seen[id(value)][1]
    seen[id(value)] = value, b"a cycle"
    digest = hashlib.sha256(type(value).__qualname__.encode())
    if isinstance(value, np.ndarray | np.generic) and _is_plain(value):
        digest.update(f"{value.dtype}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
    elif isinstance(value, bytes | bytearray):
        digest.update(value)
    else:
        parts = [_digest(part, seen) for part in _parts(value)]
        digest.update(b"".join(sorted(parts) if isinstance(value, set | frozenset) else parts))
    seen[id(value)] = value, digest.digest()
    return digest.digest()


def _is_plain(array: Any) -> bool:
    return not array.dtype.hasobject and not np.ma.isMaskedArray(array)


def _parts(value: Any) -> list[Any]:
    if type(value) in (list, tuple, set, frozenset):
        return list(value)
    if type(value) in (dict, types.MappingProxyType):
        return list(value.items())
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, types.ModuleType):
        return [value.__name__, _version(value.__name__)]
    if isinstance(value, type | types.FunctionType):
        return _definition(value)
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    for wrapper, attribute in _WRAPPERS:
        if isinstance(value, wrapper):
            return [getattr(value, attribute)]
    return [] if isinstance(value, _WITHOUT_STATE) else _state(value)


def _state(value: Any) -> list[Any]:
    """What pickle would keep of an instance, less what it has merely cached."""
    try:
        reduced = (
            (type(value), vars(value)) if isinstance(value, Problem) else value.__reduce_ex__(4)
        )
    except Exception:  # A lock, a pool or an open data set.
        return [type(value), np.asarray(value) if hasattr(value, "__array__") else None]
    if isinstance(reduced, str):
        return [reduced, getattr(value, "__wrapped__", None)]

    def settled(part: Any) -> Any:
        if type(part) is dict:
            return {name: each for name, each in part.items() if not _is_cache(value, str(name))}
        return list(part) if isinstance(part, Iterator) else part

    return [settled(part) for part in reduced]


def _is_cache(owner: Any, name: str) -> bool:
    is_lazy = isinstance(getattr(type(owner), name, None), functools.cached_property)
    return is_lazy or any(isinstance(owner, kind) and name == cache for kind, cache in _CACHES)


def _definition(value: Any) -> list[Any]:
    """A class or a function."""
    closure = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
    if is_installed(value.__module__):
        return [value.__module__, value.__qualname__, _version(value.__module__), closure]
    if isinstance(value, type):
        members = [item for item in vars(value).items() if item[0] not in _CLASS_BOOKKEEPING]
        return [value.__qualname__, value.__bases__, members]
    names = _names(value.__code__)
    used = [value.__globals__[name] for name in names if name in value.__globals__]
    own_modules = [
        each
        for each in used
        if isinstance(each, types.ModuleType) and not is_installed(each.__name__)
    ]
    used += [vars(each)[name] for each in own_modules for name in names if name in vars(each)]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, closure, used]


def _names(code: types.CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def _version(module_name: str) -> str:
    return str(getattr(sys.modules.get(module_name.partition(".")[0]), "__version__", ""))
