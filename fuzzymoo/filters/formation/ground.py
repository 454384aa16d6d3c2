"""Objects on a ground: ink on paper, or cells on a dark slide.

The ground shows everywhere, so it traces the field far more finely than a polynomial can. The
objects all lie to one side of it, but each has a strength of its own.
"""

import math
from typing import NamedTuple

import numpy as np

from fuzzymoo.filters.formation.field import Thumbnail
from fuzzymoo.filters.robust import median, quantile, rank_of_mode, root_mean_square
from fuzzymoo.filters.spacing import window_of_width
from fuzzymoo.filters.windows import window_mean, window_minimum

WIDEST_STROKE = 6
"""In pixels. A thinner mark is mostly soft edge, which spills over and looks like noise."""

# All tuned on the pages and the nuclei, against photographs and phantoms.
_WIDE = 1 / 3  # Of the image's side: no object is as wide as this.
_WIDEST = 0.18  # Of that side, for the typical object.
_REACH = {1: 4.0, -1: 2.0}  # In object widths, by polarity. Stains are narrow, and cells clump.
_LEAST_SKEW = 0.8
_LEAST_BARE = 0.52  # The share of the cells that are clear of every object, and near the ground.
_MOST_STEPS = 0.13  # The ground's own edges, as a share of the objects' contrast.
_MOST_STEPS_BESIDE_OBJECTS = 0.24  # And of all the relief. A stained page may have more.
_WIDEST_WRITING = 0.022  # Of the image's side.
_WIDEST_IN_CROWD = 0.14
_CROWDED = 0.3
_MOST_STEPS_IN_CROWD = 0.08
_NARROW = 0.22
_UNLIKE = 2.7
_CLEAN = 0.1  # Small print needs only half as much bare ground, if that has less clutter.
_SOLID = 0.88  # A wide area with this share of the strong objects' contrast is itself an object.
_RESOLVED = 0.75  # The correlation of cells side by side, if objects are a few cells wide.
_NOISY = 0.12  # With more clutter, the thumbnail is blurred first.
_PLAIN = 1.5  # Objects that differ by less than this many deviations of the noise are one level.


class GroundFit(NamedTuple):
    polarity: int
    """1 if the objects are brighter than the ground, and -1 if darker."""
    surface: np.ndarray
    """The ground's brightness at each cell."""
    contrast: float
    """A typical object's distance from the ground, in brightness."""
    width: float
    """Of a typical object, in pixels."""
    clutter: float
    """How much the bare ground varies, as a share of the contrast."""
    coupling: float
    """How the objects' contrast follows the ground: 1 under uneven light, and 0 over a glow."""
    is_plain: bool
    """Whether the objects all have one level."""


def fit_ground(thumbnail: Thumbnail, insist: bool = False, polarity: int = 0) -> GroundFit | None:
    """The ground, or None if the image is not objects on one. `insist` skips that test."""
    lag = math.ceil(3 / thumbnail.strides[2])  # The nearest cells that share no pixel.
    ground = _fit(thumbnail, insist, polarity, lag)
    if ground is None or ground.clutter < _NOISY:
        return ground
    # Noise has cut the objects into pieces, so that they seem narrow and unequal.
    blurred = _Grid(thumbnail).mean(thumbnail.brightness, 2 * lag + 1)
    return _fit(thumbnail._replace(brightness=blurred), insist, polarity, 3 * lag)


def _fit(thumbnail: Thumbnail, insist: bool, polarity: int, lag: int) -> GroundFit | None:
    grid = _Grid(thumbnail)
    inside = thumbnail.inside
    side = math.sqrt(inside.shape[1] * inside.shape[2])
    skew = grid.skew(thumbnail.brightness, side / 8)
    crowded = _polarity_of_crowd(thumbnail)
    is_sparse = abs(skew) > _LEAST_SKEW / 2
    if not (insist or is_sparse or crowded):
        return None
    polarity = polarity or crowded or (1 if skew > 0 else -1)
    heights = polarity * thumbnail.brightness

    wide = grid.opening(heights, _WIDE * side)
    rough = _relief(heights, wide, polarity)
    objects = grid.objects(rough)
    width = _typical_run(objects)
    if not width:
        return None
    reach = _REACH[polarity] * width
    is_sparse = is_sparse and width < _WIDEST * side and grid.skew(heights, 2 * reach) > _LEAST_SKEW
    pixel_width = width * thumbnail.strides[2]
    may_be_crowd = (
        crowded == polarity and pixel_width > WIDEST_STROKE and width < _WIDEST_IN_CROWD * side
    )
    if not (insist or is_sparse or may_be_crowd):
        return None
    if may_be_crowd and objects.mean() > _CROWDED:
        reach = _REACH[1] * width

    base = grid.opening(heights, reach)
    is_solid = _relief(base, wide, polarity) > _SOLID * quantile(rough[objects], 0.9)
    base = np.where(grid.mean(is_solid, width) > 0, np.minimum(wide, base), base)
    objects = grid.objects(_relief(heights, base, polarity))
    bare = inside & (grid.mean(objects, 3) == 0)
    if not bare.any() or not objects.any():
        return None
    base = base + grid.mean_over(heights - base, bare, reach)  # An opening runs under the noise.

    relief = _relief(heights, base, polarity)
    contrast = object_level(relief[inside])
    if contrast <= 0:
        return None
    clutter = root_mean_square(relief[bare]) / contrast
    interior = inside & (grid.mean(objects, 5) == 1)
    is_plain = interior.sum() > 0.1 * objects.sum() and _is_plain(relief / contrast, interior, lag)

    # A scene also has bright or dark details, but what lies behind them has edges of its own.
    steps = root_mean_square(_relief(base, grid.mean(base, 2 * reach), polarity)[inside])
    most_steps = _MOST_STEPS * contrast
    if polarity > 0 or width > _WIDEST_WRITING * side:
        most_steps = min(most_steps, _MOST_STEPS_BESIDE_OBJECTS * root_mean_square(relief[inside]))
    offsets = abs(rough[inside] - _ground_level(rough[inside]))
    bare_share = min(np.mean(bare[inside]), np.mean(offsets < contrast / 4))
    is_small_print = pixel_width <= WIDEST_STROKE and clutter < _CLEAN
    least_bare = _LEAST_BARE / 2 if is_small_print else _LEAST_BARE
    is_sparse = is_sparse and steps <= most_steps and bare_share >= least_bare
    is_crowd = (
        may_be_crowd
        and steps < _MOST_STEPS_IN_CROWD * root_mean_square(relief[inside])
        and not is_plain
    )
    is_one_subject = (polarity > 0 or not is_sparse) and _thickest(objects) > _UNLIKE * width
    if not insist and (is_one_subject or not (is_sparse or is_crowd)):
        return None

    if polarity < 0:
        contrast *= float(np.median(-base[inside]))
        return GroundFit(-1, -base, contrast, pixel_width, clutter, 1.0, bool(is_plain))
    # Paper has stains with sharp edges. A dark ground has none but those of the opening's window.
    surface = grid.mean(base, reach / 2)
    coupling = _coupling(surface[objects], relief[objects])
    return GroundFit(1, surface, contrast, pixel_width, clutter, coupling, bool(is_plain))


def _polarity_of_crowd(thumbnail: Thumbnail) -> int:
    """The polarity if one end of the brightness is a narrow peak, or else 0."""
    ends = [
        quantile(thumbnail.brightness[thumbnail.inside], share)
        for share in (0.02, 0.15, 0.85, 0.98)
    ]
    dark_end = ends[1] - ends[0]
    bright_end = ends[3] - ends[2]
    if min(dark_end, bright_end) >= _NARROW * max(dark_end, bright_end):
        return 0
    return 1 if dark_end < bright_end else -1


def has_finer_objects(thumbnail: Thumbnail) -> bool:
    """Whether there seem to be objects on a ground, but too thin for this thumbnail to show."""
    grid = _Grid(thumbnail)
    width = max(thumbnail.inside.shape) / 8
    detail = (thumbnail.brightness - grid.mean(thumbnail.brightness, width)) * thumbnail.inside
    likeness = np.mean(detail[..., 1:] * detail[..., :-1]) / (np.mean(detail * detail) or 1)
    return likeness < _RESOLVED and abs(grid.skew(thumbnail.brightness, width)) > _LEAST_SKEW / 2


def object_level(relief: np.ndarray) -> float:
    """The mean of the objects above half of that mean: two-means, with the ground held at 0.

    The ground's noise is symmetric, so what lies as far below 0 shows how much of it to take off.
    """
    relief = np.sort(relief)
    noise = -relief[len(relief) // 50]
    # A glint must not set the level, but objects that are as rare must not be cut down to noise.
    relief = np.minimum(relief, max(relief[int(0.995 * len(relief))], 10 * noise) or np.inf)
    level = relief[-1] * 2 / 3
    for _ in range(15):
        above = relief[min(np.searchsorted(relief, level / 2), len(relief) - 1) :]
        mirrored = relief[: np.searchsorted(relief, -abs(level) / 2)]
        if len(mirrored) >= len(above) / 2:
            return float(max(level, above.mean()))
        level = (above.sum() + mirrored.sum()) / (len(above) - len(mirrored))
    return float(level)


class _Grid:
    """Filters over a thumbnail's cells, with windows that are equally wide along each axis."""

    def __init__(self, thumbnail: Thumbnail) -> None:
        self.inside = thumbnail.inside
        self.mask = None if self.inside.all() else self.inside
        self.steps = thumbnail.steps

    def mean(self, values: np.ndarray, width: float) -> np.ndarray:
        window = window_of_width(width, self.steps)
        return window_mean(values[..., None], window, self.mask)[..., 0]

    def mean_over(self, values: np.ndarray, chosen: np.ndarray, width: float) -> np.ndarray:
        """The local mean of the chosen cells. Where there are few, it tends to their median."""
        prior = 0.01
        sums = self.mean(values * chosen, width) + prior * median(values[chosen])
        return sums / (self.mean(chosen, width) + prior)

    def opening(self, values: np.ndarray, width: float) -> np.ndarray:
        """The values without any peak that is narrower than `width`."""
        window = window_of_width(width, self.steps)
        eroded = window_minimum(values[..., None], window, self.mask)
        opened = -window_minimum(-eroded, window, self.mask)[..., 0]
        return np.where(np.isfinite(opened), opened, values)

    def skew(self, values: np.ndarray, width: float) -> float:
        """Of the detail that is narrower than `width`. A scene has as much dark as bright."""
        detail = (values - self.mean(values, width))[self.inside]
        detail = detail.clip(quantile(detail, 0.001), quantile(detail, 0.999))
        return float(np.mean(detail * detail * detail)) / (root_mean_square(detail) ** 3 or 1)

    def objects(self, relief: np.ndarray) -> np.ndarray:
        relief = relief - _ground_level(relief[self.inside])
        return self.inside & (relief > object_level(relief[self.inside]) / 2)


def _relief(heights: np.ndarray, base: np.ndarray, polarity: int) -> np.ndarray:
    """How far each cell stands out. Ink takes away a share of the light that falls on it."""
    return heights - base if polarity > 0 else (heights - base) / np.maximum(-base, 0.05)


def _ground_level(relief: np.ndarray) -> float:
    return quantile(relief, min(rank_of_mode(relief), 0.3))


def _runs(objects: np.ndarray) -> np.ndarray:
    """The lengths of the runs through the objects along the last axis, in order."""
    changes = np.flatnonzero(np.diff(objects, prepend=False, append=False))
    return changes[1::2] - changes[::2]


def _typical_run(objects: np.ndarray) -> float:
    """The median length of the runs through the objects, along rows and columns; 0 if none."""
    lengths = np.concatenate([_runs(objects), _runs(objects.swapaxes(1, 2))])
    lengths = lengths[lengths > 1]  # Noise makes runs of one.
    return float(np.median(lengths)) if len(lengths) else 0.0


def _thickest(objects: np.ndarray) -> float:
    """The thickness that a tenth of the objects' area exceeds: the shorter of a cell's two runs."""
    rows, columns = np.zeros((2, *objects.shape), int)
    for lengths, lines in (rows, objects), (columns.swapaxes(1, 2), objects.swapaxes(1, 2)):
        runs = _runs(lines)
        lengths[lines] = np.repeat(runs, runs)
    return quantile(np.minimum(rows, columns)[objects], 0.9)


def _coupling(grounds: np.ndarray, contrasts: np.ndarray) -> float:
    """The slope of the objects' log contrast against their log ground; 1 if the ground is even."""
    usable = (grounds > 0) & (contrasts > 0)
    if not usable.any():
        return 1.0
    x = np.log(grounds[usable])
    x -= x.mean()
    prior = 0.1**2  # A ground that varies by less says little against 1.
    return float((np.mean(x * np.log(contrasts[usable])) + prior) / (np.mean(x * x) + prior))


def _is_plain(relief: np.ndarray, interior: np.ndarray, lag: int) -> bool:
    """Whether the objects' interiors differ no more than cells that are side by side."""
    pairs = interior[..., lag:] & interior[..., :-lag]
    if np.count_nonzero(pairs) < 20:
        return False
    noise = root_mean_square((relief[..., lag:] - relief[..., :-lag])[pairs]) / math.sqrt(2)
    return bool(relief[interior].std() < max(_PLAIN * noise, 0.03))
