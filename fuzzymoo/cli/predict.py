"""`fuzzymoo predict`."""

from pathlib import Path
from typing import Annotated

import typer

from fuzzymoo.cli import console, options, segment, table_options
from fuzzymoo.cli.summaries.table import show_summary
from fuzzymoo.tables import is_table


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
    encoding: table_options.Encoding = None,
    censored: table_options.Censored = None,
    missing: table_options.Missing = None,
    mask: segment.Mask = None,
    truth: segment.Truth = None,
    bands: segment.Bands = False,
    memberships: segment.Memberships = False,
    field: segment.Field = False,
    page: segment.Page = None,
    channel_axis: segment.ChannelAxis = "auto",
    pictures: Annotated[bool, typer.Option(help="Draw each image's summary picture.")] = True,
    jobs: segment.Jobs = None,
    seed: Annotated[int, typer.Option(min=0, help="No effect: labelling is not random.")] = 0,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Label a table or images with a saved model. Columns are matched by name."""
    from fuzzymoo.saved_models import ImageModel, load_model

    loaded = load_model(model)
    if isinstance(loaded, ImageModel):
        if is_table(inputs[0]):
            raise ValueError(f"{model} was fitted on an image, but {inputs[0]} is a table")
        segment.run_batch(
            inputs,
            output,
            json,
            model=loaded,
            mask=mask,
            truth=truth,
            bands=bands,
            page=page,
            channel_axis=channel_axis,
            memberships=memberships,
            field=field,
            pictures=pictures,
            jobs=jobs,
        )
        return
    if len(inputs) > 1 or inputs[0].is_dir() or mask or truth or bands or page is not None:
        raise ValueError(
            f"{model} was fitted on a table: give one table, with no --mask, --truth, --bands "
            "or --page"
        )
    with console.showing_progress():
        from fuzzymoo.cli.table_outputs import Outputs
        from fuzzymoo.tables.io.reading import read_table

        cells = read_table(
            inputs[0],
            sheet=sheet,
            header=header,
            decimal=decimal,
            encoding=encoding,
            censored=censored,
        )
        outputs = Outputs(cells, output, [*inputs, model], force)
        result = loaded.apply(cells, table_options.missing_codes(missing))
        record = {"input": str(inputs[0]), **result.summary()}
        written = outputs.write(result)
    show_summary(record, written, json)
