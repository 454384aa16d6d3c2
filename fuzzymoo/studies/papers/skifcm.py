"""Peng et al.: SKIFCM against FCM, IFCM, KIFCM and SIFCM on patterns and fabric defects."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import skimage.measure

from fuzzymoo.studies.papers import drawn
from fuzzymoo.studies.papers.claims import SAME, Claim, itemised, tallied
from fuzzymoo.studies.papers.gallery import Picture, generated
from fuzzymoo.studies.papers.iteration import PublishedIteration
from fuzzymoo.studies.papers.lab import Lab, Trials

BASELINES = {"FCM": "fcm", "IFCM": "ifcm", "KIFCM": "kifcm", "SIFCM": "sifcm"}
SKIFCM = "SKIFCM"
_NO_WINDOW, _WINDOWED = ["FCM", "IFCM", "KIFCM"], ["SIFCM", SKIFCM]

# The paper's (alpha, p, q).
NOISY, FABRIC = (0.9, 5, 0), (0.9, 5, 1)
COLOUR = [(0.9, 1, 1), (0.9, 1, 1), (0.9, 4, 1), (0.45, 3, 1)]

# "10% Gaussian noise" may be a standard deviation or a variance, so both are run.
NOISES: list[dict[str, Any]] = [
    {"kind": "salt-and-pepper", "amount": 0.1},
    {"kind": "gaussian", "variance": 0.01},
    {"kind": "gaussian", "variance": 0.1},
    {"kind": "mixed", "variance": 0.01, "amount": 0.1},
]
AITEX = "0043_019_04", "0012_006_02", "0002_002_00", "0020_016_03"

_ITERATION = PublishedIteration(1e-5, 200)
_INDICES = {"V_PC": "partition-coefficient", "V_PE": "partition-entropy", "V_XB": "xie-beni"}
_FOUND = 75  # The mean IoU of cloth and defect, when about half of the defect overlaps.


def run(lab: Lab) -> Iterator[Claim]:
    patterns = [lab.gallery.batik(*pair) for pair in _patterns().items()]
    fabrics = [lab.gallery.fabric(*pair) for pair in zip(AITEX, drawn.DEFECTS, strict=True)]
    lab.use([*patterns, *fabrics])
    rng = np.random.default_rng(lab.seed)
    noisy = [each.in_grey().noisy(rng, **noise) for each in patterns[:2] for noise in NOISES]
    yield from _noisy_patterns(lab, noisy)
    yield from _colour_patterns(lab, patterns)
    yield from _defects(lab, [each.noisy(rng, "salt-and-pepper", amount=0.02) for each in fabrics])


def _patterns() -> dict[str, Picture]:
    """Batik motifs, the simplest first, and their stand-ins."""
    return {
        "kawung": generated("flowers", drawn.rosettes(2, 6), [(30, 45, 100), (225, 220, 200)], 8),
        "ceplok": generated("rings", drawn.rosettes(3, 5, 2), [(120, 20, 35), (240, 200, 90)], 14),
        "parang": generated("waves", drawn.waves(6), [(40, 110, 90), (215, 120, 140)], 20),
        "lereng": generated("stars", drawn.rosettes(4, 8), [(70, 60, 130), (200, 130, 60)], 20),
    }


def _skifcm(alpha: float, p: float, q: float) -> str:
    return f"skifcm:alpha={alpha},nb={p},own={q},floor=0"


def _measure(
    lab: Lab, trials: Trials, picture: Picture, name: str, method: str, optimizer: Any = _ITERATION
) -> None:
    found, seconds = lab.segment(picture, 2, method, optimizer=optimizer)
    assert found.fit
    measures = {title: 100 * found.index(index) for title, index in _INDICES.items()}
    measures["regions"] = skimage.measure.label(found.labels, background=-1).max()
    measures |= {"iterations": found.fit.n_iter, "seconds": seconds}
    trials.add(picture, name, found.labels, **measures)


def _trials(lab: Lab, pictures: Sequence[Picture], settings: Sequence[tuple]) -> Trials:
    trials = Trials(pictures)
    for picture, setting in zip(pictures, settings, strict=True):
        for name, method in (BASELINES | {SKIFCM: _skifcm(*setting)}).items():
            _measure(lab, trials, picture, name, method)
    return trials


def _percentages(trials: Trials, *measures: str) -> dict[str, pd.DataFrame]:
    return {f"{measure}, %": trials[measure] for measure in measures}


def _crispest(trials: Trials, where: str, published: str) -> Claim:
    coefficient, entropy = trials["V_PC"], trials["V_PE"]
    return tallied(
        f"{where}, SKIFCM has the best V_PC and V_PE ({published})",
        (coefficient.idxmax(axis=1) == SKIFCM) & (entropy.idxmin(axis=1) == SKIFCM),
        f"{coefficient[SKIFCM].mean():.2f}% and {entropy[SKIFCM].mean():.2f}%; "
        f"SIFCM {coefficient['SIFCM'].mean():.2f}% and {entropy['SIFCM'].mean():.2f}%",
    )


def _cleanest(trials: Trials, where: str) -> Claim:
    regions = trials["regions"]
    return tallied(
        f"{where}, SIFCM and SKIFCM remove noise that FCM, IFCM and KIFCM leave",
        regions[_WINDOWED].max(axis=1) < regions[_NO_WINDOW].min(axis=1),
        f"Connected regions: {itemised(regions.mean(), ',.0f')}",
    )


def _noisy_patterns(lab: Lab, pictures: list[Picture]) -> Iterator[Claim]:
    """Section 3.3."""
    trials = _trials(lab, pictures, [NOISY] * len(pictures))
    lab.grid("figure-2-simple-pattern", trials, pictures[: len(NOISES)])
    lab.grid("figure-3-varied-pattern", trials, pictures[len(NOISES) :])
    lab.table("table-1-noisy", _percentages(trials, "V_XB"))
    lab.table("table-2-noisy", _percentages(trials, "V_PC", "V_PE", "accuracy"))

    accuracy, xb = trials["accuracy"], trials["V_XB"]
    yield _cleanest(trials, "On patterns")
    yield tallied(
        "The kernel makes clustering more accurate (here: KIFCM against IFCM, under noise)",
        accuracy["KIFCM"] > accuracy["IFCM"] + SAME,
        f"Accuracy: {itemised(accuracy[['KIFCM', 'IFCM']].mean(), unit='%')}",
    )
    yield tallied(
        "Under noise, SKIFCM keeps detail better than SIFCM",
        accuracy[SKIFCM] > accuracy["SIFCM"] + SAME,
        f"Accuracy: {itemised(accuracy.mean(), unit='%')}",
    )
    yield tallied(
        "The window raises V_XB above that of FCM, IFCM and KIFCM",
        xb[_WINDOWED].min(axis=1) > xb[_NO_WINDOW].max(axis=1),
        f"Median V_XB: {itemised(xb.median(), unit='%')}",
    )
    yield tallied(
        "SKIFCM's V_XB is about 4.18% below SIFCM's",
        xb[SKIFCM] < xb["SIFCM"],
        f"SKIFCM's minus SIFCM's: {(xb[SKIFCM] - xb['SIFCM']).median():+.2f} points at the median",
    )
    yield _crispest(trials, "Under noise", "95.49% and 7.44%")


def _colour_patterns(lab: Lab, pictures: list[Picture]) -> Iterator[Claim]:
    """Section 3.4."""
    trials = _trials(lab, pictures, COLOUR)
    regions = trials["regions"]
    lab.grid("figure-4-colour", trials)
    lab.table("table-3-colour", _percentages(trials, "V_PC", "V_PE") | {"regions": regions})

    yield _crispest(trials, "In colour", "97.91% and 3.42%")
    yield tallied(
        "In colour, FCM has the worst V_PC (89.96%)",
        trials["V_PC"].idxmin(axis=1) == "FCM",
        f"V_PC: {itemised(trials['V_PC'].mean(), unit='%')}",
    )
    yield tallied(
        "In colour, SKIFCM's regions are the most continuous",
        regions[SKIFCM] <= regions.min(axis=1),
        f"Connected regions: {itemised(regions.mean(), ',.0f')}",
    )
    yield from _efficiency(lab, trials)


def _efficiency(lab: Lab, trials: Trials) -> Iterator[Claim]:
    """Section 3.6, and SKIFCM without the penalty that it credits."""
    plain = "SKIFCM (alpha 0)"
    for picture, (_, p, q) in zip(trials.pictures, COLOUR, strict=True):
        _measure(lab, trials, picture, plain, _skifcm(0, p, q))
    steps, seconds = trials["iterations"], trials["seconds"]
    lab.table("table-5-time", {"CPU seconds": seconds, "iterations": steps})
    yield tallied(
        "SKIFCM needs fewer iterations than KIFCM",
        steps[SKIFCM] < steps["KIFCM"],
        f"Iterations: {itemised(steps[[SKIFCM, 'KIFCM']].mean())}",
    )
    yield tallied(
        "The competitive penalty saves iterations",
        steps[SKIFCM] < steps[plain],
        f"Iterations: {itemised(steps[[SKIFCM, plain]].mean())}",
    )
    yield tallied(
        "SKIFCM takes less time than KIFCM",
        seconds[SKIFCM] < seconds["KIFCM"],
        f"It takes {seconds[SKIFCM].sum() / seconds['KIFCM'].sum():.1f} times as long",
    )


def _defects(lab: Lab, pictures: list[Picture]) -> Iterator[Claim]:
    """Section 3.5, and SKIFCM from fuzzymoo's start, since a random one can miss a defect."""
    trials = _trials(lab, pictures, [FABRIC] * len(pictures))
    yield _cleanest(trials, "On fabric")
    yield _crispest(trials, "On fabric", "99.76% and 0.40%, best on 3 of 4")
    for picture in pictures:
        _measure(lab, trials, picture, "SKIFCM (our start)", _skifcm(*FABRIC), "alternating")
    lab.grid("figure-5-defects", trials)
    lab.table("table-4-defects", _percentages(trials, "V_PC", "V_PE", "accuracy", "iou"))
    overlap = trials["iou"]
    yield tallied(
        f"SKIFCM finds every fabric defect (here: a mean IoU above {_FOUND}%)",
        overlap[SKIFCM] > _FOUND,
        f"Mean IoU: {itemised(overlap.mean(), unit='%')}",
    )
