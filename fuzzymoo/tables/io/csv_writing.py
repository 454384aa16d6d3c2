"""The one writer of delimited text, with the one guard against spreadsheet formulas."""

import codecs
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzymoo.common.atomic import StrPath, atomic_path
from fuzzymoo.tables.io.cells import as_text, holds_any, holds_numbers
from fuzzymoo.tables.io.table import Dialect

_FORMULA = r"^\s*[-=+@]"
_NUMBER_OR_DASH = r"^\s*(?:[-+]?(?:[\d.,]+(?:[eE][-+]?\d+)?%?|inf)|-+)\s*$"


def write_csv(frame: pd.DataFrame, path: StrPath) -> None:
    """Write a frame as UTF-8 CSV, with every digit, without its index, and with no formula."""
    header = inert_text(pd.Series(list(frame.columns), dtype=object))
    columns = [inert_text(column) for _, column in frame.items()]
    with atomic_path(path) as temporary:
        write_text_columns(temporary, header, [columns], Dialect())


def inert_text(column: pd.Series) -> pa.Array:
    """A column as text, with an apostrophe before what a spreadsheet would take for a formula."""
    text = as_text(column)
    if holds_numbers(column):
        return text
    is_formula = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER_OR_DASH)
    )
    return pc.if_else(is_formula, _joined("'", text), text)


def write_text_columns(
    path: Path, header: pa.Array, batches: Iterable[Sequence[pa.Array]], dialect: Dialect
) -> None:
    """Write the header and then each batch of rows, given as its columns."""
    separator = dialect.separator
    names = separator.join(_quoted(header, separator).to_pylist())
    encoder = codecs.getincrementalencoder(dialect.encoding)()  # It writes any byte-order mark.
    is_utf8 = dialect.encoding.startswith("utf-8")
    with path.open("wb") as file:
        file.write(encoder.encode(f"{names}\n"))
        for columns in batches:
            lines = _lines([_quoted(text, separator) for text in columns], separator)
            file.write(lines if is_utf8 else encoder.encode(str(lines, "utf-8")))


def _joined(*parts: pa.Array | str, between: str = "") -> pa.Array:
    arrays = (pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in parts)
    glue = pa.scalar(between, pa.large_string())
    return pc.binary_join_element_wise(*arrays, glue, null_handling="replace")


def _quoted(text: pa.Array, separator: str) -> pa.Array:
    special = f'{separator}"\r\n'
    if not holds_any(text, special):
        return text
    quoted = _joined('"', pc.replace_substring(text, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(text, f"[{special}]"), quoted, text)


def _lines(columns: Sequence[pa.Array], separator: str) -> pa.Buffer:
    """The rows as one run of bytes. (Arrow's own CSV writer puts every text cell in quotes.)"""
    lines = _joined(_joined(*columns, between=separator), "\n")
    if len(lines) == 0:
        return pa.py_buffer(b"")
    _, offsets, content = lines.buffers()
    return content[: np.frombuffer(offsets, np.int64)[len(lines)]]
