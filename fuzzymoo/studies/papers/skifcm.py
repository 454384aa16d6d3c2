"""Peng et al.: SKIFCM against FCM, IFCM, KIFCM and SIFCM on patterns and fabric defects."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fuzzymoo.studies.papers import drawn
from fuzzymoo.studies.papers.claims import SAME, Evidence, Findings, Reading, itemised
from fuzzymoo.studies.papers.gallery import Picture, generated
from fuzzymoo.studies.papers.lab import Lab, Trials
from fuzzymoo.studies.papers.skifcm_runs import (
    KERNEL_BOUND,
    READINGS,
    SKIFCM,
    UNPENALISED,
    Setting,
    add_ours,
    trials_by_reading,
)

_NO_WINDOW = ["FCM", "IFCM", "KIFCM"]
_WINDOWED = ["SIFCM", SKIFCM]
METHODS = [*_NO_WINDOW, *_WINDOWED]
OURS = "auto (ours)"

NOISY = Setting(0.9, 5, 0)
FABRIC = Setting(0.9, 5, 1)
COLOUR = [Setting(0.9, 1, 1), Setting(0.9, 1, 1), Setting(0.9, 4, 1), Setting(0.45, 3, 1)]

# "10% Gaussian noise" may be a standard deviation or a variance, so both are run.
NOISES: list[dict[str, Any]] = [
    {"kind": "salt-and-pepper", "amount": 0.1},
    {"kind": "gaussian", "variance": 0.01},
    {"kind": "gaussian", "variance": 0.1},
    {"kind": "mixed", "variance": 0.01, "amount": 0.1},
]
AITEX = "0043_019_04", "0012_006_02", "0002_002_00", "0020_016_03"

_FOUND = 75  # The mean IoU of cloth and defect, when about half of the defect overlaps.


def run(lab: Lab) -> Findings:
    patterns = [lab.gallery.batik(*pair) for pair in _patterns().items()]
    fabrics = [lab.gallery.fabric(*pair) for pair in zip(AITEX, drawn.DEFECTS, strict=True)]
    lab.use([*patterns, *fabrics])
    rng = np.random.default_rng(lab.seed)
    noisy = [each.in_grey().noisy(rng, **noise) for each in patterns[:2] for noise in NOISES]
    fabrics = [each.noisy(rng, "salt-and-pepper", amount=0.02) for each in fabrics]

    under_noise = trials_by_reading(lab, dict.fromkeys(noisy, NOISY), METHODS)
    in_colour = trials_by_reading(
        lab, dict(zip(patterns, COLOUR, strict=True)), [*METHODS, UNPENALISED]
    )
    on_fabric = trials_by_reading(lab, dict.fromkeys(fabrics, FABRIC), METHODS)
    _write_noisy(lab, under_noise[()])
    _write_colour(lab, in_colour[()])
    _write_defects(lab, on_fabric[()])
    return {
        reading: [
            *_noisy_claims(under_noise[reading]),
            *_colour_claims(in_colour[reading]),
            *_efficiency_claims(in_colour[reading], reading),
            *_defect_claims(on_fabric[reading]),
        ]
        for reading in READINGS
    }


def _patterns() -> dict[str, Picture]:
    """Batik motifs, the simplest first, and their stand-ins."""
    return {
        "kawung": generated("flowers", drawn.rosettes(2, 6), [(30, 45, 100), (225, 220, 200)], 8),
        "ceplok": generated("rings", drawn.rosettes(3, 5, 2), [(120, 20, 35), (240, 200, 90)], 14),
        "parang": generated("waves", drawn.waves(6), [(40, 110, 90), (215, 120, 140)], 20),
        "lereng": generated("stars", drawn.rosettes(4, 8), [(70, 60, 130), (200, 130, 60)], 20),
    }


def _write_noisy(lab: Lab, trials: Trials) -> None:
    add_ours(lab, trials, OURS, "auto")
    lab.grid("figure-2-simple-pattern", trials, trials.pictures[: len(NOISES)])
    lab.grid("figure-3-varied-pattern", trials, trials.pictures[len(NOISES) :])
    lab.table("table-1-noisy", _percentages(trials, "V_XB"))
    lab.table("table-2-noisy", _percentages(trials, "V_PC", "V_PE", "accuracy"))


def _write_colour(lab: Lab, trials: Trials) -> None:
    add_ours(lab, trials, OURS, "auto")
    lab.grid("figure-4-colour", trials)
    regions = {"regions": trials["regions"]}
    lab.table("table-3-colour", _percentages(trials, "V_PC", "V_PE") | regions)
    efforts = {"CPU seconds": trials["seconds"], "iterations": trials["iterations"]}
    lab.table("table-5-time", efforts)


def _write_defects(lab: Lab, trials: Trials) -> None:
    add_ours(lab, trials, "defects (ours)", "defects", "auto")
    lab.grid("figure-5-defects", trials)
    lab.table("table-4-defects", _percentages(trials, "V_PC", "V_PE", "accuracy", "iou"))


def _percentages(trials: Trials, *measures: str) -> dict[str, pd.DataFrame]:
    return {f"{measure}, %": trials[measure] for measure in measures}


def _crispest(trials: Trials, where: str, published: str) -> Evidence:
    coefficient = trials["V_PC"][METHODS]
    entropy = trials["V_PE"][METHODS]
    return Evidence(
        f"{where}, SKIFCM has the best V_PC and V_PE ({published})",
        (coefficient.idxmax(axis=1) == SKIFCM) & (entropy.idxmin(axis=1) == SKIFCM),
        f"{coefficient[SKIFCM].mean():.2f}% and {entropy[SKIFCM].mean():.2f}%; "
        f"SIFCM {coefficient['SIFCM'].mean():.2f}% and {entropy['SIFCM'].mean():.2f}%",
    )


def _cleanest(trials: Trials, where: str) -> Evidence:
    regions = trials["regions"]
    return Evidence(
        f"{where}, SIFCM and SKIFCM remove noise that FCM, IFCM and KIFCM leave",
        regions[_WINDOWED].max(axis=1) < regions[_NO_WINDOW].min(axis=1),
        f"Connected regions: {itemised(regions.mean(), ',.0f')}",
    )


def _noisy_claims(trials: Trials) -> Iterator[Evidence]:
    """Section 3.3."""
    accuracy = trials["accuracy"]
    xie_beni = trials["V_XB"][METHODS]
    yield _cleanest(trials, "On patterns")
    yield Evidence(
        "The kernel makes clustering more accurate (here: KIFCM against IFCM, under noise)",
        accuracy["KIFCM"] > accuracy["IFCM"] + SAME,
        f"Accuracy: {itemised(accuracy[['KIFCM', 'IFCM']].mean(), unit='%')}",
    )
    yield Evidence(
        "Under noise, SKIFCM keeps detail better than SIFCM",
        accuracy[SKIFCM] > accuracy["SIFCM"] + SAME,
        f"Accuracy: {itemised(accuracy.mean(), unit='%')}",
    )
    yield Evidence(
        "The window raises V_XB above that of FCM, IFCM and KIFCM",
        xie_beni[_WINDOWED].min(axis=1) > xie_beni[_NO_WINDOW].max(axis=1),
        f"Median V_XB: {itemised(xie_beni.median(), unit='%')}",
    )
    excess = xie_beni[SKIFCM] - xie_beni["SIFCM"]
    yield Evidence(
        "SKIFCM's V_XB is below SIFCM's (by about 4.18%)",
        excess < 0,
        f"SKIFCM's minus SIFCM's: {excess.median():+.2f} points at the median",
    )
    yield _crispest(trials, "Under noise", "95.49% and 7.44%")


def _colour_claims(trials: Trials) -> Iterator[Evidence]:
    """Section 3.4."""
    coefficient = trials["V_PC"][METHODS]
    regions = trials["regions"][METHODS]
    yield _crispest(trials, "In colour", "97.91% and 3.42%")
    yield Evidence(
        "In colour, FCM has the worst V_PC (89.96%)",
        coefficient.idxmin(axis=1) == "FCM",
        f"V_PC: {itemised(coefficient.mean(), unit='%')}",
    )
    yield Evidence(
        "In colour, SKIFCM's regions are the most continuous",
        regions[SKIFCM] <= regions.min(axis=1),
        f"Connected regions: {itemised(regions.mean(), ',.0f')}",
    )


def _efficiency_claims(trials: Trials, reading: Reading) -> Iterator[Evidence]:
    """Section 3.6, and SKIFCM without the penalty that it credits."""
    steps = trials["iterations"]
    effort = steps if KERNEL_BOUND in reading else trials["seconds"]
    yield Evidence(
        "SKIFCM needs fewer iterations than KIFCM",
        steps[SKIFCM] < steps["KIFCM"],
        f"Iterations: {itemised(steps[[SKIFCM, 'KIFCM']].mean())}",
    )
    yield Evidence(
        "The competitive penalty saves iterations",
        steps[SKIFCM] < steps[UNPENALISED],
        f"Iterations: {itemised(steps[[SKIFCM, UNPENALISED]].mean())}",
    )
    yield Evidence(
        "SKIFCM takes less time than KIFCM",
        effort[SKIFCM] < effort["KIFCM"],
        f"It takes {effort[SKIFCM].sum() / effort['KIFCM'].sum():.1f} times as long",
    )


def _defect_claims(trials: Trials) -> Iterator[Evidence]:
    """Section 3.5."""
    overlap = trials["iou"]
    yield _cleanest(trials, "On fabric")
    yield _crispest(trials, "On fabric", "99.76% and 0.40%, best on 3 of 4")
    yield Evidence(
        f"SKIFCM finds every fabric defect (here: a mean IoU above {_FOUND}%)",
        overlap[SKIFCM] > _FOUND,
        f"Mean IoU: {itemised(overlap.mean(), unit='%')}",
    )
