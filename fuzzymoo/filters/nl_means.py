"""Non-local means, and its iterative form for images with impulses."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import number_above
from fuzzymoo.compute.threads import run_blocks
from fuzzymoo.filters.layout import ChannelAxis, Layout, usable_pixels
from fuzzymoo.filters.nl_means_kernel import weighted_sums
from fuzzymoo.filters.windows import (
    Size,
    float_type,
    inside_mask,
    window_mean,
    window_median,
    window_radii,
)

Block = tuple[slice, ...]

# Large enough to repay their halo, small enough for the processor's cache.
_FLAT_BLOCK = (1, 384, 640)
_DEEP_BLOCK = (32, 64, 128)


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

    A weight is exp(-P / h^2), where P is the mean squared difference of two patches.

    Parameters
    ----------
    image : array_like
        A picture or a volume, with or without channels.
    h : float, default 30
        The strength, in the image's units. Start near the noise's standard deviation.
    patch_size, search_size : int or (int, int, int)
        Odd: one number, or one for each of z, y and x.
    mask : array_like of bool, optional
        Pixels outside it, and NaN pixels, affect nothing and come back as they were.
    channel_axis : int, None or "auto"
        "auto" takes a last axis of 3 or 4 on a 3-D array as colour; None makes it a volume.

    Returns
    -------
    ndarray of float
        Of the image's shape, and in its units.

    Examples
    --------
    >>> import numpy as np
    >>> from fuzzymoo.imaging import nl_means
    >>> clean = np.tile(np.repeat([50, 200], 20), (40, 1))
    >>> noisy = np.random.default_rng(0).normal(clean, 20)
    >>> bool(np.std(nl_means(noisy, h=25) - clean) < 4)
    True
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
    """Non-local means that removes salt and pepper too.

    An impulse is a channel's lowest or highest value, more than `h` from its 5 x 5 median. It
    lends no value to its neighbours, and a second pass takes its weights from the first's result.

    Parameters
    ----------
    image, h, patch_size, search_size, mask, channel_axis
        As in `nl_means`.

    Returns
    -------
    ndarray of float
        Of the image's shape, and in its units.

    Examples
    --------
    >>> import numpy as np
    >>> from fuzzymoo.imaging import iterative_nl_means
    >>> image = np.full((20, 20), 100)
    >>> image[5, 5], image[12, 9] = 255, 0
    >>> np.unique(iterative_nl_means(image).round()).tolist()
    [100.0]
    """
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
    h = number_above("h", h, 0)
    inside = inside_mask(pixels, mask)
    if inside.size == 0:
        return layout.restore(pixels.copy())
    low, high = float(inside.min()), float(inside.max())
    origin = min(max(low, 0), high)
    spread = high - low
    if spread > 1e30 * h:
        raise ValueError(f"h={h:g} is too small for an image that spans {low:g} to {high:g}")
    if 0 < spread < h:
        warnings.warn(
            f"h={h:g} exceeds the image's whole range of {spread:g}, so this is a plain blur: "
            "give h in the image's units",
            stacklevel=3,
        )
    # The kernel's float32 has no digits to spare for a large offset, nor room for extreme units.
    scaled = pixels - origin
    scaled /= h
    result = denoise(scaled, 1, patch_size, search_size, mask=mask).astype(pixels.dtype, copy=False)
    result *= h
    result += origin
    return layout.restore(result if mask is None else np.where(mask[..., None], result, pixels))


def iterative_nl_means_pixels(
    pixels: np.ndarray,
    h: float,
    patch_size: Size = 7,
    search_size: Size = 21,
    *,
    mask: np.ndarray | None = None,
    extremes: tuple[float, float] | None = None,
    max_passes: int = 2,
    threshold: float = 1 / 30,
) -> np.ndarray:
    """`iterative_nl_means` on (z, y, x, channels), after Wang et al. (2016).

    An impulse equals one of the `extremes` (by default each channel's lowest and highest value)
    and is more than `h` from its 5 x 5 median. Impulses lend no value. The first pass takes its
    weights from the image with medians in their place, and each later one from the last result.
    Passes end once one changes the image by less than `threshold` times h, in root mean square.
    """
    inside = True if mask is None else mask[..., None]
    if extremes is None:
        values = inside_mask(pixels, mask)
        extremes = values.min(axis=0), values.max(axis=0)
    low, high = extremes
    median = window_median(pixels, 5, mask)
    impulses = ((pixels == low) | (pixels == high)) & (np.abs(pixels - median) > h)
    repaired = np.where(impulses, median, pixels)
    options: dict[str, Any] = {"mask": mask, "usable": ~impulses if impulses.any() else None}

    guide = repaired
    for _ in range(max_passes):
        filtered = nl_means_pixels(
            pixels, h, patch_size, search_size, guide=guide, patch_sigma=1.5, **options
        )
        if np.mean(np.square(filtered - guide), where=inside) < (threshold * h) ** 2:
            break
        guide = filtered
    return filtered


def nl_means_pixels(
    pixels: np.ndarray,
    h: float,
    patch_size: Size = 7,
    search_size: Size = 21,
    *,
    mask: np.ndarray | None = None,
    guide: np.ndarray | None = None,
    usable: np.ndarray | None = None,
    patch_sigma: float = math.inf,
) -> np.ndarray:
    """Non-local means on (z, y, x, channels), as float32. Borders are mirrored.

    W_ij = exp(-P_ij / h^2), where P_ij is the mean squared difference of the patches in `guide`
    (by default the pixels; it may have other channels), Gaussian-weighted if `patch_sigma` is
    finite. Only `usable` pixels, (z, y, x) or per channel, lend their values. A
    pixel with nothing to average takes the guide's value, or its own if their channels differ.
    Pixels outside `mask` affect nothing, and their results mean nothing.
    """
    h = number_above("h", h, 0)
    patch = window_radii(patch_size, len(pixels), "patch_size")
    search = window_radii(search_size, len(pixels), "search_size")
    guide = pixels if guide is None else guide
    lenders = None if usable is None else usable.reshape(*pixels.shape[:3], -1)
    if mask is not None:
        lenders = mask[..., None] if lenders is None else lenders & mask[..., None]
        guide = np.where(mask[..., None], guide, window_mean(guide, patch_size, mask))
    halo = np.add(patch, search)
    taps = [_patch_taps(radius, patch_sigma) for radius in patch]
    taps[1] /= guide.shape[-1] * h**2
    result = (guide if guide.shape == pixels.shape else pixels).astype(np.float32)

    def filter_block(block: Block) -> None:
        values = _cut(pixels, block, halo)
        patches = values if guide is pixels else _cut(guide, block, halo)
        if lenders is not None:
            lends = _cut(lenders, block, halo)
            values = np.concatenate([np.where(lends, values, 0), lends])
        sums = weighted_sums(values, patches, taps, search, lenders is None)
        totals, weights = np.split(sums, [pixels.shape[-1]])
        np.divide(totals, weights, out=np.moveaxis(result[block], -1, 0), where=weights > 1e-30)

    def filter_rows(start: int, stop: int) -> None:
        for block in _blocks(pixels.shape, start, stop):
            if mask is None or mask[block].any():
                filter_block(block)

    run_blocks(filter_rows, pixels.shape[1], pixels.size * math.prod(r + 1 for r in search))
    return result


def _patch_taps(radius: int, sigma: float) -> np.ndarray:
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return (taps[radius:] / taps.sum()).astype(np.float32)


def _blocks(shape: tuple[int, ...], top: int, bottom: int) -> Iterator[Block]:
    def cuts(start: int, stop: int, longest: int) -> list[slice]:
        edges = np.linspace(start, stop, math.ceil((stop - start) / longest) + 1, dtype=int)
        return list(itertools.starmap(slice, itertools.pairwise(edges)))

    longest = _FLAT_BLOCK if shape[0] == 1 else _DEEP_BLOCK
    return itertools.product(*map(cuts, (0, top, 0), (shape[0], bottom, shape[2]), longest))


def _cut(pixels: np.ndarray, block: Block, halo: np.ndarray) -> np.ndarray:
    """A block with its halo, channels first."""
    inner = []
    margins = [(0, 0)]
    for part, size, reach in zip(block, pixels.shape[:3], halo, strict=True):
        start, stop = max(part.start - reach, 0), min(part.stop + reach, size)
        inner.append(slice(start, stop))
        margins.append((start - part.start + reach, part.stop + reach - stop))
    return np.pad(np.moveaxis(pixels[tuple(inner)], -1, 0), margins, mode="symmetric")
