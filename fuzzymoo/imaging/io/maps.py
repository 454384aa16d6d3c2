"""Writing label and membership maps that lie exactly over their image in other programs."""

from pathlib import Path
from typing import Any

import numpy as np

from fuzzymoo.common.atomic import StrPath, atomic_path
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.plotting.palette import palette


def write_labels(path: StrPath, labels: np.ndarray, like: Image | None = None) -> None:
    """Write a label map as .png, .tif, .nii or .nii.gz, whole or not at all.

    TIFF and NIfTI files hold the labels as they are, with -1 outside the mask, and take their
    spacing, georeferencing or affine from the image `like`. A PNG is transparent outside the
    mask; the labels are its palette indices or, beyond 255 of them, its 16-bit greys.
    """
    if labels.dtype.kind not in "biu" or labels.min() < -1 or labels.max() >= 2**15:
        raise ValueError(f"labels must be whole numbers from -1 to {2**15 - 1:,}")
    if Path(path).suffix.lower() == ".png":
        _write_png(path, labels)
    else:
        _write_maps(path, labels.astype(np.int16)[None], like, are_labels=True)


def write_membership(path: StrPath, membership: np.ndarray, like: Image | None = None) -> None:
    """Write one float32 map for each cluster as .tif, .nii or .nii.gz, like `write_labels`."""
    maps = np.moveaxis(membership, -1, 0).astype(np.float32, copy=False)
    _write_maps(path, maps, like, are_labels=False)


def _write_png(path: StrPath, labels: np.ndarray) -> None:
    import PIL.Image

    if labels.ndim != 2:
        raise ValueError(f"a PNG can't hold labels of shape {labels.shape}: write a .tif")
    count = int(labels.max()) + 1
    dtype = np.uint8 if count <= 255 else np.uint16
    outside = np.iinfo(dtype).max  # What -1 wraps round to.
    picture = PIL.Image.fromarray(labels.astype(dtype))
    if dtype == np.uint8:
        picture.putpalette(palette(count).tobytes().ljust(3 * 256, b"\xff"))
    if labels.min() < 0:
        picture.info["transparency"] = outside
    with atomic_path(path) as temporary:
        picture.save(temporary, "PNG", compress_level=3)


def _write_maps(path: StrPath, maps: np.ndarray, like: Image | None, are_labels: bool) -> None:
    """`maps` is (maps, y, x) or (maps, z, y, x)."""
    like = like or Image(maps[0])
    if maps.shape[1:] != like.shape:
        raise ValueError(f"the map has shape {maps.shape[1:]}, but the image has {like.shape}")
    name = Path(path).name.lower()
    if not name.endswith((".tif", ".tiff", ".nii", ".nii.gz")):
        kinds = ".png, .tif" if are_labels else ".tif"
        raise ValueError(f"{path}: the name must end in {kinds}, .nii or .nii.gz")
    with atomic_path(path) as temporary:
        if name.endswith((".tif", ".tiff")):
            _write_tiff(temporary, maps, like, are_labels)
        else:
            from fuzzymoo.imaging.io.nifti import write_nifti

            write_nifti(temporary, maps, like, are_labels)


def _write_tiff(path: Path, maps: np.ndarray, like: Image, are_labels: bool) -> None:
    import tifffile

    from fuzzymoo.imaging.io.tiff_metadata import NO_DATA_TAG

    tags = [*like.geotiff_tags, *[(NO_DATA_TAG, "s", 0, "-1")] * are_labels]
    options: dict[str, Any] = {"photometric": "minisblack", "extratags": tags}
    if like.geotiff_tags:  # GDAL looks for bands within one page.
        planar = "separate" if len(maps) > 1 else None
        options |= {"planarconfig": planar, "metadata": None, "tile": (256, 256)}
        maps = maps if planar else maps[0]
    else:  # ImageJ wants a page for each map of each slice.
        options |= _imagej_options(like)
        maps = np.moveaxis(maps, 0, -3)
    is_big = maps.nbytes > 2**32 - 2**25  # Compression may not bring it within a classic TIFF.
    tifffile.imwrite(
        path, maps, bigtiff=is_big, compression="zlib", compressionargs={"level": 1}, **options
    )


def _imagej_options(like: Image) -> dict[str, Any]:
    metadata: dict[str, Any] = {"axes": "ZCYX" if len(like.shape) == 3 else "CYX"}
    if like.spacing is None:
        return {"imagej": True, "metadata": metadata}
    *depth, down, across = like.spacing
    metadata["unit"] = like.unit or "pixel"
    if depth:
        metadata["spacing"] = depth[0]
    return {"imagej": True, "metadata": metadata, "resolution": (1 / across, 1 / down)}
