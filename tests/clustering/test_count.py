import numpy as np
import pytest
import textbook
from sklearn.datasets import make_blobs

from fuzzymoo import FuzzyClustering, FuzzyCMeans
from fuzzymoo.clustering.count_choice import CountChoice
from fuzzymoo.objectives.validity.indices import INDICES

X = textbook.blobs()[0]


def grid_of_blobs(across, down, size, gap=7):
    centers = gap * np.indices((across, down)).reshape(2, -1).T
    return make_blobs(size * len(centers), centers=centers, random_state=0)[0]


def with_holes(rng, rows):
    return np.where(rng.random(rows.shape) < 0.15, np.nan, rows)


def diamonds(rng):
    square = rng.uniform(-1, 1, (800, 2)) @ [[1, 1], [-1, 1]]
    return square + np.outer(np.arange(800) % 2, [4.1, 0])


def shell(size):
    heights, turns = np.linspace(-1, 1, size), np.arange(size) * np.pi * (3 - 5**0.5)
    return np.c_[np.sqrt(1 - heights**2)[:, None] * np.c_[np.cos(turns), np.sin(turns)], heights]


CASES = {
    "one blob": (1, lambda rng: rng.normal(size=(500, 2))),
    "one wide blob": (1, lambda rng: rng.normal(size=(60, 100))),
    "one skewed blob": (1, lambda rng: rng.lognormal(0, 0.6, (1500, 2))),
    "one heavy-tailed blob": (1, lambda rng: rng.standard_t(2, (1000, 1))),
    "one rounded blob": (1, lambda rng: rng.normal(size=(3000, 2)).round()),
    "one blob with holes": (1, lambda rng: with_holes(rng, rng.normal(size=(600, 3)))),
    "uniform noise": (1, lambda rng: rng.random((1000, 2))),
    "an even shell": (1, lambda rng: shell(2000)),
    "two even boxes": (2, lambda rng: rng.random((60, 2)) + np.outer(np.arange(60) % 2, [1.6, 0])),
    "two rows": (1, lambda rng: [[0], [1]]),
    "four rows": (2, lambda rng: [[0], [1], [10], [11]]),
    "flat tops that touch": (2, diamonds),
    "on a line": (4, lambda rng: rng.normal(np.arange(800) % 4 * 5)[:, None]),
    "ages": (3, lambda rng: rng.normal(np.arange(60_000) % 3 * 22 + 20, 6).round()[:, None]),
    "five exact values": (5, lambda rng: np.repeat([0, 50, 100, 150, 200], 30)[:, None]),
    "holes": (6, lambda rng: with_holes(rng, make_blobs(600, 5, centers=6, random_state=0)[0])),
    "overlapping": (9, lambda rng: grid_of_blobs(3, 3, 300, gap=3.8)),
    "many and wide": (30, lambda rng: make_blobs(600, 50, centers=30, random_state=0)[0]),
    "sixty": (60, lambda rng: grid_of_blobs(6, 10, 40)),
}


@pytest.mark.parametrize("name", CASES)
def test_the_default_count(name):
    count, make = CASES[name]
    assert FuzzyCMeans(random_state=0).fit(make(np.random.default_rng(0))).n_clusters_ == count


def test_the_curve_the_runner_up_and_the_clarity():
    choice = FuzzyClustering().fit(X).count_
    assert (choice.index, choice.best, choice.clarity) == ("valleys", 3, "clear")
    assert list(choice.scores) == list(range(1, 8))
    assert sorted(choice.scores.values())[-2:] == [choice.scores[c] for c in (choice.runner_up, 3)]
    doubtful = FuzzyClustering().fit(grid_of_blobs(1, 2, 100, gap=3.4)).count_
    assert ({doubtful.best, doubtful.runner_up}, doubtful.clarity) == ({1, 2}, "close")


def test_seed_order_units_and_repeats_leave_the_curve_alone():
    rng, rows = np.random.default_rng(0), grid_of_blobs(1, 3, 60, gap=4)
    weights = rng.integers(0, 4, len(rows))
    expected = FuzzyCMeans(random_state=0).fit(rows, sample_weight=weights).count_.scores
    repeated = rng.permutation(np.repeat(rows, weights, axis=0))
    for fitted in (
        FuzzyCMeans(random_state=1).fit(repeated),
        FuzzyCMeans(random_state=2).fit(repeated * 3e-9 + 1e-7),
        FuzzyCMeans(random_state=3).fit(rows, sample_weight=weights / weights.sum()),
    ):
        assert fitted.count_.scores == pytest.approx(expected, abs=1e-3)


def test_large_uneven_weights_invent_no_clusters():
    rng = np.random.default_rng(0)
    weights = 1e6 * rng.lognormal(size=800)
    assert FuzzyCMeans().fit(rng.normal(size=(800, 2)), sample_weight=weights).n_clusters_ == 1


def test_a_sample_of_a_long_table_keeps_a_group_of_one_percent():
    rows = make_blobs([49_500, 500], centers=[[0, 0], [8, 0]], random_state=0)[0]
    assert sorted(np.bincount(FuzzyClustering().fit_predict(rows))) == pytest.approx(
        [500, 49_500], abs=3
    )


@pytest.mark.parametrize("index", ["auto", "xie-beni"])
def test_bounds(index):
    assert FuzzyCMeans(index=index, max_clusters=2, random_state=0).fit(X).n_clusters_ == 2
    assert FuzzyCMeans(index=index, max_clusters=1, random_state=0).fit(X).n_clusters_ == 1
    assert FuzzyCMeans(index=index, min_clusters=12, random_state=0).fit(X).n_clusters_ == 12
    with pytest.raises(ValueError, match="only 4 distinct"):
        FuzzyCMeans(index=index, min_clusters=5).fit(X[:4])


@pytest.mark.parametrize("index", sorted(INDICES.keys() - {"fukuyama-sugeno"}))
def test_a_named_index_keeps_its_whole_curve(index):
    choice = FuzzyCMeans(index=index, max_clusters=5, random_state=0).fit(X).count_
    assert (choice.index, choice.best, list(choice.scores)) == (index, 3, [2, 3, 4, 5])


def test_a_named_index_needs_no_upper_bound():
    fitted = FuzzyCMeans(index="calinski-harabasz", random_state=0).fit(grid_of_blobs(4, 4, 20))
    assert fitted.n_clusters_ == 16


def test_a_score_that_is_not_a_number_ranks_last():
    choice = CountChoice.of("xie-beni", {2: np.nan, 3: 0.5, 4: 0.49, 5: 2.0}, False)
    assert (choice.best, choice.runner_up, choice.clarity) == (4, 3, "close")
    assert choice.margin == pytest.approx(0.01)


@pytest.mark.parametrize("seed", [0, 6])
def test_two_groups_stay_apart_when_the_mixture_spends_two_components_on_each(seed):
    rng = np.random.default_rng(seed)
    rows = np.vstack([rng.normal(center, 40, (1024, 2)) for center in (500, 600)])
    assert FuzzyCMeans().fit(rows).n_clusters_ == 2


def test_many_weak_valleys_count_where_none_is_refuted():
    centers = 4.0 * np.indices((5, 5)).reshape(2, -1).T
    rows = centers[:, None] + np.random.default_rng(2).normal(size=(25, 50, 2))
    assert FuzzyClustering().fit(rows.reshape(-1, 2)).n_clusters_ == 25
