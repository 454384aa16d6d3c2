"""From an image's own units to fractions of its range, so that its units change nothing."""

from typing import NamedTuple

import numpy as np

from fuzzymoo.compute.threads import for_each_slice
from fuzzymoo.filters.formation import specks
from fuzzymoo.filters.formation.bands import MOST_COMPONENTS, Components, fit_components
from fuzzymoo.filters.robust import thinned
from fuzzymoo.filters.spikes import range_without_outliers
from fuzzymoo.filters.windows import inside_mask

GRID = 255 * 4096
"""Scaled pixels are rounded to this, so that their original type can't matter."""

_BLOCK_VALUES = 2**16  # So many stay in the cache, in double precision.
_ALIKE_UNITS = 4.0  # Three channels are one colour if their peaks are within this ratio. Tuned.
_ALIKE_SPANS = 8.0  # And their ranges within this one.


class Scale(NamedTuple):
    components: Components | None
    """For an image of many bands. They then stand in for its channels."""
    low: np.ndarray
    span: np.ndarray
    """With `low`, the range: one for all the channels, or one for each."""
    has_specks: bool

    def to_fractions(self, colours: np.ndarray) -> np.ndarray:
        """(..., channels) in the image's units, on this scale."""
        fractions = (self._channels(colours, None) - self.low) / self.span
        return specks.draw_in(fractions) if self.has_specks else fractions

    def to_colours(self, fractions: np.ndarray) -> np.ndarray:
        """The inverse of `to_fractions`."""
        channels = (specks.let_out(fractions) if self.has_specks else fractions) * self.span
        channels += self.low
        if self.components is None:
            return channels
        return self.components.mean + channels @ self.components.back

    def brightness(self, colours: np.ndarray) -> np.ndarray:
        """The sum over the bands of (n, bands), with each band counting alike in any unit."""
        if self.components is None:
            return self.to_fractions(colours).sum(axis=1)
        spreads = np.linalg.norm(self.components.back, axis=0)
        return (colours - self.components.mean) @ (1 / np.where(spreads > 0, spreads, np.inf))

    def pixels(self, values: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        """A whole image on this scale, as float32, with 0 outside the mask."""
        channels = self._channels(values, mask)
        rows = channels.reshape(-1, channels.shape[-1])
        outside = None if mask is None else ~mask.reshape(-1, 1)
        pixels = np.empty(rows.shape, np.float32)

        def convert(part: slice) -> None:
            scaled = np.subtract(rows[part], self.low, dtype=float)
            if outside is not None:
                np.copyto(scaled, 0, where=outside[part])
            scaled *= GRID / self.span
            fractions = np.rint(scaled, out=scaled).astype(np.float32) / np.float32(GRID)
            pixels[part] = specks.draw_in(fractions) if self.has_specks else fractions

        for_each_slice(convert, len(rows), _BLOCK_VALUES // rows.shape[1])
        return pixels.reshape(channels.shape)

    def has_lone_outliers(self, values: np.ndarray, mask: np.ndarray | None) -> bool:
        """Whether single pixels lie far beyond all the others."""
        parts = np.split(self._channels(values, mask), len(self.low), axis=-1)
        return any(range_without_outliers(part, mask)[2] for part in parts)

    def _channels(self, values: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
        return values if self.components is None else self.components.project(values, mask)


def measure_scale(
    values: np.ndarray, mask: np.ndarray | None, gain: specks.Gain | None, outliers: str
) -> Scale:
    """The scale of a (z, y, x, channels) image. `outliers` is "auto", "on" or "off"."""
    components = None
    if values.shape[-1] > MOST_COMPONENTS:
        components = fit_components(values, mask)
        values = components.project(values, mask)
    is_shared = components is None and _is_one_unit(values, mask)
    parts = [values] if is_shared else np.split(values, values.shape[-1], axis=-1)
    lows, highs, has_specks = np.array([_range(part, mask, gain, outliers) for part in parts]).T
    spans = highs - lows
    if components is not None:  # Their noise is already even, and must stay so.
        spans[:] = spans.max()
    return Scale(components, lows, np.where(spans > 0, spans, 1), bool(has_specks.any()))


def _range(
    values: np.ndarray, mask: np.ndarray | None, gain: specks.Gain | None, outliers: str
) -> tuple[float, float, bool]:
    """The lowest and highest value, and whether specks are left out of that."""
    if outliers == "off":
        inside = inside_mask(values, mask)
        return float(inside.min()), float(inside.max()), False
    low, high, _ = range_without_outliers(values, mask)
    rest = specks.range_without_specks(values, mask, gain, insist=outliers == "on")
    if rest is None or (rest[0] <= low and high <= rest[1]):
        return low, high, False
    return *rest, True


def _is_one_unit(values: np.ndarray, mask: np.ndarray | None) -> bool:
    """Whether the channels are grey or one colour, so that their ranges belong together."""
    if values.shape[-1] == 1 or (values.shape[-1] == 3 and values.dtype == np.uint8):
        return True
    rows = inside_mask(values, mask)
    sample = thinned(rows, 20_000).astype(float)
    varying = sample[:, np.ptp(sample, axis=0) > 0]
    if varying.shape[1] != 3:
        return False
    lows, highs = np.quantile(varying, [0.001, 0.999], axis=0)
    peaks = highs - lows.min()
    spans = highs - lows
    return bool(
        peaks.max() < _ALIKE_UNITS * peaks.min() and spans.max() < _ALIKE_SPANS * spans.min()
    )
