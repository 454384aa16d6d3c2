"""Draw the pictures of docs/methods/tables.md and docs/cluster-count.md.

python benchmarks/table_pictures.py
"""

from pathlib import Path

import awkward_tables
import labelled_tables
import numpy as np
import shaped_tables
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from fuzzymoo import FuzzyClustering
from fuzzymoo.plotting.count_curve import draw_count

IMAGES = Path(__file__).parent.parent / "docs" / "images"
COLOURS = colormaps["tab10"]


def draw_rows(axes, rows, fitted, title):
    axes.scatter(*rows.T, s=4, linewidths=0, color=COLOURS(fitted.labels_ % 10))
    axes.set(title=title, xticks=[], yticks=[])
    axes.set_aspect("equal", "datalim")


def draw_ellipses(axes, parameters):
    """Each component at two deviations, and a cross at each cluster's centre."""
    prefix = "component_" if "component_shares" in parameters else ""
    exists = parameters[prefix + "shares"] > 0
    centers = parameters[prefix + "centers"][exists]
    for center, covariance in zip(centers, parameters[prefix + "covariances"][exists], strict=True):
        variances, directions = np.linalg.eigh(covariance)
        angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
        axes.add_patch(Ellipse(center, *4 * np.sqrt(variances), angle=angle, fill=False, lw=0.4))
    axes.plot(*parameters["centers"].T, "k+", markersize=11, markeredgewidth=2)


def shapes():
    tables = {
        "Ellipsoids": labelled_tables.generate(labelled_tables.crossing, 1),
        "Blobs that touch": labelled_tables.generate(labelled_tables.necklace, 1),
        "Unions of ellipsoids": shaped_tables.generate(shaped_tables.smile, 1),
        "The same, on spirals": shaped_tables.generate(shaped_tables.spirals, 0),
        "A core in a wide group": awkward_tables.generate(awkward_tables.core, 18),
        "A curve in a thin field": awkward_tables.generate(awkward_tables.shape_in_a_field, 2),
    }
    figure = Figure(figsize=(10, 6.6), layout="constrained")
    for axes, (title, table) in zip(figure.subplots(2, 3).flat, tables.items(), strict=True):
        fitted = FuzzyClustering().fit(table.rows)
        draw_rows(axes, table.rows, fitted, title)
        draw_ellipses(axes, fitted.model_.parameters)
    figure.savefig(IMAGES / "table-shapes.png", dpi=90)


def counts():
    noise = np.random.default_rng(0).normal(size=(450, 2))
    groups = np.arange(450) % 3
    tables = [
        noise + np.array([[0, 0], [7, 0], [3.5, 6]])[groups],
        noise + np.array([[0, 0], [3.2, 0], [3.5, 7]])[groups],
        np.exp(noise @ [[0.4, 0.2], [0, 0.3]]),
    ]
    figure = Figure(figsize=(10, 5.4), layout="constrained")
    for (above, below), rows in zip(figure.subplots(2, 3).T, tables, strict=True):
        fitted = FuzzyClustering().fit(rows)
        count = fitted.count_
        verdict = "One continuum" if count.continuum else f"{count.best} clusters: {count.clarity}"
        draw_rows(above, rows, fitted, verdict)
        draw_count(below, count)
    figure.savefig(IMAGES / "cluster-count.png", dpi=90)


if __name__ == "__main__":
    shapes()
    counts()
