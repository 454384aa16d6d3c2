"""Deciding which columns to cluster on a logarithmic scale.

A column can be skewed because its values grow by factors, as money does, or only because one
group is larger than another. The two differ in the scale on which groups are equally wide. So a
mixture of up to four Gaussians of one width is fitted on each scale, and the logarithm is taken
where it has the clearly better BIC, allowing for the change of variable as Box and Cox do.
"""

import numpy as np

_MOST_QUANTILES = 128  # They stand for the column, and leave out its far outliers.
_FEWEST_DISTINCT = 15  # Fewer are ratings or small counts.
_MOST_NEGATIVE = 0.05  # Refunds among purchases.
_LEAST_SKEWNESS = 0.75  # Tuned on the suite's tables, like the next.
_LEAST_RATIO = 12.0  # of the greatest quantile to the least: over an order of magnitude
_STRONG_EVIDENCE = 6.0  # in BIC, by the usual reading of Bayes factors
_SMALL_COUNT = 10.0  # Tuned on generated tables of customers' orders.
_MOST_GROUPS = 4  # This and the next bound the time.
_EM_STEPS = 20
_MOST_TESTED = 100  # More skewed columns than this are one kind of thing, such as genes.


def skewed_columns(values: np.ndarray, weights: np.ndarray | None = None) -> list[int]:
    """The positions of the columns that are better clustered as logarithms."""
    n_rows = len(values) if weights is None else weights.sum()
    n_quantiles = int(np.clip(n_rows, _FEWEST_DISTINCT, _MOST_QUANTILES))
    mostly_positive = np.mean(values < 0, axis=0) <= _MOST_NEGATIVE
    least = np.where(values > 0, values, np.inf).min(axis=0)
    is_wide = np.fmax.reduce(values) / _LEAST_RATIO > least
    quantiles = {
        int(position): found
        for position in np.flatnonzero(mostly_positive & is_wide)
        if (found := _positive_quantiles(values[:, position], weights, n_quantiles)) is not None
    }
    if not quantiles:
        return []
    columns = np.array(list(quantiles.values()))
    skewness = np.mean(_standardised(columns) ** 3, axis=1)
    is_skewed = (skewness > _LEAST_SKEWNESS) & (columns[:, -1] > _LEAST_RATIO * columns[:, 0])
    positions = np.array(list(quantiles))
    if is_skewed.sum() <= _MOST_TESTED:
        return positions[is_skewed][_prefers_logarithm(columns[is_skewed])].tolist()
    by_skewness = columns[is_skewed][np.argsort(skewness[is_skewed])]
    tested = by_skewness[:: len(by_skewness) // _MOST_TESTED]
    if _prefers_logarithm(tested).mean() < 0.5:
        return []
    if 2 * is_skewed.sum() > mostly_positive.sum():
        return np.flatnonzero(mostly_positive).tolist()
    return positions[is_skewed].tolist()


def linear_below(column: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The s of asinh(x / s), a logarithm that turns linear below s and so takes 0 and less.

    It is the column's first percentile or, the more zeros there are, up to its first quartile, so
    that zero lies beside the small values and is no group of its own. Small counts stay linear:
    a logarithm would pull 1, 2 and 3 apart until each was a group.
    """
    mass = np.where(np.isnan(column), 0, 1.0 if weights is None else weights)
    sizes = np.abs(column)
    counted = (mass > 0) & (sizes > 0)
    if not counted.any():
        return 1.0
    share = np.clip(mass[column <= 0].sum() / mass.sum(), 0.01, 0.25)
    sizes = sizes[counted]
    floor = float(np.quantile(sizes, share, weights=mass[counted], method="inverted_cdf"))
    return max(floor, _SMALL_COUNT) if np.array_equal(sizes, np.rint(sizes)) else floor


def _positive_quantiles(
    column: np.ndarray, weights: np.ndarray | None, count: int
) -> np.ndarray | None:
    """Interpolated between the distinct values, so that ties make no spikes."""
    counted = column > 0 if weights is None else (column > 0) & (weights > 0)
    distinct, which = np.unique(column[counted], return_inverse=True)
    if len(distinct) < _FEWEST_DISTINCT:
        return None
    mass = np.bincount(which, None if weights is None else weights[counted])
    below = (np.cumsum(mass) - mass / 2) / mass.sum()
    return np.interp((np.arange(count) + 0.5) / count, below, distinct / distinct[-1])


def _prefers_logarithm(columns: np.ndarray) -> np.ndarray:
    logs = np.log(columns)
    jacobian = 2 * logs.sum(axis=1)
    return _best_bic(columns) - (_best_bic(logs) + jacobian) > _STRONG_EVIDENCE


def _standardised(columns: np.ndarray) -> np.ndarray:
    deviations = columns.std(axis=1, keepdims=True)
    return (columns - columns.mean(axis=1, keepdims=True)) / np.where(deviations, deviations, 1)


def _best_bic(columns: np.ndarray) -> np.ndarray:
    """Of each sorted row of `columns`, up to a constant."""
    n = columns.shape[1]
    points = _standardised(columns)
    scores = [
        2 * n_groups * np.log(n) - 2 * _log_likelihood(points, n_groups)
        for n_groups in range(1, _MOST_GROUPS + 1)
    ]
    return np.min(scores, axis=0) + 2 * n * np.log(columns.std(axis=1))


def _log_likelihood(points: np.ndarray, n_groups: int) -> np.ndarray:
    """By EM on (columns, groups, points), from groups that end at the widest gaps."""
    gaps = np.diff(points, prepend=points[:, :1])
    starts_group = np.argsort(np.argsort(-gaps)) < n_groups - 1
    labels = np.cumsum(starts_group, axis=1)
    membership = (labels[:, None] == np.arange(n_groups)[:, None]).astype(float)
    points = points[:, None]
    for _ in range(_EM_STEPS):
        sizes = membership.sum(axis=2, keepdims=True) + 1e-9
        squares = (points - (membership * points).sum(axis=2, keepdims=True) / sizes) ** 2
        variance = (membership * squares).sum(axis=(1, 2), keepdims=True) / points.shape[2] + 1e-9
        density = sizes / np.sqrt(variance) * np.exp(-0.5 * squares / variance) + 1e-300
        total = density.sum(axis=1, keepdims=True)
        membership = density / total
    return np.log(total).sum(axis=(1, 2))
