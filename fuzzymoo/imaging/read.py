"""Reading an image file."""

import numpy as np

from fuzzymoo.clustering.atomic import StrPath
from fuzzymoo.imaging.image import Image

__all__ = ["Image", "read_image"]


def read_image(path: StrPath) -> Image:
    import PIL.Image

    data = np.asarray(PIL.Image.open(path))
    return Image(data, -1 if data.ndim == 3 else None)
