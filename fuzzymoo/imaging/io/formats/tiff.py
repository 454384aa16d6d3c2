"""TIFF files: which pages make the image, and what their samples mean."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from fuzzymoo.imaging.io.arrays import warn_if_bands
from fuzzymoo.imaging.io.bands import bands_along, join_bands
from fuzzymoo.imaging.io.checks import Refusal, check_size, check_type
from fuzzymoo.imaging.io.formats import imagej, ome
from fuzzymoo.imaging.io.formats.side_files import has_side_file, has_world_file
from fuzzymoo.imaging.io.image import Image, Timing
from fuzzymoo.imaging.io.request import Request, choose_page
from fuzzymoo.imaging.io.samples import (
    ORIENTATION_TAG,
    TRANSPOSING_ORIENTATIONS,
    as_image,
    is_grey_ramp,
    is_opacity,
    labels_are_indices,
    upright,
)

Part = TiffPage | TiffPageSeries

NO_DATA_TAG = 42113
_GDAL_TAGS = (42112, NO_DATA_TAG)
# Pixel scale, tie points, transformation, geographic keys and rational polynomial coefficients.
_PLACING_TAGS = (33550, 33922, 34264, 34735, 50844)
_PHOTOMETRIC_TAG = 262
_PIXEL_AXES = "YXCSE"  # tifffile's letters for rows, columns, channels, samples and wavelengths.


def read_tiff(path: Path, request: Request) -> Image:
    """A picture, a stack or a map, as its tags declare it."""
    with TiffFile(path) as file:
        if not file.series:
            raise EOFError("it has no pages")
        if _is_for_gdal(file, path):
            return _read_map(file, path, request)
        parts = _parts(file)
        if len(parts) > 1:
            image = _read_parts(file, _choose_parts(file, parts, request.page), None, request)
        else:
            image = _read_parts(file, parts, request.page, request)
        has_unnamed_axis = "Q" in parts[0].axes

    if image.channel_axis is None and len(image.shape) > 2:
        if isinstance(request.channel_axis, int):
            return bands_along(image, request.channel_axis)
        if has_unnamed_axis and request.channel_axis == "auto" and not request.as_labels:
            warn_if_bands(image.data)
    return image


def _is_for_gdal(file: TiffFile, path: Path) -> bool:
    """A map, or a flat picture with GDAL's masks or scales. GDAL knows nothing of stacks."""
    first = file.pages.first
    if any(code in first.tags for code in _PLACING_TAGS):
        return True
    parts = _parts(file)
    if len(parts) > 1 or math.prod(parts[0].shape) > first.size:
        return False
    if file.is_imagej or file.is_ome:
        return has_world_file(path)
    return (
        any(code in first.tags for code in _GDAL_TAGS)
        or any(series.keyframe.is_mask for series in file.series)
        or first.compression == COMPRESSION.LERC
        or has_side_file(path)
    )


def _read_map(file: TiffFile, path: Path, request: Request) -> Image:
    from fuzzymoo.imaging.io.formats.rasters import read_raster

    full = [k for k, page in enumerate(file.pages) if _is_full(page.aspage())] or [0]
    if request.channel_axis == 0 and request.page is None:
        return join_bands([read_raster(path, "TIFF", request, k) for k in full])
    ambiguity = f"the map has {len(full)} pages"
    page = choose_page(request.page, len(full), ambiguity, ", or give --channel-axis 0 for bands")
    return read_raster(path, "TIFF", request, full[page])


def _is_full(part: Part) -> bool:
    return not (part.keyframe.is_reduced or part.keyframe.is_mask)


def _parts(file: TiffFile) -> list[Part]:
    """The arrays that the file describes, or else its pages, less previews and masks."""
    is_generic = file.series[0].kind == "generic"
    parts: list[Part] = [page.aspage() for page in file.pages] if is_generic else [*file.series]
    return list(filter(_is_full, parts)) or parts[:1]


def _choose_parts(file: TiffFile, parts: list[Part], page: int | None) -> list[Part]:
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


def _read_parts(file: TiffFile, parts: list[Part], page: int | None, request: Request) -> Image:
    first = parts[0].keyframe
    samples, axes = _stack(parts, page)
    measured = _measured(first, samples)
    samples, measured = _split_off_alpha(samples, first, measured)
    orientation = first.tags.valueof(ORIENTATION_TAG)
    image = as_image(
        upright(_values(samples, first, request.as_labels), orientation),
        None if measured is None else upright(measured[..., None], orientation)[..., 0],
    )
    if axes.startswith("T"):
        image = replace(image, timing=Timing())
    if file.ome_metadata and parts[0] in file.series:
        image = ome.calibrated(image, file.ome_metadata, file.series.index(parts[0]))
    if file.imagej_metadata and image.spacing is None:
        image = imagej.calibrated(image, file.imagej_metadata, first)
    if image.spacing and orientation in TRANSPOSING_ORIENTATIONS:
        *depth, down, across = image.spacing
        image = replace(image, spacing=(*depth, across, down))
    return image


def _stack_axes(part: Part) -> list[int]:
    """Time, and then depth and the like."""
    axes = [i for i, axis in enumerate(part.axes) if axis not in _PIXEL_AXES and part.shape[i] > 1]
    return sorted(axes, key=lambda i: part.axes[i] != "T")


def _stack(parts: list[Part], page: int | None) -> tuple[np.ndarray, str]:
    """([t,] [z,] y, x, channels), and the letters of the axes before y.

    `page` indexes the outermost axis of a stack.
    """
    part = parts[0]
    stack_axes = _stack_axes(part)
    plane_axes = [part.axes.index("Y"), part.axes.index("X")]
    letters = "".join(part.axes[axis] for axis in stack_axes)
    shape = [part.shape[axis] for axis in stack_axes + plane_axes]
    if len(parts) > 1:
        shape.insert(0, len(parts))
    channels = len(parts) * math.prod(part.shape) // max(math.prod(shape), 1)
    dtype = np.dtype(part.dtype)
    check_size(shape, channels, dtype.itemsize)
    check_type(dtype)
    if len(shape) > 4:
        raise Refusal(f"axes {part.axes} of shape {part.shape} are too many for a volume")
    if page is not None or (len(shape) == 4 and not letters.startswith("T")):
        count = shape[0] if stack_axes else 1
        page = choose_page(page, count, f"the file is a series of {count} volumes")

    stored = np.empty((len(parts), *part.shape), dtype)
    for plane, each in zip(stored, parts, strict=True):
        _check_complete(each.keyframe)
        _decode(each, plane)
    leading = [0] + [axis + 1 for axis in stack_axes + plane_axes]
    samples = np.moveaxis(stored, leading, range(len(leading))).reshape(*shape, channels)
    if page is not None and stack_axes:
        return samples[page].copy(), letters[1:]
    return samples, letters


def _decode(part: Part, out: np.ndarray) -> None:
    first = part.keyframe
    # tifffile turns YCbCr into RGB only in a JPEG stream. libtiff does so for the rest.
    is_jpeg = first.compression in tifffile.TIFF.IMAGE_COMPRESSIONS
    if first.photometric != PHOTOMETRIC.YCBCR or first.samplesperpixel != 3 or is_jpeg:
        part.asarray(out=out.view())  # tifffile reshapes what it is given.
        return
    import imagecodecs

    content = Path(first.parent.filehandle.path).read_bytes()
    flips = (first.tags.valueof(ORIENTATION_TAG, 1) - 1) % 4 + 1  # libtiff flips, but never turns.
    pages = filter(None, part.pages) if isinstance(part, TiffPageSeries) else [part]
    for plane, page in zip(out.reshape(-1, *first.shape), pages, strict=True):
        rgb = upright(imagecodecs.tiff_decode(content, index=page.index, asrgb=True), flips)
        plane[...] = np.moveaxis(rgb[..., :3], -1, first.axes.index("S"))


def _check_complete(page: TiffPage) -> None:
    """Some codecs fill in missing bytes without a word."""
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
    if max(ends, default=math.inf) > page.parent.filehandle.size:
        raise EOFError("the file ends before its pixels do")


def _measured(page: TiffPage, samples: np.ndarray) -> np.ndarray | None:
    """False where a stack has its no-data value, as our own label volumes do."""
    return (samples != page.nodata).any(axis=-1) if NO_DATA_TAG in page.tags else None


def _split_off_alpha(
    samples: np.ndarray, page: TiffPage, measured: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    is_marked = page.extrasamples and page.extrasamples[-1] != EXTRASAMPLE.UNSPECIFIED
    colours = samples[..., :-1]
    alpha = samples[..., -1]
    if not is_marked or not is_opacity(alpha):
        return samples, measured
    visible = alpha != 0
    if page.extrasamples[-1] == EXTRASAMPLE.ASSOCALPHA:
        opaque = alpha.max()
        partial = visible & (alpha != opaque)
        restored = colours[partial] * (opaque / alpha[partial, None])
        is_float = alpha.dtype.kind == "f"
        colours[partial] = restored if is_float else restored.round().clip(0, _white(page))
    return colours, visible if measured is None else visible & measured


def _values(samples: np.ndarray, page: TiffPage, as_labels: bool) -> np.ndarray:
    """Measurements, or else grey or RGB as a viewer shows them."""
    file = page.parent
    photometric = page.tags.valueof(_PHOTOMETRIC_TAG)
    is_inverted = photometric == PHOTOMETRIC.MINISWHITE
    if is_inverted and samples.dtype == bool:  # tifffile marks any boolean array as inverted.
        return samples if file.is_shaped else ~samples
    if photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE):
        # A microscope's look-up table only tints its measurements.
        if file.imagej_metadata:
            if photometric == PHOTOMETRIC.PALETTE:
                is_inverted = is_grey_ramp(_palette(page)) and _palette(page)[0, 0] > 0
            return imagej.calibrated_values(samples, file.imagej_metadata, is_inverted, as_labels)
        if file.is_ome:
            return samples
    if photometric == PHOTOMETRIC.PALETTE:
        palette = _palette(page)
        is_display_only = as_labels and labels_are_indices(palette)
        return samples if is_display_only else palette.take(samples[..., 0], axis=0)
    if is_inverted and samples.dtype.kind == "u":
        return samples if as_labels else _white(page) - samples
    if photometric == PHOTOMETRIC.SEPARATED and samples.shape[-1] == 4:
        paper = _white(page) - samples
        rgb = paper[..., :3] * (paper[..., 3:] / np.float32(_white(page)))
        return rgb if samples.dtype.kind == "f" else rgb.round().astype(samples.dtype)
    if photometric == PHOTOMETRIC.CIELAB and samples.dtype.kind == "u":
        samples[..., 1:3] += _white(page) // 2 + 1  # a* and b* are signed: centre them on grey.
    return samples


def _white(page: TiffPage) -> int:
    return 1 if np.dtype(page.dtype).kind == "f" else 2**page.bitspersample - 1


def _palette(page: TiffPage) -> np.ndarray:
    """(entries, 3), in 8 bits as viewers show it unless that would merge two colours."""
    palette = np.asarray(page.colormap).T
    short = (palette if palette.max() < 256 else palette >> 8).astype(np.uint8)
    return short if len(np.unique(short, axis=0)) == len(np.unique(palette, axis=0)) else palette
