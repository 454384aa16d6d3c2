"""Reading a table from an xlsx workbook."""

import contextlib
import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd

from fuzzymoo.common.wording import list_some
from fuzzymoo.tables.io.header import HEAD_ROWS, find_start
from fuzzymoo.tables.io.parsing import looks_like_number
from fuzzymoo.tables.io.table import Table

MAX_UNZIPPED_BYTES = 500 * 10**6
MAX_SHEET_CELLS = 20_000_000

# SyntaxError is the base of both XML parsers' errors.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError)


def read_workbook(path: Path, header_row: int | None, sheet: str | None) -> Table:
    try:
        # openpyxl warns about styles and extensions, which hold no data.
        with warnings.catch_warnings(action="ignore"), contextlib.closing(_open(path)) as workbook:
            worksheet, notes = _choose_sheet(workbook, sheet)
            return _read_sheet(worksheet, path, header_row, notes)
    except _DAMAGE as error:
        raise ValueError(
            f"it is damaged, protected by a password, or not an xlsx workbook ({error})"
        ) from None


def _open(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise ValueError(
                f"unzipped, it is past the limit of {MAX_UNZIPPED_BYTES // 10**6} MB "
                "for a workbook: save it as CSV"
            )
        # Formulas that no spreadsheet has calculated have no values: keep their text instead.
        calculated = b'fullCalcOnLoad="1"' not in archive.read("xl/workbook.xml")
    return openpyxl.load_workbook(path, read_only=True, data_only=calculated)


def _choose_sheet(workbook: Any, name: str | None) -> tuple[Any, tuple[str, ...]]:
    """The sheet asked for, or the first visible one with a fair share of numbers."""
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if name is not None:
        if name not in sheets:
            raise ValueError(f"it has no sheet {name!r}: it has {list_some(list(sheets))}")
        return sheets[name], ()
    visible = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"]
    if not visible:
        raise ValueError("it has no visible worksheet")
    if len(visible) == 1:
        return visible[0], ()
    numbers = [
        sum(any(map(looks_like_number, row)) for row in _as_text(islice(_rows(sheet), 50)))
        for sheet in visible
    ]
    chosen = next(s for s, n in zip(visible, numbers, strict=True) if 4 * n >= max(numbers))
    others = list_some([sheet.title for sheet in visible if sheet is not chosen])
    return chosen, (f"Read the sheet {chosen.title!r}; --sheet chooses another: {others}.",)


def _rows(worksheet: Any) -> Iterator[list]:
    worksheet.reset_dimensions()  # the stated size is often wrong
    n_cells = 0
    for cells in worksheet.iter_rows():
        n_cells += len(cells) or 1  # empty cells take time too
        _check_cells(n_cells)
        row = [_value(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        yield row


def _check_cells(n_cells: int) -> None:
    if n_cells > MAX_SHEET_CELLS:
        raise ValueError(
            f"the sheet is past the limit of {MAX_SHEET_CELLS:,} cells: save it as CSV"
        )


def _value(cell: Any) -> Any:
    """The cell's value, with the leading zeros or the bare date that its format shows."""
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if type(value) is datetime.datetime and value.time() == datetime.time():
        return value.date()
    return getattr(value, "text", value)  # an array formula keeps its text there


def _as_text(rows: Any) -> list[list[str]]:
    texts = [["" if value is None else str(value) for value in row] for row in rows]
    width = max(map(len, texts), default=0)
    return [row + [""] * (width - len(row)) for row in texts]


def _read_sheet(worksheet: Any, path: Path, header_row: int | None, notes: tuple) -> Table:
    rows = _rows(worksheet)
    head = list(islice(rows, HEAD_ROWS))
    texts = _as_text(head)
    start = find_start(texts, header_row)
    header = None if start.header is None else texts[start.header]
    body, width = [], len(header or ())
    for row in chain(head[start.first_data :], rows):
        body.append(row)
        width = max(width, len(row))
        if row:
            _check_cells(len(body) * width)
    while body and not body[-1]:
        body.pop()
    cells = np.full((len(body), width), None, object)
    for position, row in enumerate(body):
        cells[position, : len(row)] = row
    if header is not None:
        header += [""] * (width - len(header))
    row_numbers = np.arange(len(body)) + start.first_data + 1
    frame = pd.DataFrame(cells, dtype=object)
    return Table(frame, header, row_numbers, path, notes=notes + start.notes)
