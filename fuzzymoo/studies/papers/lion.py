"""Han et al.: FCM by lion swarm, against FCM, GAFCM and PSOFCM on three photographs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fuzzymoo.common import optimizer_registry as names
from fuzzymoo.plotting.count_curve import draw_count
from fuzzymoo.plotting.figures import drawing
from fuzzymoo.studies.cases import image_case
from fuzzymoo.studies.comparison import compare
from fuzzymoo.studies.papers.claims import SAME, Evidence, Findings, Reading, itemised, readings
from fuzzymoo.studies.papers.gallery import Picture, four_levels
from fuzzymoo.studies.papers.iteration import PublishedIteration
from fuzzymoo.studies.papers.lab import Lab, Trials, by_method

PHOTOGRAPHS = {"3096": "clock", "42049": "camera", "253027": "coins"}  # And their stand-ins.
POPULATION = GENERATIONS = 100
SEEDS = 10

WHOLE_LEVELS = "FCM's threshold is for grey levels up to 255"
PER_PIXEL = "FCM's threshold is for the energy per pixel"
WHOLE_GA = "GAFCM's iterations are all its generations"
HISTOGRAM = "only the swarm merges equal pixels"
READINGS = readings([WHOLE_LEVELS, PER_PIXEL], [WHOLE_GA], [HISTOGRAM])

LION = "Lion"
FCM = "FCM"
OURS = "auto (ours)"
_THRESHOLD = 1e-3  # The paper's.
_FCM_IF = {WHOLE_LEVELS: "FCM (0 to 255)", PER_PIXEL: "FCM (per pixel)"}
_PLAIN_STEPS = f"{names.ALTERNATING}:accelerate=False"
_SEARCHES = {
    "GAFCM": f"{names.GA}:pop_size={{}}+{_PLAIN_STEPS}",
    "PSOFCM": f"{names.PSO}:pop_size={{}}+{_PLAIN_STEPS}",
    LION: f"{names.LION_PUBLISHED}:pop_size={{}},adult_share=0.2",
    "lion (ours)": f"{names.LION}:pop_size={{}},adult_share=0.2",
    "swap (ours)": names.SWAP,
}
_BASELINES = [FCM, "GAFCM", "PSOFCM"]


def run(lab: Lab) -> Findings:
    photographs = [lab.gallery.berkeley(*names) for names in PHOTOGRAPHS.items()]
    shapes = four_levels()
    lab.use([*photographs, shapes])
    runs = _two_clusters(lab, photographs)
    noisy = shapes.noisy(np.random.default_rng(lab.seed), "gaussian", variance=0.001)
    count_claim = _counts(lab, photographs, noisy)
    return {
        reading: [
            *_quality_claims(_with_one_fcm(runs, reading)),
            *_speed_claims(_with_one_fcm(runs, reading), reading),
            count_claim,
        ]
        for reading in READINGS
    }


def _two_clusters(lab: Lab, photographs: list[Picture]) -> pd.DataFrame:
    """Write the paper's figure and its Tables 1 to 3, as medians over seeds. Return the runs."""
    cases = {each.name: image_case(each.pixels / 255, 2, truth=each.truth) for each in photographs}
    iterations = {
        FCM: PublishedIteration(_THRESHOLD, GENERATIONS),
        _FCM_IF[WHOLE_LEVELS]: PublishedIteration(_THRESHOLD / 255**2, GENERATIONS),
        _FCM_IF[PER_PIXEL]: PublishedIteration(_THRESHOLD, GENERATIONS, per_pixel=True),
    }
    searches = {name: spec.format(POPULATION) for name, spec in _SEARCHES.items()}
    seeds = range(lab.seed, lab.seed + SEEDS)
    study = compare(cases, iterations | searches, seeds, POPULATION * GENERATIONS, workers=1)
    study.report(lab.file("report.html"))

    trials = Trials(photographs)
    for picture in photographs:
        for name in *_BASELINES, LION:
            trials.add(picture, name, np.asarray(study.labels(picture.name, name))[0])
        trials.add(picture, OURS, lab.segment(picture, 2, "auto")[0].labels)
    lab.grid("segmentations", trials)

    runs = study.runs.rename(columns={"problem": "picture", "optimizer": "method"})
    least = runs.groupby("picture").best.transform("min")
    runs["excess"] = 100 * (runs.best / least - 1)
    runs["accuracy"] *= 100
    runs["pixels"] = runs.picture.map({each.name: each.pixels.size for each in photographs})
    levels = {each.name: len(np.unique(each.pixels)) for each in photographs}
    runs["levels"] = runs.picture.map(levels)
    # FCM has the paper's rule for stopping. The paper gives none for the searches.
    keys = zip(runs.picture, runs.method, runs.seed, strict=True)
    to_target = [
        study[key].at[study[key].values <= target].astype(float).min(initial=np.inf)
        for key, target in zip(keys, least * (1 + SAME / 100), strict=True)
    ]
    runs["passes"] = np.where(runs.method.isin(iterations), runs.evaluations, to_target)
    one_at_a_time = runs.method.isin([*iterations, "swap (ours)"])
    runs["iterations"] = np.ceil(runs.passes / np.where(one_at_a_time, 1, POPULATION))
    measures = {
        "iterations": "iterations",
        "passes over the data in those": "passes",
        "passes in all": "evaluations",
        "seconds in all": "seconds",
        "energy above the least, %": "excess",
        "accuracy, %": "accuracy",
    }
    lab.table("tables-1-to-3", {title: by_method(runs, name) for title, name in measures.items()})
    return runs


def _with_one_fcm(runs: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """The runs of the searches, and as "FCM" those that stop as the reading says."""
    fcm = next((_FCM_IF[guess] for guess in reading if guess in _FCM_IF), FCM)
    return runs[runs.method.isin([fcm, *_SEARCHES])].replace({"method": {fcm: FCM}})


def _quality_claims(runs: pd.DataFrame) -> Iterator[Evidence]:
    excess = by_method(runs, "excess")
    accuracy = by_method(runs, "accuracy")
    fcm = runs[runs.method == FCM]
    yield Evidence(
        "FCM is sensitive to its start, and misses the least energy",
        fcm.excess > SAME,
        f"Its worst run ends {fcm.excess.max():,.4g}% above it",
    )
    yield Evidence(
        "GAFCM segments better than FCM",
        accuracy["GAFCM"] > accuracy[FCM] + SAME,
        f"Accuracy: {itemised(accuracy[[FCM, 'GAFCM']].mean(), unit='%')}",
    )
    yield Evidence(
        "The lion swarm finds lower energy than FCM and GAFCM",
        excess[LION] + SAME < excess[_BASELINES].min(axis=1),
        f"Above the least energy: {itemised(excess.mean(), '.3f', '%')}",
    )
    yield Evidence(
        "It makes fewer errors than they do",
        accuracy[LION] > accuracy[_BASELINES].max(axis=1) + SAME,
        f"Accuracy: {itemised(accuracy.mean(), unit='%')}",
    )


def _speed_claims(runs: pd.DataFrame, reading: Reading) -> Iterator[Evidence]:
    iterations = by_method(runs, "iterations")
    if WHOLE_GA in reading:
        iterations["GAFCM"] = GENERATIONS
    effort = by_method(runs, "seconds")
    ratio = "It takes {:.2g} times as long"
    if HISTOGRAM in reading:  # Our programs all merge them, so the work is counted and not timed.
        rows = np.where(runs.method == LION, runs.levels, runs.pixels)
        effort = by_method(runs.assign(work=runs.evaluations * rows), "work")
        ratio = "It computes {:.2g} times as many distances"
    for rival in FCM, "GAFCM":
        yield Evidence(
            f"It needs fewer iterations than {rival}",
            iterations[LION] < iterations[rival],
            f"Iterations: {itemised(iterations[[LION, rival]].mean())}",
        )
        yield Evidence(
            f"It takes less time than {rival}",
            effort[LION] < effort[rival],
            ratio.format(effort[LION].sum() / effort[rival].sum()),
        )


def _counts(lab: Lab, photographs: list[Picture], shapes: Picture) -> Evidence:
    """Section 2.4: the count with the least Xie-Beni index, by the swarm and at the optimum."""
    pictures = [*photographs, shapes]
    settings = {"index": "xie-beni", "min_clusters": 2, "max_clusters": 10}
    swarm = {"optimizer": _SEARCHES[LION].format(POPULATION), "max_iter": GENERATIONS}
    trials = Trials(pictures)
    size = 3 * len(pictures), 2.8
    with drawing(lab.file("xie-beni.png"), size, layout="constrained") as figure:
        for picture, axes in zip(pictures, figure.subplots(1, len(pictures)), strict=True):
            segmentations = {
                "Converged FCM": lab.segment(picture, "auto", "fcm", **settings)[0],
                LION: lab.segment(picture, "auto", "fcm", **settings, **swarm)[0],
                OURS: lab.segment(picture, "auto", "auto")[0],
            }
            for name, found in segmentations.items():
                trials.add(picture, name, found.labels, clusters=found.n_clusters)
            choice = segmentations[LION].count
            assert choice
            draw_count(axes, choice)
            axes.set(title=picture.name, yscale="log")
    counts = trials["clusters"]
    lab.table("counts", {"clusters": counts, "accuracy, %": trials["accuracy"]})
    lab.grid("counts", trials)
    return Evidence(
        "The Xie-Beni index finds the number of clusters",
        counts[LION] == [2] * len(photographs) + [4],
        f"For the photographs, which the paper splits in 2, and for 4 generated levels, it picks "
        f"{_joined(counts[LION])}; with converged FCM, {_joined(counts['Converged FCM'])}",
    )


def _joined(counts: pd.Series) -> str:
    return ", ".join(f"{count:.0f}" for count in counts)
