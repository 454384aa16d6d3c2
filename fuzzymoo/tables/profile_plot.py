"""The picture of standardised profiles: a panel of curves for each cluster, as Mfuzz draws them."""

import math
import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.wording import counted
from fuzzymoo.plotting.figures import DOUBT, draw_title, drawing, plain
from fuzzymoo.tables.result import ClusteredTable

_MOST_PANELS = 36
_MOST_CURVES = 200  # in a panel
_MOST_POINTS = 500  # on a curve
_LAST_NUMBER = re.compile(r"(?P<before>.*?)(?P<number>\d+(\.\d+)?)(?P<after>\D*)")


def plot_profiles(
    result: ClusteredTable, path: StrPath | None, title: str | None, size: tuple[float, float]
) -> Figure:
    """Each cluster's rows, darker where they belong more surely, and their mean."""
    shown = np.sort(np.argsort(-result.sizes, kind="stable")[:_MOST_PANELS])
    across = math.ceil(math.sqrt(len(shown)))
    down = math.ceil(len(shown) / across)
    times = _times(result.features)
    places = np.arange(len(result.features)) if times is None else times
    columns = np.argsort(places)[:: math.ceil(len(places) / _MOST_POINTS)]
    colours = ScalarMappable(Normalize(0, 1), DOUBT)
    margins = {"left": 0.06, "right": 0.91, "bottom": 0.1, "top": 0.91, "hspace": 0.35}
    with drawing(path, size) as figure:
        grid = figure.add_gridspec(down, across, wspace=0.12, **margins)
        first = None
        for panel, cluster in enumerate(shown):
            axes = figure.add_subplot(grid[divmod(panel, across)], sharex=first, sharey=first)
            first = first or axes
            _draw_cluster(axes, result, cluster, places[columns], columns, colours)
            is_lowest = panel + across >= len(shown)
            axes.tick_params(labelleft=panel % across == 0, labelbottom=is_lowest, labelsize=8)
            if times is None:
                ticks = places[:: math.ceil(len(places) * across / 40)]
                names = [plain(result.features[at][:12]) for at in ticks]
                axes.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor")
        figure.colorbar(colours, figure.add_axes((0.93, 0.3, 0.012, 0.4)), label="Membership")
        figure.supylabel("Standard deviations from the row's mean", x=0.01, size=9)
        if times is not None:
            ends = (result.features[at] for at in columns[[0, -1]])
            figure.supxlabel(plain(" to ".join(ends)), y=0.04, size=9)
        if len(shown) < result.n_clusters:
            title = f"{title or ''} (the {len(shown)} largest of {result.n_clusters} clusters)"
        draw_title(figure, title)
    return figure


def _draw_cluster(
    axes: Axes,
    result: ClusteredTable,
    cluster: int,
    places: np.ndarray,
    columns: np.ndarray,
    colours: ScalarMappable,
) -> None:
    rows = np.flatnonzero(result.labels == cluster)
    rows = rows[np.argsort(result.membership[rows, cluster], kind="stable")]  # the surest on top
    rows = rows[:: max(1, math.ceil(len(rows) / _MOST_CURVES))]
    curves = result.model.preparation.transform(result.selection.values[rows])[:, columns]
    lines = [np.column_stack([places, curve])[~np.isnan(curve)] for curve in curves]
    inks = colours.to_rgba(result.membership[rows, cluster], alpha=0.6)
    axes.add_collection(LineCollection(lines, colors=inks, linewidths=0.6, rasterized=True))
    mean = result.means[cluster, columns]
    axes.plot(places, mean, color="white", lw=3)
    axes.plot(places, mean, color="black", lw=1.4)
    axes.set_title(f"{cluster} ({counted(result.sizes[cluster], 'row')})", loc="left", size=9)


def _times(names: list[str]) -> np.ndarray | None:
    """The numbers in names that differ in nothing else, such as t0, t10 and t30."""
    parts = [found for name in names if (found := _LAST_NUMBER.fullmatch(name))]
    if len(parts) < len(names) or len({(part["before"], part["after"]) for part in parts}) > 1:
        return None
    return np.array([float(part["number"]) for part in parts])
