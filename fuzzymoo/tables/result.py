"""A table with its clusters."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.methods.lookup import method_name
from fuzzymoo.clustering.metrics.scores import Scores, score_labels
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.progress import report
from fuzzymoo.common.records import jsonable
from fuzzymoo.common.wording import counted
from fuzzymoo.tables.columns.selection import Selection
from fuzzymoo.tables.io.parsing import as_text, null_if_missing
from fuzzymoo.tables.io.table import Table
from fuzzymoo.tables.io.writing import typed_frame, write_table
from fuzzymoo.tables.model import TableModel

_MOST_CLASSES = 1000


class ClusteredTable:
    """What `cluster_table` and a model's `apply` return.

    Attributes
    ----------
    labels : (n,) array
        Each row's cluster, or -1 for a row with none.
    membership : (n, c) array
    features : list of str
        The columns that were clustered. `selection.columns` has the role of every column.
    model : TableModel
        Labels other tables, and is what `save_model` saves.
    fit : Fit or None
        The objective and its solution, in scaled units; None if a ready model was applied.
    """

    def __init__(
        self,
        table: Table,
        selection: Selection,
        model: TableModel,
        scaling_reason: str,
        fit: Fit | None = None,
    ) -> None:
        self.table, self.selection, self.model, self.fit = table, selection, model, fit
        self.features, self.scaling_reason = selection.features, scaling_reason
        report("Labelling")
        self.labels, self.membership = model.assign(selection.values)

    @property
    def n_clusters(self) -> int:
        return self.model.n_clusters

    @property
    def centers(self) -> np.ndarray:
        """(clusters, features), in the table's units."""
        return self.model.centers

    @property
    def count(self) -> CountChoice | None:
        """The index at each count and the runner-up, if the count was chosen."""
        return self.fit.count if self.fit else None

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of rows in each cluster."""
        return np.bincount(self.labels + 1, minlength=self.n_clusters + 1)[1:]

    @cached_property
    def classes(self) -> np.ndarray | None:
        """Each row's known class as a number, or -1; None if there are none to score by."""
        if self.selection.truth is None:
            return None
        text = null_if_missing(as_text(self.table.cells[self.selection.truth]))
        classes = pc.fill_null(pc.dictionary_encode(text).indices, -1).to_numpy()
        if classes.max() >= _MOST_CLASSES or not ((classes >= 0) & (self.labels >= 0)).any():
            return None
        return classes

    @cached_property
    def scores(self) -> Scores | None:
        """The agreement with the known classes."""
        return None if self.classes is None else score_labels(self.classes, self.labels)

    @property
    def notes(self) -> list[str]:
        """What was skipped, assumed or found lacking."""
        notes = list(dict.fromkeys([*self.table.notes, *self.selection.notes]))
        if n_partial := int(np.count_nonzero((self._n_empty > 0) & ~self._has_nothing)):
            notes.append(f"Clustered {counted(n_partial, 'row')} with empty cells on the rest.")
        if self._has_nothing.any():
            first = self.table.row_numbers[self._has_nothing.argmax()]
            n_rows = counted(int(self._has_nothing.sum()), "row")
            notes.append(f"No cluster for {n_rows} with no measurements (first: row {first}).")
        if n_outliers := int(np.count_nonzero((self.labels < 0) & ~self._has_nothing)):
            notes.append(f"No cluster for {counted(n_outliers, 'row')} far from every centre.")
        if self.selection.truth and not self.scores:
            truth = self.selection.truth
            notes.append(f"Not scored: {truth} has no classes, or more than {_MOST_CLASSES:,}.")
        if self._prefix:
            notes.append(
                f"To keep the table's own columns, the new ones start with {self._prefix}."
            )
        return notes

    def to_frame(self) -> pd.DataFrame:
        """Every row and column of the table, then cluster, membership_0, membership_1, ..."""
        return typed_frame(self.table, self._added(), self.features)

    def write(self, path: StrPath) -> None:
        """Write those columns as .csv, .tsv, .xlsx or .parquet."""
        report("Writing")
        write_table(path, self.table, self._added(), self.features)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        columns, divisors, count = self.selection.columns, self.model.divisors, self.count
        record = {
            "n_clusters": self.n_clusters,
            "centers": self.centers,
            "sizes": self.sizes,
            "n_rows": len(self.labels),
            "method": method_name(self.model.model.method),
            "features": self.features,
            "left_out": {each.name: each.reason for each in columns if each.role != "feature"},
            "scaled": divisors is not None,
            "scaling": self.scaling_reason,
            "divisors": divisors,
            "objective": self.fit.objective if self.fit else None,
            "count": count.record() if count else None,
            "truth": self.selection.truth,
            "scores": self.scores._asdict() if self.scores else None,
            "front": self._front(),
            "notes": self.notes,
        }
        return jsonable(record)

    def __repr__(self) -> str:
        return f"<ClusteredTable of {len(self.labels)} rows in {self.n_clusters} clusters>"

    def _front(self) -> list[dict[str, Any]] | None:
        """A two-objective method's other solutions, with their centres in the table's units."""
        if self.fit is None or self.fit.front is None:
            return None
        units = 1 if self.model.divisors is None else self.model.divisors
        return [
            {**each, "centers": np.multiply(each["centers"], units)}
            for each in self.fit.front.records()
        ]

    @cached_property
    def _n_empty(self) -> np.ndarray:
        return np.isnan(self.selection.values).sum(axis=1)

    @cached_property
    def _has_nothing(self) -> np.ndarray:
        return self._n_empty == len(self.features)

    @property
    def _new_names(self) -> list[str]:
        return ["cluster", *(f"membership_{k}" for k in range(self.n_clusters))]

    @cached_property
    def _prefix(self) -> str:
        prefix, taken = "", {name.casefold() for name in self.table.names}
        while any(prefix + name in taken for name in self._new_names):
            prefix += "new_"
        return prefix

    def _added(self) -> pd.DataFrame:
        membership = self.membership
        if self._has_nothing.any():
            membership = np.where(self._has_nothing[:, None], np.nan, membership)
        cluster, *memberships = (self._prefix + name for name in self._new_names)
        added = pd.DataFrame(membership, columns=memberships, copy=False)
        labels = pd.arrays.IntegerArray(self.labels.astype(np.int64), self.labels < 0)
        added.insert(0, cluster, labels)
        return added
