"""A table as its file holds it, and the limits on its size."""

import dataclasses
import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzymoo.common.wording import list_some
from fuzzymoo.tables import PARQUET_SUFFIXES
from fuzzymoo.tables.io.cells import is_empty
from fuzzymoo.tables.names import name_words

MAX_COLUMNS = 25_000
MAX_CELLS = 200_000_000


@dataclass(frozen=True)
class Dialect:
    """How a text file spells its table. The output is spelt the same way."""

    separator: str = ","
    encoding: str = "utf-8"


@dataclass(frozen=True, eq=False)
class Table:
    """Cells exactly as they were read: the cells of a text file are all text."""

    cells: pd.DataFrame  # its column names are distinct and never empty
    header: Sequence[str] | None  # the names as written
    row_numbers: np.ndarray  # as a spreadsheet shows them
    path: Path | None = None
    dialect: Dialect | None = None  # text files only
    decimal: str | None = None  # the decimal mark, if the user gave it
    notes: tuple[str, ...] = ()
    censored: str | None = None  # how to read a cell such as <1.76, if the user said
    sheet: str | None = None  # workbooks only
    n_sheets: int = 0
    number_formats: Sequence[str | None] = ()  # of each column of a sheet
    arrow: pa.Table | None = None  # a Parquet file's own columns and metadata

    @cached_property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    @cached_property
    def columns(self) -> dict[str, pd.Series]:
        """Looking up thousands of columns in `cells`, again and again, would be slow."""
        return dict(self.cells.items())

    @cached_property
    def empty_rows(self) -> np.ndarray:
        """The positions of the rows in which no cell holds anything."""
        rows = np.arange(len(self.cells))
        for _, column in self.cells.items():
            rows = rows[is_empty(column if len(rows) == len(column) else column.iloc[rows])]
            if len(rows) == 0:
                break
        return rows

    @cached_property
    def only_unnamed_column(self) -> str | None:
        """The column with no heading, if all the others have one."""
        unnamed = [at for at, heading in enumerate(self.header or ()) if not heading.strip()]
        return self.names[unnamed[0]] if len(unnamed) == 1 < len(self.names) else None

    @property
    def has_layout(self) -> bool:
        """Whether it is from a text file or a sheet, where people add titles, gaps and totals."""
        return self.path is not None and self.path.suffix.lower() not in PARQUET_SUFFIXES

    def find(self, name: str) -> str:
        """The column called `name`; failing that, the one that differs only in case or spacing."""
        if name in self.columns:
            return name
        alike = self._names_by_spelling.get(_plain_spelling(name), [])
        if len(alike) == 1:
            return alike[0]
        longer = [each for each in self.names if name_words(each)[:-1] == name_words(name)]
        close = alike or longer or difflib.get_close_matches(name, self.names, n=1, cutoff=0.8)
        hint = f"did you mean {close[0]!r}?" if close else f"it has {list_some(self.names)}"
        lack = "no column" if self.header else "no header, so no column"
        raise ValueError(f"{self.path or 'the table'} has {lack} {name!r}: {hint}")

    def locate(self, row: int, name: str | None = None) -> str:
        """Where a row or a cell is, for a message."""
        place = f"row {self.row_numbers[row]}" + (f", column {name!r}" if name else "")
        return f"{self.path}, {place}" if self.path else place

    def take(self, rows: np.ndarray | slice, *notes: str) -> "Table":
        """These rows of a text file or a sheet, with more notes."""
        return dataclasses.replace(
            self,
            cells=self.cells.iloc[rows],
            row_numbers=self.row_numbers[rows],
            notes=self.notes + notes,
        )

    @cached_property
    def _names_by_spelling(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in self.names:
            spellings.setdefault(_plain_spelling(name), []).append(name)
        return spellings


def check_size(n_rows: int, n_columns: int) -> None:
    """Raise ValueError for a table past the limits."""
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"the table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}")
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(f"the table is past the limit of {MAX_CELLS:,} cells")


def _plain_spelling(name: str) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())
