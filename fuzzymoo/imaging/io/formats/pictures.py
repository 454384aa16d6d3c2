"""Everyday pictures: PNG, JPEG, WebP, BMP and GIF."""

import pkgutil
from pathlib import Path

import numpy as np
import PIL.Image

from fuzzymoo.imaging.io.checks import check_length, check_size
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.request import Request, choose_page
from fuzzymoo.imaging.io.samples import ORIENTATION_TAG, as_image, labels_are_indices, upright

# Not PIL.Image.open: its size limit, a global setting, turns down a 200-megapixel phone photo.
_OPENERS = {
    "PNG": "PIL.PngImagePlugin:PngImageFile",
    "JPEG": "PIL.JpegImagePlugin:JpegImageFile",
    "WebP": "PIL.WebPImagePlugin:WebPImageFile",
    "BMP": "PIL.BmpImagePlugin:BmpImageFile",
    "GIF": "PIL.GifImagePlugin:GifImageFile",
}


def read_picture(path: Path, kind: str, request: Request) -> Image:
    """A file of this `kind`, as a viewer shows it."""
    with pkgutil.resolve_name(_OPENERS[kind])(path) as picture:
        check_size(picture.size[::-1], len(picture.getbands()), itemsize=1)
        if kind == "JPEG":  # Each block of 8 x 8 pixels takes at least one bit.
            check_length(path, picture.width * picture.height / 64 / 8)
        frames = getattr(picture, "n_frames", 1)
        ambiguity = f"the file is an animation of {frames} frames"
        picture.seek(choose_page(request.page, frames, ambiguity))
        orientation = _orientation(picture)
        if request.as_labels and picture.mode == "P" and labels_are_indices(_palette(picture)):
            samples = np.dstack([picture, picture.convert("RGBA").getchannel("A")])
        elif kind == "PNG" and frames == 1:  # Pillow would cut 16-bit colour to 8 bits.
            import imagecodecs

            samples = imagecodecs.png_decode(path.read_bytes())
        else:
            samples = _decode(picture)
    return _masked_by_alpha(upright(np.atleast_3d(samples), orientation))


def from_pillow(picture: PIL.Image.Image) -> Image:
    """A Pillow image as its file would be read, but never turned: labels fit its array."""
    return _masked_by_alpha(np.atleast_3d(_decode(picture)))


def _masked_by_alpha(samples: np.ndarray) -> Image:
    if samples.shape[-1] in (2, 4):
        return as_image(samples[..., :-1], mask=samples[..., -1] > 0)
    return as_image(samples)


def _palette(picture: PIL.Image.Image) -> np.ndarray:
    return np.reshape(picture.getpalette() or [], (-1, 3))


def _orientation(picture: PIL.Image.Image) -> int | None:
    exif = PIL.Image.Exif()
    try:
        exif.load(picture.info.get("exif", b""))
    except SyntaxError:  # Viewers show a picture with broken EXIF data as it is stored.
        return None
    return exif.get(ORIENTATION_TAG)


def _decode(picture: PIL.Image.Image) -> np.ndarray:
    """Grey or three colours, followed by alpha if there is any."""
    if not picture.has_transparency_data:
        is_indirect = picture.mode in ("P", "CMYK", "RGBX")
        return np.asarray(picture.convert("RGB") if is_indirect else picture)
    if picture.mode.startswith("I"):  # Converting it would cut it to 8 bits.
        grey = np.asarray(picture)
        return np.dstack([grey, grey != picture.info["transparency"]])
    return np.asarray(picture.convert("LA" if picture.mode in ("1", "L", "LA", "La") else "RGBA"))
