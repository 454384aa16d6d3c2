"""The tables of docs/suite.md.

python benchmarks/suite_results.py all|fronts|swap|fresh [--seeds 3] [--first-seed 0] [--store DIR]

all:    every built-in optimizer on the problems with one objective
fronts: the same for two objectives
swap:   swap search alone on the FCM problems
fresh:  swap search on other data of the hardest kinds, against the best of longer searches
"""

import argparse

import numpy as np
from suite_search import best_of, search

import fuzzymoo as fm
from fuzzymoo.common.optimizer_registry import OPTIMIZERS
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.studies import Case
from fuzzymoo.studies.problem_suite.data import groups, photograph, scattered, table, uniform

BUDGET = 10_000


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


def swap_on(cases, compare):
    runs = compare(cases, ["swap"]).runs
    rows = []
    for name, each in runs.groupby("problem", sort=False):
        reached = f"{each.to_target.count()} of {len(each)}"
        gaps = each.best / cases[name].target - 1
        rows.append(
            [
                name,
                reached,
                f"{each.to_target.median():,.0f}",
                f"{gaps.min():z.3%} to {gaps.max():z.3%}",
            ]
        )
    print_table(["Problem", "Reached", "Median evaluations", "Gaps"], rows)
    print(f"In all: {runs.to_target.count()} of {len(runs)}")


def swap(compare):
    cases = fm.studies.suite()
    swap_on({name: c for name, c in cases.items() if isinstance(c.problem, FCMEnergy)}, compare)


def fresh_problems():
    for seed in 201, 202:
        ranks = np.arange(1, 31)
        unequal = groups(scattered(30, 1300, seed), 300 // ranks, 306 - 6 * ranks, seed)
        yield f"unequal {seed}", FCMEnergy(unequal.values, 30)
        yield (
            f"too few {seed}",
            FCMEnergy(groups(scattered(40, 1000, seed), 20, 150, seed).values, 25),
        )
        yield f"uniform {seed}", FCMEnergy(uniform(800, seed).values, 30)
        crowded = groups(scattered(30, 1100, seed), 40, 420, seed)
        yield f"overlapping {seed}", FCMEnergy(crowded.values, 30)
    yield "coffee", FCMEnergy(photograph("coffee", 16).values.reshape(-1, 3), 24)
    yield "coins", FCMEnergy(photograph("coins").values.reshape(-1, 1), 20)
    yield "wine", FCMEnergy(table("wine", scaled=True).values, 12, m=1.25)
    yield "iris", FCMEnergy(table("iris").values, 15)


def fresh(compare):
    cases = {}
    for name, problem in fresh_problems():
        X = best_of(problem, search(problem, range(9000, 9002), 3 * BUDGET))
        target = problem.evaluate(X).item()
        cases[name] = Case(problem, target=target, tolerance=1e-4 * target)
    swap_on(cases, compare)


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
