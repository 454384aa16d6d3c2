"""Zhao and Li: MIFCA against seven baselines on nine pictures, each under two noises."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fuzzymoo.imaging.segmentation import Segmentation
from fuzzymoo.studies.papers import drawn
from fuzzymoo.studies.papers.claims import SAME, Claim, itemised, tallied, tally, verdict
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
_FORMS = MIFCA, PUBLISHED = "MIFCA", "MIFCA (published)"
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
    PUBLISHED: "mifca-published:value_range=(0,1)",
    MIFCA: "mifca:value_range=(0,1)",
}
_BASELINES = [*ITERATIONS, "MOVGA", "MSFCA"]
STARTS = 5


def run(lab: Lab) -> Iterator[Claim]:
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

    yield from _synthetic(lab, noisy(shapes, 0.01, 0.1))
    pairs = zip(photographs, PHOTOGRAPHS.values(), strict=True)
    yield from _natural(lab, [each for picture, row in pairs for each in noisy(picture, *row[1:])])
    yield from _forensic(
        lab, [each for picture in evidence for each in noisy(picture, 0.006, 0.04)]
    )


def _true_count(picture: Picture) -> int:
    assert picture.truth is not None
    return int(picture.truth.max()) + 1


def _at_true_count(lab: Lab, picture: Picture, name: str) -> Segmentation:
    optimizer = PublishedIteration(1e-5, 100) if name in ITERATIONS else "auto"
    method = (ITERATIONS | SEARCHES)[name]
    return lab.segment(picture, _true_count(picture), method, optimizer=optimizer)[0]


def _trials(lab: Lab, pictures: list[Picture], table: str) -> Trials:
    """Every method at the true count, and what the searches get with a count of their own."""
    trials, unaided = Trials(pictures), Trials(pictures)
    for picture in pictures:
        count = _true_count(picture)
        for name in ITERATIONS:
            trials.add(picture, name, _at_true_count(lab, picture, name).labels)
        for name, method in SEARCHES.items():
            own, _ = lab.segment(picture, "auto", method, min_clusters=2)
            unaided.add(picture, name, own.labels, clusters=own.n_clusters)
            on_front = own.front and count in own.front.counts
            found = own.pick(n_clusters=count) if on_front else _at_true_count(lab, picture, name)
            trials.add(picture, name, found.labels, right_count=own.n_clusters == count)
    lab.table(table, {"accuracy, %": trials["accuracy"], "mean IoU, %": trials["iou"]})
    own_counts = {"clusters": unaided["clusters"], "accuracy, %": unaided["accuracy"]}
    lab.table(f"{table}-own-count", own_counts)
    return trials


def _for_both_forms(claim: str, cases: pd.DataFrame, figures: str) -> Claim:
    ours, published = cases[MIFCA], cases[PUBLISHED]
    return Claim(
        claim,
        f"True in {tally(ours)}; published form, {tally(published)}. {figures}",
        f"{verdict(ours)}; published form: {verdict(published)}",
    )


def _unbeaten(claim: str, scores: pd.DataFrame, measure: str = "Accuracy") -> Claim:
    """A tie with the best baseline counts for the claim."""
    means = scores.mean()
    return _for_both_forms(
        claim,
        scores.gt(scores[_BASELINES].max(axis=1) - SAME, axis=0),
        f"{measure}: {itemised(means[[MIFCA, PUBLISHED]], unit='%')}; "
        f"best baseline, {itemised(means[_BASELINES].nlargest(1), unit='%')}",
    )


def _synthetic(lab: Lab, pictures: list[Picture]) -> Iterator[Claim]:
    """Section 2.1."""
    trials = _trials(lab, pictures, "table-1-synthetic")
    lab.grid("figures-2-3-synthetic", trials)
    gaussian = trials["accuracy"].iloc[0].drop(PUBLISHED)
    yield tallied(
        "MSFCA and MIFCA resist Gaussian noise better than the rest",
        gaussian[["MSFCA", MIFCA]] > gaussian.drop(["MSFCA", MIFCA]).max(),
        f"Accuracy: {itemised(gaussian, unit='%')}",
    )
    yield _unbeaten("MIFCA is the most accurate on the synthetic image", trials["accuracy"])
    yield _starts(lab, pictures)


def _starts(lab: Lab, pictures: list[Picture]) -> Claim:
    """The introduction's motive, which the paper itself doesn't test."""
    trials = Trials(pictures)
    for picture, seed in itertools.product(pictures, range(lab.seed, lab.seed + STARTS)):
        for name in "IVFCM", PUBLISHED, MIFCA:
            trials.add(picture, name, _at_true_count(replace(lab, seed=seed), picture, name).labels)
    spread = by_method(pd.DataFrame(trials.rows), "accuracy", np.ptp)
    return _for_both_forms(
        "MIFCA depends less on its start than IVFCM",
        spread.lt(spread["IVFCM"] - SAME, axis=0),
        f"Range of accuracy over {STARTS} seeds, in points: {itemised(spread.mean())}",
    )


def _natural(lab: Lab, pictures: list[Picture]) -> Iterator[Claim]:
    """Section 2.2."""
    trials = _trials(lab, pictures, "table-2-photographs")
    lab.grid("figures-4-to-7-photographs", trials, pictures[:4])
    lab.grid("other-photographs", trials, pictures[4:])
    yield _unbeaten("MIFCA is the most accurate on every photograph", trials["accuracy"])
    right = trials["right_count"] == 1
    yield _for_both_forms(
        "Its index picks a fitting solution from the front (here: two clusters on the photographs)",
        right,
        f"MOVGA {tally(right['MOVGA'])}, MSFCA {tally(right['MSFCA'])}",
    )
    for number, subject in ("3096", "aeroplane"), ("15088", "boat"):
        if len(overlap := trials["iou"].filter(regex=f"^{number},", axis=0)):
            yield _unbeaten(f"On {number} it best cuts out the {subject}", overlap, "Mean IoU")
    if planes := [each.name for each in pictures if each.name.startswith("3096,")]:
        yield _corner(trials, planes)


def _corner(trials: Trials, names: list[str]) -> Claim:
    """The corner is sky, and so belongs to the bright cluster."""
    dark = pd.DataFrame(
        {form: 100 * np.mean(trials.labels[name, form][-40:, :40] == 0) for form in _FORMS}
        for name in names
    )
    return _for_both_forms(
        "On 3096 it gets the dark lower-left corner right",
        dark < SAME,
        f"Wrong in the corner's 40 x 40 pixels: {itemised(dark.mean(), '.0f', '%')}",
    )


def _forensic(lab: Lab, pictures: list[Picture]) -> Iterator[Claim]:
    """Section 2.3."""
    trials = _trials(lab, pictures, "forensic")
    lab.grid("figures-8-to-11-forensic", trials)
    yield _unbeaten("MIFCA best keeps a knife's and a shoe print's detail", trials["accuracy"])
