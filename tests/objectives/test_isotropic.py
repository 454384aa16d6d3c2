import numpy as np
import pytest
from pymoo.optimize import minimize
from scipy.special import logsumexp, softmax

from fuzzymoo.objectives.mixture.isotropic import LevelsEnergy
from fuzzymoo.optimizers import SwapSearch


def test_energy_memberships_and_step_follow_the_formulas():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(50, 20, (70, 2)), rng.uniform(1, 3, 70)
    problem = LevelsEnergy(X, 3, noise=5, sample_weight=weights)
    x = rng.random(problem.n_var)
    variance = problem.variance * problem.points.frame.scale**2
    distances = ((X[:, None] - problem.decode(x)) ** 2).sum(axis=-1)
    scores = np.log(problem.shares(x)) - distances / (2 * variance)
    pulls = weights[:, None] * softmax(scores, axis=1)

    assert variance > 5**2
    np.testing.assert_allclose(problem.evaluate(x), -2 * variance * weights @ logsumexp(scores, 1))
    np.testing.assert_allclose(problem.membership(x), softmax(scores, axis=1))
    stepped = problem.step(x)
    np.testing.assert_allclose(problem.decode(stepped), pulls.T @ X / pulls.sum(axis=0)[:, None])
    np.testing.assert_allclose(problem.shares(stepped), pulls.sum(0) / weights.sum(), atol=1e-6)


def test_a_step_never_raises_the_energy():
    rng = np.random.default_rng(1)
    problem = LevelsEnergy(rng.normal(size=(200, 3)), 4)
    population = rng.random((30, problem.n_var))
    assert (problem.evaluate(problem.step(population)) <= problem.evaluate(population)).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_small_group_is_preferred_to_splitting_a_large_one(seed):
    rng = np.random.default_rng(seed)
    X = np.concatenate([rng.normal(0, 1, 5000), rng.normal(8, 1, 10)])
    problem = LevelsEnergy(X, 2, noise=1)
    centers = problem.decode(minimize(problem, SwapSearch(), seed=seed).X)
    np.testing.assert_allclose(np.sort(centers[:, 0]), [X[:5000].mean(), X[5000:].mean()], atol=0.2)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="noise"):
        LevelsEnergy([0, 1, 2], 2, noise=-1)
    with pytest.raises(ValueError, match="empty cells"):
        LevelsEnergy([[0, 1], [2, np.nan], [3, 4]], 2)
