"""Memberships that weigh each pixel's own evidence against its neighbours' memberships.

This is the mean-field iteration for a Potts prior on the labels:

    u_ik  is proportional to  exp(sum_j coupling_ij u_jk + prior_k - min(cost_ik, limit_i))
    cost_ik = |x_i - v_k|^2 / (2 variance)
"""

from typing import NamedTuple

import numpy as np

from fuzzymoo.compute.jit import kernel
from fuzzymoo.compute.lanes import LANES, exp, full, load, maximum, minimum, store, total
from fuzzymoo.compute.threads import run_blocks

SWEEPS = 8
"""Each sweep looks one pixel further."""

_STEP = 0.65  # All pixels move at once, so whole steps would oscillate.
_NEIGHBOUR_WIDTH = 1.25
_TOTAL_COUPLING = 9.0
_SELF_COUPLING = -1.0  # Neighbours partly echo a pixel's own membership: take that back.


class Evidence(NamedTuple):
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
    start: Evidence,
    evidence: Evidence,
    coupling: np.ndarray,
    mask: np.ndarray | None,
) -> np.ndarray:
    """The (c, z, y, x) memberships, 0 outside the mask. They begin as those of `start` alone."""
    depth, height, width = grid = evidence.values.shape[:3]
    inside = _planes(np.broadcast_to(True, grid) if mask is None else mask)
    offsets = np.argwhere(coupling).copy()
    weights = coupling[coupling != 0].astype(np.float32)
    rim = int(coupling[0].any())
    offsets[:, 0] -= 1 - rim
    shape = len(centers), depth + 2 * rim, height + 2, inside.shape[-1] + 2
    old = np.zeros(shape, np.float32)
    new = np.zeros(shape, np.float32)

    def laid_out(given: Evidence) -> tuple[np.ndarray, ...]:
        values, variance, priors, limits = given
        unit = np.float32(1) / np.sqrt(2 * variance, dtype=np.float32)
        planes = _planes(np.moveaxis(values * unit, -1, 0)), _planes(np.broadcast_to(limits, grid))
        return *planes, np.ascontiguousarray(centers * unit, np.float32), priors.astype(np.float32)

    def sweep(given: tuple[np.ndarray, ...], step: float) -> None:
        args = *given, inside, offsets, weights, step, old, new
        operations = old.size * (len(weights) + centers.shape[1])
        run_blocks(lambda first, last: _sweep(*args, first, last), depth * height, operations)

    sweep(laid_out(start), 1.0)
    given = laid_out(evidence)
    for _ in range(SWEEPS):
        old, new = new, old
        sweep(given, _STEP)
    return new[:, rim : rim + depth, 1:-1, 1 : 1 + width]


def _planes(values: np.ndarray) -> np.ndarray:
    """As float32, with each row padded to whole lanes."""
    width = values.shape[-1]
    padded = np.zeros((*values.shape[:-1], width + -width % LANES), np.float32)
    padded[..., :width] = values
    return padded


@kernel
def _sweep(
    values: np.ndarray,
    limits: np.ndarray,
    centers: np.ndarray,
    priors: np.ndarray,
    inside: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    step: float,
    old: np.ndarray,
    new: np.ndarray,
    first: int,
    last: int,
) -> None:
    depth, height, width = inside.shape
    rim = (old.shape[1] - depth) // 2
    scores = np.empty((len(centers), LANES), np.float32)
    for row in range(first, last):
        z, y = divmod(row, height)
        for x in range(0, width, LANES):
            if total(load(inside, (z, y, x))) == 0:  # Their memberships stay at 0.
                continue
            best = full(old, -np.inf)
            for k in range(len(centers)):
                cost = full(old, 0)
                for feature in range(len(values)):
                    gap = load(values, (feature, z, y, x)) - centers[k, feature]
                    cost += gap * gap
                score = priors[k] - minimum(cost, load(limits, (z, y, x)))
                for j in range(len(weights)):
                    at = (k, z + offsets[j, 0], y + offsets[j, 1], x + offsets[j, 2])
                    score += weights[j] * load(old, at)
                store(scores, (k,), score)
                best = maximum(best, score)
            summed = full(old, 0)
            for k in range(len(centers)):
                # The floor keeps damped memberships from decaying into slow subnormal numbers.
                odds = exp(maximum(load(scores, (k,)) - best, -50))
                store(scores, (k,), odds)
                summed += odds
            share = step * load(inside, (z, y, x)) / summed
            for k in range(len(centers)):
                at = (k, z + rim, y + 1, x + 1)
                store(new, at, (1 - step) * load(old, at) + share * load(scores, (k,)))
