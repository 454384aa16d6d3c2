"""The lines that `segment`, `cluster` and `predict` print about any result, from its record."""

from collections.abc import Iterator, Sequence
from typing import Any

from fuzzymoo.cli import console
from fuzzymoo.common.wording import short_number

_MOST_LINES = 30


def count_lines(record: dict[str, Any]) -> Iterator[str]:
    if count := record.get("count"):
        runner_up = f"; the runner-up is {count['runner_up']}" if count["runner_up"] else ""
        yield f"Count: a {count['clarity']} choice by {count['index']}{runner_up}"
    if front := record.get("front"):
        counts = ", ".join(map(str, sorted({member["n_clusters"] for member in front})))
        chosen = next(member["member"] for member in front if member["chosen"])
        yield f"Pareto front: {len(front)} members with {counts} clusters; this is member {chosen}"


def center_lines(record: dict[str, Any], members: str, names: Sequence[str]) -> list[str]:
    """A line for each cluster or, if that is too wide, a line for each column."""
    sizes = record["sizes"]
    total = sum(sizes) or 1
    shown = [console.one_line(name)[:28] for name in names[:_MOST_LINES]]
    grid = [["cluster", members, "share", *shown]]
    for k, center in enumerate(record["centers"][:_MOST_LINES]):
        values = (short_number(value, 4) for value in center[:_MOST_LINES])
        grid.append([str(k), f"{sizes[k]:,}", f"{sizes[k] / total:.1%}", *values])
    lines = aligned(grid)
    if len(lines[0]) > console.out.width and len(shown) > len(sizes):
        lines = aligned(list(zip(*grid, strict=True)))
    is_cut = max(len(sizes), len(names)) > _MOST_LINES
    return ["", *lines, *["(--json gives all of every centre)"] * is_cut, ""]


def aligned(grid: Sequence[Sequence[str]]) -> list[str]:
    """The rows of a grid as lines, with each column set to the right."""
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in grid]
