"""The grid of segmentations that papers print: a row for each input, a column for each method."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from fuzzymoo.clustering.metrics.scores import is_labelled
from fuzzymoo.common.wording import printable
from fuzzymoo.plotting.figures import add_panel, plain
from fuzzymoo.plotting.palette import label_colours

# In inches.
_CELL = 1.5
_CAPTION = 0.25
_LEFT = 0.4
_TOP = 0.36
_GAP = 0.03

_LONGEST_NAME = 28
_TITLE_LETTERS = 20  # As many as fit over a cell.


class Panel(NamedTuple):
    """8-bit grey or colour pixels, and the words under them."""

    pixels: np.ndarray
    caption: str = ""


class Row(NamedTuple):
    """One input's panels, by the titles of their columns."""

    name: str
    panels: dict[str, Panel]
    aspect: float
    """Height over width, with the pixels' spacing."""

    @property
    def height(self) -> float:
        """In inches. The least leaves room for the name beside it."""
        return _CELL * float(np.clip(self.aspect, 0.65, 1)) + _CAPTION


def short_label(name: str, longest: int = _LONGEST_NAME) -> str:
    """A user's name as plain text, with its middle left out if it is long."""
    name = printable(name)
    if len(name) <= longest:
        return plain(name)
    # A sweep's members differ only in their settings, so those stay whole if they can.
    settings = len(name) - name.rfind(":", 0, name.find("=")) if "=" in name else 0
    tail = min(max(settings, longest // 2), longest - 4)
    return plain(f"{name[: longest - tail - 1]}…{name[-tail:]}")


def coloured(labels: np.ndarray) -> np.ndarray:
    """Labels of any kind as 8-bit colours, with white for none."""
    known = is_labelled(labels)
    classes, codes = np.unique(labels[known], return_inverse=True)
    numbered = np.full(labels.shape, -1)
    numbered[known] = codes
    return label_colours(numbered, max(len(classes), 1))


def _titles(rows: Sequence[Row]) -> list[str]:
    widest_first = sorted(rows, key=lambda row: -len(row.panels))
    return list(dict.fromkeys(title for row in widest_first for title in row.panels))


def grid_size(rows: Sequence[Row]) -> tuple[float, float]:
    """The figure that `draw_grid` needs, in inches."""
    return _LEFT + _CELL * len(_titles(rows)), _TOP + sum(row.height for row in rows)


def draw_grid(figure: Figure, rows: Sequence[Row]) -> None:
    """Fill a figure of `grid_size`, which has no layout engine."""
    titles = _titles(rows)
    top = grid_size(rows)[1] - _TOP

    def write(x: float, y: float, text: str, **style: str | float) -> None:
        figure.text(x, y, text, style, transform=figure.dpi_scale_trans)

    for column, title in enumerate(titles):
        lines = textwrap.fill(short_label(title, 2 * _TITLE_LETTERS), _TITLE_LETTERS)
        write(_LEFT + _CELL * (column + 0.5), top + _GAP, lines, ha="center", va="bottom", size=9)
    for row in rows:
        bottom = top - row.height + _CAPTION
        name = "\n".join(short_label(part, 22) for part in row.name.split(", ", 1))
        sideways = {"rotation": 90, "ha": "right", "va": "center", "ma": "center", "size": 7}
        write(_LEFT - _GAP, (top + bottom) / 2, name, **sideways)  # type: ignore[arg-type]
        for title, panel in row.panels.items():
            left = _LEFT + _CELL * titles.index(title)
            axes = add_panel(figure, left + _GAP, bottom, _CELL - 2 * _GAP, top - bottom)
            axes.imshow(panel.pixels, "gray", vmin=0, vmax=255, extent=(0, 1, 0, row.aspect))
            axes.set_axis_off()
            write(left + _CELL / 2, bottom - _GAP, panel.caption, ha="center", va="top", size=8)
        top -= row.height
