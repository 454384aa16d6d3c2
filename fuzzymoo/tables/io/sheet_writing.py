"""Writing a table as an xlsx workbook. Text is written as text, never as a formula or a link."""

import datetime
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format

from fuzzymoo.common.atomic import staging

# Excel's own limits.
MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 15
_FIRST_DAY = datetime.date(1900, 1, 2)  # XlsxWriter takes the day before for a bare time.

SHEET_NAME = "clusters"
_BATCH_CELLS = 1_000_000
_TIME_FORMATS = {  # A datetime is also a date, so it comes first.
    datetime.datetime: "yyyy-mm-dd h:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "h:mm:ss",
    datetime.timedelta: "[hh]:mm:ss",
}


def check_fits_sheet(n_rows: int, n_columns: int) -> None:
    """Raise ValueError if a worksheet can't hold a table of this size below a header."""
    if n_rows >= MAX_SHEET_ROWS or n_columns > MAX_SHEET_COLUMNS:
        raise ValueError(
            f"a worksheet holds {MAX_SHEET_ROWS - 1:,} rows and {MAX_SHEET_COLUMNS:,} columns, "
            f"and this table has {n_rows:,} and {n_columns:,}: write .csv or .parquet"
        )


def write_workbook(
    path: Path, cells: pd.DataFrame, header: Sequence[str], formats: Sequence[str | None] = ()
) -> None:
    """Write one sheet. `formats` has the number formats of its first columns."""
    check_fits_sheet(*cells.shape)
    with staging(path.parent) as scratch:  # XlsxWriter's own files go too, after Ctrl-C.
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        workbook = xlsxwriter.Workbook(path, options)
        sheet = _Sheet(workbook, formats)
        sheet.write_row(0, header)
        for number, row in enumerate(_rows(cells), start=1):
            sheet.write_row(number, row)
        for column in sheet.time_columns:  # In a narrower one, a spreadsheet shows ####.
            sheet.sheet.set_column(column, column, len(_TIME_FORMATS[datetime.datetime]) + 1)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError within


class _Sheet:
    """Writes each value as its own type. What a sheet would round or reinterpret becomes text."""

    def __init__(self, workbook: xlsxwriter.Workbook, formats: Sequence[str | None]) -> None:
        self.sheet = workbook.add_worksheet(SHEET_NAME)
        self.sheet.freeze_panes(1, 0)
        self.number_styles: dict[int, Format] = {
            column: workbook.add_format({"num_format": code})
            for column, code in enumerate(formats)
            if code not in (None, "General")
        }
        self.time_styles = {
            kind: workbook.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
        }
        self.time_columns: set[int] = set()
        self.quoted_style = workbook.add_format({"quote_prefix": True})  # stays text when edited

    def write_row(self, row: int, values: Sequence[object]) -> None:
        for column, value in enumerate(values):
            if type(value) is float and math.isfinite(value):  # Nearly every cell.
                self.sheet.write_number(row, column, value, self.number_styles.get(column))
            else:
                self._write(row, column, value.item() if isinstance(value, np.generic) else value)

    def _write(self, row: int, column: int, value: object) -> None:
        if _is_exact_number(value):
            self.sheet.write_number(row, column, value, self.number_styles.get(column))
        elif isinstance(value, bool):
            self.sheet.write_boolean(row, column, value)
        elif value is None or value is pd.NA or value is pd.NaT or _is_nan(value):
            return
        elif style := self._time_style(value):
            self.sheet.write_datetime(row, column, value, style)
            self.time_columns.add(column)
        elif text := str(value):
            self._write_text(row, column, text)

    def _time_style(self, value: object) -> Format | None:
        if isinstance(value, datetime.datetime | datetime.time) and value.tzinfo is not None:
            return None
        if isinstance(value, datetime.date) and value.toordinal() < _FIRST_DAY.toordinal():
            return None
        styles = (style for kind, style in self.time_styles.items() if isinstance(value, kind))
        return next(styles, None)

    def _write_text(self, row: int, column: int, text: str) -> None:
        if len(text) > MAX_CELL_CHARACTERS:
            raise ValueError(
                f"the text starting {text[:30]!r} is longer than the {MAX_CELL_CHARACTERS:,} "
                "characters that a worksheet's cell holds: write .csv or .parquet"
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup. In pieces it is escaped like any text.
            self.sheet.write_rich_string(row, column, text[0], text[1], text[2:])
            return
        self.sheet.write_string(
            row, column, text, self.quoted_style if text[0] in "=+-@#" else None
        )


def _rows(cells: pd.DataFrame) -> Iterator[list[object]]:
    step = max(1000, _BATCH_CELLS // cells.shape[1])
    for start in range(0, len(cells), step):
        yield from cells.iloc[start : start + step].to_numpy(object).tolist()


def _is_exact_number(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, Decimal):
        return value.is_finite() and len(value.normalize().as_tuple().digits) <= _EXACT_DIGITS
    return type(value) is int and abs(value) < 10**_EXACT_DIGITS


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)
