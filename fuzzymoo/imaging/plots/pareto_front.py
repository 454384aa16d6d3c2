"""The picture of a Pareto front: its members by count, and a segmentation for each count."""

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.pareto_front import Front, required
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.imaging.plots.preview import Plane, middle_plane
from fuzzymoo.imaging.result import Segmentation
from fuzzymoo.plotting.figures import ACCENT, INK, add_panel, draw_title, drawing
from fuzzymoo.plotting.palette import label_colours

# In inches.
_PLOT = 4.0
_PLOT_HEIGHT = 3.6
_MARGIN = 0.85
_GAP = 0.15
_HEADING = 0.32
_BELOW = 0.55

_LONGEST_SIDE = 500
_MOST_PANELS = 12
_MARKERS = "os^Dv<>ph"


def draw_front(result: Segmentation, path: StrPath | None, title: str | None = None) -> Figure:
    """The front beside the segmentation of each count's best member, or of the one in use."""
    front = required(result.front)
    shown = _shown_members(front)
    plane = middle_plane(result.data, _LONGEST_SIDE)
    prepared = _prepared_plane(result, plane)
    aspect = plane.aspect
    n_rows = 1 if len(shown) <= 2 else 2 if len(shown) <= 8 else 3
    n_columns = -(-len(shown) // n_rows)
    tall = max(_PLOT_HEIGHT / n_rows - _HEADING, float(np.clip(1.5 * aspect, 1.5, 2.3)))
    wide = float(np.clip(tall / aspect, 2.25, 8 / min(n_columns, 3)))
    top = _BELOW + n_rows * (tall + _HEADING)
    left = _MARGIN + _PLOT + 2 * _GAP
    size = left + n_columns * (wide + _GAP), top + (0.35 if title else 0.05)

    with drawing(path, size) as figure:
        draw_members(add_panel(figure, _MARGIN, _BELOW, _PLOT, top - _BELOW - _HEADING), front)
        for order, at in enumerate(shown):
            row, column = divmod(order, n_columns)
            corner = left + column * (wide + _GAP), top - (row + 1) * (tall + _HEADING)
            _draw_segments(add_panel(figure, *corner, wide, tall), front, at, prepared, aspect)
        draw_title(figure, title)
    return figure


def draw_members(axes: Axes, front: Front) -> None:
    """Separation against compactness, with a colour and a marker for each count."""
    compactness, separation = abs(front.F.T)
    counts = np.array([member.n_clusters for member in front])
    colours = matplotlib.colormaps["viridis"](np.linspace(0, 0.85, len(front.counts)))
    for order, (count, colour) in enumerate(zip(front.counts, colours, strict=True)):
        points = compactness[counts == count], separation[counts == count]
        axes.plot(*points, _MARKERS[order % len(_MARKERS)], color=colour, ms=4, label=count)
    in_use = compactness[front.chosen], separation[front.chosen]
    axes.plot(*in_use, "o", ms=12, mfc="none", mec=ACCENT, mew=1.8, label="chosen")
    if 10 * compactness.min() < compactness.max() < 1e6 * compactness.min():
        axes.set_xscale("log")
        if compactness.max() < 100 * compactness.min():
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.locator_params(axis="x", nbins=5)
    axes.set(xlabel="Compactness (lower is better)", ylabel="Separation (higher is better)")
    axes.set_title(f"Pareto front of {len(front)} member{'s' * (len(front) > 1)}", loc="left")
    spacing = {"handletextpad": 0.2, "labelspacing": 0.6, "ncols": 1 + len(front.counts) // 8}
    axes.legend(title="Clusters", loc="best", frameon=True, **spacing)


def _shown_members(front: Front) -> list[int]:
    chosen = front[front.chosen].n_clusters
    counts = sorted(sorted(front.counts, key=lambda count: abs(count - chosen))[:_MOST_PANELS])
    return [front.chosen if count == chosen else front.best(count) for count in counts]


def _prepared_plane(result: Segmentation, plane: Plane) -> Data:
    """What the method makes of a plane. A large image is thinned first, to be filtered quickly."""
    z, *thinned = plane.pixels
    if result.fit is not None and result.is_whole:
        return result.fit.prepared.crop((slice(z, z + 1), *thinned))
    halo = result.model.method.halo(result.data)
    first = max(z - halo, 0)
    (slab,) = result.data.read([(slice(first, z + halo + 1), *thinned)])
    return result.model.method.prepare(slab).crop((slice(z - first, z - first + 1),))


def _draw_segments(axes: Axes, front: Front, at: int, plane: Data, aspect: float) -> None:
    count = front[at].n_clusters
    is_chosen = at == front.chosen
    labels = front[at].model.assign_prepared(plane, fuzzy=False).labels[0]
    axes.imshow(label_colours(labels, count), extent=(0, 1, 0, aspect))
    heading = f"{count} cluster{'s' * (count > 1)}: member {at}{', chosen' * is_chosen}"
    axes.set_title(heading, loc="left", color=ACCENT if is_chosen else INK)
    axes.set_anchor("NW")
    axes.set_axis_off()
