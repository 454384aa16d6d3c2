"""A study's figures."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from fuzzymoo.common.wording import printable
from fuzzymoo.imaging.plots.preview import displayable
from fuzzymoo.plotting.figures import INK, plain
from fuzzymoo.plotting.palette import label_colours
from fuzzymoo.studies.outcomes import FrontOutcomes, Outcomes
from fuzzymoo.studies.statistics import Ranking
from fuzzymoo.studies.study import Study

# Okabe and Ito's colours, which survive colour blindness.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"
_LINES = "-", "--", "-.", ":"
_MARKERS = "osD^v"
_WIDTH = 7.2
_LONGEST_NAME, _LONGEST_SIDE = 28, 500


class Plot(NamedTuple):
    name: str
    caption: str
    size: tuple[float, float]
    draw: Callable[[Figure], Any]


def problem_plots(study: Study, problem: str) -> Iterator[Plot]:
    outcomes = study.outcomes[problem]
    if not outcomes.finished:
        return
    rows = 0.9 + 0.28 * len(study.optimizers)
    yield Plot(
        "convergence",
        "Convergence: the median run so far, in a band that holds the middle half of the runs.",
        (_WIDTH, max(3.2, rows)),
        lambda figure: draw_convergence(figure.subplots(), outcomes),
    )
    yield Plot(
        "boxes",
        "Where each run ended. A box holds the middle half of the runs.",
        (_WIDTH, rows),
        lambda figure: _draw_results(figure, outcomes),
    )
    yield Plot(
        "run-times",
        "Run-time distributions: the share of runs at the target, and the time that runs took.",
        (_WIDTH, max(2.8, rows)),
        lambda figure: _draw_run_times(figure, outcomes),
    )
    if isinstance(outcomes, FrontOutcomes):
        yield Plot(
            "fronts",
            "The front of each optimizer's median run, over the reference front in grey.",
            (_WIDTH, 3.8),
            lambda figure: _draw_fronts(figure.subplots(), outcomes),
        )
    if outcomes.case.picture is not None:
        yield _segmentations(study, problem)


def _label(name: str) -> str:
    name = printable(name)
    half = _LONGEST_NAME // 2
    return plain(name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}")


def _style(position: int) -> dict[str, Any]:
    """Lines differ as well as colours, so that a tie hides neither optimizer."""
    return {"color": _COLOURS[position % len(_COLOURS)], "ls": _LINES[position % len(_LINES)]}


def _legend(axes: Axes, outcomes: Outcomes, style: Callable[[int], Any] = _style) -> None:
    handles = [Line2D([], [], **style(k)) for k in range(len(outcomes.optimizers))]
    labels = [_label(name) for name in outcomes.optimizers]
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.01, 1))


class _Scale:
    """Distance above the best value, on a log axis whose floor is a tie; or the value itself."""

    def __init__(self, outcomes: Outcomes, is_gap: bool) -> None:
        self.outcomes, self.is_gap = outcomes, is_gap
        self.is_relative = abs(outcomes.best) > 1e3 * outcomes.resolution
        self.unit = abs(outcomes.best) / 100 if self.is_relative else 1.0
        self.floor = outcomes.tolerance(outcomes.best) / self.unit or 1e-16

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if not self.is_gap:
            return values
        return np.maximum((values - self.outcomes.best) / self.unit, self.floor)

    def apply(self, axes: Axes, side: str) -> None:
        axis, measure = getattr(axes, f"{side}axis"), self.outcomes.measure.capitalize()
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
    counts = np.unique(np.geomspace(1, outcomes.budget, 120).round().astype(int))
    descends = outcomes.sign == 1 and getattr(outcomes.case.problem, "descends", True)
    scale = _Scale(outcomes, is_gap=descends)
    for position, runs in enumerate(outcomes.runs.values()):
        if curves := [outcomes.curve(run, counts) for run in runs if not run.error]:
            low, median, high = scale(np.quantile(curves, [0.25, 0.5, 0.75], axis=0))
            style = _style(position)
            axes.fill_between(counts, low, high, color=style["color"], alpha=0.16, lw=0)
            axes.plot(counts, median, lw=1.6, **style)
    _evaluation_axis(axes, outcomes.budget)
    scale.apply(axes, "y")
    _legend(axes, outcomes)


def _draw_boxes(axes: Axes, values: np.ndarray, outcomes: Outcomes, named: bool = True) -> None:
    """A box and a strip of dots for each optimizer."""
    for position, row in enumerate(values):
        if len(row := row[~np.isnan(row)]):
            colour = _style(position)["color"]
            low, median, high = np.quantile(row, [0.25, 0.5, 0.75])
            axes.hlines(position, row.min(), row.max(), colour, lw=0.8)
            axes.fill_between([low, high], position - 0.3, position + 0.3, color=colour, alpha=0.25)
            axes.vlines(median, position - 0.36, position + 0.36, colour, lw=2)
            places = position + np.linspace(-0.2, 0.2, len(row) + 2)[1:-1]
            axes.plot(row, places, ".", color=colour, ms=3.5, alpha=0.7)
    names = [_label(name) if named else "" for name in outcomes.optimizers]
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)


def _draw_results(figure: Figure, outcomes: Outcomes) -> None:
    others = {}
    if isinstance(outcomes, FrontOutcomes):
        others["IGD+ (lower is better)"] = outcomes.each(outcomes.igd_plus)
    if outcomes.case.truth is not None:
        others["Accuracy (%)"] = 100 * outcomes.accuracies
    first, *rest = figure.subplots(1, 1 + len(others), squeeze=False)[0]
    scale = _Scale(outcomes, is_gap=outcomes.sign == 1)
    _draw_boxes(first, scale(outcomes.values), outcomes)
    scale.apply(first, "x")
    for axes, (label, values) in zip(rest, others.items(), strict=True):
        _draw_boxes(axes, values, outcomes, named=False)
        axes.set_xlabel(label)
        axes.locator_params("x", nbins=3)
    if outcomes.case.truth is not None:  # At least two points wide, so that noise looks small.
        low, high = rest[-1].get_xlim()
        rest[-1].set_xlim(low - 1, high + 1)


def _draw_run_times(figure: Figure, outcomes: Outcomes) -> None:
    reached, times = figure.subplots(1, 2, width_ratios=(3, 2))
    for position, row in enumerate(outcomes.to_target):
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


def _draw_fronts(axes: Axes, outcomes: FrontOutcomes) -> None:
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


def _segmentations(study: Study, problem: str) -> Plot:
    outcomes = study.outcomes[problem]
    image, truth = outcomes.case.picture, outcomes.case.truth
    assert image is not None
    grid = depth, height, width = image.values.shape[:3]
    stride = math.ceil(max(height, width) / _LONGEST_SIDE)
    plane = depth // 2, slice(None, None, stride), slice(None, None, stride)
    inside = np.ones(grid, bool) if image.weights is None else image.weights
    panels = [("Input", displayable(image.values[plane], inside[plane]))]
    if truth is not None:
        panels.append(("Truth", coloured(np.reshape(truth, grid)[plane])))
    for name in study.optimizers:
        if run := outcomes.typical_run(name):
            score = "" if truth is None else f" ({run.accuracy:.1%})"
            panels.append((_label(name) + score, coloured(outcomes.case.labels(run.x)[plane])))
    rows = math.ceil(len(panels) / 4)
    columns = math.ceil(len(panels) / rows)
    aspect = float(np.clip(height * image.spacing[1] / (width * image.spacing[2]), 0.2, 2))

    def draw(figure: Figure) -> None:
        for position, (title, colours) in enumerate(panels, start=1):
            axes = figure.add_subplot(rows, columns, position)
            axes.imshow(colours, interpolation="none", extent=(0, 1, 0, aspect))
            axes.set_title(title, size=8)
            axes.set_axis_off()

    where = f", at slice {depth // 2} of {depth}" if depth > 1 else ""
    caption = f"The segmentation of each optimizer's median run{where}."
    return Plot("segmentations", caption, (_WIDTH, rows * (aspect * _WIDTH / columns + 0.25)), draw)


def coloured(labels: np.ndarray) -> np.ndarray:
    """Labels of any kind as 8-bit colours, with white for none."""
    known = (labels != -1) & (labels == labels)
    classes, codes = np.unique(labels[known], return_inverse=True)
    numbered = np.full(labels.shape, -1)
    numbered[known] = codes
    return label_colours(numbered, max(len(classes), 1))


def ranking_plot(ranking: Ranking) -> Plot:
    caption = (
        f"Critical-difference diagram: mean ranks over the {ranking.blocks} {ranking.over}, best "
        "on the left. A thick bar joins optimizers that Nemenyi's test can't tell apart."
    )
    lines = math.ceil(len(ranking.ranks) / 2) + 0.5 * len(ranking.groups())
    size = _WIDTH, 1.0 + 0.24 * lines
    return Plot("ranks", caption, size, lambda figure: _draw_ranks(figure.subplots(), ranking))


def _draw_ranks(axes: Axes, ranking: Ranking) -> None:
    count, groups = len(ranking.ranks), ranking.groups()
    margin = 0.04 * (count - 1)
    for level, group in enumerate(groups, start=1):
        ends = ranking.ranks[group[0]] - margin / 3, ranking.ranks[group[-1]] + margin / 3
        axes.plot(ends, [level / 2] * 2, color=INK, lw=3.5, clip_on=False, zorder=3)
    for place, (name, rank) in enumerate(ranking.ranks.items()):
        is_left = place < count / 2
        depth = len(groups) / 2 + (place + 1 if is_left else count - place)
        edge = 1 - margin if is_left else count + margin
        axes.plot([rank, rank, edge], [0, depth, depth], color="0.45", lw=0.9, clip_on=False)
        text = f" {_label(name)} ({rank:.2f}) "
        axes.text(edge, depth, text, ha="right" if is_left else "left", va="center")
    axes.set(xlim=(1, count), ylim=(len(groups) / 2 + math.ceil(count / 2) + 0.4, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, math.ceil(count / 15)))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.set_title(f"Mean rank (critical difference {ranking.critical_difference:.2f})", size=9)
