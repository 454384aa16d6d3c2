"""MOVGA and MSFCA: the multi-objective methods that MIFCA's paper compares itself with."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.interval.pareto import ParetoMethod
from fuzzymoo.clustering.methods.interval.search_points import SEARCH_ROWS, search_points
from fuzzymoo.clustering.methods.spatial.fcm_s import FCMNLS, Blend
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.interval.fuzzy_sets import SetParameters
from fuzzymoo.objectives.interval.movga import CompactnessSeparation

_FEWEST_LEVELS = 64  # With fewer, a hot pixel may have squeezed the rest together.


@dataclass(frozen=True)
class MOVGA(ParetoMethod):
    """Compactness against separation on the values as they are, chosen by the PBM index."""

    def objectives(self, prepared: Data, most: int, least: int | None) -> CompactnessSeparation:
        box = prepared.points.frame
        scale = SetParameters((box.low, box.high))
        points = search_points(prepared, scale, max(most, _FEWEST_LEVELS))
        return CompactnessSeparation(points, most, least, self.m)


@dataclass(frozen=True)
class MSFCA(ParetoMethod, FCMNLS):
    """MOVGA with the cost of FCM_NLS, |x - v|^2 + b |y - v|^2, where y is the non-local mean.

    The objectives are given divided by 1 + b.
    """

    def prepare(self, data: Data) -> Data:
        # In float32 the blend's rounding, and so the search, would depend on the image's type.
        return super().prepare(replace(data, values=data.values.astype(float, copy=False)))

    def objectives(self, prepared: Data, most: int, least: int | None) -> CompactnessSeparation:
        assert isinstance(prepared, Blend)
        points = prepared.lifted.points.sample(SEARCH_ROWS)
        return CompactnessSeparation(points, most, least, self.m, n_columns=points.n_features - 1)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        return {"centers": problem.decode(x)[:, :-1]}
