"""Reading CSV, TSV and other delimited text. Every cell stays the text that it was."""

import csv
import io
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fuzzymoo.common.wording import counted
from fuzzymoo.tables.io.cells import holds_any
from fuzzymoo.tables.io.decoding import MAX_TEXT_BYTES, Text, read_text
from fuzzymoo.tables.io.header import HEAD_ROWS, TableStart, find_start
from fuzzymoo.tables.io.notation import looks_like_number
from fuzzymoo.tables.io.table import Dialect, Table, check_size

MAX_LINE_CHARACTERS = 5_000_000
SEPARATORS = ("\t", ";", ",", "|", " ")
# Chosen, to bound the time and the memory.
_BATCH_CELLS = 500_000
_HEAD_CHARACTERS = 1_000_000
_TELLING_CHARACTERS = 20_000


def read_delimited(path: Path, header_row: int | None, encoding: str | None) -> Table:
    """The table in a text file, whose separator, header and encoding are found if not given."""
    text = read_text(path, encoding)
    usual_limit = csv.field_size_limit(MAX_TEXT_BYTES)  # A map's shape can fill megabytes.
    try:
        return _read(text, path, header_row)
    finally:
        csv.field_size_limit(usual_limit)


def _read(text: Text, path: Path, header_row: int | None) -> Table:
    with _open(text) as file:
        lines = file.readlines(_HEAD_CHARACTERS)[:HEAD_ROWS]
        lines += islice(file, max(0, 6 - len(lines)))  # even of a very wide table
    if any(len(line) > MAX_LINE_CHARACTERS for line in lines):
        raise ValueError(f"a line is past the limit of {MAX_LINE_CHARACTERS:,} characters")
    separator = _find_separator(lines)
    head = _split(lines, separator)
    check_size(0, max(map(len, head), default=0))
    start = find_start(head, header_row)
    header, width = _header_and_width(head, start)
    padded = separator == " " or _pads_cells(lines[start.header or 0 :], separator)
    regular = not padded and not any("\n" in cell for row in head for cell in row)
    cells = _read_regular(text, separator, start, width) if regular else None
    if cells is not None:
        row_numbers = np.arange(len(cells)) + start.first_data + 1
    else:
        with _open(text) as file:
            records = _records(file, separator, padded)
            cells, row_numbers = _gather(islice(records, start.first_data, None), width, header)
    frame = cells.combine_chunks().to_pandas(types_mapper=pd.ArrowDtype)
    dialect = Dialect(separator, text.encoding)
    return Table(frame, header, row_numbers, path, dialect, notes=text.notes + start.notes)


def _open(text: Text) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(text.content), encoding="utf-8", newline="")


def _reader(lines: Iterable[str], separator: str, padded: bool, strict: bool) -> Iterator[list]:
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)


def _split(lines: Sequence[str], separator: str) -> list[list[str]]:
    return list(_reader(lines, separator, padded=True, strict=False))


def _find_separator(lines: Sequence[str]) -> str:
    """Of the separators that split most lines, the one that leaves the most text as numbers.

    Between equals, as in a table of words, it is the one that splits the lines most alike.
    """
    if lines and (declared := re.match(r"sep=(.)", lines[0])):
        return declared[1]
    lines = [line[:_TELLING_CHARACTERS] for line in lines if line.strip()]
    if len(lines) > 1 and "," not in lines[0] and all(map(looks_like_number, lines[1:])):
        return ";"  # a single column, whose commas are decimal marks

    def rank(separator: str) -> tuple[bool, int, int]:
        rows = _split(lines, separator)[-20:]
        splits = 2 * sum(len(row) > 1 for row in rows) > len(rows)
        numbers = sum(len(cell) for row in rows for cell in row[:200] if looks_like_number(cell))
        # Any text has spaces and any date has numbers: spaces separate only a table of numbers.
        if separator == " " and 2 * numbers < sum(len(cell) for row in rows for cell in row[:200]):
            return False, 0, 0
        if not splits:
            return False, int(separator == ","), 0
        return True, numbers, -len(set(map(len, rows)))

    return max(SEPARATORS, key=rank)


def _pads_cells(lines: Sequence[str], separator: str) -> bool:
    """Whether a space follows each separator, as in a file typed by hand."""
    first = next((line.rstrip() for line in lines if line.strip()), "")
    return 0 < first.count(separator) == first.count(separator + " ")


def _header_and_width(head: list[list[str]], start: TableStart) -> tuple[list[str] | None, int]:
    rows = [row for row in head[start.first_data :] if "".join(row).strip()]
    if not rows and len(head) < HEAD_ROWS:
        raise ValueError("it has a header but no rows")
    width = statistics.mode(map(len, rows or head[start.header or 0 :][:1]))
    if start.header is None:
        return None, width
    header = head[start.header]
    if header[0] == "#" and len(header) == width + 1:
        return header[1:], width  # as numpy.savetxt writes it
    if width == len(header) + 1 and any(row[-1].strip() for row in rows):
        first_cells = [row[0] for row in rows]
        counting = first_cells == [str(number + 1) for number in range(len(rows))]
        if counting or not any(map(looks_like_number, first_cells)):
            return ["", *header], width  # R leaves its row names without a heading
    if any(cell.strip() for row in (header, *rows) for cell in row[min(width, len(header)) :]):
        return header, len(header)  # the rows that disagree are reported as they are read
    return (header + [""] * width)[:width], width


def _read_regular(text: Text, separator: str, start: TableStart, width: int) -> pa.Table | None:
    """The fast path, for one full row on every line; None for any other file."""
    names = [str(position) for position in range(width)]
    reading = pyarrow.csv.ReadOptions(
        skip_rows=start.first_data,
        column_names=names,
        block_size=max(2**22, 4000 * width),
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
    )
    converting = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()))
    batches = []
    n_rows = 0
    try:
        for batch in pyarrow.csv.open_csv(pa.py_buffer(text.content), reading, parsing, converting):
            n_rows += len(batch)
            check_size(n_rows, width)
            if any(holds_any(column, "\r\n") for column in batch.columns):
                return None  # perhaps a quote that was never closed
            batches.append(batch)
    except pa.ArrowInvalid:
        return None
    if not batches:
        return None
    cells = pa.Table.from_batches(batches)
    empty = np.arange(n_rows)
    for column in cells.columns:
        lengths = pc.binary_length(column if len(empty) == n_rows else column.take(empty))
        empty = empty[lengths.to_numpy() == 0]
        if len(empty) == 0:
            return cells
    # Arrow can't tell a blank line from a row of empty cells, which matters only between rows.
    n_filled = n_rows - len(empty)
    return cells[:n_filled] if empty[0] == n_filled else None


def _records(lines: Iterable[str], separator: str, padded: bool) -> Iterator[tuple[int, list]]:
    number = 0
    try:
        for number, row in enumerate(_reader(lines, separator, padded, strict=True), start=1):
            yield number, row
    except csv.Error as error:
        raise ValueError(
            f"row {number + 1} has a quote that is not closed where its cell ends ({error})"
        ) from None


def _gather(
    records: Iterator[tuple[int, list]], width: int, header: Sequence[str] | None
) -> tuple[pa.Table, np.ndarray]:
    """Row by row, which can skip blank lines and name a row of the wrong length."""
    schema = pa.schema((str(position), pa.large_string()) for position in range(width))
    needed = max((at + 1 for at, name in enumerate(header or ()) if name.strip()), default=width)
    batches = []
    row_numbers = []
    while block := list(islice(records, _BATCH_CELLS // width)):
        rows = []
        for number, row in block:
            if len(row) != width:
                if not "".join(row).strip():
                    continue
                row = _fit_row(row, number, needed, width)
            rows.append(row)
            row_numbers.append(number)
        check_size(len(row_numbers), width)
        if rows:
            batches.append(pa.record_batch(list(zip(*rows, strict=True)), schema=schema))
    return pa.Table.from_batches(batches, schema), np.array(row_numbers, np.intp)


def _fit_row(row: list[str], number: int, needed: int, width: int) -> list[str]:
    """Separators at the end of a row don't matter. Any other difference may have shifted cells."""
    if len(row) >= needed and not "".join(row[width:]).strip():
        return (row + [""] * width)[:width]
    cause = "a separator too many, or a decimal comma" if len(row) > width else "is it cut short"
    raise ValueError(
        f"row {number} (starting {row[0][:30]!r}) has {counted(len(row), 'cell')}, "
        f"but the table has {counted(needed, 'column')}: {cause}?"
    )
