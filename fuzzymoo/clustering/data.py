"""A table or an image, as methods see it."""

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fuzzymoo.filters.formation.field import Field
from fuzzymoo.filters.layout import usable_pixels
from fuzzymoo.filters.spacing import pixel_steps
from fuzzymoo.objectives.data.points import Points

Region = tuple[slice, ...]


def is_chunked(array: object) -> bool:
    """Whether this is a Dask or Zarr array, which may not fit in memory."""
    return type(array).__module__.startswith(("dask.array", "zarr."))


@dataclass(frozen=True, eq=False)
class Data:
    """A table or an image, as a `Method` sees it.

    Attributes
    ----------
    values : ndarray
        A table (rows, features) or an image (z, y, x, channels), in the user's units. Only the
        front doors and the chunked paths see Dask arrays here.
    weights : ndarray, optional
        A table's sample weights, or an image's mask (z, y, x). Masked pixels may hold anything.
    spacing : tuple of float
        An image's voxel size along z, y and x.
    gain : ndarray, optional
        The field (z, y, x) that `Method.survey` found over an image. Crops keep their part of it.
    """

    values: Any
    weights: Any = None
    spacing: tuple[float, ...] = (1.0, 1.0, 1.0)
    gain: np.ndarray | Field | None = field(default=None, kw_only=True)

    @property
    def is_image(self) -> bool:
        return self.values.ndim == 4

    @property
    def rows(self) -> np.ndarray:
        return self.values.reshape(-1, self.values.shape[-1])

    @property
    def steps(self) -> np.ndarray:
        """The distance to an image's next pixel along z, y and x, with the least as 1."""
        return pixel_steps(len(self.values), self.spacing)

    def crop(self, region: Region) -> "Data":
        weights = None if self.weights is None else self.weights[region]
        gain = None if self.gain is None else self.gain[region]
        return Data(self.values[region], weights, self.spacing, gain=gain)

    def read(self, regions: list[Region]) -> list["Data"]:
        """Copies, in memory, of parts of an image that may be chunked."""
        crops = list(map(self.crop, regions))
        parts = [(crop.values, crop.weights) for crop in crops]
        if is_chunked(self.values):
            import dask

            parts = dask.compute(*parts)
        copies = [
            (np.array(values), mask if mask is None else np.array(mask)) for values, mask in parts
        ]
        return [
            Data(values, usable_pixels(values, mask), self.spacing, gain=crop.gain)
            for (values, mask), crop in zip(copies, crops, strict=True)
        ]

    @functools.cached_property
    def points(self) -> Points:
        """The collapsed rows, built once and shared by every count and optimizer."""
        return Points.of(self.rows, None if self.weights is None else self.weights.ravel())
