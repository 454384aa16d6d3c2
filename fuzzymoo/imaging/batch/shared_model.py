"""Fitting one model to many images, so that a label means the same in each."""

import collections
import warnings
from collections.abc import Mapping
from typing import Any

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.common.progress import report
from fuzzymoo.imaging.batch.sources import Source
from fuzzymoo.imaging.pixels import frames_data
from fuzzymoo.imaging.pooling import pooled, share_of_pool
from fuzzymoo.imaging.result import Segmentation
from fuzzymoo.imaging.segmentation import segment


def fit_shared(
    sources: list[Source], options: Mapping[str, Any]
) -> tuple[Segmentation | None, dict[Source, Exception]]:
    """The segmentation of patches from all the images, and why any image could not take part.

    The images are read one at a time, and only their patches are kept. `options` are `segment`'s.
    """
    method = make_method(options.get("method", "auto"), for_image=True)
    n_clusters = options.get("n_clusters", "auto")
    shares: dict[Source, list[Data]] = {}
    failures: dict[Source, Exception] = {}
    for done, source in enumerate(sources):
        report("Sampling the images", done / len(sources))
        try:
            with warnings.catch_warnings(action="ignore"):  # Its own record will have them.
                frames = frames_data(source.read(), spacing=options.get("spacing"))
                shares[source] = share_of_pool(
                    [data for data, _ in frames], len(sources), method, n_clusters
                )
        except (ValueError, OSError, MemoryError) as error:
            failures[source] = error.with_traceback(None)  # Its frames hold the image.
        if shares and method.sees_whole_image:
            break
    if not shares:
        return None, failures

    kinds = {source: _kind(share[0]) for source, share in shares.items()}
    [(usual, _)] = collections.Counter(kinds.values()).most_common(1)
    for source, kind in kinds.items():
        if kind != usual:
            failures[source] = ValueError(f"a shared model can't mix this {kind} with a {usual}")
            del shares[source]
    pieces = [piece for share in shares.values() for piece in share]
    return segment(pooled(pieces, method), **options), failures


def _kind(data: Data) -> str:
    """Images must agree in this for their values to be comparable."""
    depth, _, _, channels = data.values.shape
    dtype = "float" if data.values.dtype.kind == "f" else data.values.dtype.name
    return f"{channels}-channel {dtype} {'picture' if depth == 1 else 'volume'}"
