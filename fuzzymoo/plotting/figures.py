"""What every picture shares: making and saving a figure."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from fuzzymoo.common.atomic import StrPath, atomic_path

INK = "#27365c"
ACCENT = "#e8683e"
DOUBT = LinearSegmentedColormap.from_list("doubt", ["#dde2ea", "#f0a24a", "#c23b4e", "#38104f"])

_EAST_ASIAN_FONTS = "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS"
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@contextlib.contextmanager
def drawing(path: StrPath | None, size: tuple[float, float], **options: Any) -> Iterator[Figure]:
    """A figure that is saved to `path` at the end or, with no path, left for `pyplot.show`."""
    installed = set(font_manager.get_font_names())
    fonts = ["DejaVu Sans", *(font for font in _EAST_ASIAN_FONTS if font in installed)]
    with matplotlib.rc_context(_STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # There would be one per letter.
        if path is None:
            from matplotlib import pyplot

            yield pyplot.figure(figsize=size, **options)
            return
        figure = Figure(figsize=size, **options)
        yield figure
        kind = Path(path).suffix[1:].lower() or "png"
        quick: Any = {"pil_kwargs": {"compress_level": 2}} if kind == "png" else {}
        with atomic_path(path) as temporary:
            figure.savefig(temporary, format=kind, dpi=150, **quick)


def plain(text: object) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return str(text).replace("$", r"\$")


def draw_title(figure: Figure, title: str | None) -> None:
    """In the top left corner."""
    if title:
        width, height = figure.get_size_inches()
        figure.text(0.15 / width, 1 - 0.1 / height, plain(title), va="top", size=11, weight="bold")


def add_panel(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes at a place in inches. Fixed places draw twice as fast as a layout engine finds them."""
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))
