"""One run: an optimizer on a problem, under a seed and a budget."""

import contextlib
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numba.core import event
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem

from fuzzymoo.common.progress import listening
from fuzzymoo.common.protocols import HasSetup
from fuzzymoo.optimizers import running
from fuzzymoo.optimizers.settings import conditions
from fuzzymoo.optimizers.starting import KMEANS
from fuzzymoo.studies.cases import Case
from fuzzymoo.studies.execution.meter import (
    Best,
    BudgetSpent,
    Domain,
    Meter,
    UntilSpent,
    Watcher,
)
from fuzzymoo.studies.scores import score_run

Result = TypeVar("Result")


class Task(NamedTuple):
    """Which run. In a study of methods, `optimizer` is the method."""

    problem: str
    optimizer: str
    seed: int


def _nothing() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Run:
    """What one run found, as `study[problem, optimizer, seed]` gives it.

    Attributes
    ----------
    evaluations : int
        The passes over the data that it spent.
    seconds : float
        Wall time, without compilation and scoring.
    x : array
        The answer: one solution, or a front's solutions in rows.
    F : array
        The answer's objectives, a row for each solution.
    at : array
        The evaluations, counted from 1, at which the answer changed.
    values : array
        At each of those, the new value, or the point that joined the front.
    scores : dict
        The scores of its labels, such as "accuracy", "ari" and "psnr".
    error : str or None
        Why there is no answer.
    start : str or None
        "random", "k-means++", "given" or "own". None if it was not recorded.
    sort : bool or None
        Whether the clusters of its proposals were put in order.
    outside : int
        How many of its proposals lay outside the bounds, and so could not be the answer.
    source : str or None
        The file that it was joined from. None if it was run here.
    packed_labels : str or None
        A method's labels, compressed. `Study.labels` unpacks them.
    """

    evaluations: int = 0
    seconds: float = math.nan
    x: np.ndarray = field(default_factory=_nothing)
    F: np.ndarray = field(default_factory=_nothing)
    at: np.ndarray = field(default_factory=_nothing)
    values: np.ndarray = field(default_factory=_nothing)
    scores: dict[str, float] = field(default_factory=dict)
    error: str | None = None
    start: str | None = None
    sort: bool | None = None
    outside: int = 0
    source: str | None = None
    packed_labels: str | None = field(default=None, repr=False)

    @property
    def accuracy(self) -> float:
        """The matched accuracy, or NaN without a truth."""
        return self.scores.get("accuracy", math.nan)


class Runner(Protocol):
    """Everything that a worker needs to do any of a study's runs."""

    @property
    def cases(self) -> Mapping[str, object]:
        """Each problem, with all that decides a run's result on it."""

    @property
    def optimizers(self) -> Mapping[str, object]:
        """Each optimizer or method."""

    def run(self, task: Task) -> Run:
        """Never raises for a fault of the user's code: the `Run` holds the error."""


@dataclass(frozen=True, eq=False)
class Plan:
    """The `Runner` of a study of optimizers."""

    cases: Mapping[str, Case]
    optimizers: Mapping[str, Algorithm]
    budget: int

    def __getstate__(self) -> dict[str, object]:
        for case in self.cases.values():
            if case.problem.exclude_from_serialization:  # It would arrive without its data.
                raise TypeError(f"{case.problem.name()} excludes fields from serialization")
        return vars(self)

    def run(self, task: Task, watch: Watcher | None = None) -> Run:
        """Never raises for a fault of the problem or the optimizer: the `Run` holds the error."""
        case = self.cases[task.problem]
        algorithm = self.optimizers[task.optimizer]
        declared = conditions(algorithm, case.problem)
        meter = Meter(self.budget, case.problem.n_obj, watch, expects_order=declared.sort)
        try:
            with running.seeded_globals(task.seed), listening(None):
                _, seconds = timed(lambda: _search(case.problem, algorithm, task.seed, meter))
                run = _answer(case, meter)
        except (Exception, SystemExit) as error:
            return Run(meter.spent, error=describe(error))
        return replace(
            run,
            seconds=seconds,
            start=KMEANS if meter.has_drawn_start else declared.start,
            sort=(meter.has_sorted or declared.sort) and not meter.saw_disorder,
            outside=meter.outside,
        )


def describe(error: BaseException) -> str:
    """An error as a `Run` holds it."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """What `work` returns, and its wall time without compilation."""
    compiling: list[float] = []
    began = time.perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        result = work()
    return result, time.perf_counter() - began - sum(compiling)


def _search(problem: Problem, algorithm: Algorithm, seed: int, meter: Meter) -> None:
    with contextlib.suppress(BudgetSpent):
        if isinstance(problem, HasSetup):
            meter.charge(problem.setup_passes)
        termination = UntilSpent(problem, meter.budget - meter.spent)
        ran = running.run(meter.around(problem), algorithm, seed, termination).algorithm
        if not isinstance(ran.termination, UntilSpent):
            ran.next()  # RVEA turns the budget into generations, and ends one short of it.


def _answer(case: Case, meter: Meter) -> Run:
    found = meter.found
    on_sample = meter.found_on_sample.x
    if isinstance(found, Best) and found.x is None and on_sample is not None:  # It was cut short.
        found.keep(on_sample, float(case.problem.evaluate(on_sample)[0]), meter.spent)
    if found.x is None:
        return Run(meter.spent, error=_why_no_answer(case.problem, meter))
    x = Domain(case.problem).clipped(found.x)
    F = found.F
    if case.problem.n_obj > 1:
        order = np.argsort(F[:, 0], kind="stable")
        x = x[order]
        F = F[order]
    is_scored = case.can_label and (case.truth is not None or case.picture is not None)
    scores = score_run(case.labels(x), case.truth, case.picture) if is_scored else {}
    return Run(meter.spent, math.nan, x, F, np.array(found.at), np.array(found.values), scores)


def _why_no_answer(problem: Problem, meter: Meter) -> str:
    if meter.has_scored or meter.spent < meter.budget:
        outside = f", {meter.outside:,} of them outside the bounds" if meter.outside else ""
        return f"no finite, feasible value was found in {meter.spent:,} evaluations{outside}"
    if isinstance(problem, HasSetup) and problem.setup_passes:
        return (
            f"the objective's setup ({problem.setup_passes:,} passes) and the optimizer's start "
            f"cost the whole budget of {meter.budget:,}: raise it"
        )
    return f"the optimizer's start costs the whole budget of {meter.budget:,}: raise it"
