"""`fuzzymoo compare`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.models import OptionInfo

from fuzzymoo.cli import console, options
from fuzzymoo.cli.options import listed_items

if TYPE_CHECKING:
    from fuzzymoo.studies.cases import Case
    from fuzzymoo.studies.study import Study

_USUAL_BUDGET = 10_000
_USUAL_METHOD = "fcm"

_FOR_OPTIMIZERS = "Comparing optimizers"
_FOR_METHODS = "Comparing methods"
_FOR_TABLES = "Tables and files"
_FOR_RUNS = "Running"


def _option(panel: str, text: str, *names: str, **settings: Any) -> OptionInfo:
    return typer.Option(*names, help=text, rich_help_panel=panel, **settings)


def _count(text: str) -> int | str:
    return options.parse_count(text, "auto", "truth")


Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="INPUT...",
        help="Images, their folders, tables, or a pymoo Problem's module:Class.",
        show_default=False,
    ),
]
Clusters = Annotated[
    Any,
    typer.Option(
        "--clusters",
        "-c",
        parser=_count,
        metavar="N|auto|truth",
        help="How many clusters. With --methods, truth gives each input its true number.",
    ),
]
Truth = Annotated[
    str | None,
    typer.Option(help="True labels: a file or a folder for images, a column for tables."),
]
Optimizers = Annotated[
    list[str] | None,
    _option(
        _FOR_OPTIMIZERS,
        "Any of those listed below, or your own as module:name. Parameters follow a colon, a plus "
        "chains optimizers, and bars sweep: ga:pop_size=50+alternating, 'ga:pop_size=20|50'.",
        metavar="A,B,...",
        show_default="a few that suit the inputs",
    ),
]
Suite = Annotated[bool, _option(_FOR_OPTIMIZERS, "Add the suite of problems.", "--suite")]
FrontSuite = Annotated[
    bool, _option(_FOR_OPTIMIZERS, "Add the suite of two-objective problems.", "--front-suite")
]
Budget = Annotated[
    int | None,
    _option(
        _FOR_OPTIMIZERS, "Passes over the data in a run.", min=1, show_default=f"{_USUAL_BUDGET:,}"
    ),
]
Start = Annotated[
    str | None,
    _option(
        _FOR_OPTIMIZERS,
        "One start for every optimizer that is not given its own.",
        metavar="random|k-means++",
        show_default="each one's usual start",
    ),
]
Sort = Annotated[
    bool, _option(_FOR_OPTIMIZERS, "Keep the centres of every optimizer's proposals in order.")
]
Method = Annotated[
    str | None,
    _option(_FOR_OPTIMIZERS, "The method whose objective is searched.", show_default=_USUAL_METHOD),
]
Objective = Annotated[
    str | None,
    _option(
        _FOR_OPTIMIZERS,
        "A validity index, such as xie-beni, whose variables include the count unless --clusters "
        "fixes it. Or your own objective, given each input as X and n_clusters.",
        metavar="INDEX|module:Class",
    ),
]
Methods = Annotated[
    list[str] | None,
    _option(
        _FOR_METHODS,
        "Compare these methods, not optimizers: fcm,skifcm:window=3,auto.",
        metavar="A,B,...",
    ),
]
Noises = Annotated[
    list[str] | None,
    _option(
        _FOR_METHODS,
        "Any of none, gaussian:VARIANCE, salt-and-pepper:AMOUNT, mixed:VARIANCE:AMOUNT, "
        "speckle:VARIANCE and rician:VARIANCE. The levels are 0.01 and 0.1 unless given.",
        "--noise",
        metavar="A,B,...",
    ),
]
Score = Annotated[
    str | None,
    _option(
        _FOR_METHODS,
        "The score to rank by: accuracy, ari, nmi, dice, iou, pri, vi, covering, psnr or ssim.",
        show_default="accuracy, or pri against several people",
    ),
]
Output = Annotated[
    Path, _option(_FOR_TABLES, "The folder for the report and the runs.", "--output", "-o")
]
Control = Annotated[
    str | None,
    _option(
        _FOR_TABLES,
        "The optimizer or method that the rest are tested against.",
        show_default="the first",
    ),
]
Statistic = Annotated[str, _option(_FOR_TABLES, "What the tables show.", metavar="mean|median")]
Join = Annotated[
    list[Path] | None,
    _option(
        _FOR_TABLES,
        "Add results from elsewhere, with the columns problem, optimizer and best.",
        metavar="CSV",
        exists=True,
        dir_okay=False,
    ),
]
Ioh = Annotated[bool, _option(_FOR_TABLES, "Also write the runs for IOHanalyzer.", "--ioh")]
Seeds = Annotated[int, _option(_FOR_RUNS, "Runs of each optimizer or method on each input.", min=1)]
FirstSeed = Annotated[int, _option(_FOR_RUNS, "The first seed.", min=0)]
Fresh = Annotated[bool, _option(_FOR_RUNS, "Repeat the runs that are stored already.", "--fresh")]
Workers = Annotated[
    int | None,
    _option(
        _FOR_RUNS, "Runs at once.", "--workers", "--jobs", "-j", min=1, show_default="all cores"
    ),
]
Scheduler = Annotated[
    str | None, _option(_FOR_RUNS, "Run on this Dask cluster instead.", metavar="ADDRESS")
]


def compare(
    inputs: Inputs = None,
    clusters: Clusters = "auto",
    truth: Truth = None,
    optimizers: Optimizers = None,
    suite: Suite = False,
    front_suite: FrontSuite = False,
    budget: Budget = None,
    start: Start = None,
    sort: Sort = False,
    method: Method = None,
    objective: Objective = None,
    methods: Methods = None,
    noises: Noises = None,
    score: Score = None,
    output: Output = Path("fuzzymoo-study"),
    control: Control = None,
    statistic: Statistic = "mean",
    join: Join = None,
    ioh: Ioh = False,
    seeds: Seeds = 10,
    seed: FirstSeed = 0,
    fresh: Fresh = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Compare optimizers or methods, and write a report. Run it again to resume or extend."""
    inputs = inputs or []
    objectives = {"method": method, "objective": objective}
    if methods:
        suites = {"suite": suite, "front-suite": front_suite}
        others = {"optimizers": optimizers, "budget": budget, "start": start, "sort": sort}
        _refuse(objectives | suites | others | {"ioh": ioh}, "compares optimizers, not --methods")
    else:
        _refuse(
            {"noise": noises, "score": score, "clusters truth": clusters == "truth"},
            "needs --methods",
        )
    if not inputs:
        if not (suite or front_suite):
            raise ValueError("give an image, a table or a problem to compare on, or --suite")
        _refuse(objectives | {"truth": truth, "clusters": clusters != "auto"}, "needs an input")
    if output.exists() and not output.is_dir():
        raise ValueError(f"{output} is a file: the output must be a folder")

    with console.showing_progress():
        from fuzzymoo.common.ownership import Ownership
        from fuzzymoo.common.progress import report
        from fuzzymoo.studies.inputs import Reader, files_read
        from fuzzymoo.studies.reporting.folder import PAGE, USUAL_FILES, looks_ours, remove_outdated

        ownership = Ownership([*files_read(inputs, truth), *(join or ())], force, looks_ours)
        ownership.check(output / name for name in USUAL_FILES)
        running: dict[str, Any] = {
            "seeds": range(seed, seed + seeds),
            "store": output / "store",
            "fresh": fresh,
            "workers": workers,
            "scheduler": scheduler,
        }
        _check_table(None if join else control, listed_items(methods or optimizers), statistic)
        if methods:
            from fuzzymoo.studies.method_comparison import compare_methods

            arguments = inputs, listed_items(methods), truth, listed_items(noises)
            study = compare_methods(*arguments, n_clusters=clusters, score=score, **running)
        else:
            from fuzzymoo.studies import comparison
            from fuzzymoo.studies.inputs import usual_optimizers

            found = Reader(clusters, method or _USUAL_METHOD, objective, truth).read(inputs)
            for each in found:
                if each.note:
                    console.note(f"{each.name}: {each.note}")
            cases = _with_suites({each.name: each.case for each in found}, suite, front_suite)
            names = listed_items(optimizers) or usual_optimizers(list(cases.values()))
            running |= {"budget": budget or _USUAL_BUDGET, "start": start, "sort": sort}
            study = comparison.compare(cases, names, **running)
        for path in join or ():
            study = study.join(path)
        report("Writing the report")
        with ownership.writing(output) as waiting:
            study.save(waiting, control and control.strip(), statistic)
            if ioh:
                study.export_ioh(waiting / "ioh")
            written = {path.relative_to(waiting) for path in waiting.rglob("*")}
        remove_outdated(output, written)
    _show(study, output / PAGE, json)


def _refuse(given: Mapping[str, object], why: str) -> None:
    if names := [name for name, value in given.items() if value]:
        raise ValueError(f"--{names[0]} {why}")


def _check_table(control: str | None, names: Sequence[str], statistic: str) -> None:
    """Before the runs, which may take hours."""
    from fuzzymoo.clustering.specs import unknown_name
    from fuzzymoo.studies.analysis.paper_table import STATISTICS
    from fuzzymoo.studies.labelling import labelled, with_sweeps

    if statistic not in STATISTICS:
        raise unknown_name("statistic", statistic, STATISTICS)
    if control and names:
        labels = with_sweeps(labelled("optimizer", names, str))
        if control.strip() not in labels:
            raise unknown_name("control", control, labels)


def _with_suites(cases: dict[str, "Case"], suite: bool, front_suite: bool) -> dict[str, "Case"]:
    from fuzzymoo import studies
    from fuzzymoo.studies.labelling import distinct

    pairs = list(cases.items())
    for n_obj, is_wanted in (1, suite), (2, front_suite):
        if is_wanted:
            pairs += studies.suite(n_obj).items()
    return distinct(pairs)


def _show(study: "Study", page: Path, as_json: bool) -> None:
    if study.runs.error.notna().all():
        raise ValueError(f"every run failed, the first with {study.runs.error[0]}")
    if study.reused:
        console.note(f"Reused {study.reused:,} of {len(study.runs):,} runs; --fresh repeats them.")
    if as_json:
        for problem in study.problems:
            rows = study.summary(problem).drop(columns="problem").to_dict("records")
            console.print_json({"problem": problem, "report": str(page), f"{study.role}s": rows})
        return
    for sentence in study.findings():
        console.out.print(console.one_line(sentence))
    console.note(f"Wrote {page}, with tables and figures beside it.")
