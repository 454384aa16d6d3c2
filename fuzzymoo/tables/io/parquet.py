"""Reading and writing Parquet. A column of any type, and the file's metadata, pass through."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from fuzzymoo.tables.io.cells import as_text
from fuzzymoo.tables.io.table import Table, check_size


def read_parquet(path: Path) -> Table:
    """The file's columns in their own types. A pandas index is a column like any other."""
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            check_size(file.metadata.num_rows, len(file.schema_arrow))
            stored = file.read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"it is damaged, or not a Parquet file ({error})") from None
    return from_arrow(stored, np.arange(len(stored)) + 1, path)


def from_arrow(stored: pa.Table, row_numbers: np.ndarray, path: Path | None = None) -> Table:
    """A Table around Arrow's columns, with no copy."""
    columns = map(pd.arrays.ArrowExtensionArray, map(_computable, stored.columns))
    cells = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return Table(cells, stored.column_names, row_numbers, path, arrow=stored if path else None)


def write_parquet(path: Path, frame: pd.DataFrame, before: pa.Table | None = None) -> None:
    """Write a frame's columns, after those of `before` and with its metadata."""
    columns = {name: _to_arrow(column) for name, column in frame.items()}
    fields = [pa.field(name, cells.type) for name, cells in columns.items()]
    if before is None:
        stored = pa.table(columns)
    else:
        schema = pa.schema([*before.schema, *fields], before.schema.metadata)
        stored = pa.Table.from_arrays([*before.columns, *columns.values()], schema=schema)
    # A dictionary and compression take longer than the writing, and only shrink what repeats.
    named = zip(stored.column_names, stored.columns, strict=True)
    varied = {name for name, cells in named if _are_varied_floats(cells)}
    usual = [name for name in stored.column_names if name not in varied]
    is_flat = not any(pa.types.is_nested(field.type) for field in stored.schema)
    compression = {name: "none" if name in varied else "snappy" for name in stored.column_names}
    pyarrow.parquet.write_table(
        stored, path, use_dictionary=usual, compression=compression if is_flat else "snappy"
    )


def _are_varied_floats(column: pa.ChunkedArray) -> bool:
    is_float = column.type in (pa.float32(), pa.float64())
    return is_float and 10 * pc.count_distinct(column[:1000]).as_py() > 9 * len(column[:1000])


def _computable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """In a type that Arrow's and pandas' functions take."""
    kind = column.type
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
        return column.cast(pa.dictionary(pa.int32(), pa.large_string(), kind.ordered))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        try:
            pc.min_max(column).as_py()
        except (OverflowError, ValueError):  # A database's "infinity" is beyond Python's dates.
            return column.cast(pa.large_string())
    wider = {
        pa.string_view(): pa.large_string(),
        pa.binary_view(): pa.large_binary(),
        pa.float16(): pa.float32(),
    }
    is_extension = isinstance(kind, pa.BaseExtensionType)  # These can't be looked up.
    return column if is_extension or kind not in wider else column.cast(wider[kind])


def _to_arrow(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
        return as_text(column)  # a worksheet's column of mixed types
