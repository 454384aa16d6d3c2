"""Gustafson-Kessel, Gath-Geva and the default mixture, against SciPy's densities."""

import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose
from pymoo.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, multivariate_t
from sklearn.datasets import make_blobs

from fuzzymoo.objectives.ellipsoids.gustafson_kessel import GathGevaEnergy, GustafsonKesselEnergy
from fuzzymoo.objectives.ellipsoids.moments import ellipsoid_moments
from fuzzymoo.objectives.mixture.student_t import MixtureEnergy
from fuzzymoo.optimizers import Alternating, LionSwarm

RNG = np.random.default_rng(0)
X = make_blobs(150, 3, centers=3, cluster_std=3, random_state=0)[0] @ RNG.normal(size=(3, 3)) + 40
WEIGHTS = RNG.integers(1, 4, len(X))
HOLED = np.where((RNG.random(X.shape) < 0.25) & (np.arange(3) > 0), np.nan, X)


def started(kind, rows=X, **options):
    problem = kind(rows, 3, sample_weight=WEIGHTS, **options)
    x = problem.initial(np.random.default_rng(0))
    return problem, x, problem.parameters(x)


def marginal_logs(density, rows, parameters, **options):
    """log(share x density) of each row's observed cells, (n, c)."""
    pairs = list(zip(parameters["centers"], parameters["covariances"], strict=True))
    logs = [
        [density(v[seen], F[seen][:, seen], **options).logpdf(row[seen]) for v, F in pairs]
        for row, seen in zip(rows, ~np.isnan(rows), strict=True)
    ]
    return np.log(parameters["shares"]) + logs


@pytest.mark.parametrize("m", [2.0, 1.6])
def test_gustafson_kessel_is_the_textbook_step(m):
    problem, x, now = started(GustafsonKesselEnergy, m=m)
    norms = [np.linalg.det(F) ** (1 / 3) * np.linalg.inv(F) for F in now["covariances"]]
    gaps = X[:, None] - now["centers"]
    d2 = np.einsum("nki,kij,nkj->nk", gaps, norms, gaps)
    u = 1 / ((d2[:, :, None] / d2[:, None]) ** (1 / (m - 1))).sum(axis=2)
    assert_allclose(problem.membership(x), u)
    assert problem.evaluate(x)[0] == pytest.approx(WEIGHTS @ (u**m * d2).sum(axis=1))

    stepped = problem.parameters(problem.step(x))
    for k, pull in enumerate(WEIGHTS * u.T**m):
        assert_allclose(stepped["centers"][k], np.average(X, axis=0, weights=pull))
        F, found = np.cov(X.T, aweights=pull, bias=True), stepped["covariances"][k]
        assert_allclose(found / found[0, 0], F / F[0, 0], atol=1e-5)


@pytest.mark.parametrize("rows", [X, HOLED])
def test_gustafson_kessel_descends(rows):
    problem, x, _ = started(GustafsonKesselEnergy, rows)
    energies = [problem.evaluate(x := problem.step(x))[0] for _ in range(15)]
    assert (np.diff(energies) < 1e-6 * energies[0]).all()
    assert energies[-1] < energies[0]


@pytest.mark.parametrize("m", [2.0, 1.6])
def test_gath_geva_is_the_textbook_step(m):
    problem, x, now = started(GathGevaEnergy, m=m)
    logs = marginal_logs(multivariate_normal, X, now)
    u = np.exp(logs / (m - 1) - logsumexp(logs / (m - 1), axis=1, keepdims=True))
    assert_allclose(problem.membership(x), u, atol=1e-12)
    assert problem.evaluate(x)[0] == pytest.approx(WEIGHTS @ np.log((u**m / np.exp(logs)).sum(1)))

    stepped, pulls = problem.parameters(problem.step(x)), WEIGHTS * u.T**m
    assert_allclose(stepped["shares"], pulls.sum(axis=1) / pulls.sum())
    for k, pull in enumerate(pulls):
        assert_allclose(stepped["centers"][k], np.average(X, axis=0, weights=pull))
        assert_allclose(stepped["covariances"][k], np.cov(X.T, aweights=pull, bias=True), 1e-5)


def test_empty_cells_get_the_em_estimate_of_one_normal():
    """With the first column whole, the likelihood factors, and regression gives its maximum."""
    rows = HOLED[:, :2]
    problem = GathGevaEnergy(rows, 1)
    found = problem.parameters(minimize(problem, Alternating(tol=1e-9), seed=0).X)
    a, b = rows[~np.isnan(rows[:, 1])].T
    slope, intercept = np.polyfit(a, b, 1)
    mean, variance = rows[:, 0].mean(), rows[:, 0].var()
    assert_allclose(found["centers"][0], [mean, intercept + slope * mean])
    expected = [slope * variance, np.var(b - slope * a) + slope**2 * variance]
    assert_allclose(found["covariances"][0, 1], expected, 1e-5)


@pytest.mark.parametrize("rows", [X, HOLED])
def test_the_mixture_is_student_densities_on_an_even_background(rows):
    problem, x, now = started(MixtureEnergy, rows)
    logs = marginal_logs(multivariate_t, rows, now, df=now["freedom"][0])
    assert_allclose(problem.membership(x), np.exp(logs - logsumexp(logs, 1, keepdims=True)))

    volumes = np.where(np.isnan(rows), 1, np.nanmax(rows, 0) - np.nanmin(rows, 0)).prod(axis=1)
    likelihoods = 0.99 * np.exp(logs).sum(axis=1) + 0.01 / volumes
    clusters = problem.clusters(x)
    summed = ellipsoid_moments(problem.points, clusters, problem.rule, problem.columns).energy
    assert summed * WEIGHTS.max() == pytest.approx(-WEIGHTS @ np.log(likelihoods))
    assert problem.evaluate(x)[0] >= summed * WEIGHTS.max()  # The priors only add.


def test_a_mixture_centre_discounts_far_rows_as_students_density_does():
    problem, x, now = started(MixtureEnergy)
    freedom = now["freedom"][0]
    parts = 0.99 * np.exp(marginal_logs(multivariate_t, X, now, df=freedom))
    u = parts / (parts.sum(axis=1, keepdims=True) + 0.01 / np.ptp(X, axis=0).prod())
    gaps = X[:, None] - now["centers"]
    d2 = np.einsum("nki,kij,nkj->nk", gaps, np.linalg.inv(now["covariances"]), gaps)
    pulls = WEIGHTS * (u / (freedom + d2)).T
    assert_allclose(problem.decode(problem.step(x)), pulls @ X / pulls.sum(axis=1, keepdims=True))


def test_a_wide_table_has_spherical_clusters():
    rows = make_blobs(90, 40, centers=3, cluster_std=[8, 10, 12], random_state=0)[0]
    rows[::5, 3] = np.nan
    problem = MixtureEnergy(rows, 3)
    x = minimize(problem, Alternating(), seed=0).X
    now = problem.parameters(x)
    assert_allclose(np.sort(np.sqrt(now["variances"][:, 0])), [8, 10, 12], 0.1)
    now["covariances"] = [np.diag(variances) for variances in now["variances"]]
    logs = marginal_logs(multivariate_t, rows[:11], now, df=now["freedom"][0])
    logs /= now["temperature"][0]
    assert_allclose(
        np.log(problem.membership(x)[:11]), logs - logsumexp(logs, 1, keepdims=True), atol=1e-8
    )


@pytest.mark.parametrize("kind", [GustafsonKesselEnergy, GathGevaEnergy, MixtureEnergy])
def test_every_point_of_the_box_is_a_model_that_a_search_can_improve(kind):
    problem = kind(np.insert(textbook.blobs()[0], 1, 5.0, axis=1), 3)
    corners = np.random.default_rng(0).integers(0, 3, (30, problem.n_var)) / 2
    energies, stepped = problem.iterate(corners)
    assert np.isfinite(energies).all()
    assert ((stepped >= 0) & (stepped <= 1)).all()
    first, last = (minimize(problem, LionSwarm(20), ("n_gen", n), seed=0).F[0] for n in (1, 10))
    assert last < first


def test_encode_is_the_inverse_of_decode():
    problem = GustafsonKesselEnergy(X, 3)
    assert_allclose(problem.decode(problem.encode(X[:3])), X[:3])


def test_too_many_shape_parameters_are_refused():
    with pytest.raises(ValueError, match="2000 columns"):
        GustafsonKesselEnergy(RNG.normal(size=(5, 2000)), 2)
