"""What optimizers, the meter and the solver may ask of a problem or an algorithm.

Any pymoo Problem has `evaluate`. Each further ability is a Protocol here, tested with `isinstance`,
so that a user's class gains it by defining the members, with no base class of ours.
"""

from collections.abc import Callable, Sequence
from types import MethodType
from typing import Protocol, Self, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem

EnergyFunction: TypeAlias = Callable[[np.ndarray], float]
"""The value of one solution, which is a contiguous (n_var,) array of float64."""

# Problems.


@runtime_checkable
class HasUpdate(Protocol):
    """An objective with an alternating update."""

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One pass over the data for each row of X: its energy, and its next x."""


@runtime_checkable
class HasStep(Protocol):
    """An objective whose update a user's optimizer can call."""

    def step(self, x: ArrayLike) -> np.ndarray:
        """One plain alternating update of a solution, or of each row of a population."""


@runtime_checkable
class HasStart(Protocol):
    """An objective that draws one start from its data."""

    def initial(self, rng: np.random.Generator) -> np.ndarray:
        """A good start, by k-means++."""


@runtime_checkable
class HasStarts(Protocol):
    """An objective that draws a whole first population from its data."""

    def starts(self, n_samples: int, rng: np.random.Generator) -> np.ndarray:
        """Good starts, by k-means++, one in each row."""


@runtime_checkable
class PricesStart(Protocol):
    """An objective that knows what its start costs."""

    @property
    def start_passes(self) -> int:
        """The passes over the data that one start takes."""


@runtime_checkable
class HasSetup(Protocol):
    """An objective that went over its data while it was built."""

    @property
    def setup_passes(self) -> int:
        """How many times. Each run is charged these first."""


@runtime_checkable
class HasEnergies(Protocol):
    """An objective that scores solutions without going through pymoo."""

    def energies(self, X: np.ndarray) -> np.ndarray:
        """The energy of each row of X."""


@runtime_checkable
class HasEnergyShortcut(Protocol):
    """An objective that has a quick way for searches that try one solution at a time."""

    def energy_shortcut(self) -> EnergyFunction | None:
        """A function that gives what `evaluate` does, or None if only `evaluate` can."""


@runtime_checkable
class Sortable(Protocol):
    """An objective whose value does not depend on the order of its clusters."""

    def canonical(self, X: np.ndarray) -> np.ndarray:
        """The same solutions, with their clusters in a standard order."""


@runtime_checkable
class CodedByCluster(Protocol):
    """An objective whose variables, all in [0, 1], come in one equal group for each cluster."""

    @property
    def is_one_dimensional(self) -> bool:
        """Whether a centre is one number."""

    def by_cluster(self, X: np.ndarray) -> np.ndarray:
        """A view of X with one row of variables for each cluster, its centre first."""


@runtime_checkable
class Encodable(Protocol):
    """An objective whose solutions stand for centres."""

    def encode(self, centers: ArrayLike) -> np.ndarray:
        """The solution that has these centres, which are in the data's units."""


@runtime_checkable
class Labelling(Protocol):
    """An objective whose solutions partition its rows."""

    def membership(self, x: ArrayLike) -> np.ndarray:
        """The (n, c) memberships."""


@runtime_checkable
class DescribesIteration(Protocol):
    """An objective that says how its update behaves. See `descends` and `is_searchable`."""

    descends: bool
    """Whether a step never raises the energy."""
    searchable: bool
    """False if each step needs the memberships of the one before."""


@runtime_checkable
class NamesOptimizer(Protocol):
    """An objective that says what `optimizer="auto"` means."""

    optimizer: str


@runtime_checkable
class HasRemovals(Protocol):
    """An objective that lets a swap search prove early that no swap can gain."""

    @property
    def pass_operations(self) -> int:
        """Roughly what a pass costs."""

    def removals(self, x: np.ndarray) -> tuple[np.ndarray, float] | None:
        """If x's clusters lie apart: x without each, and the largest one's share of the energy."""


RANKING_PASSES = 3
"""What `ranked_swaps` costs: a pass to draw places, one for the centres and one for the places."""


@runtime_checkable
class RanksSwaps(Protocol):
    """An objective that can foresee which swaps will lower it."""

    def ranked_swaps(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Up to `count` copies of x, each with one cluster moved, the most promising first."""


@runtime_checkable
class VariableCount(Protocol):
    """An objective whose solutions switch some of `max_clusters` centres on."""

    max_clusters: int

    def split(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Views of X: the genes (..., centres, genes) and the switches (..., centres)."""


@runtime_checkable
class Repairable(Protocol):
    """An objective whose genes have rules beyond their bounds."""

    def repaired(self, X: np.ndarray) -> np.ndarray:
        """The same solutions, with valid genes."""


@runtime_checkable
class Steppable(HasUpdate, HasStart, Sortable, DescribesIteration, Protocol):
    """All that `Alternating` and `SwapSearch` ask of an objective. A `ClusteringProblem` is one."""

    tolerance: float
    """The `movement` below which iteration has converged."""
    n_var: int
    n_clusters: int
    xl: np.ndarray
    xu: np.ndarray

    def movement(self, x: np.ndarray, other: np.ndarray) -> float:
        """How far apart two solutions are, free of units."""

    def swaps(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Copies of x, each with one cluster moved elsewhere."""

    def sample(self) -> Self:
        """A cheaper, approximate objective with the same coding, or this one."""


def descends(problem: Problem) -> bool:
    """Whether a lower value is always the better answer. It is, unless the problem denies it."""
    return not isinstance(problem, DescribesIteration) or problem.descends


def is_searchable(problem: Problem) -> bool:
    """Whether a solution alone decides its value. It does, unless the problem denies it."""
    return not isinstance(problem, DescribesIteration) or problem.searchable


def adds_to_evaluation(problem: Problem) -> bool:
    """Whether `problem.evaluate` does more than call `do` and reshape what that returns."""
    has_hooks = problem.callback is not None or problem.replace_nan_values_by is not None
    return has_hooks or overrides(problem, Problem, "evaluate")


def overrides(problem: Problem, base: type, *names: str) -> bool:
    """Whether its class, or the instance itself, has replaced any of these methods of `base`."""
    return any(getattr(problem, name) != MethodType(getattr(base, name), problem) for name in names)


# Algorithms.


@runtime_checkable
class Converging(Protocol):
    """An optimizer that ends by itself, at a fixed point of the objective's update."""

    tol: float | None
    max_iter: int

    @property
    def converged(self) -> bool:
        """Whether it reached one."""


@runtime_checkable
class Iterating(Protocol):
    """An optimizer that may only follow the objective's update. See `iterates`."""

    iterates: bool


@runtime_checkable
class Staged(Protocol):
    """An optimizer that runs others in turn."""

    stages: list[Algorithm]

    @property
    def stage(self) -> Algorithm:
        """The one that is running."""


@runtime_checkable
class HasRoles(Protocol):
    """An optimizer whose members play different parts."""

    @property
    def roles(self) -> Sequence[str]:
        """What each member of `pop` is."""


@runtime_checkable
class Directed(Protocol):
    """An optimizer that spreads its population along reference directions."""

    ref_dirs: np.ndarray | None


@runtime_checkable
class CountsObjectives(Protocol):
    """An optimizer that says how many objectives it minimises."""

    is_single_objective: bool


@runtime_checkable
class LocalSearch(Protocol):
    """An optimizer that goes on from the best of a first sample, as pymoo's local searches do."""

    n_sample_points: int


@runtime_checkable
class WrapsCma(Protocol):
    """pymoo's CMA-ES classes, which hand their seed to `cma`. That takes 0 to mean the clock."""

    sigma: float
    norm: object


def stages_of(algorithm: Algorithm) -> list[Algorithm]:
    """The optimizers that do the work: a chain's stages, or else the algorithm itself."""
    if not isinstance(algorithm, Staged):
        return [algorithm]
    return [each for stage in algorithm.stages for each in stages_of(stage)]


def iterates(algorithm: Algorithm) -> bool:
    """Whether the running stage's answer is its last iterate, whatever the energy there."""
    if isinstance(algorithm, Staged):
        return iterates(algorithm.stage)
    return isinstance(algorithm, Iterating) and algorithm.iterates
