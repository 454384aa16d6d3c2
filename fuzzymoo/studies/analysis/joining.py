"""Results that were obtained elsewhere, as runs of a study."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzymoo.clustering.specs import unknown_name
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.studies.analysis.results import Results
from fuzzymoo.studies.execution.design import Design, EntrantFacts, ProblemFacts
from fuzzymoo.studies.execution.runs import Run, Task
from fuzzymoo.studies.scores import LABEL_SCORES

_OBJECTIVE = re.compile(r"f\d+")
_FORMULA_GUARD = r"^'(?=\s*[-=+@])"  # What our own CSV files put before such a name.


def joined(results: Results, given: StrPath | pd.DataFrame) -> tuple[Design, dict[Task, Run]]:
    """The study's design and runs, with those in `given`. `Study.join` explains its columns."""
    is_frame = isinstance(given, pd.DataFrame)
    source = "a DataFrame" if is_frame else Path(given).name
    try:
        rows = _with_keys(given.copy() if is_frame else _read(Path(given)), results)
        runs = {}
        for (problem, name, seed), own in rows.groupby(list(Task._fields), sort=False):
            if name in results.outcomes[problem].runs:
                raise ValueError(f"the study already has {name} on {problem}: rename it")
            run = _run(own, results.design.problems[problem])
            runs[Task(problem, name, int(seed))] = replace(run, source=source)
    except ValueError as error:
        raise ValueError(f"can't join {source}: {error}") from error
    added = {
        task.optimizer: EntrantFacts.of(task.optimizer, settings=f"Results from {source}")
        for task in runs
        if task.optimizer not in results.optimizers
    }
    design = replace(results.design, entrants=results.design.entrants | added)
    return design, {**results.by_task, **runs}


def _read(path: Path) -> pd.DataFrame:
    # As text, so that a problem called 01 or NA keeps its name.
    return pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""], encoding="utf-8-sig")


def _with_keys(rows: pd.DataFrame, results: Results) -> pd.DataFrame:
    """With a problem, an optimizer and a seed in every row."""
    rows.columns = [str(name).strip().lower() for name in rows.columns]
    rows = rows.rename(columns={results.role: "optimizer"}).reset_index(drop=True)
    if rows.empty:
        raise ValueError("it has no rows")
    if "problem" not in rows and len(results.problems) == 1:
        rows["problem"] = results.problems[0]
    for key, column in ("problem", "problem"), ("optimizer", results.role):
        if key not in rows or rows[key].isna().any():
            raise ValueError(f"every row needs a {column}, in a column of that name")
        rows[key] = rows[key].astype(str).str.replace(_FORMULA_GUARD, "", regex=True)
    if strangers := sorted(set(rows.problem) - set(results.problems)):
        raise unknown_name("problem", strangers[0], results.problems)
    if "seed" not in rows:
        rows["seed"] = rows.groupby(["problem", "optimizer"]).cumcount()
        if any(map(_OBJECTIVE.fullmatch, rows.columns)):
            raise ValueError("fronts need a column seed, which says whose each point is")
    rows["seed"] = _numbers(rows, "seed")
    if (rows.seed % 1 != 0).any():
        raise ValueError("every seed must be a whole number")
    return rows


def _numbers(rows: pd.DataFrame, column: str) -> np.ndarray:
    """A column's values; all NaN if there is no such column."""
    try:
        return np.array(rows[column].astype(float) if column in rows else [np.nan] * len(rows))
    except (ValueError, TypeError) as error:
        raise ValueError(f"the column {column} must hold numbers: {error}") from error


def _run(rows: pd.DataFrame, facts: ProblemFacts) -> Run:
    if "error" in rows and rows.error.notna().any():
        return Run(error=str(rows.error.dropna().iloc[0]))
    last = {name: _numbers(rows, name)[-1] for name in ("seconds", "clusters", *LABEL_SCORES)}
    known = {name: float(value) for name, value in last.items() if np.isfinite(value)}
    seconds = known.pop("seconds", np.nan)
    run = _front(rows, facts) if facts.measure == "hypervolume" else _best(rows, facts)
    return replace(run, seconds=seconds, scores=run.scores | known)


def _evaluations(rows: pd.DataFrame, facts: ProblemFacts) -> int:
    """What a run without a curve spent; 0 if the rows don't say."""
    spent = np.nan_to_num(_numbers(rows, "evaluations")).max()
    if 0 < facts.budget < spent:
        raise ValueError(
            f"{rows.optimizer.iloc[0]} took {spent:,.0f} evaluations, but the budget is "
            f"{facts.budget:,}: give its value at the budget, or its curve"
        )
    return int(spent)


def _front(rows: pd.DataFrame, facts: ProblemFacts) -> Run:
    count = 2 if facts.reference is None else len(facts.reference[0])
    count = max(count, sum(bool(_OBJECTIVE.fullmatch(name)) for name in rows.dropna(axis=1)))
    F = np.column_stack([_numbers(rows, f"f{k + 1}") for k in range(count)])
    if not np.isfinite(F).all():
        raise ValueError(
            f"{rows.problem.iloc[0]} has several objectives: give each point of each front in the "
            f"columns f1 to f{count}, since a hypervolume from elsewhere has another scale"
        )
    return Run(_evaluations(rows, facts), F=F)


def _best(rows: pd.DataFrame, facts: ProblemFacts) -> Run:
    column = facts.measure if facts.measure in rows else "best"
    if column not in rows:
        raise ValueError(f"it needs a column best, with each run's {facts.measure}")
    values = _numbers(rows, column)
    at = _numbers(rows, "evaluations")
    is_curve = len(rows) > 1
    if is_curve and (facts.budget == 0 or len(np.unique(at[~np.isnan(at)])) < len(rows)):
        raise ValueError(f"{rows.optimizer.iloc[0]} has the seed {rows.seed.iloc[0]:.0f} twice")
    counts = np.isfinite(values) & ((at <= facts.budget) | (not is_curve))
    if not counts.any():
        return Run(error="no finite value was given")
    if facts.measure in LABEL_SCORES:
        return Run(scores={facts.measure: float(values[0])})
    if not is_curve:
        return Run(_evaluations(rows, facts), F=values.reshape(1, 1))
    order = np.argsort(at[counts])
    values = np.minimum.accumulate(values[counts][order])
    at = at[counts][order].astype(int)
    return Run(int(at[-1]), F=values[-1:, None], at=at, values=values)
