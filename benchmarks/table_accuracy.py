"""How often the automatic count is right, and how good the clusters are at the true count.

    python benchmarks/table_accuracy.py [--data FOLDER]

FOLDER holds labelled CSV tables, with the label in the last column. It takes a few minutes.
"""

import argparse
import warnings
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


def calinski_harabasz_count(table):
    """It needs bounds, and gets kind ones."""

    def score(count):
        labels = KMeans(count, n_init=3, random_state=0).fit_predict(table.rows)
        return calinski_harabasz_score(table.rows, labels)

    return max(range(max(2, table.count - 6), table.count + 7), key=score)


def default_count(table):
    return FuzzyClustering(method="mixture", random_state=0).fit(table.rows).n_clusters_


def rand_index(model, table):
    grouped = table.labels >= 0
    labels = model(table.count).fit_predict(table.rows)
    return adjusted_rand_score(table.labels[grouped], labels[grouped])


def optimum_reached(table):
    """For five seeds: within 0.1% of those, a long search and one from the true centres?"""
    means = [table.rows[table.labels == k].mean(axis=0) for k in set(table.labels) - {-1}]
    runs = [FuzzyCMeans(table.count, 2, random_state=seed) for seed in range(5)]
    runs.append(FuzzyCMeans(table.count, 2, "swap:patience=40", random_state=5))
    runs.append(FuzzyCMeans(table.count, 2, random_state=6, init=means))
    energies = np.array([run.fit(table.rows).objective_ for run in runs])
    return energies[:5] <= 1.001 * energies.min()


def print_cells(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    suites = {"Public": read_folder(arguments.data)} if arguments.data else {}
    suites |= {"Even seeds": generated((0, 2, 4)), "Odd seeds": generated((1, 3, 5))}
    rules = {"default": default_count, "Calinski-Harabasz": calinski_harabasz_count}
    warnings.filterwarnings("ignore", "the fit has collapsed")  # m = 2 on wide tables.

    headings = *(f"Count: {name}" for name in rules), *(f"ARI: {name}" for name in MODELS)
    print_cells("Tables", *headings, "FCM optimum")
    print("|---" * (len(headings) + 2) + "|")
    misses = []
    for suite, tables in suites.items():
        tables = list(tables)
        found = np.array([[rule(table) for table in tables] for rule in rules.values()])
        right = found == [table.count for table in tables]
        several = [table for table in tables if table.count > 1]
        means = (np.mean([rand_index(model, t) for t in several]) for model in MODELS.values())
        runs = [reached for table in several for reached in optimum_reached(table)]
        hits = (f"{hits} of {len(tables)}" for hits in right.sum(axis=1))
        print_cells(suite, *hits, *(f"{mean:.3f}" for mean in means), f"{sum(runs)} of {len(runs)}")
        misses += [
            f"{tables[i].name} ({found[0, i]} for {tables[i].count})"
            for i in np.flatnonzero(~right[0])
        ]
    print(f"\nThe default's misses: {', '.join(misses) or 'none'}")


if __name__ == "__main__":
    main()
