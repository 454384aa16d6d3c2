import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.optimize import minimize

from fuzzymoo.clustering import make_optimizer
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.optimizers import LionSwarm, with_steps

X = textbook.blobs()[0]


@pytest.mark.parametrize("kind", [GA, LionSwarm])
def test_a_memetic_search_steps_and_sorts_each_candidate(kind):
    problem = FCMEnergy(X, 3)
    algorithm = with_steps(kind(pop_size=8), steps=2).setup(problem, seed=0)
    candidates = algorithm.ask()
    before = problem.decode(candidates.get("X"))
    algorithm.evaluator.eval(problem, candidates)
    for start, candidate in zip(before, candidates, strict=True):
        expected = textbook.step(X, textbook.step(X, start, 2), 2)
        assert_allclose(problem.decode(candidate.X), expected[expected[:, 0].argsort()])
        assert candidate.f == pytest.approx(textbook.energy(X, expected, 2))
    assert algorithm.evaluator.n_eval == 8 * 3


@pytest.mark.parametrize("first", ["ga", "pso", "random"])
@pytest.mark.parametrize("budget", [300, 1000])
def test_a_chain_finishes_what_its_first_stage_began_within_one_budget(first, budget):
    problem, end = FCMEnergy(X, 3), ("n_eval", budget)
    best = textbook.energy(X, textbook.converged(X, X[[0, 30, 60]] + 0.1), 2)
    chained = minimize(problem, make_optimizer(f"{first}+alternating"), end, seed=0)
    assert chained.F[0] == pytest.approx(best)
    assert chained.algorithm.evaluator.n_eval <= budget
    assert minimize(problem, make_optimizer(first), end, seed=0).F[0] > chained.F[0]


@pytest.mark.parametrize("second", ["lion", "ga", "pso", "de", "cmaes", "nelder-mead", "random"])
def test_each_stage_starts_from_the_best_so_far(second):
    problem = FCMEnergy(X, 3)
    chain = make_optimizer(f"alternating+{second}")
    stages = minimize(problem, chain, ("n_eval", 150), seed=0).algorithm.stages
    assert stages[1].opt[0].f <= stages[0].opt[0].f * (1 + 1e-12)
    assert np.isfinite(stages[1].opt[0].f)
