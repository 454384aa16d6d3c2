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
        *(32767, 65535),
    ]
)
_EXPECTED = (-9999.0, -999.0)  # even in a table without them, for the rows that its model will meet
_FILL_VALUE = 1e30  # NetCDF's 9.97e36, and the largest float32
_FEWEST_OTHERS = 10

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
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    columns: dict[float, set[int]] = {code: set() for code in _EXPECTED}
    for position in np.flatnonzero(_is_candidate(low) | _is_candidate(high)).tolist():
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
    ordinary = np.flatnonzero(~_is_candidate(distinct))
    if counts[ordinary].sum() < _FEWEST_OTHERS:
        return [], distinct[0], distinct[-1]
    first, last = ordinary[0], ordinary[-1]
    is_continuous = 4 * len(ordinary) > counts[ordinary].sum()

    def is_code(place: int) -> bool:
        code = distinct[place]
        low = distinct[first]
        high = distinct[last]
        # Among values that seldom repeat, the commonest of all needs less of a gap.
        is_spike = is_continuous and counts[place] > max(2, counts[ordinary].max())
        return bool(_lies_apart(code, low, high) or (is_spike and code - high > high - low))

    # Walk outwards. From the first candidate that lies apart, all are codes.
    while first > 0 and not is_code(first - 1):
        first -= 1
    while last < len(distinct) - 1 and not is_code(last + 1):
        last += 1
    codes = [*distinct[:first].tolist(), *distinct[last + 1 :].tolist()]
    return codes, distinct[first], distinct[last]


def _lies_apart(code: float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """From values between `low` and `high`. The distances are tuned on invented columns."""
    span = high - low
    if code > 0:  # A price may well be 999, so it must be far.
        return code - high > 5 * np.fmax(span, high)
    gap = low - code
    if code in _CLASSIC:
        return (low >= 0) | (gap > span)
    return (span > 0) & (gap > 2) & (gap > np.where(low >= 0, 0.5, 2) * span)
