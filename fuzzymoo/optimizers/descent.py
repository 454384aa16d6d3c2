"""Alternating iteration with safeguarded Anderson acceleration (Walker and Ni, 2011)."""

import numpy as np

from fuzzymoo.optimizers.steppable import Steppable

_MEMORY = 6


class Descent:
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
        self.problem, self.accelerate = problem, accelerate and problem.searchable
        self.tol = problem.tolerance if tol is None else tol
        self.proposal = self.x = start
        self.energy = self._movement = np.inf
        self.converged = self._extrapolated = False
        self._stepped: list[np.ndarray] = []
        self._residuals: list[np.ndarray] = []

    def record(self, energy: float, stepped: np.ndarray) -> bool:
        """Take in the proposal's energy and plain update. Returns whether it became `x`."""
        problem = self.problem
        movement = problem.movement(self.proposal, stepped)
        improved = energy <= self.energy if problem.descends else movement <= self._movement
        if self._extrapolated and not improved:
            # Fall back on the plain step, and forget the history that misled.
            self.proposal, self._extrapolated = self._stepped[-1], False
            del self._stepped[:-1], self._residuals[:-1]
            return False

        # A far outlier makes every movement look small, so the energy must have settled too.
        settled = not problem.descends or self.energy - energy <= self.tol * abs(energy)
        self.converged = movement <= self.tol and settled
        self.x, self.energy, self._movement = self.proposal, energy, movement
        self._stepped = [*self._stepped[-_MEMORY:], stepped]
        self._residuals = [*self._residuals[-_MEMORY:], stepped - self.x]
        self._extrapolated = self.accelerate and len(self._stepped) > 1 and not self.converged
        self.proposal = self._extrapolate() if self._extrapolated else stepped
        if (self.proposal - self.x) @ (stepped - self.x) < 0:  # That way lies a saddle.
            self.proposal, self._extrapolated = stepped, False
        return True

    def _extrapolate(self) -> np.ndarray:
        """The mix of recent updates whose residuals cancel best."""
        stepped, residuals = np.array(self._stepped), np.array(self._residuals)
        changes = residuals[:-1] - residuals[-1]
        gram = changes @ changes.T
        gram.flat[:: len(gram) + 1] = gram.diagonal() * (1 + 1e-9) + 1e-300
        mix = np.linalg.solve(gram, changes @ residuals[-1])
        x = stepped[-1] - mix @ (stepped[:-1] - stepped[-1])
        return np.minimum(np.maximum(x, self.problem.xl), self.problem.xu)

    def run(self, max_passes: int) -> int:
        """Iterate until converged, and return the number of passes made."""
        passes = 0
        while passes < max_passes and not self.converged:
            energies, stepped = self.problem.iterate(self.proposal[None])
            self.record(energies[0], stepped[0])
            passes += 1
        return passes
