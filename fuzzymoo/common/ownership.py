"""The one rule by which every command replaces files.

A name that a command derives replaces only the same input's earlier result. A name that the user
gives replaces only a file that fuzzymoo wrote, unless they say `--force`. Nothing replaces an
input. A result that has been edited since is the user's.
"""

import contextlib
import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fuzzymoo.common.atomic import (
    StrPath,
    record_of,
    refuse_overwriting,
    replace,
    staging,
    uninterrupted,
)


@dataclass(frozen=True)
class Ownership:
    """Which files one run of a command may replace."""

    inputs: Sequence[StrPath] = ()
    force: bool = False
    looks_ours: Callable[[Path], bool] = lambda path: False
    """Judges by content a file with no record: 0.1.0 and the Python writers leave none."""

    def check(self, paths: Iterable[Path]) -> None:
        """For names that the user gave: raise ValueError unless each is free or ours."""
        paths = list(paths)
        refuse_overwriting(paths, self.inputs)
        for path in paths:
            if path.is_dir():
                raise ValueError(f"{path} is a folder: give a file name")
            if path.exists() and not self.force and not self._is_ours(path):
                whose = "has been edited" if record_of(path).is_file() else "is not fuzzymoo's"
                raise ValueError(
                    f"{path} exists and {whose}: choose another output, or replace it with --force"
                )

    def is_free(self, paths: Iterable[Path], source: str) -> bool:
        """For derived names: whether each is unused, or holds the result for the same `source`.

        Here `looks_ours` must accept only the result of that source.
        """
        return all(not os.path.lexists(path) or self._is_ours(path, source) for path in paths)

    def publish(self, finished: Mapping[Path, Path], source: str = "") -> None:
        """Move each finished file (the value) to its name (the key), all or none, with a record."""
        records = {path: {"source": source, "sha256": _digest(finished[path])} for path in finished}
        with exclusively():
            self.check(finished)
            with uninterrupted():
                for path, record in records.items():
                    replace(finished[path], path)
                    record_of(path).parent.mkdir(exist_ok=True)
                    record_of(path).write_text(json.dumps(record))

    @contextlib.contextmanager
    def writing(self, folder: StrPath, source: str = "") -> Iterator[Path]:
        """A folder to write a result in. On success its files are published into `folder`."""
        with staging(folder) as waiting:
            yield waiting
            files = filter(Path.is_file, sorted(waiting.rglob("*")))
            self.publish({Path(folder, file.relative_to(waiting)): file for file in files}, source)

    def _is_ours(self, path: Path, source: str | None = None) -> bool:
        if not path.is_file():
            return False
        try:
            record = json.loads(record_of(path).read_bytes())
            return source in (None, record["source"]) and record["sha256"] == _digest(path)
        except (OSError, ValueError, LookupError, TypeError):
            return self.looks_ours(path)


def source_from(folder: Path, path: Path) -> str:
    """How a record names an input: from the results' folder, so that both can move together."""
    folder = folder.resolve()
    path = path.resolve()
    same_drive = folder.drive == path.drive
    return Path(os.path.relpath(path, folder) if same_drive else path).as_posix()


def exclusively() -> contextlib.AbstractContextManager[object]:
    """Keeps this user's other runs out between finding a name free and taking it. It may nest."""
    import filelock

    user = 0 if sys.platform == "win32" else os.getuid()  # Windows has a folder for each user.
    path = Path(tempfile.gettempdir(), f"fuzzymoo-{user}.lock")
    return filelock.FileLock(path, is_singleton=True)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
