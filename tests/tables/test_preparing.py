"""Logarithms, longitudes, categories, profiles, distances, and codes for "no value"."""

import numpy as np
import pandas as pd
import pytest
import textbook
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score

import fuzzymoo as fm
from fuzzymoo.tables.columns.answer_scales import scale_of, spelling
from fuzzymoo.tables.columns.logarithms import skewed_columns
from fuzzymoo.tables.columns.missing_codes import find_codes
from fuzzymoo.tables.names import short_names

POINTS, GROUPS = textbook.blobs()
_random = np.random.default_rng(0)
NOISE = _random.normal(size=(90, 8))
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]

MONEY = pd.DataFrame(np.exp(4 * np.eye(3)[GROUPS] + 0.5 * NOISE[:, :3]), columns=list("abc"))
PLACES = pd.DataFrame(
    {
        "lat": np.array([-18, -41, 21])[GROUPS] + NOISE[:, 0],
        "lon": (np.array([180, 172, -157])[GROUPS] + NOISE[:, 1] + 180) % 360 - 180,
    }
)
_ANSWERS = (np.array([[0, 0, 4], [4, 0, 0], [2, 4, 2]])[GROUPS] + 0.4 * NOISE[:, :3]).round()
OPINIONS = pd.DataFrame(np.take(AGREEMENT, _ANSWERS.clip(0, 4).astype(int)), columns=list("pqr"))
PETS = pd.DataFrame(
    {
        "animal": np.take(["cat", "dog", "hen"], GROUPS),
        "indoors": np.take(["yes", "no", "no"], GROUPS),
        "mass": np.array([4, 20, 2])[GROUPS] + 0.3 * NOISE[:, 0],
    }
)
_SHAPES = np.sin(np.arange(8) + 2 * GROUPS[:, None]) + 0.1 * NOISE
CURVES = pd.DataFrame(_SHAPES * _random.uniform(1, 9, (90, 1)) + 50 * NOISE[:, :1]).add_prefix("t")
_ITEMS = [f"item {k}" for k in range(90)]
MATRIX = pd.DataFrame(cdist(POINTS, POINTS), _ITEMS, _ITEMS).reset_index(names="name")
KINDS = {
    "money": (MONEY, {}),
    "places": (PLACES, {}),
    "opinions": (OPINIONS, {}),
    "pets": (PETS, {"categories": "all"}),
    "curves": (CURVES, {"profiles": True}),
    "matrix": (MATRIX, {}),
}


def fitted(table, **options):
    return fm.cluster_table(table, 3, "fcm", **options)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_clustered_saved_and_applied_in_any_order_of_columns(tmp_path, kind):
    table, options = KINDS[kind]
    result = fitted(table, **options)
    assert adjusted_rand_score(GROUPS, result.labels) == 1
    assert result.centers.shape == result.means.shape == (3, len(result.features))
    shuffled = table.sample(frac=1, axis="columns", random_state=1)
    again = fitted(shuffled, **options)
    np.testing.assert_allclose(np.sort(again.membership), np.sort(result.membership), atol=1e-3)
    fm.save_model(result, tmp_path / "model.json")
    model = fm.load_model(tmp_path / "model.json")
    assert np.array_equal(model.centers, result.centers)
    np.testing.assert_allclose(model.predict_proba(shuffled), result.membership, atol=1e-12)
    np.testing.assert_allclose(model.predict_proba(table[5:7]), result.membership[5:7], atol=1e-12)
    assert model.apply(shuffled).notes == []
    pd.testing.assert_frame_equal(result.to_frame()[table.columns], table)


def test_skewed_columns_are_logarithms_unless_the_user_says_otherwise():
    result = fitted(MONEY)
    assert result.summary()["logarithms"] == ["a", "b", "c"]
    geometric_means = np.exp(np.log(MONEY).groupby(result.labels).mean())
    np.testing.assert_allclose(result.centers, geometric_means, rtol=0.06)
    for options, logged in ({"log": False}, []), ({"scale": False}, []), ({"log": "B"}, ["b"]):
        assert fitted(MONEY, **options).summary()["logarithms"] == logged
    assert result.model.predict_proba([[0, -3, 60]]).argmax() == result.labels[GROUPS == 2][0]


@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_is_skewed_by_a_small_far_group_stays_as_it_is(seed):
    generator = np.random.default_rng(seed)
    noise = generator.normal(size=400)
    uneven = generator.choice([5, 5, 5, 5, 5, 12, 40], 400) + noise
    with_zeros = np.exp(noise) * (generator.random(400) < 0.6)
    assert skewed_columns(np.column_stack([uneven, noise, np.exp(noise), with_zeros])) == [2, 3]


def test_a_group_on_the_date_line_has_its_centre_and_mean_there():
    result = fitted(PLACES)
    fiji = result.labels[GROUPS == 0][0]
    for figures in result.centers, result.means, result.medians:
        assert 179 < abs(figures[fiji, 1]) <= 180
        assert sorted(np.delete(figures[:, 1], fiji).round()) == [-157, 172]
    across_greenwich = fitted(PLACES.assign(lon=(PLACES.lon + 180) % 360))
    assert adjusted_rand_score(GROUPS, across_greenwich.labels) == 1
    assert (across_greenwich.centers[:, 1] >= 0).all()


@pytest.mark.parametrize(
    "answers",
    [
        "Strongly disagree, Disagree, Slightly disagree, Neither agree nor disagree, Agree",
        "Disagree strongly, Disagree a little, Agree a little, Agree strongly",
        "Very dissatisfied, Somewhat dissatisfied, Neutral, Somewhat satisfied, Very satisfied",
        "Not at all important, Slightly important, Moderately important, Extremely important",
        "Never, Rarely, Sometimes, Often, Very often, Almost always, Always",
        "Very poor, Poor, Fair, Good, Very good, Excellent",
        "1 - awful, 2, 3, 10 - lovely",
        "Under 18, 18-24, 25-64, 65+",
    ],
)
def test_the_usual_answers_are_put_in_order(answers):
    in_order = list(map(spelling, answers.split(", ")))
    scores = scale_of(sorted(in_order)).scores
    assert (np.diff([scores[answer] for answer in in_order]) > 0).all()


def test_answers_are_places_on_their_shared_scale():
    table = OPINIONS.assign(q=OPINIONS.q.str.upper())
    table.loc[0, "p"] = "Don't know"
    table.loc[0, "r"] = "Agre"
    expected = _ANSWERS.clip(0, 4) + 1
    expected[0, [0, 2]] = np.nan
    result = fitted(table)
    np.testing.assert_array_equal(result.selection.values, expected)
    assert not result.summary()["scaled"]
    assert scale_of(["cat", "dog", "hen"]) is None


def test_an_order_can_be_given_or_come_with_the_type():
    order = ["hen", "cat", "dog"]
    typed = PETS.assign(animal=pd.Categorical(PETS.animal, order, ordered=True))
    for table, options in (PETS, {"order": order}), (typed, {}):
        result = fitted(table, columns=["animal", "mass"], **options)
        assert np.array_equal(result.selection.values[:, 0], np.take([2, 3, 1], GROUPS))
    with pytest.raises(ValueError, match="has only the answers hen, cat"):
        fitted(PETS, categories="animal", order=order[:2])


def test_categories_are_used_if_named_or_if_there_are_no_numbers():
    assert fitted(PETS).features == ["mass"]
    assert fitted(PETS.drop(columns="mass")).features == ["animal", "indoors"]
    result = fitted(PETS.assign(farm=10 * GROUPS + 10), categories=["animal", "farm"])
    assert result.features == ["animal", "mass", "farm"]
    assert sorted(result.centers[:, 0]) == [1, 2, 3]
    applied = result.model.apply(pd.DataFrame({"animal": ["owl"], "mass": [20], "farm": [20.0]}))
    assert applied.labels[0] == result.labels[GROUPS == 1][0]
    assert "'owl' in animal" in applied.notes[0]


@pytest.mark.parametrize(("n_groups", "n_levels"), [(1, 3), (3, 2), (4, 5)])
def test_the_count_in_a_table_of_categories_is_that_of_its_latent_classes(n_groups, n_levels):
    generator = np.random.default_rng(n_groups)
    groups = generator.integers(n_groups, size=300)
    usual = generator.integers(n_levels, size=(n_groups, 12))[groups]
    any_answer = generator.integers(n_levels, size=usual.shape)
    answers = np.take(
        list("abcde"), np.where(generator.random(usual.shape) < 0.8, usual, any_answer)
    )
    table = pd.DataFrame(answers).add_prefix("Q").mask(generator.random(usual.shape) < 0.03)
    result = fm.cluster_table(table)
    assert (result.n_clusters, result.count.continuum) == (n_groups, n_groups == 1)
    assert adjusted_rand_score(groups, result.labels) > 0.85
    assert adjusted_rand_score(fm.cluster_table(table.iloc[:, ::-1]).labels, result.labels) == 1
    assert fm.cluster_table(table, method="fcm:m=1.2").n_clusters == n_groups


def test_profiles_are_standardised_rows_and_a_flat_one_has_no_cluster():
    table = CURVES.copy()
    table.iloc[0] = 0.1
    result = fitted(table, profiles=True)
    assert result.labels[0] == -1
    assert "flat" in result.notes[0]
    standardised = pd.DataFrame(zscore(CURVES[1:], axis=1, ddof=1))
    np.testing.assert_allclose(result.means, standardised.groupby(result.labels[1:]).mean())


def test_a_profile_that_lacks_its_peak_is_standardised_like_the_whole_one():
    holed = CURVES.copy()
    holed.iloc[0, CURVES.iloc[0].argmax()] = np.nan
    found = fitted(holed, profiles=True).model.preparation.transform(holed.to_numpy())[0]
    assert np.nanmax(np.abs(found - zscore(CURVES.iloc[0], ddof=1))) < 0.08
    assert np.isnan(found).sum() == 1


@pytest.mark.parametrize("form", ["whole", "lower", "upper with zeros", "numbered", "bare"])
def test_a_matrix_of_distances_gives_the_clusters_of_its_points(tmp_path, form):
    distances = cdist(POINTS, POINTS).round(6)
    if form == "lower":
        distances[np.triu_indices(90)] = np.nan
    names = range(90) if form == "numbered" else _ITEMS
    matrix = pd.DataFrame(np.triu(distances) if "upper" in form else distances, names, names)
    matrix.to_csv(tmp_path / "in.csv", header=form != "bare", index=form != "bare")
    result = fitted(tmp_path / "in.csv")
    assert result.summary()["distance_axes"] == 2
    direct = fitted(pd.DataFrame(POINTS), scale=False)
    np.testing.assert_allclose(np.sort(result.membership), np.sort(direct.membership), atol=1e-3)


def test_a_matrix_may_have_numbered_items_and_known_classes():
    result = fitted(MATRIX.assign(name=np.arange(90) * 7 + 3))
    assert result.summary()["left_out"] == {"name": "names the items"}
    assert fitted(MATRIX.assign(name=range(90), label=GROUPS)).scores.ari == 1


def test_the_user_can_say_that_a_table_is_distances_or_is_not():
    assert fitted(MATRIX, distances=False).summary()["distance_axes"] is None
    assert fitted(pd.DataFrame(np.abs(NOISE[:8]))).summary()["distance_axes"] is None
    with pytest.raises(ValueError, match="not a matrix of distances"):
        fitted(MONEY, distances=True)
    holed = MATRIX.copy()
    holed.loc[0, "item 1"] = holed.loc[1, "item 0"] = np.nan
    with pytest.raises(ValueError, match="lacks 1 pair"):
        fitted(holed)


@pytest.mark.parametrize(
    ("usual", "odd", "codes"),
    [
        ([1, 2, 3, 4, 5], [98, 99], {98, 99}),
        ([1, 2, 3, 4, 5], [-9, -8, 999], {-9, -8, 999}),
        (range(18, 97), [98, 99, -999, -99], {-999, -99}),
        (range(-60, 60), [-99, -9999], {-9999}),
        (range(100, 900, 7), [999], set()),
        (np.linspace(100, 400, 90), [999] * 5, {999}),
        ([0, 1], [-1], set()),
        (range(18, 90), [-9, -8] * 3, {-9, -8}),
        (range(18, 90), [-1] * 4, {-1}),
        (range(150, 175), [777, 888, 999] * 3, {777, 888, 999}),
        (range(1990, 2015), [9998, 9999] * 2, {9998, 9999}),
        (range(21), [97, 98, 99], {97, 98, 99}),
        ([1, 2, 3, 4, 5], [8, 9] * 5, {8, 9}),
        (np.geomspace(3e3, 2e5, 120), [-7] * 4, {-7}),
        (range(40, 96), [99] * 20, set()),  # a score that ends at 99
        ([3, 4, 5, 6], [8] * 40, set()),  # cylinders
        ([9, 19, 29], [99] * 40, set()),  # prices
        ([1, 2], [-2, -1] * 60, set()),  # a scale with no middle
        ([0.5, 2.5], [9.96921e36], {9.96921e36}),
    ],
)
def test_codes_are_judged_column_by_column(usual, odd, codes):
    column = np.append(np.resize(usual, 120), odd)
    beside = np.linspace(-9999, 999, len(column))  # where the same numbers are measurements
    values = np.column_stack([column, beside])
    found = find_codes(values, ["a", "b"]).found_in(values, ["a", "b"])
    assert set(column[found[:, 0]]) == codes
    assert not found[:, 1].any()


def test_codes_can_be_given_for_one_column():
    table = pd.DataFrame(POINTS, columns=["a", "b"])
    table.iloc[0] = 7
    assert np.isnan(fitted(table, missing={"A": [7]}).selection.values[0]).tolist() == [True, False]


def test_the_summary_gives_means_medians_differences_and_categories():
    table = PETS.assign(name=_ITEMS, noise=NOISE[:, 1], n=np.arange(90) % 3)
    result = fitted(table, weights="n", scale=False)
    repeated = table.assign(cluster=result.labels).loc[table.index.repeat(table.n)]
    groups = repeated.groupby("cluster")[["mass", "noise"]]
    np.testing.assert_allclose(result.means, groups.mean())
    np.testing.assert_allclose(result.medians, groups.quantile(0.5, interpolation="lower"))
    dogs = result.summary()["clusters"][result.labels[GROUPS == 1][0]]
    assert dogs["categories"] == {"animal": {"dog": 1}, "indoors": {"no": 1}}
    is_dog = repeated.animal == "dog"
    gap = (repeated.mass[is_dog].mean() - repeated.mass[~is_dog].mean()) / repeated.mass.std(ddof=0)
    assert dogs["set_apart_by"][0] == {"column": "mass", "difference": pytest.approx(gap)}
    typical = table.iloc[dogs["typical_row"]["position"]]
    assert (typical["name"], typical.animal) == (dogs["typical_row"]["name"], "dog")
    assert abs(typical.mass - 20) < 0.3


def test_profiles_are_drawn_as_curves(tmp_path):
    result = fitted(CURVES, profiles=True)
    panels = fm.plot_table(result, tmp_path / "p.png").axes[:3]
    assert [len(axes.collections[0].get_segments()) for axes in panels] == result.sizes.tolist()
    np.testing.assert_allclose([axes.lines[-1].get_ydata() for axes in panels], result.means)


def test_a_count_of_latent_classes_that_may_have_missed_one_is_not_clear():
    verdicts = []
    for seed in range(8):
        generator = np.random.default_rng(seed)
        groups = generator.integers(3, size=300)
        is_loyal = generator.random((300, 4)) < 0.45
        answers = np.where(is_loyal, groups[:, None], generator.integers(3, size=(300, 4)))
        count = fm.cluster_table(pd.DataFrame(np.take(list("abc"), answers))).count
        verdicts.append((count.best == 3, count.clarity == "clear" or count.continuum))
    is_right, is_sure = np.transpose(verdicts)
    assert not is_right.all()
    assert (is_sure & ~is_right).sum() <= 1


def test_questions_in_words_join_a_few_numbers_if_their_answers_go_together():
    ages = np.random.default_rng(1).integers(18, 80, 90)
    result = fm.cluster_table(OPINIONS.assign(age=ages, sex=["F", "M"] * 45), 3)
    assert result.features == ["p", "q", "r", "age"]
    assert adjusted_rand_score(GROUPS, result.labels) > 0.9
    flags = pd.DataFrame(np.where(NOISE[:, :4] > 0, "yes", "no"), columns=list("abcd"))
    assert fm.cluster_table(flags.assign(age=ages), 2, "fcm").features == ["age"]


def test_a_logarithm_makes_no_group_of_each_small_count():
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=1500)
    orders = 1 + rng.poisson(np.take([0.7, 5, 40], groups))
    days = np.exp(np.take([5.5, 3.5, 1.5], groups) + rng.normal(0, 0.35, 1500))
    result = fm.cluster_table(pd.DataFrame({"orders": orders, "days": days}), log=True)
    assert result.n_clusters == 3


def test_the_summary_picks_out_the_categories_that_differ_between_clusters():
    frame = pd.DataFrame(POINTS).assign(shop=np.take(list("abc"), GROUPS), sex=["F", "M"] * 45)
    assert fm.cluster_table(frame, 3, "fcm").summary()["related_categories"] == ["shop"]


@pytest.mark.parametrize("tick", ["x", 1.0])
def test_an_empty_box_is_an_answer_in_a_fit_and_in_new_rows(tick):
    boxes = np.eye(3, dtype=bool)[GROUPS].repeat(2, axis=1)
    frame = pd.DataFrame(np.where(boxes, tick, None)).add_prefix("uses ").infer_objects()
    result = fm.cluster_table(frame.assign(age=NOISE[:, 0]), 3)
    assert adjusted_rand_score(GROUPS, result.labels) == 1
    assert result.model.predict(frame.assign(age=0.0)[:1]) == result.labels[0]
    assert not np.isnan(result.selection.values).any()


def test_a_scale_whose_ends_have_words_is_in_order_but_a_typo_is_still_an_error():
    steps = ["1 - Not at all", "2", "3", "4", "5 - Very much"]
    frame = OPINIONS.replace(AGREEMENT, steps)
    assert fm.cluster_table(frame, 3, "fcm").summary()["categories"]["r"]["ordered"]
    with pytest.raises(ValueError, match="'3 maybe' is not a number"):
        fm.cluster_table(pd.DataFrame({"q": ["3 maybe", *"12345" * 6]}))


def test_a_number_among_many_categories_is_cut_into_bands_and_keeps_its_mean(tmp_path):
    colours = np.take(["red", "green", "blue"], (GROUPS[:, None] + np.arange(5)) % 3)
    ages = np.round(30 + 15 * GROUPS + 3 * NOISE[:, 0])
    frame = pd.DataFrame(colours).add_prefix("q").assign(age=ages)
    result = fm.cluster_table(frame)
    assert result.summary()["method"] == "latent-classes"
    assert adjusted_rand_score(GROUPS, result.labels) == 1
    np.testing.assert_allclose(np.sort(result.means[:, -1]), frame.groupby(GROUPS)["age"].mean())
    assert (np.argsort(result.centers[:, -1]) == np.argsort(result.means[:, -1])).all()
    fm.save_model(result, tmp_path / "model.json")
    loaded = fm.load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict_proba(frame), result.membership)


def test_long_names_that_start_alike_are_shortened_to_what_differs():
    names = [f"How much do you agree? [{what}]" for what in ("Staff are kind", "Stock is good")]
    short = short_names([*names, "age"], 20)
    assert list(short.values()) == ["...Staff are kind]", "...Stock is good]", "age"]
