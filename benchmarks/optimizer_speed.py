"""Every single-objective optimizer beside the same search in stock pymoo on a NumPy objective.

python benchmarks/optimizer_speed.py [--each] [NAME ...]

Both sides make the same number of generations, and the same alternating steps. Where a name is
pymoo's own optimizer, the gain is the objective's and the evaluator's alone. pymoo has no lion
swarm, so its GA stands in. `alternating` and `swap` run to convergence, beside scikit-fuzzy, and
SciPy's optimizers beside SciPy on the NumPy objective. `function` is a user's own hill climber,
beside itself on that objective.
"""

import argparse
import statistics
from functools import partial

import numpy as np
import skfuzzy
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.nelder import NelderMead
from pymoo.algorithms.soo.nonconvex.pattern import PatternSearch
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.algorithms.soo.nonconvex.random_search import RandomSearch
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.optimize import minimize
from scipy import optimize
from scipy.spatial.distance import cdist
from timing import fastest, print_header, print_row

from fuzzymoo import FuzzyCMeans, compare
from fuzzymoo.clustering.specs import make_optimizer
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.optimizers.base import Optimizer
from fuzzymoo.optimizers.termination import GENERATION

# Rows, features, clusters, and the evaluations that a search is given.
SIZES = {"tiny": (60, 2, 3, 2000), "usual": (2000, 4, 5, 1000), "large": (20_000, 8, 8, 300)}
MEMETIC_STEPS = 3


class NumPyEnergy(Problem):
    """FCM's energy at m = 2."""

    def __init__(self, rows, c):
        self.rows, self.c = rows, c
        low, high = np.tile(rows.min(axis=0), c), np.tile(rows.max(axis=0), c)
        super().__init__(n_var=len(low), xl=low, xu=high)

    def closeness(self, x):
        return 1 / (cdist(x.reshape(self.c, -1), self.rows, "sqeuclidean") + 1e-300)

    def step(self, x):
        closeness = self.closeness(x)
        grades = (closeness / closeness.sum(axis=0)) ** 2
        return (grades @ self.rows / grades.sum(axis=1, keepdims=True)).ravel()

    def energy(self, x):
        return (1 / self.closeness(x).sum(axis=0)).sum()

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = np.array([self.energy(x) for x in X])


class Steps(Repair):
    def _do(self, problem, X, **kwargs):
        for _ in range(MEMETIC_STEPS):
            X = np.array([problem.step(x) for x in X])
        return X


def memetic_ga():
    return GA(repair=Steps(), eliminate_duplicates=False)


def climb(f, bounds, budget, seed, reach=0.05):
    rng = np.random.default_rng(seed)
    low, high = bounds.T
    x = rng.uniform(low, high)
    lowest = f(x)
    for step in reach * (high - low) * rng.normal(size=(budget - 1, len(x))):
        trial = np.minimum(np.maximum(x + step, low), high)
        if (value := f(trial)) < lowest:
            x, lowest = trial, value


PEERS = {
    "lion": GA,
    "lion-published": GA,
    "lion-memetic": memetic_ga,
    "ga": GA,
    "ga-memetic": memetic_ga,
    "pso": PSO,
    "de": DE,
    "cmaes": CMAES,
    "nelder-mead": NelderMead,
    "pattern-search": PatternSearch,
    "random": RandomSearch,
}
SCIPY_PEERS = {
    "powell": lambda f, box, n: optimize.minimize(
        f,
        np.random.default_rng(1).uniform(box.lb, box.ub),
        method="Powell",
        bounds=box,
        options={"maxfev": n, "xtol": 1e-6, "ftol": 1e-10},
    ),
    "dual-annealing": lambda f, box, n: optimize.dual_annealing(f, box, maxfun=n, seed=1),
    "direct": lambda f, box, n: optimize.direct(f, box, maxfun=n, vol_tol=0),
}
NAMES = ["alternating", "swap", *PEERS, *SCIPY_PEERS, "function"]


def blobs(n, d, c):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, d)) + 3 * rng.normal(size=(c, d))[rng.integers(c, size=n)]


def peer_of(name, X, c, evaluations):
    """The peer's name, its work, and how many generations that makes."""
    if name == "function":
        problem = NumPyEnergy(X, c)
        work = partial(climb, problem.energy, np.column_stack(problem.bounds()), evaluations, 1)
        return "itself, on NumPy", work, evaluations // GENERATION
    if name in SCIPY_PEERS:
        problem = NumPyEnergy(X, c)
        box = optimize.Bounds(*problem.bounds())
        work = partial(SCIPY_PEERS[name], problem.energy, box, evaluations)
        return "SciPy", work, max(work().nfev // GENERATION, 1)
    if name not in PEERS:
        return "scikit-fuzzy", partial(skfuzzy.cmeans, X.T, c, 2.0, 1e-5, 300, seed=0), None

    def search():
        return minimize(NumPyEnergy(X, c), PEERS[name](), ("n_eval", budget), seed=1).algorithm

    budget = evaluations // (MEMETIC_STEPS + 1 if "memetic" in name else 1)
    done = search()
    return f"pymoo {type(done).__name__}", search, done.n_gen - 1


def timings(name, size):
    """Through each interface: its name, our seconds, the peer's, and the peer's name."""
    n, d, c, evaluations = SIZES[size]
    X = blobs(n, d, c)
    peer_name, peer_work, generations = peer_of(name, X, c, evaluations)
    peer = fastest(peer_work, 2, warm_up=False)
    optimizer = climb if name == "function" else name
    model = FuzzyCMeans(c, m=2.0, optimizer=optimizer, max_iter=generations, random_state=1)
    interfaces = {"FuzzyCMeans": lambda: model.fit(X)}
    if isinstance(algorithm := make_optimizer(optimizer), Optimizer):
        end = generations and ("n_gen", generations)
        interfaces["minimize"] = lambda: minimize(FCMEnergy(X, c), algorithm, end, seed=1)
    if name == "function":
        interfaces["compare"] = lambda: compare(FCMEnergy(X, c), climb, [1], evaluations)
    for interface, work in interfaces.items():
        yield f"{size}, {interface}", fastest(work, 3), peer, peer_name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--each", action="store_true", help="a row for each size and interface")
    options = parser.parse_args()
    print_header()
    for name in options.names:
        rows = [row for size in SIZES for row in timings(name, size)]
        rows.sort(key=lambda row: row[2] / row[1])
        if options.each:
            for case, *times in rows:
                print_row(f"`{name}`, {case}", *times)
        else:
            median = statistics.median(peer / ours for _, ours, peer, _ in rows)
            case, *times = rows[0]
            print_row(f"`{name}` at its worst ({case}); median {median:.1f}x", *times)


if __name__ == "__main__":
    main()
