"""The fuzzy c-means pass: distances, memberships and sums in one sweep, with no n x c matrix."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fuzzymoo.compute.jit import allocating_kernel, inline
from fuzzymoo.compute.lane_algebra import prefetch, squared_distance
from fuzzymoo.compute.lanes import (
    LANES,
    empty_lanes,
    full,
    if_less,
    load,
    minimum,
    power,
    store,
    total,
)
from fuzzymoo.compute.threads import for_each_slice
from fuzzymoo.objectives.data.blocks import (
    LaneValues,
    add_weighted_rows,
    block_count,
    kernel_pass,
    mean_shapes,
    tiles_of_block,
)
from fuzzymoo.objectives.data.points import Points


@inline
def _reciprocal(cost: LaneValues, itemsize: int) -> LaneValues:
    """Finite at 0, so that a row on a centre belongs to it wholly."""
    return 1 / (cost + (1e-200 if itemsize == 8 else 1e-30))


@inline
def affinities(
    costs: np.ndarray, count: int, m: float
) -> tuple[LaneValues, LaneValues, LaneValues]:
    """The FCM membership rule for one tile, from the costs d_k in `costs[0, :count]`.

    Returns lanes `(energy, share, pull)` and fills `costs`, (2, c, LANES), such that

        energy = (sum_k d_k^(-1/(m-1)))^(1-m)
        u_k = costs[1, k] share        u_k^(m-1) = costs[0, k] pull
    """
    summed = full(costs, 0)
    if m == 2:
        for k in range(count):
            affinity = _reciprocal(load(costs, (0, k)), costs.itemsize)
            store(costs, (0, k), affinity)
            store(costs, (1, k), affinity)
            summed += affinity
        share = 1 / summed
        return share, share, share

    # Costs are taken relative to the least, or their powers would overflow as m nears 1.
    least = load(costs, (0, 0))
    for k in range(1, count):
        least = minimum(least, load(costs, (0, k)))
    for k in range(count):
        cost = load(costs, (0, k))
        ratio = if_less(least, cost, least / cost, 1)
        affinity = power(ratio, 1 / (m - 1))
        store(costs, (0, k), ratio)
        store(costs, (1, k), affinity)
        summed += affinity
    share = 1 / summed
    pull = power(share, m - 1)
    return least * pull, share, pull


@allocating_kernel
def _add_statistics(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    candidates: np.ndarray,
    m: float,
    start: int,
    stop: int,
    energies: np.ndarray,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    costs = empty_lanes(tiles, (2, candidates.shape[1]))
    ratios = 1 if m == 2 else 0  # Where `costs` has them: for m = 2, they are the affinities.
    ahead = tiles.shape[1] // candidates.shape[1]
    for job in range(start, stop):
        block, candidate = divmod(job, len(candidates))
        centers = candidates[candidate]
        summed = 0.0
        job_sums = sums[block, candidate]
        job_masses = masses[block, candidate]
        for tile in tiles_of_block(block, len(energies), len(tiles)):
            if m == 2:  # Each division then overlaps the next distance, and one store serves.
                share = full(tiles, 0)
                for k in range(len(centers)):
                    prefetch(tiles, (tile + 1, k * ahead), ahead)
                    distance = squared_distance(tiles, observed, tile, centers, k)
                    affinity = _reciprocal(distance, tiles.itemsize)
                    store(costs, (1, k), affinity)
                    share += affinity
                energy = share = pull = 1 / share
            else:
                for k in range(len(centers)):
                    store(costs, (0, k), squared_distance(tiles, observed, tile, centers, k))
                energy, share, pull = affinities(costs, costs.shape[1], m)
            weight = load(weights, (tile,))
            summed += total(weight * energy)
            pull *= weight
            for k in range(len(job_sums)):
                u = load(costs, (1, k)) * share
                mass = u * (load(costs, (ratios, k)) * pull)  # w u^m
                add_weighted_rows(tiles, observed, tile, mass, k, job_sums, job_masses)
        energies[block, candidate] = summed


def fcm_statistics(
    points: Points, candidates: np.ndarray, m: float, with_sums: bool
) -> tuple[np.ndarray, ...]:
    """For each set of centres in (candidates, c, d): J, sum_i w u^m x, and sum_i w u^m."""
    shapes = [(), *mean_shapes(points, candidates.shape[1] if with_sums else 0)]
    return kernel_pass(_add_statistics, points, candidates, (m,), shapes)


def bound_energy(points: Points, centers: np.ndarray, m: float) -> Callable[[], float]:
    """J at whatever `centers` holds at each call. On few rows, setting up is most of a pass."""
    n_blocks = block_count(points.tiles)
    energies, *no_sums = (
        np.zeros((n_blocks, 1, *shape)) for shape in [(), *mean_shapes(points, 0)]
    )
    rows = points.tiles, points.observed, points.weight_tiles
    candidates = centers[None]
    dtype = points.tiles.dtype

    def energy() -> float:
        _add_statistics(*rows, np.asarray(candidates, dtype), m, 0, n_blocks, energies, *no_sums)
        return (energies if n_blocks == 1 else np.add.reduce(energies)).item()

    return energy


class Assignment(NamedTuple):
    labels: np.ndarray
    """-1 where there is no cluster."""
    membership: np.ndarray
    """One more axis than the labels, for the clusters. It is empty if it was not asked for."""


def hard_labels(membership: np.ndarray) -> np.ndarray:
    """The cluster of the largest membership along the last axis, or -1 where all are 0."""
    if membership.shape[-1] > 8:
        return np.where(membership.any(-1), membership.argmax(-1), -1)
    # NumPy reduces a short last axis several times more slowly than this.
    labels = np.full(membership.shape[:-1], -1, np.int8)
    largest = np.zeros_like(membership[..., 0])
    for k in range(membership.shape[-1]):
        np.maximum(labels, (membership[..., k] > largest) * np.int8(k + 1) - np.int8(1), out=labels)
        np.maximum(largest, membership[..., k], out=largest)
    return labels.astype(np.intp)


def fcm_assign(rows: np.ndarray, centers: np.ndarray, m: float, fuzzy: bool = True) -> Assignment:
    """Each row's nearest centre and, if `fuzzy`, its memberships; all in the data's units.

    A row is judged on the cells that it has. With none, its label is -1 and its memberships 0.
    """
    unit = math.ldexp(1.0, -math.frexp(np.ptp(centers, axis=0).max() or abs(centers).max())[1])
    scaled = np.ascontiguousarray(centers * unit, np.float64)
    labels = np.empty(len(rows), np.intp)
    membership = np.empty((len(rows), len(centers) * fuzzy))
    size = max(LANES, 2**15 // rows.shape[1])

    def assign(part: slice) -> None:
        chunk = np.multiply(rows[part], unit, dtype=np.float64, order="C")
        _assign(chunk, scaled, float(m), labels[part], membership[part])

    for_each_slice(assign, len(rows), size)
    return Assignment(labels, membership)


@allocating_kernel
def _assign(
    rows: np.ndarray, centers: np.ndarray, m: float, labels: np.ndarray, membership: np.ndarray
) -> None:
    tile = empty_lanes(rows, (1, rows.shape[1]))
    observed = empty_lanes(rows, (1, rows.shape[1]))
    costs = empty_lanes(rows, (2, len(centers)))
    buffer = empty_lanes(rows, ())
    store(buffer, (0,), full(buffer, 0))
    for start in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - start)
        cells = full(tile, 0)
        for feature in range(rows.shape[1]):
            for lane in range(count):
                buffer[lane] = rows[np.uintp(start + lane), feature]
            value = load(buffer, (0,))
            seen = if_less(value, np.inf, 1, 0)
            store(tile, (0, feature), if_less(value, np.inf, value, 0))
            store(observed, (0, feature), seen)
            cells += seen

        label = full(tile, 0)
        least = full(tile, np.inf)
        for k in range(len(centers)):
            distance = minimum(squared_distance(tile, observed, 0, centers, k), 1e300)
            store(costs, (0, k), distance)
            label = if_less(distance, least, k, label)
            least = minimum(distance, least)
        store(buffer, (0,), if_less(0, cells, label, -1))
        for lane in range(count):
            labels[np.uintp(start + lane)] = buffer[lane]

        if membership.shape[1]:
            share = if_less(0, cells, affinities(costs, costs.shape[1], m)[1], 0)
            for k in range(len(centers)):
                store(buffer, (0,), load(costs, (1, k)) * share)
                for lane in range(count):
                    membership[np.uintp(start + lane), k] = buffer[lane]
