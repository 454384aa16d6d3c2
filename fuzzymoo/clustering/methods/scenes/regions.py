"""`regions`: the few regions of a photograph that a person would draw."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, cast

import numpy as np
from scipy import linalg, ndimage

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.scenes.base import (
    Scene,
    SceneMethod,
    allowed_count,
    flat_pixels,
    is_count_open,
)
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.common.checks import number_above
from fuzzymoo.filters.scenes import pictures
from fuzzymoo.filters.scenes.merging import merge_hierarchies
from fuzzymoo.filters.scenes.superpixels import RegionGraph, superpixel_graph
from fuzzymoo.filters.scenes.upsampling import follow_edges
from fuzzymoo.objectives.fcm.kernel import Assignment, fcm_assign

# Tuned on two thirds of Berkeley's training photographs.
_WORKING_PIXELS = 481 * 321
_STRENGTH = 0.12  # People draw about half of the borders that are this strong.
_SOFTNESS = 0.15
_COLOURLESS = 0.4  # Without hue, the same borders are this much weaker.
_COLOURFUL = 0.5  # The mean gradient of hue, below which a picture is on its way to grey.
_NOISE_DULLS = 7.0  # And denoising weakens them by exp(-this x the noise's deviation).
_USUAL_CONTRAST = 15.0  # The deviation in CIELab, to which a duller picture is raised.
_MOST_GAIN = 4.0
_NOISY = 0.025  # The deviation, of white, above which it is noise and not grain.
_MOST_AXES = 24
_CLEAR = 0.75  # A lead in the share of the runs.


class Photograph(NamedTuple):
    """A picture made ready for finding regions."""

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
    def of(cls, pixels: np.ndarray, inside: np.ndarray) -> "Photograph":
        picture = pictures.scaled(pixels, inside, *pictures.value_range(pixels, inside))
        picture, noise = pictures.without_impulses(picture)
        planes = np.ascontiguousarray(np.moveaxis(picture, -1, 0))
        zoom = math.sqrt(_WORKING_PIXELS / inside.size)
        shape = tuple(max(round(zoom * side), 4) for side in inside.shape)
        removed = min(zoom, 1) * noise if min(zoom, 1) * noise > _NOISY else 0.0
        if zoom >= 1 and removed:  # Enlarged noise could not be told from texture.
            planes = np.moveaxis(pictures.denoised(picture, noise), -1, 0)
        working = np.moveaxis(pictures.resized(planes, shape), 0, -1)
        if zoom < 1 and removed:
            working = pictures.denoised(working, removed)

        lab = np.zeros((3, *shape), np.float32)
        found = pictures.lab_planes(working)
        lab[: len(found)] = found
        contrast = math.sqrt(lab[:, ::4, ::4].var(axis=(1, 2)).sum())
        lab *= np.clip(_USUAL_CONTRAST / (contrast + 1e-6), 1, _MOST_GAIN)
        weights = pictures.resized(inside[None], shape)[0].clip(0, 1)
        return cls(planes, noise - removed * (zoom >= 1), lab, weights, removed)


@dataclass(frozen=True, eq=False, kw_only=True)
class Superpixels(Scene):
    """A scene whose parts are pieces of a few superpixels each."""

    parts: np.ndarray
    """A small map of them, over `box`."""
    box: tuple[slice, slice]
    """Around the pixels that count."""
    photograph: Photograph
    counts: np.ndarray
    """The number of regions in each run of merging."""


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
    fuzzifier: ClassVar[float] = 1.5

    def __post_init__(self) -> None:
        number_above("detail", self.detail, 0)

    def prepare(self, data: Data) -> Superpixels:
        pixels, inside = flat_pixels(data)
        (box,) = ndimage.find_objects(inside.view(np.uint8))
        photograph = Photograph.of(pixels[box], inside[box])
        superpixels, graph = superpixel_graph(photograph.lab, photograph.weights)
        hierarchies = merge_hierarchies(graph)
        parts = hierarchies.pieces[superpixels].astype(np.int16)

        strength = _STRENGTH * _dullness(photograph, graph) / self.detail
        together = hierarchies.togetherness(strength, _SOFTNESS)
        counted = np.where(inside[box], np.moveaxis(pixels[box], -1, 0), 0)
        shares = pictures.resized(inside[box][None], parts.shape)[0].clip(0, 1)
        areas = np.bincount(parts.ravel(), shares.ravel())
        colours = pictures.resized(counted, parts.shape)
        sums = [np.bincount(parts.ravel(), each.ravel()) for each in colours]
        return Superpixels(
            data.values,
            data.weights,
            data.spacing,
            coordinates=principal_coordinates(together, hierarchies.areas),
            areas=areas * inside.sum() / areas.sum(),
            colours=np.transpose(sums / np.maximum(areas, 1e-9)),
            parts=parts,
            box=box,
            photograph=photograph,
            counts=hierarchies.counts(strength),
        )

    def choose(self, solver: Solver) -> Fit:
        if not is_count_open(solver.settings):
            return super().choose(solver)
        scene = cast(Superpixels, solver.prepared)
        count = allowed_count(int(np.median(scene.counts)), solver.settings, scene.points)
        tried = range(max(min(*scene.counts, count) - 1, 1), max(*scene.counts, count) + 2)
        shares = {c: float(np.mean(scene.counts == c)) for c in tried}
        choice = CountChoice(
            "share of the runs",
            shares,
            higher_is_better=True,
            best=count,
            runner_up=max(shares.keys() - {count}, key=shares.__getitem__),
            clear_margin=_CLEAR,
            rule="the median over the runs of merging",
        )
        return replace(solver.solve(count), count=choice)

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        scene = cast(Superpixels, prepared)
        of_parts = fcm_assign(scene.coordinates, parameters["coordinates"], self.fuzzifier, fuzzy)
        planes, noise, *_ = scene.photograph
        regions = of_parts.labels.astype(np.int16)
        parts = np.zeros(scene.values.shape[:3], np.int16)
        parts[0][scene.box] = follow_edges(scene.parts, regions, planes, noise)
        return Assignment(regions[parts], of_parts.membership.astype(np.float32)[parts])


def _dullness(photograph: Photograph, graph: RegionGraph) -> float:
    """How much weaker every border is for want of colour, and for the detail lost to noise."""
    area, _, hue_gradient = graph.sums.sum(axis=0)
    colour = np.interp(hue_gradient / area, (0, _COLOURFUL), (_COLOURLESS, 1))
    return float(colour) * math.exp(-_NOISE_DULLS * photograph.removed_noise)


def principal_coordinates(together: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Points whose squared distances are twice the chance that two pieces are apart.

    Parameters
    ----------
    together : ndarray of shape (pieces, pieces)
        The chance that two are in one region.
    areas : ndarray of shape (pieces,)

    Returns
    -------
    ndarray of shape (pieces, axes)
        The leading axes of kernel PCA, with each piece weighted by its area.
    """
    roots = np.sqrt(areas / areas.sum())
    leading = max(len(areas) - _MOST_AXES, 0), len(areas) - 1
    variances, axes = linalg.eigh(roots[:, None] * together * roots, subset_by_index=leading)
    return (axes * np.sqrt(np.maximum(variances, 0)) / roots[:, None])[:, ::-1].copy()
