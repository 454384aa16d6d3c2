"""Axes along which a distance between two colours says how different they look."""

import numpy as np

from fuzzymoo.filters.impulses import ChannelNoise
from fuzzymoo.filters.noise_level import noise_level

_OPPONENTS = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]).T / np.sqrt([3, 2, 6])
_TOLERANCE = 0.015  # How much one surface's hue varies, as a share of the image's range.
_SHADING = 3.0  # How much more its brightness varies.
_NOISE_LEFT = 0.2
_ALIKE = 1.6  # Channels whose noise differs by more than this ratio are weighed as bands.


def colour_basis(
    pixels: np.ndarray,
    mask: np.ndarray | None,
    noise: tuple[ChannelNoise, ...],
    may_be_colour: bool = True,
    basis: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """A matrix that turns pixels into features, and the deviation of each feature's noise.

    Three varying channels become brightness and two opponent colours. Each feature is then
    divided by how much it varies within one surface, through shading and noise. Given a `basis`
    from another image, this keeps it and only measures the noise along it.
    """
    axes = np.eye(len(noise))
    tolerances = np.full(len(noise), _TOLERANCE)
    deviations = np.array([channel.deviation for channel in noise])
    low, high = np.array([(channel.low.value, channel.high.value) for channel in noise]).T
    if basis is None:
        varying = np.flatnonzero(low < high)
        spreads = np.hypot(deviations[varying], _SHADING * _TOLERANCE)
        is_colour = may_be_colour and len(varying) == 3 and spreads.max() < _ALIKE * spreads.min()
    else:
        varying = np.flatnonzero(np.count_nonzero(basis, axis=1) > 1)
        is_colour = len(varying) == 3
    if is_colour:
        axes[np.ix_(varying, varying)] = _OPPONENTS
        tolerances[varying[0]] *= _SHADING
        usable = np.logical_and.reduce(
            [(low[k] < pixels[..., k]) & (pixels[..., k] < high[k]) for k in varying]
        )
        usable &= True if mask is None else mask
        deviations[varying] = np.linalg.norm(deviations) * _noise_shares(
            pixels[..., varying], usable
        )
    if basis is not None:
        return basis, deviations * np.linalg.norm(basis, axis=0)
    weights = 1 / np.hypot(_NOISE_LEFT * deviations, tolerances)
    weights /= weights.max()
    return axes * weights, deviations * weights


def _noise_shares(colours: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """How the noise divides between the axes. In grey stored as RGB it is all brightness."""
    unclipped = np.ones(usable.shape, np.float32)
    axes = _OPPONENTS.T.astype(np.float32)
    levels = np.array([noise_level(colours @ axis, usable, unclipped) for axis in axes])
    return levels / np.linalg.norm(levels) if levels.any() else np.full(3, 3**-0.5)
