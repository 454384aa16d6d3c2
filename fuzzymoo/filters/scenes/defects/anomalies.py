"""Where cloth is anomalous: its margins are set aside, then wide defects found, then small ones."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fuzzymoo.filters.scenes.defects.cloth import CELL, SHADING_CELLS, Cloth
from fuzzymoo.filters.scenes.defects.matched_filters import filter_responses, outline_defects
from fuzzymoo.filters.scenes.images import blurred, is_strip, to_pixels, warp_axis

_WIDE_CELLS = SHADING_CELLS // 2 + 1  # Derived: the local level follows anything this wide.
# Tuned on AITEX.
_SELVEDGE_CELLS = 17  # Its selvedges are up to 100 pixels wide.
_WIDEST_MARGIN = 0.25  # Of an image that is not a strip.
_SAME_DEFECT = 17  # Pixels. A defect in colour disturbs the weave's contrast this far across.
_FULL_SHADE = 0.25  # The change in lightness, as a fraction, that is as dark or light as any.
_PATTERN_EDGE = 15  # Pixels. Responses are muted this far across it, which cuts them in pieces.
_RIM_POWER = 0.65  # Derived: takes half the contrast, a stain's edge, to where FCM cuts, near 0.64.


class Anomalies(NamedTuple):
    """What was found in an image of cloth, as maps of its pixels."""

    contrast: np.ndarray
    """In a defect, the contrast over that defect's peak. Elsewhere 0."""
    shade: np.ndarray
    """From -1 for much darker than the cloth to 1 for much lighter."""
    strengths: np.ndarray
    """The anomaly score. Sound cloth seldom reaches 1."""
    margin_share: float
    """The share of the image that lay beyond the cloth."""

    def enlarged(self, scale: int, mask: np.ndarray) -> "Anomalies":
        """The maps at the size of `mask`, if they were made at 1 / scale of it."""
        contrast, shade, strengths = (to_pixels(each, scale, mask.shape) for each in self[:3])
        return Anomalies(contrast * mask, shade, strengths * mask, self.margin_share)


def find_anomalies(
    cloth: Cloth, sound: np.ndarray, mask: np.ndarray, threshold: float
) -> Anomalies:
    """Find whatever is unlike the sound cloth.

    Parameters
    ----------
    cloth : Cloth
    sound : ndarray
        From `Cloth.sound_appearance`.
    mask : ndarray of bool
        The pixels that count.
    threshold : float
        The strength at which an anomaly is a defect.

    Returns
    -------
    Anomalies
    """

    def at_pixels(cells: np.ndarray) -> np.ndarray:
        return to_pixels(cells, CELL, mask.shape)

    trend, deviation = cloth.trend(sound)
    distances = cloth.distances(sound, trend, deviation)
    is_margin = _margins(distances > 1, cloth.mask)
    distances[is_margin] = 0
    is_wide = ndimage.grey_opening(distances, _WIDE_CELLS, mode="constant") > threshold
    is_sound = cloth.mask & ~ndimage.maximum_filter(is_wide | is_margin, 3)
    planes = cloth.flattened(is_sound if is_sound.any() else cloth.mask, trend)

    # Pinholes in the mask have been filled, and cutting them out would roughen the weave.
    usable = ndimage.grey_closing(mask, 5) & (at_pixels(is_sound | ~cloth.mask) > 0.5)
    responses = filter_responses(planes, cloth.kinds, cloth.uncertainty, usable)
    gap = _PATTERN_EDGE if cloth.uncertainty.any() else 1
    in_colour, in_weave = (outline_defects(each, threshold, gap) for each in responses)
    contrast = np.maximum(in_colour, _apart_from(in_weave, in_colour > 0))
    strengths = np.maximum(*(each.strength for each in responses))
    if is_wide.any():
        contrast = np.maximum(contrast, at_pixels(_wide_contrast(distances, is_wide)))
        strengths = np.maximum(strengths, at_pixels(distances * is_wide))

    inspected = mask
    if is_margin.any():
        near = at_pixels(ndimage.maximum_filter(is_margin, 2 * _SELVEDGE_CELLS + 1)) > 0.5
        inspected = mask & ~_with_selvedge(at_pixels(is_margin) > 0.5, near & (contrast > 0))
    shade = np.clip(blurred(planes[0], 1.5) / _FULL_SHADE, -1, 1)
    margin_share = float(1 - inspected.sum() / mask.sum())
    return Anomalies(contrast * inspected, shade, strengths * inspected, margin_share)


def _apart_from(contrast: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """Without the defects whose peaks lie around what is marked, and outlined better, already."""
    if not contrast.any():
        return contrast
    defects, _ = ndimage.label(contrast)
    around = ndimage.maximum_filter(marked, _SAME_DEFECT)
    votes = np.where(around, -1, 1) * (contrast > 0.9)
    is_new = np.bincount(defects.ravel(), votes.ravel()) > 0
    return contrast * is_new[defects]


def _wide_contrast(distances: np.ndarray, is_wide: np.ndarray) -> np.ndarray:
    """1 within a wide defect, falling across its rim as the distances do."""
    core = ndimage.minimum_filter(is_wide, 3)
    level = ndimage.maximum_filter(np.where(core, distances, 0), 5)
    rim = np.divide(distances, level, out=np.zeros_like(level), where=level > 0)
    return np.where(core, 1, np.minimum(rim, 1) ** _RIM_POWER)


def _margins(is_anomalous: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The cells in a run of anomalous cross-sections from either edge: the backing."""
    along = warp_axis(mask.shape)
    is_cloth = 2 * is_anomalous.sum(axis=along) < mask.sum(axis=along)
    # A narrow line is a defect of the warp, and a backing can resemble cloth for a short way.
    is_cloth = ndimage.grey_closing(is_cloth, _WIDE_CELLS)
    is_cloth = ndimage.grey_opening(is_cloth, max(min(mask.shape) // 2, 1), mode="constant")
    beyond = ~(np.maximum.accumulate(is_cloth) & np.maximum.accumulate(is_cloth[::-1])[::-1])
    is_too_wide = (beyond & mask.any(axis=along)).mean() > _WIDEST_MARGIN
    if not is_cloth.any() or (is_too_wide and not is_strip(mask.shape)):
        return np.zeros_like(mask)
    return np.expand_dims(beyond, along) & mask


def _with_selvedge(is_margin: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The margins, widened over the marks that run along the cloth's edge."""
    along = warp_axis(marked.shape)
    is_edge = (marked.mean(axis=along) > 0.25) | is_margin.any(axis=along)
    widened = ndimage.maximum_filter(is_edge, 4 * CELL + 1)
    return np.expand_dims(ndimage.grey_closing(widened, _SELVEDGE_CELLS * CELL), along)
