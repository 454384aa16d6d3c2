"""Measuring an image's noise, and removing it at the strength that was measured.

Pixels are float32 (z, y, x, channels), scaled to 0..1. `steps` come from `spacing.pixel_steps`, and
`noise` from `measure`, or as its plain lists from a saved model.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from fuzzymoo.filters.impulses import ChannelNoise, Windows, measure_noise, repair
from fuzzymoo.filters.nl_means import nl_means_pixels
from fuzzymoo.filters.robust import median, thinned
from fuzzymoo.filters.spacing import window_holding
from fuzzymoo.filters.spikes import has_spikes, remove_spikes
from fuzzymoo.filters.windows import inside_mask, window_mean

Result = TypeVar("Result")

SEARCHED = 81
"""The most pixels that non-local means averages over."""

_FEW_SEARCHED = 25
_FAINT_NOISE = 0.02  # Of the range. Tuned, like the next two.
_PATTERN = 1.6  # The median distance from the local mean, in deviations. Noise has 0.64.
_RARE_IMPULSES = 0.01

# Pixels in each window.
_NEAR = 9
_WIDE = 25
_STRENGTH = 1.2  # h, in deviations of the noise that is left in the blurred guide.


def measure(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, has_strokes: bool = False
) -> tuple[ChannelNoise, ...]:
    """Each channel's noise. `has_strokes` says that the image is thin marks on a ground."""
    windows = _windows(steps)
    return tuple(measure_noise(each, mask, windows, has_strokes) for each in _channels(pixels))


def search_size(pixels: np.ndarray, mask: np.ndarray | None, noise: Sequence[ChannelNoise]) -> int:
    """How many pixels `denoised` should average over.

    Where most pixels stand well clear of the noise in a pattern of their own, averaging would
    only lose that pattern. Faint noise needs few pixels.
    """
    deviation = max(channel.deviation for channel in noise)
    if not any(channel.low.share + channel.high.share > _RARE_IMPULSES for channel in noise):
        detail = inside_mask(abs(pixels - window_mean(pixels, (1, 3, 3), mask)), mask)
        if median(thinned(detail, 20_000)) > _PATTERN * deviation:
            return 1
    return _FEW_SEARCHED if deviation < _FAINT_NOISE else SEARCHED


def is_spiky(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, noise: Sequence[ChannelNoise]
) -> bool:
    """Whether any channel has impulses at values other than its extremes."""
    return any(_each_channel(has_spikes, pixels, mask, steps, noise))


def without_spikes(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, noise: Sequence[ChannelNoise]
) -> np.ndarray:
    return np.stack(_each_channel(remove_spikes, pixels, mask, steps, noise), axis=-1)


def repaired(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, noise: Sequence[ChannelNoise]
) -> np.ndarray:
    """The pixels without impulses and clipping."""
    return np.stack(_each_channel(repair, pixels, mask, steps, noise), axis=-1)


def denoised(
    pixels: np.ndarray,
    mask: np.ndarray | None,
    steps: np.ndarray,
    deviations: Sequence[float],
    stabilise: Callable[[np.ndarray], np.ndarray] = np.asarray,
    bounds: tuple[float, float] | None = (0, 1),
    searched: int = SEARCHED,
) -> np.ndarray:
    """Non-local means of repaired pixels, with patches compared after a light blur.

    Patches are compared on the scale of `stabilise`, on which each channel's noise has one of the
    `deviations`. The pixels are averaged as they are, so that the result has no bias. It is clipped
    to `bounds`.
    """
    if searched == 1 or not any(deviations):
        return pixels
    near, wide = _windows(steps)
    blurred = stabilise(window_mean(pixels, near, mask))
    guide = blurred / np.maximum(deviations, max(deviations) / 4, dtype=np.float32)
    h = _STRENGTH / math.sqrt(math.prod(near))
    search = window_holding(searched, steps)
    result = nl_means_pixels(pixels, h, wide, search, mask=mask, guide=guide)
    return result if bounds is None else result.clip(*bounds)


def reach(steps: np.ndarray) -> int:
    """How many pixels away `without_spikes`, `repaired` and `denoised` can look, in turn."""
    near, wide, search = (max(window_holding(n, steps)) // 2 for n in (_NEAR, _WIDE, SEARCHED))
    return wide + (wide + near) + near + (2 * wide + search)


def _each_channel(
    function: Callable[..., Result],
    pixels: np.ndarray,
    mask: np.ndarray | None,
    steps: np.ndarray,
    noise: Sequence[ChannelNoise],
) -> list[Result]:
    pairs = zip(_channels(pixels), map(ChannelNoise.of, noise), strict=True)
    return [function(values, mask, _windows(steps), each) for values, each in pairs]


def _windows(steps: np.ndarray) -> Windows:
    return Windows(window_holding(_NEAR, steps), window_holding(_WIDE, steps))


def _channels(pixels: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.moveaxis(pixels, -1, 0))
