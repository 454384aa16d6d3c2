"""Specks of any small size, far beyond the rest of an image: glints, dust and cosmic rays.

Left alone, one would set the image's range and claim a cluster. So the range is that of the rest,
and values beyond it are drawn in by a logarithm, which keeps their order and can be undone.
"""

import numpy as np

from fuzzymoo.filters.windows import window_mean

_RARE = 0.005  # The share of the pixels, at each end, that may be specks.
_STUCK = 0.03  # And this share, if they are `_FAR` ranges away with nothing between.
_FAR = 10
_FENCE = 0.75  # Of the range of the rest. Tuned: Gaussian noise passes it once in 10^10 pixels.
_STRUCTURE = 0.25  # The share of the variance that outlasts a 5 x 5 mean. White noise keeps 0.04.
_KNEE = 0.15  # A speck 100 ranges away is drawn in to one range away.


def range_without_specks(
    pixels: np.ndarray, mask: np.ndarray | None, gain: np.ndarray | None, insist: bool = False
) -> tuple[float, float] | None:
    """The lowest and highest value but for specks, or None if there are none.

    Rare, far pixels on a ground of mere noise are no specks: they are the subject.
    """
    values = pixels.ravel() if mask is None else pixels[mask].ravel()
    sample = values[:: len(values) // 50_000 | 1].astype(float)
    bottom, top = bulk_range(sample)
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
    if not insist and not has_structure(rest if gain is None else rest / gain[..., None], mask):
        return None
    return low, high


def bulk_range(sample: np.ndarray) -> tuple[float, float]:
    """The range of all but the rarest values. A stuck row is left out too, if it is very far."""
    ends = np.quantile(sample, [_RARE, 1 - _RARE])
    inner = np.quantile(sample, [_STUCK, 1 - _STUCK])
    width = inner[1] - inner[0]
    beyond = abs(sample - sample.clip(*inner))
    if width and not np.any((width < beyond) & (beyond < _FAR * width)):
        ends = np.where(abs(ends - inner) > width, inner, ends)
    return float(ends[0]), float(ends[1])


def has_structure(pixels: np.ndarray, mask: np.ndarray | None) -> bool:
    """Whether the image holds more than noise."""
    inside = np.s_[:] if mask is None else mask
    smooth = window_mean(pixels, (1, 5, 5), mask)
    before, after = (each[inside].reshape(-1, pixels.shape[-1]) for each in (pixels, smooth))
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
