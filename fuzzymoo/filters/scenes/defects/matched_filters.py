"""Spots and lines that stand out from a weave: matched filters, scored against the cloth itself."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from fuzzymoo.filters.scenes.defects.cloth import plane_kinds
from fuzzymoo.filters.scenes.images import MAD_TO_DEVIATION, blurred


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
_TILE = 256  # Focus and weave drift along a strip, so each tile is its own yardstick.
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

_RINGING = 10  # Of a whitening filter, at the edge of what is usable.
_PAST_THE_STOP = 0.15
_LEAKAGE_REACH = 16

_FRINGE = 0.7  # A flaw extends as far as its strength stays above this.
_LINE_LEAD = 1.15  # A line stands out this much more in long windows than in round ones.
_BOLD = 2.0  # At this strength the smallest window shows a flaw's outline through the noise.
_PEAK_REACH = 41
# Of the nearest peak: where a piece ends, and what it must rise to.
_SKIRT = 0.3
_SUMMIT = 0.7
_NEARLY = 0.85  # The strength that a further piece of a flaw needs.


class FlawEvidence(NamedTuple):
    """Maps of z-scores, each over the score at which it is significant."""

    spots: np.ndarray
    """The strongest response to a round window."""
    lines: np.ndarray
    """The strongest response to a dash or a line, in any direction."""
    fine: np.ndarray
    """The response to the smallest round window, which outlines a spot."""
    dashes: np.ndarray
    """The strongest response to a dash, which outlines a faint line."""


def weigh_evidence(planes: np.ndarray, usable: np.ndarray) -> tuple[FlawEvidence, FlawEvidence]:
    """Score every pixel against the cloth around it.

    Parameters
    ----------
    planes : ndarray of shape (planes, rows, columns)
        From `Cloth.flattened`.
    usable : ndarray of bool

    Returns
    -------
    colour, weave : FlawEvidence
        Of a change in lightness or hue; and of one in the weave's contrast or its rhythm.
    """
    # Cutting the weave off sharply would ring like a flaw.
    taper = ndimage.gaussian_filter(usable.astype(np.float32), 2, mode="constant")
    depth = ndimage.distance_transform_cdt(np.pad(usable, 1))[1:-1, 1:-1]
    interior = depth > _RINGING
    planes = planes * (np.clip(2 * taper - 1, 0, 1) * usable)
    planes[-1] *= depth > _RINGING // 2  # The weave's contrast is mismeasured at an edge.
    padded = np.pad(planes, [(0, 0), *_AROUND])
    rim = np.exp(-depth / _LEAKAGE_REACH, dtype=np.float32)
    # More pixels give chance more tries, and heavy tails make that twice as bad as it should be.
    tries = 4 * math.log(max(np.count_nonzero(usable) / _TILE**2, 1))
    maps = np.zeros((2, len(FlawEvidence._fields), *usable.shape), np.float32)
    for span in _tiles(usable.shape):
        if np.count_nonzero(usable[span]) < _FEWEST_SAMPLES:
            continue
        tiles = padded[:, *map(_with_context, span)]
        for kind, spectrum, stop in _spectra(tiles, usable[span], interior[span]):
            counted = (interior if kind == "rhythm" else usable)[span]
            scores = _scores(kind, spectrum, stop, counted, rim[span])
            scores /= math.sqrt(_LIMITS[kind].significant ** 2 + tries)
            best = maps[int(kind in ("weave", "rhythm"))][:, span[0], span[1]]
            np.maximum(best, scores * counted, out=best)
    return FlawEvidence(*maps[0]), FlawEvidence(*maps[1])


def _tiles(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    cuts = (np.linspace(0, n, max(round(n / _TILE), 1) + 1).astype(int) for n in shape)
    return itertools.product(*([slice(*ends) for ends in itertools.pairwise(c)] for c in cuts))


def _with_context(span: slice) -> slice:
    return slice(span.start, span.stop + 2 * _CONTEXT)


def _core(shape: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(_CONTEXT, _CONTEXT + n) for n in shape)


def _transform_shape(core: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(fft.next_fast_len(n + 2 * _CONTEXT, real=True) for n in core)


def _spectra(
    tiles: np.ndarray, usable: np.ndarray, interior: np.ndarray
) -> Iterator[tuple[str, np.ndarray, np.ndarray | float]]:
    """Each plane's transform and the filter that stops its weave; and so for breaks in rhythm."""
    core = _core(usable.shape)
    shape = _transform_shape(usable.shape)
    for tile, kind in zip(tiles, plane_kinds(tiles), strict=True):
        if not tile.any():
            continue
        spectrum = fft.rfft2(tile, shape)
        power = None if kind == "weave" else _welch_power(tile[core], usable)
        if power is None:
            yield kind, spectrum, 1.0
            continue
        slowest = np.median(power[:4, :4].ravel()[1:])
        yield kind, spectrum, _transfer(np.sqrt(np.minimum(slowest / power, 1)), shape)
        if kind == "lightness" and np.count_nonzero(interior) > _TILE * _SPECTRUM:
            # What the rest of the weave doesn't predict: a missing pick shifts it, at one level.
            floor = 3 * np.median(power)
            whitening = _transfer(np.sqrt(floor / (power + floor)), shape)
            surprise = np.abs(fft.irfft2(spectrum * whitening, shape)[core])
            surprise = (surprise - surprise[interior].mean()) * interior
            for axis in (0, 1):  # A seam between sensors, or a late line, breaks a whole row too.
                counts = np.maximum(interior.sum(axis, keepdims=True), 1)
                surprise -= interior * surprise.sum(axis, keepdims=True) / counts
            yield "rhythm", fft.rfft2(np.pad(surprise.astype(np.float32), _AROUND), shape), 1.0


def _scores(
    kind: str, spectrum: np.ndarray, stop: np.ndarray | float, usable: np.ndarray, rim: np.ndarray
) -> np.ndarray:
    """One tile's `FlawEvidence`, as robust z-scores. `rim` falls from 1 at an edge."""
    shape = _transform_shape(usable.shape)
    limits = _LIMITS[kind]
    step = (usable.sum() // _ENOUGH_SAMPLES) | 1  # An odd one falls out of step with the rows.
    samples = np.argwhere(usable)[::step]
    stopped = spectrum * stop
    variances = np.abs(spectrum).ravel() ** 2 * (2 / math.prod(shape) / usable.size)

    def strongest(windows: np.ndarray) -> np.ndarray:
        responses = fft.irfft2(stopped * windows, shape)[:, *_core(usable.shape)]
        sampled = responses[:, *samples.T]
        middle = np.median(sampled, axis=1, keepdims=True)
        deviation = MAD_TO_DEVIATION * np.median(np.abs(sampled - middle), axis=1)
        responses -= middle[..., None]
        # At an edge the weave is cut, so some of it gets past the stop, and some past the window.
        passed = np.sqrt(np.square(windows).reshape(len(windows), -1) @ variances)
        leakage = _PAST_THE_STOP * passed + limits.past_the_window * np.sqrt(variances.sum())
        deviation = np.maximum(deviation, limits.least_deviation)
        responses /= np.maximum(deviation[:, None, None], leakage[:, None, None] * rim)
        return (responses if kind == "rhythm" else np.abs(responses)).max(axis=0)

    spots, dashes, lines = _windows(shape)
    lined = strongest(lines)
    if kind == "rhythm":  # Single threads stray all the time, so only a long break counts.
        nothing = np.zeros_like(lined)
        return np.array(FlawEvidence(spots=nothing, lines=lined, fine=nothing, dashes=lined))
    fine = strongest(spots[:1])
    dashed = strongest(dashes)
    spotted = np.maximum(_FINE_DISCOUNT * fine, strongest(spots[1:]))
    return np.array(FlawEvidence(spotted, np.maximum(dashed, lined), fine, dashed))


def _welch_power(tile: np.ndarray, usable: np.ndarray) -> np.ndarray | None:
    """The weave's power spectrum, as a median over windows so that a flaw is no part of it."""
    if min(tile.shape) < _SPECTRUM:
        return None
    half = _SPECTRUM // 2
    patches, whole = (
        sliding_window_view(each, (_SPECTRUM, _SPECTRUM))[::half, ::half] for each in (tile, usable)
    )
    patches = patches[whole.all(axis=(2, 3))]
    if not len(patches):
        return None
    taper = np.hanning(_SPECTRUM + 2)[1:-1].astype(np.float32)
    return np.median(np.abs(fft.rfft2(patches * np.outer(taper, taper))) ** 2, axis=0) + 1e-12


def _transfer(gain: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A gain at the frequencies of `_welch_power`, at those of a larger transform."""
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


def outline_flaws(evidence: FlawEvidence, least: float = 1.0) -> np.ndarray:
    """Each flaw's contrast as a fraction of its own peak, so that faint and bold are cut alike.

    Parameters
    ----------
    evidence : FlawEvidence
    least : float, default 1.0
        The strength that a flaw must reach somewhere.

    Returns
    -------
    ndarray of shape (rows, columns)
        From 0 to 1, and 0 away from any flaw.
    """
    strength = np.maximum(evidence.spots, evidence.lines)
    contrast = np.zeros_like(strength)
    zones, _ = ndimage.label(strength > _FRINGE * least)
    boxes = ndimage.find_objects(zones)
    for zone in np.unique(zones[strength >= least]):
        box = boxes[zone - 1]
        within = zones[box] == zone
        spots, lines, fine, dashes = (each[box] * within for each in evidence)
        if lines.max() > _LINE_LEAD * spots.max() and fine.max() < _BOLD * least:
            shape = dashes
        else:
            shape = fine if fine.max() > _SUMMIT * spots.max() else blurred(fine, 2)
        peaks = np.maximum(ndimage.maximum_filter(shape, _PEAK_REACH), 0.5 * shape.max())
        relative = shape / np.maximum(peaks, 1e-9)
        pieces, _ = ndimage.label(relative > _SKIRT)
        kept = np.unique(pieces[(relative > _SUMMIT) & (strength[box] >= _NEARLY * least)])
        np.maximum(contrast[box], relative * np.isin(pieces, kept), out=contrast[box])
    return contrast
