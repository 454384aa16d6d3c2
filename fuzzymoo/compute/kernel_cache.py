"""Compiled kernels on disk, each in a file that is named after all that decides its code.

numba's own cache numbers its files, so two processes that compile at once can file one signature's
code under another's. It also misses a change to a step that a kernel imports.
"""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher

_ALWAYS_USED = "jit.py", "lanes.py"


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(self.cache_path, function)


class _Files(IndexDataCacheFile):
    def __init__(self, folder: str, function: Callable[..., Any]) -> None:
        super().__init__(folder, function.__name__, None)
        self.function = function

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            return self._load_data(self._file_name(key))

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._file_name(key), data)

    def _file_name(self, key: Any) -> str:
        name = f"{self.function.__module__}.{self.function.__name__}"
        decisive = key, self._version, sys.version, _source_digest(self.function.__module__)
        return f"{name}.{hashlib.sha256(repr(decisive).encode()).hexdigest()[:20]}.nbc"


@functools.cache
def _source_digest(name: str) -> bytes:
    """Of a module, and of those whose compiled functions it imports."""
    module = vars(sys.modules[name])
    used = {each.__module__ for each in module.values() if isinstance(each, Dispatcher)} - {name}
    files = Path(module["__file__"]), *map(Path(__file__).with_name, _ALWAYS_USED)
    parts = *map(Path.read_bytes, files), *map(_source_digest, sorted(used))
    return hashlib.sha256(b"".join(parts)).digest()
