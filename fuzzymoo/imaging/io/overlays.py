"""Files that lie over an image, pixel for pixel: masks and true labels."""

import numpy as np

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.read import read_image

MAX_TRUE_CLASSES = 4096


def read_mask(path: StrPath, image: Image) -> np.ndarray:
    """True where the file is neither zero (black) nor transparent."""
    values, visible = _read_overlay(path, image)
    inside = values.any(axis=-1) & visible
    if not inside.any():
        raise ValueError(f"{path}: the mask is zero (black) everywhere, so no pixel is left")
    if inside.all() and (values != values[(0,) * inside.ndim]).any():
        raise ValueError(f"{path}: not a mask: it has several values, but none is zero (black)")
    return inside


def read_truth(path: StrPath, image: Image) -> np.ndarray:
    """One class for each value or colour, from 0, and -1 at transparent or negative pixels."""
    values, visible = _read_overlay(path, image)
    known = visible & (values >= 0).all(axis=-1)
    classes = np.zeros(np.count_nonzero(known), np.int64)
    for channel in values[known].T:
        levels = np.unique(channel)
        classes = classes * len(levels) + np.searchsorted(levels, channel)
        found = np.unique(classes)
        classes = np.searchsorted(found, classes)
        if len(found) > MAX_TRUE_CLASSES:
            raise ValueError(f"{path}: not a label map: it has over {MAX_TRUE_CLASSES:,} values")
    truth = np.full(known.shape, -1, np.int16)
    truth[known] = classes
    return truth


def _read_overlay(path: StrPath, image: Image) -> tuple[np.ndarray, np.ndarray]:
    """(..., channels) values and where they are visible, checked to line up with `image`."""
    overlay = read_image(path)
    if overlay.shape != image.shape:
        raise ValueError(f"{path} has shape {overlay.shape}, but the image has {image.shape}")
    if not _in_same_space(overlay, image):
        raise ValueError(f"{path} has another affine than the image: resample it to the image")
    values = overlay.data.reshape(*overlay.shape, -1)
    if values.dtype == np.uint8 and _is_blurred_black_and_white(values.max(axis=-1)):
        values = values.max(axis=-1, keepdims=True) > values.max() // 2
    return values, np.ones(overlay.shape, bool) if overlay.mask is None else overlay.mask


def _in_same_space(overlay: Image, image: Image) -> bool:
    """Two volumes of one shape may still be mirror images. A file with no position fits any."""
    headers = [overlay.nifti_header, image.nifti_header]
    if any(header is None for header in headers):
        return True
    first, second = (header.get_best_affine() for header in headers)
    is_unplaced = not (headers[0]["sform_code"] or headers[0]["qform_code"])
    return is_unplaced or np.array_equal(first, np.eye(4)) or np.allclose(first, second, atol=0.01)


def _is_blurred_black_and_white(grey: np.ndarray) -> bool:
    """Soft brushes, resizing and JPEG leave many greys, which unlike labels fill no region."""
    white = grey.max()
    if (
        white < 128
        or len(np.unique(grey)) <= 8
        or np.mean((grey > 32) & (grey < white - 32)) > 0.25
    ):
        return False
    corner = grey[..., :-1, :-1]
    between = (corner > 0) & (corner < white)
    flat = (corner == grey[..., 1:, :-1]) & (corner == grey[..., :-1, 1:])
    return bool(np.count_nonzero(between & flat) < 0.5 * np.count_nonzero(between))
