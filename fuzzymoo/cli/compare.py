"""`fuzzymoo compare`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from fuzzymoo.cli import console, options
from fuzzymoo.clustering.registry import OPTIMIZERS

# A comma ends an optimizer, unless a parameter follows it or it lies within brackets.
_BETWEEN_OPTIMIZERS = re.compile(r",(?!\s*[\w-]+\s*=)(?![^(\[]*[)\]])")

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT...", help="Images, their folders, tables, or a pymoo Problem's module:Class."
    ),
]
Optimizers = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B,...",
        help=f"Any of {', '.join(OPTIMIZERS)}, or module:Class. Parameters follow a colon, and a "
        "plus chains optimizers: ga:pop_size=50+alternating.",
        show_default="a few that suit the inputs",
    ),
]
Objective = Annotated[
    str | None,
    typer.Option(
        metavar="INDEX|module:Class",
        help="A validity index, such as xie-beni, whose variables include the count unless "
        "--clusters fixes it. Or your own objective, given each input as X and n_clusters.",
    ),
]
Truth = Annotated[
    str | None,
    typer.Option(help="True labels: a file or a folder for images, a column for tables."),
]
Workers = Annotated[
    int | None,
    typer.Option(
        "--workers", "--jobs", "-j", min=1, help="Runs at once.", show_default="all cores"
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
]


def compare(
    inputs: Inputs,
    optimizers: Optimizers = None,
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each optimizer on each input.")] = 10,
    budget: Annotated[int, typer.Option(min=1, help="Passes over the data in a run.")] = 10_000,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the report and the runs.")
    ] = Path("fuzzymoo-study"),
    clusters: options.Clusters = "auto",
    method: Annotated[str, typer.Option(help="The method whose objective is searched.")] = "fcm",
    objective: Objective = None,
    truth: Truth = None,
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: options.Json = False,
) -> None:
    """Compare optimizers under one budget, and write a report. Run it again to resume or extend."""
    if output.exists() and not output.is_dir():
        raise ValueError(f"{output} is a file: the output must be a folder")
    with console.showing_progress():
        from fuzzymoo.common.atomic import refuse_overwriting
        from fuzzymoo.common.progress import report
        from fuzzymoo.studies import comparison
        from fuzzymoo.studies.inputs import Reader, usual_optimizers
        from fuzzymoo.studies.report import TABLE_FILES

        names = [name for each in optimizers or () for name in _BETWEEN_OPTIMIZERS.split(each)]
        found = Reader(clusters, method, objective, truth).read(inputs)
        files = [file for each in found for file in each.files]
        refuse_overwriting([output / name for name in TABLE_FILES], files)
        for each in found:
            if each.note:
                console.note(f"{each.name}: {each.note}")
        cases = {each.name: each.case for each in found}
        study = comparison.compare(
            cases,
            [name for name in names if name.strip()] or usual_optimizers(list(cases.values())),
            range(seed, seed + seeds),
            budget,
            store=output / "store",
            workers=workers,
            scheduler=scheduler,
        )
        report("Writing the report")
        page = study.save(output)
    _show(study, page, json)


def _show(study: Any, page: Path, as_json: bool) -> None:
    if study.runs.error.notna().all():
        raise ValueError(f"every run failed, the first with {study.runs.error[0]}")
    if study.reused:
        console.note(f"Reused {study.reused:,} of {len(study.runs):,} runs.")
    if as_json:
        for problem in study.problems:
            rows = study.summary(problem).drop(columns="problem").to_dict("records")
            console.print_json({"problem": problem, "report": str(page), "optimizers": rows})
        return
    for sentence in study.findings():
        console.out.print(console.one_line(sentence))
    console.note(f"Wrote {page}, with tables and figures beside it.")
