"""Writing label and membership maps that lie exactly over their image in other programs."""

from pathlib import Path
from typing import Literal

import numpy as np

from fuzzymoo.common.atomic import StrPath, atomic_path, refuse_overwriting
from fuzzymoo.imaging.io.image import Image, Timing
from fuzzymoo.plotting.palette import palette

_CLASSIC_TIFF_BYTES = 2**32 - 2**25  # Its offsets have 32 bits, and the tags need room too.


def write_labels(path: StrPath, labels: np.ndarray, like: Image | None = None) -> None:
    """Write a label map, whole or not at all.

    Parameters
    ----------
    path : path
        Ends in .png, .tif, .nii or .nii.gz. A file of that name is replaced, unless `like` was
        read from it. A PNG is transparent outside the mask, and the labels are its palette indices
        or, beyond 255 of them, its 16-bit greys. The other kinds hold the labels as they are.
    labels : integer array
        From 0, with -1 outside the mask.
    like : Image, optional
        Gives a TIFF or NIfTI file its spacing, frames, georeference or affine.

    Examples
    --------
    >>> import tempfile
    >>> from fuzzymoo.imaging import read_image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_labels(f"{folder}/labels.tif", np.array([[0, 1], [1, -1]]))
    ...     read_image(f"{folder}/labels.tif").mask.tolist()
    [[True, True], [True, False]]
    """
    if labels.dtype.kind not in "biu" or labels.min() < -1 or labels.max() >= 2**15:
        raise ValueError(f"labels must be whole numbers from -1 to {2**15 - 1:,}")
    if Path(path).suffix.lower() == ".png":
        refuse_overwriting([path], like.files if like else ())
        _write_png(path, labels)
    else:
        _write_maps(path, labels.astype(np.int16)[None], like, "labels")


def write_membership(path: StrPath, membership: np.ndarray, like: Image | None = None) -> None:
    """Write one float32 map for each cluster, whole or not at all.

    Parameters
    ----------
    path : path
        Ends in .tif, .nii or .nii.gz.
    membership : array
        With the clusters along its last axis, as `Segmentation.membership` has them.
    like : Image, optional
        As for `write_labels`.
    """
    maps = np.moveaxis(membership, -1, 0).astype(np.float32, copy=False)
    _write_maps(path, maps, like, "membership")


def write_field(path: StrPath, field: np.ndarray, like: Image | None = None) -> None:
    """Write the field of uneven light, or of a scanner's bias, as one float32 map.

    Parameters
    ----------
    path : path
        Ends in .tif, .nii or .nii.gz.
    field : array
        `Segmentation.field`. The image divided by it is evenly lit.
    like : Image, optional
        As for `write_labels`.
    """
    _write_maps(path, np.asarray(field, np.float32)[None], like, "field")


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


def _write_maps(
    path: StrPath,
    maps: np.ndarray,
    like: Image | None,
    kind: Literal["labels", "membership", "field"],
) -> None:
    """`maps` is (maps, *like.shape)."""
    are_labels = kind == "labels"
    maps = np.asarray(maps)
    like = like or Image(maps[0], timing=Timing() if maps.ndim == 5 else None)
    if maps.shape[1:] != like.shape:
        raise ValueError(f"the map has shape {maps.shape[1:]}, but the image has {like.shape}")
    name = Path(path).name.lower()
    if not name.endswith((".tif", ".tiff", ".nii", ".nii.gz")):
        kinds = ".png, .tif" if are_labels else ".tif"
        raise ValueError(f"{path}: the name must end in {kinds}, .nii or .nii.gz")
    refuse_overwriting([path], like.files)
    with atomic_path(path) as temporary:
        if name.endswith((".nii", ".nii.gz")):
            from fuzzymoo.imaging.io.formats.nifti import write_nifti

            write_nifti(temporary, maps, like, are_labels, has_map_axis=kind == "membership")
        elif like.georeference:
            from fuzzymoo.imaging.io.formats.rasters import write_raster

            write_raster(temporary, maps, like.georeference, -1 if are_labels else None)
        else:
            _write_stack(temporary, maps, like, are_labels)


def _write_stack(path: Path, maps: np.ndarray, like: Image, are_labels: bool) -> None:
    import tifffile

    from fuzzymoo.imaging.io.formats import imagej
    from fuzzymoo.imaging.io.formats.tiff import NO_DATA_TAG

    tifffile.imwrite(
        path,
        np.moveaxis(maps, 0, -3),  # ImageJ wants a page for each map of each slice.
        photometric="minisblack",
        extratags=[(NO_DATA_TAG, "s", 0, "-1", False)] if are_labels else [],
        bigtiff=maps.nbytes > _CLASSIC_TIFF_BYTES,
        compression="zlib",
        compressionargs={"level": 1},
        **imagej.write_options(like),
    )
