"""Every optimizer by name. It lies this low so that objectives and messages can name them too."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["stepping", "searching", "pareto"]
"""It needs the objective's update; it needs only one objective's values; it takes several."""


class OptimizerEntry(NamedTuple):
    """A row of the registry."""

    target: str
    """`module:name` of an Algorithm class or a search function, imported when it is asked for."""
    summary: str
    kind: Kind = "searching"
    settings: Mapping[str, object] = {}
    """The parameters that this name stands for."""


def _ours(
    target: str, summary: str, kind: Kind = "searching", **settings: object
) -> OptimizerEntry:
    return OptimizerEntry(f"fuzzymoo.optimizers.{target}", summary, kind, settings)


def _pymoo(target: str, summary: str) -> OptimizerEntry:
    return OptimizerEntry(f"pymoo.algorithms.soo.nonconvex.{target}", summary)


def _pareto(target: str, summary: str) -> OptimizerEntry:
    as_in_mifca = {"pop_size": 50, "n_gen": 100}
    return OptimizerEntry(f"pymoo.algorithms.moo.{target}", summary, "pareto", as_in_mifca)


# The names that other code chooses by default.
ALTERNATING = "alternating"
SWAP = "swap"
LION = "lion"
LION_PUBLISHED = "lion-published"
GA = "ga"
GA_MEMETIC = "ga-memetic"
PSO = "pso"
NELDER_MEAD = "nelder-mead"
INTERVAL_NSGA2 = "interval-nsga2"
MOVGA_NSGA2 = "movga-nsga2"
NSGA2 = "nsga2"
SMS_EMOA = "sms-emoa"
SPEA2 = "spea2"

OPTIMIZERS = {
    ALTERNATING: _ours("alternating:Alternating", "the classic iteration, accelerated", "stepping"),
    SWAP: _ours("swap:SwapSearch", "global search that moves one centre at a time", "stepping"),
    LION: _ours("lion:LionSwarm", "lion swarm, unit-invariant"),
    LION_PUBLISHED: _ours("lion:LionSwarm", "lion swarm, as published", form="published"),
    "lion-memetic": _ours(
        "lion:LionSwarm", "lion swarm with alternating steps", "stepping", steps=3
    ),
    GA: _ours("adapters.mended:GA", "genetic algorithm"),
    GA_MEMETIC: _ours("adapters.mended:GA", "GA with alternating steps", "stepping", steps=3),
    PSO: _ours("adapters.mended:PSO", "particle swarm"),
    "de": _pymoo("de:DE", "differential evolution"),
    "cmaes": _ours("adapters.cmaes:CMAES", "CMA-ES with restarts"),
    NELDER_MEAD: _pymoo("nelder:NelderMead", "Nelder-Mead simplex"),
    "pattern-search": _ours("adapters.mended:PatternSearch", "Hooke-Jeeves search"),
    "random": _pymoo("random_search:RandomSearch", "random search"),
    "powell": _ours("adapters.scipy_searches:powell", "Powell's conjugate directions"),
    "dual-annealing": _ours("adapters.scipy_searches:dual_annealing", "simulated annealing"),
    "direct": _ours("adapters.scipy_searches:direct", "DIRECT, which divides the box"),
    INTERVAL_NSGA2: _ours("nsga2:IntervalNSGA2", "NSGA-II with MIFCA's operators", "pareto"),
    MOVGA_NSGA2: _ours("nsga2:CenterNSGA2", "NSGA-II with MOVGA's operators", "pareto"),
    NSGA2: _pareto("nsga2:NSGA2", "NSGA-II"),
    "nsga3": _pareto("nsga3:NSGA3", "NSGA-III"),
    SMS_EMOA: _pareto("sms:SMSEMOA", "selection by hypervolume"),
    SPEA2: _pareto("spea2:SPEA2", "strength Pareto evolutionary algorithm"),
    "moead": _pareto("moead:MOEAD", "MOEA/D, by decomposition"),
    "rvea": _pareto("rvea:RVEA", "selection guided by reference vectors"),
}


def names_of(*kinds: Kind) -> str:
    """The optimizers of these kinds, as "a, b or c", for a message."""
    *most, last = (name for name, entry in OPTIMIZERS.items() if entry.kind in kinds)
    return f"{', '.join(most)} or {last}"
