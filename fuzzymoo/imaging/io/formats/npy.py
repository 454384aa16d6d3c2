"""NumPy's .npy files."""

from pathlib import Path

import numpy as np

from fuzzymoo.imaging.io.arrays import find_layout, has_alpha
from fuzzymoo.imaging.io.checks import Refusal, check_size, check_type
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.request import Request, choose_page
from fuzzymoo.imaging.io.samples import as_image


def read_npy(path: Path, request: Request) -> Image:
    """An array, whose axes the request or its shape explains."""
    shape, dtype = _header(path)
    check_type(dtype)
    if len(shape) < 3:
        check_size(shape, 1, dtype.itemsize)
    array = np.load(path, mmap_mode="r")  # Nothing is read until the size has been checked.
    # A page is one of a volume's slices, and a label map has no bands.
    n_spatial = 3 if request.page is not None or request.as_labels else None
    try:
        layout = find_layout(array, request.channel_axis, n_spatial, request.n_channels)
    except ValueError as error:
        raise Refusal(str(error)) from None
    samples = layout.pixels(array)
    check_size(layout.shape, samples.shape[-1], dtype.itemsize)
    if request.page is not None or len(layout.shape) == 2:
        samples = samples[choose_page(request.page, len(samples))]
    if has_alpha(samples, request.n_channels):
        return as_image(samples[..., :-1], mask=samples[..., -1] > 0)
    return as_image(samples)


def _header(path: Path) -> tuple[tuple[int, ...], np.dtype]:
    with path.open("rb") as file:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    return shape, dtype
