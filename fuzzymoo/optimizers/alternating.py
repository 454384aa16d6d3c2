"""The classic iteration: update the memberships, then the centres, and repeat."""

from typing import Any

from pymoo.core.population import Population

from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.common.pairing import require_update
from fuzzymoo.common.protocols import HasUpdate
from fuzzymoo.optimizers.anderson import AndersonIteration
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.populations import LeanEvaluator, population, positions, set_objectives
from fuzzymoo.optimizers.starting import KMEANS


class _SteppingEvaluator(LeanEvaluator):
    """The pass that finds a solution's energy finds its update too: keep both."""

    def _eval(self, problem: Any, pop: Population, evaluate_values_of: Any, **kwargs: Any) -> None:
        energies, stepped = problem.iterate(positions(pop))
        set_objectives(pop, energies[:, None])
        for individual, x in zip(pop, stepped, strict=True):
            individual.data["stepped"] = x

    def eval(self, problem: Any, pop: Any, **kwargs: Any) -> Any:
        if isinstance(problem, HasUpdate):
            return super().eval(problem, pop, **kwargs)
        self.n_eval += len(pop)  # Values from outside, through pymoo's StaticProblem.
        return LeanEvaluator().eval(problem, pop, **kwargs)


class Alternating(Optimizer):
    """Alternating iteration from greedy k-means++, one pass over the data per generation.

    `accelerate` extrapolates from the last few steps, and falls back on the plain step whenever
    that does harm; switch it off to watch the textbook iteration. The run ends after `max_iter`
    steps, or once a step moves less than `tol` times the data's spread.
    """

    iterates = True
    usual_start = KMEANS
    applies_settings = True

    def __init__(
        self, accelerate: bool = True, tol: float | None = None, max_iter: int = 1000, **kwargs: Any
    ) -> None:
        super().__init__(**{"evaluator": _SteppingEvaluator()} | kwargs)
        if accelerate not in (True, False):
            raise ValueError(f"accelerate must be true or false, not {accelerate!r}")
        self.accelerate = accelerate
        self.tol = None if tol is None else number_above("tol", tol, 0, inclusive=True)
        self.max_iter = whole_number("max_iter", max_iter, 1)
        self.descent: AndersonIteration | None = None

    @property
    def converged(self) -> bool:
        """Whether the centres have stopped moving."""
        return self.descent is not None and self.descent.converged

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        require_update(problem, "Alternating")

    def _initialize_infill(self) -> Population:
        start = self.first_solution(self.problem)
        self.descent = AndersonIteration(self.problem, start, self.accelerate, self.tol)
        return self._infill()

    def _infill(self) -> Population:
        return population(self.descent.proposal[None])

    def _advance(self, infills: Population, **kwargs: Any) -> None:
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
