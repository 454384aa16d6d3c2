"""One optimizer after another, under one budget."""

from typing import Any

from pymoo.core.algorithm import Algorithm
from pymoo.core.evaluator import Evaluator
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.termination import Termination
from pymoo.termination.max_eval import MaximumFunctionCallTermination

from fuzzymoo.common.protocols import Converging, iterates, stages_of
from fuzzymoo.optimizers.adapters.adapting import as_algorithm
from fuzzymoo.optimizers.adapters.function import Search
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.settings import has_start, set_start, with_settings
from fuzzymoo.optimizers.starting import Solution, Start, draw_seed, usable_seed
from fuzzymoo.optimizers.termination import UntilFinished, budget_of, default_budget

_FINISHING_SHARE = 0.2  # Chosen: an iteration rarely needs more than a few dozen evaluations.


class Chain(Optimizer):
    """Optimizers in turn, each starting from the best solution of the one before.

    Stages share the budget equally, except that a last stage which converges by itself, such as
    `Alternating`, is left only a fifth. A stage that ends early hands over at once.

    Parameters
    ----------
    *stages : pymoo Algorithms or search functions
        At least two. For a name, pass `make_optimizer(name)`.
    start : "random", "k-means++" or array, optional
        The first stage's.
    sort : bool, optional
        Every stage's.
    **kwargs
        Those of pymoo's `Algorithm`.

    Examples
    --------
    >>> from pymoo.optimize import minimize
    >>> from fuzzymoo.objectives import FCMEnergy
    >>> from fuzzymoo.optimizers import Alternating, LionSwarm
    >>> problem = FCMEnergy([[0], [1], [8], [9]], 2)
    >>> result = minimize(problem, Chain(LionSwarm(10), Alternating()), ("n_eval", 100), seed=0)
    >>> problem.decode(result.X).round(1).tolist()
    [[0.5], [8.5]]
    """

    applies_settings = True
    opt: Population

    def __init__(
        self,
        *stages: Algorithm | Search,
        start: Start = None,
        sort: bool | None = None,
        **kwargs: Any,
    ) -> None:
        if len(stages) < 2:
            raise ValueError("a Chain needs at least two stages")
        defaults = {"termination": default_budget(), "evaluator": _StageEvaluator()}
        super().__init__(**defaults | kwargs)
        first, *later = (each for stage in stages for each in stages_of(as_algorithm(stage)))
        if any(map(has_start, later)):
            raise ValueError("only a chain's first stage takes a start: the rest go on from it")
        self.stages = [with_settings(first, start, sort)]
        self.stages += [with_settings(stage, sort=sort) for stage in later]
        converges = isinstance(later[-1], Converging)
        share = (1 - _FINISHING_SHARE) / len(later) if converges else 1 / len(self.stages)
        self._ends = [share * (k + 1) for k in range(len(later))] + [1.0]
        self._position = -1
        self._progress = 0.0

    @property
    def stage(self) -> Algorithm:
        """The stage that is running."""
        return self.stages[self._position]

    def _begin_stage(self) -> None:
        self._position += 1
        self._began = self.termination.perc
        self.stage.evaluator.n_eval = self.evaluator.n_eval
        self.evaluator.running = self.stage.evaluator
        share: Termination = _Share(round(self._ends[self._position] * budget_of(self.termination)))
        if isinstance(self.stage, Converging):  # Told of no budget, it hands over when it is done.
            share = UntilFinished()
        # The first stage does just what it would do alone.
        seed = self.seed if self._position == 0 else draw_seed(self.random_state)
        self.stage.setup(self.problem, termination=share, seed=usable_seed(self.stage, seed))

    def _initialize_infill(self) -> Population:
        self._begin_stage()
        return self.stage.ask()

    def _infill(self) -> Population | None:
        previous = self._progress
        self._progress = self.termination.perc
        end = self._ends[self._position]
        would_overrun = 2 * self._progress - previous > end + 1e-9
        if self.stage is not self.stages[-1] and (would_overrun or not self.stage.has_next()):
            set_start(self.stages[self._position + 1], Solution(self.opt[0].X))
            self._begin_stage()
        else:  # A schedule, such as the published lion's, runs over the stage's own share.
            self.stage.termination.perc = (self._progress - self._began) / (end - self._began)
        return self.stage.ask()

    def _advance(self, infills: Population | None = None, **kwargs: object) -> None:
        self.stage.tell(infills=infills)
        self.evaluator.n_eval = self.stage.evaluator.n_eval
        self.pop = self.stage.pop
        if self.stage is self.stages[-1] and not self.stage.has_next():
            self.finish()

    _initialize_advance = _advance

    def _set_optimum(self) -> None:
        found = self.stage.opt
        # A fixed point is the answer even where its energy is higher.
        follows_stage = iterates(self.stage) or self.opt is None
        if follows_stage or (found[0].cv, found[0].f) <= (self.opt[0].cv, self.opt[0].f):
            self.opt = found


class _Share(MaximumFunctionCallTermination):
    """Tells a stage at which evaluation its share ends. The chain sets its progress."""

    def _update(self, algorithm: Algorithm) -> float:
        return self.perc


class _StageEvaluator(Evaluator):
    """Leaves evaluation, and the count of it, to the running stage."""

    running: Evaluator

    def eval(self, problem: Problem, pop: Population, **kwargs: object) -> Population:
        pop = self.running.eval(problem, pop, **kwargs)
        self.n_eval = self.running.n_eval
        return pop
