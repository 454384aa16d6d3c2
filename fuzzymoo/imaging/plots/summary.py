"""Drawing a segmentation's four panels: input, segments, uncertainty and the count."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fuzzymoo.common.wording import counted
from fuzzymoo.plotting.count_curve import CountCurve, draw_count
from fuzzymoo.plotting.figures import (
    DOUBT_LABEL,
    Destination,
    add_panel,
    doubt_colours,
    draw_title,
    drawing,
    name_panel,
)
from fuzzymoo.plotting.palette import label_colours, palette

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches.
_PANEL = 3.2
_GAP = 0.15
_PLOT = 2.7
_PLOT_MARGIN = 0.9
_BELOW = 0.7
_ABOVE = 0.35

_MOST_IN_LEGEND = 10


class Summary(NamedTuple):
    """All that the picture shows. Its three maps are of one plane."""

    title: str | None
    caption: str
    colours: np.ndarray
    labels: np.ndarray
    doubts: np.ndarray
    aspect: float
    sizes: np.ndarray
    choice: CountCurve | None


def draw_summary(summary: Summary, to: Destination) -> Figure:
    """The four panels."""
    height = float(np.clip(_PANEL * summary.aspect, 2.1, 4.2))
    lefts = [_GAP + k * (_PANEL + _GAP) for k in range(3)]
    plot_left = 3 * (_PANEL + _GAP) + _PLOT_MARGIN
    size = plot_left + _PLOT + _GAP, _BELOW + height + _ABOVE + (0.3 if summary.title else 0)
    shares = summary.sizes / summary.sizes.sum()

    with drawing(to, size) as figure:
        panels = [add_panel(figure, left, _BELOW, _PANEL, height) for left in lefts]
        colour_bar = add_panel(figure, lefts[2] + 0.5, _BELOW - 0.2, _PANEL - 1, 0.09)
        _draw_maps(panels, colour_bar, summary)
        if len(shares) <= _MOST_IN_LEGEND:
            _draw_legend(figure, shares, ((lefts[1] + _PANEL / 2) / size[0], _BELOW / size[1]))
        plot = add_panel(figure, plot_left, _BELOW, _PLOT, height)
        if summary.choice:
            draw_count(plot, summary.choice)
        else:
            _draw_sizes(plot, shares)
        name_panel(plot, "(d) Choice of the count" if summary.choice else "(d) Cluster sizes")
        draw_title(figure, summary.title)
    return figure


def _draw_maps(panels: list[Axes], colour_bar: Axes, summary: Summary) -> None:
    n_clusters = len(summary.sizes)
    extent = 0, 1, 0, summary.aspect
    panels[0].imshow(summary.colours, extent=extent)
    panels[1].imshow(label_colours(summary.labels, n_clusters), extent=extent)
    most = 1 - 1 / max(n_clusters, 2)
    doubts = panels[2].imshow(summary.doubts, doubt_colours(), vmin=0, vmax=most, extent=extent)
    bar = colour_bar.figure.colorbar(doubts, colour_bar, orientation="horizontal")
    bar.set_label(DOUBT_LABEL, size=8)
    bar.ax.tick_params(labelsize=8)
    names = f"(a) {summary.caption}", f"(b) {counted(n_clusters, 'cluster')}", "(c) Uncertainty"
    for axes, name in zip(panels, names, strict=True):
        name_panel(axes, name)
        axes.set_axis_off()


def _draw_legend(figure: Figure, shares: np.ndarray, top: tuple[float, float]) -> None:
    from matplotlib.patches import Patch

    patches = [
        Patch(
            facecolor=colour / 255,
            edgecolor="0.4",
            lw=0.4,
            label=f"{k}: {100 * share:.2g}%" if share < 0.1 else f"{k}: {share:.0%}",
        )
        for k, (colour, share) in enumerate(zip(palette(len(shares)), shares, strict=True))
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


def _draw_sizes(axes: Axes, shares: np.ndarray) -> None:
    n_clusters = len(shares)
    colours = palette(n_clusters) / 255
    axes.bar(range(n_clusters), 100 * shares, color=colours, edgecolor="0.4", lw=0.4)
    axes.set_xticks(range(0, n_clusters, 1 + n_clusters // 12))
    axes.set(xlabel="Cluster", ylabel="Share of pixels (%)")
