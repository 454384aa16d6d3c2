"""Writing a table as an xlsx workbook. Text is written as text, never as a formula.

openpyxl makes the workbook around an empty sheet. The rows are spelt out here, because its
object for each cell makes writing ten times slower.
"""

import datetime
import io
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from decimal import Decimal
from html import escape
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel

# Excel's own limits.
MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767

_SHEET = "xl/worksheets/sheet1.xml"
_TIMES = (datetime.datetime, datetime.date, datetime.time, datetime.timedelta)
_NOT_IN_XML = (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)
_ESCAPES = {code: f"_x{code:04X}_" for code in _NOT_IN_XML} | {ord("\r"): "&#13;"}


def check_fits_sheet(n_rows: int, n_columns: int) -> None:
    if n_rows >= MAX_SHEET_ROWS or n_columns > MAX_SHEET_COLUMNS:
        raise ValueError(
            f"a worksheet holds {MAX_SHEET_ROWS - 1:,} rows and {MAX_SHEET_COLUMNS:,} columns, "
            f"and this table has {n_rows:,} and {n_columns:,}: write .csv or .parquet"
        )


def write_workbook(path: Path, cells: pd.DataFrame, header: Sequence[str]) -> None:
    check_fits_sheet(*cells.shape)
    empty, styles = _empty_workbook()
    before, _, after = re.split(
        rb"(<sheetData\s*/>|<sheetData>\s*</sheetData>)", empty.read(_SHEET)
    )
    # Some spreadsheets refuse the zip format for parts over 2 GB, so only such a sheet gets it.
    is_huge = 60 * cells.size + 2 * cells.memory_usage(deep=True).sum() > zipfile.ZIP64_LIMIT
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as workbook:
        for name in empty.namelist():
            if name != _SHEET:
                workbook.writestr(name, empty.read(name))
        with workbook.open(_SHEET, "w", force_zip64=bool(is_huge)) as sheet:
            sheet.write(before + b"<sheetData>")
            sheet.writelines(row.encode() for row in _rows(cells, header, styles))
            sheet.write(b"</sheetData>" + after)


def _empty_workbook() -> tuple[zipfile.ZipFile, dict[type, int]]:
    """A workbook with one empty sheet, and its style for each kind of time and for text."""
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("clusters")
    sheet.freeze_panes = "A2"
    moment = datetime.datetime(2000, 1, 1)
    samples = moment, moment.date(), moment.time(), datetime.timedelta(), ""
    cells = {type(value): WriteOnlyCell(sheet, value) for value in samples}
    cells[str].quotePrefix = True  # so that it stays text when someone edits it
    styles = {kind: cell.style_id for kind, cell in cells.items()}
    workbook.save(content := io.BytesIO())
    return zipfile.ZipFile(content), styles


def _rows(cells: pd.DataFrame, header: Sequence[str], styles: dict[type, int]) -> Iterator[str]:
    letters = [get_column_letter(position + 1) for position in range(len(header))]
    step = max(1000, 1_000_000 // len(header))
    batches = (cells.iloc[start : start + step] for start in range(0, len(cells), step))
    rows = (row for batch in batches for row in batch.to_numpy(object).tolist())
    for number, row in enumerate(chain([header], rows), start=1):
        spelt = [
            f'<c r="{letter}{number}"{content}</c>'
            for letter, value in zip(letters, row, strict=True)
            if (content := _content(value, styles))
        ]
        yield f'<row r="{number}">{"".join(spelt)}</row>'


def _content(value: Any, styles: dict[type, int]) -> str | None:
    """A cell's attributes and value. What a sheet would round or reinterpret becomes text."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isinf(value):
        return None if math.isnan(value) else f"><v>{value!r}</v>"
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v>'
    if isinstance(value, int | Decimal) and len(str(abs(value))) <= 15 and math.isfinite(value):
        return f"><v>{value}</v>"
    is_local = isinstance(value, _TIMES) and getattr(value, "tzinfo", None) is None
    if is_local and getattr(value, "year", 1900) >= 1900:
        style = next(styles[kind] for kind in _TIMES if isinstance(value, kind))
        return f' s="{style}"><v>{to_excel(value)}</v>'
    return _text(str(value), styles[str])


def _text(text: str, quoted_style: int) -> str | None:
    if len(text) > MAX_CELL_CHARACTERS:
        raise ValueError(
            f"the text starting {text[:30]!r} is longer than the {MAX_CELL_CHARACTERS:,} "
            "characters that a worksheet's cell holds: write .csv or .parquet"
        )
    if not text:
        return None
    style = f' s="{quoted_style}"' if text[0] in "=+-@#" else ""
    spelt = escape(text, quote=False).translate(_ESCAPES)
    return f'{style} t="inlineStr"><is><t xml:space="preserve">{spelt}</t></is>'
