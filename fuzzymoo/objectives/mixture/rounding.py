"""What a table's cells were rounded to, which would otherwise look like clusters."""

import numpy as np

_ROUNDING_ERROR = 1e-13  # 0.1 + 0.2 is 0.3.
_ROUND_NUMBERS = 10, 5  # People prefer multiples of these many steps, as in ages and weights.
_MOST_STEPS = 10_000  # It bounds the time.

_RUN = 5  # Derived: the values that give three ratios of gaps, which chance seldom makes alike.

# All tuned.
_FEWEST_HEAPS = 3
_HEAP_ROWS = 8  # A heap has this many cells more than twice those of each value beside it.
_LEVEL = 0.5  # Values between heaps are at least this frequent, against those beside one.


def rounding_steps(cells: np.ndarray) -> np.ndarray:
    """Each column's least gap between two values.

    Parameters
    ----------
    cells : ndarray of shape (n, d)
        NaN is an empty cell.

    Returns
    -------
    ndarray of shape (d,)
        0 for a column with one value.
    """
    if len(cells) < 2:
        return np.zeros(cells.shape[1])
    values = np.sort(cells.T)
    gaps = np.diff(values)
    gaps[~(gaps > 0)] = np.inf
    middles = np.count_nonzero(gaps < np.inf, axis=1) // 2
    typical = np.take_along_axis(np.sort(gaps), middles[:, None], axis=1)
    is_real = gaps > _ROUNDING_ERROR * np.maximum(abs(values[:, 1:]), typical)
    steps = gaps.min(axis=1, where=is_real, initial=np.inf)
    return np.where(steps < np.inf, steps, 0.0)


def cell_steps(cells: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Each cell's own step: a wider one if it heaps on a round number, or the steps are uneven.

    Parameters
    ----------
    cells : ndarray of shape (n, d)
        In random order.
    steps : ndarray of shape (d,)
        From `rounding_steps`, and above 0.

    Returns
    -------
    ndarray of shape (n, d)
    """
    found = np.tile(steps, (len(cells), 1))
    lows = np.fmin.reduce(cells)
    lengths = (np.fmax.reduce(cells) - lows) / steps
    is_long_enough = lengths >= (_FEWEST_HEAPS - 1) * min(_ROUND_NUMBERS)
    for column in np.flatnonzero(is_long_enough & (lengths < _MOST_STEPS)):
        filled = np.flatnonzero(~np.isnan(cells[:, column]))
        places = np.rint((cells[filled, column] - lows[column]) / steps[column]).astype(np.intp)
        found[filled, column] *= _widths(places)
    n_values = 1 + np.count_nonzero(np.diff(np.sort(cells.T)) > 0, axis=1)
    for column in np.flatnonzero((n_values > _RUN) & (2 * n_values <= len(cells))):
        found[:, column] = np.maximum(found[:, column], _shrinking_steps(cells[:, column]))
    return found


def _shrinking_steps(cells: np.ndarray) -> np.ndarray:
    """Each cell's local gap where the gaps shrink steadily, as a count's logarithms do; else 0."""
    values, places = np.unique(cells, return_inverse=True)
    gaps = np.diff(values)
    shrinks = (gaps[1:] > 0.5 * gaps[:-1]) & (gaps[1:] < 0.999 * gaps[:-1])
    starts_run = shrinks[:-2] & shrinks[1:-1] & shrinks[2:]
    in_run = np.convolve(starts_run, np.ones(_RUN)) > 0
    return np.nan_to_num(np.gradient(values) * in_run)[places]


def _widths(places: np.ndarray) -> np.ndarray:
    """How many steps each of these whole numbers was rounded to."""
    widths = np.ones(len(places))
    counts = np.bincount(places + 1, minlength=places.max() + 3)
    heaps = np.flatnonzero(counts[1:-1] >= 2 * np.maximum(counts[:-2], counts[2:]) + _HEAP_ROWS)
    if len(heaps) < _FEWEST_HEAPS:
        return widths
    for period in _ROUND_NUMBERS:
        phase = np.bincount(heaps % period, counts[heaps + 1]).argmax()
        offsets = (places - phase) % period
        totals = np.bincount(offsets[widths == 1], minlength=period)
        beside = (totals[1] + totals[-1]) / 2
        between = np.median(totals[2:-1])
        # Tight groups on a grid also heap, but they thin out between their peaks.
        if np.sum(heaps % period == phase) >= _FEWEST_HEAPS and between >= _LEVEL * beside > 0:
            # If the fives heap too, the tens keep as many cells, for the next period to spread.
            usual = max(round(totals[1:].mean()), totals[period // 2])
            own = np.flatnonzero((offsets == 0) & (widths == 1))
            widths[own[usual:]] = period
    return widths
