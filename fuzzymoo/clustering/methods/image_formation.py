"""The default image method's model of how an image is made, and undoing what that model adds.

    pixel = level x field + noise, or else an outlier

`survey` finds the field, `calibrate` the range and the noise, and `prepare` removes them.
"""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, Self

import numpy as np

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.filters import restoration
from fuzzymoo.filters.colour_basis import colour_basis
from fuzzymoo.filters.formation import specks
from fuzzymoo.filters.formation.bands import MOST_COMPONENTS, Components, fit_components
from fuzzymoo.filters.formation.field import Field, Thumbnail, thumbnail, thumbnail_regions
from fuzzymoo.filters.formation.grain import grain_window, interleaved, measure_grain
from fuzzymoo.filters.formation.ground import fit_ground
from fuzzymoo.filters.formation.lighting import find_lighting
from fuzzymoo.filters.formation.noise_growth import NoiseGrowth, measure_growth
from fuzzymoo.filters.impulses import ChannelNoise
from fuzzymoo.filters.spikes import range_without_outliers
from fuzzymoo.filters.windows import inside_mask, window_mean
from fuzzymoo.objectives.data.points import Points

Switch = Literal["auto", "on", "off"]
Numbers = tuple[float, ...]
Matrix = tuple[Numbers, ...]

GRID = 255 * 4096
"""Scaled pixels are rounded to this, so that their original type can't matter."""
DENOISED_SHARE = 0.35
"""Of a pixel's evidence. The rest is its own value. Tuned on the phantoms and photographs."""

_SWITCHES = ("shading", "ground", "growing_noise", "correlated_noise", "outliers")
_SAMPLE = 4096
_SMALLEST_SURVEYED = 24  # Pixels a side.
_GRAINS_PER_OBJECT = 5  # Thinner objects would break up among the interleaved images.
_ALIKE_UNITS = 4.0  # Three channels are one colour if their peaks are within this ratio.


@dataclass(frozen=True, eq=False)
class Denoised(Data):
    """An image's denoised features, with what labelling and counting need beside them."""

    evidence: np.ndarray = field(kw_only=True)
    """The features with most of their noise, and so with their edges, still in them."""
    limits: np.ndarray = field(kw_only=True)
    """The most that a pixel can count against a cluster, given that it may be an impulse."""
    source: Data = field(kw_only=True)
    """The image as it came."""
    step: float = 0.0
    """Features are rounded to this for the fit, so that many rows collapse into few."""

    @functools.cached_property
    def points(self) -> Points:
        rows = inside_mask(self.values, self.weights)
        if self.step:
            rows = np.rint(rows / self.step) * self.step
        return Points.of(rows).sample(_SAMPLE)


@dataclass(frozen=True)
class ImageFormation(Method):
    """The stages of `NoiseAware` that come before its fit. That class explains the switches."""

    format_1_settings: ClassVar[Mapping[str, object]] = {
        "shading": "off",
        "ground": "off",
        "growing_noise": "off",
        "correlated_noise": "off",
        "remeasures": False,
    }

    shading: Switch = "auto"
    ground: Switch = "auto"
    growing_noise: Switch = "auto"
    correlated_noise: Switch = "auto"
    outliers: Switch = "auto"
    remeasures: bool = True

    # What `survey` finds.
    field_kind: str = field(default="", repr=False)
    field_range: Numbers = field(default=(1.0, 1.0), repr=False)
    black: Numbers = field(default=(), repr=False)
    """The colour that the field leaves unchanged."""
    polarity: int = field(default=0, repr=False)
    """1 for bright objects on a ground, -1 for dark ones, and 0 if there is no ground."""
    object_width: float = field(default=0.0, repr=False)
    """In pixels; 0 unless the objects differ in strength."""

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
        method = replace(self, field_kind="", field_range=(1.0, 1.0), black=())
        if n_clusters is not None:
            method = replace(method, polarity=0, object_width=0.0)
        is_wanted = self.shading != "off" or self.ground != "off"
        has_many_bands = data.values.shape[-1] > MOST_COMPONENTS
        if not is_wanted or (has_many_bands and "on" not in (self.shading, self.ground)):
            return method, data
        if (small := _thumbnail_of(data)) is None:
            return method, data

        ground = None
        if method.polarity:
            ground = fit_ground(small, insist=True, polarity=method.polarity)
        elif self.ground == "on" or (self.ground == "auto" and n_clusters in ("auto", 2)):
            ground = fit_ground(small, insist=self.ground == "on")
        if ground is not None and n_clusters is not None:
            width = 0.0 if ground.is_plain else ground.width
            method = replace(method, polarity=ground.polarity, object_width=width)

        if self.shading == "off":
            return method, data
        if (lighting := find_lighting(small, ground, insist=self.shading == "on")) is None:
            return method, data
        gains = lighting.gains[small.inside]
        method = replace(
            method,
            field_kind=lighting.kind,
            field_range=(float(gains.min()), float(gains.max())),
            black=tuple(lighting.black.tolist()),
        )
        gain = Field(lighting.gains.astype(np.float32), small.strides, data.values.shape[:3])
        return method, replace(data, gain=gain)

    # The range and the noise.

    def calibrate(self, data: Data) -> Self:
        method, has_lone_outliers = self._with_range(data)
        method, pixels, mask = method._with_noise(data, has_lone_outliers)
        is_colour = method.components is None and pixels.shape[-1] <= 4
        basis, deviations = colour_basis(pixels, mask, method.noise, is_colour)
        return replace(method, basis=_matrix(basis), deviations=tuple(deviations.tolist()))

    def with_noise_of(self, data: Data) -> Self:
        """This method, with its range and its features kept, and another image's noise."""
        values = self._channels(data.values, data.weights)
        has_lone_outliers = self.outliers != "off" and any(
            range_without_outliers(part, data.weights)[2] for part in self._unit_groups(values)
        )
        method, pixels, mask = self._with_noise(data, has_lone_outliers)
        is_colour = method.components is None and pixels.shape[-1] <= 4
        _, deviations = colour_basis(pixels, mask, method.noise, is_colour, np.array(self.basis))
        return replace(method, deviations=tuple(deviations.tolist()))

    def _with_range(self, data: Data) -> tuple[Self, bool]:
        """This method with the image's range, and whether lone pixels lie far outside that."""
        method = replace(self, components=None, low=0.0)
        if data.values.shape[-1] > MOST_COMPONENTS:
            mean, forward, back = fit_components(data.values, data.weights)
            components = tuple(mean.tolist()), _matrix(forward), _matrix(back)
            method = replace(method, components=components)
        values = method._channels(data.values, data.weights)
        if method.components is None and not _is_one_unit(values, data.weights):
            method = replace(method, low=(0.0,) * values.shape[-1])

        ranges = [method._range(part, data) for part in method._unit_groups(values)]
        lows, highs, lone, has_specks = zip(*ranges, strict=True)
        spans = tuple(high - low or 1.0 for low, high in zip(lows, highs, strict=True))
        low, span = (lows, spans) if len(ranges) > 1 else (lows[0], spans[0])
        return replace(method, low=low, span=span, has_specks=any(has_specks)), any(lone)

    def _unit_groups(self, values: np.ndarray) -> list[np.ndarray]:
        """The channels together if they share a range, or else each on its own."""
        return np.split(values, np.size(self.low), axis=-1)

    def _range(self, values: np.ndarray, data: Data) -> tuple[float, float, bool, bool]:
        """The lowest and highest value, and whether lone pixels and specks are left out of that."""
        if self.outliers == "off":
            inside = inside_mask(values, data.weights)
            return float(inside.min()), float(inside.max()), False, False
        low, high, has_lone = range_without_outliers(values, data.weights)
        gain = None if data.gain is None else data.gain[:, :, :]
        rest = specks.range_without_specks(values, data.weights, gain, self.outliers == "on")
        if rest is None or (rest[0] <= low and high <= rest[1]):
            return low, high, has_lone, False
        return *rest, has_lone, True

    def _with_noise(
        self, data: Data, has_lone_outliers: bool
    ) -> tuple[Self, np.ndarray, np.ndarray | None]:
        """This method with the image's noise, and the pixels and mask on which that is white."""
        pixels = self._scaled(data)
        grain = 1
        if self.correlated_noise != "off":
            grain = measure_grain(pixels, data.weights, insist=self.correlated_noise == "on")
        if 0 < self.object_width < _GRAINS_PER_OBJECT * grain and self.correlated_noise != "on":
            grain = 1
        mask = None if data.weights is None else data.weights[:, ::grain, ::grain]
        pixels = pixels[:, ::grain, ::grain]

        if growth := self._measure_growth(pixels, mask):
            noise = tuple(ChannelNoise.gaussian(law.even_deviation) for law in growth)
            method = replace(self, grain=grain, growth=growth, noise=noise, spiky=False)
            return method, _by_channel(NoiseGrowth.stabilise, growth, pixels), mask

        noise = restoration.measure(pixels, mask, data.steps)
        spiky = False
        if self.outliers == "off":
            noise = tuple(channel.without_impulses() for channel in noise)
        else:
            spiky = has_lone_outliers or self.outliers == "on"
            spiky = spiky or restoration.is_spiky(pixels, mask, data.steps, noise)
        if spiky:
            pixels = restoration.without_spikes(pixels, mask, data.steps, noise)
            noise = restoration.measure(pixels, mask, data.steps)
        return replace(self, grain=grain, growth=(), noise=noise, spiky=spiky), pixels, mask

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
            restore, self.grain, self._scaled(data), data.weights
        )
        if self.grain > 1:
            denoised = window_mean(denoised, grain_window(self.grain), data.weights)
        if data.gain is not None:
            gain = data.gain[:, :, :][..., None]
            black = self._to_fractions(np.array(self.black)).astype(np.float32)
            denoised = black + (denoised - black) / gain
            evidence = black + (evidence - black) / gain
        if self._is_stabilised:
            # Near the denoised level, the log-likelihood of photons or of speckle is linear in
            # the pixel. So the evidence follows the tangent, and its mean stays on the curve.
            offsets = (evidence - denoised) * _by_channel(NoiseGrowth.slope, self.growth, denoised)
            denoised = _by_channel(NoiseGrowth.stabilise, self.growth, denoised)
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
        if self.growth:
            repaired = pixels
            stabilise = functools.partial(_by_channel, NoiseGrowth.stabilise, self.growth)
            denoised = restoration.denoised(pixels, mask, steps, self.noise, stabilise, None)
        else:
            repaired = restoration.repaired(pixels, mask, steps, self.noise)
            bounds = None if self.has_specks else (0, 1)
            denoised = restoration.denoised(repaired, mask, steps, self.noise, bounds=bounds)
        evidence = repaired + DENOISED_SHARE * (denoised - repaired)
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

    @property
    def is_clean(self) -> bool:
        """Whether the image had no noise of any kind."""
        impulses = any(channel.low.share or channel.high.share for channel in self.noise)
        return not (impulses or self.spiky or any(self.deviations))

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
        fractions = self._to_fractions(colours)
        if self._is_stabilised:
            fractions = _by_channel(NoiseGrowth.stabilise, self.growth, fractions)
        return fractions @ self.basis

    def to_colours(self, features: np.ndarray) -> np.ndarray:
        """The inverse of `to_features`."""
        fractions = features @ np.linalg.inv(self.basis)
        if self._is_stabilised:
            fractions = _by_channel(NoiseGrowth.restore, self.growth, fractions)
        if self.has_specks:
            fractions = specks.let_out(fractions)
        elif not self.field_kind:
            fractions = fractions.clip(0, 1)
        channels = fractions * self.span + self.low
        if self.components is None:
            return channels
        mean, _, back = self.components
        return mean + channels @ back

    def _channels(self, values: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        if self.components is None:
            return values
        return Components(*map(np.array, self.components)).project(values, mask)

    def _to_fractions(self, colours: np.ndarray) -> np.ndarray:
        fractions = (self._channels(colours) - self.low) / self.span
        return specks.draw_in(fractions) if self.has_specks else fractions

    def _scaled(self, data: Data) -> np.ndarray:
        scaled = np.subtract(self._channels(data.values, data.weights), self.low, dtype=float)
        if data.weights is not None:
            scaled[~data.weights] = 0
        scaled *= np.divide(GRID, self.span)
        pixels = np.rint(scaled, out=scaled).astype(np.float32) / np.float32(GRID)
        return specks.draw_in(pixels) if self.has_specks else pixels


def _thumbnail_of(data: Data) -> Thumbnail | None:
    if min(data.values.shape[1:3]) < _SMALLEST_SURVEYED:
        return None
    regions = thumbnail_regions(data.values.shape, data.steps)
    parts = data.read(regions)
    inside = np.ones(parts[0].values.shape[:3], bool)
    for part in parts:
        inside &= True if part.weights is None else part.weights
    if np.count_nonzero(inside) < _SMALLEST_SURVEYED**2 / 2:
        return None
    strides = tuple(part.step for part in regions[0])
    return thumbnail([part.values for part in parts], inside, strides, data.steps)


def _is_one_unit(values: np.ndarray, mask: np.ndarray | None) -> bool:
    """Whether the channels are grey or one colour, so that their ranges belong together."""
    if values.shape[-1] == 1:
        return True
    rows = inside_mask(values, mask)
    sample = rows[:: len(rows) // 20_000 | 1].astype(float)
    varying = sample[:, np.ptp(sample, axis=0) > 0]
    if varying.shape[1] != 3:
        return values.shape[-1] == 3 and values.dtype == np.uint8
    peaks = np.quantile(varying, 0.99, axis=0) - varying.min()
    return values.dtype == np.uint8 or peaks.max() < _ALIKE_UNITS * peaks.min()


def _by_channel(function, laws: tuple[NoiseGrowth, ...], values: np.ndarray) -> np.ndarray:
    return np.stack([function(law, values[..., k]) for k, law in enumerate(laws)], axis=-1)


def _matrix(array: np.ndarray) -> Matrix:
    return tuple(map(tuple, array.tolist()))
