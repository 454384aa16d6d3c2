"""Cloth seen from afar: its look, its shading, the patches that are unlike it, and its margins."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fuzzymoo.filters.scenes.images import (
    MAD_TO_DEVIATION,
    block_means,
    blurred,
    filled,
    opponent_planes,
    to_pixels,
)
from fuzzymoo.filters.windows import window_median

CELL = 8  # Pixels along a cell's side.
# These are tuned on AITEX's fabrics, whose threads are 3 to 8 pixels apart.
_WEAVE_BLUR = 2.0  # Pixels. What this blur removes is the weave.
_SHADING_CELLS = 9  # Light changes more slowly than this, and a small flaw is under half of it.
_UNLIKE = 5.0  # Deviations from the trend.
# Smaller changes than these, over a wide patch, come from the light or the focus.
_LEAST_CONTRAST = {"lightness": 0.12, "hue": 0.05, "weave": 0.35, "grain": 0.2}
_ALIKE = 1.5  # Times those: how far one cloth's look moves within an image, or to the next.
_OTHER_STUFF = 6.5  # And further than any two of the fabrics are apart, but for their lightness.
_OTHER_LIGHT = 9.0  # Derived: three times as light or as dark is no mere change of exposure.
_GRAIN_STEPS = ((0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0))
_DARKEST = 0.02  # Added to the lightness, so that black has a logarithm.
_FLATTEST = 0.004  # Likewise for the weave's contrast: about one grey level.
_LEAST_REFERENCE = (
    0.1  # The share of an image that must look like a model's cloth, to stand for it.
)
_STRIP = 3  # An image this many times as long as it is high runs across the cloth's width.
_WIDEST_MARGIN = 0.25  # Of an image that is not a strip.
_LAG = 3  # Cells.
_MOST_TREND_PAIRS = 8000


class Cloth(NamedTuple):
    """An image of cloth, described by cells."""

    planes: np.ndarray
    """At each pixel: lightness, any planes of hue, and the log contrast of the weave."""
    looks: np.ndarray
    """(planes, rows of cells, columns of cells): the same over a few cells, with lightness as a
    logarithm and hue as a fraction of it, and then the grain."""
    mask: np.ndarray
    """The cells that count."""

    @classmethod
    def of(cls, image: np.ndarray, mask: np.ndarray) -> "Cloth":
        """Describe an image in 0..1, of which the pixels in `mask` count."""
        lightness, *hues = opponent_planes(image)
        lightness = np.maximum(lightness, 0) + _DARKEST
        smooth = blurred(lightness, _WEAVE_BLUR)
        weave = blurred(np.square(lightness / smooth - 1), _WEAVE_BLUR)
        hues = [smooth * _despeckled(hue / lightness) for hue in hues]
        planes = np.array([lightness, *hues, np.log(weave + _FLATTEST**2) / 2])
        looks = blurred(block_means(planes, CELL), 0.7)
        looks[1:-1] /= looks[0]
        looks[0] = np.log(looks[0])
        looks = np.concatenate([looks, _grain(lightness / smooth)])
        share = block_means(mask, CELL)
        return cls(planes, looks, share >= share.max() / 2)

    @property
    def least_contrast(self) -> np.ndarray:
        """For each plane, the least change over a wide patch that is not put down to the light."""
        kinds = [*plane_kinds(self.planes), *["grain"] * len(_GRAIN_STEPS)]
        return np.array([_LEAST_CONTRAST[kind] for kind in kinds])

    def usual_look(self) -> np.ndarray:
        """The look that most cells share. A blank backing is not cloth, however wide."""
        looks = self.looks[:, self.mask].T
        woven = looks[:, len(self.planes) - 1] > np.log(1.5 * _FLATTEST)
        looks = looks[woven] if woven.mean() > _LEAST_REFERENCE else looks
        return _mode(looks, _ALIKE * self.least_contrast)

    def look_nearest(self, known: np.ndarray) -> np.ndarray | None:
        """The look of the sound cloth, given how it looked before. None if this is other stuff."""
        apart = np.abs(self.looks[:, self.mask].T - known) / self.least_contrast
        is_other = (apart[:, 0] > _OTHER_LIGHT) | (apart[:, 1:].max(axis=1) > _OTHER_STUFF)
        if is_other.mean() > 0.99:
            return None
        is_known = apart.max(axis=1) < _ALIKE
        if is_known.mean() < _LEAST_REFERENCE:  # The light or the focus has changed.
            return self.usual_look()
        return _mode(self.looks[:, self.mask].T[is_known], _ALIKE * self.least_contrast)

    def trend(self, look: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The smooth change in the looks across the image, and their deviation about it.

        It is fitted to the differences between nearby cells, among which a step is an outlier.
        """
        looks = self.looks.reshape(len(self.looks), -1).T
        terms = _polynomial_terms(self.mask.shape)
        apart = (np.abs(looks - look) / self.least_contrast)[:, 1:].max(axis=1)
        cells = np.where(self.mask.ravel() & (apart < _OTHER_STUFF), np.arange(len(looks)), -1)
        cells = cells.reshape(self.mask.shape)
        pairs = np.hstack([[c[_LAG:].ravel(), c[:-_LAG].ravel()] for c in (cells, cells.T)])
        pairs = pairs[:, (pairs >= 0).all(axis=0)]
        one, other = pairs[:, :: 1 + pairs.shape[1] // _MOST_TREND_PAIRS]
        if len(one) < 4 * terms.shape[1]:
            return np.zeros_like(self.looks), np.zeros(len(self.looks))
        design = terms[one] - terms[other]
        changes = looks[one] - looks[other]
        residuals = changes
        for _ in range(5):
            deviation = MAD_TO_DEVIATION * np.median(np.abs(residuals), axis=0)
            scores = np.abs(residuals) / np.maximum(3 * deviation, self.least_contrast / 4)
            weights = np.maximum(1 - scores.max(axis=1, keepdims=True) ** 2, 0.001)  # Tukey's.
            coefficients = np.linalg.lstsq(weights * design, weights * changes, rcond=1e-3)[0]
            residuals = changes - design @ coefficients
        trend = terms @ coefficients
        trend -= trend[self.mask.ravel()].mean(axis=0)
        return trend.T.reshape(self.looks.shape).astype(np.float32), deviation / np.sqrt(2)

    def unlikeness(self, look: np.ndarray, trend: np.ndarray, deviation: np.ndarray) -> np.ndarray:
        """How far each cell is from the cloth of this look, under the trend. Over 1 is unlike."""
        limits = np.maximum(self.least_contrast, _UNLIKE * deviation)
        apart = np.abs((self.looks.T - look) / limits).max(axis=-1).T
        like = self.mask & (apart <= apart[self.mask].min() + 1)
        levelled = np.moveaxis(self.looks - trend, 0, -1)
        residuals = levelled - _mode(levelled[like], limits)
        residuals[..., 0] = np.expm1(residuals[..., 0])  # So that an edge is at half the contrast.
        return np.abs(residuals / limits).max(axis=-1) * self.mask

    def flattened(self, sound: np.ndarray, trend: np.ndarray) -> np.ndarray:
        """The planes as fractions of the local lightness, less their level in the `sound` cells."""
        shape = self.planes.shape[1:]
        flat = self.planes.copy()
        flat[:-1] /= to_pixels(np.exp(trend[0]), CELL, shape)
        cells = filled(np.moveaxis(block_means(flat, CELL), 0, -1), sound)
        cells = ndimage.gaussian_filter(cells, 0.8, axes=(0, 1))  # Stripes would have two medians.
        levels = ndimage.median_filter(cells, _SHADING_CELLS, axes=(0, 1))
        levels = to_pixels(blurred(np.moveaxis(levels, -1, 0), 1.5), CELL, shape)
        flat -= levels
        flat[:-1] /= levels[0]
        return flat


def _mode(rows: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The median of the rows around the one that has most company."""
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:256]]
    apart = np.abs((rows[:, None] - rows) / widths).max(axis=-1)
    company = np.exp(-np.square(apart)).sum(axis=1)
    return np.median(rows[apart[company.argmax()] < 1], axis=0)


def plane_kinds(planes: np.ndarray) -> list[str]:
    """What each of a `Cloth`'s planes holds.

    Parameters
    ----------
    planes : ndarray

    Returns
    -------
    list of str
    """
    return ["lightness", *["hue"] * (len(planes) - 2), "weave"]


def _despeckled(hue: np.ndarray) -> np.ndarray:
    """An impulse in one channel, even once repaired, leaves a pixel of the wrong hue."""
    return window_median(hue[None, :, :, None], 3)[0, :, :, 0]


def _grain(weave: np.ndarray) -> np.ndarray:
    """The log contrast across each of a few small steps, less their mean: the threads' lie."""
    padded = np.pad(weave, 2, "reflect")
    changes = [np.roll(padded, step, (0, 1))[2:-2, 2:-2] - weave for step in _GRAIN_STEPS]
    logs = np.log(blurred(block_means(np.square(changes), CELL), 0.7) + (3 * _FLATTEST) ** 2) / 2
    return logs - logs.mean(axis=0)


def _polynomial_terms(shape: tuple[int, ...]) -> np.ndarray:
    """A quadratic surface at each cell, with more terms along a strip."""
    longest = max(shape)
    y, x = ((2 * np.indices(shape).reshape(2, -1).T + 1 - shape) / longest).T
    along = y if shape[0] == longest else x
    further = [np.cos(k * np.pi * (along + 1) / 2) for k in (3, 4) if _is_strip(shape)]
    return np.column_stack([x, y, x * x, x * y, y * y, *further])


def _is_strip(shape: tuple[int, ...]) -> bool:
    return max(shape) >= _STRIP * min(shape)


def wide_patches(unlikeness: np.ndarray) -> np.ndarray:
    """The cells of patches that are unlike the cloth, and too wide for `flaws` to outline.

    Parameters
    ----------
    unlikeness : ndarray
        From `Cloth.unlikeness`.

    Returns
    -------
    ndarray of bool
    """
    return ndimage.grey_opening(unlikeness, _SHADING_CELLS // 2 + 1, mode="constant") > 1


def margins(unlike: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """What a line-scan camera sees beyond the cloth's edges: backing, and the selvedge.

    The edges are at the two ends of a strip, and otherwise at the left and the right.

    Parameters
    ----------
    unlike, mask : ndarray of bool
        The cells that are unlike the cloth, and those that count.

    Returns
    -------
    ndarray of bool
        The cells in a run of unlike cross-sections from either edge.
    """
    along = warp_axis(unlike.shape)
    is_cloth = 2 * unlike.sum(axis=along) < mask.sum(axis=along)
    # A backing can look like cloth for a short way.
    is_cloth = ndimage.grey_opening(is_cloth, max(min(unlike.shape) // 2, 1), mode="constant")
    between = np.maximum.accumulate(is_cloth) & np.maximum.accumulate(is_cloth[::-1])[::-1]
    beyond = ndimage.grey_opening(~between, 3, mode="constant")
    if not is_cloth.any() or (
        (beyond & mask.any(axis=along)).mean() > _WIDEST_MARGIN and not _is_strip(unlike.shape)
    ):
        return np.zeros_like(unlike)
    return np.expand_dims(beyond, along) & mask


def warp_axis(shape: tuple[int, ...]) -> int:
    """The axis along which the cloth's edges run: down the image, unless it is an upright strip.

    Parameters
    ----------
    shape : tuple

    Returns
    -------
    int
    """
    return int(shape[0] >= _STRIP * shape[1])
