"""A study's runs as tables, with their tests."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fuzzymoo.clustering.specs import unknown_name
from fuzzymoo.studies.analysis.outcomes import FrontOutcomes, Outcomes, ScoreSample, outcomes_of
from fuzzymoo.studies.analysis.statistics import (
    Pair,
    Ranking,
    friedman,
    friedman_by_input,
    pairwise,
)
from fuzzymoo.studies.analysis.sweeps import find_sweeps
from fuzzymoo.studies.cases import Case
from fuzzymoo.studies.execution.design import Design, Setting
from fuzzymoo.studies.execution.method_runs import Trial, unpack_labels
from fuzzymoo.studies.execution.runs import Run, Task
from fuzzymoo.studies.scores import LABEL_SCORES, SCORES

_OWN_COLUMNS = {
    *("problem", "optimizer", "method", "seed", "best", "success", "to_target", "error", "failed"),
    *("input", "noise", "clusters", "start", "sort", "median", "min", "max", *SCORES),
}


class Results:
    """The runs of a study, and the tables and tests that follow. `Study` adds the rest."""

    def __init__(
        self,
        design: Design,
        runs: Mapping[Task, Run],
        cases: Mapping[str, Case | Trial] | None = None,
        reused: int = 0,
        inputs: Sequence[Path] = (),
    ) -> None:
        self.design = design
        self.role = design.role
        self.cases = cases or {}
        self.reused = reused
        self.inputs = inputs
        """The tables that were read, which saving must not replace."""
        self.problems = list(design.problems)
        self.optimizers = list(design.entrants)
        self.seeds = list(dict.fromkeys(task.seed for task in runs))
        self.budget = max(facts.budget for facts in design.problems.values())
        self.sweeps = find_sweeps(design.entrants)
        self.by_task = runs
        cells: dict[tuple[str, str], dict[int, Run]] = {}
        for task, run in runs.items():
            cells.setdefault((task.problem, task.optimizer), {})[task.seed] = run
        self.outcomes: dict[str, Outcomes] = {}
        for problem, facts in design.problems.items():
            present = [name for name in self.optimizers if (problem, name) in cells]
            own = {name: cells[problem, name] for name in present}
            self.outcomes[problem] = outcomes_of(facts, own)
        self._rankings: dict[str, Ranking | None] = {}

    def __getitem__(self, key: tuple[str, str, int]) -> Run:
        return self.by_task[Task(*key)]

    def __repr__(self) -> str:
        sizes = f"{len(self.problems)} x {len(self.optimizers)} x {len(self.seeds)}"
        return f"<Study of {sizes} runs: problems, {self.role}s, seeds>"

    @property
    def methods(self) -> list[str]:
        """The labels of the methods, in a study of methods."""
        return self.optimizers if self.role == "method" else []

    @functools.cached_property
    def scores(self) -> list[str]:
        """The names that `score=` takes in this study, besides "seconds" and "evaluations"."""
        recorded = {name for run in self.by_task.values() for name in run.scores}
        has_fronts = any(isinstance(each, FrontOutcomes) for each in self.outcomes.values())
        others = [name for name in LABEL_SCORES if name in recorded]
        return ["best", *(["igd_plus"] if has_fronts else []), *others]

    def samples(self, score: str = "best") -> dict[str, ScoreSample]:
        """One score's values, for each problem that has it."""
        score = str(score).lower().replace("+", "_plus")
        measures = [facts.measure for facts in self.design.problems.values()]
        costs = ["seconds", "evaluations"] if self.role == "optimizer" else ["seconds"]
        known = dict.fromkeys([*self.scores, *measures, *costs])
        if score in LABEL_SCORES and score not in known:
            needs = "an image" if score in ("psnr", "ssim") else "a truth"
            raise ValueError(
                f"no run has the score {score}, which needs {needs}: choose from {', '.join(known)}"
            )
        if score not in known:
            raise unknown_name("score", score, known)
        samples = {problem: each.sample(score) for problem, each in self.outcomes.items()}
        return {problem: sample for problem, sample in samples.items() if sample.values}

    @functools.cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run.

        `best` is its final value, its front's hypervolume, or a method's main score. The other
        scores follow, and a column for each parameter that is swept.
        """
        rows = [
            self._row(Task(problem, name, seed))
            for problem, outcomes in self.outcomes.items()
            for name, runs in outcomes.runs.items()
            for seed in runs
        ]
        return pd.DataFrame(rows)

    def _row(self, task: Task) -> dict[str, Setting]:
        run = self.by_task[task]
        outcomes = self.outcomes[task.problem]
        best = outcomes.read("best", run)
        scores = {name: outcomes.read(name, run) for name in self.scores[1:]}
        row: dict[str, Setting] = {"problem": task.problem, self.role: task.optimizer}
        row |= {"seed": task.seed, "best": best}
        if self.role == "method":
            row |= scores | {"clusters": outcomes.read("clusters", run), "seconds": run.seconds}
            row |= {"error": run.error, **outcomes.facts.columns}
            return row | self.swept.get(task.optimizer, {})
        row |= {
            "evaluations": run.evaluations or (np.nan if run.source else 0),
            "seconds": run.seconds,
            "to_target": outcomes.to_target(run),
            "accuracy": run.accuracy,
            "error": run.error,
        }
        if isinstance(outcomes, FrontOutcomes):
            row["hypervolume"] = best
        row |= scores | {"success": outcomes.reaches(best), "start": run.start, "sort": run.sort}
        return row | self.swept.get(task.optimizer, {})

    @functools.cached_property
    def swept(self) -> dict[str, dict[str, Setting]]:
        """For each member of a sweep, its columns."""
        return {
            name: {
                f"{key}_setting" if key in _OWN_COLUMNS else key: value
                for key, value in zip(sweep.parameters, values, strict=True)
            }
            for sweep in self.sweeps
            for name, values in sweep.members.items()
        }

    def curves(self, evaluations: ArrayLike | None = None) -> pd.DataFrame:
        """Each run's best value so far.

        Parameters
        ----------
        evaluations : int or array, optional
            When to look. By default, at up to 100 counts on a logarithmic scale.

        Returns
        -------
        DataFrame
            With the columns problem, optimizer, seed, evaluations and best.
        """
        if self.role == "method":
            raise ValueError("a study of methods has no curves: compare optimizers for those")
        if evaluations is None:
            evaluations = np.unique(np.geomspace(1, self.budget, 100).round().astype(int))
        counts = np.atleast_1d(evaluations)
        best = [
            self.outcomes[task.problem].curve(run, counts) for task, run in self.by_task.items()
        ]
        tasks = pd.DataFrame(list(self.by_task))
        table = tasks.loc[tasks.index.repeat(len(counts))].reset_index(drop=True)
        return table.assign(evaluations=np.tile(counts, len(tasks)), best=np.concatenate(best))

    def labels(self, problem: str, optimizer: str, seed: int | None = None) -> np.ndarray | None:
        """The clusters that a run found.

        Parameters
        ----------
        problem, optimizer : str
            In a study of methods, `optimizer` is the method.
        seed : int, optional
            By default, that of the median run.

        Returns
        -------
        array or None
            Each row's or pixel's cluster. An optimizer's image is (z, y, x), and a method's has the
            image's shape. None if the run failed, or if the problem is not at hand to label with.
        """
        outcomes = self.outcomes[problem]
        run = outcomes.typical_run(optimizer) if seed is None else self[problem, optimizer, seed]
        if run is None or run.error:
            return None
        if run.packed_labels is not None:
            return unpack_labels(run.packed_labels)
        case = self.cases.get(problem)
        if isinstance(case, Case) and case.can_label and run.x.size:
            return case.labels(run.x)
        return None

    def summary(self, problem: str | None = None) -> pd.DataFrame:
        """The median and spread of `best`, the rate of success, and the other columns' medians.

        Parameters
        ----------
        problem : str, optional
            By default, all.

        Returns
        -------
        DataFrame
            A row for each problem and optimizer. Failed runs are counted, and left out of medians.
        """
        if problem is None:
            return self._summary.copy()
        if problem not in self.outcomes:
            raise unknown_name("problem", problem, self.problems)
        return self._summary[self._summary.problem == problem].reset_index(drop=True)

    @functools.cached_property
    def _summary(self) -> pd.DataFrame:
        runs = self.runs.assign(failed=self.runs.error.notna())
        costs = [name for name in ("evaluations", "seconds") if name in runs]
        runs[costs] = runs[costs].mask(runs.failed)
        groups = runs.groupby(["problem", self.role], sort=False)
        columns = {
            "median": groups.best.median(),
            "q1": groups.best.quantile(0.25),
            "q3": groups.best.quantile(0.75),
            "min": groups.best.min(),
            "max": groups.best.max(),
        }
        if self.role == "optimizer":
            columns["success_rate"] = groups.success.mean()
        medians = ["to_target", *costs, "accuracy", *self.scores[1:], "clusters"]
        columns |= {name: groups[name].median() for name in medians if name in runs}
        columns["failed"] = groups.failed.sum()
        swept = dict.fromkeys(key for each in self.swept.values() for key in each)
        labels = [name for name in ("input", "noise", *swept) if name in runs]
        columns |= {name: groups[name].first() for name in labels}
        return pd.DataFrame(columns).reset_index()

    def pairwise(self, score: str = "best") -> pd.DataFrame:
        """A two-sided Mann-Whitney test for each pair of optimizers on each problem.

        Parameters
        ----------
        score : str
            "best", or another of `scores`.

        Returns
        -------
        DataFrame
            The `difference` of the medians of `a` and `b`; `a12`, the chance that a run of `a`
            beats one of `b`; `p`; `p_holm`, corrected over the problem's pairs; and which is
            `better`, or else "tie" or "unclear".
        """
        samples = self.samples(score)
        rows = [(problem, *pair) for problem in samples for pair in pairwise(samples[problem])]
        return pd.DataFrame(rows, columns=["problem", *Pair._fields])

    def ranking(self, score: str = "best") -> Ranking | None:
        """Friedman's ranks over the problems' medians, or over the seeds of a single problem.

        Parameters
        ----------
        score : str
            "best", or another of `scores`.

        Returns
        -------
        Ranking or None
            Only the problems or seeds that every optimizer has count. None if those are under two.
        """
        if score not in self._rankings:
            self._rankings[score] = self._rank(self.samples(score))
        return self._rankings[score]

    def _rank(self, samples: Mapping[str, ScoreSample]) -> Ranking | None:
        names = [
            name for name in self.optimizers if any(name in s.values for s in samples.values())
        ]
        if len(samples) == 1:
            ((problem, sample),) = samples.items()
            runs = self.outcomes[problem].runs
            columns = {
                name: dict(zip(runs[name], sample.losses[name], strict=False)) for name in names
            }
            blocks = pd.DataFrame(columns).dropna()
        else:
            medians = [each.median_losses for each in samples.values()]
            blocks = pd.DataFrame(medians, list(samples)).dropna()
        if min(blocks.shape) < 2:
            return None
        losses = blocks[names].to_numpy()
        if len(samples) == 1:
            return friedman(losses, names, "seeds")
        inputs = [self.design.problems[name].columns.get("input", name) for name in blocks.index]
        if 1 < len(set(inputs)) < len(inputs):
            return friedman_by_input(losses, inputs, names)
        return friedman(losses, names, "problems")
