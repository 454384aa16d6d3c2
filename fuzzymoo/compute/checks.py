"""Checks of scalar parameters, with errors that name them."""

import math
import numbers
from typing import Any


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
