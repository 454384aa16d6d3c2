"""`start`, `sort` and `steps` reach every optimizer, and no setting is lost."""

import pickle

import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose, assert_array_equal
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from fuzzymoo.clustering import make_optimizer, specs
from fuzzymoo.clustering.registry import OPTIMIZERS
from fuzzymoo.objectives import FCMEnergy, IntervalObjectives
from fuzzymoo.optimizers import Chain, Optimizer, conditions, with_settings, with_steps
from fuzzymoo.optimizers.running import run

X = textbook.blobs()[0]
SINGLE = [name for name, entry in OPTIMIZERS.items() if entry.kind != "pareto"]


class Watched(FCMEnergy):
    def __init__(self, rows=X):
        super().__init__(rows, 3)
        self.seen = []

    def energies(self, X):
        self.seen += list(X)
        return super().energies(X)

    def iterate(self, X):
        self.seen += list(X)
        return super().iterate(X)


class KeepsArrays(Algorithm):
    """A user's optimizer that never reads its proposals back."""

    def __init__(self, size=6, **kwargs):
        super().__init__(**kwargs)
        self.size, self.reach = size, kwargs.get("reach", 1)

    def _infill(self):
        self.X = self.random_state.random((self.size, self.problem.n_var))
        return Population.new(X=self.X)

    _initialize_infill = _infill


@pytest.fixture
def mine(monkeypatch):
    monkeypatch.setattr(specs, "Mine", KeepsArrays, raising=False)
    return "fuzzymoo.clustering.specs:Mine"


@pytest.mark.parametrize("name", [*SINGLE, "ga+alternating"])
def test_every_optimizer_begins_at_the_same_kmeans_start_or_at_given_centres(name):
    drawn = Watched().initial(np.random.default_rng(0))
    for start, expected in ("k-means++", drawn), (X[:3], Watched().encode(X[:3])):
        problem = Watched()
        minimize(problem, with_settings(make_optimizer(name), start), ("n_gen", 1), seed=0)
        assert_allclose(problem.seen[0], expected)


@pytest.mark.parametrize("name", [name for name in SINGLE if OPTIMIZERS[name].kind == "searching"])
@pytest.mark.parametrize("sort", [True, False])
def test_every_search_sorts_just_when_asked(name, sort):
    problem, search = Watched(X[:, :1]), make_optimizer(f"{name}:sort={sort}")
    run(problem, search, 1, ("n_eval", 120))
    assert (np.diff(problem.seen) >= 0).all() == sort
    assert conditions(search, problem) == ("random", sort)


def test_a_random_start_of_the_iteration_is_uniform_in_the_box():
    problem = Watched()
    minimize(problem, make_optimizer("alternating:start=random"), ("n_gen", 1), seed=4)
    assert_array_equal(problem.seen[0], np.random.default_rng(4).random(problem.n_var))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lion", ("random", True)),
        ("lion-published", ("random", False)),
        ("ga-memetic", ("random", True)),
        ("ga-memetic:sort=False", ("random", False)),
        ("swap", ("k-means++", False)),
        ("alternating+lion", ("k-means++", True)),
        ("ga:start=k-means+++alternating", ("k-means++", False)),
        ("de:start=[[1],[2],[3]],sort=True", ("given", True)),
    ],
)
def test_an_optimizer_says_which_help_it_gets(name, expected):
    assert conditions(make_optimizer(name), Watched(X[:, :1])) == expected


def test_a_setting_for_all_yields_to_an_optimizers_own():
    def used(name):
        search = with_settings(make_optimizer(name), "random", False, override=False)
        return conditions(search, Watched(X[:, :1]))

    assert used("lion-memetic") == used("swap+lion") == ("random", False)
    assert used("ga:start=k-means++,sort=True") == ("k-means++", True)


def test_two_nsga2s_can_trade_starts():
    problem = IntervalObjectives(X[:, :1].T, max_clusters=4)

    def first(name):
        search = make_optimizer(name)
        population = run(problem, search, 3, ("n_gen", 1)).pop.get("X")
        return conditions(search, problem).start, sorted(population.tolist())

    assert first("interval-nsga2") == first("nsga2:start=k-means++")
    assert first("interval-nsga2:start=random") == first("nsga2")
    assert first("nsga2")[1] != first("interval-nsga2")[1]


def test_an_optimizers_own_array_follows_its_proposals():
    helped = with_settings(KeepsArrays(), "k-means++", sort=True)
    for search in helped, with_steps(helped, 2):
        problem = Watched()
        done = minimize(problem, search, ("n_gen", 1), seed=0).algorithm
        assert_allclose(problem.evaluate(done.X), done.pop.get("F"))
        assert_array_equal(done.X, problem.canonical(done.X))


def test_a_users_algorithm_chains_and_pickles():
    chain = Chain(make_optimizer("alternating"), KeepsArrays(), sort=True)
    done = minimize(Watched(), pickle.loads(pickle.dumps(chain)), ("n_eval", 30), seed=0).algorithm
    assert done.stage is done.stages[1]
    assert conditions(chain, Watched()) == ("k-means++", True)
    assert conditions(GA(sampling=np.zeros((4, 6))), Watched()).start == "given"


def test_a_users_settings_are_used_or_refused(mine):
    search = make_optimizer(f"{mine}:size=4,reach=2,steps=3,save_history=True")
    assert (search.reach, search.save_history) == (2, True)
    assert run(Watched(), search, 0, ("n_gen", 1)).algorithm.evaluator.n_eval == 4 * (1 + 3)
    with pytest.raises(ValueError, match="'sise': did you mean size"):
        make_optimizer(f"{mine}:sise=30")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("nelder-mead:pop_size=9", "pop_size"),
        ("ga:popsize=9", "did you mean pop_size"),
        ("lion:popsize=9", "popsize"),
        ("pymoo.algorithms.soo.nonconvex.es:ES:sigmaa=1", "sigmaa"),
        ("swap:steps=3", "no setting 'steps'"),
        ("alternating+ga:start=random", "first stage"),
        ("direct:budget=5", "'budget'"),
        ("powell:xtol=abc", "xtol must be a number"),
        ("ga:seed=3", "seed from the run"),
        ("ga:start=best", "start must be"),
        ("lion:sort=2", "sort must be"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(spec, message):
    with pytest.raises(ValueError, match=message):
        make_optimizer(spec)


@pytest.mark.parametrize("name", ["ga", "lion"])
def test_help_that_a_problem_cannot_give_is_refused(name):
    for setting in "sort=True", "start=k-means++":
        with pytest.raises(ValueError, match="Sphere has none"):
            minimize(get_problem("sphere"), make_optimizer(f"{name}:{setting}"))
    with pytest.raises(ValueError, match="give centres as rows"):
        minimize(Watched(X[:, :1]), make_optimizer(f"{name}:start=[10,20,30]"))


def test_an_optimizer_on_our_base_ends_by_itself():
    class Guess(Optimizer):
        size = 2500
        _infill = _initialize_infill = KeepsArrays._infill

    assert minimize(get_problem("sphere"), Guess()).algorithm.evaluator.n_eval == 10_000


def careless_search(f, bounds, budget, seed, reach=0.1, **unused):
    f(reach * bounds[:, 1])


def open_search(f, bounds, budget, seed, **options):
    careless_search(f, bounds, budget, seed, **options)


def test_a_function_that_never_reads_its_keywords_refuses_them():
    with pytest.raises(ValueError, match="did you mean reach"):
        make_optimizer(f"{__name__}:careless_search:raech=0.5")
    assert make_optimizer(f"{__name__}:open_search:reach=0.5").search.keywords == {"reach": 0.5}
