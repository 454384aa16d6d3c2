"""What the summary picture of a segmentation shows."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fuzzymoo.clustering.data import is_chunked
from fuzzymoo.imaging.plots.preview import Plane, displayable, middle_plane
from fuzzymoo.imaging.plots.summary import Summary, draw_summary
from fuzzymoo.imaging.result import Segmentation, TimeLapse
from fuzzymoo.imaging.tiles import plane_membership
from fuzzymoo.objectives.fcm.kernel import hard_labels
from fuzzymoo.plotting.figures import Destination

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONGEST_SIDE = 1000  # Twice a panel's pixels.


def picture_of(result: Segmentation, title: str | None = None) -> Callable[[Destination], "Figure"]:
    """The picture, ready to draw itself here or in a painter."""
    notes = ["Input"]
    frame = result
    if isinstance(result, TimeLapse):
        middle = len(result.frames) // 2
        notes.append(f"frame {middle} of {len(result.frames)}")
        frame = result.frames[middle]
    depth, _, _, n_channels = frame.data.values.shape
    plane = middle_plane(frame.data, _LONGEST_SIDE)
    if depth > 1:
        notes.append(f"slice {plane.z} of {depth}")
    if n_channels > 3:
        notes.append(f"PCA of {n_channels} bands")
    membership = _membership(frame, plane)
    labels = hard_labels(membership)
    # `max` along the last axis is ten times slower.
    largest = functools.reduce(np.maximum, np.moveaxis(membership, -1, 0))
    summary = Summary(
        title=title,
        caption=", ".join(notes),
        colours=displayable(np.asarray(frame.data.values[plane.pixels]), labels >= 0),
        labels=labels,
        doubts=np.where(labels >= 0, 1 - largest, np.nan),
        aspect=plane.aspect,
        sizes=result.sizes,
        choice=result.count,
    )
    return functools.partial(draw_summary, summary)


def _membership(result: Segmentation, plane: Plane) -> np.ndarray:
    if result.is_whole or is_chunked(result.data.values):
        membership = result.membership
        return np.asarray((membership if membership.ndim == 4 else membership[None])[plane.pixels])
    return plane_membership(result.model, result.data, plane.z, plane.stride)
