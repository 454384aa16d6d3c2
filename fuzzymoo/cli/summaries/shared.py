"""The lines that `segment`, `cluster` and `predict` print about any result, from its record."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fuzzymoo.cli import console
from fuzzymoo.common.wording import short_number

Record = Mapping[str, Any]
"""A result as its JSON holds it."""

MOST_LINES = 30  # Chosen: about a screen.


def count_lines(record: Record) -> Iterator[str]:
    """How the count was chosen, and which member of a front was taken."""
    if count := record.get("count"):
        runner_up = f"; the runner-up is {count['runner_up']}" if count["runner_up"] else ""
        yield f"Count: a {count['clarity']} choice by {count['index']}{runner_up}"
    if front := record.get("front"):
        counts = ", ".join(map(str, sorted({member["n_clusters"] for member in front})))
        chosen = next(member["member"] for member in front if member["chosen"])
        yield f"Pareto front: {len(front)} members with {counts} clusters; this is member {chosen}"


def center_lines(record: Record, members: str, names: Sequence[str]) -> list[str]:
    """A line for each cluster or, if that is too wide, a line for each column."""
    sizes = record["sizes"]
    total = sum(sizes) or 1
    shown = [console.one_line(name)[:28] for name in names[:MOST_LINES]]
    grid = [["cluster", members, "share", *shown]]
    for k, center in enumerate(record["centers"][:MOST_LINES]):
        values = (short_number(value, 4) for value in center[:MOST_LINES])
        grid.append([str(k), f"{sizes[k]:,}", f"{sizes[k] / total:.1%}", *values])
    lines = grid_lines(grid, may_turn=len(shown) > len(sizes))
    if max(len(sizes), len(names)) > MOST_LINES:
        lines.append("(--json gives all of every centre)")
    return ["", *lines, ""]


def grid_lines(grid: Sequence[Sequence[str]], may_turn: bool) -> list[str]:
    """A line for each row or, if that is too wide and it `may_turn`, for each column."""
    lines = _aligned(grid)
    is_too_wide = len(lines[0]) > console.out.width
    return _aligned(list(zip(*grid, strict=True))) if is_too_wide and may_turn else lines


def _aligned(grid: Sequence[Sequence[str]]) -> list[str]:
    """The rows of a grid as lines, with each column set to the right."""
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in grid]
