"""A parameter sweep as a heat map."""

import functools
from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from fuzzymoo.common.wording import listed, number
from fuzzymoo.studies.analysis.outcomes import ScoreSample
from fuzzymoo.studies.analysis.sweeps import Sweep
from fuzzymoo.studies.grids import short_label
from fuzzymoo.studies.reporting.plot import WIDTH, Plot

_MOST_LABELLED_COLUMNS = 12
_MOST_INCHES = 12


def problem_heat_map(sweep: Sweep, sample: ScoreSample, name: str) -> Plot | None:
    """The median of each setting on one problem, if two or more ran there."""
    members = [each for each in sweep.members if each in sample.values]
    if len(members) < 2:
        return None
    losses = {each: sample.median_losses[each] for each in members}
    texts = {each: number(sample.median(each), sample.digits()) for each in members}
    return _plot(sweep, losses, texts, name, f"median {sample.score.title}")


def overall_heat_map(sweep: Sweep, ranks: Mapping[str, float], name: str) -> Plot:
    """The mean rank of each setting over the problems."""
    texts = {each: f"{ranks[each]:.2f}" for each in sweep.members}
    return _plot(sweep, {each: ranks[each] for each in sweep.members}, texts, name, "mean rank")


def _plot(
    sweep: Sweep, losses: Mapping[str, float], texts: Mapping[str, str], name: str, measure: str
) -> Plot:
    """The last parameter runs across, and the others down."""
    settings = {each: [str(value) for value in sweep.members[each]] for each in losses}
    cells = pd.DataFrame(
        {"down": ", ".join(values[:-1]), "across": values[-1], "text": texts[each]}
        for each, values in settings.items()
    )
    cells["rank"] = pd.Series(list(losses.values())).rank()
    caption = (
        f"The {measure} of {sweep.family}, by {listed(sweep.parameters)}. Darker is better: the "
        "shade follows the order of the values, not their size."
    )
    size = WIDTH, min(0.7 + 0.42 * cells.down.nunique(), _MOST_INCHES)
    return Plot(name, caption, size, functools.partial(_draw, cells=cells, sweep=sweep))


def _draw(figure: Figure, cells: pd.DataFrame, sweep: Sweep) -> None:
    rows, row_names = pd.factorize(cells.down)
    columns, column_names = pd.factorize(cells.across)
    ranks = cells.assign(row=rows, column=columns).pivot(
        index="row", columns="column", values="rank"
    )
    axes = figure.subplots()
    axes.set_facecolor("0.85")  # Where a combination was not run.
    worst = len(cells)
    axes.pcolormesh(ranks, cmap="Blues_r", vmin=1, vmax=1.1 * worst, edgecolors="white", lw=1)
    if len(column_names) <= _MOST_LABELLED_COLUMNS:
        for row, column, text, rank in zip(rows, columns, cells.text, cells["rank"], strict=True):
            colour = "white" if rank - 1 < 0.45 * worst else "black"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8)
    axes.set_xticks([k + 0.5 for k in range(len(column_names))], map(short_label, column_names))
    axes.set_yticks([k + 0.5 for k in range(len(row_names))], map(short_label, row_names))
    axes.set_xlabel(short_label(sweep.parameters[-1]))
    axes.set_ylabel(short_label(", ".join(sweep.parameters[:-1])))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
