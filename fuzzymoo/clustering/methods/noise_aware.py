"""The default image method: measure the noise, fit levels without it, and label with neighbours."""

import functools
import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method, Parameters
from fuzzymoo.clustering.methods.noise_aware_count import choose_levels
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.filters import restoration
from fuzzymoo.filters.color_basis import color_basis
from fuzzymoo.filters.mean_field import SWEEPS, mean_field, neighbor_coupling
from fuzzymoo.filters.spacing import pixel_steps
from fuzzymoo.objectives.levels import LevelsEnergy
from fuzzymoo.objectives.points import Points

_GRID = 255 * 4096  # Scaled pixels are rounded to this, so that their original type can't matter.
_SAMPLE = 4096
_NOISE_LEFT = 0.15  # The share of the noise's deviation that denoising leaves in flat regions.
_DENOISED_SHARE = 0.35  # Of a pixel's evidence. The rest is its own value.
_TEXTURE_SHARE = 0.3  # Of the variance within clusters: this much is smoothed over, like noise.


@dataclass(frozen=True, eq=False, kw_only=True)
class Denoised(Data):
    """An image's denoised features, with what labelling needs beside them."""

    evidence: np.ndarray
    """The features with most of their Gaussian noise, and so with their edges, still in them."""
    limits: np.ndarray
    """The most that a pixel can count against a cluster, given that it may be an impulse."""
    deviations: np.ndarray
    """Of each feature's noise."""

    @functools.cached_property
    def points(self) -> Points:
        rows = self.rows if self.weights is None else self.values[self.weights]
        if step := np.float32(self.deviations.max() / 40):  # Far below the noise, so rows collapse.
            rows = np.rint(rows / step) * step
        return Points.of(rows).sample(_SAMPLE)


@dataclass(frozen=True)
class NoiseAware(Method):
    """There is nothing to set: `calibrate` fills every field. docs/methods/default-image.md"""

    low: float = 0.0
    span: float = 1.0
    """With `low`, the image's range. The other fields are in fractions of it."""
    noise: Any = field(default=(), repr=False)
    """A `ChannelNoise` for each channel."""
    basis: Any = field(default=(), repr=False)
    """The matrix that turns scaled pixels into features."""
    deviations: Any = ()
    """Of each feature's noise."""

    def calibrate(self, data: Data) -> Self:
        rows = data.rows if data.weights is None else data.values[data.weights]
        low, high = float(rows.min()), float(rows.max())
        ranged = replace(self, low=low, span=high - low or 1.0)
        pixels = ranged._scaled(data)
        noise = restoration.measure(pixels, data.weights, _steps(data))
        basis, deviations = color_basis(pixels, data.weights, noise)
        rows_of_basis = tuple(map(tuple, basis.tolist()))
        return replace(ranged, noise=noise, basis=rows_of_basis, deviations=(*deviations.tolist(),))

    def prepare(self, data: Data) -> Denoised:
        pixels, setting = self._scaled(data), (data.weights, _steps(data), self.noise)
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
                    evidence[hits], limits[hits] = value, max(math.log(0.5 / share), 0)
        extras = {"evidence": evidence, "limits": limits, "deviations": np.array(self.deviations)}
        return Denoised(denoised, data.weights, data.spacing, **extras)

    def problem(self, prepared: Data, n_clusters: int) -> LevelsEnergy:
        return _FeatureLevels(self, prepared.points, n_clusters)

    def choose(self, solver: Solver) -> Fit:
        if solver.settings.n_clusters == solver.settings.index == "auto":
            return choose_levels(solver, float(np.linalg.norm(np.sum(self.basis, axis=0))))
        return super().choose(solver)

    def parameters(self, problem: Any, x: np.ndarray) -> Parameters:
        scatter = problem.scatter(problem.centers(x)) * problem.points.frame.scale**2
        return {"centers": problem.decode(x), "scatter": np.full(problem.n_clusters, scatter)}

    def membership(self, parameters: Parameters, prepared: Any) -> np.ndarray:
        noise = (1 - _DENOISED_SHARE) * prepared.deviations**2
        texture = _TEXTURE_SHARE * parameters["scatter"][0] + _GRID**-2
        unit = (np.maximum(noise, texture) ** -0.5).astype(np.float32)
        memberships = mean_field(
            evidence=prepared.evidence * unit,
            start=prepared.values * unit,
            centers=self.to_features(parameters["centers"]) * unit,
            limits=prepared.limits,
            coupling=neighbor_coupling(_steps(prepared)),
            mask=prepared.weights,
        )
        return np.moveaxis(memberships, 0, -1)

    def halo(self, data: Data) -> int:
        return restoration.reach(_steps(data)) + SWEEPS

    def to_features(self, colors: np.ndarray) -> np.ndarray:
        return (colors - self.low) / self.span @ self.basis

    def to_colors(self, features: np.ndarray) -> np.ndarray:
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
        colors = np.asarray(centers, float)
        if colors.shape[-1:] == self.points.frame.low.shape or self.points.n_features == 1:
            colors = self.method.to_features(colors[:, None] if colors.ndim == 1 else colors)
        return super().encode(colors)  # This refuses any other shape.

    def decode(self, x: ArrayLike) -> np.ndarray:
        return self.method.to_colors(super().decode(x))


def _steps(data: Data) -> np.ndarray:
    return pixel_steps(len(data.values), data.spacing)
