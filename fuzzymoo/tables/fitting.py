"""From a table as people keep it to its clusters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.driver import fit
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.latent_classes import FEWEST_QUESTIONS, LatentClasses
from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.settings import SearchSettings, Settings
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.clustering.stability import cluster_stability
from fuzzymoo.common.progress import report
from fuzzymoo.tables.columns.choosing import choose_preparation
from fuzzymoo.tables.columns.missing_codes import MissingSpec
from fuzzymoo.tables.columns.preparation import Preparation
from fuzzymoo.tables.columns.selection import (
    Selection,
    given_codes,
    select_columns,
    without_codes,
    without_spacers,
)
from fuzzymoo.tables.io.reading import TableSource, as_table
from fuzzymoo.tables.io.table import Table
from fuzzymoo.tables.model import TableModel
from fuzzymoo.tables.result import ClusteredTable

if TYPE_CHECKING:
    from pymoo.core.algorithm import Algorithm

_FEWEST_SUMMED_ROWS = 8  # Chosen: among fewer, a large last row may be a sum by chance.
_RESAMPLES = 20  # Chosen: it bounds the time.


def cluster_table(
    table: TableSource,
    n_clusters: int | Literal["auto"] = "auto",
    method: str | Method = "auto",
    optimizer: "str | Algorithm" = "auto",
    random_state: int | np.random.Generator | None = 0,
    *,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    weights: str | None = None,
    truth: str | None = None,
    missing: MissingSpec | None = None,
    scale: bool | None = None,
    log: bool | Sequence[str] | None = None,
    categories: Sequence[str] = (),
    order: Sequence[str] | Sequence[Sequence[str]] = (),
    profiles: bool = False,
    distances: bool | None = None,
    stability: bool = False,
    **settings: Unpack[SearchSettings],
) -> ClusteredTable[TableModel]:
    """Cluster a table's rows, choosing and preparing its columns and carrying the others along.

    Parameters
    ----------
    table : path, pandas or polars frame, or what `read_table` returns
    n_clusters, method, optimizer, random_state
        As in `FuzzyClustering`.
    columns : names, optional
        The columns to cluster. By default, all the numbers that aren't ids, dates or classes or,
        if there are none, all the categories. A column of words is taken as a category.
    ignore : names, optional
        Columns to leave out.
    weights : name, optional
        The column that says how many rows each row counts as.
    truth : name, optional
        The column of known classes: left out of the fit, and used to score it.
    missing : numbers, or a dict from column names to numbers, optional
        Numbers that stand for an empty cell. By default, any like -999 that lie far from the rest
        of their column. In a dict, "*" means every column.
    scale : bool, optional
        Whether to divide each column by its standard deviation. By default, if their units differ.
    log : bool or names, optional
        The columns to cluster on a logarithmic scale: all, none or these. By default, the skewed
        ones, unless `scale` is False.
    categories : names, or "all"
        Columns of words or codes to cluster as categories, beside the numbers.
    order : answers, or several lists of them
        Answers from least to most, for the categories that have them. The usual scales of
        questionnaires in English are known.
    profiles : bool
        Standardise each row, so that rows are grouped by the shape of their curves.
    distances : bool, optional
        Whether the table is a matrix of distances. By default, if it looks like one.
    stability : bool
        Also measure how well each cluster survives refitting on subsamples.
    **settings
        `index`, `min_clusters`, `max_clusters`, `max_iter`, `tol`, and `init` in the table's units.

    Returns
    -------
    ClusteredTable

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> import fuzzymoo as fm
    >>> result = fm.cluster_table(load_wine(as_frame=True).frame, n_clusters=3)
    >>> len(result.features), result.summary()["left_out"]
    (13, {'target': 'known classes'})
    >>> result.scores.ari > 0.8
    True
    """
    checked = Settings(n_clusters, optimizer, random_state=random_state, **settings)
    is_default = method == "auto"
    method = make_method(method, for_image=False)
    table = as_table(table)
    report("Reading the columns")
    selection = select_columns(
        table,
        _as_list(columns),
        _as_list(ignore),
        weights,
        truth,
        _as_list(categories),
        _as_orders(order),
        False if profiles and distances is None else distances,
    )
    table, selection = without_spacers(table, selection)
    _refuse_total_row(table, selection.values)
    selection = without_codes(selection, None if missing is None else given_codes(table, missing))
    _refuse_empty_column(selection)
    if log is not None and not isinstance(log, bool):
        log = [table.find(name) for name in _as_list(log)]
    preparation, reason = choose_preparation(selection, scale, log, profiles, may_band=is_default)
    if checked.init is not None:
        centers = np.asarray(checked.init, float).reshape(np.shape(checked.init)[0], -1)
        if centers.shape[1] == len(selection.features):  # The fit refuses any other width.
            checked = replace(checked, init=preparation.transform(centers))
    data = Data(preparation.transform(selection.values), selection.weights)
    fitted = _fit(data, method, checked, is_default, preparation)
    result = ClusteredTable(table, selection, TableModel(fitted.model, preparation), reason, fitted)
    if stability:
        report("Refitting on subsamples")
        method = fitted.method if isinstance(fitted.method, LatentClasses) else method
        result.stability = cluster_stability(fitted.model, data, method, checked, _RESAMPLES)
    return result


def _fit(
    data: Data, method: Method, settings: Settings, is_default: bool, preparation: Preparation
) -> Fit:
    """Categories with no order are latent classes, and so is their count under any method."""
    is_categorical = FEWEST_QUESTIONS <= len(preparation.positions) == len(preparation.indicated)
    classes = LatentClasses(tuple(preparation.sources.tolist()) if preparation.unordered else ())
    if isinstance(method, LatentClasses) or (is_categorical and is_default):
        return fit(data, classes, settings)
    if is_categorical and settings.n_clusters == "auto" and settings.index == "auto":
        count = classes.count(data, settings)
        return replace(fit(data, method, replace(settings, n_clusters=count.best)), count=count)
    return fit(data, method, settings)


def _as_list(names: Sequence[str] | None) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(map(str, names))


def _as_orders(order: Sequence[str] | Sequence[Sequence[str]]) -> list[list[str]]:
    if all(isinstance(each, list | tuple) for each in order):
        return [_as_list(each) for each in order]
    return [list(map(str, order))]


def _refuse_empty_column(selection: Selection) -> None:
    is_empty = np.isnan(np.fmax.reduce(selection.values))
    if is_empty.any():
        name = selection.features[is_empty.argmax()]
        raise ValueError(f"the column {name!r} has no measurements: fit without it (--ignore)")


def _refuse_total_row(table: Table, values: np.ndarray) -> None:
    """A row of sums with no word to mark it would get a cluster to itself."""
    if not table.has_layout or len(values) < _FEWEST_SUMMED_ROWS:
        return
    last = values[-1]
    is_sum = np.isclose(last, np.nansum(values[:-1], axis=0), rtol=1e-6, atol=0)
    stands_out = np.abs(last) > 2 * np.fmax.reduce(np.abs(values[:-1]))
    if (is_sum | np.isnan(last)).all() and stands_out.any():
        raise ValueError(
            f"{table.locate(-1)} holds the sums of the rows above it: "
            "delete it, or write Total in its first cell"
        )
