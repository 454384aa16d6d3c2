"""MIFCA's accuracy, its selection threshold on other photographs, and an ablation.

    python benchmarks/mifca_accuracy.py DATA [accuracy] [threshold] [ablation]

DATA holds berkeley/NAME.jpg and NAME.mat. All three parts take about five minutes.
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from mifca_images import NOISES, flat_images, foreground, photograph
from pymoo.optimize import minimize

import fuzzymoo as fm
from fuzzymoo.clustering.methods.interval.ivfcm import FoldWarning
from fuzzymoo.clustering.methods.interval.mifca import MIFCA
from fuzzymoo.clustering.metrics.scores import matched_accuracy, score_labels
from fuzzymoo.imaging.noise import add_noise
from fuzzymoo.imaging.pixels import image_data
from fuzzymoo.optimizers import Alternating, IntervalNSGA2

SEEDS = 101, 102, 103  # Not used while the method was tuned.
TUNED_ON = "3096", "15088"
THRESHOLDS = 0, 0.02, 0.03, 0.05, 0.1, 1e9


def print_table(headings, rows):
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def segmenter(**options):
    return lambda image, seed: fm.segment(image, random_state=seed, **options).labels


def flat_scores(label, cases):
    """For each image: whether the count is right, and the accuracy."""
    scores = []
    for seed, (_, image, classes) in enumerate(cases):
        labels = label(image, seed)
        scores.append((labels.max() == classes.max(), matched_accuracy(classes, labels)))
    return np.array(scores)


def flat_cells(scores):
    return f"{scores[:, 0].sum():.0f}/{len(scores)}", f"{scores[:, 1].mean():.2%}"


def aeroplane_scores(label, data, noises, seeds):
    """For each noisy copy of 3096: the count, the accuracy, and the darkest cluster's IoU."""
    grey, drawn = photograph(data, "3096")
    truth, scores = foreground(drawn[0]), []
    for noise in noises:
        for seed in seeds:
            labels = label(add_noise(grey, **NOISES[noise], random_state=seed), seed)
            iou = (truth & (labels == 0)).sum() / (truth | (labels == 0)).sum()
            scores.append((labels.max() + 1, matched_accuracy(truth, labels), iou))
    return np.array(scores)


def accuracy_tables(data):
    label, cases = segmenter(method="mifca"), [c for seed in SEEDS[:2] for c in flat_images(seed)]
    scores, noises = flat_scores(label, cases), np.array([case[0] for case in cases])
    rows = [(noise, *flat_cells(scores[noises == noise])) for noise in NOISES]
    rows.append(("All", *flat_cells(scores)))
    print_table(["Flat levels", "Right count", "Accuracy"], rows)

    rows = []
    for noise in NOISES:
        counts, accuracy, iou = aeroplane_scores(label, data, [noise], SEEDS).T
        right = f"{np.sum(counts == 2)}/{len(counts)}"
        rows.append((noise, right, f"{accuracy.mean():.2%}", f"{iou.mean():.3f} ({iou.min():.3f})"))
    print_table(["Berkeley 3096", "Two clusters", "Accuracy", "Object IoU (worst)"], rows)


def prepared_search(image):
    data = image_data(image)[0]
    method = MIFCA().calibrate(data)
    prepared = method.prepare(data)
    return method, prepared, method.objectives(prepared, 10, None)


def threshold(data):
    """One search for each photograph and noise, chosen from at each threshold."""
    names = sorted({path.stem for path in data.glob("berkeley/*.jpg")} - set(TUNED_ON))
    found, best = [], []
    for name in names:
        grey, drawn = photograph(data, name)
        for noise in "Gaussian 0.01", "Impulses 10%":
            method, prepared, problem = prepared_search(add_noise(grey, **NOISES[noise]))
            X = minimize(problem, IntervalNSGA2(), seed=0).pop.get("X")

            def judge(member, prepared=prepared, drawn=drawn):
                labels = member.model.assign_prepared(prepared, fuzzy=False).labels[0]
                ari = np.mean(
                    [score_labels(each[::3, ::3], labels[::3, ::3]).ari for each in drawn]
                )
                return member.n_clusters, ari, member.scores["separated-pbm"] > 0

            fronts = [replace(method, max_xie_beni=t).front(problem, X, True) for t in THRESHOLDS]
            found.append([judge(front[front.chosen]) for front in fronts])
            front = fronts[-1]
            best.append(max(judge(front[front.best(count)])[1] for count in front.counts))

    rows = []
    for value, (counts, ari, passed) in zip(THRESHOLDS, np.moveaxis(found, 0, -1), strict=True):
        name = {0: "0 (Xie-Beni alone)", 1e9: "None (PBM alone)"}.get(value, str(value))
        cells = f"{passed.sum():.0f}/{len(passed)}", f"{counts.mean():.1f}", f"{ari.mean():.3f}"
        rows.append((name, *cells))
    rows.append(("The best count, in hindsight", "", "", f"{np.mean(best):.3f}"))
    print_table(["Threshold", "Runs with a member under it", "Mean count", "Mean ARI"], rows)


def without_evolution(image, seed):
    """Converged FCM at each count, on the same intervals, and then the same rule."""
    method, prepared, problem = prepared_search(image)
    X = []
    for count in range(problem.min_clusters, problem.max_clusters + 1):
        single = problem.at_count(count)
        X.append(problem.encode(single.decode(minimize(single, Alternating(), seed=seed).X)))
    front = method.front(problem, np.array(X), True)
    return front[front.chosen].model.assign_prepared(prepared, fuzzy=False).labels[0]


def ablation(data):
    variants = {
        "`mifca`": segmenter(method="mifca"),
        "No filter": segmenter(method="mifca:h=0"),
        "Intervals of no width": segmenter(method="mifca:alpha=0,beta=0"),
        "The Gaussian membership": segmenter(method="mifca:shape=gaussian"),
        "No evolution: the first population": segmenter(method="mifca", max_iter=1),
        "No evolution: FCM at each count": without_evolution,
        "Stock NSGA-II": segmenter(method="mifca", optimizer="nsga2"),
        "`mifca-published`": segmenter(method="mifca-published"),
    }
    cases = list(flat_images(SEEDS[2]))

    def rows():
        for name, label in variants.items():
            _, accuracy, iou = aeroplane_scores(label, data, NOISES, SEEDS[:1]).mean(axis=0)
            yield name, *flat_cells(flat_scores(label, cases)), f"{accuracy:.2%}", f"{iou:.3f}"

    print_table(["Variant", "Right count", "Accuracy", "3096: accuracy", "3096: IoU"], rows())


if __name__ == "__main__":
    warnings.simplefilter("ignore", FoldWarning)
    parts = {"accuracy": accuracy_tables, "threshold": threshold, "ablation": ablation}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
