"""What every one of our optimizers owes to pymoo's interfaces."""

import pickle

import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose, assert_array_equal
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.constraints.as_penalty import ConstraintsAsPenalty
from pymoo.core.evaluator import Evaluator
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.problems.static import StaticProblem

from fuzzymoo.clustering import make_optimizer
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.optimizers import Alternating, LionSwarm, SwapSearch
from fuzzymoo.optimizers.running import run

NAMES = ["alternating", "swap", "lion", "lion-published", "lion-memetic", "lion+alternating"]
END = ("n_gen", 12)


@pytest.fixture(scope="module")
def problem():
    return FCMEnergy(np.random.default_rng(0).normal(size=(200, 2)), 6)


@pytest.mark.parametrize("name", NAMES)
def test_ask_and_tell_gives_what_minimize_gives(problem, name):
    expected = minimize(problem, make_optimizer(name), END, seed=3)
    algorithm = make_optimizer(name).setup(problem, termination=END, seed=3)
    while algorithm.has_next():
        candidates = algorithm.ask()
        algorithm.evaluator.eval(problem, candidates)
        algorithm.tell(infills=candidates)
    assert_array_equal(algorithm.result().X, expected.X)
    assert pytest.approx(problem.evaluate(expected.X)) == expected.F


@pytest.mark.parametrize("name", ["alternating", "swap", "lion"])
@pytest.mark.parametrize("own_evaluator", [True, False])
def test_values_may_come_from_outside(problem, name, own_evaluator):
    algorithm = make_optimizer(name).setup(problem, termination=END, seed=3)
    while algorithm.has_next():
        candidates = algorithm.ask()
        static = StaticProblem(problem, F=problem.evaluate(candidates.get("X")))
        (algorithm.evaluator if own_evaluator else Evaluator()).eval(static, candidates)
        algorithm.tell(infills=candidates)
    assert_array_equal(algorithm.result().X, minimize(problem, make_optimizer(name), END, seed=3).X)


@pytest.mark.parametrize("name", [*NAMES, "cmaes"])
def test_a_pickled_run_resumes_to_the_same_result(problem, name):
    algorithm = make_optimizer(name).setup(problem, termination=END, seed=0)
    algorithm.next()
    algorithm.next()
    resumed = pickle.loads(pickle.dumps(algorithm)).run()
    unbroken = minimize(problem, make_optimizer(name), END, seed=0)
    assert_allclose(resumed.X, unbroken.X, rtol=1e-10 if name == "cmaes" else 0)


@pytest.mark.parametrize("name", NAMES)
def test_callbacks_history_and_output_see_every_generation(problem, name, capsys):
    seen = []
    result = minimize(
        problem,
        make_optimizer(name),
        ("n_gen", 3),
        seed=0,
        callback=lambda algorithm: seen.append(algorithm.opt[0].f),
        save_history=True,
        verbose=True,
    )
    assert [each.opt[0].f for each in result.history] == seen
    assert len(seen) == 3
    assert all(each.problem is problem for each in result.history)
    assert "f_min" in capsys.readouterr().out


@pytest.mark.parametrize("name", NAMES)
def test_every_pass_over_the_data_is_counted(name):
    class Counted(FCMEnergy):
        passes = 0

        def energies(self, X):
            self.passes += len(X)
            return super().energies(X)

        def iterate(self, X):
            self.passes += len(X)
            return super().iterate(X)

        def ranked_swaps(self, x, count, rng):
            self.passes += 3
            return super().ranked_swaps(x, count, rng)

    problem = Counted(textbook.blobs()[0], 4)
    result = minimize(problem, make_optimizer(name), END, seed=0)
    assert result.algorithm.evaluator.n_eval == problem.passes


@pytest.mark.parametrize("kind", [Alternating, LionSwarm, SwapSearch])
def test_a_misspelt_keyword_and_two_objectives_are_refused(kind):
    with pytest.raises(TypeError, match="popsize"):
        kind(popsize=7)
    with pytest.raises(ValueError, match="nsga2"):
        minimize(get_problem("zdt1"), kind())


def test_a_stock_optimizer_for_two_objectives_is_refused_under_minimize(problem):
    with pytest.raises(ValueError, match="use alternating, swap, lion"):
        minimize(problem, NSGA2(), END)


@pytest.mark.parametrize("name", ["alternating", "swap", "lion-memetic"])
def test_an_optimizer_that_steps_refuses_a_problem_with_no_step(name):
    with pytest.raises(ValueError, match="alternating step"):
        minimize(get_problem("sphere"), make_optimizer(name))


@pytest.mark.parametrize("name", ["lion", "cmaes", "ga", "dual-annealing"])
def test_a_problem_that_pymoo_has_wrapped_is_solved(name):
    penalised = ConstraintsAsPenalty(get_problem("g24"), 100.0)
    assert -5.51 < run(penalised, make_optimizer(name), 0, ("n_eval", 400)).F[0] < -4
