import numpy as np
import pytest
from sklearn import datasets

from fuzzymoo.tables.columns.scaling import choose_scaling

BLOBS = datasets.make_blobs(300, centers=[[0, 0], [9, 1], [4, 8]], random_state=0)[0]
NOISE = np.random.default_rng(0).normal(size=(600, 2))
ALONG_A_ROAD = NOISE + np.repeat(np.arange(6), 100)[:, None] * [12, 0]


def divisors(values, names=None, **options):
    names = names or [f"v{k}" for k in range(values.shape[1])]
    return choose_scaling(values, names, **options).divisors


@pytest.mark.parametrize(
    ("name", "scaled"),
    [("iris", False), ("digits", False), ("wine", True), ("breast_cancer", True)],
)
def test_bundled_tables_with_and_without_their_names(name, scaled):
    table = getattr(datasets, f"load_{name}")()
    for names in (None, list(table.feature_names)):
        assert (divisors(table.data, names) is not None) == scaled


@pytest.mark.parametrize(
    ("values", "names", "scaled"),
    [
        (BLOBS, None, False),
        (BLOBS + np.array([5e5, 5e6]), None, False),
        (BLOBS * [1, 1000], None, True),
        (BLOBS * [1, 1000], ["x", "y"], True),
        (BLOBS * [1e200, 1e-200], None, True),
        (ALONG_A_ROAD, None, False),
        (NOISE * [10, 1], ["x", "y"], False),
        (NOISE * [100, 1], ["Longitude", "Latitude"], False),
        (NOISE * [10, 1], ["length_mm", "width_mm"], False),
        (NOISE * [2, 1], ["height (cm)", "mass (kg)"], True),
        (np.vstack([BLOBS, [[1e4, 0]] * 3]), None, False),
        (np.column_stack([BLOBS, np.full(300, 1e6)]), None, False),
    ],
)
def test_units_that_differ_are_scaled_and_coordinates_are_not(values, names, scaled):
    assert (divisors(values, names) is not None) == scaled


def test_the_divisor_is_the_standard_deviation_of_the_cells_that_are_there():
    values = datasets.load_wine().data
    values[::7, 2] = np.nan
    np.testing.assert_allclose(divisors(values), np.nanstd(values, axis=0))


def test_a_far_outlier_does_not_flatten_its_column():
    found = divisors(np.vstack([BLOBS, [1e6, 0]]), scale=True)
    np.testing.assert_allclose(found, BLOBS.std(axis=0), rtol=0.01)


def test_weights_count_as_repeats():
    weights = np.random.default_rng(1).integers(0, 4, 300)
    repeated = divisors(np.repeat(BLOBS, weights, axis=0), scale=True)
    np.testing.assert_allclose(divisors(BLOBS, weights=weights, scale=True), repeated)


def test_a_map_keeps_its_shape_beside_other_columns():
    found = divisors(
        np.column_stack([NOISE * [3, 1], NOISE[::-1, 0] * 1e5]), ["lon", "lat", "price"]
    )
    assert found[0] == found[1] < found[2]


def test_scaling_can_be_refused():
    assert divisors(BLOBS * [1, 1000], scale=False) is None
