"""The summary picture of a segmentation."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.imaging.plots.preview import Preview, preview
from fuzzymoo.plotting.count_curve import draw_count
from fuzzymoo.plotting.figures import DOUBT, add_panel, draw_title, drawing
from fuzzymoo.plotting.palette import label_colours, palette

if TYPE_CHECKING:
    from fuzzymoo.imaging.segmentation import Segmentation

# In inches.
_PANEL, _GAP, _PLOT, _PLOT_MARGIN, _BELOW, _ABOVE = 3.2, 0.15, 2.7, 0.9, 0.7, 0.35
_MOST_IN_LEGEND = 10


def draw_summary(result: "Segmentation", path: StrPath | None, title: str | None) -> Figure:
    """The input, the segments, the uncertainty, and the index curve or the clusters' sizes."""
    view = preview(result)
    height = float(np.clip(_PANEL * view.aspect, 2.1, 4.2))
    plot_left = 3 * (_PANEL + _GAP) + _PLOT_MARGIN
    size = plot_left + _PLOT + _GAP, _BELOW + height + _ABOVE + (0.3 if title else 0)

    with drawing(path, size) as figure:

        def place(left: float, width: float, bottom: float = _BELOW, tall: float = height) -> Axes:
            return add_panel(figure, left, bottom, width, tall)

        lefts = [_GAP + k * (_PANEL + _GAP) for k in range(3)]
        panels = [place(left, _PANEL) for left in lefts]
        colour_bar = place(lefts[2] + 0.5, _PANEL - 1, _BELOW - 0.2, 0.09)
        _draw_images(panels, colour_bar, result, view)
        _draw_legend(figure, result, ((lefts[1] + _PANEL / 2) / size[0], _BELOW / size[1]))
        plot = place(plot_left, _PLOT)
        if result.count:
            draw_count(plot, result.count)
        else:
            _draw_sizes(plot, result)
        plot.set_title(
            "(d) Choice of the count" if result.count else "(d) Cluster sizes", loc="left"
        )
        draw_title(figure, title)
    return figure


def _draw_images(
    panels: list[Axes], colour_bar: Axes, result: "Segmentation", view: Preview
) -> None:
    c = result.n_clusters
    box: Any = {"extent": (0, 1, 0, view.aspect)}
    panels[0].imshow(view.colours, **box)
    panels[1].imshow(label_colours(view.labels, c), **box)
    shown = panels[2].imshow(view.uncertainty, cmap=DOUBT, vmin=0, vmax=1 - 1 / max(c, 2), **box)
    bar = colour_bar.figure.colorbar(shown, colour_bar, orientation="horizontal")
    bar.set_label("1 \N{MINUS SIGN} largest membership", size=8)
    bar.ax.tick_params(labelsize=8)
    titles = f"(a) Input{view.note}", f"(b) {c} cluster{'s' * (c > 1)}", "(c) Uncertainty"
    for axes, text in zip(panels, titles, strict=True):
        axes.set_title(text, loc="left")
        axes.set_axis_off()


def _draw_legend(figure: Figure, result: "Segmentation", top: tuple[float, float]) -> None:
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


def _draw_sizes(axes: Axes, result: "Segmentation") -> None:
    c = result.n_clusters
    shares = 100 * result.sizes / result.sizes.sum()
    axes.bar(range(c), shares, color=palette(c) / 255, edgecolor="0.4", lw=0.4)
    axes.set_xticks(range(0, c, 1 + c // 12))
    axes.set(xlabel="Cluster", ylabel="Share of pixels (%)")
