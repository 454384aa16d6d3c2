"""The variation operators of MIFCA and MOVGA. They work in any pymoo genetic algorithm."""

import numpy as np
from numpy.random import Generator
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.problem import Problem
from pymoo.core.sampling import Sampling

from fuzzymoo.common.checks import number_above
from fuzzymoo.common.protocols import HasStarts, Repairable, VariableCount
from fuzzymoo.optimizers.populations import within_bounds


class LaplaceCrossover(Crossover):
    """child = parent + B abs(parent_1 - parent_2), with B ~ Laplace(0, `scale`) (Deep and Thakur).

    Each gene has one draw, which both children share. Children are clipped to the bounds.

    Parameters
    ----------
    prob : float
        The chance that a pair of parents is crossed.
    scale : float
        The mean of abs(B).

    Examples
    --------
    >>> from pymoo.core.population import Population
    >>> parents = Population.new(X=[[0.2, 0.5], [0.4, 0.5]])
    >>> children = LaplaceCrossover(prob=1).do(Problem(2), parents, [[0, 1]], seed=0).get("X")
    >>> (children[1] - children[0]).round(6).tolist()  # They move together.
    [0.2, 0.0]
    """

    def __init__(self, prob: float = 0.9, scale: float = 0.15) -> None:
        super().__init__(2, 2, prob=_probability("prob", prob))
        self.scale = number_above("scale", scale, 0)

    def _do(
        self, problem: Problem, X: np.ndarray, *_: object, random_state: Generator, **__: object
    ) -> np.ndarray:
        shift = random_state.laplace(0, self.scale, X.shape[1:]) * abs(X[0] - X[1])
        return within_bounds(problem, X + shift)


class IntervalPoissonMutation(Mutation):
    """A chosen gene moves up or down by min(N / 10, 1) of its range, with N ~ Poisson(`mean`).

    Where the genes are the bounds of intervals, the problem's `repaired` then makes each interval
    valid again.

    Parameters
    ----------
    prob_var : float
        The chance that a gene is chosen.
    mean : float
        The mean of N.
    prob : float
        The chance that an individual is mutated at all.

    Examples
    --------
    >>> from pymoo.core.population import Population
    >>> problem, before = Problem(4, xl=0, xu=100), Population.new(X=[[50.0, 50, 50, 50]])
    >>> after = IntervalPoissonMutation(prob_var=1).do(problem, before, seed=0).get("X")
    >>> (after.round(6) % 10).tolist()  # Each move is some tenths of the range.
    [[0.0, 0.0, 0.0, 0.0]]
    """

    def __init__(self, prob_var: float = 0.1, mean: float = 2.0, prob: float = 1.0) -> None:
        super().__init__(_probability("prob", prob), _probability("prob_var", prob_var))
        self.mean = number_above("mean", mean, 0)

    def _do(
        self, problem: Problem, X: np.ndarray, *_: object, random_state: Generator, **__: object
    ) -> np.ndarray:
        if not problem.has_bounds():
            raise ValueError("IntervalPoissonMutation needs a problem with bounds")
        rows, genes, signs = _chosen_genes(self, problem, X, random_state)
        xi = np.minimum(random_state.poisson(self.mean, len(genes)) / 10, 1)
        X = X.astype(float)
        X[rows, genes] += signs * xi * (problem.xu - problem.xl)[genes]
        X = within_bounds(problem, X)
        return problem.repaired(X) if isinstance(problem, Repairable) else X


class CenterCrossover(Crossover):
    """One-point crossover that never cuts through a centre, for a variable number of them.

    Parameters
    ----------
    prob : float
        The chance that two parents trade the centres, and their switches, after a random cut.

    Examples
    --------
    >>> from pymoo.core.population import Population
    >>> from fuzzymoo.objectives import IntervalObjectives
    >>> problem = IntervalObjectives([[10, 12, 100, 104]], max_clusters=2)
    >>> parents = Population.new(X=[[0.1, 0.2, 1, 1], [0.8, 0.9, 0, 0]])
    >>> CenterCrossover(prob=1).do(problem, parents, [[0, 1]], seed=0).get("X").tolist()
    [[0.1, 0.9, 1.0, 0.0], [0.8, 0.2, 0.0, 1.0]]
    """

    def __init__(self, prob: float = 0.9) -> None:
        super().__init__(2, 2, prob=_probability("prob", prob))

    def _do(
        self, problem: Problem, X: np.ndarray, *_: object, random_state: Generator, **__: object
    ) -> np.ndarray:
        if not isinstance(problem, VariableCount):
            raise ValueError("CenterCrossover needs a problem with a variable number of centres")
        most = problem.max_clusters
        cuts = random_state.integers(1, max(most, 2), (X.shape[1], 1))
        swapped = np.empty(X.shape[1:], bool)
        genes, switches = problem.split(swapped)
        switches[...] = np.arange(most) >= cuts
        genes[...] = switches[..., None]
        return np.where(swapped, X[::-1], X)


class ScalingMutation(Mutation):
    """A chosen gene c becomes c (1 +- 2 delta), or +- 2 delta if it is 0, with delta ~ U(0, 1).

    Parameters
    ----------
    prob_var : float
        The chance that a gene is chosen.

    Examples
    --------
    >>> from pymoo.core.population import Population
    >>> before = Population.new(X=[[10.0] * 100])
    >>> after = ScalingMutation(prob_var=1).do(Problem(100), before, seed=0).get("X")
    >>> bool(-10 < after.min() < after.max() < 30)
    True
    """

    def __init__(self, prob_var: float = 0.1) -> None:
        super().__init__(1.0, _probability("prob_var", prob_var))

    def _do(
        self, problem: Problem, X: np.ndarray, *_: object, random_state: Generator, **__: object
    ) -> np.ndarray:
        rows, genes, signs = _chosen_genes(self, problem, X, random_state)
        X = X.astype(float)
        old = X[rows, genes]
        scale = np.where(abs(old) < 1e-9, 1, old)
        X[rows, genes] += signs * 2 * random_state.random(len(genes)) * scale
        return within_bounds(problem, X)


class ProblemSampling(Sampling):
    """The problem's own `starts` if it has them, and otherwise uniform draws."""

    def _do(
        self, problem: Problem, n_samples: int, *_: object, random_state: Generator, **__: object
    ) -> np.ndarray:
        if isinstance(problem, HasStarts):
            return problem.starts(n_samples, random_state)
        return random_state.uniform(problem.xl, problem.xu, (n_samples, problem.n_var))


def _chosen_genes(
    mutation: Mutation, problem: Problem, X: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows and columns of the genes to mutate, and a sign for each."""
    chance = np.reshape(mutation.get_prob_var(problem), (-1, 1))
    rows, genes = np.nonzero(rng.random(X.shape) < chance)
    return rows, genes, np.where(rng.random(len(genes)) < 0.5, -1, 1)


def _probability(name: str, value: float) -> float:
    if number_above(name, value, 0, inclusive=True) > 1:
        raise ValueError(f"{name} is a probability, so it can't be {value!r}")
    return float(value)
