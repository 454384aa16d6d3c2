"""Numbers such as -999 that stand for "no value". Each column is judged by its own values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

_NINES = [10**digits - 1 for digits in range(2, 10)]
_DECIMAL_NINES = (99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99)
# Surveys count down from the nines (97, 98, 99) or repeat a digit (77, 88, 99).
_SURVEY = [
    code for n in _NINES for code in (n - 2, n - 1, *(n // 9 * digit for digit in (6, 7, 8)))
]
_CLASSIC = (*(-code for code in (*_NINES, *_DECIMAL_NINES)), -999.25, -32768)
"""Nobody measures exactly these beside values that are never negative."""
_CANDIDATES = np.unique(
    [
        *_CLASSIC,
        *_NINES,
        *_DECIMAL_NINES,
        *_SURVEY,
        *np.negative(_SURVEY),
        *range(-9, 0),
        *(-200, -100),
        *(32767, 65535),
    ]
)
_EXPECTED = (-9999.0, -999.0)  # even in a table without them, for the rows that its model will meet
_FILL_VALUE = 1e30  # NetCDF's 9.97e36, and the largest float32
_SHORT_SCALE_CODES = (7, 8, 9)  # only beside answers numbered from 0 or 1, and only with the 9
_FEWEST_OTHERS = 10
# These three are tuned on invented columns, and checked on the suite's, which have no codes.
_FEWEST_REPEATS = 3
_TAIL_SHARE = 0.1
_LEAST_ABSENT_ROWS = 12

MissingSpec = Sequence[float] | Mapping[str, Sequence[float]]
"""Codes for every column, or for each column by its name, where "*" means every column."""


@dataclass(frozen=True)
class MissingCodes:
    """The numbers that are read as empty cells."""

    everywhere: tuple[float, ...] = ()
    by_column: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    def found_in(self, values: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """Which cells hold a code. `names` are those of the columns of `values`."""
        found = np.isin(values, self.everywhere)
        for position, name in enumerate(names):
            if name in self.by_column:
                found[:, position] |= np.isin(values[:, position], self.by_column[name])
        return found

    def emptied(self, values: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """`values` with NaN for each code."""
        found = self.found_in(values, names)
        return np.where(found, np.nan, values) if found.any() else values

    def __or__(self, other: "MissingCodes") -> "MissingCodes":
        by_column = {
            name: (*self.by_column.get(name, ()), *other.by_column.get(name, ()))
            for name in {**self.by_column, **other.by_column}
        }
        return MissingCodes((*self.everywhere, *other.everywhere), by_column)


def find_codes(values: np.ndarray, names: Sequence[str]) -> MissingCodes:
    """The usual codes that lie apart from the rest of their column, and those to expect later."""
    if len(values) < _FEWEST_OTHERS:
        return MissingCodes()
    low = np.fmin.reduce(values)
    high = np.fmax.reduce(values)
    columns: dict[float, set[int]] = {code: set() for code in _EXPECTED}
    for position in np.flatnonzero(_is_candidate(low) | _is_candidate(high) | (high == 9)).tolist():
        codes, low[position], high[position] = _codes_in(values[:, position])
        for code in codes:
            columns.setdefault(code, set()).add(position)
    everywhere = []
    by_column: dict[str, tuple[float, ...]] = {}
    for code, positions in sorted(columns.items()):
        if code in _CLASSIC:  # New rows may have it in any column where it would stand apart.
            positions |= set(np.flatnonzero(_lies_apart(code, low, high)).tolist())
        if len(positions) == len(names):
            everywhere.append(code)
            continue
        for position in sorted(positions):
            by_column[names[position]] = (*by_column.get(names[position], ()), code)
    return MissingCodes(tuple(everywhere), by_column)


def _is_candidate(values: np.ndarray) -> np.ndarray:
    return np.isin(values, _CANDIDATES) | (np.abs(values) >= _FILL_VALUE)


def _codes_in(column: np.ndarray) -> tuple[list[float], float, float]:
    """A column's codes, and the least and greatest of its other values."""
    distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    is_ordinary = ~_is_candidate(distinct)
    if _is_short_scale(distinct[is_ordinary]):
        is_ordinary &= ~np.isin(distinct, _SHORT_SCALE_CODES)
    is_bipolar = np.array_equal(distinct, -distinct[::-1])  # such as -2, -1, 1, 2
    if is_bipolar or counts[is_ordinary].sum() < _FEWEST_OTHERS:
        return [], distinct[0], distinct[-1]
    first, last = np.flatnonzero(is_ordinary)[[0, -1]]

    def is_code(place: int) -> bool:
        code = distinct[place]
        others = slice(first, last + 1)
        is_in_run = (np.abs(distinct - code) <= 2) & ((distinct - code) * (place - first) >= 0)
        return bool(_lies_apart(code, distinct[first], distinct[last])) or _is_heap(
            code, counts[is_in_run].sum(), distinct[others], counts[others]
        )

    # Walk outwards. From the first candidate that lies apart, all are codes.
    while first > 0 and not is_code(first - 1):
        first -= 1
    while last < len(distinct) - 1 and not is_code(last + 1):
        last += 1
    codes = [*distinct[:first].tolist(), *distinct[last + 1 :].tolist()]
    return codes, distinct[first], distinct[last]


def _is_short_scale(distinct: np.ndarray) -> bool:
    """Like 1, 2, 3, 4, 5 and then 9."""
    answers = np.setdiff1d(distinct, _SHORT_SCALE_CODES)
    is_scale = len(answers) > 1 and answers[0] in (0, 1) and (np.diff(answers) == 1).all()
    return bool(is_scale and distinct[-1] == 9)


def _is_heap(code: float, n_rows: int, distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Whether rows heap up on a code, across a gap that true values would have filled.

    If the code were a measurement, values nearer to the others would be no rarer than it is.
    """
    if n_rows < _FEWEST_REPEATS or len(distinct) < 2:
        return False
    step = np.median(np.diff(distinct))
    if step > 1 and (len(distinct) < _FEWEST_OTHERS or np.mean(distinct % 10 == 9) > 0.5):
        return False  # a list of prices, such as 19, 49 and 99
    is_below = code < distinct[0]
    if is_below != (code < 0):
        return False  # 99 below larger numbers
    inwards = slice(None, None, 1 if is_below else -1)
    edge = distinct[inwards][0]
    gap = abs(code - edge)
    has_other_sign = code < 0 <= edge
    if not has_other_sign and gap < np.ptp(distinct) / 2:
        return False  # A scale may well end at 99.
    n_tail = np.searchsorted(np.cumsum(counts[inwards]), _TAIL_SHARE * counts.sum()) + 1
    tail_length = max(step, np.abs(distinct[inwards][:n_tail] - edge).mean())
    if has_other_sign and n_rows > 2 * counts[:n_tail].max() and gap > 2 * min(step, 1):
        return True  # -9 is near to incomes, but none of them comes again and again.
    return bool(gap > tail_length and n_rows * (gap - step) / tail_length >= _LEAST_ABSENT_ROWS)


def _lies_apart(code: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """From values between `low` and `high`. The distances are tuned on invented columns."""
    span = high - low
    if code > 0:  # A price may well be 999, so it must be far.
        return code - high > 5 * np.fmax(span, high)
    gap = low - code
    if code in _CLASSIC:
        return (low >= 0) | (gap > span)
    return (span > 0) & (gap > 2) & (gap > np.where(low >= 0, 0.5, 2) * span)
