"""Writing and showing a clustered table, for `cluster` and `predict`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fuzzymoo.cli import console
from fuzzymoo.clustering.atomic import refuse_overwriting
from fuzzymoo.compute.progress import report

if TYPE_CHECKING:
    from fuzzymoo.clustering.tables.result import ClusteredTable
    from fuzzymoo.clustering.tables.table import Table

_MOST_LINES = 30


def plan_outputs(
    table: "Table",
    output: Path | None,
    inputs: Sequence[Path],
    picture: bool = False,
    model: Path | None = None,
) -> dict[str, Path]:
    """The files to write, checked before any long work."""
    from fuzzymoo.clustering.tables.writing import check_output, default_name

    if output is None or output.is_dir():
        output = (output or Path()) / default_name(table)
    check_output(output, table)
    outputs = {"table": output}
    if picture:
        outputs["picture"] = output.with_suffix(".summary.png")
    if model:
        if model.is_dir() or model.resolve() in [path.resolve() for path in outputs.values()]:
            raise ValueError(f"--save {model} is a folder or another output: give a new file name")
        outputs["model"] = model
    refuse_overwriting(outputs.values(), inputs)
    return outputs


def write(result: "ClusteredTable", outputs: dict[str, Path]) -> None:
    result.write(outputs["table"])
    if "picture" in outputs:
        report("Drawing")
        from fuzzymoo.imaging.table_summary import plot_table

        plot_table(result, outputs["picture"], Path(result.table.path or "").name)


def show(result: "ClusteredTable", outputs: dict[str, Path], as_json: bool) -> None:
    """The summary: on standard output, or beside the JSON on standard error."""
    for note in result.notes:
        console.note(note)
    screen = console.err if as_json else console.out
    for line in _account(result):
        screen.print(console.one_line(line))
    if as_json:
        files = list(map(str, outputs.values()))
        console.print_json({"input": str(result.table.path), **result.summary(), "outputs": files})
    else:
        screen.print("\n" + "\n".join(_centres(result)) + "\n")
    screen.print(console.one_line(f"Wrote {', '.join(map(str, outputs.values()))}"))


def _account(result: "ClusteredTable") -> Iterator[str]:
    from fuzzymoo.clustering.tables.table import counted, list_some

    summary, count, scores = result.summary(), result.count, result.scores
    found = f"{counted(result.n_clusters, 'cluster')} in {counted(summary['n_rows'], 'row')}"
    yield f"{result.table.path}: {found}, by {summary['method']}"
    if count:
        runner_up = f"; the runner-up is {count.runner_up}" if count.runner_up else ""
        yield f"Count: a {count.clarity} choice by {count.index}{runner_up}"
    yield f"Used: {list_some(result.features, 30)}"
    by_reason: dict[str, list[str]] = {}
    for name, reason in summary["left_out"].items():
        by_reason.setdefault(reason, []).append(name)
    if by_reason:
        groups = (f"{list_some(names)} ({reason})" for reason, names in by_reason.items())
        yield f"Left out, and kept in the output: {'; '.join(groups)}"
    how = "Scaled by standard deviation" if summary["scaled"] else "Not scaled"
    yield f"{how}: {result.scaling_reason}"
    if scores:
        truth = result.selection.truth
        yield f"Agreement with {truth}: ARI {scores.ari:.3f}, accuracy {scores.accuracy:.1%}"


def _centres(result: "ClusteredTable") -> Iterator[str]:
    """A line for each cluster or, if that is too wide, a line for each column."""
    from fuzzymoo.clustering.tables.table import short_number

    names = [console.one_line(name)[:28] for name in result.features[:_MOST_LINES]]
    grid = [["cluster", "rows", *names]]
    for k, center in enumerate(result.centers[:_MOST_LINES, :_MOST_LINES]):
        grid.append([str(k), f"{result.sizes[k]:,}", *(short_number(value, 4) for value in center)])
    lines = _aligned(grid)
    if len(lines[0]) > console.out.width and len(names) > result.n_clusters:
        lines = _aligned(list(zip(*grid, strict=True)))
    yield from lines
    if max(result.centers.shape) > _MOST_LINES:
        yield "(--json gives all of every centre)"


def _aligned(grid: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in grid]
