"""A figure of a report, before it is drawn."""

from collections.abc import Callable
from typing import NamedTuple

from matplotlib.figure import Figure

WIDTH = 7.2  # Inches.


class Plot(NamedTuple):
    """What to draw, how large, and what to say of it."""

    name: str
    caption: str
    size: tuple[float, float]
    draw: Callable[[Figure], object]
    needs_layout: bool = True
    """False if `draw` places its axes itself."""
