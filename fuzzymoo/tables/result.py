"""A table with its clusters."""

from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.lookup import method_name
from fuzzymoo.clustering.metrics.scores import Scores, score_labels
from fuzzymoo.clustering.model import Model
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.progress import report
from fuzzymoo.common.records import jsonable
from fuzzymoo.common.wording import counted
from fuzzymoo.tables.columns.preparation import Preparation
from fuzzymoo.tables.columns.selection import Selection
from fuzzymoo.tables.explanation import Explanation
from fuzzymoo.tables.io.cells import as_text
from fuzzymoo.tables.io.notation import null_if_missing
from fuzzymoo.tables.io.recognising import added_names
from fuzzymoo.tables.io.table import Table
from fuzzymoo.tables.io.writing import typed_frame, write_table

_MOST_CLASSES = 1000


class Labeller(Protocol):
    """What a result needs of its `TableModel`, which in turn makes results."""

    @property
    def model(self) -> Model: ...
    @property
    def preparation(self) -> Preparation: ...
    @property
    def centers(self) -> np.ndarray: ...


LabellerT = TypeVar("LabellerT", bound=Labeller)


class ClusteredTable(Generic[LabellerT]):
    """A table with its clusters, as `cluster_table` and `TableModel.apply` return it.

    Attributes
    ----------
    labels : (n,) array
        Each row's cluster, or -1 for a row with none.
    membership : (n, n_clusters) array
    features : list of str
        The columns that were clustered. `selection.columns` has the role of every column.
    model : TableModel
        Labels other tables, and is what `save_model` saves.
    scaling_reason : str
        Why the columns were scaled, or were not.
    stability : (n_clusters,) array or None
        If it was asked for: each cluster's mean Jaccard index with its best match in refits on
        subsamples. Above 0.85 is stable, and below 0.6 the cluster dissolves.
    fit : Fit or None
        The objective and its solution, on the prepared features; None if a model was applied.

    Examples
    --------
    >>> import pandas as pd
    >>> import fuzzymoo as fm
    >>> shops = pd.DataFrame({"shop": list("ABCDEF"), "staff": [2, 3, 4, 30, 31, 35]})
    >>> result = fm.cluster_table(shops, n_clusters=2, method="fcm")
    >>> result.means.tolist()
    [[3.0], [32.0]]
    >>> list(result.to_frame())
    ['shop', 'staff', 'cluster', 'membership_0', 'membership_1']
    """

    def __init__(
        self,
        table: Table,
        selection: Selection,
        model: LabellerT,
        scaling_reason: str,
        fit: Fit | None = None,
    ) -> None:
        self.table = table
        self.selection = selection
        self.features = selection.features
        self.model = model
        self.scaling_reason = scaling_reason
        self.fit = fit
        self.stability: np.ndarray | None = None
        report("Labelling")
        prepared = model.preparation.transform(selection.values)
        self.labels, self.membership = model.model.assign(Data(prepared))
        self._has_nothing = np.isnan(prepared).all(axis=1)

    @property
    def inputs(self) -> list[Path]:
        """The table's file, if it has one. No writer replaces it."""
        return [self.table.path] if self.table.path else []

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return self.model.model.n_clusters

    @property
    def centers(self) -> np.ndarray:
        """(clusters, features): the model's centres, in the table's units.

        A category stands as the number of its level, from 1, and a profile stays standardised.
        """
        return self.model.centers

    @property
    def means(self) -> np.ndarray:
        """(clusters, features): the mean of each cluster's rows, in the same units."""
        return self._explanation.means

    @property
    def medians(self) -> np.ndarray:
        """(clusters, features): the median of each cluster's rows, in the same units."""
        return self._explanation.medians

    @cached_property
    def column_weights(self) -> np.ndarray | None:
        """From 0, for a column that carries no groups, to 1. None if the method has no weights."""
        weights = self.model.model.column_weights
        preparation = self.model.preparation
        if weights is None or preparation.embedding is not None:
            return None
        if not preparation.unordered:
            return weights
        starts = np.flatnonzero(np.diff(preparation.sources, prepend=-1))
        return np.maximum.reduceat(weights, starts)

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
        is_partial = np.isnan(self.selection.values).any(axis=1) & ~self._has_nothing
        if n_partial := int(np.count_nonzero(is_partial)):
            notes.append(f"Clustered {counted(n_partial, 'row')} with empty cells on the rest.")
        if self._has_nothing.any():
            first = self.table.row_numbers[self._has_nothing.argmax()]
            n_rows = counted(int(self._has_nothing.sum()), "row")
            lack = (
                "a flat or empty profile" if self.model.preparation.profiles else "no measurements"
            )
            notes.append(f"No cluster for {n_rows} with {lack} (first: row {first}).")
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
        """The table with its clusters.

        Returns
        -------
        pandas.DataFrame
            Every row and column of the table, then cluster, membership_0, membership_1, ...
        """
        return typed_frame(self.table, self._added(), self._numeric)

    def write(self, path: StrPath) -> None:
        """Write the columns of `to_frame` to a file, replacing any but the input.

        Parameters
        ----------
        path : str or Path
            Its extension gives the format: .csv, .tsv, .xlsx or .parquet.
        """
        report("Writing")
        write_table(path, self.table, self._added(), self._numeric)

    def summary(self) -> dict[str, Any]:
        """What was done and found, as `--json` prints it.

        Returns
        -------
        dict
            Of plain lists, numbers and text. "clusters" has each cluster's size, the columns that
            set it apart, a typical row, and how the categories fall in it.
        """
        columns = self.selection.columns
        preparation = self.model.preparation
        embedding = preparation.embedding
        record = {
            "n_clusters": self.n_clusters,
            "centers": self.centers,
            "means": self.means,
            "medians": self.medians,
            "sizes": self.sizes,
            "clusters": self._explanation.clusters(),
            "n_rows": len(self.labels),
            "method": method_name(self.model.model.method),
            "features": self.features,
            "left_out": {each.name: each.reason for each in columns if each.role != "feature"},
            "related_categories": self._explanation.related_categories(),
            "column_weights": self._named(self.column_weights),
            "categories": {name: vars(each) for name, each in preparation.categories.items()},
            "logarithms": list(preparation.logarithms),
            "profiles": preparation.profiles,
            "distance_axes": None if embedding is None else preparation.n_features,
            "scaled": preparation.divisors is not None,
            "scaling": self.scaling_reason,
            "divisors": preparation.divisors,
            "objective": self.fit.objective if self.fit else None,
            "count": self.count.record() if self.count else None,
            "stability": self.stability,
            "truth": self.selection.truth,
            "scores": self.scores._asdict() if self.scores else None,
            "front": self._front(),
            "encoding": self.table.dialect.encoding if self.table.dialect else None,
            "notes": self.notes,
        }
        return jsonable(record)

    def __repr__(self) -> str:
        return f"<ClusteredTable of {len(self.labels)} rows in {self.n_clusters} clusters>"

    def _front(self) -> list[dict[str, Any]] | None:
        """A two-objective method's other solutions, with their centres in the table's units."""
        if self.fit is None or self.fit.front is None:
            return None
        in_units = self.model.preparation.inverse_transform
        return [
            {**each, "centers": in_units(np.array(each["centers"]))}
            for each in self.fit.front.records()
        ]

    def _named(self, figures: np.ndarray | None) -> dict[str, float] | None:
        return None if figures is None else dict(zip(self.features, figures, strict=True))

    @property
    def _numeric(self) -> set[str]:
        return set(self.features) - self.selection.categories.keys()

    @cached_property
    def _explanation(self) -> Explanation:
        preparation = self.model.preparation
        return Explanation(
            self.table,
            self.selection,
            preparation,
            self.labels,
            self.n_clusters,
            self.column_weights,
        )

    @cached_property
    def _prefix(self) -> str:
        taken = {name.casefold() for name in self.table.names}
        prefix = ""
        while taken.intersection(added_names(self.n_clusters, prefix)):
            prefix += "new_"
        return prefix

    def _added(self) -> pd.DataFrame:
        membership = self.membership
        if self._has_nothing.any():
            membership = np.where(self._has_nothing[:, None], np.nan, membership)
        cluster, *memberships = added_names(self.n_clusters, self._prefix)
        added = pd.DataFrame(membership, columns=memberships, copy=False)
        labels = pd.arrays.IntegerArray(self.labels.astype(np.int64), self.labels < 0)
        added.insert(0, cluster, labels)
        return added
