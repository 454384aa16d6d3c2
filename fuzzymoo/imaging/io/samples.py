"""From samples as a file stores them to pixels as a viewer shows them."""

import numpy as np

from fuzzymoo.imaging.io.image import Image

ORIENTATION_TAG = 274


def upright(samples: np.ndarray, orientation: int | None) -> np.ndarray:
    """(..., y, x, channels) with an EXIF or TIFF orientation applied."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(-3, -2)
    if orientation in (2, 3, 6, 7):
        samples = np.flip(samples, -2)
    if orientation in (3, 4, 7, 8):
        samples = np.flip(samples, -3)
    return samples


def as_image(samples: np.ndarray, mask: np.ndarray | None = None) -> Image:
    """An Image of (..., channels) samples, contiguous and of a type that the kernels take."""
    dtype = samples.dtype.newbyteorder("=")
    has_channels = samples.shape[-1] > 1
    data = np.require(
        samples if has_channels else samples[..., 0],
        np.float32 if dtype == np.float16 else dtype,
        ["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"],
    )
    if dtype.kind == "f":
        measured = ~np.isnan(samples).any(axis=-1)
        mask = measured if mask is None else mask & measured
    if mask is None or mask.all():
        return Image(data, -1 if has_channels else None)
    return Image(data, -1 if has_channels else None, np.ascontiguousarray(mask))
