import itertools

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from fuzzymoo.clustering.metrics.scores import matched_accuracy, score_labels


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
