"""Segmenting an image."""

import contextlib
import warnings
from collections.abc import Sequence
from typing import Literal, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.data import Data, is_chunked
from fuzzymoo.clustering.driver import fit
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.image_model.formation import ImageFormation
from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.model import Model
from fuzzymoo.clustering.model import OutsideLevelsWarning as OutsideLevelsWarning
from fuzzymoo.clustering.settings import SearchSettings, Settings
from fuzzymoo.clustering.solver import Fit
from fuzzymoo.clustering.specs import OptimizerLike
from fuzzymoo.compute.blas import one_blas_thread
from fuzzymoo.filters.layout import ChannelAxis, Layout
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.mosaic import is_one_piece, is_small, surveyed
from fuzzymoo.imaging.pixels import ImageLike, frames_data, image_data, opened, require_pixels
from fuzzymoo.imaging.pooling import pooled, share_of_pool
from fuzzymoo.imaging.result import Segmentation, TimeLapse, applied

_WHOLE = (slice(None),)
# Noise can leave this many pixels in a spare cluster. Tuned on the phantoms.
_STRAY_PIXELS = 30
_STRAY_SHARE = 0.0005


class EmptyClusterWarning(UserWarning):
    """A cluster that was asked for got no pixels, or only a few that noise has left."""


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
        If a cluster gets no pixels, or only a few strays in a noisy image.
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
    if (is_small(data) and not is_chunked(data.values)) or method.sees_whole_image:
        data = require_pixels(*data.read([_WHOLE]))  # A copy, as memberships are computed later.
    solves_small_systems = method.sees_whole_image or method.measures_each_image
    with one_blas_thread() if solves_small_systems else contextlib.nullcontext():
        if model is not None:
            model.check_input(data)
            return applied(model, data, layout)
        fitted, data = _fit_image(data, method, settings)
    result = Segmentation(data, layout, fitted.model, fitted)
    if not is_chunked(data.values) and not method.sees_whole_image:
        _warn_of_empty_clusters(result)
    return result


def _warn_of_empty_clusters(result: Segmentation) -> None:
    is_empty = result.sizes == 0
    is_stray = result.sizes < min(_STRAY_PIXELS, _STRAY_SHARE * result.sizes.sum())
    # A few pixels may be a drawn dot, or a spot that the count has found.
    method = result.model.method
    if isinstance(method, ImageFormation) and any(method.deviations) and result.count is None:
        is_empty = is_stray
    if is_empty.any():
        strays = ", or only stray ones" if result.sizes[is_empty].any() else ""
        numbers = ", ".join(map(str, np.flatnonzero(is_empty)))
        warnings.warn(
            f"{is_empty.sum()} of the {result.n_clusters} clusters got no pixels{strays} "
            f"(numbered {numbers}): the image seems to have fewer levels",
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
    method, data, sample = surveyed(data, method, settings.n_clusters)
    found = fit(sample, method, settings)
    if is_spatial or is_one_piece(data, method):
        return found, data
    from fuzzymoo.clustering.chunked import finish_on_chunks

    return finish_on_chunks(found, data, settings), data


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
