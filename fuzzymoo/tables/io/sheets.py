"""A workbook's rows, from calamine or openpyxl.

calamine is ten times as quick, but it tells neither a cell's format nor whether it holds a formula,
and it loses long whole numbers and dates before 1900. An xlsx with any of these goes to openpyxl.
"""

import contextlib
import datetime
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol
from xml.etree import ElementTree

import openpyxl
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.utils import column_index_from_string
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from fuzzymoo.tables import XLSX_SUFFIXES

MAX_SHEET_CELLS = 20_000_000

# How xlsx spells control characters, and the underscore that would otherwise start such a code.
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
_PLAIN_FORMATS = (0, 49)  # The ids of General and Text.

Row = list[object]


class Formula(str):
    """A formula's text, in the place of a value."""


class Sheets(Protocol):
    """An open workbook."""

    is_visible: dict[str, bool]
    formats: dict[int, str]  # of the sheet last read: the number format that a column's cells share

    def rows(self, sheet: str) -> Iterator[Row]: ...
    def calculated(self, sheet: str, rows: Iterable[Row]) -> list[Row]: ...
    def close(self) -> None: ...


def open_sheets(path: Path) -> Sheets:
    """With the quickest reader that misses nothing."""
    is_xlsx = path.suffix.lower() in XLSX_SUFFIXES
    return _Openpyxl(path) if is_xlsx and not _holds_only_values(path) else _Calamine(path)


def _holds_only_values(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        sheets = [name for name in names if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
        if not sheets or "xl/styles.xml" not in names:
            return False
        styles = Stylesheet.from_tree(ElementTree.fromstring(archive.read("xl/styles.xml")))
        dates = b"|".join(b"%d" % position for position in styles.date_formats)
        lost = rb"<f[ >/]", rb"<v>-?\d{16,}<", rb' s="(?:%b)"[^>]*><v>-' % dates
        return all(
            style.numFmtId in _PLAIN_FORMATS or position in styles.date_formats
            for position, style in enumerate(styles.cell_styles)
        ) and all(_is_plain_sheet(archive.read(name), lost) for name in sheets)


def _is_plain_sheet(xml: bytes, lost: Iterable[bytes]) -> bool:
    """No cell like those in `lost`, and none so far off that reaching it would fill the memory."""
    last_row = re.match(rb'<row r="(\d+)"', xml[xml.rfind(b"<row ") :])
    if last_row is None:
        return b"<sheetData/>" in xml
    if any(re.search(pattern, xml) for pattern in lost):
        return False
    columns = {letters.decode() for letters in set(re.findall(rb' r="([A-Z]+)', xml))} or {"XFD"}
    return int(last_row[1]) * max(map(column_index_from_string, columns)) <= MAX_SHEET_CELLS


class _Openpyxl:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.book = openpyxl.load_workbook(path, read_only=True)
        self.is_visible = {
            each.title: each.sheet_state == "visible" for each in self.book.worksheets
        }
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
                    value = Formula(getattr(value, "text", value))  # An array formula has `text`.
                elif value is not None:
                    value = _as_shown(value, cell.number_format if type(value) is int else "")
                if isinstance(value, float | int | Formula):
                    code = cell.number_format
                    if self.formats.setdefault(position, code) != code:
                        self.formats[position] = "General"  # One cell's euros are not the next's.
                row.append(value)
            yield row

    def calculated(self, sheet: str, rows: Iterable[Row]) -> list[Row]:
        """With each formula's saved value. One that has none stays as its text."""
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
                    if isinstance(value, Formula):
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


class _Calamine:
    def __init__(self, path: Path) -> None:
        self.book = CalamineWorkbook.from_path(path)
        self.is_visible = {
            each.name: each.visible == SheetVisibleEnum.Visible
            for each in self.book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
        }
        self.formats: dict[int, str] = {}

    def rows(self, sheet: str) -> Iterator[Row]:
        worksheet = self.book.get_sheet_by_name(sheet, load_merged_cells=False)
        last_row, last_column = worksheet.end or (0, 0)
        check_cells((last_row + 1) * (last_column + 1))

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


def check_cells(n_cells: int) -> None:
    """Raise ValueError for a sheet past the limit."""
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
