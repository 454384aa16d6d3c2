"""The runs on one problem, on one scale: values, curves, ties and a target."""

import bisect
import functools
from collections.abc import Callable, Mapping, Sequence

import moocore
import numpy as np

from fuzzymoo.studies.cases import Case
from fuzzymoo.studies.execution.runs import Run

TIE = 1e-6
"""Values this close, as a share of their size, are the same optimum."""
_NEAR_ZERO = 1e-8
_REFERENCE_POINT = 1.1


class Outcomes:
    """Arrays here are (optimizers, seeds), with NaN for a run that failed."""

    measure = "energy"
    sign = 1
    """`sign * value` is a loss: lower is better."""
    success = 1e-3
    """The default target lies this share from the best value found."""

    def __init__(self, case: Case, runs: Mapping[str, Sequence[Run]], budget: int) -> None:
        self.case, self.runs, self.budget = case, runs, budget
        self.optimizers = list(runs)
        self.finished = [run for row in runs.values() for run in row if not run.error]
        if not case.can_label and self.sign == 1:
            self.measure = "value"

    def value(self, run: Run) -> float:
        return float(run.F[0, 0])

    def curve(self, run: Run, evaluations: np.ndarray) -> np.ndarray:
        """The run's value after each of these many evaluations; NaN before it has one."""
        return np.append(np.nan, run.values)[np.searchsorted(run.at, evaluations, side="right")]

    def time_to_target(self, run: Run) -> float:
        return float(run.at[np.argmax(run.values <= self.target)])

    def each(self, measure: Callable[[Run], float]) -> np.ndarray:
        """A function of a run, for every run that finished."""
        rows = self.runs.values()
        return np.array([[np.nan if run.error else measure(run) for run in row] for row in rows])

    @functools.cached_property
    def values(self) -> np.ndarray:
        return self.each(self.value)

    @functools.cached_property
    def accuracies(self) -> np.ndarray:
        return self.each(lambda run: run.accuracy)

    @functools.cached_property
    def best(self) -> float:
        return self.sign * float(np.nanmin(self.sign * self.values)) if self.finished else np.nan

    @functools.cached_property
    def resolution(self) -> float:
        """The difference that counts as none when values are near zero.

        It shrinks with problems whose values are small from the start, so units don't matter.
        """
        if not self.finished:
            return 0.0
        start = np.median([self.curve(run, run.at[:1])[0] for run in self.finished])
        return _NEAR_ZERO * min(1.0, abs(float(start) - self.best))

    def tolerance(self, value: float, share: float = TIE) -> float:
        return max(share * abs(value), self.resolution)

    def level(self, losses: np.ndarray) -> np.ndarray:
        """The losses, with those that tie made equal. A failed run is worse than any other."""
        flat = np.where(np.isnan(losses), np.inf, losses).ravel()
        first = flat.min()
        for position in np.argsort(flat):
            if flat[position] > first + self.tolerance(first):
                first = flat[position]
            flat[position] = first
        return flat.reshape(losses.shape)

    @functools.cached_property
    def losses(self) -> np.ndarray:
        return self.level(self.sign * self.values)

    @functools.cached_property
    def median_losses(self) -> np.ndarray:
        return self.level(np.median(self.losses, axis=1))

    @functools.cached_property
    def target(self) -> float:
        if self.case.target is not None:
            slack = max(self.case.tolerance, self.tolerance(self.case.target))
            return self.case.target + self.sign * slack
        return self.best + self.sign * self.tolerance(self.best, self.success)

    @functools.cached_property
    def to_target(self) -> np.ndarray:
        """The evaluations that each run took to the target; NaN unless it ended there."""

        def evaluations(run: Run) -> float:
            return self.time_to_target(run) if self.reaches(self.value(run)) else np.nan

        return self.each(evaluations)

    def reaches(self, value: float) -> bool:
        return self.sign * value <= self.sign * self.target

    def typical_run(self, optimizer: str) -> Run | None:
        """The finished run whose value is the median."""
        runs = sorted((run for run in self.runs[optimizer] if not run.error), key=self.value)
        return runs[(len(runs) - 1) // 2] if runs else None


class FrontOutcomes(Outcomes):
    """Several objectives: a run's value is the hypervolume of its front.

    Each objective is scaled to run from 0 to 1 over the true front if that is given, and over
    every run's front if not. The reference point is 1.1.
    """

    measure = "hypervolume"
    sign = -1
    success = 1e-2

    @functools.cached_property
    def _extent(self) -> np.ndarray:
        if self.case.reference is not None:
            return np.asarray(self.case.reference, float)
        return np.concatenate([run.F for run in self.finished])

    @functools.cached_property
    def reference(self) -> np.ndarray:
        """The true front, or the points of all runs that no run dominates."""
        return moocore.filter_dominated(self._extent)

    @functools.cached_property
    def _frame(self) -> tuple[np.ndarray, np.ndarray]:
        spans = np.ptp(self._extent, axis=0)
        return self._extent.min(axis=0), np.where(spans > 0, spans, 1.0)

    def scaled(self, F: np.ndarray) -> np.ndarray:
        return (F - self._frame[0]) / self._frame[1]

    def hypervolume(self, F: np.ndarray) -> float:
        corner = np.full(self.case.problem.n_obj, _REFERENCE_POINT)
        return float(moocore.hypervolume(self.scaled(F), ref=corner))

    def igd_plus(self, run: Run) -> float:
        return float(moocore.igd_plus(self.scaled(run.F), ref=self.scaled(self.reference)))

    def value(self, run: Run) -> float:
        return self.hypervolume(run.F)

    def curve(self, run: Run, evaluations: np.ndarray) -> np.ndarray:
        counts = np.searchsorted(run.at, evaluations, side="right")
        return np.array([self.hypervolume(run.values[:n]) if n else np.nan for n in counts])

    def time_to_target(self, run: Run) -> float:
        def is_there(last: int) -> bool:
            return self.reaches(self.hypervolume(run.values[: last + 1]))

        return float(run.at[bisect.bisect_left(range(len(run.at) - 1), True, key=is_there)])
