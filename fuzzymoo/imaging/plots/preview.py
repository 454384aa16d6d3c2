"""One plane of a segmentation, small enough to draw."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fuzzymoo.clustering.data import is_chunked
from fuzzymoo.imaging.tiles import plane_membership
from fuzzymoo.objectives.fcm.kernel import hard_labels

if TYPE_CHECKING:
    from fuzzymoo.imaging.segmentation import Segmentation

_LONGEST_SIDE = 1000


class Preview(NamedTuple):
    colours: np.ndarray
    labels: np.ndarray
    uncertainty: np.ndarray
    aspect: float
    """Height over width, with the pixels' spacing."""
    note: str


def preview(result: "Segmentation") -> Preview:
    """The picture, or a volume's middle slice."""
    data, (depth, height, width) = result.data, result.layout.grid
    stride = -(-max(height, width) // _LONGEST_SIDE)
    plane = depth // 2, slice(None, None, stride), slice(None, None, stride)
    membership = _membership(result, plane)
    certainty = membership.max(axis=-1)
    labels = hard_labels(membership)
    return Preview(
        displayable(np.asarray(data.values[plane]), labels >= 0),
        labels,
        np.where(labels >= 0, 1 - certainty, np.nan),
        height * data.spacing[1] / (width * data.spacing[2]),
        f", slice {depth // 2} of {depth}" if depth > 1 else "",
    )


def _membership(result: "Segmentation", plane: tuple[Any, ...]) -> np.ndarray:
    if result.is_whole or is_chunked(result.data.values):
        membership = result.membership
        return np.asarray((membership if membership.ndim == 4 else membership[None])[plane])
    return plane_membership(result.model, result.data, plane[0], plane[1].step)


def displayable(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(y, x, channels) of any type as 8-bit RGB, white outside the mask."""
    shown = pixels[..., :3] if pixels.shape[-1] >= 3 else pixels[..., [0, 0, 0]]
    if mask.any() and (shown.dtype != np.uint8 or shown.max() < 32):
        values = shown[mask].astype(float)
        low, high = np.percentile(values, [0.2, 99.8])
        low, high = (low, high) if high > low else (values.min(), values.max())
        shown = np.clip((shown - low) / (high - low or 1), 0, 1) * 255
    return np.where(mask[..., None], shown, 255).astype(np.uint8)
