"""Segmenting an image."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fuzzymoo.clustering.atomic import StrPath
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.model import Model
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import CountChoice, Fit, fit
from fuzzymoo.clustering.specs import make_method
from fuzzymoo.compute.progress import report
from fuzzymoo.filters.layout import ChannelAxis, Layout
from fuzzymoo.imaging.pixels import image_data
from fuzzymoo.objectives.fcm_kernel import Assignment

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Segmentation:
    """An image's labels, and the model and fit behind them.

    Attributes
    ----------
    labels : array of the image's spatial shape
        0 to `n_clusters - 1` from dark to bright, and -1 outside the mask.
    model : Model
        Labels other images, through `segment(other, model=s.model)`.
    fit : Fit or None
        The objective and its solution; None if a ready model was applied.
    """

    def __init__(self, data: Data, layout: Layout, model: Model, fit: Fit | None = None) -> None:
        self.data, self.layout, self.model, self.fit = data, layout, model, fit
        report("Labelling")
        self.labels = self._assign(fuzzy=False).labels.astype(np.int32).reshape(layout.shape)

    def _assign(self, fuzzy: bool) -> Assignment:
        return self.fit.assign(fuzzy) if self.fit else self.model.assign(self.data, fuzzy)

    @functools.cached_property
    def membership(self) -> np.ndarray:
        """Each pixel's memberships along a last axis; 0 outside the mask. Computed when asked."""
        return self._assign(fuzzy=True).membership.reshape(*self.layout.shape, -1)

    @property
    def centers(self) -> np.ndarray:
        """(clusters, channels), in the image's units."""
        return self.model.centers

    @property
    def n_clusters(self) -> int:
        return self.model.n_clusters

    @functools.cached_property
    def sizes(self) -> np.ndarray:
        """The number of pixels in each cluster."""
        return np.bincount(self.labels.ravel() + 1, minlength=self.n_clusters + 1)[1:]

    @property
    def count(self) -> CountChoice | None:
        """The index at each count and the runner-up, if the count was chosen."""
        return self.fit.count if self.fit else None

    def index(self, name: str) -> float:
        """A validity index of the fit, such as "partition-coefficient" or "xie-beni"."""
        if self.fit is None:
            raise ValueError("validity indices describe a fit, and here a ready model was applied")
        return self.fit.partition.score(name)

    def plot(self, path: StrPath | None = None, title: str | None = None) -> "Figure":
        """Draw the input, segments, uncertainty and index curve, and save them if given a path."""
        from fuzzymoo.imaging.summary import draw_summary

        return draw_summary(self, path, title)

    def __repr__(self) -> str:
        return f"<Segmentation of {self.layout.shape} into {self.n_clusters} clusters>"


def segment(
    image: Any,
    n_clusters: Any = "auto",
    method: Any = "auto",
    optimizer: Any = "auto",
    mask: Any = None,
    channel_axis: ChannelAxis = "auto",
    random_state: Any = 0,
    *,
    spacing: Sequence[float] | None = None,
    model: Model | None = None,
    **settings: Any,
) -> Segmentation:
    """Split an image or a volume into clusters of like pixels.

    Parameters
    ----------
    image : array, path or Image
    n_clusters : int or "auto"
    method : str or Method
        A name such as "fcm" or "skifcm:window=3". "auto" needs no tuning, with or without noise.
    optimizer : str or pymoo Algorithm
        A name such as "lion" or "ga+alternating". "auto" is the one that suits the method.
    mask : boolean array, optional
        True where a pixel counts. NaN pixels never do.
    channel_axis : int, None or "auto"
        "auto" takes a last axis of 3 or 4 on a 3-D array as colour; None makes it a volume.
    random_state : int, numpy Generator or None
    spacing : sequence of float, optional
        The size of a pixel along each spatial axis.
    model : Model, optional
        Label the image with this model, and fit nothing.
    **settings
        `index`, `min_clusters`, `max_clusters`, `init`, `max_iter` and `tol`, as in `FuzzyCMeans`.
    """
    checked = Settings(n_clusters, optimizer, random_state=random_state, **settings)
    if model is not None:
        return Segmentation(*image_data(image, mask, channel_axis, spacing), model)
    method = make_method(method, for_image=True)
    data, layout = image_data(image, mask, channel_axis, spacing)
    fitted = fit(data, method, checked)
    return Segmentation(data, layout, fitted.model, fitted)
