import tracemalloc

import numpy as np
import pytest
import textbook
from scipy.spatial.distance import pdist
from sklearn.metrics import calinski_harabasz_score, silhouette_samples

from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.objectives.validity.indices import INDICES, Partition

X, TRUTH = textbook.blobs()
X = 7 * X + 100
CENTERS = X[[0, 30, 60]] + 3
M = 1.7


def score(name, rows=X, centers=CENTERS, m=M, weights=None):
    problem = FCMEnergy(rows, len(centers), m, weights)
    return Partition(problem, problem.encode(centers)).score(name)


def formulas():
    u, d2 = textbook.membership(X, CENTERS, M), textbook.squared_distances(X, CENTERS)
    n, c = u.shape
    within, between = (u**M * d2).sum(), (u**M * ((CENTERS - X.mean(axis=0)) ** 2).sum(1)).sum()
    to_mean = np.linalg.norm(X - X.mean(axis=0), axis=1).sum()
    second, first = np.sort(u)[:, -2:].T
    return {
        "partition-coefficient": (u**2).sum() / n,
        "modified-partition-coefficient": (c * (u**2).sum() / n - 1) / (c - 1),
        "partition-entropy": -(u * np.log(u)).sum() / n,
        "xie-beni": (u**2 * d2).sum() / n / pdist(CENTERS).min() ** 2,
        "fukuyama-sugeno": (within - between),
        "pbm": (to_mean * pdist(CENTERS).max() / c / (u * np.sqrt(d2)).sum()) ** 2,
        "calinski-harabasz": between / (c - 1) / (within / (n - c)),
        "fuzzy-silhouette": np.average(silhouette_samples(X, u.argmax(1)), weights=first - second),
    }


@pytest.mark.parametrize("name", INDICES)
def test_each_index_is_its_formula(name):
    assert score(name) == pytest.approx(formulas()[name])


@pytest.mark.parametrize("name", INDICES)
def test_weights_are_repeats(name):
    weights = np.arange(len(X)) % 4
    assert score(name, weights=weights) == pytest.approx(score(name, np.repeat(X, weights, axis=0)))


def test_a_nearly_hard_partition_has_scikit_learns_calinski_harabasz():
    found = score("calinski-harabasz", centers=X.reshape(3, 30, 2).mean(axis=1), m=1.01)
    assert found == pytest.approx(calinski_harabasz_score(X, TRUTH))


def test_coincident_centres_have_infinite_xie_beni():
    assert score("xie-beni", centers=CENTERS[[0, 0, 1]]) == np.inf


def test_the_silhouette_of_80000_rows_needs_linear_memory():
    rows = 7 * textbook.blobs(size=26_667)[0] + 100
    few = score("fuzzy-silhouette", rows[::40])
    tracemalloc.start()
    many = score("fuzzy-silhouette", rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert many == pytest.approx(few, abs=0.01)
    assert peak < 100 * rows.nbytes
