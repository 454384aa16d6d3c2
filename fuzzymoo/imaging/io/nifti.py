"""NIfTI volumes. The file's axes (i, j, k) are the Image's (x, y, z)."""

import dataclasses
import math
from pathlib import Path
from types import ModuleType

import numpy as np

from fuzzymoo.imaging.io.checks import Refusal, check_length, check_size, choose_page
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.samples import as_image

_BEST_GZIP_RATIO = 1032
_UNITS = {1: "meter", 2: "mm", 3: "micron"}


def read_nifti(path: Path, page: int | None) -> Image:
    volume = _nibabel().load(path, mmap=False)
    dtype = volume.get_data_dtype()
    if dtype.kind == "c":
        raise Refusal(f"an image holds real numbers, not {dtype}")
    spatial = volume.shape[:3]
    times, components = math.prod(volume.shape[3:4]), math.prod(volume.shape[4:])
    if len(spatial) < 2:
        raise Refusal(f"shape {volume.shape} is not that of an image or a volume")
    check_size(spatial[::-1], components, dtype.itemsize)
    shrinkage = _BEST_GZIP_RATIO if path.suffix.lower() == ".gz" else 1
    check_length(path, math.prod(volume.shape) * dtype.itemsize / shrinkage)
    time = choose_page(page, times, f"the file is a series of {times} volumes")
    samples = volume.dataobj[:, :, :, time] if times > 1 else np.asarray(volume.dataobj)
    if dtype.names:
        samples = np.stack([samples[colour] for colour in "RGB"], axis=-1)
    samples = np.moveaxis(samples.reshape(*spatial, -1, order="F").T, 0, -1)
    spacing = tuple(float(size) for size in volume.header.get_zooms()[: len(spatial)])
    return dataclasses.replace(
        as_image(samples),
        spacing=spacing[::-1] if all(0 < size < np.inf for size in spacing) else None,
        unit=_UNITS.get(volume.header["xyzt_units"] % 8),
        nifti_header=volume.header,
    )


def write_nifti(path: Path, maps: np.ndarray, like: Image, are_labels: bool) -> None:
    """Write (maps, y, x) or (maps, z, y, x) in the space of `like`. Maps are the fourth axis."""
    nibabel = _nibabel()
    voxels = maps[0].T if are_labels else maps.reshape(len(maps), -1, *maps.shape[-2:]).T
    if like.nifti_header is None:
        steps = (*reversed(like.spacing or ()), 1, 1, 1)[:3]
        volume = nibabel.Nifti1Image(voxels, np.diag([*steps, 1]))
    else:
        is_second = isinstance(like.nifti_header, nibabel.Nifti2Header)
        kind = nibabel.Nifti2Image if is_second else nibabel.Nifti1Image
        volume = kind(voxels, None, like.nifti_header, dtype=maps.dtype)
    header = volume.header
    header.set_intent("label" if are_labels else "none")
    header["cal_min"] = header["cal_max"] = 0  # The source's display range would hide the maps.
    header.extensions.clear()
    volume.to_filename(path)


def _nibabel() -> ModuleType:
    try:
        import nibabel
    except ImportError:
        raise Refusal('NIfTI files need nibabel: in the clone, pip install ".[nifti]"') from None
    return nibabel
