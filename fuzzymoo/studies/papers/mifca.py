"""Zhao and Li: MIFCA against seven baselines on nine pictures, each under two noises."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fuzzymoo.imaging.result import Segmentation
from fuzzymoo.studies.cases import Count
from fuzzymoo.studies.papers import drawn
from fuzzymoo.studies.papers.claims import (
    SAME,
    Evidence,
    Findings,
    Reading,
    itemised,
    readings,
    tally,
)
from fuzzymoo.studies.papers.gallery import Picture, four_levels, generated
from fuzzymoo.studies.papers.iteration import PublishedIteration
from fuzzymoo.studies.papers.lab import Lab, Trials, by_method

# Stand-in, Gaussian variance and share of impulses. The paper names only the first two.
PHOTOGRAPHS = {
    "3096": ("clock", 0.01, 0.2),
    "15088": ("camera", 0.025, 0.1),
    "42049": ("coins", 0.01, 0.1),
    "86016": ("cell", 0.01, 0.1),
    "167062": ("page", 0.01, 0.1),
    "62096": ("text", 0.01, 0.1),
}

# The first reading is `mifca-published`. A guess changes its settings, or only its choice.
_GUESSES = {
    "the membership is a Gaussian": "shape=gaussian",
    "the filter's threshold is h": "threshold=1",
    "the filter's threshold is one grey level": f"threshold={1 / 30}",
}
GAUSSIAN, *THRESHOLDS = _GUESSES
PBM = "the index is PBM"
READINGS = readings([GAUSSIAN], THRESHOLDS, [PBM])
OURS = ["mifca (ours)", "auto (ours)"]


def _column(reading: Reading) -> str:
    return f"MIFCA, if {' and '.join(reading)}" if reading else "MIFCA"


# One search serves both indices, since they only choose from its front.
_SEARCHED = [reading for reading in READINGS if PBM not in reading]
_BY_PBM = {_column(reading): _column((*reading, PBM)) for reading in _SEARCHED}
_FORMS = {
    _column(reading): ",".join(
        ["mifca-published:value_range=(0,1)", *(_GUESSES[guess] for guess in reading)]
    )
    for reading in _SEARCHED
}

ITERATIONS = {
    "FCM": "fcm",
    "FCM_S1": "fcm-s1:b=6",
    "IT2FCM": "it2fcm",
    "IFCM": "ifcm-xu-wu:value_range=(0,1)",
    "IVFCM": "ivfcm:value_range=(0,1)",
}
# Their defaults are the paper's P, G, Pc, Pm, lambda, r and s; h is 30/255 of the range.
SEARCHES = {
    "MOVGA": "movga",
    "MSFCA": f"msfca:h={30 / 255}",
    **_FORMS,
    OURS[0]: "mifca:value_range=(0,1)",
}
_BASELINES = [*ITERATIONS, "MOVGA", "MSFCA"]
STARTS = 5
_CORNER_SLACK = 5  # Percent of the corner: the paper judges it by eye.


def run(lab: Lab) -> Findings:
    photographs = [lab.gallery.berkeley(number, row[0]) for number, row in PHOTOGRAPHS.items()]
    evidence = [
        generated("knife", 1 - drawn.knife(), [70, 170], grain=6),
        generated("shoe print", 1 - drawn.shoe_print(), [70, 170], grain=6),
    ]
    shapes = four_levels()
    lab.use([shapes, *photographs, *evidence])
    rng = np.random.default_rng(lab.seed)

    def noisy(picture: Picture, variance: float, amount: float) -> list[Picture]:
        gaussian = picture.noisy(rng, "gaussian", variance=variance)
        return [gaussian, picture.noisy(rng, "salt-and-pepper", amount=amount)]

    synthetic = _trials(lab, noisy(shapes, 0.01, 0.1), "table-1-synthetic")
    lab.grid("figures-2-3-synthetic", _shown(synthetic))
    spread = _spread_over_starts(lab, synthetic.pictures)

    pairs = zip(photographs, PHOTOGRAPHS.values(), strict=True)
    pictures = [each for picture, row in pairs for each in noisy(picture, *row[1:])]
    natural = _trials(lab, pictures, "table-2-photographs")
    lab.grid("figures-4-to-7-photographs", _shown(natural), pictures[:4])
    lab.grid("other-photographs", _shown(natural), pictures[4:])

    pictures = [each for picture in evidence for each in noisy(picture, 0.006, 0.04)]
    forensic = _trials(lab, pictures, "forensic")
    lab.grid("figures-8-to-11-forensic", _shown(forensic))

    detail = "MIFCA best keeps a knife's and a shoe print's detail"
    return {
        reading: [
            *_synthetic_claims(synthetic, spread, _column(reading)),
            *_natural_claims(natural, _column(reading)),
            _unbeaten(detail, forensic["accuracy"], _column(reading)),
        ]
        for reading in READINGS
    }


def _true_count(picture: Picture) -> int:
    assert picture.truth is not None
    return int(picture.truth.max()) + 1


def _at_true_count(lab: Lab, picture: Picture, name: str) -> Segmentation:
    count = _true_count(picture)
    if name in SEARCHES:
        return _searched(lab, picture, name, count)
    iteration = PublishedIteration(1e-5, 100)
    return lab.segment(picture, count, ITERATIONS[name], optimizer=iteration)[0]


def _searched(lab: Lab, picture: Picture, name: str, count: Count) -> Segmentation:
    index = "pbm" if name in _BY_PBM else "auto"  # Every front has Xie and Beni's index too.
    return lab.segment(picture, count, SEARCHES[name], index=index, min_clusters=2)[0]


def _by_each_index(name: str, found: Segmentation, count: int | None) -> dict[str, Segmentation]:
    """The members of a search's front that its indices choose, among all or at one count."""
    assert found.front
    fronts = {name: found.front}
    if name in _BY_PBM:
        fronts = {name: replace(found.front, rule="xie-beni"), _BY_PBM[name]: found.front}
    return {column: found.pick(front.best(count)) for column, front in fronts.items()}


def _trials(lab: Lab, pictures: list[Picture], table: str) -> Trials:
    """Every method at the true count, and what the searches get with a count of their own."""
    trials = Trials(pictures)
    unaided = Trials(pictures)
    for picture in pictures:
        count = _true_count(picture)
        for name in ITERATIONS:
            trials.add(picture, name, _at_true_count(lab, picture, name).labels)
        for name in SEARCHES:
            searched = _searched(lab, picture, name, "auto")
            own = _by_each_index(name, searched, None)
            if not (searched.front and count in searched.front.counts):
                searched = _at_true_count(lab, picture, name)
            for column, found in _by_each_index(name, searched, count).items():
                unaided.add(picture, column, own[column].labels, clusters=own[column].n_clusters)
                trials.add(picture, column, found.labels, right=own[column].n_clusters == count)
        trials.add(picture, OURS[1], lab.segment(picture, count, "auto")[0].labels)
    shown = _shown(trials)
    lab.table(table, {"accuracy, %": shown["accuracy"], "mean IoU, %": shown["iou"]})
    shown = _shown(unaided)
    lab.table(
        f"{table}-own-count", {"clusters": shown["clusters"], "accuracy, %": shown["accuracy"]}
    )
    return trials


def _shown(trials: Trials) -> Trials:
    """Tables and figures hold the first reading alone."""
    others = {_column(reading) for reading in READINGS[1:]}
    return replace(trials, rows=[row for row in trials.rows if row["method"] not in others])


def _spread_over_starts(lab: Lab, pictures: Sequence[Picture]) -> pd.DataFrame:
    """The range of each method's accuracy over seeds."""
    trials = Trials(pictures)
    for picture, seed in itertools.product(pictures, range(lab.seed, lab.seed + STARTS)):
        seeded = replace(lab, seed=seed)
        trials.add(picture, "IVFCM", _at_true_count(seeded, picture, "IVFCM").labels)
        for name in _BY_PBM:
            searched = _at_true_count(seeded, picture, name)
            for column, found in _by_each_index(name, searched, None).items():
                trials.add(picture, column, found.labels)
    return by_method(pd.DataFrame(trials.rows), "accuracy", np.ptp)


def _unbeaten(claim: str, scores: pd.DataFrame, form: str, measure: str = "Accuracy") -> Evidence:
    """A tie with the best baseline counts for the claim."""
    means = scores.mean()
    figures = (
        f"{measure}: {means[form]:.1f}%; "
        f"best baseline, {itemised(means[_BASELINES].nlargest(1), unit='%')}"
    )
    if form == _column(()):
        figures += f"; {itemised(means[OURS], unit='%')}"
    return Evidence(claim, scores[form] > scores[_BASELINES].max(axis=1) - SAME, figures)


def _synthetic_claims(trials: Trials, spread: pd.DataFrame, form: str) -> Iterator[Evidence]:
    """Section 2.1, and the introduction's motive, which the paper itself doesn't test."""
    gaussian = trials["accuracy"].iloc[0][[*_BASELINES, form]].rename({form: "MIFCA"})
    yield Evidence(
        "MSFCA and MIFCA resist Gaussian noise better than the rest",
        gaussian[["MSFCA", "MIFCA"]] > gaussian.drop(["MSFCA", "MIFCA"]).max(),
        f"Accuracy: {itemised(gaussian, unit='%')}",
    )
    yield _unbeaten("MIFCA is the most accurate on the synthetic image", trials["accuracy"], form)
    yield Evidence(
        "MIFCA depends less on its start than IVFCM",
        spread[form] < spread["IVFCM"] - SAME,
        f"Range of accuracy over {STARTS} seeds, in points: "
        f"IVFCM {spread['IVFCM'].mean():.1f}, MIFCA {spread[form].mean():.1f}",
    )


def _natural_claims(trials: Trials, form: str) -> Iterator[Evidence]:
    """Section 2.2."""
    yield _unbeaten("MIFCA is the most accurate on every photograph", trials["accuracy"], form)
    right = trials["right"] == 1
    yield Evidence(
        "Its index picks a fitting solution from the front (here: two clusters on the photographs)",
        right[form],
        ", ".join(f"{name} {tally(right[name])}" for name in ("MOVGA", "MSFCA", OURS[0])),
    )
    for number, subject in ("3096", "aeroplane"), ("15088", "boat"):
        overlap = trials["iou"].filter(regex=f"^{number},", axis=0)
        if len(overlap):
            yield _unbeaten(
                f"On {number} it best cuts out the {subject}", overlap, form, "Mean IoU"
            )
    planes = [each.name for each in trials.pictures if each.name.startswith("3096,")]
    if planes:
        # The corner is sky, and so belongs to the bright cluster.
        wrong = np.array(
            [100 * np.mean(trials.labels[each, form][-40:, :40] == 0) for each in planes]
        )
        yield Evidence(
            "On 3096 it gets the dark lower-left corner right",
            wrong < _CORNER_SLACK,
            f"Wrong in the corner's 40 x 40 pixels: {wrong.mean():.0f}%",
        )
