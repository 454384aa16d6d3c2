"""The default image method: undo the field and the noise, fit levels, and label with neighbours."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from fuzzymoo.clustering.count.image_levels import choose_levels
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.denoised import Denoised
from fuzzymoo.clustering.methods.image_model.findings import describe
from fuzzymoo.clustering.methods.image_model.formation import DENOISED_SHARE, ImageFormation
from fuzzymoo.clustering.model import OutsideLevelsWarning, Parameters
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.filters import restoration
from fuzzymoo.filters.formation import objects
from fuzzymoo.filters.formation.border import page_pixels
from fuzzymoo.filters.formation.grain import grain_window, interleaved
from fuzzymoo.filters.formation.ground import object_level
from fuzzymoo.filters.formation.scale import GRID
from fuzzymoo.filters.formation.specks import has_structure
from fuzzymoo.filters.mean_field import SWEEPS, DataTerm, mean_field, neighbour_coupling
from fuzzymoo.filters.robust import quantile, rank_of_mode, thinned
from fuzzymoo.filters.windows import inside_mask, window_mean
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.fcm.kernel import Assignment, hard_labels
from fuzzymoo.objectives.mixture.isotropic import LevelsEnergy

_NOISE_LEFT = 0.15  # Derived: the share of the noise's deviation that denoising leaves.
_ONE_DEVIATION_BELOW = 0.16  # Derived: the share of a normal distribution that lies there.
# Tuned on the phantoms, photographs and brain slices:
_PRIOR_SHARE = 0.1  # Of the clusters' log shares. The neighbours already speak for large ones.
_TEXTURE_SHARE = 0.3  # Of the variance within clusters: this much is smoothed over, like noise.
_SOFTNESS = 0.55
# Tuned on the brain volumes:
_VOLUME_SOFTNESS = 0.65
_FEW_IMPULSES = 0.03
_DOUBT = 2.0  # Memberships are those of this many times the variance within clusters.
# Tuned on the nuclei:
_GLARE = 1.5  # In the fit, no object is more than this many times as strong as a typical one.
_MOST_CLUTTER = 1 / 6  # Of that.
_BETTER_LIT = 0.8  # Another exposure must cut the distance to a model's levels to this share.
# An image is outside a model's levels if nearly all of it is beyond them, or it spans a sliver.
_MARGIN = 0.05
_NEARLY_ALL = 0.9
_SLIVER = 1 / 12  # Derived: 12 bits span a sixteenth of 16.


class _Labelling(NamedTuple):
    """What the mean-field iteration works from."""

    centers: np.ndarray
    start: DataTerm
    own: DataTerm
    scatter: float
    """The variance within clusters, in the units of the evidence."""


@dataclass(frozen=True)
class NoiseAware(ImageFormation):
    """The default image method: levels, times a field, plus noise and outliers.

    Each part of that model is used where the image gives evidence for it, if its switch is "auto".
    "on" and "off" overrule the evidence. The other fields hold what was measured.

    Parameters
    ----------
    shading : {"auto", "on", "off"}
        A smooth field, such as uneven light or a scanner's bias.
    ground : {"auto", "on", "off"}
        Objects of unequal strength on one ground, such as ink or cells. "auto" looks for them
        when the count is 2 or is left open.
    growing_noise : {"auto", "on", "off"}
        Noise that grows with the level, such as photon noise or speckle.
    correlated_noise : {"auto", "on", "off"}
        Noise that is alike in neighbouring pixels, as after enlarging, blurring or compressing.
    outliers : {"auto", "on", "off"}
        Impulses, hot pixels and specks. With "off", every lone pixel is taken as meant.
    remeasures : bool
        Whether a ready model measures each new image's field and noise.
    calibrated : bool
        Whether memberships are softened to match the spread within the clusters.
    """

    format_1_settings: ClassVar[Mapping[str, object]] = {
        "shading": "off",
        "ground": "off",
        "growing_noise": "off",
        "correlated_noise": "off",
        "remeasures": False,
        "calibrated": False,
    }

    remeasures: bool = True
    calibrated: bool = True
    follows_shares: bool = field(default=False, repr=False)
    """Whether a large cluster claims more of what lies between it and a small one. In a volume it
    does, since many voxels there mix two tissues, and would swell the smaller."""

    def calibrate(self, data: Data) -> Self:
        return replace(super().calibrate(data), follows_shares=len(data.values) > 1)

    def problem(self, prepared: Data, n_clusters: int) -> LevelsEnergy:
        points = prepared.points
        clutter = 0.0
        if n_clusters > points.n_rows:  # The image may have had enough values before denoising.
            colours = cast(Denoised, prepared).source.points
            rows = self.to_features(colours.frame.leave(colours.take()))
            points = Points.of(rows, colours.weights)
        elif n_clusters == 2 and (self.object_width or self.border_share):
            direction = self.polarity * np.sum(self.basis, axis=0)
            if self.border_share:
                prepared = _without_border(prepared, direction, self.border_share)
            capped, clutter = _without_glare(prepared, direction)
            points = capped if capped.n_rows > 1 else points
        return _FeatureLevels(self, points, n_clusters, clutter)

    def choose(self, solver: Solver) -> Fit:
        if solver.settings.n_clusters == solver.settings.index == "auto":
            return choose_levels(solver, self)
        return super().choose(solver)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        levels = cast(LevelsEnergy, problem)
        variances = np.array([levels.variance, levels.scatter(levels.centers(x))])
        variances = np.tile(variances * levels.points.frame.scale**2, (levels.n_clusters, 1))
        centers = levels.decode(x)
        parameters = {"centers": centers, "shares": levels.shares(x), "variances": variances}
        if self.components or np.size(self.low) > 1:
            parameters["rank"] = self.scale.brightness(centers)
        return parameters

    @property
    def measures_each_image(self) -> bool:
        return self.remeasures

    def remeasure(self, parameters: Parameters, sample: Data) -> Self:
        if self._is_outside_levels(sample):
            values = inside_mask(sample.values, sample.weights)
            centers = parameters["centers"]
            warnings.warn(
                f"nearly all of this image lies outside the model's levels: its values run from "
                f"{values.min():g} to {values.max():g}, and the levels from {centers.min():g} to "
                f"{centers.max():g}. Convert it to the model's range, or fit it afresh",
                OutsideLevelsWarning,
                stacklevel=5,
            )
        return replace(self.with_noise_of(sample), exposure=self._exposure(parameters, sample))

    def _exposure(self, parameters: Parameters, sample: Data) -> float:
        """A field is known only up to a factor. Take the one that best suits the model's levels.

        Some part of the image is assumed to be lit as the model's was.
        """
        if sample.gain is None or self.components:
            return 1.0
        stride = max(sample.values.shape[1:3]) // 128 + 1
        sparse = sample.crop((slice(None, None, stride),) * 3)
        colours = inside_mask(sparse.values, sparse.weights) - self.black
        if not len(colours):
            return 1.0
        colours /= inside_mask(np.asarray(sparse.gain)[..., None], sparse.weights)
        colours = thinned(colours, 4000)
        levels = parameters["centers"] - self.black

        def misfit(factor: float) -> float:
            gaps = (colours[:, None] - factor * levels) / self.span
            return float(np.linalg.norm(gaps, axis=-1).min(axis=1).mean())

        darkest, brightest = self.field_range
        best = min(np.geomspace(1 / brightest, 1 / darkest, 41), key=misfit)
        return float(best) if misfit(best) < _BETTER_LIT * misfit(1) else 1.0

    def _is_outside_levels(self, sample: Data) -> bool:
        pixels = self.scale.pixels(sample.values, sample.weights)
        fractions = inside_mask(pixels, sample.weights)
        if (abs(fractions - 0.5) > 0.5 + _MARGIN).any(axis=1).mean() > _NEARLY_ALL:
            return True
        # A model whose darkest level is near 0 contains any dim image. A blank frame is no fault.
        return np.ptp(fractions, axis=0).max() < _SLIVER and has_structure(pixels, sample.weights)

    def membership(self, parameters: Parameters, prepared: Data) -> np.ndarray:
        return self.assign(parameters, prepared, fuzzy=True).membership

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        centers, start, own, scatter = self._labelling(parameters, cast(Denoised, prepared))
        coupling = neighbour_coupling(prepared.steps)

        def sweep(
            denoised: np.ndarray, evidence: np.ndarray, limits: np.ndarray, mask: np.ndarray | None
        ) -> tuple[np.ndarray]:
            first = start._replace(values=denoised)
            later = own._replace(values=evidence, limits=limits)
            return (np.moveaxis(mean_field(centers, first, later, coupling, mask), 0, -1),)

        images = start.values, own.values, np.asarray(own.limits), prepared.weights
        [membership] = interleaved(sweep, self.grain, *images)
        if self.grain > 1:
            membership = window_mean(membership, grain_window(self.grain), prepared.weights)
        labels = hard_labels(membership)
        temperature = _DOUBT * scatter / float(np.max(own.variance))
        if fuzzy and self.calibrated and temperature > 1:
            # A possible impulse has only its neighbours' word, which is not overstated.
            powers = np.where(np.isinf(own.limits), np.float32(1 / temperature), np.float32(1))
            membership = _softened(membership, labels, powers)
        return Assignment(labels, membership)

    def _labelling(self, parameters: Parameters, prepared: Denoised) -> _Labelling:
        centers = self.to_features(parameters["centers"])
        priors = np.log(parameters["shares"])
        fitted, scatter = parameters["variances"][0]
        noise = (1 - DENOISED_SHARE) * np.square(self.deviations)
        variance = np.maximum(noise, _TEXTURE_SHARE * scatter + GRID**-2)
        prior_share = _PRIOR_SHARE
        # An impulse says nothing for itself, and would go to the largest cluster.
        if self.follows_shares and self.impulse_share < _FEW_IMPULSES:
            # This puts each boundary where the fitted mixture has it.
            prior_share = max(prior_share, fitted / variance.max())
        start = DataTerm(prepared.values, fitted, priors)
        own = DataTerm(prepared.evidence, variance, prior_share * priors, prepared.limits)
        labelling = _Labelling(centers, start, own, scatter)
        if len(centers) == 2 and self.object_width:
            top = int(np.argmax(self.polarity * parameters["centers"].sum(axis=1)))
            return self._levelled(labelling, top, prepared)
        return labelling

    def _levelled(self, labelling: _Labelling, top: int, prepared: Denoised) -> _Labelling:
        """On one axis from the ground at 0 to the cluster `top` at 1, with every object near 1."""
        centers, start, own, scatter = labelling
        ground = centers[1 - top]
        axis = centers[top] - ground
        axis /= axis @ axis or 1

        def heights(features: np.ndarray) -> np.ndarray:
            return np.dot(features - ground.astype(np.float32), axis[:, None].astype(np.float32))

        may_be_impulse = np.isfinite(prepared.limits)[..., None]
        noisy = np.where(may_be_impulse, start.values, own.values)
        denoised, evidence = objects.levelled(
            heights(start.values),
            heights(noisy),
            prepared.weights,
            prepared.steps,
            self.object_width,
            self.is_writing,
        )

        # Faint objects are decided near the ground, so it is the ground's noise that counts.
        deviations = [law.deviation for law in self.growth] or self.deviations
        noise = (1 - DENOISED_SHARE) * np.square(deviations) @ axis**2
        scatter *= axis @ axis
        variance = max(noise, _TEXTURE_SHARE * scatter, GRID**-2)
        return _Labelling(
            heights(centers),
            DataTerm(denoised, variance, start.priors),
            DataTerm(
                evidence, variance, _PRIOR_SHARE * start.priors, np.full_like(own.limits, np.inf)
            ),
            scatter,
        )

    def halo(self, data: Data) -> int:
        reach = restoration.reach(data.steps) + SWEEPS + (self.grain > 1)
        around = objects.reach(data.steps, self.object_width) if self.object_width else 0
        return self.grain * reach + around

    def findings(self, labels: np.ndarray, prepared: Data | None) -> dict[str, object]:
        return describe(self)


def _softened(membership: np.ndarray, labels: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Each pixel's memberships to its power, renormalised. Their order stays."""
    softer = membership ** powers[..., None]
    is_label = labels[..., None] == np.arange(membership.shape[-1])
    softer[is_label] *= np.float32(1 + 1e-6)  # Or rounding could make a tie.
    return softer / softer.sum(axis=-1, keepdims=True).clip(1e-30)


def _without_border(prepared: Data, direction: np.ndarray, share: float) -> Data:
    darkness = prepared.values @ direction.astype(np.float32)
    inside = np.ones(darkness.shape, bool) if prepared.weights is None else prepared.weights
    return replace(prepared, weights=page_pixels(darkness, inside, share))


def _without_glare(prepared: Data, direction: np.ndarray) -> tuple[Points, float]:
    """The image's points, drawn in toward the ground, so that a few bright objects can't rule.

    The ground's own deviation comes with them. As the fit's noise, it keeps the ground whole.
    """
    sample = inside_mask(prepared.values, prepared.weights)
    sample = thinned(sample, 20_000)
    strengths = sample @ direction
    is_bare = strengths <= quantile(strengths, min(2 * rank_of_mode(strengths), 1))
    ground = np.median(sample[is_bare], axis=0)
    heights = np.linalg.norm(sample - ground, axis=1) * np.sign((sample - ground) @ direction)
    cap = _GLARE * object_level(heights)
    points = prepared.points
    if cap <= 0:
        return points, 0.0
    offsets = points.frame.leave(points.take()) - ground
    offsets *= cap / np.linalg.norm(offsets, axis=1, keepdims=True).clip(cap)
    rows = (ground + offsets).astype(points.tiles.dtype)  # Another type would be compiled anew.
    clutter = min(-quantile(heights, _ONE_DEVIATION_BELOW), _MOST_CLUTTER * cap)
    return Points(rows, points.weights * points.frame.heaviest), clutter


class _FeatureLevels(LevelsEnergy):
    """The objective on a method's features, which takes and gives centres in the image's units."""

    def __init__(self, method: NoiseAware, points: Points, n_clusters: int, clutter: float) -> None:
        noise = max(_NOISE_LEFT * max(method.deviations), clutter)
        softness = _VOLUME_SOFTNESS if method.follows_shares else _SOFTNESS
        super().__init__(points, n_clusters, noise, softness=softness)
        self.method = method

    def encode(self, centers: ArrayLike) -> np.ndarray:
        colours = np.asarray(centers, float)
        components = self.method.components
        shape = self.n_clusters, len(components[0] if components else self.method.basis)
        if colours.ndim == 1 and shape[1] == 1:
            colours = colours[:, None]
        if colours.shape[-2:] != shape:
            raise ValueError(
                f"the centres must be finite and of shape {shape}, not {colours.shape}"
            )
        return super().encode(self.method.to_features(colours))

    def decode(self, x: ArrayLike) -> np.ndarray:
        return self.method.to_colours(super().decode(x))
