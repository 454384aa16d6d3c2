"""NumPy's .npy files."""

from pathlib import Path

import numpy as np

from fuzzymoo.filters.layout import ChannelAxis, Layout
from fuzzymoo.imaging.io.checks import Refusal, check_size, choose_page
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.samples import as_image


def read_npy(path: Path, page: int | None, channel_axis: ChannelAxis) -> Image:
    shape, dtype = _header(path)
    if dtype.kind not in "buif":
        raise Refusal(f"an image holds real numbers, not {dtype}")
    try:
        layout = Layout.of(shape, channel_axis)
    except ValueError as error:
        raise Refusal(str(error)) from None
    channels = 1 if layout.channel_axis is None else shape[layout.channel_axis]
    check_size(layout.shape, channels, dtype.itemsize)
    samples = layout.pixels(np.load(path, mmap_mode="r"))
    if page is not None or len(layout.shape) == 2:
        samples = samples[choose_page(page, len(samples))]
    return as_image(samples)


def _header(path: Path) -> tuple[tuple[int, ...], np.dtype]:
    with path.open("rb") as file:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    return shape, dtype
