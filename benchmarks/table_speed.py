"""Tables, side by side with the peers: the automatic count, the optimum and each method.

    python benchmarks/table_speed.py [DATA]
    python benchmarks/table_speed.py --suite DATA

Without DATA it times only the default on generated and bundled tables, in about two minutes.
DATA/clustering holds labelled CSV tables, s1.csv and a3.csv among them. With --suite it times
the default on each table of DATA/suite, and nothing else.
"""

import argparse
import math
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from labelled_tables import read_folder, spaced
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import (
    load_breast_cancer,
    load_digits,
    load_iris,
    load_wine,
    make_blobs,
    make_circles,
    make_moons,
)
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from table_accuracy import count_of, public
from timing import duration, fastest, print_header, print_row

from fuzzymoo import FuzzyClustering, FuzzyCMeans


def once(work):
    return fastest(work, 1, warm_up=False)


def automatic_count(table):
    """The peer's time is from every sixth count: all of a3's would take over a minute."""
    counts = range(2, math.ceil(1.3 * table.count) + 1)

    def judge(count):
        labels = KMeans(count, random_state=0).fit_predict(table.rows)
        return silhouette_score(table.rows, labels)

    peer = len(counts) * np.mean([once(partial(judge, count)) for count in counts[3::6]])
    for kind in FuzzyClustering, FuzzyCMeans:
        ours = fastest(partial(kind(random_state=0).fit, table.rows), 2)
        print_row(f"`{kind.__name__}()`, {table.name}", ours, peer, "k-means and silhouette")


def optimum(tables):
    import skfuzzy

    ours = peer = 0.0
    for table in tables:
        ours += fastest(partial(FuzzyCMeans(table.count, 2, random_state=0).fit, table.rows), 1)
        peer += once(partial(skfuzzy.cmeans, table.rows.T, table.count, 2, 1e-5, 1000, seed=0))
    print_row(f"`FuzzyCMeans(c)`, summed over {len(tables)} tables", ours, peer, "scikit-fuzzy")


def million_rows():
    import skfuzzy

    X = make_blobs(1_000_000, 10, centers=10, random_state=0)[0]
    few, more = (once(partial(skfuzzy.cmeans, X.T, 10, 2, 0, steps, seed=0)) for steps in (1, 4))
    for kind in FuzzyClustering, FuzzyCMeans:
        model = kind(random_state=0)
        ours = fastest(partial(model.fit, X), 1)
        tracemalloc.start()
        model.fit(X)
        peak = (tracemalloc.get_traced_memory()[1] - model.membership_.nbytes) / X.nbytes
        tracemalloc.stop()
        found = f"finds {model.n_clusters_}; {peak:.1f}x the data's memory"
        peer = few + (more - few) / 3 * 19
        work = f"`{kind.__name__}()`, 1,000,000 x 10 ({found})"
        print_row(work, ours, peer, "20 scikit-fuzzy iterations")


def mixture(name, X, count):
    ours = fastest(partial(FuzzyClustering(count, random_state=0).fit, X), 3)
    theirs = fastest(partial(GaussianMixture(count, random_state=0).fit_predict, X), 3)
    print_row(f"`mixture`, {name}, c={count}", ours, theirs, "`GaussianMixture`")


def small_table(name, X, count):
    """With the count given, and with it left open against a sweep from 2 to 10."""

    def sweep():
        return [silhouette_score(X, KMeans(c, random_state=0).fit_predict(X)) for c in range(2, 11)]

    name = f"{name} ({len(X):,} x {X.shape[1]})"
    mixture(name, X, count)
    ours, theirs = fastest(partial(FuzzyClustering().fit, X), 3), fastest(sweep, 3)
    print_row(f"`FuzzyClustering()`, {name}", ours, theirs, "k-means and silhouette")


def methods(rows, features, count):
    """Whole fits, the peer's from its better start. Its FCM and FPCM stand in for what it lacks."""
    import fcmeans

    X = make_blobs(rows, features, centers=count, cluster_std=2, random_state=0)[0]
    peers = {
        "gustafson-kessel": fcmeans.GK,
        "gath-geva": fcmeans.GG,
        "pfcm": fcmeans.FPCM,
        "noise-cluster": fcmeans.FCM,
        "cosine": partial(fcmeans.FCM, distance="cosine"),
    }
    mixture(f"{rows:,} x {features}", X, count)
    for name, peer in peers.items():
        ours = fastest(partial(FuzzyClustering(count, name, random_state=0).fit, X), 3)
        theirs = once(partial(peer(n_clusters=count, init="k-means++", random_state=0).fit, X))
        print_row(f"`{name}`, {rows:,} x {features}, c={count}", ours, theirs, "fuzzy-c-means")


def against_a_sweep_by_bic(name, X, count):
    """The peer tries every count up to 10, or to twice the true one."""
    counts = range(1, max(10, 2 * count) + 1)
    ours = fastest(partial(FuzzyClustering().fit, X), 3)
    peer = once(lambda: [GaussianMixture(c, random_state=0).fit(X).bic(X) for c in counts])
    work = f"`FuzzyClustering()`, {name} ({len(X):,} x {X.shape[1]})"
    print_row(work, ours, peer, "`GaussianMixture` by BIC")
    return peer / ours


def the_suite(folder):
    ratios = [
        against_a_sweep_by_bic(case.name, case.rows, count_of(case.references[0]))
        for case in public(folder / "suite")
    ]
    print(f"\nLeast {min(ratios):.1f}x, median {np.median(ratios):.1f}x")
    print(f"{sum(ratio >= 5 for ratio in ratios)} of {len(ratios)} tables reach 5x")


def against_hdbscan(name, X):
    ours = fastest(partial(FuzzyClustering().fit, X), 3)
    peer = fastest(partial(HDBSCAN(copy=True).fit, X), 2, warm_up=False)
    print_row(f"`FuzzyClustering()`, {name} of {len(X):,} rows", ours, peer, "HDBSCAN")


def many_groups(features):
    """Ten times the groups and the rows, as a multiple of the time."""
    rng = np.random.default_rng(0)
    times = []
    for count in 40, 400:
        centers = spaced(rng, count, features, 8 * max(features // 5, 1))
        X = centers.repeat(50, axis=0) + rng.normal(size=(50 * count, features))
        model = FuzzyClustering()
        times.append(fastest(partial(model.fit, X), 2, warm_up=False))
        print(f"{count} groups in {features} columns: {model.n_clusters_} in {duration(times[-1])}")
    print(f"Ten times the groups and rows: {times[1] / times[0]:.0f} times the time")


def the_default():
    against_a_sweep_by_bic("three blobs", make_blobs(100, random_state=1)[0], 3)
    against_a_sweep_by_bic("iris", load_iris().data, 3)
    against_a_sweep_by_bic("wine", scale(load_wine().data), 3)
    against_a_sweep_by_bic("breast cancer", scale(load_breast_cancer().data), 2)
    against_a_sweep_by_bic("digits", load_digits().data, 10)
    against_a_sweep_by_bic("15 blobs", make_blobs(5000, 3, centers=15, random_state=0)[0], 15)
    against_a_sweep_by_bic("6 blobs", make_blobs(50_000, 8, centers=6, random_state=0)[0], 6)
    for size in 5000, 20_000:
        against_hdbscan("moons", make_moons(size, noise=0.07, random_state=0)[0])
        against_hdbscan("rings", make_circles(size, noise=0.05, factor=0.5, random_state=0)[0])
    print()
    many_groups(2)
    many_groups(10)
    noise = np.random.default_rng(0).normal(size=(10_000, 2))
    seconds = once(partial(FuzzyClustering(1000).fit, noise))
    print(f"1,000 clusters on 10,000 rows of noise: {duration(seconds)}")


def the_rest(folder):
    tables = {table.name: table for table in read_folder(folder / "clustering")}
    warnings.filterwarnings("ignore", "the fit has collapsed")  # m = 2 on a wide table.
    print_header()
    automatic_count(tables["s1"])
    automatic_count(tables["a3"])
    optimum(tables.values())
    million_rows()
    small_table("iris", load_iris().data, 3)
    small_table("wine", scale(load_wine().data), 3)
    small_table("breast cancer", scale(load_breast_cancer().data), 2)
    small_table("digits", load_digits().data, 10)
    methods(2000, 2, 5)
    methods(20_000, 8, 6)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--suite", action="store_true")
    options = parser.parse_args()
    print_header()
    if options.suite:
        the_suite(options.data)
    else:
        the_default()
        if options.data:
            the_rest(options.data)
