"""Which field, if any, an image gives evidence for."""

from typing import NamedTuple

import numpy as np

from fuzzymoo.filters.formation.bias_field import STIFF, SUPPLE, BiasFit, fit_bias_field
from fuzzymoo.filters.formation.field import Thumbnail
from fuzzymoo.filters.formation.ground import GroundFit

# How far a field must lower the entropy, in nats. All are tuned. A polynomial takes about
# 0.06 from an unbiased brain, and up to 1 from a photograph, whose shading is part of its subject.
_VOLUME = 0.085
_SPECIMEN = 0.12
_SHARED = 0.33  # If it sharpens both dark and bright levels, each by `_AGREEMENT`.
_AGREEMENT = 0.16
_PLAIN = 0.57  # If it leaves the levels nearly plain, as both of these need.
_MOST_ROUGHNESS = 3.0
_ANY_IMAGE = 1.05
_ANY_SIGN = 0.05  # With less, a supple field isn't tried.
_EVERY_LEVEL = 0.36  # What a supple field must take from the dark levels and from the bright,
_PER_ROUGHNESS = 0.017  # and this much more, times the square of the roughness that it leaves.
_SMOOTH_ENOUGH = 1.3  # With more roughness, a polynomial has left some of the field.
_UNEVEN_GROUND = 0.02  # The ground's deviation, as a share of the objects' contrast.
_DEAD_LEVEL = 0.3  # The ground's drift, over its clutter.
_THICK = 12  # Pixels. Beside thinner objects, a wide patch is a shadow.
_NOISY = 0.05  # In log units. Noisier cells are blurred.
_BLUR = 3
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
    bias = fit_bias_field(thumbnail, STIFF)
    if bias and bias.noise > _NOISY and _fills_picture(bias):
        bias = fit_bias_field(thumbnail, STIFF, _BLUR)  # Such noise hides how sharp levels become.
    if bias is None:
        return None
    may_gain = _fills_picture(bias) and bias.sharpening > _ANY_SIGN
    if may_gain and (supple := _evident_supple_field(thumbnail)):
        return Lighting("polynomial", supple.gains, thumbnail.black)
    if not (insist or _is_evident(bias)):
        return None
    if ground is not None and bias.roughness > _SMOOTH_ENOUGH:
        return ground_lighting(thumbnail, ground)
    return Lighting("polynomial", bias.gains, thumbnail.black)


def _fills_picture(bias: BiasFit) -> bool:
    return len(bias.gains) == 1 and not bias.is_specimen


def _evident_supple_field(thumbnail: Thumbnail) -> BiasFit | None:
    """Such a field can follow a photograph's subject, so it must sharpen every level alike."""
    fits = [fit_bias_field(thumbnail, SUPPLE)]
    if fits[0] and fits[0].noise > _NOISY / 2:
        fits.append(fit_bias_field(thumbnail, SUPPLE, _BLUR))
    best = max(filter(None, fits), key=_surplus, default=None)
    return best if best and _surplus(best) > 0 else None


def _surplus(bias: BiasFit) -> float:
    """How much more a supple field sharpens the levels than it must."""
    needed = _EVERY_LEVEL + _PER_ROUGHNESS * bias.roughness**2
    return min(bias.fine_sharpening, bias.agreement) - needed


def _is_terraced(thumbnail: Thumbnail, ground: GroundFit) -> bool:
    """Whether most of the ground is dead level, so that the rest of it is rather a wide object."""
    surface = ground.surface[thumbnail.inside]
    drift = np.median(abs(surface - np.median(surface))) / ground.contrast
    return bool(ground.width > _THICK and drift <= _DEAD_LEVEL * ground.clutter)


def _is_evident(bias: BiasFit) -> bool:
    if len(bias.gains) > 1:
        return bias.sharpening > _VOLUME
    if bias.is_specimen:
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
    level = float(np.median(known))
    coupling = float(np.clip(ground.coupling, _LEAST_COUPLING, 1))
    pedestal = max(_LEAST_GROUND * ground.contrast, level / coupling) - level
    gains = (ground.surface.clip(known.min(), known.max()) + pedestal) / (level + pedestal)
    return Lighting("ground", gains.clip(0.05), thumbnail.black - pedestal * thumbnail.unit)
