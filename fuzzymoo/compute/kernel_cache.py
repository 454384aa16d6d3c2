"""Compiled kernels on disk, each in a file that is named after all that decides its code.

numba's own cache numbers its files, so two processes that compile at once can file one signature's
code under another's. It also misses a change to a step that a kernel imports.

The cache only saves time. Whatever goes wrong in it, the kernel is compiled again.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from fuzzymoo.common.atomic import atomic_path

_ALWAYS_USED = "jit.py", "lanes.py", "lane_algebra.py"
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        delattr(self, "_cache_file")  # Raises if numba no longer keeps its files there.
        self._cache_file = _Files(Path(self.cache_path), function)

    def load_overload(self, signature: object, context: object) -> object:
        """numba's own first imports all of its compiler, which finished code has no use for."""
        with contextlib.suppress(Exception):
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        return None

    def save_overload(self, *args: Any, **kwargs: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(*args, **kwargs)


class _Files:
    """Each file starts with a checksum, since damaged machine code would crash the process."""

    def __init__(self, folder: Path, function: Callable[..., object]) -> None:
        self.folder = folder
        self.function = function

    def load(self, key: object) -> object:
        stored = self._path(key).read_bytes()
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return pickle.loads(content) if hashlib.sha256(content).digest() == checksum else None

    def save(self, key: object, compiled: object) -> None:
        content = dumps(compiled)
        with atomic_path(self._path(key)) as temporary:
            temporary.write_bytes(hashlib.sha256(content).digest() + content)

    def flush(self) -> None:
        """There is no index to empty."""

    def _path(self, key: object) -> Path:
        module = self.function.__module__
        decisive = key, numba.__version__, sys.version, _source_digest(module)
        digest = hashlib.sha256(repr(decisive).encode()).hexdigest()[:20]
        return self.folder / f"{module}.{self.function.__name__}.{digest}.nbc"


@functools.cache
def _source_digest(name: str) -> bytes:
    """Of a module, and of those whose compiled functions it imports."""
    module = vars(sys.modules[name])
    used = {each.__module__ for each in module.values() if isinstance(each, Dispatcher)} - {name}
    files = Path(module["__file__"]), *map(Path(__file__).with_name, _ALWAYS_USED)
    parts = *map(Path.read_bytes, files), *map(_source_digest, sorted(used))
    return hashlib.sha256(b"".join(parts)).digest()
