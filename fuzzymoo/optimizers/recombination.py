"""How swap search spends a budget: it starts afresh, and keeps the best regions of each start.

Two local optima of a clustering energy mostly agree, and differ in a few regions whose energies
nearly add. Each may be right in one of them, where no single swap leads. Taking over one region at
a time is iterative partial transcription (Möbius and others, 1999), here on centres.
"""

from collections.abc import Callable

import numpy as np

from fuzzymoo.common.protocols import RANKING_PASSES, RanksSwaps, Steppable
from fuzzymoo.optimizers.anderson import AndersonIteration

ROUGH_TOLERANCE = 1e-4
"""For solutions that are only compared. Tuned on generated tables."""
LEAST_GAIN = 1e-5
"""The share of the energy that counts as an improvement."""

# Tuned on `hard_problems` 11 to 18 of benchmarks/suite_results.py.
_SWAPS = 8  # Failures that end a newcomer's own search.
_REGIONS = 24  # Failures that end its exchange with the best solution.
_SAME_PLACE = 0.1  # Of the distance to the nearest other centre.
_LOOK_AHEAD = 4  # A trial is dropped unless this many more steps like its last would do.
_AGREEMENTS = 40  # Newcomers in a row that find the best solution by themselves end the search.


def to_beat(energy: float) -> float:
    """The energy below which a solution counts as better."""
    return energy - LEAST_GAIN * abs(energy)


class Recombination:
    """Draw a newcomer, improve it by swaps, cross it with the best solution, and repeat.

    Parameters
    ----------
    problem : Steppable
    best : AndersonIteration
        A converged solution of `problem`. It is replaced as better ones are found.
    rng : Generator
    max_passes : int
        For each convergence.
    """

    def __init__(
        self, problem: Steppable, best: AndersonIteration, rng: np.random.Generator, max_passes: int
    ) -> None:
        self.problem = problem
        self.best = best
        self.rng = rng
        self.max_passes = max_passes
        self._newcomer: AndersonIteration | None = None
        self._donor: AndersonIteration | None = None
        self._agreements = 0
        self._passes = 0

    @property
    def is_finished(self) -> bool:
        """Whether fresh starts keep leading to the best solution."""
        return self._agreements >= _AGREEMENTS

    def advance(self, draw_start: Callable[[], np.ndarray]) -> int:
        """Do a short stretch of the search, and return the passes that it made."""
        self._passes = 0
        if self._donor is not None:
            self._take_a_region(self._donor)
        elif self._newcomer is not None:
            self._swap(self._newcomer)
        else:
            self._newcomer = self._descend(draw_start(), np.inf)
        return self._passes

    def _swap(self, newcomer: AndersonIteration) -> None:
        if isinstance(self.problem, RanksSwaps):
            trials = self.problem.ranked_swaps(newcomer.x, _SWAPS, self.rng)
            self._passes += RANKING_PASSES
        else:
            trials = self.problem.swaps(newcomer.x, _SWAPS, self.rng)
        self._newcomer = self._first_better(trials, newcomer)
        if self._newcomer is not None:
            return
        agrees = abs(newcomer.energy - self.best.energy) <= LEAST_GAIN * abs(self.best.energy)
        self._agreements = self._agreements + 1 if agrees else 0
        self._donor = newcomer
        if newcomer.energy < to_beat(self.best.energy):
            self.best, self._donor = newcomer, self.best

    def _take_a_region(self, donor: AndersonIteration) -> None:
        shape = self.problem.n_clusters, -1
        trials = regional_crossings(self.best.x.reshape(shape), donor.x.reshape(shape), self.rng)
        if better := self._first_better(trials, self.best):
            self.best = better
        else:
            self._donor = None

    def _first_better(
        self, trials: np.ndarray, incumbent: AndersonIteration
    ) -> AndersonIteration | None:
        goal = to_beat(incumbent.energy)
        descents = (self._descend(trial, goal) for trial in trials)
        return next((descent for descent in descents if descent.energy < goal), None)

    def _descend(self, start: np.ndarray, goal: float) -> AndersonIteration:
        """Iterate until converged, or until the goal is out of reach."""
        descent = AndersonIteration(self.problem, start, tol=ROUGH_TOLERANCE)
        for _ in range(self.max_passes):
            before = descent.energy
            self._passes += descent.run(1)
            gain = before - descent.energy  # 0 after an extrapolation that was rejected.
            if descent.converged or (gain and descent.energy - _LOOK_AHEAD * max(gain, 0) > goal):
                break
        return descent


def regional_crossings(own: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Distinct copies of `own`, each with the clusters of `other` in one region where they differ.

    Parameters
    ----------
    own, other : ndarray of shape (n_clusters, variables of a cluster)
    rng : Generator

    Returns
    -------
    ndarray
        A solution in each row. There are none if fewer than two clusters differ.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    other = other[linear_sum_assignment(cdist(own, other, "sqeuclidean"))[1]]
    moves = np.linalg.norm(own - other, axis=1)
    spacings = np.partition(cdist(own, own), 1, axis=1)[:, 1]
    differing = np.flatnonzero(moves > _SAME_PLACE * spacings)
    if len(differing) < 2:
        return np.empty((0, own.size))

    # A move lies in a region if either of its ends does.
    ends = own[differing], other[differing]
    apart = np.min([cdist(one, another) for one in ends for another in ends], axis=0)
    middles = rng.choice(len(differing), _REGIONS, p=moves[differing] / moves[differing].sum())
    sizes = rng.integers(1, len(differing), _REGIONS)
    taken = np.zeros((_REGIONS, len(own)), bool)
    for region, middle, size in zip(taken, middles, sizes, strict=True):
        region[differing[apart[middle].argsort()[:size]]] = True
    taken = rng.permutation(np.unique(taken, axis=0))
    return np.where(taken[..., None], other, own).reshape(len(taken), -1)
