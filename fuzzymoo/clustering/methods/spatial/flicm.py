"""Fuzzy local information c-means (Krinidis and Chatzis, 2010)."""

from dataclasses import dataclass

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.fcm import warn_if_collapsed
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.common.checks import number_above
from fuzzymoo.filters.windows import Size, window_radii, window_reach
from fuzzymoo.objectives.data.pixel_grid import MaskedPixels
from fuzzymoo.objectives.spatial.flicm import FLICMEnergy, flicm_membership
from fuzzymoo.objectives.spatial.flicm_kernel import SETTLING_SWEEPS


@dataclass(frozen=True)
class FLICM(Method):
    """Each pixel's cost grows with its neighbours' misfit, the more the nearer they are."""

    m: float = 2.0
    window: Size = 3

    def __post_init__(self) -> None:
        number_above("m", self.m, 1)
        window_radii(self.window)

    def problem(self, prepared: Data, n_clusters: int) -> FLICMEnergy:
        return FLICMEnergy(
            prepared.values,
            n_clusters,
            self.m,
            window=self.window,
            spacing=prepared.spacing,
            mask=prepared.weights,
            points=prepared.points,
        )

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        picture = MaskedPixels(prepared.values, prepared.weights)
        return flicm_membership(
            picture, parameters["centers"], self.m, self.window, prepared.spacing
        )

    def halo(self, data: Data) -> int:
        return SETTLING_SWEEPS * window_reach(self.window, len(data.values))

    def review(self, fit: Fit) -> None:
        warn_if_collapsed(fit)
