"""A weighted table as a plain sample of moderate size, on which statistical tests are fair."""

from typing import NamedTuple

import numpy as np

from fuzzymoo.objectives.data.points import Points

_MOST_DRAWS, _MOST_CELLS = 10_000, 20_000_000


class Sample(NamedTuple):
    rows: np.ndarray
    """In the frame's units, without the constant columns."""
    steps: np.ndarray
    """What each column was rounded to."""
    worth: float
    """How many observations the whole table is worth."""


def draw_sample(points: Points) -> Sample:
    """Each cell is moved at random within its step, or rounding would look like clusters."""
    rng = np.random.default_rng(0)
    columns, spans = points.varying_columns
    most = min(_MOST_DRAWS, max(_MOST_CELLS // points.n_features, 500))
    distinct = points.take(_draw(np.ones(points.n_rows), min(points.n_rows, most), rng))[:, columns]
    steps = np.array([_step(column) for column in distinct.T])
    size = _independent_rows(points.weights, _fills_a_lattice(distinct, steps))
    rows = points.take(_draw(points.weights, min(round(size), most), rng))[:, columns]
    rows[:, np.isnan(rows).all(axis=0)] = points.mean[columns][np.isnan(rows).all(axis=0)]
    if len(steps) > 1:  # A step that dwarfs every other column is a gap, and not rounding.
        widths = np.sqrt(12 * np.nanvar(rows, axis=0))
        second, first = np.sort(widths)[-2:]
        steps = np.minimum(steps, np.where(widths == first, second, first))
    steps = np.maximum(steps, 1e-14 * spans)  # Even if a single row has nearly all the weight.
    return Sample(rows + steps * rng.uniform(-0.5, 0.5, rows.shape), steps, size)


def _draw(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """One row from each of `size` equal parts of the weight: all, if they weigh the same."""
    cumulative = np.cumsum(weights)
    places = (np.arange(size) + rng.uniform(0.001, 0.999, size)) * (cumulative[-1] / size)
    return np.searchsorted(cumulative, places)


def _step(column: np.ndarray) -> float:
    values = np.unique(column[~np.isnan(column)])
    gaps = np.diff(values)
    gaps = gaps[gaps > 1e-13 * abs(values[1:])]  # 0.1 + 0.2 is 0.3.
    return gaps.min() if len(gaps) else 0.0


def _fills_a_lattice(rows: np.ndarray, steps: np.ndarray) -> bool:
    """Whether most rows have another one step away, in the column with the most steps."""
    cells = np.nan_to_num((rows - np.fmin.reduce(rows)) / np.where(steps, steps, 1), nan=-9)
    cells = np.round(cells).astype(np.int64)
    factors = np.random.default_rng(0).integers(2**62, size=len(steps))
    hashes, neighbour = cells @ factors, factors[cells.max(axis=0).argmax()]
    return np.isin(hashes + neighbour, hashes).mean() >= 0.4


def _independent_rows(weights: np.ndarray, on_lattice: bool) -> float:
    """How many observations the weights are worth, whatever their unit.

    On a full lattice, equal rows are separate observations that were rounded alike. Elsewhere a
    repeat adds weight but no evidence, which gives Kish's effective size.
    """
    if on_lattice or np.mean(weights == weights.min()) > 0.8:
        return min(weights.sum() / weights.min(), 1e9 if on_lattice else 3 * len(weights))
    return max(weights.sum() ** 2 / (weights @ weights), min(len(weights), 12))
