"""`defects`: sound cloth is cluster 0, and whatever is unlike it is the rest."""

from dataclasses import dataclass, field, replace
from typing import Self, cast

import numpy as np
from scipy import ndimage

from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.scenes.base import Parts, SceneMethod, flat_pixels
from fuzzymoo.clustering.model import Parameters
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.common.checks import number_above, whole_number
from fuzzymoo.common.wording import counted, list_some
from fuzzymoo.filters.scenes.defects.anomalies import Anomalies, find_anomalies
from fuzzymoo.filters.scenes.defects.cloth import Cloth
from fuzzymoo.filters.scenes.defects.weave import LEAST_PIECE, is_same_weave, oversampling
from fuzzymoo.filters.scenes.images import (
    block_means,
    reduced,
    scaled,
    value_range,
    without_impulses,
)
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment, fcm_assign

_CONTRAST_POWER = 2  # Tuned on AITEX: FCM then cuts a defect at a little over half its peak.
_SHADE_AXIS = 0.3  # Short, so that two clusters are sound and defective,
_SHADE_STRETCH = 4  # and then long, so that further ones are dark and light.
_USUAL_DEFECT = (0.65, 0.0)  # Where a fit puts the second centre, on average.
_CLEAR = 0.2  # Tuned on AITEX: every wrong verdict on sound cloth was nearer to the limit.
_HEADROOM = 1.5  # Tuned on drawn stripes, whose strength varies by a third from piece to piece.
_OTHER_CLOTH = 10.0  # The strength, in thresholds, of an image with none of the model's cloth.
_BINS = 64  # Coordinates are rounded, so that the pixels collapse into a few rows.
_GAP = 17  # Pixels. Marks that are closer than this are one defect.
_MOST_LISTED = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class InspectedCloth(Data):
    """An image as it came, with what was found in it."""

    parts: Parts
    """Sets of pixels with the same coordinates."""
    part_map: np.ndarray
    anomalies: Anomalies
    appearance: np.ndarray
    """Of the sound cloth: the model's, or else the image's usual one."""
    peaks: np.ndarray
    is_known_cloth: bool


@dataclass(frozen=True)
class Defects(SceneMethod):
    """Find what is unlike the rest of a piece of cloth, or of any even surface.

    Parameters
    ----------
    threshold : float, default 1.0
        The strength at which a defect counts. Lower finds fainter ones, and more false alarms.
    scale : int or "auto", default "auto"
        The image is read at 1 / scale of its size. "auto" reduces a close-up, until its threads
        are a few pixels apart.

    Examples
    --------
    >>> import numpy as np, fuzzymoo as fm
    >>> cloth = np.random.default_rng(0).normal(120, 10, (128, 128))
    >>> fm.segment(cloth, method="defects").findings["summary"]
    'no defect'
    >>> cloth[60:66, 40:46] -= 40
    >>> fm.segment(cloth, method="defects").findings["has_defect"]
    True
    """

    threshold: float = 1.0
    scale: int | str = "auto"
    levels: tuple[float, ...] = field(default=(), repr=False)
    """The values of black and white. A fit fills this and the rest."""
    appearance: tuple[float, ...] = field(default=(), repr=False)
    """Of the sound cloth. In another image it tells which part is sound, even if most is not."""
    peaks: tuple[float, ...] = field(default=(), repr=False)
    """Of the weave's spectrum, four numbers to each."""

    def __post_init__(self) -> None:
        number_above("threshold", self.threshold, 0)
        if self.scale != "auto":
            whole_number("scale", self.scale, 1)

    def calibrate(self, data: Data) -> Self:
        pixels, mask = flat_pixels(data)
        levels = value_range(pixels, mask)
        scale = self.scale
        if scale == "auto":
            scale = oversampling(scaled(pixels, mask, *levels).mean(axis=-1))
        return replace(self, scale=scale, levels=levels, appearance=(), peaks=())

    def prepare(self, data: Data) -> InspectedCloth:
        pixels, mask = flat_pixels(data)
        image, _ = without_impulses(scaled(pixels, mask, *self.levels))
        scale = int(self.scale)
        shares = block_means(mask, scale)
        small_mask = shares >= shares.max() / 2
        cloth = Cloth.of(reduced(image, scale), small_mask)
        known = np.array(self.appearance) if self.appearance else cloth.usual_appearance()
        sound = cloth.sound_appearance(known)
        is_known = sound is not None
        if is_known and self.appearance and min(small_mask.shape) >= LEAST_PIECE:
            is_known = is_same_weave(cloth.peaks, np.reshape(self.peaks, (-1, 4)))
        anomalies = None
        if sound is not None:
            found = find_anomalies(cloth, sound, small_mask, self.threshold)
            anomalies = found.enlarged(scale, mask)
        # Another weave never passes. Its own defects are outlined, or failing those, all of it.
        if anomalies is None or not (is_known or anomalies.contrast.any()):
            whole = mask.astype(np.float32)
            strength = _OTHER_CLOTH * self.threshold
            anomalies = Anomalies(whole, np.zeros_like(whole), strength * whole, 0.0)
        parts, part_map = _quantised(anomalies, pixels, mask)
        return InspectedCloth(
            data.values,
            data.weights,
            data.spacing,
            parts=parts,
            part_map=part_map,
            anomalies=anomalies,
            appearance=known,
            peaks=cloth.peaks,
            is_known_cloth=is_known,
        )

    def parts(self, prepared: Data, n_clusters: int) -> Parts:
        parts = cast(InspectedCloth, prepared).parts
        stretch = (1, _SHADE_STRETCH if n_clusters > 2 else 1)
        return parts._replace(coordinates=parts.coordinates * stretch)

    def count(self, prepared: Data) -> CountChoice:
        anomalies = cast(InspectedCloth, prepared).anomalies
        count = 2 if anomalies.contrast.any() else 1
        return CountChoice(
            "defect strength",
            {1: self.threshold, 2: float(anomalies.strengths.max())},
            higher_is_better=True,
            best=count,
            runner_up=3 - count,
            clear_margin=_CLEAR * self.threshold,
            rule="at 1: the threshold",
        )

    def choose(self, solver: Solver) -> Fit:
        """The model learns the cloth. One cluster declares it sound, with whatever it holds."""
        cloth = cast(InspectedCloth, solver.prepared)
        taught = replace(
            self,
            appearance=tuple(cloth.appearance.tolist()),
            peaks=tuple(cloth.peaks.ravel().tolist()),
        )
        strength = float(cloth.anomalies.strengths.max())
        if solver.settings.n_clusters == 1 and strength >= self.threshold:
            taught = replace(taught, threshold=_HEADROOM * strength)
            cloth = taught.prepare(cloth)
        return SceneMethod.choose(taught, Solver(taught, cloth, solver.settings))

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        parameters = super().parameters(problem, x)
        return parameters | {"rank": parameters["coordinates"][:, 0]}

    def adapt(self, parameters: Parameters, prepared: Data) -> Parameters:
        """Sound cloth has one cluster and defective cloth has more, whatever was fitted."""
        cloth = cast(InspectedCloth, prepared)
        coordinates = parameters["coordinates"]
        if not cloth.anomalies.contrast.any():
            coordinates = np.zeros((1, 2))
        elif coordinates[:, 0].max() < _USUAL_DEFECT[0] / 2:  # It was fitted on sound cloth.
            coordinates = np.array([(0, 0), _USUAL_DEFECT])
        parts = self.parts(cloth, len(coordinates))
        colours = parts.cluster_means(parts.colours, coordinates, self.fuzzifier)
        return {"centers": colours, "coordinates": coordinates, "rank": coordinates[:, 0]}

    def assign(self, parameters: Parameters, prepared: Data, fuzzy: bool) -> Assignment:
        cloth = cast(InspectedCloth, prepared)
        centers = parameters["coordinates"]
        coordinates = self.parts(cloth, len(centers)).coordinates
        of_parts = fcm_assign(coordinates, centers, self.fuzzifier, fuzzy)
        parts = cloth.part_map[None]
        return Assignment(of_parts.labels[parts], of_parts.membership.astype(np.float32)[parts])

    def findings(self, labels: np.ndarray, prepared: Data | None) -> dict[str, object]:
        """Whether there is a defect, and each one's box in pixels, the largest first."""
        cloth = cast(InspectedCloth, prepared)
        marked = cloth.anomalies.contrast > 0
        if labels.max() > 0:  # Otherwise max_clusters is 1, which must not hide a defect.
            marked &= labels > 0
        defects = _boxes(marked)
        places = [f"({box['x']}, {box['y']})" for box in defects]
        summary = "no defect"
        if defects:
            summary = f"{counted(len(defects), 'defect')} at (x, y) = {list_some(places, 3)}"
        if margin := cloth.anomalies.margin_share:
            summary += (
                f"; {margin:.0%} at the side was taken for backing or selvedge, and not inspected"
            )
        if not cloth.is_known_cloth:
            summary += "; it is not the model's cloth"
        return {
            "has_defect": bool(defects),
            "n_defects": len(defects),
            "defects": defects[:_MOST_LISTED],
            "strength": round(float(cloth.anomalies.strengths.max()), 3),
            "margin_share": round(margin, 4),
            "is_known_cloth": cloth.is_known_cloth,
            "summary": summary,
        }


def _quantised(
    anomalies: Anomalies, pixels: np.ndarray, mask: np.ndarray
) -> tuple[Parts, np.ndarray]:
    """The pixels in bins of contrast and shade, and each pixel's bin."""
    contrast = anomalies.contrast
    if not contrast.any():  # If the user asks for more clusters, they get the likeliest defects.
        contrast = (anomalies.strengths / (anomalies.strengths.max() or 1)) ** 8
    contrast_bins = np.rint(_BINS * contrast**_CONTRAST_POWER).astype(np.int32)
    shade_bins = np.rint(_BINS * (anomalies.shade + 1) / 2).astype(np.int32)
    bins = contrast_bins * (_BINS + 1) + shade_bins
    contrasts, shades = np.indices((_BINS + 1, _BINS + 1)).reshape(2, -1) / _BINS
    # Sound pixels keep a trace of their shade, so that a given count can still be fitted.
    shade_axis = (2 * shades - 1) * (_SHADE_AXIS * contrasts + 0.001)
    areas = np.bincount(bins[mask], minlength=len(shades))
    sums = [np.bincount(bins[mask], channel, len(shades)) for channel in pixels[mask].T]
    colours = np.transpose(sums / np.maximum(areas, 1))
    return Parts(np.column_stack([contrasts, shade_axis]), areas, areas, colours), bins


def _boxes(marked: np.ndarray) -> list[dict[str, int]]:
    groups = ndimage.label(ndimage.maximum_filter(marked, _GAP))[0] * marked
    sizes = np.bincount(groups.ravel())[1:].tolist()
    boxes = [
        {"x": x.start, "y": y.start, "width": x.stop - x.start, "height": y.stop - y.start}
        | {"pixels": size}
        for (y, x), size in zip(ndimage.find_objects(groups), sizes, strict=True)
    ]
    return sorted(boxes, key=lambda box: -box["pixels"])
