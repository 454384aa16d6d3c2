"""The summary picture of a segmentation."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fuzzymoo.clustering.data import is_chunked
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.wording import counted
from fuzzymoo.imaging.plots.preview import Plane, displayable, middle_plane
from fuzzymoo.imaging.result import Segmentation, TimeLapse
from fuzzymoo.imaging.tiles import plane_membership
from fuzzymoo.objectives.fcm.kernel import hard_labels
from fuzzymoo.plotting.count_curve import draw_count
from fuzzymoo.plotting.figures import DOUBT, add_panel, draw_title, drawing
from fuzzymoo.plotting.palette import label_colours, palette

# In inches.
_PANEL = 3.2
_GAP = 0.15
_PLOT = 2.7
_PLOT_MARGIN = 0.9
_BELOW = 0.7
_ABOVE = 0.35

_LONGEST_SIDE = 1000
_MOST_IN_LEGEND = 10


class _View(NamedTuple):
    """One plane of a segmentation."""

    colours: np.ndarray
    labels: np.ndarray
    uncertainty: np.ndarray
    aspect: float
    caption: str


def draw_summary(result: Segmentation, path: StrPath | None, title: str | None) -> Figure:
    """The input, the segments, the uncertainty, and the index curve or the clusters' sizes."""
    view = _view(result)
    height = float(np.clip(_PANEL * view.aspect, 2.1, 4.2))
    lefts = [_GAP + k * (_PANEL + _GAP) for k in range(3)]
    plot_left = 3 * (_PANEL + _GAP) + _PLOT_MARGIN
    size = plot_left + _PLOT + _GAP, _BELOW + height + _ABOVE + (0.3 if title else 0)

    with drawing(path, size) as figure:
        panels = [add_panel(figure, left, _BELOW, _PANEL, height) for left in lefts]
        colour_bar = add_panel(figure, lefts[2] + 0.5, _BELOW - 0.2, _PANEL - 1, 0.09)
        _draw_images(panels, colour_bar, view, result.n_clusters)
        _draw_legend(figure, result, ((lefts[1] + _PANEL / 2) / size[0], _BELOW / size[1]))
        plot = add_panel(figure, plot_left, _BELOW, _PLOT, height)
        if result.count:
            draw_count(plot, result.count)
            plot.set_title("(d) Choice of the count", loc="left")
        else:
            _draw_sizes(plot, result)
            plot.set_title("(d) Cluster sizes", loc="left")
        draw_title(figure, title)
    return figure


def _view(result: Segmentation) -> _View:
    notes = ["Input"]
    if isinstance(result, TimeLapse):
        middle = len(result.frames) // 2
        notes.append(f"frame {middle} of {len(result.frames)}")
        result = result.frames[middle]
    depth, _, _, n_channels = result.data.values.shape
    plane = middle_plane(result.data, _LONGEST_SIDE)
    if depth > 1:
        notes.append(f"slice {plane.z} of {depth}")
    if n_channels > 3:
        notes.append(f"PCA of {n_channels} bands")
    membership = _membership(result, plane)
    labels = hard_labels(membership)
    return _View(
        displayable(np.asarray(result.data.values[plane.pixels]), labels >= 0),
        labels,
        np.where(labels >= 0, 1 - membership.max(axis=-1), np.nan),
        plane.aspect,
        ", ".join(notes),
    )


def _membership(result: Segmentation, plane: Plane) -> np.ndarray:
    if result.is_whole or is_chunked(result.data.values):
        membership = result.membership
        return np.asarray((membership if membership.ndim == 4 else membership[None])[plane.pixels])
    return plane_membership(result.model, result.data, plane.z, plane.stride)


def _draw_images(panels: list[Axes], colour_bar: Axes, view: _View, n_clusters: int) -> None:
    extent = 0, 1, 0, view.aspect
    panels[0].imshow(view.colours, extent=extent)
    panels[1].imshow(label_colours(view.labels, n_clusters), extent=extent)
    most_uncertain = 1 - 1 / max(n_clusters, 2)
    shown = panels[2].imshow(view.uncertainty, DOUBT, vmin=0, vmax=most_uncertain, extent=extent)
    bar = colour_bar.figure.colorbar(shown, colour_bar, orientation="horizontal")
    bar.set_label("1 \N{MINUS SIGN} largest membership", size=8)
    bar.ax.tick_params(labelsize=8)
    titles = f"(a) {view.caption}", f"(b) {counted(n_clusters, 'cluster')}", "(c) Uncertainty"
    for axes, text in zip(panels, titles, strict=True):
        axes.set_title(text, loc="left")
        axes.set_axis_off()


def _draw_legend(figure: Figure, result: Segmentation, top: tuple[float, float]) -> None:
    if result.n_clusters > _MOST_IN_LEGEND:
        return
    shares = result.sizes / result.sizes.sum()
    patches = [
        Patch(
            facecolor=colour / 255,
            edgecolor="0.4",
            lw=0.4,
            label=f"{k}: {100 * share:.2g}%" if share < 0.1 else f"{k}: {share:.0%}",
        )
        for k, (colour, share) in enumerate(zip(palette(result.n_clusters), shares, strict=True))
    ]
    columns = math.ceil(len(patches) / math.ceil(len(patches) / 5))
    patches = [patch for column in range(columns) for patch in patches[column::columns]]  # By rows.
    spacing = {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 0.9}
    figure.legend(
        handles=patches,
        loc="upper center",
        bbox_to_anchor=top,
        ncols=columns,
        fontsize=8,
        **spacing,
    )


def _draw_sizes(axes: Axes, result: Segmentation) -> None:
    c = result.n_clusters
    shares = 100 * result.sizes / result.sizes.sum()
    axes.bar(range(c), shares, color=palette(c) / 255, edgecolor="0.4", lw=0.4)
    axes.set_xticks(range(0, c, 1 + c // 12))
    axes.set(xlabel="Cluster", ylabel="Share of pixels (%)")
