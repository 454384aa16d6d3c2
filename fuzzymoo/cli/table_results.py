"""Showing a clustered table, for `cluster` and `predict`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fuzzymoo.cli import console
from fuzzymoo.cli.accounts import center_lines, count_lines
from fuzzymoo.common.wording import counted, list_some

if TYPE_CHECKING:
    from fuzzymoo.tables.result import ClusteredTable


def show(result: "ClusteredTable", outputs: Sequence[Path], as_json: bool) -> None:
    """The summary: on standard output, or beside the JSON on standard error."""
    files = list(map(str, outputs))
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
