"""Fuzzy c-means beside scikit-fuzzy, fuzzy-c-means and tribble-clustering.

python benchmarks/fcm_speed.py DATA     (DATA/berkeley holds the photographs)
"""

import sys
import time
from functools import partial
from pathlib import Path

import fcmeans
import numpy as np
import skfuzzy
from PIL import Image
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from scipy.spatial.distance import cdist
from timing import fastest, print_header, print_row
from tribbleclustering import cfcm

from fuzzymoo import FuzzyCMeans
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.optimizers import LionSwarm


def scikit_fuzzy(X, c, m, steps=None):
    return skfuzzy.cmeans(X.T, c, m, 0 if steps else 1e-5, steps or 300, seed=0)[0]


def fuzzy_c_means(X, c, m, steps=None):
    limits = {"max_iter": steps, "error": 1e-9} if steps else {}
    model = fcmeans.FCM(n_clusters=c, m=m, random_state=0, **limits)
    model.fit(X)
    return model.centers


def tribble(X, c, m, steps=None):
    return cfcm.fuzzy_c_means(X, c, m, max_iter=steps or 100, random_state=0)[0]


PEERS = {"scikit-fuzzy": scikit_fuzzy, "fuzzy-c-means": fuzzy_c_means, "tribble": tribble}


def cdist_energy(X, centers):
    with np.errstate(divide="ignore"):
        return (1 / (1 / cdist(X, centers, "sqeuclidean")).sum(axis=1)).sum()


class HistogramEnergy(Problem):
    def __init__(self, grey, c):
        levels, self.counts = np.unique(grey, return_counts=True)
        self.levels = levels.astype(float)
        super().__init__(n_var=c, xl=self.levels[0], xu=self.levels[-1])

    def _evaluate(self, X, out, *args, **kwargs):
        d2 = (X[:, :, None] - self.levels) ** 2 + 1e-300
        out["F"] = 1 / (1 / d2).sum(axis=1) @ self.counts


def iteration(n, d, c, m):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d)) + 2 * rng.normal(size=(c, d))[rng.integers(c, size=n)]
    problem = FCMEnergy(X, c, m)
    ours = fastest(partial(problem.step, problem.initial(rng)), 50)

    def per_step(peer):  # The difference of two runs leaves out the set-up.
        long, short = (fastest(partial(peer, X, c, m, steps), 2, False) for steps in (6, 1))
        return (long - short) / 5

    peer, name = min((per_step(peer), name) for name, peer in PEERS.items())
    print_row(f"One iteration, {n:,} x {d}, c={c}, m={m}", ours, peer, name)


def whole_fit(photographs, kind, c):
    """Against the peer that is fastest on the first photograph."""
    first = photographs[0].astype(float)
    name = min(PEERS, key=lambda name: fastest(partial(PEERS[name], first, c, 2.0), 1, False))
    times, no_worse = [], 0
    for pixels in photographs:
        X, model = pixels.astype(float), FuzzyCMeans(c, random_state=0)
        start = time.perf_counter()
        centers = PEERS[name](X, c, 2.0)
        peer = time.perf_counter() - start
        times.append((fastest(partial(model.fit, pixels)), peer))
        no_worse += cdist_energy(X, model.cluster_centers_) <= cdist_energy(X, centers) * (1 + 1e-9)
    work = f"Default fit, {kind}, c={c} (energy no worse on {no_worse} of {len(photographs)})"
    print_median(work, times, name)


def table_fit(n, d, c, dtype=float, empty=0.0, overlapping=False):
    """The peers take no empty cells, so they get the full table."""
    rng = np.random.default_rng(0)
    noise, centers = rng.normal(size=(n, d)), (1 if overlapping else 3) * rng.normal(size=(c, d))
    X = (noise + centers[rng.integers(c, size=n)]).astype(dtype)
    holed = np.where(rng.random(X.shape) < empty, np.nan, X)
    ours = fastest(partial(FuzzyCMeans(c, 2.0, random_state=0).fit, holed))
    repeats = 5 if n <= 5000 else 1
    peer, name = min(
        (fastest(partial(PEERS[name], X, c, 2.0), repeats, False), name) for name in PEERS
    )
    kind = str(X.dtype) + f", {empty:.0%} empty" * (empty > 0) + ", overlapping" * overlapping
    print_row(f"Default fit, {n:,} x {d} ({kind}), c={c}", ours, peer, name)


def population(photographs):
    times = []
    for pixels in photographs:
        problem, X = FCMEnergy(pixels, 6), pixels.astype(float)
        candidates = np.random.default_rng(0).random((100, problem.n_var))
        peer = sum(
            fastest(partial(cdist_energy, X, centers), 1, False)
            for centers in problem.decode(candidates)
        )
        times.append((fastest(partial(problem.evaluate, candidates)), peer))
    print_median("Energy of 100 candidates, colour, c=6", times, "SciPy cdist")


def lion(grey):
    end = ("n_gen", 100)
    ours = fastest(lambda: minimize(FCMEnergy(grey, 4), LionSwarm(), end, seed=0))
    peer = fastest(lambda: minimize(HistogramEnergy(grey, 4), GA(), end, seed=0))
    print_row("Lion swarm, 100 x 100, grey, c=4", ours, peer, "pymoo GA")


def print_median(work, times, name):
    ours, peer = np.transpose(times)
    print_row(work, np.median(ours), np.median(peer), name, ratio=np.median(peer / ours))


if __name__ == "__main__":
    images = [Image.open(path) for path in sorted(Path(sys.argv[1], "berkeley").glob("*.jpg"))]
    greys = [np.asarray(image.convert("L")).reshape(-1, 1) for image in images]
    colours = [np.asarray(image).reshape(-1, 3) for image in images]
    print_header()
    iteration(200_000, 3, 5, 2.0)
    iteration(200_000, 3, 5, 1.7)
    iteration(100_000, 16, 10, 2.0)
    iteration(20_000, 128, 16, 2.0)
    whole_fit(greys, "grey", 4)
    whole_fit(colours, "colour", 6)
    table_fit(150, 4, 3)
    table_fit(150, 4, 3, overlapping=True)
    table_fit(3000, 4, 6)
    table_fit(3000, 4, 6, overlapping=True)
    table_fit(30_000, 4, 6, np.float32)
    table_fit(30_000, 10, 6, empty=0.1)
    table_fit(5000, 200, 6)
    population(colours)
    lion(greys[0])
