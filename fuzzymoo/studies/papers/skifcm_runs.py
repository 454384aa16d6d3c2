"""SKIFCM and its baselines, run on the paper's pictures under each reading of it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import skimage.measure

from fuzzymoo.imaging.result import Segmentation
from fuzzymoo.objectives.spatial.skifcm import StagedEnergy
from fuzzymoo.objectives.validity.indices import Partition
from fuzzymoo.studies.cases import Count
from fuzzymoo.studies.papers.claims import Reading, readings
from fuzzymoo.studies.papers.gallery import Picture
from fuzzymoo.studies.papers.iteration import PublishedIteration
from fuzzymoo.studies.papers.lab import Lab, Trials

WEAK_WINDOW = "SIFCM's window has the exponent 1"
UNNORMALISED = "intuitionistic memberships aren't normalised"
CHUANGS_ORDER = "p is the exponent of a pixel's own membership"
NARROW_KERNEL = "h is the deviation of the distances from the mean"
KERNEL_BOUND = "evaluating the kernel takes nearly all the time"
READINGS = readings([WEAK_WINDOW], [UNNORMALISED], [CHUANGS_ORDER], [NARROW_KERNEL], [KERNEL_BOUND])

SKIFCM = "SKIFCM"
UNPENALISED = "SKIFCM (alpha 0)"

_ITERATION = PublishedIteration(1e-5, 200)
_INDICES = {"V_PC": "partition-coefficient", "V_PE": "partition-entropy", "V_XB": "xie-beni"}


class Setting(NamedTuple):
    """What the paper sets for each picture."""

    alpha: float
    p: float
    q: float


class _Run(NamedTuple):
    labels: np.ndarray
    measures: dict[str, float]
    unnormalised: dict[str, float]
    """The indices that differ if intuitionistic memberships are left as they are."""


def methods(picture: Picture, setting: Setting, reading: Reading) -> dict[str, str]:
    """The paper's five methods, and SKIFCM without its penalty, as `segment` takes them."""
    own, window = (setting.p, setting.q) if CHUANGS_ORDER in reading else (setting.q, setting.p)
    width = [f"width={_narrow_width(picture)}"] if NARROW_KERNEL in reading else []
    skifcm = [f"nb={window}", f"own={own}", "floor=0", *width]
    return {
        "FCM": "fcm",
        "IFCM": "ifcm",
        "KIFCM": ":".join(["kifcm", *width]),
        "SIFCM": "sifcm:nb=1" if WEAK_WINDOW in reading else "sifcm",
        SKIFCM: "skifcm:" + ",".join([f"alpha={setting.alpha}", *skifcm]),
        UNPENALISED: "skifcm:" + ",".join(["alpha=0", *skifcm]),
    }


def _narrow_width(picture: Picture) -> float:
    pixels = np.atleast_3d(picture.pixels / 255)
    return float(np.linalg.norm(pixels - pixels.mean(axis=(0, 1)), axis=-1).std())


def trials_by_reading(
    lab: Lab, settings: Mapping[Picture, Setting], names: Sequence[str]
) -> dict[Reading, Trials]:
    """The named methods on each picture. Readings that agree on a method share its run."""
    found = {reading: Trials(list(settings)) for reading in READINGS}
    for picture, setting in settings.items():
        runs: dict[str, _Run] = {}
        for reading, trials in found.items():
            specs = methods(picture, setting, reading)
            for name in names:
                if specs[name] not in runs:
                    runs[specs[name]] = _run(lab, picture, specs[name])
                labels, measures, unnormalised = runs[specs[name]]
                changes = unnormalised if UNNORMALISED in reading else {}
                trials.add(picture, name, labels, **measures | changes)
    return found


def add_ours(lab: Lab, trials: Trials, name: str, method: str, count: Count = 2) -> None:
    """Add a method of ours, as a user would run it, on each picture."""
    for picture in trials.pictures:
        found, seconds = lab.segment(picture, count, method)
        # The paper's tasks have two classes: every kind of defect is one.
        labels = np.minimum(found.labels, 1)
        trials.add(picture, name, labels, **_measures(found, seconds))


def _run(lab: Lab, picture: Picture, method: str) -> _Run:
    found, seconds = lab.segment(picture, 2, method, optimizer=_ITERATION)
    return _Run(found.labels, _measures(found, seconds), _unnormalised_indices(found))


def _measures(found: Segmentation, seconds: float) -> dict[str, float]:
    assert found.fit
    measures = {title: 100 * found.index(index) for title, index in _INDICES.items()}
    measures["regions"] = skimage.measure.label(found.labels, background=-1).max()
    measures["iterations"] = found.fit.n_iter
    measures["seconds"] = seconds
    return measures


def _unnormalised_indices(found: Segmentation) -> dict[str, float]:
    """Only IFCM and KIFCM have any: a window normalises its result."""
    assert found.fit
    problem = found.fit.problem
    if not isinstance(problem, StagedEnergy) or problem.stages.has_window:
        return {}
    partition = Partition(problem.unnormalised(), found.fit.x)
    return {title: 100 * partition.score(index) for title, index in _INDICES.items()}
