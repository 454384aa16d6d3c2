"""A model of a table: the clusters, with the names and scales of their columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.model import Model
from fuzzymoo.objectives.data.validation import as_rows, refuse_infinite
from fuzzymoo.objectives.fcm.kernel import Assignment
from fuzzymoo.tables.columns.missing_codes import emptied

if TYPE_CHECKING:
    from fuzzymoo.tables.result import ClusteredTable


@dataclass(frozen=True, eq=False)
class TableModel:
    model: Model
    """Fitted on the columns after their division."""
    columns: tuple[str, ...] | None
    """None if it was fitted on an array."""
    divisors: np.ndarray | None = None
    missing: tuple[float, ...] = ()
    """The numbers that stand for an empty cell."""

    def __post_init__(self) -> None:
        width, names, divisors = self.model.centers.shape[1], self.columns, self.divisors
        if names is not None and [type(name) for name in set(names)] != [str] * width:
            raise ValueError(f"its {width} columns need {width} different names")
        if divisors is not None and (
            divisors.shape != (width,) or not np.all(np.isfinite(divisors) & (divisors > 0))
        ):
            raise ValueError(f"its {width} columns need {width} positive divisors")

    @property
    def centers(self) -> np.ndarray:
        """(clusters, columns), in the table's units."""
        return self.model.centers if self.divisors is None else self.model.centers * self.divisors

    @property
    def n_clusters(self) -> int:
        return self.model.n_clusters

    def predict(self, table: Any) -> np.ndarray:
        """Each row's cluster, or -1. A file's or DataFrame's columns are matched by name."""
        return self._assign_any(table, fuzzy=False).labels

    def predict_proba(self, table: Any) -> np.ndarray:
        """Each row's memberships, (n, c)."""
        return self._assign_any(table, fuzzy=True).membership

    def apply(self, table: Any, missing: Sequence[float] | None = None) -> "ClusteredTable":
        """A file, `Table` or DataFrame with its rows' clusters, ready to be written or drawn.

        `missing` adds to the numbers that stand for an empty cell.
        """
        from fuzzymoo.tables.fitting import apply_model

        return apply_model(self, table, missing)

    def assign(self, values: np.ndarray, fuzzy: bool = True) -> Assignment:
        """Labels and memberships of rows in the table's units and the model's column order."""
        if self.divisors is not None and values.shape[1] == len(self.divisors):
            values = values / self.divisors
        return self.model.assign(Data(values), fuzzy)  # which refuses any other width

    def _assign_any(self, table: Any, fuzzy: bool) -> Assignment:
        if not isinstance(table, np.ndarray | list | tuple):
            applied = self.apply(table)
            return Assignment(applied.labels, applied.membership)
        rows = as_rows(table)
        refuse_infinite(rows)
        return self.assign(emptied(rows, self.missing), fuzzy)
