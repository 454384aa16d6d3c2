import numpy as np
import pytest
import textbook
from pymoo.optimize import minimize
from sklearn.datasets import make_blobs

from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.objectives.fcm.swap_changes import swap_changes
from fuzzymoo.optimizers import Alternating, SwapSearch
from fuzzymoo.optimizers.recombination import regional_crossings
from fuzzymoo.studies import suite

CENTERS = 7.0 * np.indices((5, 5)).reshape(2, -1).T
X = make_blobs(750, centers=CENTERS, random_state=0)[0]
BEST = textbook.energy(X, textbook.converged(X, CENTERS), 2)


@pytest.mark.parametrize("seed", range(10))
def test_it_reaches_the_energy_of_the_true_centres(seed):
    assert minimize(FCMEnergy(X, 25), SwapSearch(), seed=seed).F[0] < BEST * 1.001


@pytest.mark.parametrize("m", [1.25, 2, 3])
def test_a_swaps_expected_change_is_made_of_true_energies(m):
    rng = np.random.default_rng(0)
    points = FCMEnergy(rng.random((80, 2)), 4).points
    rows = points.take()
    centers = rng.random((4, 2))
    centers[0] = rows[0] + 1e-7  # Its affinity there swamps the others'.
    places = rng.random((3, 2))
    changes, losses = swap_changes(points, centers, places, np.array([0, 1, 1]), m)

    def change(kept, *added):
        moved = np.vstack([centers[kept], *added])
        return textbook.energy(rows, moved, m) - textbook.energy(rows, centers, m)

    everyone = np.arange(4)
    assert losses == pytest.approx([change(everyone != k) for k in everyone])
    assert changes[1, 2] == pytest.approx(change(everyone != 1, places[2]))
    assert changes[3, 0] == pytest.approx(losses[3] + 1.5 * change(everyone, places[0]))


def test_it_leaves_a_start_that_traps_the_plain_iteration():
    problem, centers = FCMEnergy(X, 25), CENTERS.copy()
    centers[0] = centers[-1] + 0.5
    start = problem.encode(centers)
    assert minimize(problem, Alternating(start=start), seed=0).F[0] > BEST * 1.01
    assert minimize(problem, SwapSearch(patience=0, start=start), seed=0).F[0] > BEST * 1.01
    assert minimize(problem, SwapSearch(start=start), seed=0).F[0] < BEST * 1.001


def test_a_search_on_a_sample_ends_at_a_fixed_point_of_all_the_rows():
    rows = textbook.blobs(size=5000)[0]
    problem = FCMEnergy(rows, 3)
    assert problem.sample() is not problem
    result = minimize(problem, SwapSearch(), seed=0)
    centers = problem.decode(result.X)
    np.testing.assert_allclose(textbook.step(rows, centers, 2), centers, atol=1e-4)
    assert result.F[0] == pytest.approx(textbook.energy(rows, centers, 2))


def test_a_negative_patience_is_refused():
    with pytest.raises(ValueError, match="patience"):
        SwapSearch(patience=-1)


def passes(problem, **parameters):
    return minimize(problem, SwapSearch(**parameters), seed=0).algorithm.evaluator.n_eval


def test_no_swap_is_tried_on_clusters_that_lie_far_apart():
    noise = np.random.default_rng(0).normal(size=(4, 100, 2))
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[:, None]
    far, near = (FCMEnergy((noise + gap * corners).reshape(-1, 2), 4) for gap in (20, 1))
    assert passes(far, patience=50) <= passes(far, patience=0) + 4
    assert passes(near, patience=50) > 200


def test_a_far_pair_of_groups_under_one_centre_is_still_split():
    noise = np.random.default_rng(0).normal(size=(3, 100, 1)) * 0.1
    problem = FCMEnergy((noise + np.array([0, 50, 60])[:, None, None]).reshape(-1, 1), 3)
    result = minimize(problem, SwapSearch(start=problem.encode([-0.1, 0.1, 55])), seed=0)
    np.testing.assert_allclose(np.sort(problem.decode(result.X).ravel()), [0, 50, 60], atol=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_with_too_few_centres_the_nearer_pair_of_groups_shares_one(seed):
    rows = np.repeat([0, 40, 70.0], [39, 67, 97]) + np.random.default_rng(0).normal(size=203)
    rows = rows[:, None]
    best = textbook.energy(rows, textbook.converged(rows, np.array([[0.0], [58]]), 1.5), 1.5)
    assert minimize(FCMEnergy(rows, 2, m=1.5), SwapSearch(), seed=seed).F[0] < best * 1.001


def test_a_budget_is_spent_on_a_problem_that_single_swaps_leave_unsolved():
    case = suite()["too-few-25"]
    goal = case.target + case.tolerance
    assert minimize(case.problem, SwapSearch(), seed=0).F[0] > goal
    result = minimize(case.problem, SwapSearch(), ("n_eval", 10_000), seed=0)
    assert result.F[0] < goal
    assert result.F[0] == pytest.approx(case.problem.evaluate(result.X)[0])


def test_a_budget_is_left_unspent_when_every_start_agrees_or_patience_is_given():
    problem = FCMEnergy(textbook.blobs()[0], 3)

    def spent(search):
        return minimize(problem, search, ("n_eval", 10**6), seed=0).algorithm.evaluator.n_eval

    assert spent(SwapSearch(patience=3)) == passes(problem, patience=3)
    assert passes(problem) < spent(SwapSearch()) < 3000


def test_a_crossing_can_take_one_region_and_leave_another():
    own = np.array([[0.0], [1], [50], [100], [101]])
    other = np.array([[103.0], [100], [50], [3], [0]])
    found = regional_crossings(own, other, np.random.default_rng(0))
    assert sorted(found.tolist()) == [[0, 1, 50, 100, 103], [0, 3, 50, 100, 101]]
    assert len(regional_crossings(own, own[::-1], np.random.default_rng(0))) == 0
