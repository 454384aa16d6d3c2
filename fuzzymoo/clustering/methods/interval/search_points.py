"""The few weighted rows that stand in for the data while a front is searched for."""

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.filters.windows import inside_mask
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.interval.fuzzy_sets import SetParameters

SEARCH_ROWS = 4096  # Chosen: as many as a swap search looks at.
NEARLY_HALF = 0.4871
"""For rounding. At a half, whole numbers would tie, and their type decide."""

_GREY_LEVELS = 256


def search_points(data: Data, scale: SetParameters, fewest: int) -> Points:
    """A grey image's histogram over `scale`, if it has `fewest` levels; otherwise a sample."""
    is_grey = data.is_image and data.values.shape[-1] == 1
    if is_grey and (histogram := _histogram(data, scale)).n_rows >= fewest:
        return histogram
    return data.points.sample(SEARCH_ROWS)


def _histogram(data: Data, scale: SetParameters) -> Points:
    """The mean value and the number of pixels at each occupied level."""
    levels = scale.levels(inside_mask(data.values, data.weights)).ravel()
    levels.clip(0, 1, out=levels)
    bins = (levels * (_GREY_LEVELS - 1) + NEARLY_HALF).astype(np.intp)
    sizes = np.bincount(bins)
    sums = np.bincount(bins, levels)
    occupied = sizes > 0
    means = scale.values(sums[occupied] / sizes[occupied])
    return Points(means[:, None], sizes[occupied].astype(float))
