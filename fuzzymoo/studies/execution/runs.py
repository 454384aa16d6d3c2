"""One run: an optimizer on a problem, under a seed and a budget."""

import contextlib
import math
import random
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numba.core import event
from pymoo.core.algorithm import Algorithm

from fuzzymoo.clustering.metrics.scores import matched_accuracy
from fuzzymoo.common.progress import listening
from fuzzymoo.optimizers import running
from fuzzymoo.studies.cases import Case
from fuzzymoo.studies.execution.meter import BudgetSpent, Meter, UntilSpent


class Task(NamedTuple):
    problem: str
    optimizer: str
    seed: int


def _nothing() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Run:
    """What a run found within its budget."""

    evaluations: int = 0
    seconds: float = math.nan
    """Wall time of the search, without compilation and scoring."""
    x: np.ndarray = field(default_factory=_nothing)
    """The answer: one solution, or a front's solutions in rows."""
    F: np.ndarray = field(default_factory=_nothing)
    """The answer's objectives, a row for each solution."""
    at: np.ndarray = field(default_factory=_nothing)
    """The evaluations, counted from 1, at which the answer changed."""
    values: np.ndarray = field(default_factory=_nothing)
    """At each of those, the new value, or the point that joined the front."""
    accuracy: float = math.nan
    error: str | None = None
    """Why there is no answer."""


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that a worker needs to do any of a study's runs."""

    cases: Mapping[str, Case]
    optimizers: Mapping[str, Algorithm]
    budget: int

    def run(self, task: Task) -> Run:
        """Never raises for a fault of the problem or the optimizer: the `Run` holds the error."""
        case = self.cases[task.problem]
        meter = Meter(self.budget, case.problem.n_obj)
        try:
            with _seeded_globals(task.seed), listening(None):
                seconds = _search(case.problem, self.optimizers[task.optimizer], task.seed, meter)
                return _answer(case, meter, seconds)
        except (Exception, SystemExit) as error:
            return Run(meter.spent, error=describe(error))


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _search(problem: Any, algorithm: Algorithm, seed: int, meter: Meter) -> float:
    compiling: list[float] = []
    began = time.perf_counter()
    with (
        event.install_timer("numba:compiler_lock", compiling.append),
        contextlib.suppress(BudgetSpent),
    ):
        running.run(meter.around(problem), algorithm, seed, UntilSpent())
    return time.perf_counter() - began - sum(compiling)


def _answer(case: Case, meter: Meter, seconds: float) -> Run:
    found, problem = meter.found, case.problem
    if found.x is None and (x := meter.found_on_sample.x) is not None:
        found.keep(x, float(problem.evaluate(x)[0]), meter.spent)  # Cut short on a sample.
    if found.x is None:
        return Run(meter.spent, seconds, error=_why_no_answer(meter))
    if problem.n_obj == 1:
        x, F = found.x, np.array([[found.value]])
    else:
        order = np.argsort(found.F[:, 0], kind="stable")
        x, F = found.x[order], found.F[order]
    accuracy = math.nan
    if case.truth is not None:
        accuracy = matched_accuracy(np.ravel(case.truth), case.labels(x).ravel())
    return Run(meter.spent, seconds, x, F, np.array(found.at), np.array(found.values), accuracy)


def _why_no_answer(meter: Meter) -> str:
    if not meter.has_scored and meter.spent == meter.budget:
        return f"the optimizer's start costs the whole budget of {meter.budget:,}: raise it"
    return f"no finite, feasible value was found in {meter.spent:,} evaluations"


@contextlib.contextmanager
def _seeded_globals(seed: int) -> Iterator[None]:
    """Code that draws from the global generators repeats too, and leaves them as they were."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
