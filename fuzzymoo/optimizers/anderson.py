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
        self._history = np.empty((2, _MEMORY + 1, len(start)))
        self._system = np.empty((_MEMORY, _MEMORY + 1))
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
        if leads_on := _anderson(self.x, self._history, self._system, self._known, *bounds, mixed):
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
    history: np.ndarray,
    system: np.ndarray,
    known: int,
    low: np.ndarray,
    high: np.ndarray,
    new: np.ndarray,
) -> bool:
    """Remember `new`, the update of x, and replace it by the mix whose residuals cancel best.

    `history` holds the `known` updates and their residuals, the latest first.
    """
    updates = history[0]
    residuals = history[1]
    for i in range(len(x)):
        for age in range(known - 1, 0, -1):
            updates[age, i] = updates[age - 1, i]
            residuals[age, i] = residuals[age - 1, i]
        updates[0, i] = new[i]
        residuals[0, i] = new[i] - x[i]
    _solve_for_mix(residuals, known - 1, system)
    along = 0.0
    for i in range(len(x)):
        for age in range(1, known):
            new[i] -= system[age - 1, known - 1] * (updates[age, i] - updates[0, i])
        new[i] = min(max(new[i], low[i]), high[i])
        along += (new[i] - x[i]) * residuals[0, i]
    return known > 1 and along >= 0  # The other way lies a saddle.


@inline
def _solve_for_mix(residuals: np.ndarray, size: int, system: np.ndarray) -> None:
    """The normal equations for r_0 = sum_a mix_a (r_a - r_0), solved into column `size`."""
    for a in range(size):
        for b in range(size + 1):
            system[a, b] = 0
    for i in range(residuals.shape[1]):
        for a in range(size):
            change = residuals[a + 1, i] - residuals[0, i]
            for b in range(size):
                system[a, b] += change * (residuals[b + 1, i] - residuals[0, i])
            system[a, size] += change * residuals[0, i]
    for a in range(size):
        system[a, a] = system[a, a] * (1 + 1e-9) + 1e-300
    for a in range(size):  # Positive definite, so Gauss-Jordan needs no pivoting.
        for b in range(size, a - 1, -1):
            system[a, b] /= system[a, a]
            for other in range(size):
                if other != a:
                    system[other, b] -= system[other, a] * system[a, b]
