"""Noise that is alike in neighbouring pixels, as in an enlarged, blurred or compressed image.

Pixels that are a grain apart have independent noise. So every filter for white noise still applies,
to each of the grain x grain interleaved images in turn.
"""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from fuzzymoo.filters.robust import quantile, robust_deviation

_COARSEST = 4  # Beyond this, noise can't be told from a mottled subject.
_SAMPLE = 12_000
_SETTLED = 0.78  # The detail at the grain, over that at twice the grain. Tuned, like those below.
# The detail at gentle slopes over that everywhere. Noise has 1, and a brain's folds up to 0.9. So
# more is asked of a coarse grain, and more again in a volume.
_INDEPENDENT = (0.86, 0.9, 0.94)
_LEAST_NOISE = 0.015  # Of the range.


def measure_grain(pixels: np.ndarray, mask: np.ndarray | None, insist: bool = False) -> int:
    """The least distance at which pixels have independent noise; 1 unless there is evidence.

    The diagonal detail of four pixels grows with their distance until their noise is independent,
    and then settles. A picture's own detail keeps growing, or is strong only where the slopes
    are, whereas in noise the two are independent.
    """
    depth, height, width, n_channels = pixels.shape
    reach = 2 * _COARSEST
    if min(height, width) < 4 * reach:
        return 1
    limits = (depth, height - reach, width - reach)
    z, y, x = np.random.default_rng(0).integers(limits, size=(_SAMPLE, 3)).T
    first = (z * height + y) * width + x
    rows = pixels.reshape(-1, n_channels)
    weights = np.full(n_channels, 1 / n_channels, np.float32)

    @functools.cache
    def detail(lag: int) -> tuple[float, float]:
        """The deviation of the diagonal detail where the slopes are gentlest, and everywhere."""
        corners = first + lag * np.array([[0], [1], [width], [width + 1]])
        if mask is not None:
            corners = corners[:, mask.take(corners).all(axis=0)]
        a, b, c, d = rows.take(corners, axis=0) @ weights
        diagonals = (a - b - c + d) / 2
        slopes = np.hypot(a + b - c - d, a - b + c - d)
        if lag > 1:  # A plain border says nothing. At a lag of 1 these may be repeated pixels.
            diagonals = diagonals[slopes > 0]
            slopes = slopes[slopes > 0]
        if len(slopes) < max(200, len(a) / 4):
            return 0.0, 0.0
        gentle = quantile(slopes, 0.3)
        # Noise puts that quantile at 1.7 deviations. Edges and impulses put it higher.
        overall = max(robust_deviation(diagonals), gentle / 2)
        # A chequered pattern puts it lower.
        return min(robust_deviation(diagonals[slopes <= gentle]), gentle), overall

    for grain in range(1, _COARSEST + 1):
        calm, overall = detail(grain)
        if calm > _SETTLED * detail(2 * grain)[0]:
            if insist:
                return max(grain, 2)
            needed = _INDEPENDENT[(grain > 2) + (depth > 1)]
            return grain if calm > max(needed * overall, _LEAST_NOISE) else 1
    return _COARSEST if insist else 1


def interleaved(
    function: Callable[..., tuple[np.ndarray, ...]], grain: int, *images: np.ndarray | None
) -> tuple[np.ndarray, ...]:
    """`function(*images)`, run apart on each set of pixels that are `grain` rows and columns apart.

    The images and the results start with the axes (z, y, x). The first image is not None.
    """
    if grain == 1:
        return function(*images)
    shape = np.shape(images[0])[:3]  # type: ignore[arg-type]
    results: list[np.ndarray] = []
    for row, column in itertools.product(range(min(grain, shape[1])), range(min(grain, shape[2]))):
        phase = np.s_[:, row::grain, column::grain]
        parts = function(*(None if image is None else image[phase] for image in images))
        results = results or [np.empty(shape + part.shape[3:], part.dtype) for part in parts]
        for result, part in zip(results, parts, strict=True):
            result[phase] = part
    return tuple(results)


def grain_window(grain: int) -> tuple[int, int, int]:
    """The smallest window that holds a pixel of each interleaved image."""
    return 1, grain | 1, grain | 1
