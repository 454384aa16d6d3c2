import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from scipy import stats

from fuzzymoo.clustering import make_optimizer
from fuzzymoo.objectives import FCMEnergy, IntervalObjectives
from fuzzymoo.optimizers import (
    CenterNSGA2,
    IntervalNSGA2,
    IntervalPoissonMutation,
    LaplaceCrossover,
)
from fuzzymoo.optimizers.operators import CenterCrossover, ProblemSampling, ScalingMutation

PIXELS = np.random.default_rng(0).normal([40, 120, 220], 5, (60, 3)).round()
WIDE = Problem(n_var=100, xl=-50.0, xu=50.0)


def mutated(mutation, problem, X):
    return mutation.do(problem, Population.new(X=X), random_state=np.random.default_rng(0)).get("X")


def test_laplace_children_share_one_laplace_shift():
    parents = np.stack([np.full((50, 100), 1.0), np.full((50, 100), 3.0)])
    children = LaplaceCrossover()._do(WIDE, parents, random_state=np.random.default_rng(0))
    first, second = (children - parents) / 2
    assert_allclose(first, second, atol=1e-12)
    assert stats.kstest(first.ravel(), stats.laplace(0, 0.15).cdf).pvalue > 0.01


def test_poisson_steps_are_tenths_of_the_range():
    steps = mutated(IntervalPoissonMutation(0.5), WIDE, np.zeros((200, 100))) / 10
    chances = 0.5 * stats.poisson(2).pmf(np.arange(4)) + [0.5, 0, 0, 0]
    assert_allclose([np.isclose(abs(steps), n).mean() for n in range(4)], chances, atol=0.01)
    assert abs(steps.mean()) < 0.05
    assert abs(steps).max() == 5


def test_mutation_keeps_each_interval_valid():
    problem = IntervalObjectives(PIXELS, coding="bounds")
    X = problem.starts(30, np.random.default_rng(0))
    ML, MU, NL, NU = problem.split(mutated(IntervalPoissonMutation(1), problem, X))[0].T
    assert ((ML >= 0) & (ML <= MU) & (NL >= 0) & (NL <= NU) & (MU + NU <= 1 + 1e-12)).all()


def test_movga_trades_whole_centres_and_scales_genes():
    problem = IntervalObjectives(PIXELS[None], 5)
    parents = np.stack([np.zeros((40, problem.n_var)), np.ones((40, problem.n_var))])
    children = CenterCrossover()._do(problem, parents, random_state=np.random.default_rng(0))
    genes, switches = problem.split(children[0])
    assert (genes == switches[..., None]).all()
    assert (children.sum(axis=0) == 1).all()
    assert set(switches.sum(axis=1)) == {1, 2, 3, 4}
    factors = mutated(ScalingMutation(1), WIDE, np.full((50, 100), 4.0)).ravel() / 4
    assert stats.kstest(factors, stats.uniform(-1, 4).cdf).pvalue > 0.01


def test_the_operators_work_in_a_stock_ga():
    algorithm = GA(30, crossover=LaplaceCrossover(), mutation=IntervalPoissonMutation())
    assert minimize(get_problem("sphere", n_var=3), algorithm, ("n_gen", 25), seed=0).F < 1e-3


@pytest.mark.parametrize(
    "ours",
    [
        IntervalNSGA2(12, crossover=LaplaceCrossover(0.7, 0.4), mutation_prob=0.3, mean=1),
        IntervalNSGA2(12, scale=0.4, crossover_prob=0.7, mutation=IntervalPoissonMutation(0.3, 1)),
        make_optimizer(
            "interval-nsga2:pop_size=12,crossover_prob=0.7,scale=0.4,mutation_prob=0.3,mean=1"
        ),
    ],
)
def test_the_search_is_pymoos_nsga2_with_our_operators(ours):
    stock = NSGA2(
        12,
        sampling=ProblemSampling(),
        crossover=LaplaceCrossover(0.7, 0.4),
        mutation=IntervalPoissonMutation(0.3, 1),
        eliminate_duplicates=False,
    )
    problem, end = IntervalObjectives(PIXELS), ("n_gen", 6)
    expected = minimize(problem, stock, end, seed=2).pop.get("X")
    assert_array_equal(minimize(problem, ours, end, seed=2).pop.get("X"), expected)


def test_the_front_is_as_good_as_stock_nsga2s():
    problem, area = IntervalObjectives(PIXELS, channel_axis=None), HV(ref_point=[0.05, 0])
    ours = minimize(problem, IntervalNSGA2(), seed=0)
    assert ours.algorithm.evaluator.n_eval == 50 * 100
    assert area(ours.F) > 0.995 * area(minimize(problem, NSGA2(50), ("n_gen", 40), seed=0).F)
    threes = [centers[:, 0] for centers in map(problem.decode, ours.X) if len(centers) == 3]
    assert abs(np.array(threes) - [40, 120, 220]).max(axis=1).min() < 3


def test_a_constrained_problem_gets_feasible_solutions():
    result = minimize(get_problem("bnh"), IntervalNSGA2(20, n_gen=10), seed=0)
    assert len(result.G) > 5
    assert (result.G <= 0).all()


@pytest.mark.parametrize("kind", [IntervalNSGA2, CenterNSGA2])
def test_a_pickled_run_resumes_to_the_same_front(kind):
    problem = IntervalObjectives(PIXELS)
    algorithm = kind(pop_size=11, n_gen=8).setup(problem, seed=1)
    for _ in range(3):
        algorithm.next()
    resumed = pickle.loads(pickle.dumps(algorithm)).run()
    assert_array_equal(resumed.X, minimize(problem, kind(pop_size=11, n_gen=8), seed=1).X)
    assert_allclose(problem.evaluate(resumed.X), resumed.F)


def test_misuse_is_named():
    with pytest.raises(ValueError, match=r"needs several objectives.*swap"):
        minimize(FCMEnergy(PIXELS, 2), IntervalNSGA2())
    with pytest.raises(ValueError, match="variable number of centres"):
        minimize(get_problem("zdt1"), CenterNSGA2())
    with pytest.raises(TypeError, match="popsize"):
        IntervalNSGA2(popsize=7)
    with pytest.raises(ValueError, match="probability"):
        IntervalNSGA2(mutation_prob=2)
    with pytest.raises(ValueError, match="already built: set scale"):
        IntervalNSGA2(crossover=LaplaceCrossover(), scale=0.3)
