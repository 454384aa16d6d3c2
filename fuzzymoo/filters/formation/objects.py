"""Objects of unequal strength on a ground, brought to one level.

One threshold draws a strong object too wide and loses a faint one. Here an object's edge follows
its own strength, and an object must stand clear of the clutter that surrounds it.
"""

import numpy as np

from fuzzymoo.filters.spacing import window_of_width
from fuzzymoo.filters.windows import window_mean, window_minimum

# All tuned on the pages and the nuclei. Heights are 0 on the ground, and 1 on a typical object.
_NEAR = 0.7  # A window, in object widths.
_AROUND = 12.0  # Likewise.
_EDGE = 0.15
_EDGE_PER_PEAK = 0.25
_EDGE_PER_TROUGH = 0.38
_HIGHEST_TROUGH = 0.3  # A higher one is the inside of a wide object, not a gap between strokes.
_PEAK_PER_CLUTTER = 2.5
# The blur rises from none to this share between these widths.
_BLUR = 0.75
_THIN = 4
_THICK = 6
# By whether it is writing: a faint cell is a cell, but faint ink often shows through from behind.
_LEAST_PEAK = {False: 0.22, True: 0.35}
_OBJECT = {False: 0.33, True: 0.6}  # Near a peak this high, the ground is not bare.


def levelled(
    denoised: np.ndarray,
    noisy: np.ndarray,
    mask: np.ndarray | None,
    steps: np.ndarray,
    width: float,
    is_writing: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Both sets of heights (z, y, x, 1), shifted so that objects are above 1/2 and the rest below.

    The objects are about `width` pixels wide.
    """
    near, around = _windows(steps, width)

    def blurred(heights: np.ndarray, share: float) -> np.ndarray:
        return heights + share * (window_mean(heights, (1, 3, 3), mask) - heights)

    # Half a blur calms what noise is left, and keeps most of a line of one pixel.
    calm = blurred(denoised, 0.5)
    peak = np.maximum(-window_minimum(-calm, near, mask), 0)
    trough = np.minimum(window_minimum(calm, near, mask), _HIGHEST_TROUGH)
    edge = _EDGE + _EDGE_PER_PEAK * peak + _EDGE_PER_TROUGH * trough

    is_bare = (peak < _OBJECT[is_writing]).astype(np.float32)
    squares = window_mean(is_bare * denoised**2, around, mask)
    clutter = np.sqrt(squares / (window_mean(is_bare, around, mask) + 0.02))
    clearance = peak - _LEAST_PEAK[is_writing] - _PEAK_PER_CLUTTER * clutter

    blur = float(np.interp(width, [_THIN, _THICK], [0, _BLUR]))
    return (
        0.5 + np.minimum(blurred(denoised, blur) - edge, clearance),
        0.5 + np.minimum(blurred(noisy, blur) - edge, clearance),
    )


def reach(steps: np.ndarray, width: float) -> int:
    """How many pixels away `levelled` can look."""
    return 1 + sum(max(window) // 2 for window in _windows(steps, width))


def _windows(steps: np.ndarray, width: float) -> list[tuple[int, ...]]:
    return [window_of_width(max(share * width, 3), steps) for share in (_NEAR, _AROUND)]
