import copy
import pickle

import numpy as np
import pytest
import textbook
from mifca_reference import bounds, interval_d2, objectives, shares
from numpy.testing import assert_allclose
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.optimize import minimize

from fuzzymoo.objectives import CompactnessSeparation, IntervalObjectives
from fuzzymoo.objectives.data.points import Points
from fuzzymoo.objectives.interval.fuzzy_sets import IntervalSets, SetParameters, valid_intervals
from fuzzymoo.objectives.validity.indices import Partition

PIXELS, CENTERS, BYTES = np.array([20, 60, 60, 130, 240]), [40, 120, 220], (0, 255)


def test_the_interval_image_of_the_worked_example():
    def at(grey, **parameters):
        return IntervalSets(SetParameters(**parameters)).of_levels(np.array(grey) / 255)

    assert_allclose(at(20), [0.493137, 0.585294, 0, 0.046079], atol=1e-6)
    assert_allclose(at(20, w=1), [0.515307, 0.563124, 0.197789, 0.245607], atol=1e-6)
    folded = at([100, 200], shape="gaussian")
    assert_allclose(folded, [[0.908541, 0.925170, 0, 0.008314]] * 2, atol=1e-6)


@pytest.mark.parametrize("coding", ["levels", "bounds"])
@pytest.mark.parametrize(
    ("w", "expected"),
    [(0.2, [0.003348, 0.062982, 0.116153, 0.049187]), (1, [0.002678, 0.04948, 0.089217, 0.050117])],
)
def test_the_objectives_and_indices_of_the_worked_example(coding, w, expected):
    problem = IntervalObjectives(PIXELS, coding=coding, step_first=False, value_range=BYTES, w=w)
    compactness, gain = problem.evaluate(problem.encode(CENTERS))
    single = problem.at_count(3)
    partition = Partition(single, single.encode(CENTERS))
    found = compactness, -gain, partition.score("pbm"), partition.score("xie-beni")
    assert_allclose(found, expected, atol=1e-6)


def test_decoding_takes_the_same_step_as_evaluation():
    problem = IntervalObjectives(PIXELS, value_range=BYTES)
    stepped = problem.decode(problem.encode(CENTERS))
    assert_allclose(bounds(stepped)[:, 0, 0], [0.547915, 0.727198, 0.967403], atol=1e-6)


@pytest.mark.parametrize("shape", ["ramp", "gaussian"])
@pytest.mark.parametrize(("channels", "m", "w"), [(1, 2, 0.2), (3, 1.6, 0.2), (3, 2, 1)])
def test_a_population_matches_the_formulas(shape, channels, m, w):
    rng = np.random.default_rng(0)
    image = rng.integers(256, size=(9, 11, channels))
    image[0, 0], image[0, 1] = BYTES
    problem = IntervalObjectives(image, 6, m=m, shape=shape, w=w)
    z, X = bounds(image.reshape(-1, channels), shape, w), rng.random((12, problem.n_var))
    X[0, -6:] /= 2  # No switch is on, so the two highest count.
    for x, found in zip(X, problem.evaluate(X), strict=True):
        active = (x[-6:] > 0.5) | (x[-6:] >= np.sort(x[-6:])[-2])
        pulls = (
            shares(interval_d2(z, bounds(255 * x[:-6].reshape(6, -1)[active], shape, w)), m) ** m
        )
        centers = np.tensordot((pulls / pulls.sum(axis=0)).T, z, 1)
        expected = objectives(interval_d2(z, centers), interval_d2(centers, centers), m)
        assert_allclose(found, expected, rtol=1e-6)
        assert problem.decode(x).shape == (active.sum(), channels)


def test_plain_objectives_and_their_step_match_the_formulas():
    X, _ = textbook.blobs()
    centers = np.array([[1.0, 1.0], [4.0, 7.0], [6.0, 5.0], [9.0, 3.0]])
    problem = CompactnessSeparation(Points.of(X))
    (found,), (stepped,) = problem.iterate(problem.encode(centers)[None])
    distances = textbook.squared_distances(X, centers), textbook.squared_distances(centers, centers)
    assert_allclose(found, objectives(*distances))
    assert_allclose(problem.decode(stepped), textbook.step(X, centers, 2))


def test_any_four_numbers_become_valid_intervals_and_valid_ones_stay():
    ML, MU, NL, NU = valid_intervals(np.random.default_rng(0).random((500, 4))).T
    assert ((ML >= 0) & (ML <= MU) & (NL >= 0) & (NL <= NU) & (MU + NU <= 1 + 1e-12)).all()
    valid = bounds(np.arange(256.0), w=1)
    assert_allclose(valid_intervals(valid), valid)


def test_masked_and_nan_pixels_are_left_out():
    image = np.array([[20, 60, 60, 130, 240, np.nan, 9000]])
    problem, plain = IntervalObjectives(image, mask=image != 9000), IntervalObjectives(PIXELS)
    x = plain.encode(CENTERS)
    assert_allclose(problem.evaluate(x), plain.evaluate(x))


def test_a_constant_image_has_one_centre():
    problem = IntervalObjectives(np.full((4, 4), 7))
    assert problem.decode(np.ones(problem.n_var)).tolist() == [[7]]
    assert_allclose(problem.evaluate(np.ones(problem.n_var)), 0)


def test_the_problem_pickles_and_is_not_copied_by_history():
    problem = IntervalObjectives(PIXELS)
    x = problem.encode(CENTERS)
    assert_allclose(pickle.loads(pickle.dumps(problem)).evaluate(x), problem.evaluate(x))
    assert copy.deepcopy(problem) is problem


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_clusters": 1}, "max_clusters"),
        ({"min_clusters": 5}, "only 4 distinct"),
        ({"w": 1.5}, "w must be at most 1"),
        ({"alpha": 0.6, "beta": 0.6}, r"alpha \+ beta"),
        ({"shape": "bell"}, "ramp or gaussian"),
        ({"value_range": (9, 1)}, "value_range"),
        ({"coding": "bits"}, "coding"),
        ({"m": 1}, "m must"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        IntervalObjectives(PIXELS, **options)


def test_memberships_follow_the_decoded_centres_and_the_mask():
    image, mask = PIXELS[None], np.array([[True, True, False, True, True]])
    problem = IntervalObjectives(image, mask=mask, step_first=False, value_range=BYTES)
    membership = problem.membership(problem.encode(CENTERS[::-1]))
    expected = [[0.952381, 0.038095, 0.009524], [0, 0, 0], [0.009636, 0.026767, 0.963597]]
    assert_allclose(membership[::2], expected, atol=1e-6)


def test_a_stock_optimizer_of_one_objective_is_told_which_ones_fit():
    with pytest.raises(ValueError, match="use interval-nsga2"):
        minimize(IntervalObjectives(PIXELS), GA(10), ("n_gen", 2), seed=0)
