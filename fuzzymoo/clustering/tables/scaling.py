"""Deciding whether columns are in different units, and what to divide each by if they are.

Scaling is not harmless: it stretches a long thin map into a square, and turns a pixel that is
almost always black into a feature as loud as any. So columns are left alone on any good sign
that they share a unit.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fuzzymoo.clustering.tables.table import list_some, name_words

SAMPLE_ROWS = 50_000
ALIKE_RANGES = 4.0  # iris, all in centimetres, reaches 2.5
ALIKE_GROUP_WIDTHS = 2.0
ALIKE_AXES = 30.0  # x and y are usually coordinates, but people call anything x and y

_AXIS = re.compile(r"((pos|position|coord|cent\w+) )?[xyz]( (pos|position|coord|coordinate))?")
_COORDINATES = (
    re.compile(r"(.* )?(lat|latitude|lon|lng|long|longitude)( deg)?"),
    re.compile(r"(utm )?(easting|northing|east|north)( m)?"),
    re.compile(r"(pc|pca|umap|tsne|t sne|mds|emb|embedding) \d+"),
)
_UNIT = re.compile(
    r"[(\[]([^()\[\]]{1,12})[)\]]$"
    r"|[_ ](mm|cm|m|km|ft|mg|g|kg|lbs?|ml|ms|sec|hours|days|years|usd|eur|gbp|pct|percent|%)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Scaling:
    divisors: np.ndarray | None  # one per feature; None leaves them as they are
    reason: str


def choose_scaling(
    values: np.ndarray,
    names: Sequence[str],
    weights: np.ndarray | None = None,
    scale: bool | None = None,
) -> Scaling:
    """Each column's standard deviation if `scale` is true, or is None and the units differ."""
    if scale is False:
        return Scaling(None, "as asked")
    if len(values) > SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(len(values), SAMPLE_ROWS, replace=False)
        values, weights = values[rows], None if weights is None else weights[rows]
    bulks = {name: bulk_of(column, weights) for name, column in zip(names, values.T, strict=True)}
    varying = {name: bulk for name, bulk in bulks.items() if bulk.range > 0}
    differ, reason = (True, "as asked") if scale else _units_differ(varying)
    if not differ:
        return Scaling(None, reason)
    deviations = {name: bulk.deviation for name, bulk in varying.items()}
    for axes in [] if scale else _coordinate_sets(varying):
        shared = float(np.sqrt(np.mean([deviations[name] ** 2 for name in axes])))
        deviations |= dict.fromkeys(axes, shared)
        reason += f"; {list_some(axes, 4)} share one scale, which keeps their shape"
    return Scaling(np.array([deviations.get(name, 1.0) for name in names]), reason)


@dataclass(frozen=True)
class Bulk:
    """A column's values, sorted, without the far outliers that would set its scale alone."""

    values: np.ndarray
    weights: np.ndarray

    @property
    def range(self) -> float:
        return float(self.values[-1] - self.values[0])

    @property
    def deviation(self) -> float:
        unit = (self.values - self.values[0]) / self.range  # squares of 1e200 would overflow
        mean = np.average(unit, weights=self.weights)
        return self.range * float(np.sqrt(np.average((unit - mean) ** 2, weights=self.weights)))

    @property
    def group_width(self) -> float:
        """The usual range of a run of values between two gaps; the whole range if there's none."""
        values = self.values[:: max(1, len(self.values) // 2000)]
        marks = values[:: max(5, len(values) // 200)]
        steps = np.diff(marks)
        if len(steps) < 10 or np.median(steps) == 0:
            return self.range
        runs = np.split(marks, np.flatnonzero(steps > 4 * np.median(steps)) + 1)
        return float(np.median(np.repeat([np.ptp(run) for run in runs], list(map(len, runs)))))


def bulk_of(column: np.ndarray, weights: np.ndarray | None = None) -> Bulk:
    weights = np.ones(len(column)) if weights is None else weights
    rows = np.flatnonzero(~np.isnan(column) & (weights > 0))
    if len(rows) == 0:
        return Bulk(np.zeros(1), np.ones(1))
    rows = rows[np.argsort(column[rows])]
    column, weights = column[rows], weights[rows]
    below = np.cumsum(weights)
    low, high = column[np.searchsorted(below, np.array([0.1, 0.9]) * below[-1])]
    reach = 3 * (high - low) or np.inf
    near = (column >= low - reach) & (column <= high + reach)
    return Bulk(column[near], weights[near])


def _units_differ(bulks: dict[str, Bulk]) -> tuple[bool, str]:
    if len(bulks) < 2:
        return False, "no two columns vary"
    narrow = min(bulks, key=lambda name: bulks[name].range)
    wide = max(bulks, key=lambda name: bulks[name].range)
    ratio = bulks[wide].range / bulks[narrow].range
    units = [_unit(name) for name in bulks]
    named = sorted({unit for unit in units if unit})
    if len(named) > 1:
        return True, f"their names give different units ({list_some(named, 4)})"
    if all(units) and ratio <= ALIKE_AXES:
        return False, f"they share a unit ({named[0]})"
    if list(bulks) in _coordinate_sets(bulks):
        return False, "they are coordinates"
    if ratio <= ALIKE_RANGES:
        return False, "their ranges are alike"
    if _share_bounds(list(bulks.values())):
        return False, "they share one scale, like pixels or ratings"
    widths = [bulk.group_width for bulk in bulks.values()]
    if max(widths) <= ALIKE_GROUP_WIDTHS * min(widths):
        return False, "groups are about as wide in each, as with coordinates"
    times = f"{ratio:,.0f}" if ratio < 1e9 else f"{ratio:.0e}"
    return True, f"their units seem to differ: {wide} spans {times} times as much as {narrow}"


def _unit(name: str) -> str | None:
    found = _UNIT.search(name)
    unit = found and (found[1] or found[2]).strip().lower()
    return unit if unit and not unit.isdecimal() else None


def _coordinate_sets(bulks: dict[str, Bulk]) -> list[list[str]]:
    """The sets of columns whose names make them the axes of one space."""
    words = {name: " ".join(name_words(name)) for name in bulks}
    sets = [[name for name in bulks if kind.fullmatch(words[name])] for kind in _COORDINATES]
    axes = [name for name in bulks if _AXIS.fullmatch(words[name])]
    ranges = [bulks[name].range for name in axes]
    if axes and max(ranges) <= ALIKE_AXES * min(ranges):
        sets.append(axes)
    return [names for names in sets if len(names) > 1]


def _share_bounds(bulks: Sequence[Bulk]) -> bool:
    """Whether half of the columns run from the table's lowest value to its highest."""
    bounds = np.array([(bulk.values[0], bulk.values[-1]) for bulk in bulks])
    full = (bounds == (bounds.min(), bounds.max())).all(axis=1)
    return bool(full.sum() >= max(3, len(bulks) / 2))
