"""Specks of any small size, far beyond the rest of an image: glints, dust and cosmic rays.

Left alone, one would set the image's range and claim a cluster. So the range is that of the rest,
and values beyond it are drawn in by a logarithm, which keeps their order and can be undone.
"""

from typing import Protocol

import numpy as np

from fuzzymoo.filters.robust import thinned
from fuzzymoo.filters.windows import inside_mask, window_mean

_RARE = 0.005  # The share of the pixels, at each end, that may be specks.
_STUCK = 0.03  # And this share, if they are `_FAR` ranges away with nothing between.
_FAR = 10
_FENCE = 0.75  # Of the range of the rest. Tuned: Gaussian noise passes it once in 10^10 pixels.
_STRUCTURE = 0.25  # The share of the variance that outlasts a 5 x 5 mean. White noise keeps 0.04.
_KNEE = 0.15  # A speck 100 ranges away is drawn in to one range away.


class Gain(Protocol):
    """A field, which is computed only when it is indexed."""

    def __getitem__(self, region: tuple[slice, ...], /) -> np.ndarray: ...


def range_without_specks(
    pixels: np.ndarray, mask: np.ndarray | None, gain: Gain | None, insist: bool = False
) -> tuple[float, float] | None:
    """The lowest and highest value but for specks, or None if there are none.

    Rare, far pixels on a ground of mere noise are no specks: they are the subject.
    """
    values = inside_mask(pixels, mask)
    # One channel may hold the whole subject, as it does in a picture of a fluorescent stain.
    ends = [bulk_range(channel) for channel in thinned(values, 50_000 // values.shape[1]).T]
    bottom, top = float(np.min(ends)), float(np.max(ends))
    floor = bottom - _FENCE * (top - bottom)
    ceiling = top + _FENCE * (top - bottom)
    if bottom == top or floor <= values.min() <= values.max() <= ceiling:
        return None
    kept = values[(floor <= values) & (values <= ceiling)]
    low, high = float(kept.min()), float(kept.max())
    # The tail of speckle runs on through the fence. A speck lies past a gap, or very far away.
    fence = ceiling - top
    is_low = values.min() < (floor if low > floor + fence / 4 else floor - 4 * fence)
    is_high = values.max() > (ceiling if high < ceiling - fence / 4 else ceiling + 4 * fence)
    if not (is_low or is_high or insist):
        return None
    rest = pixels.clip(bottom, top)
    if gain is not None:
        rest = rest / gain[(slice(None),)][..., None]
    return (low, high) if insist or has_structure(rest, mask) else None


def bulk_range(sample: np.ndarray) -> tuple[float, float]:
    """The range of all but the rarest values. A stuck row is left out too, if it is very far."""
    sample = np.sort(sample.astype(float))
    ranks = np.rint((len(sample) - 1) * np.array([[_RARE, 1 - _RARE], [_STUCK, 1 - _STUCK]]))
    ends, inner = sample[ranks.astype(int)]
    width = inner[1] - inner[0]
    beyond = abs(sample - sample.clip(*inner))
    if width and not np.any((width < beyond) & (beyond < _FAR * width)):
        ends = np.where(abs(ends - inner) > width, inner, ends)
    return float(ends[0]), float(ends[1])


def has_structure(pixels: np.ndarray, mask: np.ndarray | None) -> bool:
    """Whether the image holds more than noise."""
    smooth = window_mean(pixels, (1, 5, 5), mask)
    before, after = (inside_mask(each, mask) for each in (pixels, smooth))
    return bool(after.var(axis=0).sum() > _STRUCTURE * before.var(axis=0, dtype=float).sum())


def draw_in(values: np.ndarray) -> np.ndarray:
    """Values from 0 to 1 as they are, and the others logarithmically beyond those ends."""
    within = values.clip(0, 1)
    beyond = values - within
    return within + np.sign(beyond) * _KNEE * np.log1p(abs(beyond) / _KNEE)


def let_out(values: np.ndarray) -> np.ndarray:
    """The inverse of `draw_in`."""
    within = values.clip(0, 1)
    beyond = values - within
    return within + np.sign(beyond) * _KNEE * np.expm1(abs(beyond) / _KNEE)
