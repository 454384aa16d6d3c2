"""Results that were obtained elsewhere, as runs of a study."""

import re
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzymoo.clustering.specs import unknown_name
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.studies.analysis.outcomes import Outcomes
from fuzzymoo.studies.analysis.results import Results
from fuzzymoo.studies.execution.design import Design, EntrantFacts, ProblemFacts
from fuzzymoo.studies.execution.runs import Run, Task
from fuzzymoo.studies.scores import LABEL_SCORES
from fuzzymoo.tables.io.cells import is_empty
from fuzzymoo.tables.io.notation import is_missing, looks_like_number
from fuzzymoo.tables.io.parsing import NumberReader
from fuzzymoo.tables.io.reading import as_table
from fuzzymoo.tables.io.table import Table

_OBJECTIVE = re.compile(r"f\d+")
_FORMULA_GUARD = r"^'(?=\s*[-=+@])"  # What our own CSV files put before such a name.
_OTHER_NAMES = {"algorithm": "optimizer", "method": "optimizer", "run": "seed"}
_TEXT_COLUMNS = "problem", "optimizer", "error"
_NUMBER_COLUMNS = "seed", "best", "evaluations", "seconds", "clusters", "energy", "value"
_LEAST_ROUNDED_DIGITS = 3  # With fewer, a value such as 0 or -450 is likelier to be exact.


def joined(results: Results, given: StrPath | pd.DataFrame) -> tuple[Design, dict[Task, Run]]:
    """The study's design and runs, with those in `given`. `Study.join` explains its columns."""
    source = "a DataFrame" if isinstance(given, pd.DataFrame) else Path(given).name
    table = as_table(given)
    try:
        rows = _with_keys(_read(table), results)
        for (problem, _), own in rows.groupby(["problem", "optimizer"]):
            for score in {"best", "energy", "value", *LABEL_SCORES} & set(rows):
                rows.loc[own.index, score] = _unrounded(own[score], results.outcomes[problem])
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


def _read(table: Table) -> pd.DataFrame:
    """The columns that mean something here. A problem called 01 or NA keeps its name."""
    written = {name.strip().lower(): name for name in table.names}
    for other, usual in _OTHER_NAMES.items():
        if other in written:
            written.setdefault(usual, written[other])
    reader = NumberReader(table)
    columns: dict[str, np.ndarray] = {}
    for key, name in written.items():
        cells = table.columns[name]
        if key in _TEXT_COLUMNS:
            columns[key] = cells.map(_plain_name).mask(is_empty(cells)).to_numpy(object)
        elif key in _NUMBER_COLUMNS or key in LABEL_SCORES or _OBJECTIVE.fullmatch(key):
            numbers = reader.read(name)
            if len(numbers.typos):
                row = numbers.typos[0]
                place = f"row {table.row_numbers[row]} has {cells.iloc[row]!r}"
                raise ValueError(f"the column {name} must hold numbers, but {place}")
            columns[key] = numbers.values
    return pd.DataFrame(columns, range(len(table.cells))).drop(index=table.empty_rows)


def _plain_name(cell: object) -> str:
    return str(cell).replace("\N{NO-BREAK SPACE}", " ").strip()


def _unrounded(given: pd.Series, outcomes: Outcomes) -> np.ndarray:
    """The values, but for any that is the rounding of one which several of the study's runs share.

    Otherwise an optimum written as 60.51 would lose to the same one, 60.5057, in every run.
    """
    values = given.to_numpy(copy=True)
    sample = outcomes.sample(str(given.name))
    positions = np.flatnonzero(np.isfinite(values) & (values != 0))
    if not sample.values or not len(positions):
        return values
    losses, counts = np.unique(np.concatenate(list(sample.losses.values())), return_counts=True)
    shared = sample.score.sign * losses[counts > 1]
    written = [Decimal(repr(value)).normalize() for value in values[positions].tolist()]
    digits = max(len(each.as_tuple().digits) for each in written)  # Zeros at the end are lost.
    if digits < _LEAST_ROUNDED_DIGITS or not len(shared):
        return values
    for position, each in zip(positions, written, strict=True):
        distances = abs(shared - values[position])
        half_unit = 0.5 * 10.0 ** (each.adjusted() - digits + 1)
        if sample.resolution < distances.min() <= half_unit:
            values[position] = shared[distances.argmin()]
    return values


def _with_keys(rows: pd.DataFrame, results: Results) -> pd.DataFrame:
    """With a problem, an optimizer and a seed in every row."""
    if "problem" not in rows and len(results.problems) == 1:
        rows["problem"] = results.problems[0]
    for key, column in ("problem", "problem"), ("optimizer", results.role):
        if key not in rows or rows[key].isna().any():
            raise ValueError(f"every row needs its {column}, in a column of that name")
        rows[key] = rows[key].astype(str).str.replace(_FORMULA_GUARD, "", regex=True)
    if strangers := sorted(set(rows.problem) - set(results.problems)):
        raise unknown_name("problem", strangers[0], results.problems)
    if "seed" not in rows:
        rows["seed"] = rows.groupby(["problem", "optimizer"]).cumcount()
        if any(map(_OBJECTIVE.fullmatch, rows.columns)):
            raise ValueError("fronts need a column seed, which says whose each point is")
    if (rows.seed % 1 != 0).any():
        raise ValueError("every seed must be a whole number")
    return rows


def _numbers(rows: pd.DataFrame, column: str) -> np.ndarray:
    """A column's values; all NaN if there is no such column."""
    return rows[column].to_numpy() if column in rows else np.full(len(rows), np.nan)


def _run(rows: pd.DataFrame, facts: ProblemFacts) -> Run:
    errors = rows.error.dropna() if "error" in rows else []
    if messages := [each for each in errors if not is_missing(each)]:
        if looks_like_number(messages[0]):
            raise ValueError(
                "the column error says why a run failed, but it holds numbers: rename or drop it"
            )
        return Run(error=messages[0])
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
