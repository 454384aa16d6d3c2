"""Telling measurements from ids, dates, classes and text.

A name alone never decides: it only says what to look for in the values. Nor does a column's
place in the table. An id that is missed stays a feature, to which the default method gives no
weight.
"""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzymoo.common.wording import counted
from fuzzymoo.tables.io.cells import as_text, holds_numbers, sample
from fuzzymoo.tables.io.parsing import CLOCK_UNIT, NumberReader, Numbers
from fuzzymoo.tables.io.table import Table
from fuzzymoo.tables.names import name_words

Role = Literal["feature", "weights", "label", "id", "date", "text", "empty", "ignored", "result"]

_ID_WORDS = {"id", "uid", "uuid", "identifier"}
_PERSON_WORDS = {"subject", "participant", "respondent"}  # as a whole name: not score_subject
_SERIAL_WORDS = {"no", "nr", "key"}
_CODE_WORDS = {"code", "zip", "postcode", "phone", "sku"}
_CLASS_WORDS = {"label", "class", "target", "truth", "species", "variety", "diagnosis", "outcome"}
_GROUP_WORDS = {"labels", "cluster", "segment", "group", "category", "type"}
_DATE_WORDS = {"date", "datetime", "timestamp", "time", "day", "created", "updated"}
# What follows one of these only qualifies the name: lines_of_code is about lines.
_PREPOSITIONS = {"of", "per", "at", "to", "in", "by", "on", "since", "for"}
_RESULT = re.compile(r"(new )*membership \d+")
_WRITTEN_DATE = re.compile(r"\s*(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d? \w{3,9} \d{4}|\d\d?:\d\d)")
_MARKED_NUMBER = re.compile(r"(\D{0,7}[\W_])?\d+[.,]\d+\D{0,8}$")  # 9.86 g, 0.5*, <LOD (0.2)
_LABELLED_STEP = re.compile(r"\s*(\d\d?)( ?[-=:(\N{EN DASH}] ?| )[^\W\d]{3}")
_MOST_STEPS = 11  # from 0 to 10

_UNIX_SECONDS = (5e8, 2.2e9)  # 1985 to 2039
_SHEET_DAYS = (3e4, 6e4)  # 1982 to 2064


@dataclass(frozen=True)
class Column:
    """What was made of one column, and why if it is left out."""

    name: str
    role: Role
    reason: str = ""


def guess_role(table: Table, reader: NumberReader, name: str) -> tuple[Column, Numbers | None]:
    """A column's role, and its numbers if it holds any."""
    cells = table.columns[name]
    words = name_words(name)
    if isinstance(cells.dtype, pd.CategoricalDtype) or reader.is_text(name):
        return _text_column(name, words, cells), None
    numbers = reader.read(name)
    if len(numbers.present) == 0 and len(numbers.typos) == 0:
        return Column(name, "empty", "empty"), None
    if len(numbers.present) == 0:
        return _text_column(name, words, cells), None
    if numbers.unit == CLOCK_UNIT and not _are_durations(words, numbers):
        return Column(name, "date", "times of day"), numbers
    if numbers.unit and len(numbers.typos):  # Like placebo among doses: it is no typo.
        is_category = len(numbers.distinct) <= _MOST_STEPS
        reason = _text_such_as(name, numbers.typos[0], table)
        return Column(name, "text", reason), None if is_category else numbers
    if _are_labelled_steps(cells, numbers):
        return Column(name, "text", "text"), None
    if mixed := _mixed(name, numbers, table):
        return mixed, None
    column = _by_name_and_values(name, words, numbers, table) or _by_values(name, numbers, table)
    return column or Column(name, "feature"), numbers


def _subject(words: list[str]) -> str:
    """The word that says what a column holds: the last, or the last before a preposition."""
    end = next((at for at, word in enumerate(words) if at and word in _PREPOSITIONS), len(words))
    return words[end - 1] if words else ""


def _text_column(name: str, words: list[str], cells: pd.Series) -> Column:
    subject = _subject(words)
    text = _sampled_text(cells)
    is_distinct = 2 * len(set(text)) > len(text)
    # `ring type` and `age group` are as likely to describe a row as to classify it.
    is_class = subject in _CLASS_WORDS or (subject in _GROUP_WORDS and len(words) == 1)
    if is_class and (len(text) < 10 or not is_distinct):
        return Column(name, "label", "known classes")
    if _most_match(text, _WRITTEN_DATE):
        return Column(name, "date", "dates")
    id_words = _ID_WORDS | _PERSON_WORDS | _SERIAL_WORDS | _CODE_WORDS | {"number"}
    if is_distinct and subject in id_words:
        return Column(name, "id", "an id")
    if is_distinct and _most_match(text, _MARKED_NUMBER):
        return Column(name, "text", f"text such as {next(filter(None, text))[:20]!r}")
    return Column(name, "text", "text")


def _are_durations(words: list[str], numbers: Numbers) -> bool:
    """Nothing happens at 25 o'clock. What happens just after midnight also happens before it."""
    hours = numbers.present / 3600
    are_short = hours.max() < 12 and np.mean((hours > 0) & (hours < 1)) > 0.25  # Chosen.
    return "duration" in words or hours.max() > 24 or are_short


def _are_labelled_steps(cells: pd.Series, numbers: Numbers) -> bool:
    """Like 1 - Not at all, 2, 3, 4, 5 - Very much."""
    if len(numbers.typos) == 0 or not numbers.whole or len(numbers.distinct) > _MOST_STEPS:
        return False
    steps = [_LABELLED_STEP.match(str(cell)) for cell in cells.iloc[numbers.typos].unique()]
    return all(step and int(step[1]) not in numbers.distinct for step in steps)


def _mixed(name: str, numbers: Numbers, table: Table) -> Column | None:
    """Text with some numbers in it, such as ticket codes. Numbers with some text are an error."""
    if len(numbers.typos) == 0:
        return None
    n_numbers = len(numbers.present) + len(numbers.censored)
    rows = np.setdiff1d(numbers.typos, numbers.censored)
    if len(rows) <= max(1, n_numbers / 10):
        return None
    words = table.columns[name].iloc[rows]
    if words.nunique() <= 10 and (len(rows) <= n_numbers or not numbers.whole):
        return None
    has_limits = len(numbers.censored) and (len(rows) <= n_numbers or not numbers.whole)
    if has_limits or _most_match(_sampled_text(words), _MARKED_NUMBER):
        return None
    reason = f"{_text_such_as(name, rows[0], table)}, with {counted(n_numbers, 'number')}"
    return Column(name, "text", reason)


def _text_such_as(name: str, row: int, table: Table) -> str:
    cell = str(table.columns[name].iloc[row])
    return f"text such as {cell[:20]!r} in row {table.row_numbers[row]}"


def _sampled_text(cells: pd.Series) -> list[str]:
    return as_text(sample(cells, 100)).drop_null().to_pylist()


def _most_match(text: list[str], pattern: re.Pattern[str]) -> bool:
    """By Python, which keeps a compiled pattern. Arrow would compile it again for each column."""
    return 2 * sum(bool(pattern.match(cell)) for cell in text) > len(text)


def _by_name_and_values(
    name: str, words: list[str], numbers: Numbers, table: Table
) -> Column | None:
    values = numbers.present
    if _RESULT.fullmatch(" ".join(words)) and 0 <= values.min() <= values.max() <= 1:
        return Column(name, "result", "from an earlier clustering")
    if _are_named_dates(words, numbers):
        return Column(name, "date", "dates")
    if not numbers.whole:
        return None
    if _are_named_classes(words, numbers, table):
        return Column(name, "label", "known classes")
    if _are_named_ids(words, numbers):
        return Column(name, "id", "an id")
    if _is_saved_index(name, words, table) and _are_distinct(numbers) and len(values) > 2:
        return Column(name, "id", "numbers the rows")
    return None


def _are_named_ids(words: list[str], numbers: Numbers) -> bool:
    """The more surely the name means an id, the less the values have to show."""
    subject = _subject(words)
    values = numbers.present
    if subject in _ID_WORDS or (subject in _PERSON_WORDS and len(words) == 1):
        return _are_distinct(numbers) or _are_long_codes(values) or _are_counted_off(numbers)
    if words[:1] == ["id"]:
        return _are_distinct(numbers) or _are_long_codes(values)
    if _PREPOSITIONS.intersection(words):
        return False
    if subject in _CODE_WORDS:
        return _are_long_codes(values) or _never_tie(numbers)
    if subject in _SERIAL_WORDS:
        return (_are_long_codes(values) and _are_distinct(numbers)) or _never_tie(numbers)
    return subject.endswith(("id", "nr", "number", "nummer", "index")) and _never_tie(numbers)


def _are_named_dates(words: list[str], numbers: Numbers) -> bool:
    """Years, Unix times in seconds or finer, or a spreadsheet's day numbers."""
    subject = _subject(words)
    if subject not in _DATE_WORDS and words != ["year"]:
        return False
    low = numbers.present.min()
    high = numbers.present.max()
    if subject == "year":
        return bool(numbers.whole and 1000 <= low <= high <= 2200)
    first, last = _UNIX_SECONDS
    if any(first * unit <= low <= high <= last * unit for unit in (1, 1e3, 1e6, 1e9)):
        return True
    first, last = _SHEET_DAYS
    is_date = "date" in subject or (words == ["day"] and numbers.whole)
    return bool(is_date and first <= low <= high <= last) or _spell_dates(numbers.present)


def _are_named_classes(words: list[str], numbers: Numbers, table: Table) -> bool:
    if words == ["y"]:  # Beside an x, it is a coordinate. Beside x1 and x2 it may be the class.
        return not {"x", "X"} & set(table.names) and _are_class_codes(numbers)
    words = [word for word in words if word not in ("id", "no", "true", "new")]
    # Small numbers under n_species or sales_target are as likely to be counts.
    is_only_class = words and {*words} <= _CLASS_WORDS | _GROUP_WORDS
    if not (is_only_class or _subject(words) in ("label", "class", "truth")):
        return False
    codes = numbers.distinct
    if len(codes) <= 10 and 2 * len(codes) <= len(numbers.present) and np.abs(codes).max() <= 10:
        return True
    return len(words) == 1 and 2 * len(codes) <= len(numbers.present) and _are_counted_off(numbers)


def _is_saved_index(name: str, words: list[str], table: Table) -> bool:
    """As pandas and R write a frame's index, which sampling and sorting leave in any order."""
    if words[:1] == ["unnamed"] or words[:2] == ["index", "level"] or words == ["rownames"]:
        return True
    return name == table.only_unnamed_column


def _are_distinct(numbers: Numbers) -> bool:
    values = numbers.present
    return bool((values[1:] > values[:-1]).all()) or len(numbers.distinct) == len(values)


def _never_tie(numbers: Numbers) -> bool:
    """Whether all differ, where measurements in so short a range would surely repeat."""
    n = len(numbers.present)
    span = np.ptp(numbers.present) + 1
    expected_ties = n * (n - 1) / (2 * span)
    return _are_distinct(numbers) and (span == n or expected_ties > 7)  # e^-7 is 1 in 1,000.


def _are_long_codes(values: np.ndarray) -> bool:
    """Of four digits or more, and all of one length but for a lost leading zero."""
    lengths = np.floor(np.log10(np.maximum(values, 1))) + 1
    return bool(lengths.min() >= 4 and np.mean(lengths == lengths.max()) >= 0.9)


def _are_counted_off(numbers: Numbers) -> bool:
    """From 0 or 1 upwards, with few left out."""
    codes = numbers.distinct
    return bool(codes.min() in (-1, 0, 1) and len(codes) >= 0.75 * (np.ptp(codes) + 1))


def _by_values(name: str, numbers: Numbers, table: Table) -> Column | None:
    if not numbers.whole:
        return None
    cells = table.columns[name]
    if not holds_numbers(cells) and _has_leading_zeros(as_text(cells)):
        return Column(name, "id", "a code with leading zeros")
    if len(numbers.present) >= 10 and _spell_dates(numbers.present):
        return Column(name, "date", "dates")
    if len(table.names) == 1 or (name in ("x", "y") and {"x", "y"} <= table.columns.keys()):
        return None
    if _number_the_rows(numbers):
        return Column(name, "id", "numbers the rows")
    if table.header is None and _are_unnamed_classes(name, numbers, table):
        return Column(name, "label", "looks like known classes")
    return None


def _has_leading_zeros(text: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, r"^\s*0\d+\s*$")).as_py())


def _spell_dates(values: np.ndarray) -> bool:
    """Whether all are like 20240131, which one number in 27 is by chance."""
    if not 19e6 <= values.min() <= values.max() <= 21e6:
        return False
    months, days = np.divmod(values % 10_000, 100)
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def _number_the_rows(numbers: Numbers) -> bool:
    """A run of numbers in any order, or one from 1 upwards from which some rows were removed."""
    values = numbers.present
    n = len(values)
    span = np.ptp(values) + 1
    if n < 10 or not n <= span <= 5 * n or not _are_distinct(numbers):
        return False
    starts_at_one = 0 <= values.min() <= 3 * span / n
    return bool(span == n or (starts_at_one and n >= 20 and (np.diff(values) > 0).all()))


def _are_class_codes(numbers: Numbers) -> bool:
    """0, 1, 2 or 1, 2, 3, each on several rows."""
    codes = numbers.distinct
    consecutive = codes.min() in (-1, 0, 1) and np.ptp(codes) + 1 == len(codes)
    return bool(consecutive and 2 <= len(codes) <= min(100, len(numbers.present) / 5))


def _are_unnamed_classes(name: str, numbers: Numbers, table: Table) -> bool:
    """Benchmark files have no header, and class codes in runs or beside finer measurements."""
    if not _are_class_codes(numbers):
        return False
    n_codes = len(numbers.distinct)
    if np.count_nonzero(np.diff(numbers.present)) + 1 == n_codes and len(numbers.present) >= 20:
        return True
    others = (sample(cells, 1000) for other, cells in table.columns.items() if other != name)
    return all(cells.nunique() > 3 * n_codes for cells in others)
