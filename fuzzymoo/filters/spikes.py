"""Impulses of any value, such as hot pixels: far from their median, and unlike their neighbours.

They are found and removed in one channel, (z, y, x), scaled to 0..1, with an optional mask. Pixels
at the channel's two extremes are left to `impulses`, which can tell more about them.
"""

import numpy as np

from fuzzymoo.filters.impulses import ChannelNoise, Windows
from fuzzymoo.filters.robust import quantile, thinned
from fuzzymoo.filters.windows import (
    inside_mask,
    mirrored_median,
    window_count,
    window_offsets,
    window_sum,
)

_DEVIATIONS = 3.0
_LEAST_HEIGHT = 0.08
# Clean photographs have fewer lone spikes of this height.
_TALL = 0.35
_COMMON = 0.002


def range_without_outliers(
    pixels: np.ndarray, mask: np.ndarray | None
) -> tuple[float, float, bool]:
    """The lowest and highest value but for lone pixels far beyond all others, and if any are.

    One hot pixel would otherwise squeeze the whole picture into a sliver of its range.
    """
    values = inside_mask(pixels, mask)
    low, high = float(values.min()), float(values.max())
    channels = thinned(values, 50_000 // values.shape[1]).T
    bottom = min(quantile(channel, 0.005) for channel in channels)
    top = max(quantile(channel, 0.995) for channel in channels)
    floor = bottom - 2 * (top - bottom)
    ceiling = top + 2 * (top - bottom)
    if bottom == top or floor <= low <= high <= ceiling:
        return low, high, False
    inside = True if mask is None else mask[..., None]
    beyond = ((pixels < floor) | (pixels > ceiling)) & inside
    lone = beyond & (window_sum(beyond, 3) < 3)
    kept = pixels[inside & ~lone]
    return float(kept.min()), float(kept.max()), bool(lone.any())


def has_spikes(
    values: np.ndarray, mask: np.ndarray | None, windows: Windows, noise: ChannelNoise
) -> bool:
    """Whether lone spikes are common in the image's calmer half, where they aren't texture."""
    median = mirrored_median(values, windows.wide, mask)
    heights = np.abs(values - median)
    inside = np.ones(values.shape, bool) if mask is None else mask
    tall = _far(values, heights, mask, noise) & (heights > _TALL)
    if tall[inside].mean() < _COMMON:
        return False
    texture = mirrored_median(heights, windows.wide, mask)
    calm = inside & (texture <= quantile(texture[inside], 0.5))
    tall &= calm & (heights > 5 * texture)
    stands_out = inside & (heights > max(_DEVIATIONS * noise.deviation, _LEAST_HEIGHT))
    tall &= window_count(stands_out, windows.near) <= np.prod(windows.near) / 4
    lone = np.count_nonzero(_alike(values, heights, tall, mask, windows) == 0)
    return bool(lone > max(_COMMON * np.count_nonzero(calm), 8))


def remove_spikes(
    values: np.ndarray, mask: np.ndarray | None, windows: Windows, noise: ChannelNoise
) -> np.ndarray:
    """The channel with a median in place of each spike. Two like neighbours make a line."""
    median = mirrored_median(values, windows.wide, mask)
    heights = np.abs(values - median)
    spikes = _far(values, heights, mask, noise)
    spikes[spikes] = _alike(values, heights, spikes, mask, windows) < 2
    return np.where(spikes, median, values)


def _far(
    values: np.ndarray, heights: np.ndarray, mask: np.ndarray | None, noise: ChannelNoise
) -> np.ndarray:
    far = heights > max(_DEVIATIONS * noise.deviation, _LEAST_HEIGHT)
    far &= (values != noise.low.value) & (values != noise.high.value)
    return far if mask is None else far & mask


def _alike(
    values: np.ndarray,
    heights: np.ndarray,
    chosen: np.ndarray,
    mask: np.ndarray | None,
    windows: Windows,
) -> np.ndarray:
    """For each chosen pixel, how many neighbours are much nearer to it than its median is."""
    radii = tuple(side // 2 for side in windows.near)
    known = values if mask is None else np.where(mask, values, np.inf)
    padded = np.pad(known, [(radius, radius) for radius in radii], constant_values=np.inf)
    corners = np.ravel_multi_index(np.nonzero(chosen), padded.shape)
    shifts = np.ravel_multi_index(tuple((window_offsets(radii) + radii).T), padded.shape)
    own = values[chosen]
    tolerance = heights[chosen] / 4
    alike = [np.abs(padded.take(corners + shift) - own) < tolerance for shift in shifts]
    return np.sum(alike, axis=0) - 1
