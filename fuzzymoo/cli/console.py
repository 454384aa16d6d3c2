"""Talking to the user: results on standard output; progress, notes and errors on standard error."""

import contextlib
import json
import sys
from collections.abc import Iterator

from rich.console import Console

from fuzzymoo.common.records import jsonable
from fuzzymoo.common.wording import printable

# No markup or emoji: file and column names must print as they are.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

_COMPILING = "Compiling kernels for this machine; later runs skip this."


def one_line(problem: BaseException | str) -> str:
    if isinstance(problem, OSError) and problem.strerror:
        problem = (
            f"{problem.filename}: {problem.strerror}" if problem.filename else problem.strerror
        )
    elif isinstance(problem, MemoryError):
        problem = f"not enough memory. {problem}"
    return " ".join(printable(problem).split())


def note(text: BaseException | str) -> None:
    err.print(one_line(text), style="dim")


def error(problem: BaseException | str) -> None:
    err.print(f"Error: {one_line(problem)}", style="red")


def print_json(record: dict[str, object]) -> None:
    """One line of strict JSON."""
    sys.stdout.write(json.dumps(jsonable(record)) + "\n")
    sys.stdout.flush()


@contextlib.contextmanager
def showing_progress() -> Iterator[None]:
    """Show the library's progress reports as a bar, and say so if it has to compile."""
    from numba.core import event
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    from fuzzymoo.common.progress import listening

    class CompileNotice(event.Listener):
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                note(_COMPILING)

        def on_end(self, _: object) -> None:
            pass

    stage = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), stage, BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=err, transient=True, redirect_stdout=out.is_terminal)
    with bar if err.is_terminal else contextlib.nullcontext():
        task = bar.add_task("Starting", total=None)

        def show(stage: str, fraction: float | None) -> None:
            bar.tasks[0].total = None if fraction is None else 1.001  # A full bar stops the clock.
            bar.update(task, description=stage, completed=fraction or 0)

        with listening(show), event.install_listener("numba:compile", CompileNotice()):
            yield
