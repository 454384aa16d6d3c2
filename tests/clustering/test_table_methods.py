"""Each table method, on the data that it is for."""

import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score

from fuzzymoo import FuzzyClustering

X, TRUTH = textbook.blobs()
METHODS = ["mixture", "gustafson-kessel", "gath-geva", "pfcm", "noise-cluster"]


def score(rows, truth, method="auto", count=None):
    fitted = FuzzyClustering(count or truth.max() + 1, method, random_state=0).fit(rows)
    return adjusted_rand_score(truth, fitted.labels_[: len(truth)])


@pytest.mark.parametrize("count", [3, "auto"])
@pytest.mark.parametrize("seed", range(3))
def test_groups_of_1000_20_and_20_are_all_found(seed, count):
    rows, truth = make_blobs([1000, 20, 20], centers=[[0, 0], [8, 0], [0, 8]], random_state=seed)
    assert score(rows, truth, count=count) > 0.95
    assert score(rows, truth, "fcm") < 0.5


def test_unequal_spreads():
    centers = [[0, 0], [7, 0], [7, 2.5]]
    rows, truth = make_blobs(600, centers=centers, cluster_std=[2, 0.3, 0.3], random_state=0)
    assert score(rows, truth, count="auto") > 0.95


@pytest.mark.parametrize("method", ["mixture", "gustafson-kessel", "gath-geva"])
def test_long_groups_side_by_side(method):
    rows, truth = make_blobs(400, centers=[[0, 0], [0, 8]], random_state=0)
    slanted = rows * [3, 1] @ [[0.8, 0.6], [-0.6, 0.8]]
    assert score(slanted, truth, method) > 0.98


@pytest.mark.parametrize("method", ["mixture", "noise-cluster"])
@pytest.mark.parametrize("distance", [30, 1e3, 1e10])
def test_far_outliers_take_no_cluster_and_move_no_centre(method, distance):
    rows = np.vstack([X, distance * np.array([[1, 1], [-2, 1], [0.5, -3]])])
    fitted = FuzzyClustering(method=method, random_state=0).fit(rows)
    assert_array_equal(fitted.labels_[:90], TRUTH)
    assert_allclose(fitted.cluster_centers_, X.reshape(3, 30, 2).mean(axis=1), atol=0.1)
    assert (fitted.labels_[90:] == -1).all() == (method == "noise-cluster")


def test_measurements_in_their_own_units():
    assert score(*load_iris(return_X_y=True), count="auto") > 0.88
    assert score(*load_wine(return_X_y=True), count="auto") > 0.88


def test_a_column_of_zeros_and_ones_does_not_rule():
    flags = np.random.default_rng(0).integers(0, 2, len(X))
    assert score(np.c_[X, flags], TRUTH, count="auto") == 1


def test_an_outlier_is_typical_of_no_cluster():
    model = FuzzyClustering(3, "pfcm", random_state=0).fit(X).model_
    typical = model.method.typicality(model.parameters, [model.centers[1], [40, 40]])
    assert typical[0, 1] == 1
    assert typical[1].max() < 0.001


def test_cosine_ignores_length_and_gives_a_zero_row_no_cluster():
    rng = np.random.default_rng(0)
    rows = (np.eye(3)[TRUTH] + rng.normal(0, 0.1, (90, 3))) * rng.lognormal(0, 2, (90, 1))
    fitted = FuzzyClustering(method="cosine", random_state=0).fit(np.vstack([rows, np.zeros(3)]))
    assert adjusted_rand_score(TRUTH, fitted.labels_[:90]) == 1
    assert fitted.labels_[90] == -1


@pytest.mark.parametrize("method", METHODS)
def test_units_and_constant_or_repeated_columns_change_no_label(method):
    estimator = FuzzyClustering(3, method, random_state=0)
    plain = estimator.fit(X).membership_
    for rows in X * 1e-150, X * 1e150, X + 1e9, np.insert(X, 1, 7, axis=1):
        assert_allclose(estimator.fit(rows).membership_, plain, atol=1e-3)
    assert_array_equal(estimator.fit_predict(np.c_[X, X.sum(axis=1)]), TRUTH)


@pytest.mark.parametrize("method", METHODS)
def test_as_many_clusters_as_distinct_rows(method):
    labels = FuzzyClustering(3, method, random_state=0).fit_predict([[0, 0], [1, 0], [9, 5]] * 2)
    assert_array_equal(labels, [0, 1, 2] * 2)


@pytest.mark.parametrize("count", [2, 4, 7])
def test_a_count_that_the_data_lacks_still_gives_that_many_clusters(count):
    rows = np.random.default_rng(0).normal(size=(500, 2))
    labels = FuzzyClustering(count, random_state=0).fit_predict(rows)
    assert np.bincount(labels, minlength=count).min() > 5


def test_a_search_begins_with_the_mixtures_start_unless_it_is_told_not_to():
    X = make_blobs(200, centers=4, random_state=2)[0]

    def energy(optimizer):
        fitted = FuzzyClustering(4, optimizer=optimizer, max_iter=2, random_state=0).fit(X)
        return fitted.objective_

    assert energy("pso") == pytest.approx(FuzzyClustering(4).fit(X).objective_, rel=1e-3)
    assert energy("pso:start=random") > energy("pso") + 10


def test_nine_even_squares_are_nine_clusters():
    square = np.arange(900) % 9
    X = 1.25 * np.c_[square // 3, square % 3] + np.random.default_rng(3).random((900, 2))
    assert FuzzyClustering().fit(X).n_clusters_ == 9
