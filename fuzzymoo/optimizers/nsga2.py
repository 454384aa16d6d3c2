"""pymoo's NSGA-II, with the operators and settings of MIFCA and of MOVGA."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.algorithm import Algorithm
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.termination.max_gen import MaximumGenerationTermination
from pymoo.util.display.multi import MultiObjectiveOutput

from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.pairing import check_pairing
from fuzzymoo.optimizers.base import refuse_unknown
from fuzzymoo.optimizers.lean import LeanEvaluator, population, positions
from fuzzymoo.optimizers.memetic import MemeticEvaluator
from fuzzymoo.optimizers.operators import (
    CenterCrossover,
    IntervalPoissonMutation,
    LaplaceCrossover,
    ProblemSampling,
    ScalingMutation,
)


class _LeanNSGA2(NSGA2):
    """NSGA-II that mates and ranks whole arrays. With constraints it takes pymoo's own path."""

    operators: ClassVar[tuple[Callable[[float], Crossover], Callable[[float], Mutation]]]

    def __init__(
        self,
        pop_size: int = 50,
        n_gen: int = 100,
        crossover_prob: float = 0.9,
        mutation_prob: float = 0.1,
        **kwargs: Any,
    ) -> None:
        refuse_unknown(type(self), kwargs.keys() - {"sampling"}, [Algorithm])
        generations = MaximumGenerationTermination(whole_number("n_gen", n_gen, 1))
        termination = kwargs.pop("termination", generations)
        defaults = {
            "sampling": ProblemSampling(),
            "evaluator": self._evaluator(),
            "output": MultiObjectiveOutput(),
        }
        super().__init__(
            whole_number("pop_size", pop_size, 2),
            crossover=self.operators[0](crossover_prob),
            mutation=self.operators[1](mutation_prob),
            eliminate_duplicates=False,
            **defaults | kwargs,
        )
        self.termination, self.tournament_type = termination, "comp_by_rank_and_crowding"

    def _evaluator(self) -> LeanEvaluator:
        return LeanEvaluator()

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        check_pairing(problem, self)

    def _infill(self) -> Population:
        if self.problem.has_constraints():
            return super()._infill()
        problem, rng, n_matings = self.problem, self.random_state, -(-self.pop_size // 2)
        # The population is in order of rank and crowding, so the earlier of two wins a tournament.
        winners = rng.integers(len(self.pop), size=(2, 2, n_matings)).min(axis=0)
        parents, crossover = positions(self.pop)[winners], self.mating.crossover
        crossed = rng.random((n_matings, 1)) < crossover.prob.value
        children = np.where(crossed, crossover._do(problem, parents, random_state=rng), parents)
        children = children.reshape(-1, problem.n_var)[: self.pop_size]
        return population(self.mating.mutation._do(problem, children, random_state=rng))

    def _advance(self, infills: Population, **kwargs: Any) -> None:
        if self.problem.has_constraints():
            return super()._advance(infills, **kwargs)
        self._keep_best(np.concatenate([self.pop, infills]).view(Population))

    def _initialize_advance(self, infills: Population, **kwargs: Any) -> None:
        if self.problem.has_constraints():
            return super()._initialize_advance(infills, **kwargs)
        self._keep_best(infills)

    def _keep_best(self, candidates: Population) -> None:
        F = _without_rounding_noise(np.array([each._F for each in candidates.tolist()]))
        ranks, crowding = np.full(len(F), len(F)), np.zeros(len(F))
        for rank, front in enumerate(self.survival.nds.do(F, n_stop_if_ranked=self.pop_size)):
            ranks[front] = rank
            crowding[front] = _crowding(F[front])
        order = np.lexsort((self.random_state.random(len(F)), -crowding, ranks))[: self.pop_size]
        self.pop, self._n_optimal = candidates[order], np.count_nonzero(ranks[order] == 0)
        kept = zip(self.pop.tolist(), ranks[order].tolist(), crowding[order].tolist(), strict=True)
        for individual, rank, distance in kept:
            individual.data["rank"], individual.data["crowding"] = rank, distance

    def _set_optimum(self, **kwargs: Any) -> None:
        if self.problem.has_constraints():
            return super()._set_optimum(**kwargs)
        self.opt = self.pop[: self._n_optimal]


def _without_rounding_noise(F: np.ndarray) -> np.ndarray:
    """Each objective to 9 digits of its median size, or the data's units would break ties."""
    unit = np.sort(abs(F), axis=0)[len(F) // 2]
    return np.rint(F * (1e9 / unit)) if all(1e-290 < each < np.inf for each in unit) else F


def _crowding(F: np.ndarray) -> np.ndarray:
    """The mean gap between each member's neighbours on a front; infinite at its ends."""
    distances = np.zeros(len(F))
    for values in F.T:
        order = values.argsort(kind="stable")
        rising = values[order]
        if rising[0] < rising[-1]:
            distances[order[1:-1]] += (rising[2:] - rising[:-2]) / (rising[-1] - rising[0])
            distances[order[0]] = distances[order[-1]] = np.inf
    return distances / F.shape[1]


class IntervalNSGA2(_LeanNSGA2):
    """NSGA-II with Laplace crossover, interval Poisson mutation and the MIFCA paper's settings.

    `n_gen` ends the run, unless `minimize` is given a termination.
    """

    operators = LaplaceCrossover, IntervalPoissonMutation


class CenterNSGA2(_LeanNSGA2):
    """MOVGA's NSGA-II: it trades whole centres, and writes one FCM step back into each child."""

    operators = CenterCrossover, ScalingMutation

    def _evaluator(self) -> LeanEvaluator:
        return MemeticEvaluator(1)

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        super()._setup(problem, **kwargs)
        if not hasattr(problem, "max_clusters"):
            raise ValueError(
                f"CenterNSGA2 needs a problem with a variable number of centres, and "
                f"{problem.name()} is not one: use interval-nsga2 or nsga2"
            )
