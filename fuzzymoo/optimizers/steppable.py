"""What an optimizer may ask of an objective beyond `evaluate`."""

from typing import Any, Protocol, Self

import numpy as np


class Steppable(Protocol):
    """An objective with an alternating update. Every `ClusteringProblem` is one.

    `SwapSearch` ends sooner if it also has that class's `removals` and `pass_operations`.
    """

    descends: bool
    """Whether a step never raises the energy."""
    searchable: bool
    """False if each step needs the memberships of the one before."""
    tolerance: float
    """The `movement` below which iteration has converged."""
    n_var: int
    n_clusters: int
    xl: np.ndarray
    xu: np.ndarray

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One pass over the data for each row of X: its energy, and its next x."""

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """A good start."""

    def movement(self, x: np.ndarray, other: np.ndarray) -> float:
        """How far apart two solutions are, free of units."""

    def canonical(self, X: np.ndarray) -> np.ndarray:
        """The same solutions, with their clusters in a standard order."""

    def swaps(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Copies of x, each with one cluster moved elsewhere."""

    def sample(self) -> Self:
        """A cheaper, approximate objective with the same coding, or this one."""


def require_steppable(problem: Any, optimizer: str) -> None:
    if not hasattr(problem, "iterate"):
        raise ValueError(
            f"{optimizer} needs an objective with an alternating step, and {problem.name()} has "
            "none: use lion, ga, pso, de, cmaes, nelder-mead, pattern-search or random"
        )
