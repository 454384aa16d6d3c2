"""Fitting one model to many images, so that a label means the same in each."""

import collections
from typing import Any

from fuzzymoo.clustering.data import Data
from fuzzymoo.common.progress import report
from fuzzymoo.imaging.batch.job import Source
from fuzzymoo.imaging.mosaic import MOSAIC_PIXELS, mosaic, patches
from fuzzymoo.imaging.pixels import image_data
from fuzzymoo.imaging.segmentation import Segmentation, segment

# More than a fit needs, so that `segment` can look among the patches for rare classes.
_POOLED_PIXELS = 4 * MOSAIC_PIXELS


def fit_pooled(
    sources: list[Source], options: dict[str, Any]
) -> tuple[Segmentation | None, dict[Source, Exception]]:
    """The segmentation of patches from all the images, and why any image could not take part.

    The images are read one at a time, and only their patches are kept.
    """
    samples: dict[Source, list[Data]] = {}
    kinds: dict[Source, str] = {}
    failures: dict[Source, Exception] = {}
    for done, source in enumerate(sources):
        report("Sampling the images", done / len(sources))
        try:
            data, _ = image_data(source.read(), spacing=options.get("spacing"))
            samples[source] = patches(data, -(-_POOLED_PIXELS // len(sources)))
            kinds[source] = _kind(data)
        except (ValueError, OSError, MemoryError) as error:
            failures[source] = error.with_traceback(None)  # Its frames hold the image.
    if not samples:
        return None, failures

    [(usual, _)] = collections.Counter(kinds.values()).most_common(1)
    for source, kind in kinds.items():
        if kind != usual:
            failures[source] = ValueError(f"a shared model can't mix this {kind} with a {usual}")
            del samples[source]
    pooled = mosaic([piece for pieces in samples.values() for piece in pieces])
    options = options | {"spacing": pooled.spacing}
    return segment(pooled.values, mask=pooled.weights, channel_axis=-1, **options), failures


def _kind(data: Data) -> str:
    """Images must agree in this for their values to be comparable."""
    depth, _, _, channels = data.values.shape
    dtype = "float" if data.values.dtype.kind == "f" else data.values.dtype.name
    return f"{channels}-channel {dtype} {'picture' if depth == 1 else 'volume'}"
