"""How good the default's clusters are, with the count open and given, and when it is "clear".

    python benchmarks/table_accuracy.py [--data FOLDER] [--peers]

FOLDER has the subfolders convex, other and real, of CSV tables whose columns label1, label2, ...
are reference labellings, with 0 for noise. All of them were used in tuning. Of the generated
tables, the "late" ones prompted the last changes, and the rest none. It takes two or three minutes.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import awkward_tables
import labelled_tables
import numpy as np
import pandas as pd
import shaped_tables
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score, confusion_matrix
from sklearn.mixture import GaussianMixture

from fuzzymoo import FuzzyClustering, FuzzyCMeans

RIGHT = 0.55  # An answer is right if it has the count of a reference, and a Rand index above this.

PEERS: dict[str, Callable] = {
    "HDBSCAN, open": lambda rows, count: HDBSCAN(
        min_cluster_size=int(np.clip(len(rows) // 50, 5, 50)), min_samples=10, copy=True
    ),
    "`fcm`, given": lambda rows, count: FuzzyCMeans(count, random_state=0),
    "k-means, given": lambda rows, count: KMeans(count, n_init=10, random_state=0),
    "Gaussian mixture, given": lambda rows, count: GaussianMixture(count, random_state=0),
}


class Case(NamedTuple):
    kind: str
    name: str
    rows: np.ndarray
    references: list[np.ndarray]
    """Labellings, with -1 for the rows that aren't scored."""


def public(folder: Path) -> Iterator[Case]:
    for kind in "convex", "other", "real":
        for path in sorted((folder / kind).glob("*.csv")):
            frame = pd.read_csv(path)
            labels = frame.filter(regex="^label")
            rows = frame.drop(columns=labels.columns).to_numpy(float)
            yield Case(f"Public, {kind}", path.stem, rows, [*labels.to_numpy().T - 1])


def generated() -> Iterator[Case]:
    for kind, module in ("convex", labelled_tables), ("other", shaped_tables):
        for draw, seeds in ("late", [41, 43, 45]), ("fresh", [61, 63, 65]):
            for name, rows, labels in module.generated(seeds):
                yield Case(f"Generated, {kind}, {draw}", name, rows, [labels])
    for name, rows, labels in awkward_tables.generated(range(41, 61, 2)):
        yield Case(f"Awkward, {name.partition('-')[0]}", name, rows, [labels])


def count_of(reference: np.ndarray) -> int:
    return len(np.unique(reference[reference >= 0]))


def rand_index(references: list[np.ndarray], labels: np.ndarray) -> float:
    """Against the reference that suits the labels best."""
    return max(adjusted_rand_score(each[each >= 0], labels[each >= 0]) for each in references)


def scores(case: Case, with_peers: bool) -> dict[str, object]:
    fitted = FuzzyClustering().fit(case.rows)
    index = rand_index(case.references, fitted.labels_)
    is_right = index > RIGHT and fitted.n_clusters_ in map(count_of, case.references)
    is_clear = fitted.count_.clarity == "clear"
    count = count_of(case.references[0])
    same_count = [each for each in case.references if count_of(each) == count]
    given = fitted if fitted.n_clusters_ == count else FuzzyClustering(count).fit(case.rows)
    found = {
        "Tables": case.kind,
        "Open": index,
        "Given": rand_index(same_count, given.labels_),
        "Right": is_right,
        "Clear": is_clear,
        "Right if clear": float(is_right) if is_clear else np.nan,
    }
    for name, peer in PEERS.items() if with_peers else ():
        references = same_count if name.endswith("given") else case.references
        found[name] = rand_index(references, peer(case.rows, count).fit_predict(case.rows))
    return found


def digits() -> str:
    """How sure the default is of the digits that it misassigns."""
    rows, truth = load_digits(return_X_y=True)
    fitted = FuzzyClustering(10).fit(rows)
    _, matches = linear_sum_assignment(-confusion_matrix(fitted.labels_, truth))
    is_wrong = matches[fitted.labels_] != truth
    largest = fitted.membership_.max(axis=1)
    return (
        f"Digits: {1 - is_wrong.mean():.0%} right, with a mean largest membership of "
        f"{largest.mean():.2f}; {np.mean(largest[is_wrong] > 0.99):.0%} of the rest are above 0.99"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--peers", action="store_true")
    arguments = parser.parse_args()
    cases = [*(public(arguments.data) if arguments.data else ()), *generated()]
    names = [case.name for case in cases]
    results = pd.DataFrame([scores(case, arguments.peers) for case in cases], names)
    groups = results.groupby("Tables")
    table = groups.mean(numeric_only=True).assign(Number=groups.size()).reset_index()
    print(table.to_markdown(index=False, floatfmt=".3f"), end="\n\n")
    poor = results[
        (results[["Open", "Given"]].min(axis=1) < 0.8) | (results["Right if clear"] == 0)
    ]
    print(poor[["Open", "Given", "Right", "Clear"]].round(2).to_string())
    print(digits())


if __name__ == "__main__":
    main()
