"""A table as rounded text, which the report and the LaTeX writer both lay out."""

import numbers
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from fuzzymoo.common.wording import number, p_value, percent, printable
from fuzzymoo.studies.scores import LABEL_SCORES

MISSING = "\N{EN DASH}"

_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    **{
        name: (score.title[0].upper() + score.title[1:], f"{{:.{score.decimals}f}}".format)
        for name, score in LABEL_SCORES.items()
    },
    "success_rate": ("Success", percent),
    "to_target": ("To target", lambda count: number(count, 1)),
    "evaluations": ("Evaluations", lambda count: number(count, 1)),
    "seconds": ("Seconds", lambda seconds: number(seconds, 2)),
    "accuracy": ("Accuracy", "{:.1%}".format),
    "igd_plus": ("IGD+", lambda distance: number(distance, 3)),
    "difference": ("Median A \N{MINUS SIGN} B", lambda difference: number(difference, 3)),
    "relative_difference": ("Relative", percent),
    "a12": ("A12", "{:.2f}".format),
    "p": ("p", p_value),
    "p_holm": ("p (Holm)", p_value),
    "mean_rank": ("Mean rank", "{:.2f}".format),
}
"""The heading and the format of the columns that need their own."""
_USUAL_DIGITS = 6


class Cell(NamedTuple):
    """Text, whether it is bold, and the marks that follow it in plain type."""

    text: str
    is_bold: bool = False
    marks: str = ""

    def markdown(self) -> str:
        """The cell as one string, with bold between two pairs of asterisks."""
        text = f"**{self.text}**" if self.is_bold else self.text
        return f"{text} {self.marks}" if self.marks else text


@dataclass(frozen=True)
class Sheet:
    """A table that is ready to print."""

    head: list[str]
    rows: list[list[Cell]]
    is_numeric: list[bool]
    """For each column. Those before the first numeric one say what a row is."""
    totals: list[list[Cell]] = field(default_factory=list)
    note: str = ""

    def frame(self) -> pd.DataFrame:
        """The cells as Markdown strings, indexed by the first column."""
        rows = [*self.rows, *self.totals]
        index = pd.Index([row[0].text for row in rows], name=self.head[0].lower())
        cells = [[cell.markdown() for cell in row[1:]] for row in rows]
        return pd.DataFrame(cells, index, self.head[1:])


def sheet_of(frame: pd.DataFrame, digits: Sequence[int] | None = None) -> Sheet:
    """A frame, rounded for reading. `digits` may ask for more significant digits in each row."""
    names = [str(name) for name in frame.columns]
    digits = [0] * len(frame) if digits is None else digits
    rows = [
        [Cell(_written(cell, name, most)) for cell, name in zip(row, names, strict=True)]
        for row, most in zip(frame.itertuples(index=False), digits, strict=True)
    ]
    head = [_COLUMNS[name][0] if name in _COLUMNS else _heading(name) for name in names]
    return Sheet(head, rows, [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes])


def _heading(name: str) -> str:
    return printable(name[:1].upper() + name[1:].replace("_", " "))


def _written(cell: object, column: str, digits: int) -> str:
    if pd.isna(cell):
        return MISSING
    if column in _COLUMNS and isinstance(cell, numbers.Real):
        return _COLUMNS[column][1](float(cell))
    return number(cell, max(digits, _USUAL_DIGITS)) if isinstance(cell, float) else printable(cell)


def file_stem(name: str) -> str:
    """A label as part of a file's name, safe on any system and in LaTeX."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name[:40]).strip("-")
