"""Cloth seen from afar: its appearance cell by cell, and how far each cell is from sound cloth."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from fuzzymoo.filters.scenes.defects.pattern import without_pattern
from fuzzymoo.filters.scenes.defects.weave import spectral_peaks
from fuzzymoo.filters.scenes.images import block_means, blurred, filled, opponent_planes, to_pixels
from fuzzymoo.filters.scenes.shading import smooth_trend
from fuzzymoo.filters.windows import window_median

CELL = 8  # Pixels along a cell's side.
# The rest are tuned on AITEX's fabrics, whose threads are 3 to 8 pixels apart.
SHADING_CELLS = 9  # Light changes more slowly than this, and a small defect is under half of it.
_SLOPE_LAG = 3  # Cells.
_WEAVE_BLUR = 2.0  # Pixels. What this blur removes is the weave.
_GRAIN_STEPS = ((0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0))
_DARKEST = 0.02  # Added to the lightness, so that black has a logarithm.
_FLATTEST = 0.004  # Likewise for the weave's contrast: about one grey level.
_SIGNIFICANT = 5.0  # Deviations from the trend.
_LEAST_SOUND = 0.1  # The share of an image that must resemble a model's cloth, to stand for it.

# Smaller changes than these, over a wide area, come from the light or the focus.
_TOLERANCES = {"lightness": 0.12, "hue": 0.05, "weave": 0.35, "grain": 0.2}
# In tolerances:
_SAME_CLOTH = 1.5  # How far one cloth's appearance moves within an image, or to the next.
_NOT_CLOTH = 6.5  # Further than any two of the fabrics are apart, but for their lightness.
_NOT_EXPOSURE = 9.0  # Derived: three times as light or as dark.


class Cloth(NamedTuple):
    """An image of cloth, less any repeating pattern."""

    planes: np.ndarray
    """At each pixel: lightness, any planes of hue, and the log contrast of the weave."""
    uncertainty: np.ndarray
    """Of `planes`, at the edges of a pattern that was subtracted. Plain cloth has none."""
    features: np.ndarray
    """(features, rows of cells, columns of cells): the planes, with lightness as a logarithm and
    hue as a fraction of lightness, and then the grain. One cell's features are an appearance."""
    mask: np.ndarray
    """The cells that count."""
    peaks: np.ndarray
    """From `spectral_peaks`."""

    @classmethod
    def of(cls, image: np.ndarray, mask: np.ndarray) -> "Cloth":
        """Describe an image in 0..1, of which the pixels in `mask` count."""
        lightness, *hues = opponent_planes(image)
        lightness = np.maximum(lightness, 0) + _DARKEST
        hues = [_despeckled(hue / lightness) for hue in hues]
        weave = lightness / blurred(lightness, _WEAVE_BLUR)
        contrast = np.log(blurred(np.square(weave - 1), _WEAVE_BLUR) + _FLATTEST**2) / 2
        planes = np.array([np.log(lightness), *hues, contrast])
        peaks = spectral_peaks(planes[0], mask)

        grain = _grain(weave)
        half_shape = tuple((side + 1) // 2 for side in mask.shape)
        slants = to_pixels(grain[0:4:2] - grain[1:4:2], CELL // 2, half_shape)
        planes, uncertainty = without_pattern(planes, slants, mask)
        if uncertainty.any():
            grain[:] = 0  # It would still show the pattern.
        planes[0] = np.exp(planes[0])
        planes[1:-1] *= blurred(planes[0], _WEAVE_BLUR)
        features = blurred(block_means(planes, CELL), 0.7)
        features[1:-1] /= features[0]
        features[0] = np.log(features[0])
        shares = block_means(mask, CELL)
        counted = shares >= shares.max() / 2
        return cls(planes, uncertainty, np.concatenate([features, grain]), counted, peaks)

    @property
    def kinds(self) -> list[str]:
        """What each of the planes holds."""
        return ["lightness", *["hue"] * (len(self.planes) - 2), "weave"]

    @property
    def tolerances(self) -> np.ndarray:
        """For each feature, the least change over a wide area that is not put down to the light."""
        return np.array([_TOLERANCES[kind] for kind in self.kinds + ["grain"] * len(_GRAIN_STEPS)])

    def usual_appearance(self) -> np.ndarray:
        """The one that most cells share. A blank backing is not cloth, however wide."""
        cells = self.features[:, self.mask].T
        is_woven = cells[:, self.kinds.index("weave")] > np.log(1.5 * _FLATTEST)
        cells = cells[is_woven] if is_woven.mean() > _LEAST_SOUND else cells
        return _mode(cells, _SAME_CLOTH * self.tolerances)

    def sound_appearance(self, known: np.ndarray) -> np.ndarray | None:
        """That of the sound cloth, given how it appeared before. None if there is none of it."""
        cells = self.features[:, self.mask].T
        gaps = np.abs(cells - known) / self.tolerances
        is_other = (gaps[:, 0] > _NOT_EXPOSURE) | (gaps[:, 1:].max(axis=1) > _NOT_CLOTH)
        if is_other.mean() > 0.99:
            return None
        is_known = gaps.max(axis=1) < _SAME_CLOTH
        if is_known.mean() < _LEAST_SOUND:  # The light or the focus has changed.
            return self.usual_appearance()
        return _mode(cells[is_known], _SAME_CLOTH * self.tolerances)

    def trend(self, sound: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The smooth change in the features across the cloth, and their deviation about it."""
        gaps = (np.abs(self.features.T - sound) / self.tolerances)[..., 1:].max(axis=-1).T
        is_cloth = self.mask & (gaps < _NOT_CLOTH)
        return smooth_trend(self.features, is_cloth, _SLOPE_LAG, self.tolerances / 4)

    def distances(self, sound: np.ndarray, trend: np.ndarray, deviation: np.ndarray) -> np.ndarray:
        """Of each cell from the sound appearance, under the trend. Over 1 is anomalous."""
        limits = np.maximum(self.tolerances, _SIGNIFICANT * deviation)
        gaps = np.abs((self.features.T - sound) / limits).max(axis=-1).T
        is_sound = self.mask & (gaps <= gaps[self.mask].min() + 1)
        levelled = np.moveaxis(self.features - trend, 0, -1)
        residuals = levelled - _mode(levelled[is_sound], limits)
        residuals[..., 0] = np.expm1(residuals[..., 0])  # So that an edge is at half the contrast.
        return np.abs(residuals / limits).max(axis=-1) * self.mask

    def flattened(self, is_sound: np.ndarray, trend: np.ndarray) -> np.ndarray:
        """The planes as fractions of the local lightness, less their level in the sound cells."""
        shape = self.planes.shape[1:]
        light = to_pixels(np.exp(trend[0]), CELL, shape)
        flat = self.planes.copy()
        flat[:-1] /= light
        cells = filled(np.moveaxis(block_means(flat, CELL), 0, -1), is_sound)
        cells = ndimage.gaussian_filter(cells, 0.8, axes=(0, 1))  # Stripes would have two medians.
        levels = ndimage.median_filter(cells, SHADING_CELLS, axes=(0, 1))
        levels = to_pixels(blurred(np.moveaxis(levels, -1, 0), 1.5), CELL, shape)
        flat -= levels
        # A camera's noise is a larger fraction of a dim corner, so that is scaled down.
        flat[:-1] *= np.minimum(light, 1) / levels[0]
        return flat


def _mode(rows: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The median of the rows around the one where they are densest."""
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:256]]
    gaps = np.abs((rows[:, None] - rows) / widths).max(axis=-1)
    density = np.exp(-np.square(gaps)).sum(axis=1)
    return np.median(rows[gaps[density.argmax()] < 1], axis=0)


def _despeckled(hue: np.ndarray) -> np.ndarray:
    """An impulse in one channel, even once repaired, leaves a pixel of the wrong hue."""
    return window_median(hue[None, :, :, None], 3)[0, :, :, 0]


def _grain(weave: np.ndarray) -> np.ndarray:
    """How the threads lie: the log contrast across each of a few small steps, less their mean."""
    shifted = sliding_window_view(np.pad(weave, 2, "reflect"), weave.shape)
    changes = (shifted[2 - down, 2 - across] - weave for down, across in _GRAIN_STEPS)
    powers = np.array([block_means(np.square(change), CELL) for change in changes])
    logs = np.log(blurred(powers, 0.7) + (3 * _FLATTEST) ** 2) / 2
    return logs - logs.mean(axis=0)
