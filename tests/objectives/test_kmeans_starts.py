import numpy as np
import pytest

from fuzzymoo.objectives import Points
from fuzzymoo.objectives.data.kmeans_starts import draw_rows, greedy_kmeans_plus_plus
from fuzzymoo.objectives.data.nearest_centers import cell_means
from fuzzymoo.objectives.fcm.kernel import hard_labels


def test_rows_are_drawn_in_proportion_to_their_chances():
    points, chances = Points.of(np.arange(70.0)), np.zeros(70)
    chances[[0, 31, 32, 69]] = 1, 2, 3, 4
    rows = points.frame.leave(draw_rows(points, chances, 20_000, np.random.default_rng(0)))
    shares = np.bincount(rows.ravel().astype(int)) / len(rows)
    np.testing.assert_allclose(shares, chances / 10, atol=0.01)
    assert (shares[chances == 0] == 0).all()


@pytest.mark.parametrize("seed", range(5))
def test_k_means_plus_plus_takes_no_row_twice(seed):
    points = Points.of(np.random.default_rng(seed).normal(size=(40, 2)))
    centers = greedy_kmeans_plus_plus(points, 40, np.random.default_rng(seed))
    np.testing.assert_array_equal(np.unique(centers, axis=0), points.take())


def test_a_k_means_step_averages_the_observed_cells_of_the_nearest_rows():
    rng = np.random.default_rng(0)
    X, centers = rng.random((300, 3)), rng.random((4, 3))
    X[::5, 1] = np.nan
    points = Points.of(X, weights := rng.random(300) + 0.1)
    labels = np.nansum((X[:, None] - centers) ** 2, axis=2).argmin(axis=1)
    pulls = (labels == np.arange(4)[:, None]) * weights
    stepped = points.frame.leave(cell_means(points, points.frame.enter(centers)))
    np.testing.assert_allclose(stepped, pulls @ np.nan_to_num(X) / (pulls @ ~np.isnan(X)))


@pytest.mark.parametrize("count", [1, 3, 8, 9])
def test_hard_labels_take_the_first_largest_and_leave_out_empty_rows(count):
    membership = np.random.default_rng(0).integers(3, size=(20, 10, count)) / 2
    expected = np.where(membership.sum(axis=2), membership.argmax(axis=2), -1)
    np.testing.assert_array_equal(hard_labels(membership), expected)
