"""`fuzzymoo predict`."""

from pathlib import Path
from typing import Annotated

import typer

from fuzzymoo.cli import console, options, segment, table_options, table_results
from fuzzymoo.tables import TABLE_SUFFIXES


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL.json", help="A file from --save.")],
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="A table, or images and their folders.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file, as for cluster, or a folder, as for segment."),
    ] = None,
    sheet: table_options.Sheet = None,
    header: table_options.Header = None,
    decimal: table_options.DecimalMark = None,
    encoding: table_options.Encoding = "utf-8",
    missing: table_options.Missing = None,
    mask: segment.Mask = None,
    memberships: segment.Memberships = False,
    page: segment.Page = None,
    channel_axis: segment.ChannelAxis = "auto",
    pictures: Annotated[bool, typer.Option(help="Draw each image's summary picture.")] = True,
    jobs: segment.Jobs = None,
    seed: Annotated[int, typer.Option(min=0, help="No effect: labelling is not random.")] = 0,
    json: options.Json = False,
) -> None:
    """Label a table or images with a saved model. Columns are matched by name."""
    from fuzzymoo.saved_models import ImageModel, load_model

    loaded = load_model(model)
    if isinstance(loaded, ImageModel):
        if inputs[0].suffix.lower() in TABLE_SUFFIXES:
            raise ValueError(f"{model} was fitted on an image, but {inputs[0]} is a table")
        segment.run_batch(
            inputs,
            output,
            json,
            model=loaded,
            mask=mask,
            page=page,
            channel_axis=channel_axis,
            memberships=memberships,
            pictures=pictures,
            jobs=jobs,
        )
        return
    if len(inputs) > 1 or inputs[0].is_dir() or mask or page is not None:
        raise ValueError(f"{model} was fitted on a table: give one table, with no --mask or --page")
    with console.showing_progress():
        from fuzzymoo.tables.io.reading import read_table

        cells = read_table(
            inputs[0], sheet=sheet, header=header, decimal=decimal, encoding=encoding
        )
        outputs = table_results.plan_outputs(cells, output, [*inputs, model])
        result = loaded.apply(cells, missing)
        table_results.write(result, outputs)
    table_results.show(result, outputs, json)
