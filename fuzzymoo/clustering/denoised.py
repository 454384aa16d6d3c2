"""An image as the default method fits, counts and labels it."""

import functools
from dataclasses import dataclass, field

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.filters.robust import thinned
from fuzzymoo.filters.windows import inside_mask
from fuzzymoo.objectives.data.points import Points

_SAMPLE = 4096
_MOST_ROUNDED = 200_000  # In noise, a class that so many pixels miss could not be told anyway.


@dataclass(frozen=True, eq=False)
class Denoised(Data):
    """An image's denoised features, with what labelling and counting need beside them."""

    evidence: np.ndarray = field(kw_only=True)
    """The features with most of their noise, and so with their edges, still in them."""
    limits: np.ndarray = field(kw_only=True)
    """The most that a pixel can count against a cluster, given that it may be an impulse."""
    source: Data = field(kw_only=True)
    """The image as it came."""
    step: float = 0.0
    """Features are rounded to this for the fit, so that many rows collapse into few."""

    @functools.cached_property
    def points(self) -> Points:
        rows = inside_mask(self.values, self.weights)
        if self.step:
            rows = np.rint(thinned(rows, _MOST_ROUNDED) / self.step) * self.step
        return Points.of(rows).sample(_SAMPLE)
