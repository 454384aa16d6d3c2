import numpy as np
import pytest
from scipy import ndimage
from scipy.special import softmax

from fuzzymoo.filters.mean_field import SWEEPS, DataTerm, mean_field, neighbour_coupling
from fuzzymoo.filters.spacing import pixel_steps


@pytest.mark.parametrize("grid", [(1, 9, 37), (4, 5, 6)])
def test_follows_the_formula(grid):
    rng = np.random.default_rng(0)
    centers, mask = rng.normal(size=(3, 2)), rng.random(grid) < 0.9
    start = DataTerm(rng.normal(size=(*grid, 2)), 0.5, rng.normal(size=3))
    limits = rng.uniform(1, 5, grid)
    own = DataTerm(rng.normal(size=(*grid, 2)), np.array([0.3, 2]), rng.normal(size=3), limits)
    coupling = neighbour_coupling(pixel_steps(grid[0], (1.5, 1, 1)))

    def scores(values, variance, priors, limits):
        costs = ((values - centers[:, None, None, None]) ** 2 / (2 * variance)).sum(axis=-1)
        return priors[:, None, None, None] - np.minimum(costs, limits)

    expected = softmax(scores(*start), axis=0) * mask
    for _ in range(SWEEPS):
        support = ndimage.correlate(expected, coupling[None], mode="constant")
        expected += 0.65 * (softmax(scores(*own) + support, axis=0) * mask - expected)
    found = mean_field(centers, start, own, coupling, mask)
    np.testing.assert_allclose(found, expected, atol=2e-3)
