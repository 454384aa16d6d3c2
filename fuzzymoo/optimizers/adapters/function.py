"""A plain function `search(f, bounds, budget, seed)` as a pymoo Algorithm."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from greenlet import getcurrent, greenlet
from numpy.typing import ArrayLike
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from fuzzymoo.common.pairing import require_bounds
from fuzzymoo.common.protocols import CodedByCluster, EnergyFunction
from fuzzymoo.optimizers.adapters.variables import Stretch, from_sorted, to_sorted
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.evaluators import LeanEvaluator, MemeticEvaluator
from fuzzymoo.optimizers.populations import best_of, population, set_objectives, within_bounds
from fuzzymoo.optimizers.starting import draw_seed, is_random
from fuzzymoo.optimizers.termination import GENERATION, budget_of, default_budget

Objective: TypeAlias = Callable[[ArrayLike], float]
Search: TypeAlias = Callable[..., object]
"""`search(f, bounds, budget, seed)`, which may also take a keyword `x0`."""


class FunctionSearch(Optimizer):
    """A search that calls its objective itself, as a pymoo Algorithm.

    `optimizer=` and `compare` wrap a function in this by themselves. Its answer is the best point
    within the bounds that it evaluated, whatever it returns. It is cut off at the budget, and a
    generation is 100 evaluations. A run can't be pickled midway.

    Parameters
    ----------
    search : function
        Called once, as `search(f, bounds, budget, seed)`. `f(x)` is a float, and `bounds` is
        (n_var, 2). If it has a parameter `x0`, that receives the start.
    start : "random", "k-means++" or array, optional
        With no `x0` to receive it, each axis is stretched so that the search's first point is it.
    sort : bool, optional
        If true, the box that it searches is mapped onto the solutions whose clusters are in order.
    **kwargs
        Those of pymoo's `Algorithm`.

    Attributes
    ----------
    tried : (n, n_var) array
        The points of the latest generation. `pop` holds only the best so far.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> def guess(f, bounds, budget, seed):
    ...     for x in np.random.default_rng(seed).uniform(*bounds.T, (budget, len(bounds))):
    ...         f(x)
    >>> problem = FCMEnergy([[0], [1], [8], [9]], 2)
    >>> result = minimize(problem, FunctionSearch(guess), ("n_eval", 250), seed=0)
    >>> result.algorithm.evaluator.n_eval
    250
    """

    applies_settings = True
    opt: Population

    def __init__(self, search: Search, **kwargs: Any) -> None:
        super().__init__(**{"termination": default_budget()} | kwargs)
        self.search = search
        self._call: _PausedCall | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_call": None, "_energy": None}

    def _setup(self, problem: Problem, **kwargs: object) -> None:
        require_bounds(problem, "A search function")
        if problem.has_constraints():
            raise ValueError(f"a search function can't see the constraints of {problem.name()}")
        if self.sort and not isinstance(problem, CodedByCluster):
            raise ValueError(f"a search function can't sort the clusters of {problem.name()}")

    def _initialize_infill(self) -> Population:
        problem = self.problem
        evaluator = self.evaluator
        steps = evaluator.steps if isinstance(evaluator, MemeticEvaluator) else 0
        self._calls_left = max((budget_of(self.termination) - evaluator.n_eval) // (1 + steps), 1)
        is_lean = isinstance(evaluator, LeanEvaluator)
        self._energy = evaluator.energy_shortcut(problem) if is_lean else None
        self._stretch: Stretch | None = None

        x0 = inspect.signature(self.search).parameters.get("x0")
        if is_random(self.start):
            needs_x0 = x0 is not None and x0.default is x0.empty
            self._begin({"x0": self._start_in_box()} if needs_x0 else {})
            return self._infill()
        start = self._start_in_box()
        if x0 is None:
            self._stretch = Stretch(self._begin({}), start, *problem.bounds())
            return self._infill()
        first = self._begin({"x0": start.copy()})
        # A function may never evaluate its `x0`, and a chain must not lose it.
        return self._infill(None if np.array_equal(first, start) else start)

    def _begin(self, keywords: dict[str, np.ndarray]) -> np.ndarray:
        """Call the function, and return the first point that it asks about."""
        self._call = _PausedCall(
            functools.partial(self.search, **keywords),
            np.column_stack(self.problem.bounds()).astype(float),
            self._calls_left,
            draw_seed(self.random_state) if self.seed is None else self.seed,
        )
        return self._call.first_point

    def _start_in_box(self) -> np.ndarray:
        x = within_bounds(self.problem, self.first_solution(self.problem))
        return from_sorted(self.problem, x) if self.sort else x

    def _infill(self, start: np.ndarray | None = None) -> Population:
        """Answer a generation of the function's calls. Only its best point goes on to pymoo."""
        if self._call is None:
            raise ValueError("a search function can't be resumed from a copy of its run")
        problem = self.problem
        stretch = self._stretch
        points: list[np.ndarray] = []
        values: list[float] = []

        def answer(x: np.ndarray) -> float:
            x = x if stretch is None else stretch(x)
            x = to_sorted(problem, x) if self.sort else x
            value = self._evaluate(x)
            points.append(x)
            values.append(value)
            return value

        if start is not None:
            answer(start)
        self._call.resume(answer, min(GENERATION, self._calls_left) - len(points))
        self._calls_left -= len(points)
        if self._call.has_ended or not self._calls_left:
            self._call.close()
            self.finish()
        self.tried = np.array(points)
        return self._best_inside(self.tried, np.array(values))

    def _evaluate(self, x: np.ndarray) -> float:
        """Score one solution, and count it. Alternating steps move it in place."""
        if self._energy is not None:
            self.evaluator.n_eval += 1
            return self._energy(x)
        (scored,) = self.evaluator.eval(self.problem, population(x[None]), algorithm=self).tolist()
        x[:] = scored.X
        return float(scored.F[0])

    def _best_inside(self, X: np.ndarray, values: np.ndarray) -> Population:
        inside = np.flatnonzero((within_bounds(self.problem, X) == X).all(axis=1))
        if self.opt is None and not len(inside):
            name = function_name(self.search)
            raise ValueError(f"none of the first {len(X)} points of {name} is within the bounds")
        row = inside[values[inside].argsort(kind="stable")[:1]]
        best = population(X[row])
        set_objectives(best, values[row, None])
        return best

    def _advance(self, infills: Population, **kwargs: object) -> None:
        self.pop = best_of(self.problem, self.opt, infills)

    def _set_optimum(self) -> None:
        self.opt = self.pop

    def _finalize(self) -> None:
        if self._call is not None:
            self._call.close()


class _PausedCall:
    """A call of a search function, which pauses between generations."""

    def __init__(self, search: Search, bounds: np.ndarray, budget: int, seed: int) -> None:
        self._calls = _Calls(function_name(search), len(bounds))
        self._call = greenlet(bound_call(search, self._calls.f, bounds, budget, seed))
        self.first_point: np.ndarray = self._call.switch()
        if self.has_ended:
            raise ValueError(f"{function_name(search)} returned without calling f")

    @property
    def has_ended(self) -> bool:
        """Whether the function has returned."""
        return self._call.dead

    def resume(self, answer: EnergyFunction, count: int) -> None:
        """Let the function go on until it has had `count` answers and wants another, or ends."""
        self._calls.answer = answer
        self._calls.allowed = count
        try:
            if count:
                self._call.switch()
        except BaseException:  # A study ends a run this way.
            self.close()
            raise
        finally:
            del self._calls.answer  # It holds the optimizer, and a dropped run must be unwound.

    def close(self) -> None:
        """Unwind the function, so that its `finally` clauses run."""
        self._calls.allowed = 0
        self._call.throw()


class _Calls:
    """The search function's side of a `_PausedCall`."""

    answer: EnergyFunction

    def __init__(self, name: str, n_var: int) -> None:
        self.name = name
        self.shape = (n_var,)
        self.allowed = 0

    def f(self, x: ArrayLike) -> float:
        """Errors, and the end of the budget, go past the function, so that it can't catch them."""
        caller = getcurrent().parent
        if caller is None:
            raise ValueError("f must be called in the thread and process of the search function")
        x = np.array(x, float)
        if x.shape != self.shape:
            wanted = f"f takes one solution of shape {self.shape}"
            caller.throw(ValueError(f"{wanted}, but {self.name} gave it shape {x.shape}"))
        if not self.allowed:
            caller.switch(x)
        self.allowed -= 1
        try:
            return self.answer(x)
        except BaseException as error:
            return caller.throw(type(error), error, error.__traceback__)


def bound_call(
    search: Search, f: object, bounds: object, budget: object, seed: object
) -> functools.partial:
    """The call of a search. `budget` and `seed` go by name if they can: swapped, both would fit."""
    parameters = inspect.signature(search).parameters.values()
    names = {each.name for each in parameters if each.kind is not each.POSITIONAL_ONLY}
    if {"budget", "seed"} <= names:
        return functools.partial(search, f, bounds, budget=budget, seed=seed)
    return functools.partial(search, f, bounds, budget, seed)


def function_name(search: Search) -> str:
    """What to call a function in a table or a message."""
    while isinstance(search, functools.partial):
        search = search.func
    return getattr(search, "__name__", type(search).__name__)
