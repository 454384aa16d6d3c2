"""What OME-XML declares about each image of a file."""

from dataclasses import replace
from xml.etree import ElementTree

from fuzzymoo.imaging.io.formats.units import in_one_unit
from fuzzymoo.imaging.io.image import Image, Timing


def calibrated(image: Image, xml: str, series: int) -> Image:
    """The image with its own series' pixel size, in micrometres, and its frame interval."""
    described = ElementTree.fromstring(xml).findall(".//{*}Pixels")
    # tifffile makes no series of an image whose pixels are only described.
    stored = [pixels for pixels in described if pixels.find("{*}TiffData") is not None]
    if series >= len(stored):
        return image
    declared = stored[series].attrib
    lengths = [
        (
            float(declared.get(f"PhysicalSize{axis}", 0)),
            declared.get(f"PhysicalSize{axis}Unit", "micron"),
        )
        for axis in "ZYX"[-len(image.frame_shape) :]
    ]
    if spacing := in_one_unit(lengths, "micron"):
        image = replace(image, spacing=spacing, unit="micron")
    if image.timing and (interval := float(declared.get("TimeIncrement", 0))):
        image = replace(image, timing=Timing(interval, declared.get("TimeIncrementUnit", "s")))
    return image
