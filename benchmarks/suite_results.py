"""The tables of docs/suite.md.

python benchmarks/suite_results.py all|fronts|swap|fresh [--seeds 3] [--first-seed 0] [--store DIR]

all:    every built-in optimizer on the problems with one objective
fronts: the same for two objectives
swap:   swap search alone on the FCM problems
fresh:  swap search on hard problems that it was not tuned on
"""

import argparse

import numpy as np
from suite_search import search

import fuzzymoo as fm
from fuzzymoo.common.optimizer_registry import OPTIMIZERS
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.studies.problem_suite.data import groups, photograph, scattered, table, uniform

BUDGET = 10_000
FRESH = 21, 22, 23  # Seeds of `hard_problems`. Those from 11 to 18 were used in tuning.


def print_table(header, rows):
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def percent(share):
    return "0" if share <= 1e-4 else f"{100 * share:.2g}" if share < 0.995 else f"{100 * share:.0f}"


def every_optimizer(compare):
    """For each difficulty: the share of runs that succeed, and the median gap in percent."""
    cases = fm.studies.suite()
    names = [name for name, entry in OPTIMIZERS.items() if entry.kind != "pareto"]
    runs = compare(cases, names, start="random", sort=False).runs
    runs["level"] = [cases[name].difficulty for name in runs.problem]
    runs["gap"] = runs.best / [cases[name].target for name in runs.problem] - 1
    runs["success"] = runs.to_target.notna()

    def cells(name):
        levels = runs[runs.optimizer == name].groupby("level", sort=False)
        return [f"{each.success.mean():.0%} ({percent(each.gap.median())})" for _, each in levels]

    ranked = runs.groupby("optimizer").agg({"success": "mean", "gap": "median"})
    ranked = ranked.sort_values(["success", "gap"], ascending=[False, True]).index
    print_table(
        ["Optimizer", *runs.level.unique()], [[f"`{name}`", *cells(name)] for name in ranked]
    )


def fronts(compare):
    """The median hypervolume, as a share of the reference front's."""
    cases = fm.studies.suite(n_obj=2)
    names = [name for name, entry in OPTIMIZERS.items() if entry.kind == "pareto"]
    study = compare(cases, names, start="random", sort=False)
    whole = {name: study.outcomes[name].hypervolume(cases[name].reference) for name in cases}
    medians = study.runs.groupby(["optimizer", "problem"]).best.median()
    rows = [[f"`{name}`", *(f"{medians[name, c] / whole[c]:.2f}" for c in cases)] for name in names]
    print_table(["Optimizer", *cases], rows)


def print_successes(runs, targets):
    runs["gap"] = runs.best / runs.problem.map(targets) - 1
    runs["success"] = runs.gap <= 1e-4
    rows = []
    for name, each in runs.groupby("problem", sort=False):
        reached = f"{each.success.sum()} of {len(each)}"
        gaps = f"{each.gap.min():z.3%} to {each.gap.max():z.3%}"
        rows.append([name, reached, f"{each.to_target.median():,.0f}", gaps])
    print_table(["Problem", "Reached", "Median evaluations", "Gaps"], rows)
    print(f"In all: {runs.success.sum()} of {len(runs)}")


def swap(compare):
    cases = {name: c for name, c in fm.studies.suite().items() if isinstance(c.problem, FCMEnergy)}
    targets = {name: case.target for name, case in cases.items()}
    print_successes(compare(cases, ["swap"]).runs, targets)


def hard_problems(seed):
    """Ten tables whose energies have many close optima. Each seed gives other data and counts."""
    stream = np.random.RandomState(seed)
    count = stream.randint(20, 36)
    ranks = np.arange(1, count + 1)
    places = scattered(count, 1100, seed)
    unequal = groups(places, 300 // ranks, 306 - 6 * ranks, seed).values
    yield "unequal", FCMEnergy(unequal, count)
    yield "unequal, too few", FCMEnergy(unequal, count - 6, m=1.5)
    yield (
        "too few",
        FCMEnergy(groups(scattered(count + 15, 900, seed), 20, 150, seed).values, count),
    )
    yield "too many", FCMEnergy(groups(places[:12], 60, 400, seed).values, count)
    yield "overlapping", FCMEnergy(groups(places, 40, 500, seed).values, count)
    yield "uniform", FCMEnergy(uniform(800, seed).values, count)
    tailed = places[stream.randint(count, size=900)] + 200 * stream.standard_t(2, (900, 2))
    yield "heavy tails", FCMEnergy(tailed.round(), count)
    name = ["astronaut", "cat", "coffee"][seed % 3]
    pixels = photograph(name).values.reshape(-1, 3)
    yield "colours", FCMEnergy(pixels[stream.choice(len(pixels), 1000)], count - 8)
    levels = photograph(["camera", "coins"][seed % 2]).values.reshape(-1, 1)
    yield "grey levels", FCMEnergy(levels[stream.choice(len(levels), 5000)], count - 8)
    wines = table("wine", scaled=True).values
    yield "wines", FCMEnergy(wines[:, stream.choice(13, 5, replace=False)], count // 2, m=1.5)


def fresh(compare):
    """The target is the best of all the runs, and of longer ones by swap and a memetic GA."""
    problems = {f"{name} {seed}": each for seed in FRESH for name, each in hard_problems(seed)}
    runs = compare(problems, ["swap"]).runs
    targets = runs.groupby("problem").best.min().to_dict()
    for name, problem in problems.items():
        longer = problem.evaluate(search(problem, [9000], 3 * BUDGET))
        targets[name] = min(targets[name], longer.min())
    print_successes(runs, targets)


def main():
    tables = {"all": every_optimizer, "fronts": fronts, "swap": swap, "fresh": fresh}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--store")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)

    def compare(cases, names, **settings):
        where = {"store": options.store, "workers": options.workers}
        return fm.compare(cases, names, seeds, BUDGET, **where, **settings)

    tables[options.table](compare)


if __name__ == "__main__":
    main()
