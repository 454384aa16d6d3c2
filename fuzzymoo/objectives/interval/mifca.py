"""MIFCA's two objectives (Zhao and Li), on the interval-valued fuzzy image."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.objectives.data.pixel_grid import MaskedPixels
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.kernel import fcm_assign
from fuzzymoo.objectives.interval.fuzzy_sets import IntervalSets, SetParameters, valid_intervals
from fuzzymoo.objectives.interval.ivfcm import FuzzifiedEnergy, FuzzifiedPoints
from fuzzymoo.objectives.interval.movga import CompactnessSeparation


class IntervalObjectives(CompactnessSeparation):
    """Interval compactness C, and minus interval separation S, of a variable number of centres.

    Parameters
    ----------
    image : array, or Points for a table
        Taken as it is: filter a noisy image first, with `iterative_nl_means`.
    max_clusters, min_clusters : int
        Make them equal to fix the count.
    coding : "levels" or "bounds"
        A centre's genes for each channel: one level, or the four bounds of its intervals.
    step_first : bool
        Whether centres take one FCM step before they are judged or decoded.
    **parameters
        Those of `SetParameters`. `value_range` is by default the image's own.
    """

    optimizer = "interval-nsga2"
    points: FuzzifiedPoints
    picture: MaskedPixels | None

    def __init__(
        self,
        image: ArrayLike | Points,
        max_clusters: int = 10,
        *,
        min_clusters: int | None = None,
        m: float = 2.0,
        coding: str = "levels",
        step_first: bool = True,
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
        **parameters: Any,
    ) -> None:
        if coding not in ("levels", "bounds"):
            raise ValueError(f"coding must be levels or bounds, not {coding!r}")
        self.coding, chosen = coding, SetParameters(**parameters)
        if isinstance(image, Points):
            self.picture, source = None, image
        else:
            self.picture = MaskedPixels.of(np.atleast_2d(image), mask, channel_axis)
            source = self.picture.points()
        if chosen.value_range is None:
            chosen = replace(chosen, value_range=(source.frame.low, source.frame.high))
        self.sets = IntervalSets(chosen, reduced=coding == "levels")
        points = FuzzifiedPoints(source, self.sets)
        super().__init__(points, max_clusters, min_clusters, m, step_first, source.n_features)

    def at_count(self, n_clusters: int) -> FuzzifiedEnergy:
        return FuzzifiedEnergy(self.points, n_clusters, self.m)

    def membership(self, x: ArrayLike) -> np.ndarray:
        """The (pixels, c) memberships, in the order of `decode`. They are 0 outside the mask."""
        prototypes = self.points.frame.leave(self._active_centers(x))
        rows = self.points.values if self.picture is None else self.picture.rows
        membership = fcm_assign(self.sets.coordinates(rows), prototypes, self.m).membership
        if self.picture is not None and self.picture.mask is not None:
            membership[~self.picture.mask.ravel()] = 0
        return membership

    def repaired(self, X: np.ndarray) -> np.ndarray:
        """The same solutions, with genes that are valid intervals as they stand."""
        if self.coding == "levels":
            return X
        genes, switches = self.split(X)
        return np.hstack([_intervals_of(genes).reshape(len(X), -1), switches])

    @property
    def n_genes(self) -> int:
        return self.n_columns * (1 if self.coding == "levels" else 4)

    @property
    def _moving(self) -> slice:
        return slice(None)

    @property
    def _box(self) -> tuple[np.ndarray, np.ndarray]:
        return self.points.source.frame.low, self.points.source.frame.high

    def _centers_of(self, genes: np.ndarray) -> np.ndarray:
        if self.coding == "bounds":
            coordinates = self.sets.project(_intervals_of(genes))
        else:
            coordinates = self.sets.place(self.sets.parameters.levels(self._values_of_genes(genes)))
        return self.points.frame.enter(coordinates)

    def _genes_of(self, centers: np.ndarray) -> np.ndarray:
        coordinates = self.points.frame.leave(centers)
        if self.coding == "bounds":
            return self.sets.lift(coordinates).reshape(*centers.shape[:-1], -1)
        return self._genes_of_values(self.sets.parameters.values(self.sets.levels(coordinates)))

    def _genes_of_values(self, values: np.ndarray) -> np.ndarray:
        if self.coding == "bounds":
            return self.sets.of_levels(self.sets.parameters.levels(values)).reshape(len(values), -1)
        return super()._genes_of_values(values)

    def _values_of(self, centers: np.ndarray) -> np.ndarray:
        return self.points.values_of(self.points.frame.leave(centers), self.m)


def _intervals_of(genes: np.ndarray) -> np.ndarray:
    return valid_intervals(genes.reshape(*genes.shape[:-1], -1, 4))
