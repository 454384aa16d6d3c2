"""Reading a table from a workbook: xlsx through openpyxl, and xls, xlsb and ods through calamine.

calamine is the quicker, but it tells neither a cell's format nor whether it holds a formula.
"""

import contextlib
import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd

from fuzzymoo.common.wording import counted, list_some
from fuzzymoo.tables import XLSX_SUFFIXES
from fuzzymoo.tables.io.header import HEAD_ROWS, find_start
from fuzzymoo.tables.io.parsing import looks_like_number
from fuzzymoo.tables.io.table import Table

MAX_UNZIPPED_BYTES = 500 * 10**6
MAX_SHEET_CELLS = 20_000_000

# SyntaxError is the base of both XML parsers' errors.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError)
# How xlsx spells control characters, and the underscore that would otherwise start such a code.
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")

Row = list[object]


class _Formula(str):
    """A formula's text, in the place of a value."""


class _Workbook(Protocol):
    sheets: dict[str, bool]  # whether each is visible
    formats: dict[int, str]  # of the sheet last read: the number format that a column's cells share

    def rows(self, sheet: str) -> Iterator[Row]: ...
    def calculated(self, sheet: str, rows: Iterable[Row]) -> list[Row]: ...
    def close(self) -> None: ...


def read_workbook(path: Path, header_row: int | None, sheet: str | None) -> Table:
    """The table on the sheet asked for, or on the first visible one that has many numbers."""
    _check_unzipped_size(path)
    kind = _Xlsx if path.suffix.lower() in XLSX_SUFFIXES else _OtherWorkbook
    # openpyxl warns about styles and extensions, which hold no data.
    with _naming_damage(path), warnings.catch_warnings(action="ignore"):
        workbook: _Workbook = kind(path)
        with contextlib.closing(workbook):
            sheet, notes = _choose_sheet(workbook, sheet)
            rows = workbook.calculated(sheet, _trimmed(workbook.rows(sheet)))
    return _as_table(rows, path, header_row, workbook, sheet, notes)


class _Xlsx:
    def __init__(self, path: Path) -> None:
        import openpyxl

        self.path = path
        self.book = openpyxl.load_workbook(path, read_only=True)
        self.sheets = {each.title: each.sheet_state == "visible" for each in self.book.worksheets}
        self.formats: dict[int, str] = {}
        self.has_formulas = False

    def rows(self, sheet: str) -> Iterator[Row]:
        worksheet = self.book[sheet]
        worksheet.reset_dimensions()  # The stated size is often wrong.
        self.formats = {}
        for cells in worksheet.iter_rows():
            row = []
            for position, cell in enumerate(cells):
                value = cell.value
                if cell.data_type == "f":
                    self.has_formulas = True
                    value = _Formula(getattr(value, "text", value))  # An array formula has `text`.
                elif value is not None:
                    value = _as_shown(value, cell.number_format if type(value) is int else "")
                if isinstance(value, float | int | _Formula):
                    code = cell.number_format
                    if self.formats.setdefault(position, code) != code:
                        self.formats[position] = "General"  # One cell's euros are not the next's.
                row.append(value)
            yield row

    def calculated(self, sheet: str, rows: Iterable[Row]) -> list[Row]:
        """With each formula's saved value. One that has none stays as its text."""
        import openpyxl

        rows = list(rows)
        if not self.has_formulas:
            return rows
        saved: dict[int, dict[int, object]] = {}
        book = openpyxl.load_workbook(self.path, read_only=True, data_only=True)
        with contextlib.closing(book):
            worksheet = book[sheet]
            worksheet.reset_dimensions()
            for number, (row, cells) in enumerate(zip(rows, worksheet.iter_rows(), strict=True)):
                for position, value in enumerate(row):
                    if isinstance(value, _Formula):
                        cell = cells[position]
                        # A formula whose result is "" has no value, but it has the type of text.
                        result = "" if cell.value is None and cell.data_type != "n" else cell.value
                        shown = _as_shown(result, cell.number_format)
                        saved.setdefault(position, {})[number] = shown
        is_stale = self.book.calculation is not None and self.book.calculation.fullCalcOnLoad
        for position, values in saved.items():
            if is_stale and len(values) > 1 and all(value == 0 for value in values.values()):
                continue  # Programs that can't calculate save 0 for every formula.
            for number, value in values.items():
                if value is not None:
                    rows[number][position] = value
        return rows

    def close(self) -> None:
        self.book.close()


class _OtherWorkbook:
    def __init__(self, path: Path) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self.book = CalamineWorkbook.from_path(path)
        self.sheets = {
            each.name: each.visible == SheetVisibleEnum.Visible
            for each in self.book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
        }
        self.formats: dict[int, str] = {}

    def rows(self, sheet: str) -> Iterator[Row]:
        from python_calamine import CellError

        worksheet = self.book.get_sheet_by_name(sheet)
        last_row, last_column = worksheet.end or (0, 0)
        _check_cells((last_row + 1) * (last_column + 1))

        def plain(value: object) -> object:
            if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
                return int(value)  # These formats store 7 as 7.0.
            if isinstance(value, CellError):
                return value.value
            return None if value == "" else value

        rows = worksheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        return (list(map(plain, row)) for row in rows)

    def calculated(self, sheet: str, rows: Iterable[Row]) -> list[Row]:
        return list(rows)

    def close(self) -> None:
        self.book.close()


@contextlib.contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (*_DAMAGE, CalamineError) as error:
        kind = path.suffix[1:].lower()
        raise ValueError(
            f"it is damaged, protected by a password, or not an {kind} workbook ({error}). "
            "If it is really text, rename it to .txt"
        ) from None


def _check_unzipped_size(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with _naming_damage(path), zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise ValueError(
                f"unzipped, it is past the limit of {MAX_UNZIPPED_BYTES // 10**6} MB "
                "for a workbook: save it as CSV"
            )


def _choose_sheet(workbook: _Workbook, name: str | None) -> tuple[str, tuple[str, ...]]:
    if name is not None:
        if name not in workbook.sheets:
            raise ValueError(f"it has no sheet {name!r}: it has {list_some(list(workbook.sheets))}")
        return name, ()
    visible = [sheet for sheet, is_visible in workbook.sheets.items() if is_visible]
    if not visible:
        raise ValueError("it has no visible worksheet")
    if len(visible) == 1:
        return visible[0], ()

    def rows_with_numbers(sheet: str) -> int:
        head = list(islice(_trimmed(workbook.rows(sheet)), 50))
        return sum(
            any(isinstance(value, _Formula) or looks_like_number(str(value)) for value in row)
            for row in head
        )

    counts = {sheet: rows_with_numbers(sheet) for sheet in visible}
    chosen = next(sheet for sheet in visible if 4 * counts[sheet] >= max(counts.values()))
    others = list_some([sheet for sheet in visible if sheet != chosen])
    return chosen, (f"Read the sheet {chosen!r}; --sheet chooses another: {others}.",)


def _trimmed(rows: Iterable[Row]) -> Iterator[Row]:
    """Each row without the empty cells at its end."""
    n_cells = 0
    for row in rows:
        n_cells += len(row) or 1  # Empty cells take time too.
        _check_cells(n_cells)
        while row and row[-1] is None:
            row.pop()
        yield row


def _check_cells(n_cells: int) -> None:
    if n_cells > MAX_SHEET_CELLS:
        raise ValueError(
            f"the sheet is past the limit of {MAX_SHEET_CELLS:,} cells: save it as CSV"
        )


def _as_shown(value: object, number_format: str) -> object:
    """An xlsx cell's value, with the leading zeros or the bare date that the sheet shows."""
    if type(value) is int and re.fullmatch("00+", number_format):
        return str(value).zfill(len(number_format))
    if type(value) is datetime.datetime and value.time() == datetime.time():
        return value.date()
    if type(value) is str and "_x" in value:
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
    return value


def _as_text(rows: list[Row]) -> list[list[str]]:
    texts = [["" if value is None else str(value) for value in row] for row in rows]
    width = max(map(len, texts), default=0)
    return [row + [""] * (width - len(row)) for row in texts]


def _as_table(
    rows: list[Row],
    path: Path,
    header_row: int | None,
    workbook: _Workbook,
    sheet: str,
    notes: tuple[str, ...],
) -> Table:
    while rows and not rows[-1]:
        rows.pop()
    head = _as_text(rows[:HEAD_ROWS])
    start = find_start(head, header_row)
    header = None if start.header is None else head[start.header]
    body = rows[start.first_data :]
    width = max([len(header or ()), *map(len, body)])
    _check_cells(len(body) * width)
    cells = np.full((len(body), width), None, object)
    for position, row in enumerate(body):
        cells[position, : len(row)] = row
    if header is not None:
        header += [""] * (width - len(header))
    if n_formulas := sum(type(value) is _Formula for value in chain.from_iterable(body)):
        advice = "to calculate them, open the workbook in a spreadsheet and save it"
        notes += (f"Found no saved value for {counted(n_formulas, 'formula')}: {advice}.",)
    return Table(
        pd.DataFrame(cells, dtype=object),
        header,
        np.arange(len(body)) + start.first_data + 1,
        path,
        notes=notes + start.notes,
        sheet=sheet,
        n_sheets=len(workbook.sheets),
        number_formats=[workbook.formats.get(position) for position in range(width)],
    )
