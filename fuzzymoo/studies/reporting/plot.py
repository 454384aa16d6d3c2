"""A figure of a report, and drawing many of them."""

import base64
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure

from fuzzymoo.common.atomic import atomic_path
from fuzzymoo.common.progress import report
from fuzzymoo.compute.processes import ProcessPool, cores
from fuzzymoo.plotting.figures import drawing

WIDTH = 7.2  # Inches.
_FIGURES_TO_A_PROCESS = 20  # A figure takes a third of a second, and a process three to start.


class Plot(NamedTuple):
    """What to draw, how large, and what to say of it."""

    name: str
    caption: str
    size: tuple[float, float]
    draw: Callable[[Figure], object]
    needs_layout: bool = True
    """False if `draw` places its axes itself."""


class Placed(NamedTuple):
    """A plot, and the SVG file that it is drawn into."""

    plot: Plot
    path: Path

    def data_url(self) -> str:
        """The finished file, as a page holds it."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.path.read_bytes()).decode()}"


def draw_all(figures: Sequence[Placed], with_pdf: bool) -> None:
    """Write each figure's file, and a PDF beside it if that is wanted."""
    processes = max(1, min(cores(), len(figures) // _FIGURES_TO_A_PROCESS))
    # A worker has not run the user's script, which may have chosen fonts and colours.
    settings = matplotlib.rcParams
    style: dict = {key: settings[key] for key in settings if key != "backend"}

    def draw(position: int) -> None:
        with matplotlib.rc_context(style):
            _draw(*figures[position], with_pdf)

    with ProcessPool(draw, range(len(figures)), processes, caller_works=True) as pool:
        for done, future in enumerate(pool.in_order(), start=1):
            future.result()
            report("Drawing", done / len(figures))


def _draw(plot: Plot, path: Path, with_pdf: bool) -> None:
    with (
        matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "fuzzymoo"}),
        drawing(path, plot.size, layout="constrained" if plot.needs_layout else None) as figure,
    ):
        plot.draw(figure)
        if layout := figure.get_layout_engine():  # Left in place, it would double each saving.
            layout.execute(figure)
            figure.set_layout_engine(None)
        if with_pdf:
            with atomic_path(path.with_suffix(".pdf")) as temporary:
                figure.savefig(temporary, format="pdf", dpi=300)
