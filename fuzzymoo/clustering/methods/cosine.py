"""Fuzzy c-means on directions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.objectives.fcm.cosine import CosineEnergy, directions


@dataclass(frozen=True)
class Cosine(FCM):
    """A row of zeros has no direction, and gets no cluster."""

    def calibrate(self, data: Data) -> Self:
        if self.m != "auto":
            return self
        if data.weights is None and len(data.rows) > 10_000:  # A sample tells m as well.
            sample = np.random.default_rng(0).choice(data.rows, 4000)
            data = Data(sample) if (abs(sample) > 0).any() and np.isfinite(sample).all() else data
        return super().calibrate(self.prepare(data))

    def prepare(self, data: Data) -> Data:
        return replace(data, values=directions(data.values))

    def problem(self, prepared: Data, n_clusters: int) -> CosineEnergy:
        return CosineEnergy(prepared.points, n_clusters, self.m)
