"""`regions`: the few regions of a photograph that a person would draw."""

import math
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, cast

import numpy as np
from scipy import linalg, ndimage

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.scenes.base import Parts, SceneMethod, flat_pixels, group_means
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.common.checks import number_above
from fuzzymoo.filters.scenes import images
from fuzzymoo.filters.scenes.regions.merging import Hierarchies, merge_hierarchies
from fuzzymoo.filters.scenes.regions.superpixels import RegionGraph, superpixel_graph
from fuzzymoo.filters.scenes.regions.upsampling import follow_edges
from fuzzymoo.objectives.fcm.kernel import Assignment, fcm_assign

# Tuned on two thirds of Berkeley's training photographs.
_WORKING_PIXELS = 481 * 321
_STRENGTH = 0.11  # People draw about half of the borders that are this strong.
_COLOURLESS = 0.4  # Without hue, the same borders are this much weaker.
_COLOURFUL = 0.5  # The mean gradient of hue, below which an image is on its way to grey.
_NOISE_DULLS = 6.7  # And denoising weakens them by exp(-this x the noise's deviation).
_USUAL_CONTRAST = 15.0  # The deviation in CIELab, to which a duller image is raised.
_MOST_GAIN = 4.0
_CONTRAST_CELL = 8
_NOISY = 0.025  # The deviation, of white, above which it is noise and not grain.
_HEAVY_NOISE = 0.05  # This hides the finest detail, so it is removed at half the working size.
_SPARE_AXES = 2
_CONSENSUS_SHARE = 0.5  # Of the kernel. The rest is how often the runs agree.
_LABELLING_FUZZIFIER = 2.7  # A membership is then about how often people agree with the label.
_CLEAR = 0.75  # A lead in the share of the runs.


class Photograph(NamedTuple):
    """An image made ready for finding regions."""

    planes: np.ndarray
    """(channels, rows, columns) at full size, in 0..1."""
    noise: float
    """The deviation that is left in them."""
    lab: np.ndarray
    """At the working size, denoised."""
    weights: np.ndarray
    """The share of each working pixel that counts."""
    removed_noise: float
    """The deviation that denoising took from `lab`."""

    @classmethod
    def of(cls, pixels: np.ndarray, mask: np.ndarray) -> "Photograph":
        image = images.scaled(pixels, mask, *images.value_range(pixels, mask))
        image, noise = images.without_impulses(image)
        planes = np.ascontiguousarray(np.moveaxis(image, -1, 0))
        zoom = math.sqrt(_WORKING_PIXELS / mask.size)
        shape = tuple(max(round(zoom * side), 4) for side in mask.shape)
        removed = min(zoom, 1) * noise if min(zoom, 1) * noise > _NOISY else 0.0
        left = noise
        size = 0.5 if removed > _HEAVY_NOISE else 1.0
        if not removed:
            source = images.resized(planes, shape)
        elif size * zoom >= 1:  # Enlarged noise could not be told from texture.
            planes = source = images.denoised(planes, noise)
            left = 0.0
        else:
            smaller = tuple(round(size * side) for side in shape)
            source = images.denoised(images.resized(planes, smaller), size * zoom * noise)

        lab = np.zeros((3, *shape), np.float32)
        found = images.lab_planes(np.moveaxis(source, 0, -1))
        lab[: len(found)] = images.resized(found, shape)
        lab *= _gain(lab, 100 * noise * zoom)
        weights = images.resized(mask[None], shape)[0].clip(0, 1)
        return cls(planes, left, lab, weights, removed)


def _gain(lab: np.ndarray, noise: float) -> float:
    """Raises a dull image's contrast, and flattens one that holds nothing but noise."""
    cells = images.block_means(lab, _CONTRAST_CELL)
    broad, overall = (
        math.sqrt(each.var(axis=(1, 2)).sum()) + 1e-6 for each in (cells, lab[:, ::3, ::3])
    )
    from_noise = 2 * noise / _CONTRAST_CELL * math.sqrt(np.count_nonzero(cells.any(axis=(1, 2))))
    signal = max(1 - (from_noise / broad) ** 2, 0.01)
    return signal * min(max(_USUAL_CONTRAST / overall, 1), _MOST_GAIN)


@dataclass(frozen=True, eq=False, kw_only=True)
class Pieces(Data):
    """An image as it came, cut into pieces of a few superpixels each."""

    photograph: Photograph
    box: tuple[slice, slice]
    """Around the pixels that count."""
    piece_map: np.ndarray
    """Over that box, at half the working size."""
    hierarchies: Hierarchies
    dullness: float
    """From `_dullness`."""
    areas: np.ndarray
    colours: np.ndarray
    parts_by_count: dict[int, Parts] = field(default_factory=dict)


@dataclass(frozen=True)
class Regions(SceneMethod):
    """Split a photograph into objects and areas, by its edges, colours and textures.

    Parameters
    ----------
    detail : float, default 1.0
        At 2, borders half as strong part regions too, which gives about twice as many.

    Examples
    --------
    >>> import numpy as np, fuzzymoo as fm
    >>> image = np.zeros((60, 90))
    >>> image[20:40, 10:30] = image[20:40, 60:80] = 1
    >>> fm.segment(image, method="regions").sizes
    array([4600,  400,  400])
    """

    detail: float = 1.0

    is_reusable: ClassVar[bool] = False

    def __post_init__(self) -> None:
        number_above("detail", self.detail, 0)

    def prepare(self, data: Data) -> Pieces:
        pixels, mask = flat_pixels(data)
        (box,) = ndimage.find_objects(mask.view(np.uint8))
        photograph = Photograph.of(pixels[box], mask[box])
        superpixels, graph = superpixel_graph(photograph.lab, photograph.weights)
        hierarchies = merge_hierarchies(graph)
        piece_map = hierarchies.pieces[superpixels].astype(np.int16)

        counted = np.where(mask[box], np.moveaxis(pixels[box], -1, 0), 0)
        shares = images.resized(mask[box][None], piece_map.shape)[0].clip(0, 1)
        areas = np.bincount(piece_map.ravel(), shares.ravel())
        colours = images.resized(counted, piece_map.shape)
        sums = [np.bincount(piece_map.ravel(), each.ravel()) for each in colours]
        return Pieces(
            data.values,
            data.weights,
            data.spacing,
            photograph=photograph,
            box=box,
            piece_map=piece_map,
            hierarchies=hierarchies,
            dullness=_dullness(photograph, graph),
            areas=areas * mask.sum() / areas.sum(),
            colours=np.transpose(sums / np.maximum(areas, 1e-9)),
        )

    def count(self, prepared: Data) -> CountChoice:
        pieces = cast(Pieces, prepared)
        count, in_runs = pieces.hierarchies.counts(_STRENGTH * pieces.dullness / self.detail)
        count = min(count, int(np.count_nonzero(pieces.areas)))
        tried = range(max(min(*in_runs, count) - 1, 1), max(*in_runs, count) + 2)
        shares = {c: float(np.mean(in_runs == c)) for c in tried}
        return CountChoice(
            "share of the runs",
            shares,
            higher_is_better=True,
            best=count,
            runner_up=max(shares.keys() - {count}, key=shares.__getitem__),
            clear_margin=_CLEAR,
            rule="their consensus is chosen",
        )

    def parts(self, prepared: Data, n_clusters: int) -> Parts:
        """Each region of the consensus weighs the same, or FCM would halve the sky for a bird."""
        pieces = cast(Pieces, prepared)
        if n_clusters not in pieces.parts_by_count:
            regions, together = pieces.hierarchies.cut(n_clusters)
            kernel = together + _CONSENSUS_SHARE * ((regions[:, None] == regions) - together)
            areas = pieces.hierarchies.areas
            weights = areas / np.bincount(regions, areas)[regions]
            coordinates = principal_coordinates(kernel, weights, n_clusters + _SPARE_AXES)
            weights *= pieces.areas > 0
            start = group_means(coordinates, weights, regions, n_clusters)
            parts = Parts(coordinates, weights, pieces.areas, pieces.colours, start)
            pieces.parts_by_count[n_clusters] = parts
        return pieces.parts_by_count[n_clusters]

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        pieces = cast(Pieces, prepared)
        centers = parameters["coordinates"]
        coordinates = self.parts(pieces, len(centers)).coordinates
        of_pieces = fcm_assign(coordinates, centers, _LABELLING_FUZZIFIER, fuzzy)
        planes, noise, *_ = pieces.photograph
        regions = of_pieces.labels.astype(np.int16)
        owners = np.zeros(pieces.values.shape[:3], np.int16)
        owners[0][pieces.box] = follow_edges(pieces.piece_map, regions, planes, noise)
        return Assignment(regions[owners], of_pieces.membership.astype(np.float32)[owners])


def _dullness(photograph: Photograph, graph: RegionGraph) -> float:
    """How much weaker every border is for want of colour, and for the detail lost to noise."""
    area, _, hue_gradient = graph.sums.sum(axis=0)
    colour = np.interp(hue_gradient / area, (0, _COLOURFUL), (_COLOURLESS, 1))
    return float(colour) * math.exp(-_NOISE_DULLS * photograph.removed_noise)


def principal_coordinates(kernel: np.ndarray, weights: np.ndarray, n_axes: int) -> np.ndarray:
    """Points whose inner products are nearest to a kernel's: weighted kernel PCA, uncentred.

    Parameters
    ----------
    kernel : ndarray of shape (n, n)
    weights : ndarray of shape (n,)
    n_axes : int

    Returns
    -------
    ndarray of shape (n, at most n_axes)
    """
    roots = np.sqrt(weights)
    leading = max(len(weights) - n_axes, 0), len(weights) - 1
    variances, axes = linalg.eigh(roots[:, None] * kernel * roots, subset_by_index=leading)
    return (axes * np.sqrt(np.maximum(variances, 0)) / roots[:, None])[:, ::-1].copy()
