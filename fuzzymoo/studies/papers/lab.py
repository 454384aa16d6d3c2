"""What the papers' experiments share: running methods on pictures, tables and figure grids."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fuzzymoo.clustering.metrics.scores import score_labels
from fuzzymoo.common.progress import listening, report
from fuzzymoo.imaging.segmentation import Segmentation, segment
from fuzzymoo.plotting.figures import drawing
from fuzzymoo.studies.export import write_results_table
from fuzzymoo.studies.papers.gallery import Gallery, Picture
from fuzzymoo.studies.plots import coloured

_CELL = 1.5  # Inches.


@dataclass
class Trials:
    """Each method's labels and measures on each picture."""

    pictures: Sequence[Picture]
    labels: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)

    def add(self, picture: Picture, method: str, labels: np.ndarray, **measures: float) -> None:
        """Keep these measures, and the accuracy and mean IoU in percent if there is a truth."""
        if picture.truth is not None:
            scores = score_labels(picture.truth, labels)
            measures |= {"accuracy": 100 * scores.accuracy, "iou": 100 * scores.iou}
        self.labels[picture.name, method] = labels.astype(np.uint8)
        self.rows.append({"picture": picture.name, "method": method} | measures)

    def __getitem__(self, measure: str) -> pd.DataFrame:
        """A row for each picture and a column for each method."""
        return by_method(pd.DataFrame(self.rows), measure)


def by_method(rows: pd.DataFrame, measure: str, summary: Any = "median") -> pd.DataFrame:
    """A measure summarised over runs, with a row for each picture and a column for each method."""
    table = rows.groupby(["picture", "method"])[measure].agg(summary).unstack()
    return table.loc[rows.picture.unique(), rows.method.unique()]


@dataclass
class Lab:
    """Where one paper's experiments get their pictures and leave their results."""

    paper: str
    gallery: Gallery
    folder: Path
    seed: int
    sources: dict[str, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)

    def use(self, pictures: Sequence[Picture]) -> None:
        """Record where these come from. A data folder that gave none of them is a mistake."""
        self.sources |= {picture.name: picture.source for picture in pictures}
        self.gallery.check_used()
        self.folder.mkdir(parents=True, exist_ok=True)  # If it can't be, say so before the work.

    def segment(
        self, picture: Picture, n_clusters: Any, method: str, **settings: Any
    ) -> tuple[Segmentation, float]:
        """The segmentation on a scale of 0 to 1, and the CPU seconds that it took."""
        report(f"{picture.name}: {method.partition(':')[0]}")
        began = time.process_time()
        with listening(None):
            found = segment(
                picture.pixels / 255, n_clusters, method, random_state=self.seed, **settings
            )
        return found, time.process_time() - began

    def file(self, name: str) -> Path:
        self.files.append(self.folder / f"{self.paper}-{name}")
        return self.files[-1]

    def table(self, name: str, measures: Mapping[str, pd.DataFrame]) -> None:
        """Write measures by picture and method, and their means, as CSV and LaTeX."""
        blocks = {
            title: pd.concat([values, values.mean().to_frame("mean").T])
            for title, values in measures.items()
        }
        frame = pd.concat(blocks, names=["measure", "picture"]).reset_index()
        write_results_table(frame, self.file(f"{name}.csv"))
        write_results_table(frame.round(3), self.file(f"{name}.tex"))

    def grid(self, name: str, trials: Trials, pictures: Sequence[Picture] = ()) -> None:
        """A row for each picture, by default all: itself, its truth and each method's labels."""
        report("Drawing")
        pictures = pictures or trials.pictures
        rows = [_cells(trials, picture) for picture in pictures]
        aspects = np.clip([np.divide(*each.pixels.shape[:2]) for each in pictures], 0.65, 1)
        heights = _CELL * aspects + 0.25
        size = _CELL * len(rows[0]) + 0.4, sum(heights) + 0.3
        margins = {"left": 0.4 / size[0], "right": 1, "bottom": 0, "top": 1 - 0.3 / size[1]}
        with drawing(self.file(f"{name}.png"), size) as figure:
            layout = margins | {"wspace": 0, "hspace": 0, "height_ratios": heights}
            panels = figure.subplots(len(rows), len(rows[0]), squeeze=False, gridspec_kw=layout)
            for picture, cells, row in zip(pictures, rows, panels, strict=True):
                for axes, (title, (pixels, caption)) in zip(row, cells.items(), strict=True):
                    _draw_cell(axes, pixels, caption, title if cells is rows[0] else "")
                side = picture.name.replace(", ", "\n")
                row[0].text(-0.04, 0.5, side, transform=row[0].transAxes, **_SIDEWAYS)


_SIDEWAYS: Any = {"rotation": 90, "ha": "right", "va": "center", "ma": "center", "size": 7}


def _cells(trials: Trials, picture: Picture) -> dict[str, tuple[np.ndarray, str]]:
    """Each column's pixels and caption."""
    cells = {"Input": (picture.pixels, "")}
    if picture.truth is not None:
        cells["Truth"] = coloured(picture.truth), ""
    for row in trials.rows:
        if row["picture"] == picture.name:
            caption = f"{row['accuracy']:.1f}% right" if "accuracy" in row else ""
            cells[row["method"]] = coloured(trials.labels[picture.name, row["method"]]), caption
    return cells


def _draw_cell(axes: Axes, pixels: np.ndarray, caption: str, title: str) -> None:
    x, y, width, height = axes.get_position().bounds
    below = 0.25 / axes.figure.get_figheight()  # type: ignore[union-attr]
    axes.set_position((x + 0.02 * width, y + below, 0.96 * width, height - below))
    axes.imshow(pixels, cmap="gray", vmin=0, vmax=255)
    axes.set_axis_off()
    axes.set_title(title, size=9)
    axes.text(0.5, -0.03, caption, transform=axes.transAxes, ha="center", va="top", size=8)
