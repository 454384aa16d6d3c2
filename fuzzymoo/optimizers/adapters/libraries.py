"""Optimizers of mealpy and nevergrad, as search functions. Neither is imported until one runs."""

import copy
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from fuzzymoo.optimizers.adapters.function import Objective


@runtime_checkable
class MealpyOptimizer(Protocol):
    """An instance of `mealpy.Optimizer`, or with `issubclass` such a class."""

    def solve(self, problem: Mapping[str, object], **options: object) -> object: ...
    def evolve(self, epoch: int) -> None: ...
    def set_parameters(self, parameters: Mapping[str, object]) -> None: ...
    def get_attributes(self) -> dict[str, Any]: ...


@runtime_checkable
class NevergradOptimizer(Protocol):
    """A nevergrad optimizer that has its variables and budget, or with `issubclass` its class."""

    def ask(self) -> Any: ...
    def tell(self, candidate: object, loss: float) -> None: ...
    def provide_recommendation(self) -> object: ...


@runtime_checkable
class NevergradFamilyMember(Protocol):
    """A nevergrad `ConfiguredOptimizer`, such as `TwoPointsDE`: called as a class would be."""

    name: str

    def __call__(self, parametrization: object, budget: int) -> NevergradOptimizer: ...
    def config(self) -> dict[str, object]: ...
    def set_name(self, name: str) -> object: ...


class MealpySearch:
    """Runs a copy of a mealpy optimizer.

    mealpy's schedules run over `epoch`. Left at its default, that is fitted to the budget, at one
    evaluation for each member in each epoch.
    """

    def __init__(self, model: MealpyOptimizer) -> None:
        self.model = copy.deepcopy(model)
        # A placeholder with a serial number, which would make a study's store miss its own runs.
        self.model.get_attributes()["g_best"] = None
        self.__name__ = type(model).__name__

    def __call__(
        self, f: Objective, bounds: np.ndarray, budget: int, seed: int, x0: np.ndarray | None = None
    ) -> None:
        from mealpy import FloatVar

        model = copy.deepcopy(self.model)
        attributes = model.get_attributes()
        epoch = inspect.signature(type(model)).parameters.get("epoch")
        if epoch is not None and attributes["epoch"] == epoch.default:
            attributes["epoch"] = max(math.ceil(budget / attributes["pop_size"]) - 1, 1)
        first = None
        if x0 is not None:
            shape = attributes["pop_size"], len(bounds)
            first = np.random.default_rng(seed).uniform(bounds[:, 0], bounds[:, 1], shape)
            first[0] = x0
        problem = {"obj_func": f, "bounds": FloatVar(*bounds.T), "minmax": "min", "log_to": None}
        model.solve(problem, starting_solutions=first, seed=seed)


class NevergradSearch:
    """Builds a nevergrad optimizer for the box and the budget, and asks and tells it.

    It starts at `x0`, not at nevergrad's middle of the box, where all the centres would coincide.
    """

    def __init__(self, kind: Callable[..., NevergradOptimizer], **settings: object) -> None:
        self.kind = kind
        self.settings = settings
        self.__name__ = kind.__name__ if isinstance(kind, type) else repr(kind)

    def __call__(
        self, f: Objective, bounds: np.ndarray, budget: int, seed: int, x0: np.ndarray
    ) -> None:
        import nevergrad

        variables = nevergrad.p.Array(shape=x0.shape, lower=bounds[:, 0], upper=bounds[:, 1])
        variables.value = x0
        variables.random_state = np.random.RandomState(seed % 2**32)
        optimizer = self.kind(parametrization=variables, budget=budget, **self.settings)
        for _ in range(budget):
            candidate = optimizer.ask()
            optimizer.tell(candidate, f(candidate.value))
