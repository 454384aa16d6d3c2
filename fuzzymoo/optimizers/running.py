"""Running any pymoo Algorithm safely: a fitting problem, a start, a seed and a unit-free end."""

import contextlib
import copy
import random
from collections.abc import Iterator

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem
from pymoo.core.result import Result
from pymoo.core.termination import NoTermination, Termination
from pymoo.termination.default import DefaultTermination
from pymoo.termination.robust import RobustTermination

from fuzzymoo.common.pairing import check_pairing
from fuzzymoo.common.progress import report
from fuzzymoo.common.protocols import Converging, LocalSearch, stages_of
from fuzzymoo.optimizers.copying import lean_copy
from fuzzymoo.optimizers.settings import set_start
from fuzzymoo.optimizers.starting import Solution, usable_seed
from fuzzymoo.optimizers.termination import UntilStalled, default_budget


def run(
    problem: Problem,
    algorithm: Algorithm,
    seed: int,
    termination: Termination | tuple[str, int] | None = None,
    start: np.ndarray | None = None,
    stage: str = "Searching",
) -> Result:
    """pymoo's `minimize`, with its traps handled.

    Parameters
    ----------
    problem : pymoo Problem
    algorithm : pymoo Algorithm
        It is copied, not changed.
    seed : int
    termination : pymoo Termination or tuple, optional
        By default the algorithm's own, unless that is one of pymoo's with fixed tolerances.
    start : (n_var,) array, optional
        A solution to start from, in place of the algorithm's own `start`.
    stage : str
        What progress is reported as.

    Returns
    -------
    pymoo Result
        Its `algorithm` is the copy that ran.
    """
    check_pairing(problem, algorithm)
    if algorithm.problem is not None:
        raise ValueError("this optimizer has already been set up on a problem: pass a new one")
    algorithm = lean_copy(algorithm)
    if start is not None:
        set_start(algorithm, Solution(start))
    termination = copy.deepcopy(termination) or _own_termination(algorithm)
    # Our iterations draw only from their own generator, and are too quick to pay for more.
    is_ours = all(isinstance(each, Converging) for each in stages_of(algorithm))
    with contextlib.nullcontext() if is_ours else seeded_globals(seed):
        algorithm.setup(problem, termination=termination, seed=usable_seed(algorithm, seed))
        while algorithm.has_next():
            report(stage, algorithm.termination.perc or None)
            algorithm.next()
    result = algorithm.result()
    result.algorithm = algorithm
    return result


@contextlib.contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Code that draws from the global generators repeats too, and leaves them as they were."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def _own_termination(algorithm: Algorithm) -> Termination:
    """pymoo's default rules use fixed tolerances, which would make a fit depend on its units."""
    chosen = algorithm.termination
    if isinstance(algorithm, LocalSearch):
        from pymoo.algorithms.soo.nonconvex.nelder import NelderAndMeadTermination

        if isinstance(chosen, NelderAndMeadTermination | RobustTermination):
            return UntilStalled()
    if chosen is None or isinstance(chosen, DefaultTermination | NoTermination):
        return default_budget()
    return chosen
