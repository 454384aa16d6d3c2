"""Morphological reconstruction, which flattens small specks and leaves other edges in place."""

import numpy as np

from fuzzymoo.compute.jit import kernel
from fuzzymoo.compute.threads import parallel_map
from fuzzymoo.filters.windows import Size, window_minimum, window_offsets, window_radii


def remove_specks(pixels: np.ndarray, size: Size, mask: np.ndarray | None = None) -> np.ndarray:
    """Opening, then closing, by reconstruction of each channel of (z, y, x, channels).

    Bright and then dark regions that can't hold a window of `size` sink or rise to their
    surroundings. Nothing passes through pixels outside the mask, whose results mean nothing.
    """
    return -_opened(-_opened(pixels, size, mask), size, mask)


def _opened(pixels: np.ndarray, size: Size, mask: np.ndarray | None) -> np.ndarray:
    eroded = window_minimum(pixels, size, mask)
    radii = window_radii(3, len(pixels))
    inner = tuple(slice(r, r + length) for r, length in zip(radii, pixels.shape[:3], strict=True))

    def restore(channel: int) -> None:
        # A wall of -inf, around the image and in masked pixels, never rises.
        level, ceiling = np.full(
            (2, *(pixels.shape[:3] + 2 * np.array(radii))), -np.inf, eroded.dtype
        )
        np.copyto(ceiling[inner], pixels[..., channel], where=True if mask is None else mask)
        np.minimum(eroded[..., channel], ceiling[inner], out=level[inner])
        steps = window_offsets(radii) @ level.strides // level.itemsize
        waiting = np.empty(level.size, np.intp)
        queued = np.zeros(level.size, bool)
        _flood(level.ravel(), ceiling.ravel(), steps[steps > 0], waiting, queued)
        eroded[..., channel] = level[inner]

    parallel_map(restore, range(pixels.shape[-1]))
    return eroded


@kernel
def _flood(
    level: np.ndarray,
    ceiling: np.ndarray,
    steps: np.ndarray,
    waiting: np.ndarray,
    queued: np.ndarray,
) -> None:
    """Raise each level to its neighbours', but not above its ceiling, until none changes.

    Two scans do most of it, and a queue the rest (Vincent, 1993). `steps` lead to the later
    neighbours, in rising order.
    """
    first = steps[-1]
    stop = len(level) - steps[-1]
    count = 0
    for i in range(first, stop):
        highest = level[i]
        for step in steps[::-1]:
            highest = max(highest, level[np.uintp(i - step)])
        level[i] = min(highest, ceiling[i])

    for i in range(stop - 1, first - 1, -1):
        highest = level[i]
        lowest_unfilled = np.inf
        for step in steps[::-1]:
            j = np.uintp(i + step)
            highest = max(highest, level[j])
            lowest_unfilled = min(lowest_unfilled, level[j] if level[j] < ceiling[j] else np.inf)
        level[i] = min(highest, ceiling[i])
        if lowest_unfilled < level[i]:
            waiting[count] = i
            queued[i] = True
            count += 1

    done = 0
    while done < count:
        i = waiting[done % len(waiting)]
        queued[i] = False
        done += 1
        for step in steps:
            for j in (i - step, i + step):
                if level[j] < min(level[i], ceiling[j]):
                    level[j] = min(level[i], ceiling[j])
                    if not queued[j]:
                        waiting[count % len(waiting)] = j
                        queued[j] = True
                        count += 1
