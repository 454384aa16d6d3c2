"""Reading numbers as people write them: 1.5, 1,5, 1 234,5, (12), $3 and 45%."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzymoo.tables.io.table import Table, has_text_type

_MISSING_WORDS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "missing", "\\n")
MISSING = (*_MISSING_WORDS, "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".")
SAMPLE_ROWS = 1000
_BLOCK_COLUMNS = 100
_FEWEST_WORDS = 200  # Chosen. In a sample with fewer, the rest may well be numbers.
_TEXT = pa.large_string()
_USUAL_MISSING = pa.array(["", "NA"], _TEXT)
_NULL = pa.scalar(None, _TEXT)
_NO_ROWS = np.empty(0, np.intp)
_Rows = TypeVar("_Rows", pd.Series, pd.DataFrame)

CENSORED_READINGS = ("limit", "half", "empty")
_BEYOND = r"^\s*(?:[<>]=?|[≤≥])\s*"
CENSORED = _BEYOND + r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?\s*$"
"""A value known only to lie beyond a limit, such as an instrument's limit of detection."""


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{thousands} ']\d{{3}})+|(?:,\d\d)+[{thousands}]\d{{3}})"
    fraction = r"\.\d*" if decimal == "." else r",\d+"
    digits = rf"(?:(?:\d+|{grouped})(?:{fraction})?|[{decimal}]\d+)"
    return rf"^[+-]?(?:{digits}(?:[eE][+-]?\d+)?|(?i:inf|infinity))$"


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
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
_ANY_NUMBER = re.compile("|".join(_NUMBER.values()))


def looks_like_number(cell: str) -> bool:
    """A quick opinion on one cell, for finding a table's separator and header."""
    bare = unicodedata.normalize("NFKC", cell).strip().strip(f"{_SIGNS}()\N{MINUS SIGN}- <>≤≥")
    return bool(_ANY_NUMBER.match(bare.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")))


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    values: np.ndarray  # NaN where a cell is missing or a typo
    typos: np.ndarray  # the rows whose cell is neither a number nor missing
    censored: np.ndarray = field(default_factory=_NO_ROWS.copy)  # the typos that are like <1.76
    says_more: bool = False  # than its numbers, as <1.76 and 12 kg do

    @cached_property
    def present(self) -> np.ndarray:
        missing = np.isnan(self.values)
        return self.values[~missing] if missing.any() else self.values

    @cached_property
    def whole(self) -> bool:
        head = self.present[:SAMPLE_ROWS]  # settles most columns
        return all(np.array_equal(part, np.rint(part)) for part in (head, self.present))

    @cached_property
    def distinct(self) -> np.ndarray:
        return pd.unique(self.present)


class NumberReader:
    """Reads a table's columns. One whose own cells leave 1,234 open follows the others."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.notes: list[str] = []

    def read(self, name: str) -> Numbers:
        if name in self._plain_columns:
            return Numbers(self._plain_columns[name], _NO_ROWS)
        column = self.table.columns[name]
        if holds_numbers(column) or _holds_number_objects(column):
            return Numbers(column.to_numpy(np.float64, na_value=np.nan), _NO_ROWS)
        if column.dtype != object:
            return self._parse(as_text(column), name)
        # A worksheet's column can mix real numbers with text.
        real = np.fromiter(map(_is_real, column), bool, len(column))
        written = as_text(column.mask(real, None))
        if written.null_count < len(written):
            self._refuse_grouped(as_text(column), name)
        numbers = self._parse(written, name)
        values = numbers.values.copy()
        values[real] = column[real].to_numpy(np.float64)
        return replace(numbers, values=values)

    def is_text(self, name: str) -> bool:
        """Whether a sample of the column is so far from numbers that the rest need not be read."""
        column = self.table.columns[name]
        if name in self._plain_columns or holds_numbers(column):
            return False
        text = as_text(sample(column, SAMPLE_ROWS))
        if looks_like_number(text[0].as_py() or ""):  # It settles most columns.
            return False
        cells = pc.unique(text).drop_null().to_pylist()
        if any(map(looks_like_number, cells)) or _shared_unit(cells):
            return False
        n_filled = len(text) - null_if_missing(text).null_count
        return n_filled > (0 if len(text) == len(column) else _FEWEST_WORDS)

    @cached_property
    def decimal(self) -> str | None:
        """The table's decimal mark, if it was given or some cell shows it."""
        if self.table.decimal:
            return self.table.decimal
        columns = list(self.table.columns.values())[:: 1 + len(self.table.names) // 1000]
        most = max(5, 50_000 // len(columns))
        written = [_written_cells(column, most) for column in columns if not holds_numbers(column)]
        return _shown_decimal(_tidy(pa.concat_arrays(written))) if written else None

    @cached_property
    def _plain_columns(self) -> dict[str, np.ndarray]:
        """The plain columns of a wide text file, read many at a time since each call is costly."""
        names = self.table.names
        n_rows = len(self.table.cells)
        if not self.table.dialect or len(names) < _BLOCK_COLUMNS or n_rows > 10 * SAMPLE_ROWS:
            return {}
        foreign = {".": ",", ",": ".", None: ".,"}[self.decimal]
        plain: dict[str, np.ndarray] = {}
        for start in range(0, len(names), _BLOCK_COLUMNS):
            block = names[start : start + _BLOCK_COLUMNS]
            text = pa.concat_arrays([as_text(self.table.columns[name]) for name in block])
            if not holds_any(text, foreign) and (values := self._parse_plain(text)) is not None:
                plain.update(zip(block, values.reshape(len(block), n_rows), strict=True))
        return plain

    def _refuse_grouped(self, text: pa.Array, name: str) -> None:
        if self.table.decimal is None and _looks_grouped(text) and self.decimal != ",":
            raise self._ambiguous(text, _open_rows(text)[0], name)

    def _parse(self, text: pa.Array, name: str) -> Numbers:
        self._refuse_grouped(text, name)
        values = self._parse_plain(text)
        if values is not None:
            return Numbers(values, _NO_ROWS)
        unit = _shared_unit(text[:SAMPLE_ROWS].drop_null().to_pylist())
        if unit:
            self.notes.append(f"Read the cells of {name} as numbers of {unit}.")
            text = pc.replace_substring_regex(text, rf"\s*\Q{unit}\E\s*$", "")
        if holds_any(text, "<>≤≥"):
            return replace(self._parse_censored(text, name), says_more=True)
        return replace(self._parse_written(text, name), says_more=bool(unit))

    def _parse_censored(self, text: pa.Array, name: str) -> Numbers:
        censored = _to_mask(pc.match_substring_regex(text, CENSORED), nulls=False)
        limits = pc.if_else(censored, pc.replace_substring_regex(text, _BEYOND, ""), text)
        numbers = self._parse_written(limits, name)
        reading = self.table.censored
        values = np.where(censored, np.nan, numbers.values)
        if reading is None:
            typos = np.union1d(numbers.typos, np.flatnonzero(censored))
            return Numbers(values, typos, np.flatnonzero(censored))
        if reading != "empty":
            below = _to_mask(pc.match_substring_regex(text, r"^\s*[<≤]"), nulls=False)
            values = np.where(below & (reading == "half"), numbers.values / 2, numbers.values)
        return Numbers(values, numbers.typos)

    def _parse_written(self, text: pa.Array, name: str) -> Numbers:
        text = _tidy(text)
        decimal = self._decimal_of(text, name)
        valid = pc.match_substring_regex(text, _NUMBER[decimal])
        digits = pc.if_else(valid, text, None)
        for mark in {".", ",", " ", "'"} - {decimal}:
            digits = pc.replace_substring(digits, mark, "")
        values = _to_floats(pc.replace_substring(digits, decimal, "."))
        return Numbers(values, np.flatnonzero(~_to_mask(valid, nulls=True)))

    def _parse_plain(self, text: pa.Array) -> np.ndarray | None:
        """The fast path: every cell is empty or a number as a program writes it."""
        text = pc.if_else(pc.is_in(text, _USUAL_MISSING), _NULL, text)
        if holds_any(text, ","):
            if holds_any(text, ".") or self._likely_decimal(text) != ",":
                return None
            text = pc.replace_substring(text, ",", ".")
        elif self.decimal != "." and holds_any(text, ".") and self._likely_decimal(text) != ".":
            return None
        try:
            _to_floats(text[:100])  # failing on a whole column is slow
            return _to_floats(text)
        except pa.ArrowInvalid:
            return None

    def _likely_decimal(self, text: pa.Array) -> str | None:
        return self.table.decimal or _shown_decimal(text[:SAMPLE_ROWS]) or self.decimal

    def _decimal_of(self, text: pa.Array, name: str) -> str:
        if decimal := self.table.decimal or _shown_decimal(text):
            return decimal
        open_rows = _open_rows(text)
        if len(open_rows) == 0:
            return "."
        return self.decimal or self._usual_decimal(text, open_rows, name)

    def _usual_decimal(self, text: pa.Array, open_rows: np.ndarray, name: str) -> str:
        """Nothing in the table settles 1,234 or 1.234: follow the file's kind, or ask."""
        cell = text[open_rows[0]].as_py()
        mark = cell[-4]
        separator = self.table.dialect.separator if self.table.dialect else None
        if separator == "," or (separator != ";" and mark == "."):
            return "."
        if separator == ";" and len(open_rows) == len(text) - text.null_count:
            self.notes.append(f"Took the mark in {name}'s {cell} as decimal (see --decimal).")
            return mark
        raise self._ambiguous(text, open_rows[0], name)

    def _ambiguous(self, text: pa.Array, row: int, name: str) -> ValueError:
        cell = text[row].as_py()
        whole = re.sub("[.,]", "", cell)
        return ValueError(
            f"{self.table.locate(row, name)}: {cell!r} could be {whole} or "
            f"{cell.replace(',', '.')}: give the decimal mark, --decimal . or --decimal ,"
        )


def _shared_unit(cells: list[str]) -> str | None:
    """The kg of 12 kg and 3.5 kg, if most of the cells end in it, and none in another unit."""
    filled = [cell for cell in cells if not is_missing(cell)]
    units = [found["unit"] for cell in filled if (found := _WITH_UNIT.fullmatch(cell))]
    return units[0] if len(set(units)) == 1 and 2 * len(units) > len(filled) else None


def _open_rows(text: pa.Array) -> np.ndarray:
    """The rows whose number depends on which mark is the decimal one."""
    either = pc.match_substring_regex(pc.utf8_trim_whitespace(text), _EITHER)
    return np.flatnonzero(_to_mask(either, nulls=False))


def _looks_grouped(text: pa.Array) -> bool:
    """Like 473 beside 8.076: every point has three digits after it, and some numbers have none.

    A program that writes three decimals writes 473.000, and one that drops zeros writes 8.07 too.
    """
    dotted = []
    bare = set()
    for start in range(0, min(len(text), SAMPLE_ROWS), 20):  # The first cells settle most columns.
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


def holds_numbers(column: pd.Series) -> bool:
    """Whether the column's own type is numeric, as in Parquet or a DataFrame."""
    if isinstance(column.dtype, pd.ArrowDtype):
        kind = column.dtype.pyarrow_dtype
        return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    types = pd.api.types
    return types.is_any_real_numeric_dtype(column.dtype) and not types.is_bool_dtype(column.dtype)


def as_text(column: pd.Series) -> pa.Array:
    """Any column as Arrow strings, null where a cell is absent."""
    if _holds_arrow_text(column):
        chunks = column.array.__arrow_array__()
        return chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    if column.dtype == object:
        absent = column.isna().to_numpy(bool)
        return pa.array(list(map(str, column)), _TEXT, mask=absent)
    cells = pa.array(column, from_pandas=True)
    kind = cells.type
    is_opaque = isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind)
    if is_opaque or pa.types.is_nested(kind) or pa.types.is_temporal(kind):
        values = cells.to_pylist() if isinstance(column.dtype, pd.ArrowDtype) else column
        return pa.array(list(map(str, values)), _TEXT, mask=column.isna().to_numpy(bool))
    text = pc.cast(cells, _TEXT)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def holds_any(text: pa.Array, characters: str) -> bool:
    """Whether any cell may hold one of these characters: one scan of the raw bytes."""
    data = text.buffers()[2]
    raw = data.to_pybytes() if data else b""
    return any(character.encode() in raw for character in characters)


def sample(rows: _Rows, most: int) -> _Rows:
    """At most about `most` evenly spaced rows of a Series or DataFrame."""
    return rows if len(rows) <= most else rows.iloc[:: len(rows) // most]


def _written_cells(column: pd.Series, most: int) -> pa.Array:
    """About `most` of the cells that are text, from all along a column."""
    if _holds_arrow_text(column):
        text = as_text(column)
        return text.take(np.arange(0, len(text), max(1, len(text) // most)))
    if column.dtype != object and not has_text_type(column):
        return pa.array([], _TEXT)
    cells = [cell for cell in sample(column, most) if isinstance(cell, str)]
    return pa.array(cells, _TEXT)


def _holds_arrow_text(column: pd.Series) -> bool:
    """As a text file's columns do."""
    return isinstance(column.dtype, pd.ArrowDtype) and column.dtype.pyarrow_dtype == _TEXT


def _holds_number_objects(column: pd.Series) -> bool:
    kinds = "floating", "integer", "mixed-integer-float"
    return column.dtype == object and pd.api.types.infer_dtype(column) in kinds


def _is_real(cell: object) -> bool:
    return isinstance(cell, float | int | Real | Decimal) and not isinstance(cell, bool)


def null_if_missing(text: pa.Array) -> pa.Array:
    """Trimmed cells, and null for each way of writing "no value"."""
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(MISSING, text.type)), None, text)


def _tidy(text: pa.Array) -> pa.Array:
    """Cells without currency signs, with a plain leading minus, and null if missing."""
    text = null_if_missing(text)
    unusual = pc.fill_null(pc.match_substring_regex(text, r"[^-+\d.,eE]|-$"), False)
    rewritten = pc.utf8_normalize(text.filter(unusual), "NFKC")
    if len(rewritten) == 0:
        return text
    for pattern, replacement in _REWRITES:
        rewritten = pc.replace_substring_regex(rewritten, pattern, replacement)
    return pc.replace_with_mask(text, unusual, rewritten)


def _shown_decimal(text: pa.Array) -> str | None:
    """The decimal mark under which more of the cells are numbers, if there is one."""
    point, comma = (
        pc.sum(pc.match_substring_regex(text, _NUMBER[mark]), min_count=0).as_py() for mark in ".,"
    )
    return None if point == comma else "." if point > comma else ","


def _to_floats(text: pa.Array) -> np.ndarray:
    return pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)


def _to_mask(flags: pa.Array, nulls: bool) -> np.ndarray:
    return pc.fill_null(flags, nulls).to_numpy(zero_copy_only=False)
