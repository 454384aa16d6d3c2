"""Telling measurements from ids, dates, classes and text, by a column's name and its cells."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fuzzymoo.common.wording import counted
from fuzzymoo.tables.io.parsing import NumberReader, Numbers, as_text, holds_numbers, sample
from fuzzymoo.tables.io.table import Table, name_words

Role = Literal["feature", "weights", "label", "id", "date", "text", "empty", "ignored", "result"]

# Patterns for a column's name, as lower-case words with single spaces.
_ID = re.compile(
    r"(.* )?(id|uid|uuid|guid|identifier|zip|zipcode|postcode|plz|phone|sku|isbn|ean|code|fips)"
    r"|id .*|unnamed \d+|index level \d+|(row|serial|phone|account) (no|nr|num|number)"
    r"|subject|participant|patient|respondent"
)
_ID_IF_DISTINCT = re.compile(
    r"(.* )?(no|nr|num|number|key|ref|reference)|(nº|num[eé]ro|c[oó]digo)( .*)?"
    r"|(?!(pa|ac|lip|liqu|sol|flu|b)id$)\w*(id|nr|nummer)"
    r"|index|idx|row|rownames|serial|sample|case|record|obs|observation|customer|client|user|member"
    r"|employee|student|account|order|invoice|ticket|transaction|item|product|barcode|name|"
)
_LABEL = re.compile(
    r"(.* )?(label|class|target|truth|species|variety|cultivar|diagnosis|outcome"
    r"|category|group|cluster|segment|type)s?|class (no|nr|number)|y true|gt"
)
_DATE = re.compile(
    r"(.* )?(date|datetime|timestamp|time|ts|epoch|day|dob|datum|at|on|created|updated|modified)"
    r"|(date|timestamp) .*"
)
_RESULT = re.compile(r"(new )*membership \d+")
_WRITTEN_DATE = r"^\s*(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d? \pL{3,9} \d{4}|\d\d?:\d\d)"


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    reason: str = ""


def guess_role(table: Table, reader: NumberReader, name: str) -> tuple[Column, Numbers | None]:
    cells = table.columns[name]
    words = " ".join(name_words(name))
    if _RESULT.fullmatch(words):
        return Column(name, "result", "from an earlier clustering"), None
    if isinstance(cells.dtype, pd.CategoricalDtype) or reader.is_text(name):
        return _text_column(name, words, cells), None
    numbers = reader.read(name)
    if len(numbers.present) == 0 and len(numbers.typos) == 0:
        return Column(name, "empty", "empty"), None
    if len(numbers.present) == 0:
        return _text_column(name, words, cells), None
    column = _by_name(name, words, numbers, table) or _mixed(name, numbers, table)
    return column or _by_values(name, numbers, table, reader) or Column(name, "feature"), numbers


def _text_column(name: str, words: str, cells: pd.Series) -> Column:
    if _LABEL.fullmatch(words):
        return Column(name, "label", "known classes")
    dates = pc.mean(pc.match_substring_regex(as_text(sample(cells, 100)), _WRITTEN_DATE)).as_py()
    if (dates or 0) > 0.5:
        return Column(name, "date", "dates")
    return Column(name, "id", "an id") if _ID.fullmatch(words) else Column(name, "text", "text")


def _by_name(name: str, words: str, numbers: Numbers, table: Table) -> Column | None:
    """A name counts only where the values agree: `ID` may be an inner diameter."""
    values = numbers.present
    is_year = words == "year" and numbers.whole and values.min() >= 1000 and values.max() <= 2200
    if is_year or (_DATE.fullmatch(words) and _are_dates(values, words)):
        return Column(name, "date", "dates")
    if not numbers.whole:
        return None
    # Beside an x, a y is a coordinate. Beside x1 and x2 it may be the class.
    is_y = words == "y" and not {"x", "X"} & set(table.names) and _are_class_codes(numbers)
    named_label = _LABEL.fullmatch(words.removesuffix(" id"))
    if is_y or (named_label and len(numbers.distinct) <= max(10, len(values) / 2)):
        return Column(name, "label", "known classes")
    if _ID.fullmatch(words):
        return Column(name, "id", "an id")
    if name == table.names[0] and _lacks_first_heading(table):
        return Column(name, "id", "numbers the rows")
    if _ID_IF_DISTINCT.fullmatch(words) and len(numbers.distinct) == len(values):
        return Column(name, "id", "an id")
    return None


def _lacks_first_heading(table: Table) -> bool:
    """As where pandas or R wrote its index, which sampling and sorting leave in any order."""
    return [bool(heading.strip()) for heading in (table.header or ())[:2]] == [False, True]


def _are_dates(values: np.ndarray, words: str) -> bool:
    """Unix times, 20240131, or a spreadsheet's day numbers: from 1982 to 2064 unless `date`."""
    low, high = values.min(), values.max()
    is_day = low >= 10_000 if "dat" in words else "time" not in words and 3e4 <= low <= high <= 6e4
    return bool(low >= 5e8 or 19e6 <= low <= high <= 21e6 or is_day)


def _spell_dates(values: np.ndarray) -> bool:
    """Whether all are like 20240131, which one number in 27 is by chance."""
    if len(values) < 10 or not 19e6 <= values.min() <= values.max() <= 21e6:
        return False
    months, days = np.divmod(values % 10_000, 100)
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def _mixed(name: str, numbers: Numbers, table: Table) -> Column | None:
    """Text with some numbers in it, such as ticket codes. Numbers with some text are an error."""
    n_numbers = len(numbers.present) + numbers.n_censored
    n_words = len(numbers.typos) - numbers.n_censored
    if n_words <= max(1, n_numbers / 10):
        return None
    words = table.columns[name].iloc[numbers.typos]
    if n_words <= n_numbers and words.nunique() <= 10:
        return None
    first = f"{str(words.iloc[0])[:20]!r} in row {table.row_numbers[numbers.typos[0]]}"
    return Column(name, "text", f"text such as {first}, with {counted(n_numbers, 'number')}")


def _by_values(name: str, numbers: Numbers, table: Table, reader: NumberReader) -> Column | None:
    if not numbers.whole:
        return None
    cells, values, names = table.columns[name], numbers.present, table.cells.columns
    if not holds_numbers(cells):
        padded = pc.match_substring_regex(as_text(cells), r"^\s*0\d+\s*$")
        if pc.any(padded).as_py():
            return Column(name, "id", "a code with leading zeros")
    if _spell_dates(values):
        return Column(name, "date", "dates")
    if len(names) == 1 or (name in ("x", "y") and "x" in names and "y" in names):
        return None
    if len(values) >= 10 and len(numbers.distinct) == len(values):
        if _number_the_rows(values, name == names[0]):
            return Column(name, "id", "numbers the rows")
        if name == names[0] and _are_drawn_like_ids(values, reader.read(names[1])):
            return Column(name, "id", "distinct numbers of one length, like ids")
    if name in (names[0], names[-1]) and _are_unnamed_classes(name, numbers, table):
        return Column(name, "label", "looks like known classes")
    return None


def _number_the_rows(distinct: np.ndarray, is_first: bool) -> bool:
    """A run of numbers in any order, or a rising one from which some rows were removed."""
    n, span, steps = len(distinct), np.ptp(distinct) + 1, np.diff(distinct)
    rising = n >= (20 if is_first else 50) and (steps > 0).all()
    return bool(span == n or (rising and (span <= 5 * n or (is_first and np.ptp(steps) == 0))))


def _are_drawn_like_ids(distinct: np.ndarray, beside: Numbers) -> bool:
    """Very long, or spread evenly with no like column beside them, as a coordinate would have."""
    n, low, high = len(distinct), distinct.min(), distinct.max()
    if low < 1000 or len(str(int(low))) != len(str(int(high))):
        return False
    if low >= 1e8:
        return True
    spread = np.ptp(beside.present) if len(beside.present) and beside.whole else 0
    if n < 200 or 1 / 4 < spread / (high - low) < 4:
        return False
    places = (np.sort(distinct) - low) / (high - low)
    # Kolmogorov's test at 1%. Groups of measurements can pass it, but have gaps or thin tails.
    is_even = np.abs(places - np.linspace(0, 1, n)).max() < 1.63 / np.sqrt(n)
    has_gap = np.diff(places).max() > np.log(100 * n) / n
    has_tails = np.mean(np.abs(places - 0.5) > 0.45) < 0.1 - 0.4 / np.sqrt(n)
    return bool(is_even and not has_gap and not has_tails)


def _are_class_codes(numbers: Numbers) -> bool:
    """0, 1, 2 or 1, 2, 3, each on several rows."""
    codes = numbers.distinct
    consecutive = codes.min() in (-1, 0, 1) and np.ptp(codes) + 1 == len(codes)
    return bool(consecutive and 2 <= len(codes) <= min(100, len(numbers.present) / 5))


def _are_unnamed_classes(name: str, numbers: Numbers, table: Table) -> bool:
    """Benchmark files have no header, and class codes beside columns of finer measurements."""
    if table.header is not None or not _are_class_codes(numbers):
        return False
    in_runs = np.count_nonzero(np.diff(numbers.present)) + 1 == len(numbers.distinct)
    others = sample(table.cells.drop(columns=name), 1000).nunique()
    return bool(in_runs or (name == table.names[-1] and others.min() > 3 * len(numbers.distinct)))
