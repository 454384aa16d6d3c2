"""Spots and lines that stand out from a weave: matched filters, scored against the cloth itself."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from fuzzymoo.filters.scenes.pictures import MAD_TO_DEVIATION, blurred

# Tuned on two thirds of the AITEX crops. Lengths are in pixels, and windows' are deviations.
_TILE = 256  # Focus and weave drift along a strip, so each tile is its own yardstick.
_CONTEXT = 32
_SPECTRUM = 32
_SPOTS = (1.5, 2.5, 4.0, 8.0)
_LINE_WIDTH = 1.5
_DASH, _DASH_DIRECTIONS = 6.0, 6
_LINE, _LINE_DIRECTIONS = 20.0, 16
_SIGNIFICANT = {"lightness": 6.0, "hue": 8.0, "weave": 8.5}  # z-scores, in one tile.
_LEAST_DEVIATION = {"lightness": 0.0015, "hue": 0.002, "weave": 0.015}  # For noiseless pictures.
_FRINGE = 0.7  # A flaw extends as far as its strength stays above this.
_PEAK_REACH = 41
_FEWEST_SAMPLES = 32


class Evidence(NamedTuple):
    """Maps of z-scores, each over the score at which it is significant."""

    spots: np.ndarray
    """The strongest response to a round window."""
    lines: np.ndarray
    """The strongest response to a dash or a line, in any direction."""
    fine: np.ndarray
    """The response to the smallest round window, which outlines a spot."""
    dashes: np.ndarray
    """The strongest response to a dash, which outlines a faint line."""


def weigh_evidence(planes: np.ndarray, usable: np.ndarray) -> tuple[Evidence, Evidence]:
    """Score every pixel against the cloth around it.

    Parameters
    ----------
    planes : ndarray of shape (planes, rows, columns)
        From `Cloth.flattened`.
    usable : ndarray of bool

    Returns
    -------
    colour, weave : Evidence
        Of a change in lightness or hue, and of a change in the weave's contrast.
    """
    # Cutting the weave off sharply would ring like a flaw.
    taper = ndimage.gaussian_filter(usable.astype(np.float32), 2, mode="constant")
    planes = planes * (np.clip(2 * taper - 1, 0, 1) * usable)
    kinds = ["lightness", *["hue"] * (len(planes) - 2), "weave"]
    # More pixels give chance more tries: this keeps a normal score's false alarms per image.
    tries = 2 * math.log(max(np.count_nonzero(usable) / _TILE**2, 1))
    maps = np.zeros((2, len(Evidence._fields), *usable.shape), np.float32)
    for plane, kind in zip(planes, kinds, strict=True):
        padded = np.pad(plane, _CONTEXT)
        significant = math.sqrt(_SIGNIFICANT[kind] ** 2 + 2 * tries)
        for rows, columns in _tiles(usable.shape):
            tile = padded[_with_context(rows), _with_context(columns)]
            scores = _tile_scores(tile, usable[rows, columns], kind) / significant
            best = maps[int(kind == "weave"), :, rows, columns]
            np.maximum(best, scores, out=best)
    maps *= usable
    return Evidence(*maps[0]), Evidence(*maps[1])


def _tiles(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    cuts = (np.linspace(0, n, max(round(n / _TILE), 1) + 1).astype(int) for n in shape)
    return itertools.product(*([slice(*ends) for ends in itertools.pairwise(c)] for c in cuts))


def _with_context(span: slice) -> slice:
    return slice(span.start, span.stop + 2 * _CONTEXT)


def _tile_scores(tile: np.ndarray, usable: np.ndarray, kind: str) -> np.ndarray:
    core = tuple(slice(_CONTEXT, _CONTEXT + n) for n in usable.shape)
    samples = np.argwhere(usable)[:: 1 + usable.sum() // 6000 * 2]  # An odd step misses the weave.
    if len(samples) < _FEWEST_SAMPLES or not tile.any():
        return np.zeros((len(Evidence._fields), *usable.shape), np.float32)
    shape = tuple(fft.next_fast_len(n, real=True) for n in tile.shape)
    spectrum = fft.rfft2(tile, shape)
    if kind != "weave":
        spectrum *= _weave_stop(tile[core], usable, shape)

    def strongest(windows: np.ndarray) -> np.ndarray:
        responses = fft.irfft2(spectrum * windows, shape)[:, *core]
        sampled = responses[:, *samples.T]
        middle = np.median(sampled, axis=1, keepdims=True)
        deviation = MAD_TO_DEVIATION * np.median(np.abs(sampled - middle), axis=1)
        deviation = np.maximum(deviation, _LEAST_DEVIATION[kind])
        return (np.abs(responses - middle[..., None]) / deviation[:, None, None]).max(axis=0)

    spots, dashes, lines = _windows(shape)
    fine = strongest(spots[:1])
    dashed = strongest(dashes)
    spotted = np.maximum(fine, strongest(spots[1:]))
    return np.array([spotted, np.maximum(dashed, strongest(lines)), fine, dashed])


def _weave_stop(tile: np.ndarray, usable: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | float:
    """A filter that lowers the weave's peaks to the level of the slowest variation.

    The spectrum is a median over windows (Welch's method), so a flaw doesn't hide itself.
    """
    if min(tile.shape) < _SPECTRUM:
        return 1.0
    half = _SPECTRUM // 2
    patches, whole = (
        sliding_window_view(each, (_SPECTRUM, _SPECTRUM))[::half, ::half] for each in (tile, usable)
    )
    patches = patches[whole.all(axis=(2, 3))]
    if not len(patches):
        return 1.0
    taper = np.hanning(_SPECTRUM + 2)[1:-1].astype(np.float32)
    power = np.median(np.abs(fft.rfft2(patches * np.outer(taper, taper))) ** 2, axis=0) + 1e-12
    gain = np.sqrt(np.minimum(np.median(power[:4, :4].ravel()[1:]) / power, 1))
    kernel = np.zeros(shape, np.float32)
    kernel[:_SPECTRUM, :_SPECTRUM] = fft.fftshift(fft.irfft2(gain))
    return fft.rfft2(np.roll(kernel, (-half, -half), (0, 1))).real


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


def outline_flaws(evidence: Evidence, least: float = 1.0) -> np.ndarray:
    """Each flaw's contrast as a fraction of its own peak, so that faint and bold are cut alike.

    Parameters
    ----------
    evidence : Evidence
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
        if lines.max() > 1.15 * spots.max() and fine.max() < 2 * least:
            shape = dashes
        else:
            shape = fine if fine.max() > 0.7 * spots.max() else blurred(fine, 2)
        peaks = np.maximum(ndimage.maximum_filter(shape, _PEAK_REACH), 0.5 * shape.max())
        relative = shape / np.maximum(peaks, 1e-9)
        pieces, _ = ndimage.label(relative > 0.3)
        kept = np.unique(pieces[(relative > 0.7) & (strength[box] >= 0.85 * least)])
        np.maximum(contrast[box], relative * np.isin(pieces, kept), out=contrast[box])
    return contrast
