"""`fuzzymoo reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from fuzzymoo.cli import console, options


def reproduce(
    paper: Annotated[str, typer.Argument(metavar="lion|skifcm|mifca", help="The paper.")],
    data: Annotated[
        Path | None,
        typer.Option(help="A folder with the Berkeley and textile images. Otherwise, stand-ins."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the tables and figures.")
    ] = Path("fuzzymoo-papers"),
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Rerun a paper's experiments, and say which of its claims hold."""
    from rich.table import Table

    with console.showing_progress():
        from fuzzymoo.studies.papers import reproduction

        result = reproduction.reproduce(paper.lower(), output, data, seed, force)
    for name, source in result.sources.items():
        console.out.print(f"{name}: {source}")
    table = Table("Claim", "Measured", "Holds", show_lines=True)
    for claim in result.claims:
        table.add_row(*claim)
    console.out.print(table, soft_wrap=False)
    console.note(f"Wrote {len(result.files)} files; start with {result.files[-1]}")
