"""One pass over the rows for clusters that have a shape: their moments, or their memberships."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from fuzzymoo.compute.lanes import LANES
from fuzzymoo.objectives.data.blocks import sum_over_blocks, tiles_of_block
from fuzzymoo.objectives.data.points import Points, to_tiles
from fuzzymoo.objectives.ellipsoids.kernel import sweep
from fuzzymoo.objectives.ellipsoids.matrices import invert_each

_BLOCK_TILES = 128  # Each block is a call from Python, and holds its own matrices.
_EVERYWHERE = np.empty((0, 0), bool)
_NO_WEIGHTS = np.empty((0, LANES))
_NO_MEMBERSHIP = np.empty((0, 0, LANES))


class Ellipsoids(NamedTuple):
    """Clusters with a size and a shape. Covariances are (c, d, d), or (c, 1, 1) for spheres."""

    shares: np.ndarray
    centers: np.ndarray
    covariances: np.ndarray


class MembershipRule(NamedTuple):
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
    """Their lower triangles."""


def ellipsoid_moments(
    points: Points,
    clusters: Ellipsoids,
    rule: MembershipRule,
    columns: np.ndarray | None = None,
    reach: np.ndarray = _EVERYWHERE,
) -> Moments:
    """The energy, and each cluster's weighted moments about its centre.

    Parameters
    ----------
    points : Points
    clusters : Ellipsoids
        In the frame's units, and in `columns` alone.
    rule : MembershipRule
    columns : ndarray of int, optional
        By default, those that aren't constant.
    reach : ndarray of bool, shape (tiles, c), optional
        Makes the pass approximate: it skips the pairs that are false there, and makes false those
        that prove negligible.

    Returns
    -------
    Moments
        In the frame's units. Densities are in the data's units.
    """
    used, spans = (
        points.varying_columns if columns is None else (columns, spans_of(points, columns))
    )
    model = _prepare(clusters, rule, spans, points.frame.scale, points.observed is not None)

    def add_tiles(tiles: slice, sums: list[np.ndarray]) -> None:
        near = np.empty(len(clusters.centers), np.intp)
        sweep(*_block(points, tiles, used), reach[tiles], *model, *sums, _NO_MEMBERSHIP, near)

    def add_blocks(start: int, stop: int, *parts: np.ndarray) -> None:
        for block in range(start, stop):
            own = tiles_of_block.py_func(block, len(parts[0]), len(points.tiles))
            add_tiles(slice(own.start, own.stop), [part[block, 0] for part in parts])

    shapes = _moment_shapes(clusters)
    if len(points.tiles) <= _BLOCK_TILES:  # Model selection makes hundreds of such short passes.
        sums = list(map(np.zeros, shapes))
        add_tiles(slice(0, len(points.tiles)), sums)
    else:
        candidates = clusters.centers[None]
        parts = sum_over_blocks(add_blocks, points.tiles, candidates, shapes, _BLOCK_TILES)
        sums = [part[0] for part in parts]
    return Moments(sums[0][0], *sums[1:])


def spans_of(points: Points, columns: np.ndarray) -> np.ndarray:
    """The ranges of some columns, in the frame's units; 1 for a constant column."""
    spans = (points.frame.high - points.frame.low)[columns] / points.frame.scale
    return np.where(spans > 0, spans, 1.0)


def _block(
    points: Points, tiles: slice, columns: np.ndarray | slice
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """Some tiles, their masks and their weights, always in the same types."""
    values = np.ascontiguousarray(points.tiles[tiles, columns], np.float64)
    observed = None
    weights = points.weight_tiles[tiles]
    if points.observed is not None:
        observed = points.observed[tiles, columns].astype(bool, "C")
    if observed is not None or weights.dtype != np.float64:
        weights = to_tiles(points.weights[tiles.start * LANES : tiles.stop * LANES], np.float64)
    return values, observed, weights


def ellipsoid_membership(
    rows: np.ndarray,
    clusters: Ellipsoids,
    rule: MembershipRule,
    spans: np.ndarray | None = None,
    reach: np.ndarray = _EVERYWHERE,
) -> np.ndarray:
    """The (n, c) memberships of `rows`. The background takes its part only if it has `spans`."""
    found = tiled_membership(rows, clusters, rule, spans, reach)
    return found.mT.reshape(-1, len(clusters.centers))[: len(rows)]


def tiled_membership(
    rows: np.ndarray,
    clusters: Ellipsoids,
    rule: MembershipRule,
    spans: np.ndarray | None,
    reach: np.ndarray,
) -> np.ndarray:
    """`ellipsoid_membership` as (tiles, c, LANES), with 0 past the last row."""
    if spans is None:
        rule = rule._replace(background=0.0)
        spans = np.ones(rows.shape[1])
    tiles = to_tiles(rows, np.float64)
    observed = None
    if (empty := np.isnan(tiles)).any():
        tiles[empty] = 0
        observed = ~empty
    model = _prepare(clusters, rule, spans, 1.0, observed is not None)
    found = np.zeros((len(tiles), len(clusters.centers), LANES))
    unused = map(np.zeros, _moment_shapes(clusters))
    near = np.empty(len(clusters.centers), np.intp)
    sweep(tiles, observed, _NO_WEIGHTS, reach, *model, *unused, found, near)
    found[-1:, :, len(rows) % LANES or LANES :] = 0
    return found


def _moment_shapes(clusters: Ellipsoids) -> list[tuple[int, ...]]:
    shares, centers, covariances = clusters
    return [(1,), shares.shape, shares.shape, centers.shape, covariances.shape]


def _prepare(
    clusters: Ellipsoids,
    rule: MembershipRule,
    spans: np.ndarray,
    unit: float,
    has_empty_cells: bool,
) -> tuple[Any, ...]:
    """What `sweep` needs to know of the clusters and the rule."""
    shares, centers, covariances = (np.ascontiguousarray(each, float) for each in clusters)
    whiteners, log_determinants = invert_each(covariances, True)
    precisions = whiteners.mT @ whiteners if has_empty_cells else whiteners
    offsets = log_determinants * (len(spans) / whiteners.shape[1] / 2) - np.log(shares)
    log_norms = _log_norms(len(spans), unit, rule.freedom, rule.background)
    log_spans = np.log(spans * unit)
    log_volume = sum(log_spans.tolist())
    return centers, whiteners, precisions, offsets, log_norms, log_spans, log_volume, tuple(rule)


@functools.lru_cache(maxsize=16)
def _log_norms(n_features: int, unit: float, freedom: float, background: float) -> np.ndarray:
    """Minus the logarithm of a density's constant factor, for each number of cells in a row."""
    cells = np.arange(n_features + 1)
    log_norms = cells * (math.log(2 * math.pi) / 2 + math.log(unit)) - math.log1p(-background)
    if freedom == math.inf:
        return log_norms
    half = freedom / 2
    return log_norms + gammaln(half) - gammaln(half + cells / 2) + cells / 2 * math.log(half)
