"""Drawing a table's four panels: clusters, uncertainty, means and the count."""

from __future__ import annotations

import colorsys
import functools
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fuzzymoo.common.wording import counted, short_number
from fuzzymoo.plotting.count_curve import CountCurve, draw_count
from fuzzymoo.plotting.figures import (
    DOUBT_LABEL,
    Destination,
    doubt_colours,
    draw_title,
    drawing,
    name_panel,
    plain,
)
from fuzzymoo.plotting.palette import palette
from fuzzymoo.tables.columns.preparation import as_spelt
from fuzzymoo.tables.names import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PathCollection
    from matplotlib.figure import Figure

SIZE = 10.0, 8.2  # inches; the panels' places below are fractions of it

# Set by eye.
_MOST_NUMBERED = 60
_NO_CLUSTER = 0.7, 0.7, 0.7
_MOST_LEVEL_LETTERS = 60  # in the columns' names, side by side
_LEAST_FONT_SIZE = 5.5


class Axis(NamedTuple):
    """One direction of the plane."""

    name: str
    floor: float | None = None  # of a logarithm
    cut: float | None = None  # of a longitude


class Plane(NamedTuple):
    """A sample of the rows, and the middle of each cluster, in two dimensions."""

    points: np.ndarray
    labels: np.ndarray
    doubts: np.ndarray
    middles: dict[int, np.ndarray]  # medians: a centre may be only a direction
    in_view: np.ndarray  # all but the far outliers
    axes: tuple[Axis, Axis]
    keeps_shape: bool


class Histogram(NamedTuple):
    """Takes the place of the plane's clusters, if one column is all there is."""

    edges: np.ndarray
    counts: np.ndarray  # (clusters, bins)


class Means(NamedTuple):
    """Each cluster's figure in each column, and how it stands against the whole column."""

    title: str
    names: list[str]
    figures: np.ndarray
    deviations: np.ndarray


class Summary(NamedTuple):
    """All that the picture shows."""

    title: str | None
    n_rows: int
    sizes: np.ndarray
    plane: Plane
    histogram: Histogram | None
    means: Means
    choice: CountCurve | None


def draw_summary(summary: Summary, to: Destination) -> Figure:
    """The four panels."""
    colours = _colours(len(summary.sizes))
    bottom = 0.16 if _is_slanted(summary.means.names) else 0.07  # Room for 20 capitals, slanted.
    upper = (0.575, 0.35)
    lower = (bottom, 0.465 - bottom)

    with drawing(to, SIZE) as figure:

        def place(left: float, width: float, row: tuple[float, float]) -> Axes:
            return figure.add_axes((left, row[0], width, row[1]))

        _draw_clusters(place(0.09, 0.38, upper), summary, colours)
        _draw_uncertainty(place(0.545, 0.38, upper), place(0.935, 0.01, upper), summary)
        grid = place(0.09, 0.455, lower)
        _draw_means(grid, place(0.555, 0.01, lower), summary.means)
        _label_means(grid, summary.means.names, summary.sizes, colours)
        last = place(0.70, 0.28, lower)
        if summary.choice:
            draw_count(last, summary.choice)
        else:
            n_clusters = len(summary.sizes)
            last.bar(range(n_clusters), summary.sizes, color=colours[:-1])
            last.set_xticks(range(0, n_clusters, 1 + n_clusters // 12))
            last.set(xlabel="Cluster", ylabel="Rows")
        name_panel(last, "(d) Choice of the count" if summary.choice else "(d) Cluster sizes")
        draw_title(figure, summary.title)
    return figure


def _colours(n_clusters: int) -> np.ndarray:
    """One for each cluster, and a last for none. Many clusters need neighbours of unlike hue."""
    if n_clusters <= 6:
        strongest_first = palette(6)[[2, 3, 4, 1, 5, 0]] / 255
        return np.vstack([strongest_first[:n_clusters], _NO_CLUSTER])
    golden_turn = 0.382
    hues = [
        colorsys.hls_to_rgb((0.6 + k * golden_turn) % 1, (0.36, 0.62, 0.48)[k % 3], 0.6)
        for k in range(n_clusters)
    ]
    return np.array([*hues, _NO_CLUSTER])


def _draw_clusters(axes: Axes, summary: Summary, colours: np.ndarray) -> None:
    from matplotlib.patheffects import withStroke

    plane = summary.plane
    n_clusters = len(summary.sizes)
    rows = counted(summary.n_rows, "row")
    if summary.histogram:
        edges, counts = summary.histogram
        for top, colour in zip(counts.cumsum(axis=0)[::-1], colours[-2::-1], strict=True):
            axes.stairs(top, edges, fill=True, color=colour)
        axes.set(xlabel=plain(shortened(plane.axes[0].name, 40)), ylabel="Rows")
        _mark_units(axes, plane)
    else:
        _scatter(axes, plane.points, colours[plane.labels]).set_alpha(0.85)
        size = 11 if n_clusters <= 12 else 8
        for cluster, (x, y) in plane.middles.items() if n_clusters <= _MOST_NUMBERED else ():
            text = axes.text(x, y, str(cluster), size=size, weight="bold", ha="center", va="center")
            text.set_path_effects([withStroke(linewidth=2.5, foreground="white")])
        _frame(axes, plane)
        if len(plane.points) < summary.n_rows:
            rows = f"showing {len(plane.points):,} of {rows}"
        if n_outside := np.count_nonzero(~plane.in_view):
            rows += f"; {n_outside:,} out of view"
    name_panel(axes, f"(a) {counted(n_clusters, 'cluster')} ({rows})")


def _draw_uncertainty(axes: Axes, bar: Axes, summary: Summary) -> None:
    plane = summary.plane
    order = np.argsort(plane.doubts)
    dots = _scatter(axes, plane.points[order], plane.doubts[order])
    dots.set_cmap(doubt_colours())
    dots.set_clim(0, plane.doubts.max(initial=0.5))
    axes.figure.colorbar(dots, bar).set_label(DOUBT_LABEL, size=8)
    bar.tick_params(labelsize=8)
    _frame(axes, plane)
    if summary.histogram:
        axes.set_ylim(0, 1.05)
    else:
        axes.set_ylabel("")  # as in the panel beside it
    name_panel(axes, "(b) Uncertainty")


def _scatter(axes: Axes, points: np.ndarray, colours: np.ndarray) -> PathCollection:
    area = np.clip(320 / np.sqrt(len(points) + 1), 3, 26)
    return axes.scatter(points[:, 0], points[:, 1], area, colours, lw=0, rasterized=True)


def _frame(axes: Axes, plane: Plane) -> None:
    """Name the axes, and set their limits to the bulk of the rows."""
    across, up = plane.axes
    axes.set(xlabel=plain(shortened(across.name, 40)), ylabel=plain(shortened(up.name, 40)))
    axes.ticklabel_format(scilimits=(-4, 6), useMathText=False)
    axes.locator_params(nbins=6)
    axes.ignore_existing_data_limits = True
    axes.update_datalim(plane.points[plane.in_view])
    axes.autoscale_view()
    if plane.keeps_shape:
        axes.set_aspect("equal", adjustable="datalim")
    _mark_units(axes, plane)


def _mark_units(axes: Axes, plane: Plane) -> None:
    """Ticks in the table's own units, on the axis of a logarithm or a longitude."""
    from matplotlib.ticker import LogLocator, MaxNLocator

    for drawn, (_, floor, cut) in zip((axes.xaxis, axes.yaxis), plane.axes, strict=True):
        if floor:
            low, high = floor * np.sinh(drawn.get_view_interval())
            decades = LogLocator(numticks=6).tick_values(max(low, floor), max(high, 2 * floor))
            ticks = [tick for tick in (0, *decades) if low <= tick <= high and not 0 < tick < floor]
            if len(ticks) < 2:
                ticks = list(MaxNLocator(4, prune="both").tick_values(low, high))
            places = np.arcsinh(np.divide(ticks, floor))
            drawn.set_ticks(places, [f"{tick:,.10g}" for tick in ticks])
        elif cut is not None:
            drawn.set_major_formatter(functools.partial(_meridian, cut))


def _meridian(cut: float, east: float, position: int) -> str:
    return f"{as_spelt(np.array(east), cut):g}"


def _draw_means(axes: Axes, bar: Axes, means: Means) -> None:
    n_clusters, n_columns = means.figures.shape
    cells = axes.imshow(
        means.deviations, "RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto", interpolation="nearest"
    )
    axes.figure.colorbar(cells, bar).set_label("Standard deviations from the mean", size=8)
    bar.tick_params(labelsize=8)
    texts = {
        place: short_number(value, 3)
        for place, value in np.ndenumerate(means.figures)
        if not np.isnan(value)
    }
    longest = max(map(len, texts.values()), default=0)
    size = min(9.0, 490 / n_columns / (longest + 0.5), 150 / n_clusters)
    for (row, column), text in texts.items() if size >= _LEAST_FONT_SIZE else ():
        ink = "white" if abs(means.deviations[row, column]) > 1.5 else "black"
        axes.text(column, row, text, size=size, color=ink, ha="center", va="center")
    name_panel(axes, f"(c) {means.title}")


def _label_means(axes: Axes, names: list[str], sizes: np.ndarray, colours: np.ndarray) -> None:
    n_clusters = len(sizes)
    n_columns = len(names)
    labels = list(map(plain, names))
    if _is_slanted(names):
        axes.set_xticks(range(n_columns), labels, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(range(n_columns), labels)
    ticks = range(0, n_clusters, 1 + n_clusters // 21)
    shares = 100 * sizes / max(1, sizes.sum())
    axes.set_yticks(ticks, [f"{k} ({short_number(shares[k], 2)}%)" for k in ticks])
    axes.tick_params(length=0, labelsize=8 if n_columns <= 20 else 6.5)
    axes.set_ylabel("Cluster (share of rows)", size=8)
    chip = 0.025 * n_columns
    left = -0.5 - 1.3 * chip
    axes.barh(range(n_clusters), chip, 0.9, left=left, color=colours[:-1])
    axes.set(xlim=(left, n_columns - 0.5), ylim=(n_clusters - 0.5, -0.5))
    axes.spines[:].set_visible(False)


def _is_slanted(names: list[str]) -> bool:
    return len(names) * max(map(len, names)) > _MOST_LEVEL_LETTERS
