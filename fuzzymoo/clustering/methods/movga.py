"""MOVGA and MSFCA: the multi-objective methods that MIFCA's paper compares itself with."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Parameters
from fuzzymoo.clustering.methods.pareto import SEARCH_ROWS, ParetoMethod
from fuzzymoo.filters.nl_means import nl_means_pixels
from fuzzymoo.objectives.compactness import CompactnessSeparation
from fuzzymoo.objectives.fcm_kernel import Assignment


@dataclass(frozen=True)
class MOVGA(ParetoMethod):
    """Compactness against separation on the values as they are, chosen by the PBM index."""

    def objectives(self, prepared: Data, most: int, least: int | None) -> CompactnessSeparation:
        return CompactnessSeparation(prepared.points.sample(SEARCH_ROWS), most, least, self.m)


@dataclass(frozen=True)
class MSFCA(ParetoMethod):
    """MOVGA with the cost (x - v)^2 + weight (a - v)^2, where a is the non-local mean."""

    weight: float = 6.0
    h: Any = None

    def calibrate(self, data: Data) -> Self:
        box = data.points.frame
        return replace(
            super().calibrate(data),
            h=self.h or 30 / 255 * float(box.high.max() - box.low.min()) or 1.0,
        )

    def prepare(self, data: Data) -> Data:
        x = data.values.astype(float)
        a = nl_means_pixels(x, self.h, mask=data.weights)
        w = self.weight
        return replace(
            data, values=np.concatenate([x + w * a, w**0.5 * (x - a)], axis=-1) / (1 + w)
        )

    def objectives(self, prepared: Data, most: int, least: int | None) -> CompactnessSeparation:
        points = prepared.points.sample(SEARCH_ROWS)
        return CompactnessSeparation(points, most, least, self.m, n_columns=points.n_features // 2)

    def parameters(self, problem: Any, x: np.ndarray) -> Parameters:
        return {"centers": np.hsplit(problem.decode(x), 2)[0]}

    def _nearest(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        centers = parameters["centers"]
        return super()._nearest({"centers": np.hstack([centers, 0 * centers])}, prepared, fuzzy)
