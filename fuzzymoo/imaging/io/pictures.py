"""Everyday pictures: PNG, JPEG, WebP, BMP and GIF."""

from collections.abc import Callable
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from fuzzymoo.imaging.io.checks import check_length, check_size, choose_page
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.samples import ORIENTATION_TAG, as_image, upright

# Not PIL.Image.open: its size limit, a global setting, turns down a 200-megapixel phone photo.
_OPENERS: dict[str, Callable[[Path], ImageFile]] = {
    "PNG": PngImageFile,
    "JPEG": JpegImageFile,
    "WebP": WebPImageFile,
    "BMP": BmpImageFile,
    "GIF": GifImageFile,
}


def read_picture(path: Path, kind: str, page: int | None) -> Image:
    with _OPENERS[kind](path) as picture:
        check_size(picture.size[::-1], len(picture.getbands()), itemsize=1)
        if kind == "JPEG":  # Each block of 8 x 8 pixels takes at least one bit.
            check_length(path, picture.width * picture.height / 64 / 8)
        frames = getattr(picture, "n_frames", 1)
        picture.seek(choose_page(page, frames, f"the file is an animation of {frames} frames"))
        orientation = _orientation(picture)
        if kind == "PNG" and frames == 1:  # Pillow would cut 16-bit colour to 8 bits.
            samples = imagecodecs.png_decode(path.read_bytes())
        else:
            samples = _decode(picture)
    samples = upright(np.atleast_3d(samples), orientation)
    if samples.shape[-1] in (2, 4):
        return as_image(samples[..., :-1], mask=samples[..., -1] > 0)
    return as_image(samples)


def _orientation(picture: ImageFile) -> int | None:
    exif = PIL.Image.Exif()
    try:
        exif.load(picture.info.get("exif", b""))
    except SyntaxError:  # Viewers show a picture with broken EXIF data as it is stored.
        return None
    return exif.get(ORIENTATION_TAG)


def _decode(picture: ImageFile) -> np.ndarray:
    """Grey or RGB, followed by alpha if there is any."""
    if picture.mode in ("1", "L", "I;16", "RGB") and not picture.has_transparency_data:
        return np.asarray(picture)
    return np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
