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
from fuzzymoo.common.checks import number_above
from fuzzymoo.common.wording import counted, list_some
from fuzzymoo.filters.scenes.defects.anomalies import Inspection, inspect_cloth
from fuzzymoo.filters.scenes.defects.cloth import Cloth
from fuzzymoo.filters.scenes.images import scaled, value_range, without_impulses
from fuzzymoo.objectives.base import ClusteringProblem
from fuzzymoo.objectives.fcm.kernel import Assignment, fcm_assign

_CONTRAST_POWER = 2  # Tuned on AITEX: FCM then cuts a flaw at a little over half its peak.
_SHADE_AXIS = 0.3  # Short, so that two clusters are sound and flawed,
_SHADE_STRETCH = 4  # and then long, so that further ones are dark and light.
_USUAL_DEFECT = (0.65, 0.0)  # Where a fit puts the second centre, on average.
_CLEAR = 0.2  # Tuned on AITEX: every wrong verdict on sound cloth was nearer to the limit.
_HEADROOM = 1.5  # Tuned on drawn stripes, whose strength varies by a third from piece to piece.
_LEVELS = 64  # Coordinates are rounded, so that the pixels collapse into a few rows.
_GAP = 17  # Pixels. Marks that are closer than this are one defect.
_MOST_LISTED = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class InspectedCloth(Data):
    """An image as it came, with what was found in it."""

    parts: Parts
    """Sets of pixels with the same coordinates."""
    part_map: np.ndarray
    inspection: Inspection
    is_known_cloth: bool


@dataclass(frozen=True)
class Defects(SceneMethod):
    """Find what is unlike the rest of a piece of cloth, or of any even surface.

    Parameters
    ----------
    threshold : float, default 1.0
        The strength at which a flaw counts. Lower finds fainter flaws, and more false alarms.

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
    levels: tuple[float, ...] = field(default=(), repr=False)
    """The values of black and white. `calibrate` fills this and the next."""
    look: tuple[float, ...] = field(default=(), repr=False)
    """Of the sound cloth. In another image it tells which part is sound, even if most is not."""

    def __post_init__(self) -> None:
        number_above("threshold", self.threshold, 0)

    def calibrate(self, data: Data) -> Self:
        ranged = replace(self, levels=value_range(*flat_pixels(data)))
        return replace(ranged, look=tuple(ranged._cloth(data).usual_look().tolist()))

    def _cloth(self, data: Data) -> Cloth:
        pixels, mask = flat_pixels(data)
        image, _ = without_impulses(scaled(pixels, mask, *self.levels))
        return Cloth.of(image, mask)

    def prepare(self, data: Data) -> InspectedCloth:
        pixels, mask = flat_pixels(data)
        cloth = self._cloth(data)
        look = cloth.look_nearest(np.array(self.look))
        inspection = inspect_cloth(cloth, look, mask, self.threshold)

        contrast = inspection.contrast
        if not contrast.any():  # If the user asks for more clusters, they get the likeliest flaws.
            contrast = (inspection.strengths / (inspection.strengths.max() or 1)) ** 8
        contrast = np.rint(_LEVELS * contrast**_CONTRAST_POWER).astype(np.int32)
        shade = np.rint(_LEVELS * (inspection.shade + 1) / 2).astype(np.int32)
        parts = contrast * (_LEVELS + 1) + shade
        grid = np.indices((_LEVELS + 1, _LEVELS + 1)).reshape(2, -1).T / _LEVELS
        # Sound pixels keep a trace of their shade, so that a given count can still be fitted.
        shade_axis = (2 * grid[:, 1] - 1) * (_SHADE_AXIS * grid[:, 0] + 0.001)
        counted_parts = parts[mask]
        areas = np.bincount(counted_parts, minlength=len(grid))
        sums = [np.bincount(counted_parts, each, len(grid)) for each in pixels[mask].T]
        coordinates = np.column_stack([grid[:, 0], shade_axis])
        return InspectedCloth(
            data.values,
            data.weights,
            data.spacing,
            parts=Parts(coordinates, areas, areas, np.transpose(sums / np.maximum(areas, 1))),
            part_map=parts,
            inspection=inspection,
            is_known_cloth=look is not None,
        )

    def parts(self, prepared: Data, n_clusters: int) -> Parts:
        parts = cast(InspectedCloth, prepared).parts
        stretch = (1, _SHADE_STRETCH if n_clusters > 2 else 1)
        return parts._replace(coordinates=parts.coordinates * stretch)

    def count(self, prepared: Data) -> CountChoice:
        inspection = cast(InspectedCloth, prepared).inspection
        count = 2 if inspection.contrast.any() else 1
        return CountChoice(
            "flaw strength",
            {1: self.threshold, 2: float(inspection.strengths.max())},
            higher_is_better=True,
            best=count,
            runner_up=3 - count,
            clear_margin=_CLEAR * self.threshold,
            rule="at 1: the threshold",
        )

    def choose(self, solver: Solver) -> Fit:
        """Asking for one cluster declares the cloth sound, so its model tolerates what it has."""
        strength = float(cast(InspectedCloth, solver.prepared).inspection.strengths.max())
        if solver.settings.n_clusters == 1 and strength >= self.threshold:
            tolerant = replace(self, threshold=_HEADROOM * strength)
            solver = Solver(tolerant, tolerant.prepare(solver.prepared), solver.settings)
        return super().choose(solver)

    def parameters(self, problem: ClusteringProblem, x: np.ndarray) -> Parameters:
        parameters = super().parameters(problem, x)
        return parameters | {"rank": parameters["coordinates"][:, 0]}

    def adapt(self, parameters: Parameters, prepared: Data) -> Parameters:
        """Sound cloth has one cluster and flawed cloth has more, whatever was fitted."""
        cloth = cast(InspectedCloth, prepared)
        coordinates = parameters["coordinates"]
        if not cloth.inspection.contrast.any():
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
        marked = cloth.inspection.contrast > 0
        if labels.max() > 0:  # Otherwise max_clusters is 1, which must not hide a defect.
            marked &= labels > 0
        defects = _boxes(marked)
        places = [f"({box['x']}, {box['y']})" for box in defects]
        summary = "no defect"
        if defects:
            summary = f"{counted(len(defects), 'defect')} at (x, y) = {list_some(places, 3)}"
        if margin := cloth.inspection.margin_share:
            summary += (
                f"; {margin:.0%} at the side was taken for backing or selvedge, and not inspected"
            )
        if not cloth.is_known_cloth:
            summary += "; none of it looks like the model's cloth"
        return {
            "has_defect": bool(defects),
            "n_defects": len(defects),
            "defects": defects[:_MOST_LISTED],
            "strength": round(float(cloth.inspection.strengths.max()), 3),
            "margin_share": round(margin, 4),
            "is_known_cloth": cloth.is_known_cloth,
            "summary": summary,
        }


def _boxes(marked: np.ndarray) -> list[dict[str, int]]:
    groups = ndimage.label(ndimage.maximum_filter(marked, _GAP))[0] * marked
    sizes = np.bincount(groups.ravel())[1:].tolist()
    boxes = [
        {"x": x.start, "y": y.start, "width": x.stop - x.start, "height": y.stop - y.start}
        | {"pixels": size}
        for (y, x), size in zip(ndimage.find_objects(groups), sizes, strict=True)
    ]
    return sorted(boxes, key=lambda box: -box["pixels"])
