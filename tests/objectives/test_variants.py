"""Noise-cluster, possibilistic and cosine FCM, against their formulas."""

import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose

from fuzzymoo.objectives.fcm.cosine import CosineEnergy
from fuzzymoo.objectives.fcm.possibilistic import (
    NoiseClusterEnergy,
    PossibilisticEnergy,
    typicality,
)

X = textbook.blobs()[0]
CENTERS = np.array([[1.0, 1], [4, 7], [8, 3]])
WEIGHTS = np.arange(len(X)) % 3 + 1.0
HOLED = np.where(np.arange(X.size).reshape(X.shape) % 7 == 0, np.nan, X)


def weighted_means(rows, pull):
    pull = pull.T * WEIGHTS / (~np.isnan(rows)).mean(axis=1)
    return pull @ np.nan_to_num(rows) / (pull @ ~np.isnan(rows))


@pytest.mark.parametrize("rows", [X, HOLED])
@pytest.mark.parametrize("m", [2.0, 1.5])
def test_the_noise_cluster(rows, m):
    problem = NoiseClusterEnergy(rows, 3, m, delta=2.5, sample_weight=WEIGHTS)
    x, d2 = problem.encode(CENTERS), textbook.squared_distances(rows, CENTERS)
    affinity = d2 ** (-1 / (m - 1))
    u = affinity / (affinity.sum(axis=1, keepdims=True) + 6.25 ** (-1 / (m - 1)))
    terms = (u**m * d2).sum(axis=1) + (1 - u.sum(axis=1)) ** m * 6.25
    assert_allclose(problem.membership(x), u)
    assert problem.evaluate(x)[0] == pytest.approx(WEIGHTS @ terms)
    assert_allclose(problem.decode(problem.step(x)), weighted_means(rows, u**m))


@pytest.mark.parametrize("rows", [X, HOLED])
@pytest.mark.parametrize(("m", "eta", "a", "b"), [(2.0, 2.0, 1.0, 1.0), (1.7, 2.5, 0.5, 4.0)])
def test_possibilistic_fcm(rows, m, eta, a, b):
    problem = PossibilisticEnergy(rows, 3, m, eta, a, b, radius=1.5, sample_weight=WEIGHTS)
    x, d2 = problem.encode(CENTERS), textbook.squared_distances(rows, CENTERS)
    u, t = textbook.membership(rows, CENTERS, m), 1 / (1 + (b * d2 / 2.25) ** (1 / (eta - 1)))
    pull = a * u**m + b * t**eta
    terms = (pull * d2 + 2.25 * (1 - t) ** eta).sum(axis=1)
    assert problem.evaluate(x)[0] == pytest.approx(WEIGHTS @ terms)
    assert_allclose(problem.decode(problem.step(x)), weighted_means(rows, pull))
    assert_allclose(typicality(rows, CENTERS, eta, 1.5 / b**0.5), t)


def test_cosine_distance():
    rows, m = np.c_[X, np.ones(len(X))], 1.8
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    problem = CosineEnergy(rows * 10.0 ** np.linspace(-200, 200, len(X))[:, None], 3, m, WEIGHTS)
    x = np.random.default_rng(0).random(problem.n_var)
    centers = problem.decode(x)
    assert_allclose(np.linalg.norm(centers, axis=1), 1)
    distances = 1 - unit @ centers.T
    u = 1 / ((distances[:, :, None] / distances[:, None]) ** (1 / (m - 1))).sum(axis=2)
    assert_allclose(problem.membership(x), u)
    assert problem.evaluate(x)[0] == pytest.approx(WEIGHTS @ (u**m * distances).sum(axis=1))
    means = weighted_means(unit, u**m)
    assert_allclose(problem.decode(problem.step(x)), means / np.linalg.norm(means, axis=1)[:, None])


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [(NoiseClusterEnergy, "delta", 0)]
    + [(PossibilisticEnergy, *pair) for pair in (("eta", 1), ("a", -1), ("b", 0), ("radius", -2))],
)
def test_bad_parameters_are_named(kind, name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        kind(X, 3, **{name: value})
