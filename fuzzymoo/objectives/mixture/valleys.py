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
    order = np.argsort(-heights)
    valleys = []
    for rank, low in enumerate(order[1:], 1):
        denser = order[:rank]
        gaps = centers[denser] - centers[low]
        pulls = np.linalg.solve(covariances[denser] + covariances[low], gaps[..., None])[..., 0]
        nearest = denser[np.argsort((gaps * pulls).sum(axis=1))[:_NEIGHBOURS]]
        least = Valley(math.inf, low, low)
        for high in nearest:
            evidence = ValleyTest(tiles, clusters, membership, low, high).evidence(denser)
            least = min(least, Valley(evidence, low, high))
            if evidence == -math.inf:
                break
        valleys.append(least)
    return sorted(valleys, reverse=True)
