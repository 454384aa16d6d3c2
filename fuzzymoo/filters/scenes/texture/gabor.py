"""What a texture is like around each cell: its energy in each band of a log-Gabor filter bank."""

import functools

import numpy as np
from scipy import fft

from fuzzymoo.filters.scenes.images import block_means, blurred

CELL = 4  # Pixels along a cell's side.
# Tuned on two thirds of the Outex mosaics.
_FREQUENCIES = (0.36, 0.22)  # Cycles a pixel, in each octave.
_OCTAVES = 3
_DIRECTIONS = 6
_BANDWIDTH = 0.3  # The deviation of the log frequency.
_FAINTEST = 0.05  # An amplitude, in L from 0 to 100, that is added before the logarithm.
_LEAKAGE = 0.08  # So is this share of the loudest band, which leaks into the others at any edge.
_MARGIN = 8


def texture_features(lab: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Log amplitudes of lightness in 36 bands, the mean colour, and the roughness of any hue.

    Parameters
    ----------
    lab : ndarray of shape (planes, rows, columns)
        Lightness from 0 to 100, and any planes of hue.
    mask : ndarray of shape (rows, columns)
        The share of each pixel that counts.

    Returns
    -------
    ndarray of shape (features, rows of cells, columns of cells)
    """
    features = [block_means(lab, CELL) / 10]  # A step of 10 in Lab is about as plain as a factor e.
    amplitudes = [block_means(np.abs(hue - blurred(hue, 2)), CELL)[None] for hue in lab[1:]]
    for octave in range(_OCTAVES):
        lightness = block_means(lab[0], 2**octave)
        detail = (lightness - blurred(lightness, 3)) * (block_means(mask, 2**octave) > 0)
        amplitudes += _band_amplitudes(detail, CELL >> octave)
    smooth = blurred(np.concatenate(amplitudes), 0.7)
    features.append(np.log(smooth + _FAINTEST + _LEAKAGE * smooth.max(axis=0)))
    return np.concatenate(features)


def _band_amplitudes(plane: np.ndarray, side: int) -> list[np.ndarray]:
    shape = tuple(fft.next_fast_len(n + 2 * _MARGIN) for n in plane.shape)
    margins = [(_MARGIN, size - n - _MARGIN) for size, n in zip(shape, plane.shape, strict=True)]
    # A mirror would turn diagonal stripes round, so the image just ends.
    spectrum = fft.fft2(np.pad(plane, margins))
    core = tuple(slice(_MARGIN, _MARGIN + n) for n in plane.shape)
    radial, angular = _filters(shape)
    return [
        block_means(np.abs(fft.ifft2(ring * wedge, overwrite_x=True)[core]), side)[None]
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
