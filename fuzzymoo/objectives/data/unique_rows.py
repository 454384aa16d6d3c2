"""Merging equal rows into weights, which leaves every result exact."""

import math

import numpy as np

from fuzzymoo.compute.jit import kernel

_ALWAYS_COLLAPSE_BELOW = 10_000  # Chosen: so few rows are quick to sort.
_MIX = np.uint64(0x9E3779B97F4A7C15)  # Derived: 2^64 over the golden ratio (Fibonacci hashing).
_HALF = np.uint64(32)


def collapse(rows: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their weights, with equal rows merged where that pays.

    Few rows are also sorted, so that neither their order nor repeats can change a seeded fit.
    """
    if len(rows) >= _ALWAYS_COLLAPSE_BELOW and _has_many_repeats(rows):
        rows, weights = _merge(rows, weights)
    weights = np.ones(len(rows)) if weights is None else weights
    if len(rows) >= _ALWAYS_COLLAPSE_BELOW:
        return rows, weights
    order = rows[:, 0].argsort()
    firsts = rows[:, 0].take(order)
    if not (firsts[:-1] < firsts[1:]).all():  # Most measurements differ in their first column.
        rows, weights = _merge(rows + rows.dtype.type(0), weights)  # The sum turns -0.0 into 0.0.
        order = _lexicographic_order(rows)
    return rows.take(order, axis=0), weights[order]


def _has_many_repeats(rows: np.ndarray) -> bool:
    """If half of all rows were repeats, about 32 of 8 sqrt(n) random ones would be."""
    count = 8 * math.isqrt(len(rows))
    stride = len(rows) // count
    probe = np.arange(count) * stride + np.random.default_rng(0).integers(stride, size=count)
    repeats = _merge(rows[probe], None)[1]
    # Repeated values are counted once each, or a few clipped pixels would pass for many.
    return len(repeats) <= count // 2 or int(np.count_nonzero(repeats > 1)) >= 16


def _merge(rows: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    bits = np.ascontiguousarray(rows).view(f"u{rows.itemsize}")
    bits.flags.writeable = False  # One specialisation serves read-only input too.
    first, merged = _distinct(bits, np.empty(0) if weights is None else np.array(weights))
    return rows.take(first, axis=0), merged


def _lexicographic_order(rows: np.ndarray) -> np.ndarray:
    """Sorts each row as one string of bytes: far quicker than `lexsort` on wide tables."""
    bits = rows.astype(np.float64).view(np.int64)
    ascending = (bits ^ ((bits >> 63) | np.int64(-(2**63)))).astype(">i8")
    return np.argsort(ascending.view(f"V{8 * rows.shape[1]}").ravel())


def _distinct(bits: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each group of equal rows, and the group's weight."""
    first = np.empty(0, np.int64)
    merged = np.empty(0)
    row = groups = 0
    while row < len(bits):
        room = min(16 * len(first) or 4096, 1 << len(bits).bit_length())
        first = np.concatenate([first, np.empty(room - groups, np.int64)])
        merged = np.concatenate([merged, np.zeros(room - groups)])
        slots = np.zeros(2 * room, np.uint32)
        row, groups = _group_rows(bits, weights, row, groups, slots, first, merged)
    return first[:groups], merged[:groups]


@kernel
def _group_rows(
    bits: np.ndarray,
    weights: np.ndarray,
    start: int,
    known: int,
    slots: np.ndarray,
    first: np.ndarray,
    merged: np.ndarray,
) -> tuple[int, int]:
    """Carry on from row `start` until the rows, or the room for groups, run out.

    `slots` is an empty hash table of group numbers plus 1. The `known` groups enter it first.
    """
    groups = 0
    wrap = np.uint64(len(slots) - 1)
    for position in range(start - known, len(bits)):
        if groups == len(first):
            return position, groups
        row = np.uint64(position if position >= start else first[groups])
        code = np.uint64(0)
        for column in range(bits.shape[1]):
            code = (code ^ bits[row, column]) * _MIX
            code ^= code >> _HALF
        slot = (code * _MIX >> _HALF) & wrap
        while slots[slot]:
            other = np.uint64(first[slots[slot] - 1])
            column = 0
            while column < bits.shape[1] and bits[other, column] == bits[row, column]:
                column += 1
            if column == bits.shape[1]:
                break
            slot = (slot + np.uint64(1)) & wrap
        else:
            first[groups] = row
            groups += 1
            slots[slot] = groups
        if position >= start:
            merged[slots[slot] - 1] += weights[row] if len(weights) else 1.0
    return len(bits), groups
