"""Drawing standardised profiles: a panel of curves for each cluster, as Mfuzz draws them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fuzzymoo.plotting.figures import Destination, doubt_colours, draw_title, drawing, plain
from fuzzymoo.tables.plots.summary import SIZE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARGINS = {"left": 0.06, "right": 0.91, "bottom": 0.1, "top": 0.91, "hspace": 0.35, "wspace": 0.12}


class Curves(NamedTuple):
    """One cluster's panel."""

    name: str
    rows: np.ndarray  # the surest last, so that they are on top
    memberships: np.ndarray
    mean: np.ndarray


class Profiles(NamedTuple):
    """All that the picture shows."""

    title: str | None
    names: list[str]  # of the columns, from left to right
    times: np.ndarray | None  # the numbers in those names, if they are a series
    panels: list[Curves]


def draw_profiles(profiles: Profiles, to: Destination) -> Figure:
    """Each cluster's rows, darker where they belong more surely, and their mean."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.collections import LineCollection
    from matplotlib.colors import Normalize

    title, names, times, panels = profiles
    across = math.ceil(math.sqrt(len(panels)))
    places = np.arange(len(names)) if times is None else times
    colours = ScalarMappable(Normalize(0, 1), doubt_colours())
    with drawing(to, SIZE) as figure:
        grid = figure.add_gridspec(math.ceil(len(panels) / across), across, **_MARGINS)
        first = None
        for order, panel in enumerate(panels):
            axes = figure.add_subplot(grid[divmod(order, across)], sharex=first, sharey=first)
            first = first or axes
            lines = [np.column_stack([places, row])[~np.isnan(row)] for row in panel.rows]
            inks = colours.to_rgba(panel.memberships, alpha=0.6)
            axes.add_collection(LineCollection(lines, colors=inks, linewidths=0.6, rasterized=True))
            axes.plot(places, panel.mean, color="white", lw=3)
            axes.plot(places, panel.mean, color="black", lw=1.4)
            axes.set_title(panel.name, loc="left", y=1, size=9)
            is_lowest = order + across >= len(panels)
            axes.tick_params(labelleft=order % across == 0, labelbottom=is_lowest, labelsize=8)
            if times is None:
                ticks = places[:: math.ceil(len(places) * across / 40)]
                labels = [plain(names[at][:12]) for at in ticks]
                axes.set_xticks(ticks, labels, rotation=45, ha="right", rotation_mode="anchor")
        figure.colorbar(colours, figure.add_axes((0.93, 0.3, 0.012, 0.4)), label="Membership")
        figure.supylabel("Standard deviations from the row's mean", x=0.01, size=9)
        if times is not None:
            figure.supxlabel(plain(f"{names[0]} to {names[-1]}"), y=0.04, size=9)
        draw_title(figure, title)
    return figure
