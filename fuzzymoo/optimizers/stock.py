"""pymoo's own optimizers. Each is imported when it is asked for: some take seconds to load."""

import pkgutil
from typing import Any

from pymoo.core.algorithm import Algorithm

from fuzzymoo.common.checks import whole_number
from fuzzymoo.optimizers.base import refuse_unknown

_LEAST = {"pop_size": 2, "n_offsprings": 1, "n_sample_points": 1, "n_points_per_iteration": 1}

# Subclasses that make the same search several times sooner.
_LEAN = {
    "soo.nonconvex.ga:GA": "fuzzymoo.optimizers.lean_ga:GA",
    "soo.nonconvex.pso:PSO": "fuzzymoo.optimizers.lean_pso:PSO",
    "soo.nonconvex.de:DE": "fuzzymoo.optimizers.lean_de:DE",
    "soo.nonconvex.pattern:PatternSearch": "fuzzymoo.optimizers.lean_pattern:PatternSearch",
    "soo.nonconvex.random_search:RandomSearch": "fuzzymoo.optimizers.lean_random:RandomSearch",
    "soo.nonconvex.nelder:NelderMead": "fuzzymoo.optimizers.lean_nelder_mead:NelderMead",
}


def stock(path: str, **parameters: Any) -> Algorithm:
    """The Algorithm at `pymoo.algorithms.<path>`, refusing the keywords that it would swallow."""
    kind = pkgutil.resolve_name(_LEAN.get(path, f"pymoo.algorithms.{path}"))
    refuse_unknown(kind, parameters, kind.__mro__)
    for name in parameters.keys() & _LEAST.keys():
        whole_number(name, parameters[name], _LEAST[name])
    try:
        return kind(**parameters)
    except Exception as error:  # pymoo refuses a setting with a bare Exception or an assertion.
        raise ValueError(f"{kind.__name__}: {error}") from error
