"""The copy of an Algorithm that a run works on. It makes the same search, sooner."""

import copy
from typing import Protocol, runtime_checkable

from pymoo.core.algorithm import Algorithm
from pymoo.core.duplicate import DefaultDuplicateElimination, default_attr
from pymoo.core.evaluator import Evaluator
from pymoo.core.infill import InfillCriterion
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.repair import NoRepair, Repair
from pymoo.core.survival import Survival

from fuzzymoo.optimizers.evaluators import LeanEvaluator
from fuzzymoo.optimizers.populations import positions, quicken
from fuzzymoo.optimizers.starting import HelpedInfill


@runtime_checkable
class _Genetic(Protocol):
    """pymoo's genetic algorithms, and any built on them."""

    mating: InfillCriterion
    survival: Survival | None


@runtime_checkable
class _Mutates(Protocol):
    mutation: Mutation | None


@runtime_checkable
class _Repairs(Protocol):
    repair: Repair


def lean_copy(algorithm: Algorithm) -> Algorithm:
    """A copy whose bookkeeping, unless the user chose it, is the quicker equal of pymoo's."""
    algorithm = copy.deepcopy(algorithm)
    if type(algorithm.evaluator) is Evaluator and vars(algorithm.evaluator) == vars(Evaluator()):
        algorithm.evaluator = LeanEvaluator()
    _quicken_repair(algorithm)
    if isinstance(algorithm, _Genetic):
        _quicken_mating(algorithm.mating)
        _quicken_operator(algorithm.survival)
    if isinstance(algorithm.infill, HelpedInfill):  # After a shallow copy, it serves the original.
        algorithm.infill.algorithm = algorithm
    return algorithm


def _quicken_mating(mating: object) -> None:
    if not isinstance(mating, InfillCriterion):
        return
    duplicates = mating.eliminate_duplicates
    if type(duplicates) is DefaultDuplicateElimination and duplicates.func is default_attr:
        duplicates.func = positions
    _quicken_repair(mating)
    if isinstance(mating, _Mutates):
        _quicken_operator(mating.mutation)


def _quicken_repair(owner: object) -> None:
    if isinstance(owner, _Repairs) and type(owner.repair) is NoRepair:
        owner.repair = _NothingToRepair()


def _quicken_operator(operator: object) -> None:
    if isinstance(operator, Mutation | Survival) and "do" not in vars(operator):
        operator.do = _QuickenedDo(operator)


class _QuickenedDo:
    """Stands in for an operator's `do`, and hands it its population in the quicker class."""

    def __init__(self, operator: Mutation | Survival) -> None:
        self.operator = operator

    def __call__(
        self, problem: Problem, pop: Population, *args: object, **kwargs: object
    ) -> object:
        quicken(pop)
        return type(self.operator).do(self.operator, problem, pop, *args, **kwargs)


class _NothingToRepair(NoRepair):
    """pymoo's reads every individual's variables, and writes them back unchanged."""

    def do(self, problem: Problem, pop: Population, **kwargs: object) -> Population:
        return pop
