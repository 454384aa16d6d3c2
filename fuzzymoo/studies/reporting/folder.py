"""The folder that a study writes for a paper, and how to know its files again."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from fuzzymoo.common.atomic import record_of, refuse_overwriting
from fuzzymoo.common.ownership import Ownership
from fuzzymoo.studies.analysis.paper_table import PaperTable
from fuzzymoo.studies.analysis.results import Results
from fuzzymoo.studies.export import write_latex, write_results_table
from fuzzymoo.studies.export.latex import SIGNATURE
from fuzzymoo.studies.reporting.ioh import SUITE
from fuzzymoo.studies.reporting.report import summary_sheet, write_report

PAGE = "report.html"
USUAL_FILES = [PAGE, "runs.csv", "curves.csv"] + [
    f"{name}.{kind}"
    for name in ("summary", "pairwise", "ranks", "table-best")
    for kind in ("csv", "tex")
]

_WHO = "(optimizer|method)"
_TABULAR = r"\\begin\{tabular\}\{[lr]+\}\s+\\toprule\s+"
# How each file begins, as this release and 0.1.0 write it.
_OPENINGS = {
    r"report\.html": r"<!doctype html>.{,400}<title>(Optimizer|Method) comparison</title>",
    r"runs\.csv": rf"problem,{_WHO},seed,best,\S*\bseconds,\S*\berror\b",
    r"curves\.csv": r"problem,optimizer,seed,evaluations,best\n",
    r"summary\.csv": rf"problem,{_WHO},median,q1,q3,min,max,",
    r"pairwise\.csv": r"problem,a,b,difference,relative_difference,a12,p,p_holm,better\n",
    r"ranks\.csv": rf"{_WHO},mean_rank\n",
    r"table-\w+\.csv": rf"problem,{_WHO},runs,failed,mean,std,median,iqr,is_best,",
    r".+\.tex": re.escape(SIGNATURE),
    r"summary\.tex": rf"{_TABULAR}Problem & Optimizer & Median & Q1 & Q3 & Success & To target",
    r"pairwise\.tex": rf"{_TABULAR}Problem & A & B & Median A \$-\$ B & Relative & A12",
    r"ranks\.tex": rf"{_TABULAR}Optimizer & Mean rank \\\\",
    r"IOHprofiler_f\d+_.*\.json": rf'.{{,60}}"suite": "{SUITE}"',
    r"IOHprofiler_f\d+_DIM\d+\.dat": r"evaluations raw_y\n",
}
_FIGURE = re.compile(
    r"(\d+-(.*-)?)?(ranks|convergence|boxes|run-times|fronts|segmentations(-\d+)?|sweep-\d+)"
    r"\.(svg|pdf)"
)
_OPENING_BYTES = 600


def write_folder(study: Results, folder: Path, tables: dict[str, PaperTable]) -> Path:
    """Write every table and figure, and the page, whose path is returned."""
    names = [*USUAL_FILES, *(f"table-{score}.csv" for score in tables)]
    refuse_overwriting([folder / name for name in names], study.inputs)
    ranking = study.ranking()
    ranks = (ranking.ranks if ranking else {}).items()
    frames = {
        "pairwise": study.pairwise(),
        "ranks": pd.DataFrame(list(ranks), columns=[study.role, "mean_rank"]),
    }
    for name, frame in frames.items():
        write_results_table(frame, folder / f"{name}.csv")
        write_results_table(frame, folder / f"{name}.tex")
    write_results_table(study.runs, folder / "runs.csv")
    if study.role == "optimizer":
        write_results_table(study.curves(), folder / "curves.csv")
    write_results_table(study.summary(), folder / "summary.csv")
    write_latex(summary_sheet(study, study.summary()), folder / "summary.tex")
    for score, table in tables.items():
        write_results_table(table.numbers, folder / f"table-{score}.csv")
        write_latex(table.sheet(), folder / f"table-{score}.tex")
    return write_report(study, folder / PAGE, tables, folder / "figures")


def remove_outdated(folder: Path, current: Collection[Path]) -> None:
    """Delete an earlier study's tables, figures and exports, which would pass for this one's.

    `current` holds this one's files, relative to `folder`. Edited files and copies stay.
    """
    patterns = ["table-*", "figures/*", *(["ioh/**/*"] if Path("ioh") in current else [])]
    found = (path for pattern in patterns for path in folder.glob(pattern))
    others = (path for path in found if path.relative_to(folder) not in current)
    for path in [path for path in others if Ownership().is_free([path], source="")]:
        path.unlink()
        record_of(path).unlink()


def looks_ours(path: Path) -> bool:
    """Whether a study wrote this file, for those with no record: 0.1.0 and `save` leave none."""
    if path.parent.name == "figures" and _FIGURE.fullmatch(path.name):
        page = path.parent.parent / PAGE
        return page.is_file() and looks_ours(page) and b"Matplotlib" in path.read_bytes()
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES).decode(errors="replace").replace("\r\n", "\n")
    return any(
        re.fullmatch(name, path.name) and re.match(start, opening, re.DOTALL)
        for name, start in _OPENINGS.items()
    )
