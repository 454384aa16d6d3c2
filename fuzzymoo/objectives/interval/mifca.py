"""MIFCA's two objectives, on the interval-valued fuzzy image.

Zhao Feng and Li Chaoqi, 基于多目标区间值模糊聚类的含噪图像分割. Its displayed equations were not
available: docs/methods/mifca.md gives our reading.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.optimizer_registry import INTERVAL_NSGA2
from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.objectives.data.pixel_grid import MaskedPixels
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.kernel import fcm_assign
from fuzzymoo.objectives.interval.fuzzy_sets import IntervalSets, SetParameters, valid_intervals
from fuzzymoo.objectives.interval.ivfcm import FuzzifiedEnergy, FuzzifiedPoints
from fuzzymoo.objectives.interval.movga import CompactnessSeparation


class IntervalObjectives(CompactnessSeparation):
    r"""MIFCA's interval compactness C, and minus its separation S, over any number of centres.

    Each value becomes two intervals, of membership and of non-membership. With a, b, c, f the
    differences in their four bounds:

    .. math::
        d^2 &= \big(a^2 + b^2 + c^2 + f^2 + (a + c)^2 + (b + f)^2\big) / 4 \\
        C &= \sum_k \frac{\sum_i U_{ik}^m d_{ik}^2}{\sum_i U_{ik}}, \qquad
        S = \sum_p \sum_{q \ne p} M_{pq}^m d_{pq}^2

    The U are FCM's memberships, and M_pq is that of centre p in centre q, among the other centres.

    Parameters
    ----------
    image : array_like, or Points for a table
        Taken as it is: filter a noisy image first, with `iterative_nl_means`.
    max_clusters : int, default 10
        The most centres that a solution can have, up to 256.
    min_clusters : int, optional
        The fewest; by default 2. Make the two equal to fix the count.
    m : float, default 2.0
        The fuzzifier, above 1. The larger, the softer the memberships.
    coding : {"levels", "bounds"}, default "levels"
        A centre's genes for each channel: one level, or the four bounds of its intervals.
    step_first : bool, default True
        Whether centres take one FCM step before they are judged or decoded.
    mask : array_like of bool, optional
        True on the pixels that count.
    channel_axis : int, None or "auto", default "auto"
        The axis of the channels, or None for a grey image.
    **parameters
        value_range : (low, high), optional
            The values of levels 0 and 1. By default the image's own range.
        shape : {"ramp", "gaussian"}, default "ramp"
            A level's membership u.
        g, sigma : float, default 150/255 and 120/255
            The Gaussian's peak and width, as levels.
        e, w : float, default 2.0 and 0.2
            The non-membership is ((1 - u^w) / (1 + e u^w))^(1/w).
        alpha, beta : float, default 0.1
            The half widths of the two intervals, as shares of the hesitation.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import IntervalObjectives
    >>> from fuzzymoo.optimizers import IntervalNSGA2
    >>> problem = IntervalObjectives([[10, 12, 120, 122, 240, 242]], max_clusters=3)
    >>> front = minimize(problem, IntervalNSGA2(pop_size=20), ("n_gen", 10), seed=0)
    >>> most_compact = front.X[front.F[:, 0].argmin()]
    >>> problem.decode(most_compact).ravel().round().tolist()
    [11.0, 121.0, 241.0]
    """

    optimizer = INTERVAL_NSGA2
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
        self.coding = coding
        chosen = SetParameters(**parameters)
        if isinstance(image, Points):
            self.picture = None
            source = image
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
        """Every pixel's memberships in the active centres of one solution.

        Parameters
        ----------
        x : array_like of shape (n_var,)
            A solution.

        Returns
        -------
        ndarray of shape (n_pixels, n_clusters)
            In the order of `decode`, and 0 outside the mask.
        """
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
