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
from fuzzymoo.filters.formation.drift import drift_left
from fuzzymoo.filters.formation.field import Thumbnail
from fuzzymoo.filters.formation.ground import GroundFit
from fuzzymoo.filters.robust import MAD_TO_DEVIATION, median, root_mean_square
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

# A freer field.
_ANY_SIGN = 0.05  # If the stiff one takes less, it isn't tried.
_EVERY_LEVEL = 0.36  # What it must take from the dark levels and from the bright,
_PER_ROUGHNESS = 0.017  # and this much more, times the square of the roughness that it leaves.
_FAINT_NOISE = 0.04  # Of the mean brightness. In more, it may be judged by the drift instead,
_HEAVY_NOISE = 0.1  # and in more than this it must be.
_MEDIAN = 7  # Cells a side.
_MOST_DRIFT_LEFT = 0.32
_STEEP = 0.004  # Of the mean brightness, for each pixel. A gentler field is never a staircase.

# A ground's field.
_SMOOTH_ENOUGH = 1.3  # With more roughness, a polynomial has left some of the field.
_UNEVEN_GROUND = 0.02  # The ground's deviation, as a share of the objects' contrast.
_DEAD_LEVEL = 0.3  # The ground's drift, over its clutter.
_THICK = 12  # Pixels. Beside thinner objects, a wide patch is a shadow.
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
    if may_gain and (truer := _truer_field(thumbnail, noise)):
        bias = truer
    elif not (insist or _is_evident(bias, fills_picture)):
        return None
    elif ground is not None and bias.roughness > _SMOOTH_ENOUGH:
        return ground_lighting(thumbnail, ground)
    if fills_picture and not insist and _is_staircase(thumbnail, bias.gains):
        return None
    return Lighting("polynomial", bias.gains, thumbnail.black)


def _truer_field(thumbnail: Thumbnail, cell_noise: float) -> BiasFit | None:
    """A freer field can follow a photograph's subject, so it must leave every level plain."""
    noise = MAD_TO_DEVIATION * median(abs(_inside(thumbnail.rises, thumbnail)))
    noise = min(noise, 2 * cell_noise)  # Impulses raise the first, and close edges the second.
    if noise < _HEAVY_NOISE and (cells := sample_cells(thumbnail, SUPPLE)):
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
    """Whether a steep field is the whole picture, and is made of steps.

    Light would change from each pixel to the next.
    """
    brightness = thumbnail.brightness[thumbnail.inside]
    if np.std(brightness / gains[thumbnail.inside]) > brightness.std() / 2:
        return False
    slopes = np.array([np.gradient(np.log(gains), axis=k) / thumbnail.strides[k] for k in (1, 2)])
    expected = _inside(slopes * thumbnail.brightness, thumbnail)
    if root_mean_square(expected) < _STEEP:
        return False
    rises = _inside(thumbnail.rises, thumbnail)
    scale = max(median(abs(rises)) / 2, _STEEP)

    def misfit(share: float) -> float:
        return float(np.log1p(np.square((rises - share * expected) / scale)).sum())

    return misfit(1 / 3) < misfit(1)


def _inside(planes: np.ndarray, thumbnail: Thumbnail) -> np.ndarray:
    return planes[np.broadcast_to(thumbnail.inside, planes.shape)]


def _is_terraced(thumbnail: Thumbnail, ground: GroundFit) -> bool:
    """Whether most of the ground is dead level, so that the rest of it is rather a wide object."""
    surface = ground.surface[thumbnail.inside]
    drift = median(abs(surface - median(surface))) / ground.contrast
    return bool(ground.width > _THICK and drift <= _DEAD_LEVEL * ground.clutter)


def _is_evident(bias: BiasFit, fills_picture: bool) -> bool:
    if len(bias.gains) > 1:
        return bias.sharpening > _VOLUME
    if not fills_picture:
        return bias.sharpening > _SPECIMEN
    sharpening = min(bias.sharpening, bias.fine_sharpening)
    if bias.roughness > _MOST_ROUGHNESS:
        return sharpening > _ANY_IMAGE
    return sharpening > (_SHARED if bias.agreement > _AGREEMENT else _PLAIN)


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
