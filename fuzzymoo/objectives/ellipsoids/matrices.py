"""Inverting many small positive definite matrices, where LAPACK's overhead would dominate."""

import math

import numpy as np

from fuzzymoo.compute.jit import inline, kernel
from fuzzymoo.compute.lanes import LANES, aligned_zeros, if_less, load, positions, store

_WORTH_ALIGNING = 10  # Measured: a smaller matrix is inverted in less time than aligning takes.


def workspace(side: int) -> np.ndarray:
    """Room for one matrix, with each row padded to whole lanes."""
    zeros = np.zeros if side < _WORTH_ALIGNING else aligned_zeros
    return zeros((side, side + -side % LANES), float)


@inline
def eliminate(work: np.ndarray, side: int, fully: bool) -> float:
    """Gaussian elimination of `work[:side, :side]`, in place. Returns its log determinant.

    Done `fully`, it leaves the inverse. Otherwise the lower triangle is D^-1 L^-1, for L D L'.
    """
    log_determinant = 0.0
    blocks = (side + LANES - 1) // LANES
    for p in range(side):
        pivot = work[p, p]
        log_determinant += math.log(pivot)
        # The pivot's column holds the factors, so its block of columns comes last.
        for block in range(1, blocks + 1):
            j = (p // LANES + block) % blocks * LANES
            gaps = positions(work) + (j - p)
            kept = if_less(0, gaps * gaps, 1, 0)
            pivot_row = if_less(0, kept, load(work, (p, j)), 1) * (1 / pivot)
            for i in range(0 if fully else p, side):
                store(work, (i, j), load(work, (i, j)) * kept - work[i, p] * pivot_row)
            store(work, (p, j), pivot_row)
    return log_determinant


def invert_each(matrices: np.ndarray, whiten: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each inverse and log determinant; with `whiten`, the inverse of each Cholesky factor."""
    found = np.zeros(matrices.shape)
    log_determinants = np.empty(len(matrices))
    _invert_each(matrices, whiten, workspace(matrices.shape[1]), found, log_determinants)
    return found, log_determinants


@kernel
def _invert_each(
    matrices: np.ndarray,
    whiten: bool,
    work: np.ndarray,
    found: np.ndarray,
    log_determinants: np.ndarray,
) -> None:
    side = matrices.shape[1]
    for k in range(len(matrices)):
        # A tied mixture's matrices are all the same, and `work` still holds the last result.
        is_new = k == 0
        for i in range(side):
            for j in range(0 if is_new else side):
                is_new |= matrices[k, i, j] != matrices[k - 1, i, j]
        if is_new:
            for i in range(side):
                for j in range(side):
                    work[i, j] = matrices[k, i, j]
            log_determinants[k] = eliminate(work, side, not whiten)
        else:
            log_determinants[k] = log_determinants[k - 1]
        for i in range(side):
            factor = 1 / math.sqrt(work[i, i]) if whiten else 1.0
            for j in range(i + 1 if whiten else side):
                found[k, i, j] = work[i, j] * factor


def log_determinant(matrices: np.ndarray) -> np.ndarray:
    return invert_each(np.ascontiguousarray(matrices), True)[1]


def traces(matrices: np.ndarray, symmetric: np.ndarray) -> np.ndarray:
    """The trace of each matrix times a symmetric one."""
    return matrices.reshape(len(matrices), -1) @ symmetric.ravel()
