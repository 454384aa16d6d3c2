"""The border that a scanner's lid or a desk leaves around a page.

A dark one is neither paper nor ink, so the ground and the ink are measured without it.
"""

import numpy as np

from fuzzymoo.filters.formation.field import Region, Thumbnail
from fuzzymoo.filters.formation.ground import GroundFit, fit_ground
from fuzzymoo.filters.robust import median, quantile
from fuzzymoo.filters.spacing import window_of_width
from fuzzymoo.filters.windows import window_mean, window_minimum

# All tuned on the pages, with borders added.
_DARK = 0.4  # Of the paper's brightness.
_WHITE = 1.15  # Likewise, for a scanner's white lid.
_PLAIN = 0.04  # How much that varies, as a share of its own brightness.
_LEAST_SIDE = 0.85  # The share of one of the image's sides that a border runs along.
_LEAST_PAGE = 0.03  # Of the image.
_SQUARE = 0.82  # Of the least rectangle around it. A disc fills 0.79.
_TURN = 3  # Degrees between the rectangles that are tried.
_MOST_INK = 0.25  # The share of dark cells in the page's clearest part.
_WIDEST_INK = 0.05  # Of the page's side.
_LEAST_MARK = 12  # Cells.
_LEAST_IN_STROKES = 0.1  # Of the ink.
_INK_REACH = 3  # In strokes: no blot is as wide.
_RIM = 2  # Cells, over which the page's edge is blurred.
_SHARP = 0.4  # The border is darker than this share of the paper beside it. A shadow fades.
_BLURRED_EDGE = 7  # Pixels.

_MARGIN = (0, 0), (1, 1), (1, 1)
_SIDES = np.s_[0, :], np.s_[-1, :], np.s_[:, 0], np.s_[:, -1]


def fit_page(thumbnail: Thumbnail, polarity: int) -> tuple[Thumbnail, GroundFit] | None:
    """What lies within a border and its ground, or None unless that is writing on paper.

    `polarity` is that of a ready model's ground, or 0 if it is still to be found.
    """
    if polarity > 0:
        return None
    page = within_border(thumbnail)
    if page is None:
        ground = _ground_with_lid(thumbnail, polarity)
        return None if ground is None else (thumbnail, ground)
    box = bounding_box(page.inside)
    ground = _ground_of_writing(page.crop(box), polarity)
    if ground is None:
        return None
    sizes = zip(box, page.inside.shape, strict=True)
    margins = [(part.start, size - part.stop) for part, size in sizes]
    return page, ground._replace(surface=np.pad(ground.surface, margins, "edge"))


def _ground_of_writing(page: Thumbnail, polarity: int) -> GroundFit | None:
    ground = fit_ground(page, polarity < 0, polarity)
    if ground is None or ground.polarity > 0:
        return None
    side = np.sqrt(np.count_nonzero(page.inside)) * page.strides[2]
    is_writing = ground.width < _WIDEST_INK * side and _has_strokes(page, ground)
    return ground._replace(is_writing=True) if is_writing else None


def _has_strokes(page: Thumbnail, ground: GroundFit) -> bool:
    """Whether the ink is more than a plain shape's soft edge, or clumps of pepper on it."""
    from scipy import ndimage

    [ink] = page.inside & (ground.surface - page.brightness > ground.contrast / 2)
    inner = ndimage.binary_erosion(page.inside[0], iterations=2 * _RIM)
    marks, _ = ndimage.label(ink & inner, np.ones((3, 3)))
    sizes = np.bincount(marks.ravel())[1:]
    return bool(sizes[sizes >= _LEAST_MARK].sum() > _LEAST_IN_STROKES * np.count_nonzero(ink))


def _ground_with_lid(thumbnail: Thumbnail, polarity: int) -> GroundFit | None:
    """The ground of a page on a white lid, or None unless a side is plain and much brighter.

    The lid is simply more ground. But its edge would make the page pass for a scene.
    """
    if len(thumbnail.inside) > 1 or thumbnail.mask is not None:
        return None
    [brightness] = thumbnail.brightness
    middle = tuple(slice(size // 4, size - size // 4) for size in brightness.shape)
    paper = median(brightness[middle])
    white = max(median(brightness[side]) for side in _SIDES)
    is_lid = brightness > (paper + white) / 2
    if not 0 < _WHITE * paper < white:
        return None
    if np.mean(abs(brightness[is_lid] / white - 1) < _PLAIN) < _LEAST_SIDE:
        return None
    inside = window_minimum(~is_lid[None, ..., None], 2 * _RIM + 1)[..., 0] > 0
    if inside.mean() < _LEAST_PAGE:
        return None
    ground = _ground_of_writing(thumbnail._replace(inside=inside), polarity)
    if ground is None or not _is_sheet(inside[0]):
        return None
    # The page may be only a sharp shadow on white paper, so any writing beside it must stay.
    window = window_of_width(_INK_REACH * ground.width / thumbnail.strides[2], thumbnail.steps)
    closed = window_minimum(-window_minimum(-thumbnail.brightness[..., None], window), window)
    return ground._replace(surface=np.where(inside, ground.surface, closed[..., 0]))


def bounding_box(inside: np.ndarray) -> Region:
    """The least region that holds every cell that is `inside`."""
    return tuple(slice(places.min(), places.max() + 1) for places in np.nonzero(inside))


def within_border(thumbnail: Thumbnail) -> Thumbnail | None:
    """The thumbnail with only the page inside, or None if no border runs along a side."""
    if len(thumbnail.inside) > 1:
        return None
    [brightness] = thumbnail.brightness
    [inside] = thumbnail.inside
    paper = quantile(brightness[inside], 1 - _LEAST_PAGE / 2)
    is_dark = inside & (brightness < _DARK * paper)
    sides = [side for side in _SIDES if is_dark[side].mean() > _LEAST_SIDE]
    if not sides:
        return None
    # Most images that are dark along a side are of cells, and need not wait for SciPy's import.
    window = window_of_width(np.sqrt(_LEAST_PAGE * inside.size / 2), thumbnail.steps)
    if window_mean(is_dark[None, ..., None], window).min() > _MOST_INK:
        return None

    from scipy import ndimage

    patches, _ = ndimage.label(is_dark)
    border = is_dark & np.isin(patches, np.concatenate([patches[side] for side in sides]))
    with_rim = ndimage.maximum_filter(border, 2 * _RIM + 1)
    page = inside & ~with_rim
    if not _is_sheet(page):
        return None
    beside = page & ndimage.maximum_filter(with_rim, 3)
    within = border & ndimage.maximum_filter(page, 4 * _RIM + 3)
    if not beside.any() or np.median(brightness[within]) > _SHARP * np.median(brightness[beside]):
        return None
    return thumbnail._replace(inside=page[None])


def _is_sheet(page: np.ndarray) -> bool:
    """Whether the largest piece is large and four-sided, unlike cells, an organ or a dish."""
    from scipy import ndimage

    if page.mean() < _LEAST_PAGE:
        return False
    pieces, _ = ndimage.label(page)
    sheet = pieces == np.bincount(pieces[page]).argmax()
    y, x = np.nonzero(sheet & ~ndimage.binary_erosion(sheet))
    angles = np.radians(np.arange(0, 180, _TURN))
    widths = np.ptp(np.outer(np.cos(angles), x) + np.outer(np.sin(angles), y), axis=1) + 1
    box = widths.reshape(2, -1).prod(axis=0).min()  # Widths at right angles, at the best turn.
    return bool(sheet.sum() > max(_LEAST_PAGE * page.size, _SQUARE * box))


def page_pixels(darkness: np.ndarray, inside: np.ndarray, share: float) -> np.ndarray:
    """The pixels that are clear of a border, which covers about `share` of those `inside`.

    The (z, y, x) image may be a mosaic, so a dark patch is left out if it meets any edge.
    """
    from scipy import ndimage

    paper, border = np.quantile(darkness[inside], [(1 - share) / 2, 1 - share / 4])
    is_dark = np.pad(~inside | (darkness > (paper + border) / 2), _MARGIN, constant_values=True)
    patches, _ = ndimage.label(is_dark)
    is_outer = patches[:, 1:-1, 1:-1] == patches[0, 0, 0]
    page = inside & ~ndimage.maximum_filter(is_outer, (1, _BLURRED_EDGE, _BLURRED_EDGE))
    return page if page.any() else inside


def extended(gains: np.ndarray, page: np.ndarray) -> np.ndarray:
    """The gains, with those of the page's edge carried on across the border."""
    from scipy import ndimage

    nearest = ndimage.distance_transform_edt(~page, return_distances=False, return_indices=True)
    return gains[tuple(nearest)]
