import cma
import numpy as np
import pytest
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

from fuzzymoo.clustering import make_optimizer

ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]


def ellipsoid(X):
    return ((X - 1) @ ROTATION) ** 2 @ np.logspace(0, 5, 6)


class Boxed(Problem):
    def __init__(self, function, low=-5.0, high=5.0):
        super().__init__(n_var=6, xl=low, xu=high)
        self.function = function

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = self.function(X)


def test_it_solves_a_rotated_ellipsoid_about_as_soon_as_the_reference_implementation():
    def reference(seed):
        search = cma.CMAEvolutionStrategy(np.full(6, -1.0), 1, {"seed": seed, "verbose": -9})
        while search.best.f > 1e-8:
            X = search.ask()
            search.tell(X, ellipsoid(np.array(X)))
        return search.countevals

    def ours(seed):
        result = minimize(Boxed(ellipsoid), make_optimizer("cmaes"), ("fmin", 1e-8), seed=seed)
        assert result.F[0] <= 1e-8
        return result.algorithm.evaluator.n_eval

    assert np.mean([ours(seed) for seed in (1, 2, 3)]) < 1.2 * reference(1)


def test_it_finds_an_optimum_in_a_corner_and_restarts_until_its_budget_is_spent():
    problem, sizes = Boxed(lambda X: X.sum(axis=1), 2.0, 7.0), set()
    result = minimize(
        problem,
        make_optimizer("cmaes"),
        ("n_eval", 6000),
        seed=0,
        callback=lambda search: sizes.add(len(search.pop)),
    )
    np.testing.assert_allclose(result.X, 2, atol=1e-6)
    assert result.algorithm.evaluator.n_eval >= 6000
    assert {9, 18} <= sizes


@pytest.mark.parametrize("pop_size", [2, 3, 200])
def test_any_population_size_makes_progress(pop_size):
    problem = Boxed(lambda X: ((X - 1) ** 2).sum(axis=1))
    optimizer = make_optimizer(f"cmaes:pop_size={pop_size}")
    generations = "n_gen", 40 + 1500 // pop_size
    # With two members, one run's path turns on rounding. Random search gets to about 4.
    values = [minimize(problem, optimizer, generations, seed=seed).F[0] for seed in range(5)]
    assert np.median(values) < 0.01


def test_candidates_may_be_told_in_any_order_or_left_out():
    problem = Boxed(lambda X: ((X - 1) ** 2).sum(axis=1))
    search = make_optimizer("cmaes").setup(problem, seed=0)
    for _ in range(150):
        search.tell(infills=search.evaluator.eval(problem, search.ask()[:0:-1]))
    assert search.opt[0].f < 1e-6
