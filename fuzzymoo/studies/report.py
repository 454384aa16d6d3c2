"""A study as one HTML page, and as the files that a paper needs."""

import base64
import html
import re
import tempfile
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd

from fuzzymoo.common.atomic import atomic_path
from fuzzymoo.common.wording import counted, number, p_value, printable
from fuzzymoo.optimizers.chain import Chain
from fuzzymoo.plotting.figures import drawing
from fuzzymoo.studies.execution.store import versions
from fuzzymoo.studies.export import as_html, write_results_table
from fuzzymoo.studies.outcomes import TIE
from fuzzymoo.studies.plots import Plot, problem_plots, ranking_plot
from fuzzymoo.studies.statistics import ALPHA
from fuzzymoo.studies.study import Study

TABLE_FILES = ["runs.csv", "curves.csv"] + [
    f"{name}.{kind}" for name in ("summary", "pairwise", "ranks") for kind in ("csv", "tex")
]

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_FOR_PRINT: Any = {"pdf.fonttype": 42, "svg.hashsalt": "fuzzymoo"}
_MOST_PAIRS_SHOWN = 15
_UNSAID = {
    *("verbose", "save_history", "return_least_infeasible", "advance_after_initial_infill"),
    *("elementwise", "requires_kwargs", "strict"),
}

_PAIRS_NOTE = (
    "Two-sided Mann-Whitney tests, with Holm's correction over this problem's pairs. A12 is the "
    "chance that a run of A beats a run of B, and 0.5 is a tie. Relative is the difference over "
    f"the larger median. Better names the winner where the corrected p is below {ALPHA}; "
    "otherwise it is a tie if the medians are equal, and unclear if not."
)
_METHOD_NOTE = (
    "An evaluation is one solution's pass over the data, whether it scores the solution or takes "
    "an alternating step. Every run is cut at exactly the budget, unless it converges first. "
    f"Values that agree to one part in {1 / TIE:,.0f} are a tie."
)


def write_report(study: Study, path: Path) -> Path:
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"a report is an .html file, not {path}; save() writes a folder")
    with tempfile.TemporaryDirectory() as figures:
        return _Page(study, Path(figures), with_pdf=False).write(path)


def write_everything(study: Study, folder: Path) -> Path:
    ranking = study.ranking()
    ranks = ranking.ranks if ranking else {}
    tables = {
        "runs": study.runs,
        "curves": study.curves(),
        "summary": study.summary(),
        "pairwise": study.pairwise(),
        "ranks": pd.DataFrame({"optimizer": list(ranks), "mean_rank": list(ranks.values())}),
    }
    for name in TABLE_FILES:
        table = tables[Path(name).stem]
        write_results_table(_for_reading(table) if name.endswith(".tex") else table, folder / name)
    return _Page(study, folder / "figures", with_pdf=True).write(folder / "report.html")


def _for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that say nothing, or that only the CSV has room for."""
    dull = [name for name in ("accuracy", "igd_plus") if name in table and table[name].isna().all()]
    dull += ["failed"] if "failed" in table and not table.failed.any() else []
    return table.drop(columns=[*dull, "min", "max"], errors="ignore")


def _tag(name: str, text: object, kind: str = "") -> str:
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{html.escape(printable(text))}</{name}>"


class _Page:
    def __init__(self, study: Study, figures: Path, with_pdf: bool) -> None:
        self.study, self.figures, self.with_pdf = study, figures, with_pdf

    def write(self, path: Path) -> Path:
        style = resources.files("fuzzymoo.studies").joinpath("report.css").read_text()
        head = [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>Optimizer comparison</title>\n<style>\n{style}</style>\n</head>\n<body>",
        ]
        body = [*self._lead(), *self._ranks(), *self._problems(), *self._failures()]
        with atomic_path(path) as temporary:
            page = "\n".join([*head, *body, *self._settings(), "</body>\n</html>\n"])
            temporary.write_text(page, encoding="utf-8")
        return path

    def _figure(self, plot: Plot, prefix: str = "") -> str:
        """Draw a plot into the folder of figures, and return it as part of the page."""
        path = self.figures / f"{prefix}{plot.name}.svg"
        with (
            matplotlib.rc_context(_FOR_PRINT),
            drawing(path, plot.size, layout="constrained") as figure,
        ):
            plot.draw(figure)
            if self.with_pdf:
                with atomic_path(path.with_suffix(".pdf")) as temporary:
                    figure.savefig(temporary, format="pdf")
                figure.set_layout_engine("none")  # It is laid out now, and that is the slow part.
        source = f"data:image/svg+xml;base64,{base64.b64encode(path.read_bytes()).decode()}"
        caption = _tag("figcaption", plot.caption)
        return f'<figure><img alt="{plot.name}" src="{source}">{caption}</figure>'

    def _lead(self) -> Iterator[str]:
        study = self.study
        counts: Any = {
            "optimizer": study.optimizers,
            "problem": study.problems,
            "seed": study.seeds,
        }
        size = ", ".join(counted(len(items), noun) for noun, items in counts.items())
        first, *rest = study.findings()
        yield _tag("h1", f"Optimizer comparison: {size}, {counted(study.budget, 'evaluation')}")
        yield _tag("p", first, "finding")
        yield from (_tag("p", text, "caution") for text in rest if text.startswith("Caution: "))
        points = [_tag("li", text) for text in rest if not text.startswith("Caution: ")]
        yield f"<ul>{''.join(points)}</ul>"

    def _ranks(self) -> Iterator[str]:
        if ranking := self.study.ranking():
            yield _tag("h2", "Ranks")
            yield self._figure(ranking_plot(ranking))
            yield _tag(
                "p",
                f"Friedman's test over the {ranking.over}: \N{GREEK SMALL LETTER CHI}² "
                f"{ranking.statistic:.3g}, p {p_value(ranking.p)}, with Kendall's W "
                f"{ranking.kendall_w:.2f} (0 is no agreement between the {ranking.over}, 1 full). "
                "Ranks show order only: the tables give each difference's size.",
                "note",
            )

    def _problems(self) -> Iterator[str]:
        study, pairs = self.study, self.study.pairwise()
        for position, (problem, outcomes) in enumerate(study.outcomes.items(), start=1):
            direction = "lower" if outcomes.sign == 1 else "higher"
            yield _tag("h2", problem)
            yield as_html(_for_reading(study.summary(problem)).drop(columns="problem"))
            yield _tag(
                "p",
                f"Medians and quartiles of the final {outcomes.measure}; {direction} is better. "
                f"Success is ending at the target, {number(outcomes.target)}. Counts, times and "
                "scores are medians. To target counts the evaluations of the successful runs.",
                "note",
            )
            stem = re.sub(r"[^A-Za-z0-9]+", "-", f"{position} {problem}"[:40]).strip("-")
            yield from (self._figure(plot, f"{stem}-") for plot in problem_plots(study, problem))
            if len(own := pairs[pairs.problem == problem].drop(columns="problem")):
                yield f"<details{' open' * (len(own) <= _MOST_PAIRS_SHOWN)}>"
                yield _tag("summary", "Each pair of optimizers")
                yield f"{as_html(own)}{_tag('p', _PAIRS_NOTE, 'note')}</details>"

    def _failures(self) -> Iterator[str]:
        failed = self.study.runs.dropna(subset="error")
        if len(failed):
            seeds = failed.groupby(["problem", "optimizer", "error"], sort=False).seed.agg(_seeds)
            yield _tag("h2", "Failed runs")
            yield as_html(seeds.rename("seeds").reset_index())

    def _settings(self) -> Iterator[str]:
        study = self.study
        rows = [
            ("Budget", f"{counted(study.budget, 'evaluation')} a run"),
            ("Seeds", _seeds(study.seeds)),
            ("Software", ", ".join(" ".join(each) for each in versions().items())),
        ]
        for name, case in study.plan.cases.items():
            parts = [case.problem, *([case.method] if hasattr(case, "method") else [])]
            rows.append((name, "; ".join(map(_described, parts))))
        rows += [(name, _described(each)) for name, each in study.plan.optimizers.items()]
        yield _tag("h2", "Settings")
        yield _tag("p", _METHOD_NOTE, "note")
        yield as_html(pd.DataFrame(rows, columns=["what", "setting"]))


def _seeds(seeds: Any) -> str:
    seeds = list(seeds)
    is_range = len(seeds) > 3 and seeds == list(range(seeds[0], seeds[0] + len(seeds)))
    return f"{seeds[0]} to {seeds[-1]}" if is_range else ", ".join(map(str, seeds))


def _described(thing: Any) -> str:
    """An object's class, and those of its attributes that are plain settings."""
    if isinstance(thing, Chain):
        return ", then ".join(map(_described, thing.stages))
    settings = {
        name: value
        for name, value in vars(thing).items()
        if isinstance(value, int | float | str) and not name.startswith(("_", "is_"))
    }
    if steps := getattr(getattr(thing, "evaluator", None), "steps", None):
        settings["steps"] = steps
    shown = (f"{name}={value!r:.60}" for name, value in settings.items() if name not in _UNSAID)
    return f"{type(thing).__name__}({', '.join(shown)})"
