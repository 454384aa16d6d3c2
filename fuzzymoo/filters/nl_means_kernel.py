"""The weighted sums of non-local means, for one block of an image.

The work is ordered by offset, not by pixel. For one offset, the patch distances of all pixels are a
separable filter of the squared differences, and each weight serves both pixels of its pair. Patches
are summed afresh, since running sums would round differently in each block.

A block and its halo are flattened into one line of float32, so a neighbour is a fixed step away and
each offset is one long loop. What that loop computes in the halo is never used.
"""

import math

import numpy as np

from fuzzymoo.compute.jit import inline, kernel
from fuzzymoo.compute.lanes import LANES, aligned_zeros, load, rough_exp2, store
from fuzzymoo.filters.windows import window_offsets

Taps = tuple[np.float32, ...]
"""A symmetric filter from its middle outwards. As a tuple, its loop is unrolled."""


def weighted_sums(
    values: np.ndarray,
    guide: np.ndarray,
    taps: list[np.ndarray],
    search: tuple[int, ...],
    total_weights: bool,
) -> np.ndarray:
    """sum_j W_ij values_j over each search window, with W_ij = exp(-P_ij).

    Arrays are (channels, z, y, x), and come with a halo of the patch and search radii. P_ij sums
    the squared differences of two patches of `guide`, weighted by each axis's `taps`, which run
    from the middle outwards. With `total_weights`, sum_j W_ij follows as a last channel.
    """
    shape = values.shape[1:]
    pitch = shape[2] + -shape[2] % 8  # Rows start on whole registers.
    steps = np.array([shape[1] * pitch, pitch, 1])
    halo = np.add(search, [len(axis) - 1 for axis in taps])
    lag = (4 + len(taps[2]) // LANES) * LANES
    margin = 2 * (len(taps[1]) * pitch + lag + LANES) // LANES * LANES
    length = 2 * margin + math.ceil(shape[0] * steps[0] / LANES) * LANES

    def unflattened(lines: np.ndarray) -> np.ndarray:
        return lines[:, margin : margin + shape[0] * steps[0]].reshape(-1, *shape[:2], pitch)

    def flattened(planes: np.ndarray, count: int) -> np.ndarray:
        lines = aligned_zeros((count, length), np.float32)
        unflattened(lines)[: len(planes), ..., : shape[2]] = planes
        return lines

    lines = flattened(values, len(values))
    sums = flattened(values, len(values) + total_weights)
    sums[len(values) :] = 1  # A pixel's weight for itself.
    slices = sorted(range(1 - len(taps[0]), len(taps[0])), key=abs)
    layers = [channel * length + z * steps[0] for z in slices for channel in range(len(guide))]
    window = window_offsets(search) @ steps
    _add_similar(
        sums,
        lines,
        (lines if guide is values else flattened(guide, len(guide))).ravel(),
        None if len(layers) == len(values) == 1 and total_weights else np.array(layers),
        np.repeat(taps[0][np.abs(slices)] / taps[0][0], len(guide)),
        tuple(taps[1] * taps[0][0]),
        tuple(-taps[2] / math.log(2)),  # The kernel's exponent is of 2, and has its sign.
        window[window > 0],
        (margin + halo @ steps, margin + (shape - halo - 1) @ steps + 1),
        (pitch, lag),
        aligned_zeros((length + margin,), np.float32),
    )
    return unflattened(sums)[:, *map(slice, halo, shape - halo)]


@inline
def _difference(guide: np.ndarray, at: int, offset: int) -> np.ndarray:
    return load(guide, (at,)) - load(guide, (at + offset,))


@inline
def _filtered(line: np.ndarray, at: int, step: int, taps: Taps) -> np.ndarray:
    total = taps[0] * load(line, (at,))
    for k in range(1, len(taps)):
        total += taps[k] * (load(line, (at - k * step,)) + load(line, (at + k * step,)))
    return total


@kernel
def _add_similar(
    sums: np.ndarray,
    values: np.ndarray,
    guide: np.ndarray,
    layers: np.ndarray | None,
    layer_taps: np.ndarray,
    taps_y: Taps,
    taps_x: Taps,
    offsets: np.ndarray,
    span: tuple[int, int],
    steps: tuple[int, int],
    scratch: np.ndarray,
) -> None:
    """A patch has a layer for each of its slices and channels; the first has tap 1. Plain grey
    passes None, and is compiled without those loops.

    Squares are taken `ahead` of the weights and summed down columns `lag` ahead, so that each stage
    reads finished values. Each writes over what the stage before no longer needs, to stay in cache.
    """
    start, stop = span
    pitch, lag = steps
    ahead = lag + (len(taps_y) - 1) * pitch
    squares = scratch[ahead:]
    columns = scratch[lag:]
    weights = scratch
    channels = 1 if layers is None else len(values)
    for offset in offsets:
        for i in range((start - offset - 2 * ahead) // LANES * LANES, stop, LANES):
            difference = _difference(guide, i + ahead, offset)
            square = difference * difference
            if layers is not None:
                for k in range(1, len(layers)):
                    difference = _difference(guide, i + ahead + layers[k], offset)
                    square += layer_taps[k] * difference * difference
            store(squares, (i + ahead,), square)
            store(columns, (i + lag,), _filtered(squares, i + lag, pitch, taps_y))
            forward = rough_exp2(_filtered(columns, i, 1, taps_x))
            store(weights, (i,), forward)
            if i + LANES <= start:
                continue
            backward = load(weights, (i - offset,))
            for c in range(channels):
                total = load(sums, (c, i)) + forward * load(values, (c, i + offset))
                store(sums, (c, i), total + backward * load(values, (c, i - offset)))
            if layers is None or len(sums) > channels:
                store(sums, (channels, i), load(sums, (channels, i)) + forward + backward)
