"""Numbers such as -999 that stand for "no value"."""

from collections.abc import Sequence

import numpy as np

_NINES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99_999, 999_999, 9_999_999, 99_999_999)
_USUAL = (*_NINES, *(-nines for nines in _NINES), -99, -99.9, -99.99, -999.25)
_FEWEST_OTHERS = 10


def find_stand_ins(values: np.ndarray) -> tuple[float, ...]:
    """The usual stand-ins that lie far from all the other values in each column that has them."""
    ends = np.append(np.fmin.reduce(values), np.fmax.reduce(values))
    candidates = np.intersect1d(ends, _USUAL).tolist()
    return tuple(number for number in candidates if _stands_apart(number, values, candidates))


def emptied(values: np.ndarray, stand_ins: Sequence[float]) -> np.ndarray:
    return np.where(np.isin(values, stand_ins), np.nan, values) if len(stand_ins) else values


def _stands_apart(number: float, values: np.ndarray, candidates: Sequence[float]) -> bool:
    others = emptied(values[:, (values == number).any(axis=0)], candidates)
    others = others[:, np.count_nonzero(~np.isnan(others), axis=0) >= _FEWEST_OTHERS]
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    # A price may well be 999, so a positive number must be farther out.
    apart = (
        (low >= 0) | (low - number > high - low)
        if number < 0
        else number - high > 5 * np.fmax(high - low, high)
    )
    return bool(len(apart) and apart.all())
