"""pymoo's adaptive particle swarm on arrays: the same draws, so the same search."""

from typing import Any

import numpy as np
from pymoo.algorithms.soo.nonconvex import pso
from pymoo.core.population import Population
from pymoo.core.repair import NoRepair
from pymoo.operators.repair.bounds_repair import repair_random_init

from fuzzymoo.optimizers.lean import fitness, is_plain, polynomial_mutation, population, positions

_REDRAWS = 20


class PSO(pso.PSO):
    """`pop` holds the personal bests. Constraints and repairs are left to pymoo's own code."""

    c1: float
    c2: float
    f: float

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        super()._setup(problem, **kwargs)
        self.is_lean = is_plain(problem) and type(self.repair) is NoRepair

    def _initialize_advance(self, infills: Population, **kwargs: Any) -> None:
        super()._initialize_advance(infills, **kwargs)
        self.velocity = infills.get("V")
        if self.is_lean:
            self.places, self.personal_best = positions(infills), positions(infills)
            self.fitness, self.has_improved = fitness(infills), True

    def _infill(self) -> Population:
        if not self.is_lean:
            return super()._infill()
        self.leader = self.opt[0].X
        X, self.velocity = self._fly()
        if self.pertube_best:
            best, rng = [self._best()], self.random_state
            eta = rng.uniform(5, 30)
            X[best] = polynomial_mutation(self.problem, self.personal_best[best], eta, rng)
        return population(X)

    def _fly(self) -> tuple[np.ndarray, np.ndarray]:
        """New places and velocities. A particle that would leave the box draws again."""
        (low, high), rng, X = self.problem.bounds(), self.random_state, self.places
        inertia, own, social = self.w * self.velocity, self.personal_best - X, self.leader - X
        V, count = np.empty_like(X), len(X)
        rows: Any = slice(None)
        for _ in range(1 + _REDRAWS):
            r1, r2 = rng.random((2, count, X.shape[1]))
            pull = inertia[rows] + self.c1 * r1 * own[rows] + self.c2 * r2 * social[rows]
            V[rows] = np.minimum(np.maximum(pull, -self.V_max), self.V_max)
            moved = X + V
            rows = ((moved < low) | (moved > high)).any(axis=1).nonzero()[0]
            if (count := len(rows)) == 0:
                return moved, V
        return repair_random_init(moved, X, low, high, random_state=rng), V

    def _advance(self, infills: Population, **kwargs: Any) -> None:
        if not self.is_lean:
            return super()._advance(infills, **kwargs)
        self.particles, X, F = infills, positions(infills), fitness(infills)
        improved = (self.fitness > F).nonzero()[0]
        if len(improved):
            is_known = (X[improved, None] == self.personal_best).all(axis=2).any(axis=1)
            is_repeat = (X[improved, None] == X).all(axis=2).argmax(axis=1) < improved
            improved = improved[~(is_known | is_repeat)]
            self.pop[improved] = infills[improved]
            self.personal_best[improved], self.fitness[improved] = X[improved], F[improved]
        self.places = X
        if self.adaptive:
            has_changed = len(improved) or self.has_improved
            self._adapt_to(self._evolutionary_factor() if has_changed else self.f)
        self.has_improved = len(improved) > 0

    def _evolutionary_factor(self) -> float:
        """How far the leader is from the swarm, between its most and least central members."""
        X, spans = self.personal_best, self.problem.xu - self.problem.xl
        gaps = (np.concatenate([X, self.leader[None]])[:, None] - X) / np.where(spans, spans, 1)
        distances = np.sqrt((gaps**2).sum(axis=2))
        remoteness = distances[:-1].sum(axis=1) / (len(X) - 1)
        # The mean over a copy for each particle, which rounds as pymoo's does.
        leader = distances[-1:].repeat(len(X), axis=0).mean()
        least, most = remoteness.min(), remoteness.max()
        return (leader - least) / (most - least + 1e-32)

    def _adapt_to(self, f: float) -> None:
        """Zhan, Zhang, Li and Chung (2009): the swarm's state sets its coefficients."""
        states = pso.S1_exploration, pso.S2_exploitation, pso.S3_convergence, pso.S4_jumping_out
        state = max(range(4), key=lambda k: states[k](f))
        own, social = ((1, -1), (0.5, -0.5), (0.5, 0.5), (-1, 1))[state]
        delta = 0.05 + self.random_state.random() * 0.05
        c1 = max(1.5, min(2.5, self.c1 + own * delta))
        c2 = max(1.5, min(2.5, self.c2 + social * delta))
        if c1 + c2 > 4.0:
            c1 = 4.0 * (c1 / (c1 + c2))
            c2 = 4.0 * (c2 / (c1 + c2))
        self.f, self.strategy, self.c1, self.c2 = f, state + 1, c1, c2
        self.w = 1 / (1 + 1.5 * np.exp(-2.6 * f))

    def _best(self) -> int:
        return int(self.fitness.argsort(kind="stable")[0])

    def _set_optimum(self) -> None:
        if not self.is_lean:
            return super()._set_optimum()
        self.opt = self.pop[[self._best()]]
