"""Whether the rows really thin out between a mixture's components.

A mixture spends components on anything that isn't normal: a flat top, a skew, a long tail. Such a
component is no cluster, since a path leads from it to a denser one without crossing a valley.
"""

import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.objectives.ellipsoid_pass import Ellipsoids
from fuzzymoo.objectives.matrices import log_determinant

_NEIGHBOURS = 4
_LEVEL = 0.25  # Components whose log densities are this close stand equally high.
_SHALLOWEST = 0.9  # A valley is at most this share of the lower peak,
_DEEPEST = 0.05  # and is not trusted to be emptier than this.


class Valley(NamedTuple):
    """The least valley that parts a component from a denser one."""

    evidence: float
    """The log-likelihood ratio of the mixture's valley against level ground."""
    component: int
    denser: int


def find_valleys(rows: np.ndarray, clusters: Ellipsoids, membership: np.ndarray) -> list[Valley]:
    """A valley for each component but the densest, the surest first."""
    _, centers, covariances = clusters
    heights = np.log(membership.sum(axis=0) + 1e-9) - log_determinant(covariances) / 2
    order, valleys = np.argsort(-heights), {}
    peaks = np.arange(len(order))  # Where each component gets to by climbing over level ground.
    for rank, low in enumerate(order[1:], 1):
        denser = order[:rank]
        gaps = centers[denser] - centers[low]
        pulls = np.linalg.solve(covariances[denser] + covariances[low], gaps[..., None])[..., 0]
        nearest = denser[np.argsort((gaps * pulls).sum(axis=1))[:_NEIGHBOURS]]
        tubes = {high: _Tube(rows, clusters, membership, low, high) for high in nearest}
        valleys[low] = min(Valley(tube.evidence(denser), low, high) for high, tube in tubes.items())
        # A way is level only if all the rows say so: a flank has no valley of its own to anywhere.
        reached = [peaks[high] for high, tube in tubes.items() if tube.evidence(denser[:0]) < 0]
        peaks[low] = top = max(reached, key=heights.__getitem__, default=low)
        # On a curved plateau, the level way from one peak to another is not a straight line.
        for peak in set(reached) - {top}:
            if heights[peak] - heights[low] < _LEVEL:
                valleys[peak], peaks[peaks == peak] = Valley(-math.inf, peak, top), top
    return sorted(valleys.values(), reverse=True)


class _Tube:
    """The rows around the line from one centre to another, and where they lie along it.

    The tube is as wide at its middle as at its ends. The two components' own rows would not do:
    other components narrow them towards the middle, which looks like a valley.
    """

    def __init__(
        self, rows: np.ndarray, clusters: Ellipsoids, membership: np.ndarray, low: int, high: int
    ) -> None:
        _, centers, covariances = clusters
        whitener = np.linalg.inv(np.linalg.cholesky((covariances[low] + covariances[high]) / 2))
        white, others = (whitener @ (each - centers[low]).T for each in (rows, centers))
        self.length = np.linalg.norm(others[:, high]) + 1e-12
        axis, across = others[:, high] / self.length, len(white) - 1
        along, others_along = axis @ white, axis @ others
        widest = across + 2 * math.sqrt(2 * across) + 1e-6  # Most of a chi-square's range.
        inside = np.flatnonzero((white * white).sum(axis=0) - along * along < widest)

        # In many dimensions the tube is wide enough to hold a bystander: stop halfway to it.
        offsets = others - np.outer(axis, others_along)
        squares = (offsets * offsets).sum(axis=0)
        beside = (squares > 4) & (others_along > -2) & (others_along < self.length + 2)
        inside = inside[(white[:, inside].T @ offsets[:, beside] < squares[beside] / 2).all(axis=1)]

        self.along, shares = along[inside], membership[inside]
        self.strays = 1 - shares.sum(axis=1)
        self.sizes = shares.sum(axis=0)
        self.means = (self.along @ shares + others_along) / (self.sizes + 1)
        spread = ((self.along[:, None] - self.means) ** 2 * shares).sum(axis=0)
        expected = covariances @ (axis @ whitener) @ (axis @ whitener)
        self.widths = np.sqrt((spread + 2 * expected) / (self.sizes + 2))
        self.margins = np.sqrt(expected[[low, high]])

    def evidence(self, denser: np.ndarray) -> float:
        """Compare the mixture's profile with the same profile once its valley is filled in."""
        grid = np.linspace(-self.margins[0], self.length + self.margins[1], 160)
        scores = (grid[:, None] - self.means) / self.widths
        heights = self.sizes / self.widths / math.sqrt(2 * math.pi)
        parts = heights * np.exp(-np.minimum(scores * scores, 200) / 2)
        within = (self.along > grid[0]) & (self.along < grid[-1])
        profile = parts.sum(axis=1) + 1e-12
        profile += self.strays[within].sum().clip(0) / np.ptp(grid)

        # The lower peak has to be the component's own, and not the flank of a denser one.
        left = np.maximum.accumulate(profile - parts[:, denser].sum(axis=1))
        filled = np.maximum(profile, np.minimum(left, np.maximum.accumulate(profile[::-1])[::-1]))
        depths = np.maximum(profile / filled, _DEEPEST)
        if depths.min() > _SHALLOWEST:
            return -math.inf
        # The flank of a much higher peak says nothing about the valley.
        zone = filled <= 1.4 * filled[np.argmin(profile / filled)]
        places = self.along[within]
        places = places[np.interp(places, grid, zone) > 0.5]
        scale = filled[zone].sum() / (filled * depths)[zone].sum()
        return float(np.interp(places, grid, np.log(depths * scale)).sum())
