"""A model of a table: its clusters, and how its columns become features."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.model import Model
from fuzzymoo.objectives.data.validation import as_rows, refuse_infinite
from fuzzymoo.objectives.fcm.kernel import Assignment
from fuzzymoo.tables.columns.missing_codes import MissingSpec
from fuzzymoo.tables.columns.preparation import Preparation

if TYPE_CHECKING:  # These import pandas, which a model of an image has no use for.
    from fuzzymoo.tables.io.reading import TableSource
    from fuzzymoo.tables.result import ClusteredTable


@dataclass(frozen=True, eq=False)
class TableModel:
    """Labels new tables as a fit labelled its own. `load_model` and `result.model` give one.

    Parameters
    ----------
    model : Model
        The method and what it learnt, on the prepared features.
    preparation : Preparation
        The columns' names, codes for "no value", categories, logarithms and divisors.

    Examples
    --------
    >>> import pandas as pd
    >>> import fuzzymoo as fm
    >>> shops = pd.DataFrame({"staff": [2, 3, 4, 30, 31, 33], "area": [40, 45, 42, 900, 880, 910]})
    >>> model = fm.cluster_table(shops, n_clusters=2, method="fcm").model
    >>> model.predict(pd.DataFrame({"area": [870, 50], "staff": [29, 3]})).tolist()
    [1, 0]
    """

    model: Model
    preparation: Preparation = field(default_factory=Preparation)

    def __post_init__(self) -> None:
        names = self.columns
        if names is not None:
            width = self.model.centers.shape[1]
            is_named = [type(name) for name in set(names)] == [str] * len(names)
            if not is_named or self.preparation.n_features != width:
                raise ValueError(f"its {width} columns need {width} different names")
        divisors = self.divisors
        if divisors is not None and (
            divisors.shape != (self.n_columns,) or not np.all((divisors > 0) & (divisors < np.inf))
        ):
            raise ValueError(f"its {self.n_columns} columns need as many positive divisors")

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names of the columns that it needs, or None if it was fitted on an array."""
        return self.preparation.columns

    @property
    def n_columns(self) -> int:
        """How many columns it needs."""
        return self.model.centers.shape[1] if self.columns is None else len(self.columns)

    @property
    def divisors(self) -> np.ndarray | None:
        """What each column, or its logarithm, is divided by. None if they aren't scaled."""
        return self.preparation.divisors

    @property
    def missing(self) -> tuple[float, ...]:
        """The numbers that stand for an empty cell in every column."""
        return self.preparation.missing.everywhere

    @cached_property
    def centers(self) -> np.ndarray:
        """(clusters, columns), in the table's units. A category is its level's number, from 1."""
        return self.preparation.inverse_transform(self.model.centers)

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return self.model.n_clusters

    def predict(self, table: "TableSource | ArrayLike") -> np.ndarray:
        """Each row's cluster.

        Parameters
        ----------
        table : path, frame or array
            The columns of a file or a frame are matched by name, and an array's by position.

        Returns
        -------
        (n,) array of int
            -1 for a row with no cluster.
        """
        return self._assign(table, fuzzy=False).labels

    def predict_proba(self, table: "TableSource | ArrayLike") -> np.ndarray:
        """Each row's memberships.

        Parameters
        ----------
        table : path, frame or array
            As for `predict`.

        Returns
        -------
        (n, n_clusters) array
        """
        return self._assign(table, fuzzy=True).membership

    def apply(
        self, table: "TableSource", missing: MissingSpec | None = None
    ) -> "ClusteredTable[TableModel]":
        """A table with its rows' clusters.

        Parameters
        ----------
        table : path, frame, or what `read_table` returns
        missing : numbers, or a dict from column names to numbers, optional
            More numbers that stand for an empty cell.

        Returns
        -------
        ClusteredTable
            Ready to be written, drawn or summarised.
        """
        from fuzzymoo.tables.applying import apply_model

        return apply_model(self, table, missing)

    def _assign(self, table: "TableSource | ArrayLike", fuzzy: bool) -> Assignment:
        if not isinstance(table, np.ndarray | list | tuple):
            applied = self.apply(table)  # type: ignore[arg-type]
            return Assignment(applied.labels, applied.membership)
        rows = as_rows(table)
        refuse_infinite(rows)
        if rows.shape[1] != self.n_columns:
            raise ValueError(
                f"the model was fitted on {self.n_columns} columns, "
                f"but the data has {rows.shape[1]}"
            )
        rows = self.preparation.missing.emptied(rows, self.columns or ())
        return self.model.assign(Data(self.preparation.transform(rows)), fuzzy)
