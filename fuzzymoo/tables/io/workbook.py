"""Reading a table from a workbook: xlsx, xls, xlsb or ods."""

import contextlib
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from fuzzymoo.common.wording import counted, list_some
from fuzzymoo.tables.io.header import HEAD_ROWS, find_start
from fuzzymoo.tables.io.notation import looks_like_number
from fuzzymoo.tables.io.sheets import Formula, Row, Sheets, check_cells, open_sheets
from fuzzymoo.tables.io.table import Table

MAX_UNZIPPED_BYTES = 500 * 10**6

# SyntaxError is the base of both XML parsers' errors.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError)


def read_workbook(path: Path, header_row: int | None, sheet: str | None) -> Table:
    """The table on the sheet asked for, or on the first visible one that has many numbers."""
    # openpyxl warns about styles and extensions, which hold no data.
    with _naming_damage(path), warnings.catch_warnings(action="ignore"):
        _check_unzipped_size(path)
        with contextlib.closing(open_sheets(path)) as workbook:
            sheet, notes = _choose_sheet(workbook, sheet)
            rows = workbook.calculated(sheet, _trimmed(workbook.rows(sheet)))
    return _as_table(rows, path, header_row, workbook, sheet, notes)


@contextlib.contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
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
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise ValueError(
                f"unzipped, it is past the limit of {MAX_UNZIPPED_BYTES // 10**6} MB "
                "for a workbook: save it as CSV"
            )


def _choose_sheet(workbook: Sheets, name: str | None) -> tuple[str, tuple[str, ...]]:
    if name is not None:
        if name not in workbook.is_visible:
            raise ValueError(
                f"it has no sheet {name!r}: it has {list_some(list(workbook.is_visible))}"
            )
        return name, ()
    visible = [sheet for sheet, is_visible in workbook.is_visible.items() if is_visible]
    if not visible:
        raise ValueError("it has no visible worksheet")
    if len(visible) == 1:
        return visible[0], ()

    def rows_with_numbers(sheet: str) -> int:
        head = list(islice(_trimmed(workbook.rows(sheet)), 50))
        return sum(
            any(isinstance(value, Formula) or looks_like_number(str(value)) for value in row)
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
        check_cells(n_cells)
        while row and row[-1] is None:
            row.pop()
        yield row


def _as_text(rows: list[Row]) -> list[list[str]]:
    texts = [["" if value is None else str(value) for value in row] for row in rows]
    width = max(map(len, texts), default=0)
    return [row + [""] * (width - len(row)) for row in texts]


def _as_table(
    rows: list[Row],
    path: Path,
    header_row: int | None,
    workbook: Sheets,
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
    check_cells(len(body) * width)
    cells = np.full((len(body), width), None, object)
    for position, row in enumerate(body):
        cells[position, : len(row)] = row
    if header is not None:
        header += [""] * (width - len(header))
    if n_formulas := sum(type(value) is Formula for value in chain.from_iterable(body)):
        advice = "to calculate them, open the workbook in a spreadsheet and save it"
        notes += (f"Found no saved value for {counted(n_formulas, 'formula')}: {advice}.",)
    return Table(
        pd.DataFrame(cells, dtype=object),
        header,
        np.arange(len(body)) + start.first_data + 1,
        path,
        notes=notes + start.notes,
        sheet=sheet,
        n_sheets=len(workbook.is_visible),
        number_formats=[workbook.formats.get(position) for position in range(width)],
    )
