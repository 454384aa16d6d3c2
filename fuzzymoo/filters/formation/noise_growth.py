"""Noise that grows with the level, as photon noise and speckle do, and the scale that evens it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

_MOST_BLOCKS = 3000
_FEWEST_BLOCKS = 6  # In one band of brightness.
_BANDS = 8
# By a block's side. Derived: 97% of the blocks of white noise have a lower F ratio.
_WHITE = {8: 2.2, 4: 4.2}
_TYPICAL_WHITE = 1.25  # Tuned. The median of that ratio is under 1 in noise, and higher in print.
_LEAST_WHITE_SHARE = 0.35  # Tuned.
_DIAGONAL = 0.85  # Tuned. Speckle has 1, and the strokes of noisy text up to 0.7.
_LEAST_GROWTH = 1.9  # Clipping at black calms Gaussian noise by 1.7, and Rician noise is 1.5.
_POWERS = (0.5, 0.75, 1.0)  # From photon noise to speckle.


class NoiseGrowth(NamedTuple):
    """At the level u, the noise's deviation is `deviation` * max(w, 1) ** `power`.

    Here w = 1 + (u - `darkest`) / `scale`. All are in fractions of the image's range.
    """

    power: float
    darkest: float
    scale: float
    deviation: float

    def stabilise(self, levels: np.ndarray) -> np.ndarray:
        """The Box-Cox scale on which the noise is even. It keeps 0 and 1 where they are."""
        low, high = self._ends()
        return (self._box_cox(levels) - low) / (high - low)

    def restore(self, stabilised: np.ndarray) -> np.ndarray:
        """The inverse of `stabilise`."""
        low, high = self._ends()
        values = low + stabilised * (high - low)
        exponent = 1 - self.power
        above = np.maximum(values, 0)
        ratios = (1 + exponent * above) ** (1 / exponent) if exponent else np.exp(above)
        return self.darkest + self.scale * (ratios - 1 + np.minimum(values, 0))

    def slope(self, levels: np.ndarray) -> np.ndarray:
        """The derivative of `stabilise`."""
        ratios = np.maximum(1 + (levels - self.darkest) / self.scale, 1)
        return ratios**-self.power * (self.even_deviation / self.deviation)

    @property
    def even_deviation(self) -> float:
        """The noise's deviation after `stabilise`."""
        low, high = self._ends()
        return self.deviation / (self.scale * (high - low))

    def _box_cox(self, levels: np.ndarray) -> np.ndarray:
        excess = (levels - self.darkest) / self.scale
        ratios = 1 + np.maximum(excess, 0)
        exponent = 1 - self.power
        bent = (ratios**exponent - 1) / exponent if exponent else np.log(ratios)
        return bent + np.minimum(excess, 0)

    def _ends(self) -> list[float]:
        return self._box_cox(np.array([0.0, 1.0])).tolist()


def by_channel(
    function: Callable[[NoiseGrowth, np.ndarray], np.ndarray],
    laws: Sequence[NoiseGrowth],
    values: np.ndarray,
) -> np.ndarray:
    """`function(law, channel)` along the last axis; with no laws, the values as they are."""
    if not laws:
        return values
    return np.stack([function(law, values[..., k]) for k, law in enumerate(laws)], axis=-1)


def measure_growth(
    values: np.ndarray, mask: np.ndarray | None, zero: float, insist: bool = False
) -> NoiseGrowth | None:
    """The law of one channel's noise, or None if it is even. `zero` is where the image's 0 lies."""
    # Only small blocks fit between the edges of a finely divided image.
    found = _white_blocks(values, mask, 8, insist) or _white_blocks(values, mask, 4, insist)
    if found is None:
        return None
    blocks, variances, is_white = found
    means = blocks.mean(axis=(1, 2))
    bands = _bands(means, is_white)
    if len(bands) < 2:
        return None
    levels = np.array([means[band].mean() for band in bands], float)
    deviations = np.sqrt([np.median(variances[band]) for band in bands], dtype=float)
    grows = deviations[-1] > _LEAST_GROWTH * deviations[0] and deviations[-1] > 0.01
    brightest = blocks[bands[-1]]
    is_evident = grows and not (_is_impulsive(brightest) or _are_edges(brightest))
    if not (insist or is_evident or _is_sparse_counts(blocks)):
        return None
    return _fit_law(levels, deviations, np.sqrt([len(band) for band in bands]), zero)


def _white_blocks(
    values: np.ndarray, mask: np.ndarray | None, side: int, insist: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Blocks, their noise's variances, and which hold only white noise; None if too few do.

    In white noise, the 2 x 2 cells of a block differ as much as the pixels within them predict.
    """
    blocks = _blocks(values, mask, side)
    corners = np.array([blocks[:, y::2, x::2] for y in (0, 1) for x in (0, 1)])
    corners = corners.reshape(4, len(blocks), side**2 // 4)
    cells = corners.mean(axis=0)
    variances = corners.var(axis=0, ddof=1).mean(axis=1)
    between = 4 * cells.var(axis=1, ddof=1)
    is_white = between < _WHITE[side] * variances
    if is_white.sum() < 2 * _FEWEST_BLOCKS:
        return None
    is_common = is_white.sum() > _LEAST_WHITE_SHARE * np.count_nonzero(variances)
    is_noise = np.median(between[is_white] / variances[is_white]) < _TYPICAL_WHITE
    return (blocks, variances, is_white) if insist or (is_common and is_noise) else None


def _blocks(values: np.ndarray, mask: np.ndarray | None, side: int) -> np.ndarray:
    """A sample of the squares that lie wholly inside the mask."""
    if min(values.shape[1:]) < side:
        return np.zeros((0, side, side))

    def squares(image: np.ndarray) -> np.ndarray:
        windows = np.lib.stride_tricks.sliding_window_view(image, (side, side), axis=(1, 2))
        # In a small image they overlap, so that a narrow region still holds some.
        step = side if values.size > _MOST_BLOCKS * side**2 / 4 else side // 2
        return windows[:, ::step, ::step]

    every = squares(values)
    whole = np.ones(every.shape[:3], bool) if mask is None else squares(mask).all(axis=(3, 4))
    places = np.argwhere(whole)
    return every[tuple(places[:: len(places) // _MOST_BLOCKS + 1].T)]


def _bands(means: np.ndarray, is_white: np.ndarray) -> list[np.ndarray]:
    """The white blocks, grouped by the square root of their level, from dark to bright."""
    white = np.flatnonzero(is_white)
    roots = np.sqrt(means[white] - min(means.min(), 0))
    darkest, brightest = np.quantile(roots, [0.005, 0.995])
    edges = np.linspace(darkest, brightest, _BANDS + 1)[1:-1]
    numbers = np.digitize(roots, edges)
    return [white[numbers == n] for n in np.flatnonzero(np.bincount(numbers) >= _FEWEST_BLOCKS)]


def _is_sparse_counts(blocks: np.ndarray) -> bool:
    """Whether the image is one level of few photons, by Poisson's share of empty pixels."""
    lit = blocks[blocks > 0]
    if not 0 < len(lit) < 0.9 * blocks.size or lit.max() < 1.5 * lit.min():
        return False
    if blocks.mean(axis=(1, 2)).var() > 3 * blocks.var() / blocks[0].size:  # It has several levels.
        return False
    expected = -np.expm1(-blocks.mean() / lit.min())
    return bool(abs(len(lit) / blocks.size / expected - 1) < 0.03)


def _is_impulsive(blocks: np.ndarray) -> bool:
    """Whether a few pixels make all the variance, or more are black than photon counts allow."""
    offsets = blocks - blocks.mean(axis=(1, 2), keepdims=True)
    variance = np.mean(offsets**2)
    has_tails = np.median(abs(np.diff(blocks))) < 0.3 * np.sqrt(2 * variance)
    return bool(
        has_tails or np.mean(blocks <= 0) > 2 * np.exp(-(blocks.mean() ** 2) / variance) + 0.01
    )


def _are_edges(blocks: np.ndarray) -> bool:
    """Whether small blocks lack the diagonal detail of noise. One alone can't show a thin line."""
    diagonals = np.diff(np.diff(blocks, axis=1), axis=2) / 2
    variance = blocks.var(axis=(1, 2), ddof=1).mean()
    return blocks.shape[1] < max(_WHITE) and bool(np.mean(diagonals**2) < _DIAGONAL * variance)


def _fit_law(
    levels: np.ndarray, deviations: np.ndarray, weights: np.ndarray, zero: float
) -> NoiseGrowth:
    """Least squares on the logarithms. Two levels suit many laws, so one through `zero` wins."""
    through_zero = max(levels[0] - zero, 1e-4)
    stretches = np.geomspace(1 / 256, 16, 49)
    ratios = 1 + (levels - levels[0]) / (through_zero * stretches[:, None])
    gaps = np.log(deviations) - np.multiply.outer(_POWERS, np.log(ratios))
    offsets = np.average(gaps, axis=-1, weights=weights)
    misfits = np.average((gaps - offsets[..., None]) ** 2, axis=-1, weights=weights)
    misfits += 0.002 * abs(np.log(stretches))
    power, stretch = np.unravel_index(misfits.argmin(), misfits.shape)
    scale = float(through_zero * stretches[stretch])
    deviation = float(np.exp(offsets[power, stretch]))
    return NoiseGrowth(_POWERS[power], float(levels[0]), scale, deviation)
