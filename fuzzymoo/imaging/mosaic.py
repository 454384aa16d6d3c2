"""A large image's stand-in for fitting: patches from all over it, laid side by side."""

import math
from dataclasses import replace

import numpy as np

from fuzzymoo.clustering.data import Data, Region, is_chunked
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.common.progress import report
from fuzzymoo.compute.threads import parallel_map
from fuzzymoo.filters.layout import usable_pixels
from fuzzymoo.imaging.pixels import NO_PIXELS, require_pixels

MOSAIC_PIXELS = 1_500_000

_LARGE = 2_100_000  # Pixels. Up to full HD, an image is processed in one piece.
_GAP = 3  # Masked pixels between patches, so that no window joins two of them.
_BLOCK = 4  # The side of the blocks whose means show small, odd spots through noise.
_ODD_ONE_IN = 8


def surveyed(data: Data, method: Method, n_clusters: int | str | None) -> tuple[Method, Data, Data]:
    """The method and the image after `Method.survey`, and the image or a mosaic, in memory."""
    if is_one_piece(data, method):
        whole = require_pixels(*data.read([(slice(None),)])) if is_chunked(data.values) else data
        method, whole = method.survey(whole, n_clusters)
        return method, replace(data, gain=whole.gain), whole
    report("Sampling")
    regions = patch_regions(data, MOSAIC_PIXELS)  # First, since it can place a bad pixel.
    method, data = method.survey(data, n_clusters)
    return method, data, mosaic(data.read(regions))


def is_one_piece(data: Data, method: Method) -> bool:
    """Whether the method is fitted on the whole image."""
    return method.sees_whole_image or is_small(data)


def is_small(data: Data) -> bool:
    """Whether it needs no tiles. A grey volume may be twice as large, as one of its tiles is."""
    depth, height, width, n_channels = data.values.shape
    is_grey_volume = depth > 1 and n_channels == 1
    return depth * height * width <= _LARGE * (2 if is_grey_volume else 1)


def patches(data: Data, n_pixels: int) -> list[Data]:
    """Copies of the patches at `patch_regions`."""
    return data.read(patch_regions(data, n_pixels))


def patch_regions(data: Data, n_pixels: int) -> list[Region]:
    """Places of patches that hold about `n_pixels` between them, in the unmasked parts.

    They are spread evenly, and joined by those least like them, so that a small defect in a huge
    image is not left out.
    """
    sides = (1, 96, 96) if len(data.values) == 1 else (24, 24, 24)
    extremes = _patch_extremes(data, sides)
    cells = extremes.reshape(-1, extremes.shape[-1])
    occupied = np.flatnonzero(np.isfinite(cells[:, 0]))
    if not len(occupied):
        raise ValueError(NO_PIXELS)
    wanted = math.ceil(n_pixels / np.minimum(sides, data.values.shape[:3]).prod())
    if wanted < len(occupied):
        strata = (np.arange(wanted) + np.random.default_rng(0).random(wanted)) / wanted
        spread = (strata * len(occupied)).astype(int)
        occupied = occupied[_with_oddest(cells[occupied], spread, wanted // _ODD_ONE_IN)]

    corners = np.transpose(np.unravel_index(occupied, extremes.shape[:3])) * sides
    return [tuple(map(slice, corner, corner + sides)) for corner in corners]


def _with_oddest(cells: np.ndarray, chosen: np.ndarray, count: int) -> np.ndarray:
    """The chosen cells and `count` more, each the farthest from all those before it."""
    nearest = np.full(len(cells), np.inf)
    taken = []
    for turn in range(len(chosen) + count):
        taken.append(chosen[turn] if turn < len(chosen) else nearest.argmax())
        nearest = np.minimum(nearest, abs(cells - cells[taken[-1]]).max(axis=1))
    return np.unique(taken)


def mosaic(pieces: list[Data]) -> Data:
    """The patches as one image, with the space between them masked."""
    depth, height, width = np.max([piece.values.shape[:3] for piece in pieces], axis=0)
    columns = math.isqrt(len(pieces))
    grid = depth, -(-len(pieces) // columns) * (height + _GAP), columns * (width + _GAP)
    first = pieces[0].values
    dtype = np.result_type(*{piece.values.dtype for piece in pieces})
    values = np.zeros((*grid, first.shape[-1]), dtype)
    mask = np.zeros(grid, bool)
    gain = None if pieces[0].gain is None else np.ones(grid, np.float32)
    for index, piece in enumerate(pieces):
        corner = np.array([0, *divmod(index, columns)]) * (0, height + _GAP, width + _GAP)
        place = tuple(map(slice, corner, corner + piece.values.shape[:3]))
        values[place] = piece.values
        mask[place] = True if piece.weights is None else piece.weights
        if gain is not None:
            gain[place] = piece.gain
    return Data(values, mask, pieces[0].spacing, gain=gain)


def _patch_extremes(data: Data, sides: tuple[int, ...]) -> np.ndarray:
    """For each patch, each channel's highest block mean and minus its lowest; -inf if masked."""
    if is_chunked(data.values):
        from fuzzymoo.clustering.chunked import aligned

        sizes = zip(data.values.chunksize, sides, strict=False)
        data = aligned(data, tuple(max(size // side, 1) * side for size, side in sizes))
        mask = None if data.weights is None else data.weights[..., None]
        cells = [
            -(-np.array(sizes) // side)
            for sizes, side in zip(data.values.chunks, sides, strict=False)
        ]
        chunks = (*map(tuple, cells), (2 * data.values.shape[-1],))
        meta = np.empty((0,) * 4)
        return data.values.map_blocks(
            _chunk_extremes, mask, sides, chunks=chunks, meta=meta
        ).compute()

    def of_strip(corner: tuple[int, int]) -> np.ndarray:
        region = tuple(
            slice(start, start + side) for start, side in zip(corner, sides, strict=False)
        )
        return _extremes(data.crop(region), sides)

    depth, height = data.values.shape[:2]
    starts = range(0, depth, sides[0]), range(0, height, sides[1])
    strips = parallel_map(of_strip, [(z, y) for z in starts[0] for y in starts[1]])
    return np.reshape(strips, (*map(len, starts), *strips[0].shape[2:]))


def _chunk_extremes(
    values: np.ndarray,
    mask: np.ndarray | None,
    sides: tuple[int, ...],
    block_info: dict | None = None,
) -> np.ndarray:
    corner = [start for start, _ in block_info[0]["array-location"][:3]]  # type: ignore[index]
    usable = usable_pixels(values, None if mask is None else mask[..., 0], corner)
    return _patch_extremes(Data(values, usable), sides)


def _extremes(strip: Data, sides: tuple[int, ...]) -> np.ndarray:
    def reduced(operation: np.ufunc, array: np.ndarray, sizes: tuple[int, ...]) -> np.ndarray:
        for axis, size in enumerate(sizes):
            if size > 1:
                array = operation.reduceat(array, np.arange(0, array.shape[axis], size), axis)
        return array

    mask = np.ones(strip.values.shape[:3], bool) if strip.weights is None else strip.weights
    block = tuple(min(_BLOCK, side) for side in sides)
    sums = reduced(np.add, np.where(mask[..., None], strip.values, 0).astype(float), block)
    counts = reduced(np.add, mask.astype(np.uint8), block)[..., None]
    means = np.where(counts, np.concatenate([sums, -sums], axis=-1) / counts.clip(1), -np.inf)
    return reduced(np.maximum, means, tuple(np.floor_divide(sides, block)))
