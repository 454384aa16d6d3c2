"""What the papers' experiments share: running methods on pictures, tables and figure grids."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzymoo.clustering.metrics.scores import score_labels
from fuzzymoo.common.progress import listening, report
from fuzzymoo.imaging.result import Segmentation
from fuzzymoo.imaging.segmentation import segment
from fuzzymoo.plotting.figures import drawing
from fuzzymoo.studies.cases import Count
from fuzzymoo.studies.export import write_latex, write_results_table
from fuzzymoo.studies.export.cells import MISSING, Cell, sheet_of
from fuzzymoo.studies.grids import Panel, Row, coloured, draw_grid, grid_size
from fuzzymoo.studies.papers.gallery import Gallery, Picture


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
        self, picture: Picture, n_clusters: Count, method: str, **settings: Any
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
        decimals = {title: _decimals(values) for title, values in measures.items()}
        rows = [
            [Cell(title), Cell(picture), *(_cell(value, decimals[title]) for value in values)]
            for title, picture, *values in frame.itertuples(index=False)
        ]
        write_latex(replace(sheet_of(frame), rows=rows), self.file(f"{name}.tex"))

    def grid(self, name: str, trials: Trials, pictures: Sequence[Picture] = ()) -> None:
        """A row for each picture, by default all: itself, its truth and each method's labels."""
        report("Drawing")
        rows = [_row(trials, picture) for picture in pictures or trials.pictures]
        with drawing(self.file(f"{name}.png"), grid_size(rows)) as figure:
            draw_grid(figure, rows)


def _decimals(values: pd.DataFrame) -> int:
    """As many for all of a measure: one for counts, whose medians may be halves."""
    known = values.to_numpy(float)[np.isfinite(values.to_numpy(float))]
    if (2 * known % 1 == 0).all():
        return int(known.max(initial=0) < 1000)
    return 2 if abs(known).max() >= 10 else 3


def _cell(value: float, decimals: int) -> Cell:
    return Cell(MISSING if pd.isna(value) else f"{value:,.{decimals}f}")


def _row(trials: Trials, picture: Picture) -> Row:
    panels = {"Input": Panel(picture.pixels)}
    if picture.truth is not None:
        panels["Truth"] = Panel(coloured(picture.truth))
    for row in trials.rows:
        if row["picture"] == picture.name:
            caption = f"{row['accuracy']:.1f}% right" if "accuracy" in row else ""
            labels = trials.labels[picture.name, row["method"]]
            panels[row["method"]] = Panel(coloured(labels), caption)
    height, width = picture.pixels.shape[:2]
    return Row(picture.name, panels, height / width)
