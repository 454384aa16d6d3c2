"""How people write numbers: 1.5, 1,5, 1 234,5, (12), $3, 45%, 12 kg, 0:27:31 and <1.76."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fuzzymoo.tables.io.cells import matches

_MISSING_WORDS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "missing", "\\n")
_MISSING_MARKS = ("-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "..", "...", "…", ":")
MISSING = _MISSING_WORDS + _MISSING_MARKS

CENSORED_READINGS = ("limit", "half", "empty")
BEYOND = r"^\s*(?:[<>]=?|[≤≥])\s*"
UNDETECTED = r"^\s*(?i:n\.? ?d\.?|not detected|b\.?d\.?l\.?|< ?(?:lod|loq|dl|mdl|rl))\s*$"
CENSORED = rf"{BEYOND}[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?\s*$|{UNDETECTED}"
"""A value known only to lie beyond a limit, such as an instrument's limit of detection."""


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{thousands} ']\d{{3}})+|(?:,\d\d)+[{thousands}]\d{{3}})"
    fraction = r"\.\d*" if decimal == "." else r",\d+"
    digits = rf"(?:(?:\d+|{grouped})(?:{fraction})?|[{decimal}]\d+)"
    return rf"^[+-]?(?:{digits}(?:[eE][+-]?\d+)?|(?i:inf|infinity))$"


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"  # a number under both decimal marks, but not the same
_SIGNS = "$€£¥₹%"
_REWRITES = (
    ("[\N{MINUS SIGN}\N{EN DASH}]", "-"),
    ("\N{RIGHT SINGLE QUOTATION MARK}", "'"),
    (f"^([-+(]?)[{_SIGNS}] ?", r"\1"),
    (f" ?[{_SIGNS}](\\)?)$", r"\1"),
    (r"^\((.+)\)$", r"-\1"),
    (r"^([^-]+)-$", r"-\1"),
)
# A list, since any letter would let in codes such as 12B and typos such as 12.5O.
_UNIT = (
    r"(?:[nµμumcdhkMG]?(?:[gmlLWVJ]|Wh|Ah|Hz|Pa|mol|bar|cal)|[mk]A|[kKMGT]B|[nµμum][Ms]"
    r"|K[gm]|lbs?|oz|in|ft|yd|mi|ha|sq ?ft|cc|hp|psi|mph|kmh|rpm|bpm|pp[mb]|dB|mmHg|° ?[CF]?|px"
    r"|sec|min|h|hrs|hours|days|weeks|months|years|yrs|USD|EUR|GBP|CHF|kr|zł)[23²³]?"
)
_WITH_UNIT = re.compile(rf"\s*[<>≤≥]?\s*[-+]?[\d.,' ]*\d\s?(?P<unit>{_UNIT}(?:/{_UNIT})?)\s*")
_CLOCK = (
    r"^\s*(?:(?P<days>\d+) days?,? )?"
    r"(?P<hours>\d+):(?P<minutes>[0-5]\d):(?P<seconds>[0-5]\d(?:\.\d+)?)\s*$"
)
_SECONDS_IN = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_LONGEST_NUMBER = 40  # characters, with its unit
_ANY_NUMBER = re.compile("|".join(NUMBER.values()))


def looks_like_number(cell: str) -> bool:
    """A quick opinion on one cell, for finding a table's separator and header."""
    bare = unicodedata.normalize("NFKC", cell).strip().strip(f"{_SIGNS}()\N{MINUS SIGN}- <>≤≥")
    return bool(_ANY_NUMBER.match(bare.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")))


def is_missing(cell: str) -> bool:
    """Whether a cell is a way of writing "no value"."""
    return cell.strip().casefold() in MISSING


def null_if_missing(text: pa.Array) -> pa.Array:
    """Trimmed cells, and null for each way of writing "no value"."""
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(MISSING, text.type)), None, text)


def tidy(text: pa.Array) -> pa.Array:
    """Cells without currency signs, with a plain leading minus, and null if missing."""
    text = null_if_missing(text)
    unusual = pc.fill_null(pc.match_substring_regex(text, r"[^-+\d.,eE]|-$"), False)
    rewritten = pc.utf8_normalize(text.filter(unusual), "NFKC")
    if len(rewritten) == 0:
        return text
    for pattern, replacement in _REWRITES:
        rewritten = pc.replace_substring_regex(rewritten, pattern, replacement)
    return pc.replace_with_mask(text, unusual, rewritten)


def shown_decimal(text: pa.Array) -> str | None:
    """The decimal mark under which more of the cells are numbers, if there is one."""
    point, comma = (
        pc.sum(pc.match_substring_regex(text, NUMBER[mark]), min_count=0).as_py() for mark in ".,"
    )
    return None if point == comma else "." if point > comma else ","


def open_rows(text: pa.Array) -> np.ndarray:
    """The rows whose number depends on which mark is the decimal one."""
    return np.flatnonzero(matches(pc.utf8_trim_whitespace(text), _EITHER))


def looks_grouped(text: pa.Array) -> bool:
    """Like 473 beside 8.076: every point has three digits after it, and some numbers have none.

    A program that writes three decimals writes 473.000, and one that drops zeros writes 8.07 too.
    """
    dotted = []
    bare = set()
    for start in range(0, len(text), 20):  # The first cells settle most columns.
        for cell in filter(None, text[start : start + 20].to_pylist()):
            cell = cell.strip().lstrip("+-")
            if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
                dotted.append(cell)
            elif re.fullmatch(r"\d{1,3}", cell):
                bare.add(int(cell))
            elif not is_missing(cell):
                return False
    bare -= {0, 999}  # A program may write these bare among any decimals.
    if len(bare) >= 3 and any(cell.endswith("0") for cell in dotted):
        return True
    return bool(dotted and bare and np.median(list(bare)) > 2 * np.median([*map(float, dotted)]))


def shared_unit(cells: list[str]) -> str | None:
    """The kg of 12 kg and 3.5 kg, if most of the cells end in it, and none in another unit."""
    filled = [cell[:_LONGEST_NUMBER] for cell in cells if not is_missing(cell)]
    units = [found["unit"] for cell in filled if (found := _WITH_UNIT.fullmatch(cell))]
    return units[0] if len(set(units)) == 1 and 2 * len(units) > len(filled) else None


def are_clock_times(cells: list[str]) -> bool:
    """Whether most of the cells are like 0:27:31."""
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(bool(re.match(_CLOCK, cell)) for cell in filled) > len(filled)


def clock_seconds(text: pa.Array) -> np.ndarray:
    """The seconds in each cell like 0:27:31, and NaN for any other."""
    parts = pc.extract_regex(text, _CLOCK)
    seconds = np.zeros(len(text))
    for name, length in _SECONDS_IN.items():
        digits = pc.utf8_lpad(pc.struct_field(parts, name), 1, "0")
        seconds += length * pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False)
    return seconds
