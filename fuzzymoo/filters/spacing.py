"""Windows that reach equally far in space, whatever the shape of a voxel."""

import math

import numpy as np


def pixel_steps(depth: int, spacing: tuple[float, ...]) -> np.ndarray:
    """The distance to the next pixel along z, y and x, with the least as 1."""
    steps = np.array(spacing, float)
    if depth == 1:
        steps[0] = 1000 * steps.max()  # A flat picture has no next slice.
    return steps / steps.min()


def window_holding(count: int, steps: np.ndarray) -> tuple[int, ...]:
    """The smallest window of at least `count` pixels. It is narrower in a volume."""
    for radius in range(1, 8):
        size = tuple(2 * round(radius / step) + 1 for step in steps)
        if math.prod(size) >= count:
            break
    return size


def window_of_width(width: float, steps: np.ndarray) -> tuple[int, ...]:
    """A window that is about `width` steps wide, or else as wide as `windows` allows."""
    is_flat = steps[0] > width
    radius = min(width / 2, 50 if is_flat else 15)
    return tuple(2 * int(radius / step) + 1 for step in steps)
