"""The kernel for clusters that have a shape: Mahalanobis distances, memberships and moments.

A row with empty cells is measured on the cells that it has, under each cluster's marginal
distribution, and adds its expected moments.
"""

import math

import numpy as np

from fuzzymoo.compute.jit import allocating_kernel, inline
from fuzzymoo.compute.lane_algebra import add_dots, combination
from fuzzymoo.compute.lanes import empty_lanes, exp, full, load, log, minimum, store, total
from fuzzymoo.objectives.data.blocks import LaneValues
from fuzzymoo.objectives.ellipsoids.empty_cells import (
    complete,
    find_empty_cells,
    room_for_empty_cells,
)
from fuzzymoo.objectives.fcm.kernel import affinities

_NEGLIGIBLE = 1e-3  # Of one row's weight: all that a cluster out of reach had of a tile.


@inline
def _subtract(tiles: np.ndarray, tile: int, centers: np.ndarray, k: int, gaps: np.ndarray) -> None:
    for feature in range(len(gaps)):
        store(gaps, (feature,), load(tiles, (tile, feature)) - centers[k, feature])


@inline
def _mahalanobis(gaps: np.ndarray, whiteners: np.ndarray, k: int) -> LaneValues:
    is_sphere = whiteners.shape[1] == 1
    summed = full(gaps, 0)
    for i in range(len(gaps)):
        if is_sphere:
            white = load(gaps, (i,)) * whiteners[k, 0, 0]
        else:
            white = combination(gaps, 0, whiteners, (k, i), i + 1)
        summed += white * white
    return minimum(summed, 1e300)


@inline
def _add_moments(
    gaps: np.ndarray, pull: LaneValues, sums: np.ndarray, squares: np.ndarray, k: int
) -> None:
    """Of `squares`, only the lower triangle."""
    add_dots(sums, k, pull, gaps, 0, len(gaps))
    is_sphere = squares.shape[1] == 1
    for i in range(len(gaps)):
        first = i if is_sphere else 0
        add_dots(squares, (k, i - first), pull * load(gaps, (i,)), gaps, first, i + 1 - first)


@inline
def _exponentiate(costs: np.ndarray, count: int) -> LaneValues:
    """Turn logarithms of costs into costs relative to the least, whose logarithm is returned."""
    least = full(costs, math.inf)
    for k in range(count):
        least = minimum(least, load(costs, (0, k)))
    for k in range(count):
        store(costs, (0, k), exp(minimum(load(costs, (0, k)) - least, 500)))
    return least


@allocating_kernel
def sweep(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    reach: np.ndarray,
    centers: np.ndarray,
    whiteners: np.ndarray,
    precisions: np.ndarray,
    offsets: np.ndarray,
    log_norms: np.ndarray,
    log_spans: np.ndarray,
    log_volume: float,
    rule: tuple[float, bool, float, bool, float],
    energy: np.ndarray,
    masses: np.ndarray,
    pulls: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
    membership: np.ndarray,
    near: np.ndarray,
) -> None:
    """Fill `membership` if it has room, and otherwise add to the moments. `near` is scratch."""
    m, density, freedom, powered, background = rule
    c = len(centers)
    d = tiles.shape[1]
    costs = empty_lanes(tiles, (2, c + 1))
    discounts = empty_lanes(tiles, (c,))
    gaps = empty_lanes(tiles, (d,))
    measures = empty_lanes(tiles, (3,))
    store(measures, 0, full(tiles, d))
    store(measures, 1, full(tiles, log_norms[d]))
    store(measures, 2, full(tiles, log_volume))
    if observed is not None:
        empty = room_for_empty_cells(tiles, whiteners.shape[1])
    for tile in range(len(tiles)):
        if observed is not None:
            find_empty_cells(observed[tile], log_norms, log_spans, empty, measures)
            store(empty.weights, 0, full(tiles, 0))
        count = 0
        for k in range(c):
            near[count] = k
            count += not len(reach) or reach[tile, k]
        rivals = count + (background > 0)
        for i in range(count):
            k = near[i]
            _subtract(tiles, tile, centers, k, gaps)
            log_norm = load(measures, 1)
            if observed is not None:
                complete(gaps, empty, precisions[k], squares[k])
                log_norm += load(empty.log_normalisers, 0)
            cost = _mahalanobis(gaps, whiteners, k)
            if density:
                if freedom < math.inf:
                    store(discounts, (i,), cost + freedom)
                    cost = (load(measures, (0,)) + freedom) * log(1 + cost * (1 / freedom))
                cost = cost * 0.5 + offsets[k] + log_norm
            store(costs, (0, i), cost)
        if background:
            store(costs, (0, count), load(measures, (2,)) - math.log(background))
        least = _exponentiate(costs, rivals) if density else full(costs, 0)
        cost, share, power = affinities(costs, rivals, m)
        if len(membership):
            for i in range(count):
                store(membership, (tile, near[i]), load(costs, (1, i)) * share)
            continue
        weight = load(weights, (tile,))
        energy[0] += total(weight * (least + log(cost) if density else cost))
        for i in range(count):
            k = near[i]
            mass = weight * (load(costs, (1, i)) * share)
            if powered:
                mass *= load(costs, (0, i)) * power
            added = total(mass)
            if len(reach) and added < _NEGLIGIBLE:
                reach[tile, k] = False
            elif added > 1e-14 * masses[k]:
                pull = mass
                if freedom < math.inf:
                    pull = mass * (load(measures, (0,)) + freedom) / load(discounts, (i,))
                masses[k] += added
                pulls[k] += total(pull)
                _subtract(tiles, tile, centers, k, gaps)
                if observed is not None:
                    store(empty.weights, 0, mass * (1.0 if density else 0.0))
                    complete(gaps, empty, precisions[k], squares[k])
                _add_moments(gaps, pull, sums, squares, k)
