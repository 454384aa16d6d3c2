"""When clusters lie so far apart that taking each away shows that no swap can gain."""

import numpy as np

from fuzzymoo.objectives.data.nearest_centers import nearest_centers
from fuzzymoo.objectives.data.points import Points

FAR = 1e4
"""In widths of the box: a centre there counts as none."""

# All are chosen on the side of searching on.
_MOST_REMOVALS = 64  # Clusters: each removal costs a pass.
_SOFTEST = 3.0  # The largest m at which a cluster's energy is still mostly its own rows'.
_APART = 4.0  # A ratio of squared distances: the second centre is twice as far as the first.
_FEW_BORDERLINE = 0.1  # The share of the cost that rows less apart than that may hold.


def largest_share(points: Points, centers: np.ndarray, m: float) -> float | None:
    """The largest cluster's share of the energy, or None unless the clusters lie apart.

    Rows that are nearly as close to a second centre may be a group that a swap would move.
    """
    if len(centers) > _MOST_REMOVALS or m > _SOFTEST:
        return None
    labels, cost, second_cost = nearest_centers(points, centers)
    costs, losses, weights = (
        np.bincount(labels, each, len(centers))
        for each in (cost, second_cost - cost, points.weights)
    )
    borderline = cost @ (second_cost < _APART * cost)
    if losses.min() <= _APART * costs.max() or borderline > _FEW_BORDERLINE * costs.sum():
        return None
    return max(costs.max() / (costs.sum() or 1), weights.max() / points.total_weight)
