"""The default image method's model of how an image is made, and undoing what that model adds.

    pixel = level x field + noise, or else an outlier

`survey` finds the field, `calibrate` the range and the noise, and `prepare` removes them.
"""

import functools
import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.denoised import Denoised
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.image_model.samples import noise_sample, thumbnail_of
from fuzzymoo.filters import restoration
from fuzzymoo.filters.colour_basis import colour_basis
from fuzzymoo.filters.formation.bands import MOST_COMPONENTS, Components
from fuzzymoo.filters.formation.border import extended, fit_page
from fuzzymoo.filters.formation.field import Field, Thumbnail
from fuzzymoo.filters.formation.grain import grain_window, interleaved, measure_grain
from fuzzymoo.filters.formation.ground import WIDEST_STROKE, GroundFit, fit_ground
from fuzzymoo.filters.formation.lighting import find_lighting, ground_lighting
from fuzzymoo.filters.formation.noise_growth import NoiseGrowth, by_channel, measure_growth
from fuzzymoo.filters.formation.scale import Scale, measure_scale
from fuzzymoo.filters.impulses import ChannelNoise
from fuzzymoo.filters.windows import window_mean

Switch = Literal["auto", "on", "off"]
Numbers = tuple[float, ...]
Matrix = tuple[Numbers, ...]

DENOISED_SHARE = 0.35
"""Of a pixel's evidence. The rest is its own value. Tuned on the phantoms and photographs."""

_SWITCHES = ("shading", "ground", "growing_noise", "correlated_noise", "outliers")
_WHOLE = (slice(None),)
_GRAINS_PER_OBJECT = 5  # Thinner objects would break up among the interleaved images.
_QUIET_NOISE = 0.03  # Of the range.
_DROWNING_NOISE = 0.1  # Of the range. In more, one object's own strength can't be measured.
_STRAY_IMPULSES = 0.0005  # A share so small is left to the neighbours, in labelling.


@dataclass(frozen=True)
class ImageFormation(Method):
    """The stages of `NoiseAware` that come before its fit. That class explains the switches."""

    shading: Switch = "auto"
    ground: Switch = "auto"
    growing_noise: Switch = "auto"
    correlated_noise: Switch = "auto"
    outliers: Switch = "auto"

    # What `survey` finds.
    field_kind: str = field(default="", repr=False)
    field_range: Numbers = field(default=(1.0, 1.0), repr=False)
    black: Numbers = field(default=(), repr=False)
    """The colour that the field leaves unchanged."""
    exposure: float = field(default=1.0, repr=False)
    """What a ready model multiplies an image's field by, so that the levels meet its own."""
    polarity: int = field(default=0, repr=False)
    """1 for bright objects on a ground, -1 for dark ones, and 0 if there is no ground."""
    object_width: float = field(default=0.0, repr=False)
    """In pixels; 0 unless the objects differ in strength."""
    is_writing: bool = field(default=False, repr=False)
    border_share: float = field(default=0.0, repr=False)
    """How much of the image is a dark border around a page."""

    # What `calibrate` finds. A model keeps the first five for every image.
    components: tuple[Numbers, Matrix, Matrix] | None = field(default=None, repr=False)
    """`Components`, for an image of many bands. They then stand in for the channels."""
    low: float | Numbers = 0.0
    span: float | Numbers = 1.0
    """With `low`, the range of the image or of each band. The fields below are fractions of it."""
    has_specks: bool = field(default=False, repr=False)
    basis: Matrix = field(default=(), repr=False)
    """The matrix that turns scaled pixels into features."""
    noise: tuple[ChannelNoise, ...] = field(default=(), repr=False)
    growth: tuple[NoiseGrowth, ...] = field(default=(), repr=False)
    """For each channel, if the noise grows with the level."""
    grain: int = field(default=1, repr=False)
    searched: int = field(default=restoration.SEARCHED, repr=False)
    """How many pixels denoising averages over."""
    spiky: bool = False
    """Whether there are impulses at values other than the extremes."""
    deviations: Numbers = ()
    """Of each feature's noise."""

    def __post_init__(self) -> None:
        for name in _SWITCHES:
            value = getattr(self, name)
            if isinstance(value, bool):
                object.__setattr__(self, name, "on" if value else "off")
            elif value not in ("auto", "on", "off"):
                raise ValueError(f"{name} must be auto, on or off, not {value!r}")
        # A saved model holds these as plain lists.
        object.__setattr__(self, "noise", tuple(map(ChannelNoise.of, self.noise)))
        object.__setattr__(self, "growth", tuple(NoiseGrowth(*each) for each in self.growth))

    # The field.

    def survey(self, data: Data, n_clusters: int | str | None) -> tuple[Self, Data]:
        method = replace(
            self, field_kind="", field_range=(1.0, 1.0), black=(), exposure=1.0, border_share=0.0
        )
        is_fit = n_clusters is not None
        if is_fit:
            method = replace(method, polarity=0, object_width=0.0, is_writing=False)
        # A ready model keeps its ground. But plain objects don't need one, so it must show again.
        is_forced = self.ground == "on" and (is_fit or bool(method.polarity))
        has_ground = is_forced or bool(method.object_width)
        may_have_ground = self.ground == "auto" and n_clusters in ("auto", 2)
        seeks_ground = has_ground or may_have_ground or bool(method.polarity)
        is_wanted = seeks_ground or self.shading != "off"
        if data.values.shape[-1] > MOST_COMPONENTS:
            is_wanted = "on" in (self.shading, self.ground)
        thumbnail = thumbnail_of(data, seeks_ground) if is_wanted else None
        if thumbnail is None:
            return method, replace(data, gain=None)

        ground = None
        if seeks_ground and (page := fit_page(thumbnail, method.polarity)):
            n_cells = np.count_nonzero(thumbnail.inside)
            thumbnail, ground = page
            method = replace(method, border_share=float(1 - thumbnail.inside.sum() / n_cells))
        elif seeks_ground:
            ground = fit_ground(thumbnail, has_ground, method.polarity)
        if ground is not None and is_fit:
            method = replace(
                method,
                polarity=ground.polarity,
                object_width=0.0 if ground.is_plain else ground.width,
                is_writing=ground.is_writing,
            )
        return method._with_field(data, thumbnail, ground)

    def _with_field(
        self, data: Data, thumbnail: Thumbnail, ground: GroundFit | None
    ) -> tuple[Self, Data]:
        if data.gain is not None:  # A mosaic of several images brings their fields along.
            black = thumbnail.black if ground is None else ground_lighting(thumbnail, ground).black
            return replace(self, field_kind="pooled", black=tuple(black.tolist())), data
        if self.shading == "off":
            return self, data
        lighting = find_lighting(thumbnail, ground, insist=self.shading == "on")
        if lighting is None:
            return self, data
        known = lighting.gains[thumbnail.inside]
        method = replace(
            self,
            field_kind=lighting.kind,
            field_range=(float(known.min()), float(known.max())),
            black=tuple(lighting.black.tolist()),
        )
        gains = extended(lighting.gains, thumbnail.inside) if self.border_share else lighting.gains
        gain = Field(gains.astype(np.float32), thumbnail.strides, data.values.shape[:3])
        return method, replace(data, gain=gain)

    # The range and the noise.

    def calibrate(self, data: Data) -> Self:
        components, low, span, has_specks = measure_scale(
            data.values, data.weights, data.gain, self.outliers
        )
        method = replace(
            self,
            components=components and tuple(map(_as_tuples, components)),
            low=_as_tuples(low.squeeze()),
            span=_as_tuples(span.squeeze()),
            has_specks=has_specks,
            basis=(),
        )
        method = method.with_noise_of(data)
        is_drowned = max(method.deviations) > _DROWNING_NOISE and self.ground != "on"
        return replace(method, object_width=0.0) if is_drowned else method

    def with_noise_of(self, data: Data) -> Self:
        """This method with an image's noise. It keeps its scale, and its basis if it has one."""
        grain = self._measure_grain(data)
        interleaf = data.crop((slice(None), slice(None, None, grain), slice(None, None, grain)))
        if interleaf.weights is not None and not interleaf.weights.any():
            grain = 1
        sample = noise_sample(interleaf if grain > 1 else data)
        mask = sample.weights
        pixels = self.scale.pixels(sample.values, mask)

        spiky = False
        has_strokes = 0 < self.object_width <= WIDEST_STROKE
        if growth := self._measure_growth(pixels, mask):
            noise = tuple(ChannelNoise.gaussian(law.even_deviation) for law in growth)
            pixels = by_channel(NoiseGrowth.stabilise, growth, pixels)
        else:
            noise = restoration.measure(pixels, mask, data.steps, has_strokes)
            if self.outliers == "off":
                noise = tuple(channel.without_impulses() for channel in noise)
            else:
                spiky = (
                    self.outliers == "on"
                    or self.scale.has_lone_outliers(data.values, data.weights)
                    or restoration.is_spiky(pixels, mask, data.steps, noise)
                )
        if spiky:
            pixels = restoration.without_spikes(pixels, mask, data.steps, noise)
            noise = restoration.measure(pixels, mask, data.steps, has_strokes)

        # Channels in unlike units are one colour only if none of them is mostly noise.
        is_quiet = max(channel.deviation for channel in noise) < _QUIET_NOISE
        is_alike = np.size(self.low) == 1 or is_quiet
        may_be_colour = self.components is None and len(noise) <= 4 and is_alike
        kept = np.array(self.basis) if self.basis else None
        basis, deviations = colour_basis(pixels, mask, noise, may_be_colour, kept)
        return replace(
            self,
            noise=noise,
            growth=growth,
            grain=grain,
            spiky=spiky,
            searched=restoration.search_size(pixels, mask, noise),
            basis=_as_tuples(basis),
            deviations=_as_tuples(deviations),
        )

    def _measure_grain(self, data: Data) -> int:
        if self.correlated_noise == "off":
            return 1
        # A coarse grain would reach across the seams between a sample's slabs of rows.
        sample = noise_sample(data) if len(data.values) > 1 or self.components else data
        pixels = self.scale.pixels(sample.values, sample.weights)
        if self.correlated_noise == "on":
            return measure_grain(pixels, sample.weights, insist=True)
        grain = measure_grain(pixels, sample.weights)
        return 1 if 0 < self.object_width < _GRAINS_PER_OBJECT * grain else grain

    def _measure_growth(
        self, pixels: np.ndarray, mask: np.ndarray | None
    ) -> tuple[NoiseGrowth, ...]:
        """A law for each channel, or none unless every channel has one."""
        if self.growing_noise == "off" or self.components is not None:
            return ()
        zeros = np.broadcast_to(-np.divide(self.low, self.span), pixels.shape[-1])
        laws = []
        for channel, zero in enumerate(zeros):
            law = measure_growth(pixels[..., channel], mask, zero, self.growing_noise == "on")
            if law is None:
                return ()
            laws.append(law)
        return tuple(laws)

    # Removing them.

    def prepare(self, data: Data) -> Denoised:
        restore = functools.partial(self._restored, steps=data.steps)
        denoised, evidence, limits = interleaved(
            restore, self.grain, self.scale.pixels(data.values, data.weights), data.weights
        )
        if self.grain > 1:
            denoised = window_mean(denoised, grain_window(self.grain), data.weights)
        if data.gain is not None:
            gain = data.gain[_WHOLE][..., None] * np.float32(self.exposure)
            linear = self.scale._replace(has_specks=False)  # Black may lie far outside the range.
            black = linear.to_fractions(np.array(self.black)).astype(np.float32)
            for values in denoised, evidence:
                values -= black
                values /= gain
                values += black
        if self._is_stabilised:
            # Near the denoised level, the log-likelihood of photons or of speckle is linear in
            # the pixel. So the evidence follows the tangent, and its mean stays on the curve.
            offsets = (evidence - denoised) * by_channel(NoiseGrowth.slope, self.growth, denoised)
            denoised = by_channel(NoiseGrowth.stabilise, self.growth, denoised)
            evidence = denoised + offsets
        if len(self.noise) > 1:
            basis = np.array(self.basis, np.float32)
            denoised = denoised @ basis
            evidence = evidence @ basis
        step = max(self.deviations) / 40
        return Denoised(
            denoised,
            data.weights,
            data.spacing,
            step,
            evidence=evidence,
            limits=limits,
            source=data,
        )

    def _restored(
        self, pixels: np.ndarray, mask: np.ndarray | None, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For scaled pixels with white noise: their denoised values, evidence and limits."""
        if self.spiky:
            pixels = restoration.without_spikes(pixels, mask, steps, self.noise)
        # Noise that isn't worth averaging has lost nothing to clipping either.
        is_intact = self.growth or (self.searched == 1 and self.impulse_share < _STRAY_IMPULSES)
        repaired = pixels if is_intact else restoration.repaired(pixels, mask, steps, self.noise)
        denoised = restoration.denoised(
            repaired,
            mask,
            steps,
            [channel.deviation for channel in self.noise],
            stabilise=functools.partial(by_channel, NoiseGrowth.stabilise, self.growth),
            bounds=None if self.growth or self.has_specks else (0, 1),
            searched=self.searched,
        )
        evidence = denoised - repaired
        evidence *= DENOISED_SHARE
        evidence += repaired
        limits = np.full(pixels.shape[:3], np.inf, np.float32)
        if len(self.noise) == 1:
            # A possible impulse speaks weakly for a cluster at its value, and for no other.
            for value, share, _ in (self.noise[0].low, self.noise[0].high):
                if share:
                    hits = pixels[..., 0] == value
                    if not self.deviations[0]:  # Repair kept it, as part of a line or a region.
                        hits &= repaired[..., 0] != value
                    evidence[hits] = value
                    limits[hits] = max(math.log(0.5 / share), 0)
        return denoised, evidence, limits

    # Between the image's units and the features.

    @functools.cached_property
    def scale(self) -> Scale:
        """From the image's units to the fractions in which the noise is given."""
        components = (
            None if self.components is None else Components(*map(np.array, self.components))
        )
        return Scale(components, np.atleast_1d(self.low), np.atleast_1d(self.span), self.has_specks)

    @property
    def is_clean(self) -> bool:
        """Whether the image had no noise of any kind."""
        return not (self.impulse_share or self.spiky or any(self.deviations))

    @property
    def impulse_share(self) -> float:
        """The share of the values that are salt or pepper."""
        return float(np.mean([channel.low.share + channel.high.share for channel in self.noise]))

    @property
    def contrast(self) -> float:
        """The distance from black to white in the features."""
        return float(np.linalg.norm(np.sum(self.basis, axis=0)))

    @property
    def _is_stabilised(self) -> bool:
        """An object's edge lies at a share of its own brightness, so objects stay linear."""
        return bool(self.growth) and not self.object_width

    def to_features(self, colours: np.ndarray) -> np.ndarray:
        """(n, channels) in the image's units, as (n, features)."""
        fractions = self.scale.to_fractions(colours)
        if self._is_stabilised:
            fractions = by_channel(NoiseGrowth.stabilise, self.growth, fractions)
        return fractions @ self.basis

    def to_colours(self, features: np.ndarray) -> np.ndarray:
        """The inverse of `to_features`."""
        fractions = features @ np.linalg.inv(self.basis)
        if self._is_stabilised:
            fractions = by_channel(NoiseGrowth.restore, self.growth, fractions)
        if not (self.has_specks or self.field_kind):
            fractions = fractions.clip(0, 1)
        return self.scale.to_colours(fractions)


def _as_tuples(array: np.ndarray) -> Any:
    """As a frozen method can hold it, and a saved model too."""
    return tuple(map(_as_tuples, array)) if array.ndim else float(array)
