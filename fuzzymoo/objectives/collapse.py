"""Merging equal rows into weights, which leaves every result exact."""

import math

import numpy as np

from fuzzymoo.compute.jit import inline, kernel

_ALWAYS_COLLAPSE_BELOW = 10_000


def collapse(rows: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their weights, with equal rows merged where that pays.

    Few rows are also sorted, so that neither their order nor repeats can change a seeded fit.
    """
    if len(rows) >= _ALWAYS_COLLAPSE_BELOW and _has_many_repeats(rows):
        rows, weights = _merge(rows, weights)
    if len(rows) < _ALWAYS_COLLAPSE_BELOW:
        rows, weights = _merge(rows + rows.dtype.type(0), weights)  # The sum turns -0.0 into 0.0.
        order = _lexicographic_order(rows)
        return rows[order], weights[order]
    return rows, np.ones(len(rows)) if weights is None else weights


def _has_many_repeats(rows: np.ndarray) -> bool:
    """If half of all rows were repeats, about 32 of 8 sqrt(n) random ones would be."""
    count = 8 * math.isqrt(len(rows))
    stride = len(rows) // count
    probe = np.arange(count) * stride + np.random.default_rng(0).integers(stride, size=count)
    return len(_merge(rows[probe], None)[0]) <= count - 16


def _merge(rows: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    bits = np.ascontiguousarray(rows).view(f"u{rows.itemsize}")
    bits.flags.writeable = False  # One specialisation serves read-only input too.
    first, merged = _distinct(bits, np.empty(0) if weights is None else np.array(weights))
    return rows[first], merged


def _lexicographic_order(rows: np.ndarray) -> np.ndarray:
    """Sorts each row as one string of bytes: far quicker than `lexsort` on wide tables."""
    bits = rows.astype(np.float64).view(np.int64)
    ascending = (bits ^ ((bits >> 63) | np.int64(-(2**63)))).astype(">i8")
    return np.argsort(ascending.view(f"V{8 * rows.shape[1]}").ravel())


@inline
def _find_slot(bits: np.ndarray, row: int, slots: np.ndarray, first: np.ndarray) -> int:
    """The hash-table slot that holds this row's group, or the empty one where it belongs."""
    code = np.uint64(0)
    for column in range(bits.shape[1]):
        code = (code ^ (code >> np.uint64(32)) ^ bits[row, column]) * np.uint64(0x9E3779B97F4A7C15)
    code = (code ^ (code >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64(code >> np.uint64(32)) & (len(slots) - 1)
    while slots[slot] >= 0:
        other, differs = first[slots[slot]], False
        for column in range(bits.shape[1]):
            differs |= bits[other, column] != bits[row, column]
        if not differs:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return int(slot)


def _distinct(bits: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each group of equal rows, and the group's weight."""
    first, merged = np.empty(0, np.int64), np.empty(0)
    row = groups = 0
    while row < len(bits):
        room = max(1024, 8 * groups)
        first = np.concatenate([first, np.empty(room - groups, np.int64)])
        merged = np.concatenate([merged, np.zeros(room - groups)])
        slots = np.full(4 * room, -1, np.int32)
        row, groups = _group_rows(bits, weights, row, groups, slots, first, merged)
    return first[:groups], merged[:groups]


@kernel
def _group_rows(
    bits: np.ndarray,
    weights: np.ndarray,
    row: int,
    groups: int,
    slots: np.ndarray,
    first: np.ndarray,
    merged: np.ndarray,
) -> tuple[int, int]:
    """Carry on grouping from `row`, until the rows or the room for groups run out."""
    for group in range(groups):
        slots[_find_slot(bits, first[group], slots, first)] = group
    while row < len(bits) and groups < len(first):
        slot = _find_slot(bits, row, slots, first)
        if slots[slot] < 0:
            slots[slot], first[groups] = groups, row
            groups += 1
        merged[slots[slot]] += weights[row] if len(weights) else 1.0
        row += 1
    return row, groups
