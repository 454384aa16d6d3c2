"""MIFCA (Zhao and Li): filter, turn values into intervals, and search for a front."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.interval.ivfcm import FuzzifiedData, FuzzifiedFCM
from fuzzymoo.clustering.methods.interval.pareto import ParetoMethod
from fuzzymoo.clustering.methods.interval.search_points import NEARLY_HALF, search_points
from fuzzymoo.clustering.methods.spatial.non_local import NonLocalSettings
from fuzzymoo.clustering.pareto_front import SEPARATED_PBM
from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.filters import restoration
from fuzzymoo.filters.nl_means import iterative_nl_means_pixels
from fuzzymoo.filters.windows import inside_mask, window_median, window_sum
from fuzzymoo.objectives.interval.fuzzy_sets import FuzzySets, IntervalSets, ValueRange
from fuzzymoo.objectives.interval.mifca import IntervalObjectives
from fuzzymoo.objectives.interval.movga import CompactnessSeparation
from fuzzymoo.objectives.validity.indices import Partition

# The paper's constants are grey levels of 255. Here they are shares of the value range. Those
# below are ours, tuned on the flat images of benchmarks/mifca_accuracy.py and on Berkeley 3096.
_RESOLUTION = 10 / 255
_SLACK = 1 / 5  # Of the resolution.
_GRID = 255 * 16  # Levels are rounded this finely, so that the image's type can't change a label.
_OUTLYING = 0.001  # The share of pixels that may lie beyond each end of the value range.
_ALONE = 0.02  # If more of a value's pixels than this touch no other, they are no lines or spots.
_REPAIR_REACH = 3  # Pixels, for the repair of impulses.
_COMMON = 0.01  # The share of impulses from which the filter looks for them.


@dataclass(frozen=True)
class MIFCA(NonLocalSettings, ParetoMethod, FuzzifiedFCM):
    """Multi-objective interval-valued fuzzy clustering. A table is not filtered.

    `h=0` turns the filter off, and its default is relative to `value_range`. `noise` is measured
    by `calibrate`.
    """

    max_xie_beni: float = 0.03
    """Up to this, a member of the front counts as well separated."""
    max_passes: int = 2
    """Of the filter. Tuned on flat images: further passes blur."""
    threshold: float = 1 / 30
    """The change, as a share of h, below which the filter stops: a grey level at the paper's h."""
    noise: tuple[restoration.ChannelNoise, ...] = field(default=(), repr=False)

    format_1_settings: ClassVar[Mapping[str, object]] = {"max_passes": 2, "threshold": 1 / 30}

    image_rule = SEPARATED_PBM
    table_rule = "valleys"
    coding: ClassVar[str] = "levels"
    step_first: ClassVar[bool] = True
    is_adaptive: ClassVar[bool] = True
    """Whether the value range and the filter's stages follow the noise that is measured."""

    def __post_init__(self) -> None:
        FuzzifiedFCM.__post_init__(self)
        NonLocalSettings.__post_init__(self)
        number_above("max_xie_beni", self.max_xie_beni, 0, inclusive=True)
        whole_number("max_passes", self.max_passes, 1, 100)
        number_above("threshold", self.threshold, 0, inclusive=True)

    def sets(self) -> FuzzySets:
        return IntervalSets(self, reduced=self.coding == "levels")

    def calibrate(self, data: Data) -> Self:
        method = super().calibrate(data)
        if not data.is_image:
            return method
        noise = restoration.measure(method._rounded_levels(data), data.weights, data.steps)
        is_clean = not any(each.deviation or each.low.share or each.high.share for each in noise)
        if is_clean and self.is_adaptive and self.h is None:  # Then every value is meant.
            return replace(method, h=0.0, value_range=self.value_range or super()._range_of(data))
        return replace(method.with_filter_for(data, method.span), noise=noise)

    def _range_of(self, data: Data) -> ValueRange:
        if data.is_image and self.is_adaptive:
            low, high = _range_without_impulses(data.values, data.weights)
            if low < high:
                return low, high
        return super()._range_of(data)

    def prepare(self, data: Data) -> FuzzifiedData:
        return super().prepare(self.filtered(data) if data.is_image and self.h else data)

    def filtered(self, data: Data) -> Data:
        """The image after iterative non-local means, in its own units."""
        assert self.h is not None
        levels = self._rounded_levels(data)
        mask = data.weights
        ends = np.array([[low, high] for _, low, high in self.noise])  # (channels, 2, Extreme)
        if not self.is_adaptive or ends[..., 1].sum(axis=1).max() >= _COMMON:
            extremes = ends[..., 0].T.astype(np.float32)
        else:  # The darkest and brightest pixels are detail or clipped noise, not impulses.
            extremes = np.full(2, np.nan)
            levels = restoration.repaired(levels, mask, data.steps, self.noise)
        sizes = round(self.h / self.span, 6), *self.filter_sizes(data)
        filtered = iterative_nl_means_pixels(
            levels,
            *sizes,
            mask=mask,
            extremes=tuple(extremes),
            max_passes=self.max_passes,
            threshold=self.threshold,
        )
        return replace(data, values=self.values(filtered))

    def _rounded_levels(self, data: Data) -> np.ndarray:
        levels = self.levels(data.values)
        levels.clip(-1000, 1000, out=levels)  # float32 must hold their squares.
        if data.weights is not None:
            levels[~data.weights] = 0
        levels *= _GRID
        levels += NEARLY_HALF
        return np.floor(levels, out=levels).astype(np.float32) / np.float32(_GRID)

    def halo(self, data: Data) -> int:
        return 0 if self.h == 0 else _REPAIR_REACH + self.max_passes * self.filter_reach(data)

    def objectives(self, prepared: Data, most: int, least: int | None) -> IntervalObjectives:
        assert isinstance(prepared, FuzzifiedData)
        # Below one grey level, a filtered image holds only the filter's rounding.
        is_filtered = prepared.is_image and self.h
        fewest = least or 1
        points = search_points(prepared.source, self, 1 if is_filtered else fewest)
        if is_filtered and (levels := points.n_rows) < fewest:
            left = "is constant" if levels == 1 else f"has only {levels} levels"
            raise ValueError(
                f"{least} clusters were asked for, but once filtered the image {left}: "
                "h=0 keeps all its detail"
            )
        options = {"m": self.m, "coding": self.coding, "step_first": self.step_first}
        return IntervalObjectives(
            points, most, min_clusters=least, **options, **self.set_parameters
        )

    def resolution(self, objectives: CompactnessSeparation, is_image: bool) -> float:
        assert isinstance(objectives, IntervalObjectives)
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
        sums = partition.sums
        count = len(partition.centers)
        gain = sums.mean_d / (count * (sums.shares_d + _SLACK * resolution * sums.weight))
        return float((gain * partition.frame.scale) ** 2 * partition.gaps.max())


@dataclass(frozen=True)
class PublishedMIFCA(MIFCA):
    """The paper's steps: a filter that iterates to a threshold, four bounds a centre, no FCM step.

    The text names neither the membership, the threshold nor the index. Of the twelve readings that
    `reproduce` tries, these fit the paper's results best.
    """

    max_passes: int = 10
    threshold: float = 1 / 3

    image_rule = table_rule = "xie-beni"
    coding = "bounds"
    step_first = False
    moves_centers_to_data = False
    is_adaptive = False


def _range_without_impulses(pixels: np.ndarray, mask: np.ndarray | None) -> tuple[float, float]:
    """The range of an image's regions and of nearly all its pixels, but not of its impulses."""
    inside = inside_mask(pixels, mask)
    counted = np.full(pixels.shape, True if mask is None else mask[..., None])
    for extreme in inside.min(), inside.max():
        hits = counted & (pixels == extreme)
        if hits.any() and np.mean(window_sum(hits, 3)[hits] == 1) > _ALONE:
            counted &= ~hits
    regions = inside_mask(window_median(pixels, 5, mask), mask)
    ends = [regions.min(), regions.max()]
    if counted.any():
        ends += list(np.quantile(pixels[counted], [_OUTLYING, 1 - _OUTLYING], method="nearest"))
    return float(min(ends)), float(max(ends))
