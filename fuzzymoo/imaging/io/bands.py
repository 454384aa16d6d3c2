"""Images that lie over each other, and bands that a file doesn't declare."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fuzzymoo.imaging.io.checks import Refusal, check_size
from fuzzymoo.imaging.io.image import Image

_SAME_AFFINE = 0.01  # Millimetres; NIfTI rounds to float32 and DICOM to a few decimals.


def check_same_place(other: Image, image: Image, name: object, image_name: object) -> None:
    """Two files of one shape may still be mirror images, or far apart. One with no place fits."""
    if other.georeference and image.georeference:
        if not image.georeference.matches(other.georeference):
            raise ValueError(
                f"{name} lies on another grid than {image_name}: resample it to that grid, for "
                "example with gdalwarp"
            )
    elif other.affine is not None and image.affine is not None:
        used = [0, 1, 2, 3] if len(image.frame_shape) == 3 else [0, 1, 3]
        is_placeholder = np.array_equal(other.affine, np.eye(4))
        is_same = np.allclose(other.affine[:, used], image.affine[:, used], atol=_SAME_AFFINE)
        if not (is_placeholder or is_same):
            raise ValueError(f"{name} has another affine than {image_name}: resample it to that")


def join_bands(images: Sequence[Image]) -> Image:
    """One image with all the channels of several of one shape, placed as the first is."""
    first = images[0]
    if len(images) == 1:
        return first
    planes = [image.data.reshape(*first.shape, -1) for image in images]
    itemsize = np.result_type(*{each.dtype for each in planes}).itemsize
    check_size(first.shape, sum(each.shape[-1] for each in planes), itemsize)
    is_one_unit = all(image.value_unit == first.value_unit for image in images)
    joined = replace(
        first,
        data=np.concatenate(planes, axis=-1),
        channel_axis=-1,
        value_unit=first.value_unit if is_one_unit else None,
        files=tuple(file for image in images for file in image.files),
    )
    for image in images[1:]:
        if image.mask is not None:
            joined = joined.within(image.mask)
    return joined


def bands_along(stack: Image, axis: int) -> Image:
    """A stack with no channels, with one of its axes as the bands."""
    if axis not in range(-len(stack.shape), len(stack.shape)):
        raise Refusal(f"channel_axis={axis} is no axis of shape {stack.shape}")
    axis %= len(stack.shape)
    data = np.ascontiguousarray(np.moveaxis(stack.data, axis, -1))
    check_size(data.shape[:-1], data.shape[-1], data.itemsize)
    mask = None if stack.mask is None else np.asarray(stack.mask.all(axis=axis))
    image = replace(stack, data=data, channel_axis=-1, mask=mask)
    if stack.timing and axis == 0:
        return replace(image, timing=None)
    if len(image.frame_shape) < 2:
        raise Refusal(f"axis {axis} of this time-lapse holds rows or columns, not bands")
    if stack.spacing is None:
        return image
    spacing = np.delete(stack.spacing, axis - len(stack.shape))
    return replace(image, spacing=tuple(spacing.tolist()))
