"""Drawing the runs on one problem, and the ranks over all."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from fuzzymoo.plotting.figures import INK
from fuzzymoo.studies.analysis.outcomes import FrontOutcomes, Outcomes
from fuzzymoo.studies.analysis.statistics import Ranking
from fuzzymoo.studies.grids import short_label

# Okabe and Ito's colours, which survive colour blindness.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"
_LINES = "-", "--", "-.", ":"
_MARKERS = "osD^v"
_WIDE_RANGE = 100  # Values that span a larger ratio get a logarithmic axis.


def _style(position: int) -> dict[str, Any]:
    """Lines differ as well as colours, so that a tie hides neither optimizer."""
    return {"color": _COLOURS[position % len(_COLOURS)], "ls": _LINES[position % len(_LINES)]}


def _legend(axes: Axes, outcomes: Outcomes, style: Callable[[int], Any] = _style) -> None:
    handles = [Line2D([], [], **style(k)) for k in range(len(outcomes.optimizers))]
    labels = [short_label(name) for name in outcomes.optimizers]
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.01, 1))


class _Scale:
    """Distance above the best value, on a log axis whose floor is a tie; or the value itself."""

    def __init__(self, outcomes: Outcomes, is_gap: bool) -> None:
        self.outcomes = outcomes
        self.is_gap = is_gap
        self.is_relative = outcomes.has_true_zero and abs(outcomes.best) > 1e3 * outcomes.resolution
        self.unit = abs(outcomes.best) / 100 if self.is_relative else 1.0
        self.floor = outcomes.resolution / self.unit or 1e-16

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if not self.is_gap:
            return values
        return np.maximum((values - self.outcomes.best) / self.unit, self.floor)

    def apply(self, axes: Axes, side: str) -> None:
        axis = axes.xaxis if side == "x" else axes.yaxis
        measure = self.outcomes.measure.capitalize()
        if not self.is_gap:
            axis.set_label_text(measure)
            axis.set_major_locator(MaxNLocator(3 if side == "x" else 6))
            return
        worst = max(axis.get_data_interval()[1], 100 * self.floor)
        axes.set(**{f"{side}scale": "log", f"{side}lim": (self.floor / 2, 2 * worst)})
        powers = range(math.ceil(math.log10(3 * self.floor)), math.floor(math.log10(2 * worst)) + 1)
        stride = math.ceil(len(powers) / (8 if side == "y" else 6 // len(axes.figure.axes)))
        ticks = [10.0**power for power in powers[stride - 1 :: stride]]
        labels = [f"{tick:g}{'%' * self.is_relative}" for tick in ticks]
        axis.set_ticks([self.floor, *ticks], ["tie", *labels])
        axis.set_ticks([], minor=True)
        axis.set_label_text(f"{measure} above the best found")


def _evaluation_axis(axes: Axes, budget: int) -> None:
    axes.set(xscale="log", xlim=(1, max(budget, 2)), xlabel="Evaluations")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def draw_convergence(axes: Axes, outcomes: Outcomes) -> None:
    """Draw each optimizer's median distance from the best value found, with its quartiles.

    Parameters
    ----------
    axes : matplotlib Axes
    outcomes : Outcomes
        `study.outcomes[problem]`.
    """
    counts = np.unique(np.geomspace(1, outcomes.budget, 120).round().astype(int))
    scale = _Scale(outcomes, is_gap=outcomes.sign == 1 and outcomes.facts.descends)
    for position, name in enumerate(outcomes.optimizers):
        if len(curves := outcomes.curves(name, counts)):
            low, median, high = scale(np.quantile(curves, [0.25, 0.5, 0.75], axis=0))
            style = _style(position)
            axes.fill_between(counts, low, high, color=style["color"], alpha=0.16, lw=0)
            axes.plot(counts, median, lw=1.6, **style)
    _evaluation_axis(axes, outcomes.budget)
    scale.apply(axes, "y")
    _legend(axes, outcomes)


def draw_mean_convergence(axes: Axes, outcomes: Outcomes) -> None:
    """Draw each optimizer's mean best value so far, in the objective's own units.

    A curve begins once every one of its runs has a value.

    Parameters
    ----------
    axes : matplotlib Axes
    outcomes : Outcomes
        `study.outcomes[problem]`.
    """
    counts = np.unique(np.linspace(1, outcomes.budget, 201).round().astype(int))
    for position, name in enumerate(outcomes.optimizers):
        if len(curves := outcomes.curves(name, counts)):
            axes.plot(counts, curves.mean(axis=0), lw=1.6, **_style(position))
    low, high = axes.yaxis.get_data_interval()
    if 0 < low * _WIDE_RANGE < high:
        axes.set_yscale("log")
    else:
        axes.ticklabel_format(axis="y", useOffset=False)
    axes.set(xlim=(0, outcomes.budget), xlabel="Evaluations", ylabel=f"Mean {outcomes.measure}")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    _legend(axes, outcomes)


def _draw_boxes(
    axes: Axes, values: Mapping[str, np.ndarray], outcomes: Outcomes, named: bool = True
) -> None:
    """A box and a strip of dots for each optimizer."""
    for position, name in enumerate(outcomes.optimizers):
        row = values.get(name, np.empty(0))
        if len(row := row[~np.isnan(row)]):
            colour = _style(position)["color"]
            low, median, high = np.quantile(row, [0.25, 0.5, 0.75])
            axes.hlines(position, row.min(), row.max(), colour, lw=0.8)
            axes.fill_between([low, high], position - 0.3, position + 0.3, color=colour, alpha=0.25)
            axes.vlines(median, position - 0.36, position + 0.36, colour, lw=2)
            places = position + np.linspace(-0.2, 0.2, len(row) + 2)[1:-1]
            axes.plot(row, places, ".", color=colour, ms=3.5, alpha=0.7)
    names = [short_label(name) if named else "" for name in outcomes.optimizers]
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)


def draw_results(figure: Figure, outcomes: Outcomes) -> None:
    """A box for each optimizer's final values, and for their IGD+ and accuracy if known."""
    others = {}
    if isinstance(outcomes, FrontOutcomes):
        others["IGD+ (lower is better)"] = outcomes.each(outcomes.igd_plus)
    if has_truth := bool(outcomes.sample("accuracy").values):
        others["Accuracy (%)"] = outcomes.each(lambda run: 100 * run.accuracy)
    first, *rest = figure.subplots(1, 1 + len(others), squeeze=False)[0]
    scale = _Scale(outcomes, is_gap=outcomes.sign == 1)
    _draw_boxes(
        first, {name: scale(row) for name, row in outcomes.sample().values.items()}, outcomes
    )
    scale.apply(first, "x")
    for axes, (label, values) in zip(rest, others.items(), strict=True):
        _draw_boxes(axes, values, outcomes, named=False)
        axes.set_xlabel(label)
        axes.locator_params("x", nbins=3)
    if has_truth:  # At least two points wide, so that noise looks small.
        low, high = rest[-1].get_xlim()
        rest[-1].set_xlim(low - 1, high + 1)


def draw_run_times(figure: Figure, outcomes: Outcomes) -> None:
    """The share of runs that had reached the target by each evaluation, and their seconds."""
    reached, times = figure.subplots(1, 2, width_ratios=(3, 2))
    for position, (name, row) in enumerate(outcomes.each(outcomes.to_target).items()):
        if not any(len(run.at) for run in outcomes.runs[name].values()):
            continue
        hits = np.sort(row[~np.isnan(row)])
        shares = np.append(np.arange(len(hits) + 1), len(hits)) / len(row)
        reached.step([1, *hits, outcomes.budget], shares, where="post", lw=1.6, **_style(position))
    _evaluation_axis(reached, outcomes.budget)
    reached.set(ylim=(-0.03, 1.03), ylabel="Runs at the target")
    reached.yaxis.set_major_formatter(PercentFormatter(1))
    _draw_boxes(times, outcomes.each(lambda run: run.seconds), outcomes)
    times.set(xlabel="Seconds", xlim=(0, None))
    times.locator_params("x", nbins=4)
    for position, label in enumerate(times.get_yticklabels()):  # These serve as the legend.
        label.set_color(_style(position)["color"])


def draw_fronts(axes: Axes, outcomes: FrontOutcomes) -> None:
    """The first two objectives of each optimizer's median run, over the reference front."""

    def dots(position: int) -> dict[str, Any]:
        marker = _MARKERS[position % len(_MARKERS)]
        return _style(position) | {"ls": "", "marker": marker, "ms": 4, "mfc": "none", "mew": 0.8}

    def thinned(F: np.ndarray) -> np.ndarray:
        return F[:: math.ceil(len(F) / 300), :2].T

    reference = outcomes.reference[outcomes.reference[:, 0].argsort()]
    axes.plot(*thinned(reference), ".", color="0.8", ms=9)
    for position, name in enumerate(outcomes.optimizers):
        if run := outcomes.typical_run(name):
            axes.plot(*thinned(run.F), **dots(position))
    axes.set(xlabel="Objective 1", ylabel="Objective 2")
    _legend(axes, outcomes, dots)


def draw_ranks(axes: Axes, ranking: Ranking) -> None:
    """Demšar's critical-difference diagram."""
    count = len(ranking.ranks)
    groups = ranking.groups()
    margin = 0.04 * (count - 1)
    for level, group in enumerate(groups, start=1):
        ends = ranking.ranks[group[0]] - margin / 3, ranking.ranks[group[-1]] + margin / 3
        axes.plot(ends, [level / 2] * 2, color=INK, lw=3.5, clip_on=False, zorder=3)
    for place, (name, rank) in enumerate(ranking.ranks.items()):
        is_left = place < count / 2
        depth = len(groups) / 2 + (place + 1 if is_left else count - place)
        edge = 1 - margin if is_left else count + margin
        axes.plot([rank, rank, edge], [0, depth, depth], color="0.45", lw=0.9, clip_on=False)
        text = f" {short_label(name)} ({rank:.2f}) "
        axes.text(edge, depth, text, ha="right" if is_left else "left", va="center")
    axes.set(xlim=(1, count), ylim=(len(groups) / 2 + math.ceil(count / 2) + 0.4, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, math.ceil(count / 15)))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.set_title(f"Mean rank (critical difference {ranking.critical_difference:.2f})", size=9)
