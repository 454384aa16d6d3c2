"""Which field, if any, an image gives evidence for."""

from typing import NamedTuple

import numpy as np

from fuzzymoo.filters.formation.bias_field import BiasFit, fit_bias_field
from fuzzymoo.filters.formation.field import Thumbnail
from fuzzymoo.filters.formation.ground import GroundFit

# How far a cubic field must lower the entropy, in nats. All are tuned. A polynomial takes about
# 0.06 from an unbiased brain, and up to 1 from a photograph, whose shading is part of its subject.
_VOLUME = 0.085
_SPECIMEN = 0.12
_SHARED = 0.33  # If it sharpens both dark and bright levels, each by `_AGREEMENT`.
_AGREEMENT = 0.16
_PLAIN = 0.57  # If it leaves the levels nearly plain, as both of these need.
_MOST_ROUGHNESS = 3.0
_ANY_IMAGE = 1.05
_SMOOTH_ENOUGH = 1.3  # With more roughness, a cubic has left some of the field.
_UNEVEN_GROUND = 0.02  # The ground's deviation, as a share of the objects' contrast.
_DEAD_LEVEL = 0.3  # The ground's drift, over its clutter.
_THICK = 12  # Pixels. Beside thinner objects, a wide patch is a shadow.
_NOISY = 0.05  # In log units. Noisier cells are blurred.
_BLUR = 3
_LEAST_COUPLING = 0.15
_LEAST_GROUND = 0.5  # Of bright objects' contrast. A darker ground says little of the gain.


class Lighting(NamedTuple):
    kind: str
    """Either "ground" or "cubic"."""
    gains: np.ndarray
    """At a thumbnail's cells."""
    black: np.ndarray
    """Each channel's value that the gains leave unchanged."""


def find_lighting(thumbnail: Thumbnail, ground: GroundFit | None, insist: bool) -> Lighting | None:
    """The ground's own field if there is a ground, or else a cubic one. None without evidence."""
    if ground is not None and not insist and _is_terraced(thumbnail, ground):
        ground = None
    if ground is not None and not ground.is_plain:
        is_uneven = ground.surface[thumbnail.inside].std() > _UNEVEN_GROUND * ground.contrast
        return ground_lighting(thumbnail, ground) if insist or is_uneven else None
    bias = fit_bias_field(thumbnail)
    if bias and bias.noise > _NOISY and not (bias.is_specimen or len(bias.gains) > 1):
        bias = fit_bias_field(thumbnail, _BLUR)  # Such noise hides how sharp the levels become.
    if bias is None or not (insist or _is_evident(bias)):
        return None
    if ground is not None and bias.roughness > _SMOOTH_ENOUGH:
        return ground_lighting(thumbnail, ground)
    return Lighting("cubic", bias.gains, thumbnail.black)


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
