"""Global search by moving one centre at a time (after random swap: Fränti, 2018)."""

from typing import Any

import numpy as np
from pymoo.core.population import Population

from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.common.pairing import require_update
from fuzzymoo.common.protocols import Steppable
from fuzzymoo.optimizers.anderson import AndersonIteration
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.populations import population, set_objectives
from fuzzymoo.optimizers.starting import KMEANS

_TRIALS, _TRIAL_STEPS, _MOST_ROUNDS = 4, 6, 4
_ROUGH_TOLERANCE = 1e-4
_LEAST_GAIN = 1e-5
_WORTH_A_BATCH = 100_000  # Operations: for fewer, proposing takes longer than trying.


class SwapSearch(Optimizer):
    """Converge, then keep trying to move a cheap centre to where the data is poorly served.

    Each generation tries some rounds of four swaps, with up to six alternating steps each, and
    follows the best to convergence if it has lowered the energy. The run ends after `patience`
    rounds with no gain, or at once if the clusters lie far apart. Large data is searched on a
    sample, and the last generation converges on all of it. `tol` and `max_iter` apply to each
    convergence. Every pass counts as an evaluation.
    """

    usual_start = KMEANS
    applies_settings = True
    best: AndersonIteration
    _failures: int

    def __init__(
        self,
        patience: int | None = None,
        tol: float | None = None,
        max_iter: int = 1000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.patience = None if patience is None else whole_number("patience", patience, 0)
        self.tol = None if tol is None else number_above("tol", tol, 0, inclusive=True)
        self.max_iter = whole_number("max_iter", max_iter, 1)
        self.converged = False

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        require_update(problem, "SwapSearch")
        self.sample: Steppable = problem.sample()
        self._patience = self._usual_patience(problem) if self.patience is None else self.patience
        operations = getattr(self.sample, "pass_operations", _WORTH_A_BATCH)
        self._fewest_rounds = _WORTH_A_BATCH // operations

    def _usual_patience(self, problem: Any) -> int:
        """Less where more would be wasted: a line has few optima, and a sample blurs close ones."""
        if problem.n_clusters == 1:
            return 0
        if self.sample is not problem or getattr(problem, "is_one_dimensional", False):
            return 2 + problem.n_clusters // 3
        return 10 + problem.n_clusters // 2

    def _initialize_infill(self) -> Population:
        start = self.first_solution(self.sample)
        self._adopt(self._converge(self.sample, start, _ROUGH_TOLERANCE))
        return self._best_population()

    def _infill(self) -> Population:
        # Most searches end in a run of failures, which costs less in ever larger batches.
        rounds = max(min(self._failures + 1, _MOST_ROUNDS), self._fewest_rounds)
        if (rounds := min(rounds, self._patience - self._failures)) == 0:
            self.best = self._converge(self.problem, self.best.x, self.tol)
            self.converged = self.best.converged
            self.finish()
        elif not self._swap(_TRIALS * rounds):
            self._failures += rounds
            return self.pop  # Already evaluated, so this costs no pass.
        return self._best_population()

    def _best_population(self) -> Population:
        best = population(self.best.x[None])
        if self.best.problem is self.problem:
            set_objectives(best, np.array([[self.best.energy]]))
        return best

    def _adopt(self, best: AndersonIteration) -> None:
        self.best = best
        self._failures = self._patience if self._patience and self._is_settled() else 0

    def _is_settled(self) -> bool:
        """Whether every centre saves more than it could anywhere else.

        A new centre saves one cluster's energy at most. Neighbours that move win back about half
        of what a removal loses.
        """
        found = self.sample.removals(self.best.x) if hasattr(self.sample, "removals") else None
        if found is None:
            return False
        without, largest_share = found
        losses = self.sample.iterate(without)[0] - self.best.energy
        self.evaluator.n_eval += len(without)
        return bool(losses.min() / 2 > largest_share * self.best.energy)

    def _swap(self, count: int) -> bool:
        """Try some swaps, and return whether one of them improved on the best solution."""
        trials = self.sample.swaps(self.best.x, count, self.random_state)
        to_beat = self.best.energy - _LEAST_GAIN * abs(self.best.energy)
        energies = np.full(count, np.finfo(float).max / _TRIAL_STEPS)
        for steps_left in reversed(range(_TRIAL_STEPS)):
            before, (energies, trials) = energies, self.sample.iterate(trials)
            self.evaluator.n_eval += len(trials)
            # Gains shrink from step to step, so drop the trials that their last gain can't save.
            hopeful = energies - steps_left * np.maximum(before - energies, 0) < to_beat
            if not len(energies := energies[hopeful]):
                return False
            trials = trials[hopeful]
        challenger = self._converge(self.sample, trials[energies.argmin()], _ROUGH_TOLERANCE)
        if improved := challenger.energy < to_beat:
            self._adopt(challenger)
        return improved

    def _converge(
        self, problem: Steppable, start: np.ndarray, tol: float | None
    ) -> AndersonIteration:
        descent = AndersonIteration(problem, start, tol=tol)
        self.evaluator.n_eval += descent.run(self.max_iter + 1)
        return descent

    def _advance(self, infills: Population, **kwargs: Any) -> None:
        self.pop = infills

    def _set_optimum(self) -> None:
        self.opt = self.pop
