"""From a table as people keep it to its clusters, by a new fit or by a ready model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.driver import fit
from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.common.progress import report
from fuzzymoo.common.wording import list_some, short_number
from fuzzymoo.tables.columns.scaling import choose_scaling
from fuzzymoo.tables.columns.selection import (
    Selection,
    match_columns,
    select_columns,
    without_stand_ins,
)
from fuzzymoo.tables.io.reading import as_table
from fuzzymoo.tables.io.table import Table
from fuzzymoo.tables.model import TableModel
from fuzzymoo.tables.result import ClusteredTable

_MOST_MISFITS = 3


def cluster_table(
    table: Any,
    n_clusters: Any = "auto",
    method: Any = "auto",
    optimizer: Any = "auto",
    random_state: Any = 0,
    *,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    weights: str | None = None,
    truth: str | None = None,
    missing: Sequence[float] | None = None,
    scale: bool | None = None,
    **settings: Any,
) -> ClusteredTable:
    """Cluster a table's rows by its measurements, carrying its other columns along.

    Parameters
    ----------
    table : path, DataFrame, or what `read_table` returns
    n_clusters, method, optimizer, random_state
        As in `FuzzyClustering`.
    columns : names, optional
        The columns to cluster. By default, all the numbers that aren't ids, dates or classes.
    ignore : names, optional
        Columns to leave out.
    weights : name, optional
        The column that says how many rows each row counts as.
    truth : name, optional
        The column of known classes: left out of the fit, and used to score it.
    missing : numbers, optional
        Numbers that stand for an empty cell. By default, any like -999 that lie far from the rest.
    scale : bool, optional
        Whether to divide each column by its standard deviation. By default, if their units differ.
    **settings
        `index`, `min_clusters`, `max_clusters`, `max_iter`, `tol`, and `init` in the table's units.
    """
    checked = Settings(n_clusters, optimizer, random_state=random_state, **settings)
    method = make_method(method, for_image=False)
    table = as_table(table)
    report("Reading the columns")
    selection = select_columns(table, _as_list(columns), _as_list(ignore), weights, truth)
    table, selection = _without_spacers(table, selection)
    _refuse_total_row(table, selection.values)
    selection = without_stand_ins(selection, _as_numbers(missing))
    _refuse_empty_column(selection)
    scaling = choose_scaling(selection.values, selection.features, selection.weights, scale)
    values = selection.values
    if scaling.divisors is not None:
        values = values / scaling.divisors
        if checked.init is not None and np.shape(checked.init)[1:] == scaling.divisors.shape:
            checked.init = np.asarray(checked.init) / scaling.divisors
    fitted = fit(Data(values, selection.weights), method, checked)
    model = TableModel(
        fitted.model, tuple(selection.features), scaling.divisors, selection.stand_ins
    )
    return ClusteredTable(table, selection, model, scaling.reason, fitted)


def apply_model(model: TableModel, source: Any, missing: Sequence[float] | None) -> ClusteredTable:
    table = as_table(source)
    width = model.centers.shape[1]
    if model.columns is not None:
        selection = match_columns(table, model.columns)
    elif len(table.names) == width:
        selection = match_columns(table, table.names)
    elif len((selection := select_columns(table)).features) != width:
        raise ValueError(
            f"the model was fitted on {width} unnamed columns, but the table's measurements are "
            f"{list_some(selection.features)}"
        )
    selection = without_stand_ins(selection, [*model.missing, *(_as_numbers(missing) or ())])
    selection = replace(selection, notes=[*selection.notes, *_misfits(model, selection)])
    return ClusteredTable(*_without_spacers(table, selection), model, "as in the model")


def _misfits(model: TableModel, selection: Selection) -> list[str]:
    """Notes on columns that seem to be in other units than the model's, or to hold stand-ins."""
    values, centers = selection.values, model.centers
    spread = np.ptp(centers, axis=0).max() if model.divisors is None else model.divisors
    reach = 20 * np.where(spread > 0, spread, np.inf)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    far = (low < centers.min(axis=0) - reach) | (high > centers.max(axis=0) + reach)
    shrunk = (low > 0) & (10 * high < centers.min(axis=0)) & (len(values) >= 5)
    return [
        f"{selection.features[j]} runs from {_span(values[:, j])}, far from the model's "
        f"centres ({_span(centers[:, j])}): check its unit, or see --missing."
        for j in np.flatnonzero(far | shrunk)[:_MOST_MISFITS]
    ]


def _span(values: np.ndarray) -> str:
    return f"{short_number(np.nanmin(values), 4)} to {short_number(np.nanmax(values), 4)}"


def _as_numbers(missing: Sequence[float] | None) -> list[float] | None:
    return None if missing is None else np.unique(np.asarray(missing, float)).tolist()


def _refuse_empty_column(selection: Selection) -> None:
    if (empty := np.isnan(np.fmax.reduce(selection.values))).any():
        name = selection.features[empty.argmax()]
        raise ValueError(f"the column {name!r} has no measurements: fit without it (--ignore)")


def _as_list(names: Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else list(map(str, names))


def _without_spacers(table: Table, selection: Selection) -> tuple[Table, Selection]:
    """An empty row in a file is only a gap, unless a row's position is all that identifies it."""
    gaps = table.empty_rows
    if len(gaps) == 0 or not table.has_layout or len(selection.features) == len(table.names):
        return table, selection
    rows = np.delete(np.arange(len(table.cells)), gaps)
    weights = None if selection.weights is None else selection.weights[rows]
    return table.take(rows), replace(selection, values=selection.values[rows], weights=weights)


def _refuse_total_row(table: Table, values: np.ndarray) -> None:
    """A row of sums with no word to mark it would get a cluster to itself."""
    if not table.has_layout or len(values) < 8:
        return
    last, sums = values[-1], np.nansum(values[:-1], axis=0)
    is_sum = np.isclose(last, sums, rtol=1e-6, atol=0)
    stands_out = np.abs(last) > 2 * np.fmax.reduce(np.abs(values[:-1]))
    if (is_sum | np.isnan(last)).all() and stands_out.any():
        raise ValueError(
            f"{table.locate(-1)} holds the sums of the rows above it: "
            "delete it, or write Total in its first cell"
        )
