"""One optimizer after another, under one budget."""

from typing import Any

from pymoo.core.algorithm import Algorithm
from pymoo.core.evaluator import Evaluator
from pymoo.core.population import Population
from pymoo.termination.max_eval import MaximumFunctionCallTermination

from fuzzymoo.common.pairing import check_pairing
from fuzzymoo.optimizers.base import DEFAULT_BUDGET, Optimizer, UntilFinished
from fuzzymoo.optimizers.running import draw_seed, lean_copy, start_from

_FINISHING_SHARE = 0.2


class Chain(Optimizer):
    """Each stage starts from the best solution of the one before.

    Stages share the budget equally, except that a last stage which converges by itself, such as
    `Alternating`, is left only a fifth. A stage that ends early hands over at once.
    """

    opt: Any

    def __init__(self, *stages: Algorithm, **kwargs: Any) -> None:
        if len(stages) < 2:
            raise ValueError("a Chain needs at least two stages")
        budget = MaximumFunctionCallTermination(DEFAULT_BUDGET)
        super().__init__(**{"termination": budget, "evaluator": _StageEvaluator()} | kwargs)
        self.stages = [lean_copy(stage) for stage in stages]
        converges = isinstance(stages[-1].termination, UntilFinished)
        earlier = len(stages) - 1
        share = (1 - _FINISHING_SHARE) / earlier if converges else 1 / len(stages)
        self._ends = [share * (k + 1) for k in range(earlier)] + [1.0]

    def _setup(self, problem: Any, **kwargs: Any) -> None:
        for stage in self.stages:
            check_pairing(problem, stage)
        self._position, self._progress = -1, 0.0

    @property
    def stage(self) -> Algorithm:
        return self.stages[self._position]

    def _begin_stage(self, start: Any) -> None:
        self._position += 1
        self._began = self.termination.perc
        if start is not None:
            start_from(self.stage, start)
        self.stage.evaluator.n_eval = self.evaluator.n_eval
        self.evaluator.running = self.stage.evaluator
        seed = draw_seed(self.random_state)
        self.stage.setup(self.problem, termination=UntilFinished(), seed=seed)

    def _initialize_infill(self) -> Population:
        self._begin_stage(self.start)
        return self.stage.ask()

    def _infill(self) -> Population | None:
        previous, self._progress = self._progress, self.termination.perc
        end = self._ends[self._position]
        would_overrun = 2 * self._progress - previous > end + 1e-9
        if self.stage is not self.stages[-1] and (would_overrun or not self.stage.has_next()):
            self._begin_stage(self.opt[0].X)
        else:  # A schedule, such as the published lion's, runs over the stage's own share.
            self.stage.termination.perc = (self._progress - self._began) / (end - self._began)
        return self.stage.ask()

    def _advance(self, infills: Population | None = None, **kwargs: Any) -> None:
        self.stage.tell(infills=infills)
        self.evaluator.n_eval = self.stage.evaluator.n_eval
        self.pop = self.stage.pop
        if self.stage is self.stages[-1] and not self.stage.has_next():
            self.finish()

    _initialize_advance = _advance

    def _set_optimum(self) -> None:
        found = self.stage.opt
        # A fixed point is the answer even where its energy is higher.
        follows_stage = getattr(self.stage, "iterates", False) or self.opt is None
        if follows_stage or (found[0].cv, found[0].f) <= (self.opt[0].cv, self.opt[0].f):
            self.opt = found


class _StageEvaluator(Evaluator):
    """Leaves evaluation, and the count of it, to the running stage."""

    running: Evaluator

    def eval(self, problem: Any, pop: Any, **kwargs: Any) -> Any:
        pop = self.running.eval(problem, pop, **kwargs)
        self.n_eval = self.running.n_eval
        return pop
