"""A digest of an object's data, settings and code, the same in every process.

An installed package counts by its source. A user's own class or function counts by
its code as it was loaded, by the globals that the code names, and by all of each module of the
user's that it names or imports. Code that looks things up by a computed name counts by all that the
name could reach.
"""

import contextlib
import dis
import functools
import hashlib
import importlib.util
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
    (functools.cached_property, "func"),
)
_CACHES = ((Problem, "cache"), (Points, "_samples"), (FLICMEnergy, "_last"))
_CLASS_BOOKKEEPING = {"__doc__", "__module__", "__firstlineno__", "__slotnames__", "_abc_impl"}
_IMPORTERS = {"import_module", "__import__", "resolve_name"}
_READERS_OF_GLOBALS = {"globals", "eval", "exec", "modules", "__subclasses__"}
# These are large, and a store's digests hold their versions.
_KNOWN_BY_VERSION = {"numpy", "scipy", "numba", *sys.stdlib_module_names}


def fingerprint(value: object) -> str:
    """Hexadecimal digits that change if anything that `value` holds or calls does."""
    return _digest(value, {}).hex()


def own_modules(value: object) -> list[types.ModuleType]:
    """The user's own modules that `value` draws on."""
    seen: dict[int, tuple[Any, bytes]] = {}
    _digest(value, seen)
    reached = [each for each, _ in seen.values()]
    names = {each.__module__ for each in reached if isinstance(each, type | types.FunctionType)}
    names |= {each.__name__ for each in reached if isinstance(each, types.ModuleType)}
    return [sys.modules[name] for name in names & sys.modules.keys() if not is_installed(name)]


@functools.cache
def is_installed(module_name: str | None) -> bool:
    """Whether a module belongs to Python, to fuzzymoo or to an installed package."""
    package = (module_name or "__main__").partition(".")[0]
    if package == "fuzzymoo" or package in sys.builtin_module_names:
        return True
    homes = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib")]
    return package != "__main__" and any(
        {"site-packages", "dist-packages"} & {*place.parts} or any(map(place.is_relative_to, homes))
        for place in _places(package)
    )


def _places(package: str) -> list[Path]:
    """A top-level package's folders, or a module's file. Looking imports nothing."""
    try:
        spec = importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    if spec.origin == "frozen":
        return [Path(sysconfig.get_path("stdlib"))]
    places = spec.submodule_search_locations or [spec.origin or ""]
    return [Path(place) for place in places if place]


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
        return _module(value)
    if isinstance(value, property):
        return [value.fget, value.fset]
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


def _module(module: types.ModuleType) -> list[Any]:
    """Which of a package's submodules are loaded depends on the process, so they are left out."""
    if is_installed(module.__name__):
        return [module.__name__, _release(module.__name__)]
    members = {
        name: member
        for name, member in vars(module).items()
        if not name.startswith("__") and not isinstance(member, types.ModuleType)
    }
    return [module.__name__, members]


def _definition(value: Any) -> list[Any]:
    """A class or a function."""
    closure = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
    if is_installed(value.__module__):
        return [value.__module__, value.__qualname__, _release(value.__module__), closure]
    if isinstance(value, type):
        members = [item for item in vars(value).items() if item[0] not in _CLASS_BOOKKEEPING]
        return [value.__qualname__, value.__bases__, members]
    codes = list(_nested(value.__code__))
    names = [name for code in codes for name in code.co_names]
    used = [value.__globals__[name] for name in names if name in value.__globals__]
    package = value.__globals__.get("__package__")
    texts = [each for each in (*used, *closure, *(value.__defaults__ or ())) if type(each) is str]
    used += [module for code in codes for module in _imported(code, package, texts)]
    used += _within_reach(value.__globals__, set(names), [*used, *closure])
    for each in [*used, *closure]:
        used += _submodules(each, names)
    return [value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), closure, used]


def _within_reach(scope: dict[str, object], names: set[str], used: list[object]) -> list[object]:
    """What code with these names may look up by a name that it computes."""
    found: list[object] = []
    if names & _READERS_OF_GLOBALS:
        kinds = (*_ATOMS, type, types.FunctionType)
        public = (item for item in scope.items() if not item[0].startswith("__"))
        found += [(name, member) for name, member in public if isinstance(member, kinds)]
    if names & {"getattr", *_IMPORTERS}:
        modules = (each.__name__ for each in used if isinstance(each, types.ModuleType))
        found += [_source(name.partition(".")[0]) for name in modules if not is_installed(name)]
    return found


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _submodules(module: object, names: list[str]) -> list[types.ModuleType]:
    """The modules that code with these names may reach through a user's, as in `lib.ops.step`."""
    if not isinstance(module, types.ModuleType) or is_installed(module.__name__):
        return []
    found = [module]
    for parent in found:
        members = (vars(parent).get(name) for name in names if not is_installed(parent.__name__))
        found += [
            each for each in members if isinstance(each, types.ModuleType) and each not in found
        ]
    return found[1:]


def _imported(code: types.CodeType, package: str | None, texts: list[str]) -> list[object]:
    """What the code imports as it runs: the user's modules, and the releases of installed ones.

    `texts` are the strings that it uses from outside, any of which may name a module.
    """
    names = []
    steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            name = "." * level.argval + step.argval
            names += [name, *(f"{name}{'.' * bool(step.argval)}{m}" for m in members.argval or ())]
    if _IMPORTERS & set(code.co_names):
        texts = [*texts, *(each for each in code.co_consts if isinstance(each, str))]
        names += [each.partition(":")[0].rstrip(".") for each in texts]  # As of f"lib.{name}".
    found: list[object] = []
    for name in names:
        # Not every name is a module, and an import that fails here fails the run as well.
        with contextlib.suppress(Exception):
            name = importlib.util.resolve_name(name, package)
            found.append(_release(name) if is_installed(name) else importlib.import_module(name))
    return found


def _release(module_name: str) -> str:
    return _package_release(module_name.partition(".")[0])


@functools.cache
def _package_release(package: str) -> str:
    """A package may be edited and reinstalled under the same version, so its source counts."""
    return package if package in _KNOWN_BY_VERSION else _source(package)


def _source(package: str) -> str:
    """A digest of a top-level package's or module's Python files."""
    digest = hashlib.sha256(package.encode())
    for place in _places(package):
        for file in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            digest.update(file.read_bytes())
    return digest.hexdigest()
