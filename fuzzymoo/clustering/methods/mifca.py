"""MIFCA (Zhao and Li): filter, turn values into intervals, and search for a front."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.front import SEPARATED_PBM
from fuzzymoo.clustering.indices import Partition
from fuzzymoo.clustering.methods.fuzzified import FuzzifiedData, FuzzifiedFCM
from fuzzymoo.clustering.methods.pareto import SEARCH_ROWS, ParetoMethod
from fuzzymoo.compute.checks import number_above
from fuzzymoo.filters import restoration
from fuzzymoo.filters.nl_means import iterative_nl_means_pixels
from fuzzymoo.filters.spacing import pixel_steps
from fuzzymoo.filters.windows import window_median, window_radii, window_sum
from fuzzymoo.objectives.fuzzy_sets import FuzzySets, IntervalSets
from fuzzymoo.objectives.interval import IntervalObjectives
from fuzzymoo.objectives.points import Points

# The paper's constants are grey levels of 255. Here they are shares of the value range.
_STRENGTH = 30 / 255
_RESOLUTION = 10 / 255
_SLACK = 1 / 5  # Of the resolution.
_GREY_LEVELS = 256
_GRID = 255 * 16  # Levels are rounded this finely, so that the image's type can't change a label.
_NEARLY_HALF = 0.4871  # For rounding. At a half, whole numbers would tie, and their type decide.
_OUTLYING = 0.001  # The share of pixels that may lie beyond each end of the value range.
_ALONE = 0.02  # If more of a value's pixels than this touch no other, they are no lines or spots.
_COMMON = 0.01  # The share of impulses from which the filter looks for them.


@dataclass(frozen=True)
class MIFCA(ParetoMethod, FuzzifiedFCM):
    """Multi-objective interval-valued fuzzy clustering. A table is not filtered.

    `h` is the filter's strength in the image's units: 0 for no filter, and by default 30/255 of
    `value_range`. The sizes are by default 7 and 21, or 3 and 7 in a volume. `noise` is measured
    by `calibrate`.
    """

    h: Any = None
    patch_size: Any = None
    search_size: Any = None
    max_xie_beni: float = 0.03
    """Up to this, a member of the front counts as well separated."""
    noise: Any = field(default=(), repr=False)

    image_rule, table_rule = SEPARATED_PBM, "valleys"
    coding: ClassVar[str] = "levels"
    step_first: ClassVar[bool] = True
    is_adaptive: ClassVar[bool] = True
    """Whether the value range and the filter's stages follow the noise that is measured."""

    def __post_init__(self) -> None:
        super().__post_init__()
        number_above("max_xie_beni", self.max_xie_beni, 0, inclusive=True)
        if self.h is not None:
            number_above("h", self.h, 0, inclusive=True)
        for name in "patch_size", "search_size":
            if (size := getattr(self, name)) is not None:
                window_radii(size, name=name)

    def sets(self) -> FuzzySets:
        return IntervalSets(self, reduced=self.coding == "levels")

    def calibrate(self, data: Data) -> Self:
        method = super().calibrate(data)
        if not data.is_image:
            return method
        noise = restoration.measure(method._rounded_levels(data), data.weights, _steps(data))
        is_clean = not any(each.deviation or each.low.share or each.high.share for each in noise)
        if is_clean and self.is_adaptive and self.h is None:  # Then every value is meant.
            return replace(method, h=0.0, value_range=self.value_range or super()._range_of(data))
        h = _STRENGTH * method.span if self.h is None else self.h
        patch_size, search_size = self._sizes(data)
        return replace(method, h=h, patch_size=patch_size, search_size=search_size, noise=noise)

    def _sizes(self, data: Data) -> tuple[Any, Any]:
        patch_size, search_size = (7, 21) if data.values.shape[0] == 1 else (3, 7)
        return self.patch_size or patch_size, self.search_size or search_size

    def _range_of(self, data: Data) -> tuple[Any, Any]:
        if data.is_image and self.is_adaptive:
            low, high = _range_without_specks(data.values, data.weights)
            if low < high:
                return low, high
        return super()._range_of(data)

    def prepare(self, data: Data) -> FuzzifiedData:
        return super().prepare(self.filtered(data) if data.is_image and self.h else data)

    def filtered(self, data: Data) -> Data:
        """The image after iterative non-local means, in its own units."""
        levels, mask = self._rounded_levels(data), data.weights
        ends = np.array([[low, high] for _, low, high in self.noise])  # (channels, 2, Extreme)
        if not self.is_adaptive or ends[..., 1].sum(axis=1).max() >= _COMMON:
            extremes = ends[..., 0].T.astype(np.float32)
        else:  # The darkest and brightest pixels are detail or clipped noise, not impulses.
            extremes = np.full(2, np.nan)
            levels = restoration.repaired(levels, mask, _steps(data), self.noise)
        sizes = round(self.h / self.span, 6), self.patch_size, self.search_size
        filtered = iterative_nl_means_pixels(levels, *sizes, mask=mask, extremes=tuple(extremes))
        return replace(data, values=self.values(filtered))

    def _rounded_levels(self, data: Data) -> np.ndarray:
        levels = np.clip(self.levels(data.values), -1000, 1000)  # float32 must hold their squares.
        if data.weights is not None:
            levels[~data.weights] = 0
        return np.floor(levels * _GRID + _NEARLY_HALF).astype(np.float32) / np.float32(_GRID)

    def halo(self, data: Data) -> int:
        if self.h == 0:
            return 0
        patch, search = (max(window_radii(s, data.values.shape[0])) for s in self._sizes(data))
        return 3 + 2 * (2 * patch + search)  # The repair of impulses, then two passes.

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
        bins = (levels * (_GREY_LEVELS - 1) + _NEARLY_HALF).astype(np.intp)
        sizes, sums = np.bincount(bins), np.bincount(bins, levels)
        occupied = sizes > 0
        means = self.values(sums[occupied] / sizes[occupied])
        return Points(means[:, None], sizes[occupied].astype(float))

    def resolution(self, objectives: Any, is_image: bool) -> float:
        if not is_image:
            return super().resolution(objectives, is_image)
        return _RESOLUTION * objectives.sets.extent / objectives.points.frame.scale

    def score(self, partition: Partition, index: str, resolution: float) -> float:
        """Adds "separated-pbm": 0 unless the partition is well separated, and else nearly PBM.

        Every distance to a centre gets some slack, or each few stray pixels would earn a cluster.
        """
        if index != SEPARATED_PBM:
            return super().score(partition, index, resolution)
        if not partition.score("xie-beni") <= self.max_xie_beni:
            return 0.0
        sums, count = partition.sums, len(partition.centers)
        gain = sums.mean_d / (count * (sums.shares_d + _SLACK * resolution * sums.weight))
        return float((gain * partition.frame.scale) ** 2 * partition.gaps.max())


@dataclass(frozen=True)
class PublishedMIFCA(MIFCA):
    """Nearest the paper: the Gaussian, four bounds a centre, no FCM step, and the PBM index."""

    shape: str = "gaussian"

    image_rule = table_rule = "pbm"
    coding = "bounds"
    step_first = False
    is_adaptive = False


def _range_without_specks(pixels: np.ndarray, mask: np.ndarray | None) -> tuple[float, float]:
    """The range of an image's regions and of nearly all its pixels, but not of its impulses."""
    inside = _inside(pixels, mask)
    counted = np.full(pixels.shape, True if mask is None else mask[..., None])
    for extreme in inside.min(), inside.max():
        hits = counted & (pixels == extreme)
        if hits.any() and np.mean(window_sum(hits, 3)[hits] == 1) > _ALONE:
            counted &= ~hits
    regions = _inside(window_median(pixels, 5, mask), mask)
    ends = [regions.min(), regions.max()]
    if counted.any():
        ends += list(np.quantile(pixels[counted], [_OUTLYING, 1 - _OUTLYING], method="nearest"))
    return float(min(ends)), float(max(ends))


def _steps(data: Data) -> np.ndarray:
    return pixel_steps(data.values.shape[0], data.spacing)


def _inside(pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    return pixels if mask is None else pixels[mask]
