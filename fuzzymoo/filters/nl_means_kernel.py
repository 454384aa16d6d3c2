"""The weighted sums of non-local means, for one tile.

The work is ordered by offset, not by pixel. For one offset, the patch distances of all pixels are a
separable filter of the squared differences, and each weight serves both pixels of its pair. Patches
are summed afresh, since running sums would round differently in each tile.

Arrays are float32 (channels, z, y, x). The tile has a halo of the patch and search radii on every
side, and `SPARE_COLUMNS` more on the right, into which the last lanes of a row may reach.
"""

import numpy as np

from fuzzymoo.compute.jit import inline, kernel
from fuzzymoo.compute.lanes import LANES, exp, full, load, minimum, store

SPARE_COLUMNS = 2 * LANES

Point = tuple[int, int, int]


@inline
def _compare_row(
    guide: np.ndarray,
    taps: tuple[np.ndarray, ...],
    here: Point,
    there: Point,
    span: int,
    recent: np.ndarray,
    columns: np.ndarray,
    pair: int,
) -> None:
    """Add a row's squared differences to the `recent` rows, and sum those down the `columns`."""
    taps_z, taps_y, _ = taps
    for x in range(0, span, LANES):
        squares = full(guide, 0)
        for k in range(len(taps_z)):
            for channel in range(len(guide)):
                difference = load(guide, (channel, here[0] + k, here[1], here[2] + x))
                difference -= load(guide, (channel, there[0] + k, there[1], there[2] + x))
                squares += taps_z[k] * difference * difference
        block, ring = x // LANES, recent.shape[2] - 1
        store(recent, (pair, block, here[1] & ring), squares)
        column = taps_y[0] * squares
        for k in range(1, len(taps_y)):
            column += taps_y[k] * load(recent, (pair, block, (here[1] - k) & ring))
        store(columns, (pair, x), column)


@inline
def _weigh_row(row: np.ndarray, pair: int, taps_x: np.ndarray, span: int, allowance: float) -> None:
    """Turn column sums into weights, in place."""
    for x in range(0, span, LANES):
        exponent = full(row, allowance)
        for k in range(len(taps_x)):
            exponent -= taps_x[k] * load(row, (pair, x + k))
        store(row, (pair, x), exp(minimum(exponent, 0.0)))


@inline
def _gather_row(
    sums: np.ndarray,
    target: tuple[int, int],
    values: np.ndarray,
    source: Point,
    weights: np.ndarray,
    shifts: tuple[int, int],
    direction: int,
) -> None:
    """Add to a row of sums the values that lie `direction` times each shift from `source`."""
    first, last = shifts
    for channel in range(len(values)):
        for x in range(0, sums.shape[3], LANES):
            total = load(sums, (channel, target[0], target[1], x))
            for dx in range(first, last + 1):
                shift = direction * dx
                value = load(values, (channel, source[0], source[1], source[2] + x + shift))
                total += load(weights, (dx - first, x + max(shift, 0))) * value
            store(sums, (channel, target[0], target[1], x), total)


@kernel
def add_similar(
    sums: np.ndarray,
    values: np.ndarray,
    guide: np.ndarray,
    taps: tuple[np.ndarray, ...],
    search: Point,
    runs: np.ndarray,
    allowance: float,
    recent: np.ndarray,
    weights: np.ndarray,
) -> None:
    """sums_i += sum_j exp(min(allowance - P_ij, 0)) values_j, over the offsets and their opposites.

    P_ij is the patches' squared difference in `guide`, weighted by the symmetric `taps` of each
    axis. A row of `runs` is (dz, dy, first dx, last dx). `recent` and `weights` are scratch.
    """
    pz, py, px = len(taps[0]) // 2, len(taps[1]) // 2, len(taps[2]) // 2
    z0, y0, x0 = search[0] + pz, search[1] + py, search[2] + px
    depth, height = sums.shape[1:3]
    width = guide.shape[3] - 2 * x0 - SPARE_COLUMNS
    for z in range(-search[0], depth):
        for run in range(len(runs)):
            dz, dy, first, last = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
            if z + dz < 0:
                continue
            top = min(-dy, 0)
            for y in range(top - 2 * py, height + max(-dy, 0)):
                for dx in range(first, last + 1):
                    here = (z0 + z - pz, y0 + y + py, x0 - max(dx, 0) - px)
                    there = (here[0] + dz, here[1] + dy, here[2] + dx)
                    span = width + abs(dx) + 2 * px
                    _compare_row(guide, taps, here, there, span, recent, weights, dx - first)
                if y < top:
                    continue
                for dx in range(first, last + 1):
                    _weigh_row(weights, dx - first, taps[2], width + abs(dx), allowance)
                if z >= 0 and 0 <= y < height:
                    source = (z0 + z + dz, y0 + y + dy, x0)
                    _gather_row(sums, (z, y), values, source, weights, (first, last), 1)
                if z + dz < depth and 0 <= y + dy < height:
                    source = (z0 + z, y0 + y, x0)
                    _gather_row(sums, (z + dz, y + dy), values, source, weights, (first, last), -1)
