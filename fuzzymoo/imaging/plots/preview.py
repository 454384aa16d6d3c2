"""The one plane by which every picture shows an image, small enough to draw."""

from typing import NamedTuple

import numpy as np

from fuzzymoo.clustering.data import Data

_CLIPPED_PERCENT = 0.2  # At each end, so that hot pixels don't set the scale.
_LEAST_SPAN = 160  # Of 255. An 8-bit picture that spans less is stretched. Set by eye.
_UNLIKE_SPANS = 4  # Three bands whose spans differ by more are not red, green and blue.
_SAMPLE_PIXELS = 20_000  # Enough for three principal components.


class Plane(NamedTuple):
    """Every `stride`th row and column of the slice `z`."""

    z: int
    stride: int
    aspect: float
    """Height over width, with the pixels' spacing."""

    @property
    def pixels(self) -> tuple[int, slice, slice]:
        """Its index in a (z, y, x, ...) array."""
        thinned = slice(None, None, self.stride)
        return self.z, thinned, thinned


def middle_plane(data: Data, longest_side: int) -> Plane:
    """A picture, or the middle one of a volume's unmasked slices, thinned to `longest_side`."""
    depth, height, width = data.values.shape[:3]
    slices = np.arange(depth)
    if depth > 1 and isinstance(data.weights, np.ndarray) and data.weights.any():
        slices = np.flatnonzero(data.weights.any(axis=(1, 2)))
    return Plane(
        z=int(slices[len(slices) // 2]),
        stride=-(-max(height, width) // longest_side),
        aspect=height * data.spacing[1] / (width * data.spacing[2]),
    )


def displayable(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(y, x, channels) of any type as 8-bit RGB, white outside the mask.

    Dim images are stretched. Two bands are magenta and green, and more than three are shown by
    their first three principal components.
    """
    shown = np.full((*mask.shape, 3), 255, np.uint8)
    values = pixels[mask]
    if not len(values):
        return shown
    n_channels = values.shape[1]
    if n_channels > 3:
        values = _false_colours(values)
    low, high = _limits(values)
    spans = high - low
    is_8_bit = pixels.dtype == np.uint8
    if n_channels in (1, 3) and (is_8_bit or spans.max() <= _UNLIKE_SPANS * spans.min()):
        # One scale for all, which keeps the hues.
        is_dim = 0 < high.max() - low.min() < _LEAST_SPAN
        low, high = np.array(
            [[0], [255]] if is_8_bit and not is_dim else [[low.min()], [high.max()]]
        )
    stretched = (values - low) / np.where(high > low, high - low, 1)
    colours = np.rint(255 * stretched.clip(0, 1))
    shown[mask] = colours[:, [0, 1, 0]] if n_channels == 2 else colours
    return shown


def _limits(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's black and white. A few spots on a flat ground are not clipped away."""
    values = values.astype(float, copy=False)
    low, high = np.percentile(values, [_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT], axis=0)
    is_flat = low == high
    return np.where(is_flat, values.min(axis=0), low), np.where(is_flat, values.max(axis=0), high)


def _false_colours(values: np.ndarray) -> np.ndarray:
    """Three principal components of the standardised bands, so that no band's unit matters."""
    sample = values[:: -(-len(values) // _SAMPLE_PIXELS)].astype(float)
    sample -= sample.mean(axis=0)
    spread = sample.std(axis=0)
    spread[spread == 0] = 1
    sample /= spread
    axes = np.linalg.eigh(sample.T @ sample).eigenvectors[:, :-4:-1]
    axes *= np.where(axes.sum(axis=0) < 0, -1, 1)  # Bright stays bright.
    return values @ (axes / spread[:, None])
