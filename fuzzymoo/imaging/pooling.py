"""What one model of many images, or of many frames, is fitted on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.imaging.mosaic import MOSAIC_PIXELS, mosaic, patches
from fuzzymoo.imaging.pixels import has_pixels, require_pixels

# More than a fit needs, so that it can look among the patches for rare classes.
_POOLED_PIXELS = 4 * MOSAIC_PIXELS
# Neighbouring frames are alike. With this many, each still gives some twenty patches.
_MOST_FRAMES = 32


def share_of_pool(
    frames: Sequence[Data], n_images: int, method: Method, n_clusters: int | str
) -> list[Data]:
    """The pieces that one of `n_images`, with all its frames, gives to the fit.

    Each piece carries its frame's field, which could not be found in a mosaic.
    """
    frames = list(filter(has_pixels, frames)) or [require_pixels(frames[0])]
    if method.sees_whole_image:
        return frames[:1]
    frames = frames[:: -(-len(frames) // _MOST_FRAMES)]
    n_pixels = -(-_POOLED_PIXELS // (n_images * len(frames)))
    surveyed = (method.survey(frame, n_clusters)[1] for frame in frames)
    return [piece for frame in surveyed for piece in patches(frame, n_pixels)]


def pooled(pieces: Sequence[Data], method: Method) -> Data:
    """The image to fit. A method that sees an image whole would find a mosaic's seams in it."""
    if method.sees_whole_image:
        return pieces[0]
    if all(piece.gain is None for piece in pieces):
        return mosaic(list(pieces))
    return mosaic([piece if piece.gain is not None else _evenly_lit(piece) for piece in pieces])


def _evenly_lit(piece: Data) -> Data:
    return replace(piece, gain=np.ones(piece.values.shape[:3], np.float32))
