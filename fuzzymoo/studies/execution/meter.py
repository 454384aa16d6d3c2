"""The one counter that charges every pass over the data, and stops a run at its budget."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from pymoo.core.termination import Termination

_EQUALITY_SLACK = 1e-4  # As in pymoo.
_IDLE_GENERATIONS = 1000


class BudgetSpent(BaseException):
    """Unwinds the optimizer. It is no `Exception`, so that no optimizer swallows it."""


class Best:
    """The lowest value so far, and each evaluation at which it changed."""

    def __init__(self) -> None:
        self.value = np.inf
        self.x: Any = None
        self.at: list[int] = []
        self.values: list[float] = []

    def see(self, X: np.ndarray, F: np.ndarray, spent: int) -> None:
        """Take in the evaluations that follow the first `spent`."""
        for row, value in enumerate(F.ravel().tolist()):
            if -np.inf < value < self.value:
                self.keep(X[row], value, spent + row + 1)

    def keep(self, x: Any, value: float, at: int) -> None:
        if self.at and self.at[-1] == at:
            del self.at[-1], self.values[-1]
        self.value, self.x = value, np.array(x)
        self.at.append(at)
        self.values.append(value)


class BestFront:
    """The points that nothing evaluated dominates, and every point that ever joined them."""

    def __init__(self) -> None:
        self.x: Any = None
        self.F: Any = None
        self.at: list[int] = []
        self.values: list[list[float]] = []

    def see(self, X: np.ndarray, F: np.ndarray, spent: int) -> None:
        import moocore

        rows = np.flatnonzero(np.isfinite(F).all(axis=1))
        if len(rows) == 0:
            return
        X, F = X[rows], F[rows]
        if self.x is not None:
            X, F = np.concatenate([self.x, X]), np.concatenate([self.F, F])
        kept = moocore.is_nondominated(F)
        self.x, self.F, joined = X[kept], F[kept], kept[-len(rows) :]
        self.at += (spent + 1 + rows[joined]).tolist()
        self.values += F[-len(rows) :][joined].tolist()


class Meter:
    """One evaluation is one solution's pass over the data, whatever the pass was for."""

    def __init__(self, budget: int, n_obj: int) -> None:
        self.budget, self.spent, self.has_scored = budget, 0, False
        self.found: Any = Best() if n_obj == 1 else BestFront()
        self.found_on_sample = Best()

    def around(self, problem: Any, found: Any = None) -> Any:
        """A twin of `problem` that pays for each pass and leaves the work to `problem` itself.

        A pass that calls another, as `energies` calls `iterate`, is therefore charged once.
        """
        found = found or self.found
        twin = object.__new__(type(problem))
        vars(twin).update(vars(problem), meter=self, __deepcopy__=lambda memo: twin)
        twin.do = functools.partial(self._charged, problem.do, _feasible_objectives, found)
        if not hasattr(problem, "iterate") and not hasattr(problem, "step"):
            return twin

        def scoring(name: str, objectives: Callable[[Any], np.ndarray]) -> Callable[..., Any]:
            return lambda X: self._charged(getattr(problem, name), objectives, found, X)

        def costing(name: str, passes: Callable[[Any], int]) -> Callable[..., Any]:
            def call(first: Any, *args: Any, **kwargs: Any) -> Any:
                self.charge(passes(first))
                return getattr(problem, name)(first, *args, **kwargs)

            return call

        def sample() -> Any:
            sampled = problem.sample()
            return twin if sampled is problem else self.around(sampled, self.found_on_sample)

        start_passes = getattr(problem, "start_passes", 1)
        charged = {
            "iterate": scoring("iterate", lambda result: result[0]),
            "energies": scoring("energies", np.asarray),
            "step": costing("step", lambda x: np.size(x) // problem.n_var),
            "swaps": costing("swaps", lambda x: 1),
            "removals": costing("removals", lambda x: 1),
            "membership": costing("membership", lambda x: 1),
            "initial": costing("initial", lambda rng: start_passes),
            "starts": costing("starts", lambda count: count * start_passes),
            "sample": sample,
        }
        vars(twin).update({name: charged[name] for name in charged if hasattr(problem, name)})
        return twin

    def charge(self, passes: int) -> None:
        if self.spent + passes > self.budget:
            self.spent = self.budget
            raise BudgetSpent
        self.spent += passes

    def _charged(
        self, work: Callable, objectives: Callable, found: Any, X: Any, *args: Any, **kwargs: Any
    ) -> Any:
        """`work` on as many rows of X as the budget allows. It returns only if that is all."""
        allowed = X[: self.budget - self.spent]
        if len(X) and not len(allowed):
            raise BudgetSpent
        result = work(allowed, *args, **kwargs)
        self.has_scored = True
        found.see(np.asarray(allowed), objectives(result), self.spent)
        self.charge(len(X))
        return result


def _feasible_objectives(out: dict[str, np.ndarray]) -> np.ndarray:
    """pymoo's F, with NaN where a constraint is broken."""
    F = out.get("F", np.empty((0, 1)))
    if "G" in out and out["G"].size:
        F = np.where((out["G"] <= 0).all(axis=1, keepdims=True), F, np.nan)
    if "H" in out and out["H"].size:
        F = np.where((abs(out["H"]) <= _EQUALITY_SLACK).all(axis=1, keepdims=True), F, np.nan)
    return F


class UntilSpent(Termination):
    """Ends a run on a metered problem, and gives schedules the share of the budget spent."""

    def __init__(self) -> None:
        super().__init__()
        self.spent = self.idle = 0

    def update(self, algorithm: Any) -> float:
        problem = algorithm.problem
        if not getattr(problem, "descends", True):
            _follow_iteration(algorithm, problem.meter)
        return super().update(algorithm)

    def _update(self, algorithm: Any) -> float:
        meter = algorithm.problem.meter
        self.spent, self.idle = meter.spent, self.idle + 1 if meter.spent == self.spent else 0
        return 1.0 if self.idle > _IDLE_GENERATIONS else meter.spent / meter.budget


def _follow_iteration(algorithm: Any, meter: Meter) -> None:
    """Where a step may raise the energy, an iteration's answer is its last iterate."""
    if getattr(getattr(algorithm, "stage", algorithm), "iterates", False):
        latest = algorithm.opt[0]
        if np.isfinite(latest.f):
            meter.found.keep(latest.X, float(latest.f), meter.spent)
