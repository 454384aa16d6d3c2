"""The summary picture of a clustered table."""

import colorsys
import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import LogLocator, MaxNLocator

from fuzzymoo.common.atomic import StrPath, refuse_overwriting
from fuzzymoo.common.wording import counted, short_number
from fuzzymoo.plotting.count_curve import draw_count
from fuzzymoo.plotting.figures import DOUBT, draw_title, drawing, plain
from fuzzymoo.plotting.palette import palette
from fuzzymoo.tables.columns.preparation import as_spelt
from fuzzymoo.tables.columns.scaling import Bulk
from fuzzymoo.tables.profile_plot import plot_profiles
from fuzzymoo.tables.result import ClusteredTable

_SIZE = 10.0, 8.2  # inches; the panels' places below are fractions of it
_MOST_ROWS = 8000
_MOST_FEATURES = 32
_MOST_NUMBERED = 60
_NO_CLUSTER = 0.7, 0.7, 0.7


def plot_table(
    result: ClusteredTable, path: StrPath | None = None, title: str | None = None
) -> Figure:
    """Draw the clusters, their uncertainty, their means and the count curve.

    Standardised profiles are drawn as each cluster's curves instead.

    Parameters
    ----------
    result : ClusteredTable
    path : str or Path, optional
        Where to save it, as .png, .pdf or .svg. Without one it is left for `pyplot.show`.
    title : str, optional

    Returns
    -------
    matplotlib.figure.Figure
    """
    refuse_overwriting(filter(None, [path]), result.inputs)
    if result.model.preparation.profiles:
        return plot_profiles(result, path, title, _SIZE)
    view = _project(result)
    colours = _colours(result.n_clusters)
    bottom = 0.16 if _slanted(result) else 0.07  # Room for 20 capitals, slanted.
    upper = (0.575, 0.35)
    lower = (bottom, 0.465 - bottom)

    with drawing(path, _SIZE) as figure:

        def place(left: float, width: float, row: tuple[float, float]) -> Axes:
            return figure.add_axes((left, row[0], width, row[1]))

        _draw_clusters(place(0.09, 0.38, upper), result, view, colours)
        _draw_uncertainty(place(0.545, 0.38, upper), place(0.935, 0.01, upper), result, view)
        _draw_means(place(0.09, 0.455, lower), place(0.555, 0.01, lower), result, view, colours)
        last = place(0.70, 0.28, lower)
        if result.count:
            draw_count(last, result.count)
        else:
            last.bar(range(result.n_clusters), result.sizes, color=colours[:-1])
            last.set_xticks(range(0, result.n_clusters, 1 + result.n_clusters // 12))
            last.set(xlabel="Cluster", ylabel="Rows")
        name = "Choice of the count" if result.count else "Cluster sizes"
        last.set_title(f"(d) {name}", loc="left")
        draw_title(figure, title)
    return figure


@dataclass(frozen=True)
class _View:
    """A sample of the rows, and the middle of each cluster, on a plane."""

    rows: np.ndarray
    points: np.ndarray
    middles: dict[int, np.ndarray]  # medians: a centre may be only a direction
    names: tuple[str, str]
    same_units: bool
    columns: tuple[str, ...] = ()  # on the axes, if they are the table's own


def _project(result: ClusteredTable) -> _View:
    """One or two columns as they are; more by the principal components of their features."""
    rows = _sample(result)
    labels = result.labels[rows]
    preparation = result.model.preparation
    features = preparation.transform(result.selection.values[rows])
    features = np.where(np.isnan(features), result.model.model.centers[labels], features)
    drawn = _drawn_columns(result)
    columns = tuple(result.features[at] for at in drawn)
    if columns:
        values = result.selection.values[rows]
        values = np.where(np.isnan(values), result.centers[labels], values)
        points = preparation.logged(preparation.unwrapped(values))[:, drawn]
        names = [_short(name, 40) for name in columns]
        same_units = len(columns) == 2 and preparation.divisors is None
        if len(columns) == 1:
            points = np.column_stack([points, result.membership[rows].max(axis=1)])
            names.append("Largest membership")
    else:
        if result.column_weights is not None and result.column_weights.any():
            features = features * (result.column_weights[preparation.sources] > 0)
        points = features - np.median(features, axis=0)
        axes, shares = _principal_axes(points)
        points = points @ axes
        same_units = True
        names = [f"Principal component {k + 1} ({shares[k]:.0%} of variance)" for k in (0, 1)]
    middles = {k: np.median(points[labels == k], axis=0) for k in np.unique(labels[labels >= 0])}
    return _View(rows, points, middles, (names[0], names[1]), same_units, columns)


def _drawn_columns(result: ClusteredTable) -> list[int]:
    """The one or two columns of numbers that carry the groups, if there are no more."""
    drawn = list(range(len(result.features)))
    if len(drawn) > 2 and result.column_weights is not None:
        drawn = np.flatnonzero(result.column_weights).tolist()
    preparation = result.model.preparation
    drawn.sort(key=lambda at: result.features[at] not in preparation.longitudes)  # as on a map
    is_plain = preparation.embedding is None and not preparation.unordered.keys() & set(drawn)
    return drawn if is_plain and len(drawn) <= 2 else []


def _mark_axes(axes: Axes, result: ClusteredTable, view: _View) -> None:
    """Ticks in the table's own units, on the axis of a logarithm or a longitude."""
    preparation = result.model.preparation
    for axis, name in zip((axes.xaxis, axes.yaxis), view.columns, strict=False):
        if floor := preparation.logarithms.get(name):
            low, high = floor * np.sinh(axis.get_view_interval())
            decades = LogLocator(numticks=6).tick_values(max(low, floor), max(high, 2 * floor))
            ticks = [tick for tick in (0, *decades) if low <= tick <= high and not 0 < tick < floor]
            if len(ticks) < 2:
                ticks = list(MaxNLocator(4, prune="both").tick_values(low, high))
            places = np.arcsinh(np.divide(ticks, floor))
            axis.set_ticks(places, [f"{tick:,.10g}" for tick in ticks])
        elif name in preparation.longitudes:
            axis.set_major_formatter(functools.partial(_meridian, preparation.longitudes[name]))


def _meridian(cut: float, east: float, position: int) -> str:
    return f"{as_spelt(np.array(east), cut):g}"


def _sample(result: ClusteredTable) -> np.ndarray:
    """Rows in random order, so that no cluster hides another, with some of even the smallest."""
    generator = np.random.default_rng(0)
    most = min(_MOST_ROWS, max(200, 2_000_000 // len(result.features)))
    shares = np.clip(30 / np.append(result.sizes, np.inf).clip(1), most / len(result.labels), 1)
    rows = np.flatnonzero(generator.random(len(result.labels)) < shares[result.labels])
    return generator.permutation(rows[~np.isnan(result.selection.values[rows]).all(axis=1)])


def _principal_axes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first two, and their shares of the variance. Far outliers don't steer them."""
    axes = np.zeros((points.shape[1], 2))
    shares = np.zeros(2)
    if not points.any():
        return axes, shares
    points = points / np.abs(points).max()
    reach = np.linalg.norm(points, axis=1)
    near = points[reach <= (5 * np.quantile(reach, 0.9) or np.inf)][: 500_000 // len(axes) + 100]
    _, spread, directions = np.linalg.svd(near - near.mean(axis=0), full_matrices=False)
    found = min(2, len(spread))
    axes[:, :found] = directions[:2].T
    shares[:found] = spread[:2] ** 2 / (spread @ spread or 1)
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]]), shares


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


def _scatter(axes: Axes, points: np.ndarray, **style: Any) -> PathCollection:
    size = np.clip(320 / np.sqrt(len(points) + 1), 3, 26)
    return axes.scatter(points[:, 0], points[:, 1], s=size, lw=0, rasterized=True, **style)


def _frame(axes: Axes, view: _View) -> int:
    """Name the axes and set their limits to the bulk of the rows. Returns how many lie outside."""
    axes.set(xlabel=view.names[0], ylabel=view.names[1])
    axes.ticklabel_format(scilimits=(-4, 6), useMathText=True)
    axes.locator_params(nbins=6)
    corners = np.vstack([Bulk.of(view.points).bounds, *view.middles.values()])
    margin = 0.25 * np.ptp(corners, axis=0)
    inside = (view.points >= corners.min(0) - margin) & (view.points <= corners.max(0) + margin)
    axes.ignore_existing_data_limits = True
    axes.update_datalim(view.points[inside.all(axis=1)])
    axes.autoscale_view()
    if view.same_units and 0 < margin.max() <= 8 * margin.min():
        axes.set_aspect("equal", adjustable="datalim")
    return int(np.count_nonzero(~inside.all(axis=1)))


def _draw_clusters(axes: Axes, result: ClusteredTable, view: _View, colours: np.ndarray) -> None:
    c = result.n_clusters
    if len(view.columns) == 1:
        _draw_histogram(axes, result, view, colours)
        return
    _scatter(axes, view.points, c=colours[result.labels[view.rows]], alpha=0.85)
    for k, (x, y) in view.middles.items() if c <= _MOST_NUMBERED else ():
        size = 11 if c <= 12 else 8
        text = axes.text(x, y, str(k), size=size, weight="bold", ha="center", va="center")
        text.set_path_effects([withStroke(linewidth=2.5, foreground="white")])
    outside = _frame(axes, view)
    _mark_axes(axes, result, view)
    n_rows = len(result.labels)
    part = f"showing {len(view.rows):,} of " if len(view.rows) < n_rows else ""
    beyond = f"; {outside:,} out of view" if outside else ""
    axes.set_title(f"(a) {counted(c, 'cluster')} ({part}{n_rows:,} rows{beyond})", loc="left")


def _draw_histogram(axes: Axes, result: ClusteredTable, view: _View, colours: np.ndarray) -> None:
    c = result.n_clusters
    preparation = result.model.preparation
    values = preparation.logged(preparation.unwrapped(result.selection.values))
    values = values[:, result.features.index(view.columns[0])]
    ends = np.append(Bulk.of(view.points[:, :1]).bounds, [x for x, _ in view.middles.values()])
    edges = np.histogram_bin_edges(ends, int(np.clip(3 * np.sqrt(len(values)), 10, 100)))
    parts = [values[result.labels == k] for k in range(c)]
    axes.hist(parts, edges.tolist(), stacked=True, color=list(colours[:-1]))
    axes.set(xlabel=view.names[0], ylabel="Rows")
    _mark_axes(axes, result, view)
    axes.set_title(f"(a) {counted(c, 'cluster')} ({counted(len(values), 'row')})", loc="left")


def _draw_uncertainty(axes: Axes, bar: Axes, result: ClusteredTable, view: _View) -> None:
    doubt = 1 - result.membership[view.rows].max(axis=1)
    order = np.argsort(doubt)
    top = max(0.5, doubt.max(initial=0))
    dots = _scatter(axes, view.points[order], c=doubt[order], cmap=DOUBT, vmin=0, vmax=top)
    axes.figure.colorbar(dots, bar).set_label("1 \N{MINUS SIGN} largest membership", size=8)
    bar.tick_params(labelsize=8)
    _frame(axes, view)
    _mark_axes(axes, result, view)
    if len(view.columns) == 1:
        axes.set_ylim(0, 1.05)
    else:
        axes.set_ylabel("")  # as in the panel beside it
    axes.set_title("(b) Uncertainty", loc="left")


def _draw_means(
    axes: Axes, bar: Axes, result: ClusteredTable, view: _View, colours: np.ndarray
) -> None:
    """Each cluster's means, coloured by how they stand against the whole column."""
    names, figures, standard = _figures(result, view)
    shown = np.sort(np.argsort(-standard.std(axis=0), kind="stable")[:_MOST_FEATURES])
    c = result.n_clusters
    d = len(shown)
    cells = axes.imshow(standard[:, shown], cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto")
    axes.figure.colorbar(cells, bar).set_label("Standard deviations from the mean", size=8)
    bar.tick_params(labelsize=8)
    texts = [
        ["" if np.isnan(value) else short_number(value, 3) for value in row]
        for row in figures[:, shown]
    ]
    size = min(9.0, 490 / d / (max(len(text) for row in texts for text in row) + 0.5), 150 / c)
    for k, j in np.ndindex(c, d) if size >= 5.5 else ():
        ink = "white" if abs(standard[k, shown[j]]) > 1.5 else "black"
        axes.text(j, k, texts[k][j], size=size, color=ink, ha="center", va="center")
    _label_means(axes, result, [_short(names[j], 20) for j in shown], colours)
    what = "Mean distances" if result.selection.is_distances else "Means"
    what += ", and shares of categories" if result.model.preparation.unordered else ""
    part = f" (the {d} of {len(names):,} columns that differ most)" if d < len(names) else ""
    axes.set_title(f"(c) {what}{part}", loc="left")


def _figures(result: ClusteredTable, view: _View) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The names of columns and levels, each cluster's means or shares, and those standardised."""
    preparation = result.model.preparation
    values = preparation.unwrapped(result.selection.values[view.rows])
    bulk = Bulk.of(values)
    standard = (preparation.unwrapped(result.means) - bulk.means) / np.where(
        bulk.ranges > 0, bulk.deviations, np.inf
    )
    numeric = [at for at in range(len(result.features)) if at not in preparation.unordered]
    names = [result.features[at] for at in numeric]
    figures = [result.means[:, numeric]]
    standards = [standard[:, numeric]]
    for at, categories in preparation.unordered.items():
        counts = np.zeros((result.n_clusters + 1, len(categories.levels) + 1))
        np.add.at(
            counts, (result.labels, np.nan_to_num(result.selection.values[:, at]).astype(int)), 1
        )
        counts = counts[:-1, 1:]
        shares = (counts / counts.sum(axis=1, keepdims=True).clip(1))[:, categories.indicated - 1]
        overall = (counts.sum(axis=0) / counts.sum().clip(1))[categories.indicated - 1]
        names += [
            f"{result.features[at]}: {categories.levels[k - 1]}" for k in categories.indicated
        ]
        figures.append(shares.round(2))
        standards.append((shares - overall) / np.sqrt(overall * (1 - overall)).clip(0.1))
    return names, np.hstack(figures), np.nan_to_num(np.hstack(standards))


def _label_means(axes: Axes, result: ClusteredTable, names: list[str], colours: np.ndarray) -> None:
    c = result.n_clusters
    d = len(names)
    if _slanted(result):
        axes.set_xticks(range(d), names, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(range(d), names)
    ticks = range(0, c, 1 + c // 21)
    shares = 100 * result.sizes / max(1, result.sizes.sum())
    axes.set_yticks(ticks, [f"{k} ({short_number(shares[k], 2)}%)" for k in ticks])
    axes.tick_params(length=0, labelsize=8 if d <= 20 else 6.5)
    axes.set_ylabel("Cluster (share of rows)", size=8)
    chip = 0.025 * d
    axes.barh(range(c), chip, 0.9, left=-0.5 - 1.3 * chip, color=colours[:-1])
    axes.set(xlim=(-0.5 - 1.3 * chip, d - 0.5), ylim=(c - 0.5, -0.5))
    axes.spines[:].set_visible(False)


def _slanted(result: ClusteredTable) -> bool:
    """Whether the columns' names are too long to stand side by side."""
    names = result.features
    return len(names) * max(map(len, names)) > 60 or bool(result.model.preparation.unordered)


def _short(name: str, most: int) -> str:
    return plain(name if len(name) <= most else name[: most - 1] + "\N{HORIZONTAL ELLIPSIS}")
