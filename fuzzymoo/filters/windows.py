"""Sums, means, minima and medians over a sliding window, on the (z, y, x, channels) layout.

A size is odd: one number for every axis, or (z, y, x). Pixels outside the mask are left out of
every window, but get a result from their neighbours, which is 0 if they have none.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from fuzzymoo.compute.jit import kernel
from fuzzymoo.compute.lanes import (
    LANES,
    aligned_zeros,
    full,
    if_less,
    load,
    maximum,
    minimum,
    store,
)
from fuzzymoo.compute.threads import run_blocks

Size = int | tuple[int, ...]

_LONGEST_SIDE = 101
_MOST_PIXELS = 31**3
_MOST_IN_A_MEDIAN = 11**3
_SPARSE = 0.25  # Tuned: for a smaller share of the pixels, gathering their windows is quicker.
_WIDEST_SHIFTED = 7  # A radius. Beyond it, doubling takes fewer passes.


def window_radii(
    size: Size, depth: int = 1, name: str = "window", most: int = _MOST_PIXELS
) -> tuple[int, ...]:
    """How far a window reaches along (z, y, x). In a flat picture it is flat."""
    sides = np.array(size, ndmin=1)
    if sides.dtype.kind not in "iu" or sides.shape not in ((1,), (3,)):
        raise ValueError(f"{name} must be a whole number, or three for (z, y, x), not {size!r}")
    if any(side < 1 or side % 2 == 0 for side in sides.tolist()):
        raise ValueError(f"{name} must be odd and positive, not {size!r}")
    z, y, x = (side // 2 for side in sides.tolist() * (3 // len(sides)))
    radii = (z if depth > 1 else 0, y, x)
    if max(z, y, x) > _LONGEST_SIDE // 2 or math.prod(2 * radius + 1 for radius in radii) > most:
        raise ValueError(
            f"{name}={size!r} is too large: the limits are {_LONGEST_SIDE} pixels a side "
            f"and {most:,} in all"
        )
    return radii


def window_reach(size: Size, depth: int) -> int:
    """How far a window reaches along its longest axis."""
    return max(window_radii(size, depth))


@functools.lru_cache
def window_offsets(radii: tuple[int, ...]) -> np.ndarray:
    """Each place in a window, relative to its middle: rows of (dz, dy, dx)."""
    offsets = np.array(list(itertools.product(*(range(-radius, radius + 1) for radius in radii))))
    offsets.flags.writeable = False
    return offsets


def inside_mask(pixels: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    """The pixels that count, as rows of channels."""
    if mask is None:
        return pixels.reshape(-1, pixels.shape[-1])
    # NumPy is several times faster with a mask of the array's whole shape.
    return pixels[..., 0][mask][:, None] if pixels.shape[-1] == 1 else pixels[mask]


def float_type(pixels: np.ndarray) -> np.dtype:
    """float32 if that holds the pixels exactly, otherwise float64."""
    return np.dtype(np.float32 if np.can_cast(pixels.dtype, np.float32) else np.float64)


def window_sum(pixels: np.ndarray, size: Size, mask: np.ndarray | None = None) -> np.ndarray:
    """The sum over each window, which is cut off at the image's borders."""
    return _reduce(np.add, _masked(pixels, mask, 0), window_radii(size, len(pixels)))


def window_count(marked: np.ndarray, size: Size) -> np.ndarray:
    """How many pixels of (z, y, x) are marked in each window, which holds at most 255."""
    return _reduce(np.add, marked.view(np.uint8), window_radii(size, len(marked), most=255))


def window_mean(pixels: np.ndarray, size: Size, mask: np.ndarray | None = None) -> np.ndarray:
    """The mean over each window, with the image's borders replicated."""
    radii = window_radii(size, len(pixels))
    sums = _reduce(np.add, _masked(pixels, mask, 0), radii, replicate=True)
    if mask is None:
        return sums / math.prod(2 * radius + 1 for radius in radii)
    counts = _reduce(np.add, mask[..., None].astype(sums.dtype), radii, replicate=True)
    return sums / np.maximum(counts, 1)


def window_minimum(pixels: np.ndarray, size: Size, mask: np.ndarray | None = None) -> np.ndarray:
    """The least value in each window. It is infinite where the mask leaves none."""
    return _reduce(np.minimum, _masked(pixels, mask, np.inf), window_radii(size, len(pixels)))


def window_median(pixels: np.ndarray, size: Size, mask: np.ndarray | None = None) -> np.ndarray:
    """The median over each window, with the image's borders replicated.

    Where the mask leaves an even number of pixels, it is the upper of the middle two.
    """
    radii = window_radii(size, len(pixels), most=_MOST_IN_A_MEDIAN)
    planes = np.moveaxis(_masked(pixels, mask, np.inf), -1, 0)
    padded = np.ascontiguousarray(np.pad(planes, [(0, 0), *((r, r) for r in radii)], "edge"))
    medians = _medians(padded.ravel(), _flat_steps(radii, padded), mask is not None)
    corners = medians.reshape(padded.shape)[tuple(map(slice, planes.shape))]
    return np.ascontiguousarray(np.moveaxis(corners, 0, -1))


def mirrored_median(
    values: np.ndarray, size: Size, mask: np.ndarray | None, places: np.ndarray | None = None
) -> np.ndarray:
    """The medians of one channel, (z, y, x), or only those at some flat `places`.

    The borders are mirrored, since repeating an impulse there could make it the majority.
    """
    radii = window_radii(size, len(values), most=_MOST_IN_A_MEDIAN)
    known = _masked(values[..., None], mask, np.inf)[..., 0]
    padded = np.ascontiguousarray(np.pad(known, [(r, r) for r in radii], "reflect"))
    line = padded.ravel()
    steps = _flat_steps(radii, padded)
    if places is None or len(places) > _SPARSE * values.size:
        medians = _medians(line, steps, mask is not None).reshape(padded.shape)
        medians = np.ascontiguousarray(medians[tuple(map(slice, values.shape))])
        return medians if places is None else medians.take(places)

    _, height, width = values.shape
    rows = places // width
    corners = places + 2 * radii[2] * rows + 2 * radii[1] * padded.shape[2] * (rows // height)
    windows = np.empty((len(steps), len(places)), line.dtype)
    for step, members in zip(steps, windows, strict=True):
        line[step:].take(corners, out=members, mode="clip")
    row_starts = len(places) * np.arange(len(steps))
    return _medians(windows.ravel(), row_starts, mask is not None)[: len(places)]


def _flat_steps(radii: tuple[int, ...], padded: np.ndarray) -> np.ndarray:
    """From a window's first corner to each of its pixels, in the flattened array."""
    _, height, width = padded.shape[-3:]
    return (window_offsets(radii) + radii) @ [height * width, width, 1]


def _medians(line: np.ndarray, steps: np.ndarray, has_gaps: bool) -> np.ndarray:
    """At each i, the median of the finite `line[i + steps]`. The last few mean nothing."""
    n_runs = -(-(len(line) - steps[-1]) // LANES)
    network = _median_network(len(steps))
    spare = np.zeros(LANES, line.dtype)
    padded = np.concatenate([line, spare])
    medians = np.zeros_like(padded)

    def run(start: int, stop: int) -> None:
        wires = aligned_zeros((len(steps), LANES), line.dtype)
        _median_runs(padded, steps, network, wires, medians, start, stop)

    run_blocks(run, n_runs, LANES * n_runs * len(network))
    if has_gaps:
        medians[np.isinf(medians)] = 0
    return medians[: len(line)]


def _masked(pixels: np.ndarray, mask: np.ndarray | None, fill: float) -> np.ndarray:
    values = pixels.astype(float_type(pixels), copy=False)
    return values if mask is None else np.where(mask[..., None], values, fill)


def _reduce(
    combine: np.ufunc, values: np.ndarray, radii: tuple[int, ...], replicate: bool = False
) -> np.ndarray:
    """By shifted copies: running sums would round differently in each tile, and dip below 0."""
    for axis, radius in enumerate(radii):
        if radius > _WIDEST_SHIFTED:
            values = _reduce_by_doubling(combine, values, axis, radius, replicate)
            continue
        if not radius and (axis or any(radii)):
            continue
        line = values.swapaxes(axis, 0)
        result = line.copy(order="K")
        for shift in range(1, radius + 1):
            pairs = [(result[shift:], line[:-shift]), (result[:-shift], line[shift:])]
            borders = [(result[:shift], line[0]), (result[-shift:], line[-1])]
            for target, source in pairs + borders * replicate:
                combine(target, source, out=target)
        values = result.swapaxes(0, axis)
    return values


def _reduce_by_doubling(
    combine: np.ufunc, values: np.ndarray, axis: int, radius: int, replicate: bool
) -> np.ndarray:
    """Along one axis, from runs of 1, 2, 4... pixels: one for each binary digit of the side."""
    margins = [(radius, radius) if each == axis else (0, 0) for each in range(values.ndim)]
    mode: Literal["edge", "constant"] = "edge" if replicate or combine is np.minimum else "constant"
    runs = np.moveaxis(np.pad(values, margins, mode), axis, 0)
    size = values.shape[axis]
    side = 2 * radius + 1
    result = runs[:size].copy(order="K")
    covered = 1
    for digit in range(1, side.bit_length()):
        half = 2 ** (digit - 1)
        runs = combine(runs[:-half], runs[half:])
        if side >> digit & 1:
            combine(result, runs[covered : covered + size], out=result)
            covered += 2 * half
    return np.moveaxis(result, 0, axis)


def _merge_exchanges(count: int) -> Iterator[tuple[int, int]]:
    """The comparisons of Batcher's odd-even merge sort, which don't depend on the values."""
    for run in (2**level for level in range(count.bit_length())):
        for gap in (run >> level for level in range(run.bit_length())):
            for start in range(gap % run, count - gap, 2 * gap):
                for low in range(start, min(start + gap, count - gap)):
                    if low // (2 * run) == (low + gap) // (2 * run):
                        yield low, low + gap


@functools.cache
def _median_network(count: int) -> np.ndarray:
    """Those comparisons of a sort that the middle value depends on.

    A row names two wires to read and the same two to write. If LLVM can see that they are the same,
    it emits masked stores, which are several times slower on AMD processors.
    """
    needed = {count // 2}
    kept = []
    for pair in reversed(list(_merge_exchanges(count))):
        if needed.intersection(pair):
            needed.update(pair)
            kept.append(pair + pair)
    return np.array(kept[::-1], dtype=np.intp).reshape(-1, 4)


@kernel
def _median_runs(
    line: np.ndarray,
    steps: np.ndarray,
    network: np.ndarray,
    wires: np.ndarray,
    medians: np.ndarray,
    start: int,
    stop: int,
) -> None:
    for run in range(start, stop):
        # Masked pixels go to each end in turn, so the middle is the median of the rest.
        end = full(line, np.inf)
        for i in range(len(steps)):
            value = load(line, (run * LANES + steps[i],))
            store(wires, (i,), if_less(value, np.inf, value, end))
            end = if_less(value, np.inf, end, 0.0 - end)
        for i in range(len(network)):
            a = load(wires, (network[i, 0],))
            b = load(wires, (network[i, 1],))
            store(wires, (network[i, 2],), minimum(a, b))
            store(wires, (network[i, 3],), maximum(a, b))
        store(medians, (run * LANES,), load(wires, (len(steps) // 2,)))
