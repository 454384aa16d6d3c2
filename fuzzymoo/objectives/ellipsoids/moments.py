"""One pass over the rows for clusters that have a shape: their moments, or their memberships."""

import math
from typing import Any, NamedTuple

import numpy as np

from fuzzymoo.compute.lanes import LANES
from fuzzymoo.compute.threads import parallel_map
from fuzzymoo.objectives.data.points import Points, to_tiles
from fuzzymoo.objectives.ellipsoids.kernel import density_terms, sweep
from fuzzymoo.objectives.ellipsoids.matrices import invert_each

_WORTH_A_BLOCK = 1_500_000  # Multiply-adds.
_EVERYWHERE, _NO_WEIGHTS = np.empty((0, 0), bool), np.empty((0, LANES))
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


def ellipsoid_moments(
    points: Points, clusters: Ellipsoids, rule: MembershipRule, reach: np.ndarray = _EVERYWHERE
) -> Moments:
    """The energy, and each cluster's weighted moments about its centre, in the frame's units.

    The clusters and the moments leave out constant columns. Densities are in the data's units.
    `reach`, (tiles, c), makes the pass approximate: it skips the pairs that are false there, and
    makes false those that prove negligible.
    """
    (columns, spans), (c, d) = points.varying_columns, clusters.centers.shape
    model = _prepare(clusters, rule, spans, points.frame.scale, points.observed is not None)
    n_tiles, operations = (
        len(points.tiles),
        points.n_rows * c * (clusters.covariances[0].size + d + 40),
    )
    n_blocks = max(min(n_tiles // 512, 32), min(operations // _WORTH_A_BLOCK, 2, n_tiles), 1)

    def add(block: int) -> Moments:
        part = slice(block * n_tiles // n_blocks, (block + 1) * n_tiles // n_blocks)
        tiles = np.ascontiguousarray(points.tiles[part, columns], np.float64)
        observed, weights = None, points.weight_tiles[part]
        if points.observed is not None:
            observed = points.observed[part, columns].astype(bool, "C")
        if observed is not None or weights.dtype != np.float64:
            weights = to_tiles(points.weights[part.start * LANES : part.stop * LANES], np.float64)
        moments = _no_moments(clusters)
        sweep(tiles, observed, weights, reach[part], *model, *moments, _NO_MEMBERSHIP)
        return moments

    first, *others = parallel_map(add, range(n_blocks))
    for other in others:
        for summed, part in zip(first, other, strict=True):
            summed += part
    return Moments(first.energy[0], *first[1:])


def ellipsoid_membership(
    rows: np.ndarray,
    clusters: Ellipsoids,
    rule: MembershipRule,
    spans: np.ndarray | None = None,
    reach: np.ndarray = _EVERYWHERE,
) -> np.ndarray:
    """The (n, c) memberships of `rows`. The background takes its part only if it has `spans`."""
    if spans is None:
        rule, spans = rule._replace(background=0.0), np.ones(rows.shape[1])
    tiles, observed = to_tiles(rows, np.float64), None
    if (empty := np.isnan(tiles)).any():
        tiles[empty], observed = 0, ~empty
    model = _prepare(clusters, rule, spans, 1.0, observed is not None)
    found = np.zeros((len(tiles), len(clusters.centers), LANES))
    sweep(tiles, observed, _NO_WEIGHTS, reach, *model, *_no_moments(clusters), found)
    return found.mT.reshape(-1, len(clusters.centers))[: len(rows)]


def _no_moments(clusters: Ellipsoids) -> Moments:
    shares, centers, covariances = clusters
    shapes = (1,), shares.shape, shares.shape, centers.shape, covariances.shape
    return Moments(*[np.zeros(shape) for shape in shapes])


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
    terms = density_terms(shares, log_determinants, whiteners.shape[1], spans, unit, tuple(rule))
    return centers, whiteners, precisions, *terms, tuple(rule)
