"""Cloth seen from afar: its look, its shading, the patches that are unlike it, and its margins."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fuzzymoo.filters.scenes.pictures import (
    MAD_TO_DEVIATION,
    blurred,
    cell_means,
    filled,
    opponent_planes,
    to_pixels,
)

CELL = 8  # Pixels along a cell's side.
# These are tuned on AITEX's fabrics, whose threads are 3 to 8 pixels apart.
_WEAVE_BLUR = 2.0  # Pixels. What this blur removes is the weave.
_SHADING_CELLS = 9  # Light changes more slowly than this, and a small flaw is under half of it.
_UNLIKE = 6.0  # Deviations from the trend.
_LEAST_CONTRAST = {"lightness": 0.12, "hue": 0.05, "weave": 0.5}  # Smaller changes are the light's.
_SAME_CLOTH = 2.5  # Times those: how far one cloth's look moves between cameras.
_DARKEST = 0.02  # Added to the lightness, so that black has a logarithm.
_FLATTEST = 0.004  # Likewise for the weave's contrast: about one grey level.
_LEAST_REFERENCE = (
    0.1  # The share of an image that must look like a model's cloth, to stand for it.
)
_STRIP = 3  # An image this many times as long as it is high runs across the cloth's width.
_MOST_TREND_CELLS = 4096


class Cloth(NamedTuple):
    """A picture of cloth, described by cells."""

    planes: np.ndarray
    """At each pixel: lightness, any planes of hue, and the log contrast of the weave."""
    looks: np.ndarray
    """(planes, rows of cells, columns of cells): the same over a few cells, with lightness as a
    logarithm and hue as a fraction of it."""
    inside: np.ndarray
    """The cells that count."""

    @classmethod
    def of(cls, picture: np.ndarray, inside: np.ndarray) -> "Cloth":
        """Describe a picture in 0..1, of which the pixels `inside` count."""
        lightness, *hues = opponent_planes(picture)
        lightness = np.maximum(lightness, 0) + _DARKEST
        smooth = blurred(lightness, _WEAVE_BLUR)
        weave = blurred(np.square(lightness / smooth - 1), _WEAVE_BLUR)
        planes = np.array([lightness, *hues, np.log(weave + _FLATTEST**2) / 2])
        looks = blurred(cell_means(planes, CELL), 0.7)
        looks[1:-1] /= looks[0]
        looks[0] = np.log(looks[0])
        share = cell_means(inside, CELL)
        return cls(planes, looks, share >= share.max() / 2)

    @property
    def least_contrast(self) -> np.ndarray:
        """For each plane, the least change over a wide patch that is not put down to the light."""
        kinds = ["lightness", *["hue"] * (len(self.looks) - 2), "weave"]
        return np.array([_LEAST_CONTRAST[kind] for kind in kinds])

    def usual_look(self) -> np.ndarray:
        """The look that most cells share. A blank backing is not cloth, however wide."""
        looks = self.looks[:, self.inside].T
        woven = looks[:, -1] > np.log(1.5 * _FLATTEST)
        looks = looks[woven] if woven.mean() > _LEAST_REFERENCE else looks
        looks = looks[:: 1 + len(looks) // 512]
        apart = np.abs((looks[:, None] - looks) / self.least_contrast).max(axis=-1)
        company = np.exp(-np.square(apart)).sum(axis=1)
        return np.median(looks[apart[company.argmax()] < 1], axis=0)

    def look_nearest(self, known: np.ndarray) -> np.ndarray | None:
        """This picture's version of a known cloth's look, or None if it has too little of it."""
        apart = np.abs((self.looks.T - known) / self.least_contrast).max(axis=-1).T
        nearest = np.quantile(apart[self.inside], _LEAST_REFERENCE)
        if nearest > _SAME_CLOTH:
            return None
        return self._replace(inside=self.inside & (apart <= nearest + 1)).usual_look()

    def unlikeness(self, look: np.ndarray) -> np.ndarray:
        """How far each cell is from the cloth of this look, under a smooth trend; over 1 is unlike.

        The trend is fitted to the cells that are like it so far, so it spreads along the cloth
        and stops at a step.
        """
        looks = self.looks.reshape(len(look), -1).T
        terms = _polynomial_terms(self.inside.shape)
        residuals = looks - look
        limits = self.least_contrast
        for _ in range(8):
            apart = np.abs(residuals / limits).max(axis=1)
            like = np.flatnonzero((apart < 1) & self.inside.ravel())
            like = like[:: 1 + len(like) // _MOST_TREND_CELLS]
            if len(like) < 2 * terms.shape[1]:
                break
            ridge = 1e-3 * len(like) * np.eye(terms.shape[1])  # Keeps the trend tame far from them.
            normal = terms[like].T @ terms[like] + ridge
            trend = terms @ np.linalg.solve(normal, terms[like].T @ (looks[like] - look))
            residuals = looks - look - trend
            deviation = MAD_TO_DEVIATION * np.median(np.abs(residuals[like]), axis=0)
            limits = np.maximum(self.least_contrast, _UNLIKE * deviation)
        return np.abs(residuals / limits).max(axis=1).reshape(self.inside.shape) * self.inside

    def flattened(self, sound: np.ndarray) -> np.ndarray:
        """The planes as fractions of the local lightness, less their level in the `sound` cells."""
        cells = filled(np.moveaxis(cell_means(self.planes, CELL), 0, -1), sound)
        levels = ndimage.median_filter(cells, _SHADING_CELLS, axes=(0, 1))
        levels = to_pixels(blurred(np.moveaxis(levels, -1, 0), 1.5), CELL, self.planes.shape[1:])
        flat = self.planes - levels
        flat[:-1] /= levels[0]
        return flat


def _polynomial_terms(shape: tuple[int, ...]) -> np.ndarray:
    """A quadratic surface at each cell, with more terms along a strip."""
    longest = max(shape)
    y, x = ((2 * np.indices(shape).reshape(2, -1).T + 1 - shape) / longest).T
    along = y if shape[0] == longest else x
    further = [np.cos(k * np.pi * (along + 1) / 2) for k in (3, 4) if _is_strip(shape)]
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y, *further])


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
    side = _SHADING_CELLS // 2 + 1
    return ndimage.grey_opening(unlikeness, side, mode="constant") > 1


def margins(unlike: np.ndarray) -> np.ndarray:
    """The ends of a strip that lie beyond the cloth: a line-scan camera sees backing there.

    Parameters
    ----------
    unlike : ndarray of bool
        The cells that are unlike the cloth, or masked.

    Returns
    -------
    ndarray of bool
        The cells in a run of unlike cross-sections from either end. None, unless it is a strip.
    """
    if not _is_strip(unlike.shape):
        return np.zeros_like(unlike)
    across = int(np.argmin(unlike.shape))
    is_cloth = unlike.mean(axis=across) < 0.5
    # A backing can look like cloth for a short way.
    is_cloth = ndimage.grey_opening(is_cloth, min(unlike.shape) // 2, mode="constant")
    between = np.maximum.accumulate(is_cloth) & np.maximum.accumulate(is_cloth[::-1])[::-1]
    return np.broadcast_to(np.expand_dims(~between & is_cloth.any(), across), unlike.shape)
