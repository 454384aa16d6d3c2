"""Each texture as a Student's t distribution, and a Potts prior that makes neighbours agree."""

from typing import NamedTuple

import numpy as np

from fuzzymoo.filters.scenes.images import blurred

# Tuned on two thirds of the Outex mosaics.
_DEGREES_OF_FREEDOM = 8.0
_POOLED_ROWS = 45.0  # A cluster's covariance is shrunk to the pooled one by this many rows' worth.
_LEAST_LOG_LIKELIHOOD = -12.0  # Nats. One slub can't outvote the cloth around it.
_LIKELIHOOD_BLUR = 1.5  # Cells.
_NEIGHBOUR_BLUR = 3.0  # Cells.
_FRAME = 5  # Cells around the image that are of no cluster.
_COUPLING = 6.0  # Nats.


class Moments(NamedTuple):
    """Each cluster's weight, mean and covariance."""

    sizes: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def of(
        cls, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, count: int, floor: float
    ) -> "Moments":
        """Of weighted rows in `count` clusters. `floor` is added to every variance."""
        sizes = np.bincount(labels, weights, count) + 1e-9
        means = np.zeros((count, rows.shape[1]))
        scatter = np.zeros((count, rows.shape[1], rows.shape[1]))
        for k in range(count):
            members = np.flatnonzero(labels == k)
            own = rows.take(members, axis=0)
            shares = weights.take(members).astype(np.float32)
            means[k] = shares @ own / sizes[k]
            own -= means[k].astype(np.float32)
            scatter[k] = own.T * shares @ own
        pooled = scatter.sum(axis=0) / sizes.sum()
        covariances = (scatter + _POOLED_ROWS * pooled) / (sizes + _POOLED_ROWS)[:, None, None]
        return cls(sizes, means, covariances + floor * np.eye(rows.shape[1]))

    def separation(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The squared Mahalanobis distance between the means of each pair of clusters."""
        gaps = self.means[first] - self.means[second]
        covariances = (self.covariances[first] + self.covariances[second]) / 2
        return (gaps * np.linalg.solve(covariances, gaps[..., None])[..., 0]).sum(axis=1)

    def densities(self, floor: float = 0.0) -> "Densities":
        """The t distribution with each cluster's mean and covariance as its location and shape.

        A direction whose variance is all `floor`, such as a grey image's hue, is no dimension.
        """
        whitening = np.linalg.inv(np.linalg.cholesky(self.covariances))
        log_peaks = np.log(np.diagonal(whitening, axis1=1, axis2=2)).sum(axis=1)
        shifts = np.einsum("kij,kj->ki", whitening, self.means)
        rank = shifts.shape[1] - floor * np.square(whitening).sum(axis=(1, 2)).mean()
        return Densities(whitening, shifts, log_peaks, np.full(len(shifts), rank))


class Densities(NamedTuple):
    """One row for each cluster. At x it is log_peak - (v + d) / 2 log(1 + |W x - shift|^2 / v)."""

    whitening: np.ndarray
    shifts: np.ndarray
    log_peaks: np.ndarray
    ranks: np.ndarray
    """The number of dimensions, d."""

    def log_likelihoods(self, values: np.ndarray) -> np.ndarray:
        """(clusters, ...): each log density less the best one, for values (features, ...)."""
        columns = values.reshape(len(values), -1)
        logs = np.empty((len(self.shifts), columns.shape[1]), np.float32)
        for k, (whitening, shift, log_peak, rank) in enumerate(zip(*self, strict=True)):
            scores = whitening.astype(np.float32) @ columns
            scores -= shift[:, None].astype(np.float32)
            squares = np.einsum("ij,ij->j", scores, scores)
            power = float(_DEGREES_OF_FREEDOM + rank) / 2
            logs[k] = log_peak - power * np.log1p(squares / _DEGREES_OF_FREEDOM)
        logs = np.maximum(logs - logs.max(axis=0), _LEAST_LOG_LIKELIHOOD)
        return logs.reshape(len(logs), *values.shape[1:])


def local_shares(labels: np.ndarray, count: int, sigma: float = _NEIGHBOUR_BLUR) -> np.ndarray:
    """Each cluster's share of the cells around each cell.

    Parameters
    ----------
    labels : ndarray of shape (rows, columns)
    count : int
    sigma : float, optional

    Returns
    -------
    ndarray of shape (count, rows, columns)
    """
    return blurred((labels == np.arange(count)[:, None, None]).astype(np.float32), sigma)


def core_weights(members: np.ndarray) -> np.ndarray:
    """Near 1 deep within a cluster, and near 0 at its border or the image's, where windows mix.

    Parameters
    ----------
    members : ndarray of bool, of shape (clusters, rows, columns)

    Returns
    -------
    ndarray of the same shape
    """
    framed = np.pad(members.astype(np.float32), [(0, 0), *[(_FRAME, _FRAME)] * 2])
    shares = blurred(framed, _NEIGHBOUR_BLUR)[:, _FRAME:-_FRAME, _FRAME:-_FRAME]
    return (shares**8 + 1e-4) * members


def potts_labels(likelihoods: np.ndarray, labels: np.ndarray, sweeps: int) -> np.ndarray:
    """Iterated conditional modes on a Potts model whose neighbourhood is a Gaussian window.

    Parameters
    ----------
    likelihoods : ndarray of shape (clusters, rows, columns)
    labels : ndarray of shape (rows, columns)
        To start from.
    sweeps : int

    Returns
    -------
    ndarray of shape (rows, columns)
    """
    likelihoods = blurred(likelihoods, _LIKELIHOOD_BLUR)
    for _ in range(sweeps):
        labels = (likelihoods + _COUPLING * local_shares(labels, len(likelihoods))).argmax(axis=0)
    return labels
