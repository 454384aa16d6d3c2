import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import fuzzymoo as fm


def test_a_lone_outlier_gets_no_cluster_of_its_own():
    X, truth = make_blobs(300, 4, centers=3, random_state=2)
    X[0] = 1e9
    labels = fm.FuzzyClustering(3).fit_predict(X.astype(np.float32))
    assert adjusted_rand_score(truth[1:], labels[1:]) == 1


@pytest.mark.parametrize("count", [3, "auto"])
def test_columns_in_wildly_different_units_give_the_same_groups(count):
    X, truth = make_blobs(300, 4, centers=3, random_state=0)
    labels = fm.FuzzyClustering(count).fit_predict(X * [1e-12, 1, 1e12, 1])
    assert adjusted_rand_score(truth, labels) == 1


def test_giving_the_count_that_would_be_chosen_changes_nothing():
    X, _ = make_blobs(900, 3, centers=4, cluster_std=1.5, random_state=1)
    chosen = fm.FuzzyClustering().fit(X)
    given = fm.FuzzyClustering(chosen.n_clusters_).fit(X)
    np.testing.assert_array_equal(given.membership_, chosen.membership_)
