"""The default image method: measure the noise, fit levels without it, and label with neighbours."""

import functools
import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.count.image_levels import choose_levels
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.filters import restoration
from fuzzymoo.filters.colour_basis import colour_basis
from fuzzymoo.filters.mean_field import SWEEPS, Evidence, mean_field, neighbour_coupling
from fuzzymoo.filters.spikes import range_without_outliers
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.mixture.isotropic import LevelsEnergy

_GRID = 255 * 4096  # Scaled pixels are rounded to this, so that their original type can't matter.
_PRIOR_SHARE = 0.1  # Of the clusters' log shares. The neighbours already speak for large ones.
_SAMPLE = 4096
_NOISE_LEFT = 0.15  # The share of the noise's deviation that denoising leaves in flat regions.
_DENOISED_SHARE = 0.35  # Of a pixel's evidence. The rest is its own value.
_TEXTURE_SHARE = 0.3  # Of the variance within clusters: this much is smoothed over, like noise.


@dataclass(frozen=True, eq=False)
class Denoised(Data):
    """An image's denoised features, with what labelling and counting need beside them."""

    evidence: Any = None
    """The features with most of their Gaussian noise, and so with their edges, still in them."""
    limits: Any = None
    """The most that a pixel can count against a cluster, given that it may be an impulse."""
    source: Any = None
    """The image as it came."""
    step: float = 0.0
    """Features are rounded to this for the fit, so that many rows collapse into few."""

    @functools.cached_property
    def points(self) -> Points:
        rows = self.rows if self.weights is None else self.values[self.weights]
        if self.step:
            rows = np.rint(rows / self.step) * self.step
        return Points.of(rows).sample(_SAMPLE)


@dataclass(frozen=True)
class NoiseAware(Method):
    """There is nothing to set: `calibrate` fills every field."""

    low: float = 0.0
    span: float = 1.0
    """With `low`, the image's range. The other fields are in fractions of it."""
    noise: Any = field(default=(), repr=False)
    """A `ChannelNoise` for each channel."""
    spiky: bool = False
    """Whether there are impulses at values other than the extremes."""
    basis: Any = field(default=(), repr=False)
    """The matrix that turns scaled pixels into features."""
    deviations: Any = ()
    """Of each feature's noise."""

    def calibrate(self, data: Data) -> Self:
        low, high, has_outliers = range_without_outliers(data.values, data.weights)
        ranged = replace(self, low=low, span=high - low or 1.0)
        pixels, grid = ranged._scaled(data), (data.weights, data.steps)
        noise = restoration.measure(pixels, *grid)
        if spiky := has_outliers or restoration.is_spiky(pixels, *grid, noise):
            pixels = restoration.without_spikes(pixels, *grid, noise)
            noise = restoration.measure(pixels, *grid)
        basis, deviations = colour_basis(pixels, data.weights, noise)
        return replace(
            ranged,
            noise=noise,
            spiky=spiky,
            basis=tuple(map(tuple, basis.tolist())),
            deviations=tuple(deviations.tolist()),
        )

    def prepare(self, data: Data) -> Denoised:
        pixels, setting = self._scaled(data), (data.weights, data.steps, self.noise)
        if self.spiky:
            pixels = restoration.without_spikes(pixels, *setting)
        repaired = restoration.repaired(pixels, *setting)
        denoised = restoration.denoised(repaired, *setting)
        evidence = repaired + _DENOISED_SHARE * (denoised - repaired)
        limits = np.full(pixels.shape[:3], np.inf, np.float32)
        if len(self.noise) > 1:
            basis = np.array(self.basis, np.float32)
            evidence, denoised = evidence @ basis, denoised @ basis
        else:  # A possible impulse speaks weakly for a cluster at its value, and for no other.
            for value, share, _ in self.noise[0][1:]:
                if share:
                    hits = pixels[..., 0] == value
                    if not self.deviations[0]:  # Repair kept it, as part of a line or a region.
                        hits &= repaired[..., 0] != value
                    evidence[hits], limits[hits] = value, max(math.log(0.5 / share), 0)
        step = max(self.deviations) / 40
        return Denoised(denoised, data.weights, data.spacing, evidence, limits, data, step)

    def problem(self, prepared: Any, n_clusters: int) -> LevelsEnergy:
        points = prepared.points
        if n_clusters > points.n_rows:  # The image may have had enough values before denoising.
            colours = prepared.source.points
            rows = self.to_features(colours.frame.leave(colours.take()))
            points = Points.of(rows, colours.weights)
        return _FeatureLevels(self, points, n_clusters)

    def choose(self, solver: Solver) -> Fit:
        if solver.settings.n_clusters == solver.settings.index == "auto":
            return choose_levels(solver)
        return super().choose(solver)

    def parameters(self, problem: Any, x: np.ndarray) -> Parameters:
        variances = np.array([problem.variance, problem.scatter(problem.centers(x))])
        variances = np.tile(variances * problem.points.frame.scale**2, (problem.n_clusters, 1))
        return {"centers": problem.decode(x), "shares": problem.shares(x), "variances": variances}

    def membership(self, parameters: Parameters, prepared: Any) -> np.ndarray:
        centers, priors = self.to_features(parameters["centers"]), np.log(parameters["shares"])
        fitted, scatter = parameters["variances"][0]
        noise = (1 - _DENOISED_SHARE) * np.square(self.deviations)
        variance = np.maximum(noise, _TEXTURE_SHARE * scatter + _GRID**-2)
        start = Evidence(prepared.values, fitted, priors)
        own = Evidence(prepared.evidence, variance, _PRIOR_SHARE * priors, prepared.limits)
        coupling = neighbour_coupling(prepared.steps)
        return np.moveaxis(mean_field(centers, start, own, coupling, prepared.weights), 0, -1)

    def halo(self, data: Data) -> int:
        return restoration.reach(data.steps) + SWEEPS

    @property
    def is_clean(self) -> bool:
        """Whether the image had no noise of any kind."""
        impulses = any(share for _, *ends in self.noise for _, share, _ in ends)
        return not (impulses or self.spiky or any(self.deviations))

    @property
    def contrast(self) -> float:
        """The distance from black to white in the features."""
        return float(np.linalg.norm(np.sum(self.basis, axis=0)))

    def to_features(self, colours: np.ndarray) -> np.ndarray:
        return (colours - self.low) / self.span @ self.basis

    def to_colours(self, features: np.ndarray) -> np.ndarray:
        return np.clip(features @ np.linalg.inv(self.basis), 0, 1) * self.span + self.low

    def _scaled(self, data: Data) -> np.ndarray:
        scaled = np.subtract(data.values, self.low, dtype=float)
        if data.weights is not None:
            scaled[~data.weights] = 0
        scaled *= _GRID / self.span
        return np.rint(scaled, out=scaled).astype(np.float32) / np.float32(_GRID)


class _FeatureLevels(LevelsEnergy):
    """The objective on a method's features, which takes and gives centres in the image's units."""

    def __init__(self, method: NoiseAware, points: Points, n_clusters: int) -> None:
        super().__init__(points, n_clusters, noise=_NOISE_LEFT * max(method.deviations))
        self.method = method

    def encode(self, centers: ArrayLike) -> np.ndarray:
        colours = np.asarray(centers, float)
        if colours.shape[-1:] == self.points.frame.low.shape or self.points.n_features == 1:
            colours = self.method.to_features(colours[:, None] if colours.ndim == 1 else colours)
        return super().encode(colours)  # This refuses any other shape.

    def decode(self, x: ArrayLike) -> np.ndarray:
        return self.method.to_colours(super().decode(x))
