import copy
import pickle
import tracemalloc

import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose, assert_array_equal

import fuzzymoo as fm
from fuzzymoo.objectives import FCMEnergy, Points


@pytest.mark.parametrize("seed", range(12))
def test_energy_step_and_membership_match_the_textbook(seed):
    rng = np.random.default_rng(seed)
    n, d, c = rng.integers(10, 3000), rng.integers(1, 20), rng.integers(1, 9)
    m = [2.0, 1.3, 1.7, 3.5][seed % 4]
    X = rng.normal(50, 7, (n, d)) * rng.uniform(0.5, 2, d)
    weights = rng.integers(0, 4, n) * 0.7 if seed % 3 else None
    if seed % 2:
        X[:, 1:][rng.random((n, d - 1)) < 0.2] = np.nan
    problem = FCMEnergy(X, c, m, weights)
    population = rng.uniform(problem.xl, problem.xu, (3, problem.n_var))

    expected = [textbook.energy(X, problem.decode(x), m, weights) for x in population]
    assert_allclose(problem.evaluate(population)[:, 0], expected, rtol=1e-11)
    x, centers = population[0], problem.decode(population[0])
    assert_allclose(problem.encode(centers), x, atol=1e-12)
    assert_allclose(problem.decode(problem.step(x)), textbook.step(X, centers, m, weights))
    assert_allclose(problem.membership(x), textbook.membership(X, centers, m), atol=1e-12)
    assert problem.evaluate(problem.step(x)) <= problem.evaluate(x)


@pytest.mark.parametrize("m", [2.0, 1.5])
def test_float32_is_computed_in_float32_to_its_precision(m):
    X = textbook.blobs(size=2000)[0].astype(np.float32)
    problem, centers = FCMEnergy(X, 3, m), np.array([[1.0, 1], [4, 8], [9, 3]])
    x = problem.encode(centers)
    assert problem.points.tiles.dtype == np.float32
    assert_allclose(problem.evaluate(x), textbook.energy(X, centers, m), rtol=1e-5)
    assert_allclose(problem.decode(problem.step(x)), textbook.step(X, centers, m), atol=1e-5)


def test_float32_does_not_underflow_at_a_large_m():
    X = np.random.default_rng(0).random((200, 2)).astype(np.float32)
    problem, x = FCMEnergy(X, 8, m=50), np.random.default_rng(1).random(16)
    assert_allclose(problem.evaluate(x), textbook.energy(X, problem.decode(x), 50), rtol=1e-6)


def test_masked_cells_are_empty_cells():
    X = np.ma.masked_equal([[0, 1], [2, -9999], [5, 3]], -9999)
    assert_array_equal(FCMEnergy(X, 1).decode([0, 0]), [[0, 1]])


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
@pytest.mark.parametrize("n", [500, 40_000])
def test_equal_rows_collapse_into_weights(dtype, n):
    X = np.random.default_rng(0).integers(0, 23, (n, 3)).astype(dtype)
    points = Points.of(X)
    distinct, counts = np.unique(X, axis=0, return_counts=True)
    rows = points.frame.leave(points.take())
    order = np.lexsort(rows.T[::-1])
    assert_array_equal(rows[order], distinct)
    assert_allclose(points.weights[order] * points.frame.heaviest, counts)


def test_the_thread_count_changes_nothing():
    X = np.random.default_rng(0).normal(size=(100_000, 4))
    problem, results = FCMEnergy(X, 6), []
    population = np.random.default_rng(1).random((3, problem.n_var))
    for threads in (1, 2, 5):
        previous = fm.set_threads(threads)
        results.append(np.column_stack(problem.iterate(population)))
        fm.set_threads(previous)
    assert_array_equal(results[0], results[1])
    assert_array_equal(results[0], results[2])


@pytest.mark.parametrize("m", [1.001, 2.0, 20.0])
def test_a_point_on_a_centre_belongs_to_it_and_coincident_centres_share(m):
    problem = FCMEnergy([0.0, 1.0, 4.0], 3, m)
    x = problem.encode([0.0, 4.0, 4.0])
    assert_allclose(problem.membership(x)[[0, 2]], [[1, 0, 0], [0, 0.5, 0.5]], atol=1e-100)
    assert np.isfinite(problem.step(x)).all()
    assert np.isfinite(problem.evaluate(x)).all()


def test_a_sample_keeps_the_energy_and_a_small_far_group():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(0, 1, (60_000, 2)), rng.normal(300, 1, (5, 2))])
    problem = FCMEnergy(X, 2)
    x, sample = problem.encode([[0, 0], [300, 300]]), problem.sample()
    assert sample.points.n_rows < 5000
    assert (sample.points.frame.leave(sample.points.take())[:, 0] > 200).sum() == 5
    assert sample.evaluate(x) == pytest.approx(problem.evaluate(x), rel=0.1)


def test_a_problem_pickles_and_is_never_deep_copied():
    problem = FCMEnergy(textbook.blobs()[0], 3)
    x = np.linspace(0, 1, problem.n_var)
    assert pickle.loads(pickle.dumps(problem)).evaluate(x) == problem.evaluate(x)
    assert copy.deepcopy(problem) is problem


def test_a_pass_holds_no_row_by_cluster_matrix():
    problem = FCMEnergy(np.random.default_rng(0).normal(size=(50_000, 2)), 40)
    x = problem.step(np.linspace(0, 1, problem.n_var))
    tracemalloc.start()
    problem.step(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000 * 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"m": 1}, "m must be a number above 1"),
        ({"m": np.nan}, "m must be"),
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"n_clusters": 2.5}, "n_clusters must be"),
        ({"X": np.empty((0, 2))}, "X has no rows"),
        ({"X": [[0, 1], [2, np.inf]]}, "row 1, column 1"),
        ({"X": [[0, np.nan], [2, np.nan]]}, "column 1 .* empty"),
        ({"X": [0, 1e200, 3e200]}, "rescale"),
        ({"X": [0, 1, 5, -3.4e38]}, "-3.4e.38 .* marker"),
        ({"m": 1000}, "m=1000"),
        ({"sample_weight": [1, -1, 1]}, "sample_weight .* row 1"),
        ({"sample_weight": [0, 0, 0]}, "sample_weight is zero"),
        ({"sample_weight": [1, 1]}, "sample_weight has shape"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        FCMEnergy(**{"X": [0, 1, 5], "n_clusters": 2} | arguments)
