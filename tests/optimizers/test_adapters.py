"""Plain functions and other libraries' optimizers, wherever an optimizer is taken."""

import contextlib
import gc
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import textbook
from numpy.testing import assert_allclose, assert_array_equal
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from scipy import optimize, stats

import fuzzymoo as fm
from fuzzymoo.clustering import make_optimizer, specs
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.optimizers import Alternating, Chain, with_settings, with_steps
from fuzzymoo.optimizers.adapters.variables import Stretch, from_sorted, to_sorted
from fuzzymoo.optimizers.running import run

X = textbook.blobs()[0]
PROBLEM = FCMEnergy(X, 3)
BEST = textbook.energy(X, textbook.converged(X, X[[0, 30, 60]] + 0.1), 2)


def climb(f, bounds, budget, seed, reach=0.05):
    rng = np.random.default_rng(seed)
    x = rng.uniform(*bounds.T)
    value = f(x)
    for _ in range(budget - 1):
        trial = rng.normal(x, reach).clip(*bounds.T)
        if (found := f(trial)) < value:
            x, value = trial, found
    return value


def energy(x):
    return PROBLEM.evaluate(x)[0]


def test_a_function_finds_what_it_finds_alone_by_every_route(monkeypatch):
    alone = climb(energy, np.tile([0.0, 1], (6, 1)), 300, 4, reach=0.1)
    monkeypatch.setattr(specs, "climb", climb, raising=False)
    name = "fuzzymoo.clustering.specs:climb:reach=0.1"
    assert (
        fm.FuzzyCMeans(3, 2, optimizer=name, max_iter=3, random_state=4).fit(X).objective_ == alone
    )
    runs = fm.compare(PROBLEM, [name], seeds=[4], budget=300, workers=1).runs
    assert (runs.best[0], runs.evaluations[0]) == (alone, 300)
    image = np.repeat([[10, 200]], 4, axis=0)
    assert_array_equal(
        fm.segment(image, 2, "fcm", optimizer=climb, max_iter=2).labels, image // 200
    )
    with pytest.raises(ValueError, match="did you mean reach"):
        make_optimizer("fuzzymoo.clustering.specs:climb:raech=1")


def test_an_endless_function_is_cut_at_the_budget_and_unwound():
    values, unwound = [], []

    def endless(f, bounds, budget, seed):
        try:
            while True:
                with contextlib.suppress(Exception):
                    values.append(f(np.random.random(len(bounds))))  # noqa: NPY002
        finally:
            unwound.append(budget)

    result = run(PROBLEM, make_optimizer(endless), 0, ("n_eval", 130))
    assert (len(values), unwound, result.F[0]) == (130, [130], min(values))
    assert run(PROBLEM, make_optimizer(endless), 0, ("n_eval", 130)).F == result.F
    dropped = make_optimizer(endless).setup(PROBLEM, termination=("n_eval", 500))
    dropped.next()
    del dropped
    gc.collect()
    assert unwound == [130, 130, 500]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_rows", [50, 3000])
def test_the_energy_shortcut_gives_what_evaluate_does(n_rows, dtype):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(n_rows, 3)).astype(dtype)
    rows[:, 1] = 7
    for m in 2, 1.5:
        problem = FCMEnergy(rows, 4, m)
        solutions = rng.random((3, problem.n_var))
        expected = problem.evaluate(solutions)[:, 0].tolist()
        assert list(map(problem.energy_shortcut(), solutions)) == expected


@pytest.mark.parametrize("optimizer", [climb, "pattern-search"])
def test_a_problem_that_changes_its_evaluation_is_not_gone_round(optimizer):
    class Raised(FCMEnergy):
        def _evaluate(self, X, out, *args, **kwargs):
            out["F"] = self.energies(X) + 1e6

    class Lifted(FCMEnergy):
        def energies(self, X):
            return super().energies(X) + 1e6

    for problem in Raised(X, 3), Lifted(X, 3):
        assert run(problem, make_optimizer(optimizer), 0, ("n_eval", 60)).F > 1e6
        assert fm.compare(problem, [optimizer], seeds=1, budget=60).runs.best[0] > 1e6
    watched = FCMEnergy(X, 3)
    seen = []
    watched.callback = lambda X, out: seen.extend(out["F"])
    result = run(watched, make_optimizer(optimizer), 0, ("n_eval", 60))
    assert len(seen) == result.algorithm.evaluator.n_eval


def test_a_point_outside_the_bounds_is_no_answer():
    class Slope(Problem):
        def _evaluate(self, X, out, *args, **kwargs):
            out["F"] = X.sum(axis=1)

    def stray(f, bounds, budget, seed):
        return f([0.5]), f([-3])

    assert minimize(Slope(1, xl=0, xu=1), make_optimizer(stray)).X == [0.5]


def test_a_function_takes_any_place_in_a_chain_and_takes_steps():
    for search in Chain(climb, Alternating()), Chain(Alternating(), climb), with_steps(climb, 4):
        result = run(PROBLEM, search, 0, ("n_eval", 250))
        assert result.F[0] == pytest.approx(BEST, rel=1e-4)
        assert result.algorithm.evaluator.n_eval <= 250


@pytest.mark.parametrize("sort", [False, True])
def test_a_function_goes_on_from_its_start(sort):
    values = []

    def nudge(f, bounds, budget, seed):
        x = np.random.default_rng(seed).uniform(*bounds.T)
        values.extend([f(x), f(x + 1e-6)])

    def with_x0(f, bounds, budget, seed, x0):
        values.append(f(x0))

    for search in nudge, with_x0:
        run(PROBLEM, with_settings(search, X[[60, 0, 30]], sort), 0)
    assert_allclose(values, textbook.energy(X, X[[60, 0, 30]], 2), rtol=1e-3)


@pytest.mark.parametrize("first", [0, 0.3, 1])
@pytest.mark.parametrize("start", [0, 0.8, 1])
def test_a_stretch_is_continuous_and_reaches_everything(first, start):
    stretch = Stretch(*np.array([[first], [start], [0], [1]], float))
    path = np.concatenate([stretch(x) for x in np.linspace(0, 1, 101)[:, None]])
    assert stretch(np.array([float(first)])) == start
    assert path.min() < 0.02 < 0.98 < path.max()
    assert abs(np.diff(path)).max() < 0.04


def test_the_sorting_map_gives_sorted_uniform_numbers():
    problem, draws = FCMEnergy(X[:, :1], 4), np.random.default_rng(0).random((2, 500, 4))
    mapped = np.array([to_sorted(problem, x) for x in draws[0]])
    assert stats.ks_2samp(mapped, np.sort(draws[1])).pvalue.min() > 0.01
    assert_allclose([from_sorted(problem, x) for x in mapped], draws[0])


@pytest.mark.parametrize(
    ("search", "problem", "message"),
    [
        (lambda f, bounds, budget, seed: None, PROBLEM, "without calling f"),
        (lambda f, bounds, budget, seed: f(bounds), PROBLEM, r"one solution of shape \(6,\)"),
        (lambda f, bounds: None, PROBLEM, r"search\(f, bounds, budget, seed\)"),
        (climb, get_problem("g6"), "constraints"),
        (climb, get_problem("zdt1"), "one objective"),
        (Alternating, PROBLEM, r"write Alternating\(\)"),
    ],
)
def test_misuse_is_named(search, problem, message):
    with pytest.raises(ValueError, match=message):
        run(problem, make_optimizer(search), 0)


def test_scipys_names_give_scipys_searches():
    box, x0 = [(0, 1)] * 6, np.random.default_rng(2).random(6)
    options = {"xtol": 1e-2, "ftol": 1e-2}
    expected = {
        "powell:xtol=1e-2,ftol=1e-2": lambda f: optimize.minimize(
            f, x0, method="Powell", bounds=box, options=options
        ),
        "dual-annealing": lambda f: optimize.dual_annealing(f, box, maxfun=200, seed=2),
        "direct": lambda f: optimize.direct(f, box, maxfun=200),
    }
    for name, alone in expected.items():
        values = []
        alone(lambda x, values=values: values.append(energy(x)) or values[-1])
        assert run(PROBLEM, make_optimizer(name), 2, ("n_eval", 200)).F[0] == min(values[:200])


@pytest.mark.parametrize("name", ["powell", "dual-annealing", "direct", "cmaes"])
def test_a_variable_may_have_equal_bounds(name):
    problem = get_problem("sphere", n_var=2)
    problem.xl[0] = 1
    assert_allclose(run(problem, make_optimizer(name), 0, ("n_eval", 200)).X, [1, 0.5], atol=0.01)


def test_mealpy_runs_as_it_does_alone():
    mealpy = pytest.importorskip("mealpy")
    model = mealpy.GWO.OriginalGWO(epoch=9, pop_size=10)
    ours = run(PROBLEM, make_optimizer(model), 3).F[0]
    box = mealpy.FloatVar([0.0] * 6, [1.0] * 6)
    problem = {"obj_func": energy, "bounds": box, "minmax": "min", "log_to": None}
    assert ours == model.solve(problem, seed=3).target.fitness
    # With no epoch given, its schedule runs over the budget.
    fitted = make_optimizer("mealpy:GWO.OriginalGWO:pop_size=10")
    assert run(PROBLEM, fitted, 3, ("n_eval", 100)).F[0] == pytest.approx(ours, rel=0.05)
    assert pytest.approx(BEST) == run(PROBLEM, Chain(Alternating(), model), 0, ("n_eval", 80)).F
    with pytest.raises(ValueError, match="did you mean pop_size"):
        make_optimizer("mealpy:GWO.OriginalGWO:popsize=10")


def test_nevergrad_runs_as_it_does_alone():
    ng = pytest.importorskip("nevergrad")
    for kind in ng.optimizers.TwoPointsDE, ng.optimizers.SPSA:
        box = ng.p.Array(shape=(6,), lower=0, upper=1)
        box.value = np.random.default_rng(3).random(6)
        box.random_state = np.random.RandomState(3)
        values = []
        kind(box, 60).minimize(lambda x, values=values: values.append(energy(x)) or values[-1])
        assert run(PROBLEM, make_optimizer(kind), 3, ("n_eval", 60)).F[0] == min(values)
    named = make_optimizer("nevergrad:families.DifferentialEvolution:popsize=8,start=k-means++")
    assert run(PROBLEM, named, 0, ("n_eval", 20)).F[0] < 1.1 * BEST
    with pytest.raises(ValueError, match="uncalled"):
        make_optimizer(ng.optimizers.OnePlusOne(6, 10))


def test_the_manuals_examples_of_other_libraries_run():
    for library in "mealpy", "nevergrad", "niapy":
        pytest.importorskip(library)
    page = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
    studies = []

    def compare(*args, **kwargs):
        studies.append(fm.compare(*args, **kwargs, workers=1))

    for block in re.findall(r"^```py\n(.*?)^```", page, re.S | re.M):
        exec(block, {"iris": PROBLEM, "fm": SimpleNamespace(compare=compare)})
    runs = pd.concat(study.runs for study in studies)
    assert runs.best.between(BEST, 10 * BEST).tolist() == [True] * 6
    assert runs.evaluations.tolist() == [200] * 6


def test_budget_and_seed_reach_a_function_by_their_names():
    given = []

    def swapped(f, bounds, seed, budget):
        given.append((budget, seed))
        f(bounds[:, 0])

    def by_keyword(f, bounds, *, budget, seed):
        swapped(f, bounds, seed, budget)

    fm.compare(FCMEnergy([[0], [1], [9]], 2), [swapped, by_keyword], seeds=[7], budget=30)
    assert given == [(30, 7), (30, 7)]
