"""Spots and lines that stand out from a weave: matched filters, scored against the cloth itself."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from fuzzymoo.filters.robust import MAD_TO_DEVIATION, thinned
from fuzzymoo.filters.scenes.defects.weave import power_spectrum
from fuzzymoo.filters.scenes.images import blurred


class Limits(NamedTuple):
    """What it takes to stand out in one kind of plane."""

    significant: float
    """The z-score, in an image of one tile."""
    least_deviation: float
    """For a noiseless image, which has none of its own."""
    past_the_window: float
    """The share of the plane's deviation that an edge lets through any window."""


# Tuned on two thirds of the AITEX crops, and what concerns edges on drawn gratings. Lengths are in
# pixels, and windows' are deviations.
_LIMITS = {
    "lightness": Limits(6.0, 0.0015, 0.045),
    "hue": Limits(8.0, 0.002, 0.045),
    "weave": Limits(8.5, 0.015, 0.4),
    "rhythm": Limits(6.5, 0.0002, 0.0),
}
_TILE = 256  # Focus and weave drift along a strip, so each tile is its own reference.
_CONTEXT = 32
_AROUND = ((_CONTEXT, _CONTEXT),) * 2
_SPECTRUM = 32
_FEWEST_SAMPLES = 32
_ENOUGH_SAMPLES = 3000

_SPOTS = (1.5, 2.5, 4.0, 8.0)
_LINE_WIDTH = 1.5
_DASH = 6.0
_DASH_DIRECTIONS = 6
_LINE = 20.0
_LINE_DIRECTIONS = 16
_FINE_DISCOUNT = 0.92  # The smallest window has the most tries, and the longest tails.

_RINGING = 10  # Of a whitening filter, at the edge of the mask.
_PAST_THE_STOP = 0.15
_LEAKAGE_REACH = 16

_FRINGE = 0.7  # A defect extends as far as its strength stays above this.
_LINE_LEAD = 1.15  # A line stands out this much more in long windows than in round ones.
_BOLD = 2.0  # At this strength the smallest window shows a defect's outline through the noise.
_PEAK_REACH = 41
# Of the nearest peak: where a piece ends, and what it must rise to.
_SKIRT = 0.3
_SUMMIT = 0.7
_NEARLY = 0.85  # The strength that a further piece of a defect needs.


class Responses(NamedTuple):
    """Maps of z-scores, each over the score at which it is significant."""

    spots: np.ndarray
    """The strongest response to a round window."""
    lines: np.ndarray
    """The strongest response to a dash or a line, in any direction."""
    fine: np.ndarray
    """The response to the smallest round window, which outlines a spot."""
    dashes: np.ndarray
    """The strongest response to a dash, which outlines a faint line."""

    @property
    def strength(self) -> np.ndarray:
        """The strongest response to any window."""
        return np.maximum(self.spots, self.lines)


def filter_responses(
    planes: np.ndarray, kinds: list[str], uncertainty: np.ndarray, mask: np.ndarray
) -> tuple[Responses, Responses]:
    """Score every pixel against the cloth around it.

    Parameters
    ----------
    planes : ndarray of shape (planes, rows, columns)
        From `Cloth.flattened`.
    kinds, uncertainty
        Of the planes, as in `Cloth`.
    mask : ndarray of bool

    Returns
    -------
    colour, weave : Responses
        To a change in lightness or hue; and to one in the weave's contrast or its rhythm.
    """
    # Cutting the weave off sharply would ring like a defect.
    taper = ndimage.gaussian_filter(mask.astype(np.float32), 2, mode="constant")
    depth = ndimage.distance_transform_cdt(np.pad(mask, 1))[1:-1, 1:-1]
    planes = planes * (np.clip(2 * taper - 1, 0, 1) * mask)
    planes[-1] *= depth > _RINGING // 2  # The weave's contrast is mismeasured at an edge.
    padded = np.pad(planes, [(0, 0), *_AROUND])
    is_plain = not uncertainty.any()
    # More pixels give chance more tries, and heavy tails make that twice as bad as it should be.
    tries = 4 * math.log(max(np.count_nonzero(mask) / _TILE**2, 1))
    maps = np.zeros((2, len(Responses._fields), *mask.shape), np.float32)
    for span in _tiles(mask.shape):
        if np.count_nonzero(mask[span]) < _FEWEST_SAMPLES:
            continue
        tiles = padded[:, *map(_with_context, span)]
        for tile, kind, unsure in zip(tiles, kinds, uncertainty[:, *span], strict=True):
            for signal in _signals(tile, kind, depth[span], is_plain):
                scores = _z_scores(signal, depth[span], unsure)
                scores /= math.sqrt(_LIMITS[signal.kind].significant ** 2 + tries)
                best = maps[int(signal.kind in ("weave", "rhythm"))][:, span[0], span[1]]
                np.maximum(best, scores * signal.mask, out=best)
    return Responses(*maps[0]), Responses(*maps[1])


def _tiles(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    cuts = (np.linspace(0, n, max(round(n / _TILE), 1) + 1).astype(int) for n in shape)
    return itertools.product(*([slice(*ends) for ends in itertools.pairwise(c)] for c in cuts))


def _with_context(span: slice) -> slice:
    return slice(span.start, span.stop + 2 * _CONTEXT)


def _core(shape: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(_CONTEXT, _CONTEXT + n) for n in shape)


def _transform_shape(core: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(fft.next_fast_len(n + 2 * _CONTEXT, real=True) for n in core)


class _Signal(NamedTuple):
    """One plane of one tile."""

    kind: str
    spectrum: np.ndarray
    stop: np.ndarray | float
    """The gain that stops the weave."""
    mask: np.ndarray


def _signals(tile: np.ndarray, kind: str, depth: np.ndarray, is_plain: bool) -> Iterator[_Signal]:
    """The tile, and for the lightness of plain cloth its rhythm too. `depth` is within the mask."""
    if not tile.any():
        return
    core = _core(depth.shape)
    shape = _transform_shape(depth.shape)
    mask = depth > 0
    spectrum = fft.rfft2(tile, shape)
    power = None if kind == "weave" else power_spectrum(tile[core], mask, _SPECTRUM)
    if power is None:
        yield _Signal(kind, spectrum, 1.0, mask)
        return
    slowest = np.median(power[:4, :4].ravel()[1:])
    yield _Signal(kind, spectrum, _transfer(np.sqrt(np.minimum(slowest / power, 1)), shape), mask)

    interior = depth > _RINGING
    if kind == "lightness" and is_plain and np.count_nonzero(interior) > _TILE * _SPECTRUM:
        # What the rest of the weave doesn't predict: a missing pick shifts it, at one level.
        floor = 3 * np.median(power)
        whitening = _transfer(np.sqrt(floor / (power + floor)), shape)
        errors = np.abs(fft.irfft2(spectrum * whitening, shape)[core])
        errors = (errors - errors[interior].mean()) * interior
        for axis in (0, 1):  # A seam between sensors, or a late line, breaks a whole row too.
            counts = np.maximum(interior.sum(axis, keepdims=True), 1)
            errors -= interior * errors.sum(axis, keepdims=True) / counts
        padded = np.pad(errors.astype(np.float32), _AROUND)
        yield _Signal("rhythm", fft.rfft2(padded, shape), 1.0, interior)


def _z_scores(signal: _Signal, depth: np.ndarray, uncertainty: np.ndarray) -> np.ndarray:
    """One signal's `Responses`, as robust z-scores."""
    kind, spectrum, stop, mask = signal
    shape = _transform_shape(mask.shape)
    limits = _LIMITS[kind]
    samples = thinned(np.argwhere(mask), _ENOUGH_SAMPLES)
    stopped = spectrum * stop
    variances = np.abs(spectrum).ravel() ** 2 * (2 / math.prod(shape) / mask.size)
    rim = np.exp(-depth / _LEAKAGE_REACH, dtype=np.float32)

    def strongest(windows: np.ndarray) -> np.ndarray:
        responses = fft.irfft2(stopped * windows, shape)[:, *_core(mask.shape)]
        sampled = responses[:, *samples.T]
        middle = np.median(sampled, axis=1, keepdims=True)
        responses -= middle[..., None]
        deviation = MAD_TO_DEVIATION * np.median(np.abs(sampled - middle), axis=1)
        deviation = np.maximum(deviation, limits.least_deviation)
        # At an edge the weave is cut, so some of it gets past the stop, and some past the window.
        passed = np.sqrt(np.square(windows).reshape(len(windows), -1) @ variances)
        leakage = _PAST_THE_STOP * passed + limits.past_the_window * np.sqrt(variances.sum())
        responses /= (
            np.maximum(deviation[:, None, None], leakage[:, None, None] * rim) + uncertainty
        )
        return (responses if kind == "rhythm" else np.abs(responses)).max(axis=0)

    spots, dashes, lines = _windows(shape)
    lined = strongest(lines)
    if kind == "rhythm":  # Single threads stray all the time, so only a long break counts.
        nothing = np.zeros_like(lined)
        return np.array(Responses(spots=nothing, lines=lined, fine=nothing, dashes=lined))
    fine = strongest(spots[:1])
    dashed = strongest(dashes)
    spotted = np.maximum(_FINE_DISCOUNT * fine, strongest(spots[1:]))
    return np.array(Responses(spotted, np.maximum(dashed, lined), fine, dashed))


def _transfer(gain: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A gain at the frequencies of `power_spectrum`, at those of a larger transform."""
    kernel = np.zeros(shape, np.float32)
    kernel[:_SPECTRUM, :_SPECTRUM] = fft.fftshift(fft.irfft2(gain))
    return fft.rfft2(np.roll(kernel, -(_SPECTRUM // 2), (0, 1))).real


@functools.lru_cache(maxsize=4)
def _windows(shape: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """The transfer functions of the round windows, the dashes and the lines."""
    fy = fft.fftfreq(shape[0]).astype(np.float32)[:, None]
    fx = fft.rfftfreq(shape[1]).astype(np.float32)

    def gaussian(length: float, width: float, angle: float = 0.0) -> np.ndarray:
        along = fx * math.cos(angle) + fy * math.sin(angle)
        across = fy * math.cos(angle) - fx * math.sin(angle)
        exponent = 2 * np.pi**2 * ((along * length) ** 2 + (across * width) ** 2)
        return np.exp(-exponent) * (exponent < 20)  # Subnormal numbers would slow the transform.

    def turned(length: float, count: int) -> np.ndarray:
        return np.array([gaussian(length, _LINE_WIDTH, k * np.pi / count) for k in range(count)])

    spots = np.array([gaussian(size, size) for size in _SPOTS])
    return spots, turned(_DASH, _DASH_DIRECTIONS), turned(_LINE, _LINE_DIRECTIONS)


def outline_defects(responses: Responses, threshold: float, gap: int) -> np.ndarray:
    """Each defect's contrast as a fraction of its own peak, to cut faint and bold alike.

    Parameters
    ----------
    responses : Responses
    threshold : float
        The strength that a defect must reach somewhere.
    gap : int
        Responses that are fewer pixels apart belong to one defect.

    Returns
    -------
    ndarray of shape (rows, columns)
        From 0 to 1, and 0 away from any defect.
    """
    strength = responses.strength
    contrast = np.zeros_like(strength)
    zones, _ = ndimage.label(ndimage.maximum_filter(strength > _FRINGE * threshold, gap))
    boxes = ndimage.find_objects(zones)
    for zone in np.unique(zones[strength >= threshold]):
        box = boxes[zone - 1]
        within = zones[box] == zone
        spots, lines, fine, dashes = (each[box] * within for each in responses)
        if lines.max() > _LINE_LEAD * spots.max() and fine.max() < _BOLD * threshold:
            shape = dashes
        else:
            shape = fine if fine.max() > _SUMMIT * spots.max() else blurred(fine, 2)
        peaks = np.maximum(ndimage.maximum_filter(shape, _PEAK_REACH), 0.5 * shape.max())
        relative = shape / np.maximum(peaks, 1e-9)
        pieces, _ = ndimage.label(relative > _SKIRT)
        kept = np.unique(pieces[(relative > _SUMMIT) & (strength[box] >= _NEARLY * threshold)])
        np.maximum(contrast[box], relative * np.isin(pieces, kept), out=contrast[box])
    return contrast
