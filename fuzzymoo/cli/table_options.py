"""The options that say how to read a table, for `cluster` and `predict`."""

from typing import Annotated

import typer

READING = "Reading a table"

Sheet = Annotated[
    str | None, typer.Option(help="The workbook's sheet, by name.", rich_help_panel=READING)
]
Header = Annotated[
    int | None,
    typer.Option(
        min=0, metavar="ROW", help="The row of column names; 0 for none.", rich_help_panel=READING
    ),
]
DecimalMark = Annotated[
    str | None,
    typer.Option("--decimal", metavar=".|,", help="The decimal mark.", rich_help_panel=READING),
]
Encoding = Annotated[
    str, typer.Option(help="A text file's encoding, such as cp1252.", rich_help_panel=READING)
]
