"""The summary of a clustered table, for `cluster` and `predict`. It is made from its record."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from fuzzymoo.cli import console
from fuzzymoo.cli.summaries.shared import MOST_LINES, Record, count_lines, grid_lines
from fuzzymoo.common.wording import counted, list_some, listed, percent, short_number
from fuzzymoo.tables.names import short_names, shortened

Names = Mapping[str, str]
"""From each column's name to its short form."""

# Chosen, to keep a summary short.
_MOST_CHARACTERS = 36
_MOST_LEVELS = 3
_MOST_CATEGORIES = 6

# The usual reading of a mean Jaccard index, which `FuzzyEstimator.stability` gives.
_STABLE = 0.85
_DISSOLVED = 0.6


def show_summary(record: Record, outputs: Sequence[Path], as_json: bool, command: str = "") -> None:
    """On standard output, or beside the JSON on standard error. `command` would repeat the fit."""
    files = list(map(str, outputs))
    for note in record["notes"]:
        console.note(note)
    screen = console.err if as_json else console.out
    short = short_names([*record["features"], *record["left_out"]], _MOST_CHARACTERS)
    for line in (*_findings(record, command), *_preparation(record, short)):
        screen.print(_printable(line))
    if as_json:
        console.print_json({**record, "outputs": files})
    else:
        clusters = map(_printable, _clusters(record, short))
        screen.print("\n".join(["", *_means(record, short), "", *clusters, ""]))
    screen.print(console.one_line(f"Wrote {', '.join(files)}"))


def _findings(record: Record, command: str) -> Iterator[str]:
    found = f"{counted(record['n_clusters'], 'cluster')} in {counted(record['n_rows'], 'row')}"
    yield f"{record['input']}: {found}, by {record['method']}"
    count = record["count"] or {}
    if count.get("continuum"):
        yield "The rows are one continuum: no valley divides them into groups."
        if count["segments"]:
            yield "To cut it into segments all the same, best first:"
            yield from (f"  {command} -c {segments}" for segments in count["segments"])
    else:
        yield from count_lines(record)
    if scores := record["scores"]:
        agreement = f"ARI {scores['ari']:.3f}, accuracy {scores['accuracy']:.1%}"
        yield f"Agreement with {record['truth']}: {agreement}"


def _preparation(record: Record, short: Names) -> Iterator[str]:
    axes = record["distance_axes"]
    if axes is None:
        yield f"Used: {list_some([short[name] for name in record['features']], MOST_LINES)}"
    else:
        items = counted(len(record["features"]), "item")
        points = f"points in {counted(axes, 'dimension')}"
        yield f"Used: the distances between {items}, as {points} (see --no-distances)"
    idle = [short[name] for name, weight in (record["column_weights"] or {}).items() if weight == 0]
    if idle and record["n_clusters"] > 1:
        yield f"Found no groups in, and gave no weight to: {list_some(idle)}"
    yield from _left_out(record, short)
    yield from _categories(record, short)
    if logged := [short[name] for name in record["logarithms"]]:
        yield f"On a logarithmic scale: {list_some(logged)} (see --log)"
    if axes is None:
        how = "Scaled by standard deviation" if record["scaled"] else "Not scaled"
        yield f"{how}: {record['scaling']}"


def _left_out(record: Record, short: Names) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in record["left_out"].items():
        by_reason.setdefault(reason, []).append(name)
    if by_reason:
        groups = (
            f"{list_some([short[name] for name in names])} ({reason})"
            for reason, names in by_reason.items()
        )
        has_categories = set(by_reason.get("text", ())) & record["clusters"][0]["categories"].keys()
        hint = ". --categories clusters text too" if has_categories else ""
        yield f"Left out, and kept in the output: {'; '.join(groups)}{hint}"


def _categories(record: Record, short: Names) -> Iterator[str]:
    by_order: dict[tuple[str, ...], list[str]] = {}
    for name, categories in record["categories"].items():
        order = tuple(categories["levels"]) if categories["ordered"] else ()
        by_order.setdefault(order, []).append(short[name])
    for levels, names in by_order.items():
        if levels:
            steps = ", ".join(f"{number} {level}" for number, level in enumerate(levels, start=1))
            yield f"As answers in order ({steps}): {list_some(names, _MOST_CATEGORIES)}"
        else:
            yield f"As categories with no order: {list_some(names)} (see --order)"


def _means(record: Record, short: Names) -> list[str]:
    """A line for each cluster or, if that is too wide, a line for each column."""
    sizes = record["sizes"]
    total = sum(sizes) or 1
    shown = [] if record["distance_axes"] else _telling_columns(record)
    names = [record["features"][at] for at in shown]
    grid = [["cluster", "rows", "share", *(console.one_line(short[name]) for name in names)]]
    for cluster, size in enumerate(sizes[:MOST_LINES]):
        cells = (_mean(record, cluster, at) for at in shown)
        grid.append([str(cluster), f"{size:,}", f"{size / total:.1%}", *cells])
    if record["column_weights"] and len(sizes) > 1:
        grid.append(["weight", "", "", *(f"{record['column_weights'][n]:.2f}" for n in names)])
    lines = grid_lines(grid, may_turn=len(shown) > len(sizes))
    if not shown:
        return lines
    title = "Mean of each cluster's " + ("standardised rows" if record["profiles"] else "rows")
    if any(not each["ordered"] for each in record["categories"].values()):
        title += ", or their commonest category"
    if max(len(sizes), len(record["features"])) > MOST_LINES:
        lines.append("(--json gives every cluster and column)")
    return [f"{title}:", *lines]


def _telling_columns(record: Record) -> list[int]:
    """The positions of all the columns or, of many, first those that set some cluster apart."""
    names = record["features"]
    telling = {each["column"] for cluster in record["clusters"] for each in cluster["set_apart_by"]}
    return sorted(sorted(range(len(names)), key=lambda at: names[at] not in telling)[:MOST_LINES])


def _mean(record: Record, cluster: int, at: int) -> str:
    mean = record["means"][cluster][at]
    if mean is not None:
        return f"{mean:.2f}" if record["profiles"] else short_number(mean, 4)
    shares = record["clusters"][cluster]["categories"].get(record["features"][at])
    return _levels(shares, most=1) if shares else "-"


def _clusters(record: Record, short: Names) -> Iterator[str]:
    for number, cluster in enumerate(record["clusters"][:MOST_LINES]):
        if cluster["typical_row"] is None:
            yield f"Cluster {number}: no rows."
            continue
        sentences = [_differences(cluster["set_apart_by"], short), _typical(cluster["typical_row"])]
        if record["stability"]:
            sentences.append(_stability(record["stability"][number]))
        yield f"Cluster {number}: {'. '.join(filter(None, sentences))}."
        for name in record["related_categories"][:_MOST_CATEGORIES]:
            levels = _levels(cluster["categories"][name], _MOST_LEVELS)
            yield f"  {short[name]}: {levels or 'empty'}"


def _typical(row: Record) -> str:
    name = row["name"] or ""
    if name.isdecimal():  # It would pass for another row's number.
        name = f"{row['named_by']} {name}"
    return f"Row {row['row']}{f' ({_short(name)})' if name else ''} is typical"


def _differences(differences: Sequence[Record], short: Names) -> str:
    groups: dict[str, list[str]] = {}
    for each in differences:
        name = short[each["column"]]
        if "level" in each:
            groups.setdefault("more often", []).append(f"{name} {_short(each['level'])!r}")
        else:
            groups.setdefault("high" if each["difference"] > 0 else "low", []).append(name)
    return "; ".join(f"{word} {listed(names)}" for word, names in groups.items())


def _stability(jaccard: float) -> str:
    verdict = (
        "stable" if jaccard >= _STABLE else "doubtful" if jaccard >= _DISSOLVED else "unstable"
    )
    return f"Stability {jaccard:.2f} ({verdict})"


def _levels(shares: Mapping[str, float], most: int) -> str:
    commonest = list(shares.items())[:most]
    return ", ".join(f"{_short(level)} ({percent(share)})" for level, share in commonest)


def _short(text: str) -> str:
    return shortened(console.one_line(text), _MOST_CHARACTERS)


def _printable(line: str) -> str:
    """On one line, with its indent."""
    return "  " * line.startswith(" ") + console.one_line(line)
