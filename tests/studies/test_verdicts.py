"""What a study calls a win, a tie and a success, and what it says of the conditions."""

import numpy as np
import pandas as pd
import pytest
from pymoo.problems.functional import FunctionalProblem
from pymoo.problems.multi import ZDT1
from scipy import stats
from study_code import Guess, Sphere, blobs, study_of

import fuzzymoo as fm
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.studies import Case
from fuzzymoo.studies.analysis.statistics import friedman, rank_sum_test


@pytest.mark.parametrize("constant", [0, -450, 2500, 1e7])
def test_an_added_constant_changes_no_verdict(constant):
    errors = {"exact": np.zeros(8), "close": np.linspace(1e-5, 2e-5, 8)}
    finals = {name: constant + each for name, each in errors.items()}
    study = study_of({"p": finals}, measure="value", first=constant + 1e9)
    assert study.pairwise().better[0] == "exact"
    assert study.summary().success_rate.tolist() == [1, 0]
    assert "a difference of 1.5e-05" in study.findings()[0]
    close, exact = study.table().loc["p"]
    assert float(close.split()[0]) > float(exact.strip("*").split()[0])


@pytest.mark.parametrize("seed", range(6))
def test_p_among_ties_is_that_of_every_permutation(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(3, size=rng.integers(3, 6)), rng.integers(4, size=rng.integers(3, 6))
    ranks = np.split(stats.rankdata([*a, *b]), [len(a)])
    exact = stats.permutation_test(ranks, lambda x, y, axis: x.sum(axis), n_resamples=np.inf)
    chance = (a[:, None] < b).mean() + (a[:, None] == b).mean() / 2
    assert rank_sum_test(a, b) == pytest.approx((exact.pvalue, chance))


@pytest.mark.parametrize(("runs", "misses", "slack"), [(3, 3, 0), (30, 5, 0), (70, 4, 0.02)])
def test_successes_and_misses_get_fishers_exact_p(runs, misses, slack):
    p, _ = rank_sum_test(np.zeros(runs), 1.0 * (np.arange(runs) < misses))
    fisher = stats.fisher_exact([[runs, 0], [runs - misses, misses]]).pvalue
    assert 0.05 < p == pytest.approx(fisher, abs=slack + 1e-12)


def test_friedman_among_ties_counts_the_orders():
    assert friedman(np.tile([0, 1, 1], (3, 1)), list("abc"), "seeds").p == pytest.approx(3 / 27)


def test_a_hypervolume_of_zero_is_no_success_and_distance_ranks_such_runs():
    unreachable = ZDT1().pareto_front() - 20
    study = fm.compare(Case(ZDT1(n_var=3), reference=unreachable), ["nsga2:pop_size=5"], 4, 20)
    far = [{"optimizer": "far", "seed": seed, "f1": 50 + seed, "f2": 50} for seed in range(4)]
    study = study.join(pd.DataFrame(far))
    assert not study.runs.best.any()
    assert not study.runs.success.any()
    assert study.pairwise().better[0] == "nsga2:pop_size=5"
    assert "every hypervolume is 0" in study.findings()[0]


class Shifted(Guess):
    def _infill(self):
        pop = super()._infill()
        return pop.set("X", pop.get("X") - 5)


def test_a_point_outside_the_bounds_is_charged_and_is_no_answer():
    slope = FunctionalProblem(2, lambda x: x.sum(), xl=0, xu=1)
    study = fm.compare({"p": slope}, Shifted(), 1, 35)
    run = study["p", "Shifted", 0]
    assert (run.evaluations, run.outside) == (35, 25)
    assert run.F[0, 0] == run.x.sum() >= 0
    assert "Shifted evaluated points outside the bounds" in study.findings()[1]


def test_a_problem_of_whole_numbers_is_evaluated_at_whole_numbers():
    problem = FunctionalProblem(1, lambda x: abs(x[0] - 2.4), xl=0, xu=5, vtype=int)
    run = fm.compare({"p": problem}, "de:pop_size=10", 1, 50)["p", "de:pop_size=10", 0]
    assert (run.x[0], run.F[0, 0]) == pytest.approx((2, 0.4))


def test_an_algorithm_that_plans_in_generations_spends_the_budget():
    run = fm.compare(ZDT1(n_var=3), {"rvea": "rvea:pop_size=10"}, 1, 47)["ZDT1", "rvea", 0]
    assert (run.error, run.evaluations) == (None, 47)


def test_passes_in_a_constructor_are_charged_to_every_run():
    plain, costly = FCMEnergy(blobs()[0], 3), FCMEnergy(blobs()[0], 3)
    costly.setup_passes = 40
    study = fm.compare({"plain": plain, "costly": costly}, ["alternating", Guess()], 1, 100)
    spent = study.runs.set_index(["problem", "optimizer"]).evaluations
    assert spent["costly", "alternating"] == spent["plain", "alternating"] + 40
    assert study["costly", "Guess", 0].at[0] == 41


class Peeking(Guess):
    """Helps itself to the problem's start."""

    def _initialize_infill(self):
        pop = super()._initialize_infill()
        pop[0].X = self.problem.initial(self.random_state)
        return pop


def test_the_finding_says_who_had_which_help():
    problem = FCMEnergy(blobs()[0][:, :1], 3)

    def finding(optimizers, problem=problem, **settings):
        return fm.compare({"p": problem}, optimizers, 1, 30, **settings).findings()[0]

    lion, ga = "lion:pop_size=10", "ga:pop_size=10"
    assert "sorted" not in finding([lion, ga])
    assert "sorted" not in finding([lion, ga, Guess()], sort=True)
    assert f"sorted for {lion}, and not for {ga}" in finding([lion, ga], sort=None)
    assert f"sorted for {ga},sort=True, and not" in finding([lion, f"{ga},sort=True"])
    assert f"alternating from k-means++; {ga} at random" in finding(["alternating", ga])
    assert "Peeking from k-means++" in finding([Peeking(), ga], start="random")
    for start in "random", "k-means++":
        assert "start alike" not in finding(["alternating", ga, Guess()], start=start)
    assert "The columns of p were scaled" in finding([ga], Case(problem, scaled=True))
    with pytest.raises(ValueError, match="needs data to cluster"):
        finding([ga], Sphere(), start="k-means++")


def test_a_plain_function_is_cut_at_the_budget():
    asked = []

    def endless(f, bounds, budget, seed):
        while True:
            asked.append(f(np.random.default_rng(len(asked)).uniform(*bounds.T)))

    problem = Sphere()
    run = fm.compare(problem, endless, 1, 130)["Sphere", "endless", 0]
    points = [np.random.default_rng(k).uniform(*problem.bounds()) for k in range(130)]
    assert (run.evaluations, run.F[0, 0]) == (130, problem.evaluate(np.array(points)).min())
