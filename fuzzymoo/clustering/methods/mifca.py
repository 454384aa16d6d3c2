"""MIFCA (Zhao and Li): filter, turn values into intervals, and search for a front."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.front import SEPARATED_PBM
from fuzzymoo.clustering.methods.fuzzified import FuzzifiedData, FuzzifiedFCM
from fuzzymoo.clustering.methods.pareto import SEARCH_ROWS, ParetoMethod
from fuzzymoo.compute.checks import number_above
from fuzzymoo.filters.nl_means import iterative_nl_means_pixels
from fuzzymoo.filters.windows import window_median, window_radii
from fuzzymoo.objectives.fuzzy_sets import FuzzySets, IntervalSets
from fuzzymoo.objectives.interval import IntervalObjectives
from fuzzymoo.objectives.points import Points

# The paper's constants are grey levels of 255. Here they are shares of the value range.
_STRENGTH = 30 / 255
_RESOLUTION = 10 / 255
_GREY_LEVELS = 256
_GRID = 255 * 16  # Levels are rounded this finely, so that the image's type can't change a label.
_OUTLYING = 0.001


@dataclass(frozen=True)
class MIFCA(ParetoMethod, FuzzifiedFCM):
    """Multi-objective interval-valued fuzzy clustering. A table is not filtered.

    `h` is the filter's strength in the image's units: 0 for no filter, and by default 30/255 of
    `value_range`. The sizes are by default 7 and 21, or 3 and 7 in a volume. `extremes` are the
    values of pepper and of salt, by default the image's lowest and highest.
    """

    h: float | None = None
    patch_size: Any = None
    search_size: Any = None
    extremes: Any = None

    rule = SEPARATED_PBM
    coding: ClassVar[str] = "levels"
    step_first: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.h is not None:
            number_above("h", self.h, 0, inclusive=True)

    def sets(self) -> FuzzySets:
        return IntervalSets(self, reduced=self.coding == "levels")

    def calibrate(self, data: Data) -> Self:
        method = super().calibrate(data)
        if not data.is_image:
            return method
        patch_size, search_size = self._sizes(data)
        inside = _inside(data.values, data.weights)
        defaults = {
            "h": _STRENGTH * method.span,
            "patch_size": patch_size,
            "search_size": search_size,
            "extremes": (float(inside.min()), float(inside.max())),
        }
        return replace(method, **{k: v for k, v in defaults.items() if getattr(self, k) is None})

    def _sizes(self, data: Data) -> tuple[Any, Any]:
        patch_size, search_size = (7, 21) if data.values.shape[0] == 1 else (3, 7)
        return self.patch_size or patch_size, self.search_size or search_size

    def _range_of(self, data: Data) -> tuple[Any, Any]:
        """An image's range leaves out impulses and hot pixels, but no region however small."""
        if not data.is_image:
            return super()._range_of(data)
        inside = _inside(data.values, data.weights)
        least, most = inside.min(), inside.max()
        regions = _inside(window_median(data.values, 5, data.weights), data.weights)
        ends = [regions.min(), regions.max()]
        if len(ordinary := inside[(least < inside) & (inside < most)]):
            ends += list(np.quantile(ordinary, [_OUTLYING, 1 - _OUTLYING], method="nearest"))
        low, high = (min(ends), max(ends)) if min(ends) < max(ends) else (least, most)
        return float(low), float(high)

    def prepare(self, data: Data) -> FuzzifiedData:
        return super().prepare(self.filtered(data) if data.is_image and self.h else data)

    def filtered(self, data: Data) -> Data:
        """The image after iterative non-local means, in its own units."""
        assert self.h
        extremes = self._rounded_levels(np.array(self.extremes, float))
        filtered = iterative_nl_means_pixels(
            self._rounded_levels(data.values),
            round(self.h / self.span, 6),
            self.patch_size,
            self.search_size,
            mask=data.weights,
            extremes=tuple(extremes),
        )
        return replace(data, values=self.values(filtered))

    def _rounded_levels(self, values: np.ndarray) -> np.ndarray:
        levels = np.clip(self.levels(values), -1000, 1000)  # float32 must hold their squares.
        return np.rint(levels * _GRID).astype(np.float32) / np.float32(_GRID)

    def halo(self, data: Data) -> int:
        if self.h == 0:
            return 0
        patch, search = (max(window_radii(s, data.values.shape[0])) for s in self._sizes(data))
        return 2 + 2 * (2 * patch + search)  # A median, then two passes.

    def objectives(self, prepared: Any, most: int, least: int | None) -> IntervalObjectives:
        data = prepared.source
        is_grey = data.is_image and data.values.shape[-1] == 1
        points = self._histogram(data) if is_grey else data.points.sample(SEARCH_ROWS)
        options = {"m": self.m, "coding": self.coding, "step_first": self.step_first}
        return IntervalObjectives(
            points, most, min_clusters=least, **options, **self.set_parameters
        )

    def _histogram(self, data: Data) -> Points:
        """The mean value and the number of pixels at each occupied level."""
        levels = self.levels(_inside(data.values, data.weights)).ravel().clip(0, 1)
        bins = (levels * (_GREY_LEVELS - 1) + 0.47).astype(np.intp)  # No level of _GRID is an edge.
        sizes, sums = np.bincount(bins), np.bincount(bins, levels)
        occupied = sizes > 0
        means = self.values(sums[occupied] / sizes[occupied])
        return Points(means[:, None], sizes[occupied].astype(float))

    def resolution(self, objectives: Any, is_image: bool) -> float:
        if not is_image:
            return super().resolution(objectives, is_image)
        return _RESOLUTION * objectives.sets.extent / objectives.points.frame.scale


@dataclass(frozen=True)
class PublishedMIFCA(MIFCA):
    """Nearest the paper: the Gaussian, four bounds a centre, no FCM step, and the PBM index."""

    shape: str = "gaussian"

    rule = "pbm"
    coding = "bounds"
    step_first = False

    def _range_of(self, data: Data) -> tuple[Any, Any]:
        return FuzzifiedFCM._range_of(self, data)


def _inside(pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    return pixels if mask is None else pixels[mask]
