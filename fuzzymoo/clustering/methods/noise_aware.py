"""The default image method: undo the field and the noise, fit levels, and label with neighbours."""

import warnings
from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.count.image_levels import choose_levels
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.image_formation import (
    DENOISED_SHARE,
    GRID,
    Denoised,
    ImageFormation,
)
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.filters import restoration
from fuzzymoo.filters.formation import objects
from fuzzymoo.filters.formation.grain import grain_window, interleaved
from fuzzymoo.filters.formation.ground import object_level
from fuzzymoo.filters.formation.specks import has_structure
from fuzzymoo.filters.mean_field import SWEEPS, Evidence, mean_field, neighbour_coupling
from fuzzymoo.filters.windows import inside_mask, window_mean
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.mixture.isotropic import LevelsEnergy

T = {"prior": 0.1, "texture": 0.3, "soft": 0.6, "vsoft": 0.6, "otex": 0.3, "cap": 1.5, "noise": 1.0}
_NOISE_LEFT = 0.15  # The share of the noise's deviation that denoising leaves in flat regions.


class OutsideLevelsWarning(UserWarning):
    """A ready model was applied to an image that lies almost wholly outside its levels."""


@dataclass(frozen=True)
class NoiseAware(ImageFormation):
    """The default image method."""

    def problem(self, prepared: Data, n_clusters: int) -> LevelsEnergy:
        prepared = cast(Denoised, prepared)
        points = prepared.points
        if n_clusters > points.n_rows:  # The image may have had enough values before denoising.
            colours = prepared.source.points
            rows = self.to_features(colours.frame.leave(colours.take()))
            points = Points.of(rows, colours.weights)
        elif n_clusters == 2 and self.object_width:
            points = _without_glare(prepared, self.polarity * np.sum(self.basis, axis=0))
        return _FeatureLevels(
            self, points, n_clusters, T["soft" if len(prepared.values) == 1 else "vsoft"]
        )

    def choose(self, solver: Solver) -> Fit:
        if solver.settings.n_clusters == solver.settings.index == "auto":
            return choose_levels(solver, self)
        return super().choose(solver)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        problem = cast(LevelsEnergy, problem)
        variances = np.array([problem.variance, problem.scatter(problem.centers(x))])
        variances = np.tile(variances * problem.points.frame.scale**2, (problem.n_clusters, 1))
        return {"centers": problem.decode(x), "shares": problem.shares(x), "variances": variances}

    @property
    def measures_each_image(self) -> bool:
        return self.remeasures

    def remeasure(self, parameters: Parameters, sample: Data) -> Self:
        fractions = inside_mask(self._scaled(sample), sample.weights)
        outside = ((fractions < 0) | (fractions > 1)).any(axis=1).mean()
        is_squeezed = np.ptp(fractions, axis=0).max() < 1 / 12
        if outside > 0.9 or (is_squeezed and has_structure(self._scaled(sample), sample.weights)):
            values = inside_mask(sample.values, sample.weights)
            centers = parameters["centers"]
            warnings.warn(
                f"nearly all of this image lies outside the model's levels: its values run from "
                f"{values.min():g} to {values.max():g}, and the levels from {centers.min():g} to "
                f"{centers.max():g}. Convert it to the model's range, or fit it afresh",
                OutsideLevelsWarning,
                stacklevel=4,
            )
        return self.with_noise_of(sample)

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        prepared = cast(Denoised, prepared)
        centers = self.to_features(parameters["centers"])
        priors = np.log(parameters["shares"])
        fitted, scatter = parameters["variances"][0]
        noise = (1 - DENOISED_SHARE) * np.square(self.deviations) * T["noise"]
        variance = np.maximum(noise, T["texture"] * scatter + GRID**-2)
        coupling = neighbour_coupling(prepared.steps)
        values, evidence = prepared.values, prepared.evidence
        limits = prepared.limits
        prior = T["prior"]
        if len(centers) == 2 and self.object_width:
            ground, top = centers[np.argsort(self.polarity * parameters["centers"].sum(axis=1))]
            axis = ((top - ground) / (np.sum((top - ground) ** 2) or 1)).astype(np.float32)
            base = np.float32(ground @ axis)
            values, evidence = ((each @ axis - base)[..., None] for each in (values, evidence))
            thresholds = objects.local_thresholds(
                values, prepared.weights, prepared.steps, self.object_width
            )
            values = thresholds.levelled(values)
            evidence = np.where(np.isinf(limits)[..., None], thresholds.levelled(evidence), values)
            limits = np.full_like(limits, np.inf)
            centers = (centers @ axis - base)[:, None]
            if self.growth:
                noise = np.array([law.deviation for law in self.growth]) ** 2
            variance = max(noise @ axis**2, T["otex"] * scatter * (axis @ axis) + 1e-9)
            fitted = variance

        def label(values, evidence, limits, mask):
            start = Evidence(values, fitted, priors)
            own = Evidence(evidence, variance, prior * priors, limits)
            return (np.moveaxis(mean_field(centers, start, own, coupling, mask), 0, -1),)

        [membership] = interleaved(label, self.grain, values, evidence, limits, prepared.weights)
        if self.grain > 1:
            membership = window_mean(membership, grain_window(self.grain), prepared.weights)
        return membership

    def halo(self, data: Data) -> int:
        around = objects.reach(data.steps, self.object_width) if self.object_width else 0
        return self.grain * (restoration.reach(data.steps) + SWEEPS + (self.grain > 1)) + around


def _without_glare(prepared: Denoised, direction: np.ndarray) -> Points:
    points = prepared.points
    sample = inside_mask(prepared.values, prepared.weights)
    sample = sample[:: len(sample) // 20_000 | 1]
    ground = np.median(sample, axis=0)
    cap = T["cap"] * object_level(
        np.linalg.norm(sample - ground, axis=1) * np.sign((sample - ground) @ direction)
    )
    offsets = points.frame.leave(points.take()) - ground
    lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
    return Points(
        ground + offsets * (cap / np.maximum(lengths, cap)), points.weights * points.frame.heaviest
    )


class _FeatureLevels(LevelsEnergy):
    """The objective on a method's features, which takes and gives centres in the image's units."""

    def __init__(
        self, method: NoiseAware, points: Points, n_clusters: int, softness: float
    ) -> None:
        noise = _NOISE_LEFT * max(method.deviations)
        super().__init__(points, n_clusters, noise=noise, softness=softness)
        self.method = method

    def encode(self, centers: ArrayLike) -> np.ndarray:
        colours = np.asarray(centers, float)
        method = self.method
        n_channels = len(method.components[0] if method.components else method.basis)
        if n_channels == 1 and colours.ndim == 1:
            colours = colours[:, None]
        if colours.shape[-2:] != (self.n_clusters, n_channels):
            shape = self.n_clusters, n_channels
            raise ValueError(
                f"the centres must be finite and of shape {shape}, not {colours.shape}"
            )
        return super().encode(method.to_features(colours))

    def decode(self, x: ArrayLike) -> np.ndarray:
        return self.method.to_colours(super().decode(x))
