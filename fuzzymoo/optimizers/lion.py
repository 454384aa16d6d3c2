"""The lion swarm of the paper by Han Tao, Huang Yourui, Xu Shanyong, Xu Jiachang and Zhou Ningya.

Our copy of their paper has lost its title and its displayed equations, so the moves here are a
reconstruction. docs/methods/lion.md numbers them, and says what the text states and what we chose.
"""

import math
from typing import Any

import numpy as np
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.common.pairing import require_bounds
from fuzzymoo.common.protocols import CodedByCluster
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.populations import fitness, population, positions
from fuzzymoo.optimizers.termination import default_budget

_LEAST_ADULTS = 3  # The king, and two lionesses so that each has a partner.
_REACH = 0.6  # Of the invariant form's noise, in distances between two lions. Our choice.


class LionSwarm(Optimizer):
    """A king guards the best place, lionesses hunt in pairs, and cubs follow or are expelled.

    It solves any bounded single-objective Problem; with constraints, a smaller violation wins.
    Lion 0 is the king, the rest of the first `n_adults` are lionesses, and the others are cubs.

    Parameters
    ----------
    pop_size : int
        Lions.
    adult_share : float
        The share of them, best first, that are adults.
    form : "invariant" or "published"
        The published form scales each position by its noise, so it depends on the origin and the
        units. Ours adds noise in proportion to the distance between two lions instead.
    rerank_every : int
        Generations between two assignments of the roles.
    **kwargs
        `start`, `sort` and the rest of `Optimizer`'s. Outside a study, the invariant form sorts by
        default where the data has one feature.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> problem = FCMEnergy([[0], [1], [8], [9]], 2)
    >>> result = minimize(problem, LionSwarm(pop_size=20), ("n_gen", 50), seed=0)
    >>> problem.decode(result.X).round(1).tolist()
    [[0.5], [8.5]]
    """

    def __init__(
        self,
        pop_size: int = 100,
        adult_share: float = 0.2,
        form: str = "invariant",
        rerank_every: int = 10,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"termination": default_budget()} | kwargs)
        if form not in ("invariant", "published"):
            raise ValueError(f"form must be 'invariant' or 'published', not {form!r}")
        if number_above("adult_share", adult_share, 0) >= 1:
            raise ValueError(f"adult_share must be below 1, not {adult_share}")
        self.pop_size = whole_number("pop_size", pop_size, _LEAST_ADULTS + 1)
        self.n_adults = max(_LEAST_ADULTS, math.floor(adult_share * pop_size))
        self.form = form
        self.rerank_every = whole_number("rerank_every", rerank_every, 1)

    @property
    def roles(self) -> list[str]:
        """What each member of `pop` is."""
        cubs = self.pop_size - self.n_adults
        return ["king"] + ["lioness"] * (self.n_adults - 1) + ["cub"] * cubs

    def sorts(self, problem: Problem) -> bool:
        """By default on one feature, where it stops lions from averaging different clusters."""
        if self.sort is not None:
            return self.sort
        is_line = isinstance(problem, CodedByCluster) and problem.is_one_dimensional
        return is_line and self.form == "invariant"

    def _setup(self, problem: Problem, **kwargs: object) -> None:
        require_bounds(problem, "LionSwarm")

    def _initialize_infill(self) -> Population:
        X = self.random_state.uniform(*self.problem.bounds(), (self.pop_size, self.problem.n_var))
        return self._propose(X)

    def _infill(self) -> Population:
        p = self.personal_best
        g = p[self._ranking()[0]]
        y = self._companions(p, g)
        gamma = self.random_state.standard_normal(p.shape)
        move = self._published_move if self.form == "published" else self._invariant_move
        return self._propose(move(p, g, y, gamma))

    def _companions(self, p: np.ndarray, g: np.ndarray) -> np.ndarray:
        """The place that each lion moves towards."""
        rng = self.random_state
        adults = self.n_adults
        n_lionesses = adults - 1
        lioness = 1 + rng.integers(n_lionesses, size=self.pop_size)
        others = np.arange(n_lionesses) + rng.integers(1, n_lionesses, size=n_lionesses)
        lioness[1:adults] = 1 + others % n_lionesses
        y = p[lioness]

        cubs = y[adults:]
        q = rng.random(len(cubs))
        cubs[q <= 1 / 3] = g  # Feeding beside the king.
        cubs[q >= 2 / 3] = self.problem.xl + self.problem.xu - g  # Expelled to the far side.
        return y

    def _invariant_move(
        self, p: np.ndarray, g: np.ndarray, y: np.ndarray, gamma: np.ndarray
    ) -> np.ndarray:
        X = (p + y) / 2 + _REACH * abs(p - y) * gamma
        X[0] = g + abs(y[0] - g) * gamma[0]
        return X

    def _published_move(
        self, p: np.ndarray, g: np.ndarray, y: np.ndarray, gamma: np.ndarray
    ) -> np.ndarray:
        progress = self.termination.perc  # t / T
        step = 0.1 * (self.problem.xu.mean() - self.problem.xl.mean())
        alpha = np.full((self.pop_size, 1), 1 - progress)
        alpha[: self.n_adults] = step * math.exp(-30 * progress**10)
        X = (p + y) / 2 * (1 + alpha * gamma)
        X[0] = g * (1 + gamma[0] * np.linalg.norm(p[0] - g))
        return X

    def _propose(self, X: np.ndarray) -> Population:
        return population(np.clip(X, *self.problem.bounds()))

    def _initialize_advance(self, infills: Population, **kwargs: object) -> None:
        self.pop = infills.copy()
        self.personal_best = positions(infills)
        self.violation, self.fitness = self._judge(infills)
        self._rerank()

    def _advance(self, infills: Population, **kwargs: object) -> None:
        violation, F = self._judge(infills)
        tied = violation == self.violation
        better = np.where(tied, self.fitness > F, violation < self.violation)
        if better.any():
            self.pop[better] = infills[better]
            self.personal_best[better] = positions(infills[better])
            self.violation[better] = violation[better]
            self.fitness[better] = F[better]
        if self.n_gen % self.rerank_every == 0:
            self._rerank()

    def _judge(self, lions: Population) -> tuple[np.ndarray, np.ndarray]:
        """Each lion's constraint violation, which counts first, and its fitness."""
        F = fitness(lions)
        F[np.isnan(F)] = np.inf
        return lions.get("cv") if self.problem.has_constraints() else np.zeros(len(lions)), F

    def _ranking(self) -> np.ndarray:
        return np.lexsort((self.fitness, self.violation))

    def _rerank(self) -> None:
        order = self._ranking()
        self.pop = self.pop[order]
        self.personal_best = self.personal_best[order]
        self.violation = self.violation[order]
        self.fitness = self.fitness[order]

    def _set_optimum(self) -> None:
        self.opt = self.pop[self._ranking()[:1]]
