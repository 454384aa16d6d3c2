"""Changes of variables that give `start` and `sort` to a search whose points can't be moved.

A search function keeps its own points, so they can't be replaced as a pymoo Algorithm's are. Each
map here is continuous and covers every solution, so the values that it sees stay consistent.
"""

import numpy as np

from fuzzymoo.common.protocols import CodedByCluster


class Stretch:
    """Maps the box onto itself, in two straight pieces on each axis, so that `first` is `start`."""

    def __init__(
        self, first: np.ndarray, start: np.ndarray, low: np.ndarray, high: np.ndarray
    ) -> None:
        first = first.clip(low, high)
        self.first = first
        self.start = start
        self.low = low
        self.high = high
        # From a first point on a bound, the one way to go leads by that bound to the other. That
        # is a straight way to the other's mirror image, folded back into the box.
        top = np.where(first == low, 2 * low - high, high)
        bottom = np.where(first == high, 2 * high - low, low)
        self._slope_up = (top - start) / np.where(first < high, high - first, np.inf)
        self._slope_down = (start - bottom) / np.where(first > low, first - low, np.inf)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """The solution that x stands for. Beyond the bounds, that is x itself."""
        step = x - self.first
        moved = self.start + step * np.where(step < 0, self._slope_down, self._slope_up)
        inside = np.minimum(np.maximum(moved, self.low), self.high)
        folded = np.minimum(np.maximum(2 * inside - moved, self.low), self.high)
        return np.where((x < self.low) | (x > self.high), x, folded)


def to_sorted(problem: CodedByCluster, x: np.ndarray) -> np.ndarray:
    """The solution that x stands for, whose clusters' first coordinates s rise.

    1 - s_k = (1 - s_(k-1)) (1 - x_k)^(1 / (c - k)), for k from 0. These are the order statistics
    of c uniform numbers, so a uniform x gives what sorting a uniform solution would.
    """
    x = x.copy()
    leading = problem.by_cluster(x)[:, 0]
    if leading.min() >= 0 and leading.max() <= 1:
        remaining = np.arange(len(leading), 0, -1)
        leading[:] = 1 - np.cumprod((1 - leading) ** (1 / remaining))
    return x


def from_sorted(problem: CodedByCluster, solution: np.ndarray) -> np.ndarray:
    """The inverse of `to_sorted`."""
    x = solution.copy()
    leading = problem.by_cluster(x)[:, 0]
    room = 1 - leading
    room_before = np.concatenate([[1.0], room[:-1]])
    kept = np.divide(room, room_before, out=np.ones(len(room)), where=room_before > 0)
    leading[:] = 1 - kept ** np.arange(len(leading), 0, -1)
    return x
