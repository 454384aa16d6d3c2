import pickle
import random

import numpy as np
import pandas as pd
import pytest
import textbook
from numpy.testing import assert_allclose, assert_array_equal
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.algorithms.soo.nonconvex.es import ES
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fuzzymoo import FuzzyClustering, FuzzyCMeans
from fuzzymoo.clustering.driver import NotConvergedWarning
from fuzzymoo.clustering.methods.fcm import CollapseWarning

X, TRUTH = textbook.blobs()
SEARCHES = ["lion", "lion-published", "lion-memetic", "ga", "ga-memetic", "pso", "de", "cmaes"]
SEARCHES += ["alternating", "swap", "nelder-mead", "pattern-search", "random", "ga+alternating"]
short_runs = pytest.mark.filterwarnings("ignore:the centres were still moving")


@parametrize_with_checks([FuzzyCMeans(), FuzzyClustering()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_fit_is_the_textbook_fixed_point():
    fitted = FuzzyCMeans(3, random_state=0).fit(X)
    centers = textbook.converged(X, X[[0, 30, 60]] + 0.1)
    assert_allclose(fitted.cluster_centers_, centers, atol=1e-4)
    assert_allclose(fitted.membership_, textbook.membership(X, centers, 2), atol=1e-4)
    assert fitted.objective_ == pytest.approx(textbook.energy(X, centers, 2))
    assert_array_equal(fitted.labels_, TRUTH)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X), fitted.membership_)


def test_pipelines_and_data_frames():
    frame = pd.DataFrame(X * [1, 1000], columns=["length", "mass"])
    pipeline = make_pipeline(StandardScaler(), FuzzyCMeans(random_state=0))
    assert_array_equal(pipeline.fit_predict(frame), TRUTH)
    fitted = FuzzyCMeans(3).fit(frame)
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame[["mass", "length"]])


def test_a_grid_search_reaches_the_parameters_of_methods_and_optimizers():
    estimator = FuzzyClustering(3, "fcm", "lion", random_state=0, max_iter=10)
    grid = {"method__m": np.array([2.0]), "optimizer__pop_size": [4, 100]}
    best = GridSearchCV(estimator, grid, cv=KFold(2, shuffle=True, random_state=0)).fit(X)
    assert best.best_estimator_.optimizer == "lion:pop_size=100"
    assert best.best_estimator_.model_.method.m == 2


def test_any_pymoo_algorithm_is_an_optimizer():
    fitted = FuzzyCMeans(3, optimizer=ES(n_offsprings=40), max_iter=60, random_state=0).fit(X)
    assert_array_equal(fitted.labels_, TRUTH)


def test_init_and_max_iter_give_textbook_steps():
    start = np.array([[1.0, 1], [2, 3], [3, 1]])
    with pytest.warns(NotConvergedWarning):
        fitted = FuzzyCMeans(optimizer="alternating:accelerate=false", init=start, max_iter=2).fit(
            X
        )
    assert_allclose(fitted.cluster_centers_, textbook.step(X, textbook.step(X, start, 2), 2))
    assert fitted.n_iter_ == 2


@pytest.mark.parametrize("m", [1.001, 20])
def test_extreme_fuzzifiers(m):
    data, halves = np.array([[0], [1], [10], [11]]), np.array([[0.5], [10.5]])
    fitted = FuzzyCMeans(2, m, random_state=0).fit(data)
    expected = halves if m < 2 else textbook.converged(data, halves, m)
    assert_allclose(fitted.cluster_centers_, expected, atol=1e-4)
    assert_allclose(fitted.membership_.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"m": 1}, "m must be"),
        ({"m": 0.5}, "m must be"),
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"n_clusters": "three"}, "n_clusters must be"),
        ({"optimizer": "lion:popsize=7"}, "popsize"),
        ({"optimizer": "ga:popsize=7"}, "popsize"),
        ({"optimizer": "loin"}, "did you mean lion"),
        ({"index": "xie"}, "unknown index"),
        ({"min_clusters": 5, "max_clusters": 3}, "max_clusters"),
        ({"n_clusters": 3, "init": X[:2]}, "init has 2"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        FuzzyCMeans(**parameters).fit(X)


def test_bad_data_is_named():
    with pytest.raises(TypeError, match="nclusters"):
        FuzzyCMeans(nclusters=3)
    with pytest.raises(ValueError, match="0 sample"):
        FuzzyCMeans(2).fit(np.empty((0, 2)))
    with pytest.raises(ValueError, match="row 2, column 1"):
        FuzzyCMeans(2).fit([[0, 1], [1, 1], [2, -np.inf]])
    with pytest.raises(ValueError, match=r"n_clusters=3.* 2 distinct"):
        FuzzyCMeans(3).fit([[0], [0], [1], [1]])
    with pytest.raises(ValueError, match="3 features"):
        FuzzyCMeans(3).fit(X).predict(np.ones((4, 3)))


@pytest.mark.parametrize("kind", [FuzzyCMeans, FuzzyClustering])
def test_constant_data_is_one_cluster_or_an_error(kind):
    constant = np.full((20, 2), 7.0)
    fitted = kind().fit(constant)
    assert_array_equal(fitted.cluster_centers_, [[7, 7]])
    assert_array_equal(fitted.membership_, np.ones((20, 1)))
    with pytest.raises(ValueError, match="constant"):
        kind(2).fit(constant)


@short_runs
@pytest.mark.parametrize("optimizer", SEARCHES)
def test_a_constant_column_changes_nothing(optimizer):
    estimator = FuzzyCMeans(3, optimizer=optimizer, max_iter=6, random_state=0)
    plain = estimator.fit(X).membership_
    assert_allclose(estimator.fit(np.insert(X, 0, 4.2, axis=1)).membership_, plain, atol=1e-9)
    assert_array_equal(estimator.cluster_centers_[:, 0], 4.2)


@pytest.mark.parametrize("kind", [FuzzyCMeans, FuzzyClustering])
@pytest.mark.parametrize("n_clusters", [3, "auto"])
@pytest.mark.parametrize(
    ("changed", "atol"),
    [
        (X * 1e-150, 1e-6),
        (X * 1e-7, 1e-6),
        (X * 1e150, 1e-6),
        (X + 1e9, 1e-5),
        ((X + 1e5).astype(np.float32), 3e-3),
        (np.round((X - X.min()) * 250 / np.ptp(X)).astype(np.uint8), 2e-2),
    ],
)
def test_units_and_types_change_nothing(kind, n_clusters, changed, atol):
    plain, fitted = (kind(n_clusters, random_state=0).fit(each) for each in (X, changed))
    assert_array_equal(fitted.labels_, plain.labels_)
    assert_allclose(fitted.membership_, plain.membership_, atol=atol)


def test_every_seed_numbers_the_clusters_alike():
    grid = np.array([[0, 0], [0, 9], [9, 0], [9, 9]])
    symmetric = (grid[:, None] + [[1, 0], [-1, 0], [0, 1], [0, -1]]).reshape(-1, 2)
    for data, c in (X, 3), (symmetric, 4):
        assert len({tuple(FuzzyCMeans(c, random_state=s).fit_predict(data)) for s in range(6)}) == 1


@short_runs
@pytest.mark.parametrize("optimizer", [*SEARCHES, CMAES()])
def test_a_seeded_fit_repeats_and_leaves_the_global_generators_alone(optimizer):
    def states():
        return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002

    before, estimator = states(), FuzzyCMeans(3, optimizer=optimizer, max_iter=5, random_state=0)
    assert_array_equal(estimator.fit(X).cluster_centers_, estimator.fit(X).cluster_centers_)
    assert states() == before


@pytest.mark.parametrize("m", ["auto", 2])
def test_many_clear_blobs_are_all_found(m):
    data, truth = make_blobs(500, 8, centers=25, cluster_std=0.5, random_state=0)
    assert adjusted_rand_score(truth, FuzzyCMeans(25, m, random_state=0).fit_predict(data)) > 0.95


def test_the_automatic_fuzzifier_avoids_the_collapse_and_an_explicit_one_is_reported():
    wide = make_blobs(300, 200, centers=5, cluster_std=12, random_state=0)
    for (data, truth), c, least in (wide, 5, 0.95), (load_digits(return_X_y=True), 10, 0.6):
        assert adjusted_rand_score(truth, FuzzyCMeans(c, random_state=0).fit_predict(data)) > least
        with pytest.warns(CollapseWarning, match="m=2"):
            FuzzyCMeans(c, m=2, random_state=0).fit(data)
    assert FuzzyCMeans(3).fit(load_iris().data).model_.method.m == 2


@pytest.mark.parametrize("kind", [FuzzyCMeans, FuzzyClustering])
def test_a_row_is_clustered_on_the_cells_that_it_has(kind):
    holed = X.copy()
    holed[::7, 1], holed[3] = np.nan, np.nan
    fitted = kind(3, random_state=0).fit(holed)
    assert_array_equal(fitted.labels_, np.where(np.arange(90) == 3, -1, TRUTH))
    assert not fitted.membership_[3].any()
