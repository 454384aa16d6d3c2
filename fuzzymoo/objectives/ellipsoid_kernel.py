"""One pass over the rows for clusters that have a shape: Mahalanobis distances and moments.

A row with empty cells is measured on the cells that it has, under each cluster's marginal
distribution, and adds its expected moments.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fuzzymoo.compute.jit import inline, kernel
from fuzzymoo.compute.lanes import LANES, exp, full, load, log, minimum, store, total
from fuzzymoo.compute.threads import parallel_map
from fuzzymoo.objectives.fcm_kernel import affinities
from fuzzymoo.objectives.points import Points, to_tiles


class Ellipsoids(NamedTuple):
    """Clusters with a size and a shape. Covariances are (c, d, d), or (c, 1, 1) for spheres."""

    shares: np.ndarray
    centers: np.ndarray
    covariances: np.ndarray


class Rule(NamedTuple):
    """How squared Mahalanobis distances become memberships u, and the weights of the moments."""

    m: float
    density: bool
    """Whether a row's cost is 1 / (share x density), or else the distance itself."""
    freedom: float = math.inf
    """The density is Student's t with these degrees of freedom; infinity makes it normal."""
    powered: bool = True
    """Whether rows weigh u^m, or else u."""
    background: float = 0.0
    """The share of one more cluster, spread evenly over the data's bounding box."""


class Moments(NamedTuple):
    energy: np.ndarray
    masses: np.ndarray
    pulls: np.ndarray
    """The masses after Student's t has discounted far rows. The next two are discounted too."""
    sums: np.ndarray
    """Of the rows less the cluster's centre."""
    squares: np.ndarray


def ellipsoid_moments(points: Points, clusters: Ellipsoids, rule: Rule) -> Moments:
    """The energy, and each cluster's weighted moments about its centre, in the frame's units.

    The clusters and the moments leave out constant columns. Densities are in the data's units.
    """
    columns, spans = varying_columns(points)
    model = _prepare(clusters, rule, spans, points.frame.scale)
    size = LANES * max(512, -(-len(points.tiles) // 32))

    def add(start: int) -> Moments:
        part = slice(start // LANES, (start + size) // LANES), columns
        tiles = np.ascontiguousarray(points.tiles[part], np.float64)
        observed = None if points.observed is None else points.observed[part].astype(bool, "C")
        weights = to_tiles(points.weights[start : start + size], np.float64)
        moments = _no_moments(clusters)
        _sweep(tiles, observed, weights, *model, *moments, np.empty((0, 0, LANES)))
        return moments

    parts = parallel_map(add, range(0, points.n_rows, size))
    energy, masses, pulls, sums, lower = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
    squares = lower + lower.mT
    np.einsum("kii->ki", squares)[...] /= 2
    return Moments(energy[0], masses, pulls, sums, squares)


def varying_columns(points: Points) -> tuple[Any, np.ndarray]:
    """An index for the columns that aren't constant, and their spans in the frame's units."""
    spans = (points.frame.high - points.frame.low) / points.frame.scale
    if not spans.any():
        return slice(1), np.ones(1)
    return slice(None) if spans.all() else np.flatnonzero(spans), spans[spans > 0]


def ellipsoid_membership(
    rows: np.ndarray, clusters: Ellipsoids, rule: Rule, spans: np.ndarray | None = None
) -> np.ndarray:
    """The (n, c) memberships of `rows`. The background takes its part only if it has `spans`."""
    if spans is None:
        rule, spans = rule._replace(background=0.0), np.ones(rows.shape[1])
    model = _prepare(clusters, rule, spans)
    tiles = to_tiles(rows, np.float64)
    empty = np.isnan(tiles)
    tiles[empty] = 0
    found = np.empty((len(tiles), len(clusters.centers), LANES))
    observed = ~empty if empty.any() else None
    _sweep(tiles, observed, np.empty((0, LANES)), *model, *_no_moments(clusters), found)
    return found.mT.reshape(-1, len(clusters.centers))[: len(rows)]


def _no_moments(clusters: Ellipsoids) -> Moments:
    c = len(clusters.centers)
    shapes = (1,), (c,), (c,), clusters.centers.shape, clusters.covariances.shape
    return Moments(*(np.zeros(shape) for shape in shapes))


def _prepare(
    clusters: Ellipsoids, rule: Rule, spans: np.ndarray, unit: float = 1.0
) -> tuple[Any, ...]:
    """What `_sweep` needs to know of the clusters and the rule."""
    shares, centers, covariances = clusters
    whiteners = np.linalg.inv(np.linalg.cholesky(covariances))
    log_heights = np.log(np.diagonal(whiteners, axis1=1, axis2=2)) + np.zeros_like(centers)
    cells = np.arange(len(spans) + 1) / 2
    if math.isinf(rule.freedom):
        log_norms = cells * math.log(2 * math.pi)
    else:
        half = rule.freedom / 2
        log_gammas = np.array([math.lgamma(half + count) for count in cells])
        log_norms = cells * math.log(2 * math.pi * half) + log_gammas[0] - log_gammas
    offsets = -np.log(shares * (1 - rule.background)) - log_heights.sum(axis=1)
    offsets = np.append(offsets, -math.log(rule.background or 1e-300))
    log_norms, log_spans = log_norms + 2 * cells * math.log(unit), np.log(spans * unit)
    arrays = centers, whiteners, whiteners.mT @ whiteners, offsets, log_norms, log_spans
    return *(np.array(array, np.float64, order="C") for array in arrays), tuple(rule)


@inline
def _invert(matrix: np.ndarray, size: int) -> float:
    """Invert the positive definite `matrix[:size, :size]` in place; return its log determinant."""
    log_determinant = 0.0
    for p in range(size):
        pivot, matrix[p, p] = matrix[p, p], 1.0
        log_determinant += math.log(pivot)
        for j in range(size):
            matrix[p, j] /= pivot
        for i in range(size):
            if i != p:
                factor, matrix[i, p] = matrix[i, p], 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[p, j]
    return log_determinant


@kernel
def _complete(
    gaps: np.ndarray, observed: np.ndarray, precision: np.ndarray, notes: np.ndarray, squares: Any
) -> None:
    """Set the `gaps` of empty cells to their expected values, given the other cells.

    `notes[0]` gets what each row's cost changes by, and `squares` the covariance that the empty
    cells still have, times `notes[1]`.
    """
    empty, block = np.empty(len(gaps), np.intp), np.empty(precision.shape)
    for lane in range(LANES):
        count = 0
        for feature in range(len(gaps)):
            if not observed[feature, lane]:
                empty[count], gaps[feature, lane] = feature, 0.0
                count += 1
        if len(precision) == 1:
            notes[0, lane] = count * math.log(precision[0, 0]) / 2
            squares[0, 0] += notes[1, lane] * count / precision[0, 0]
            continue
        for a in range(count):
            for b in range(count):
                block[a, b] = precision[empty[a], empty[b]]
        notes[0, lane] = _invert(block, count) / 2
        for a in range(count):
            pull = 0.0
            for feature in range(len(gaps)):
                pull += precision[empty[a], feature] * gaps[feature, lane] * observed[feature, lane]
            for b in range(count):
                gaps[empty[b], lane] -= block[b, a] * pull
            for b in range(a + 1):
                squares[empty[a], empty[b]] += notes[1, lane] * block[a, b]


@inline
def _subtract(tile: np.ndarray, center: np.ndarray, gaps: np.ndarray) -> None:
    for feature in range(len(tile)):
        store(gaps, (feature,), load(tile, (feature,)) - center[feature])


@inline
def _mahalanobis(gaps: np.ndarray, whitener: np.ndarray) -> Any:
    summed = full(gaps, 0)
    for i in range(len(gaps)):
        if len(whitener) == 1:
            white = load(gaps, (i,)) * whitener[0, 0]
        else:
            white = full(gaps, 0)
            for j in range(i + 1):
                white += load(gaps, (j,)) * whitener[i, j]
        summed += white * white
    return minimum(summed, 1e300)


@inline
def _add_moments(gaps: np.ndarray, pull: Any, sums: np.ndarray, squares: np.ndarray) -> None:
    for i in range(len(gaps)):
        pulled = pull * load(gaps, (i,))
        sums[i] += total(pulled)
        if len(squares) == 1:
            squares[0, 0] += total(pulled * load(gaps, (i,)))
        else:
            for j in range(i + 1):
                squares[i, j] += total(pulled * load(gaps, (j,)))


@inline
def _exponentiate(costs: np.ndarray) -> Any:
    """Turn logarithms of costs into costs relative to the least, whose logarithm is returned."""
    least = load(costs, (0, 0))
    for k in range(1, costs.shape[1]):
        least = minimum(least, load(costs, (0, k)))
    for k in range(costs.shape[1]):
        store(costs, (0, k), exp(minimum(load(costs, (0, k)) - least, 500)))
    return least


@inline
def _measure_cells(
    observed: np.ndarray | None, tile: int, log_norms: np.ndarray, log_spans: np.ndarray, out: Any
) -> None:
    """For each row: how many cells it has, its density's normaliser, and its box's volume."""
    for lane in range(LANES):
        count, log_volume = 0, 0.0
        for feature in range(len(log_spans)):
            if observed is None or observed[tile, feature, lane]:
                count += 1
                log_volume += log_spans[feature]
        out[0, lane], out[1, lane], out[2, lane] = count, log_norms[count], log_volume


@kernel
def _sweep(
    tiles: np.ndarray,
    observed: np.ndarray | None,
    weights: np.ndarray,
    centers: np.ndarray,
    whiteners: np.ndarray,
    precisions: np.ndarray,
    offsets: np.ndarray,
    log_norms: np.ndarray,
    log_spans: np.ndarray,
    rule: tuple[float, bool, float, bool, float],
    energy: np.ndarray,
    masses: np.ndarray,
    pulls: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
    membership: np.ndarray,
) -> None:
    """Fill `membership` if it has room, and otherwise add to the moments."""
    m, density, freedom, powered, background = rule
    c = len(centers)
    costs, discounts = np.empty((2, c + (background > 0), LANES)), np.ones((c, LANES))
    gaps, notes, cells = np.empty(tiles.shape[1:]), np.zeros((2, LANES)), np.empty((3, LANES))
    for tile in range(len(tiles)):
        if observed is not None or tile == 0:
            _measure_cells(observed, tile, log_norms, log_spans, cells)
        store(notes, (1,), full(notes, 0))
        for k in range(c):
            _subtract(tiles[tile], centers[k], gaps)
            if observed is not None:
                _complete(gaps, observed[tile], precisions[k], notes, squares[k])
            cost = _mahalanobis(gaps, whiteners[k])
            if density:
                if freedom < math.inf:
                    tail = load(cells, (0,)) + freedom
                    store(discounts, (k,), tail / (cost + freedom))
                    cost = tail * log(1 + cost * (1 / freedom))
                cost = cost * 0.5 + offsets[k] + load(cells, (1,)) + load(notes, (0,))
            store(costs, (0, k), cost)
        if background:
            store(costs, (0, c), load(cells, (2,)) + offsets[c])
        least = _exponentiate(costs) if density else full(costs, 0)
        cost, share, power = affinities(costs, m)
        if len(membership):
            for k in range(c):
                store(membership, (tile, k), load(costs, (1, k)) * share)
            continue

        weight = load(weights, (tile,))
        energy[0] += total(weight * (least + log(cost) if density else cost))
        for k in range(c):
            mass = weight * (load(costs, (1, k)) * share)
            if powered:
                mass *= load(costs, (0, k)) * power
            added = total(mass)
            if added <= 1e-14 * masses[k]:
                continue
            pull = mass * load(discounts, (k,))
            masses[k] += added
            pulls[k] += total(pull)
            _subtract(tiles[tile], centers[k], gaps)
            if observed is not None:
                store(notes, (1,), mass * (1.0 if density else 0.0))
                _complete(gaps, observed[tile], precisions[k], notes, squares[k])
            _add_moments(gaps, pull, sums[k], squares[k])
