"""Fast and robust FCM (Lei et al., 2018)."""

from dataclasses import dataclass, replace

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.filters.reconstruction import remove_specks
from fuzzymoo.filters.windows import Size, window_median, window_radii, window_reach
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

    def __post_init__(self) -> None:
        super().__post_init__()
        window_radii(self.element, name="element")
        window_radii(self.window)

    def prepare(self, data: Data) -> Data:
        return replace(data, values=remove_specks(data.values, self.element, data.weights))

    def problem(self, prepared: Data, n_clusters: int) -> FCMEnergy:
        if (levels := prepared.points.n_rows) < n_clusters:
            left = "is constant" if levels == 1 else f"has only {levels} distinct values"
            raise ValueError(
                f"n_clusters={n_clusters}, but the image {left} once FRFCM has removed all detail "
                f"thinner than element={self.element}"
            )
        return super().problem(prepared, n_clusters)

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        raw = super().membership(parameters, prepared).astype(np.float32)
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
