"""Inspecting cloth: wide patches, then small flaws, as one map of contrast."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fuzzymoo.filters.scenes.defects.cloth import CELL, Cloth, margins, warp_axis, wide_patches
from fuzzymoo.filters.scenes.defects.matched_filters import outline_flaws, weigh_evidence
from fuzzymoo.filters.scenes.images import blurred, to_pixels

_SELVEDGE_CELLS = 17  # Tuned on AITEX's strips, whose selvedges are up to 100 pixels wide.
_SAME_FLAW = 17  # Pixels. A flaw in colour disturbs the weave's contrast this far across.
_OTHER_STUFF = 10.0  # The strength given to an image with none of the cloth in it.
_RIM_POWER = 0.65  # Derived: takes half the contrast, a patch's edge, to where FCM cuts, near 0.64.
_FULL_SHADE = 0.25  # The change in lightness, as a fraction, that is as dark or light as any.


class Inspection(NamedTuple):
    """What was found in an image of cloth."""

    contrast: np.ndarray
    """At each pixel of a defect, its contrast over that defect's peak. Elsewhere 0."""
    shade: np.ndarray
    """At each pixel, from -1 for much darker than the cloth to 1 for much lighter."""
    strengths: np.ndarray
    """Of the evidence for a flaw at each pixel. Sound cloth seldom reaches 1."""
    margin_share: float
    """The share of the image that lay beyond the cloth."""


def inspect_cloth(
    cloth: Cloth, look: np.ndarray | None, mask: np.ndarray, threshold: float
) -> Inspection:
    """Find whatever is unlike the sound cloth.

    Parameters
    ----------
    cloth : Cloth
    look : ndarray or None
        Of the sound cloth, from `Cloth.look_nearest`. With None, the whole image is a defect.
    mask : ndarray of bool
        The pixels that count.
    threshold : float
        The strength at which a flaw counts.

    Returns
    -------
    Inspection
    """
    if look is None:
        whole = mask.astype(np.float32)
        return Inspection(whole, np.zeros_like(whole), _OTHER_STUFF * whole, 0.0)
    trend, deviation = cloth.trend(look)
    unlikeness = cloth.unlikeness(look, trend, deviation)
    margin = margins(unlikeness > 1, cloth.mask)
    unlikeness = np.where(margin, 0, unlikeness)
    patches = wide_patches(unlikeness / threshold)
    sound = cloth.mask & ~ndimage.maximum_filter(patches | margin, 3)
    planes = cloth.flattened(sound if sound.any() else cloth.mask, trend)

    def at_pixels(cells: np.ndarray) -> np.ndarray:
        return to_pixels(cells, CELL, mask.shape)

    # Pinholes in the mask have been filled, and cutting them out would roughen the weave.
    usable = ndimage.grey_closing(mask, 5) & (at_pixels(sound | ~cloth.mask) > 0.5)
    evidence = weigh_evidence(planes, usable)
    colour, weave = (outline_flaws(each, threshold) for each in evidence)
    contrast = np.maximum(colour, _apart_from(weave, colour > 0))
    strengths = np.max([maps for each in evidence for maps in (each.spots, each.lines)], axis=0)
    if patches.any():
        contrast = np.maximum(contrast, at_pixels(_patch_contrast(unlikeness, patches)))
        strengths = np.maximum(strengths, at_pixels(unlikeness * patches))
    margin_share = 0.0
    if margin.any():
        near = at_pixels(ndimage.maximum_filter(margin, 2 * _SELVEDGE_CELLS + 1)) > 0.5
        selvedge = _selvedge(contrast > 0, near, at_pixels(margin) > 0.5)
        contrast[selvedge] = 0
        strengths[selvedge] = 0
        margin_share = float(selvedge[mask].mean())
    shade = np.clip(blurred(planes[0], 1.5) / _FULL_SHADE, -1, 1)
    return Inspection(contrast * mask, shade, strengths * mask, margin_share)


def _apart_from(contrast: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """Without the flaws whose peaks lie around what is marked, and outlined better, already."""
    if not contrast.any():
        return contrast
    flaws, _ = ndimage.label(contrast)
    around = ndimage.maximum_filter(marked, _SAME_FLAW)
    sides = np.where(around, -1, 1) * (contrast > 0.9)
    is_new = np.bincount(flaws.ravel(), sides.ravel()) > 0
    return contrast * is_new[flaws]


def _patch_contrast(unlikeness: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """1 within a patch, falling across its rim as the unlikeness does."""
    core = ndimage.minimum_filter(patches, 3)
    level = ndimage.maximum_filter(np.where(core, unlikeness, 0), 5)
    rim = np.divide(unlikeness, level, out=np.zeros_like(level), where=level > 0)
    return np.where(core, 1, np.minimum(rim, 1) ** _RIM_POWER)


def _selvedge(marked: np.ndarray, near: np.ndarray, margin: np.ndarray) -> np.ndarray:
    """The margins, widened over the marks near them that run along the cloth's edge."""
    along = warp_axis(marked.shape)
    is_edge = (marked & near).mean(axis=along) > 0.25
    beyond = margin.any(axis=along)
    reach = ndimage.maximum_filter(is_edge | beyond, 4 * CELL + 1)
    closed = ndimage.grey_closing(reach, _SELVEDGE_CELLS * CELL)
    return np.broadcast_to(np.expand_dims(closed, along), marked.shape)
