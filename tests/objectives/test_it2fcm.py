import itertools

import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose

from fuzzymoo.objectives import Type2Energy


@pytest.mark.parametrize(("seed", "m"), [(0, 2), (1, 2), (2, 2.5)])
def test_karnik_mendel_matches_every_choice_of_lower_and_upper_weights(seed, m):
    rng = np.random.default_rng(seed)
    X, weights, centers = rng.normal(size=(10, 2)), rng.uniform(1, 3, 10), rng.normal(size=(3, 2))
    both = np.array([textbook.membership(X, centers, each) for each in (1.5, 3)])
    choices = np.array(list(itertools.product([0, 1], repeat=len(X))))
    pulls = both[choices, np.arange(len(X))] ** m * weights[:, None]
    means = np.einsum("pik,id->pkd", pulls, X) / pulls.sum(axis=1)[..., None]

    problem = Type2Energy(X, 3, m=m, sample_weight=weights)
    x = problem.encode(centers)
    assert_allclose(problem.decode(problem.step(x)), (means.min(0) + means.max(0)) / 2, atol=1e-9)
    energies = [textbook.energy(X, centers, each, weights) for each in (1.5, 3)]
    assert_allclose(problem.evaluate(x), np.mean(energies))
    assert_allclose(problem.membership(x), both.mean(axis=0))


def test_equal_fuzzifiers_give_the_fcm_step_even_with_empty_cells():
    X, _ = textbook.blobs()
    X[::7, 0] = np.nan
    centers = np.array([[1.0, 1.0], [4.0, 7.0], [9.0, 3.0]])
    problem = Type2Energy(X, 3, m1=2, m2=2)
    stepped = problem.decode(problem.step(problem.encode(centers)))
    assert_allclose(stepped, textbook.step(X, centers, 2))
