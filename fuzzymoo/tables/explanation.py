"""What each cluster is like: its means and medians, what sets it apart, and a typical row."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np
import pandas as pd

from fuzzymoo.tables.columns.categories import (
    is_significant,
    level_numbers,
    sample_levels,
    unordered_categories,
)
from fuzzymoo.tables.columns.preparation import Categories, Preparation
from fuzzymoo.tables.columns.selection import Selection
from fuzzymoo.tables.io.cells import as_text, sample
from fuzzymoo.tables.io.table import Table

# Chosen, to keep the summary and the time short.
_MOST_ROWS = 5000  # of a cluster, to find its differences and its typical row
_MOST_DIFFERENCES = 3
_LEAST_DIFFERENCE = 0.5  # standard deviations: a medium effect, by the usual reading
_MOST_LEVELS = 12
_MOST_CATEGORIES = 20
_MOST_EXAMINED = 500  # left-out columns
_NO_CATEGORY = ("feature", "weights", "empty", "result")


class Difference(TypedDict):
    """How far a cluster's rows lie from all the others in one column, in standard deviations."""

    column: str
    difference: float
    level: NotRequired[str]  # of a category


class TypicalRow(TypedDict):
    """The row nearest to the middle of its cluster."""

    position: int  # among the labels
    row: int  # as a spreadsheet numbers it
    name: str | None
    named_by: str | None  # the column that has the name


class ClusterAccount(TypedDict):
    """One cluster, in a summary."""

    size: int
    set_apart_by: list[Difference]
    typical_row: TypicalRow | None
    categories: dict[str, dict[str, float]]  # each level's share of the cluster


class _Subset(NamedTuple):
    """Some rows of each cluster in turn, weighted to stand for all."""

    rows: np.ndarray
    labels: np.ndarray
    features: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Explanation:
    """Figures about the rows of each cluster. A row counts by its weight."""

    table: Table
    selection: Selection
    preparation: Preparation
    labels: np.ndarray
    n_clusters: int
    column_weights: np.ndarray | None

    @cached_property
    def means(self) -> np.ndarray:
        """(clusters, columns), in the table's units. NaN for a category with no order."""
        return self._in_table_units(
            _ratio(*_totals(self._values, self.labels, self._weights, self.n_clusters))
        )

    @cached_property
    def medians(self) -> np.ndarray:
        """Like `means`."""
        return self._in_table_units(self._medians_of(self._values))

    def clusters(self) -> list[ClusterAccount]:
        """An account of each cluster."""
        shares = dict(self._category_shares())
        return [
            ClusterAccount(
                size=len(rows),
                set_apart_by=self._differences(cluster),
                typical_row=self._typical_row(cluster),
                categories={name: each[cluster] for name, each in shares.items()},
            )
            for cluster, rows in enumerate(self._members)
        ]

    def related_categories(self) -> list[str]:
        """The left-out categories that differ between the clusters, by Pearson's chi-square."""
        related = []
        for name, (numbers, _) in self._left_out_categories.items():
            is_known = (self.labels >= 0) & ~np.isnan(numbers)
            counts = np.zeros((self.n_clusters, _MOST_LEVELS + 1))
            np.add.at(counts, (self.labels[is_known], numbers[is_known].astype(int)), 1)
            counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
            if min(counts.shape) < 2:
                continue
            expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
            degrees = (counts.shape[0] - 1) * (counts.shape[1] - 1)
            if is_significant(np.sum((counts - expected) ** 2 / expected), degrees):
                related.append(name)
        return related

    @cached_property
    def _members(self) -> list[np.ndarray]:
        order = np.argsort(self.labels.astype(np.int16), kind="stable")  # a radix sort, for 16 bits
        ends = np.cumsum(np.bincount(self.labels + 1, minlength=self.n_clusters + 1))
        return np.split(order, ends[:-1])[1:]

    @cached_property
    def _weights(self) -> np.ndarray:
        given = self.selection.weights
        return np.ones(len(self.labels)) if given is None else given

    @cached_property
    def _values(self) -> np.ndarray:
        if self.preparation.profiles:
            return self.preparation.rescaled(self.selection.values)
        return self.preparation.unwrapped(self.selection.values)

    @cached_property
    def _subset(self) -> _Subset:
        parts = [rows[self._weights[rows] > 0] for rows in self._members]
        steps = np.array([1 + len(part) // _MOST_ROWS for part in parts])
        rows = np.concatenate([part[::step] for part, step in zip(parts, steps, strict=True)])
        labels = self.labels[rows]
        features = self.preparation.transform(self.selection.values[rows])
        return _Subset(rows, labels, features, self._weights[rows] * steps[labels])

    def _in_table_units(self, figures: np.ndarray) -> np.ndarray:
        figures[:, list(self.preparation.unordered)] = np.nan
        return self.preparation.wrapped(figures)

    def _medians_of(self, values: np.ndarray) -> np.ndarray:
        if self.selection.weights is None:
            medians = pd.DataFrame(values, copy=False).groupby(self.labels).median()
            return medians.reindex(range(self.n_clusters)).to_numpy(copy=True)
        return np.array([_weighted_median(values[k], self._weights[k]) for k in self._members])

    @cached_property
    def _effects(self) -> np.ndarray:
        """(clusters, features): a cluster's mean less the other rows', in standard deviations."""
        _, labels, features, weights = self._subset
        peaks = np.fmax.reduce(np.abs(features), initial=0)
        features = _ratio(features, peaks)  # Squares of 1e200 would overflow.
        sums, masses = _totals(features, labels, weights, self.n_clusters)
        deviations = features - _ratio(sums.sum(axis=0), masses.sum(axis=0))
        variances = _ratio(weights @ np.nan_to_num(deviations**2), masses.sum(axis=0))
        others = _ratio(sums.sum(axis=0) - sums, masses.sum(axis=0) - masses)
        varies = variances > 1e-24
        return np.nan_to_num(_ratio(_ratio(sums, masses) - others, np.sqrt(variances) * varies))

    def _differences(self, cluster: int) -> list[Difference]:
        if self.selection.is_distances:
            return []
        names = self.selection.features
        sources = self.preparation.sources if self.preparation.unordered else np.arange(len(names))
        effects = self._effects[cluster]
        if self.column_weights is not None:
            effects = effects * (self.column_weights[sources] > 0)
        found: list[Difference] = []
        for feature in np.argsort(-np.abs(effects)):
            if len(found) == _MOST_DIFFERENCES or abs(effects[feature]) < _LEAST_DIFFERENCE:
                break
            source = sources[feature]
            entry = Difference(column=names[source], difference=float(effects[feature]))
            if categories := self.preparation.indicated.get(source):
                # Of a category, say the level that the cluster has more of than the other rows.
                own = effects[sources == source]
                own = np.append(-own, own) if len(categories.levels) == 2 else own
                entry["level"] = categories.levels[own.argmax()]
                entry["difference"] = float(own.max())
            if all(each["column"] != entry["column"] for each in found):
                found.append(entry)
        return found

    def _typical_row(self, cluster: int) -> TypicalRow | None:
        own = slice(*np.searchsorted(self._subset.labels, [cluster, cluster + 1]))
        rows = self._subset.rows[own]
        if len(rows) == 0:
            return None
        features = self._subset.features[own]
        n_empty = np.isnan(features).sum(axis=1)
        middle = pd.DataFrame(features).groupby(np.zeros(len(rows))).median().to_numpy()
        offsets = np.nansum(np.abs(features - middle), axis=1)
        position = int(rows[np.argmin(np.where(n_empty == n_empty.min(), offsets, np.inf))])
        name = None
        if self._naming_column is not None:
            name = as_text(self.table.columns[self._naming_column].iloc[[position]])[0].as_py()
        return TypicalRow(
            position=position,
            row=int(self.table.row_numbers[position]),
            name=name,
            named_by=self._naming_column,
        )

    @cached_property
    def _naming_column(self) -> str | None:
        """A left-out column of text or ids in which no cell seems to repeat."""
        for role in "text", "id":
            for column in self.selection.columns:
                cells = self.table.columns[column.name]
                if column.role == role and sample_levels(cells) == len(sample(cells, 200)):
                    return column.name
        return None

    def _category_shares(self) -> Iterator[tuple[str, list[dict[str, float]]]]:
        """For the categories that were clustered, and then for those that were left out."""
        for at, name in enumerate(self.selection.features):
            if categories := self.selection.categories.get(name):
                yield name, self._shares(self.selection.values[:, at], categories)
        for name, (numbers, categories) in self._left_out_categories.items():
            yield name, self._shares(numbers, categories)

    @cached_property
    def _left_out_categories(self) -> dict[str, tuple[np.ndarray, Categories]]:
        """Each cell's level, in the columns that have few."""
        left_out = (each.name for each in self.selection.columns if each.role not in _NO_CATEGORY)
        found: dict[str, tuple[np.ndarray, Categories]] = {}
        for name in islice(left_out, _MOST_EXAMINED):
            cells = self.table.columns[name]
            if len(found) == _MOST_CATEGORIES or sample_levels(cells) > _MOST_LEVELS:
                continue
            categories = unordered_categories(cells)
            if 2 <= len(categories.levels) <= min(_MOST_LEVELS, len(cells) / 2):
                found[name] = level_numbers(cells, categories)[0], categories
        return found

    def _shares(self, numbers: np.ndarray, categories: Categories) -> list[dict[str, float]]:
        """Of the rows that have a level, from the commonest level down."""
        levels = np.nan_to_num(numbers).astype(int)
        accounts = []
        for rows in self._members:
            masses = np.bincount(levels[rows], self._weights[rows], 1)[1:]
            present = (level for level in np.argsort(-masses, kind="stable") if masses[level])
            accounts.append({categories.levels[k]: masses[k] / masses.sum() for k in present})
        return accounts


def _totals(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray, n_clusters: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each cluster and column: the weighted sum of the cells, and their weight."""
    bins = labels.astype(np.intp) + 1
    sums = []
    masses = []
    for column in values.T:
        is_there = ~np.isnan(column)
        sums.append(np.bincount(bins, np.where(is_there, column * weights, 0), n_clusters + 1)[1:])
        masses.append(np.bincount(bins, is_there * weights, n_clusters + 1)[1:])
    return np.transpose(sums), np.transpose(masses)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """NaN where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.nan)


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    medians = np.full(values.shape[1], np.nan)
    for at, column in enumerate(values.T):
        counted = ~np.isnan(column) & (weights > 0)
        if counted.any():
            medians[at] = np.quantile(
                column[counted], 0.5, weights=weights[counted], method="inverted_cdf"
            )
    return medians
