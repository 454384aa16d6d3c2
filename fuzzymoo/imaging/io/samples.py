"""From samples as a file stores them to pixels as a viewer shows them."""

import numpy as np

from fuzzymoo.imaging.io.image import Image

ORIENTATION_TAG = 274
TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)


def upright(samples: np.ndarray, orientation: int | None) -> np.ndarray:
    """(..., y, x, channels) with an EXIF or TIFF orientation applied."""
    if orientation in TRANSPOSING_ORIENTATIONS:
        samples = samples.swapaxes(-3, -2)
    if orientation in (2, 3, 6, 7):
        samples = np.flip(samples, -2)
    if orientation in (3, 4, 7, 8):
        samples = np.flip(samples, -3)
    return samples


def is_opacity(band: np.ndarray) -> bool:
    """Whether a band that is marked as alpha is one: mostly clear or opaque.

    GDAL and tifffile mark any fourth band as alpha unless told not to: near infrared, often.
    """
    return bool(2 * (band == band.max()).sum() >= (band != 0).sum())


def is_grey_ramp(palette: np.ndarray) -> bool:
    """Whether (entries, 3) 8-bit colours run evenly between black and white, either way."""
    if len(palette) < 16:  # Fewer greys are more likely just those that the picture uses.
        return False
    ramp = np.linspace(0, 255, len(palette))[:, None]
    return any(np.allclose(palette, each, rtol=0, atol=1) for each in (ramp, ramp[::-1]))


def labels_are_indices(palette: np.ndarray) -> bool:
    """Whether a label map's palette is for display only, as ImageJ's and the annotation tools' are.

    One of a few greys is an encoder's, which may have put white first.
    """
    return is_grey_ramp(palette) or bool((palette != palette[:, :1]).any())


def compact(values: np.ndarray) -> np.ndarray:
    """Calibrated values as int16 if that holds them, as it does Hounsfield units, or as float32."""
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int16)
    return whole if np.array_equal(whole, values) else values.astype(np.float32)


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
