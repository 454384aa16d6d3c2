"""Numbers such as -999 that stand for "no value"."""

from collections.abc import Sequence

import numpy as np

_NINES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99_999, 999_999, 9_999_999, 99_999_999)
_USUAL = (*_NINES, *(-nines for nines in _NINES), -99, -99.9, -99.99, -999.25)
_EXPECTED = (-9999, -999)  # even in a table without them, for the rows that its model will meet
_FEWEST_OTHERS = 10


def find_stand_ins(values: np.ndarray) -> tuple[float, ...]:
    """The usual stand-ins that lie far from all the other values in each column that has them."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    present = np.intersect1d([low, high], _USUAL).tolist()
    found = {number for number in present if _is_stand_in(number, values, present)}
    if len(values) >= _FEWEST_OTHERS:
        low = np.fmin.reduce(emptied(values, list(found))) if found else low
        found |= {float(number) for number in _EXPECTED if _lies_apart(number, low, high)}
    return tuple(sorted(found))


def emptied(values: np.ndarray, stand_ins: Sequence[float]) -> np.ndarray:
    empty = np.isin(values, stand_ins)
    return np.where(empty, np.nan, values) if empty.any() else values


def _is_stand_in(number: float, values: np.ndarray, suspects: Sequence[float]) -> bool:
    others = emptied(values[:, (values == number).any(axis=0)], suspects)
    others = others[:, np.count_nonzero(~np.isnan(others), axis=0) >= _FEWEST_OTHERS]
    return others.size > 0 and _lies_apart(number, np.fmin.reduce(others), np.fmax.reduce(others))


def _lies_apart(number: float, low: np.ndarray, high: np.ndarray) -> bool:
    """From every column's range. A price may well be 999, so a positive one must be farther."""
    if number < 0:
        return bool(np.all((low >= 0) | (low - number > high - low)))
    return bool(np.all(number - high > 5 * np.fmax(high - low, high)))
