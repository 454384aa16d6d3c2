"""Segmenting an image."""

import functools
import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data, is_chunked
from fuzzymoo.clustering.driver import fit
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.model import Model
from fuzzymoo.clustering.model import OutsideLevelsWarning as OutsideLevelsWarning
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.clustering.specs import OptimizerLike
from fuzzymoo.common.atomic import StrPath, refuse_overwriting
from fuzzymoo.common.progress import listening, report
from fuzzymoo.filters.layout import ChannelAxis, Layout
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.mosaic import MOSAIC_PIXELS, mosaic, patch_regions
from fuzzymoo.imaging.pixels import ImageLike, frames_data, image_data, opened, require_pixels
from fuzzymoo.imaging.pooling import pooled, share_of_pool
from fuzzymoo.imaging.tiles import LABEL_TYPE, MEMBERSHIP_TYPE, MOST_MEMBERSHIPS, assign_by_tiles

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fuzzymoo.clustering.pareto_front import Front

_LARGE = 2_100_000  # Pixels. Up to full HD, an image is processed in one piece.
_WHOLE = (slice(None),)


class EmptyClusterWarning(UserWarning):
    """A cluster that was asked for got no pixels."""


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
        return _is_small(self.data) and n_memberships <= MOST_MEMBERSHIPS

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
        from fuzzymoo.imaging.plots.summary import draw_summary

        refuse_overwriting([path] if path else [], self._inputs)
        return draw_summary(self, path, title)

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


class SearchSettings(TypedDict, total=False):
    """The further keywords of `segment`."""

    index: str
    min_clusters: int | None
    max_clusters: int | None
    init: ArrayLike | None
    max_iter: int | None
    tol: float | None


def segment(
    image: ImageLike,
    n_clusters: int | Literal["auto"] = "auto",
    method: str | Method = "auto",
    optimizer: OptimizerLike = "auto",
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    random_state: int | np.random.Generator | np.random.RandomState | None = 0,
    *,
    spacing: Sequence[float] | None = None,
    model: Model | None = None,
    **settings: Unpack[SearchSettings],
) -> Segmentation:
    """Split an image or a volume into clusters of like pixels.

    Parameters
    ----------
    image : array, path, list of paths, Image or Pillow image
        The files of a list are the bands of one image. A time-lapse gives a `TimeLapse`.
        A Dask or Zarr array gives labels and memberships that are lazy Dask arrays.
    n_clusters : int or "auto"
        "auto" chooses the count, and `count` on the result says how.
    method : str or Method
        A name such as "fcm" or "skifcm:window=3". "auto" measures the image's light and noise,
        and needs no tuning; "auto:shading=off" and the like overrule it.
    optimizer : str, pymoo Algorithm or callable
        A name such as "lion" or "ga+alternating". "auto" is the one that suits the method.
    mask : boolean array, optional
        True where a pixel counts. NaN pixels never do.
    channel_axis : int, None or "auto"
        "auto" takes a short first or last axis of a 3-D array as its channels, and a last channel
        that is only clear or opaque as alpha. None makes the array a volume.
    random_state : int, numpy Generator or None
        Seeds the search.
    spacing : sequence of float, optional
        The size of a pixel along each spatial axis.
    model : Model, optional
        Label the image with this model, and fit nothing.
    **settings
        `index`, `min_clusters`, `max_clusters`, `init`, `max_iter` and `tol`, as in `FuzzyCMeans`.

    Returns
    -------
    Segmentation
        The labels, memberships, centres and field, and the model that labels other images.

    Warns
    -----
    EmptyClusterWarning
        If a cluster gets no pixels.
    OutsideLevelsWarning
        If nearly all of the image lies outside the levels of `model`.

    Examples
    --------
    Dark marks on paper that is lit from one side:

    >>> import numpy as np
    >>> import fuzzymoo as fm
    >>> y, x = np.indices((96, 96))
    >>> marks = (y % 24 - 12) ** 2 + (x % 24 - 12) ** 2 < 40
    >>> lit = np.where(marks, 90, 200) * np.linspace(0.4, 1, 96)
    >>> result = fm.segment(np.random.default_rng(0).normal(lit, 4))
    >>> result
    <Segmentation of (96, 96) into 2 clusters>
    >>> np.array_equal(result.labels == 0, marks)
    True
    """
    if unknown := settings.keys() - SearchSettings.__annotations__.keys():
        raise TypeError(f"segment() has no parameter {min(unknown)!r}")
    checked = Settings(n_clusters, optimizer, random_state=random_state, **settings)
    if model is not None and (n_clusters, method, optimizer) != ("auto",) * 3:
        raise ValueError("a model has its own count and method: give it, or them, but not both")
    method = make_method(method, for_image=True) if model is None else cast(Method, model.method)
    n_channels = None if model is None else model.centers.shape[1]
    image = opened(image, channel_axis, n_channels)
    result: Segmentation
    if isinstance(image, Image) and image.timing:
        result = _segment_frames(frames_data(image, mask, spacing), method, checked, model)
    else:
        data, layout = image_data(image, mask, channel_axis, spacing, n_channels)
        result = _segment_data(data, layout, method, checked, model)
    result._inputs = image.files if isinstance(image, Image) else ()
    return result


def _segment_data(
    data: Data, layout: Layout, method: Method, settings: Settings, model: Model | None
) -> Segmentation:
    if (_is_small(data) and not is_chunked(data.values)) or method.sees_whole_image:
        data = require_pixels(*data.read([_WHOLE]))  # A copy, as memberships are computed later.
    if model is not None:
        model.check_input(data)
        return _applied(model, data, layout)
    fitted, data = _fit_image(data, method, settings)
    result = Segmentation(data, layout, fitted.model, fitted)
    if not is_chunked(data.values) and not method.sees_whole_image:
        _warn_of_empty_clusters(result)
    return result


def _warn_of_empty_clusters(result: Segmentation) -> None:
    empty = np.flatnonzero(result.sizes == 0).tolist()
    if empty:
        warnings.warn(
            f"{len(empty)} of the {result.n_clusters} clusters got no pixels (numbered "
            f"{', '.join(map(str, empty))}): the image seems to have fewer levels",
            EmptyClusterWarning,
            stacklevel=4,
        )


def _fit_image(data: Data, method: Method, settings: Settings) -> tuple[Fit, Data]:
    """The fit, and the image with its field.

    A method that looks at neighbours is fitted on a mosaic of a large image's patches.
    """
    is_spatial = method.halo(data) > 0
    if not is_spatial and not is_chunked(data.values):
        return fit(data, method, settings), data
    method, data, sample = _surveyed(data, method, settings.n_clusters)
    found = fit(sample, method, settings)
    if is_spatial or _is_one_piece(data, method):
        return found, data
    from fuzzymoo.clustering.chunked import finish_on_chunks

    return finish_on_chunks(found, data, settings), data


def _surveyed(
    data: Data, method: Method, n_clusters: int | str | None
) -> tuple[Method, Data, Data]:
    """The method and the image after `Method.survey`, and the image or a mosaic, in memory."""
    if _is_one_piece(data, method):
        whole = require_pixels(*data.read([_WHOLE])) if is_chunked(data.values) else data
        method, whole = method.survey(whole, n_clusters)
        return method, replace(data, gain=whole.gain), whole
    report("Sampling")
    regions = patch_regions(data, MOSAIC_PIXELS)  # First, since it can place a bad pixel.
    method, data = method.survey(data, n_clusters)
    return method, data, mosaic(data.read(regions))


def _is_one_piece(data: Data, method: Method) -> bool:
    return method.sees_whole_image or _is_small(data)


def _is_small(data: Data) -> bool:
    """A grey volume may be twice as large, since that is no more than one of its tiles."""
    depth, height, width, n_channels = data.values.shape
    is_grey_volume = depth > 1 and n_channels == 1
    return depth * height * width <= _LARGE * (2 if is_grey_volume else 1)


def _applied(model: Model, data: Data, layout: Layout) -> Segmentation:
    """The image as a ready model labels it, with the image's own field and noise."""
    method = model.method
    is_blank = isinstance(data.weights, np.ndarray) and not data.weights.any()
    if isinstance(method, Method) and method.measures_each_image and not is_blank:
        method, data, sample = _surveyed(data, method, None)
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
                self.frames.append(_applied(model, data, layout))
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
        return np.stack([frame.field for frame in self.frames])

    @functools.cached_property
    def findings(self) -> dict[str, object]:
        """Those of each frame, under "frames"."""
        found = [frame.findings for frame in self.frames]
        return {"frames": found} if any(found) else {}

    def pick(self, member: int | None = None, *, n_clusters: int | None = None) -> "TimeLapse":
        """The segmentation by another member of the front, with no new search."""
        picked = super().pick(member, n_clusters=n_clusters)
        frames = [(frame.data, frame.layout) for frame in self.frames]
        return TimeLapse(frames, picked.model, picked.fit)


def _segment_frames(
    frames: list[tuple[Data, Layout]], method: Method, settings: Settings, model: Model | None
) -> TimeLapse:
    if model is not None:
        model.check_input(frames[len(frames) // 2][0])
        return TimeLapse(frames, model, None)
    if not method.is_reusable:
        raise ValueError("this method takes one frame at a time: choose one with --page")
    pieces = share_of_pool([data for data, _ in frames], 1, method, settings.n_clusters)
    fitted, _ = _fit_image(pooled(pieces, method), method, settings)
    return TimeLapse(frames, fitted.model, fitted)
