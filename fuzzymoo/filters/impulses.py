"""Pixels at a channel's lowest or highest value: impulses, clipped noise, or true detail.

Functions here take one channel, (z, y, x), and an optional mask.
"""

from typing import NamedTuple

import numpy as np

from fuzzymoo.filters.noise_level import clipped_excess, clipping_chance, noise_level
from fuzzymoo.filters.windows import window_median, window_sum

_NEVER = 27  # More neighbours than any pixel has.
_FEWEST_IN_A_CLEAN_IMAGE = 0.002  # Rarer dots than this are more likely to have been drawn.


class Extreme(NamedTuple):
    value: float
    share: float
    """The chance that an impulse puts this value in a pixel."""
    company: int
    """With this many equal neighbours, such a pixel is part of a line or a spot."""


class ChannelNoise(NamedTuple):
    deviation: float
    """Of the Gaussian noise."""
    low: Extreme
    high: Extreme


class Windows(NamedTuple):
    near: tuple[int, ...]
    """A pixel and those that touch it."""
    wide: tuple[int, ...]
    """Enough pixels for a median that impulses can't move."""


def measure_noise(values: np.ndarray, mask: np.ndarray | None, windows: Windows) -> ChannelNoise:
    inside = np.ones(values.shape, bool) if mask is None else mask
    low, high = float(values[inside].min()), float(values[inside].max())
    median = _median(values, windows.wide, mask)
    usable = inside & (values > low) & (values < high)
    deviation = noise_level(values, usable, np.minimum(median - low, high - median))
    extremes = []
    for value in (low, high):
        hits = inside & (values == value)
        clipping = _clipping(median[inside], value, deviation)
        share, company = _impulse_share(hits[inside], _company(hits, windows)[inside], clipping)
        if deviation == 0 and share < _FEWEST_IN_A_CLEAN_IMAGE:
            share = 0.0
        extremes.append(Extreme(value, share, company))
    return ChannelNoise(deviation, *extremes)


def _impulse_share(
    hits: np.ndarray, company: np.ndarray, clipping: np.ndarray
) -> tuple[float, int]:
    """Impulses fall without regard to their neighbours, but detail and clipping keep company."""
    far = clipping <= min(max(clipping.mean(), 0.01), 0.4)
    pixels = np.bincount(company[far], minlength=_NEVER)
    found = np.bincount(company[far & hits], minlength=_NEVER)
    clipped = np.bincount(company[far], clipping[far], minlength=_NEVER)
    share = max(found[0] - clipped[0], 0) / max(pixels[0], 1)
    crowded = np.flatnonzero(found > 3 * (share * pixels + clipped) + 4)
    return float(share), int(crowded[0]) if len(crowded) else _NEVER


def repair(
    values: np.ndarray,
    mask: np.ndarray | None,
    windows: Windows,
    noise: ChannelNoise,
) -> np.ndarray:
    """The channel with each extreme pixel at its expected value before impulses and clipping."""
    deviation, low, high = noise
    if not (deviation or low.share or high.share):
        return values
    inside = True if mask is None else mask
    median = _median(values, windows.wide, mask)
    repaired, doubt = values.copy(), np.zeros_like(values)
    for outward, (value, share, company) in (-1, low), (1, high):
        hits = inside & (values == value)
        around = median[hits]
        if deviation:
            repaired[hits] += outward * deviation * clipped_excess(abs(around - value) / deviation)
        if share:
            alone = _company(hits, windows)[hits] < company
            doubt[hits] = alone * share / (share + _clipping(around, value, deviation))
    if doubt.any():
        sound = inside & (doubt < 0.5)
        has_neighbors = window_sum(sound[..., None], windows.near)[..., 0] > 0
        fill = np.where(has_neighbors, _median(values, windows.near, sound), median)
        repaired = doubt * fill + (1 - doubt) * repaired
    return repaired


def _clipping(median: np.ndarray, value: float, deviation: float) -> np.ndarray:
    """The chance that a pixel with this median around it has the extreme value without an impulse."""
    if deviation == 0:
        return (median == value) * 1e9
    return clipping_chance(np.abs(median - value) / deviation)


def _company(hits: np.ndarray, windows: Windows) -> np.ndarray:
    return (window_sum(hits[..., None], windows.near)[..., 0] - hits).astype(np.uint8)


def _median(values: np.ndarray, size: tuple[int, ...], mask: np.ndarray | None) -> np.ndarray:
    """Mirrored at the borders: repeating an impulse there could make it the majority."""
    margins = [(side // 2, side // 2) for side in size]
    mask = None if mask is None else np.pad(mask, margins, "reflect")
    medians = window_median(np.pad(values, margins, "reflect")[..., None], size, mask)[..., 0]
    return medians[tuple(slice(m, m + n) for (m, _), n in zip(margins, values.shape, strict=True))]
