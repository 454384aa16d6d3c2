"""What the picture of a clustered table shows."""

import functools
import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fuzzymoo.common.atomic import StrPath, refuse_overwriting
from fuzzymoo.common.wording import counted
from fuzzymoo.plotting.figures import Destination
from fuzzymoo.tables.columns.scaling import Bulk
from fuzzymoo.tables.names import short_names
from fuzzymoo.tables.plots.profiles import Curves, Profiles, draw_profiles
from fuzzymoo.tables.plots.summary import Axis, Histogram, Means, Plane, Summary, draw_summary
from fuzzymoo.tables.result import ClusteredTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Set by eye: more would only crowd the picture.
_MOST_ROWS = 8000
_FEWEST_OF_A_CLUSTER = 30
_MOST_COLUMNS = 32
_MOST_LETTERS = 22
_MOST_PANELS = 36
_MOST_CURVES = 200  # in a panel
_MOST_POINTS = 500  # on a curve

_LAST_NUMBER = re.compile(r"(?P<before>.*?)(?P<number>\d+(\.\d+)?)(?P<after>\D*)")


def plot_table(
    result: ClusteredTable, path: StrPath | None = None, title: str | None = None
) -> "Figure":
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
    return picture_of(result, title)(path)


def picture_of(result: ClusteredTable, title: str | None) -> Callable[[Destination], "Figure"]:
    """The picture, ready to draw itself here or in a painter."""
    if result.model.preparation.profiles:
        return functools.partial(draw_profiles, _profiles(result, title))
    rows = _sample(result)
    columns = _drawn_columns(result)
    plane = _plane(result, rows, columns)
    histogram = _histogram(result, plane, columns[0]) if len(columns) == 1 else None
    means = _means(result, rows)
    n_rows = len(result.labels)
    summary = Summary(title, n_rows, result.sizes, plane, histogram, means, result.count)
    return functools.partial(draw_summary, summary)


def _sample(result: ClusteredTable) -> np.ndarray:
    """Rows in random order, so that no cluster hides another, with some of even the smallest."""
    generator = np.random.default_rng(0)
    most = min(_MOST_ROWS, max(200, 2_000_000 // len(result.features)))
    sizes = np.append(result.sizes, np.inf).clip(1)  # The last is for rows with no cluster.
    shares = np.clip(_FEWEST_OF_A_CLUSTER / sizes, most / len(result.labels), 1)
    rows = np.flatnonzero(generator.random(len(result.labels)) < shares[result.labels])
    return generator.permutation(rows[~np.isnan(result.selection.values[rows]).all(axis=1)])


def _drawn_columns(result: ClusteredTable) -> list[int]:
    """The one or two columns of numbers that carry the groups, if there are no more."""
    drawn = list(range(len(result.features)))
    if len(drawn) > 2 and result.column_weights is not None:
        drawn = np.flatnonzero(result.column_weights).tolist()
    preparation = result.model.preparation
    drawn.sort(key=lambda at: result.features[at] not in preparation.longitudes)  # as on a map
    is_plain = preparation.embedding is None and not preparation.unordered.keys() & set(drawn)
    return drawn if is_plain and len(drawn) <= 2 else []


def _plane(result: ClusteredTable, rows: np.ndarray, columns: list[int]) -> Plane:
    """One or two columns as they are; more by the principal components of their features."""
    preparation = result.model.preparation
    labels = result.labels[rows]
    values = result.selection.values[rows]
    certainty = result.membership[rows].max(axis=1)
    if columns:
        values = np.where(np.isnan(values), result.centers[labels], values)
        points = preparation.logged(preparation.unwrapped(values))[:, columns]
        axes = [
            Axis(name, preparation.logarithms.get(name), preparation.longitudes.get(name))
            for name in (result.features[at] for at in columns)
        ]
        same_units = len(columns) == 2 and preparation.divisors is None
        if len(columns) == 1:
            points = np.column_stack([points, certainty])
            axes.append(Axis("Largest membership"))
    else:
        features = preparation.transform(values)
        features = np.where(np.isnan(features), result.model.model.centers[labels], features)
        if result.column_weights is not None and result.column_weights.any():
            features = features * (result.column_weights[preparation.sources] > 0)
        centred = features - np.median(features, axis=0)
        directions, shares = _principal_axes(centred)
        points = centred @ directions
        axes = [Axis(f"Principal component {k + 1} ({shares[k]:.0%} of variance)") for k in (0, 1)]
        same_units = True
    middles = {k: np.median(points[labels == k], axis=0) for k in np.unique(labels[labels >= 0])}
    corners = np.vstack([Bulk.of(points).bounds, *middles.values()])
    margin = 0.25 * np.ptp(corners, axis=0)
    in_view = ((points >= corners.min(0) - margin) & (points <= corners.max(0) + margin)).all(1)
    keeps_shape = same_units and 0 < margin.max() <= 8 * margin.min()
    return Plane(points, labels, 1 - certainty, middles, in_view, (axes[0], axes[1]), keeps_shape)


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


def _histogram(result: ClusteredTable, plane: Plane, column: int) -> Histogram:
    preparation = result.model.preparation
    values = preparation.logged(preparation.unwrapped(result.selection.values))[:, column]
    ends = np.append(Bulk.of(plane.points[:, :1]).bounds, [x for x, _ in plane.middles.values()])
    edges = np.histogram_bin_edges(ends, int(np.clip(3 * np.sqrt(len(values)), 10, 100)))
    clusters = np.arange(result.n_clusters + 1)
    return Histogram(edges, np.histogram2d(result.labels, values, (clusters, edges))[0])


def _means(result: ClusteredTable, rows: np.ndarray) -> Means:
    """Of the columns, and the levels of categories, in which the clusters differ most."""
    preparation = result.model.preparation
    bulk = Bulk.of(preparation.unwrapped(result.selection.values[rows]))
    spreads = np.where(bulk.ranges > 0, bulk.deviations, np.inf)
    numeric = [at for at in range(len(result.features)) if at not in preparation.unordered]
    names = [result.features[at] for at in numeric]
    figures = [result.means[:, numeric]]
    deviations = [((preparation.unwrapped(result.means) - bulk.means) / spreads)[:, numeric]]
    clusters = np.arange(result.n_clusters + 1)
    for at, categories in preparation.unordered.items():
        levels = np.arange(len(categories.levels) + 1) + 1
        answers = result.selection.values[:, at]
        counts = np.histogram2d(result.labels, answers, (clusters, levels))[0]
        indicated = categories.indicated - 1
        shares = (counts / counts.sum(axis=1, keepdims=True).clip(1))[:, indicated]
        overall = (counts.sum(axis=0) / counts.sum().clip(1))[indicated]
        names += [f"{result.features[at]}: {categories.levels[k]}" for k in indicated]
        figures.append(shares.round(2))
        deviations.append((shares - overall) / np.sqrt(overall * (1 - overall)).clip(0.1))
    standard = np.nan_to_num(np.hstack(deviations))
    shown = np.sort(np.argsort(-standard.std(axis=0), kind="stable")[:_MOST_COLUMNS])
    title = "Mean distances" if result.selection.is_distances else "Means"
    if preparation.unordered:
        title = "Means, and shares of categories" if numeric else "Shares of categories"
    if len(shown) < len(names):
        title += f" (the {len(shown)} of {len(names):,} that differ most)"
    short = short_names(names, _MOST_LETTERS)
    labels = [short[names[at]] for at in shown]
    return Means(title, labels, np.hstack(figures)[:, shown], standard[:, shown])


def _profiles(result: ClusteredTable, title: str | None) -> Profiles:
    shown = np.sort(np.argsort(-result.sizes, kind="stable")[:_MOST_PANELS])
    if len(shown) < result.n_clusters:
        title = f"{title or ''} (the {len(shown)} largest of {result.n_clusters} clusters)"
    times = _times(result.features)
    in_order = np.arange(len(result.features)) if times is None else np.argsort(times)
    columns = in_order[:: math.ceil(len(in_order) / _MOST_POINTS)]
    return Profiles(
        title,
        [result.features[at] for at in columns],
        None if times is None else times[columns],
        [_curves(result, cluster, columns) for cluster in shown],
    )


def _curves(result: ClusteredTable, cluster: int, columns: np.ndarray) -> Curves:
    rows = np.flatnonzero(result.labels == cluster)
    rows = rows[np.argsort(result.membership[rows, cluster], kind="stable")]
    rows = rows[:: max(1, math.ceil(len(rows) / _MOST_CURVES))]
    return Curves(
        f"{cluster} ({counted(result.sizes[cluster], 'row')})",
        result.model.preparation.transform(result.selection.values[rows])[:, columns],
        result.membership[rows, cluster],
        result.means[cluster, columns],
    )


def _times(names: list[str]) -> np.ndarray | None:
    """The numbers in names that differ in nothing else, such as t0, t10 and t30."""
    parts = [found for name in names if (found := _LAST_NUMBER.fullmatch(name))]
    if len(parts) < len(names) or len({(part["before"], part["after"]) for part in parts}) > 1:
        return None
    return np.array([float(part["number"]) for part in parts])
