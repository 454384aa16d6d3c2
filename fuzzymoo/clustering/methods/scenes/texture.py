"""`texture`: classes of texture and colour."""

import functools
import math
from dataclasses import dataclass, field, replace
from typing import Self, cast

import numpy as np
from scipy import linalg

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.scenes.base import Parts, SceneEnergy, SceneMethod, flat_pixels
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.common.checks import whole_number
from fuzzymoo.filters.scenes import images
from fuzzymoo.filters.scenes.texture.agglomeration import Cells, Grouping
from fuzzymoo.filters.scenes.texture.borders import SITE, patch_densities, site_memberships
from fuzzymoo.filters.scenes.texture.gabor import CELL, texture_features
from fuzzymoo.filters.scenes.texture.potts import (
    ClassMoments,
    Densities,
    core_weights,
    smoothed_labels,
)
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment, fcm_assign

_MOST_PIXELS = 1024 * 1024  # A larger image is reduced, by default.
# Tuned on two thirds of the Outex mosaics.
_CLEAR = 3.0  # Log odds.
_PULL_TO_CLASS = 0.5
_FIRST_BLUR = 2.5  # Cells.
_SWEEPS = 6


@dataclass(frozen=True, eq=False, kw_only=True)
class Textured(Data):
    """An image as it came, with its texture features."""

    lab: np.ndarray
    """(planes, rows, columns), reduced by the method's scale."""
    mask: np.ndarray
    """The share of each of those pixels that counts."""
    features: np.ndarray
    """(features, rows of cells, columns of cells)."""
    counted_cells: np.ndarray
    noise: float

    @functools.cached_property
    def cells(self) -> Cells:
        return Cells(self.features, self.counted_cells, len(self.lab))

    @functools.cached_property
    def groupings(self) -> list[Grouping]:
        return self.cells.groupings(self.noise)


@dataclass(frozen=True)
class Texture(SceneMethod):
    """Split an image by texture and colour. One class may be in several places.

    Parameters
    ----------
    scale : int or "auto", default "auto"
        The image is read at 1 / scale of its size, where the filters see periods of 3 to 25 pixels.
        "auto" is 1 up to a megapixel, and then as much as brings the image down to that.

    Examples
    --------
    >>> import numpy as np, fuzzymoo as fm
    >>> y, x = np.indices((128, 256))
    >>> stripes = np.where(x < 128, np.sin(x), np.sin(y))
    >>> fm.segment(stripes, method="texture").n_clusters
    2
    """

    scale: int | str = "auto"
    levels: tuple[float, ...] = field(default=(), repr=False)
    """The values of black and white, which `calibrate` fills."""

    def __post_init__(self) -> None:
        if self.scale != "auto":
            whole_number("scale", self.scale, 1)

    def calibrate(self, data: Data) -> Self:
        pixels, mask = flat_pixels(data)
        fitting = math.ceil(math.sqrt(mask.size / _MOST_PIXELS))
        scale = fitting if self.scale == "auto" else self.scale
        return replace(self, scale=scale, levels=images.value_range(pixels, mask))

    def prepare(self, data: Data) -> Textured:
        pixels, mask = flat_pixels(data)
        scale = int(self.scale)
        image, noise = images.without_impulses(images.scaled(pixels, mask, *self.levels))
        reduced = images.block_means(np.moveaxis(image, -1, 0), scale)
        lab = images.lab_planes(np.moveaxis(reduced, 0, -1))
        shares = images.block_means(mask, scale)
        features = texture_features(lab, shares)
        of_cells = images.block_means(shares, CELL)
        counted = of_cells >= 0.6 * of_cells.max()
        features = np.moveaxis(images.filled(np.moveaxis(features, 0, -1), counted), -1, 0)
        return Textured(
            data.values,
            data.weights,
            data.spacing,
            lab=lab,
            mask=shares,
            features=np.ascontiguousarray(features),
            counted_cells=counted,
            noise=noise / scale,
        )

    def count(self, prepared: Data) -> CountChoice:
        """Merging stops when even the most alike two classes are likelier two textures than one."""
        textured = cast(Textured, prepared)
        odds = {step.n_classes: step.distinctness for step in textured.groupings}
        count = max(count for count in odds if odds[count] > 0)
        # A count scores by how sure we are to reach it, and to stop there.
        scores = {c: min([odds[c], *(-odds[more] for more in odds if more > c)]) for c in odds}
        scores = {c: scores[c] for c in sorted(scores) if c <= count + 4 and len(scores) > 1}
        return CountChoice(
            "log odds",
            scores or {1: 0.0},
            higher_is_better=True,
            best=count,
            runner_up=max(scores.keys() - {count}, key=scores.__getitem__, default=None),
            clear_margin=2 * _CLEAR,
        )

    def parts(self, prepared: Data, n_clusters: int) -> Parts:
        """Cells on the axes that best tell the merged classes apart, drawn to their own class."""
        textured = cast(Textured, prepared)
        enough = [step for step in textured.groupings if step.n_classes >= n_clusters]
        grouping = enough[-1] if enough else textured.groupings[0]
        counted = textured.counted_cells
        windows = textured.cells.wide[counted.ravel()]
        labels = grouping.labels[counted]
        areas = images.block_means(textured.mask, CELL)[counted] * (CELL * int(self.scale)) ** 2
        sizes, means, covariances = ClassMoments.of(
            windows, labels, areas / areas.max(), grouping.n_classes, 0.1
        )
        drawn = windows + _PULL_TO_CLASS * (means[labels] - windows)
        within = np.average(covariances, axis=0, weights=sizes)
        axes = linalg.eigh(np.cov(drawn.T, bias=True), within)[1][:, ::-1]
        pixels, mask = flat_pixels(textured)
        side = CELL * int(self.scale)
        sums = images.block_means(np.where(mask, np.moveaxis(pixels, -1, 0), 0), side)
        colours = sums[:, counted] / images.block_means(mask, side)[counted]
        weights = 1 / sizes[labels]  # Or FCM would halve a large class, and lose a small one.
        return Parts(drawn @ axes[:, : max(n_clusters - 1, 1)], weights, areas, colours.T)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        """Each cluster's densities of cells' features and of patches, which label any image."""
        parameters = super().parameters(problem, x)
        energy = cast(SceneEnergy, problem)
        textured = cast(Textured, energy.prepared)
        cells = textured.cells
        counted = textured.counted_cells
        count = problem.n_clusters
        labels = np.zeros(counted.shape, np.intp)
        centers = parameters["coordinates"]
        fitted = fcm_assign(energy.parts.coordinates, centers, self.fuzzifier, fuzzy=False)
        labels[counted] = fitted.labels
        labels = images.filled(labels, counted)
        whitening, shifts, *scales = cells.moments(labels, count).densities()
        whitening = whitening @ cells.axes
        of_cells = Densities(whitening, shifts + whitening @ cells.middle, *scales)
        cores = core_weights(labels, counted)
        of_patches = patch_densities(textured.lab, labels, cores, count)
        # A border's cells hold two textures, so the colours are those of the cores.
        colours = energy.parts.colours
        cored = energy.parts._replace(areas=cores[counted])
        parameters["centers"] = cored.cluster_means(colours, centers, self.fuzzifier)
        for prefix, densities in ("cell", of_cells), ("patch", of_patches):
            parameters |= {f"{prefix}_{name}": each for name, each in densities._asdict().items()}
        return parameters

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        textured = cast(Textured, prepared)
        of_cells, of_patches = (
            Densities(*(parameters[f"{prefix}_{name}"] for name in Densities._fields))
            for prefix in ("cell", "patch")
        )
        features = textured.features
        counted = textured.counted_cells
        evidence = of_cells.evidence(features.reshape(len(features), -1))
        evidence = evidence.reshape(-1, *counted.shape) * counted
        labels = images.filled(images.blurred(evidence, _FIRST_BLUR).argmax(axis=0), counted)
        labels = smoothed_labels(evidence, labels, _SWEEPS)
        sites = site_memberships(textured.lab, textured.mask, labels, of_patches)
        return _at_pixels(sites, SITE * int(self.scale), textured.values.shape[1:3], fuzzy)


def _at_pixels(sites: np.ndarray, side: int, shape: tuple[int, ...], fuzzy: bool) -> Assignment:
    """One class at a time, so that labels alone need no room for every membership."""
    labels = np.zeros(shape, np.int16)
    largest = np.zeros(shape, np.float32)
    membership = np.empty((*shape, len(sites) * fuzzy), np.float32)
    for k, plane in enumerate(sites):
        own = images.to_pixels(plane, side, shape)
        labels[own > largest] = k
        np.maximum(largest, own, out=largest)
        if fuzzy:
            membership[..., k] = own
    return Assignment(labels[None], membership[None])
