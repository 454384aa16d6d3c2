"""Checks of parameters and values, with errors that name the cause."""

import math
import numbers
from typing import Any

import numpy as np

_MARKER_RATIO = 1e12  # Chosen: beside such a value, float64 keeps four digits of the others.


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """`value` as an int, if it is a whole number from `least` to `most`."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or not least <= value <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}")
    return int(value)


def number_above(name: str, value: Any, bound: float, inclusive: bool = False) -> float:
    """`value` as a float, if it is finite and above `bound` (or at it, if `inclusive`)."""
    finite = isinstance(value, numbers.Real) and math.isfinite(value)
    if not finite or value < bound or (value == bound and not inclusive):
        span = f"of at least {bound}" if inclusive else f"above {bound}"
        raise ValueError(f"{name} must be a number {span}, not {value!r}")
    return float(value)


def refuse_markers(values: np.ndarray, counted: np.ndarray | None = None) -> None:
    """Refuse a fill value such as -3.4e38: beside it, the real values would all round to one.

    `counted` says which rows or pixels matter.
    """
    if values.dtype.kind != "f" or not values.size:
        return
    if not float(max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None))) >= _MARKER_RATIO:
        return
    kept = np.nan_to_num(values if counted is None else values[counted]).ravel()
    peak = abs(kept).max(initial=0)
    rest = kept[abs(kept) < 0.999 * peak]
    if 0 < abs(rest).max(initial=0) < peak / _MARKER_RATIO:
        raise ValueError(
            f"the value {kept[abs(kept).argmax()]:g} dwarfs all the others and looks like a marker "
            "for missing data: make it NaN, or mask it"
        )
