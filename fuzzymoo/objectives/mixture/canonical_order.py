"""An order of a table's columns and rows that follows from its values, and not from its layout.

Whatever is seeded or greedy then gives one answer however the table was arranged.
"""

import numpy as np

from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.ellipsoids.moments import spans_of


def canonical_order(points: Points) -> tuple[np.ndarray, np.ndarray]:
    """Sort the rows and columns by keys that are free of units.

    Parameters
    ----------
    points : Points

    Returns
    -------
    rows, columns : ndarray of int
        Constant columns are left out.
    """
    everything = np.arange(points.n_features)
    columns = everything[points.varying_columns[0]]
    spans = spans_of(points, everything)
    low = points.frame.enter(points.frame.low)

    def by_row(coefficients: np.ndarray) -> np.ndarray:
        """Each row's sum of its cells, as fractions of their ranges, times `coefficients`."""
        factors = coefficients / spans
        sums = np.einsum("tfl,f->tl", points.tiles, factors)
        if points.observed is None:
            sums -= factors @ low
        else:
            sums -= np.einsum("tfl,f->tl", points.observed, factors * low)
        return sums.ravel()[: points.n_rows]

    def by_column(coefficients: np.ndarray) -> np.ndarray:
        """Each column's weighted mean of those fractions times `coefficients`."""
        factors = np.zeros(points.weight_tiles.shape)
        factors.flat[: points.n_rows] = coefficients * points.weights / points.total_weight
        sums = np.einsum("tfl,tl->f", points.tiles, factors)
        if points.observed is None:
            return (sums - low * factors.sum()) / spans
        return (sums - low * np.einsum("tfl,tl->f", points.observed, factors)) / spans

    # Columns that hold the same values still differ in how they go with the rest of each row.
    means = by_column(np.ones(points.n_rows))
    keys = by_column(np.sin(3 * by_row(1 + means))).round(12)
    columns = columns[np.lexsort((spans[columns], keys[columns]))]
    direction = np.zeros(points.n_features)
    direction[columns] = np.random.default_rng(0).normal(size=len(columns))
    return by_row(direction).argsort(), columns
