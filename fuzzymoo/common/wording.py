"""Counts, lists and numbers as messages, pictures and reports spell them."""

import math
from collections.abc import Sequence


def list_some(names: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_number(value: float, digits: int) -> str:
    """To `digits` significant digits, or more where that avoids an exponent."""
    return f"{value:.0f}" if 10**digits - 0.5 <= abs(value) < 1e10 else f"{value:.{digits}g}"


def number(value: float, digits: int = 6) -> str:
    if math.isnan(value):
        return "\N{EN DASH}"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:,.{digits}g}"


def percent(share: float, digits: int = 2) -> str:
    if math.isnan(share):
        return number(share)
    return f"{100 * share:,.0f}%" if abs(share) >= 0.995 else f"{100 * share:.{digits}g}%"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.2g}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def printable(text: object) -> str:
    """Without control characters, which neither XML nor LaTeX accepts."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))
