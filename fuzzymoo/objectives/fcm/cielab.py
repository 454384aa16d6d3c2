"""Fuzzy c-means on colours in CIELab, whose distances follow the differences that people see."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.fcm.kernel import fcm_assign


def to_lab(colours: np.ndarray, white: float) -> np.ndarray:
    """(L, a, b) of sRGB colours along the last axis, whose channels run from 0 to `white`."""
    from skimage.color import rgb2lab

    return rgb2lab(np.divide(colours, white, dtype=float))


class LabEnergy(FCMEnergy):
    """The FCM energy of points in CIELab. `decode` and `encode` speak in the image's sRGB."""

    def __init__(self, lab: Points, n_clusters: int, m: float, white: float) -> None:
        super().__init__(lab, n_clusters, m)
        self.white = white

    def lab_centers(self, x: ArrayLike) -> np.ndarray:
        return super().decode(x)

    def decode(self, x: ArrayLike) -> np.ndarray:
        from skimage.color import lab2rgb

        with warnings.catch_warnings(action="ignore"):  # A search may try colours out of gamut.
            return lab2rgb(self.lab_centers(x)) * self.white

    def encode(self, centers: ArrayLike) -> np.ndarray:
        centers = np.asarray(centers, float)
        are_colours = centers.shape[-1:] == (3,)  # If not, the base class names the right shape.
        return super().encode(to_lab(centers, self.white) if are_colours else centers)

    def assign(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return fcm_assign(rows, self.lab_centers(x), self.m).membership
