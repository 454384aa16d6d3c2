import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose
from pymoo.optimize import minimize

from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.optimizers import Alternating


def test_without_acceleration_it_is_the_textbook_iteration():
    X, centers = textbook.blobs()[0], np.array([[1.0, 1], [2, 2], [3, 1]])
    problem = FCMEnergy(X, 3)
    plain = Alternating(accelerate=False, max_iter=4, start=problem.encode(centers))
    for _ in range(4):
        centers = textbook.step(X, centers, 2.0)
    assert_allclose(problem.decode(minimize(problem, plain).X), centers)


@pytest.mark.parametrize("seed", range(5))
def test_acceleration_never_raises_the_energy_and_needs_fewer_passes(seed):
    problem = FCMEnergy(np.random.default_rng(seed).gamma(2, size=(2000, 1)), 5)
    energies = []
    fast = minimize(problem, Alternating(), seed=0, callback=lambda a: energies.append(a.opt[0].f))
    plain = minimize(problem, Alternating(accelerate=False), seed=0)
    assert (np.diff(energies) <= 0).all()
    assert fast.F[0] <= plain.F[0] * (1 + 1e-8)
    assert fast.algorithm.evaluator.n_eval < plain.algorithm.evaluator.n_eval


def test_a_far_outlier_does_not_end_the_iteration_early():
    X = np.append(np.random.default_rng(0).gamma(2, size=500), 1e9)[:, None]
    problem, start = FCMEnergy(X, 3), np.array([[0.1], [0.2], [1e9]])
    result = minimize(problem, Alternating(start=problem.encode(start)))
    found, expected = problem.decode(result.X), textbook.converged(X, start)
    assert_allclose(np.sort(found, axis=0), np.sort(expected, axis=0), rtol=1e-2)
