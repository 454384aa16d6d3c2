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
_REACH = {1: 4.0, -1: 2.0}  # In object widths, by polarity. Stains are narrow, and cells clump.
_SOLID = 0.88  # A wide area with this share of the strong objects' contrast is itself an object.
_NOISY = 0.12  # With more clutter, the thumbnail is blurred first.
_PLAIN = 1.5  # Objects that differ by less than this many deviations of the noise are one level.
_RESOLVED = 0.75  # The correlation of cells side by side, if objects are a few cells wide.
_UNLIKE = 2.7  # In object widths. A subject has parts as thick as this, beside its fine detail.

# Sparse objects skew the detail, and leave most of the ground bare.
_LEAST_SKEW = 0.8
_WIDEST = 0.18  # Of the image's side, for the typical object.
_WIDEST_WRITING = 0.022
_LEAST_BARE = 0.52  # The share of the cells that are clear of every object, and near the ground.
_CLEAN = 0.1  # Small print needs only half as much bare ground, if that has less clutter.
_MOST_STEPS = 0.13  # The ground's own edges, as a share of the objects' contrast.
_MOST_STEPS_BESIDE_OBJECTS = 0.24  # And of all the relief. A stained page may have more.

# A crowd does neither, so its ground must be much more level.
_NARROW = 0.22  # The ground's end of the brightness, over the objects' end.
_CROWDED = 0.3  # The share of the image that the objects cover.
_WIDEST_IN_CROWD = 0.14
_MOST_STEPS_IN_CROWD = 0.08
_NESTED = 0.57  # Crowded cells reach 0.51, and nested levels start at 0.63.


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
    is_writing: bool
    """Whether they are dark, and thin beside the image."""


class _Outline(NamedTuple):
    """A first view of the objects, against a ground that is taken to be nearly flat."""

    polarity: int
    base: np.ndarray
    relief: np.ndarray
    objects: np.ndarray
    width: float
    """Of a typical object, in cells."""
    reach: float
    """A width that no clump of objects fills."""
    is_writing: bool
    may_be_sparse: bool
    may_be_crowd: bool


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
    outline = _outline(thumbnail, insist, polarity)
    if outline is None:
        return None
    polarity = outline.polarity
    heights = polarity * thumbnail.brightness
    base = grid.opening(heights, outline.reach)
    strong = quantile(outline.relief[outline.objects], 0.9)
    is_solid = _relief(base, outline.base, polarity) > _SOLID * strong
    base = np.where(grid.mean(is_solid, outline.width) > 0, np.minimum(outline.base, base), base)
    objects = grid.objects(_relief(heights, base, polarity))
    bare = grid.inside & (grid.mean(objects, 3) == 0)
    if not bare.any() or not objects.any():
        return None
    base += grid.mean_over(heights - base, bare, outline.reach)  # An opening runs under the noise.

    relief = _relief(heights, base, polarity)
    contrast = object_level(relief[grid.inside])
    if contrast <= 0:
        return None
    interior = grid.inside & (grid.mean(objects, 5) == 1)
    is_plain = interior.sum() > 0.1 * objects.sum() and _is_plain(relief / contrast, interior, lag)
    clutter = root_mean_square(relief[bare]) / contrast
    width = outline.width * thumbnail.strides[2]
    ground = GroundFit(
        polarity, polarity * base, contrast, width, clutter, 1.0, bool(is_plain), outline.is_writing
    )
    if not (insist or _is_evident(grid, outline, ground, objects, bare)):
        return None
    if polarity < 0:
        return ground._replace(contrast=contrast * median(ground.surface[grid.inside]))
    # Paper has stains with sharp edges. A dark ground has none but those of the opening's window.
    surface = grid.mean(base, outline.reach / 2)
    return ground._replace(surface=surface, coupling=_coupling(surface[objects], relief[objects]))


def _outline(thumbnail: Thumbnail, insist: bool, polarity: int) -> _Outline | None:
    """None as soon as the objects can be neither sparse nor a crowd."""
    grid = _Grid(thumbnail)
    skew = grid.skew(thumbnail.brightness, grid.side / 8)
    is_skewed = abs(skew) > _LEAST_SKEW / 2
    crowd_polarity = _polarity_of_crowd(thumbnail.brightness[grid.inside])
    if not (insist or is_skewed or crowd_polarity):
        return None
    polarity = polarity or crowd_polarity or (1 if skew > 0 else -1)
    heights = polarity * thumbnail.brightness
    base = grid.opening(heights, _WIDE * grid.side)
    relief = _relief(heights, base, polarity)
    objects = grid.objects(relief)
    width = _typical_run(objects)
    if not width:
        return None

    reach = _REACH[polarity] * width
    is_narrow = width < _WIDEST * grid.side
    may_be_sparse = is_skewed and is_narrow and grid.skew(heights, 2 * reach) > _LEAST_SKEW
    is_writing = polarity < 0 and width <= _WIDEST_WRITING * grid.side
    is_cell_sized = WIDEST_STROKE / thumbnail.strides[2] < width < _WIDEST_IN_CROWD * grid.side
    may_be_crowd = crowd_polarity == polarity and is_cell_sized and not is_writing
    if not (insist or may_be_sparse or may_be_crowd):
        return None
    if may_be_crowd and objects.mean() > _CROWDED:
        reach = _REACH[1] * width
    return _Outline(
        polarity, base, relief, objects, width, reach, is_writing, may_be_sparse, may_be_crowd
    )


def _polarity_of_crowd(brightness: np.ndarray) -> int:
    """The polarity if one end of the brightness is a narrow peak, or else 0."""
    dark_end = quantile(brightness, 0.15) - quantile(brightness, 0.02)
    bright_end = quantile(brightness, 0.98) - quantile(brightness, 0.85)
    if min(dark_end, bright_end) >= _NARROW * max(dark_end, bright_end):
        return 0
    return 1 if dark_end < bright_end else -1


def _is_evident(
    grid: "_Grid", outline: _Outline, ground: GroundFit, objects: np.ndarray, bare: np.ndarray
) -> bool:
    """A scene has bright or dark details too, but what lies behind them has edges of its own."""
    base = ground.polarity * ground.surface
    relief = _relief(ground.polarity * grid.brightness, base, ground.polarity)
    all_relief = root_mean_square(relief[grid.inside])
    edges = _relief(base, grid.mean(base, 2 * outline.reach), ground.polarity)
    steps = root_mean_square(edges[grid.inside])
    most_steps = _MOST_STEPS * ground.contrast
    if not ground.is_writing:
        most_steps = min(most_steps, _MOST_STEPS_BESIDE_OBJECTS * all_relief)

    rough = outline.relief[grid.inside]
    is_low = abs(rough - _ground_level(rough)) < ground.contrast / 4
    is_small_print = ground.width <= WIDEST_STROKE and ground.clutter < _CLEAN
    least_bare = _LEAST_BARE / 2 if is_small_print else _LEAST_BARE
    is_bare = min(bare[grid.inside].mean(), is_low.mean()) >= least_bare

    is_sparse = outline.may_be_sparse and is_bare and steps <= most_steps
    if is_sparse and ground.polarity < 0:
        return True  # A page may have blots and headings of any thickness.
    is_level = steps < _MOST_STEPS_IN_CROWD * all_relief
    is_crowd = outline.may_be_crowd and is_level and not ground.is_plain
    if is_crowd and not is_sparse:
        raised = grid.inside & (grid.mean(relief > ground.contrast / 4, 3) == 1)
        is_crowd = not _is_nested(relief[raised], grid.mean(objects, outline.width)[raised])
    return (is_sparse or is_crowd) and _thickest(objects) <= _UNLIKE * outline.width


def _is_nested(heights: np.ndarray, depths: np.ndarray) -> bool:
    """Whether height is correlated with depth inside the objects, as on a hill of nested levels.

    A cell rises straight from the ground, however strong it is.
    """
    if len(heights) < 2:
        return False
    return bool(np.cov(heights, depths, bias=True)[0, 1] > _NESTED * heights.std() * depths.std())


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
        self.brightness = thumbnail.brightness
        self.inside = thumbnail.inside
        self.side = math.sqrt(self.inside[0].size)
        self.mask = thumbnail.mask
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
