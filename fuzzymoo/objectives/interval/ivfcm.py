"""Fuzzy c-means on values that have become fuzzy sets."""

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.fcm.kernel import fcm_assign
from fuzzymoo.objectives.interval.fuzzy_sets import FuzzySets


class FuzzifiedPoints(Points):
    """The coordinates of the fuzzy sets of other points, row for row."""

    def __init__(self, source: Points, sets: FuzzySets) -> None:
        self.source = source
        self.sets = sets
        self.values = source.frame.leave(source.take())
        super().__init__(sets.coordinates(self.values), source.weights * source.frame.heaviest)

    def values_of(self, prototypes: np.ndarray, m: float) -> np.ndarray:
        """Centres in the data's units, for (c, axes) prototypes in the sets' coordinates.

        The Gaussian has no inverse, so there a centre is the fuzzy mean of its cluster's values.
        """
        parameters = self.sets.parameters
        box = self.source.frame
        centers = parameters.values(self.sets.levels(prototypes)).clip(box.low, box.high)
        if parameters.shape == "ramp":
            return centers
        membership = fcm_assign(self.frame.leave(self.take()), prototypes, m).membership
        pulls = membership.T**m * self.weights
        masses = pulls @ ~np.isnan(self.values)
        return np.divide(pulls @ np.nan_to_num(self.values), masses, out=centers, where=masses > 0)


class FuzzifiedEnergy(FCMEnergy):
    """The FCM energy under the distance between fuzzy sets. Its prototypes are such sets.

    `decode` and `encode` speak in the data's units; `assign` takes the sets' coordinates.
    """

    def __init__(self, points: FuzzifiedPoints, n_clusters: int, m: float = 2.0) -> None:
        super().__init__(points, n_clusters, m)
        self.fuzzified = points

    def prototypes(self, x: ArrayLike) -> np.ndarray:
        return super().decode(x)

    def decode(self, x: ArrayLike) -> np.ndarray:
        return self.fuzzified.values_of(self.prototypes(x), self.m)

    def encode(self, centers: ArrayLike) -> np.ndarray:
        centers = checked_centers(centers, self.fuzzified.source.n_features)
        return super().encode(self.fuzzified.sets.coordinates(centers))

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return fcm_assign(rows, self.prototypes(x), self.m).membership


def checked_centers(centers: ArrayLike, n_columns: int) -> np.ndarray:
    """Any number of centres as (c, columns). A flat array holds centres of one column."""
    centers = np.asarray(centers, float)
    centers = centers[:, None] if centers.ndim == 1 else centers
    if centers.ndim != 2 or centers.shape[1] != n_columns or not np.isfinite(centers).all():
        raise ValueError(
            f"the centres must be finite and of shape (c, {n_columns}), not {centers.shape}"
        )
    return centers
