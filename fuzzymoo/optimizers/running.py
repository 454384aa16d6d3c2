"""Running any pymoo Algorithm safely: a fitting problem, a start, a seed and a unit-free end."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.evaluator import Evaluator
from pymoo.core.initialization import Initialization
from pymoo.core.result import Result
from pymoo.core.sampling import Sampling
from pymoo.core.termination import NoTermination, Termination
from pymoo.termination.default import DefaultTermination
from pymoo.termination.max_eval import MaximumFunctionCallTermination

from fuzzymoo.common.pairing import check_pairing, derives_from
from fuzzymoo.common.progress import report
from fuzzymoo.optimizers.base import DEFAULT_BUDGET, Optimizer
from fuzzymoo.optimizers.lean import LeanEvaluator

_PYMOO_CMAES = "pymoo.algorithms.soo.nonconvex.cmaes"


def run(
    problem: Any,
    algorithm: Algorithm,
    seed: int,
    termination: Any = None,
    start: np.ndarray | None = None,
    stage: str = "Searching",
) -> Result:
    """pymoo's `minimize`, with its traps handled. Progress is reported as `stage`."""
    check_pairing(problem, algorithm)
    if algorithm.problem is not None:
        raise ValueError("this optimizer has already been set up on a problem: pass a new one")
    algorithm = lean_copy(algorithm)
    if start is not None:
        start_from(algorithm, start)
    if derives_from(algorithm, _PYMOO_CMAES):  # It takes seed 0 to mean the clock.
        seed = draw_seed(np.random.default_rng(seed))
    termination = copy.deepcopy(termination) or _own_termination(algorithm)
    with _global_generator_kept(algorithm):
        algorithm.setup(problem, termination=termination, seed=seed)
        while algorithm.has_next():
            report(stage, algorithm.termination.perc or None)
            algorithm.next()
    result = algorithm.result()
    result.algorithm = algorithm
    return result


def lean_copy(algorithm: Algorithm) -> Algorithm:
    """A copy whose evaluator, unless the user chose one, is the quicker equal of pymoo's."""
    algorithm = copy.deepcopy(algorithm)
    if type(algorithm.evaluator) is Evaluator and vars(algorithm.evaluator) == vars(Evaluator()):
        algorithm.evaluator = LeanEvaluator()
    return algorithm


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(1, 2**31))


def start_from(algorithm: Algorithm, x: np.ndarray) -> None:
    """Make x the optimizer's start, or a member of its first population."""
    if isinstance(algorithm, Optimizer):
        algorithm.start = x
    elif derives_from(algorithm, "pymoo.algorithms.base.local"):
        algorithm.initialization = Initialization(x[None])
    else:
        owner = getattr(algorithm, "initialization", algorithm)
        if not callable(getattr(owner, "sampling", None)):
            raise ValueError(f"{type(algorithm).__name__} can't be given a start")
        owner.sampling = _SamplingWith(x, owner.sampling)


class _SamplingWith(Sampling):
    """Another sampling, with x in place of its first member the first time."""

    def __init__(self, x: np.ndarray, sampling: Sampling) -> None:
        super().__init__()
        self.pending, self.sampling = [x], sampling

    def _do(self, problem: Any, n_samples: int, *args: Any, **kwargs: Any) -> np.ndarray:
        X = self.sampling(problem, n_samples, *args, **kwargs).get("X")
        if self.pending:
            X[0] = self.pending.pop()
        return X


class UntilStalled(Termination):
    """The default budget, or less if the best value stops falling. No units enter."""

    def __init__(self) -> None:
        super().__init__()
        self.best, self.improved_at = np.inf, 0

    def _update(self, algorithm: Any) -> float:
        spent, best = algorithm.evaluator.n_eval, algorithm.opt[0].f
        if best + 1e-10 * abs(best) < self.best:
            self.best, self.improved_at = best, spent
        stalled = spent - self.improved_at > 100 + 30 * algorithm.problem.n_var
        return 1.0 if stalled else spent / DEFAULT_BUDGET


def _own_termination(algorithm: Algorithm) -> Any:
    """pymoo's default rules use fixed tolerances, which would make a fit depend on its units."""
    chosen = algorithm.termination
    if derives_from(algorithm, "pymoo.algorithms.base.local"):
        is_default = type(chosen).__name__ in ("NelderAndMeadTermination", "RobustTermination")
        if is_default:
            return UntilStalled()
    if chosen is None or isinstance(chosen, DefaultTermination | NoTermination):
        return MaximumFunctionCallTermination(DEFAULT_BUDGET)
    return chosen


@contextlib.contextmanager
def _global_generator_kept(algorithm: Algorithm) -> Iterator[None]:
    """pymoo's CMA-ES classes seed NumPy's global generator and draw from it."""
    if not any(
        derives_from(stage, _PYMOO_CMAES) for stage in getattr(algorithm, "stages", [algorithm])
    ):
        yield
        return
    state = np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
