"""Uneven light, as a smooth surface fitted to the differences between like places."""

import numpy as np

from fuzzymoo.filters.robust import MAD_TO_DEVIATION
from fuzzymoo.filters.scenes.images import is_strip

_MOST_PAIRS = 8000
_REWEIGHTINGS = 5


def surface_terms(shape: tuple[int, ...]) -> np.ndarray:
    """(cells, terms): a quadratic surface without its constant, and more terms along a strip."""
    longest = max(shape)
    y, x = ((2 * np.indices(shape).reshape(2, -1).T + 1 - shape) / longest).T
    along = y if shape[0] == longest else x
    further = [np.cos(k * np.pi * (along + 1) / 2) for k in (3, 4) if is_strip(shape)]
    return np.column_stack([x, y, x * x, x * y, y * y, *further])


def robust_fit(
    design: np.ndarray, values: np.ndarray, tolerance: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Regression with Tukey's biweight. A row that is an outlier in one column is so in all.

    Parameters
    ----------
    design : ndarray of shape (rows, terms)
    values : ndarray of shape (rows, columns)
    tolerance : ndarray of shape (columns,), or float
        A smaller residual is never an outlier.

    Returns
    -------
    coefficients : ndarray of shape (terms, columns)
    deviation : ndarray of shape (columns,)
        Of the residuals.
    """
    residuals = values
    for _ in range(_REWEIGHTINGS):
        deviation = MAD_TO_DEVIATION * np.median(np.abs(residuals), axis=0)
        scores = np.abs(residuals) / np.maximum(3 * deviation, tolerance)
        weights = np.maximum(1 - scores.max(axis=1, keepdims=True) ** 2, 0.001)
        coefficients = np.linalg.lstsq(weights * design, weights * values, rcond=1e-3)[0]
        residuals = values - design @ coefficients
    return coefficients, deviation


def smooth_trend(
    planes: np.ndarray, mask: np.ndarray, lag: int, tolerance: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """A surface with the slopes of each plane. A step between two materials is an outlier.

    Parameters
    ----------
    planes : ndarray of shape (planes, rows, columns)
    mask : ndarray of bool
    lag : int
        Slopes are measured between cells this far apart.
    tolerance : ndarray of shape (planes,)
        As for `robust_fit`.

    Returns
    -------
    trend : ndarray of shape (planes, rows, columns)
        With a mean of 0.
    deviation : ndarray of shape (planes,)
        Of the cells about it.
    """
    values = planes.reshape(len(planes), -1).T
    terms = surface_terms(mask.shape)
    cells = np.where(mask, np.arange(mask.size).reshape(mask.shape), -1)
    pairs = np.hstack([[each[lag:].ravel(), each[:-lag].ravel()] for each in (cells, cells.T)])
    pairs = pairs[:, (pairs >= 0).all(axis=0)]
    one, other = pairs[:, :: 1 + pairs.shape[1] // _MOST_PAIRS]
    if len(one) < 4 * terms.shape[1]:
        return np.zeros_like(planes), np.zeros(len(planes))
    design = terms[one] - terms[other]
    coefficients, deviation = robust_fit(design, values[one] - values[other], tolerance)
    trend = terms @ coefficients
    trend -= trend[mask.ravel()].mean(axis=0)
    return trend.T.reshape(planes.shape).astype(np.float32), deviation / np.sqrt(2)
