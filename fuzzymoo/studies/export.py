"""Tables as CSV, LaTeX and HTML. In each, a user's text stays text."""

import html
import numbers
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from fuzzymoo.common.atomic import StrPath, atomic_path
from fuzzymoo.common.wording import number, p_value, percent, printable

_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "q1": ("Q1", number),
    "q3": ("Q3", number),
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

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # After a line break, these would be its options.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{EN DASH}": "--",
        "\N{MINUS SIGN}": "$-$",
    }
)
_FORMULA = re.compile(r"\s*[-=+@]")


def write_results_table(frame: pd.DataFrame, path: StrPath) -> None:
    """A .tex file, rounded for reading, or a .csv file with every digit."""
    text = as_latex(frame) if Path(path).suffix == ".tex" else as_csv(frame)
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def as_csv(frame: pd.DataFrame) -> str:
    def inert(cell: Any) -> Any:
        """A spreadsheet takes what follows an apostrophe as text."""
        if not isinstance(cell, str):
            return cell
        return "'" * bool(_FORMULA.match(cell)) + printable(cell)

    return frame.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")


def as_latex(frame: pd.DataFrame) -> str:
    """A tabular for the booktabs package."""
    head, *body = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in _cells(frame)
    )
    sides = "".join("r" if is_number else "l" for is_number in _numeric(frame))
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def as_html(frame: pd.DataFrame) -> str:
    classes = [' class="n"' * is_number for is_number in _numeric(frame)]

    def row(cells: list[str], tag: str) -> str:
        pairs = zip(cells, classes, strict=True)
        return f"<tr>{''.join(f'<{tag}{k}>{html.escape(cell)}</{tag}>' for cell, k in pairs)}</tr>"

    head, *body = _cells(frame)
    rows = "\n".join([row(head, "th"), *(row(cells, "td") for cells in body)])
    return f'<div class="wide"><table>\n{rows}\n</table></div>'


def _numeric(frame: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]


def _cells(frame: pd.DataFrame) -> Iterator[list[str]]:
    """The headings, and then each row, as text."""
    columns = [_COLUMNS.get(name) or (_heading(str(name)), _written) for name in frame.columns]
    yield [heading for heading, _ in columns]
    for row in frame.itertuples(index=False):
        pairs = zip(row, columns, strict=True)
        yield [
            write(cell) if isinstance(cell, numbers.Real) and cell == cell else _written(cell)
            for cell, (_, write) in pairs
        ]


def _heading(name: str) -> str:
    return printable(name[:1].upper() + name[1:].replace("_", " "))


def _written(cell: Any) -> str:
    if pd.isna(cell):
        return "\N{EN DASH}"
    return number(cell) if isinstance(cell, float) else printable(cell)
