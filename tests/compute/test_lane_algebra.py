import numba
import numpy as np
import pytest

from fuzzymoo.compute.lane_algebra import add_dots, combination, prefetch, squared_distance
from fuzzymoo.compute.lanes import LANES, load, store


@numba.njit
def apply_each(tiles, observed, centers, weights, found, sums):
    count = tiles.shape[1]
    prefetch(tiles, (2, 0), count)
    store(found, (0,), squared_distance(tiles, None, 1, centers, 1))
    store(found, (1,), squared_distance(tiles, observed, 1, centers, 1))
    store(found, (2,), combination(tiles, 1, centers, 1, count - 1))
    add_dots(sums, 1, load(weights, (0,)), tiles, (1, 1), count - 1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sums_are_numpys_for_every_remainder(dtype):
    rng = np.random.default_rng(0)
    tolerance = {"rel": 100 * float(np.finfo(dtype).eps)}
    for count in range(1, 14):
        tiles = rng.random((2, count, LANES)).astype(dtype)
        observed = rng.integers(2, size=tiles.shape).astype(dtype)
        centers = rng.random((2, count)).astype(dtype)
        weights = rng.random(LANES).astype(dtype)
        found = np.empty((3, LANES), dtype)
        sums = np.ones((3, count))
        apply_each(tiles, observed, centers, weights, found, sums)

        squares = (tiles[1] - centers[1, :, None]) ** 2
        assert found[0] == pytest.approx(squares.sum(axis=0), **tolerance)
        assert found[1] == pytest.approx((squares * observed[1]).sum(axis=0), **tolerance)
        assert found[2] == pytest.approx(centers[1, :-1] @ tiles[1, :-1], **tolerance)
        expected = np.ones((3, count))
        expected[1, :-1] += tiles[1, 1:] @ weights
        assert sums == pytest.approx(expected, **tolerance)
