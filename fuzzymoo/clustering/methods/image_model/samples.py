"""The parts of an image on which the default method measures its field and its noise."""

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.filters.formation.border import bounding_box, within_border
from fuzzymoo.filters.formation.field import FINE_STRIDE, Thumbnail, thumbnail, thumbnail_regions
from fuzzymoo.filters.formation.ground import has_finer_objects

_SMALLEST_SURVEYED = 24  # Pixels a side.
_ENOUGH_VALUES = 100_000  # They give a deviation to within 1%.
_FEWEST_SLABS = 3
_SLAB_SLICES = 7
_SLAB_ROWS = 48


def thumbnail_of(data: Data, shows_objects: bool) -> Thumbnail | None:
    """None if the image is too small or too plain for one. A field that it has is divided out.

    With `shows_objects`, a large image gets a finer one if its objects need that.
    """
    if min(data.values.shape[1:3]) < _SMALLEST_SURVEYED:
        return None
    coarse = _thumbnail(data, is_fine=False)
    if coarse is None or not shows_objects or coarse.strides[2] <= FINE_STRIDE:
        return coarse
    page = within_border(coarse)
    page = coarse if page is None else page.crop(bounding_box(page.inside))
    return _thumbnail(data, is_fine=True) if has_finer_objects(page) else coarse


def _thumbnail(data: Data, is_fine: bool) -> Thumbnail | None:
    regions = thumbnail_regions(data.values.shape, data.steps, is_fine)
    parts = data.read(regions)
    inside = np.ones(parts[0].values.shape[:3], bool)
    for part in parts:
        inside &= True if part.weights is None else part.weights
    if np.count_nonzero(inside) < _SMALLEST_SURVEYED**2 / 2:
        return None
    values = [
        part.values if part.gain is None else part.values / part.gain[(slice(None),)][..., None]
        for part in parts
    ]
    return thumbnail(values, inside, tuple(part.step for part in regions[0]), data.steps)


def noise_sample(data: Data) -> Data:
    """Slabs of a volume's slices or of a picture's rows, evenly spread and stacked together."""
    axis, thickness = (0, _SLAB_SLICES) if len(data.values) > 1 else (1, _SLAB_ROWS)
    inside = np.ones(data.values.shape[:3], bool) if data.weights is None else data.weights
    counts = np.count_nonzero(inside, axis=(1 - axis, 2))
    n_slabs = len(counts) // thickness
    totals = counts[: n_slabs * thickness].reshape(n_slabs, thickness).sum(axis=1).cumsum()
    n_values = counts.sum() * data.values.shape[-1]
    wanted = max(_FEWEST_SLABS, round(n_slabs * _ENOUGH_VALUES / n_values))
    if n_slabs < 2 * wanted or totals[-1] < counts.sum() / 2:
        return data
    slabs = np.unique(np.searchsorted(totals, totals[-1] * (np.arange(wanted) + 0.5) / wanted))
    lines = np.add.outer(slabs * thickness, np.arange(thickness)).ravel()
    mask = None if data.weights is None else data.weights.take(lines, axis)
    return Data(data.values.take(lines, axis), mask, data.spacing)
