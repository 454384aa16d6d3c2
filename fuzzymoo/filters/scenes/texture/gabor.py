"""What a texture is like around each cell: its energy in each band of a log-Gabor filter bank."""

import functools

import numpy as np
from scipy import fft

from fuzzymoo.filters.scenes.images import block_means, blurred
from fuzzymoo.filters.scenes.shading import smooth_trend

CELL = 4  # Pixels along a cell's side.
# Tuned on two thirds of the Outex mosaics.
_FREQUENCIES = (0.36, 0.22)  # Cycles a pixel, in each octave.
_OCTAVES = 3
_DIRECTIONS = 6
_BANDWIDTH = 0.3  # The deviation of the log frequency.
_FAINTEST = 0.05  # An amplitude, in L from 0 to 100, that is added before the logarithm.
_LEAKAGE = 0.08  # So is this share of the loudest band, which leaks into the others at any edge.
_MARGIN = 8
_TURN_WEIGHT = 0.03
_COLOUR_WEIGHT = 0.003
_BY_CHANCE = 0.002  # The variance between log amplitudes that are really the same.
_DARKEST = 2.0  # Added to L, so that black has a logarithm.
_SLOPE_LAG = 6  # Cells.
_LEAST_STEP = 0.03  # In log lightness.
_SLIGHT_SHADING = 0.07  # Likewise: a deviation that is too small to tell noise from texture by.


def log_light(lightness: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The smooth change in the logarithm of the lightness, at each cell.

    Parameters
    ----------
    lightness, mask : ndarray of shape (rows, columns)

    Returns
    -------
    ndarray of shape (rows of cells, columns of cells)
    """
    return _trend(np.log(blurred(block_means(lightness, CELL), 1.5).clip(0) + _DARKEST), mask)


def _trend(cells: np.ndarray, mask: np.ndarray) -> np.ndarray:
    counted = block_means(mask, CELL) > 0.5
    return smooth_trend(cells[None], counted, _SLOPE_LAG, _LEAST_STEP)[0][0]


def texture_features(lab: np.ndarray, mask: np.ndarray, light: np.ndarray) -> np.ndarray:
    """The mean colour; then logarithms of any hue's roughness, 36 bands and 6 curvatures.

    Parameters
    ----------
    lab : ndarray of shape (planes, rows, columns)
        Lightness from 0 to 100, and any planes of hue, divided by the light.
    mask : ndarray of shape (rows, columns)
        The share of each pixel that counts.
    light : ndarray
        From `log_light`.

    Returns
    -------
    ndarray of shape (features, rows of cells, columns of cells)
    """
    colours = block_means(lab, CELL) / 10  # A step of 10 in Lab is about as plain as a factor e.
    of_hues = [block_means(np.abs(hue - blurred(hue, 2)), CELL) for hue in lab[1:]]
    of_bands = []
    of_octaves = []
    for octave in range(_OCTAVES):
        lightness = block_means(lab[0], 2**octave)
        detail = (lightness - blurred(lightness, 3)) * (block_means(mask, 2**octave) > 0)
        of_bands += _band_amplitudes(detail, CELL >> octave)
        of_octaves.append(_ridges_and_valleys(lightness, CELL >> octave))
    amplitudes = blurred(np.array(of_hues + of_bands), 0.7)
    curvatures = blurred(np.concatenate(of_octaves), 0.7)

    # Texture dims with the light. A camera's noise doesn't, so the division has made it uneven.
    unevenness = _trend(blurred(np.log(amplitudes.mean(axis=0) + 1e-6), 1.5), mask)
    noise_share = -np.mean(unevenness * light) / (np.mean(light**2) + _SLIGHT_SHADING**2)
    gain = np.exp(np.clip(noise_share, 0, 1) * light)
    amplitudes *= gain
    log_amplitudes = np.log(amplitudes + _FAINTEST + _LEAKAGE * amplitudes.max(axis=0))
    return np.concatenate([colours, log_amplitudes, np.log(curvatures * gain**2 + _FAINTEST) / 2])


def spectral_distance(gaps: np.ndarray, n_colours: int) -> np.ndarray:
    """How unlike pairs of textures are, in ways that perspective and light would not explain.

    Those turn a texture and change its contrast, but hardly move its energy between frequencies.

    Parameters
    ----------
    gaps : ndarray of shape (pairs, features)
        The differences between their mean `texture_features`.
    n_colours : int
        The number of planes in the image.

    Returns
    -------
    ndarray of shape (pairs,)
    """
    bands = _bands(gaps, n_colours)
    in_frequency = bands.mean(axis=2).var(axis=1)
    in_the_rest = np.square(bands).mean(axis=(1, 2)) - in_frequency
    in_colour = np.square(gaps[:, :n_colours]).sum(axis=1)
    return in_frequency + _TURN_WEIGHT * in_the_rest + _COLOUR_WEIGHT * in_colour + _BY_CHANCE


def anisotropy(means: np.ndarray, n_colours: int) -> np.ndarray:
    """The variance of each texture's log amplitude over the directions.

    Parameters
    ----------
    means : ndarray of shape (textures, features)
    n_colours : int

    Returns
    -------
    ndarray of shape (textures,)
    """
    return _bands(means, n_colours).var(axis=2).mean(axis=1) + 2 * _BY_CHANCE


def _bands(rows: np.ndarray, n_colours: int) -> np.ndarray:
    """(rows, frequencies, directions)."""
    return rows[:, 2 * n_colours - 1 : -2 * _OCTAVES].reshape(len(rows), -1, _DIRECTIONS)


def _ridges_and_valleys(plane: np.ndarray, side: int) -> np.ndarray:
    """The Hessian's squared eigenvalues, by sign: amplitudes can't tell blades from cracks."""
    smooth = np.pad(blurred(plane, 0.8), 1, "edge")
    yy = np.diff(smooth[:, 1:-1], 2, axis=0)
    xx = np.diff(smooth[1:-1], 2, axis=1)
    xy = (smooth[2:, 2:] + smooth[:-2, :-2] - smooth[2:, :-2] - smooth[:-2, 2:]) / 4
    mean = (xx + yy) / 2
    radius = np.sqrt(np.square((xx - yy) / 2) + np.square(xy))
    return block_means(np.square(np.maximum([radius - mean, radius + mean], 0)), side)


def _band_amplitudes(plane: np.ndarray, side: int) -> list[np.ndarray]:
    shape = tuple(fft.next_fast_len(n + 2 * _MARGIN) for n in plane.shape)
    margins = [(_MARGIN, size - n - _MARGIN) for size, n in zip(shape, plane.shape, strict=True)]
    # A mirror would turn diagonal stripes round, so the image just ends.
    spectrum = fft.fft2(np.pad(plane, margins))
    core = tuple(slice(_MARGIN, _MARGIN + n) for n in plane.shape)
    radial, angular = _filters(shape)
    return [
        block_means(np.abs(fft.ifft2(ring * wedge, overwrite_x=True)[core]), side)
        for ring in spectrum * radial
        for wedge in angular
    ]


@functools.lru_cache(maxsize=_OCTAVES)
def _filters(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Rings and wedges, whose products are one-sided log-Gabor filters (Field, 1987)."""
    fy = fft.fftfreq(shape[0]).astype(np.float32)[:, None]
    fx = fft.fftfreq(shape[1]).astype(np.float32)
    radius = np.hypot(fy, fx) + 1e-6
    angle = np.arctan2(fy, fx)

    def bell(offset: np.ndarray) -> np.ndarray:
        return np.exp(-np.minimum(offset**2 / 2, 20))  # Subnormal numbers would slow the transform.

    rings = [bell(np.log(radius / frequency) / _BANDWIDTH) for frequency in _FREQUENCIES]
    step = np.pi / _DIRECTIONS
    turns = ((angle - k * step + np.pi) % (2 * np.pi) - np.pi for k in range(_DIRECTIONS))
    return np.array(rings), np.array([bell(turn / (0.6 * step)) for turn in turns])
