"""`fuzzymoo lesson`."""

from pathlib import Path
from typing import Annotated

import typer

from fuzzymoo.cli import console, options
from fuzzymoo.cli.options import listed_items

Optimizers = Annotated[
    list[str] | None,
    typer.Option(
        "--optimizers",
        "--optimizer",
        metavar="A,B,...",
        help="Up to four more to show: names such as pso, or your own function or Algorithm as "
        "module:name.",
    ),
]


def lesson(
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path(
        "lesson.html"
    ),
    optimizers: Optimizers = None,
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Write one offline page on which a class can watch optimizers work, side by side."""
    with console.showing_progress():
        from fuzzymoo.common.ownership import Ownership
        from fuzzymoo.studies.lesson.page import is_lesson, write_lesson

        ownership = Ownership(force=force, looks_ours=is_lesson)
        ownership.check([output])
        with ownership.writing(output.parent) as folder:
            write_lesson(folder / output.name, listed_items(optimizers), seed)
    console.note(f"Wrote {output}. Open it in a browser.")
