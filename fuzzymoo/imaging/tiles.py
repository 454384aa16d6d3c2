"""Labelling an image of any size, a tile at a time, with enough overlap to leave no seams."""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzymoo.clustering.data import Data, Region, is_chunked
from fuzzymoo.clustering.model import Model
from fuzzymoo.common.progress import report
from fuzzymoo.compute.threads import parallel_map
from fuzzymoo.filters.layout import usable_pixels

LABEL_TYPE = np.int16
MEMBERSHIP_TYPE = np.float32
MOST_MEMBERSHIPS = 2**25
"""Pixels times clusters in one piece of labelling."""

_FLAT_SIDE = 640
_VOLUME_SIDE = 96
_HALOS_PER_SIDE = 8


def assign_by_tiles(model: Model, data: Data, fuzzy: bool) -> Any:
    """Memberships (z, y, x, clusters) if `fuzzy`, or else labels (z, y, x, 1). Lazy if data is."""
    width, dtype = (model.n_clusters, MEMBERSHIP_TYPE) if fuzzy else (1, LABEL_TYPE)
    halo = model.method.halo(data)
    if is_chunked(data.values):
        from fuzzymoo.clustering.chunked import map_chunks

        return map_chunks(functools.partial(_assign_chunk, model, fuzzy), data, width, dtype, halo)

    grid = data.values.shape[:3]
    result = np.empty((*grid, width), dtype)
    _for_each_tile(model, data, _tiles(grid, halo, model.n_clusters), fuzzy, result.__setitem__)
    return result


def plane_membership(model: Model, data: Data, z: int, stride: int) -> np.ndarray:
    """The memberships of every `stride`th pixel of one slice, without holding the others'."""
    height, width = data.values.shape[1:3]
    result = np.empty(
        (-(-height // stride), -(-width // stride), model.n_clusters), MEMBERSHIP_TYPE
    )

    def keep(tile: Region, membership: np.ndarray) -> None:
        place = tuple(slice(-(-part.start // stride), -(-part.stop // stride)) for part in tile[1:])
        result[place] = membership[
            0, -tile[1].start % stride :: stride, -tile[2].start % stride :: stride
        ]

    tiles = [
        (slice(z, z + 1), *tile[1:])
        for tile in _tiles((1, height, width), model.method.halo(data), model.n_clusters)
    ]
    _for_each_tile(model, data, tiles, True, keep)
    return result


def _for_each_tile(
    model: Model, data: Data, tiles: list[Region], fuzzy: bool, keep: Callable[[Any, Any], None]
) -> None:
    halo = model.method.halo(data)

    def assign_tile(index: int) -> None:
        report("Labelling", index / len(tiles))
        tile = tiles[index]
        if data.weights is not None and not data.weights[tile].any():
            return keep(tile, np.full((*data.weights[tile].shape, 1), 0 if fuzzy else -1))
        outer, inner = _with_halo(tile, halo)
        labels, membership = model.assign(data.crop(outer), fuzzy)
        keep(tile, membership[inner] if fuzzy else labels[inner][..., None])

    parallel_map(assign_tile, range(len(tiles)))


def _assign_chunk(model: Model, fuzzy: bool, chunk: Data) -> np.ndarray:
    usable = usable_pixels(chunk.values, chunk.weights)
    return assign_by_tiles(model, replace(chunk, weights=usable), fuzzy)


def _with_halo(region: Region, halo: int) -> tuple[Region, Region]:
    """The region grown by `halo`, and where the region lies within that."""
    outer = tuple(slice(max(part.start - halo, 0), part.stop + halo) for part in region)
    pairs = zip(region, outer, strict=True)
    return outer, tuple(
        slice(part.start - grown.start, part.stop - grown.start) for part, grown in pairs
    )


def _tiles(grid: tuple[int, ...], halo: int, n_clusters: int) -> list[Region]:
    """Tiles of nearly equal size, wide enough that their halos are a small part of the work."""
    side = max(_FLAT_SIDE if grid[0] == 1 else _VOLUME_SIDE, _HALOS_PER_SIDE * halo)
    side = min(side, int((MOST_MEMBERSHIPS / n_clusters) ** (1 / (2 if grid[0] == 1 else 3))))
    edges = [np.linspace(0, size, math.ceil(size / side) + 1).astype(int).tolist() for size in grid]
    spans = [list(itertools.starmap(slice, itertools.pairwise(each))) for each in edges]
    return list(itertools.product(*spans))
