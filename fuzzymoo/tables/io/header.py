"""Finding the header and the first row of data among a file's first rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fuzzymoo.tables.io.parsing import is_missing, looks_like_number

HEAD_ROWS, _HEAD_COLUMNS = 200, 500

Row = Sequence[str]
_NOT_A_NAME = re.compile(r"#.*:|.*:$|sep=")  # comments, export details and Excel's hint


@dataclass(frozen=True)
class Start:
    """Positions among the file's rows, from 0."""

    header: int | None
    first_data: int
    notes: tuple[str, ...] = ()


def find_start(head: Sequence[Row], header_row: int | None = None) -> Start:
    """Where the table starts. `header_row` is the user's word: a row from 1, or 0 for none."""
    if not any(map(_filled, head)):
        raise ValueError("there is no table in it: it is empty")
    if header_row is not None and not 0 <= header_row <= len(head):
        raise ValueError(f"header must be from 0 (none) to {len(head)}, got {header_row}")
    if header_row == 0:
        return Start(None, 0)
    rows = _Rows([row[:_HEAD_COLUMNS] for row in head])
    header = rows.find_header() if header_row is None else header_row - 1
    if header is None:
        first = rows.find_first_data()
        note = "Found no header: the columns are named column_1, column_2, ... (see --header)."
        return Start(None, first, (*_skipped(head[:first]), note))
    notes = _skipped(head[:header])
    if any(map(looks_like_number, head[header])):
        notes += (f"Took the numbers in row {header + 1} as column names (see --header).",)
    if header + 1 < len(head) and rows.holds_units(header + 1):
        return Start(header, header + 2, (*notes, f"Skipped row {header + 2}, a row of units."))
    return Start(header, header + 1, notes)


class _Rows:
    """The first rows, seen through the columns that hold numbers further down."""

    def __init__(self, head: Sequence[Row]) -> None:
        self.head = head
        filled = [row for row in head if _filled(row)]
        self.body = filled[len(filled) // 2 :][-20:]
        votes = np.zeros(max(map(len, head)), int)
        self.used: set[int] = set()
        for row in self.body:
            for position, cell in enumerate(row):
                if not is_missing(cell):
                    votes[position] += 1 if looks_like_number(cell) else -1
                    self.used.add(position)
        self.numeric = {position for position in self.used if votes[position] >= 0}

    def find_header(self) -> int | None:
        """The fullest row of names above the data; of equals, the first of the last block."""
        if not self.numeric:
            return max(range(len(self.head)), key=lambda row: len(_filled(self.head[row])))
        best, best_rank, block = None, (0, 0), 0
        named_values = all(map(_is_key_and_value, self.body))
        for position, row in enumerate(self.head):
            block += not _filled(row)
            if self._holds_names(row):
                rank = (len(set(_filled(row))), block)
                if rank > best_rank:
                    best, best_rank = position, rank
            elif self._split(row)[0] and (named_values or not _is_key_and_value(row)):
                break
        return best

    def find_first_data(self) -> int:
        """Without a header, only lone words above the numbers are titles."""
        for position, row in enumerate(self.head):
            if self._split(row)[0] or (len(_filled(row)) > 1 and not row[0].startswith("#")):
                return position
        return 0

    def holds_units(self, position: int) -> bool:
        row = self.head[position]
        numbers, words = self._split(row)
        others = _filled([cell for at, cell in enumerate(row) if at not in self.numeric])
        if numbers or not (words or set(_filled(row)) == {"-"}):
            return False
        bracketed = all(re.fullmatch(r"[(\[].*[)\]]|-", cell) for cell in words + others)
        short = all(re.fullmatch(r"\D{1,12}[23]?", word) for word in words)
        return bracketed or (short and len(words) > 1 and all(map(is_missing, others)))

    def _split(self, row: Row) -> tuple[list[str], list[str]]:
        """The numbers and the words that a row has in the numeric columns."""
        cells = [cell.strip() for at, cell in enumerate(row) if at in self.numeric]
        numbers = [cell for cell in cells if looks_like_number(cell)]
        return numbers, [c for c in cells if not looks_like_number(c) and not is_missing(c)]

    def _holds_names(self, row: Row) -> bool:
        filled = _filled(row)
        if 2 * len(filled) < len(self.used) or (len(row) == 1 and len(self.used) > 1):
            return False
        if _NOT_A_NAME.match(filled[0]):
            return False
        numbers, words = self._split(row)
        if not numbers:
            # Sodium's column is called Na, which is also a spelling of "missing".
            return bool(words) or "Na" in filled
        if len(words) >= len(numbers) and all(map(str.isdecimal, numbers)):
            return not any(re.match(r"[-+.]?\d", word) for word in words)
        return self._numbers_are_names(numbers, bool(words) or not row[0].strip())

    def _numbers_are_names(self, numbers: list[str], hinted: bool) -> bool:
        """Years, wavelengths and 0, 1, 2: an even series, in a table whose rows are not."""
        below, step = [self._split(row)[0] for row in self.body], _even_step(numbers)
        if step is None or 2 * sum(_even_step(row) == step for row in below) >= len(below):
            return False
        whole = all(map(str.isdecimal, numbers))
        if len(numbers) >= 5 or (hinted and (whole or len(numbers) >= 3)):
            return True
        if not whole:
            return False
        first, second = int(numbers[0]), int(numbers[1])
        cells = [cell for row in below for cell in row]
        if 1900 <= first < second <= 2100:
            return not any(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)
        return (first, second) == (0, 1) and not any(map(str.isdecimal, cells))


def _even_step(cells: list[str]) -> float | None:
    """The step of a series such as 400, 402, 404."""
    if len(cells) < 2 or not all(re.fullmatch(r"\d{1,9}([.,]\d+)?", cell) for cell in cells):
        return None
    steps = np.diff([float(cell.replace(",", ".")) for cell in cells])
    return float(steps[0]) if np.all(np.abs(steps - steps[0]) < 0.25 * abs(steps[0])) else None


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _is_key_and_value(row: Row) -> bool:
    """Like `Rows, 150` among the export details above a table."""
    filled = _filled(row)
    return 0 < len(filled) <= 2 and filled[0][0].isalpha() and not is_missing(filled[0])


def _skipped(rows: Sequence[Row]) -> tuple[str, ...]:
    if not any(map(_filled, rows)):
        return ()
    which = "row 1" if len(rows) == 1 else f"rows 1 to {len(rows)}"
    return (f"Skipped {which}, above the table.",)
