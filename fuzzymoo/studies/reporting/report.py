"""A study as one HTML page."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup

from fuzzymoo.common.atomic import atomic_path
from fuzzymoo.common.wording import counted, number, p_value, printable
from fuzzymoo.studies.analysis.findings import CAUTION, findings
from fuzzymoo.studies.analysis.paper_table import PaperTable
from fuzzymoo.studies.analysis.results import Results
from fuzzymoo.studies.analysis.statistics import ALPHA
from fuzzymoo.studies.export.cells import Sheet, file_stem, sheet_of
from fuzzymoo.studies.reporting import figures, heat_maps, segmentations
from fuzzymoo.studies.reporting.plot import Placed, Plot, draw_all
from fuzzymoo.studies.scores import LOWER, SCORES

_MOST_SWEPT_PAIRS = 15  # Past these, a sweep's heat map stands in for its table of pairs.


class Section(NamedTuple):
    """The page's part on one problem."""

    name: str
    description: str
    summary: Sheet
    figures: list[Placed]
    pairs: Sheet | None


def paper_tables(study: Results, control: str | None, statistic: str) -> dict[str, PaperTable]:
    """A table for each score. A method's main score has one, not two."""
    measures = {facts.measure for facts in study.design.problems.values()}
    scores = [score for score in study.scores if {score} != measures]
    return {score: PaperTable(study, control, score, statistic) for score in scores}


def summary_sheet(study: Results, summary: pd.DataFrame) -> Sheet:
    """Rows of `study.summary()`, without the columns that say nothing or that others repeat."""
    digits = {name: study.outcomes[name].sample().digits() for name in summary.problem.unique()}
    swept = list(dict.fromkeys(key for columns in study.swept.values() for key in columns))
    keys = ["problem"] * (len(digits) > 1) + [study.role, *swept]
    measures = ["median", "q1", "q3", "success_rate", "to_target", "evaluations", "seconds"]
    extras = ["clusters"] if study.role == "method" else ["accuracy", "igd_plus"]
    measures += [name for name in extras if name in summary and summary[name].count()]
    measures += ["failed"] if summary.failed.any() else []
    shown = summary[[name for name in keys + measures if name in summary]].copy()
    # A sweep's settings have their columns, so its members go by their family's name.
    names = shown[study.role]
    for key in swept:
        shown[key] = [str(study.swept.get(name, {}).get(key, "")) for name in names]
    families = {name: sweep.family for sweep in study.sweeps for name in sweep.members}
    shown[study.role] = [families.get(name, name) if "=" in name else name for name in names]
    return sheet_of(shown, summary.problem.map(digits).tolist())


def write_report(
    study: Results, path: Path, tables: dict[str, PaperTable], folder: Path | None = None
) -> Path:
    """Write the page, and keep its figures in `folder` as SVG and PDF if that is given."""
    with tempfile.TemporaryDirectory() as scratch:
        page = _Page(study, folder or Path(scratch))
        content = page.content(tables)
        draw_all(page.figures, with_pdf=folder is not None)
        text = _template().render(content)
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
    return path


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fuzzymoo.studies", "reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
    )
    environment.filters["p_value"] = p_value
    return environment.get_template("report.html.jinja")


class _Page:
    def __init__(self, study: Results, folder: Path) -> None:
        self.study = study
        self.folder = folder
        self.figures: list[Placed] = []

    def content(self, tables: dict[str, PaperTable]) -> dict[str, object]:
        study = self.study
        finding, *rest = findings(study)
        counts = {study.role: study.optimizers, "problem": study.problems, "seed": study.seeds}
        sizes = [counted(len(items), noun) for noun, items in counts.items()]  # type: ignore[arg-type]
        return {
            "role": study.role,
            "size": ", ".join(sizes + [counted(study.budget, "evaluation")] * bool(study.budget)),
            "finding": finding,
            "cautions": [text for text in rest if text.startswith(CAUTION)],
            "points": [text for text in rest if not text.startswith(CAUTION)],
            "control": tables["best"].control,
            "tables": self._tables(tables),
            "grids": self._placed(segmentations.method_grids(study)),
            "ranking": study.ranking(),
            "rank_plots": self._placed(self._rank_plots()),
            "problems": list(self._sections()),
            "alpha": ALPHA,
            "failures": self._failures(),
            "settings": self._settings(),
        }

    def _tables(self, tables: dict[str, PaperTable]) -> dict[str, Sheet]:
        """None for one entrant, or for a sweep that is too wide to read as columns."""
        if len(self.study.optimizers) == 1 or self._is_wide_sweep():
            return {}
        measures = dict.fromkeys(each.measure for each in self.study.outcomes.values())
        titles = {name: SCORES[name].title for name in tables if name != "best"}
        titles["best"] = " or ".join(measures)
        return {titles[k][0].upper() + titles[k][1:]: table.sheet() for k, table in tables.items()}

    def _is_wide_sweep(self) -> bool:
        sizes = [len(sweep.members) for sweep in self.study.sweeps]
        return any(size * (size - 1) / 2 > _MOST_SWEPT_PAIRS for size in sizes)

    def _rank_plots(self) -> Iterator[Plot]:
        if ranking := self.study.ranking():
            for position, sweep in enumerate(self.study.sweeps, start=1):
                if ranking.over != "seeds":
                    yield heat_maps.overall_heat_map(sweep, ranking.ranks, f"sweep-{position}")
            yield figures.ranking_plot(ranking, self.study.role)

    def _sections(self) -> Iterator[Section]:
        study = self.study
        pairs = {} if self._is_wide_sweep() else dict(list(study.pairwise().groupby("problem")))
        for position, (problem, outcomes) in enumerate(study.outcomes.items(), start=1):
            direction = "lower" if outcomes.sign == LOWER else "higher"
            note = f"Medians and quartiles of the {outcomes.measure}; {direction} is better."
            if study.role == "optimizer" and outcomes.finished:
                target = number(outcomes.target, max(6, outcomes.sample().digits()))
                note += (
                    f" Success is ending at the target, {target}. Counts, times and scores are "
                    "medians. To target counts the evaluations of the successful runs. Values "
                    f"within {outcomes.resolution:.1g} of each other are a tie."
                )
            yield Section(
                problem,
                outcomes.facts.description,
                replace(summary_sheet(study, study.summary(problem)), note=note),
                self._placed(
                    self._problem_plots(problem), file_stem(f"{position} {problem}") + "-"
                ),
                sheet_of(pairs[problem].drop(columns="problem")) if problem in pairs else None,
            )

    def _problem_plots(self, problem: str) -> Iterator[Plot | None]:
        outcomes = self.study.outcomes[problem]
        for position, sweep in enumerate(self.study.sweeps, start=1):
            yield heat_maps.problem_heat_map(sweep, outcomes.sample(), f"sweep-{position}")
        if self.study.role == "optimizer":
            yield from figures.problem_plots(outcomes)
            yield segmentations.optimizers_plot(self.study, problem)

    def _placed(self, plots: Iterable[Plot | None], prefix: str = "") -> list[Placed]:
        placed = [Placed(plot, self.folder / f"{prefix}{plot.name}.svg") for plot in plots if plot]
        self.figures += placed
        return placed

    def _failures(self) -> Sheet | None:
        failed = self.study.runs.dropna(subset="error")
        seeds = failed.groupby(["problem", self.study.role, "error"], sort=False).seed.agg(_seeds)
        return sheet_of(seeds.rename("seeds").reset_index()) if len(failed) else None

    def _settings(self) -> Sheet:
        study = self.study
        design = self.study.design
        budgets = sorted({facts.budget for facts in design.problems.values()} - {0})
        rows = [("Budget", f"{counted(budget, 'evaluation')} a run") for budget in budgets]
        rows.append(("Seeds", _seeds(study.seeds)))
        rows.append(("Software", ", ".join(" ".join(each) for each in design.software.items())))
        rows += [(name, facts.settings) for name, facts in design.problems.items()]
        for name, facts in design.entrants.items():
            runs = [
                run for each in study.outcomes.values() for run in each.runs.get(name, {}).values()
            ]
            helps = dict.fromkeys(
                f"start={run.start}, sort={run.sort}" for run in runs if run.start
            )
            rows.append((name, "; ".join(filter(None, [facts.settings, *helps]))))
        return sheet_of(pd.DataFrame([row for row in rows if row[1]], columns=["what", "setting"]))


def _seeds(given: Iterable[int]) -> str:
    seeds = list(given)
    is_range = len(seeds) > 3 and seeds == list(range(seeds[0], seeds[0] + len(seeds)))
    return f"{seeds[0]} to {seeds[-1]}" if is_range else ", ".join(map(str, seeds))
