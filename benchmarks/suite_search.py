"""Search again for the suite's best known solutions, and say whether any was beaten.

python benchmarks/suite_search.py [NAME...] [--seeds 3] [--first-seed 0] [--budget 30000] [--write]

The search starts from nothing. `--write` keeps whatever improves on the stored solutions.
"""

import argparse
import json

import moocore
import numpy as np
from pymoo.optimize import minimize

import fuzzymoo as fm
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.optimizers import Alternating
from fuzzymoo.studies.problem_suite.cases import BEST_KNOWN
from fuzzymoo.studies.problem_suite.problems import ONE_OBJECTIVE, TWO_OBJECTIVES

FRONT_SIZE = 100
DECIMALS = 6  # Of a variable, which runs from 0 to 1.


def optimizers_for(problem):
    """Searches of different kinds, so that no one of them sets its own target."""
    if problem.n_obj == 2:
        return [problem.optimizer, "nsga2", "spea2"]
    if isinstance(problem, FCMEnergy):
        return ["swap", "ga-memetic:pop_size=30,steps=10+alternating"]
    return ["cmaes", "de+nelder-mead"]  # SKIFCM's fixed point is not its least energy.


def search(problem, seeds, budget):
    """The answers of every run, in rows."""
    study = fm.compare({"it": problem}, optimizers_for(problem), seeds, budget, workers=1)
    X = np.vstack([study["it", name, seed].x for name in study.optimizers for seed in seeds])
    if isinstance(problem, FCMEnergy):
        X = np.array([minimize(problem, Alternating(start=x, tol=1e-9)).X for x in X])
    return X.round(DECIMALS)


def best_of(problem, X):
    """The best row of X, or the rows that best stand for its Pareto front."""
    F = problem.evaluate(X)
    if problem.n_obj == 1:
        return X[[F.argmin()]]
    kept = np.flatnonzero(moocore.is_nondominated(F))
    kept = kept[F[kept, 0].argsort()]
    while len(kept) > FRONT_SIZE:  # Drop the inner point that adds the least hypervolume.
        steps = abs(np.diff(F[kept], axis=0))
        kept = np.delete(kept, 1 + (steps[1:, 0] * steps[:-1, 1]).argmin())
    return X[kept]


def shortfall(F, known):
    """How far F is from what is known, as a share of its value or of its hypervolume."""
    if F.shape[1] == 1:
        return F.item() / known.item() - 1
    corner = known.max(axis=0) + 0.1 * np.ptp(known, axis=0)
    return 1 - moocore.hypervolume(F, ref=corner) / moocore.hypervolume(known, ref=corner)


def main():
    recipes = ONE_OBJECTIVE | TWO_OBJECTIVES
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(recipes))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--budget", type=int, default=30_000)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)

    print("| Problem | Short of the best known by (negative: beaten) |\n|---|---|")
    for name in options.names:
        problem = recipes[name].objective(recipes[name].data().values)
        X = best_of(problem, search(problem, seeds, options.budget))
        path = BEST_KNOWN / f"{name}.json"
        if path.exists():
            known = json.loads(path.read_bytes())
            gap = shortfall(problem.evaluate(X), np.array(known["F"]))
            print(f"| {name} | {gap:.5%} |", flush=True)
            X = best_of(problem, np.vstack([known["X"], X]))
        if options.write:
            path.write_text(json.dumps({"F": problem.evaluate(X).tolist(), "X": X.tolist()}) + "\n")


if __name__ == "__main__":
    main()
