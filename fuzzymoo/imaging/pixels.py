"""From whatever a user passes as an image to the `Data` that methods take."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from fuzzymoo.clustering.data import Data, is_chunked
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.filters.layout import ChannelAxis, Layout, usable_pixels
from fuzzymoo.imaging.io.arrays import find_layout, has_alpha
from fuzzymoo.imaging.io.bands import bands_along
from fuzzymoo.imaging.io.formats.pictures import from_pillow
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.read import read_bands
from fuzzymoo.imaging.io.request import Request

ImageLike: TypeAlias = ArrayLike | Image | Data | PIL.Image.Image | StrPath | Sequence[StrPath]
"""An array (Dask's and Zarr's too), an `Image`, a Pillow image, a file, or a file for each band.

`Data` is for the mosaic of a shared model, which carries its images' fields.
"""

NO_PIXELS = "no pixel is left to segment: all are masked, transparent or NaN"


def opened(
    image: ImageLike, channel_axis: ChannelAxis = "auto", n_channels: int | None = None
) -> Image | ArrayLike:
    """Files and Pillow images as an `Image`, and anything else as it is.

    `n_channels` are those of a model that will be applied, which may have been fitted on alpha.
    """
    if isinstance(image, str | os.PathLike):
        image = [image]
    if isinstance(image, list | tuple) and image and isinstance(image[0], str | os.PathLike):
        return read_bands([Path(each) for each in image], Request(None, channel_axis, n_channels))
    if isinstance(image, PIL.Image.Image):
        keeps_alpha = image.mode in ("LA", "RGBA") and len(image.mode) == n_channels
        return Image(np.asarray(image), -1) if keeps_alpha else from_pillow(image)
    if not isinstance(image, Image):
        return cast(ArrayLike, image)  # Any list is one of numbers by now.
    is_stack = image.channel_axis is None and len(image.shape) > 2
    return bands_along(image, channel_axis) if is_stack and isinstance(channel_axis, int) else image


def image_data(
    image: ImageLike,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    spacing: Sequence[float] | None = None,
    n_channels: int | None = None,
) -> tuple[Data, Layout]:
    """One picture or volume as `Data`, and the way back to the user's shape."""
    if isinstance(image, Data):
        return image, Layout.of(image.values.shape, -1)
    data, layout = _converted(image, mask, channel_axis, spacing, n_channels)
    return require_pixels(data), layout


def frames_data(
    image: Image, mask: ArrayLike | None = None, spacing: Sequence[float] | None = None
) -> list[tuple[Data, Layout]]:
    """As `image_data`, for each frame. Some may be masked whole, and one mask may serve for all."""
    frames = image.frames()
    has_own_masks = image.timing and mask is not None and np.shape(mask) == image.shape
    masks = np.asarray(mask) if has_own_masks else [mask] * len(frames)
    return [
        _converted(frame, its_mask, "auto", spacing, None)
        for frame, its_mask in zip(frames, masks, strict=True)
    ]


def has_pixels(data: Data) -> bool:
    """False if every pixel is masked. A chunked mask is not read for this."""
    return not isinstance(data.weights, np.ndarray) or bool(data.weights.any())


def require_pixels(data: Data) -> Data:
    """The data, unless every pixel is masked."""
    if not has_pixels(data):
        raise ValueError(NO_PIXELS)
    return data


def _converted(
    image: ImageLike,
    mask: ArrayLike | None,
    channel_axis: ChannelAxis,
    spacing: Sequence[float] | None,
    n_channels: int | None,
) -> tuple[Data, Layout]:
    if isinstance(mask, str | os.PathLike):
        raise ValueError("mask must be an array: read the file with read_image(path).data")
    image = opened(image, channel_axis, n_channels)
    if isinstance(image, Image):
        if image.timing:
            raise ValueError("this needs one frame, not a time-lapse: take one of image.frames()")
        layout = Layout.of(image.data.shape, image.channel_axis)
        pixels = layout.pixels(image.data)
        masks = [layout.mask(image.mask)]
        spacing = image.spacing if spacing is None else spacing
    else:
        n_spatial = _count_axes(mask, spacing)
        layout, pixels, masks = _array_pixels(image, channel_axis, n_spatial, n_channels)
    voxel_size = _voxel_size(spacing, layout)

    if is_chunked(pixels):
        from fuzzymoo.clustering.chunked import aligned, as_dask

        pixels = pixels.astype(np.uint8) if pixels.dtype == bool else pixels
        masks.append(None if mask is None else layout.mask(as_dask(mask)))
        # NaN and infinite pixels are found later, as each chunk is read.
        return aligned(Data(pixels, _in_all(masks), voxel_size)), layout
    pixels = pixels.view(np.uint8) if pixels.dtype == bool else pixels
    usable = usable_pixels(pixels, _in_all([*masks, layout.mask(mask)]))
    return Data(pixels, usable, voxel_size), layout


def _array_pixels(
    image: ArrayLike, channel_axis: ChannelAxis, n_spatial: int | None, n_channels: int | None
) -> tuple[Layout, np.ndarray, list[np.ndarray | None]]:
    """A bare array's layout, its (z, y, x, channels) pixels, and the masks that it carries."""
    if is_chunked(image):
        from fuzzymoo.clustering.chunked import as_dask

        array = cast(np.ndarray, as_dask(image))  # It takes NumPy's functions, lazily.
    else:
        array = np.asarray(image)
    layout = find_layout(array, channel_axis, n_spatial, n_channels)
    pixels = layout.pixels(array)
    masks = []
    if isinstance(image, np.ma.MaskedArray) and np.ma.is_masked(image):
        masks.append(~layout.pixels(image.mask).any(axis=-1))
    if has_alpha(pixels, n_channels):
        masks.append(pixels[..., -1] > 0)
        pixels = pixels[..., :-1]
    return layout, pixels, masks


def _count_axes(mask: ArrayLike | None, spacing: Sequence[float] | None) -> int | None:
    """How many spatial axes the image has, if a mask or a spacing says so."""
    if mask is not None:
        return np.ndim(mask)
    return None if spacing is None else np.size(spacing)


def _in_all(masks: list[np.ndarray | None]) -> np.ndarray | None:
    given = [mask for mask in masks if mask is not None]
    return functools.reduce(np.logical_and, given) if given else None


def _voxel_size(spacing: Sequence[float] | None, layout: Layout) -> tuple[float, ...]:
    sizes = np.ones(len(layout.shape)) if spacing is None else np.asarray(spacing, float)
    if sizes.shape != (len(layout.shape),) or not (np.isfinite(sizes) & (sizes > 0)).all():
        raise ValueError(f"spacing must be {len(layout.shape)} positive numbers, not {spacing}")
    return (float(sizes.min()), *sizes.tolist())[-3:]
