"""The classic iteration: update the memberships, then the centres, and repeat."""

from typing import Any

from pymoo.core.population import Population
from pymoo.core.problem import Problem

from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.common.pairing import require_update
from fuzzymoo.common.protocols import HasUpdate
from fuzzymoo.optimizers.anderson import AndersonIteration
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.evaluators import LeanEvaluator
from fuzzymoo.optimizers.populations import population, positions, set_objectives
from fuzzymoo.optimizers.starting import KMEANS


class _SteppingEvaluator(LeanEvaluator):
    """The pass that finds a solution's energy finds its update too: keep both."""

    def _eval(
        self, problem: Problem, pop: Population, evaluate_values_of: list[str], **kwargs: object
    ) -> None:
        if not isinstance(problem, HasUpdate):  # Values from outside, by pymoo's StaticProblem.
            return super()._eval(problem, pop, evaluate_values_of, **kwargs)
        energies, stepped = problem.iterate(positions(pop))
        set_objectives(pop, energies[:, None])
        for individual, x in zip(pop.tolist(), stepped, strict=True):
            individual.data["stepped"] = x


class Alternating(Optimizer):
    """Alternating iteration, one pass over the data in each generation.

    Parameters
    ----------
    accelerate : bool
        Extrapolate from the last few steps (Anderson acceleration), and fall back on the plain
        step whenever that does harm. Switch it off to watch the textbook iteration.
    tol : float, optional
        The run ends once no centre moves more than this times the data's spread, and the energy
        has settled. By default the problem's `tolerance`.
    max_iter : int
        The most steps.
    **kwargs
        `start` (by default "k-means++"), `sort` and the rest of `Optimizer`'s.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> problem = FCMEnergy([[0], [1], [8], [9]], 2)
    >>> result = minimize(problem, Alternating(start=[[3], [4]]))
    >>> problem.decode(result.X).round(1).tolist()
    [[0.5], [8.5]]
    """

    iterates = True
    usual_start = KMEANS
    applies_settings = True
    descent: AndersonIteration

    def __init__(
        self,
        accelerate: bool = True,
        tol: float | None = None,
        max_iter: int = 1000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"evaluator": _SteppingEvaluator()} | kwargs)
        if accelerate not in (True, False):
            raise ValueError(f"accelerate must be true or false, not {accelerate!r}")
        self.accelerate = accelerate
        self.tol = None if tol is None else number_above("tol", tol, 0, inclusive=True)
        self.max_iter = whole_number("max_iter", max_iter, 1)

    @property
    def converged(self) -> bool:
        """Whether the centres have stopped moving."""
        return self.n_iter is not None and self.descent.converged

    def _setup(self, problem: Problem, **kwargs: object) -> None:
        require_update(problem, "Alternating")

    def _initialize_infill(self) -> Population:
        start = self.first_solution(self.problem)
        self.descent = AndersonIteration(self.problem, start, self.accelerate, self.tol)
        return self._infill()

    def _infill(self) -> Population:
        return population(self.descent.proposal[None])

    def _advance(self, infills: Population, **kwargs: object) -> None:
        (proposal,) = infills
        stepped = proposal.data.get("stepped")
        if stepped is None:  # Another evaluator was used.
            stepped = self.problem.iterate(proposal.X[None])[1][0]
        self.descent.proposal = proposal.X
        if self.descent.record(proposal.F[0], stepped):
            self.pop = infills
        if self.converged or self.n_gen > self.max_iter:
            self.finish()

    _initialize_advance = _advance

    def _set_optimum(self) -> None:
        self.opt = self.pop  # The latest iterate: for some methods the energy is no guide.
