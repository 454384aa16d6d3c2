"""Objects of unequal strength on a ground, brought to one level.

One threshold draws a strong object too wide and loses a faint one. Here an object's edge follows
its own strength, and an object must stand clear of the clutter that surrounds it.
"""

from typing import NamedTuple

import numpy as np

from fuzzymoo.filters.spacing import window_of_width
from fuzzymoo.filters.windows import window_mean, window_minimum

# All tuned on the pages and the nuclei. Heights are 0 on the ground, and 1 on a typical object.
_NEAR, _AROUND = 0.7, 7.0  # The windows, in object widths.
_EDGE, _EDGE_PER_PEAK, _EDGE_PER_TROUGH = 0.17, 0.21, 0.3
_HIGHEST_TROUGH = 0.3  # A higher one is the inside of a wide object, not a gap between strokes.
_LEAST_PEAK, _PEAK_PER_CLUTTER = 0.33, 2.7
_OBJECT = 0.6  # Near a peak this high, the ground is not bare.


class Thresholds(NamedTuple):
    edge: np.ndarray
    """The height at which the nearest object ends."""
    clearance: np.ndarray
    """How far that object's peak is above what clutter could reach."""

    def levelled(self, heights: np.ndarray) -> np.ndarray:
        """The heights, shifted so that objects are above 1/2 and the ground below."""
        return 0.5 + np.minimum(heights - self.edge, self.clearance)


def local_thresholds(
    heights: np.ndarray, mask: np.ndarray | None, steps: np.ndarray, width: float
) -> Thresholds:
    """For denoised heights (z, y, x, 1), of objects that are about `width` pixels wide."""
    near, around = _windows(steps, width)
    # Half a blur calms what noise is left, and keeps most of a line of one pixel.
    calm = (heights + window_mean(heights, (1, 3, 3), mask)) / 2
    peak = np.nan_to_num(-window_minimum(-calm, near, mask), neginf=0)
    trough = np.nan_to_num(window_minimum(calm, near, mask), posinf=0)
    is_bare = (peak < _OBJECT).astype(np.float32)
    squares = window_mean(is_bare * heights**2, around, mask)
    clutter = np.sqrt(squares / (window_mean(is_bare, around, mask) + 0.02))
    edge = _EDGE + _EDGE_PER_PEAK * peak + _EDGE_PER_TROUGH * trough.clip(max=_HIGHEST_TROUGH)
    return Thresholds(edge, peak - _LEAST_PEAK - _PEAK_PER_CLUTTER * clutter)


def reach(steps: np.ndarray, width: float) -> int:
    """How many pixels away `local_thresholds` can look."""
    return 1 + sum(max(window) // 2 for window in _windows(steps, width))


def _windows(steps: np.ndarray, width: float) -> list[tuple[int, ...]]:
    return [window_of_width(max(share * width, 3), steps) for share in (_NEAR, _AROUND)]
