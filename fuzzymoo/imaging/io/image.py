"""An image as it was read from a file."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from nibabel import Nifti1Header

    from fuzzymoo.imaging.io.georeference import Georeference


class Timing(NamedTuple):
    """The time from one frame of a time-lapse to the next.

    Attributes
    ----------
    interval : float or None
        None if the file doesn't give it.
    unit : str or None
    """

    interval: float | None = None
    unit: str | None = None


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels with their true values, and what the file says about them.

    Attributes
    ----------
    data : array
        (y, x) or (z, y, x), after the frames of a time-lapse and before any channels.
    channel_axis : int or None
        -1 if `data` has channels.
    mask : boolean array of `shape`, or None
        False at transparent and no-data pixels. None if every pixel counts.
    spacing : tuple of float, or None
        The size of a pixel along (z,) y and x. On a map, its size on the ground at the centre.
    unit : str or None
        The unit of `spacing`.
    nifti_header : nibabel header or None
        The header of a NIfTI file.
    georeference : Georeference or None
        A map's `crs`, `transform`, `gcps` and `rpcs`, as rasterio gives them.
    affine : array (4, 4) or None
        From a NIfTI or DICOM voxel's (x, y, z) to the scanner's right, anterior and superior.
    timing : Timing or None
        Not None for a time-lapse, whose frames are the first axis of `data`.
    value_unit : str or None
        The unit of the values, such as "HU".
    files : tuple of Path
        What it was read from. The writers refuse to replace these.

    Examples
    --------
    >>> Image(np.zeros((4, 6, 3)), channel_axis=-1).shape
    (4, 6)
    """

    data: np.ndarray
    channel_axis: int | None = None
    mask: np.ndarray | None = None
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    nifti_header: "Nifti1Header | None" = field(default=None, repr=False)
    georeference: "Georeference | None" = field(default=None, repr=False)
    affine: np.ndarray | None = field(default=None, repr=False)
    timing: Timing | None = None
    value_unit: str | None = None
    files: tuple[Path, ...] = field(default=(), repr=False)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the labels: that of `data`, without the channels."""
        sizes = list(self.data.shape)
        if self.channel_axis is not None:
            del sizes[self.channel_axis]
        return tuple(sizes)

    @property
    def frame_shape(self) -> tuple[int, ...]:
        """The spatial axes alone: (y, x) or (z, y, x)."""
        return self.shape[1:] if self.timing else self.shape

    def frames(self) -> list["Image"]:
        """Split a time-lapse.

        Returns
        -------
        list of Image
            A view of each frame. An image that is no time-lapse is its only frame.
        """
        if self.timing is None:
            return [self]
        masks = [None] * len(self.data) if self.mask is None else self.mask
        return [
            replace(self, data=data, mask=mask, timing=None)
            for data, mask in zip(self.data, masks, strict=True)
        ]

    def within(self, mask: np.ndarray) -> "Image":
        """Leave more pixels out.

        Parameters
        ----------
        mask : boolean array of `shape` or of `frame_shape`
            True where a pixel counts.

        Returns
        -------
        Image
        """
        mask = np.broadcast_to(mask, self.shape)
        return replace(self, mask=mask.copy() if self.mask is None else mask & self.mask)
