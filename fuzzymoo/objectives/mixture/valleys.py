"""Whether the rows really thin out between a mixture's components.

A mixture spends components on anything that isn't normal: a flat top, a skew, a long tail. Such a
component is no cluster, since a path leads from it to a denser one without crossing a valley.
"""

import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.objectives.ellipsoids.matrices import log_determinant
from fuzzymoo.objectives.ellipsoids.moments import Ellipsoids
from fuzzymoo.objectives.mixture.valley_test import ValleyTest

_NEIGHBOURS = 4  # Tuned.
_CANDIDATES = 32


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
    _, centers, covariances = clusters
    test = ValleyTest(rows, clusters, membership)
    heights = np.log(membership.sum(axis=0) + 1e-9) - log_determinant(covariances) / 2
    order = np.argsort(-heights)
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    valleys = []
    for rank, low in enumerate(order[1:], 1):
        denser = order[:rank]
        # Whole matrices for every pair would take time as the square of the count.
        gaps = centers[denser] - centers[low]
        rough = (gaps * gaps / (variances[denser] + variances[low])).sum(axis=1)
        close = rough.argsort()[:_CANDIDATES]
        pulls = np.linalg.solve(covariances[denser[close]] + covariances[low], gaps[close, :, None])
        nearest = denser[close[(gaps[close] * pulls[..., 0]).sum(axis=1).argsort()[:_NEIGHBOURS]]]
        is_denser = heights > heights[low]
        least = Valley(math.inf, low, low)
        for high in nearest:
            evidence = test.evidence(low, high, is_denser)
            least = min(least, Valley(evidence, low, high))
            if evidence == -math.inf:
                break
        valleys.append(least)
    return sorted(valleys, reverse=True)
