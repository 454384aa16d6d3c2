"""The demo's picture of `regions`, `texture` and `defects`, each on an image that suits it."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from scipy import ndimage
from skimage import data
from skimage.segmentation import find_boundaries

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.wording import counted
from fuzzymoo.imaging.segmentation import segment
from fuzzymoo.plotting.figures import add_panel, drawing
from fuzzymoo.plotting.palette import label_colours

_SIDE = 400  # Pixels.
# Inches.
_PANEL = 3.3
_GAP = 0.12
_TITLE = 0.32


class Exhibit(NamedTuple):
    """One method's result."""

    method: str
    image: np.ndarray
    labels: np.ndarray
    caption: str


def showcase(seed: int = 0) -> list[Exhibit]:
    """Run each method on its image.

    Parameters
    ----------
    seed : int, default 0

    Returns
    -------
    list of Exhibit
    """
    images = {
        "regions": data.coffee()[:, 90 : 90 + _SIDE],
        "texture": _mosaic(),
        "defects": _flawed_cloth(np.random.default_rng(seed)),
    }
    exhibits = []
    for method, image in images.items():
        result = segment(image, method=method, random_state=seed)
        count = cast(int, result.findings.get("n_defects", result.n_clusters))
        caption = counted(count, method.removesuffix("s"))
        exhibits.append(Exhibit(method, image, result.labels, caption))
    return exhibits


def _mosaic() -> np.ndarray:
    """A disc of brick, between gravel and grass."""
    y, x = np.indices((_SIDE, _SIDE)) / _SIDE
    places = np.where(np.hypot(y - 0.5, x - 0.5) < 0.27, 2, x + 0.06 * np.sin(12 * y) > 0.5)
    grass = data.grass()[:_SIDE, :_SIDE]
    gravel = ndimage.zoom(data.gravel(), 2, order=1)[:_SIDE, :_SIDE]
    return np.choose(places, [gravel, grass, data.brick()[:_SIDE, :_SIDE]])


def _flawed_cloth(rng: np.random.Generator) -> np.ndarray:
    """A twill under uneven light, with a faint knot and a stray thread."""
    y, x = np.indices((_SIDE, _SIDE))
    twill = rng.normal(135 + 30 * np.sin(0.9 * x + 0.6 * y), 10) * (1.15 - 0.3 * x / _SIDE)
    twill[np.hypot(y - 110, x - 290) < 6] *= 0.78
    twill[(np.abs(x - 120 - 25 * np.sin(y / 60)) < 2) & (np.abs(y - 230) < 120)] *= 1.17
    return twill.clip(0, 255).astype(np.uint8)


def draw_showcase(exhibits: Sequence[Exhibit], path: StrPath) -> None:
    """Save a picture with each image above its clusters.

    Parameters
    ----------
    exhibits : sequence of Exhibit
    path : str or path
    """
    size = _GAP + len(exhibits) * (_PANEL + _GAP), _GAP + 2 * (_PANEL + _TITLE)
    with drawing(path, size) as figure:
        for column, (method, image, labels, caption) in enumerate(exhibits):
            left = _GAP + column * (_PANEL + _GAP)
            colours = np.atleast_3d(image) * np.ones(3, np.uint8)
            tinted = 0.4 * colours + 0.6 * label_colours(labels, labels.max() + 1)
            tinted[find_boundaries(labels, mode="outer")] = 255
            rows = (_GAP + _PANEL + _TITLE, colours, f'method="{method}"'), (_GAP, tinted, caption)
            for bottom, picture, title in rows:
                axes = add_panel(figure, left, bottom, _PANEL, _PANEL)
                axes.imshow(picture.astype(np.uint8))
                axes.set_title(title, loc="left")
                axes.set_axis_off()
