"""pymoo's multi-objective optimizers, with the population and generations of `IntervalNSGA2`."""

from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.termination.max_gen import MaximumGenerationTermination

from fuzzymoo.common.checks import whole_number
from fuzzymoo.optimizers.stock import stock


def stock_pareto(path: str, pop_size: int = 50, n_gen: int = 100, **parameters: Any) -> Algorithm:
    """The Algorithm at `pymoo.algorithms.moo.<path>`.

    NSGA-III and MOEA/D get `pop_size` evenly spaced reference directions for two objectives.
    """
    shares = np.linspace(0, 1, whole_number("pop_size", pop_size, 2))
    directed = path.startswith(("nsga3", "moead"))
    size = (
        {"ref_dirs": np.column_stack([shares, 1 - shares])} if directed else {"pop_size": pop_size}
    )
    algorithm = stock(f"moo.{path}", **{**size, **parameters})
    algorithm.termination = MaximumGenerationTermination(whole_number("n_gen", n_gen, 1))
    return algorithm
