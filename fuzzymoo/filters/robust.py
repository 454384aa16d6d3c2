"""Order statistics, and the deviations that are measured with them."""

import numpy as np

MAD_TO_DEVIATION = 1.4826  # Derived: for a normal distribution.


def quantile(values: np.ndarray, share: float) -> float:
    """The value with `share` of the others below it. With no interpolation, NumPy is 5x faster."""
    rank = round(share * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank])


def median(values: np.ndarray) -> float:
    """One of the middle values."""
    return quantile(values, 0.5)


def rank_of_mode(values: np.ndarray) -> float:
    """The share of the values below the middle of their densest fifth."""
    ordered = np.sort(thinned(values, 4000))
    fifth = len(ordered) // 5
    widths = ordered[fifth:] - ordered[: len(ordered) - fifth]
    return float((widths.argmin() + fifth / 2) / len(ordered))


def robust_deviation(details: np.ndarray) -> float:
    """The root mean square without outliers. A median would be coarse on whole numbers."""
    sizes = np.abs(details)
    return root_mean_square(sizes[sizes <= 3.5 * quantile(sizes, 0.68)])


def root_mean_square(values: np.ndarray) -> float:
    """Over all the axes."""
    return float(np.sqrt(np.vdot(values, values) / values.size))


def thinned(rows: np.ndarray, wanted: int) -> np.ndarray:
    """About `wanted` evenly spaced rows. The stride is odd, so as not to follow a pattern."""
    return rows[:: len(rows) // wanted | 1]
