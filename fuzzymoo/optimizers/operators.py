"""The variation operators of MIFCA and MOVGA. They work in any pymoo genetic algorithm."""

from typing import Any

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.sampling import Sampling

from fuzzymoo.common.checks import number_above
from fuzzymoo.common.protocols import HasStarts, Repairable
from fuzzymoo.optimizers.populations import within_bounds


class LaplaceCrossover(Crossover):
    """child = parent + B |parent_1 - parent_2|, with B ~ Laplace(0, `scale`) (Deep and Thakur).

    Each gene has one draw, which both children share.
    """

    def __init__(self, prob: float = 0.9, scale: float = 0.15) -> None:
        super().__init__(2, 2, prob=_probability("prob", prob))
        self.scale = number_above("scale", scale, 0)

    def _do(self, problem: Any, X: np.ndarray, *_: Any, random_state: Any, **__: Any) -> np.ndarray:
        shift = random_state.laplace(0, self.scale, X.shape[1:]) * abs(X[0] - X[1])
        return within_bounds(problem, X + shift)


class IntervalPoissonMutation(Mutation):
    """With probability `prob_var`, a gene moves up or down by min(N / 10, 1) of its range.

    N ~ Poisson(`mean`). Where the genes are the bounds of intervals, the problem's `repaired` then
    makes each interval valid again.
    """

    def __init__(self, prob_var: float = 0.1, mean: float = 2.0, prob: float = 1.0) -> None:
        super().__init__(_probability("prob", prob), _probability("prob_var", prob_var))
        self.mean = number_above("mean", mean, 0)

    def _do(self, problem: Any, X: np.ndarray, *_: Any, random_state: Any, **__: Any) -> np.ndarray:
        if not problem.has_bounds():
            raise ValueError("IntervalPoissonMutation needs a problem with bounds")
        rows, genes, signs = _chosen_genes(self, problem, X, random_state)
        xi = np.minimum(random_state.poisson(self.mean, len(genes)) / 10, 1)
        X = X.astype(float)
        X[rows, genes] += signs * xi * (problem.xu - problem.xl)[genes]
        X = within_bounds(problem, X)
        return problem.repaired(X) if isinstance(problem, Repairable) else X


class CenterCrossover(Crossover):
    """One-point crossover that never cuts through a centre, for a variable number of them."""

    def __init__(self, prob: float = 0.9) -> None:
        super().__init__(2, 2, prob=_probability("prob", prob))

    def _do(self, problem: Any, X: np.ndarray, *_: Any, random_state: Any, **__: Any) -> np.ndarray:
        most = problem.max_clusters
        cuts = random_state.integers(1, max(most, 2), (X.shape[1], 1))
        swapped = np.empty(X.shape[1:], bool)
        genes, switches = problem.split(swapped)
        switches[...] = np.arange(most) >= cuts
        genes[...] = switches[..., None]
        return np.where(swapped, X[::-1], X)


class ScalingMutation(Mutation):
    """With probability `prob_var`, a gene c becomes c (1 +- 2 delta), or +- 2 delta if it is 0."""

    def __init__(self, prob_var: float = 0.1) -> None:
        super().__init__(1.0, _probability("prob_var", prob_var))

    def _do(self, problem: Any, X: np.ndarray, *_: Any, random_state: Any, **__: Any) -> np.ndarray:
        rows, genes, signs = _chosen_genes(self, problem, X, random_state)
        X = X.astype(float)
        old = X[rows, genes]
        scale = np.where(abs(old) < 1e-9, 1, old)
        X[rows, genes] += signs * 2 * random_state.random(len(genes)) * scale
        return within_bounds(problem, X)


class ProblemSampling(Sampling):
    """The problem's own `starts` if it has them, and otherwise uniform draws."""

    def _do(
        self, problem: Any, n_samples: int, *_: Any, random_state: Any, **__: Any
    ) -> np.ndarray:
        if isinstance(problem, HasStarts):
            return problem.starts(n_samples, random_state)
        return random_state.uniform(problem.xl, problem.xu, (n_samples, problem.n_var))


def _chosen_genes(
    mutation: Mutation, problem: Any, X: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows and columns of the genes to mutate, and a sign for each."""
    chance = np.reshape(mutation.get_prob_var(problem), (-1, 1))
    rows, genes = np.nonzero(rng.random(X.shape) < chance)
    return rows, genes, np.where(rng.random(len(genes)) < 0.5, -1, 1)


def _probability(name: str, value: Any) -> float:
    if number_above(name, value, 0, inclusive=True) > 1:
        raise ValueError(f"{name} is a probability, so it can't be {value!r}")
    return float(value)
