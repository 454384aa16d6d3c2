"""An image as it was read from a file."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fuzzymoo.filters.layout import Layout

TiffTag = tuple[Any, ...]
"""Code, type, count and value."""


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels with their true values and type, and what the file says about them."""

    data: np.ndarray
    """(y, x) or (z, y, x), followed by the channels if there are several."""
    channel_axis: int | None = None
    """-1 if `data` has channels."""
    mask: np.ndarray | None = None
    """False at transparent and no-data pixels; None if every pixel counts."""
    spacing: tuple[float, ...] | None = None
    """The size of a pixel along each spatial axis of `data`, if the file gives it."""
    unit: str | None = None
    """The unit of `spacing`, if the file names it."""
    nifti_header: Any = field(default=None, repr=False)
    """The header of a NIfTI file, with its affine."""
    geotiff_tags: tuple[TiffTag, ...] = field(default=(), repr=False)
    """The tags that place a GeoTIFF on the map."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The spatial axes: (y, x) or (z, y, x)."""
        return Layout.of(self.data.shape, self.channel_axis).shape

    def within(self, mask: np.ndarray) -> "Image":
        """This image, with the pixels outside `mask` left out too."""
        return replace(self, mask=mask if self.mask is None else mask & self.mask)
