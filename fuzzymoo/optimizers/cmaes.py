"""CMA-ES with the active update. Numbers in brackets are equations of Hansen's tutorial (2016)."""

import math
from typing import Any

import numpy as np
from pymoo.core.population import Population
from pymoo.termination.max_eval import MaximumFunctionCallTermination

from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.optimizers.base import DEFAULT_BUDGET, Optimizer, require_bounds
from fuzzymoo.optimizers.lean import best_of, fitness, population, positions

_FIRST_SAMPLE = 20
_LEAST_STEP, _MOST_STEP, _MOST_ELONGATION = 1e-9, 1e3, 1e7


class CMAES(Optimizer):
    """Starts at the best of a few random points. `sigma` is a share of each variable's range.

    Candidates are mirrored into the box. The run ends early on step size alone, never on a value.
    """

    opt: Any

    def __init__(self, sigma: float = 0.1, pop_size: int | None = None, **kwargs: Any) -> None:
        super().__init__(**{"termination": MaximumFunctionCallTermination(DEFAULT_BUDGET)} | kwargs)
        self.sigma = number_above("sigma", sigma, 0)
        self.pop_size = None if pop_size is None else whole_number("pop_size", pop_size, 2)

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        require_bounds(problem, "CMAES")
        self.spans = problem.xu - problem.xl

    def _initialize_infill(self) -> Population:
        if self.start is not None:
            return population(np.array(self.start, float)[None])
        fractions = self.random_state.random((_FIRST_SAMPLE, self.problem.n_var))
        return population(self.problem.xl + self.spans * fractions)

    def _initialize_advance(self, infills: Population, **kwargs: Any) -> None:
        best = positions(best_of(self.problem, infills))[0] - self.problem.xl
        size = self.pop_size or 4 + int(3 * math.log(len(best)))  # (48)
        self.normal = _Normal(best / np.where(self.spans, self.spans, 1), self.sigma, size)

    def _infill(self) -> Population:
        mirrored = 1 - abs(self.normal.draw(self.random_state) % 2 - 1)
        candidates = population(
            np.minimum(self.problem.xl + self.spans * mirrored, self.problem.xu)
        )
        for draw, candidate in enumerate(candidates.tolist()):
            candidate.data["draw"] = draw
        return candidates

    def _advance(self, infills: Population, **kwargs: Any) -> None:
        """`tell` may give the candidates in any order. Those that it leaves out rank last."""
        self.pop, keys = infills, np.full((2, len(self.normal.weights)), np.inf)
        draws = [candidate.data["draw"] for candidate in infills.tolist()]
        keys[0, draws] = fitness(infills)
        keys[1, draws] = infills.get("cv") if self.problem.has_constraints() else 0
        self.normal.adapt(np.lexsort(keys))
        if self.normal.is_spent:
            self.finish()

    def _set_optimum(self) -> None:
        self.opt = best_of(self.problem, self.opt, self.pop)


class _Normal:
    """The search distribution N(mean, sigma^2 C), where C = B D^2 B'."""

    def __init__(self, mean: np.ndarray, sigma: float, size: int) -> None:
        self.mean, self.sigma, self.generation = mean, sigma, 0
        n, self.mu = len(mean), size // 2
        raw = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))  # (49)
        good, bad = raw[: self.mu], raw[self.mu :]
        self.mu_eff = mu_eff = good.sum() ** 2 / (good @ good)
        self.c_s = (mu_eff + 2) / (n + mu_eff + 5)  # (55)
        self.d_s = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + self.c_s
        self.c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)  # (56)
        self.c_1 = c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)  # (57)
        self.c_mu = c_mu = min(1 - c_1, 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
        mu_bad = bad.sum() ** 2 / (bad @ bad)
        alpha = min(1 + c_1 / c_mu, 1 + 2 * mu_bad / (mu_eff + 2), (1 - c_1 - c_mu) / (n * c_mu))
        self.weights = np.concatenate([good / good.sum(), alpha * bad / -bad.sum()])  # (50 to 53)
        self.usual_length = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
        self.C, self.B, self.D = np.eye(n), np.eye(n), np.ones(n)
        self.p_s, self.p_c = np.zeros((2, n))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        self.z = rng.standard_normal((len(self.weights), len(self.mean)))
        self.y = (self.z * self.D) @ self.B.T  # (38 to 40)
        return self.mean + self.sigma * self.y

    def adapt(self, ranking: np.ndarray) -> None:
        """Learn from the order of the last draws, best first."""
        n, mu, mu_eff, c_s, c_c = len(self.mean), self.mu, self.mu_eff, self.c_s, self.c_c
        z, y, w = self.z[ranking], self.y[ranking], self.weights.copy()
        self.generation += 1
        step = w[:mu] @ y[:mu]
        self.mean = self.mean + self.sigma * step  # (42)

        whitened = self.B @ (w[:mu] @ z[:mu])
        self.p_s = (1 - c_s) * self.p_s + math.sqrt(c_s * (2 - c_s) * mu_eff) * whitened  # (43)
        length = math.sqrt(self.p_s @ self.p_s) / self.usual_length
        self.sigma *= math.exp(min(c_s / self.d_s * (length - 1), 1))  # (44)

        h = length / math.sqrt(1 - (1 - c_s) ** (2 * self.generation)) < 1.4 + 2 / (n + 1)
        self.p_c = (1 - c_c) * self.p_c + h * math.sqrt(c_c * (2 - c_c) * mu_eff) * step  # (45)
        kept = 1 + self.c_1 * ((not h) * c_c * (2 - c_c) - 1) - self.c_mu * w.sum()
        w[mu:] *= n / np.einsum("ij,ij->i", z[mu:], z[mu:])  # (46)
        self.C *= kept
        self.C += (self.c_1 * self.p_c)[:, None] * self.p_c + (y.T * (self.c_mu * w)) @ y  # (47)
        if self.generation % math.ceil(0.1 / (n * (self.c_1 + self.c_mu))) == 0:
            squares, self.B = np.linalg.eigh(self.C)
            self.D = np.sqrt(np.maximum(squares, 0))

    @property
    def is_spent(self) -> bool:
        shortest, longest = self.D[0], self.D[-1]
        is_usable = _LEAST_STEP < self.sigma * longest < _MOST_STEP
        return not is_usable or longest > _MOST_ELONGATION * shortest
