"""Writing a file whole or not at all, and never over an input."""

import contextlib
import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path

StrPath = str | os.PathLike[str]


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
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(6)}{''.join(path.suffixes[-2:])}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
