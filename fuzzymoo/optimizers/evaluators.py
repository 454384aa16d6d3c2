"""pymoo's evaluator made quicker, and one that gives each candidate some alternating steps."""

from typing import Any

import numpy as np
from pymoo.core.evaluator import Evaluator
from pymoo.core.individual import Individual
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.pairing import require_update
from fuzzymoo.common.protocols import EnergyFunction, HasEnergies, HasEnergyShortcut, Sortable
from fuzzymoo.optimizers.populations import (
    EVERYTHING,
    move,
    positions,
    quicken,
    set_objective_values,
    set_objectives,
    within_bounds,
)


class LeanEvaluator(Evaluator):
    """Gives what pymoo's evaluator gives, several times sooner on an unconstrained problem."""

    _shortcut: tuple[Problem | None, EnergyFunction | None] = None, None

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_shortcut"}

    def energy_shortcut(self, problem: Problem) -> EnergyFunction | None:
        """The problem's quick way to score one solution, if this evaluator adds nothing to it."""
        is_plain = type(self) is LeanEvaluator and not self.callback
        is_offered = is_plain and isinstance(problem, HasEnergyShortcut)
        return problem.energy_shortcut() if is_offered else None

    def _shortcut_for(self, problem: Problem) -> EnergyFunction | None:
        """Only a clustering objective is known to give an individual nothing but its F."""
        if self._shortcut[0] is not problem:
            is_clustering = isinstance(problem, HasEnergies)
            self._shortcut = problem, self.energy_shortcut(problem) if is_clustering else None
        return self._shortcut[1]

    def eval(self, problem: Problem, pop: Any, **kwargs: Any) -> Any:
        """Evaluate a Population or an Individual, count it, and return it."""
        if self.callback or not kwargs.keys() <= {"algorithm"}:
            return super().eval(problem, pop, **kwargs)
        if algorithm := kwargs.get("algorithm"):
            quicken(algorithm.pop)
        batch = pop
        if isinstance(pop, Individual):
            if not pop.evaluated and (energy := self._shortcut_for(problem)):
                set_objective_values(pop, np.array([energy(np.array(pop.X, float))]))
                self.n_eval += 1
                return pop
            batch = np.fromiter([pop], object, 1).view(Population)
        quicken(batch)
        if len(batch) and not any(each.evaluated for each in batch.tolist()):
            self._eval(problem, batch, self.evaluate_values_of, **kwargs)
            self.n_eval += len(batch)
        elif not all(each.evaluated >= EVERYTHING for each in batch.tolist()):
            return super().eval(problem, pop, **kwargs)
        return pop

    def _eval(
        self, problem: Problem, pop: Population, evaluate_values_of: list[str], **kwargs: object
    ) -> None:
        if problem.has_constraints():
            return super()._eval(problem, pop, evaluate_values_of, **kwargs)
        # pymoo's wrappers, such as `ConstraintsAsPenalty`, count on being asked for G and H too.
        out = problem.evaluate(
            positions(pop), return_values_of=evaluate_values_of, return_as_dictionary=True, **kwargs
        )
        set_objectives(pop, out.pop("F"))
        for name, values in out.items():
            if values.size:
                pop.set(name, values)


class MemeticEvaluator(LeanEvaluator):
    """Improves each candidate in place before scoring it. Each step counts as an evaluation.

    Parameters
    ----------
    steps : int
        Alternating steps for each candidate.
    sort : bool
        Whether clusters are then put in order, so that mixing two candidates mixes like with like.

    Examples
    --------
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> problem = FCMEnergy([[0], [1], [8], [9]], 2)
    >>> candidates = Population.new(X=[problem.encode([6, 3])])
    >>> (stepped,) = MemeticEvaluator(steps=5).eval(problem, candidates)
    >>> problem.decode(stepped.X).round(1).tolist()
    [[0.5], [8.5]]
    """

    def __init__(self, steps: int = 3, sort: bool = True) -> None:
        super().__init__()
        self.steps = whole_number("steps", steps, 1)
        self.sort = sort

    def _eval(
        self, problem: Problem, pop: Population, evaluate_values_of: list[str], **kwargs: object
    ) -> None:
        require_update(problem, "A memetic search")
        X = positions(pop)
        for _ in range(self.steps):
            X = problem.iterate(X)[1]
        self.n_eval += self.steps * len(X)
        if self.sort and isinstance(problem, Sortable):
            X = problem.canonical(X)
        move(pop, within_bounds(problem, X), kwargs.get("algorithm"))
        super()._eval(problem, pop, evaluate_values_of, **kwargs)
