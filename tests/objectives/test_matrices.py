import numpy as np
import pytest

from fuzzymoo.objectives.ellipsoids.matrices import invert_each


@pytest.mark.parametrize("side", [1, 2, 7, 32, 33, 70])
def test_inverses_whiteners_and_determinants_are_numpys_in_any_units(side):
    rng = np.random.default_rng(side)
    rows = rng.normal(size=(3, 2 * side + 2, side))
    plain, units = rows.mT @ rows, 10 ** rng.uniform(-8, 8, side)
    matrices = plain * units * units[:, None]
    inverses, log_determinants = invert_each(matrices, False)
    np.testing.assert_allclose(inverses * units * units[:, None], np.linalg.inv(plain), atol=1e-10)
    np.testing.assert_allclose(log_determinants, np.linalg.slogdet(matrices)[1])
    whiteners = invert_each(matrices, True)[0] * units
    np.testing.assert_allclose(whiteners, np.linalg.inv(np.linalg.cholesky(plain)), atol=1e-10)


@pytest.mark.parametrize("whiten", [False, True])
def test_repeated_matrices_get_the_same_results_as_single_ones(whiten):
    distinct = np.array([[[2.0, 1], [1, 3]], [[2, 1], [1, 4]]])
    repeats = [0, 0, 1, 1, 0]
    together = invert_each(distinct[repeats], whiten)
    for found, single in zip(together, invert_each(distinct, whiten), strict=True):
        np.testing.assert_array_equal(found, single[repeats])
