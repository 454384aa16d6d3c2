"""Whether the rows really thin out between a mixture's components.

A mixture spends components on anything that isn't normal: a flat top, a skew, a long tail. Such a
component is no cluster, since a path leads from it to a denser one without crossing a valley.
"""

import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.objectives.data.points import to_tiles
from fuzzymoo.objectives.ellipsoids.matrices import log_determinant
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids
from fuzzymoo.objectives.mixture.valley_test import ValleyTest

_NEIGHBOURS = 4
_LEVEL = 0.25  # Components whose log densities are this close stand equally high.


class Valley(NamedTuple):
    """The least valley that parts a component from a denser one."""

    evidence: float
    """The log-likelihood ratio of the mixture's valley against level ground."""
    component: int
    denser: int


def find_valleys(rows: np.ndarray, clusters: Ellipsoids, membership: np.ndarray) -> list[Valley]:
    """A valley for each component but the densest, the surest first."""
    _, centers, covariances = clusters
    tiles, membership = to_tiles(rows, np.float64), np.ascontiguousarray(membership)
    heights = np.log(membership.sum(axis=0) + 1e-9) - log_determinant(covariances) / 2
    order, valleys = np.argsort(-heights), {}
    peaks = np.arange(len(order))  # Where each component gets to by climbing over level ground.
    for rank, low in enumerate(order[1:], 1):
        denser = order[:rank]
        gaps = centers[denser] - centers[low]
        pulls = np.linalg.solve(covariances[denser] + covariances[low], gaps[..., None])[..., 0]
        nearest = denser[np.argsort((gaps * pulls).sum(axis=1))[:_NEIGHBOURS]]
        tests = {high: ValleyTest(tiles, clusters, membership, low, high) for high in nearest}
        valleys[low] = min(Valley(test.evidence(denser), low, high) for high, test in tests.items())
        # A way is level only if all the rows say so: a flank has no valley of its own to anywhere.
        reached = [peaks[high] for high, test in tests.items() if test.evidence(denser[:0]) < 0]
        peaks[low] = top = max(reached, key=heights.__getitem__, default=low)
        # On a curved plateau, the level way from one peak to another is not a straight line.
        for peak in set(reached) - {top}:
            if heights[peak] - heights[low] < _LEVEL:
                valleys[peak], peaks[peaks == peak] = Valley(-math.inf, peak, top), top
    return sorted(valleys.values(), reverse=True)
