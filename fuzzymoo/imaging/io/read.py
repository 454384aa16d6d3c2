"""Reading an image file: which reader takes it, and one clear error if none can."""

import contextlib
import logging
import os
import re
import stat
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.imaging.io.bands import check_same_place, join_bands
from fuzzymoo.imaging.io.checks import Refusal
from fuzzymoo.imaging.io.formats.side_files import has_side_file
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.request import Request, choose_page

_NIFTI_EXTENSIONS = (".nii", ".nii.gz")
_DICOM_EXTENSIONS = (".dcm", ".dicom", ".ima")
EXTENSIONS = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".gif", ".jp2"),
    *(".tif", ".tiff", ".btf", ".npy", *_NIFTI_EXTENSIONS),
)
"""Of the files that are one image each. A DICOM file may be a slice, and have any name."""

# Files are known by their first bytes, since a download's extension is often wrong.
_SIGNATURES = {
    "DICOM": rb".{128}DICM",  # First, since those 128 bytes may be a TIFF's header.
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "JPEG 2000": rb"\0\0\0\x0cjP  ",
    "WebP": rb"RIFF....WEBP",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "GIF": rb"GIF8[79]a",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "NumPy": rb"\x93NUMPY",
}
_UNREADABLE = {
    rb"....ftyp(hei|mif1|avif)": "HEIC and AVIF are not supported: export it as JPEG or PNG",
    rb"\Z": "the file is empty",
}


def read_image(
    path: StrPath | Sequence[StrPath], page: int | None = None, channel_axis: ChannelAxis = "auto"
) -> Image:
    """Read a picture, a microscope's stack, a map or a scan, with its true values.

    Palettes become colours, calibration and EXIF rotation are applied, and transparent, no-data
    and NaN pixels are left out of `mask`. Pages of one size make a volume.

    Parameters
    ----------
    path : path, or list of paths
        A PNG, JPEG, JPEG 2000, WebP, BMP, GIF, TIFF, .npy, NIfTI or DICOM file, or a folder with a
        DICOM series. Those in a list are the bands of one image, and must share a grid.
    page : int, optional
        One page of a stack, frame of an animation or volume of a series, counted from 0.
    channel_axis : int, None or "auto"
        The axis that holds bands, in a file that doesn't say: a .npy file, a TIFF stack, or a
        4-D NIfTI file, where it is 3.

    Returns
    -------
    Image

    Raises
    ------
    ValueError
        If the file is damaged, ambiguous, past a limit or no image. The message names the file.

    Examples
    --------
    >>> from pathlib import Path
    >>> from skimage import data
    >>> coins = Path(data.data_dir, "coins.png")
    >>> read_image(coins).shape
    (303, 384)
    >>> read_image([coins, coins]).data.shape
    (303, 384, 2)
    """
    paths = [path] if isinstance(path, str | os.PathLike) else path
    return read_bands([Path(each) for each in paths], Request(page, channel_axis))


def read_bands(paths: Sequence[Path], request: Request) -> Image:
    """The image whose bands are those of all the files."""
    if not paths:
        raise ValueError("give at least one image file")
    images = [read_file(paths[0], request)]
    for path in paths[1:]:
        image = read_file(path, request)
        if (image.shape, image.frame_shape) != (images[0].shape, images[0].frame_shape):
            raise ValueError(
                f"{path} has shape {image.shape}, but {paths[0]} has {images[0].shape}: the "
                "bands of an image must be on one grid"
            )
        check_same_place(image, images[0], path, paths[0])
        images.append(image)
    return join_bands(images)


def read_file(path: Path, request: Request) -> Image:
    """One file, or the DICOM series in a folder."""
    with _naming(path):
        if path.is_dir():
            return _read_folder(path, request)
        kind = _kind(path)
        with _decoding(kind):
            return replace(_read(path, kind, request), files=(path.absolute(),))


def read_slices(folder: Path, files: Sequence[Path], page: int | None) -> Image:
    """One of the series that `series_in` found."""
    from fuzzymoo.imaging.io.formats.dicom import read_dicom

    with _naming(folder), _decoding("DICOM"):
        return replace(read_dicom(files, page), files=tuple(file.absolute() for file in files))


def dicom_files(folder: Path) -> Iterator[Path]:
    """Those in a folder, whatever they are called."""
    for name in sorted(os.listdir(folder)):
        path = folder / name
        if not name.startswith(".") and not name.lower().endswith(EXTENSIONS):
            with contextlib.suppress(OSError, Refusal):
                if _kind(path) == "DICOM":
                    yield path


def series_in(folder: Path) -> list[list[Path]]:
    """The files of each DICOM image in a folder."""
    from fuzzymoo.imaging.io.formats.dicom import group_series

    files = list(dicom_files(folder))
    return group_series(files) if files else []


def _read_folder(folder: Path, request: Request) -> Image:
    series = series_in(folder)
    if not series:
        raise Refusal("this is a folder with no DICOM series, not an image")
    if len(series) == 1:
        return read_slices(folder, series[0], request.page)
    chosen = choose_page(request.page, len(series), f"the folder has {len(series)} series")
    return read_slices(folder, series[chosen], None)


def _kind(path: Path) -> str:
    if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would wait for ever.
        raise Refusal("not a regular file")
    with path.open("rb") as file:
        start = file.read(132)
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return kind
    for signature, reason in _UNREADABLE.items():
        if re.match(signature, start, re.DOTALL):
            raise Refusal(reason)
    if path.name.lower().endswith(_NIFTI_EXTENSIONS):
        return "NIfTI"
    if path.name.lower().endswith(_DICOM_EXTENSIONS):  # Old files have no signature.
        return "DICOM"
    raise Refusal(f"not an image of a supported kind ({', '.join(_SIGNATURES)} or NIfTI)")


def _read(path: Path, kind: str, request: Request) -> Image:
    """Each decoder is imported only for its own files, to keep start-up short."""
    if kind == "TIFF":
        from fuzzymoo.imaging.io.formats.tiff import read_tiff

        return read_tiff(path, request)
    if kind == "NIfTI":
        from fuzzymoo.imaging.io.formats.nifti import read_nifti

        return read_nifti(path, request)
    if kind == "DICOM":
        from fuzzymoo.imaging.io.formats.dicom import read_dicom

        return read_dicom([path], request.page)
    if kind == "NumPy":
        from fuzzymoo.imaging.io.formats.npy import read_npy

        return read_npy(path, request)
    if kind == "JPEG 2000" or has_side_file(path):
        from fuzzymoo.imaging.io.formats.rasters import read_raster

        choose_page(request.page, 1)
        return read_raster(path, kind, request)
    from fuzzymoo.imaging.io.formats.pictures import read_picture

    return read_picture(path, kind, request)


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise ValueError(f"{path}: {refusal}") from refusal.__cause__


@contextlib.contextmanager
def _decoding(kind: str) -> Iterator[None]:
    """Turn whatever a decoder raises into a Refusal, and keep its chatter off the terminal."""
    try:
        with _watching_logs():
            yield
    except Refusal:
        raise
    except MemoryError as error:
        raise Refusal("there is not enough memory to read it") from error
    except Exception as error:
        detail = " ".join(str(error).split()) or type(error).__name__
        raise Refusal(f"the {kind} file is truncated or damaged ({detail})") from error


# tifffile only logs a stack that is cut short, then returns the pages that it found, or zeros.
_LOST_PAGES = re.compile(
    "invalid (page|value) offset|invalid offset to (first )?page|corrupted tag list"
    "|invalid circular|Missing data|incorrect StripOffsets count|ImageJ series metadata invalid"
)


@contextlib.contextmanager
def _watching_logs() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("tifffile", "imagecodecs", "nibabel.global")]
    reader = threading.get_ident()
    losses = []

    def withhold(record: logging.LogRecord) -> bool:
        if record.thread == reader and (loss := _LOST_PAGES.search(record.getMessage())):
            losses.append(loss.group())
        return record.thread != reader

    for logger in loggers:
        logger.addFilter(withhold)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(withhold)
    if losses:
        raise EOFError(losses[0])
