"""The one counter that charges every pass over the data, and stops a run at its budget."""

import copy
import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem
from pymoo.termination.max_eval import MaximumFunctionCallTermination

from fuzzymoo.common import protocols

Result = TypeVar("Result")
Watcher: TypeAlias = Callable[[np.ndarray, np.ndarray, int], None]
"""Is shown each batch that is scored: X, its (n, n_obj) values, and the evaluations before it."""

_EQUALITY_SLACK = 1e-4  # As in pymoo.
_BOUNDS_SLACK = 1e-9  # Of a variable's span: a mean of rows can round to just past them.
_IDLE_GENERATIONS = 1000  # Chosen: so many in a row with no evaluation, and a run is stuck.


class BudgetSpent(BaseException):
    """Unwinds the optimizer. It is no `Exception`, so that no optimizer swallows it."""


class Best:
    """The lowest value so far, and each evaluation at which it changed."""

    def __init__(self) -> None:
        self.value = np.inf
        self.x: np.ndarray | None = None
        self.at: list[int] = []
        self.values: list[float] = []

    @property
    def F(self) -> np.ndarray:
        return np.array([[self.value]])

    def see(self, X: np.ndarray, F: np.ndarray, spent: int) -> None:
        """Take in the evaluations that follow the first `spent`."""
        for row, value in enumerate(F.ravel().tolist()):
            if -np.inf < value < self.value:
                self.keep(X[row], value, spent + row + 1)

    def keep(self, x: np.ndarray, value: float, at: int) -> None:
        """Make x the answer, whether or not it is better."""
        if self.at and self.at[-1] == at:
            del self.at[-1], self.values[-1]
        self.value = value
        self.x = np.array(x)
        self.at.append(at)
        self.values.append(value)


class BestFront:
    """The points that nothing evaluated dominates, and every point that ever joined them."""

    def __init__(self) -> None:
        self.x: np.ndarray | None = None
        self.F = np.empty(0)
        self.at: list[int] = []
        self.values: list[list[float]] = []

    def see(self, X: np.ndarray, F: np.ndarray, spent: int) -> None:
        """Take in the evaluations that follow the first `spent`."""
        import moocore

        rows = np.flatnonzero(np.isfinite(F).all(axis=1))
        if len(rows) == 0:
            return
        X = X[rows]
        F = F[rows]
        if self.x is not None:
            X = np.concatenate([self.x, X])
            F = np.concatenate([self.F, F])
        kept = moocore.is_nondominated(F)
        self.x = X[kept]
        self.F = F[kept]
        joined = kept[-len(rows) :]
        self.at += (spent + 1 + rows[joined]).tolist()
        self.values += F[-len(rows) :][joined].tolist()


class Domain:
    """The points that a problem declares: those within its bounds, and whole if it says so."""

    def __init__(self, problem: Problem) -> None:
        kind = problem.vtype
        self.is_whole = isinstance(kind, type) and issubclass(kind, int | np.integer | np.bool_)
        # Mixed variables have their bounds in dicts, and pymoo's own types keep to them.
        self.low = problem.xl if isinstance(problem.xl, np.ndarray) else -np.inf
        self.high = problem.xu if isinstance(problem.xu, np.ndarray) else np.inf
        slack = np.nan_to_num(_BOUNDS_SLACK * (self.high - self.low), posinf=0)
        self._least, self._most = self.low - slack, self.high + slack

    def rounded(self, X: np.ndarray) -> np.ndarray:
        """The points that are evaluated when an optimizer proposes X."""
        return np.rint(X) if self.is_whole and X.dtype.kind == "f" else X

    def excludes(self, X: np.ndarray) -> np.ndarray:
        """Whether each row lies outside the bounds."""
        if X.dtype.hasobject:
            return np.zeros(len(X), bool)
        return np.logical_not(((self._least <= X) & (self._most >= X)).all(axis=1))

    def includes(self, x: np.ndarray) -> bool:
        """Whether one solution lies within the bounds, in a third of the time of `excludes`."""
        return np.count_nonzero(self._least <= x) == len(x) == np.count_nonzero(x <= self._most)

    def clipped(self, X: np.ndarray) -> np.ndarray:
        """Without the rounding errors that `excludes` forgives."""
        return X.clip(self.low, self.high) if X.dtype.kind == "f" else X


class Meter:
    """One evaluation is one solution's pass over the data, whatever the pass was for."""

    def __init__(
        self, budget: int, n_obj: int, watch: Watcher | None = None, expects_order: bool = False
    ) -> None:
        self.budget = budget
        self.watch = watch
        self.spent = 0
        self.found = Best() if n_obj == 1 else BestFront()
        self.found_on_sample = Best()
        self.has_scored = False
        self.outside = 0
        """How many of the optimizer's proposals lay outside the bounds."""
        self.has_drawn_start = False
        self.has_sorted = False
        self.expects_order = expects_order
        self.saw_disorder = False
        """Whether an optimizer that was told to sort got round it, by evaluating for itself."""

    def around(self, problem: Problem, found: Best | BestFront | None = None) -> Problem:
        """A twin of `problem` that pays for each pass and leaves the work to `problem` itself.

        A pass that calls another, as `energies` calls `iterate`, is therefore charged once.
        """
        twin = _twin_of(problem)
        domain = Domain(problem)
        found = found or self.found
        score = functools.partial(self._scored, domain, found)

        def do(X: np.ndarray, *args: Any, **kwargs: Any) -> dict[str, np.ndarray]:
            def work(rows: np.ndarray) -> dict[str, np.ndarray]:
                return problem.do(rows, *args, **kwargs)

            X = domain.rounded(np.asarray(X))
            if self.expects_order:
                self._check_order(problem, X[~domain.excludes(X)])
            return score(work, _feasible_objectives, X, proposed=True)

        def sample() -> Problem:
            sampled = problem.sample()
            return twin if sampled is problem else self.around(sampled, self.found_on_sample)

        twin.meter = self
        twin.__deepcopy__ = lambda memo: twin
        twin.do = do
        if isinstance(problem, protocols.HasUpdate):
            twin.iterate = functools.partial(score, problem.iterate, lambda result: result[0])
        if isinstance(problem, protocols.HasEnergies):
            twin.energies = functools.partial(score, problem.energies, np.asarray)
        if isinstance(problem, protocols.Steppable):
            twin.sample = sample
        twin.energy_shortcut = functools.partial(self._one_at_a_time, problem, domain, found)
        self._price_other_passes(problem, twin)
        self._watch_for_help(problem, twin)
        return twin

    def _one_at_a_time(
        self, problem: Problem, domain: Domain, found: Best | BestFront
    ) -> protocols.EnergyFunction | None:
        """What `_scored` does, for one solution, unless the run needs more than that."""
        energy = _energy_shortcut(problem)
        if energy is None or self.watch or domain.is_whole or not isinstance(found, Best):
            return None

        def scored(x: np.ndarray) -> float:
            self.charge(1)
            value = energy(x)
            self.has_scored = True
            if not domain.includes(x):
                self.outside += 1
                return value
            if self.expects_order:
                self._check_order(problem, x[None])
            if -math.inf < value < found.value:
                found.keep(x, value, self.spent)
            return value

        return scored

    def _check_order(self, problem: Problem, X: np.ndarray) -> None:
        self.saw_disorder = self.saw_disorder or bool((problem.canonical(X) != X).any())

    def _price_other_passes(self, problem: Problem, twin: Problem) -> None:
        def priced(
            work: Callable[..., Result], passes: Callable[..., int]
        ) -> Callable[..., Result]:
            def call(x: np.ndarray, *args: Any, **kwargs: Any) -> Result:
                self.charge(passes(x))
                return work(x, *args, **kwargs)

            return call

        if isinstance(problem, protocols.HasStep):
            twin.step = priced(problem.step, lambda x: np.size(x) // twin.n_var)
        if isinstance(problem, protocols.Labelling):
            twin.membership = priced(problem.membership, lambda x: 1)
        if isinstance(problem, protocols.HasRemovals):
            twin.removals = priced(problem.removals, lambda x: 1)
        if isinstance(problem, protocols.Steppable):
            twin.swaps = priced(problem.swaps, lambda x: 1)
        if isinstance(problem, protocols.RanksSwaps):
            twin.ranked_swaps = priced(problem.ranked_swaps, lambda x: protocols.RANKING_PASSES)

    def _watch_for_help(self, problem: Problem, twin: Problem) -> None:
        """An optimizer's own code may call for a start or for sorting, whatever its settings."""
        start_passes = problem.start_passes if isinstance(problem, protocols.PricesStart) else 1

        def initial(rng: np.random.Generator) -> np.ndarray:
            self.has_drawn_start = True
            self.charge(start_passes)
            return problem.initial(rng)

        def starts(n_samples: int, rng: np.random.Generator) -> np.ndarray:
            self.has_drawn_start = True
            self.charge(n_samples * start_passes)
            return problem.starts(n_samples, rng)

        def canonical(X: np.ndarray) -> np.ndarray:
            self.has_sorted = True
            return problem.canonical(X)

        if isinstance(problem, protocols.HasStart):
            twin.initial = initial
        if isinstance(problem, protocols.HasStarts):
            twin.starts = starts
        if isinstance(problem, protocols.Sortable):
            twin.canonical = canonical

    def charge(self, passes: int) -> None:
        """Spend this many, or end the run if fewer are left."""
        if self.spent + passes > self.budget:
            self.spent = self.budget
            raise BudgetSpent
        self.spent += passes

    def _scored(
        self,
        domain: Domain,
        found: Best | BestFront,
        work: Callable[[np.ndarray], Result],
        objectives: Callable[[Result], np.ndarray],
        X: np.ndarray,
        proposed: bool = False,
    ) -> Result:
        """`work` on as many rows of X as the budget allows. It returns only if that is all.

        Rows that were not `proposed` as solutions may be probes, as swap search's far centres are.
        """
        allowed = np.asarray(X)[: self.budget - self.spent]
        if len(X) and not len(allowed):
            raise BudgetSpent
        result = work(allowed.copy())  # An objective may shift its argument in place.
        self.has_scored = True
        if len(F := objectives(result)):
            F = F.reshape(len(allowed), -1)
            is_outside = domain.excludes(allowed)
            n_outside = int(np.count_nonzero(is_outside))
            self.outside += n_outside if proposed else 0
            inside = np.where(is_outside[:, None], np.nan, F) if n_outside else F
            found.see(allowed, inside, self.spent)
            if self.watch:
                self.watch(allowed, F, self.spent)
        self.charge(len(X))
        return result


def _energy_shortcut(problem: Problem) -> protocols.EnergyFunction | None:
    """The problem's own, or else one that skips only the reshaping that `evaluate` does."""
    if isinstance(problem, protocols.HasEnergyShortcut):
        return problem.energy_shortcut()
    if (
        problem.requires_kwargs
        or problem.has_constraints()
        or protocols.adds_to_evaluation(problem)
    ):
        return None
    # pymoo's wrappers, such as `ConstraintsAsPenalty`, count on being asked for G and H too.
    return lambda x: float(problem.do(x[None].copy(), ["F", "G", "H"])["F"].item())


def _twin_of(problem: Problem) -> Problem:
    """A shallow copy that keeps what pymoo's `exclude_from_serialization` would drop."""
    twin = copy.copy(problem)
    vars(twin).update(vars(problem))
    return twin


def _feasible_objectives(out: dict[str, np.ndarray]) -> np.ndarray:
    """pymoo's F, with NaN where a constraint is broken."""
    F = out.get("F", np.empty((0, 1)))
    if "G" in out and out["G"].size:
        F = np.where((out["G"] <= 0).all(axis=1, keepdims=True), F, np.nan)
    if "H" in out and out["H"].size:
        F = np.where((abs(out["H"]) <= _EQUALITY_SLACK).all(axis=1, keepdims=True), F, np.nan)
    return F


class UntilSpent(MaximumFunctionCallTermination):
    """Ends a run on a metered problem, and gives schedules the share of the budget spent.

    Some of pymoo's algorithms, such as RVEA, plan by the `n_max_evals` of this base class.
    """

    def __init__(self, problem: Problem, budget: int) -> None:
        super().__init__(budget)
        self.descends = protocols.descends(problem)
        self.spent = 0
        self.idle = 0

    def update(self, algorithm: Algorithm) -> float:
        if not self.descends and protocols.iterates(algorithm):
            _keep_last_iterate(algorithm, algorithm.problem.meter)
        return super().update(algorithm)

    def _update(self, algorithm: Algorithm) -> float:
        meter = algorithm.problem.meter
        self.idle = self.idle + 1 if meter.spent == self.spent else 0
        self.spent = meter.spent
        return 1.0 if self.idle > _IDLE_GENERATIONS else meter.spent / meter.budget


def _keep_last_iterate(algorithm: Algorithm, meter: Meter) -> None:
    """Where a step may raise the energy, an iteration's answer is its last iterate."""
    latest = algorithm.opt[0]
    is_inside = not Domain(algorithm.problem).excludes(latest.X[None])[0]
    if isinstance(meter.found, Best) and np.isfinite(latest.f) and is_inside:
        meter.found.keep(latest.X, float(latest.f), meter.spent)
