"""A polynomial field that multiplies every level, fitted without knowing how many levels there are.

On the logarithm y of the brightness, EM maximises

    mean_i log sum_k p_k N(y_i - f(place_i); m_k, s_k^2)  -  penalty(f)

over some free Gaussians and the polynomial f.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.filters.formation.field import Thumbnail
from fuzzymoo.filters.robust import MAD_TO_DEVIATION, median, quantile
from fuzzymoo.filters.windows import window_mean

# All tuned on the brains and the phantoms.
_SAMPLE = 6000
_FEWEST_PAIRS = 200
_STEPS = 20
_LIT_BORDER = 0.25  # The share of the border that is lit, if the subject runs past it.
_DARK = 0.12  # Of the bright end. Below it the logarithm is mostly noise.
_LEAST_LEVEL = 0.05  # The share of the cells on each side of a valley.
_VALLEY = 0.7  # Its density, over that of the lower peak beside it.
_LEAST_SPREAD = 0.01  # In log units: a field of 1% is of no account.


class Freedom(NamedTuple):
    """How closely a fit may follow the image."""

    degree: int
    n_components: int
    penalty: float
    """Times a term's degree squared."""
    reach: float
    """How much of the image's side lies between the two cells that give a slope."""
    n_rounds: int
    """Of EM. Each spreads the Gaussians afresh over what the last has flattened."""


STIFF = Freedom(degree=3, n_components=6, penalty=1.3, reach=1 / 80, n_rounds=1)
"""Tuned on the brains: more freedom absorbs their anatomy."""

SUPPLE = Freedom(degree=4, n_components=12, penalty=0.3, reach=0.0, n_rounds=2)
"""Tuned on phantoms, whose levels may be many and close, and lie in narrow bands."""


LONG_SIGHTED = Freedom(degree=3, n_components=8, penalty=0.5, reach=1 / 60, n_rounds=2)
"""Tuned on noisy phantoms, after a wide median."""


class BiasFit(NamedTuple):
    gains: np.ndarray
    """At each cell, with a geometric mean of 1."""
    sharpening: float
    """How far the field lowers the entropy of the brightness, in nats."""
    fine_sharpening: float
    """The same at a finer resolution, at which a staircase of levels is no ramp."""
    agreement: float
    """The lesser sharpening of the levels below and above a valley; 0 if there is no valley."""
    roughness: float
    """The spread of the flattened levels, over that of the noise. Plain levels have about 1."""


class Cells(NamedTuple):
    """A sample of a thumbnail's lit cells, each paired with one that is a little further on."""

    lit: np.ndarray
    pairs: np.ndarray
    """(2, n): their flat places."""
    logs: np.ndarray
    """(2, n): their log brightness."""
    freedom: Freedom

    @property
    def noise(self) -> float:
        """The cells' deviation, in log units."""
        return MAD_TO_DEVIATION * median(abs(self.logs[1] - self.logs[0])) / math.sqrt(2)

    @property
    def fills_picture(self) -> bool:
        """False for a volume, and for an organ or the like that stands clear of the borders."""
        border = np.concatenate([self.lit[:, [0, -1]].ravel(), self.lit[:, :, [0, -1]].ravel()])
        return len(self.lit) == 1 and bool(border.mean() >= _LIT_BORDER)


def sample_cells(thumbnail: Thumbnail, freedom: Freedom, blur: int = 1) -> Cells | None:
    """The cells for a fit, averaged over windows of `blur` x `blur`; None if too few are lit."""
    window = (1, blur, blur)
    brightness = window_mean(thumbnail.brightness[..., None], window, thumbnail.mask)[..., 0]
    lit = thumbnail.inside & (brightness > _DARK * quantile(brightness[thumbnail.inside], 0.98))
    lag = int(freedom.reach * max(brightness.shape[1:])) + 3 // max(thumbnail.strides[1:]) or 1
    pairs = _pairs(lit, lag + blur - 1)
    if pairs.shape[1] < _FEWEST_PAIRS:
        return None
    return Cells(lit, pairs, np.log(brightness.take(pairs)), freedom)


def fit_bias_field(cells: Cells) -> BiasFit:
    """The field, and the evidence for it."""
    lit, pairs, (logs, other_logs), freedom = cells
    legendre = _legendre_tables(lit, freedom.degree)
    degrees = _term_degrees(lit.shape, freedom.degree)
    terms, other_terms = (_terms(legendre, degrees, each, lit.shape) for each in pairs)
    penalty = np.diag(freedom.penalty * degrees.sum(axis=1) ** 2.0)

    slopes, noise = _fit_slopes(other_logs - logs, other_terms - terms, penalty)
    mean_terms = terms.mean(axis=0)
    terms = terms - mean_terms
    # Slopes find a field that is stronger than the steps between levels, where EM would not.
    starts = np.zeros_like(slopes), slopes
    coefficients = min(starts, key=lambda each: _entropy(logs - terms @ each))
    for _ in range(freedom.n_rounds):
        coefficients, spreads = _fit_mixture(
            logs, terms, penalty, coefficients, freedom.n_components
        )
    field = terms @ coefficients

    cube = np.zeros((freedom.degree + 1,) * 3)
    cube[tuple(degrees.T)] = coefficients
    along_z, along_y, along_x = legendre
    whole = along_y @ np.tensordot(along_z, cube, 1) @ along_x.T
    whole = (whole - mean_terms @ coefficients).clip(field.min(), field.max())
    sharpening, fine_sharpening = (
        _entropy(logs, resolution) - _entropy(logs - field, resolution)
        for resolution in (_LEAST_SPREAD, _LEAST_SPREAD / 4)
    )
    jumps = abs(other_logs - logs)
    off_edges = jumps <= max(3 * noise, jumps.min())
    roughness = quantile(spreads[off_edges], 0.85) / noise
    agreement = _agreement(logs[off_edges], field[off_edges], noise)
    return BiasFit(np.exp(whole), sharpening, fine_sharpening, agreement, roughness)


def _pairs(lit: np.ndarray, lag: int) -> np.ndarray:
    """A sample of lit cells, above lit cells that are `lag` further along one axis."""
    rng = np.random.default_rng(0)
    cells = np.flatnonzero(lit)
    if not len(cells):
        return np.zeros((2, 0), int)
    cells = rng.choice(cells, min(_SAMPLE, len(cells)))
    places = np.array(np.unravel_index(cells, lit.shape))
    axes = rng.choice(np.flatnonzero(np.array(lit.shape) > 1), len(cells))
    places[axes, np.arange(len(cells))] += lag
    others = np.ravel_multi_index(tuple(places), lit.shape, mode="clip")
    return np.array([cells, others])[:, lit.take(others) & (others != cells)]


def _legendre_tables(lit: np.ndarray, degree: int) -> list[np.ndarray]:
    """For each axis, the Legendre polynomials at each cell, with -1 to 1 spanning the lit ones."""
    tables = []
    for axis, size in enumerate(lit.shape):
        used = np.flatnonzero(lit.any(axis=tuple({0, 1, 2} - {axis})))
        places = np.interp(np.arange(size), [used[0], used[-1] + 1e-9], [-1, 1])
        tables.append(np.polynomial.legendre.legvander(places, degree))
    return tables


def _term_degrees(shape: tuple[int, ...], degree: int) -> np.ndarray:
    """Each term's degree in z, y and x."""
    choices = itertools.product(*(range(min(size, degree + 1)) for size in shape))
    return np.array([each for each in choices if 0 < sum(each) <= degree])


def _terms(
    legendre: list[np.ndarray], degrees: np.ndarray, cells: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    places = np.unravel_index(cells, shape)
    z, y, x = (legendre[axis][:, degrees[:, axis]].take(places[axis], axis=0) for axis in range(3))
    return (z * y * x).astype(np.float32)


def _weighted_fit(
    terms: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    weighted = terms.T * (weights / len(weights)).astype(np.float32)
    return np.linalg.solve(weighted @ terms + penalty, weighted @ targets).astype(np.float32)


def _fit_slopes(
    differences: np.ndarray, terms: np.ndarray, penalty: np.ndarray
) -> tuple[np.ndarray, float]:
    """The field that suits the differences between near cells, edges apart, and their noise."""
    residuals = differences
    for _ in range(4):
        deviation = max(MAD_TO_DEVIATION * median(abs(residuals)), _LEAST_SPREAD / 5)
        weights = (1 + (residuals / (3 * deviation)) ** 2) ** -3 / deviation**2
        coefficients = _weighted_fit(terms, differences, weights, penalty / len(terms))
        residuals = differences - terms @ coefficients
    return coefficients, max(deviation / np.sqrt(2), _LEAST_SPREAD)


def _fit_mixture(
    logs: np.ndarray,
    terms: np.ndarray,
    penalty: np.ndarray,
    coefficients: np.ndarray,
    n_components: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The field after EM, and the deviation of each cell's component."""
    flat = logs - terms @ coefficients
    means = np.quantile(flat, (np.arange(n_components) + 0.5) / n_components).astype(np.float32)
    variances = np.full_like(means, flat.var() / n_components + _LEAST_SPREAD**2)
    shares = np.ones_like(means)
    for _ in range(_STEPS):
        costs = np.minimum((flat - means[:, None]) ** 2 / (2 * variances[:, None]), 30)
        membership = np.exp(-costs) * (shares / np.sqrt(variances))[:, None]
        membership /= membership.sum(axis=0)
        shares = membership.sum(axis=1) + 1e-6
        means = membership @ flat / shares
        variances = (membership @ flat**2 / shares - means**2).clip(0) + _LEAST_SPREAD**2
        precisions = (1 / variances) @ membership
        expected = (means / variances) @ membership / precisions
        coefficients = _weighted_fit(terms, logs - expected, precisions, penalty)
        flat = logs - terms @ coefficients
    return coefficients, precisions**-0.5


def _agreement(logs: np.ndarray, field: np.ndarray, noise: float) -> float:
    """Light falls on every level alike, whereas the shading of a sky suits only the sky."""
    flat = logs - field
    bins = ((flat - flat.min()) * (4 / max(noise / 2, _LEAST_SPREAD))).astype(int)
    counts = np.bincount(bins)
    density = np.convolve(counts, np.hanning(17))[8:-8]
    below, above = np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1]
    is_between = abs(counts.cumsum() / len(flat) - 0.5) < 0.5 - _LEAST_LEVEL
    depths = np.where(is_between, density / np.minimum(below, above), 1)
    if depths.min() > _VALLEY:
        return 0.0
    is_dark = bins <= depths.argmin()
    return min(_entropy(logs[side]) - _entropy(flat[side]) for side in (is_dark, ~is_dark))


def _entropy(logs: np.ndarray, resolution: float = _LEAST_SPREAD) -> float:
    """Of a kernel density estimate, up to a constant."""
    bins = ((logs - logs.min()) * (4 / resolution)).astype(int)
    density = np.convolve(np.bincount(bins), np.hanning(29))
    shares = density[density > 0] / density.sum()
    return float(-shares @ np.log(shares))
