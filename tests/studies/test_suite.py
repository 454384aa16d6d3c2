import moocore
import numpy as np
import pytest
import textbook

import fuzzymoo as fm
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.studies.problem_suite.problems import ONE_OBJECTIVE, TWO_OBJECTIVES


@pytest.fixture(scope="module")
def cases():
    return fm.studies.suite() | fm.studies.suite(n_obj=2)


def test_it_runs_from_easy_to_very_hard(cases):
    order = ["easy", "medium", "hard", "very hard"]
    levels = [order.index(cases[name].difficulty) for name in ONE_OBJECTIVE]
    assert len(levels) >= 20
    assert levels == sorted(levels)
    assert set(levels) == {0, 1, 2, 3}


@pytest.mark.parametrize("name", ONE_OBJECTIVE)
def test_the_best_known_solution_has_the_target_value(cases, name):
    case = cases[name]
    problem = case.problem
    assert ((problem.xl <= case.solution) & (case.solution <= problem.xu)).all()
    assert problem.evaluate(case.solution)[0] == pytest.approx(case.target, rel=1e-6)
    if isinstance(problem, FCMEnergy):
        energy = textbook.energy(problem.rows, problem.decode(case.solution), problem.m)
        assert energy == pytest.approx(case.target, rel=1e-6)


@pytest.mark.parametrize("name", TWO_OBJECTIVES)
def test_a_reference_front_is_attained_and_none_of_it_is_dominated(cases, name):
    case = cases[name]
    np.testing.assert_allclose(case.problem.evaluate(case.solution), case.reference, rtol=1e-5)
    assert len(case.reference) >= 5
    assert moocore.is_nondominated(case.reference).all()


def test_success_is_judged_by_the_best_known_value_and_not_by_the_study(cases):
    chosen = {name: cases[name] for name in ("iris-3", "camera-4")}
    alone = fm.compare(chosen, "random", seeds=2, budget=200, workers=1)
    assert alone.summary().success_rate.max() == 0
    study = fm.compare(chosen, "swap", seeds=2, budget=1000, workers=1)
    assert study.summary().success_rate.min() == 1
    assert study.labels("camera-4", "swap").shape == (1, 128, 128)


def test_three_objectives_are_refused():
    with pytest.raises(ValueError, match="1 or 2 objectives"):
        fm.studies.suite(n_obj=3)
