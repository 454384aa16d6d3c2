import numba
import numpy as np
import pytest

from fuzzymoo.compute import lanes as simd
from fuzzymoo.compute.lanes import LANES


@numba.njit
def apply_each(x, out):
    summed = 0.0
    for start in range(0, len(x), LANES):
        value = simd.load(x, (start,))
        simd.store(out, (0, start), simd.log(value))
        simd.store(out, (1, start), simd.exp(0 - simd.minimum(value, 20)))
        simd.store(out, (2, start), simd.power(value, 0.7))
        simd.store(out, (3, start), simd.if_less(value, 1, simd.sqrt(value), 2 / value + 1))
        summed += simd.total(value)
    return summed


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float64, 1e-13), (np.float32, 5e-6)])
def test_lane_functions_match_numpy(dtype, rtol):
    x = np.exp(np.random.default_rng(0).uniform(-20, 20, 64 * LANES)).astype(dtype)
    out = np.empty((4, len(x)), dtype)
    summed = apply_each(x, out)
    x = x.astype(float)
    expected = [np.log(x), np.exp(-np.minimum(x, 20)), x**0.7, np.where(x < 1, x**0.5, 2 / x + 1)]
    np.testing.assert_allclose(out, expected, rtol=rtol)
    assert summed == pytest.approx(x.sum(), rel=rtol)


def test_the_logarithm_of_zero_is_finite():
    out = np.empty((4, LANES))
    apply_each(np.zeros(LANES), out)
    assert (out[0] > -1e4).all()
    assert (out[0] < -700).all()
    assert (out[2] == 0).all()


def test_empty_lanes_start_on_a_cache_line():
    room = numba.njit(lambda like, count: simd.empty_lanes(like, (2, count)))
    for count in range(1, 9):
        made = room(np.zeros(1, np.float32), count)
        assert (made.shape, made.dtype) == ((2, count, LANES), np.float32)
        assert made.flags.c_contiguous
        assert made.ctypes.data % 64 == 0
