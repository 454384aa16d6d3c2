"""Selecting the columns to cluster, and reading their numbers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fuzzymoo.common.wording import counted, list_some
from fuzzymoo.tables.columns.missing_codes import emptied, find_stand_ins
from fuzzymoo.tables.columns.roles import Column, Role, guess_role
from fuzzymoo.tables.io.parsing import CENSORED, NumberReader, Numbers
from fuzzymoo.tables.io.table import Table


@dataclass(frozen=True)
class Selection:
    """What was made of each column, and the numbers in those that are used."""

    columns: tuple[Column, ...]
    features: list[str]
    values: np.ndarray  # (rows, features), NaN for an empty cell
    weights: np.ndarray | None = None
    truth: str | None = None  # the column of known classes
    notes: Sequence[str] = ()
    stand_ins: tuple[float, ...] = ()  # the numbers that were read as empty cells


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
            column, numbers = guess_role(table, reader, name)
        if column.role == "feature":
            features.append(_checked_values(table, name, numbers or reader.read(name)))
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


def without_stand_ins(selection: Selection, stand_ins: Sequence[float] | None) -> Selection:
    """With these numbers as empty cells, or by default those like -999 that stand far apart."""
    numbers = find_stand_ins(selection.values) if stand_ins is None else tuple(stand_ins)
    notes = list(selection.notes)
    for number in numbers:
        if (counts := (selection.values == number).sum(axis=0)).any():
            names = list_some([selection.features[j] for j in np.flatnonzero(counts)], 5)
            where = f"{counted(counts.sum(), 'cell')} of {names}"
            notes.append(f"Took {number:.10g} as empty in {where} (see --missing).")
    values = emptied(selection.values, numbers)
    return replace(selection, values=values, notes=notes, stand_ins=numbers)


def match_columns(table: Table, wanted: Sequence[str]) -> Selection:
    """A model's columns, in the model's order, wherever they are in the table."""
    try:
        names = [table.find(name) for name in wanted]
    except ValueError as error:
        raise ValueError(f"the model needs {list_some(wanted)}, but {error}") from None
    reader, used = NumberReader(table), set(names)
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
    infinite = np.isinf(numbers.values)
    if len(numbers.typos) == 0 and not infinite.any():
        return numbers.values
    bad = np.union1d(numbers.typos, np.flatnonzero(infinite))
    cell = str(table.columns[name].iloc[bad[0]])[:40]
    fault = "infinite" if np.isinf(numbers.values[bad[0]]) else "not a number"
    if re.match(CENSORED, cell):
        raise ValueError(
            f"{table.locate(bad[0], name)}: {cell!r} is a limit, not a number "
            f"({counted(numbers.n_censored, 'such cell')}). Say how to read limits: "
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
