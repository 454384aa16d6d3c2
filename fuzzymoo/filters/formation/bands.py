"""Many bands as a few components, in order of signal over noise: the minimum noise fraction."""

from typing import NamedTuple

import numpy as np

MOST_COMPONENTS = 8
_SAMPLE = 8000
_LAG = 2  # Pixels. Next-door ones share some of their noise, through the optics.
_RIDGE = 1e-3  # Of each band's own noise, since bands may be copies of each other.
_LEAST_SIGNAL = 1.5  # A component's variance over its noise's. Noise alone has 1.
_BLOCK_VALUES = 2**20


class Components(NamedTuple):
    mean: np.ndarray
    """Of each band."""
    forward: np.ndarray
    """(bands, components). Each component's noise has a deviation of 1."""
    back: np.ndarray
    """(components, bands): the regression of the bands on the components."""

    def project(self, pixels: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        """(..., bands) as (..., components), a few rows at a time, so that a cube isn't copied."""
        if pixels.ndim < 4:
            return (pixels - self.mean) @ self.forward
        result = np.empty((*pixels.shape[:3], self.forward.shape[1]))
        step = _BLOCK_VALUES // pixels[0, 0].size + 1
        for z in range(len(pixels)):
            for top in range(0, pixels.shape[1], step):
                rows = np.s_[z, top : top + step]
                centred = pixels[rows] - self.mean
                if mask is not None:
                    centred[~mask[rows]] = 0
                result[rows] = centred @ self.forward
        return result


def fit_components(pixels: np.ndarray, mask: np.ndarray | None) -> Components:
    """The leading solutions of (covariance) v = ratio (covariance of neighbours' differences) v."""
    inside = np.ones(pixels.shape[:3], bool) if mask is None else mask
    rng = np.random.default_rng(0)
    cells = np.flatnonzero(inside)
    cells = rng.choice(cells, min(_SAMPLE, 2 * len(cells)))
    places = np.array(np.unravel_index(cells, inside.shape))
    beside = places + _LAG * np.array([[0, 0], [1, 0], [0, 1]])[:, rng.integers(2, size=len(cells))]
    beside = np.where(beside < np.array(inside.shape)[:, None], beside, places)
    beside = np.where(inside[tuple(beside)], beside, places)

    rows = pixels[tuple(places)].astype(float)
    differences = pixels[tuple(beside)] - rows
    mean = rows.mean(axis=0)
    rows -= mean
    units = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    units[units <= 1e-12 * abs(mean)] = np.inf  # A constant band counts for nothing.
    rows /= units
    differences /= units
    covariance = rows.T @ rows / len(rows)
    noise = differences.T @ differences / (2 * len(rows))
    noise += np.diag(_RIDGE * np.diag(noise) + 1e-9)

    whitening = np.linalg.inv(np.linalg.cholesky(noise)).T
    ratios, vectors = np.linalg.eigh(whitening.T @ covariance @ whitening)
    count = np.clip(np.count_nonzero(ratios > _LEAST_SIGNAL), 1, MOST_COMPONENTS)
    forward = whitening @ vectors[:, ::-1][:, :count]
    back = (covariance @ forward / ratios[::-1][:count].clip(1e-12)).T
    signs = np.where(back.sum(axis=1) < 0, -1, 1)
    back = signs[:, None] * back * np.where(np.isinf(units), 0, units)
    return Components(mean, signs * forward / units[:, None], back)
