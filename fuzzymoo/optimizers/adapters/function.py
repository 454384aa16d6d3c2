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
from fuzzymoo.common.protocols import CodedByCluster
from fuzzymoo.optimizers.adapters.variables import Stretch, from_sorted, to_sorted
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.memetic import MemeticEvaluator
from fuzzymoo.optimizers.populations import best_of, population, positions, within_bounds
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
        return vars(self) | {"_call": None}

    def _setup(self, problem: Problem, **kwargs: object) -> None:
        require_bounds(problem, "A search function")
        if problem.has_constraints():
            raise ValueError(f"a search function can't see the constraints of {problem.name()}")
        if self.sort and not isinstance(problem, CodedByCluster):
            raise ValueError(f"a search function can't sort the clusters of {problem.name()}")

    def _initialize_infill(self) -> Population:
        problem = self.problem
        steps = self.evaluator.steps if isinstance(self.evaluator, MemeticEvaluator) else 0
        evaluations = budget_of(self.termination) - self.evaluator.n_eval
        self._calls_left = max(evaluations // (1 + steps), 1)
        self._stretch: Stretch | None = None

        x0 = inspect.signature(self.search).parameters.get("x0")
        wants_start = not is_random(self.start) or (x0 is not None and x0.default is x0.empty)
        start = self._start_in_box() if wants_start else None
        given = {} if start is None or x0 is None else {"x0": start}
        self._call = _PausedCall(
            functools.partial(self.search, **given),
            np.column_stack(problem.bounds()).astype(float),
            self._calls_left,
            draw_seed(self.random_state) if self.seed is None else self.seed,
        )
        self._asked = self._call.resume()
        if self._asked is None:
            raise ValueError(f"{function_name(self.search)} returned without calling f")
        if start is not None and not given:
            self._stretch = Stretch(self._checked(self._asked), start, *problem.bounds())
        # A function may never evaluate its `x0`, and a chain must not lose it.
        self._pending: list[np.ndarray] = []
        if start is not None and given and not is_random(self.start):
            self._pending = [] if np.array_equal(self._asked, start) else [start]
        return self._infill()

    def _start_in_box(self) -> np.ndarray:
        x = within_bounds(self.problem, self.first_solution(self.problem))
        return from_sorted(self.problem, x) if self.sort else x

    def _infill(self) -> Population:
        if self._call is None:
            raise ValueError("a search function can't be resumed from a copy of its run")
        evaluated: list[Population] = []
        try:
            while self._asked is not None and self._calls_left and len(evaluated) < GENERATION:
                if self._pending:
                    evaluated.append(self._evaluate(self._pending.pop()))
                    continue
                evaluated.append(self._evaluate(self._checked(self._asked)))
                self._asked = self._call.resume(float(evaluated[-1][0].f))
        except BaseException:  # A study ends a run this way.
            self._call.close()
            raise
        if self._asked is None or not self._calls_left:
            self._call.close()
            self.finish()
        return np.concatenate(evaluated).view(Population)

    def _checked(self, x: np.ndarray) -> np.ndarray:
        if x.shape != (self.problem.n_var,):
            raise ValueError(
                f"f takes one solution of shape ({self.problem.n_var},), but "
                f"{function_name(self.search)} gave it shape {x.shape}"
            )
        return x

    def _evaluate(self, x: np.ndarray) -> Population:
        if self._stretch is not None:
            x = self._stretch(x)
        if self.sort:
            x = to_sorted(self.problem, x)
        self._calls_left -= 1
        return self.evaluator.eval(self.problem, population(x[None]), algorithm=self)

    def _advance(self, infills: Population, **kwargs: object) -> None:
        self.pop = infills

    def _set_optimum(self) -> None:
        X = positions(self.pop)
        inside = self.pop[(within_bounds(self.problem, X) == X).all(axis=1)]
        if self.opt is None and not len(inside):
            name = function_name(self.search)
            raise ValueError(f"none of the first {len(X)} points of {name} is within the bounds")
        self.opt = best_of(self.problem, self.opt, inside)

    def _finalize(self) -> None:
        if self._call is not None:
            self._call.close()


class _PausedCall:
    """A call of a search function, which pauses whenever it asks for a value.

    The objective then runs outside the function, which so can't catch its errors or its budget's.
    """

    def __init__(self, search: Search, bounds: np.ndarray, budget: int, seed: int) -> None:
        # It holds no reference to the optimizer, so a run that is dropped is unwound.
        self._call = greenlet(bound_call(search, _ask, bounds, budget, seed))

    def resume(self, *value: float) -> np.ndarray | None:
        """Answer the last question, and return the next, or None once the function has ended."""
        asked = self._call.switch(*value)
        return None if self._call.dead else asked

    def close(self) -> None:
        """Unwind the function, so that its `finally` clauses run."""
        self._call.throw()


def bound_call(
    search: Search, f: object, bounds: object, budget: object, seed: object
) -> functools.partial:
    """The call of a search. `budget` and `seed` go by name if they can: swapped, both would fit."""
    parameters = inspect.signature(search).parameters.values()
    names = {each.name for each in parameters if each.kind is not each.POSITIONAL_ONLY}
    if {"budget", "seed"} <= names:
        return functools.partial(search, f, bounds, budget=budget, seed=seed)
    return functools.partial(search, f, bounds, budget, seed)


def _ask(x: ArrayLike) -> float:
    """The `f` that a search function is given."""
    caller = getcurrent().parent
    if caller is None:
        raise ValueError("f must be called in the thread and process of the search function")
    return caller.switch(np.array(x, float))


def function_name(search: Search) -> str:
    """What to call a function in a table or a message."""
    while isinstance(search, functools.partial):
        search = search.func
    return getattr(search, "__name__", type(search).__name__)
