"""The results of a comparison."""

from pathlib import Path

import pandas as pd

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.studies.analysis.findings import findings
from fuzzymoo.studies.analysis.joining import joined
from fuzzymoo.studies.analysis.paper_table import PaperTable
from fuzzymoo.studies.analysis.results import Results


class Study(Results):
    """Every run of a comparison, with its statistics and its report.

    `compare`, `compare_methods` and `load_study` return one. `study[problem, optimizer, seed]` is
    one `Run`. In a study of methods, the methods take the optimizers' place everywhere.

    Attributes
    ----------
    problems, optimizers : list of str
        Their labels.
    seeds : list of int
    budget : int
        Evaluations for each run; 0 in a study of methods.
    reused : int
        How many runs came from the store.
    outcomes : dict
        For each problem, what `draw_convergence` and `draw_mean_convergence` take.

    Examples
    --------
    >>> import fuzzymoo as fm
    >>> problem = fm.objectives.FCMEnergy([[0], [1], [8], [9]], 2)
    >>> study = fm.compare({"line": problem}, ["alternating", "random"], seeds=5, budget=20)
    >>> study.pairwise().better.tolist()
    ['alternating']
    >>> study.table(control="alternating").loc["+/=/-", "random"]
    '0/0/1'
    """

    def table(
        self, control: str | None = None, score: str = "best", statistic: str = "mean"
    ) -> pd.DataFrame:
        """The table of a paper: a row for each problem, and each rival tested against a control.

        Parameters
        ----------
        control : str, optional
            An optimizer's label; by default the first. Its column is the last.
        score : str
            "best", "seconds", "evaluations", or another of `scores`, such as "ari" or "psnr".
        statistic : "mean" or "median"
            The standard deviation, or the interquartile range, follows it in brackets.

        Returns
        -------
        DataFrame of str
            The best of each row is in Markdown's bold. A rival's cell ends in + if it is
            significantly better than the control, in - if it is worse, and otherwise in =. The last
            row counts those. `save` writes it as LaTeX, and its unrounded numbers as CSV.
        """
        return PaperTable(self, control, score, statistic).sheet().frame()

    def findings(self) -> list[str]:
        """What the study shows, in plain sentences.

        Returns
        -------
        list of str
            The first is the main finding. It says where the optimizers differed in their start or
            sorting, and where data was scaled. Any cautions come next.
        """
        return findings(self)

    def join(self, results: StrPath | pd.DataFrame) -> "Study":
        """This study, with results that were obtained elsewhere.

        Parameters
        ----------
        results : CSV file or DataFrame
            A row for each run, with the columns `problem`, `optimizer` (or `method`) and `best`,
            and optionally `seed`, `evaluations`, `seconds`, `error` and any score. Rows that share
            a seed are the run's curve, by `evaluations`. For a front, they are its points, in the
            columns `f1`, `f2` and so on.

        Returns
        -------
        Study
            A new one. The store is not changed.
        """
        read = [] if isinstance(results, pd.DataFrame) else [Path(results).resolve()]
        return Study(*joined(self, results), self.cases, self.reused, [*self.inputs, *read])

    def report(self, path: StrPath, control: str | None = None, statistic: str = "mean") -> Path:
        """Write one HTML file that needs nothing else.

        Parameters
        ----------
        path : path
            It ends in .html.
        control, statistic
            As in `table`.

        Returns
        -------
        Path
        """
        from fuzzymoo.studies.reporting.report import paper_tables, write_report

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"a report is an .html file, not {path}; save() writes a folder")
        return write_report(self, Path(path), paper_tables(self, control, statistic))

    def save(self, folder: StrPath, control: str | None = None, statistic: str = "mean") -> Path:
        """Write report.html, the tables as CSV and LaTeX, and the figures as PDF and SVG.

        Parameters
        ----------
        folder : path
            Files of the same names are replaced, unless the study was read from them.
        control, statistic
            As in `table`, which is written for each score, as table-best.tex and so on.

        Returns
        -------
        Path
            The report's.
        """
        from fuzzymoo.studies.reporting.folder import write_folder
        from fuzzymoo.studies.reporting.report import paper_tables

        return write_folder(self, Path(folder), paper_tables(self, control, statistic))

    def export_ioh(self, folder: StrPath) -> Path:
        """Write every run's curve in IOHprofiler's format, for IOHanalyzer or iohinspector.

        Parameters
        ----------
        folder : path
            It gets a subfolder for each optimizer. A front's curve is its hypervolume.

        Returns
        -------
        Path
        """
        from fuzzymoo.studies.reporting.ioh import write_ioh

        if self.role == "method":
            raise ValueError("a study of methods has no curves to export")
        write_ioh(self.outcomes, self.optimizers, Path(folder))
        return Path(folder)
