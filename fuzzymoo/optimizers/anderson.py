"""Alternating iteration with safeguarded Anderson acceleration (Walker and Ni, 2011)."""

import numpy as np

from fuzzymoo.common.protocols import Steppable
from fuzzymoo.compute.jit import inline, kernel

_MEMORY = 6  # Earlier updates in a mix. Our choice.


class AndersonIteration:
    """The state of one iteration to a fixed point. The caller makes the passes over the data:

    while not descent.converged:
        descent.record(*one pass at descent.proposal)
    """

    def __init__(
        self,
        problem: Steppable,
        start: np.ndarray,
        accelerate: bool = True,
        tol: float | None = None,
    ) -> None:
        self.problem = problem
        self.accelerate = accelerate and problem.searchable
        self.tol = problem.tolerance if tol is None else tol
        self.proposal = self.x = self._stepped = start
        self.energy = self._movement = np.inf
        self.converged = self._extrapolated = False
        self._history = tuple(np.empty((2, len(start), _MEMORY + 1)))
        self._system = np.empty((_MEMORY + 1, _MEMORY + 1))
        self._known = 0

    def record(self, energy: float, stepped: np.ndarray) -> bool:
        """Take in the proposal's energy and plain update. Returns whether it became `x`."""
        problem = self.problem
        energy = float(energy)
        movement = problem.movement(self.proposal, stepped)
        improved = energy <= self.energy if problem.descends else movement <= self._movement
        if self._extrapolated and not improved:
            # Fall back on the plain step, and forget the history that misled.
            self.proposal = self._stepped
            self._extrapolated = False
            self._known = 1
            return False
        # A far outlier makes every movement look small, so the energy must have settled too.
        settled = not problem.descends or self.energy - energy <= self.tol * abs(energy)
        self.converged = movement <= self.tol and settled
        self.x = self.proposal
        self.energy = energy
        self._movement = movement
        self.proposal = self._stepped = stepped
        self._extrapolated = self.accelerate and not self.converged and self._extrapolate()
        return True

    def _extrapolate(self) -> bool:
        """Propose a mix of the recent updates, if it leads the same way as the last of them."""
        mixed = self._stepped.astype(float)
        self._known = min(self._known, _MEMORY) + 1
        bounds = self.problem.xl, self.problem.xu
        leads_on = _anderson(self.x, *self._history, self._system, self._known, *bounds, mixed)
        if leads_on:
            self.proposal = mixed
        return leads_on

    def run(self, max_passes: int) -> int:
        """Iterate until converged, and return the number of passes made."""
        passes = 0
        while passes < max_passes and not self.converged:
            energies, stepped = self.problem.iterate(self.proposal[None])
            self.record(energies[0], stepped[0])
            passes += 1
        return passes


@kernel
def _anderson(
    x: np.ndarray,
    updates: np.ndarray,
    residuals: np.ndarray,
    system: np.ndarray,
    known: int,
    low: np.ndarray,
    high: np.ndarray,
    new: np.ndarray,
) -> bool:
    """Remember `new`, the update of x, and replace it by the mix whose residuals cancel best.

    The `known` updates and their residuals are columns, the latest first.
    """
    for i in range(len(x)):
        for age in range(known - 1, 0, -1):
            updates[i, age] = updates[i, age - 1]
            residuals[i, age] = residuals[i, age - 1]
        updates[i, 0] = new[i]
        residuals[i, 0] = new[i] - x[i]
    _solve_for_mix(residuals, known, system)
    along = 0.0
    for i in range(len(x)):
        mixed = new[i]
        for age in range(1, known):
            mixed -= system[age, 0] / system[age, age] * (updates[i, age] - updates[i, 0])
        new[i] = low[i] if mixed < low[i] else high[i] if mixed > high[i] else mixed
        along += (new[i] - x[i]) * residuals[i, 0]
    return known > 1 and along >= 0  # The other way lies a saddle.


@inline
def _solve_for_mix(residuals: np.ndarray, known: int, system: np.ndarray) -> None:
    """Diagonalise the normal equations for r_0 = sum_a mix_a (r_a - r_0).

    Their right side is column 0. They are positive definite, so Gauss-Jordan needs no pivoting.
    """
    for a in range(1, known):
        for b in range(known):
            summed = 0.0
            for i in range(len(residuals)):
                latest = residuals[i, 0]
                summed += (residuals[i, a] - latest) * (residuals[i, b] - latest if b else latest)
            system[a, b] = summed * (1 + 1e-9) + 1e-300 if a == b else summed
    for a in range(1, known):
        for other in range(1, known):
            factor = system[other, a] / system[a, a] if other != a else 0.0
            for b in range(known):
                system[other, b] -= factor * system[a, b]
