"""Where a TIFF's pixels are and how large: the conventions of GeoTIFF, GDAL, ImageJ and OME."""

import math
from xml.etree import ElementTree

import tifffile

from fuzzymoo.imaging.io.image import TiffTag

NO_DATA_TAG = 42113
_PIXEL_SCALE_TAG = 33550
_TRANSFORMATION_TAG = 34264
# Also tie points, the three tags of geographic keys, and rational polynomial coefficients.
_GEOTIFF_TAGS = (_PIXEL_SCALE_TAG, 33922, _TRANSFORMATION_TAG, 34735, 34736, 34737, 50844)
_MICROMETRES = {"pm": 1e-6, "Å": 1e-4, "nm": 1e-3, "µm": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6}


def geotiff_tags(page: tifffile.TiffPage) -> tuple[TiffTag, ...]:
    tags = [page.tags[code] for code in _GEOTIFF_TAGS if code in page.tags]
    # Text goes as bytes: the name of a projection may hold a degree sign, which is not ASCII.
    values = (tag.value.encode() if isinstance(tag.value, str) else tag.value for tag in tags)
    return tuple((t.code, t.dtype, t.count, value) for t, value in zip(tags, values, strict=True))


def no_data(page: tifffile.TiffPage) -> float | None:
    text = page.tags.valueof(NO_DATA_TAG)
    return float(text.replace(",", ".")) if text else None


def spacing(
    file: tifffile.TiffFile, page: tifffile.TiffPage, dimensions: int
) -> tuple[float, ...] | None:
    """The last `dimensions` of (z, y, x). A printing resolution says nothing about the scene."""
    sizes = (_map_spacing(page) or _ome_spacing(file) or _imagej_spacing(file, page))[-dimensions:]
    is_known = len(sizes) == dimensions and all(0 < size < math.inf for size in sizes)
    return sizes if is_known else None


def unit(file: tifffile.TiffFile) -> str | None:
    return "micron" if file.is_ome else (file.imagej_metadata or {}).get("unit")


def _map_spacing(page: tifffile.TiffPage) -> tuple[float, ...]:
    if scale := page.tags.valueof(_PIXEL_SCALE_TAG):
        return abs(scale[1]), abs(scale[0])
    if matrix := page.tags.valueof(_TRANSFORMATION_TAG):
        return math.hypot(matrix[1], matrix[5]), math.hypot(matrix[0], matrix[4])
    return ()


def _ome_spacing(file: tifffile.TiffFile) -> tuple[float, ...]:
    """In micrometres."""
    if not file.ome_metadata:
        return ()
    pixels = ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels")
    sizes = {} if pixels is None else pixels.attrib
    return tuple(
        float(sizes.get(f"PhysicalSize{axis}", 0))
        * _MICROMETRES.get(sizes.get(f"PhysicalSize{axis}Unit", "µm"), 1.0)
        for axis in "ZYX"
    )


def _imagej_spacing(file: tifffile.TiffFile, page: tifffile.TiffPage) -> tuple[float, ...]:
    metadata = file.imagej_metadata or {}
    if not ({"unit", "spacing"} & metadata.keys() and all(page.resolution)):
        return ()
    across, down = page.resolution
    return abs(float(metadata.get("spacing", 1))), 1 / down, 1 / across
