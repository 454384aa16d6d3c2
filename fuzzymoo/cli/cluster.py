"""`fuzzymoo cluster`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fuzzymoo.cli import console, options, table_options, table_results


def _column_option(text: str, metavar: str = "NAME") -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Columns")


def cluster(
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
    columns: Annotated[
        list[str] | None, _column_option("Cluster these columns and no others.", "A,B,...")
    ] = None,
    ignore: Annotated[
        list[str] | None, _column_option("Leave these columns out.", "A,B,...")
    ] = None,
    weights: Annotated[str | None, _column_option("How many rows each row counts as.")] = None,
    truth: Annotated[str | None, _column_option("Known classes, to score the clusters by.")] = None,
    scale: Annotated[
        bool | None,
        typer.Option(
            "--scale/--no-scale",
            help="Divide each column by its standard deviation. By default, if their units differ.",
            rich_help_panel="Columns",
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
    with console.showing_progress():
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
            missing=missing,
            scale=scale,
            index=index,
            min_clusters=min_clusters,
            max_clusters=max_clusters,
        )
        written = outputs.write(result)
    table_results.show(result, written, json)


def _split(lists: list[str] | None, known: list[str]) -> list[str]:
    """The names in `a,b`. A column with a comma in its name is given on its own."""
    parts = ([each] if each in known else each.split(",") for each in lists or ())
    return [name.strip() for part in parts for name in part if name.strip()]
