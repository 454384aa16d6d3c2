"""How often the automatic count is right, and how good the clusters are at the true count.

    python benchmarks/table_accuracy.py [--data FOLDER] [--rivals]

FOLDER holds labelled CSV tables, with the label in the last column. `--rivals` adds the counts of
k-means with Calinski-Harabasz and of a Gaussian mixture with BIC, which take some minutes.
"""

import argparse
import math
from pathlib import Path

import numpy as np
from labelled_tables import generated, read_folder
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score
from sklearn.mixture import GaussianMixture

from fuzzymoo import FuzzyClustering, FuzzyCMeans

MODELS = {
    "default": lambda count: FuzzyClustering(count, "mixture", random_state=0),
    "FCM": lambda count: FuzzyCMeans(count, random_state=0),
    "k-means": lambda count: KMeans(count, n_init=10, random_state=0),
    "Gaussian mixture": lambda count: GaussianMixture(count, random_state=0),
}


def nearby_counts(table, least):
    """The rivals need bounds, and get kind ones."""
    return range(max(least, table.count - 8), max(8, math.ceil(1.3 * table.count)) + 1)


def calinski_harabasz_count(table):
    def score(count):
        labels = KMeans(count, n_init=3, random_state=0).fit_predict(table.rows)
        return calinski_harabasz_score(table.rows, labels)

    return max(nearby_counts(table, 2), key=score)


def bic_count(table):
    def score(count):
        return GaussianMixture(count, random_state=0).fit(table.rows).bic(table.rows)

    return min(nearby_counts(table, 1), key=score)


def default_count(table):
    return FuzzyClustering(method="mixture", random_state=0).fit(table.rows).n_clusters_


def rand_index(model, table):
    grouped = table.labels >= 0
    labels = model(table.count).fit_predict(table.rows)
    return adjusted_rand_score(table.labels[grouped], labels[grouped])


def print_cells(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--rivals", action="store_true")
    arguments = parser.parse_args()
    suites = {"Public": read_folder(arguments.data)} if arguments.data else {}
    suites |= {"Even seeds": generated((0, 2, 4)), "Odd seeds": generated((1, 3, 5))}
    rules = {"default": default_count}
    if arguments.rivals:
        rules |= {"Calinski-Harabasz": calinski_harabasz_count, "BIC": bic_count}

    print_cells("Tables", *(f"Count: {name}" for name in rules), *(f"ARI: {m}" for m in MODELS))
    print("|---" * (1 + len(rules) + len(MODELS)) + "|")
    misses = []
    for suite, tables in suites.items():
        tables = list(tables)
        found = np.array([[rule(table) for table in tables] for rule in rules.values()])
        right = found == [table.count for table in tables]
        several = [table for table in tables if table.count > 1]
        means = (np.mean([rand_index(model, t) for t in several]) for model in MODELS.values())
        hits = (f"{hits} of {len(tables)}" for hits in right.sum(axis=1))
        print_cells(suite, *hits, *(f"{mean:.3f}" for mean in means))
        misses += [
            f"{tables[i].name} ({found[0, i]} for {tables[i].count})"
            for i in np.flatnonzero(~right[0])
        ]
    print(f"\nThe default's misses: {', '.join(misses) or 'none'}")


if __name__ == "__main__":
    main()
