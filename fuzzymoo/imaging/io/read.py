"""Reading an image file: which reader takes it, and one clear error if none can."""

import contextlib
import logging
import re
import stat
import threading
from collections.abc import Iterator
from pathlib import Path

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.imaging.io.checks import Refusal
from fuzzymoo.imaging.io.image import Image

__all__ = ["EXTENSIONS", "Image", "read_image"]

_NIFTI_EXTENSIONS = (".nii", ".nii.gz")
EXTENSIONS = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".gif"),
    *(".tif", ".tiff", ".btf", ".npy", *_NIFTI_EXTENSIONS),
)

# Files are known by their first bytes, since a download's extension is often wrong.
_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "WebP": rb"RIFF....WEBP",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "GIF": rb"GIF8[79]a",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "NumPy": rb"\x93NUMPY",
}
_UNREADABLE = {
    rb"....ftyp(hei|mif1|avif)": "HEIC and AVIF are not supported: export it as JPEG or PNG",
    rb".{128}DICM": "DICOM is not supported: convert it to NIfTI, for example with dcm2niix",
    rb"\Z": "the file is empty",
}


def read_image(path: StrPath, page: int | None = None, channel_axis: ChannelAxis = "auto") -> Image:
    """Read a PNG, JPEG, WebP, BMP, GIF, TIFF, .npy or NIfTI file with its true values.

    Palettes become colours, EXIF rotation is applied, and transparent, no-data and NaN pixels
    are left out of `mask`. Pages of one size make a volume.

    Parameters
    ----------
    page
        One page of a stack, frame of an animation or volume of a series, counted from 0.
    channel_axis
        The channel axis of a .npy file, as for `segment`. Other files say so themselves.

    Raises
    ------
    ValueError
        If the file is damaged, ambiguous, past a limit or no image. The message names the file.
    """
    path = Path(path)
    try:
        kind = _kind(path)
        with _decoding(kind):
            return _read(path, kind, page, channel_axis)
    except Refusal as refusal:
        raise ValueError(f"{path}: {refusal}") from refusal.__cause__


def _kind(path: Path) -> str:
    if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would wait for ever.
        raise Refusal("this is a folder, not an image" if path.is_dir() else "not a regular file")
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
    raise Refusal(f"not an image of a supported kind ({', '.join(_SIGNATURES)} or NIfTI)")


def _read(path: Path, kind: str, page: int | None, channel_axis: ChannelAxis) -> Image:
    """Each decoder is imported only for its own files, to keep start-up short."""
    if kind == "TIFF":
        from fuzzymoo.imaging.io.tiff import read_tiff

        return read_tiff(path, page)
    if kind == "NIfTI":
        from fuzzymoo.imaging.io.nifti import read_nifti

        return read_nifti(path, page)
    if kind == "NumPy":
        from fuzzymoo.imaging.io.npy import read_npy

        return read_npy(path, page, channel_axis)
    from fuzzymoo.imaging.io.pictures import read_picture

    return read_picture(path, kind, page)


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
