"""What `regions`, `texture` and `defects` share: FCM on coordinates of a picture's parts."""

import functools
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.energy import FCMEnergy


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene(Data):
    """An image as it came, with the parts that are clustered: superpixels, cells or pixels."""

    coordinates: np.ndarray
    """(parts, axes)."""
    areas: np.ndarray
    """The number of pixels that each part stands for."""
    colours: np.ndarray
    """(parts, channels), in the image's units."""

    @functools.cached_property
    def points(self) -> Points:
        return Points.of(self.coordinates, self.areas)


class SceneEnergy(FCMEnergy):
    """FCM's energy on the coordinates of a scene's parts, each weighted by its area.

    J = sum_i a_i sum_k u_ik^m |x_i - v_k|^2

    Parameters
    ----------
    scene : Scene
    n_clusters : int
    m : float
    """

    def __init__(self, scene: Scene, n_clusters: int, m: float) -> None:
        super().__init__(scene.points, n_clusters, m)
        self.scene = scene

    def cluster_means(self, x: ArrayLike, values: np.ndarray) -> np.ndarray:
        """Each cluster's mean of `values`, which have a row for each part."""
        membership = self.assign(np.asarray(x), self.scene.coordinates)
        weights = (membership**self.m + 1e-12) * self.scene.areas[:, None]
        return weights.T @ values / weights.sum(axis=0)[:, None]


@dataclass(frozen=True)
class SceneMethod(Method):
    """A method whose `prepare` gives a `Scene`.

    Its model's "centers" are the clusters' mean colours, and "coordinates" are what was fitted.
    """

    sees_whole_image: ClassVar[bool] = True
    fuzzifier: ClassVar[float] = 2.0

    def problem(self, prepared: Data, n_clusters: int) -> SceneEnergy:
        return SceneEnergy(cast(Scene, prepared), n_clusters, self.fuzzifier)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        energy = cast(SceneEnergy, problem)
        colours = energy.cluster_means(x, energy.scene.colours)
        return {"centers": colours, "coordinates": energy.decode(x)}


def flat_pixels(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """An image's (rows, columns, channels), and which pixels count. A volume is refused."""
    if (depth := len(data.values)) > 1:
        raise ValueError(
            f"this method is for flat pictures, but the image is a volume of {depth} slices: "
            "give it one slice, or use the default method"
        )
    pixels = data.values[0]
    return pixels, np.ones(pixels.shape[:2], bool) if data.weights is None else data.weights[0]


def is_count_open(settings: Settings) -> bool:
    """Whether the method's own rule chooses the count, and not the user or a validity index."""
    if settings.init is not None:
        raise ValueError("this method clusters coordinates of its own, so it takes no init")
    return settings.n_clusters == settings.index == "auto"


def allowed_count(count: int, settings: Settings, points: Points) -> int:
    """The count nearest to this one that the user's bounds and the data allow."""
    most = min(settings.max_clusters or count, points.n_rows)
    return max(min(count, most), settings.min_clusters or 1)
