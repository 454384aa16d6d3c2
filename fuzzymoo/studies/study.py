"""The results of a comparison."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.studies.execution.runs import Plan, Run, Task
from fuzzymoo.studies.outcomes import FrontOutcomes, Outcomes

if TYPE_CHECKING:
    import pandas as pd

    from fuzzymoo.studies.statistics import Ranking

_PAIR_COLUMNS = "problem a b difference relative_difference a12 p p_holm better"


class Study:
    """Every run of a comparison, with its statistics and its report.

    `study[problem, optimizer, seed]` is one `Run`, with its solution and its curve.
    """

    def __init__(self, plan: Plan, runs: Mapping[Task, Run], reused: int = 0) -> None:
        self.plan, self._runs, self.reused = plan, runs, reused
        self.problems, self.optimizers = list(plan.cases), list(plan.optimizers)
        self.seeds = list(dict.fromkeys(task.seed for task in runs))
        self.budget = plan.budget
        self.outcomes = {problem: self._outcomes(problem) for problem in self.problems}

    def _outcomes(self, problem: str) -> Outcomes:
        case = self.plan.cases[problem]
        runs = {
            optimizer: [self[problem, optimizer, seed] for seed in self.seeds]
            for optimizer in self.optimizers
        }
        return (Outcomes if case.problem.n_obj == 1 else FrontOutcomes)(case, runs, self.budget)

    def __getitem__(self, key: tuple[str, str, int]) -> Run:
        return self._runs[Task(*key)]

    def __repr__(self) -> str:
        sizes = len(self.problems), len(self.optimizers), len(self.seeds)
        return "<Study of {} x {} x {} runs: problems, optimizers, seeds>".format(*sizes)

    @functools.cached_property
    def runs(self) -> "pd.DataFrame":
        """A row for each run. `best` is its final value, or its front's hypervolume."""
        import pandas as pd

        return pd.concat(map(self._run_table, self.problems), ignore_index=True)

    def _run_table(self, problem: str) -> "pd.DataFrame":
        outcomes = self.outcomes[problem]
        runs = [run for row in outcomes.runs.values() for run in row]
        columns = {
            "problem": problem,
            "optimizer": np.repeat(self.optimizers, len(self.seeds)),
            "seed": self.seeds * len(self.optimizers),
            "best": outcomes.values.ravel(),
            "evaluations": [run.evaluations for run in runs],
            "seconds": [run.seconds for run in runs],
            "to_target": outcomes.to_target.ravel(),
            "accuracy": outcomes.accuracies.ravel(),
            "error": [run.error for run in runs],
        }
        if isinstance(outcomes, FrontOutcomes):
            columns["hypervolume"] = columns["best"]
            columns["igd_plus"] = outcomes.each(outcomes.igd_plus).ravel()
        return _frame(columns)

    def curves(self, evaluations: Any = None) -> "pd.DataFrame":
        """Each run's best so far after these many evaluations; by default, at up to 100 counts."""
        import pandas as pd

        if evaluations is None:
            evaluations = np.unique(np.geomspace(1, self.budget, 100).round().astype(int))
        counts = np.atleast_1d(evaluations)
        tables = []
        for task, run in self._runs.items():
            best = np.nan if run.error else self.outcomes[task.problem].curve(run, counts)
            tables.append(_frame(task._asdict() | {"evaluations": counts, "best": best}))
        return pd.concat(tables, ignore_index=True)

    def labels(self, problem: str, optimizer: str, seed: int | None = None) -> np.ndarray | None:
        """The clusters that a run found; by default the median run's. Images are (z, y, x)."""
        outcomes = self.outcomes[problem]
        run = outcomes.typical_run(optimizer) if seed is None else self[problem, optimizer, seed]
        if run is None or run.error or not outcomes.case.can_label:
            return None
        return outcomes.case.labels(run.x)

    def summary(self, problem: str | None = None) -> "pd.DataFrame":
        """A row for each problem and optimizer: median and spread, success, cost and accuracy."""
        runs = self.runs if problem is None else self._run_table(problem)
        runs = runs.assign(success=runs.to_target.notna(), failed=runs.error.notna())
        runs[["evaluations", "seconds"]] = runs[["evaluations", "seconds"]].mask(runs.failed)
        groups = runs.groupby(["problem", "optimizer"], sort=False)
        columns = {
            "median": groups.best.median(),
            "q1": groups.best.quantile(0.25),
            "q3": groups.best.quantile(0.75),
            "min": groups.best.min(),
            "max": groups.best.max(),
            "success_rate": groups.success.mean(),
        }
        medians = ["to_target", "evaluations", "seconds", "accuracy", "igd_plus"]
        columns |= {name: groups[name].median() for name in medians if name in runs}
        return _frame(columns | {"failed": groups.failed.sum()}).reset_index()

    def pairwise(self) -> "pd.DataFrame":
        """Each pair of optimizers on each problem: the effect's size, and Holm's adjusted p."""
        from fuzzymoo.studies.statistics import pairwise

        rows = [
            {"problem": problem, **row}
            for problem, outcomes in self.outcomes.items()
            for row in pairwise(outcomes)
        ]
        return _frame(rows, columns=_PAIR_COLUMNS.split())

    def ranking(self) -> "Ranking | None":
        """Friedman ranks over the problems' medians, or over the seeds of a single problem."""
        from fuzzymoo.studies.statistics import friedman

        first, *others = self.outcomes.values()
        losses = np.array([o.median_losses for o in (first, *others)]) if others else first.losses.T
        if min(losses.shape) < 2:
            return None
        return friedman(losses, self.optimizers, "problems" if others else "seeds")

    def findings(self) -> list[str]:
        """What the study shows, in plain sentences. The first is the main finding."""
        from fuzzymoo.studies.findings import findings

        return findings(self)

    def report(self, path: StrPath) -> Path:
        """Write one HTML file that needs nothing else."""
        from fuzzymoo.studies.report import write_report

        return write_report(self, Path(path))

    def save(self, folder: StrPath) -> Path:
        """Write report.html, the tables as CSV and LaTeX, and the figures as PDF and SVG."""
        from fuzzymoo.studies.report import write_everything

        return write_everything(self, Path(folder))


def _frame(data: Any, **options: Any) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(data, **options)
