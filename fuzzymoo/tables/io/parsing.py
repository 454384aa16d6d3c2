"""Reading a table's columns as numbers."""

import re
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzymoo.tables.io.cells import (
    TEXT,
    as_text,
    holds_any,
    holds_numbers,
    matches,
    sample,
    written_cells,
)
from fuzzymoo.tables.io.notation import (
    BEYOND,
    CENSORED,
    NUMBER,
    UNDETECTED,
    are_clock_times,
    clock_seconds,
    looks_grouped,
    looks_like_number,
    null_if_missing,
    open_rows,
    shared_unit,
    shown_decimal,
    tidy,
)
from fuzzymoo.tables.io.table import Table

# Chosen, to bound the time.
_SAMPLE_ROWS = 1000
_BLOCK_COLUMNS = 100
_FEWEST_WORDS = 200  # In a sample with fewer, the rest may well be numbers.

CLOCK_UNIT = "seconds"
_USUAL_MISSING = pa.array(["", "NA"], TEXT)
_NULL = pa.scalar(None, TEXT)
_NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    values: np.ndarray  # NaN where a cell is missing or a typo
    typos: np.ndarray  # the rows whose cell is neither a number nor missing
    censored: np.ndarray = field(default_factory=_NO_ROWS.copy)  # the typos that are like <1.76
    has_limits: bool = False  # whether such cells were read as numbers
    unit: str | None = None  # if the cells have one

    @cached_property
    def present(self) -> np.ndarray:
        missing = np.isnan(self.values)
        return self.values[~missing] if missing.any() else self.values

    @cached_property
    def whole(self) -> bool:
        head = self.present[:_SAMPLE_ROWS]  # settles most columns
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
        text = as_text(sample(column, _SAMPLE_ROWS))
        if looks_like_number(text[0].as_py() or ""):  # It settles most columns.
            return False
        cells = pc.unique(text).drop_null().to_pylist()
        if any(map(looks_like_number, cells)) or shared_unit(cells) or are_clock_times(cells):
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
        written = [written_cells(column, most) for column in columns if not holds_numbers(column)]
        return shown_decimal(tidy(pa.concat_arrays(written))) if written else None

    @cached_property
    def _plain_columns(self) -> dict[str, np.ndarray]:
        """The plain columns of a wide text file, read many at a time since each call is costly."""
        names = self.table.names
        n_rows = len(self.table.cells)
        if not self.table.dialect or len(names) < _BLOCK_COLUMNS or n_rows > 10 * _SAMPLE_ROWS:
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
        if (
            self.table.decimal is None
            and looks_grouped(text[:_SAMPLE_ROWS])
            and self.decimal != ","
        ):
            raise self._ambiguous(text, open_rows(text)[0], name)

    def _parse(self, text: pa.Array, name: str) -> Numbers:
        self._refuse_grouped(text, name)
        values = self._parse_plain(text)
        if values is not None:
            return Numbers(values, _NO_ROWS)
        cells = as_text(sample(self.table.columns[name], _SAMPLE_ROWS)).drop_null().to_pylist()
        if are_clock_times(cells):
            seconds = clock_seconds(text)
            is_filled = null_if_missing(text).is_valid().to_numpy(zero_copy_only=False)
            typos = np.flatnonzero(is_filled & np.isnan(seconds))
            return Numbers(seconds, typos, unit=CLOCK_UNIT)
        unit = shared_unit(cells)
        if unit:
            text = pc.replace_substring_regex(text, rf"\s*\Q{unit}\E\s*$", "")
        censored = matches(text, CENSORED)
        if censored.any():
            return replace(self._parse_censored(text, censored, name), unit=unit)
        return replace(self._parse_written(text, name), unit=unit)

    def _parse_censored(self, text: pa.Array, censored: np.ndarray, name: str) -> Numbers:
        """A cell such as n.d. gives no limit, and takes the column's least positive number."""
        undetected = matches(text, UNDETECTED)
        limits = pc.if_else(censored, pc.replace_substring_regex(text, BEYOND, ""), text)
        numbers = self._parse_written(pc.if_else(undetected, _NULL, limits), name)
        reading = self.table.censored
        values = np.where(censored, np.nan, numbers.values)
        if reading is None:
            typos = np.union1d(numbers.typos, np.flatnonzero(censored))
            return Numbers(values, typos, np.flatnonzero(censored))
        if reading != "empty":
            least = np.fmin.reduce(numbers.values, where=numbers.values > 0, initial=np.nan)
            values = np.where(undetected, least, numbers.values)
        if reading == "half":
            values[undetected | matches(text, r"^\s*[<≤]")] /= 2
        return Numbers(values, numbers.typos, has_limits=True)

    def _parse_written(self, text: pa.Array, name: str) -> Numbers:
        text = tidy(text)
        decimal = self._decimal_of(text, name)
        valid = matches(text, NUMBER[decimal], nulls=True)
        digits = pc.if_else(valid, text, None)
        for mark in {".", ",", " ", "'"} - {decimal}:
            digits = pc.replace_substring(digits, mark, "")
        values = _to_floats(pc.replace_substring(digits, decimal, "."))
        return Numbers(values, np.flatnonzero(~valid))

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
        return self.table.decimal or shown_decimal(text[:_SAMPLE_ROWS]) or self.decimal

    def _decimal_of(self, text: pa.Array, name: str) -> str:
        if decimal := self.table.decimal or shown_decimal(text):
            return decimal
        unsettled = open_rows(text)
        if len(unsettled) == 0:
            return "."
        return self.decimal or self._usual_decimal(text, unsettled, name)

    def _usual_decimal(self, text: pa.Array, unsettled: np.ndarray, name: str) -> str:
        """Nothing in the table settles 1,234 or 1.234: follow the file's kind, or ask."""
        cell = text[unsettled[0]].as_py()
        mark = cell[-4]
        separator = self.table.dialect.separator if self.table.dialect else None
        if separator == "," or (separator != ";" and mark == "."):
            return "."
        if separator == ";" and len(unsettled) == len(text) - text.null_count:
            self.notes.append(f"Took the mark in {name}'s {cell} as decimal (see --decimal).")
            return mark
        raise self._ambiguous(text, unsettled[0], name)

    def _ambiguous(self, text: pa.Array, row: int, name: str) -> ValueError:
        cell = text[row].as_py()
        whole = re.sub("[.,]", "", cell)
        return ValueError(
            f"{self.table.locate(row, name)}: {cell!r} could be {whole} or "
            f"{cell.replace(',', '.')}: give the decimal mark, --decimal . or --decimal ,"
        )


def _holds_number_objects(column: pd.Series) -> bool:
    kinds = "floating", "integer", "mixed-integer-float"
    return column.dtype == object and pd.api.types.infer_dtype(column) in kinds


def _is_real(cell: object) -> bool:
    return isinstance(cell, float | int | Real | Decimal) and not isinstance(cell, bool)


def _to_floats(text: pa.Array) -> np.ndarray:
    return pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)
