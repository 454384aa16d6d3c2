"""What a reader is told about a file that can be read in several ways."""

from dataclasses import dataclass

from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.imaging.io.checks import Refusal


@dataclass(frozen=True)
class Request:
    """The user's choices, and what a model or an overlay implies."""

    page: int | None = None
    channel_axis: ChannelAxis = "auto"
    n_channels: int | None = None
    """Those of the model that will be applied. They settle the axes of a bare array."""
    as_labels: bool = False
    """Whether the file is a mask or a truth, whose palette may be for display only."""


def choose_page(page: int | None, count: int, ambiguity: str = "", other_way: str = "") -> int:
    """Which of a file's `count` pages to read. `ambiguity` says why the user has to choose."""
    if page is None and count > 1:
        raise Refusal(
            f"{ambiguity}: choose one with --page, from 0 to {count - 1} (page= in Python)"
            + other_way
        )
    if page is not None and page not in range(count):
        pages = f"pages 0 to {count - 1}" if count > 1 else "only page 0"
        raise Refusal(f"there is no page {page}: the file has {pages}")
    return page or 0
