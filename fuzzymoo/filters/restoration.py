"""Measuring an image's noise, and removing it at the strength that was measured.

Pixels are float32 (z, y, x, channels), scaled to 0..1. `steps` come from `spacing.pixel_steps`, and
`noise` from `measure`, or as its plain lists from a saved model.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fuzzymoo.filters.impulses import ChannelNoise, Windows, measure_noise, repair
from fuzzymoo.filters.nl_means import nl_means_pixels
from fuzzymoo.filters.spacing import window_holding
from fuzzymoo.filters.spikes import has_spikes, remove_spikes
from fuzzymoo.filters.windows import window_mean

SEARCHED, FEW_SEARCHED = 81, 25
"""Pixels that non-local means averages over: usually, and where the noise is faint."""

_NEAR, _WIDE = 9, 25  # Pixels in each window.
_STRENGTH = 1.2  # h, in deviations of the noise that is left in the blurred guide.


def measure(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray
) -> tuple[ChannelNoise, ...]:
    return tuple(measure_noise(channel, mask, _windows(steps)) for channel in _channels(pixels))


def is_spiky(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, noise: Sequence[Any]
) -> bool:
    """Whether any channel has impulses at values other than its extremes."""
    return any(_each_channel(has_spikes, pixels, mask, steps, noise))


def without_spikes(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, noise: Sequence[Any]
) -> np.ndarray:
    return np.stack(_each_channel(remove_spikes, pixels, mask, steps, noise), axis=-1)


def repaired(
    pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, noise: Sequence[Any]
) -> np.ndarray:
    """The pixels without impulses and clipping."""
    return np.stack(_each_channel(repair, pixels, mask, steps, noise), axis=-1)


def denoised(
    pixels: np.ndarray,
    mask: np.ndarray | None,
    steps: np.ndarray,
    noise: Sequence[Any],
    stabilise: Callable[[np.ndarray], np.ndarray] = np.asarray,
    bounds: tuple[float, float] | None = (0, 1),
    searched: int = SEARCHED,
) -> np.ndarray:
    """Non-local means of repaired pixels, with patches compared after a light blur.

    Patches are compared on the scale of `stabilise`, on which `noise` is even. The pixels are
    averaged as they are, so that the result has no bias. It is clipped to `bounds`.
    """
    deviations = np.array([deviation for deviation, *_ in noise], np.float32)
    if not deviations.any():
        return pixels
    near, wide = _windows(steps)
    blurred = stabilise(window_mean(pixels, near, mask))
    guide = blurred / np.maximum(deviations, deviations.max() / 4)
    h = _STRENGTH / math.sqrt(math.prod(near))
    search = window_holding(searched, steps)
    result = nl_means_pixels(pixels, h, wide, search, mask=mask, guide=guide)
    return result if bounds is None else result.clip(*bounds)


def reach(steps: np.ndarray) -> int:
    """How many pixels away `without_spikes`, `repaired` and `denoised` can look, in turn."""
    near, wide, search = (max(window_holding(n, steps)) // 2 for n in (_NEAR, _WIDE, SEARCHED))
    return wide + (wide + near) + near + (2 * wide + search)


def _each_channel(
    function: Callable[..., Any],
    pixels: np.ndarray,
    mask: np.ndarray | None,
    steps: np.ndarray,
    noise: Sequence[Any],
) -> list[Any]:
    pairs = zip(_channels(pixels), map(ChannelNoise.of, noise), strict=True)
    return [function(values, mask, _windows(steps), each) for values, each in pairs]


def _windows(steps: np.ndarray) -> Windows:
    return Windows(window_holding(_NEAR, steps), window_holding(_WIDE, steps))


def _channels(pixels: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.moveaxis(pixels, -1, 0))
