"""Counts, lists and numbers as messages and pictures spell them."""

from collections.abc import Sequence


def list_some(names: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_number(value: float, digits: int) -> str:
    """To `digits` significant digits, or more where that avoids an exponent."""
    return f"{value:.0f}" if 10**digits - 0.5 <= abs(value) < 1e10 else f"{value:.{digits}g}"
