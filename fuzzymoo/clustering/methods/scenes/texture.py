"""`texture`: clusters of texture and colour."""

import functools
import math
from dataclasses import dataclass, field, replace
from typing import Self, cast

import numpy as np
from scipy import linalg

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.scenes.base import (
    Parts,
    SceneEnergy,
    SceneMethod,
    flat_pixels,
    group_means,
)
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.common.checks import whole_number
from fuzzymoo.filters.scenes import images
from fuzzymoo.filters.scenes.texture.agglomeration import Cells, Partition
from fuzzymoo.filters.scenes.texture.borders import SITE, patch_densities, site_memberships
from fuzzymoo.filters.scenes.texture.gabor import CELL, log_light, texture_features
from fuzzymoo.filters.scenes.texture.potts import (
    Densities,
    Moments,
    core_weights,
    potts_labels,
)
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment, fcm_assign

_MOST_PIXELS = 1024 * 1024  # A larger image is reduced, by default.
# Tuned on two thirds of the Outex mosaics.
_CLEAR = 3.0  # Log odds.
_PULL_TO_CLUSTER = 0.5
_WINDOW_BLUR = 4.0  # Cells.
_FIRST_BLUR = 2.5  # Cells.
_SWEEPS = 6
# Chosen, for a count that is more than the image has.
_SURVIVING = 0.6  # A membership that some site must reach.
_RAISE = 0.5  # Nats.
_MOST_RAISES = 30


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
    def partitions(self) -> list[Partition]:
        return self.cells.agglomerate(self.noise)

    def partition(self, n_clusters: int) -> np.ndarray:
        """The cells' labels at the last step with enough clusters, or failing that by k-means."""
        enough = [step.labels for step in self.partitions if step.n_clusters >= n_clusters]
        return enough[-1] if enough else self.cells.k_means(n_clusters, 1)


@dataclass(frozen=True)
class Texture(SceneMethod):
    """Split an image by texture and colour. One cluster may be in several places.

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
        shares = images.block_means(mask, scale)
        lab = images.lab_planes(images.reduced(image, scale))
        light = log_light(lab[0], shares)
        lab /= images.to_pixels(np.exp(light), CELL, shares.shape)
        features = texture_features(lab, shares, light)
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
        """Merging stops when even the most alike two clusters are likely to differ."""
        odds = {step.n_clusters: step.log_odds for step in cast(Textured, prepared).partitions}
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
        """Cells on the discriminant axes of the merged clusters, drawn towards their own."""
        textured = cast(Textured, prepared)
        partition = textured.partition(n_clusters)
        counted = textured.counted_cells
        windows = images.blurred(textured.cells.planes, _WINDOW_BLUR)[:, counted].T
        labels = partition[counted]
        side = CELL * int(self.scale)
        areas = images.block_means(textured.mask, CELL)[counted] * side**2
        sizes, means, covariances = Moments.of(
            windows, labels, areas / areas.max(), labels.max() + 1, 0.1
        )
        drawn = windows + _PULL_TO_CLUSTER * (means[labels] - windows)
        within = np.average(covariances, axis=0, weights=sizes)
        axes = linalg.eigh(np.cov(drawn.T, bias=True), within)[1][:, ::-1]
        pixels, mask = flat_pixels(textured)
        sums = images.block_means(np.where(mask, np.moveaxis(pixels, -1, 0), 0), side)
        colours = sums[:, counted] / images.block_means(mask, side)[counted]
        weights = 1 / sizes[labels]  # Or FCM would halve a large cluster, and lose a small one.
        coordinates = drawn @ axes[:, : max(n_clusters - 1, 1)]
        start = group_means(coordinates, weights, labels, n_clusters)
        return Parts(coordinates, weights, areas, colours.T, start)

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
        cores = core_weights((labels == np.arange(count)[:, None, None]) & counted).sum(axis=0)
        of_patches = patch_densities(textured.lab, labels, cores, count)
        # A border's cells hold two textures, so the colours are those of the cores.
        cored = energy.parts._replace(areas=cores[counted])
        parameters["centers"] = cored.cluster_means(cored.colours, centers, self.fuzzifier)
        if count > self.count(textured).best:
            _raise_priors(textured, of_cells, of_patches)
        for prefix, densities in ("cell", of_cells), ("patch", of_patches):
            parameters |= {f"{prefix}_{name}": each for name, each in densities._asdict().items()}
        return parameters

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        of_cells, of_patches = (
            Densities(*(parameters[f"{prefix}_{name}"] for name in Densities._fields))
            for prefix in ("cell", "patch")
        )
        sites = _memberships(cast(Textured, prepared), of_cells, of_patches)
        return _at_pixels(sites, SITE * int(self.scale), prepared.values.shape[1:3], fuzzy)


def _memberships(textured: Textured, of_cells: Densities, of_patches: Densities) -> np.ndarray:
    """(clusters, rows of sites, columns of sites)."""
    counted = textured.counted_cells
    likelihoods = of_cells.log_likelihoods(textured.features) * counted
    labels = images.filled(images.blurred(likelihoods, _FIRST_BLUR).argmax(axis=0), counted)
    labels = potts_labels(likelihoods, labels, _SWEEPS)
    return site_memberships(textured.lab, textured.mask, labels, of_patches)


def _raise_priors(textured: Textured, of_cells: Densities, of_patches: Densities) -> None:
    """Smoothing erases clusters that hardly differ. Those that the user asked for must survive."""
    counted = images.block_means(textured.mask, SITE) > 0.5
    for _ in range(_MOST_RAISES):
        shares = _memberships(textured, of_cells, of_patches)[:, counted].max(axis=1, initial=0)
        if not (is_erased := shares < _SURVIVING).any():
            return
        of_cells.log_peaks[is_erased] += _RAISE
        of_patches.log_peaks[is_erased] += _RAISE


def _at_pixels(sites: np.ndarray, side: int, shape: tuple[int, ...], fuzzy: bool) -> Assignment:
    """One cluster at a time, so that labels alone need no room for every membership."""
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
