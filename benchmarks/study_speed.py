"""A study against the same study as a loop over stock pymoo, and two workers against one.

python benchmarks/study_speed.py [--seeds 10] [--long 40]
"""

import argparse
import time

import numpy as np
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.nelder import NelderMead
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from skimage import data
from timing import fastest, print_header, print_row

import fuzzymoo as fm

CLUSTERS, BUDGET = 4, 10_000


class HistogramEnergy(Problem):
    """FCM's energy at m = 2 on the grey levels, for a whole population at once."""

    def __init__(self, image):
        counts = np.bincount(image.ravel())
        self.levels, self.counts = np.flatnonzero(counts).astype(float), counts[counts > 0]
        super().__init__(n_var=CLUSTERS, xl=self.levels[0], xu=self.levels[-1])

    def _evaluate(self, X, out, *args, **kwargs):
        distances = np.maximum((self.levels - X[:, :, None]) ** 2, 1e-12)
        out["F"] = 1 / (1 / distances).sum(axis=1) @ self.counts


def stock_study(image, seeds, budget=BUDGET):
    """A second PSO stands in for the lion swarm, which pymoo doesn't have."""
    problem = HistogramEnergy(image)
    for algorithm in GA(), PSO(), PSO(), NelderMead():
        for seed in range(seeds):
            minimize(problem, algorithm, ("n_eval", budget), seed=seed)


def our_study(image, seeds, workers=1, budget=BUDGET):
    problem = fm.objectives.FCMEnergy(image.reshape(-1, 1), CLUSTERS)
    optimizers = ["ga", "pso", "lion", "nelder-mead"]
    return fm.compare({"camera": problem}, optimizers, seeds, budget, workers=workers).runs


def once(work):
    return fastest(work, repeats=1, warm_up=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--long", type=int, default=40, help="seeds of the long study; 0 skips it")
    options, image = parser.parse_args(), data.camera()
    stock_study(image, 1, budget=300)
    our_study(image, 1, budget=300)

    print_header()
    began = time.process_time()
    ours = once(lambda: our_study(image, options.seeds))
    between = time.process_time()
    stock = once(lambda: stock_study(image, options.seeds))
    cpu_ratio = (time.process_time() - between) / (between - began)
    work = f"4 optimizers x {options.seeds} seeds x {BUDGET:,} evaluations, one process"
    print_row(work, ours, stock, "pymoo loop", 4)
    by_default = once(lambda: our_study(image, options.seeds, workers=None))
    print_row("The same with the default workers", by_default, stock, "pymoo loop", 4)
    if options.long:
        one, two = (once(lambda n=n: our_study(image, options.long, n)) for n in (1, 2))
        print_row(f"The same with {options.long} seeds, two workers", two, one, "one worker", 1.7)
    print(f"\nIn CPU time, the first ratio is {cpu_ratio:.1f}x.")


if __name__ == "__main__":
    main()
