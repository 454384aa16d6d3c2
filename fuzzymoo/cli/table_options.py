"""The options that say how to read a table, for `cluster` and `predict`."""

from typing import Annotated, Any

import typer

READING = "Reading a table"


def _numbers(text: str) -> list[float]:
    try:
        return [] if text.strip().lower() == "none" else list(map(float, text.split(",")))
    except ValueError:
        raise typer.BadParameter(f"give numbers such as -1,999, or none, not {text!r}") from None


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
    str | None,
    typer.Option(
        help="A text file's encoding, such as cp1252. By default, a guess.", rich_help_panel=READING
    ),
]
Censored = Annotated[
    str | None,
    typer.Option(
        metavar="limit|half|empty",
        help="Read a cell such as <1.76 as 1.76, as 0.88 or as empty.",
        rich_help_panel=READING,
    ),
]
Missing = Annotated[
    Any,
    typer.Option(
        parser=_numbers,
        metavar="N,...|none",
        help="Numbers that stand for an empty cell. By default, far ones such as -999 in a fit.",
        rich_help_panel=READING,
    ),
]
