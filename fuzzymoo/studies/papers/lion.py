"""Han et al.: FCM by lion swarm, against FCM, GAFCM and PSOFCM on three photographs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fuzzymoo.plotting.count_curve import draw_count
from fuzzymoo.plotting.figures import drawing
from fuzzymoo.studies.cases import image_case
from fuzzymoo.studies.comparison import compare
from fuzzymoo.studies.papers.claims import SAME, Claim, itemised, tallied
from fuzzymoo.studies.papers.gallery import Picture, four_levels
from fuzzymoo.studies.papers.iteration import PublishedIteration
from fuzzymoo.studies.papers.lab import Lab, Trials, by_method

PHOTOGRAPHS = {"3096": "clock", "42049": "camera", "253027": "coins"}  # And their stand-ins.
POPULATION = GENERATIONS = 100
SEEDS = 10

LION, FCM = "Lion", "FCM"
_SEARCHES = {
    "GAFCM": "ga:pop_size={}+alternating:accelerate=False",
    "PSOFCM": "pso:pop_size={}+alternating:accelerate=False",
    LION: "lion-published:pop_size={},adult_share=0.2",
    "Lion (invariant)": "lion:pop_size={},adult_share=0.2",
}
_BASELINES = [FCM, "GAFCM", "PSOFCM"]


def run(lab: Lab) -> Iterator[Claim]:
    photographs = [lab.gallery.berkeley(*names) for names in PHOTOGRAPHS.items()]
    shapes = four_levels()
    lab.use([*photographs, shapes])
    yield from _two_clusters(lab, photographs)
    noisy = shapes.noisy(np.random.default_rng(lab.seed), "gaussian", variance=0.001)
    yield from _counts(lab, photographs, noisy)


def _two_clusters(lab: Lab, photographs: list[Picture]) -> Iterator[Claim]:
    """The paper's figure and its Tables 1 to 3, as medians over seeds."""
    cases = {each.name: image_case(each.pixels / 255, 2, truth=each.truth) for each in photographs}
    searches = {name: spec.format(POPULATION) for name, spec in _SEARCHES.items()}
    optimizers = {FCM: PublishedIteration(1e-3, GENERATIONS)} | searches
    seeds = range(lab.seed, lab.seed + SEEDS)
    study = compare(cases, optimizers, seeds, POPULATION * GENERATIONS, workers=1)
    study.report(lab.file("report.html"))

    trials = Trials(photographs)
    for picture in photographs:
        for name in optimizers:
            trials.add(picture, name, np.asarray(study.labels(picture.name, name))[0])
    lab.grid("segmentations", trials)

    runs = study.runs.rename(columns={"problem": "picture", "optimizer": "method"})
    least = runs.groupby("picture").best.transform("min")
    runs["excess"] = 100 * (runs.best / least - 1)
    runs["accuracy"] *= 100
    keys = zip(runs.picture, runs.method, runs.seed, strict=True)
    runs["passes"] = [
        study[key].at[study[key].values <= target].astype(float).min(initial=np.inf)
        for key, target in zip(keys, least * (1 + SAME / 100), strict=True)
    ]
    runs["iterations"] = np.ceil(runs.passes / np.where(runs.method == FCM, 1, POPULATION))
    measures = {
        f"iterations to within {SAME}% of the least energy": "iterations",
        "passes over the data to get there": "passes",
        "passes in all": "evaluations",
        "seconds in all": "seconds",
        "energy above the least, %": "excess",
        "accuracy, %": "accuracy",
    }
    lab.table("tables-1-to-3", {title: by_method(runs, name) for title, name in measures.items()})
    yield from _quality_claims(runs)
    yield from _speed_claims(runs)


def _quality_claims(runs: pd.DataFrame) -> Iterator[Claim]:
    excess, accuracy = by_method(runs, "excess"), by_method(runs, "accuracy")
    fcm = runs[runs.method == FCM]
    yield tallied(
        "FCM is sensitive to its start, and falls into local minima",
        fcm.excess > SAME,
        f"Its worst run ends {fcm.excess.max():.2g}% above the least energy",
    )
    yield tallied(
        "GAFCM segments better than FCM",
        accuracy["GAFCM"] > accuracy[FCM] + SAME,
        f"Accuracy: {itemised(accuracy[[FCM, 'GAFCM']].mean(), unit='%')}",
    )
    yield tallied(
        "The lion swarm finds lower energy than FCM and GAFCM",
        excess[LION] + SAME < excess[_BASELINES].min(axis=1),
        f"Above the least energy: {itemised(excess.mean(), '.3f', '%')}",
    )
    yield tallied(
        "It makes fewer errors than they do",
        accuracy[LION] > accuracy[_BASELINES].max(axis=1) + SAME,
        f"Accuracy: {itemised(accuracy.mean(), unit='%')}",
    )


def _speed_claims(runs: pd.DataFrame) -> Iterator[Claim]:
    iterations, passes, seconds = (by_method(runs, m) for m in ("iterations", "passes", "seconds"))
    for rival in FCM, "GAFCM":
        pair = [LION, rival]
        yield tallied(
            f"It needs fewer iterations than {rival}",
            iterations[LION] < iterations[rival],
            f"To within {SAME}% of the least energy: {itemised(iterations[pair].mean())}; "
            f"in passes over the data, {itemised(passes[pair].mean(), ',.0f')}",
        )
        yield tallied(
            f"It takes less time than {rival}",
            seconds[LION] < seconds[rival],
            f"It takes {seconds[LION].sum() / seconds[rival].sum():.1f} times as long",
        )


def _counts(lab: Lab, photographs: list[Picture], shapes: Picture) -> Iterator[Claim]:
    """Section 2.4: the count with the least Xie-Beni index, by the swarm and at the optimum."""
    pictures = [*photographs, shapes]
    settings = {"index": "xie-beni", "min_clusters": 2, "max_clusters": 10}
    swarm = {"optimizer": _SEARCHES[LION].format(POPULATION), "max_iter": GENERATIONS}
    trials = Trials(pictures)
    with drawing(
        lab.file("xie-beni.png"), (3 * len(pictures), 2.8), layout="constrained"
    ) as figure:
        for picture, axes in zip(pictures, figure.subplots(1, len(pictures)), strict=True):
            for name, search in ("Converged FCM", {}), (LION, swarm):
                found, _ = lab.segment(picture, "auto", "fcm", **settings, **search)
                trials.add(picture, name, found.labels, clusters=found.n_clusters)
            assert found.count
            draw_count(axes, found.count)
            axes.set(title=picture.name, yscale="log")
    counts = trials["clusters"]
    lab.table("counts", {"clusters": counts, "accuracy, %": trials["accuracy"]})
    lab.grid("counts", trials)
    yield tallied(
        "The Xie-Beni index finds the number of clusters",
        counts[LION] == [2] * len(photographs) + [4],
        f"For the photographs, which the paper splits in 2, and for 4 generated levels, it picks "
        f"{_joined(counts[LION])}; with converged FCM, {_joined(counts['Converged FCM'])}",
    )


def _joined(counts: pd.Series) -> str:
    return ", ".join(f"{count:.0f}" for count in counts)
