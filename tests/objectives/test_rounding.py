import numpy as np
import pytest

from fuzzymoo import FuzzyClustering
from fuzzymoo.objectives.mixture.rounding import cell_steps, rounding_steps


def test_a_step_is_the_least_gap_that_is_no_rounding_error():
    cells = np.array([[0.1 + 0.2, 0.3, 0.8, np.nan], [7, 7, 7, 7], [1, 5, 3, 11]]).T
    np.testing.assert_allclose(rounding_steps(cells), [0.5, 0, 2])


@pytest.mark.parametrize("period", [5, 10])
def test_values_that_heap_on_round_numbers_are_no_clusters(period):
    rng = np.random.default_rng(period)
    ages = rng.normal(50, 15, 800)
    ages = np.where(rng.random(800) < 0.5, (ages / period).round() * period, ages.round())
    widths = cell_steps(ages[:, None], np.ones(1)).ravel()
    assert np.mean(widths > 1) == pytest.approx(0.5, abs=0.06)
    assert not (ages[widths > 1] % period).any()
    assert FuzzyClustering().fit(np.c_[ages, rng.normal(size=800)]).n_clusters_ == 1


def test_tight_groups_on_a_grid_are_not_taken_for_heaps():
    values = np.arange(800) % 5 * 10 + np.random.default_rng(0).normal(0, 0.6, 800).round()
    assert (cell_steps(values[:, None], np.ones(1)) == 1).all()
