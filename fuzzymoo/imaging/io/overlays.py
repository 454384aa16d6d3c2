"""Files that lie over an image, pixel for pixel: masks and true labels."""

from pathlib import Path

import numpy as np

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.imaging.io.bands import check_same_place
from fuzzymoo.imaging.io.berkeley import read_segmentations
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.read import read_file
from fuzzymoo.imaging.io.request import Request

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


def read_truths(path: StrPath, image: Image) -> np.ndarray:
    """(people, *image.shape): each segmentation in one of Berkeley's files, or a map's one."""
    if Path(path).suffix.lower() != ".mat":
        return read_truth(path, image)[None]
    truths = read_segmentations(path)
    _check_shape(path, truths.shape[1:], image.shape)
    return truths


def _read_overlay(path: StrPath, image: Image) -> tuple[np.ndarray, np.ndarray]:
    """(*image.shape, channels) values and where they are visible. One frame's serve for all."""
    overlay = read_file(Path(path), Request(as_labels=True))
    if overlay.shape != image.frame_shape:
        _check_shape(path, overlay.shape, image.shape)
    check_same_place(overlay, image, path, "the image")
    values = overlay.data.reshape(*overlay.shape, -1)
    if values.dtype == np.uint8 and _is_blurred_black_and_white(values.max(axis=-1)):
        values = values.max(axis=-1, keepdims=True) > values.max() // 2
    visible = np.broadcast_to(True if overlay.mask is None else overlay.mask, image.shape)
    return np.broadcast_to(values, (*image.shape, values.shape[-1])), visible


def _check_shape(path: StrPath, shape: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if shape != wanted:
        raise ValueError(f"{path} has shape {shape}, but the image has {wanted}")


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
