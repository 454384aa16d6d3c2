"""A smooth field over an image, held on a coarse grid, and the thumbnail that it is fitted to."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fuzzymoo.filters.formation.specks import bulk_range
from fuzzymoo.filters.robust import thinned
from fuzzymoo.filters.spacing import pixel_steps
from fuzzymoo.filters.windows import inside_mask

Region = tuple[slice, ...]

FINE_STRIDE = 3
"""The least distance between a fine thumbnail's cells, in pixels."""

_CELLS = 65_000  # Tuned on the pages: paper must show between the lines of a megapixel of text.
_FINER = 16  # A fine thumbnail may have this many times more.
_MOST_VALUES = 400_000  # Cells times channels, which bounds the memory for many bands.
_GLINT = 4  # Values are held to within this many ranges, so that a glint weighs little.
_TRIMMED = 2  # Of a cell's nine pixels, at each end. Among impulses, only the median is kept.


class Thumbnail(NamedTuple):
    """An image's brightness at evenly spaced places."""

    brightness: np.ndarray
    """(z, y, x), above `black`, with a mean of 1."""
    inside: np.ndarray
    strides: tuple[int, ...]
    """Pixels from one cell to the next along z, y and x."""
    steps: np.ndarray
    """The distance from one cell to the next along z, y and x, with the least as 1."""
    black: np.ndarray
    """Each channel's value where there is no light."""
    unit: np.ndarray
    """Each channel's mean above `black`."""
    rises: np.ndarray
    """(2, z, y, x): how the brightness changes from one pixel to the next, along y and x."""

    @property
    def mask(self) -> np.ndarray | None:
        """`inside`, or None if every cell is."""
        return None if self.inside.all() else self.inside

    def crop(self, region: Region) -> "Thumbnail":
        """The cells in a region."""
        return self._replace(
            brightness=self.brightness[region],
            inside=self.inside[region],
            rises=self.rises[:, *region],
        )


def thumbnail_regions(
    shape: tuple[int, ...], steps: np.ndarray, is_fine: bool = False
) -> list[Region]:
    """Nine strided parts of a (z, y, x, channels) image, which hold 3 x 3 pixels for each cell."""
    wanted = min(_CELLS, _MOST_VALUES / shape[3])
    distance = 1.0
    if is_fine:
        wanted *= _FINER
        distance = FINE_STRIDE
    while math.prod(np.ceil(shape[:3] / np.ceil(distance / steps))) > 1.5 * wanted:
        distance += 1
    z, y, x = np.ceil(distance / steps).astype(int).tolist()
    return [
        (slice(0, None, z), slice(dy, shape[1] - 2 + dy, y), slice(dx, shape[2] - 2 + dx, x))
        for dy in range(3)
        for dx in range(3)
    ]


def thumbnail(
    parts: list[np.ndarray], inside: np.ndarray, strides: tuple[int, ...], steps: np.ndarray
) -> Thumbnail | None:
    """The thumbnail from the pixels of `thumbnail_regions`, or None if they are all alike."""
    middle = inside_mask(parts[4], inside)
    extent = np.ptp(np.ascontiguousarray(middle.T, float), axis=1)
    middle = thinned(middle, 10_000).astype(float)
    low, high = np.transpose([bulk_range(channel) for channel in middle.T])
    span = np.where(high > low, high - low, extent)
    if not span.any():
        return None
    # Zero is black, unless the values are signed or sit on a pedestal that dwarfs their range.
    mean = middle.clip(low, high).mean(axis=0)
    black = np.where(mean < -low / 2, low, np.maximum(low - 4 * span, 0))
    unit = np.maximum(mean - black, span / 1000)
    weights = np.divide(1 / np.count_nonzero(span), unit, out=np.zeros_like(unit), where=span > 0)
    darkest = weights @ (low - black)
    glint = _GLINT * weights @ span
    nine = np.zeros((len(parts), *inside.shape), np.float32)
    for plane, part in zip(nine, parts, strict=True):
        for k in np.flatnonzero(weights):
            plane += weights[k] * np.where(inside, part[..., k] - black[k], 0)
    nine.clip(np.float32(darkest - glint), np.float32(darkest + glint), out=nine)
    rises = np.array([nine[3:6] - nine[:3], nine[1::3] - nine[::3]]).mean(axis=1)
    has_impulses = _has_impulses(*(inside_mask(part, inside) for part in parts[4:6]))
    trimmed = len(parts) // 2 if has_impulses else _TRIMMED
    brightness = np.sort(nine, axis=0)[trimmed:-trimmed].mean(axis=0)
    cell_steps = pixel_steps(len(inside), tuple(steps * strides))
    return Thumbnail(brightness, inside, strides, cell_steps, black, unit, rises)


def _has_impulses(pixels: np.ndarray, neighbours: np.ndarray) -> bool:
    """Whether the lowest or the highest value is common, and seldom shared by the next pixel."""
    for extreme in pixels.min(), pixels.max():
        hits = pixels == extreme
        if hits.mean() > 0.01 and np.mean(neighbours[hits] == extreme) < 2 * hits.mean() < 0.7:
            return True
    return False


@dataclass(frozen=True, eq=False)
class Field:
    """A gain for each pixel: pixel - black = gain * (level - black).

    It is indexed like a (z, y, x) array, and interpolates only the part that is asked for, so a
    tile gets exactly the gains that the whole image has there.
    """

    gains: np.ndarray
    """At a thumbnail's cells."""
    strides: tuple[int, ...]
    shape: tuple[int, ...]

    dtype = np.dtype(np.float32)
    ndim = 3

    def __getitem__(self, region: Region) -> np.ndarray:
        region = (*region, slice(None), slice(None))[:3]
        first_cell = (0, 1, 1)  # The middle of its 3 x 3 pixels.
        places = [
            ((np.arange(*part.indices(size)) - first) / stride).clip(0, cells - 1)
            for part, size, first, stride, cells in zip(
                region, self.shape, first_cell, self.strides, self.gains.shape, strict=True
            )
        ]
        gains = self.gains.astype(np.float32, copy=False)
        for axis in (0, 2, 1):  # Whole rows last, since they are the quickest to copy.
            below = places[axis].astype(int)
            above = np.minimum(below + 1, gains.shape[axis] - 1)
            share = (places[axis] - below).astype(np.float32).reshape(-1, *[1] * (2 - axis))
            gains = gains.take(below, axis) * (1 - share) + gains.take(above, axis) * share
        return gains
