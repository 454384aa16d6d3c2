import pickle

import dask.array as da
import numpy as np
import pytest
import textbook
import zarr
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import fuzzymoo as fm
from fuzzymoo.clustering import chunked

X, TRUTH = textbook.blobs(size=2000)


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(chunked, "_SAMPLE_CELLS", 0)
    monkeypatch.setattr(chunked, "_LEAST_SAMPLE_ROWS", 500)


def test_summed_chunks_reach_the_fixed_point_of_all_the_rows():
    holed, weights = X.copy(), np.random.default_rng(0).integers(0, 4, len(X))
    holed[100:200:3, 0], weights[1000:2000] = np.nan, 0
    fitted = fm.FuzzyCMeans(3, random_state=0).fit(da.from_array(holed, (1000, 1)), None, weights)
    centers = fitted.cluster_centers_
    assert_allclose(textbook.step(holed, centers, 2, weights), centers, atol=1e-4)
    assert fitted.objective_ == pytest.approx(textbook.energy(holed, centers, 2, weights))
    assert_allclose(fitted.membership_.compute(), textbook.membership(holed, centers, 2), atol=1e-9)


@pytest.mark.parametrize("kind", [fm.FuzzyCMeans, fm.FuzzyClustering])
def test_a_zarr_table_gives_the_result_of_one_in_memory(kind):
    stored = zarr.array(X, chunks=(1000, 2))
    expected, found = (kind(random_state=0).fit(each) for each in (X, stored))
    assert_allclose(found.cluster_centers_, expected.cluster_centers_, atol=1e-2)
    assert_array_equal(found.labels_.compute(), TRUTH)
    assert_array_equal(expected.predict(stored).compute(), TRUTH)


def test_heavy_rows_init_and_pickling_behave_as_in_memory():
    weights, stored = np.ones(len(X)), da.from_array(X, 1000)
    weights[[5, 17, 40, 77]] = 1e6
    expected, found = (fm.FuzzyCMeans(5, random_state=0).fit(x, None, weights) for x in (X, stored))
    assert found.objective_ < 1.1 * expected.objective_
    assert_array_equal(pickle.loads(pickle.dumps(found)).labels_, found.labels_)

    start = np.array([[1.0, 1], [2, 3], [3, 1]])
    with pytest.warns(UserWarning, match="still moving"):
        stepped = fm.FuzzyCMeans(optimizer="alternating", init=start, max_iter=1).fit(stored)
    assert_allclose(stepped.cluster_centers_, textbook.step(X, start, 2))


def test_an_infinite_cell_is_placed_in_the_whole_table():
    broken = X.copy()
    broken[4321, 1] = np.inf
    with pytest.raises(ValueError, match="row 4321, column 1"):
        fm.FuzzyCMeans(3).fit(da.from_array(broken, 1000))


def test_on_a_distributed_cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    image = np.kron(TRUTH[::100].reshape(6, 10), np.ones((20, 20))) * 80
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster):
        fitted = fm.FuzzyCMeans(3, random_state=0).fit(da.from_array(X, 3000))
        assert_array_equal(fitted.labels_.compute(), TRUTH)
        assert_array_equal(fm.segment(da.from_array(image, 64), 3).labels.compute(), image / 80)


@pytest.mark.parametrize("method", ["auto", "fcm"])
def test_filtered_rows_and_weights_have_unknown_and_empty_chunks(method):
    rng = np.random.default_rng(3)
    X = np.concatenate([rng.normal(center, 1, (90, 2)) for center in (10, -30, 25)])
    weights = rng.integers(1, 4, len(X))
    rows = da.from_array(X, chunks=(40, 1))
    kept = rows[:, 0] > 0
    model = fm.FuzzyClustering(2, method=method, random_state=0)
    model.fit(rows[kept], sample_weight=da.from_array(weights, chunks=40)[kept])
    assert model.labels_.compute().tolist() == [0] * 90 + [1] * 90
    assert model.predict(rows[kept]).compute().tolist() == [0] * 90 + [1] * 90
    mean = np.average(X[:90], axis=0, weights=weights[:90])
    np.testing.assert_allclose(model.cluster_centers_[0], mean, atol=0.1)
