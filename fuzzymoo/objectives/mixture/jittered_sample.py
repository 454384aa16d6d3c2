"""A weighted table as a plain sample of moderate size, on which statistical tests are fair."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from fuzzymoo.objectives.data.nearest_centers import nearest_centers
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.ellipsoids.moments import spans_of
from fuzzymoo.objectives.mixture.canonical_order import canonical_order
from fuzzymoo.objectives.mixture.censoring import heap_moves
from fuzzymoo.objectives.mixture.principal_axes import MOST_SHAPED_FEATURES
from fuzzymoo.objectives.mixture.rounding import cell_steps, rounding_steps

# These bound the time.
_MOST_ROWS = 10_000
_MOST_CELLS = 20_000_000
_MOST_DIRECTIONS = 32
_MOST_OBSERVATIONS = 1e9
_PIVOTS = 64
_MOST_ISOLATED = 128

_FILLED = 0.4  # Tuned: the share of a lattice's rows that have a next one.
_MOSTLY_SINGLE = 0.8  # Tuned: with this share of single rows, the rest are repeats and not weights.
_MOST_COPIES = 8  # Tuned: enough to be a group, and too few to make a peak inside one.
_FEWEST_OBSERVATIONS = 12  # Even if one row has nearly all the weight.
_FEWEST_ISOLATED = 8  # Tuned: fewer rows are outliers, and not a group.
_ISOLATION = 2.0  # Tuned: the distance to any other row, over the distance across the group.


class Sample(NamedTuple):
    """Rows of equal weight, in the frame's units."""

    rows: np.ndarray
    """Each cell is moved at random within its step, or rounding would look like clusters."""
    cells: np.ndarray
    """The same rows, as they were."""
    columns: np.ndarray
    """Which of the table's columns they hold."""
    steps: np.ndarray
    """What each column was rounded to."""
    worth: float
    """How many observations the whole table is worth."""
    positions: np.ndarray
    """Each row's place in the sample as it was first drawn."""

    def in_columns(self, kept: np.ndarray) -> "Sample":
        """The same sample in some of its columns, less the rows that have no cells there."""
        narrow = self._replace(
            rows=self.rows[:, kept],
            cells=self.cells[:, kept],
            columns=self.columns[kept],
            steps=self.steps[kept],
        )
        return narrow.in_rows(~np.isnan(narrow.rows).all(axis=1))

    def uncensored(self, is_dependent: np.ndarray) -> "Sample":
        """The same sample, with the heaps at its columns' floors and ceilings spread out."""
        rows = self.rows + heap_moves(self.cells, is_dependent)
        # The spread counts as rounding, so that no cluster can narrow onto the heap.
        spreads = np.sqrt(12 * np.mean(np.nan_to_num(rows - self.rows) ** 2, axis=0))
        return self._replace(rows=rows, steps=np.maximum(self.steps, spreads))

    def in_rows(self, kept: np.ndarray | slice) -> "Sample":
        """Some of its rows."""
        return self._replace(
            rows=self.rows[kept], cells=self.cells[kept], positions=self.positions[kept]
        )


def draw_sample(points: Points) -> Sample:
    """Up to 10,000 rows, drawn by weight, and any small far group that the draw would thin out.

    Parameters
    ----------
    points : Points

    Returns
    -------
    Sample
        The same for any order of the table's rows and columns.
    """
    rng = np.random.default_rng(0)
    order, columns = canonical_order(points)
    most = min(_MOST_ROWS, max(_MOST_CELLS // points.n_features, 500))
    distinct = order[_draw(np.ones(points.n_rows), min(points.n_rows, most), rng)]
    cells = points.take(distinct)[:, columns]
    steps = rounding_steps(cells)
    observations = _observations(points.weights, cells, steps)
    worth = float(observations.sum())

    drawn = order[_draw(observations[order], min(round(worth), most), rng)]
    if len(drawn) == most < points.n_rows:
        isolated = _isolated_rows(points, drawn)
        drawn = np.concatenate([drawn[~np.isin(drawn, isolated)], isolated])
    cells = points.take(rng.permutation(drawn))[:, columns]
    is_empty = np.isnan(cells).all(axis=0)
    cells[:, is_empty] = points.mean[columns][is_empty]
    if len(columns) > MOST_SHAPED_FEATURES:
        # Spheres would take their size from a rare flag's step.
        steps = np.minimum(steps, np.sqrt(12 * np.nanvar(cells, axis=0)))
    # Even if a single row has nearly all the weight, no column is flat.
    steps = np.maximum(steps, 1e-14 * spans_of(points, columns))
    own_steps = cell_steps(cells, steps)
    rows = cells + own_steps * rng.uniform(-0.5, 0.5, cells.shape)
    steps = steps * np.sqrt(np.mean((own_steps / steps) ** 2, axis=0))
    sample = Sample(rows, cells, columns, steps, worth, np.arange(len(rows)))
    return sample.in_rows(~np.isnan(rows).all(axis=1))  # Some have only constant cells.


def _isolated_rows(points: Points, drawn: np.ndarray) -> np.ndarray:
    """Of the rows that lie farthest from those drawn, the ones in a tight group of their own."""
    pivots = points.take(drawn[:: len(drawn) // _PIVOTS])
    # The second nearest pivot is far even if the group has one pivot itself.
    costs = nearest_centers(points, points.imputed(pivots)).second_cost
    costs = costs / points.weights
    farthest = costs.argpartition(-_MOST_ISOLATED)[-_MOST_ISOLATED:]
    farthest = farthest[costs[farthest].argsort()]
    rows = points.take(np.concatenate([farthest, np.setdiff1d(drawn, farthest)]))
    rows = points.imputed(rows)
    distances = cdist(rows[:_MOST_ISOLATED], rows)
    reach = min(2 * _MOST_ISOLATED, len(rows) - 1)
    nearest = np.sort(np.partition(distances, reach)[:, :reach])
    nearest = nearest[:, _FEWEST_ISOLATED - 1 :]
    return farthest[(nearest[:, 1:] > _ISOLATION * nearest[:, :-1]).any(axis=1)]


def _draw(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """One row from each of `size` equal parts of the weight: all, if they weigh the same."""
    cumulative = np.cumsum(weights)
    places = (np.arange(size) + rng.uniform(0.001, 0.999, size)) * (cumulative[-1] / size)
    return np.searchsorted(cumulative, places)


def _fills_a_lattice(rows: np.ndarray, steps: np.ndarray) -> bool:
    """Whether many rows have another one step away, in one of the columns with the most steps."""
    cells = np.nan_to_num((rows - np.fmin.reduce(rows)) / np.where(steps, steps, 1), nan=-9)
    cells = np.round(cells.clip(max=2.0**60)).astype(np.int64)
    factors = np.random.default_rng(0).integers(2**62, size=len(steps))
    hashes = cells @ factors
    lengths = cells.max(axis=0)
    neighbours = hashes[:, None] + factors[lengths == lengths.max()][:_MOST_DIRECTIONS]
    return bool(np.isin(neighbours, hashes).any(axis=1).mean() >= _FILLED)


def _observations(weights: np.ndarray, cells: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """How many independent observations each row is worth, whatever the weights' unit.

    On a full lattice, equal rows are separate observations that were rounded alike. Elsewhere a
    repeat adds weight but little evidence.
    """
    repeats = weights / weights.min()
    if repeats.max() == 1 or _fills_a_lattice(cells, steps):
        return repeats * min(_MOST_OBSERVATIONS / repeats.sum(), 1)
    if np.mean(repeats == 1) > _MOSTLY_SINGLE:
        return np.minimum(repeats, _MOST_COPIES)
    effective_size = weights.sum() ** 2 / (weights @ weights)  # Kish's.
    return weights / weights.sum() * max(effective_size, min(len(weights), _FEWEST_OBSERVATIONS))
