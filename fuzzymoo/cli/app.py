"""The `fuzzymoo` command."""

import _thread
import gc
import io
import signal
import sys
import time
import warnings
from collections.abc import Sequence
from typing import Annotated, Protocol, runtime_checkable

import typer

import fuzzymoo
from fuzzymoo.cli import console
from fuzzymoo.cli.cluster import cluster
from fuzzymoo.cli.compare import compare
from fuzzymoo.cli.demo import demo
from fuzzymoo.cli.lesson import lesson
from fuzzymoo.cli.listing import ListingCommand
from fuzzymoo.cli.predict import predict
from fuzzymoo.cli.reproduce import reproduce
from fuzzymoo.cli.segment import segment

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    epilog="fuzzymoo COMMAND --help lists its options, methods and optimizers.",
)
for command in (demo, segment, cluster, predict, compare, lesson, reproduce):
    app.command(cls=ListingCommand)(command)


@runtime_checkable
class _UsageError(Protocol):
    """Typer's usage errors, which have no public base."""

    def format_message(self) -> str: ...


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Fuzzy clustering and noisy-image segmentation, with any optimizer. Try: fuzzymoo demo"""
    if version:
        console.out.print(f"fuzzymoo {fuzzymoo.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Bad input gives 2, and one line that says why."""
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            return app(arguments, prog_name="fuzzymoo", standalone_mode=False) or 0
        except typer.Abort:
            return 130
        except (ValueError, OSError, MemoryError, ImportError) as problem:
            console.error(problem)
        except Exception as problem:
            if not isinstance(problem, _UsageError):
                raise
            console.error(problem.format_message())
    return 2


def _show_warning(message: Warning | str, *details: object, **more: object) -> None:
    console.note(f"Warning: {message}")


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that arrives in a finalizer, and drawing a picture runs many."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        # A `Timer` would wait here for its thread, and on a busy machine be interrupted too.
        _thread.start_new_thread(_interrupt_soon, ())
    else:
        sys.__unraisablehook__(lost)


def _interrupt_soon() -> None:
    time.sleep(0.01)
    _thread.interrupt_main(signal.SIGTERM)


def main() -> None:
    """The entry point of the installed command."""
    for stream in sys.stdout, sys.stderr:  # Redirected on Windows, they lack most letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # So that `kill` and `timeout` clear away unfinished files, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.unraisablehook = _interrupt_again
    # Imports make a great many lasting objects. Searching them for garbage, as they are made and
    # again at exit, took a fifth of a short command's time.
    gc.set_threshold(50_000)
    status = run()
    gc.freeze()
    sys.exit(status)
