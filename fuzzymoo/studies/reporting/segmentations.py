"""A study's segmentations, side by side."""

import functools
import math
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from fuzzymoo.clustering.data import Data
from fuzzymoo.imaging.pixels import image_data
from fuzzymoo.imaging.plots.preview import displayable, middle_plane
from fuzzymoo.studies.analysis.results import Results
from fuzzymoo.studies.cases import Case
from fuzzymoo.studies.execution.method_runs import ImageTrial
from fuzzymoo.studies.grids import Panel, Row, coloured, draw_grid, grid_size, short_label
from fuzzymoo.studies.reporting.plot import WIDTH, Plot

_LONGEST_SIDE = 500
_ROWS_TO_A_PAGE = 6
_MOST_ROWS = 48


def _aspect(image: Data) -> float:
    return float(np.clip(middle_plane(image, _LONGEST_SIDE).aspect, 0.2, 5))


def _shown(image: Data) -> np.ndarray:
    plane = middle_plane(image, _LONGEST_SIDE).pixels
    pixels = image.values[plane]
    inside = np.ones(pixels.shape[:2], bool) if image.weights is None else image.weights[plane]
    return displayable(pixels, inside)


def _shown_labels(labels: np.ndarray, image: Data) -> np.ndarray:
    """Of several people's labels, the first's."""
    first = labels.reshape(-1, *image.values.shape[:3])[0]
    return coloured(first[middle_plane(image, _LONGEST_SIDE).pixels])


def optimizers_plot(study: Results, problem: str) -> Plot | None:
    """The segmentation of each optimizer's median run, if the problem is an image's."""
    case = study.cases.get(problem)
    if not isinstance(case, Case) or not case.can_label or (image := case.picture) is None:
        return None
    panels = [("Input", _shown(image))]
    if case.truth is not None:
        panels.append(("Truth", _shown_labels(np.asarray(case.truth), image)))
    for name in study.optimizers:
        run = study.outcomes[problem].typical_run(name)
        if run and (labels := study.labels(problem, name)) is not None:
            score = "" if case.truth is None else f" ({run.accuracy:.1%})"
            panels.append((short_label(name) + score, _shown_labels(labels, image)))
    rows = math.ceil(len(panels) / 4)
    columns = math.ceil(len(panels) / rows)
    aspect = min(_aspect(image), 2)

    def draw(figure: Figure) -> None:
        for position, (title, colours) in enumerate(panels, start=1):
            axes = figure.add_subplot(rows, columns, position)
            axes.imshow(colours, interpolation="none", extent=(0, 1, 0, aspect))
            axes.set_title(title, size=8)
            axes.set_axis_off()

    depth = len(image.values)
    where = f", at slice {middle_plane(image, _LONGEST_SIDE).z} of {depth}" if depth > 1 else ""
    caption = f"The segmentation of each optimizer's median run{where}."
    return Plot("segmentations", caption, (WIDTH, rows * (aspect * WIDTH / columns + 0.25)), draw)


def method_grids(study: Results) -> Iterator[Plot]:
    """Every method on every image under the first seed, in figures that fit a page."""
    images = [name for name in study.problems if isinstance(study.cases.get(name), ImageTrial)]
    shown = images[:_MOST_ROWS]
    for page, first in enumerate(range(0, len(shown), _ROWS_TO_A_PAGE), start=1):
        rows = [_row(study, problem) for problem in shown[first : first + _ROWS_TO_A_PAGE]]
        caption = f"The segmentations under seed {study.seeds[0]}, each with its score."
        if len(images) > len(shown):
            caption += f" The first {len(shown)} of {len(images):,} problems are shown."
        draw = functools.partial(draw_grid, rows=rows)
        yield Plot(f"segmentations-{page}", caption, grid_size(rows), draw, needs_layout=False)


def _row(study: Results, problem: str) -> Row:
    trial = study.cases[problem]
    assert isinstance(trial, ImageTrial)
    outcomes = study.outcomes[problem]
    seed = study.seeds[0]
    image, _ = image_data(trial.noisy(seed))
    panels = {"Input": Panel(_shown(image))}
    if trial.truth is not None:
        whose = f"first of {len(trial.truth)} people" if len(trial.truth) > 1 else ""
        panels["Truth"] = Panel(_shown_labels(trial.truth, image), whose)
    for name, runs in outcomes.runs.items():
        if seed in runs and (labels := study.labels(problem, name, seed)) is not None:
            score = f"{outcomes.measure} {outcomes.value(runs[seed]):.3f}"
            panels[name] = Panel(_shown_labels(labels, image), score)
    return Row(problem, panels, _aspect(image))
