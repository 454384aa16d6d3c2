"""What `segment` returns."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data, is_chunked
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.model import Model
from fuzzymoo.clustering.model import OutsideLevelsWarning as OutsideLevelsWarning
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.common.atomic import StrPath, refuse_overwriting
from fuzzymoo.common.progress import listening, report
from fuzzymoo.filters.layout import Layout
from fuzzymoo.imaging.mosaic import is_small, surveyed
from fuzzymoo.imaging.tiles import LABEL_TYPE, MEMBERSHIP_TYPE, MOST_MEMBERSHIPS, assign_by_tiles

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fuzzymoo.clustering.pareto_front import Front

_WHOLE = (slice(None),)
_FEW_CLUSTERS = 32  # A pass for each is then quicker than one histogram.


class Segmentation:
    """An image's labels, and the model and fit behind them.

    `segment` makes these.

    Attributes
    ----------
    labels : array of the image's spatial shape
        0 to `n_clusters - 1` from dark to bright, and -1 outside the mask. Each is the cluster
        of the pixel's largest membership.
    model : Model
        Labels other images, through `segment(other, model=s.model)`.
    fit : Fit or None
        The objective and its solution; None if a ready model was applied.

    Examples
    --------
    >>> import numpy as np
    >>> import fuzzymoo as fm
    >>> result = fm.segment(np.array([[10, 10, 200], [10, 10, 200]]))
    >>> result.labels.tolist(), result.sizes.tolist()
    ([[0, 0, 1], [0, 0, 1]], [4, 2])
    >>> result.centers.round().tolist(), result.membership.shape
    ([[10.0], [200.0]], (2, 3, 2))
    """

    _inputs: Sequence[StrPath] = ()  # The image's files, which no picture may replace.

    def __init__(self, data: Data, layout: Layout, model: Model, fit: Fit | None = None) -> None:
        self.data = data
        self.layout = layout
        self.model = model
        self.fit = fit
        self._prepared = fit.prepared if fit else None
        if fit is None and model.method.sees_whole_image:
            self._prepared = model.method.prepare(data)
            self.model = model.adapted_to(self._prepared)
        self.labels = self._assign(fuzzy=False)[..., 0]

    @property
    def is_whole(self) -> bool:
        """Whether the image is labelled in one piece, from what the fit prepared."""
        if self.model.method.sees_whole_image:
            return True
        if self.fit is None or is_chunked(self.data.values):
            return False
        n_memberships = math.prod(self.layout.shape) * self.n_clusters
        return is_small(self.data) and n_memberships <= MOST_MEMBERSHIPS

    def _assign(self, fuzzy: bool) -> np.ndarray:
        report("Labelling")
        if self._prepared is not None and self.is_whole:
            labels, membership = self.model.assign_prepared(self._prepared, fuzzy)
            found = (
                membership.astype(MEMBERSHIP_TYPE, copy=False)
                if fuzzy
                else labels[..., None].astype(LABEL_TYPE)
            )
        else:
            found = assign_by_tiles(self.model, self.data, fuzzy)
        return found if len(self.layout.shape) == 3 else found[0]

    @functools.cached_property
    def membership(self) -> np.ndarray:
        """Each pixel's memberships along a last axis; 0 outside the mask. Computed when asked."""
        return self._assign(fuzzy=True)

    @functools.cached_property
    def field(self) -> np.ndarray:
        """The gain by which light or the scanner multiplied each pixel; 1 if none was found."""
        gain = self.data.gain
        if gain is None:
            return np.broadcast_to(np.float32(1), self.layout.shape)
        if is_chunked(self.data.values):
            from fuzzymoo.clustering.chunked import lazy_gain

            return lazy_gain(self.data).reshape(self.layout.shape)
        return gain[_WHOLE].reshape(self.layout.shape)

    @property
    def centers(self) -> np.ndarray:
        """(clusters, channels), in the image's units."""
        return self.model.centers

    @property
    def n_clusters(self) -> int:
        """How many clusters there are, any empty ones included."""
        return self.model.n_clusters

    @functools.cached_property
    def sizes(self) -> np.ndarray:
        """The number of pixels in each cluster."""
        if self.n_clusters <= _FEW_CLUSTERS and not is_chunked(self.labels):
            return np.array([np.count_nonzero(self.labels == k) for k in range(self.n_clusters)])
        span = -0.5, self.n_clusters - 0.5  # Unlike `bincount`, this works in blocks, on Dask too.
        return np.asarray(np.histogram(self.labels, bins=self.n_clusters, range=span)[0])

    @functools.cached_property
    def findings(self) -> dict[str, object]:
        """What the method has to say beyond its clusters, such as the noise that it found."""
        return self.model.method.findings(self.labels, self._prepared)

    @property
    def count(self) -> CountChoice | None:
        """The index at each count and the runner-up, if the count was chosen."""
        return self.fit.count if self.fit else None

    @property
    def front(self) -> "Front | None":
        """Every Pareto-optimal solution, if the method has two objectives."""
        return self.fit.front if self.fit else None

    def pick(self, member: int | None = None, *, n_clusters: int | None = None) -> "Segmentation":
        """The segmentation by another member of the front, with no new search.

        Parameters
        ----------
        member : int, optional
            Its position in `front`.
        n_clusters : int, optional
            Instead of `member`: take the best member with this many clusters.

        Returns
        -------
        Segmentation
        """
        from fuzzymoo.clustering.pareto_front import required

        required(self.front)
        picked = self.fit.pick(member, n_clusters=n_clusters)  # type: ignore[union-attr]
        return Segmentation(self.data, self.layout, picked.model, picked)

    def index(self, name: str) -> float:
        """A validity index of the fit.

        Parameters
        ----------
        name : str
            Such as "partition-coefficient" or "xie-beni".

        Returns
        -------
        float
        """
        if self.fit is None:
            raise ValueError("validity indices describe a fit, and here a ready model was applied")
        return self.fit.partition.score(name)

    def plot(self, path: StrPath | None = None, title: str | None = None) -> "Figure":
        """Draw the input, segments, uncertainty and index curve.

        Parameters
        ----------
        path : path, optional
            Where to save the picture.
        title : str, optional

        Returns
        -------
        matplotlib.figure.Figure
        """
        from fuzzymoo.imaging.plots.views import picture_of

        refuse_overwriting([path] if path else [], self._inputs)
        return picture_of(self, title)(path)

    def plot_front(self, path: StrPath | None = None, title: str | None = None) -> "Figure":
        """Draw the front by cluster count, with a segmentation for each count.

        Parameters
        ----------
        path : path, optional
            Where to save the picture.
        title : str, optional

        Returns
        -------
        matplotlib.figure.Figure
        """
        from fuzzymoo.imaging.plots.pareto_front import draw_front

        refuse_overwriting([path] if path else [], self._inputs)
        return draw_front(self, path, title)

    def __repr__(self) -> str:
        return f"<Segmentation of {self.layout.shape} into {self.n_clusters} clusters>"


def applied(model: Model, data: Data, layout: Layout) -> Segmentation:
    """The image as a ready model labels it, with the image's own field and noise."""
    method = model.method
    is_blank = isinstance(data.weights, np.ndarray) and not data.weights.any()
    if isinstance(method, Method) and method.measures_each_image and not is_blank:
        method, data, sample = surveyed(data, method, None)
        model = replace(model, method=method.remeasure(model.parameters, sample))
    return Segmentation(data, layout, model)


class TimeLapse(Segmentation):
    """The segmentation of a time-lapse: each frame is labelled alone, and all by one model.

    `labels` and `membership` have the frames along their first axis. Pictures show the middle one.

    Attributes
    ----------
    frames : list of Segmentation
    """

    def __init__(self, frames: list[tuple[Data, Layout]], model: Model, fit: Fit | None) -> None:
        self.frames: list[Segmentation] = []
        for data, layout in frames:
            report("Labelling the frames", len(self.frames) / len(frames))
            with listening(None):
                self.frames.append(applied(model, data, layout))
        self.data, self.layout = frames[len(frames) // 2]
        self.model = max((frame.model for frame in self.frames), key=lambda m: m.n_clusters)
        self.fit = fit
        self.labels = np.stack([frame.labels for frame in self.frames])

    @property
    def is_whole(self) -> bool:
        return False

    def _assign(self, fuzzy: bool) -> np.ndarray:
        membership = np.zeros((*self.labels.shape, self.n_clusters), MEMBERSHIP_TYPE)
        for frame, its_membership in zip(self.frames, membership, strict=True):
            its_membership[..., : frame.n_clusters] = frame._assign(fuzzy=True)
        return membership

    @functools.cached_property
    def field(self) -> np.ndarray:
        """Each frame's own field."""
        return np.stack([frame.field for frame in self.frames])

    @functools.cached_property
    def findings(self) -> dict[str, object]:
        """Those of each frame, under "frames"."""
        found = [frame.findings for frame in self.frames]
        return {"frames": found} if any(found) else {}

    def pick(self, member: int | None = None, *, n_clusters: int | None = None) -> "TimeLapse":
        """The segmentation by another member of the front, with no new search.

        Parameters
        ----------
        member, n_clusters : int, optional
            As in `Segmentation.pick`.

        Returns
        -------
        TimeLapse
        """
        picked = super().pick(member, n_clusters=n_clusters)
        frames = [(frame.data, frame.layout) for frame in self.frames]
        return TimeLapse(frames, picked.model, picked.fit)
