"""Writing and showing a clustered table, for `cluster` and `predict`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fuzzymoo.cli import console
from fuzzymoo.cli.accounts import center_lines, count_lines
from fuzzymoo.common.atomic import refuse_overwriting
from fuzzymoo.common.progress import report
from fuzzymoo.common.wording import counted, list_some

if TYPE_CHECKING:
    from fuzzymoo.tables.io.table import Table
    from fuzzymoo.tables.result import ClusteredTable


def plan_outputs(
    table: "Table",
    output: Path | None,
    inputs: Sequence[Path],
    picture: bool = False,
    model: Path | None = None,
) -> dict[str, Path]:
    """The files to write, checked before any long work."""
    from fuzzymoo.saved_models import check_model_path
    from fuzzymoo.tables.io.writing import check_output, default_name

    if output is None or output.is_dir() or not (output.suffix or output.exists()):
        output = (output or Path()) / default_name(table)
    check_output(output, table)
    outputs = {"table": output}
    if picture:
        outputs["picture"] = output.with_suffix(".summary.png")
    if model:
        check_model_path(model)
        outputs["model"] = model
    refuse_overwriting(outputs.values(), inputs)
    return outputs


def write(result: "ClusteredTable", outputs: dict[str, Path]) -> None:
    result.write(outputs["table"])
    if "picture" in outputs:
        report("Drawing")
        from fuzzymoo.tables.plots import plot_table

        plot_table(result, outputs["picture"], Path(result.table.path or "").name)


def show(result: "ClusteredTable", outputs: dict[str, Path], as_json: bool) -> None:
    """The summary: on standard output, or beside the JSON on standard error."""
    files = list(map(str, outputs.values()))
    record = {"input": str(result.table.path), **result.summary(), "outputs": files}
    for note in record["notes"]:
        console.note(note)
    screen = console.err if as_json else console.out
    for line in _account(record):
        screen.print(console.one_line(line))
    if as_json:
        console.print_json(record)
    else:
        screen.print("\n".join(center_lines(record, "rows", record["features"])))
    screen.print(console.one_line(f"Wrote {', '.join(files)}"))


def _account(record: dict[str, Any]) -> Iterator[str]:
    found = f"{counted(record['n_clusters'], 'cluster')} in {counted(record['n_rows'], 'row')}"
    yield f"{record['input']}: {found}, by {record['method']}"
    yield from count_lines(record)
    yield f"Used: {list_some(record['features'], 30)}"
    by_reason: dict[str, list[str]] = {}
    for name, reason in record["left_out"].items():
        by_reason.setdefault(reason, []).append(name)
    if by_reason:
        groups = (f"{list_some(names)} ({reason})" for reason, names in by_reason.items())
        yield f"Left out, and kept in the output: {'; '.join(groups)}"
    how = "Scaled by standard deviation" if record["scaled"] else "Not scaled"
    yield f"{how}: {record['scaling']}"
    if scores := record["scores"]:
        agreement = f"ARI {scores['ari']:.3f}, accuracy {scores['accuracy']:.1%}"
        yield f"Agreement with {record['truth']}: {agreement}"
