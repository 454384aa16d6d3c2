"""Writing a table back, with new columns beside the ones that it came with."""

import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzymoo.common.atomic import StrPath, atomic_path, refuse_overwriting
from fuzzymoo.tables import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES, uncompressed
from fuzzymoo.tables.io.cells import as_text, holds_numbers
from fuzzymoo.tables.io.csv_writing import inert_text, write_text_columns
from fuzzymoo.tables.io.parquet import write_parquet
from fuzzymoo.tables.io.parsing import NumberReader
from fuzzymoo.tables.io.table import Dialect, Table

OUTPUT_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", *PARQUET_SUFFIXES)
TEXT_DECIMALS = 8  # of the added columns, in a text file
_BATCH_CELLS = 1_000_000


def default_suffix(source: Path) -> str:
    """The format of a result: its input's own, or the nearest that can be written."""
    suffix = uncompressed(source).suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        return ".xlsx"
    return suffix if suffix in OUTPUT_SUFFIXES else ".csv"


def check_output(path: StrPath, table: Table) -> None:
    """Raise ValueError if the table can't be written in that format."""
    path = Path(path)
    if path.suffix.lower() not in OUTPUT_SUFFIXES:
        raise ValueError(f"can't write a table to {path}: use .csv, .tsv, .xlsx or .parquet")
    if path.suffix.lower() == ".xlsx":
        from fuzzymoo.tables.io.sheet_writing import check_fits_sheet

        check_fits_sheet(*table.cells.shape)


def write_table(path: StrPath, table: Table, added: pd.DataFrame, numeric: Collection[str]) -> None:
    """Write the table's cells and then `added`. `numeric` names the columns read as numbers."""
    refuse_overwriting([path], [table.path] if table.path else [])
    check_output(path, table)
    suffix = Path(path).suffix.lower()
    header = [*(table.header or table.names), *added.columns]
    with atomic_path(path) as temporary:
        if suffix == ".xlsx":
            from fuzzymoo.tables.io.sheet_writing import write_workbook

            frame = typed_frame(table, added, numeric)
            write_workbook(temporary, frame, header, table.number_formats)
        elif suffix in PARQUET_SUFFIXES and table.arrow is not None:
            write_parquet(temporary, added, before=table.arrow)
        elif suffix in PARQUET_SUFFIXES:
            write_parquet(temporary, typed_frame(table, added, numeric))
        else:
            _write_delimited(temporary, table, added, header, _dialect_for(suffix, table))


def typed_frame(table: Table, added: pd.DataFrame, numeric: Collection[str]) -> pd.DataFrame:
    """The table and `added`, with text turned to numbers where it was, or safely is, numbers."""
    reader = NumberReader(table)
    numeric = set(numeric)
    columns = {}
    for name, column in table.columns.items():
        if table.dialect and _all_match(column, r"^(0|-?[1-9]\d{0,14})?$"):
            column = column.replace("", None).astype("int64[pyarrow]").astype("Int64")
        elif not holds_numbers(column) and (
            name in numeric or (table.dialect and _is_plain_decimal(column, reader))
        ):
            numbers = reader.read(name)
            if not (numbers.unit or numbers.has_limits):  # 12 kg and <1.76 say more than a number.
                column = pd.Series(numbers.values, column.index)
        columns[name] = column.array
    columns |= {name: column.array for name, column in added.items()}
    return pd.DataFrame(columns, table.cells.index, copy=False)


def _all_match(column: pd.Series, pattern: str) -> bool:
    parts = (column.iloc[:100], column)  # the first settles most columns
    return all(pc.all(pc.match_substring_regex(as_text(part), pattern)).as_py() for part in parts)


def _is_plain_decimal(column: pd.Series, reader: NumberReader) -> bool:
    """Whether a column that wasn't clustered would read the same as numbers: 1.5 but not 1.10."""
    fraction = rf"([{reader.decimal or '.'}](\d*[1-9]|0))?"
    return _all_match(column, rf"^(-?(0|[1-9]\d{{0,14}}){fraction})?$")


def _dialect_for(suffix: str, table: Table) -> Dialect:
    """The input's own dialect, as far as the output's extension allows."""
    dialect = table.dialect or Dialect()
    if suffix == ".tsv" or (suffix == ".txt" and dialect.separator == " "):
        return dataclasses.replace(dialect, separator="\t")
    if suffix == ".csv" and dialect.separator != ";":
        return dataclasses.replace(dialect, separator=",")
    return dialect


def _write_delimited(
    path: Path, table: Table, added: pd.DataFrame, header: Sequence[str], dialect: Dialect
) -> None:
    comma = bool(table.dialect) and dialect.separator != "," and NumberReader(table).decimal == ","
    step = max(1000, _BATCH_CELLS // len(header))

    # A text file's cells go back as they came. Text from elsewhere must not become a formula.
    cell_text = as_text if table.dialect else inert_text

    def number_text(column: pd.Series) -> pa.Array:
        text = as_text(column.round(TEXT_DECIMALS))
        return pc.replace_substring(text, ".", ",") if comma else text

    def batch(rows: slice) -> list[pa.Array]:
        part = table if step >= len(added) else table.take(rows)
        numbers = (number_text(column) for _, column in added.iloc[rows].items())
        return [*map(cell_text, part.columns.values()), *numbers]

    batches = (batch(slice(start, start + step)) for start in range(0, len(added), step))
    write_text_columns(path, cell_text(pd.Series(header, dtype=object)), batches, dialect)
