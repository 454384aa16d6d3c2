"""One way in for every kind of table."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.progress import report
from fuzzymoo.tables import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES
from fuzzymoo.tables.io.delimited import read_delimited
from fuzzymoo.tables.io.table import Table, check_size, distinct_names, is_empty

_OTHER_FORMATS = re.compile(
    r"\.(xls|xlsb|ods|numbers|jsonl?|xml|html?|pdf|docx?|zip|gz|bz2|xz|zst|np[yz]|mat|pkl|feather"
    r"|sav|dta|h5|png|jpe?g|tiff?|webp|bmp|gif|nii)"
)
_TOTAL = re.compile(
    r"(grand |sub)?totals?|sum|mean|average|avg|gesamt|summe|totale|totaal|suma|итого|合计|合計",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"s\.?d|std?\.? ?(dev)?|sem?|var|min|max|median|n|count", re.IGNORECASE)
_MOST_FOOTER_ROWS, _MOST_FOOTER_COLUMNS = 10, 200


def read_table(
    path: StrPath,
    *,
    sheet: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> Table:
    """Read a CSV, TSV, xlsx or Parquet file, leaving every cell as it is.

    The separator, the sheet, the header's row (from 1, or 0 for none) and the decimal mark are
    found from the file unless they are given. `Table.notes` says what was skipped or assumed.
    """
    path = Path(path)
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', got {decimal!r}")
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file" if path.exists() else f"no file {path}")
    report("Reading")
    try:
        table = _read_file(path, sheet, header, encoding)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return dataclasses.replace(table, decimal=decimal)


def as_table(source: StrPath | Table | pd.DataFrame) -> Table:
    """A Table from a path or a DataFrame. A DataFrame's rows are numbered by position, from 0."""
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        check_size(*source.shape)
        header = [str(name) for name in source.columns]
        return _named(Table(source, header, np.arange(len(source))))
    if isinstance(source, np.ndarray):
        raise ValueError("give a path or a DataFrame; for an array, use FuzzyClustering")
    return read_table(source)


def _read_file(path: Path, sheet: str | None, header: int | None, encoding: str) -> Table:
    suffix = path.suffix.lower()
    if _OTHER_FORMATS.fullmatch(suffix):
        raise ValueError(f"{suffix} is not a table format read here: use CSV, TSV, xlsx or Parquet")
    if suffix in WORKBOOK_SUFFIXES:
        from fuzzymoo.tables.io.workbook import read_workbook

        return _trimmed(read_workbook(path, header, sheet))
    if sheet is not None:
        raise ValueError("only an xlsx workbook has sheets")
    if suffix in PARQUET_SUFFIXES:
        return _named(_read_parquet(path))
    return _trimmed(read_delimited(path, header, encoding))


def _read_parquet(path: Path) -> Table:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            check_size(file.metadata.num_rows, file.metadata.num_columns)
            cells = file.read().replace_schema_metadata()  # so an index is a column like any
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"it is damaged, or not a Parquet file ({error})") from None
    frame = cells.to_pandas(types_mapper=pd.ArrowDtype)
    return Table(frame, cells.column_names, np.arange(len(frame)) + 1, path)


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
        cells = table.cells.iloc[:, kept]
        table = dataclasses.replace(table, cells=cells, header=table.header and header)
    table = _named(table)
    filled = np.delete(np.arange(len(table.cells)), table.empty_rows)
    if len(filled) == 0:
        raise ValueError("the table has no rows")
    return _without_footer(table, filled)


def _holds_nothing(column: pd.Series) -> bool:
    return all(is_empty(part).all() for part in (column[:9], column))  # the first settles most


def _without_footer(table: Table, filled: np.ndarray) -> Table:
    first_total, notes = len(filled), []
    for place in range(len(filled) - 1, 0, -1)[:_MOST_FOOTER_ROWS]:
        row = table.cells.iloc[filled[place], :_MOST_FOOTER_COLUMNS]
        cells = row[~is_empty(row)]
        if label := _total_label(table, cells):
            first, last = table.row_numbers[filled[[place, -1]]]
            rows = f"row {first}" if first == last else f"rows {first} to {last}"
            first_total, notes = place, [f"Skipped {rows}, {label!r}, below the table."]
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
