"""Selecting the columns to cluster, and reading their numbers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fuzzymoo.common.wording import counted, list_some
from fuzzymoo.tables.columns.categories import (
    find_categories,
    has_few_levels,
    level_numbers,
    questionnaire,
)
from fuzzymoo.tables.columns.distances import FEWEST_ITEMS, as_distances
from fuzzymoo.tables.columns.missing_codes import MissingCodes, MissingSpec, find_codes
from fuzzymoo.tables.columns.preparation import Categories
from fuzzymoo.tables.columns.roles import Column, Role, guess_role
from fuzzymoo.tables.io.notation import CENSORED
from fuzzymoo.tables.io.parsing import NumberReader, Numbers
from fuzzymoo.tables.io.table import Table

# Chosen, to keep the summary and the time short.
_MOST_NOTES = 5
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Selection:
    """What was made of each column, and the numbers in those that are used."""

    columns: tuple[Column, ...]
    features: list[str]
    values: np.ndarray  # (rows, features): NaN for an empty cell, and a category's level from 1
    weights: np.ndarray | None = None
    truth: str | None = None  # the column of known classes
    notes: Sequence[str] = ()
    missing: MissingCodes = field(default_factory=MissingCodes)
    categories: Mapping[str, Categories] = field(default_factory=dict)
    is_distances: bool = False
    units: Mapping[str, str] = field(default_factory=dict)  # of columns with cells like 12 kg


def select_columns(
    table: Table,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    weights: str | None = None,
    truth: str | None = None,
    categories: Sequence[str] = (),
    orders: Sequence[Sequence[str]] = (),
    distances: bool | None = None,
) -> Selection:
    """Give each column a role: the one asked for, or else the one its name and cells suggest."""
    all_categories = list(categories) == ["all"] and "all" not in table.columns
    categories = [] if all_categories else [table.find(name) for name in categories]
    asked = _asked_roles(table, [*columns, *categories], ignore, weights, truth)
    reader = NumberReader(table)
    decided: dict[str, Column] = {}
    numbers: dict[str, Numbers] = {}
    for name in table.names:
        column = asked.get(name)
        if column is None and columns:
            column = Column(name, "ignored", "not among the columns asked for")
        elif column is None or (column.role == "feature" and name not in categories):
            guess, found = guess_role(table, reader, name)
            column = column or guess
            if found is not None or guess.role == "empty":
                numbers[name] = found or reader.read(name)
        decided[name] = column
    matrix = (
        None if distances is False or categories else _matrix(table, decided, numbers, distances)
    )
    if matrix is not None:
        labels = [name for name in numbers.keys() - matrix if decided[name].role == "feature"]
        decided |= {name: Column(name, "id", "names the items") for name in labels}
        decided |= {name: Column(name, "feature") for name in matrix}
        numbers = matrix
    else:
        for name in _joining_categories(table, decided, numbers, all_categories):
            decided[name] = Column(name, "feature")
            numbers.pop(name, None)
    features = [name for name, column in decided.items() if column.role == "feature"]
    if not features:
        others = list_some([f"{name} ({column.reason})" for name, column in decided.items()], 8)
        raise ValueError(
            f"{table.path or 'the table'} has no column of measurements or categories: {others}. "
            "--columns names the ones to cluster"
        )
    worded = {name: table.columns[name] for name in features if name not in numbers}
    levels = find_categories(worded, orders)
    values, notes, units = _read_values(table, reader, features, levels, numbers)
    labels = [name for name, column in decided.items() if column.role == "label"]
    return Selection(
        tuple(decided.values()),
        features,
        values,
        None if weights is None else _read_weights(table, reader, table.find(weights)),
        table.find(truth) if truth is not None else labels[0] if len(labels) == 1 else None,
        notes,
        categories=levels,
        is_distances=matrix is not None,
        units=units,
    )


def match_columns(
    table: Table, wanted: Sequence[str], categories: Mapping[str, Categories]
) -> Selection:
    """A model's columns, in the model's order, wherever they are in the table."""
    try:
        names = [table.find(name) for name in wanted]
    except ValueError as error:
        raise ValueError(f"the model needs {list_some(wanted)}, but {error}") from None
    used = set(names)
    if len(used) < len(names):
        raise ValueError(f"the model needs {list_some(wanted)}, each as a column of its own")
    columns = tuple(
        Column(name, "feature") if name in used else Column(name, "ignored", "not in the model")
        for name in table.names
    )
    here = dict(zip(wanted, names, strict=True))
    levels = {here[name]: each for name, each in categories.items()}
    values, notes, units = _read_values(table, NumberReader(table), names, levels, {})
    return Selection(columns, names, values, notes=notes, categories=levels, units=units)


def given_codes(table: Table, missing: MissingSpec) -> MissingCodes:
    """The codes for "no value" that a user names."""

    def distinct(codes: Sequence[float]) -> tuple[float, ...]:
        return tuple(np.unique(np.asarray(codes, float)).tolist())

    if not isinstance(missing, Mapping):
        return MissingCodes(distinct(missing))
    named = {table.find(name): distinct(codes) for name, codes in missing.items() if name != "*"}
    return MissingCodes(distinct(missing.get("*", ())), named)


def without_codes(selection: Selection, codes: MissingCodes | None) -> Selection:
    """With these numbers as empty cells, or by default those like -999 that stand far apart."""
    names = selection.features
    if codes is None:
        codes = MissingCodes() if selection.is_distances else find_codes(selection.values, names)
    if unused := codes.by_column.keys() - (set(names) - selection.categories.keys()):
        codes = replace(
            codes, by_column={k: v for k, v in codes.by_column.items() if k not in unused}
        )
    found = codes.found_in(selection.values, names)
    found[:, [at for at, name in enumerate(names) if name in selection.categories]] = False
    if not found.any():
        return replace(selection, missing=codes)
    notes = list(selection.notes)
    positions = np.nonzero(found)[1]
    numbers = selection.values[found]
    for code in np.unique(numbers):
        holders = positions[numbers == code]
        columns = list_some([names[at] for at in np.unique(holders)], 5)
        where = f"{counted(len(holders), 'cell')} of {columns}"
        notes.append(f"Took {code:.10g} as empty in {where} (see --missing).")
    values = np.where(found, np.nan, selection.values)
    return replace(selection, values=values, notes=notes, missing=codes)


def without_spacers(table: Table, selection: Selection) -> tuple[Table, Selection]:
    """An empty row in a file is only a gap, unless a row's position is all that identifies it."""
    gaps = table.empty_rows
    if len(gaps) == 0 or not table.has_layout or len(selection.features) == len(table.names):
        return table, selection
    rows = np.delete(np.arange(len(table.cells)), gaps)
    weights = None if selection.weights is None else selection.weights[rows]
    return table.take(rows), replace(selection, values=selection.values[rows], weights=weights)


def _joining_categories(
    table: Table, decided: Mapping[str, Column], numbers: Mapping[str, Numbers], want_all: bool
) -> list[str]:
    """The columns that are clustered as categories without being named."""
    features = [name for name, column in decided.items() if column.role == "feature"]
    worded = [name for name, column in decided.items() if column.role == "text"]
    ticked = [name for name in features if name in numbers and _are_ticks(numbers[name].values)]
    candidates = {name: table.columns[name] for name in [*worded, *ticked]}
    joining = questionnaire(candidates, n_numeric=len(features) - len(ticked))
    if want_all or not features:
        joining += [name for name in worded if has_few_levels(table.columns[name])]
    return joining


def _are_ticks(values: np.ndarray) -> bool:
    """A 1 for yes, and an empty cell for no."""
    first = values[:_SAMPLE_ROWS]
    is_empty = np.isnan(first)
    return bool(is_empty.any() and set(first[~is_empty]) == {1})


def _matrix(
    table: Table,
    decided: Mapping[str, Column],
    numbers: Mapping[str, Numbers],
    is_asked: bool | None,
) -> dict[str, Numbers] | None:
    """The columns of a matrix of distances, made whole, if that is what the table is."""
    n_rows = len(table.cells)
    choices = [list(numbers), [name for name in numbers if decided[name].role == "feature"]]
    if len(numbers) == n_rows + 1:  # One of them may name the items, by distinct whole numbers.
        labels = (
            name for name, each in numbers.items() if each.whole and len(each.distinct) == n_rows
        )
        by_name = sorted(labels, key=lambda name: name[:1].isdecimal())[:2]
        choices += [[name for name in numbers if name != label] for label in by_name]
    for names in choices:
        if len(names) == n_rows >= (2 if is_asked else FEWEST_ITEMS):
            square = np.array([numbers[name].values for name in names]).T
            if (whole := as_distances(square, trusted=bool(is_asked))) is not None:
                columns = zip(names, whole.T, strict=True)
                return {name: replace(numbers[name], values=column) for name, column in columns}
    if is_asked:
        raise ValueError(
            f"{table.path or 'the table'} is not a matrix of distances: that has as many columns "
            f"of numbers as rows (here {len(numbers):,} and {n_rows:,}), 0 from each item to "
            "itself, and no negative distance"
        )
    return None


def _read_values(
    table: Table,
    reader: NumberReader,
    names: Sequence[str],
    categories: Mapping[str, Categories],
    already_read: Mapping[str, Numbers],
) -> tuple[np.ndarray, list[str], dict[str, str]]:
    """The columns' numbers as (rows, columns), notes on how they were read, and their units."""
    columns = []
    notes = []
    units = {}
    for name in names:
        if name not in categories:
            numbers = already_read.get(name) or reader.read(name)
            columns.append(_checked_values(table, name, numbers))
            if numbers.unit:
                units[name] = numbers.unit
            continue
        levels, unknown = level_numbers(table.columns[name], categories[name])
        columns.append(levels)
        if unknown:
            answers = list_some([repr(answer[:30]) for answer in unknown], 3)
            notes.append(f"Took {answers} in {name} as empty: not among its levels.")
    if with_units := [f"{name} in {unit}" for name, unit in units.items()]:
        notes.insert(0, f"Read {list_some(with_units, _MOST_NOTES)}.")
    return np.array(columns).T, [*reader.notes, *notes[:_MOST_NOTES]], units


def _checked_values(table: Table, name: str, numbers: Numbers) -> np.ndarray:
    """The column's numbers, or an error that names the first cell that isn't a finite number."""
    infinite = np.isinf(numbers.values)
    if len(numbers.typos) == 0 and not infinite.any():
        return numbers.values
    bad = np.union1d(numbers.typos, np.flatnonzero(infinite))
    cell = str(table.columns[name].iloc[bad[0]])[:40]
    fault = "infinite" if np.isinf(numbers.values[bad[0]]) else "not a number"
    if re.match(CENSORED, cell):
        raise ValueError(
            f"{table.locate(bad[0], name)}: {cell!r} is a limit, not a number "
            f"({counted(len(numbers.censored), 'such cell')}). Say how to read limits: "
            "--censored limit, half or empty"
        )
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
    bad = np.setdiff1d(np.flatnonzero(~(weights >= 0)), table.empty_rows)
    if len(bad):
        raise ValueError(f"{table.locate(bad[0], name)}: a weight must be a number, 0 or more")
    if not (weights > 0).any():
        raise ValueError(f"the weights in the column {name!r} are all 0")
    return np.nan_to_num(weights)
