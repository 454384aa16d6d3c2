"""Georeferenced rasters, read and written by GDAL."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader, MemoryFile

from fuzzymoo.imaging.io.checks import Refusal, check_size
from fuzzymoo.imaging.io.georeference import Georeference
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.request import Request
from fuzzymoo.imaging.io.samples import as_image, is_grey_ramp, is_opacity, labels_are_indices

# Naming the driver keeps GDAL from taking a file for one that points at other files or at servers.
_DRIVERS = {"TIFF": "GTiff", "JPEG 2000": "JP2OpenJPEG", "WebP": "WEBP"}


def read_raster(path: Path, kind: str, request: Request, directory: int = 0) -> Image:
    """`directory` is the index of a TIFF's page."""
    name = f"GTIFF_DIR:{directory + 1}:{path.absolute()}" if directory else str(path.absolute())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        warnings.simplefilter("ignore", rasterio.errors.NodataShadowWarning)
        try:
            with rasterio.open(name, driver=_DRIVERS.get(kind, kind)) as raster:
                return _placed(_pixels(raster, request), raster)
        except rasterio.errors.RasterioIOError as error:
            raise error.__cause__ or error from None  # GDAL's own words say what is wrong.


def write_raster(path: Path, maps: np.ndarray, place: Georeference, no_data: int | None) -> None:
    """Write (maps, y, x) as the bands of a GeoTIFF."""
    count, height, width = maps.shape
    # GDAL only logs a failure to write its last blocks, so a full disk must meet Python instead.
    with MemoryFile() as memory, warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with memory.open(
            driver="GTiff",
            width=width,
            height=height,
            count=count,
            dtype=maps.dtype,
            nodata=no_data,
            crs=place.crs or (rasterio.CRS() if place.gcps else None),
            transform=place.transform,
            gcps=list(place.gcps) or None,
            rpcs=place.rpcs,
            tiled=True,
            interleave="band",
            compress="deflate",
            zlevel=1,
            bigtiff="if_safer",
        ) as raster:
            raster.write(maps)
        path.write_bytes(memory.getbuffer())


def _pixels(raster: DatasetReader, request: Request) -> Image:
    if raster.dtypes[0].startswith("complex"):
        raise Refusal(f"an image holds real numbers, not {raster.dtypes[0]}")
    check_size(raster.shape, raster.count, np.dtype(raster.dtypes[0]).itemsize)
    samples = np.empty((*raster.shape, raster.count), raster.dtypes[0])
    raster.read(out=np.moveaxis(samples, -1, 0))
    bands = list(range(raster.count))
    has_alpha = raster.count > 1 and raster.colorinterp[-1] == ColorInterp.alpha
    if has_alpha and is_opacity(samples[..., -1]):
        # GDAL's masks leave alpha out beside a no-data value, or many bands, or floats.
        measured = _measured(raster, bands[:-1]) & (samples[..., -1] > 0)
        samples = samples[..., :-1]
    else:
        measured = _measured(raster, bands)

    if raster.colorinterp[0] == ColorInterp.palette and samples.shape[-1] == 1:
        entries = np.array(list(raster.colormap(1).values()), np.uint8)
        palette = entries[:, :3]
        measured &= entries[:, 3].take(samples[..., 0], mode="clip") > 0
        # GDAL makes up a table of greys for a TIFF of one bit, or whose zero is white.
        is_made_up = is_grey_ramp(palette) or np.array_equal(palette, [[0] * 3, [255] * 3])
        if not (labels_are_indices(palette) if request.as_labels else is_made_up):
            return as_image(palette.take(samples[..., 0], axis=0, mode="clip"), measured)
    image = as_image(_scaled(samples, raster), measured)
    return replace(image, value_unit=raster.units[0] if len(set(raster.units)) == 1 else None)


def _measured(raster: DatasetReader, bands: list[int]) -> np.ndarray:
    """Where GDAL's masks say that the bands hold a measurement."""
    # Pure red is not missing for its zeros, but one band at -9999 spoils the pixel.
    could_be_real = raster.nodata == 0 or raster.dtypes[0] == "uint8"
    join = np.logical_or if could_be_real else np.logical_and
    measured = raster.read_masks(bands[0] + 1) > 0
    for band in bands[1:]:
        if rasterio.enums.MaskFlags.per_dataset not in raster.mask_flag_enums[band]:
            join(measured, raster.read_masks(band + 1), out=measured)
    return measured


def _scaled(samples: np.ndarray, raster: DatasetReader) -> np.ndarray:
    exact = np.result_type(samples.dtype, np.float32)
    scales = np.array(raster.scales[: samples.shape[-1]], exact)
    offsets = np.array(raster.offsets[: samples.shape[-1]], exact)
    if (scales == 1).all() and not offsets.any():
        return samples
    with np.errstate(over="ignore"):  # In pixels that hold no data.
        values = samples * scales
        values += offsets
    return values


def _placed(image: Image, raster: DatasetReader) -> Image:
    gcps, their_crs = raster.gcps
    if not (raster.transform.is_identity or raster.transform.is_degenerate):
        place = Georeference(raster.shape, raster.crs, raster.transform, rpcs=raster.rpcs)
    elif gcps or raster.rpcs or raster.crs:
        place = Georeference(raster.shape, their_crs or raster.crs, None, tuple(gcps), raster.rpcs)
    else:
        return image
    spacing, unit = place.pixel_size()
    return replace(image, spacing=spacing, unit=unit, georeference=place)
