"""Global search by moving one centre at a time (after random swap: Fränti, 2018)."""

import numpy as np
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.common.pairing import require_update
from fuzzymoo.common.protocols import CodedByCluster, HasRemovals, Steppable
from fuzzymoo.optimizers.anderson import AndersonIteration
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.populations import population, set_objectives
from fuzzymoo.optimizers.recombination import ROUGH_TOLERANCE, Recombination, to_beat
from fuzzymoo.optimizers.starting import KMEANS, RANDOM, draw_start
from fuzzymoo.optimizers.termination import UntilFinished

# Chosen for the speed of a default fit.
_TRIALS = 4  # Swaps in a round.
_TRIAL_STEPS = 6  # Alternating steps after each swap.
_MOST_ROUNDS = 4  # In one batch.
_WORTH_A_BATCH = 100_000  # Operations: for fewer, proposing takes longer than trying.


class SwapSearch(Optimizer):
    """Converge, then keep trying to move a cheap centre to where the data is poorly served.

    Each generation tries some rounds of four swaps, with up to six alternating steps each, and
    follows the best to convergence if it has lowered the energy. Large data is searched on a
    sample, and then converged on all of it. Every pass counts as an evaluation.

    Given a budget, by a study or a pymoo termination, it goes on from there: it starts afresh, and
    takes over the regions that each new solution does better. That ends with the budget, or when
    forty fresh starts in a row have led to the best solution.

    Parameters
    ----------
    patience : int, optional
        End after this many rounds with no gain, whatever the budget. By default it grows with the
        count, and is 0 if the clusters lie far apart.
    tol : float, optional
        The movement at which the answer has converged; by default the problem's.
    max_iter : int
        The most steps of each convergence.
    **kwargs
        Those of `Optimizer`. Fresh starts are random if `start` is, and else from k-means++.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> problem = FCMEnergy([[0], [1], [50], [51], [60], [61]], 3)
    >>> result = minimize(problem, SwapSearch(start=[[0], [1], [55]]), seed=0)
    >>> np.sort(problem.decode(result.X).ravel()).round(1).tolist()
    [0.5, 50.5, 60.5]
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
        **kwargs: object,
    ) -> None:
        super().__init__(**kwargs)  # type: ignore[arg-type]
        self.patience = None if patience is None else whole_number("patience", patience, 0)
        self.tol = None if tol is None else number_above("tol", tol, 0, inclusive=True)
        self.max_iter = whole_number("max_iter", max_iter, 1)
        self.converged = False

    def _setup(self, problem: Problem, **kwargs: object) -> None:
        require_update(problem, "SwapSearch")
        self.sample: Steppable = problem.sample()
        self._patience = self._usual_patience(problem) if self.patience is None else self.patience
        self._recombination: Recombination | None = None
        self._prunable = self.sample if isinstance(self.sample, HasRemovals) else None
        operations = self._prunable.pass_operations if self._prunable else _WORTH_A_BATCH
        self._fewest_rounds = _WORTH_A_BATCH // operations

    def _usual_patience(self, problem: Problem) -> int:
        """Less where more would be wasted: a line has few optima, and a sample blurs close ones."""
        if problem.n_clusters == 1:
            return 0
        is_line = isinstance(problem, CodedByCluster) and problem.is_one_dimensional
        if is_line or self.sample is not problem:
            return 2 + problem.n_clusters // 3
        return 10 + problem.n_clusters // 2

    def _initialize_infill(self) -> Population:
        start = self.first_solution(self.sample)
        self._adopt(self._converge(self.sample, start, ROUGH_TOLERANCE))
        return self._best_population()

    def _infill(self) -> Population:
        if self._recombination is not None:
            return self._recombine(self._recombination)
        # Most searches end in a run of failures, which costs less in ever larger batches.
        rounds = max(min(self._failures + 1, _MOST_ROUNDS), self._fewest_rounds)
        rounds = min(rounds, self._patience - self._failures)
        if rounds == 0:
            self._polish(self.best.x)
            self._finish_or_go_on()
        elif not self._swap(_TRIALS * rounds):
            self._failures += rounds
            return self.pop  # Already evaluated, so this costs no pass.
        return self._best_population()

    def _polish(self, x: np.ndarray) -> None:
        self.best = self._converge(self.problem, x, self.tol)
        self.converged = self.best.converged

    def _finish_or_go_on(self) -> None:
        has_budget = self.patience is None and not isinstance(self.termination, UntilFinished)
        goes_on = has_budget and self._patience and isinstance(self.problem, CodedByCluster)
        if goes_on:
            rng = self.random_state
            self._recombination = Recombination(self.problem, self.best, rng, self.max_iter + 1)
        else:
            self.finish()

    def _recombine(self, search: Recombination) -> Population:
        self.evaluator.n_eval += search.advance(self._fresh_start)
        if search.is_finished:
            self.finish()
        if search.best is self.best:
            return self.pop
        self._polish(search.best.x)
        search.best = self.best
        return self._best_population()

    def _fresh_start(self) -> np.ndarray:
        is_random = isinstance(self.start, str) and self.start == RANDOM
        return draw_start(RANDOM if is_random else KMEANS, self.problem, self.random_state)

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
        found = self._prunable.removals(self.best.x) if self._prunable else None
        if found is None:
            return False
        without, largest_share = found
        losses = self.sample.iterate(without)[0] - self.best.energy
        self.evaluator.n_eval += len(without)
        return bool(losses.min() / 2 > largest_share * self.best.energy)

    def _swap(self, count: int) -> bool:
        """Try some swaps, and return whether one of them improved on the best solution."""
        trials = self.sample.swaps(self.best.x, count, self.random_state)
        goal = to_beat(self.best.energy)
        energies = np.full(count, np.finfo(float).max / _TRIAL_STEPS)
        for steps_left in reversed(range(_TRIAL_STEPS)):
            before = energies
            energies, trials = self.sample.iterate(trials)
            self.evaluator.n_eval += len(trials)
            # Gains shrink from step to step, so drop the trials that their last gain can't save.
            hopeful = energies - steps_left * np.maximum(before - energies, 0) < goal
            energies = energies[hopeful]
            if not len(energies):
                return False
            trials = trials[hopeful]
        challenger = self._converge(self.sample, trials[energies.argmin()], ROUGH_TOLERANCE)
        improved = challenger.energy < goal
        if improved:
            self._adopt(challenger)
        return improved

    def _converge(
        self, problem: Steppable, start: np.ndarray, tol: float | None
    ) -> AndersonIteration:
        descent = AndersonIteration(problem, start, tol=tol)
        self.evaluator.n_eval += descent.run(self.max_iter + 1)
        return descent

    def _advance(self, infills: Population, **kwargs: object) -> None:
        self.pop = infills

    def _set_optimum(self) -> None:
        self.opt = self.pop
