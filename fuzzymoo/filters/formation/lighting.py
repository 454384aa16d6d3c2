"""Which field, if any, an image gives evidence for."""

from typing import NamedTuple

import numpy as np

from fuzzymoo.filters.formation.bias_field import (
    LONG_SIGHTED,
    STIFF,
    SUPPLE,
    BiasFit,
    fit_bias_field,
    sample_cells,
)
from fuzzymoo.filters.formation.drift import best_levels, drift_left, pairs_apart
from fuzzymoo.filters.formation.field import Thumbnail
from fuzzymoo.filters.formation.ground import GroundFit
from fuzzymoo.filters.robust import MAD_TO_DEVIATION, median, quantile, root_mean_square, thinned
from fuzzymoo.filters.windows import mirrored_median

# All tuned on the phantoms, brains and pages, against photographs.

# How far a stiff field must lower the entropy, in nats. It takes about 0.06 from an unbiased brain,
# and up to 1 from a photograph, whose shading is part of its subject.
_VOLUME = 0.085
_SPECIMEN = 0.12
_SHARED = 0.33  # If it sharpens both dark and bright levels, each by `_AGREEMENT`.
_AGREEMENT = 0.16
_PLAIN = 0.57  # If it leaves the levels nearly plain, as both of these need.
_MOST_ROUGHNESS = 3.0
_ANY_IMAGE = 1.05
_NOISY = 0.05  # In log units. Noisier cells are blurred.
_BLUR = 3
_LIT = 0.2  # Of the brightest cells.

# A freer field.
_ANY_SIGN = 0.05  # If the stiff one takes less, it isn't tried.
_EVERY_LEVEL = 0.36  # What it must take from the dark levels and from the bright,
_PER_ROUGHNESS = 0.017  # and this much more, times the square of the roughness that it leaves.
_FAINT_NOISE = 0.04  # Of the mean brightness. In more, it may be judged by the drift instead,
_HEAVY_NOISE = 0.1  # and in more than this it usually must be.
_MEDIAN = 7  # Cells a side.
_MOST_DRIFT_LEFT = 0.32

# A staircase of levels.
_MOST_LEFT = 0.6  # The deviation that the field leaves, over the picture's.
_STEPS = range(3, 11)  # More are lost in noise.
_SHARP_DROP = 0.83  # Ramps have 0.87 or more.
_STEEP = 0.004  # Of the mean brightness, for each pixel. Gentler light is lost in rounding.

# A ground's field.
_SMOOTH_ENOUGH = 1.3  # With more roughness, a polynomial has left some of the field.
_UNEVEN_GROUND = 0.02  # The ground's deviation, as a share of the objects' contrast.
_DEAD_LEVEL = 0.3  # The ground's drift, over its clutter.
_THICK = 12  # Pixels. Beside thinner writing, a wide patch is a shadow.
_LEAST_COUPLING = 0.15
_LEAST_GROUND = 0.5  # Of bright objects' contrast. A darker ground says little of the gain.


class Lighting(NamedTuple):
    kind: str
    """Either "ground" or "polynomial"."""
    gains: np.ndarray
    """At a thumbnail's cells."""
    black: np.ndarray
    """Each channel's value that the gains leave unchanged."""


def find_lighting(thumbnail: Thumbnail, ground: GroundFit | None, insist: bool) -> Lighting | None:
    """The ground's own field if there is a ground, or else a polynomial. None without evidence."""
    if ground is not None and not insist and _is_terraced(thumbnail, ground):
        ground = None
    if ground is not None and not ground.is_plain:
        is_uneven = ground.surface[thumbnail.inside].std() > _UNEVEN_GROUND * ground.contrast
        return ground_lighting(thumbnail, ground) if insist or is_uneven else None
    cells = sample_cells(thumbnail, STIFF)
    if cells is None:
        return None
    noise = cells.noise
    fills_picture = cells.fills_picture
    if fills_picture and noise > _NOISY:  # Such noise hides how sharp the levels become.
        cells = sample_cells(thumbnail, STIFF, _BLUR) or cells
    bias = fit_bias_field(cells)
    may_gain = fills_picture and bias.sharpening > _ANY_SIGN
    if may_gain and (truer := _truer_field(thumbnail, noise, bias)):
        bias = truer
    elif not (insist or _is_evident(bias, thumbnail, fills_picture)):
        return None
    elif ground is not None and bias.roughness > _SMOOTH_ENOUGH:
        return ground_lighting(thumbnail, ground)
    if fills_picture and not insist and _is_staircase(thumbnail, bias.gains):
        return None
    return Lighting("polynomial", bias.gains, thumbnail.black)


def _truer_field(thumbnail: Thumbnail, cell_noise: float, stiff: BiasFit) -> BiasFit | None:
    """A freer field can follow a photograph's subject, so it must leave every level plain."""
    noise = MAD_TO_DEVIATION * median(abs(_inside(thumbnail.rises, thumbnail)))
    noise = min(noise, 2 * cell_noise)  # Impulses raise the first, and close edges the second.
    is_promising = noise < _HEAVY_NOISE or stiff.agreement > _AGREEMENT
    if is_promising and (cells := sample_cells(thumbnail, SUPPLE)):
        supple = fit_bias_field(cells)
        needed = _EVERY_LEVEL + _PER_ROUGHNESS * supple.roughness**2
        if min(supple.fine_sharpening, supple.agreement) > needed:
            return supple
    if noise < _FAINT_NOISE or min(thumbnail.inside.shape[1:]) < 8 * _MEDIAN:
        return None
    smooth = mirrored_median(thumbnail.brightness, (1, _MEDIAN, _MEDIAN), thumbnail.mask)
    cells = sample_cells(thumbnail._replace(brightness=smooth), LONG_SIGHTED)
    if cells is None or (bias := fit_bias_field(cells)).sharpening < _ANY_SIGN:
        return None
    return bias if drift_left(smooth, bias.gains, thumbnail.inside) < _MOST_DRIFT_LEFT else None


def _is_staircase(thumbnail: Thumbnail, gains: np.ndarray) -> bool:
    """Whether a field is most of the picture, and is made of steps."""
    brightness = thumbnail.brightness[thumbnail.inside]
    if np.std(brightness / gains[thumbnail.inside]) > _MOST_LEFT * brightness.std():
        return False
    return _has_level_treads(thumbnail, gains) or _has_few_levels(thumbnail)


def _has_few_levels(thumbnail: Thumbnail) -> bool:
    """Whether the k-means error drops sharply at some count. On a ramp it falls as 1 / k^2."""
    smooth = mirrored_median(thumbnail.brightness, (1, _MEDIAN, _MEDIAN), thumbnail.mask)
    values = thinned(smooth[thumbnail.inside], 5000)
    errors = np.array(
        [np.square(values - best_levels(values, k)[:, None]).min(axis=0).sum() for k in _STEPS]
    )
    scaled = errors * np.square(_STEPS)
    return bool((scaled[1:] < _SHARP_DROP * scaled[:-1]).any())


def _has_level_treads(thumbnail: Thumbnail, gains: np.ndarray) -> bool:
    """Whether most neighbours are equal, though steep light changes from pixel to pixel."""
    slopes = np.array([np.gradient(np.log(gains), axis=k) / thumbnail.strides[k] for k in (1, 2)])
    expected = _inside(slopes * thumbnail.brightness, thumbnail)
    if root_mean_square(expected) < _STEEP:
        return False
    rises = _inside(thumbnail.rises, thumbnail)
    scale = max(median(abs(rises)) / 2, _STEEP)
    return _misfit(rises - expected / 3, scale) < _misfit(rises - expected, scale)


def _inside(planes: np.ndarray, thumbnail: Thumbnail) -> np.ndarray:
    return planes[np.broadcast_to(thumbnail.inside, planes.shape)]


def _is_terraced(thumbnail: Thumbnail, ground: GroundFit) -> bool:
    """Whether most of the ground is dead level, so that the rest of it is rather a wide object."""
    surface = ground.surface[thumbnail.inside]
    drift = median(abs(surface - median(surface))) / ground.contrast
    may_be_shadow = ground.is_writing and ground.width <= _THICK
    return bool(not may_be_shadow and drift <= _DEAD_LEVEL * ground.clutter)


def _is_evident(bias: BiasFit, thumbnail: Thumbnail, fills_picture: bool) -> bool:
    if len(bias.gains) > 1:
        return bias.sharpening > _VOLUME
    if not fills_picture:
        if _SPECIMEN < bias.sharpening <= _PLAIN:  # It may only bring two plain shapes together.
            return _slopes_within_regions(thumbnail, bias.gains)
        return bias.sharpening > _PLAIN
    sharpening = min(bias.sharpening, bias.fine_sharpening)
    if bias.roughness > _MOST_ROUGHNESS:
        return sharpening > _ANY_IMAGE
    return sharpening > (_SHARED if bias.agreement > _AGREEMENT else _PLAIN)


def _slopes_within_regions(thumbnail: Thumbnail, gains: np.ndarray) -> bool:
    """Whether the field shows within the lit regions, and not only from one to the next."""
    smooth = mirrored_median(thumbnail.brightness, (1, 3, 3), thumbnail.mask)
    lit = thumbnail.inside & (smooth > _LIT * quantile(smooth[thumbnail.inside], 0.98))
    rises = []
    expected = []
    for first, second in pairs_apart(_MEDIAN):
        paired = lit[first] & lit[second]
        means = (smooth[first] + smooth[second]) / 2
        rises.append((smooth[first] - smooth[second])[paired])
        expected.append((means * np.log(gains[first] / gains[second]))[paired])
    found = np.concatenate(rises)
    if not len(found):
        return False
    scale = max(median(abs(found)), _STEEP)
    return _misfit(found - np.concatenate(expected), scale) < _misfit(found, scale)


def _misfit(residuals: np.ndarray, scale: float) -> float:
    """Cauchy's, in which the rises across edges count for little."""
    return float(np.log1p(np.square(residuals / scale)).sum())


def ground_lighting(thumbnail: Thumbnail, ground: GroundFit) -> Lighting:
    """The field that makes the ground even.

    A ground may be a glow that adds to the objects, and not light that multiplies them. Black is
    then put far below it, so that dividing by the field mostly subtracts.
    """
    known = ground.surface[thumbnail.inside]
    level = median(known)
    coupling = float(np.clip(ground.coupling, _LEAST_COUPLING, 1))
    pedestal = max(_LEAST_GROUND * ground.contrast, level / coupling) - level
    gains = (ground.surface.clip(known.min(), known.max()) + pedestal) / (level + pedestal)
    return Lighting("ground", gains.clip(0.05), thumbnail.black - pedestal * thumbnail.unit)
