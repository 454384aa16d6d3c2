"""Pixels at a channel's lowest or highest value: impulses, clipped noise, or true detail.

Functions here take one channel, (z, y, x), and an optional mask.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fuzzymoo.filters.noise_level import clipped_excess, clipping_chance, noise_level
from fuzzymoo.filters.windows import mirrored_median, window_count

_NEVER = 27  # More neighbours than any pixel has.
_DRAWN_DOTS = 0.002  # In a clean image, dots of one kind and rarer than this are part of it.
_DITHERED = 0.75  # This many impulses would leave no picture, so they are the picture.
_ABSURD = 0.25  # Of the range. Beside a plain ground, such a deviation comes from small print.
_BY_CHANCE = 4  # So few pixels are no evidence of a rate.


class Extreme(NamedTuple):
    value: float
    share: float
    """The chance that an impulse puts this value in a pixel."""
    company: int
    """With this many like neighbours, such a pixel is part of a line or a spot."""


class ChannelNoise(NamedTuple):
    deviation: float
    """Of the Gaussian noise."""
    low: Extreme
    high: Extreme

    @classmethod
    def of(cls, stored: Sequence[Any]) -> "ChannelNoise":
        """From the plain lists of a saved model."""
        deviation, low, high = stored
        return cls(deviation, Extreme(*low), Extreme(*high))

    @classmethod
    def gaussian(cls, deviation: float) -> "ChannelNoise":
        """Noise with no impulses, on a channel from 0 to 1."""
        return cls(deviation, Extreme(0.0, 0.0, _NEVER), Extreme(1.0, 0.0, _NEVER))

    def without_impulses(self) -> "ChannelNoise":
        return self._replace(low=self.low._replace(share=0.0), high=self.high._replace(share=0.0))


class Windows(NamedTuple):
    near: tuple[int, ...]
    """A pixel and those that touch it."""
    wide: tuple[int, ...]
    """Enough pixels for a median that impulses can't move."""


def measure_noise(
    values: np.ndarray, mask: np.ndarray | None, windows: Windows, has_strokes: bool = False
) -> ChannelNoise:
    """One channel's noise. `has_strokes` says that it is known to be thin marks on a ground."""
    inside = np.ones(values.shape, bool) if mask is None else mask
    known = values[inside]
    low, high = float(known.min()), float(known.max())
    median = mirrored_median(values, windows.wide, mask)
    usable = inside & (values > low) & (values < high)
    deviation = noise_level(values, usable, np.minimum(median - low, high - median))
    has_strokes = has_strokes or deviation > _ABSURD
    if _is_line_art(values, inside, usable, windows, (low, high), has_strokes):
        # The greys beside a stroke are no noise, and the stroke's core is no impulse.
        deviation = 0.0
        inside = inside & (window_count(usable, windows.near) == 0)
    extremes = []
    for value in (low, high):
        close = inside & _is_close(values, median, value, deviation)
        company = (window_count(close, windows.near) - close)[inside]
        clipping = _clipping(median[inside], value, deviation)
        extremes.append(Extreme(value, *_impulse_share(values[inside] == value, company, clipping)))
    shares = [extreme.share for extreme in extremes]
    noise = ChannelNoise(deviation, *extremes)
    is_dotted = deviation == 0 and min(shares) == 0 and max(shares) < _DRAWN_DOTS
    return noise.without_impulses() if is_dotted or sum(shares) > _DITHERED else noise


def _is_line_art(
    values: np.ndarray,
    inside: np.ndarray,
    usable: np.ndarray,
    windows: Windows,
    ends: tuple[float, float],
    has_strokes: bool,
) -> bool:
    """Whether the ground is plain, and values between the extremes only fringe what is on it."""

    def filled(pixels: np.ndarray) -> int:
        return int(np.count_nonzero(window_count(pixels, windows.near) == math.prod(windows.near)))

    ground = max((inside & (values == end) for end in ends), key=np.count_nonzero)
    plain = filled(ground)
    if has_strokes and plain > 0.1 * ground.sum() > 0.02 * inside.sum():
        return True  # Noise would leave under 0.01 of the ground plain.
    if plain <= 0.1 * inside.sum():
        return False
    # Impulses break up solid areas too: the ground by one kind, and the rest by both.
    return bool(filled(usable) < 0.1 * (plain / ground.sum()) ** 2 * usable.sum())


def _impulse_share(
    hits: np.ndarray, company: np.ndarray, clipping: np.ndarray
) -> tuple[float, int]:
    """Impulses fall without regard to their neighbours, but detail and clipping keep company."""
    far = clipping <= min(max(clipping.mean(), 0.01), 0.4)
    # Most pixels have no company, and a count of so many equal values is slow.
    joined = far & (company > 0)
    pixels = np.bincount(company[joined], minlength=_NEVER)
    pixels[0] = np.count_nonzero(far) - pixels.sum()
    clipped = np.bincount(company[joined], clipping[joined], minlength=_NEVER).astype(float)
    clipped[0] = clipping[far & ~joined].sum()
    found = np.bincount(company[far & hits], minlength=_NEVER)
    share = max(found[0] - clipped[0], 0) / (pixels[0] if found[0] > _BY_CHANCE else len(hits))
    crowded = np.flatnonzero(found > 3 * (share * pixels + clipped) + _BY_CHANCE)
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
    inside = np.ones(values.shape, bool) if mask is None else mask
    extremes = ((values == low.value) | (values == high.value)) & inside
    places = np.flatnonzero(extremes)
    own = values.take(places)
    medians = mirrored_median(values, windows.wide, mask, places)
    expected = own.copy()
    doubt = np.zeros_like(own)
    for outward, (value, share, company) in (-1, low), (1, high):
        hits = np.flatnonzero(own == value)
        around = medians[hits]
        if deviation:
            expected[hits] += outward * deviation * clipped_excess(abs(around - value) / deviation)
        if share:
            doubt[hits] = share / (share + _clipping(around, value, deviation))
        if share and company < math.prod(windows.near):
            neighbours = _like_neighbours(values, mask, windows, value, deviation, places[hits])
            doubt[hits[neighbours >= company]] = 0
    if doubt.any():
        sound = inside.copy()
        sound.put(places[doubt >= 0.5], False)
        has_neighbours = window_count(sound, windows.near).take(places) > 0
        nearby = mirrored_median(values, windows.near, sound, places)
        expected = doubt * np.where(has_neighbours, nearby, medians) + (1 - doubt) * expected
    repaired = values.copy()
    repaired.put(places, expected)
    return repaired


def _clipping(median: np.ndarray, value: float, deviation: float) -> np.ndarray:
    """The chance of the extreme value without an impulse; without noise, it outweighs any."""
    if deviation == 0:
        return (median == value) * 1e9
    return clipping_chance(np.abs(median - value) / deviation)


def _like_neighbours(
    values: np.ndarray,
    mask: np.ndarray | None,
    windows: Windows,
    value: float,
    deviation: float,
    hits: np.ndarray,
) -> np.ndarray:
    """For the pixels at the flat places `hits`, which have this value: their company."""
    close = np.zeros(values.shape, bool)
    close.put(hits, True)
    candidates = (window_count(close, windows.near) > 0) & (abs(values - value) <= 2 * deviation)
    places = np.flatnonzero(candidates & ~close & (True if mask is None else mask))
    medians = mirrored_median(values, windows.wide, mask, places)
    close.put(places, _is_close(values.take(places), medians, value, deviation))
    return window_count(close, windows.near).take(hits) - 1


def _is_close(values: np.ndarray, median: np.ndarray, value: float, deviation: float) -> np.ndarray:
    """Whether each pixel has this value, or stands out from its median to within noise of it."""
    return np.abs(values - value) <= np.minimum(2 * deviation, abs(median - value) / 3)
