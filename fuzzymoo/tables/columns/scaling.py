"""Deciding whether columns are in different units, and what to divide each by if they are.

Scaling is not harmless: it stretches a long thin map into a square, and turns a pixel that is
almost always black into a feature as loud as any. So columns are left alone on any good sign
that they share a unit.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fuzzymoo.common.wording import list_some
from fuzzymoo.tables.names import name_words

# These two bound the time.
_SAMPLE_ROWS = 50_000
_SAMPLE_CELLS = 5_000_000
# These three are tuned on the tables that scikit-learn ships, and on generated ones.
_ALIKE_RANGES = 4.0  # iris, all in centimetres, reaches 2.5
_ALIKE_GROUP_WIDTHS = 2.0
_ALIKE_AXES = 30.0  # x and y are usually coordinates, but people call anything x and y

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
    """What each column is divided by, and why."""

    divisors: np.ndarray | None  # one per feature; None leaves them as they are
    reason: str


def choose_scaling(
    values: np.ndarray,
    names: Sequence[str],
    weights: np.ndarray | None = None,
    scale: bool | None = None,
    known_to_differ: str | None = None,
) -> Scaling:
    """Each column's standard deviation if `scale` is true, or is None and the units differ."""
    if scale is False:
        return Scaling(None, "as asked")
    values, weights = sample_rows(values, weights)
    bulk = Bulk.of(values, weights)
    ranges = {name: span for name, span in zip(names, bulk.ranges.tolist(), strict=True) if span}
    coordinates = [] if scale else _coordinate_sets(ranges)
    given = "as asked" if scale else known_to_differ
    differ, reason = (True, given) if given else _units_differ(bulk, ranges, coordinates)
    if not differ:
        return Scaling(None, reason)
    divisors = np.where(bulk.ranges > 0, bulk.deviations, 1.0)
    for axes in coordinates:
        shared = np.isin(names, axes)
        divisors[shared] = np.sqrt(np.mean(divisors[shared] ** 2))
        reason += f"; {list_some(axes, 4)} share one scale, which keeps their shape"
    return Scaling(divisors, reason)


def sample_rows(
    values: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Enough of the rows, with their weights, to judge the columns by."""
    most = min(_SAMPLE_ROWS, max(1000, _SAMPLE_CELLS // values.shape[1]))
    if len(values) <= most:
        return values, weights
    rows = np.random.default_rng(0).choice(len(values), most, replace=False)
    return values[rows], None if weights is None else weights[rows]


def keep_their_scale(
    values: np.ndarray, names: Sequence[str], weights: np.ndarray | None
) -> set[str]:
    """The columns that a logarithm would distort, however skewed: coordinates and pixels."""
    bulk = Bulk.of(values, weights)
    varies = bulk.ranges > 0
    if varies.any() and _share_bounds(bulk.bounds[:, varies].T):
        return set(names)
    words = {name: " ".join(name_words(name)) for name in names}
    return {name for name in names if any(kind.fullmatch(words[name]) for kind in _COORDINATES)}


@dataclass(frozen=True)
class Bulk:
    """Each column's values, sorted, without the far outliers that would set its scale alone."""

    values: np.ndarray  # (columns, rows), NaN where left out
    bounds: np.ndarray  # (2, columns)
    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray | None = None) -> Self:
        columns = np.ascontiguousarray(values.T)
        if weights is None:
            columns = np.sort(columns)
        else:
            order = np.argsort(columns)
            columns = np.take_along_axis(columns, order, 1)
            weights = weights[order]
        mass = np.where(np.isnan(columns), 0, 1 if weights is None else weights)
        below = np.cumsum(mass, axis=1)
        low, high = (
            np.take_along_axis(columns, (below < share * below[:, -1:]).sum(1, keepdims=True), 1)
            for share in (0.1, 0.9)
        )
        reach = np.where(high > low, 3 * (high - low), np.inf)
        kept = (mass > 0) & (columns >= low - reach) & (columns <= high + reach)
        columns = np.where(kept, columns, np.nan)
        mass = mass * kept
        low, high = np.nan_to_num([np.fmin.reduce(columns, 1), np.fmax.reduce(columns, 1)])
        shares = mass / np.where(kept.any(axis=1), mass.sum(axis=1), 1)[:, None]
        span = np.where(high > low, high - low, 1)  # squares of 1e200 would overflow
        unit = np.where(kept, (columns - low[:, None]) / span[:, None], 0)
        mean = np.vecdot(shares, unit)
        deviation = np.sqrt(np.vecdot(shares, (unit - mean[:, None]) ** 2))
        return cls(columns, np.array([low, high]), low + span * mean, span * deviation)

    @property
    def ranges(self) -> np.ndarray:
        return self.bounds[1] - self.bounds[0]


def _units_differ(
    bulk: Bulk, ranges: dict[str, float], coordinates: list[list[str]]
) -> tuple[bool, str]:
    """`ranges` has the columns that vary."""
    if len(ranges) < 2:
        return False, "no two columns vary"
    narrow, *_, wide = sorted(ranges, key=lambda name: (ranges[name], name))
    ratio = ranges[wide] / ranges[narrow]
    units = [_unit(name) for name in ranges]
    named = sorted({unit for unit in units if unit})
    if len(named) > 1:
        return True, f"their names give different units ({list_some(named, 4)})"
    if all(units) and ratio <= _ALIKE_AXES:
        return False, f"they share a unit ({named[0]})"
    if list(ranges) in coordinates:
        return False, "they are coordinates"
    if ratio <= _ALIKE_RANGES:
        return False, "their ranges are alike"
    if _share_bounds(bulk.bounds[:, bulk.ranges > 0].T):
        return False, "they share one scale, like pixels or ratings"
    if _have_alike_groups(bulk.values[bulk.ranges > 0]):
        return False, "groups are about as wide in each, as with coordinates"
    times = f"{ratio:,.0f}" if ratio < 1e9 else f"{ratio:.0e}"
    return True, f"their units seem to differ: {wide} spans {times} times as much as {narrow}"


def _have_alike_groups(columns: np.ndarray) -> bool:
    least = np.inf
    most = 0.0
    for column in columns:
        width = _group_width(column[~np.isnan(column)])
        least = min(least, width)
        most = max(most, width)
        if most > _ALIKE_GROUP_WIDTHS * least:
            return False
    return True


def _group_width(ordered: np.ndarray) -> float:
    """The usual range of a run of values between two gaps; the whole range if there's none."""
    values = ordered[:: max(1, len(ordered) // 2000)]
    marks = values[:: max(5, len(values) // 200)]
    steps = np.diff(marks)
    if len(steps) < 10 or np.median(steps) == 0:
        return float(np.ptp(ordered))
    runs = np.split(marks, np.flatnonzero(steps > 4 * np.median(steps)) + 1)
    return float(np.median(np.repeat([np.ptp(run) for run in runs], list(map(len, runs)))))


def _unit(name: str) -> str | None:
    found = _UNIT.search(name)
    unit = found and (found[1] or found[2]).strip().lower()
    return unit if unit and not unit.isdecimal() else None


def _coordinate_sets(ranges: dict[str, float]) -> list[list[str]]:
    """The sets of columns whose names make them the axes of one space."""
    words = {name: " ".join(name_words(name)) for name in ranges}
    sets = [[name for name in ranges if kind.fullmatch(words[name])] for kind in _COORDINATES]
    axes = {name: span for name, span in ranges.items() if _AXIS.fullmatch(words[name])}
    if axes and max(axes.values()) <= _ALIKE_AXES * min(axes.values()):
        sets.append(list(axes))
    return [names for names in sets if len(names) > 1]


def _share_bounds(bounds: np.ndarray) -> bool:
    """Whether half of the columns run from the table's lowest value to its highest."""
    full = (bounds == (bounds.min(), bounds.max())).all(axis=1)
    return bool(full.sum() >= max(3, len(bounds) / 2))
