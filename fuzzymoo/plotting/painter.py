"""A second process that draws a command's picture.

Importing matplotlib and loading its fonts takes as long as a small fit, so the painter does that on
another core while the command reads and fits. It only returns a PNG's bytes, and writes no file.
"""

import contextlib
import io
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

Picture = Callable[[Path | BinaryIO], object]
"""Draws itself into a file. It must pickle, and its modules should import little."""

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"
_PNG_SIGNATURE = b"\x89PNG"  # A start-up script may print something before it.
_idle: list[subprocess.Popen[bytes]] = []


@contextlib.contextmanager
def standing_by(is_wanted: bool) -> Iterator[None]:
    """Keep a painter ready for the first `painting` within the block, if that would save time."""
    if not is_wanted or os.cpu_count() == 1 or "matplotlib" in sys.modules:
        yield
        return
    pipe = subprocess.PIPE
    command = [sys.executable, "-c", _PROGRAM, *sys.path]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Its idle threads would spin.
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            painter = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
            )
            stack.callback(painter.communicate)
            stack.callback(painter.kill)
            stack.callback(_idle.clear)
            _idle.append(painter)
        yield


@contextlib.contextmanager
def painting(picture: Picture, path: Path) -> Iterator[None]:
    """Have `picture` in `path` by the end of the block, during which a painter may draw it.

    With no painter, or one that fails, it is drawn here, where any error can be seen.
    """
    painter = _idle.pop() if _idle else None
    if painter and painter.stdin:
        with contextlib.suppress(OSError):
            pickle.dump(picture, painter.stdin)
            painter.stdin.flush()
    yield
    png = painter.communicate()[0] if painter else b""
    if painter and painter.returncode == 0 and png.startswith(_PNG_SIGNATURE):
        path.write_bytes(png)
    else:
        picture(path)


def _serve() -> None:
    """The painter's whole life."""
    from fuzzymoo.plotting.figures import drawing

    with drawing(io.BytesIO(), (1, 1)) as figure:  # A rehearsal loads the rest.
        figure.colorbar(figure.add_subplot().imshow([[0]]))
    picture: Picture = pickle.load(sys.stdin.buffer)
    picture(sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # The command is waiting, and there is nothing to tidy.
