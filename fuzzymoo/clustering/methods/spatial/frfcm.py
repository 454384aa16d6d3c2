"""Fast and robust FCM (Lei et al., 2018)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.common.checks import number_above
from fuzzymoo.filters.reconstruction import remove_specks
from fuzzymoo.filters.windows import Size, inside_mask, window_median, window_radii, window_reach
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.cielab import LabEnergy, to_lab
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.fcm.kernel import Assignment

# Reconstruction has no limit to its reach. Past this many pixels, only a long thread that is
# narrower than the element can tell a tile from the whole image.
_USUAL_REACH = 24


@dataclass(frozen=True)
class FRFCM(FCM):
    """FCM on the image without its specks, then a median filter on each cluster's memberships."""

    element: Size = 3
    """The side of the square or cube that a speck can't hold."""
    window: Size = 3
    """The median's side."""
    lab: bool = True
    """Whether three channels are sRGB, to be clustered in CIELab as the authors do."""
    white: float | None = None
    """A channel's value at full brightness. By default, the image's highest."""

    format_1_settings: ClassVar[Mapping[str, object]] = {"lab": False}

    def __post_init__(self) -> None:
        super().__post_init__()
        window_radii(self.element, name="element")
        window_radii(self.window)
        if self.lab not in (True, False):
            raise ValueError(f"lab must be true or false, not {self.lab!r}")
        if self.white is not None:
            number_above("white", self.white, 0)

    def calibrate(self, data: Data) -> Self:
        method = super().calibrate(data)
        if self.lab and data.values.shape[-1] == 3:
            white = self.white or float(inside_mask(data.values, data.weights).max())
            if white > 0:
                return replace(method, white=white)
        return replace(method, lab=False, white=None)

    def prepare(self, data: Data) -> Data:
        values = remove_specks(data.values, self.element, data.weights)
        return replace(data, values=to_lab(values, self.white) if self.white else values)

    def problem(self, prepared: Data, n_clusters: int) -> FCMEnergy:
        if (levels := prepared.points.n_rows) < n_clusters:
            left = "is constant" if levels == 1 else f"has only {levels} distinct values"
            raise ValueError(
                f"n_clusters={n_clusters}, but the image {left} once FRFCM has removed all detail "
                f"thinner than element={self.element}"
            )
        if self.white:
            return LabEnergy(prepared.points, n_clusters, self.m, self.white)
        return super().problem(prepared, n_clusters)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        in_lab = {"lab": problem.lab_centers(x)} if isinstance(problem, LabEnergy) else {}
        return super().parameters(problem, x) | in_lab

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        centers = parameters["lab" if self.white else "centers"]
        raw = super().membership({"centers": centers}, prepared).astype(np.float32)
        medians = window_median(raw, self.window, prepared.weights)
        ones = np.ones(raw.shape[-1], raw.dtype)
        outvoted = medians @ ones < 1e-20  # Where three crisp clusters meet, every median is 0.
        medians[outvoted] = raw[outvoted]
        return medians / np.maximum(medians @ ones, 1e-30)[..., None]

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        return Method.assign(self, parameters, prepared, fuzzy)

    def halo(self, data: Data) -> int:
        element, window = (window_reach(s, len(data.values)) for s in (self.element, self.window))
        return 2 * element + window + _USUAL_REACH
