"""What a bare array doesn't say: which axis holds its channels, and whether the last is alpha."""

import warnings

import numpy as np

from fuzzymoo.filters.layout import ChannelAxis, Layout
from fuzzymoo.imaging.io.samples import is_opacity

_MOST_COLOURS = 4  # Red, green, blue and alpha.
_MOST_BANDS = 16  # Of a multispectral camera or satellite; Sentinel-2 has 13.
_SHORT = 4  # An axis is short if every other is this many times as long.
# The share of the steps between planes that moves a whole plane. Tuned between ten brain volumes
# (under 0.04) and the Salinas-A cube (0.86).
_BAND_COHERENCE = 0.3
_BAND_EDGES = 0.3  # Tuned between eight brain volumes (under 0.13) and cubes (0.46 to 0.74).
_SAMPLE_SIDE = 48


class AxisWarning(UserWarning):
    """An array's shape leaves open whether it is a volume or a picture with bands."""


def find_layout(
    array: np.ndarray,
    channel_axis: ChannelAxis,
    n_spatial: int | None = None,
    n_channels: int | None = None,
) -> Layout:
    """The array's layout, with a warning if "auto" had to guess.

    `n_spatial` and `n_channels` are what a mask, a spacing or a model says the image has.
    """
    shape = array.shape
    usual = Layout.of(shape, channel_axis)
    is_open = len(shape) == 4 or (len(shape) == 3 and usual.channel_axis is None)
    if channel_axis != "auto" or not is_open:
        return usual
    usual_channels = 1 if usual.channel_axis is None else shape[-1]
    if n_channels == usual_channels or n_spatial == len(shape):
        return usual
    for axis in 0, -1:
        if shape[axis] == n_channels:
            return Layout.of(shape, axis)

    if len(shape) == 4:
        if shape[0] <= _MOST_COLOURS < shape[-1]:
            _warn(shape, "a volume with its channels first", "-1 if they are last")
            return Layout.of(shape, 0)
        if shape[0] <= _MOST_BANDS < shape[-1]:
            _warn(shape, "a volume with its channels last", "0 if they are first")
        return usual
    for axis in 0, -1:
        if 1 < shape[axis] <= _MOST_COLOURS and _is_short(shape, axis):
            _warn(shape, f"a picture of {shape[axis]} channels", "none for a volume")
            return Layout.of(shape, axis)
    warn_if_bands(array)
    return usual


def warn_if_bands(volume: np.ndarray) -> None:
    """Warn if a 3-D array that is taken for a volume may well be a picture with bands.

    From slice to slice the edges move. From band to band they stay, and the levels move.
    """
    shape = volume.shape
    ends = [axis for axis in (0, -1) if shape[axis] > 1]
    likely = [axis for axis in ends if shape[axis] <= _MOST_BANDS and _is_short(shape, axis)]
    # A chunked array is too large to read for a warning.
    if isinstance(volume, np.ndarray) and volume.dtype.kind in "uif":
        samples = {axis: _thinned_planes(volume, axis) for axis in ends}
        with np.errstate(all="ignore"):
            likely += [axis for axis in ends if _levels_move(samples[axis])]
            likely += [axis for axis in ends if _edge_correlation(samples[axis]) > _BAND_EDGES]
    if likely:
        _warn(shape, "a volume", f"{likely[0]} if that axis holds bands, or none")


def has_alpha(pixels: np.ndarray, n_channels: int | None = None) -> bool:
    """Whether (..., channels) are grey or RGB with alpha, which a model may have been fitted on."""
    if pixels.shape[-1] not in (2, 4) or pixels.shape[-1] == n_channels:
        return False
    opaque = (1, 255) if pixels.dtype.kind == "f" else (255, 65535)
    return float(pixels[..., -1].max()) in opaque and is_opacity(pixels[..., -1])


def _is_short(shape: tuple[int, ...], axis: int) -> bool:
    return _SHORT * shape[axis] <= min(np.delete(shape, axis))


def _thinned_planes(volume: np.ndarray, axis: int) -> np.ndarray:
    planes = np.moveaxis(volume, axis, 0)
    down, across = (-(-side // _SAMPLE_SIDE) for side in planes.shape[1:])
    return np.nan_to_num(planes[:, ::down, ::across].astype(float))


def _levels_move(planes: np.ndarray) -> bool:
    steps = np.diff(planes, axis=0)
    coherent = np.square(steps.mean(axis=(1, 2)))
    total = np.square(steps).mean(axis=(1, 2))
    return bool(np.median(coherent - _BAND_COHERENCE * total) > 0)


def _edge_correlation(planes: np.ndarray) -> float:
    """The usual one between two planes that are half of the stack apart."""
    if min(planes.shape) < 2:
        return 0.0
    half = len(planes) // 2
    edges = np.abs(np.diff(planes[: 2 * half], axis=2)).reshape(2 * half, -1)
    edges -= edges.mean(axis=1, keepdims=True)
    edges /= np.linalg.norm(edges, axis=1, keepdims=True)
    return float(np.median(np.nan_to_num(np.vecdot(edges[:half], edges[half:]))))


def _warn(shape: tuple[int, ...], reading: str, choices: str) -> None:
    warnings.warn(
        f"shape {shape} was taken for {reading}: give --channel-axis {choices} "
        "(channel_axis= in Python)",
        AxisWarning,
        stacklevel=2,
    )
