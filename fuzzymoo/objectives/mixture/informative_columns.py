"""Which columns can carry groups.

If a column is independent of the others and has one peak, the table's density is a product whose
peaks are those of the other columns. Such a column changes no group, and only makes them harder to
see. Nor does an independent column of codes: its values only name categories.
"""

import math

import numpy as np
from scipy.special import chdtrc, ndtri

from fuzzymoo.objectives.mixture.jittered_sample import Sample

_FEWEST_ROWS = 40  # Tuned: with fewer, the tests could miss a plain dependence.
_MOST_ROWS = 2000  # This and the next two bound the time.
_MOST_COLUMNS = 1000
_MOST_TABULATED_PAIRS = 4096
_LEVEL = 0.02  # The chance that some pair of independent columns passes for dependent.
_BINS = 12  # Also taken 2 and 4 at a time.
_SAME_ORDER = 0.99  # Tuned. A rank correlation above this: one column restates the other.
_FEW_CODES = 6  # Tuned: no more values than this show no valley, however they are spaced.
_MOST_CODES = 50  # Tuned.
_FAR = 5.0  # In robust deviations: one normal row in two million lies so far out.
_TAIL_LEVEL = 0.01  # The chance that a smooth tail passes for a group.
_FEW_FAR_ROWS = 5  # Derived: the mixture takes fewer for outliers.


def dependent_columns(sample: Sample) -> np.ndarray:
    """The columns that depend on another.

    Parameters
    ----------
    sample : Sample

    Returns
    -------
    ndarray of bool
        All True if the table is too small or too wide to test.
    """
    n, d = sample.rows.shape
    if n < _FEWEST_ROWS or not 1 < d <= _MOST_COLUMNS:
        return np.ones(d, bool)
    return _is_dependent(sample.cells[:: math.ceil(n / _MOST_ROWS)])


def informative_columns(sample: Sample, is_dependent: np.ndarray) -> np.ndarray:
    """The columns that depend on another, or have a valley of their own.

    Parameters
    ----------
    sample : Sample
    is_dependent : ndarray of bool
        From `dependent_columns`.

    Returns
    -------
    ndarray of bool
        If there are none, all that hold measurements, since the mixture's own test is keener. All
        False if every column is an independent one of codes.
    """
    n = len(sample.rows)
    is_informative = is_dependent.copy()
    doubtful = np.flatnonzero(~is_informative)
    measured = [column for column in doubtful if not _holds_codes(sample.cells[:, column])]
    # Tuned by simulation: one of that many even columns scores more about 2% of the time.
    least = math.log(n * (len(measured) or 1)) / 4 - 0.5
    has_far_group = np.zeros_like(is_informative)
    for column in measured:
        values = np.sort(sample.rows[~np.isnan(sample.rows[:, column]), column])
        is_informative[column] = _valley_score(values) > least
        has_far_group[column] = _has_far_group(values)
    # In one column alone, a mixture would take a small far group for part of its background.
    if not (is_informative & ~has_far_group).any():
        is_informative[measured] = True
    return is_informative | has_far_group


def _is_dependent(cells: np.ndarray) -> np.ndarray:
    """Whether each column depends on some other, by rank correlation or by a table of counts."""
    n, d = cells.shape
    ranks = _mid_ranks(cells)
    scaled = ranks / np.sqrt((ranks * ranks).sum(axis=0) + 1e-300)
    correlations = scaled.T @ scaled
    is_tested = ~(np.eye(d, dtype=bool) | _restates(cells, correlations))
    level = _LEVEL / (2 * d * (d - 1))  # Bonferroni's, for four tests of each pair.
    squares = n * correlations**2 * is_tested
    is_dependent = squares.max(axis=1) > ndtri(level / 2) ** 2

    doubtful = np.flatnonzero(~is_dependent)
    if len(doubtful) * d <= _MOST_TABULATED_PAIRS:
        bins = ((ranks + 0.5) * _BINS).astype(np.intp)
        for column in doubtful:
            chances = _chances_if_independent(bins[:, column], bins)
            is_dependent[column] = (chances[is_tested[column]] < level).any()

    # In a wide table, columns that are each too weak to show it can still hold groups together.
    pairs = np.triu(is_tested) & ~(is_dependent & is_dependent[:, None])
    if pairs.any() and chdtrc(pairs.sum(), squares[pairs].sum()) < _LEVEL / 20:
        return np.ones(d, bool)
    return is_dependent


def _mid_ranks(cells: np.ndarray) -> np.ndarray:
    """Each cell's place in its column, from -1/2 to 1/2. Ties share one, and empty cells get 0."""
    ranks = np.zeros(cells.shape)
    order = cells.T.argsort()
    counts = np.count_nonzero(~np.isnan(cells), axis=0).tolist()
    for column, count in enumerate(counts):
        filled = order[column, :count]
        ranked = cells[filled, column]
        places = ranked.searchsorted(ranked) + ranked.searchsorted(ranked, side="right")
        ranks[filled, column] = places / (2 * count or 1) - 0.5
    return ranks


def _restates(cells: np.ndarray, correlations: np.ndarray) -> np.ndarray:
    """The pairs that are one variable twice: a row's number and its time, or two dummies."""
    is_low = cells == np.fmin.reduce(cells)
    is_high = cells == np.fmax.reduce(cells)
    is_binary = (is_low | is_high | np.isnan(cells)).all(axis=0)
    restates = (abs(correlations) > _SAME_ORDER) & ~(is_binary | is_binary[:, None])
    flags = is_high[:, is_binary].astype(float)
    restates[np.ix_(is_binary, is_binary)] = flags.T @ flags == 0
    return restates


def _chances_if_independent(own: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """Pearson's test of one binned column against each: its least p-value at three resolutions."""
    n, d = bins.shape
    places = (np.arange(d) * _BINS + own[:, None]) * _BINS + bins
    finest = np.bincount(places.ravel(), minlength=d * _BINS**2)
    chances = np.ones(d)
    for width in 1, 2, 4:
        side = _BINS // width
        if n < 2 * side**2:  # Too few rows to a cell for the chi-square law.
            continue
        counts = finest.reshape(d, side, width, side, width).sum(axis=(2, 4))
        across = counts.sum(axis=1)
        down = counts.sum(axis=2)
        expected = down[:, :, None] * across[:, None, :] / n
        statistics = ((counts - expected) ** 2 / expected.clip(0.5)).sum(axis=(1, 2))
        freedoms = (np.count_nonzero(across, axis=1) - 1) * (np.count_nonzero(down, axis=1) - 1)
        chances = np.minimum(chances, chdtrc(freedoms.clip(1), statistics))
    return chances


def _holds_codes(cells: np.ndarray) -> bool:
    """Whether a column repeats a few values, other than the many even steps of a rounded scale."""
    values = np.unique(cells[~np.isnan(cells)])
    if len(values) <= _FEW_CODES:
        return True
    gaps = np.diff(values)
    is_rounded = np.median(gaps) < 1.5 * gaps.min()
    return len(values) <= min(_MOST_CODES, len(cells) / 5) and not is_rounded


def _has_far_group(values: np.ndarray) -> bool:
    """Whether a gap parts a sorted column's far rows, which may be too few to show as a valley.

    In a long tail, the k-th largest logarithm's lead over the next, times k, is about exponential
    with one mean for every k (Renyi, 1953). A group makes one such lead stand out.
    """
    low, middle, high = values[np.array([1, 2, 3]) * len(values) // 4]
    deviation = (high - low) / 1.349  # Derived: the quartiles of a normal.
    for distances in values[::-1] - middle, middle - values:
        tail = distances[: len(values) // 4]
        n_far = np.count_nonzero(tail[:-1] > _FAR * deviation)
        if n_far >= _FEW_FAR_ROWS:
            leads = -np.diff(np.log(tail + deviation + 1e-300)) * np.arange(1, len(tail))
            usual = np.median(leads) / math.log(2)
            if leads[_FEW_FAR_ROWS - 1 : n_far].max() > usual * math.log(n_far / _TAIL_LEVEL):
                return True
    return False


def _valley_score(values: np.ndarray) -> float:
    """The depth of a sorted column's deepest valley, in standard errors, at its best scale.

    The width of a run of k values measures the density there, with a relative error of
    1 / sqrt(k). A valley is a run that is wider than some run on each side of it.
    """
    best = 0.0
    size = 4
    while 4 * size <= len(values):
        widths = np.log(values[size:] - values[:-size] + 1e-300)[:: size // 4] * math.sqrt(size)
        # The narrowest or widest of many runs is so by chance, by about this many standard errors.
        luck = np.sqrt(2 * np.log1p(np.arange(len(widths)) / 2))
        left = np.minimum.accumulate(widths) + luck
        right = (np.minimum.accumulate(widths[::-1]) + luck)[::-1]
        depths = widths - np.minimum(luck, luck[::-1]) - np.maximum(left, right)
        best = max(best, float(depths.max()) / math.sqrt(2))
        size *= 2
    return best
