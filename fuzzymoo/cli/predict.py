"""`fuzzymoo predict`."""

from pathlib import Path
from typing import Annotated

import typer

from fuzzymoo.cli import console, options, table_options, table_results


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL.json", help="A file from --save.")],
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A table or an image.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A table's file, as for cluster; an image's folder, as for segment.",
        ),
    ] = None,
    sheet: table_options.Sheet = None,
    header: table_options.Header = None,
    decimal: table_options.DecimalMark = None,
    encoding: table_options.Encoding = "utf-8",
    json: options.Json = False,
) -> None:
    """Label a table or an image with a saved model. Columns are matched by name."""
    with console.showing_progress():
        from fuzzymoo.clustering.model_file import load_model
        from fuzzymoo.clustering.tables.reading import read_table

        loaded = load_model(model)
        table = read_table(source, sheet=sheet, header=header, decimal=decimal, encoding=encoding)
        outputs = table_results.plan_outputs(table, output, [source, model])
        result = loaded.apply(table)
        table_results.write(result, outputs)
    table_results.show(result, outputs, json)
