"""What preparing a table's columns gains: python table_preparation.py DATA_FOLDER

The folder holds tables/wholesale.csv. The other tables are generated.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import fuzzymoo as fm

N_TABLES = 6
N_ROWS = 400
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def money(rng, groups, n_groups):
    centers = rng.permuted(np.tile(3.0 * np.arange(n_groups), (3, 1)), axis=1).T
    return pd.DataFrame(np.exp(rng.normal(centers[groups], 0.6)).round(2)).add_prefix("spend ")


def opinions(rng, groups, n_groups):
    places = rng.normal(rng.uniform(0, 4, (n_groups, 10))[groups], 0.7).round().clip(0, 4)
    return pd.DataFrame(np.take(AGREEMENT, places.astype(int))).add_prefix("Q")


def categories(rng, groups, n_groups):
    """Latent classes: a row gives its class's answer to 3 questions in 4, and any to the rest."""
    usual = rng.integers(4, size=(n_groups, 8))[groups]
    answers = np.where(rng.random(usual.shape) < 0.75, usual, rng.integers(4, size=usual.shape))
    return pd.DataFrame(np.take(["red", "green", "blue", "grey"], answers)).add_prefix("Q")


def mixed(rng, groups, n_groups):
    numbers = rng.normal(rng.normal(0, 3, (n_groups, 3))[groups])
    return categories(rng, groups, n_groups).iloc[:, :3].join(pd.DataFrame(numbers).add_prefix("x"))


def survey(rng, groups, n_groups):
    return opinions(rng, groups, n_groups).assign(age=rng.integers(18, 80, len(groups)))


def categories_and_age(rng, groups, n_groups):
    return categories(rng, groups, n_groups).assign(age=rng.integers(18, 80, len(groups)))


def ticks(rng, groups, n_groups):
    chances = rng.choice([0.1, 0.85], (n_groups, 16))[groups]
    boxes = np.where(rng.random(chances.shape) < chances, "x", "")
    return pd.DataFrame(boxes).add_prefix("Uses ").assign(age=rng.integers(18, 80, len(groups)))


def distances(rng, groups, n_groups):
    points = rng.normal(rng.normal(0, 3, (n_groups, 6))[groups])
    return pd.DataFrame(cdist(points, points, "cityblock")).add_prefix("item ")


def generated(make, **options):
    """The mean ARI, and how many counts were right."""
    scores = []
    n_right = 0
    for seed in range(N_TABLES):
        rng = np.random.default_rng(seed)
        n_groups = 2 + seed % 3
        groups = rng.integers(n_groups, size=N_ROWS)
        result = fm.cluster_table(make(rng, groups, n_groups), **options)
        scores.append(adjusted_rand_score(groups, result.labels))
        n_right += result.n_clusters == n_groups
    return f"ARI {np.mean(scores):.2f}, count right in {n_right} of {N_TABLES}"


def main(folder):
    for log in False, None:
        wholesale = folder / "tables" / "wholesale.csv"
        result = fm.cluster_table(wholesale, truth="Channel", log=log)
        print(f"wholesale, log={log}: {result.n_clusters} clusters, ARI {result.scores.ari:.2f}")
        print(f"money, log={log}: {generated(money, log=log)}")
    for make in opinions, survey, ticks, categories, categories_and_age, distances:
        print(f"{make.__name__}: {generated(make)}")
    print(f"mixed: {generated(mixed, categories='all')}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
