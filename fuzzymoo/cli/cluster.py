"""`fuzzymoo cluster`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer.models import OptionInfo

from fuzzymoo.cli import console, options, table_options
from fuzzymoo.cli.summaries.table import show_summary
from fuzzymoo.plotting.painter import standing_by

_CHOOSING = "Choosing columns"
_PREPARING = "Preparing columns"
_ABOUT_THE_COUNT = ("clusters", "index", "min_clusters", "max_clusters")


def _names(text: str, panel: str = _CHOOSING, metavar: str = "A,B,...") -> OptionInfo:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel)


def _switch(flags: str, text: str) -> OptionInfo:
    return typer.Option(flags, help=text, rich_help_panel=_PREPARING)


def cluster(
    context: typer.Context,
    table: Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx, xls, ods or Parquet file.")],
    clusters: options.Clusters = "auto",
    method: options.TableMethod = "auto",
    optimizer: options.Optimizer = "auto",
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The table with its clusters: .csv, .tsv, .xlsx or .parquet. "
            "By default, or given a folder, STEM.clusters in the input's format.",
        ),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL.json", help="Save the model, for predict.")
    ] = None,
    pictures: Annotated[bool, typer.Option(help="Draw a summary beside the output.")] = True,
    stability: Annotated[
        bool, typer.Option("--stability", help="Refit on subsamples, to see which clusters hold.")
    ] = False,
    columns: Annotated[list[str] | None, _names("Cluster these columns and no others.")] = None,
    ignore: Annotated[list[str] | None, _names("Leave these columns out.")] = None,
    categories: Annotated[
        list[str] | None,
        _names("Cluster these words or codes too, as categories.", metavar="A,B,...|all"),
    ] = None,
    weights: Annotated[str | None, _names("How many rows each row counts as.", metavar="A")] = None,
    truth: Annotated[str | None, _names("Known classes, to score by.", metavar="A")] = None,
    scale: Annotated[
        bool | None,
        _switch(
            "--scale/--no-scale",
            "Divide each column by its standard deviation. By default, if their units differ.",
        ),
    ] = None,
    log: Annotated[
        list[str] | None,
        _names(
            "Cluster these columns as logarithms. By default, the skewed ones.",
            _PREPARING,
            "A,B,...|all|none",
        ),
    ] = None,
    order: Annotated[
        list[str] | None,
        _names("A category's answers, from least to most.", _PREPARING, "LOW,...,HIGH"),
    ] = None,
    profiles: Annotated[
        bool, _switch("--profiles", "Standardise each row, and draw each cluster's curves.")
    ] = False,
    distances: Annotated[
        bool | None,
        _switch(
            "--distances/--no-distances",
            "The table is a matrix of distances. By default, if it looks like one.",
        ),
    ] = None,
    sheet: table_options.Sheet = None,
    header: table_options.Header = None,
    decimal: table_options.DecimalMark = None,
    encoding: table_options.Encoding = None,
    censored: table_options.Censored = None,
    missing: table_options.Missing = None,
    index: options.Index = "auto",
    min_clusters: options.MinClusters = None,
    max_clusters: options.MaxClusters = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Cluster the rows of a table, choosing its columns, their scaling and the count."""
    codes = table_options.missing_codes(missing)
    with standing_by(pictures), console.showing_progress():
        from fuzzymoo.cli.table_outputs import Outputs
        from fuzzymoo.tables.fitting import cluster_table
        from fuzzymoo.tables.io.reading import read_table

        cells = read_table(
            table, sheet=sheet, header=header, decimal=decimal, encoding=encoding, censored=censored
        )
        outputs = Outputs(cells, output, [table], force, pictures, save)
        result = cluster_table(
            cells,
            clusters,
            method,
            optimizer,
            seed,
            columns=_split(columns, cells.names),
            ignore=_split(ignore, cells.names),
            weights=weights,
            truth=truth,
            missing=codes,
            scale=scale,
            log=_logged(log, cells.names),
            categories=_split(categories, cells.names),
            order=[_split([answers], []) for answers in order or ()],
            profiles=profiles,
            distances=distances,
            stability=stability,
            index=index,
            min_clusters=min_clusters,
            max_clusters=max_clusters,
        )
        record = {"input": str(table), **result.summary()}
        written = outputs.write(result)
    show_summary(record, written, json, _command(context))


def _split(lists: list[str] | None, known: list[str]) -> list[str]:
    """The names in `a,b`. A column with a comma in its name is given on its own."""
    parts = ([each] if each in known else each.split(",") for each in lists or ())
    return [name.strip() for part in parts for name in part if name.strip()]


def _logged(lists: list[str] | None, known: list[str]) -> bool | list[str] | None:
    names = _split(lists, known)
    if names in (["all"], ["none"]) and names[0] not in known:
        return names == ["all"]
    return names or None


def _command(context: typer.Context) -> str:
    """This command as it could be typed, without what it says about the count."""
    words = ["fuzzymoo", "cluster", str(context.params["table"])]
    for option in context.command.params:
        value = context.params[option.name or ""]
        if option.name in ("table", *_ABOUT_THE_COUNT) or value in (option.default, ()):
            continue
        if isinstance(value, bool):
            words.append(option.opts[0] if value else option.secondary_opts[0])
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            words += [option.opts[0], str(each)]
    return shlex.join(words)
