"""Noise that is alike in neighbouring pixels, as in an enlarged, blurred or compressed image.

Pixels that are a grain apart have independent noise. So every filter for white noise still applies,
to each of the grain x grain interleaved images in turn.
"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fuzzymoo.filters.robust import quantile, robust_deviation

_GRAINS = (1, 2, 3, 4, 6, 8, 12)
_FINE = 4  # Beyond this, noise alone can't be told from a mottled subject.
_FEWEST_GRAINS = 24  # Along a side, for a coarser grain to be measured.
_SAMPLE = 12_000
_ZONES = 5  # Along each side.
# All tuned on enlarged and blurred phantoms, against photographs, brains and cloth.
_SETTLED = 0.78  # The detail at the grain, over that at twice the grain.
# The detail at gentle slopes over that everywhere. Noise has 1, and a brain's folds up to 0.9. So
# more is asked of a coarser grain, and more again in a volume.
_INDEPENDENT = (0.86, 0.9, 0.94)
_NEARLY_INDEPENDENT = 0.8
_EVEN = 0.75
_SUBJECT = 1.6  # The image's deviation over the detail's. A texture alone has about 1.
_WHITE = (0.9, 0.5)  # The most detail between adjacent pixels, over that at a grain of 2, or more.
_LEAST_SMALL_DETAIL = 0.2  # Noise has 0.39 at that quantile, and the straight edges of a pattern 0.
_LEAST_NOISE = 0.015  # Of the range.


class _Detail(NamedTuple):
    """The diagonal detail of four pixels at the corners of a square."""

    calm: float
    """Its deviation where the slopes are gentlest."""
    overall: float
    sizes: np.ndarray
    zones: np.ndarray
    """The part of the image that each of the `sizes` is from."""

    @property
    def evenness(self) -> float:
        """Its strength in the quietest parts of the image, over that in the typical ones."""
        counts = np.bincount(self.zones)
        sums = np.bincount(self.zones, self.sizes.clip(max=3 * self.overall))
        strengths = sums[counts > 0] / counts[counts > 0]
        return quantile(strengths, 0.1) / (quantile(strengths, 0.7) or np.inf)


def measure_grain(pixels: np.ndarray, mask: np.ndarray | None, insist: bool = False) -> int:
    """The least distance at which pixels have independent noise; 1 unless there is evidence.

    The diagonal detail of four pixels grows with their distance until their noise is independent,
    and then settles. A picture's own detail keeps growing, or is strong only where the slopes
    are. Noise is independent of the slopes, and lies evenly over the subject.
    """
    depth, height, width, n_channels = pixels.shape
    side = min(height, width)
    if side < 8 * _FINE:
        return 1
    coarsest = _FINE if depth > 1 else max(_FINE, side / _FEWEST_GRAINS)
    grains = [each for each in _GRAINS if each <= coarsest]
    limits = (depth, height - 2 * grains[-1], width - 2 * grains[-1])
    n_squares = min(_SAMPLE, 2 * math.prod(limits))
    places = np.random.default_rng(0).choice(math.prod(limits), n_squares)
    z, y, x = np.unravel_index(places, limits)
    first = (z * height + y) * width + x
    zones = y * _ZONES // limits[1] * _ZONES + x * _ZONES // limits[2]
    grey = pixels.reshape(-1, n_channels).dot(np.full(n_channels, 1 / n_channels, np.float32))

    @functools.cache
    def detail(lag: int) -> _Detail:
        corners = first + lag * np.array([[0], [1], [width], [width + 1]])
        a, b, c, d = grey.take(corners)
        slopes = np.square(a + b - c - d) + np.square(a - b + c - d)
        usable = np.ones(n_squares, bool) if mask is None else mask.take(corners).all(axis=0)
        fewest = max(200, np.count_nonzero(usable) / 4)
        if lag > 1:  # A plain border says nothing. At a lag of 1 these may be repeated pixels.
            usable &= slopes > 0
        sizes = abs(a - b - c + d)[usable] / 2
        if len(sizes) < fewest:
            return _Detail(0.0, 0.0, sizes, zones[usable])
        slopes = np.sqrt(slopes[usable])
        gentle = quantile(slopes, 0.3)
        # Noise puts that quantile at 1.7 deviations. A chequered pattern puts it lower, and edges
        # and impulses higher.
        calm = min(robust_deviation(sizes[slopes <= gentle]), gentle)
        return _Detail(calm, max(robust_deviation(sizes), gentle / 2), sizes, zones[usable])

    settled = (each for each in grains if detail(each).calm > _SETTLED * detail(2 * each).calm)
    grain = next(settled, None)
    if insist:
        return max(grain or _FINE, 2)
    if grain is None or grain == 1 or detail(grain).calm < _LEAST_NOISE:
        return 1
    found = detail(grain)
    finest = robust_deviation(detail(1).sizes) if detail(1).overall else 0.0
    is_white = finest > _WHITE[grain > 2] * found.overall
    is_pattern = quantile(found.sizes, 0.3) < _LEAST_SMALL_DETAIL * found.overall
    if is_white or is_pattern:
        return 1
    independence = found.calm / found.overall
    if grain <= _FINE and independence > _INDEPENDENT[(grain > 2) + (depth > 1)]:
        return grain
    drawn = first if mask is None else first[mask.take(first)]
    has_subject = depth == 1 and grey.take(drawn).std() > _SUBJECT * found.overall
    is_noise = has_subject and independence > _NEARLY_INDEPENDENT and found.evenness > _EVEN
    return grain if is_noise else 1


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
