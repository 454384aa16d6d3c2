"""A table or an image, as methods see it."""

import functools
from dataclasses import dataclass

import numpy as np

from fuzzymoo.objectives.points import Points


@dataclass(frozen=True, eq=False)
class Data:
    values: np.ndarray
    """A table (rows, features) or an image (z, y, x, channels), in the user's units."""
    weights: np.ndarray | None = None
    """A table's sample weights, or an image's mask (z, y, x). Masked pixels may hold anything."""
    spacing: tuple[float, ...] = (1.0, 1.0, 1.0)
    """An image's voxel size along z, y and x."""

    @property
    def is_image(self) -> bool:
        return self.values.ndim == 4

    @property
    def rows(self) -> np.ndarray:
        return self.values.reshape(-1, self.values.shape[-1])

    @functools.cached_property
    def points(self) -> Points:
        """The collapsed rows, built once and shared by every count and optimizer."""
        return Points.of(self.rows, None if self.weights is None else self.weights.ravel())
