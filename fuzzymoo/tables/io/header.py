"""Finding the header and the first row of data among a file's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fuzzymoo.tables.io.notation import is_missing, looks_like_number

# Chosen, to bound the time.
HEAD_ROWS = 200
_HEAD_COLUMNS = 500
_MOST_EXTRA_HEADERS = 4

Row = Sequence[str]
_NOT_A_NAME = re.compile(r"#.*:|.*:$|sep=")  # comments, export details and Excel's hint
_AXIS_NAME = re.compile(r"(time|hour|day|week|wave|freq|dose|conc|depth)\w*( ?[(\[].*)?", re.I)
_PLAIN_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]\d+)?([eE][-+]?\d\d?)?")
_FEWEST_PEERS = 5  # rows below, for one row to be judged against
_FAR_RANGES = 5  # Tuned: no first row of the suite's tables comes near.


@dataclass(frozen=True)
class TableStart:
    """Positions among the file's rows, from 0."""

    header: int | None
    first_data: int
    notes: tuple[str, ...] = ()


def find_start(head: Sequence[Row], header_row: int | None = None) -> TableStart:
    """Where the table starts. `header_row` is the user's word: a row from 1, or 0 for none."""
    if not any(map(_filled, head)):
        raise ValueError("there is no table in it: it is empty")
    if header_row is not None and not 0 <= header_row <= len(head):
        raise ValueError(f"header must be from 0 (none) to {len(head)}, got {header_row}")
    if header_row == 0:
        return TableStart(None, 0)
    rows = _Rows([row[:_HEAD_COLUMNS] for row in head])
    header = rows.find_header() if header_row is None else header_row - 1
    if header is None:
        first = rows.find_first_data()
        note = "Found no header: the columns are named column_1, column_2, ... (see --header)."
        return TableStart(None, first, (*_skipped(head[:first]), note))
    notes = _skipped(head[:header])
    if any(map(looks_like_number, head[header])):
        notes += (f"Took the numbers in row {header + 1} as column names (see --header).",)
    first = rows.find_first_below(header)
    if first == header + 2 and rows.holds_units(header + 1):
        notes += (f"Skipped row {first}, a row of units.",)
    elif first > header + 1:
        notes += (f"Skipped {row_range(header + 2, first)}, more of the header.",)
    return TableStart(header, first, notes)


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
        if not self.numeric:  # In a table of words, it is the first of the fullest rows.
            return max(range(len(self.head)), key=lambda row: len(_filled(self.head[row])))
        best = None
        best_rank = (0, 0)
        block = 0
        named_values = all(map(_is_key_and_value, self.body))
        for position, row in enumerate(self.head):
            block += not _filled(row)
            if self._holds_names(row) or (best is None and self._is_axis(position)):
                rank = (len(set(_filled(row))), block)
                if rank > best_rank:
                    best = position
                    best_rank = rank
            elif self._split(row)[0] and (named_values or not _is_key_and_value(row)):
                break
        return best

    def find_first_data(self) -> int:
        """Without a header, only lone words above the numbers are titles."""
        for position, row in enumerate(self.head):
            if self._split(row)[0] or (len(_filled(row)) > 1 and not row[0].startswith("#")):
                return position
        return 0

    def find_first_below(self, header: int) -> int:
        """The first row of data, after any units, questions, import ids or times of the columns."""
        below = range(header + 1, min(header + 1 + _MOST_EXTRA_HEADERS, len(self.head)))
        first = header + 1
        for position in below:
            if any(cell.startswith('{"ImportId"') for cell in self.head[position]):
                first = position + 1  # Qualtrics' last header row
        while first in below and (
            self.holds_units(first) or self._holds_captions(first) or self._is_axis(first, True)
        ):
            first += 1
        return first

    def holds_units(self, position: int) -> bool:
        """Whether a row is like `, kg, cm` or `(kg), (cm)`."""
        row = self.head[position]
        numbers, words = self._split(row)
        others = _filled([cell for at, cell in enumerate(row) if at not in self.numeric])
        if numbers or not (words or set(_filled(row)) == {"-"}):
            return False
        bracketed = all(re.fullmatch(r"[(\[].*[)\]]|-", cell) for cell in words + others)
        short = all(re.fullmatch(r"\D{1,12}[23]?", word) for word in words)
        return bracketed or (short and len(words) > 1 and all(map(is_missing, others)))

    def _holds_captions(self, position: int) -> bool:
        """Whether a row has words of its own wherever the rows below have numbers or categories."""
        row = self.head[position]
        numbers, words = self._split(row)
        peers = self._peers(position)
        if numbers or len(peers) < _FEWEST_PEERS:
            return False
        strange = []
        for at, cell in enumerate(row):
            seen = Counter(peer[at].strip() for peer in peers if at < len(peer))
            if is_missing(cell) or not (at in self.numeric or 4 * len(seen) <= len(peers)):
                continue
            strange.append(cell.strip() not in seen)
        # A row that says "refused" in each numeric column is data, with a name or without.
        is_one_excuse = len(set(words)) == 1 and len(set(_filled(row))) <= 2 and len(words) > 1
        return len(strange) >= (2 if words else 3) and all(strange) and not is_one_excuse

    def _is_axis(self, position: int, has_header: bool = False) -> bool:
        """Whether a row's numbers are the columns' times or wavelengths, by how unlike data it is.

        Only a great distance is enough alone, and below a row of names it takes more.
        """
        row = self.head[position]
        peers = self._peers(position)
        values = self._values(row)
        has_number = ~np.isnan(values)
        axis = values[has_number]
        if len(set(axis)) < 2 or 2 * len(axis) < len(values) or len(peers) < _FEWEST_PEERS:
            return False
        labels = {
            at: cell.strip()
            for at, cell in enumerate(row)
            if at in self.used and not looks_like_number(cell)
        }
        is_named = any(map(_AXIS_NAME.fullmatch, labels.values()))
        has_heading = any(_is_heading(cell, at, peers) for at, cell in labels.items())
        is_ordered = len(set(axis)) >= 3 and (min(np.diff(axis)) >= 0 or max(np.diff(axis)) <= 0)
        if has_header and not (is_named or is_ordered):
            return False
        data = np.array([self._values(peer) for peer in peers])[:, has_number]
        if not has_header and np.mean(_ranges_outside(axis, data) > _FAR_RANGES) > 0.6:
            return True
        if not (is_named or is_ordered or has_heading):
            return False
        in_same_order = ~(np.diff(data) * np.sign(axis[-1] - axis[0]) < 0).any(axis=1)
        has_rare_order = is_ordered and in_same_order.mean() < 0.1
        is_long = is_ordered and len(set(axis)) >= 6  # By chance, one row in 360 is in order.
        is_unlike = np.mean(_ranges_outside(axis, data) > 0.5) >= 0.5 or _is_rounder(axis, data)
        if is_named:
            return bool(is_unlike or has_rare_order)
        if has_header:
            return bool(is_unlike and is_long and (has_rare_order or has_heading))
        n_signs = sum(map(bool, (is_unlike, has_rare_order, has_heading, is_long)))
        return n_signs >= 2 and bool(is_unlike or has_rare_order)

    def _peers(self, position: int) -> list[Row]:
        """The rows below one."""
        return [row for row in self.head[position + 1 :] if any(row)]

    def _values(self, row: Row) -> np.ndarray:
        """A row's numbers in the numeric columns, roughly: NaN for all but plain ones."""
        cells = (row[at] if at < len(row) else "" for at in sorted(self.numeric))
        plain = (_PLAIN_NUMBER.fullmatch(cell.strip()) for cell in cells)
        return np.array([float(each[0].replace(",", ".")) if each else np.nan for each in plain])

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
        below = [self._split(row)[0] for row in self.body]
        step = _even_step(numbers)
        if step is None or 2 * sum(_even_step(row) == step for row in below) >= len(below):
            return False
        whole = all(map(str.isdecimal, numbers))
        if len(numbers) >= 5 or (hinted and (whole or len(numbers) >= 3)):
            return True
        if not whole:
            return False
        first = int(numbers[0])
        second = int(numbers[1])
        cells = [cell for row in below for cell in row]
        if 1900 <= first < second <= 2100:
            return not any(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)
        return (first, second) == (0, 1) and not any(map(str.isdecimal, cells))


def _ranges_outside(row: np.ndarray, data: np.ndarray) -> np.ndarray:
    """How far each of a row's numbers lies outside its column's range, in widths of that range."""
    low = np.fmin.reduce(data)
    high = np.fmax.reduce(data)
    return np.fmax(low - row, row - high) / np.where(high > low, high - low, np.nan)


def _is_rounder(row: np.ndarray, data: np.ndarray) -> bool:
    """Whether a row has only whole numbers or tenths, as a row of these data hardly ever would."""

    def is_round(values: np.ndarray, digits: int) -> np.ndarray:
        return values == values.round(digits)

    return any(
        is_round(row, digits).all() and is_round(data, digits).mean(axis=0).prod() < 0.02
        for digits in (0, 1)
    )


def _is_heading(cell: str, at: int, peers: Sequence[Row]) -> bool:
    """Whether a cell is spelt unlike the names below it: `gene` or nothing, above s1 and s2."""
    names = [peer[at].strip() for peer in peers if at < len(peer)]
    if is_missing(cell):
        return not cell and at == 0 and all(names)
    return not re.search(r"\d", cell) and all(re.search(r"\d", name) for name in names)


def _even_step(cells: list[str]) -> float | None:
    """The step of a series such as 400, 402, 404."""
    if len(cells) < 2 or not all(re.fullmatch(r"\d{1,9}([.,]\d+)?", cell) for cell in cells):
        return None
    steps = np.diff([float(cell.replace(",", ".")) for cell in cells])
    return float(steps[0]) if np.all(np.abs(steps - steps[0]) < 0.02 * abs(steps[0])) else None


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _is_key_and_value(row: Row) -> bool:
    """Like `Rows, 150` among the export details above a table."""
    filled = _filled(row)
    return 0 < len(filled) <= 2 and filled[0][0].isalpha() and not is_missing(filled[0])


def _skipped(rows: Sequence[Row]) -> tuple[str, ...]:
    if not any(map(_filled, rows)):
        return ()
    return (f"Skipped {row_range(1, len(rows))}, above the table.",)


def row_range(first: int, last: int) -> str:
    """Rows, for a note."""
    return f"row {first}" if first == last else f"rows {first} to {last}"
