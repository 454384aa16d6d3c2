"""What every picture shares: making and saving a figure.

A command describes its picture in one process and draws it in another, so the modules that draw
import matplotlib only within their functions.
"""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from fuzzymoo.common.atomic import StrPath, atomic_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure

INK = "#27365c"
ACCENT = "#e8683e"
DOUBT_LABEL = "1 \N{MINUS SIGN} largest membership"

Destination = StrPath | BinaryIO | None
"""A path, an open file that takes a PNG, or None for `pyplot.show`."""

_EAST_ASIAN_FONTS = "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS"
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@contextlib.contextmanager
def drawing(to: Destination, size: tuple[float, float], **options: Any) -> Iterator[Figure]:
    """A figure of `size` inches, which goes `to` its destination at the end of the block."""
    import matplotlib
    from matplotlib import font_manager
    from matplotlib.figure import Figure

    installed = set(font_manager.get_font_names())
    fonts = ["DejaVu Sans", *(font for font in _EAST_ASIAN_FONTS if font in installed)]
    with matplotlib.rc_context(_STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # There would be one per letter.
        if to is None:
            from matplotlib import pyplot

            yield pyplot.figure(figsize=size, **options)
            return
        figure = Figure(figsize=size, **options)
        yield figure
        if isinstance(to, str | os.PathLike):
            with atomic_path(to) as temporary:
                _save(figure, temporary, Path(to).suffix[1:].lower() or "png")
        else:
            _save(figure, to, "png")


def _save(figure: Figure, file: Path | BinaryIO, kind: str) -> None:
    quick: Any = {"pil_kwargs": {"compress_level": 2}} if kind == "png" else {}
    figure.savefig(file, format=kind, dpi=150, **quick)


def doubt_colours() -> Colormap:
    """From pale for a sure label to dark for a doubtful one."""
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("doubt", ["#dde2ea", "#f0a24a", "#c23b4e", "#38104f"])


def plain(text: object) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return str(text).replace("$", r"\$")


def draw_title(figure: Figure, title: str | None) -> None:
    """In the top left corner."""
    if title:
        width, height = figure.get_size_inches()
        figure.text(0.15 / width, 1 - 0.1 / height, plain(title), va="top", size=11, weight="bold")


def name_panel(axes: Axes, name: str) -> None:
    """Above its left corner. Finding a title's height would lay out every tick a second time."""
    axes.set_title(name, loc="left", y=1)
    axes.yaxis.get_offset_text().set(ha="right", x=-0.03)  # The 1e8 makes way for it.


def add_panel(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes at a place in inches. Fixed places draw twice as fast as a layout engine finds them."""
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))
