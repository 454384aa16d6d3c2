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
    str | None,
    typer.Option(
        help="A text file's encoding, such as cp1252. By default, a guess.", rich_help_panel=READING
    ),
]
Censored = Annotated[
    str | None,
    typer.Option(
        metavar="limit|half|empty",
        help="Read a cell such as <1.76 as 1.76, as 0.88 or as empty. Also for n.d. and <LOD.",
        rich_help_panel=READING,
    ),
]
Missing = Annotated[
    list[str] | None,
    typer.Option(
        metavar="N,COLUMN=N,...|none",
        help="Numbers that stand for an empty cell. By default, far ones such as -999 in a fit.",
        rich_help_panel=READING,
    ),
]


def missing_codes(texts: list[str] | None) -> dict[str, list[float]] | None:
    """From `-1,age=98,99`: a number goes with the last column named, or else with all."""
    if not texts:
        return None
    codes: dict[str, list[float]] = {}
    for text in texts:
        column = "*"
        for part in [] if text.strip().lower() == "none" else text.split(","):
            name, _, number = part.rpartition("=")
            column = name.strip() or column
            try:
                codes.setdefault(column, []).append(float(number))
            except ValueError:
                raise ValueError(
                    f"--missing: give numbers such as -1,999 or age=99, or none, not {text!r}"
                ) from None
    return codes
