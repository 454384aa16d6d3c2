"""Fuzzy c-means in plain NumPy, and small data sets, for the tests to compare with."""

import numpy as np


def blobs(seed=0, size=30):
    """Three clear groups in two features, and their labels."""
    labels = np.repeat([0, 1, 2], size)
    noise = np.random.default_rng(seed).normal(0, 0.6, (len(labels), 2))
    return np.array([[0.0, 0.0], [5.0, 9.0], [10.0, 2.0]])[labels] + noise, labels


def squared_distances(X, centers):
    """Partial distances where a cell is NaN."""
    return np.nanmean((X[:, None] - centers) ** 2, axis=2) * X.shape[1] + 1e-100


def membership(X, centers, m):
    d2 = squared_distances(X, centers)
    return 1 / ((d2[:, :, None] / d2[:, None, :]) ** (1 / (m - 1))).sum(axis=2)


def energy(X, centers, m, weights=None):
    terms = (membership(X, centers, m) ** m * squared_distances(X, centers)).sum(axis=1)
    return terms.sum() if weights is None else terms @ weights


def step(X, centers, m, weights=None):
    pull = membership(X, centers, m).T ** m * (1 if weights is None else weights)
    pull /= (~np.isnan(X)).mean(axis=1)  # The factor of the partial distances.
    return pull @ np.nan_to_num(X) / (pull @ ~np.isnan(X))


def converged(X, centers, m=2.0):
    for _ in range(300):
        centers = step(X, centers, m)
    return centers
