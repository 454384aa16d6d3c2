"""One way in for every kind of table."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.progress import report
from fuzzymoo.tables import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES, uncompressed
from fuzzymoo.tables.io.cells import is_empty
from fuzzymoo.tables.io.delimited import read_delimited
from fuzzymoo.tables.io.header import row_range
from fuzzymoo.tables.io.notation import CENSORED_READINGS
from fuzzymoo.tables.io.parquet import from_arrow, read_parquet
from fuzzymoo.tables.io.table import Table, check_size
from fuzzymoo.tables.names import distinct_names

_OTHER_FORMATS = re.compile(
    r"\.(numbers|jsonl?|xml|html?|pdf|docx?|zip|tar|xz|np[yz]|mat|pkl|feather"
    r"|sav|dta|h5|png|jpe?g|tiff?|webp|bmp|gif|nii)"
)
_TOTAL = re.compile(
    r"(grand |sub)?totals?|sum|mean|average|avg|gesamt|summe|totale|totaal|suma|итого|合计|合計",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"s\.?d|std?\.? ?(dev)?|sem?|var|min|max|median|n|count", re.IGNORECASE)
# Chosen, to bound the time.
_MOST_FOOTER_ROWS = 10
_MOST_FOOTER_COLUMNS = 200


@runtime_checkable
class ArrowFrame(Protocol):
    """A frame that Arrow can read, such as polars' DataFrame or Arrow's own Table."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


@runtime_checkable
class LazyFrame(Protocol):
    """A query that gives a frame, such as polars' LazyFrame."""

    def collect(self) -> ArrowFrame: ...


TableSource: TypeAlias = StrPath | Table | pd.DataFrame | ArrowFrame | LazyFrame


def read_table(
    path: StrPath,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    censored: str | None = None,
) -> Table:
    """Read a table file, leaving every cell as it is. What isn't given is found from the file.

    Parameters
    ----------
    path : str or Path
        Delimited text (also as .gz, .bz2 or .zst), a workbook (xlsx, xls, xlsb, ods) or Parquet.
    sheet : str, optional
        The workbook's sheet. By default, the first with a table of numbers.
    header : int, optional
        The row of column names, counted from 1, or 0 for none.
    decimal : {".", ","}, optional
        The decimal mark.
    encoding : str, optional
        A text file's encoding, such as "cp1252".
    censored : {"limit", "half", "empty"}, optional
        Read a cell such as <1.76 as 1.76, as 0.88 or as empty. By default it is an error.

    Returns
    -------
    Table
        For `cluster_table` or a model. Its `notes` say what was skipped or assumed.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import fuzzymoo as fm
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sales.csv")
    ...     _ = path.write_text("Sales in May\\n\\nshop;takings\\nA;1,5\\nB;2,25\\n")
    ...     table = fm.read_table(path)
    >>> table.names, table.notes
    (['shop', 'takings'], ('Skipped rows 1 to 2, above the table.',))
    """
    path = Path(path)
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', got {decimal!r}")
    if censored not in (None, *CENSORED_READINGS):
        raise ValueError(f"censored must be limit, half or empty, got {censored!r}")
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file" if path.exists() else f"no file {path}")
    report("Reading")
    try:
        table = _read_file(path, sheet, header, encoding)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return dataclasses.replace(table, decimal=decimal, censored=censored)


def as_table(source: TableSource) -> Table:
    """A Table from a path or a frame. A frame's rows are numbered by position, from 0."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_table(source)
    if isinstance(source, pd.DataFrame):
        check_size(*source.shape)
        header = [str(name) for name in source.columns]
        return _named(Table(source, header, np.arange(len(source))))
    if isinstance(source, LazyFrame):
        source = source.collect()
    if not isinstance(source, ArrowFrame) or isinstance(source, pd.Series):
        raise ValueError("give a path or a DataFrame; for an array, use FuzzyClustering")
    stored = pa.table(source)
    check_size(*stored.shape)
    return _named(from_arrow(stored, np.arange(len(stored))))


def _read_file(path: Path, sheet: str | None, header: int | None, encoding: str | None) -> Table:
    suffix = path.suffix.lower()
    inner = uncompressed(path).suffix.lower()
    if inner != suffix and inner in (*WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES):
        raise ValueError("only a text file can be read compressed: unpack it first")
    if _OTHER_FORMATS.fullmatch(inner):
        raise ValueError(f"{inner} is not a table format read here: use CSV, TSV, xlsx or Parquet")
    if suffix in WORKBOOK_SUFFIXES:
        from fuzzymoo.tables.io.workbook import read_workbook

        return _trimmed(read_workbook(path, header, sheet))
    if sheet is not None:
        raise ValueError("only a workbook has sheets")
    if suffix in PARQUET_SUFFIXES:
        return _named(read_parquet(path))
    return _trimmed(read_delimited(path, header, encoding))


def _named(table: Table) -> Table:
    if table.cells.empty:
        raise ValueError("the table has no rows")
    names = distinct_names(table.header or [""] * table.cells.shape[1])
    return dataclasses.replace(table, cells=table.cells.set_axis(names, axis="columns"))


def _trimmed(table: Table) -> Table:
    """Without the margins of a sheet: nameless empty columns, and empty or total rows below."""
    header = table.header or [""] * table.cells.shape[1]
    kept = [
        position
        for position, name in enumerate(header)
        if name.strip() or not _holds_nothing(table.cells.iloc[:, position])
    ]
    if len(kept) < len(header):
        header = [header[position] for position in kept]
        table = dataclasses.replace(
            table,
            cells=table.cells.iloc[:, kept],
            header=table.header and header,
            number_formats=table.number_formats and [table.number_formats[at] for at in kept],
        )
    table = _named(table)
    filled = np.delete(np.arange(len(table.cells)), table.empty_rows)
    if len(filled) == 0:
        raise ValueError("the table has no rows")
    return _without_footer(table, filled)


def _holds_nothing(column: pd.Series) -> bool:
    return all(is_empty(part).all() for part in (column[:9], column))  # the first settles most


def _without_footer(table: Table, filled: np.ndarray) -> Table:
    first_total = len(filled)
    notes = []
    for place in range(len(filled) - 1, 0, -1)[:_MOST_FOOTER_ROWS]:
        row = table.cells.iloc[filled[place], :_MOST_FOOTER_COLUMNS]
        cells = row[~is_empty(row)]
        if label := _total_label(table, cells):
            rows = row_range(*table.row_numbers[filled[[place, -1]]])
            first_total = place
            notes = [f"Skipped {rows}, {label!r}, below the table."]
        elif len(cells) != 1 and not _names_a_statistic(cells):
            break
    n_rows = filled[first_total - 1] + 1
    return table if n_rows == len(table.cells) else table.take(slice(n_rows), *notes)


def _names_a_statistic(cells: pd.Series) -> bool:
    return any(_STATISTIC.fullmatch(str(cell).strip(" .:")) for cell in cells.iloc[:1])


def _total_label(table: Table, cells: pd.Series) -> str | None:
    """The first word in a row's cells, if it is `Total` or the like and unique in its column."""
    for position, (name, cell) in enumerate(cells.items()):
        if isinstance(cell, str) and any(map(str.isalpha, cell)):
            fits = _TOTAL.fullmatch(cell.strip(" :")) and (position == 0 or "total" in cell.lower())
            return cell if fits and (table.cells[name] == cell).sum() == 1 else None
    return None
