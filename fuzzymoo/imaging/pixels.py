"""From whatever a user passes as an image to the `Data` that methods take."""

import functools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from fuzzymoo.clustering.data import Data, is_chunked
from fuzzymoo.filters.layout import ChannelAxis, Layout, usable_pixels
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.read import read_image

NO_PIXELS = "no pixel is left to segment: all are masked, transparent or NaN"


def image_data(
    image: Any,
    mask: Any = None,
    channel_axis: ChannelAxis = "auto",
    spacing: Sequence[float] | None = None,
) -> tuple[Data, Layout]:
    """An array, a path or an `Image` as `Data`, and the way back to the user's shape."""
    if isinstance(image, str | os.PathLike):
        image = read_image(image, channel_axis=channel_axis)
    if isinstance(mask, str | os.PathLike):
        raise ValueError("mask must be an array: read the file with read_image(path).data")
    if getattr(image, "mode", None) in ("P", "PA", "CMYK"):  # Pillow's numbers are not colours.
        image = image.convert("RGB")
    masks = [mask]
    if isinstance(image, Image):
        channel_axis = image.channel_axis if channel_axis == "auto" else channel_axis
        spacing = image.spacing if spacing is None else spacing
        image, masks = image.data, [mask, image.mask]

    if is_chunked(image):
        return _chunked_data(image, masks, channel_axis, spacing)

    array = np.asarray(image)
    layout = Layout.of(array.shape, channel_axis)
    pixels = layout.pixels(array.view(np.uint8) if array.dtype == bool else array)
    if np.ma.is_masked(image):
        masks.append(~layout.pixels(image.mask).any(axis=-1).reshape(layout.shape))
    masks = [layout.mask(each) for each in masks if each is not None]
    usable = usable_pixels(pixels, np.logical_and.reduce(masks) if masks else None)
    return require_pixels(Data(pixels, usable, _voxel_size(spacing, layout))), layout


def require_pixels(data: Data) -> Data:
    if data.weights is not None and not data.weights.any():
        raise ValueError(NO_PIXELS)
    return data


def _chunked_data(
    image: Any, masks: list[Any], channel_axis: ChannelAxis, spacing: Sequence[float] | None
) -> tuple[Data, Layout]:
    """NaN and infinite pixels are found later, as each chunk is read."""
    from fuzzymoo.clustering.chunked import aligned, as_dask

    array = as_dask(image)
    layout = Layout.of(array.shape, channel_axis)
    pixels = layout.pixels(array.astype(np.uint8) if array.dtype == bool else array)
    masks = [layout.mask(as_dask(each)) for each in masks if each is not None]
    mask = functools.reduce(np.logical_and, masks) if masks else None
    return aligned(Data(pixels, mask, _voxel_size(spacing, layout))), layout


def _voxel_size(spacing: Sequence[float] | None, layout: Layout) -> tuple[float, ...]:
    sizes = np.ones(len(layout.shape)) if spacing is None else np.asarray(spacing, float)
    if sizes.shape != (len(layout.shape),) or not (np.isfinite(sizes) & (sizes > 0)).all():
        raise ValueError(f"spacing must be {len(layout.shape)} positive numbers, not {spacing}")
    return (float(sizes.min()), *sizes.tolist())[-3:]
