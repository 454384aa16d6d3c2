"""Measuring an image's noise, and removing it at the strength that was measured.

Pixels are float32 (z, y, x, channels), scaled to 0..1. `steps` come from `spacing.pixel_steps`.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fuzzymoo.filters.impulses import ChannelNoise, Extreme, Windows, measure_noise, repair
from fuzzymoo.filters.nl_means import nl_means_pixels
from fuzzymoo.filters.spacing import window_holding
from fuzzymoo.filters.windows import window_mean

_NEAR, _WIDE, _SEARCHED = 9, 25, 81  # Pixels in each window.
_STRENGTH = 1.2  # h, in deviations of the noise that is left in the blurred guide.


def measure(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray
) -> tuple[ChannelNoise, ...]:
    return tuple(measure_noise(channel, mask, _windows(steps)) for channel in _channels(pixels))


def repaired(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, noise: Sequence[Any]
) -> np.ndarray:
    """The pixels without impulses and clipping. `noise` is `measure`'s, or its plain lists."""
    channels = [
        repair(
            values, mask, _windows(steps), ChannelNoise(deviation, Extreme(*low), Extreme(*high))
        )
        for values, (deviation, low, high) in zip(_channels(pixels), noise, strict=True)
    ]
    return np.stack(channels, axis=-1)


def denoised(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, noise: Sequence[Any]
) -> np.ndarray:
    """Non-local means of repaired pixels, with patches compared after a light blur."""
    deviations = np.array([deviation for deviation, *_ in noise], np.float32)
    if not deviations.any():
        return pixels
    near, wide = _windows(steps)
    guide = window_mean(pixels, near, mask) / np.maximum(deviations, deviations.max() / 4)
    h, search = _STRENGTH / math.sqrt(math.prod(near)), window_holding(_SEARCHED, steps)
    return nl_means_pixels(pixels, h, wide, search, mask=mask, guide=guide).clip(0, 1)


def reach(steps: np.ndarray) -> int:
    """How many pixels away `repaired` and then `denoised` can look."""
    near, wide, search = (max(window_holding(n, steps)) // 2 for n in (_NEAR, _WIDE, _SEARCHED))
    return (wide + near) + near + (2 * wide + search)


def _windows(steps: np.ndarray) -> Windows:
    return Windows(window_holding(_NEAR, steps), window_holding(_WIDE, steps))


def _channels(pixels: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.moveaxis(pixels, -1, 0))
