"""Tables as CSV and LaTeX, and runs in IOHanalyzer's format. A user's text stays text in each."""

from pathlib import Path

import pandas as pd

from fuzzymoo.common.atomic import StrPath, atomic_path
from fuzzymoo.studies.export.cells import Sheet, sheet_of
from fuzzymoo.studies.export.latex import as_latex
from fuzzymoo.tables.io.csv_writing import write_csv


def write_results_table(frame: pd.DataFrame, path: StrPath) -> None:
    """A .tex file, rounded for reading, or a .csv file with every digit."""
    if Path(path).suffix == ".tex":
        write_latex(sheet_of(frame), path)
    else:
        write_csv(frame, path)


def write_latex(sheet: Sheet, path: StrPath) -> None:
    """A table that fits an article's page."""
    with atomic_path(path) as temporary:
        temporary.write_text(as_latex(sheet), encoding="utf-8", newline="")
