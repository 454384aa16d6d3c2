"""Knowing a clustered table by its content, where no record says who wrote it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fuzzymoo.tables.io.cells import as_text
from fuzzymoo.tables.io.parsing import NumberReader
from fuzzymoo.tables.io.reading import read_table
from fuzzymoo.tables.io.table import Table

_LAST_NAME = re.compile(r"(?P<prefix>(?:new_)*)membership_(?P<cluster>\d{1,6})")


def added_names(n_clusters: int, prefix: str = "") -> list[str]:
    """The columns that a result has after the table's own."""
    return [f"{prefix}cluster", *(f"{prefix}membership_{k}" for k in range(n_clusters))]


def is_result(path: Path, of: Table | None = None) -> bool:
    """Whether a file is a table followed by its clusters and, given `of`, that very table."""
    try:
        stored = read_table(path, header=1, decimal=of.decimal if of else None)
        last = _LAST_NAME.fullmatch(stored.names[-1])
        if last is None or stored.n_sheets > 1:
            return False
        added = added_names(int(last["cluster"]) + 1, last["prefix"])
        if stored.names[-len(added) :] != added or not _follows_memberships(stored, added):
            return False
        return of is None or (stored.names[: -len(added)] == of.names and _same_rows(stored, of))
    except (ValueError, OSError):
        return False


def _follows_memberships(stored: Table, added: list[str]) -> bool:
    """Whether no row has been moved to another cluster by hand."""
    reader = NumberReader(stored)
    labels, *memberships = (reader.read(name).values for name in added)
    largest = np.fmax.reduce(memberships)
    is_own = [(labels == k) & (each >= largest - 1e-6) for k, each in enumerate(memberships)]
    return bool((np.any(is_own, axis=0) | np.isnan(labels)).all())


def _same_rows(stored: Table, table: Table) -> bool:
    stored = _filled(stored)
    table = _filled(table)
    # A result may still hold rows that are now read as part of the header.
    n_extra = len(stored.cells) - len(table.cells)
    if not 0 <= n_extra <= max(0, table.row_numbers[0] - 2):
        return False
    stored = stored.take(slice(n_extra, None))
    readers = NumberReader(stored), NumberReader(table)

    def same_column(name: str) -> bool:
        if _texts(stored.columns[name]) == _texts(table.columns[name]):
            return True
        written, given = (reader.read(name) for reader in readers)  # A sheet respells numbers.
        is_numeric = len(written.typos) == len(given.typos) == 0
        return is_numeric and np.allclose(written.values, given.values, 1e-12, 0, equal_nan=True)

    return all(map(same_column, table.names))


def _filled(table: Table) -> Table:
    return table.take(np.delete(np.arange(len(table.cells)), table.empty_rows))


def _texts(column: pd.Series) -> object:
    return pc.fill_null(as_text(column), "")
