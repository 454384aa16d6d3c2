"""The names of pymoo's optimizers give pymoo's searches, evaluation for evaluation."""

import pickle
from functools import partial

import numpy as np
import pytest
from pymoo.algorithms.soo.nonconvex import pattern
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.es import ES
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.nelder import NelderMead
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.algorithms.soo.nonconvex.random_search import RandomSearch
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from fuzzymoo.clustering.specs import make_optimizer
from fuzzymoo.optimizers.running import run


class Logged(Problem):
    """Its optimum is near a bound, and rounding makes ties."""

    def __init__(self, n_var, decimals=15, constrained=False):
        super().__init__(n_var=n_var, n_ieq_constr=int(constrained), xl=-2.0, xu=3.0)
        self.decimals, self.seen = decimals, []

    def _evaluate(self, X, out, *args, **kwargs):
        self.seen += X.tolist()
        out["F"] = ((X - 2.9) ** 2 - np.cos(5 * X)).sum(axis=1).round(self.decimals)
        if self.n_ieq_constr:
            out["G"] = X[:, 0] - 1


PAIRS = {
    "ga:pop_size=21": GA(pop_size=21),
    "ga:pop_size=10,n_offsprings=3,eliminate_duplicates=False": GA(
        pop_size=10, n_offsprings=3, eliminate_duplicates=False
    ),
    "pso": PSO(),
    "pso:pop_size=7,adaptive=False,pertube_best=False": PSO(7, adaptive=False, pertube_best=False),
    "nelder-mead": NelderMead(),
    "de": DE(),
    "pymoo.algorithms.soo.nonconvex.es:ES:n_offsprings=35": ES(n_offsprings=35),
    "de:pop_size=9,F=0.8,CR=0.7": DE(9, F=0.8, CR=0.7),
    "de:pop_size=9,variant=DE/rand/1/exp": DE(9, variant="DE/rand/1/exp"),
    "random:n_points_per_iteration=30": RandomSearch(30),
}


SHAPES = [(3, 0), (2, 15, True)]


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("shape", SHAPES)
def test_the_trajectory_is_pymoos(name, shape):
    ours, theirs = Logged(*shape), Logged(*shape)
    result = run(ours, make_optimizer(name), len(shape), ("n_eval", 400))
    expected = minimize(theirs, PAIRS[name], ("n_eval", 400), seed=len(shape))
    assert ours.seen == theirs.seen
    assert result.X.tolist() == expected.X.tolist()
    assert result.algorithm.n_gen == expected.algorithm.n_gen


@pytest.mark.parametrize("shape", SHAPES)
def test_pattern_search_is_pymoos_with_the_runs_own_generator(shape, monkeypatch):
    ours, theirs = Logged(*shape), Logged(*shape)
    result = minimize(ours, make_optimizer("pattern-search"), ("n_eval", 300), seed=5)
    stock = pattern.PatternSearch().setup(theirs, termination=("n_eval", 300), seed=5)
    seeded = partial(pattern.exploration_move, random_state=stock.random_state)
    monkeypatch.setattr(pattern, "exploration_move", seeded)
    assert result.X.tolist() == stock.run().X.tolist()
    assert ours.seen == theirs.seen


@pytest.mark.parametrize("name", ["ga:pop_size=20", "pso", "de:pop_size=20"])
@pytest.mark.parametrize("steps", [3, 6, 7])
def test_a_pickled_run_continues_as_the_unbroken_one(name, steps):
    algorithm = make_optimizer(name).setup(Logged(3), termination=("n_eval", 300), seed=0)
    for _ in range(steps):
        algorithm.next()
    resumed = pickle.loads(pickle.dumps(algorithm))
    assert resumed.run().X.tolist() == algorithm.run().X.tolist()
    assert resumed.problem.seen == algorithm.problem.seen


def test_pso_accepts_a_variable_with_equal_bounds():
    problem = Logged(3)
    problem.xl[0] = problem.xu[0]
    assert minimize(problem, make_optimizer("pso"), ("n_gen", 5), seed=0).X[0] == 3


@pytest.mark.parametrize("name", ["ga:pop_size=0", "pso:pop_size=abc", "de:n_offsprings=1.5"])
def test_sizes_are_checked_by_name(name):
    with pytest.raises(ValueError, match=r"(pop_size|n_offsprings) must be a whole number"):
        make_optimizer(name)


def test_cmaes_keeps_to_constraints():
    problem = Logged(2, constrained=True)
    minimize(problem, make_optimizer("cmaes"), ("n_eval", 400), seed=1)
    assert np.median(np.array(problem.seen)[-50:, 0]) <= 1


def test_a_setting_that_pymoo_refuses_is_bad_input():
    with pytest.raises(ValueError, match="valid variant"):
        make_optimizer("de:variant=best")


@pytest.mark.parametrize("name", ["nsga2", "sms-emoa", "moead", "rvea"])
def test_a_run_of_two_objectives_is_pymoos(name):
    problem, search = get_problem("zdt1", n_var=4), make_optimizer(f"{name}:pop_size=20")
    expected = minimize(problem, search, ("n_eval", 100), seed=1).F
    assert run(problem, search, 1, ("n_eval", 100)).F.tolist() == expected.tolist()


def test_reference_points_can_be_typed():
    search = make_optimizer("pymoo.algorithms.moo.rnsga2:RNSGA2:ref_points=[[0.5,0.2]],pop_size=8")
    assert len(run(get_problem("zdt1"), search, 0, ("n_gen", 2)).pop) == 8
