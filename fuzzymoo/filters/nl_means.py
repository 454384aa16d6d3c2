"""Non-local means, and its iterative form for images with impulses."""

import itertools
import math
import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.compute.lanes import LANES
from fuzzymoo.compute.threads import parallel_map
from fuzzymoo.filters.layout import ChannelAxis, Layout, usable_pixels
from fuzzymoo.filters.nl_means_kernel import SPARE_COLUMNS, add_similar
from fuzzymoo.filters.windows import Size, float_type, window_mean, window_median, window_radii

_TILE = (16, 128, 272)  # Large enough to repay its halo, small enough for the processor's cache.
_OFFSETS_AT_ONCE = 7


def nl_means(
    image: ArrayLike,
    h: float = 30,
    patch_size: Size = 7,
    search_size: Size = 21,
    *,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> np.ndarray:
    """Replace each pixel by the mean of nearby pixels, weighted by how alike their patches are.

    A weight is exp(-P / h^2), where P is the mean squared difference of two patches. `h` and the
    result, which holds floats, are in the image's units. Sizes are odd: one number, or (z, y, x).
    NaN pixels and those outside `mask` affect nothing and come back as they were.
    """
    return _filter(nl_means_pixels, image, h, patch_size, search_size, mask, channel_axis)


def iterative_nl_means(
    image: ArrayLike,
    h: float = 30,
    patch_size: Size = 7,
    search_size: Size = 21,
    *,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> np.ndarray:
    """Non-local means that removes salt and pepper too. Takes the arguments of `nl_means`."""
    return _filter(iterative_nl_means_pixels, image, h, patch_size, search_size, mask, channel_axis)


def _filter(
    denoise: Callable[..., np.ndarray],
    image: ArrayLike,
    h: float,
    patch_size: Size,
    search_size: Size,
    mask: ArrayLike | None,
    channel_axis: ChannelAxis,
) -> np.ndarray:
    image = np.asarray(image)
    layout = Layout.of(image.shape, channel_axis)
    pixels = layout.pixels(image).astype(float_type(image), copy=False)
    mask = usable_pixels(pixels, layout.mask(mask))
    _check_strength(h)
    inside = pixels if mask is None else pixels[mask]
    if inside.size == 0:
        return layout.restore(pixels.copy())
    low, spread = inside.min(), np.ptp(inside)
    if 0 < spread < h:
        warnings.warn(
            f"h={h:g} exceeds the image's whole range of {spread:g}, so this is a plain blur: "
            "give h in the image's units",
            stacklevel=3,
        )
    # The kernel's float32 has no digits to spare for a large offset, nor room for extreme units.
    unit = float(h)
    result = denoise((pixels - low) / unit, 1, patch_size, search_size, mask=mask)
    result = result.astype(pixels.dtype, copy=False) * unit + low
    return layout.restore(result if mask is None else np.where(mask[..., None], result, pixels))


def _check_strength(h: float) -> None:
    if not 0 < h < math.inf:
        raise ValueError(f"h must be a positive number, not {h!r}")


def iterative_nl_means_pixels(
    pixels: np.ndarray,
    h: float,
    patch_size: Size = 7,
    search_size: Size = 21,
    *,
    mask: np.ndarray | None = None,
    extremes: tuple[float, float] | None = None,
) -> np.ndarray:
    """`iterative_nl_means` on (z, y, x, channels), after Wang et al. (2016).

    An impulse equals one of the `extremes` (by default each channel's lowest and highest value)
    and is more than `h` from its 5 x 5 median. Impulses lend no value. The first pass takes its
    weights from the image with medians in their place, and a second from the first's result.
    """
    inside = True if mask is None else mask[..., None]
    values = pixels.reshape(-1, pixels.shape[-1]) if mask is None else pixels[mask]
    low, high = extremes or (values.min(axis=0), values.max(axis=0))
    median = window_median(pixels, 5, mask)
    impulses = ((pixels == low) | (pixels == high)) & (np.abs(pixels - median) > h)
    estimate = np.where(impulses, median, pixels)
    for _ in range(2):
        previous = estimate
        estimate = nl_means_pixels(
            pixels,
            h,
            patch_size,
            search_size,
            mask=mask,
            guide=previous,
            usable=~impulses,
            patch_sigma=1.5,
        )
        if np.mean(np.square(estimate - previous), where=inside) < (h / 30) ** 2:
            break
    return estimate


def nl_means_pixels(
    pixels: np.ndarray,
    h: float,
    patch_size: Size = 7,
    search_size: Size = 21,
    *,
    mask: np.ndarray | None = None,
    guide: np.ndarray | None = None,
    usable: np.ndarray | None = None,
    noise_variance: float = 0.0,
    patch_sigma: float = math.inf,
) -> np.ndarray:
    """Non-local means on (z, y, x, channels), as float32. Borders are mirrored.

    W_ij = exp(-max(P_ij - 2 noise_variance, 0) / h^2), where P_ij is the mean squared difference of
    the patches in `guide` (by default the pixels; it may have other channels), Gaussian-weighted if
    `patch_sigma` is finite. Only `usable` pixels, (z, y, x) or per channel, lend their values. A
    pixel with nothing to average takes the guide's value, or its own if their channels differ.
    Pixels outside `mask` affect nothing, and their results mean nothing.
    """
    _check_strength(h)
    patch = window_radii(patch_size, len(pixels), "patch_size")
    search = window_radii(search_size, len(pixels), "search_size")
    guide = pixels if guide is None else guide
    usable = np.broadcast_to(
        True if usable is None else usable, np.shape(usable) or pixels.shape[:3]
    )
    usable = usable.reshape(*pixels.shape[:3], -1)
    if mask is not None:
        usable = usable & mask[..., None]
        guide = np.where(mask[..., None], guide, window_mean(guide, patch_size, mask))
    halo = np.add(patch, search)
    taps_z, taps_y, taps_x = (_patch_taps(radius, patch_sigma) for radius in patch)
    taps = (taps_z / guide.shape[-1], taps_y, taps_x)
    channels = pixels.shape[-1]
    result = (guide if guide.shape == pixels.shape else pixels).astype(np.float32)

    def filter_tile(tile: tuple[slice, ...]) -> None:
        if mask is not None and not mask[tile].any():
            return
        lends = _cut(usable, tile, halo)
        values = np.concatenate([np.where(lends, _cut(pixels, tile, halo), 0), lends])
        patches = _cut(guide, tile, halo) / np.float32(h)
        sums = _tile_sums(values, patches, taps, search, 2 * noise_variance / h**2)
        means = np.moveaxis(result[tile], -1, 0)
        np.divide(sums[:channels], sums[channels:], out=means, where=sums[channels:] > 1e-30)

    parallel_map(filter_tile, _tiles(pixels.shape[:3]))
    return result


def _patch_taps(radius: int, sigma: float) -> np.ndarray:
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return (taps / taps.sum()).astype(np.float32)


def _tiles(grid: tuple[int, ...]) -> list[tuple[slice, ...]]:
    def cuts(size: int, longest: int) -> list[slice]:
        count = math.ceil(size / longest)
        return [slice(size * i // count, size * (i + 1) // count) for i in range(count)]

    return list(itertools.product(*map(cuts, grid, _TILE)))


def _cut(pixels: np.ndarray, tile: tuple[slice, ...], halo: np.ndarray) -> np.ndarray:
    """A tile with its halo, in the kernel's layout."""
    inner, margins = [], [(0, 0)]
    for part, size, reach, spare in zip(
        tile, pixels.shape, halo, (0, 0, SPARE_COLUMNS), strict=False
    ):
        start, stop = max(part.start - reach, 0), min(part.stop + reach, size)
        inner.append(slice(start, stop))
        margins.append((start - part.start + reach, part.stop + reach - stop + spare))
    planes = np.ascontiguousarray(np.moveaxis(pixels[tuple(inner)], -1, 0), np.float32)
    return np.ascontiguousarray(np.pad(planes, margins, mode="symmetric"))


def _half_window(search: tuple[int, ...]) -> np.ndarray:
    """One of each two opposite offsets, in runs along x: rows of (dz, dy, first dx, last dx)."""
    rz, ry, rx = search
    runs = [
        (dz, dy, first, min(first + _OFFSETS_AT_ONCE - 1, rx))
        for dz, dy in itertools.product(range(rz + 1), range(-ry, ry + 1))
        if (dz, dy) >= (0, 0)
        for first in range(-rx if dz or dy else 1, rx + 1, _OFFSETS_AT_ONCE)
    ]
    return np.array(runs, dtype=np.intp).reshape(-1, 4)


def _tile_sums(
    values: np.ndarray,
    guide: np.ndarray,
    taps: tuple[np.ndarray, ...],
    search: tuple[int, ...],
    allowance: float,
) -> np.ndarray:
    z0, y0, x0 = (radius + len(axis) // 2 for radius, axis in zip(search, taps, strict=True))
    _, depth, height, padded_width = values.shape
    width = padded_width - 2 * x0 - SPARE_COLUMNS
    columns = slice(x0, x0 + width + -width % LANES)
    sums = values[
        :, z0 : depth - z0, y0 : height - y0, columns
    ].copy()  # A pixel's own weight is 1.
    blocks, ring = padded_width // LANES + 1, 2 ** len(taps[1]).bit_length()
    recent = _aligned_zeros(_OFFSETS_AT_ONCE, blocks, ring, LANES)
    weights = _aligned_zeros(_OFFSETS_AT_ONCE, blocks * LANES)
    add_similar(sums, values, guide, taps, search, _half_window(search), allowance, recent, weights)
    return sums[..., :width]


def _aligned_zeros(*shape: int) -> np.ndarray:
    size = math.prod(shape)
    buffer = np.zeros(size + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + size].reshape(shape)
