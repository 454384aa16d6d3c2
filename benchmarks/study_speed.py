"""A study of GA and DE against a plain pymoo loop, and two workers against one.

python benchmarks/study_speed.py [--seeds 5] [--rounds 3] [--colour-budget 2000] [--long 40]

Both sides run pymoo's own GA and DE, and both merge equal pixels, once for the whole study.
"""

import argparse
import time

import numpy as np
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from scipy.spatial.distance import cdist
from skimage import data
from timing import fastest, print_header, print_row

import fuzzymoo as fm

CLUSTERS = 4
BUDGET = 10_000


class MergedEnergy(Problem):
    """FCM's energy at m = 2 on the distinct values of 8-bit pixels."""

    def __init__(self, pixels):
        codes = pixels @ 256 ** np.arange(pixels.shape[1])
        _, first, self.counts = np.unique(codes, return_index=True, return_counts=True)
        self.rows = pixels[first].astype(float)
        low = np.tile(self.rows.min(axis=0), CLUSTERS)
        high = np.tile(self.rows.max(axis=0), CLUSTERS)
        super().__init__(n_var=len(low), xl=low, xu=high)

    def energies(self, X):
        centers = X.reshape(len(X) * CLUSTERS, -1)
        closeness = 1 / (cdist(centers, self.rows, "sqeuclidean") + 1e-300)
        return 1 / closeness.reshape(len(X), CLUSTERS, -1).sum(axis=1) @ self.counts

    def _evaluate(self, X, out, *args, **kwargs):
        batch = max(2**15 // len(self.rows), 1)  # Solutions at a time, to stay within the cache.
        parts = [self.energies(X[first : first + batch]) for first in range(0, len(X), batch)]
        out["F"] = np.concatenate(parts)


def plain_study(pixels, seeds, budget):
    problem = MergedEnergy(pixels)
    for algorithm in GA(), DE():
        for seed in range(seeds):
            minimize(problem, algorithm, ("n_eval", budget), seed=seed)


def our_study(pixels, seeds, budget, workers=1):
    problem = fm.objectives.FCMEnergy(pixels, CLUSTERS)
    return fm.compare({"photograph": problem}, ["ga", "de"], seeds, budget, workers=workers).runs


def cpu_seconds(study, *arguments):
    began = time.process_time()
    study(*arguments)
    return time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3, help="taken in turn; the median counts")
    parser.add_argument("--colour-budget", type=int, default=2000, help="0 skips colour")
    parser.add_argument("--long", type=int, default=40, help="seeds of the long study; 0 skips it")
    options = parser.parse_args()
    grey = data.camera().reshape(-1, 1)
    colour = data.astronaut().reshape(-1, 3)

    print_header()
    cases = [("grey", grey, options.seeds, BUDGET)]
    if options.colour_budget:
        cases.append(("colour", colour, 1, options.colour_budget))
    for name, pixels, seeds, budget in cases:
        for study in our_study, plain_study:  # Imports and compilation.
            study(pixels, 1, 100)
        rounds = [
            [cpu_seconds(study, pixels, seeds, budget) for study in (our_study, plain_study)]
            for _ in range(options.rounds)
        ]
        ours, plain = np.median(rounds, axis=0)
        work = f"GA and DE, {name} photograph, {seeds} x {budget:,} evaluations, CPU time"
        print_row(work, ours, plain, "pymoo loop")
    if options.long:
        one, two = (
            fastest(lambda n=n: our_study(grey, options.long, BUDGET, n), 1, warm_up=False)
            for n in (1, 2)
        )
        print_row(f"The grey study, {options.long} seeds, two workers", two, one, "one worker")


if __name__ == "__main__":
    main()
