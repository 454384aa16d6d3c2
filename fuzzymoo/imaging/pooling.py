"""What one model of many images, or of many frames, is fitted on."""

from collections.abc import Sequence

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.imaging.mosaic import MOSAIC_PIXELS, mosaic, patches

# More than a fit needs, so that it can look among the patches for rare classes.
_POOLED_PIXELS = 4 * MOSAIC_PIXELS


def share_of_pool(data: Data, n_images: int, method: Method) -> list[Data]:
    """The pieces of one of `n_images` that are kept for the fit."""
    return [data] if method.sees_whole_image else patches(data, -(-_POOLED_PIXELS // n_images))


def pooled(shares: Sequence[list[Data]], method: Method) -> Data:
    """The image to fit. A method that sees an image whole would find a mosaic's seams in it."""
    if method.sees_whole_image:
        return shares[0][0]
    return mosaic([piece for share in shares for piece in share])
