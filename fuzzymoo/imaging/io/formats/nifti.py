"""NIfTI volumes. The file's axes (i, j, k) are the Image's (x, y, z)."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from fuzzymoo.imaging.io.checks import Refusal, check_length, check_size, check_type, import_extra
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.request import Request, choose_page
from fuzzymoo.imaging.io.samples import as_image

_BEST_GZIP_RATIO = 1032
_UNITS = {1: "meter", 2: "mm", 3: "micron"}


def read_nifti(path: Path, request: Request) -> Image:
    """One volume with its affine, or all of a file's volumes as bands."""
    volume = import_extra("nibabel", "NIfTI").load(path, mmap=False)
    header = volume.header
    dtype = volume.get_data_dtype()
    check_type(dtype[0] if dtype.names else dtype)
    spatial = volume.shape[:3]
    if len(spatial) < 2:
        raise Refusal(f"shape {volume.shape} is not that of an image or a volume")
    n_volumes = math.prod(volume.shape[3:4])
    are_bands = n_volumes > 1 and _asks_for_bands(request, len(volume.shape))
    check_size(spatial[::-1], math.prod(volume.shape[3 if are_bands else 4 :]), dtype.itemsize)
    shrinkage = _BEST_GZIP_RATIO if path.suffix.lower() == ".gz" else 1
    check_length(path, math.prod(volume.shape) * dtype.itemsize / shrinkage)

    if are_bands:
        samples = np.asarray(volume.dataobj)
    else:
        ambiguity = f"the file is a series of {n_volumes} volumes"
        k = choose_page(request.page, n_volumes, ambiguity, ", or give --channel-axis 3 for bands")
        samples = volume.dataobj[:, :, :, k] if n_volumes > 1 else np.asarray(volume.dataobj)
    mask = (samples["A"] > 0).reshape(spatial).T if "A" in (dtype.names or ()) else None
    if dtype.names:
        samples = np.stack([samples[colour] for colour in "RGB"], axis=-1)
    samples = np.moveaxis(samples.reshape(*spatial, -1, order="F").T, 0, -1)

    affine = header.get_best_affine() if header["sform_code"] or header["qform_code"] else None
    sizes = np.array(header.get_zooms()[: len(spatial)], float)
    if affine is not None:  # Some programs resample a scan and leave its old zooms.
        steps = np.linalg.norm(affine[:3, : len(spatial)], axis=0)
        sizes = sizes if np.allclose(sizes, steps, rtol=1e-4, atol=0) else steps
    return replace(
        as_image(samples, mask),
        spacing=tuple(sizes[::-1].tolist()) if all(0 < size < np.inf for size in sizes) else None,
        unit=_UNITS.get(header["xyzt_units"] % 8),
        nifti_header=header,
        affine=affine,
    )


def _asks_for_bands(request: Request, n_axes: int) -> bool:
    if request.page is not None:
        return False
    if isinstance(request.channel_axis, int) and request.channel_axis not in (3, 3 - n_axes):
        raise Refusal("the bands of a NIfTI file are its fourth axis: give --channel-axis 3")
    return isinstance(request.channel_axis, int)


def write_nifti(
    path: Path, maps: np.ndarray, like: Image, are_labels: bool, has_map_axis: bool
) -> None:
    """Write (maps, *like.shape) in the space of `like`. Frames come fourth, and then maps."""
    nibabel = import_extra("nibabel", "NIfTI")
    frames = like.shape[:1] if like.timing else ()
    voxels = maps.reshape(len(maps), *frames, -1, *maps.shape[-2:]).T
    if not has_map_axis:
        voxels = voxels[..., 0] if frames else maps[0].T
    if like.nifti_header is None:
        steps = (*reversed(like.spacing or ()), 1, 1, 1)[:3]
        affine = np.diag([*steps, 1]) if like.affine is None else like.affine
        volume = nibabel.Nifti1Image(voxels, affine)
        volume.header.set_xyzt_units(like.unit if like.unit in _UNITS.values() else None)
    else:
        is_second = isinstance(like.nifti_header, nibabel.Nifti2Header)
        kind = nibabel.Nifti2Image if is_second else nibabel.Nifti1Image
        volume = kind(voxels, None, like.nifti_header, dtype=maps.dtype)
    header = volume.header
    header.set_intent("label" if are_labels else "none")
    header["cal_min"] = header["cal_max"] = 0  # The source's display range would hide the maps.
    header.extensions.clear()
    volume.to_filename(path)
