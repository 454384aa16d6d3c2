"""An image as the windowed kernels want it: one line of tiles, with each neighbour a step away."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.compute.jit import inline
from fuzzymoo.compute.lanes import LANES, aligned_zeros
from fuzzymoo.filters.layout import ChannelAxis, Layout, usable_pixels
from fuzzymoo.filters.windows import float_type
from fuzzymoo.objectives.data.points import Points

# Beyond this many pixels the kernels work in float32, which is over twice as fast. The pixels are
# centred and scaled first and the sums are float64, so results keep about six digits.
_SMALL = 64 * 64


class MaskedPixels(NamedTuple):
    pixels: np.ndarray
    """(z, y, x, channels)."""
    mask: np.ndarray | None

    @classmethod
    def of(
        cls, image: ArrayLike, mask: ArrayLike | None, channel_axis: ChannelAxis
    ) -> "MaskedPixels":
        """A user's image and mask, checked. NaN pixels are masked."""
        image = np.asarray(image)
        layout = Layout.of(image.shape, channel_axis)
        pixels = layout.pixels(image)
        return cls(pixels, usable_pixels(pixels, layout.mask(mask)))

    @property
    def rows(self) -> np.ndarray:
        return self.pixels.reshape(-1, self.pixels.shape[-1])

    def points(self) -> Points:
        return Points.of(self.rows, None if self.mask is None else self.mask.ravel())


class Grid:
    """The pixels, less `origin` and over `unit`, with the `tiles` and `weight_tiles` of `Points`.

    Gaps of weight 0 after each row and slice cut windows off at the image's borders. `reach` more
    tiles of them at each end let a kernel read any pixel's window unchecked.
    """

    observed = None

    def __init__(
        self, picture: MaskedPixels, radii: tuple[int, ...], origin: np.ndarray, unit: float
    ) -> None:
        pixels, mask = picture
        self.origin = origin
        self.unit = unit
        self.shape = pixels.shape[:3]
        self.radii = radii
        depth, height, width = self.shape
        pitch = width + radii[2] + -(width + radii[2]) % 8  # Rows start on whole registers.
        self._padded = (depth, height + radii[1], pitch)
        self.steps = np.array([self._padded[1] * pitch, pitch, 1])
        self.reach = math.ceil(self.steps @ radii / LANES) + 1
        n_tiles = math.ceil(math.prod(self._padded) / LANES) + 2 * self.reach

        channels = pixels.shape[-1]
        dtype = float_type(pixels) if math.prod(self.shape) <= _SMALL else np.dtype(np.float32)
        inside = True if mask is None else mask
        self.weight_tiles = aligned_zeros((n_tiles, LANES), dtype)
        self.unflatten(self.weight_tiles.reshape(1, -1))[..., 0] = inside
        self.tiles = aligned_zeros((n_tiles, channels, LANES), dtype)
        line = np.zeros((1, n_tiles * LANES), dtype)
        for channel in range(channels):
            values = self.unflatten(line)[..., 0]
            np.divide(pixels[..., channel] - origin[channel], unit, out=values, where=inside)
            self.tiles[:, channel] = line.reshape(-1, LANES)

    def enter(self, centers: np.ndarray) -> np.ndarray:
        return (centers - self.origin) / self.unit

    def lines(self, count: int) -> np.ndarray:
        """Zeros for `count` numbers at every pixel, as (count, all lanes)."""
        return aligned_zeros((count, self.weight_tiles.size), self.tiles.dtype)

    def unflatten(self, lines: np.ndarray) -> np.ndarray:
        """A (z, y, x, count) view of `count` lines."""
        first = self.reach * LANES
        _, height, width = self.shape
        body = lines[:, first : first + math.prod(self._padded)].reshape(-1, *self._padded)
        return body[:, :, :height, :width].transpose(1, 2, 3, 0)


def chunk_tiles(reach: int) -> int:
    """How many tiles to work on at once: enough to repay the `reach` that is computed twice."""
    return max(32, 16 * reach)


def chunk_scratch(tiles: np.ndarray, reach: int, *shape: int) -> np.ndarray:
    """Lines long enough for one chunk with its reach on both sides."""
    length = (min(chunk_tiles(reach), len(tiles)) + 2 * reach) * LANES
    return aligned_zeros((*shape, length), tiles.dtype)


@inline
def inner_tiles(block: int, n_blocks: int, n_tiles: int, reach: int) -> tuple[int, int]:
    """The first and last-plus-one tile of a block, among those that are not an end's gap."""
    inner = n_tiles - 2 * reach
    return reach + block * inner // n_blocks, reach + (block + 1) * inner // n_blocks
