"""The default's answer depends on the groups in the data, and says how far it can be trusted."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from sklearn.datasets import load_digits, load_wine, make_blobs, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

import fuzzymoo as fm
from fuzzymoo.objectives import MixtureEnergy, Points

X, TRUTH = make_blobs(360, centers=[[0, 0], [8, 0], [4, 7]], random_state=5)
WINE = scale(load_wine().data)
TABLES = {
    "measurements": WINE,
    "whole numbers": (2 * WINE).round(),
    "empty cells": np.where(np.random.default_rng(0).random(WINE.shape) < 0.05, np.nan, WINE),
    "shapes": make_moons(300, noise=0.08, random_state=0)[0],
    "more rows than the sample": make_blobs(12_000, 3, cluster_std=3, random_state=0)[0],
}
UNRELATED = {
    "a row number": lambda rng: np.arange(360),
    "a row number and its time": lambda rng: np.c_[np.arange(360), np.sort(rng.random(360))],
    "dummies": lambda rng: np.eye(5)[rng.integers(0, 5, 360)],
    "a repeated id": lambda rng: rng.choice(rng.integers(1000, 9999, 12), 360),
    "noise": lambda rng: rng.normal(size=(360, 10)),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_order_of_columns_and_rows_changes_nothing(name):
    rows = TABLES[name]
    rng = np.random.default_rng(1)
    order = rng.permutation(len(rows))
    fitted = fm.FuzzyClustering().fit(rows)
    other = fm.FuzzyClustering().fit(rows[order][:, ::-1])
    assert other.count_.scores == pytest.approx(fitted.count_.scores)
    assert adjusted_rand_score(fitted.labels_[order], other.labels_) == 1
    assert_allclose(other.column_weights_[::-1], fitted.column_weights_, atol=1e-6)


@pytest.mark.parametrize("name", UNRELATED)
def test_an_unrelated_column_has_no_weight_and_no_say(name):
    rows = scale(np.c_[X, UNRELATED[name](np.random.default_rng(2))])
    fitted = fm.FuzzyClustering().fit(rows)
    assert adjusted_rand_score(TRUTH, fitted.labels_) > 0.99
    assert (fitted.column_weights_[:2] > 0.85).all()
    assert_array_equal(fitted.column_weights_[2:], 0)
    rows[:, 2:] = 99
    assert_array_equal(fitted.predict_proba(rows), fitted.membership_)


def test_a_continuum_is_cut_in_all_its_columns():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 3)) @ [[1, 0.8, 0], [0, 0.6, 0], [0, 0, 3]]
    count = fm.FuzzyClustering().fit(rows).count_
    assert (count.best, count.continuum, len(count.segments)) == (1, True, 3)
    assert count.record()["segments"] == list(count.segments)
    assert np.ptp(fm.FuzzyClustering(count.segments[0]).fit(rows).cluster_centers_[:, 2]) > 3
    assert not fm.FuzzyClustering().fit(X).count_.continuum


@pytest.mark.parametrize("columns", [2, 5, 12])
def test_independent_answers_are_no_groups(columns):
    answers = np.random.default_rng(3).random((600, columns)) < 0.4
    assert fm.FuzzyClustering().fit(answers.astype(int)).n_clusters_ == 1


def test_classes_of_answers_are_groups():
    flips = np.random.default_rng(0).random((360, 12)) < 0.1
    answers = np.eye(3, dtype=bool).repeat(4, axis=1)[TRUTH] ^ flips
    assert adjusted_rand_score(TRUTH, fm.FuzzyClustering().fit_predict(answers * 1)) > 0.9


def test_repeated_rows_within_groups_add_none():
    rows = np.r_[X, X[:3].repeat(60, axis=0)]
    assert adjusted_rand_score(TRUTH, fm.FuzzyClustering().fit_predict(rows)[:360]) > 0.99


def test_cells_heaped_at_a_ceiling_are_no_group():
    marks = np.random.default_rng(1).normal(75, 20, (500, 3)).clip(max=100)
    assert fm.FuzzyClustering().fit(marks).n_clusters_ == 1


def test_empty_cells_in_a_wide_table_add_no_groups():
    rows, truth = make_blobs(300, 60, centers=4, random_state=0)
    rows[np.random.default_rng(0).random(rows.shape) < 0.2] = np.nan
    assert adjusted_rand_score(truth, fm.FuzzyClustering().fit_predict(rows)) == 1


def test_a_dozen_far_rows_among_sixty_thousand_are_a_group():
    rows, _ = make_blobs([60_000, 12], centers=[[0, 0], [25, 5]], random_state=0)
    assert np.bincount(fm.FuzzyClustering().fit_predict(rows)).tolist() == [60_000, 12]


def test_the_runner_up_of_a_few_rows_is_another_partition():
    count = fm.FuzzyClustering().fit(np.c_[[0, 1, 2, 6, 7, 8, 50, 51, 52]]).count_
    assert {count.best, count.runner_up} == {2, 3}


def test_misassigned_digits_are_seldom_sure():
    rows, digits = load_digits(return_X_y=True)
    fitted = fm.FuzzyClustering(10).fit(rows[:700])
    _, matches = linear_sum_assignment(-confusion_matrix(fitted.labels_, digits[:700]))
    is_wrong = matches[fitted.labels_] != digits[:700]
    largest = fitted.membership_.max(axis=1)
    assert np.mean(largest[is_wrong] > 0.99) < 0.25
    assert largest.mean() == pytest.approx(1 - is_wrong.mean(), abs=0.15)


def test_a_true_group_is_stable_and_a_slice_of_one_is_not():
    rows = np.r_[np.random.default_rng(0).normal(size=(300, 2)), X[TRUTH == 1] / 5 + 20]
    fitted = fm.FuzzyClustering(4, "fcm", random_state=0).fit(rows)
    stability = fitted.stability(rows, n_resamples=10)
    assert stability[fitted.labels_[-1]] > 0.99
    assert np.sort(stability)[:3].max() < 0.9


def test_memberships_feed_the_next_step_of_a_pipeline():
    pipeline = make_pipeline(fm.FuzzyClustering(), LogisticRegression()).fit(X, TRUTH)
    assert pipeline.score(X, TRUTH) > 0.99
    assert_array_equal(pipeline[0].transform(X), pipeline[0].membership_)
    assert pipeline[:1].get_feature_names_out().tolist() == [
        f"fuzzyclustering{k}" for k in range(3)
    ]


@pytest.mark.filterwarnings("error")
def test_an_automatic_m_falls_until_no_centres_merge():
    rows = np.random.default_rng(0).normal(size=(600, 16)) * np.r_[2.5, 2.5, np.ones(14)]
    few, many = (fm.FuzzyCMeans(count, random_state=0).fit(rows) for count in (2, 16))
    assert 1 < many.model_.method.m < few.model_.method.m


def test_the_passes_of_a_start_do_not_depend_on_what_was_fitted_before():
    shared = Points.of(WINE)
    MixtureEnergy(shared, 5)
    assert MixtureEnergy(shared, 3).setup_passes == MixtureEnergy(WINE, 3).setup_passes > 50
