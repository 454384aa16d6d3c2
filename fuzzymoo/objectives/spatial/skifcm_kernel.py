"""The pass of SKIFCM and its family: cost, competition, hesitation, window, then the sums.

The first three stages look at one row or pixel, and fill a chunk of scratch. The window then reads
that chunk, so no n x c matrix is ever held. Numbers in brackets are the paper's equations.
"""

from typing import NamedTuple

import numpy as np

from fuzzymoo.compute.jit import allocating_kernel, inline
from fuzzymoo.compute.lane_algebra import squared_distance
from fuzzymoo.compute.lanes import (
    LANES,
    empty_lanes,
    exp,
    full,
    if_less,
    load,
    log,
    maximum,
    minimum,
    power,
    store,
    total,
)
from fuzzymoo.filters.windows import window_offsets
from fuzzymoo.objectives.data.blocks import (
    LaneValues,
    Tiled,
    add_weighted_rows,
    coverage,
    kernel_pass,
    mean_shapes,
)
from fuzzymoo.objectives.data.pixel_grid import Grid, chunk_scratch, chunk_tiles, inner_tiles
from fuzzymoo.objectives.fcm.kernel import affinities

# The scratch holds these for each cluster and each lane of a chunk: u*, D, K, and part of H.
_GRADE, _COST, _SIMILARITY, _COLUMN = range(4)


class StageConstants(NamedTuple):
    """The stages' numbers, in the units of the tiles."""

    m: float
    sharpness: float
    """1 / h^2, or 0 for the Euclidean cost."""
    alpha: float
    beta: float
    sugeno: float
    own: float
    nb: float
    floor: float


@inline
def _kernel_cost(t: LaneValues, itemsize: int) -> tuple[LaneValues, LaneValues]:
    """K = exp(-t) and D = 2 (1 - K), for t = d / h^2 (14, 15)."""
    similarity = exp(0 - t)
    small, tilt = (1e-4, 2e-15) if itemsize == 8 else (1e-2, 1e-6)
    # The series keeps the digits that 1 - K loses. The tilt orders centres so far that K vanishes.
    cost = if_less(t, small, t * (1 + t * (t * (1 / 6) - 0.5)), 1 - similarity + tilt * t)
    return similarity, 2 * cost


@inline
def _with_hesitation(u: LaneValues, rule: StageConstants) -> LaneValues:
    """u* = u + pi: one less the complement of u, Yager's or Sugeno's."""
    if rule.beta != 1:
        return maximum(u, 1 - power(maximum(1 - power(u, rule.beta), 0), 1 / rule.beta))
    if rule.sugeno != 0:
        return u * (1 + rule.sugeno) / (1 + rule.sugeno * u)
    return u


@inline
def _apply_window(
    grades: np.ndarray,
    columns: np.ndarray,
    at: int,
    radius: int,
    rule: StageConstants,
    w: np.ndarray,
) -> None:
    """w_k = max(u*_k, floor)^own H_k^nb (20, 21), in logarithms so that no power overflows."""
    largest = full(w, -np.inf)
    for k in range(len(w)):
        window_sum = load(columns, (k, at))
        for shift in range(1, radius + 1):
            window_sum += load(columns, (k, at - shift)) + load(columns, (k, at + shift))
        score = rule.nb * log(window_sum)
        if rule.own != 0:
            score += rule.own * log(maximum(load(grades, (k, at)), rule.floor))
        store(w, (k,), score)
        largest = maximum(largest, score)
    summed = full(w, 0)
    for k in range(len(w)):
        value = exp(load(w, (k,)) - largest)
        store(w, (k,), value)
        summed += value
    share = 1 / summed
    for k in range(len(w)):
        store(w, (k,), load(w, (k,)) * share)


@inline
def _sum_columns(
    grades: np.ndarray, offsets: np.ndarray, start: int, stop: int, columns: np.ndarray
) -> None:
    """The window's sum along z and y."""
    for k in range(len(grades)):
        for at in range(start, stop, LANES):
            summed = load(grades, (k, at + offsets[0]))
            for offset in offsets[1:]:
                summed += load(grades, (k, at + offset))
            store(columns, (k, at), summed)


@inline
def _compete(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    tile: int,
    centers: np.ndarray,
    rule: StageConstants,
    scratch: np.ndarray,
    at: int,
    work: np.ndarray,
) -> LaneValues:
    """Store a tile's D and K. Returns the factor that turns `work[1]` into u = M(D - a) (18)."""
    seen = coverage(tiles, observed, tile)
    least = full(tiles, np.inf)
    for k in range(len(centers)):
        cost = squared_distance(tiles, observed, tile, centers, k) / seen
        similarity = full(tiles, 1)
        if rule.sharpness != 0:
            similarity, cost = _kernel_cost(cost * rule.sharpness, tiles.itemsize)
        store(scratch, (_COST, k, at), cost)
        store(scratch, (_SIMILARITY, k, at), similarity)
        least = minimum(least, cost)
    for k in range(len(centers)):
        store(work, (0, k), load(scratch, (_COST, k, at)) - rule.alpha * least)
    return affinities(work, work.shape[1], rule.m)[1]


@inline
def _add_tile(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    tile: int,
    weight: LaneValues,
    w: np.ndarray,
    rule: StageConstants,
    scratch: np.ndarray,
    at: int,
    sums: np.ndarray,
    masses: np.ndarray,
) -> float:
    """Add a tile to the centres' sums (22), and return its part of J (17)."""
    energy = slack = full(tiles, 0)
    least = full(tiles, np.inf)
    for k in range(len(w)):
        u = load(w, (k,))
        cost = load(scratch, (_COST, k, at))
        powered = u * u if rule.m == 2 else power(u, rule.m)
        energy += powered * cost
        slack += u - powered
        least = minimum(least, cost)
        pull = weight * powered * load(scratch, (_SIMILARITY, k, at))
        add_weighted_rows(tiles, observed, tile, pull, k, sums, masses)
    return total(weight * coverage(tiles, observed, tile) * (energy + rule.alpha * least * slack))


@allocating_kernel
def _add_statistics(
    scratch: np.ndarray,
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    candidates: np.ndarray,
    rule: StageConstants,
    offsets: np.ndarray,
    radius: int,
    reach: int,
    membership: np.ndarray,
    start: int,
    stop: int,
    energies: np.ndarray,
    hesitations: np.ndarray,
    sums: np.ndarray,
    masses: np.ndarray,
) -> None:
    grades = scratch[_GRADE]
    columns = scratch[_COLUMN]
    c = len(grades)
    chunk = grades.shape[1] // LANES - 2 * reach
    edge = reach * LANES
    work = empty_lanes(tiles, (2, c))
    w = work[0]
    for job in range(start, stop):
        block, candidate = divmod(job, len(candidates))
        centers = candidates[candidate]
        hesitation = hesitations[block, candidate]
        job_sums = sums[block, candidate]
        job_masses = masses[block, candidate]
        block_start, block_stop = inner_tiles(block, len(energies), len(tiles), reach)
        for first in range(block_start, block_stop, chunk):
            last = min(first + chunk, block_stop)
            for tile in range(first - reach, last + reach):
                at = edge + (tile - first) * LANES
                share = _compete(tiles, observed, tile, centers, rule, scratch, at, work)
                weight = load(weights, (tile,)) * coverage(tiles, observed, tile)
                for k in range(c):
                    u = load(work, (1, k)) * share
                    grade = _with_hesitation(u, rule)
                    store(grades, (k, at), if_less(0, weight, grade, 0))
                    if first <= tile < last:
                        hesitation[k] += total(weight * (grade - u))

            if reach:
                end = edge + (last - first) * LANES
                _sum_columns(grades, offsets, edge - radius, end + radius, columns)

            for tile in range(first, last):
                at = edge + (tile - first) * LANES
                weight = load(weights, (tile,))
                if reach:
                    _apply_window(grades, columns, at, radius, rule, w)
                else:
                    for k in range(c):
                        store(w, (k,), load(grades, (k, at)))
                for k in range(len(membership)):
                    store(membership, (k, tile * LANES), if_less(0, weight, load(w, (k,)), 0))
                if not len(membership):
                    energies[block, candidate] += _add_tile(
                        tiles, observed, tile, weight, w, rule, scratch, at, job_sums, job_masses
                    )


def staged_statistics(
    points: Tiled,
    candidates: np.ndarray,
    rule: StageConstants,
    membership: np.ndarray | None = None,
) -> tuple[np.ndarray, ...]:
    """For each set of centres in (candidates, c, d): J less its entropy (17), each cluster's summed
    hesitation, and the numerators and denominators of the next centres.

    A `Grid` gets its window. Given `membership`, (c, all lanes), the pass fills that instead.
    """
    n_clusters = candidates.shape[1]
    offsets = np.zeros(1, np.intp)
    radius = reach = 0
    if isinstance(points, Grid):
        z_radius, y_radius, radius = points.radii
        offsets = window_offsets((z_radius, y_radius, 0)) @ points.steps
        reach = points.reach
    if membership is None:
        membership = np.empty((0, 0), points.tiles.dtype)

    def add_jobs(*arguments: object) -> None:
        _add_statistics(chunk_scratch(points.tiles, reach, 4, n_clusters), *arguments)

    settings = rule, offsets, radius, reach, membership
    shapes = [(), (n_clusters,), *mean_shapes(points, n_clusters)]
    return kernel_pass(add_jobs, points, candidates, settings, shapes, chunk_tiles(reach))
