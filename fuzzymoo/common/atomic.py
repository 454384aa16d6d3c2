"""Writing files whole or not at all, and never over an input."""

import contextlib
import functools
import itertools
import os
import platform
import re
import secrets
import shutil
import signal
import threading
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

StrPath = str | os.PathLike[str]

RECORDS = ".fuzzymoo"
"""The hidden folder that says which of the files beside it a command wrote."""

_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_UNFINISHED = re.compile(r"\.fuzzymoo-(?:(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9})-)?[0-9a-f]{12}\b")
_ABANDONED_SECONDS = 24 * 3600  # For another machine's files, whose process can't be asked after.


def refuse_overwriting(outputs: Iterable[StrPath], inputs: Iterable[StrPath]) -> None:
    """Raise ValueError if an output is one of the inputs, under any name or link."""

    def identities(paths: Iterable[StrPath]) -> dict[tuple[int, int], StrPath]:
        found = ((os.stat(path), path) for path in paths if os.path.exists(path))
        return {(status.st_dev, status.st_ino): path for status, path in found}

    taken = identities(inputs)
    for identity, output in identities(outputs).items():
        if identity in taken:
            raise ValueError(
                f"{output} is an input and would be overwritten: choose another output"
            )


@contextlib.contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """A temporary path to write, with the same extension, that becomes `path` on success."""
    path = Path(path)
    if path.is_dir():
        raise ValueError(f"{path} is a folder: give a file name")
    with _unfinished(path.parent, path, "".join(path.suffixes[-2:])[-20:]) as temporary:
        yield temporary
        replace(temporary, path)


@contextlib.contextmanager
def staging(folder: StrPath) -> Iterator[Path]:
    """A hidden folder inside `folder`, where files wait until all of a result is whole.

    A run that publishes nothing leaves no new folder.
    """
    folder = Path(folder)
    new = list(itertools.takewhile(lambda path: not path.exists(), (folder, *folder.parents)))
    try:
        with _unfinished(folder, folder) as waiting:
            waiting.mkdir(parents=True)  # Another run that failed may just have removed `folder`.
            yield waiting
    finally:
        with contextlib.suppress(OSError):  # It is not empty.
            for path in new:
                path.rmdir()


def replace(finished: Path, path: Path) -> None:
    """Move a file to `path`. What it replaces passes on its permissions, and a link stays one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        shutil.copymode(path, finished)
    if path.is_symlink() and path.exists():
        target = path.resolve()  # Perhaps on another disk, where only a copy can be renamed.
        with _unfinished(target.parent, path) as nearby:
            shutil.move(finished, nearby)
            nearby.replace(target)
    else:
        finished.replace(path)
    with contextlib.suppress(OSError):
        record_of(path).unlink()


def record_of(path: Path) -> Path:
    """Where a command notes that it wrote `path`."""
    return path.parent / RECORDS / f"{path.name}.record"


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and `kill` back until a few renames are done."""
    if threading.current_thread() is not threading.main_thread():  # Signals reach no other.
        yield
        return
    received: list[int] = []
    handlers = {
        kind: signal.signal(kind, lambda number, _: received.append(number))
        for kind in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for kind, handler in handlers.items():
            signal.signal(kind, handler)
        if received:
            signal.raise_signal(received[0])


@contextlib.contextmanager
def errors_naming(path: Path, temporary: Path) -> Iterator[None]:
    """An error about `temporary`, or a file within it, names `path` or that file within it."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and temporary.name not in str(error.filename):
            raise
        if error.errno is None:  # Some libraries put the file's name in their message.
            message = str(error).replace(os.path.abspath(temporary), str(path))
            raise OSError(message.replace(str(temporary), str(path))) from error
        within = str(error.filename).partition(temporary.name)[2]
        raise OSError(error.errno, os.strerror(error.errno), f"{path}{within}") from error


@contextlib.contextmanager
def _unfinished(folder: Path, destination: Path, suffix: str = "") -> Iterator[Path]:
    """A path whose name says which process owns it, and which is gone after the block."""
    folder.mkdir(parents=True, exist_ok=True)
    _clear_leftovers(os.path.abspath(folder))
    temporary = folder / f".fuzzymoo-{_HOST}-{os.getpid()}-{secrets.token_hex(6)}{suffix}"
    try:
        with errors_naming(destination, temporary):
            yield temporary
    finally:
        _remove(temporary)


@functools.lru_cache(maxsize=64)  # Once a folder: listing it for every file would be quadratic.
def _clear_leftovers(folder: str) -> None:
    """Remove what a killed run left unfinished."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            owner = _UNFINISHED.match(name)
            if owner and _is_abandoned(Path(folder, name), owner):
                _remove(Path(folder, name))


def _is_abandoned(path: Path, owner: re.Match[str]) -> bool:
    if owner["host"] != _HOST:
        return time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
    import psutil

    try:
        return bool(psutil.Process(int(owner["pid"])).status() == psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
