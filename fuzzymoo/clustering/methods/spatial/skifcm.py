"""SKIFCM, and by other settings of its stages kernel FCM, GFCM, IFCM, KIFCM, sFCM and SIFCM."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.filters.windows import window_reach
from fuzzymoo.objectives.data.pixel_grid import MaskedPixels
from fuzzymoo.objectives.fcm.kernel import Assignment
from fuzzymoo.objectives.spatial.skifcm import (
    SKIFCMEnergy,
    StagedEnergy,
    Stages,
    kernel_width,
    pixel_membership,
    row_membership,
)


@dataclass(frozen=True)
class SKIFCM(Stages, FCM):
    """Takes `m` and the fields of `Stages`. Without a window it clusters tables too."""

    def __post_init__(self) -> None:
        FCM.__post_init__(self)
        Stages.__post_init__(self)

    def calibrate(self, data: Data) -> Self:
        return replace(super().calibrate(data), width=self.width or kernel_width(data.points))

    def problem(self, prepared: Data, n_clusters: int) -> StagedEnergy:
        stages = {field.name: getattr(self, field.name) for field in fields(Stages)}
        if not (self.has_window and prepared.is_image):
            return StagedEnergy(prepared.points, n_clusters, self.m, **stages)
        image = prepared.values
        mask = prepared.weights
        points = prepared.points
        return SKIFCMEnergy(image, n_clusters, self.m, mask=mask, points=points, **stages)

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        settings = parameters["centers"], self, self.m, self.width or 1.0
        if prepared.is_image:
            return pixel_membership(MaskedPixels(prepared.values, prepared.weights), *settings)
        return row_membership(prepared.values, *settings)

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        if fuzzy or self.has_window:
            return Method.assign(self, parameters, prepared, fuzzy)
        return super().assign(parameters, prepared, fuzzy)  # The nearest centre always wins.

    def halo(self, data: Data) -> int:
        return window_reach(self.window, len(data.values))
