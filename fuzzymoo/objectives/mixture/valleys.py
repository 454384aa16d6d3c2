"""Whether the rows really thin out between a mixture's components.

A mixture spends components on anything that isn't normal: a flat top, a skew, a long tail. Such a
component is no cluster, since a path leads from it to a denser one without crossing a valley.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.objectives.data.points import row_blocks
from fuzzymoo.objectives.ellipsoids.matrices import invert_each, log_determinant
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids
from fuzzymoo.objectives.mixture.valley_test import ValleyTest
from fuzzymoo.objectives.shapes.thin_field import FIELD_SHARE, STEP, dip_evidence

_NEIGHBOURS = 4  # Tuned.
_CANDIDATES = 32
_PLAIN = 10.0  # A valley with this much evidence needs no second test.


class Valley(NamedTuple):
    """The least valley that parts a component from a denser one."""

    evidence: float
    """The log-likelihood ratio of the mixture's valley against level ground."""
    component: int
    denser: int


def find_valleys(rows: np.ndarray, clusters: Ellipsoids, membership: np.ndarray) -> list[Valley]:
    """Test each component against its nearest denser ones.

    Parameters
    ----------
    rows : ndarray of shape (n, d)
        With no empty cells.
    clusters : Ellipsoids
    membership : ndarray of shape (n, c)

    Returns
    -------
    list of Valley
        One for each component but the densest, the surest first.
    """
    count, d = clusters.centers.shape
    if count == 1:
        return []
    test = ValleyTest(rows, clusters, membership)
    log_volumes = log_determinant(clusters.covariances) / 2
    heights = np.log(membership.sum(axis=0) + 1e-9) - log_volumes
    order = np.argsort(-heights)
    labels = functools.cache(lambda: membership.argmax(axis=1))

    def evidence(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        is_denser = heights > heights[low, None]
        found = test.evidence(low, high, is_denser)
        is_wider = log_volumes[low] - log_volumes[high] > d * math.log(STEP)
        for pair in np.flatnonzero(is_wider & (found < _PLAIN)):
            step = _step_evidence(rows, clusters, labels(), low[pair], high[pair], is_denser[pair])
            found[pair] = max(found[pair], step)
        return found

    valleys: list[Valley] = []
    for block in row_blocks(count - 1, d * max(count, _CANDIDATES * d)):
        ranks = np.arange(block.start, block.stop) + 1
        low = order[ranks]
        high = _nearest_denser(clusters, order, ranks)
        found = np.full(high.shape, np.inf)
        found[:, 0] = evidence(low, high[:, 0])
        # One neighbour with no valley at all settles it.
        is_open = (found[:, :1] > -np.inf) & (np.arange(high.shape[1]) < ranks[:, None])
        is_open[:, 0] = False
        if is_open.any():
            found[is_open] = evidence(low[is_open.nonzero()[0]], high[is_open])
        least = np.arange(len(low)), found.argmin(axis=1)
        valleys += map(Valley, found[least].tolist(), low.tolist(), high[least].tolist())
    return sorted(valleys, reverse=True)


def _nearest_denser(clusters: Ellipsoids, order: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """For the components at these ranks of `order`, the nearest of those that come before.

    The one at rank r has only r such neighbours: the rest of its row is to be ignored.
    """
    centers = clusters.centers[order]
    covariances = clusters.covariances[order]
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    # Whole matrices for every pair would take time as the square of the count.
    gaps = centers - centers[ranks, None]
    rough = np.vecdot(gaps, gaps / (variances + variances[ranks, None]))
    rough[np.arange(len(order)) >= ranks[:, None]] = np.inf
    close = rough.argsort(axis=1)[:, :_CANDIDATES]

    own, places = (close < ranks[:, None]).nonzero()
    others = close[own, places]
    whiteners = invert_each(covariances[ranks[own]] + covariances[others], True)[0]
    white = np.vecdot(whiteners, gaps[own, others, None])
    distances = np.full(close.shape, np.inf)
    distances[own, places] = np.vecdot(white, white)
    return order[np.take_along_axis(close, distances.argsort(axis=1)[:, :_NEIGHBOURS], axis=1)]


def _step_evidence(
    rows: np.ndarray,
    clusters: Ellipsoids,
    labels: np.ndarray,
    wide: int,
    core: int,
    is_denser: np.ndarray,
) -> float:
    """The evidence that a component is a dense core inside a wide one, and not its sharp peak.

    A long tail leaves the logarithms of the distances from the core one peak, and a core gives them
    two. They are measured in the wide one's shape, or a heap in one column would pass for a core.
    """
    in_core = labels == core
    in_wide = labels == wide
    if not (in_core.any() and in_wide.any()):
        return -math.inf
    whitener = invert_each(clusters.covariances[wide, None], True)[0][0]
    offsets = (rows - clusters.centers[core]) @ whitener.T
    log_radii = np.log(np.einsum("ij,ij->i", offsets, offsets) + 1e-300) / 2
    inner = np.median(log_radii[in_core])
    outer = np.median(log_radii[in_wide])
    is_thin = ~is_denser[labels]
    in_reach = log_radii < outer + math.log(2)
    if outer - inner < math.log(STEP) or is_thin[in_reach].mean() < FIELD_SHARE:
        return -math.inf
    evidence = dip_evidence(log_radii[is_thin | in_core], inner, outer)
    return evidence if evidence > 0 else -math.inf
