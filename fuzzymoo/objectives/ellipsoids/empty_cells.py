"""A tile's empty cells under one ellipsoid: their expected values, and the doubt that is left.

With P the precision, e a row's empty cells and o its others, the gaps from the centre have

    E[x_e] = -P_ee^-1 P_eo x_o        Cov[x_e] = P_ee^-1
"""

import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.compute.jit import inline, kernel
from fuzzymoo.compute.lane_algebra import combination
from fuzzymoo.compute.lanes import LANES, empty_lanes, full, load, store, total
from fuzzymoo.objectives.ellipsoids.matrices import eliminate


class EmptyCells(NamedTuple):
    """Where a tile's empty cells are, and room to complete them."""

    is_present: np.ndarray
    features: np.ndarray
    """Each row's empty features in turn, (LANES, d)."""
    counts: np.ndarray
    pulls: np.ndarray
    """P x, with 0 in the empty cells of x."""
    block: np.ndarray
    weights: np.ndarray
    log_normalisers: np.ndarray
    """log det(P_ee) / 2: what integrating the empty cells out adds to a row's cost."""


@inline
def room_for_empty_cells(tiles: np.ndarray, side: int) -> EmptyCells:
    """For covariances of this `side`."""
    d = tiles.shape[1]
    return EmptyCells(
        empty_lanes(tiles, (d,)),
        np.empty((LANES, d), np.uintp),
        np.empty(LANES, np.intp),
        empty_lanes(tiles, (d,)),
        np.zeros((side, side + -side % LANES)),
        empty_lanes(tiles, ()),
        empty_lanes(tiles, ()),
    )


@inline
def find_empty_cells(
    observed: np.ndarray,
    log_norms: np.ndarray,
    log_spans: np.ndarray,
    empty: EmptyCells,
    measures: np.ndarray,
) -> None:
    """`measures` gets each row's number of cells, its density's normaliser and its box's volume."""
    d = len(observed)
    for lane in range(LANES):
        count = 0
        log_volume = 0.0
        for feature in range(d):
            is_present = observed[feature, lane]
            empty.is_present[feature, lane] = is_present
            empty.features[lane, count] = feature
            count += not is_present
            log_volume += log_spans[feature] * is_present
        empty.counts[lane] = count
        measures[0, lane] = d - count
        measures[1, lane] = log_norms[d - count]
        measures[2, lane] = log_volume


@kernel
def complete(
    gaps: np.ndarray, empty: EmptyCells, precision: np.ndarray, squares: np.ndarray
) -> None:
    """Set the `gaps` of empty cells to their expected values, and `empty.log_normalisers`.

    The lower triangle of `squares` gains their covariances, times `empty.weights`.
    """
    is_present, features, counts, pulls, block, weights, log_normalisers = empty
    d = len(gaps)
    n_empty = full(gaps, d)
    for feature in range(d):
        store(gaps, feature, load(gaps, feature) * load(is_present, feature))
        n_empty -= load(is_present, feature)
    if len(precision) == 1:  # In a sphere, one cell says nothing of another.
        squares[0, 0] += total(load(weights, 0) * n_empty) / precision[0, 0]
        store(log_normalisers, 0, n_empty * (math.log(precision[0, 0]) / 2))
        return

    for feature in range(d):
        if total(load(is_present, feature)) < LANES:
            store(pulls, feature, combination(gaps, 0, precision, feature, d))
    for lane in range(LANES):
        count = counts[lane]
        for a in range(count):
            for b in range(count):
                block[a, b] = precision[features[lane, a], features[lane, b]]
        log_normalisers[lane] = eliminate(block, count, True) / 2
        for a in range(count):
            expected = 0.0
            for b in range(count):
                expected -= block[a, b] * pulls[features[lane, b], lane]
            gaps[features[lane, a], lane] = expected
            for b in range(a + 1 if weights[lane] else 0):
                squares[features[lane, a], features[lane, b]] += weights[lane] * block[a, b]
