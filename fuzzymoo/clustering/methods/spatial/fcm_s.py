"""FCM_S1, FCM_S2, FCM_NLS and EnFCM: fuzzy c-means on a blend of an image and a smoothed copy."""

import functools
import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.methods.spatial.non_local import NonLocalSettings
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.common.checks import number_above
from fuzzymoo.filters.nl_means import nl_means_pixels
from fuzzymoo.filters.windows import (
    Size,
    float_type,
    inside_mask,
    window_mean,
    window_median,
    window_radii,
    window_reach,
)
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.kernel import Assignment
from fuzzymoo.objectives.spatial.fcm_s import FCMSEnergy, blends_of, lifted_centers


@dataclass(frozen=True)
class _Blending(FCM):
    """The features are z = (x + b y) / (1 + b), for an image x and its smoothed copy y."""

    b: float = 3.8

    def __post_init__(self) -> None:
        super().__post_init__()
        number_above("b", self.b, 0, inclusive=True)

    def smooth(self, pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        raise NotImplementedError

    def blend(self, data: Data) -> tuple[np.ndarray, np.ndarray]:
        """z, and y - x."""
        # Smoothing the differences from one pixel keeps a constant image exactly constant.
        mask = data.weights
        dtype = float_type(data.values)
        origin = np.nan_to_num(data.rows[0 if mask is None else mask.argmax()]).astype(dtype)
        pixels = np.zeros_like(data.values, dtype)
        np.subtract(
            data.values, origin, out=pixels, where=True if mask is None else mask[..., None]
        )
        gap = self.smooth(pixels, mask) - pixels
        return data.values + gap * (self.b / (1 + self.b)), gap


@dataclass(frozen=True)
class _InAWindow(_Blending):
    window: Size = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        window_radii(self.window)

    def halo(self, data: Data) -> int:
        return window_reach(self.window, len(data.values))


@dataclass(frozen=True)
class EnFCM(_InAWindow):
    """Szilagyi et al. (2003): plain FCM on z, where y is the mean of a pixel's neighbours."""

    def smooth(self, pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        count: int | np.ndarray = math.prod(
            2 * radius + 1 for radius in window_radii(self.window, len(pixels))
        )
        if mask is not None:
            count = np.rint(count * window_mean(mask[..., None], self.window))
        mean = window_mean(pixels, self.window, mask)
        return mean + (mean - pixels) / np.maximum(count - 1, 1, dtype=mean.dtype)

    def prepare(self, data: Data) -> Data:
        return replace(data, values=self.blend(data)[0])


@dataclass(frozen=True, eq=False)
class Blend(Data):
    lifted: Data = field(kw_only=True)
    """The blend, with its residual as one more channel."""

    @functools.cached_property
    def points(self) -> Points:
        return blends_of(self.lifted.points)


@dataclass(frozen=True)
class _TwoDistances(_Blending):
    """The cost is |x - v|^2 + b |y - v|^2: see `FCMSEnergy`."""

    def prepare(self, data: Data) -> Data:
        blend, gap = self.blend(data)
        residual = np.sqrt(np.einsum("...c,...c", gap, gap)) * (math.sqrt(self.b) / (1 + self.b))
        lifted = replace(data, values=np.concatenate([blend, residual[..., None]], axis=-1))
        return Blend(blend, data.weights, data.spacing, lifted=lifted)

    def problem(self, prepared: Data, n_clusters: int) -> FCMSEnergy:
        assert isinstance(prepared, Blend)
        return FCMSEnergy(prepared.points, prepared.lifted.points, n_clusters, self.m, self.b)

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        assert isinstance(prepared, Blend)
        lifted = {"centers": lifted_centers(parameters["centers"])}
        return super().membership(lifted, prepared.lifted)

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        labels, none = super().assign(parameters, prepared, False)  # The residual can't reorder.
        return Assignment(labels, self.membership(parameters, prepared) if fuzzy else none)


@dataclass(frozen=True)
class FCMS1(_TwoDistances, _InAWindow):
    """Chen and Zhang (2004): y is the window's mean."""

    def smooth(self, pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        return window_mean(pixels, self.window, mask)


@dataclass(frozen=True)
class FCMS2(_TwoDistances, _InAWindow):
    """Chen and Zhang (2004): y is the window's median."""

    def smooth(self, pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        return window_median(pixels, self.window, mask)


@dataclass(frozen=True)
class FCMNLS(NonLocalSettings, _TwoDistances):
    """Zhao, Jiao and Liu (2011): y is the non-local mean."""

    b: float = 6.0

    def __post_init__(self) -> None:
        _TwoDistances.__post_init__(self)
        NonLocalSettings.__post_init__(self)
        if self.h is not None:
            number_above("h", self.h, 0)

    def calibrate(self, data: Data) -> Self:
        channels = inside_mask(data.values, data.weights).T
        span = max(float(each.max()) - float(each.min()) for each in channels) or 1.0
        return super().calibrate(data).with_filter_for(data, span)

    def smooth(self, pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        assert self.h
        assert self.patch_size
        assert self.search_size
        means = nl_means_pixels(pixels / self.h, 1, self.patch_size, self.search_size, mask=mask)
        return means.astype(pixels.dtype, copy=False) * self.h

    def halo(self, data: Data) -> int:
        return self.filter_reach(data)
