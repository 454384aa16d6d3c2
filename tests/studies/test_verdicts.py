"""What a study calls a win, a tie and a success, and what it says of the conditions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pymoo.problems.functional import FunctionalProblem
from pymoo.problems.multi import ZDT1
from scipy import stats
from study_code import Guess, Sphere, blobs, study_of

import fuzzymoo as fm
from fuzzymoo.objectives import FCMEnergy, ValidityObjective
from fuzzymoo.studies import Case, Study
from fuzzymoo.studies.analysis.paper_table import PaperTable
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


def test_a_penalty_does_not_make_small_values_tie():
    def tiny(x):
        return 1e20 if x[0] > 0.3 else 1e-13 * (x @ x)

    problem = FunctionalProblem(2, tiny, xl=-1, xu=1)
    study = fm.compare(problem, ["cmaes", "random"], 6, 150)
    assert max(run.values[0] for run in study.by_task.values()) == 1e20
    assert study.pairwise().better[0] == "cmaes"


def test_values_that_tie_keep_their_spread_and_the_caption_says_that_they_tie():
    study = study_of({"p": {"a": [1e-9, 3e-9], "b": [0.0, 0.0]}}, measure="value")
    assert study.table().loc["p", "a"] == "**2.0000e-9 (1.4e-9)**"
    assert "tested as equal" in PaperTable(study, None).sheet().note


def test_optimizers_that_mostly_fail_do_not_tie():
    study = study_of({"p": {"a": [1.0, None, None], "b": [9.0, None, None]}})
    finding, caution = study.findings()
    assert finding.endswith("half or more of their runs failed.")
    assert caution.endswith("The first error was: bad")


def test_rivals_that_differ_are_not_said_to_be_alike():
    values = {"wide": [0.0] * 7 + [9.0] * 3, "good": [1.0] * 10, "poor": [2.0] * 10}
    assert "no test separates wide from good and poor" in study_of({"p": values}).findings()[0]


def test_the_best_mean_hypervolume_is_bold_despite_one_distant_front():
    case = Case(ZDT1(n_var=3), reference=np.array([[0, 1], [1, 0]]))
    study = fm.compare(case, "nsga2:pop_size=5", 1, 5)
    points = {"optimizer": "uneven", "seed": range(3), "f1": [0, 0, 90], "f2": [0, 0, 90]}
    assert study.join(pd.DataFrame(points)).table().uneven.iloc[0].startswith("**0.80667")


def test_the_noises_of_one_input_count_once_in_the_ranking():
    values = {f"{image}{k}": {"a": [0.0], "b": [1.0]} for image in "xyz" for k in range(5)}
    study = study_of(values)
    problems = {
        name: replace(facts, columns={"input": name[0]})
        for name, facts in study.design.problems.items()
    }
    ranking = Study(replace(study.design, problems=problems), study.by_task).ranking()
    assert (ranking.blocks, ranking.over, ranking.ranks) == (3, "inputs", {"a": 1, "b": 2})
    assert ranking.p == pytest.approx(stats.binomtest(3, 3).pvalue)


def test_a_validity_index_goes_by_its_own_name():
    study = fm.compare(ValidityObjective(blobs()[0], 3, "pbm"), Guess(), 1, 10)
    assert "median negated pbm index of -" in study.findings()[0]


class ShiftsInPlace(Sphere):
    def _evaluate(self, X, out, *args, **kwargs):
        X -= 0.9
        super()._evaluate(X, out)


def test_an_objective_may_change_its_argument():
    run = fm.compare({"p": ShiftsInPlace()}, Guess(), 1, 30)["p", "Guess", 0]
    assert run.outside == 0
    assert run.F[0, 0] == pytest.approx(((run.x - 0.9) ** 2).sum())


class EvaluatesItself(Guess):
    def _infill(self):
        self.problem.evaluate(self.random_state.random((10, self.problem.n_var)))


def test_an_optimizer_that_gets_round_sorting_is_not_said_to_sort():
    study = fm.compare(FCMEnergy(blobs()[0], 3), [Guess(), EvaluatesItself()], 1, 30, sort=True)
    assert "sorted for Guess, and not for EvaluatesItself" in study.findings()[0]


def test_a_sweep_of_generations_is_refused_since_the_budget_would_override_it():
    with pytest.raises(ValueError, match="the budget ends every run"):
        fm.compare(ZDT1(), "nsga2:n_gen=5|50")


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


def test_a_keyword_that_pymoo_dropped_is_noticed_by_its_lack_of_effect():
    from pymoo.algorithms.soo.nonconvex.de import DE

    problem = fm.objectives.FCMEnergy([[0], [1], [8], [9]], 2)
    entrants = {"a": DE(popsize=10), "b": DE(popsize=20), "c": DE(pop_size=20)}
    findings = fm.compare(problem, entrants, seeds=2, budget=150).findings()
    (caution,) = (each for each in findings if "very same runs" in each)
    assert caution.startswith("Caution: a and b made")
