"""Between solutions and centres. Every step passes through here, so it is compiled.

A solution is (clusters, variables): a fraction of `spans` above `low` in each `free` column, and
then the extras.
"""

import math

import numpy as np

from fuzzymoo.compute.jit import kernel


@kernel
def decode_centers(
    X: np.ndarray, free: np.ndarray, low: np.ndarray, spans: np.ndarray, centers: np.ndarray
) -> None:
    for k in range(len(X)):
        for column in range(len(low)):
            centers[k, column] = low[column]
        for i, column in enumerate(free):
            centers[k, column] += X[k, i] * spans[i]


@kernel
def encode_means(
    sums: np.ndarray,
    masses: np.ndarray,
    free: np.ndarray,
    low: np.ndarray,
    spans: np.ndarray,
    X: np.ndarray,
) -> None:
    """Move each centre to sums / masses. Masses are one a cluster, or one a column."""
    for k in range(len(X)):
        for i, column in enumerate(free):
            mass = masses[k, column if masses.shape[1] > 1 else 0]
            if mass > 0:
                X[k, i] = (sums[k, column] / mass - low[column]) / spans[i]


@kernel
def largest_move(x: np.ndarray, other: np.ndarray, spans: np.ndarray, unit: float) -> float:
    """Of a centre, in `unit`, or of an extra."""
    largest = 0.0
    for k in range(len(x)):
        squares = 0.0
        for i in range(len(spans)):
            squares += ((other[k, i] - x[k, i]) * spans[i]) ** 2
        if math.isnan(squares):
            return squares
        largest = max(largest, math.sqrt(squares) / unit)
        for i in range(len(spans), x.shape[1]):
            largest = max(largest, abs(other[k, i] - x[k, i]))
    return largest
