"""A column's cells, whatever their type: pandas', Arrow's, or a worksheet's mixture."""

from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
_Rows = TypeVar("_Rows", pd.Series, pd.DataFrame)


def holds_numbers(column: pd.Series) -> bool:
    """Whether the column's own type is numeric, as in Parquet or a DataFrame."""
    if isinstance(column.dtype, pd.ArrowDtype):
        kind = column.dtype.pyarrow_dtype
        return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    types = pd.api.types
    return types.is_any_real_numeric_dtype(column.dtype) and not types.is_bool_dtype(column.dtype)


def _has_text_type(cells: pd.Series) -> bool:
    """Whether the column's own type is text."""
    if isinstance(cells.dtype, pd.ArrowDtype):
        return str(cells.dtype.pyarrow_dtype) in ("string", "large_string")
    return isinstance(cells.dtype, pd.StringDtype)


def is_empty(cells: pd.Series) -> np.ndarray:
    """Which cells hold nothing, or only spaces."""
    absent = cells.isna().to_numpy(bool)
    if cells.dtype == object:
        return absent | np.array([isinstance(c, str) and not c.strip() for c in cells], bool)
    if _has_text_type(cells):
        return absent | (cells.str.strip() == "").to_numpy(bool, na_value=True)
    return absent


def as_text(column: pd.Series) -> pa.Array:
    """Any column as Arrow strings, null where a cell is absent."""
    if _holds_arrow_text(column):
        chunks = column.array.__arrow_array__()
        return chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    if column.dtype == object:
        absent = column.isna().to_numpy(bool)
        return pa.array(list(map(str, column)), TEXT, mask=absent)
    cells = pa.array(column, from_pandas=True)
    kind = cells.type
    is_opaque = isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind)
    if is_opaque or pa.types.is_nested(kind) or pa.types.is_temporal(kind):
        values = cells.to_pylist() if isinstance(column.dtype, pd.ArrowDtype) else column
        return pa.array(list(map(str, values)), TEXT, mask=column.isna().to_numpy(bool))
    text = pc.cast(cells, TEXT)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def holds_any(text: pa.Array, characters: str) -> bool:
    """Whether any cell may hold one of these characters: one scan of the raw bytes."""
    data = text.buffers()[2]
    raw = data.to_pybytes() if data else b""
    return any(character.encode() in raw for character in characters)


def sample(rows: _Rows, most: int) -> _Rows:
    """At most about `most` evenly spaced rows of a Series or DataFrame."""
    return rows if len(rows) <= most else rows.iloc[:: len(rows) // most]


def written_cells(column: pd.Series, most: int) -> pa.Array:
    """About `most` of the cells that are text, from all along a column."""
    if _holds_arrow_text(column):
        text = as_text(column)
        return text.take(np.arange(0, len(text), max(1, len(text) // most)))
    if column.dtype != object and not _has_text_type(column):
        return pa.array([], TEXT)
    cells = [cell for cell in sample(column, most) if isinstance(cell, str)]
    return pa.array(cells, TEXT)


def _holds_arrow_text(column: pd.Series) -> bool:
    """As a text file's columns do."""
    return isinstance(column.dtype, pd.ArrowDtype) and column.dtype.pyarrow_dtype == TEXT


def matches(text: pa.Array, pattern: str, nulls: bool = False) -> np.ndarray:
    """Which cells hold the pattern. `nulls` is the answer for absent ones."""
    found = pc.match_substring_regex(text, pattern)
    return pc.fill_null(found, nulls).to_numpy(zero_copy_only=False)
