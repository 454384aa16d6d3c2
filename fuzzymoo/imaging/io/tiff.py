"""TIFF files: which pages make the image, and what their samples mean."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from fuzzymoo.imaging.io import tiff_metadata
from fuzzymoo.imaging.io.checks import Refusal, check_size, choose_page
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.samples import ORIENTATION_TAG, as_image, upright

_PHOTOMETRIC_TAG = 262
_PIXEL_AXES = "YXCS"  # tifffile's letters for rows, columns, channels and samples.


def read_tiff(path: Path, page: int | None) -> Image:
    with tifffile.TiffFile(path) as file:
        parts = _parts(file)
        if len(parts) > 1:
            parts, page = _choose_parts(file, parts, page), None
        first = parts[0].keyframe
        samples = _stack(parts, page)
        geotiff_tags = tiff_metadata.geotiff_tags(first)
        measured = _measured(file, first, samples)
        # Maps are placed by their stored rows and columns, whatever the orientation says.
        orientation = None if geotiff_tags else first.tags.valueof(ORIENTATION_TAG)
        samples, measured = _without_alpha(samples, first, measured)
        image = as_image(
            upright(_colours(samples, first), orientation),
            None if measured is None else upright(measured[..., None], orientation)[..., 0],
        )
        spacing = tiff_metadata.spacing(file, first, dimensions=samples.ndim - 1)
        unit = tiff_metadata.unit(file) if spacing else None
    return dataclasses.replace(image, spacing=spacing, unit=unit, geotiff_tags=geotiff_tags)


def _parts(file: tifffile.TiffFile) -> list[Any]:
    """The arrays that the file describes, or else its pages, less previews and masks."""
    if not file.series:
        raise EOFError("it has no pages")
    parts: list[Any] = list(file.pages) if file.series[0].kind == "generic" else file.series
    full = [part for part in parts if not (part.keyframe.is_reduced or part.keyframe.is_mask)]
    return full or parts[:1]


def _choose_parts(file: tifffile.TiffFile, parts: list[Any], page: int | None) -> list[Any]:
    """All of them if they are the slices of one volume, or else the one that `page` names."""
    if len({part.shape for part in parts}) > 1:
        ambiguity = f"the file has {len(parts)} pages of different sizes"
    elif len({(part.dtype, part.keyframe.photometric) for part in parts}) > 1:
        ambiguity = f"the file has {len(parts)} pages of different types"
    elif page is not None or file.is_ome or _stack_axes(parts[0]):
        ambiguity = f"the file has {len(parts)} separate images"
    else:
        return parts
    return [parts[choose_page(page, len(parts), ambiguity)]]


def _stack_axes(part: Any) -> list[int]:
    """Depth, time and the like."""
    return [i for i, axis in enumerate(part.axes) if axis not in _PIXEL_AXES and part.shape[i] > 1]


def _stack(parts: list[Any], page: int | None) -> np.ndarray:
    """(y, x, channels) or (z, y, x, channels). `page` indexes the outermost axis of a stack."""
    part = parts[0]
    stack_axes = _stack_axes(part)
    plane_axes = [part.axes.index("Y"), part.axes.index("X")]
    shape = [part.shape[axis] for axis in stack_axes + plane_axes]
    if len(parts) > 1:
        shape.insert(0, len(parts))
    channels = len(parts) * math.prod(part.shape) // max(math.prod(shape), 1)
    check_size(shape, channels, part.dtype.itemsize)
    if part.dtype.kind not in "buif":
        raise Refusal(f"an image holds real numbers, not {part.dtype}")
    if len(shape) > 4:
        raise Refusal(f"axes {part.axes} of shape {part.shape} are too many for a volume")
    if len(shape) == 4 or page is not None:
        count = shape[0] if stack_axes else 1
        page = choose_page(page, count, f"the file is a series of {count} volumes")

    stored = np.empty((len(parts), *part.shape), part.dtype)
    for plane, each in zip(stored, parts, strict=True):
        _check_complete(each.keyframe)
        each.asarray(out=plane.view())  # tifffile reshapes what it is given.
    leading = [0] + [axis + 1 for axis in stack_axes + plane_axes]
    samples = np.moveaxis(stored, leading, range(len(leading))).reshape(*shape, channels)
    return samples[page].copy() if page is not None and stack_axes else samples


def _check_complete(page: tifffile.TiffPage) -> None:
    """Some codecs fill in missing bytes without a word."""
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends, default=math.inf) > page.parent.filehandle.size:
        raise EOFError("the file ends before its pixels do")


def _measured(
    file: tifffile.TiffFile, page: tifffile.TiffPage, samples: np.ndarray
) -> np.ndarray | None:
    """False where GDAL's no-data value or mask page says that there is no measurement."""
    no_data = tiff_metadata.no_data(page)
    if no_data is not None:
        missing = _equal_to_tag(samples, no_data)
        # Pure red is not missing for its zeros, but one band at -9999 spoils the pixel.
        could_be_real = no_data == 0 or samples.dtype == np.uint8
        return ~(np.all if could_be_real else np.any)(missing, axis=-1)
    for series in file.series:
        if series.keyframe.is_mask and series.shape == samples.shape[:-1]:
            return series.asarray() > 0
    return None


def _equal_to_tag(samples: np.ndarray, no_data: float) -> np.ndarray:
    """A float type's extreme value is often rounded in the tag, though not in the pixels."""
    with np.errstate(over="ignore"):
        equal = samples == no_data
    if samples.dtype.kind == "f":
        extreme = math.copysign(np.finfo(samples.dtype).max, no_data)
        if math.isclose(no_data, extreme, rel_tol=1e-5):
            equal |= samples == extreme
    return equal


def _without_alpha(
    samples: np.ndarray, page: tifffile.TiffPage, measured: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    if not page.extrasamples or page.extrasamples[-1] == EXTRASAMPLE.UNSPECIFIED:
        return samples, measured
    colours, alpha = samples[..., :-1], samples[..., -1]
    white = _white(page)
    visible = alpha != 0
    # GDAL and tifffile mark any fourth band as alpha unless told not to: near infrared, often.
    if np.count_nonzero(alpha == white) < np.count_nonzero(visible) / 2:
        return samples, measured
    if page.extrasamples[-1] == EXTRASAMPLE.ASSOCALPHA:
        partial = visible & (alpha != white)
        restored = colours[partial] * (white / alpha[partial, None])
        colours[partial] = restored if alpha.dtype.kind == "f" else restored.round().clip(0, white)
    return colours, visible if measured is None else visible & measured


def _colours(samples: np.ndarray, page: tifffile.TiffPage) -> np.ndarray:
    """Grey, RGB or bands in which more is brighter."""
    photometric = page.tags.valueof(_PHOTOMETRIC_TAG)
    # ImageJ's palette only tints measurements, and tifffile marks any boolean array as inverted.
    if photometric == PHOTOMETRIC.PALETTE and not page.parent.is_imagej:
        return _palette(page).take(samples[..., 0], axis=0)
    if photometric == PHOTOMETRIC.MINISWHITE and samples.dtype == bool:
        return samples if page.parent.is_shaped else ~samples
    if photometric == PHOTOMETRIC.MINISWHITE and samples.dtype.kind == "u":
        return _white(page) - samples
    if photometric == PHOTOMETRIC.SEPARATED and samples.shape[-1] == 4:
        paper = _white(page) - samples
        rgb = paper[..., :3] * (paper[..., 3:] / np.float32(_white(page)))
        return rgb if samples.dtype.kind == "f" else rgb.round().astype(samples.dtype)
    if photometric == PHOTOMETRIC.CIELAB and samples.dtype.kind == "u":
        samples[..., 1:3] += _white(page) // 2 + 1  # a* and b* are signed: centre them on grey.
    return samples


def _white(page: Any) -> int:
    return 1 if page.dtype.kind == "f" else 2**page.bitspersample - 1


def _palette(page: Any) -> np.ndarray:
    """(entries, 3), in 8 bits as viewers show it unless that would merge two colours."""
    palette = page.colormap.T
    short = (palette if palette.max() < 256 else palette >> 8).astype(np.uint8)
    return short if len(np.unique(short, axis=0)) == len(np.unique(palette, axis=0)) else palette
