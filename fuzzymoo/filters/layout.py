"""One layout for every image, (z, y, x, channels), so that one kernel serves them all."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.common.checks import refuse_markers

ChannelAxis = int | Literal["auto"] | None


@dataclass(frozen=True)
class Layout:
    """How a user's array relates to the (z, y, x, channels) layout."""

    shape: tuple[int, ...]
    """The user's spatial axes: (y, x) or (z, y, x)."""
    channel_axis: int | None

    @classmethod
    def of(cls, shape: tuple[int, ...], channel_axis: ChannelAxis = "auto") -> "Layout":
        """With "auto", a last axis of 3 or 4 on a 3-D array is colour, as is a fourth axis."""
        if channel_axis == "auto":
            has_channels = len(shape) == 4 or (len(shape) == 3 and shape[-1] in (1, 3, 4))
            channel_axis = -1 if has_channels else None
        if channel_axis is not None:
            if channel_axis not in range(-len(shape), len(shape)):
                raise ValueError(f"channel_axis={channel_axis!r} is no axis of shape {shape}")
            channel_axis %= len(shape)
        spatial = tuple(size for axis, size in enumerate(shape) if axis != channel_axis)
        if len(spatial) not in (2, 3):
            raise ValueError(
                f"an image has 2 or 3 spatial axes, but shape {shape} with "
                f"channel_axis={channel_axis} has {len(spatial)}"
            )
        if 0 in shape:
            raise ValueError(f"the image has no pixels: its shape is {shape}")
        return cls(spatial, channel_axis)

    @property
    def grid(self) -> tuple[int, ...]:
        """(z, y, x)."""
        return (1, *self.shape)[-3:]

    def pixels(self, image: Any) -> Any:
        """A (z, y, x, channels) view of the user's array."""
        if image.dtype.kind not in "buif":
            raise ValueError(f"an image holds real numbers, not {image.dtype}")
        if self.channel_axis is None:
            image = image[..., None]
        else:
            image = np.moveaxis(image, self.channel_axis, -1)
        return image if len(self.shape) == 3 else image[None]

    def mask(self, mask: Any) -> Any:
        """The user's mask as (z, y, x) booleans, true where a pixel counts."""
        if mask is None:
            return None
        mask = mask if hasattr(mask, "dask") else np.asarray(mask)
        if mask.dtype.kind not in "buif":
            raise ValueError(f"the mask must be an array of booleans or numbers, not {mask.dtype}")
        mask = mask if mask.dtype == bool else abs(mask) > 0  # NaN is outside too.
        if mask.shape != self.shape:
            raise ValueError(f"the mask has shape {mask.shape}, but the image has {self.shape}")
        return mask if len(self.shape) == 3 else mask[None]

    def restore(self, pixels: np.ndarray) -> np.ndarray:
        """The inverse of `pixels`."""
        image = pixels if len(self.shape) == 3 else pixels[0]
        if self.channel_axis is None:
            return image[..., 0]
        return np.moveaxis(image, -1, self.channel_axis)


def usable_pixels(
    pixels: np.ndarray, mask: np.ndarray | None, corner: ArrayLike = 0
) -> np.ndarray | None:
    """The mask without its NaN pixels, or None if every pixel counts.

    Refuses infinite pixels and fill values. `corner` is where these pixels lie in their image.
    """
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        infinite = np.isinf(pixels).any(axis=-1) & (True if mask is None else mask)
        if infinite.any():
            z, y, x = np.argwhere(infinite)[0] + np.asarray(corner)
            plane = f"slice {z}, " if len(pixels) > 1 else ""
            raise ValueError(f"the pixel at {plane}row {y}, column {x} is infinite")
        finite = np.isfinite(pixels).all(axis=-1)
        mask = finite if mask is None else mask & finite
    refuse_markers(pixels, mask)
    return None if mask is None or mask.all() else mask
