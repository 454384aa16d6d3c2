import json
import pickle

import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose, assert_array_equal

import fuzzymoo as fm
from fuzzymoo.clustering.methods.interval.ivfcm import FoldWarning
from fuzzymoo.clustering.metrics.scores import matched_accuracy
from fuzzymoo.imaging.noise import add_noise
from fuzzymoo.imaging.tiles import assign_by_tiles
from fuzzymoo.saved_models import load_model, save_model


def bands(levels, height=40, width=20):
    classes = np.tile(np.arange(len(levels)).repeat(width), (height, 1))
    return np.array(levels, np.uint8)[classes], classes


CLEAN, CLASSES = bands([50, 120, 200])
NOISY = add_noise(CLEAN)


def segment(image, *args, method="mifca", max_iter=15, **options):
    return fm.segment(image, *args, method=method, max_iter=max_iter, **options)


@pytest.fixture(scope="module")
def result():
    return fm.segment(NOISY, method="mifca")


@pytest.mark.parametrize("levels", [[100, 200], [0, 85, 170, 255], [20, 65, 140, 185, 240]])
@pytest.mark.parametrize("noise", ["gaussian", "salt-and-pepper", "mixed"])
def test_it_finds_the_levels_under_noise(levels, noise):
    clean, classes = bands(levels)
    found = segment(add_noise(clean, noise), max_iter=40)
    assert found.n_clusters == len(levels)
    assert np.mean(found.labels == classes) > 0.98


def test_clipped_noise_leaves_the_centres_at_the_true_levels():
    noisy = add_noise(bands([5, 128, 250])[0], variance=0.025)
    assert_allclose(segment(noisy).centers.ravel(), [5, 128, 250], atol=6)


@pytest.mark.parametrize("variance", [0, 0.0002])
def test_thin_lines_are_not_impulses(variance):
    clean, classes = bands([128, 230])
    image = add_noise(clean, variance=variance)
    image[::6], classes[::6] = 0, -1
    assert_array_equal(segment(image).labels, classes + 1)


@pytest.mark.parametrize(
    "image",
    [NOISY * np.uint16(257), (NOISY / 255).astype(np.float32), NOISY * 1e-100, NOISY + 1e9],
)
def test_units_change_nothing(result, image):
    found = fm.segment(image, method="mifca")
    assert_array_equal(found.labels, result.labels)
    assert_allclose(found.membership, result.membership, atol=1e-4)


def test_hot_pixels_do_not_set_the_scale():
    image = NOISY * np.uint16(4)
    image[3, 3], image[9, 30] = 65535, 60000
    assert np.mean(segment(image).labels == CLASSES) > 0.99


def test_colour_volumes_and_masks():
    colour, classes = bands([[200, 40, 40], [40, 200, 40], [40, 40, 200], [120, 120, 120]])
    assert matched_accuracy(classes, segment(add_noise(colour)).labels) > 0.99
    assert np.mean(segment(add_noise(np.stack([CLEAN] * 6))).labels == CLASSES) > 0.99
    holed = np.where(CLASSES == 1, np.nan, NOISY)
    assert_array_equal(segment(holed).labels, np.array([0, -1, 1])[CLASSES])
    assert_array_equal(segment(NOISY, mask=CLASSES > 0).labels, CLASSES - 1)


@pytest.mark.parametrize("method", ["mifca", "mifca-published", "movga", "msfca"])
def test_a_constant_image_is_one_cluster(method):
    constant = np.full((9, 9), 7, np.uint8)
    assert_allclose(segment(constant, method=method).centers, [[7]])
    with pytest.raises(ValueError, match="constant"):
        segment(constant, 2, method=method)


def test_noise_alone_is_one_cluster():
    assert segment(add_noise(np.full((64, 64), 120, np.uint8))).n_clusters == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", ["mifca", "mifca-published", "movga"])
@pytest.mark.parametrize("count", [1, 2, 5, 14])
def test_a_fixed_count_has_no_duplicate_or_empty_cluster(method, count):
    found = segment(NOISY, count, method=method, max_iter=5)
    assert found.front.counts == [count]
    for member in found.front:
        assert len(np.unique(member.centers)) == count
        labels = member.model.assign_prepared(found.fit.prepared).labels
        assert len(np.unique(labels)) == count


def test_settings_bound_the_count_and_change_the_rule():
    assert min(segment(NOISY, min_clusters=4).front.counts) >= 4
    assert segment(NOISY, max_clusters=2).n_clusters == 2
    assert segment(NOISY, init=[40, 130, 210]).n_clusters == 3
    front = segment(NOISY, index="partition-entropy").front
    assert front.chosen == np.argmin([member.scores["partition-entropy"] for member in front])


@pytest.mark.parametrize("optimizer", ["nsga2", "nsga3", "sms-emoa", "spea2", "moead"])
def test_stock_optimizers_solve_it(optimizer):
    found = segment(NOISY, optimizer=f"{optimizer}:pop_size=20", max_clusters=4, max_iter=12)
    assert np.mean(found.labels == CLASSES) > 0.99


def test_the_wrong_kind_of_optimizer_lists_the_right_ones():
    with pytest.raises(ValueError, match="interval-nsga2, "):
        segment(NOISY, optimizer="lion")
    with pytest.raises(ValueError, match="alternating, "):
        segment(NOISY, method="fcm", optimizer="nsga2")


def test_the_gaussian_folds_the_grey_axis_and_says_so():
    clean, classes = bands([20, 100, 200])
    with pytest.warns(FoldWarning, match="below 150"):
        found = segment(clean, method="mifca-published:value_range=(0,255),h=0,shape=gaussian")
    assert matched_accuracy(classes > 0, found.labels) == 1


def test_the_front_is_undominated_and_its_hypervolume_is_the_area(result):
    front = result.front
    F = front.F[np.argsort(front.F[:, 0])]
    assert (np.diff(F[:, 1]) < 0).all()
    assert front.hypervolume() == pytest.approx(np.diff([*F[:, 0], front.scatter]) @ -F[:, 1])
    records = json.loads(json.dumps(front.records(), allow_nan=False))
    assert [record["n_clusters"] for record in records if record["chosen"]] == [3]
    assert len(repr(front).splitlines()) == len(front) + 1
    assert result.count.best == 3


def test_picking_another_member(result):
    other = result.pick(n_clusters=2)
    filtered = result.fit.prepared.source.rows
    nearest = abs(filtered - other.centers.T).argmin(axis=1)
    assert_array_equal(other.labels.ravel(), nearest)
    assert other.index("xie-beni") == other.front[other.front.chosen].scores["xie-beni"]
    assert_array_equal(other.pick(result.front.chosen).labels, result.labels)
    for options, message in ({"n_clusters": 9}, "no member"), ({"member": 99}, "member must"):
        with pytest.raises(ValueError, match=message):
            result.pick(**options)


def test_a_saved_model_labels_tiles_like_the_whole(tmp_path):
    image = add_noise(bands([50, 120, 200] * 6, height=12, width=40)[0], "mixed")
    found = segment(image)
    save_model(found, tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    assert_allclose(assign_by_tiles(model, found.data, True)[0], found.membership, atol=1e-4)


def test_a_table_may_have_many_groups():
    labels = np.arange(16).repeat(25)
    X = np.random.default_rng(0).normal(np.column_stack(np.divmod(labels, 4)), 0.08)
    estimator = fm.FuzzyClustering(method="mifca", random_state=0, max_iter=15).fit(X)
    assert matched_accuracy(labels, estimator.labels_) == 1


@pytest.mark.parametrize("method", ["mifca", "movga"])
def test_tables(method):
    X, labels = textbook.blobs()

    def fitted(X, **options):
        return fm.FuzzyClustering(method=method, random_state=0, max_iter=15).fit(X, **options)

    holed = np.column_stack([X, X[:, ::-1]])
    holed[::5, 0] = np.nan
    for table in X, X * 1e-7, X + 1e9, np.column_stack([X, np.ones(len(X))]), holed:
        assert matched_accuracy(labels, fitted(table).labels_) == 1
    assert fitted(X, sample_weight=labels > 0).n_clusters_ == 2
    assert fitted(np.random.default_rng(0).normal(size=(300, 2))).n_clusters_ == 1

    estimator = pickle.loads(pickle.dumps(fitted(X)))
    assert_array_equal(estimator.predict(X), estimator.labels_)
    assert estimator.pick(X, n_clusters=2).membership_.shape == (len(X), 2)


def test_a_count_that_the_filter_rules_out_names_the_filter():
    specks = np.where(np.random.default_rng(0).random((30, 30)) < 0.05, 255, 100)
    with pytest.raises(ValueError, match="once filtered"):
        fm.segment(specks, 2, "mifca:h=30,value_range=(0,255)")


def test_a_fixed_count_may_exceed_the_histograms_levels():
    image = np.random.default_rng(0).random((12, 12))
    image[0, 0] = 1e4
    assert fm.segment(image, 4, "mifca:h=0,value_range=(0,1e4)", max_iter=3).sizes.all()


def test_the_published_form_finds_a_small_object_though_its_centres_wander():
    truth = np.pad(np.zeros((14, 14), int), 25, constant_values=1)
    noisy = add_noise(np.uint8([25, 125])[truth], variance=0.01, random_state=0)
    assert np.mean(segment(noisy, method="mifca-published").labels == truth) > 0.99
    assert segment(np.full((9, 9), 7), method="mifca-published").n_clusters == 1
