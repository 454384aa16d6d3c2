"""Deciding which columns are measurements, and why each of the others is not."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fuzzymoo.clustering.tables.parsing import NumberReader, Numbers, as_text, holds_numbers, sample
from fuzzymoo.clustering.tables.reading import empty_rows
from fuzzymoo.clustering.tables.table import Table, counted, list_some, name_words

Role = Literal["feature", "weights", "label", "id", "date", "text", "empty", "ignored", "result"]

# Patterns for a column's name, as lower-case words with single spaces.
_ID = re.compile(
    r"(.* )?(id|uid|uuid|guid|identifier|zip|zipcode|postcode|plz|phone|sku|isbn|ean|code|fips)"
    r"|id .*|unnamed \d+|index level \d+|(row|serial|phone|account) (no|nr|num|number)"
    r"|subject|participant|patient|respondent"
)
_ID_IF_DISTINCT = re.compile(
    r"(.* )?(no|nr|num|number|key|ref)|\w*id|index|idx|row|rownames|serial|sample|case|record"
    r"|obs|observation|customer|user|account|order|invoice|item|name|"
)
_LABEL = re.compile(
    r"(.* )?(label|class|target|truth|species|variety|cultivar|diagnosis|outcome"
    r"|category|group|cluster|segment|type)s?|class (no|nr|number)|y true|gt"
)
_DATE = re.compile(r"(.* )?(date|datetime|timestamp|time|day|dob|datum|at|on)|date .*")
_RESULT = re.compile(r"(new )*membership \d+")
_WRITTEN_DATE = r"^\s*(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d? \pL{3,9} \d{4}|\d\d?:\d\d)"


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    reason: str = ""


@dataclass(frozen=True)
class Selection:
    """What was made of each column, and the numbers in those that are used."""

    columns: tuple[Column, ...]
    features: list[str]
    values: np.ndarray  # (rows, features), NaN for an empty cell
    weights: np.ndarray | None = None
    truth: str | None = None  # the column of known classes
    notes: Sequence[str] = ()


def select_columns(
    table: Table,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    weights: str | None = None,
    truth: str | None = None,
) -> Selection:
    """Give each column a role: the one asked for, or else the one its name and cells suggest."""
    asked = _asked_roles(table, columns, ignore, weights, truth)
    reader, decided, features = NumberReader(table), [], []
    for name in table.names:
        numbers = None
        if name in asked:
            column = asked[name]
        elif columns:
            column = Column(name, "ignored", "not among the columns asked for")
        else:
            column, numbers = _guess(table, reader, name)
        if column.role == "feature":
            features.append(_checked_values(table, name, numbers or reader.read(name)))
            if np.isnan(features[-1]).all():
                raise ValueError(f"the column {name!r} has no numbers")
        decided.append(column)
    if not features:
        others = list_some([f"{column.name} ({column.reason})" for column in decided], 8)
        raise ValueError(
            f"{table.path or 'the table'} has no column of measurements: {others}. "
            "--columns names the ones to cluster"
        )
    labels = [column.name for column in decided if column.role == "label"]
    return Selection(
        tuple(decided),
        [column.name for column in decided if column.role == "feature"],
        np.array(features).T,
        None if weights is None else _read_weights(table, reader, table.find(weights)),
        table.find(truth) if truth is not None else labels[0] if len(labels) == 1 else None,
        reader.notes,
    )


def match_columns(table: Table, wanted: Sequence[str]) -> Selection:
    """A model's columns, in the model's order, wherever they are in the table."""
    reader, names = NumberReader(table), [table.find(name) for name in wanted]
    used = set(names)
    if len(used) < len(names):
        raise ValueError(f"the model needs {list_some(wanted)}, each as a column of its own")
    columns = tuple(
        Column(name, "feature") if name in used else Column(name, "ignored", "not in the model")
        for name in table.names
    )
    values = np.array([_checked_values(table, name, reader.read(name)) for name in names]).T
    return Selection(columns, names, values, notes=reader.notes)


def _checked_values(table: Table, name: str, numbers: Numbers) -> np.ndarray:
    """The column's numbers, or an error that names the first cell that isn't a finite number."""
    bad = np.union1d(numbers.typos, np.flatnonzero(np.isinf(numbers.values)))
    if len(bad) == 0:
        return numbers.values
    cell = str(table.cells[name].iloc[bad[0]])[:40]
    fault = "infinite" if np.isinf(numbers.values[bad[0]]) else "not a number"
    rows = list_some([str(number) for number in table.row_numbers[bad[1:]]], 5)
    more = f" (also in row{'s' if len(bad) > 2 else ''} {rows})" if rows else ""
    header = ". If this row is the header, give --header" if bad[0] == 0 and table.path else ""
    raise ValueError(
        f"{table.locate(bad[0], name)}: {cell!r} is {fault}{more}. "
        f"Correct or empty the cell, or fit without the column (--ignore){header}"
    )


def _asked_roles(
    table: Table,
    columns: Iterable[str],
    ignore: Iterable[str],
    weights: str | None,
    truth: str | None,
) -> dict[str, Column]:
    requests: list[tuple[str, Iterable[str | None], Role, str]] = [
        ("columns", columns, "feature", ""),
        ("ignore", ignore, "ignored", "ignored, as asked"),
        ("weights", [weights], "weights", "the rows' weights"),
        ("truth", [truth], "label", "known classes"),
    ]
    asked: dict[str, Column] = {}
    options: dict[str, str] = {}
    for option, names, role, reason in requests:
        for name in (table.find(name) for name in names if name is not None):
            if options.setdefault(name, option) not in (option, "ignore"):
                raise ValueError(f"the column {name!r} is in both {options[name]} and {option}")
            asked[name] = Column(name, role, reason)
    return asked


def _read_weights(table: Table, reader: NumberReader, name: str) -> np.ndarray:
    weights = _checked_values(table, name, reader.read(name))
    bad = np.setdiff1d(np.flatnonzero(~(weights >= 0)), empty_rows(table))
    if len(bad):
        raise ValueError(f"{table.locate(bad[0], name)}: a weight must be a number, 0 or more")
    if not (weights > 0).any():
        raise ValueError(f"the weights in the column {name!r} are all 0")
    return np.nan_to_num(weights)


def _guess(table: Table, reader: NumberReader, name: str) -> tuple[Column, Numbers | None]:
    cells = table.cells[name]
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
    return column or _by_values(name, numbers, table) or Column(name, "feature"), numbers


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
    if _ID_IF_DISTINCT.fullmatch(words) and len(numbers.distinct) == len(values):
        return Column(name, "id", "an id")
    return None


def _are_dates(values: np.ndarray, words: str) -> bool:
    """Unix times or 20240131 under any name of time; a spreadsheet's day numbers under `date`."""
    low, high = values.min(), values.max()
    return bool(low >= 5e8 or 19e6 <= low <= high <= 21e6 or ("dat" in words and low >= 10_000))


def _mixed(name: str, numbers: Numbers, table: Table) -> Column | None:
    """Text with some numbers in it, such as ticket codes. Numbers with some text are an error."""
    n_numbers, n_words = len(numbers.present), len(numbers.typos)
    if n_words <= max(1, n_numbers / 10):
        return None
    words = table.cells[name].iloc[numbers.typos]
    if n_words <= n_numbers and words.nunique() <= 10:
        return None
    first = f"{str(words.iloc[0])[:20]!r} in row {table.row_numbers[numbers.typos[0]]}"
    return Column(name, "text", f"text such as {first}, with {counted(n_numbers, 'number')}")


def _by_values(name: str, numbers: Numbers, table: Table) -> Column | None:
    if not numbers.whole:
        return None
    cells, values, names = table.cells[name], numbers.present, table.cells.columns
    if not holds_numbers(cells):
        padded = pc.match_substring_regex(as_text(cells), r"^\s*0\d+\s*$")
        if pc.any(padded).as_py():
            return Column(name, "id", "a code with leading zeros")
    if len(names) == 1 or (name in ("x", "y") and "x" in names and "y" in names):
        return None
    if len(values) >= 10 and len(numbers.distinct) == len(values):
        span, steps = np.ptp(values) + 1, np.diff(values)
        rising = name == names[0] and len(values) >= 20 and (steps > 0).all()
        if span == len(values) or (rising and (span <= 5 * len(values) or np.ptp(steps) == 0)):
            return Column(name, "id", "numbers the rows")
        if values.min() >= 1e8 and values.max() < 10 * values.min() and name == names[0]:
            return Column(name, "id", "long distinct numbers, like ids")
    if name in (names[0], names[-1]) and _are_unnamed_classes(name, numbers, table):
        return Column(name, "label", "looks like known classes")
    return None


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
