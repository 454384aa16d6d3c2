"""The default on curved groups: found, fitted by any optimizer, applied and saved."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import multivariate_t
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import fuzzymoo as fm
from fuzzymoo.objectives import UnionEnergy

MOONS, HALVES = make_moons(400, noise=0.06, random_state=3)
RINGS, RADII = make_circles(600, noise=0.04, factor=0.5, random_state=1)


def spirals(rng):
    arms = np.arange(900) % 3
    along = np.sqrt(rng.uniform(0.05, 1, 900))
    angles = 2 * np.pi * (1.2 * along + arms / 3)
    rows = (0.5 + 4 * along)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    return rows + rng.normal(0, 0.07, rows.shape), arms


def links(rng):
    which = np.arange(600) % 2
    angles = rng.uniform(0, 2 * np.pi, 600)
    sines = np.sin(angles)
    rows = np.c_[np.cos(angles) + which, sines * which, sines * (1 - which)]
    return rows + rng.normal(0, 0.06, rows.shape), which


def turned(rng):
    narrow = np.c_[RINGS, rng.normal(0, 0.03, (600, 38))]
    return narrow @ np.linalg.qr(rng.normal(size=(40, 40)))[0], RADII


def turned_unevenly(rng):
    mixing = rng.normal(size=(2, 12)) * np.geomspace(0.05, 1, 12)
    return MOONS @ mixing + rng.normal(0, 0.01, (400, 12)), HALVES


def bars(rng):
    which = np.arange(500) % 4
    rows = np.c_[rng.uniform(0, 40, 500), rng.normal(3 * which, 0.3)]
    return rows @ [[0.6, 0.8], [-0.8, 0.6]], which


def necklace(rng):
    beads = np.arange(320) % 8
    angles = beads * np.pi / 4
    return 6 * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(size=(320, 2)), beads


CASES = {
    "moons": lambda rng: (MOONS, HALVES),
    "spirals": spirals,
    "links": links,
    "among noise": lambda rng: (np.r_[RINGS, rng.uniform(-1.5, 1.5, (40, 2))], RADII),
    "beside unrelated columns": lambda rng: (np.c_[MOONS, rng.normal(size=(400, 6))], HALVES),
    "turned in forty columns": turned,
    "in unlike columns of unlike noise": turned_unevenly,
    "in unlike units": lambda rng: (MOONS * [1e6, 1e-3], HALVES),
    "sparse bars side by side": bars,
    "a necklace of blobs is no ring": necklace,
}


@pytest.mark.parametrize("name", CASES)
def test_the_count_and_the_groups_are_found(name):
    rows, truth = CASES[name](np.random.default_rng(0))
    fitted = fm.FuzzyClustering().fit(rows)
    assert fitted.n_clusters_ == truth.max() + 1
    assert adjusted_rand_score(truth, fitted.labels_[: len(truth)]) > 0.92


def test_a_dense_core_in_a_wide_blob_is_two_ellipsoids():
    truth = np.repeat([0, 1], [400, 300])
    rows = (
        np.random.default_rng(0).normal(size=(700, 2)) * np.c_[[5, 0.3]][truth] + 2 * truth[:, None]
    )
    assert adjusted_rand_score(truth, fm.FuzzyClustering(2).fit_predict(rows)) > 0.9


def test_a_rings_centre_is_a_point_on_it():
    centers = fm.FuzzyClustering().fit(RINGS).cluster_centers_
    assert_allclose(np.sort(np.linalg.norm(centers, axis=1)), [0.5, 1], atol=0.08)


def test_the_energy_and_the_memberships_are_sums_of_student_densities():
    problem = UnionEnergy(MOONS, 2)
    x = np.random.default_rng(0).random(problem.n_var)
    found = problem.parameters(x)
    parts = zip(
        *(found[f"component_{name}"] for name in ("shares", "centers", "covariances")), strict=True
    )
    densities = np.transpose(
        [
            sum(
                q * multivariate_t(c, S, df=8).pdf(MOONS)
                for q, c, S in zip(*part, strict=True)
                if q
            )
            for part in parts
        ]
    )
    logs = np.log(densities)
    assert_allclose(problem.membership(x), np.exp(logs - logsumexp(logs, 1, keepdims=True)))
    likelihoods = 0.99 * densities.sum(axis=1) + 0.01 / np.ptp(MOONS, axis=0).prod()
    assert problem.evaluate(x)[0] == pytest.approx(-np.log(likelihoods).sum())
    assert problem.evaluate(problem.step(x))[0] < problem.evaluate(x)[0]
    assert_allclose(problem.decode(problem.encode(found["centers"][::-1])), found["centers"])


@pytest.mark.parametrize("optimizer", ["pso", "ga", "lion", "cmaes", "swap", "nelder-mead"])
def test_any_optimizer_fits_shapes(optimizer):
    fitted = fm.FuzzyClustering(2, optimizer=optimizer, max_iter=15, random_state=0)
    assert adjusted_rand_score(HALVES, fitted.fit_predict(MOONS)) > 0.97


def test_a_saved_model_labels_new_rows_and_rows_with_empty_cells(tmp_path):
    fitted = fm.FuzzyClustering().fit(MOONS)
    fm.save_model(fitted, tmp_path / "moons.json")
    rows, truth = make_moons(200, noise=0.06, random_state=4)
    assert adjusted_rand_score(truth, fitted.predict(rows)) == 1
    rows[:3] = [[np.nan, 1], [np.nan, -0.5], [np.nan, np.nan]]
    upper = fitted.predict([[0, 1]])[0]
    assert_array_equal(fitted.predict(rows[:3]), [upper, 1 - upper, -1])
    assert_array_equal(fm.load_model(tmp_path / "moons.json").predict(rows), fitted.predict(rows))


@pytest.mark.parametrize("count", [3, 7])
def test_more_clusters_than_shapes_cut_the_shapes_and_never_cross_them(count):
    labels = fm.FuzzyClustering(count).fit_predict(RINGS)
    assert [len(set(RADII[labels == label])) for label in range(count)] == [1] * count


def test_round_methods_get_enough_clusters_to_keep_the_rings_apart():
    fitted = fm.FuzzyCMeans(random_state=0).fit(np.r_[RINGS[RADII == 0] * 3, RINGS[RADII == 1] / 2])
    assert fitted.n_clusters_ > 2
    assert len(set(fitted.labels_[300:]) & set(fitted.labels_[:300])) == 0
