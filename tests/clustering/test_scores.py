import itertools

import numpy as np
import pytest
from skimage.metrics import variation_of_information
from sklearn.metrics import adjusted_rand_score

from fuzzymoo.clustering import matched_accuracy, score_labels, score_regions, score_segmentation


def test_worked_example():
    scores = score_labels([0, 0, 0, 0, 1, 1], [7, 7, 7, 2, 2, 2])
    assert scores.accuracy == pytest.approx(5 / 6)
    assert scores.dice == pytest.approx((6 / 7 + 4 / 5) / 2)
    assert scores.iou == pytest.approx((3 / 4 + 2 / 3) / 2)


@pytest.mark.parametrize("seed", range(20))
def test_random_labels_match_brute_force_and_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, labels = rng.integers(0, rng.integers(1, 5, (2, 1)), (2, 12))
    scores = score_labels(truth, labels)
    best = max(np.mean(np.array(p)[labels] == truth) for p in itertools.permutations(range(4)))
    assert scores.accuracy == pytest.approx(best)
    assert scores.ari == pytest.approx(adjusted_rand_score(truth, labels))
    assert score_labels(truth, rng.permutation(4)[labels])[:2] == pytest.approx(scores[:2])


def test_a_missed_class_scores_zero():
    assert score_labels([0, 0, 0, 1], [0, 0, 0, 0])[:3] == pytest.approx((3 / 4, 3 / 7, 3 / 8))


def test_unlabelled_points_are_ignored():
    assert score_labels([0, 0, 1, -1, np.nan, 1], [1, 1, 0, 1, 0, -1]) == (1, 1, 1, 1)


def test_classes_may_be_names_booleans_or_grey_levels():
    assert matched_accuracy(["b", "a", "a"], [True, False, False]) == 1
    assert matched_accuracy(np.uint8([0, 255, 255]), [0, 1, 0]) == pytest.approx(2 / 3)


def test_ari_does_not_overflow_on_an_image():
    truth = np.arange(400_000) % 2
    labels = np.where(np.arange(400_000) < 40_000, 0, truth)
    assert score_labels(truth, labels).ari == pytest.approx(adjusted_rand_score(truth, labels))


@pytest.mark.parametrize(
    ("truth", "labels", "message"),
    [
        ([0, 1], [0, 1, 1], "shape"),
        ([0, 1], [-1, -1], "no point"),
        (range(5000), range(5000), "too many"),
    ],
)
def test_bad_input_is_named(truth, labels, message):
    with pytest.raises(ValueError, match=message):
        score_labels(truth, labels)


@pytest.mark.parametrize("seed", range(10))
def test_region_scores_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    truths, labels = rng.integers(1, 5, (3, 4, 6)), rng.integers(0, 3, (4, 6))
    scores = score_regions(truths, labels)

    first, second = np.triu_indices(labels.size, 1)
    together = np.mean([t.flat[first] == t.flat[second] for t in truths], axis=0)
    joined = labels.flat[first] == labels.flat[second]
    assert scores.pri == pytest.approx(np.where(joined, together, 1 - together).mean())

    bits = [variation_of_information(truth, labels).sum() for truth in truths]
    assert scores.vi == pytest.approx(np.mean(bits))

    regions = [truth == value for truth in truths for value in np.unique(truth)]
    clusters = [labels == value for value in np.unique(labels)]
    covered = [r.sum() * max((r & c).sum() / (r | c).sum() for c in clusters) for r in regions]
    assert scores.covering == pytest.approx(sum(covered) / truths.size)


def test_covering_is_of_the_truth_by_the_labels():
    assert score_regions([0, 0, 0, 0], [0, 0, 0, 1]).covering == pytest.approx(3 / 4)
    assert score_regions([0, 0, 0, 1], [0, 0, 0, 0]).covering == pytest.approx(10 / 16)


def test_a_segmentation_has_every_score_as_a_mean_over_people():
    scores = score_segmentation([[0, 0, 1, 1], [0, 0, 0, 1]], [5, 5, 3, 3])
    assert list(scores) == ["accuracy", "dice", "iou", "ari", "nmi", "pri", "vi", "covering"]
    assert (scores["accuracy"], scores["pri"]) == pytest.approx((7 / 8, 3 / 4))
    assert score_regions([4], [0]) == (1, 0, 1)
    with pytest.raises(ValueError, match="shape"):
        score_segmentation(np.zeros((2, 3, 4)), np.zeros((4, 3)))


def test_nmi_is_scikit_learns():
    from sklearn.metrics import normalized_mutual_info_score

    truth, labels = np.random.default_rng(0).integers([[3], [5]], size=(2, 40))
    expected = normalized_mutual_info_score(truth, labels)
    assert score_segmentation(truth, labels)["nmi"] == pytest.approx(expected)
    assert score_segmentation([1, 1], [0, 0])["nmi"] == 1
