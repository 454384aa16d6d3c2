"""Labelling a table with a ready model."""

from dataclasses import replace

import numpy as np

from fuzzymoo.common.wording import list_some, short_number
from fuzzymoo.tables.columns.distances import as_distances
from fuzzymoo.tables.columns.missing_codes import MissingCodes, MissingSpec
from fuzzymoo.tables.columns.selection import (
    Selection,
    given_codes,
    match_columns,
    select_columns,
    without_codes,
    without_spacers,
)
from fuzzymoo.tables.io.reading import TableSource, as_table
from fuzzymoo.tables.io.table import Table
from fuzzymoo.tables.result import ClusteredTable, Labeller, LabellerT

# Chosen, so that only a column in another unit gets a note.
_MOST_MISFITS = 3
_FAR = 20  # standard deviations
_SHRUNK = 10  # times: the least step between two units


def apply_model(
    model: LabellerT, source: TableSource, missing: MissingSpec | None
) -> ClusteredTable[LabellerT]:
    """What `TableModel.apply` does."""
    table = as_table(source)
    selection = _columns_for(model, table)
    for name, unit in model.preparation.units.items():
        found = selection.units.get(table.find(name), unit)
        if found != unit:
            raise ValueError(f"the model has {name!r} in {unit}, but the table has it in {found}")
    known = model.preparation.missing
    by_column = {table.find(name): codes for name, codes in known.by_column.items()}
    codes = MissingCodes(known.everywhere, by_column) | given_codes(table, missing or ())
    table, selection = without_spacers(table, without_codes(selection, codes))
    if model.preparation.embedding is not None:
        selection = _with_whole_distances(table, selection)
    elif not model.preparation.profiles:
        selection = replace(selection, notes=[*selection.notes, *_misfits(model, selection)])
    return ClusteredTable(table, selection, model, "as in the model")


def _columns_for(model: Labeller, table: Table) -> Selection:
    if model.preparation.columns is not None:
        return match_columns(table, model.preparation.columns, model.preparation.categories)
    width = model.centers.shape[1]
    if len(table.names) == width:
        return match_columns(table, table.names, {})
    selection = select_columns(table, distances=False)
    if len(selection.features) != width or selection.categories:
        raise ValueError(
            f"the model was fitted on {width} unnamed columns, but the table's measurements are "
            f"{list_some(selection.features)}"
        )
    return selection


def _with_whole_distances(table: Table, selection: Selection) -> Selection:
    """The fitted matrix may come again, as a half. A new row needs its distance to every item."""
    values = selection.values
    whole = as_distances(values) if values.shape[0] == values.shape[1] else None
    if whole is not None:
        return replace(selection, values=whole, is_distances=True)
    if not (values >= 0).all():
        row, column = np.argwhere(~(values >= 0))[0]
        place = table.locate(row, selection.features[column])
        raise ValueError(f"{place}: the model needs a distance, 0 or more, to every item")
    return replace(selection, is_distances=True)


def _misfits(model: Labeller, selection: Selection) -> list[str]:
    """Notes on columns that seem to be in other units than the model's, or to hold codes."""
    preparation = model.preparation
    values = selection.values
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    low, high = preparation.rescaled(ends)
    centers = preparation.rescaled(model.centers)
    spread = np.ptp(centers, axis=0).max() if preparation.divisors is None else 1
    reach = _FAR * spread or np.inf
    is_far = (low < centers.min(axis=0) - reach) | (high > centers.max(axis=0) + reach)
    is_shrunk = (ends[0] > 0) & (_SHRUNK * ends[1] < model.centers.min(axis=0))
    is_swollen = (model.centers.min(axis=0) > 0) & (ends[0] > _SHRUNK * model.centers.max(axis=0))
    is_misfit = is_far | ((is_shrunk | is_swollen) & (len(values) >= 5))
    return [
        f"{selection.features[j]} runs from {_span(values[:, j])}, far from the model's "
        f"centres ({_span(model.centers[:, j])}): check its unit, or see --missing."
        for j in np.flatnonzero(is_misfit)[:_MOST_MISFITS]
    ]


def _span(values: np.ndarray) -> str:
    return f"{short_number(np.nanmin(values), 4)} to {short_number(np.nanmax(values), 4)}"
