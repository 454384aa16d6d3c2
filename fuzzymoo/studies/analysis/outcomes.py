"""The runs on one problem, on one scale: values, curves, ties and a target."""

import bisect
import functools
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import moocore
import numpy as np

from fuzzymoo.studies.execution.design import ProblemFacts
from fuzzymoo.studies.execution.runs import Run
from fuzzymoo.studies.scores import LABEL_SCORES, SCORES, Score

TIE = 1e-8
"""Values this close are the same optimum, as in the CEC and COCO benchmarks."""
ENERGY_TIE = 1e-6
"""So are energies within this share: iteration stops when centres move less than that."""
ROUNDING = 16 * np.finfo(float).eps
"""The share of a value that a long sum may lose."""
ENERGY_SUCCESS = 1e-3
"""With no target, a run succeeds within this share of the best energy. Chosen."""
_HYPERVOLUME_SUCCESS = 1e-2  # The same for a front. Chosen.
_REFERENCE_POINT = 1.1  # Customary: just past the worst point, so that a front's ends count.
_LEAST_DIGITS = 5
_MOST_DIGITS = 15  # All that float64 holds.


@dataclass(frozen=True, eq=False)
class ScoreSample:
    """One score on one problem: for each entrant that has it, the value of each run."""

    score: Score
    values: dict[str, np.ndarray]
    """NaN for a run that failed."""
    raw_losses: dict[str, np.ndarray]
    """What the runs are ranked by: lower is better."""
    resolution: float = 0.0
    """The difference that counts as none."""
    tests: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """The rank-sum tests made so far, since tables, findings and the report ask for the same."""

    def _levelled(self, losses: np.ndarray) -> np.ndarray:
        """With those that tie made equal. A failed run is worse than any other."""
        losses = np.where(np.isnan(losses), np.inf, losses)
        first = losses.min()
        for position in np.argsort(losses):
            if losses[position] > first + max(self.resolution, ROUNDING * abs(first)):
                first = losses[position]
            losses[position] = first
        return losses

    @functools.cached_property
    def losses(self) -> dict[str, np.ndarray]:
        rows = list(self.raw_losses.values())
        levelled = self._levelled(np.concatenate(rows))
        ends = np.cumsum([len(row) for row in rows])
        return dict(zip(self.raw_losses, np.split(levelled, ends[:-1]), strict=True))

    def typical_losses(self, average: Callable[[np.ndarray], float]) -> dict[str, float]:
        """Each entrant's mean or median loss, levelled in turn."""
        averages = np.array([self._averaged(row, average) for row in self.losses.values()])
        return dict(zip(self.losses, self._levelled(averages).tolist(), strict=True))

    def _averaged(self, losses: np.ndarray, average: Callable[[np.ndarray], float]) -> float:
        if self.score != SCORES["hypervolume"]:
            return average(losses)
        # A positive loss is a distance, which must not be averaged with hypervolumes.
        hypervolumes = np.where(losses < np.inf, np.minimum(losses, 0), losses)
        return average(hypervolumes) or average(losses)

    @functools.cached_property
    def median_losses(self) -> dict[str, float]:
        return self.typical_losses(np.median)

    def finished(self, name: str) -> np.ndarray:
        """The entrant's values, without its failed runs."""
        return self.values[name][~np.isnan(self.values[name])]

    def median(self, name: str) -> float:
        """Of the entrant's finished runs."""
        return float(np.median(row)) if len(row := self.finished(name)) else np.nan

    def digits(self, average: Callable[[np.ndarray], float] = np.median) -> int:
        """The significant digits that it takes to show which entrants' averages differ."""
        losses = self.typical_losses(average)
        distinct = {loss: average(self.values[name]) for name, loss in losses.items()}
        shown = {value for value in distinct.values() if np.isfinite(value)}
        return next(
            digits
            for digits in itertools.count(_LEAST_DIGITS)
            if digits == _MOST_DIGITS or len({f"{x:.{digits}g}" for x in shown}) == len(shown)
        )


class Outcomes:
    """The runs on a problem with one objective: `runs[optimizer][seed]`."""

    def __init__(self, facts: ProblemFacts, runs: Mapping[str, Mapping[int, Run]]) -> None:
        self.facts = facts
        self.runs = runs
        self.optimizers = list(runs)
        self.budget = facts.budget
        usual = SCORES[facts.measure]
        self.score = usual._replace(title=facts.title or usual.title)
        self.measure = self.score.title
        self.sign = self.score.sign
        """`sign * value` is a loss: lower is better."""
        self.finished = [run for row in runs.values() for run in row.values() if not run.error]
        self._samples: dict[str, ScoreSample] = {}

    @property
    def has_true_zero(self) -> bool:
        """Whether a share of a value means anything. It doesn't if a constant may be added."""
        return self.facts.measure != "value"

    def value(self, run: Run) -> float:
        """The run's `best`."""
        return float(run.F[0, 0])

    def loss(self, run: Run) -> float:
        """What the run is ranked by."""
        return self.sign * self.value(run)

    def curve(self, run: Run, evaluations: np.ndarray) -> np.ndarray:
        """The run's value after each of these many evaluations; NaN before it has one."""
        return np.append(np.nan, run.values)[np.searchsorted(run.at, evaluations, side="right")]

    def curves(self, optimizer: str, evaluations: np.ndarray) -> np.ndarray:
        """A row for each of the optimizer's runs that has a curve."""
        runs = self.runs[optimizer].values()
        return np.array([self.curve(run, evaluations) for run in runs if len(run.at)])

    def read(self, score: str, run: Run) -> float:
        """One run's score, or NaN if it has none."""
        if run.error:
            return np.nan
        if score in ("best", self.facts.measure):
            return self.value(run)
        costs = {"seconds": run.seconds, "evaluations": run.evaluations or np.nan}
        return (costs | run.scores).get(score, np.nan)

    def each(self, measure: Callable[[Run], float]) -> dict[str, np.ndarray]:
        """A function of a run, for each optimizer and seed. It is NaN where the run failed."""
        return {
            name: np.array([np.nan if run.error else measure(run) for run in row.values()], float)
            for name, row in self.runs.items()
        }

    def sample(self, score: str = "best") -> ScoreSample:
        """The values of "best", or of another name in `SCORES`."""
        score = self.facts.measure if score == "best" else score
        if score not in self._samples:
            self._samples[score] = self._sample(score)
        return self._samples[score]

    def _sample(self, score: str) -> ScoreSample:
        read = self.each(functools.partial(self.read, score))
        if score == self.facts.measure:
            return ScoreSample(self.score, read, self.each(self.loss), self.resolution)
        values = {}
        for name, row in read.items():  # A run that lacks the score has not failed at it.
            has_failed = np.array([bool(run.error) for run in self.runs[name].values()])
            values[name] = row[has_failed | ~np.isnan(row)]
        has_any = not all(np.isnan(row).all() for row in values.values())
        values = {name: row for name, row in values.items() if len(row) and has_any}
        losses = {name: SCORES[score].sign * row for name, row in values.items()}
        return ScoreSample(SCORES[score], values, losses, TIE if score in LABEL_SCORES else 0.0)

    @functools.cached_property
    def best(self) -> float:
        """The best value of any run."""
        values = (self.sign * self.value(run) for run in self.finished)
        return self.sign * min(values, default=np.nan)

    @functools.cached_property
    def resolution(self) -> float:
        """The difference that counts as none.

        It is measured against how far the values fell, which an added constant does not change.
        """
        if not self.finished:
            return 0.0
        rounding = ROUNDING * abs(self.best)
        firsts = np.array([run.values[0] for run in self.finished if len(run.at)])
        falls = abs(firsts - self.best) if len(firsts) else np.ones(1)
        falls = falls[falls > rounding]
        if not len(falls):
            return rounding
        # Not the longest, which may have begun at a penalty or high on a steep wall.
        short_fall = np.quantile(falls, 0.25, method="lower")
        resolution = max(TIE * min(1.0, short_fall), rounding)
        if self.facts.measure == "energy":
            resolution = max(resolution, ENERGY_TIE * min(abs(self.best), falls.max()))
        return float(resolution)

    @functools.cached_property
    def target(self) -> float:
        """The value at which a run is a success."""
        if self.facts.target is None:
            return self._usual_target()
        return self.facts.target + self.sign * max(self.facts.tolerance, self.resolution)

    def _usual_target(self) -> float:
        slack = ENERGY_SUCCESS * abs(self.best) if self.facts.measure == "energy" else 0.0
        return self.best + self.sign * max(slack, self.resolution)

    def reaches(self, value: float) -> bool:
        """Whether this value is a success."""
        return self.sign * value <= self.sign * self.target

    def to_target(self, run: Run) -> float:
        """The evaluations that a run took to the target; NaN unless it ended there."""
        return self._arrival(run) if len(run.at) and self.reaches(self.value(run)) else np.nan

    def _arrival(self, run: Run) -> float:
        return float(run.at[np.argmax(run.values <= self.target)])

    def typical_seed(self, optimizer: str) -> int | None:
        """The seed of the finished run whose value is the median."""
        runs = self.runs.get(optimizer, {})
        seeds = [seed for seed, run in runs.items() if not run.error]
        seeds.sort(key=lambda seed: self.value(runs[seed]))
        return seeds[(len(seeds) - 1) // 2] if seeds else None

    def typical_run(self, optimizer: str) -> Run | None:
        """The finished run whose value is the median."""
        seed = self.typical_seed(optimizer)
        return None if seed is None else self.runs[optimizer][seed]


class MethodOutcomes(Outcomes):
    """The runs of methods on one input: a run's value is a score of its labels."""

    def value(self, run: Run) -> float:
        return run.scores[self.facts.measure]


class FrontOutcomes(Outcomes):
    """Several objectives: a run's value is the hypervolume of its front.

    Each objective is scaled to run from 0 to 1 over the true front if that is given, and over
    every run's front if not. The reference point is 1.1.
    """

    @functools.cached_property
    def _extent(self) -> np.ndarray:
        if self.facts.reference is not None:
            return np.asarray(self.facts.reference, float)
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
        """Objectives on the study's scale."""
        low, spans = self._frame
        return (F - low) / spans

    def hypervolume(self, F: np.ndarray) -> float:
        """What these points dominate, up to the reference point."""
        corner = np.full(F.shape[1], _REFERENCE_POINT)
        return float(moocore.hypervolume(self.scaled(F), ref=corner))

    def igd_plus(self, run: Run) -> float:
        """How far the reference front is from the run's, on average."""
        return float(moocore.igd_plus(self.scaled(run.F), ref=self.scaled(self.reference)))

    def value(self, run: Run) -> float:
        return self.hypervolume(run.F)

    def loss(self, run: Run) -> float:
        """Fronts beyond the reference point all have no hypervolume, so distance ranks those."""
        return -self.value(run) or self.igd_plus(run)

    def read(self, score: str, run: Run) -> float:
        is_distance = score == "igd_plus" and not run.error
        return self.igd_plus(run) if is_distance else super().read(score, run)

    def curve(self, run: Run, evaluations: np.ndarray) -> np.ndarray:
        counts = np.searchsorted(run.at, evaluations, side="right")
        return np.array([self.hypervolume(run.values[:n]) if n else np.nan for n in counts])

    @functools.cached_property
    def resolution(self) -> float:
        return TIE

    def _usual_target(self) -> float:
        best = self.best if self.facts.reference is None else self.hypervolume(self.reference)
        return (1 - _HYPERVOLUME_SUCCESS) * best

    def reaches(self, value: float) -> bool:
        return value > 0 and super().reaches(value)

    def _arrival(self, run: Run) -> float:
        def is_there(last: int) -> bool:
            return self.reaches(self.hypervolume(run.values[: last + 1]))

        return float(run.at[bisect.bisect_left(range(len(run.at) - 1), True, key=is_there)])


def outcomes_of(facts: ProblemFacts, runs: Mapping[str, Mapping[int, Run]]) -> Outcomes:
    """The kind of `Outcomes` that suits the problem's measure."""
    if facts.measure in LABEL_SCORES:
        return MethodOutcomes(facts, runs)
    return FrontOutcomes(facts, runs) if facts.measure == "hypervolume" else Outcomes(facts, runs)
