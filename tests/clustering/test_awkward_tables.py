"""The default on cores, fields, heaps, tails and answers, and when it may say "clear"."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import fuzzymoo as fm
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.methods.latent_classes import LatentClasses
from fuzzymoo.clustering.methods.mixture import Mixture
from fuzzymoo.objectives.shapes.separation import break_evidence


def customers(seed):
    """One continuum, in which two columns are often zero."""
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(500, 1)) * 0.6 + rng.normal(size=(500, 5))
    rows[:, :2] = rows[:, :2].clip(0)
    return scale(rows)


def symptoms(rng):
    truth = np.arange(900) % 3
    rates = np.where(np.arange(18) % 3 == truth[:, None], np.geomspace(0.15, 0.9, 18), 0.03)
    return (rng.random(rates.shape) < rates) * 1.0, truth


@pytest.mark.parametrize("columns", [2, 6])
def test_a_dense_core_is_counted_and_a_long_tail_is_not(columns):
    rng = np.random.default_rng(columns)
    rows = rng.normal(size=(600, columns))
    truth = np.arange(600) % 2
    labels = fm.FuzzyClustering().fit_predict(rows * np.c_[[1, 0.08]][truth])
    assert adjusted_rand_score(truth, labels) > 0.9
    assert fm.FuzzyClustering().fit(rows / np.sqrt(rng.chisquare(2, (600, 1)))).n_clusters_ == 1


@pytest.mark.parametrize(("n_around", "count"), [(400, 2), (40, 1)])
def test_a_thin_field_round_a_ring_is_a_group_and_a_little_noise_is_not(n_around, count):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 600)
    ring = np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.03, (600, 2))
    fitted = fm.FuzzyClustering().fit(np.r_[ring, rng.uniform(-2, 2, (n_around, 2))])
    assert fitted.n_clusters_ == count
    assert np.bincount(fitted.labels_[:600]).max() > 580


def test_a_gap_in_a_curve_is_weighed_against_the_chance_of_so_long_a_wait():
    side = np.c_[6 + np.arange(40.0), np.zeros(40)]
    # One of 1,000 exponential spacings is 12 times their mean with a chance of 1000 exp(-12).
    assert break_evidence(-side, side, 1000) == pytest.approx(12 - np.log(1000))


def test_unrelated_columns_with_long_tails_have_no_weight():
    rows, truth = make_blobs(400, centers=[[0, 0], [8, 0], [4, 7]], random_state=0)
    incomes = np.random.default_rng(0).lognormal(1, 1.2, (400, 2))
    fitted = fm.FuzzyClustering().fit(np.c_[rows, incomes])
    assert_array_equal(fitted.column_weights_[2:], 0)
    assert adjusted_rand_score(truth, fitted.labels_) > 0.99


def test_a_continuum_gets_the_segments_of_fcm_in_any_order_of_its_columns():
    rows = customers(0)
    assert fm.FuzzyClustering().fit(rows).count_.continuum
    fitted = fm.FuzzyClustering(3).fit(rows)
    assert isinstance(fitted.model_.method, FCM)
    assert fitted.objective_ < 1.01 * fm.FuzzyCMeans(3, random_state=0).fit(rows).objective_
    mirrored = fm.FuzzyClustering(3).fit(rows[::-1, ::-1])
    assert adjusted_rand_score(fitted.labels_, mirrored.labels_[::-1]) == 1
    assert isinstance(fm.FuzzyClustering(min_clusters=2).fit(rows).model_.method, FCM)
    assert isinstance(fm.FuzzyClustering(3, "mixture:strict=True").fit(rows).model_.method, Mixture)


def test_long_groups_that_overlap_with_no_valley_stay_ellipsoids():
    truth = np.arange(1000) % 2
    rows = np.random.default_rng(0).normal(size=(1000, 2)) * np.array([[2, 0.9], [0.9, 2]])[truth]
    assert isinstance(fm.FuzzyClustering(2).fit(rows).model_.method, Mixture)


def test_long_groups_that_cross_in_five_columns_are_not_cut_into_round_segments():
    truth = np.arange(900) % 3
    rows = np.random.default_rng(0).normal(size=(900, 5)) * np.where(np.eye(5)[truth], 3, 0.5)
    assert adjusted_rand_score(truth, fm.FuzzyClustering(3).fit_predict(rows)) > 0.4


def test_a_continuum_in_unlike_units_is_not_cut_by_its_widest_column():
    fitted = fm.FuzzyClustering(3).fit(customers(0) * [1, 1, 1, 1, 1000])
    assert isinstance(fitted.model_.method, Mixture)


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_latent_classes_ignore_the_unit_of_survey_weights(unit):
    rng = np.random.default_rng(0)
    rows, truth = symptoms(rng)
    fitted = fm.FuzzyClustering().fit(rows, sample_weight=unit * rng.uniform(0.5, 1.5, 900))
    assert fitted.n_clusters_ == 3
    assert adjusted_rand_score(truth, fitted.labels_) > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_thick_moons_among_noise_are_not_cut_into_ellipsoids(seed):
    rows, truth = make_moons(1500, noise=0.11, random_state=seed)
    noise = np.random.default_rng(seed).uniform(rows.min(axis=0), rows.max(axis=0), (225, 2))
    labels = fm.FuzzyClustering().fit_predict(np.r_[rows, noise])
    assert adjusted_rand_score(truth, labels[:1500]) > 0.95


def test_columns_of_0_and_1_get_latent_classes_with_no_seed():
    rows, truth = symptoms(np.random.default_rng(0))
    fitted = fm.FuzzyClustering().fit(rows)
    assert isinstance(fitted.model_.method, LatentClasses)
    assert adjusted_rand_score(truth, fitted.labels_) > 0.8
    assert_allclose(fm.FuzzyClustering().fit(rows).membership_, fitted.membership_)


def test_the_dummies_of_a_category_are_one_question():
    rng = np.random.default_rng(1)
    rows, _ = symptoms(rng)
    fitted = fm.FuzzyClustering().fit(np.c_[rows, np.eye(4)[rng.integers(4, size=900)]])
    assert fitted.model_.method.questions[18:] == (18, 18, 18, 18)
    assert fitted.n_clusters_ == 3


def test_neither_a_rating_nor_a_counts_logarithms_are_groups():
    rng = np.random.default_rng(0)
    assert fm.FuzzyClustering().fit(rng.integers(1, 11, (500, 1))).n_clusters_ == 1
    orders = np.log1p(rng.poisson(5, 2000))
    assert fm.FuzzyClustering().fit(np.c_[orders, rng.normal(orders)]).n_clusters_ == 1


def test_a_valley_that_a_new_sample_could_refute_is_not_clear():
    """The more rows lie in the same two groups, the surer their valley."""
    verdicts = []
    for size in 90, 2000:
        rows = np.random.default_rng(0).normal(size=(size, 4))
        rows[::2] += 2.2
        count = fm.FuzzyClustering().fit(rows).count_
        verdicts.append((count.best, count.margin > 3, count.clarity))
    assert verdicts == [(2, True, "close"), (2, True, "clear")]
    assert fm.FuzzyClustering().fit(scale(load_wine().data)).count_.clarity == "close"


def test_a_grid_of_small_blobs_is_no_curve():
    centers = 7.5 * np.indices((5, 5)).reshape(2, -1).T
    rows, truth = make_blobs(14 * 25, centers=centers, random_state=0)
    assert adjusted_rand_score(truth, fm.FuzzyClustering().fit_predict(rows)) > 0.95
