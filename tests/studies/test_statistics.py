import numpy as np
import pytest
from pymoo.indicators.hv import HV
from pymoo.indicators.igd_plus import IGDPlus
from pymoo.problems.multi import ZDT1
from scipy import stats
from study_code import Sphere, blobs, study_of

import fuzzymoo as fm
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.studies import Case
from fuzzymoo.studies.analysis.statistics import friedman, holm, rank_sum_test


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm([0.6, 0.7]).tolist() == [1, 1]


def test_pairwise_tests_are_scipys_with_an_effect_size():
    a, b, c = np.random.default_rng(0).normal([[10], [12], [9.7]], 1, (3, 20))
    pairs = study_of({"p": {"a": a, "b": b, "c": c}}).pairwise()
    expected = [stats.mannwhitneyu(x, y).pvalue for x, y in [(a, b), (a, c), (b, c)]]
    assert pairs.p.tolist() == pytest.approx(expected)
    assert pairs.p_holm.tolist() == pytest.approx(holm(expected))
    assert pairs.a12[0] == pytest.approx((a[:, None] < b).mean())
    assert pairs.difference[0] == pytest.approx(np.median(a) - np.median(b))
    assert pairs.better.tolist() == ["a", "unclear", "c"]


def test_friedman_and_the_critical_difference():
    losses = np.random.default_rng(0).normal([0, 1, 2, 2], 1, (14, 4))
    ranking = friedman(losses, list("abcd"), "problems")
    assert (ranking.statistic, ranking.p) == pytest.approx(stats.friedmanchisquare(*losses.T))
    assert ranking.critical_difference == pytest.approx(2.569 * (20 / 84) ** 0.5, abs=1e-3)
    assert ranking.ranks["a"] == (losses <= losses[:, :1]).sum(axis=1).mean()
    unanimous = friedman(np.tile([1, 2, 3], (6, 1)), list("abc"), "problems")
    assert unanimous.kendall_w == pytest.approx(1)
    assert unanimous.groups() == [["a", "b"], ["b", "c"]]
    assert friedman(np.tile([1, 2], (6, 1)), list("ab"), "problems").p == pytest.approx(2 / 2**6)


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_runs_that_reach_one_optimum_tie_in_any_units(unit):
    problem = FCMEnergy(blobs()[0] * unit, 3)
    study = fm.compare(problem, ["alternating", "swap", "lion-memetic:pop_size=10"], 6, 300)
    pairs = study.pairwise()
    assert (pairs.better == "tie").all()
    assert pairs[["a12", "p", "difference"]].drop_duplicates().values.tolist() == [[0.5, 1, 0]]
    assert set(study.ranking().ranks.values()) == {2}
    assert "tie: every run reached the same energy" in study.findings()[0]
    poor = fm.compare(problem, ["alternating", "random"], 6, 100)
    assert poor.pairwise().better[0] == "alternating"


def test_values_next_to_an_optimum_of_zero_tie():
    study = study_of({"p": {"a": [1e-30, 0, 1e-25] * 4, "b": [1e-12, 1e-13, 1e-14] * 4}})
    assert study.pairwise().better[0] == "tie"
    assert study.summary().success_rate.tolist() == [1, 1]


def test_a_significant_but_tiny_difference_is_called_small():
    noise = np.linspace(-0.19, 0.19, 15)
    study = study_of({"p": {"a": 100 + noise, "b": 100.14 + noise}})
    assert 0.001 < study.pairwise().p_holm[0] < 0.05
    assert "The lead over b is small: only 0.14%" in study.findings()[0]


def test_failures_rank_last():
    study = study_of({"p": {"flaky": [1.0] + [None] * 9, "steady": [2.0] * 10}})
    assert study.pairwise().better[0] == "steady"
    assert study.summary().success_rate.tolist() == [0.1, 0]
    assert "9 of 20 runs failed" in study.findings()[1]


def test_lower_energy_with_lower_accuracy_is_flagged():
    values = {"p": {"search": [1.0] * 5, "iteration": [1.05] * 5}}
    study = study_of(values, accuracy={"search": 0.8, "iteration": 0.99})
    assert "lower energy came with lower accuracy" in study.findings()[1]
    assert "80.0% accuracy, against 99.0% for iteration" in study.findings()[1]
    fine = study_of(values, accuracy={"search": 0.99, "iteration": 0.8})
    assert "Caution" not in " ".join(fine.findings())


def test_the_finding_over_many_problems():
    one = {"good": [1, 2, 3, 4, 5], "fair": [6, 7, 8, 9, 10], "bad": [11, 12, 13, 14, 15]}
    first = study_of(dict.fromkeys("pqrstu", one)).findings()[0]
    assert first.startswith("good ranks first over the 6 problems, unbeaten on 6 of them.")
    assert "The lead is clear over bad (" in first


def test_success_and_evaluations_to_a_given_target():
    study = fm.compare(Case(Sphere(), target=0.01), "random", 8, 100)
    curves = study.curves(np.arange(1, 101))
    first = curves[curves.best <= 0.01].groupby("seed").evaluations.min()
    assert 0 < len(first) < 8
    assert study.runs.set_index("seed").to_target.dropna().to_dict() == first.to_dict()
    assert study.summary().success_rate[0] == len(first) / 8


def test_hypervolume_and_igd_plus_are_pymoos():
    problem = ZDT1(n_var=3)
    true_front = problem.pareto_front()
    study = fm.compare(Case(problem, reference=true_front, target=0.3), "nsga2", 1, 420)
    F, row = study["ZDT1", "nsga2", 0].F, study.runs.iloc[0]
    assert row.hypervolume == pytest.approx(HV(ref_point=np.array([1.1, 1.1]))(F))
    assert row.igd_plus == pytest.approx(IGDPlus(true_front)(F))
    before, after = study.curves([row.to_target - 1, row.to_target]).best
    assert before < 0.3 <= after


def test_many_tied_runs_can_give_a_p_that_survives_a_wide_correction():
    successes = np.repeat([0.0, 1.0], [90, 10])
    failures = np.repeat([0.0, 1.0], [50, 50])
    exact = stats.fisher_exact([[90, 10], [50, 50]]).pvalue
    assert exact <= rank_sum_test(successes, failures)[0] < 1e-8


@pytest.mark.parametrize("sizes", [(3, 200), (200, 3), (25, 40)])
def test_the_exact_p_of_two_values_is_hypergeometric(sizes):
    a, b = (np.arange(size) % step == 0 for size, step in zip(sizes, (2, 7), strict=True))
    drawn = stats.hypergeom(sum(sizes), a.sum() + b.sum(), len(a))
    expected = min(1, 2 * min(drawn.cdf(a.sum()), drawn.sf(a.sum() - 1)))
    assert rank_sum_test(1.0 * a, 1.0 * b)[0] == pytest.approx(expected)
