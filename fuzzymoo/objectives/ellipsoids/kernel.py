"""The kernel for clusters that have a shape: Mahalanobis distances, memberships and moments.

A row with empty cells is measured on the cells that it has, under each cluster's marginal
distribution, and adds its expected moments.
"""

import math

import numpy as np

from fuzzymoo.compute.jit import allocating_kernel, inline
from fuzzymoo.compute.lane_algebra import add_dots, combination
from fuzzymoo.compute.lanes import LANES, empty_lanes, exp, full, load, log, minimum, store, total
from fuzzymoo.objectives.data.blocks import LaneValues
from fuzzymoo.objectives.ellipsoids.matrices import eliminate
from fuzzymoo.objectives.fcm.kernel import affinities

_NEGLIGIBLE = 1e-3  # Of one row's weight: all that a cluster out of reach had of a tile.


@allocating_kernel
def _complete(
    gaps: np.ndarray,
    observed: np.ndarray,
    precision: np.ndarray,
    notes: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Set the `gaps` of empty cells to their expected values, given the other cells.

    `notes[0]` gets what each row's cost changes by, and `squares` the covariance that the empty
    cells still have, times `notes[1]`.
    """
    empty = np.empty(len(gaps), np.intp)
    block = np.zeros((len(precision), len(precision) + -len(precision) % LANES))
    for lane in range(LANES):
        count = 0
        for feature in range(len(gaps)):
            if not observed[feature, lane]:
                empty[count] = feature
                gaps[feature, lane] = 0.0
                count += 1
        if len(precision) == 1:
            notes[0, lane] = count * math.log(precision[0, 0]) / 2
            squares[0, 0] += notes[1, lane] * count / precision[0, 0]
            continue
        for a in range(count):
            for b in range(count):
                block[a, b] = precision[empty[a], empty[b]]
        notes[0, lane] = eliminate(block, count, True) / 2
        for a in range(count):
            pull = 0.0
            for feature in range(len(gaps)):
                pull += precision[empty[a], feature] * gaps[feature, lane] * observed[feature, lane]
            for b in range(count):
                gaps[empty[b], lane] -= block[b, a] * pull
            for b in range(a + 1):
                squares[empty[a], empty[b]] += notes[1, lane] * block[a, b]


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


@inline
def _measure_cells(
    observed: np.ndarray, tile: int, log_norms: np.ndarray, log_spans: np.ndarray, out: np.ndarray
) -> None:
    """For each row: how many cells it has, its density's normaliser, and its box's volume."""
    for lane in range(LANES):
        count = 0
        log_volume = 0.0
        for feature in range(len(log_spans)):
            if observed[tile, feature, lane]:
                count += 1
                log_volume += log_spans[feature]
        out[0, lane] = count
        out[1, lane] = log_norms[count]
        out[2, lane] = log_volume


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
    notes = empty_lanes(tiles, (2,))
    cells = empty_lanes(tiles, (3,))
    store(notes, (0,), full(notes, 0))
    store(cells, (0,), full(cells, d))
    store(cells, (1,), full(cells, log_norms[d]))
    store(cells, (2,), full(cells, log_volume))
    for tile in range(len(tiles)):
        if observed is not None:
            _measure_cells(observed, tile, log_norms, log_spans, cells)
            store(notes, (1,), full(notes, 0))
        count = 0
        for k in range(c):
            near[count] = k
            count += not len(reach) or reach[tile, k]
        rivals = count + (background > 0)
        for i in range(count):
            k = near[i]
            _subtract(tiles, tile, centers, k, gaps)
            if observed is not None:
                _complete(gaps, observed[tile], precisions[k], notes, squares[k])
            cost = _mahalanobis(gaps, whiteners, k)
            if density:
                if freedom < math.inf:
                    store(discounts, (i,), cost + freedom)
                    cost = (load(cells, (0,)) + freedom) * log(1 + cost * (1 / freedom))
                cost = cost * 0.5 + offsets[k] + load(cells, (1,)) + load(notes, (0,))
            store(costs, (0, i), cost)
        if background:
            store(costs, (0, count), load(cells, (2,)) - math.log(background))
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
                    pull = mass * (load(cells, (0,)) + freedom) / load(discounts, (i,))
                masses[k] += added
                pulls[k] += total(pull)
                _subtract(tiles, tile, centers, k, gaps)
                if observed is not None:
                    store(notes, (1,), mass * (1.0 if density else 0.0))
                    _complete(gaps, observed[tile], precisions[k], notes, squares[k])
                _add_moments(gaps, pull, sums, squares, k)
