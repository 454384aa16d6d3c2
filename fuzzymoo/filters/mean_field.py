"""Memberships that weigh each pixel's own evidence against its neighbours' memberships.

This is the mean-field iteration for a Potts prior on the labels:

    u_ik  is proportional to  exp(sum_j coupling_ij u_jk + prior_k - min(cost_ik, limit_i))
    cost_ik = |x_i - v_k|^2 / (2 variance)
"""

import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.compute.jit import kernel
from fuzzymoo.compute.lanes import LANES, aligned_zeros, exp, full, load, maximum, minimum, store
from fuzzymoo.compute.threads import run_blocks

SWEEPS = 8
"""Each sweep looks one pixel further."""

_STEP = 0.65  # All pixels move at once, so whole steps would oscillate.
_NEIGHBOUR_WIDTH = 1.25
_TOTAL_COUPLING = 9.0
_SELF_COUPLING = -1.0  # Neighbours partly echo a pixel's own membership: take that back.


class DataTerm(NamedTuple):
    """What the pixels say for themselves."""

    values: np.ndarray
    """(z, y, x, features)."""
    variance: float | np.ndarray
    """One number, or one for each feature."""
    priors: np.ndarray
    """The logarithm of each cluster's weight."""
    limits: float | np.ndarray = np.inf
    """The most that each pixel can count against a cluster."""


def neighbour_coupling(steps: np.ndarray) -> np.ndarray:
    """The 3 x 3 x 3 weights, for these distances to the next pixel along z, y and x."""
    z, y, x = np.exp(-0.5 * (np.outer(steps, [1, 0, 1]).clip(max=99) / _NEIGHBOUR_WIDTH) ** 2)
    coupling = z[:, None, None] * y[:, None] * x
    coupling[1, 1, 1] = 0
    coupling[coupling < 0.02] = 0
    coupling *= _TOTAL_COUPLING / (coupling.sum() or 1)
    coupling[1, 1, 1] = _SELF_COUPLING
    return coupling


def mean_field(
    centers: np.ndarray,
    start: DataTerm,
    evidence: DataTerm,
    coupling: np.ndarray,
    mask: np.ndarray | None,
) -> np.ndarray:
    """The (c, z, y, x) memberships, 0 outside the mask. They begin as those of `start` alone."""
    grid = evidence.values.shape[:3]
    # The image and a rim of zeros are one line, so that each neighbour is a fixed step away.
    rim = np.array([coupling[0].any(), 1, 1])
    padded = tuple((grid + 2 * rim).tolist())
    inner = tuple(map(slice, rim, rim + grid))
    steps = (np.argwhere(coupling) - 1) @ [padded[1] * padded[2], padded[2], 1]
    weights = coupling[coupling != 0].astype(np.float32)
    size = math.prod(padded)
    margin = LANES  # A run reads past each end of the image.
    length = (size // LANES + 3) * LANES

    def images(lines: np.ndarray) -> np.ndarray:
        return lines[:, margin : margin + size].reshape(-1, *padded)[:, *inner]

    def lines_of(planes: np.ndarray | float, count: int = 1) -> np.ndarray:
        lines = aligned_zeros((count, length), np.float32)
        images(lines)[...] = planes
        return lines

    inside = lines_of(1.0 if mask is None else mask)
    runs = LANES * np.flatnonzero(inside.reshape(-1, LANES) @ np.ones(LANES, np.float32))
    old, new = aligned_zeros((2, len(centers), length), np.float32)

    def laid_out(term: DataTerm) -> tuple[np.ndarray, ...]:
        unit = np.float32(1) / np.sqrt(2 * term.variance, dtype=np.float32)
        values = lines_of(np.moveaxis(term.values * unit, -1, 0), centers.shape[1])
        scaled_centers = np.ascontiguousarray(centers * unit, np.float32)
        return values, lines_of(term.limits), scaled_centers, term.priors.astype(np.float32)

    def sweep(term: tuple[np.ndarray, ...], steps: np.ndarray, damping: float) -> None:
        def sweep_runs(first: int, last: int) -> None:
            scores = aligned_zeros((len(centers), LANES), np.float32)
            _sweep(*term, inside, runs[first:last], steps, weights, damping, scores, old, new)

        run_blocks(sweep_runs, len(runs), old.size * (len(steps) + centers.shape[1]))

    sweep(laid_out(start), steps[:0], 1.0)
    term = laid_out(evidence)
    for _ in range(SWEEPS):
        old, new = new, old
        sweep(term, steps, _STEP)
    return images(new)


@kernel
def _sweep(
    values: np.ndarray,
    limits: np.ndarray,
    centers: np.ndarray,
    priors: np.ndarray,
    inside: np.ndarray,
    runs: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    damping: float,
    scores: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
) -> None:
    for run in range(len(runs)):
        at = runs[run]
        best = full(old, -np.inf)
        for k in range(len(centers)):
            cost = full(old, 0)
            for feature in range(len(values)):
                gap = load(values, (feature, at)) - centers[k, feature]
                cost += gap * gap
            score = priors[k] - minimum(cost, load(limits, (0, at)))
            for j in range(len(steps)):
                score += weights[j] * load(old, (k, at + steps[j]))
            store(scores, (k,), score)
            best = maximum(best, score)
        summed = full(old, 0)
        for k in range(len(centers)):
            # The floor keeps damped memberships from decaying into slow subnormal numbers.
            odds = exp(maximum(load(scores, (k,)) - best, -50))
            store(scores, (k,), odds)
            summed += odds
        share = damping * load(inside, (0, at)) / summed
        for k in range(len(centers)):
            store(new, (k, at), (1 - damping) * load(old, (k, at)) + share * load(scores, (k,)))
