"""FCM with a second distance, to a smoothed image: FCM_S1, FCM_S2 and FCM_NLS.

    |x - v|^2 + b |y - v|^2 = (1 + b) (|z - v|^2 + r^2)

for the blend z = (x + b y) / (1 + b) and the residual r = sqrt(b) |x - y| / (1 + b). So this is
plain FCM on the rows (z, r), with every centre held at r = 0.
"""

import copy
from collections.abc import Iterator
from typing import Self

import numpy as np

from fuzzymoo.objectives.base import Block
from fuzzymoo.objectives.data.points import Frame, Points, row_blocks
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.fcm.kernel import fcm_assign, fcm_statistics


def lifted_centers(centers: np.ndarray) -> np.ndarray:
    return np.concatenate([centers, np.zeros_like(centers[..., :1])], axis=-1)


def blends_of(lifted: Points) -> Points:
    """The points z, which give only the coding and the starts, so a sample of many serves."""
    sample = lifted.sample(4096)
    frame = lifted.frame
    rows = frame.leave(sample.take())[:, :-1]
    weights = sample.weights * frame.heaviest
    if sample is lifted:
        return Points.of(rows, weights)
    blends = Points(rows, weights, Frame(frame.low[:-1], frame.high[:-1], frame.heaviest))
    blends.mean = blends.frame.enter(frame.leave(lifted.mean)[:-1])  # Exact, for the indices.
    return blends


class FCMSEnergy(FCMEnergy):
    """J = sum u^m (|x - v|^2 + b |y - v|^2), from the points z and the `lifted` points (z, r)."""

    def __init__(self, blends: Points, lifted: Points, n_clusters: int, m: float, b: float) -> None:
        super().__init__(blends, n_clusters, m)
        self.lifted = lifted
        self.b = b

    def energies(self, X: np.ndarray) -> np.ndarray:
        return self._statistics(X, with_sums=False)[1]

    def iterate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centers, energies, sums, masses = self._statistics(X, with_sums=True)
        np.divide(sums, masses, out=centers, where=masses > 0)
        return energies, self.encode(self.lifted.frame.leave(centers)[..., :-1])

    def _statistics(self, X: np.ndarray, with_sums: bool) -> tuple[np.ndarray, ...]:
        frame = self.lifted.frame
        centers = frame.enter(lifted_centers(self.decode(X)))
        energies, *sums = self.lifted.summed(fcm_statistics, centers, self.m, with_sums)
        return centers, energies * frame.energy_unit * (1 + self.b), *sums

    def sample(self) -> Self:
        sampled = copy.copy(self)
        sampled.lifted = self.on(self.lifted)._search_points()
        return self if sampled.lifted is self.lifted else sampled

    def partition(self, x: np.ndarray) -> Iterator[Block]:
        """The rows are the blends z."""
        lifted = self.lifted
        frame = self.points.frame
        centers = lifted_centers(self.decode(x))
        for part in row_blocks(lifted.n_rows, self.n_var):
            rows = lifted.frame.leave(lifted.take(part))
            weights = lifted.weights[part] * (lifted.frame.heaviest / frame.heaviest)
            yield Block(frame.enter(rows[:, :-1]), weights, fcm_assign(rows, centers, self.m)[1])
