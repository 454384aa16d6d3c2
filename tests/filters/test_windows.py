import numpy as np
import pytest
from scipy import ndimage

from fuzzymoo.filters.windows import mirrored_median, window_mean, window_median, window_sum

CASES = [
    ((1, 9, 40, 2), 5, (1, 5, 5, 1)),
    ((1, 2, 1, 1), 7, (1, 7, 7, 1)),
    ((4, 5, 6, 1), 3, (3, 3, 3, 1)),
    ((3, 8, 9, 1), (1, 1, 9), (1, 1, 9, 1)),
    ((1, 3, 3, 1), 1, (1, 1, 1, 1)),
]


@pytest.mark.parametrize(("shape", "size", "window"), CASES)
@pytest.mark.parametrize("dtype", ["u1", "f8"])
def test_windows_match_scipy(shape, size, window, dtype):
    pixels = np.random.default_rng(0).uniform(0, 255, shape).astype(dtype)
    values = pixels.astype(float)
    sums = ndimage.correlate(values, np.ones(window), mode="constant")
    means = ndimage.uniform_filter(values, window, mode="nearest")
    medians = ndimage.median_filter(values, window, mode="nearest")
    np.testing.assert_allclose(window_sum(pixels, size), sums)
    np.testing.assert_allclose(window_mean(pixels, size), means, rtol=1e-6)
    np.testing.assert_array_equal(window_median(pixels, size), medians)


@pytest.mark.parametrize(("shape", "size", "window"), CASES)
@pytest.mark.parametrize(
    ("function", "statistic"),
    [(window_mean, np.mean), (window_median, lambda values: np.sort(values)[len(values) // 2])],
)
def test_masked_pixels_are_left_out(shape, size, window, function, statistic):
    rng = np.random.default_rng(1)
    mask = rng.random(shape[:3]) < 0.4
    pixels = np.where(mask[..., None], rng.normal(size=shape), np.nan)

    def of_present(values):
        return 0 if np.isnan(values).all() else statistic(values[~np.isnan(values)])

    expected = ndimage.generic_filter(pixels, of_present, window, mode="nearest")
    np.testing.assert_allclose(function(pixels, size, mask), expected, atol=1e-12)


@pytest.mark.parametrize("size", [0, 2, -3, 3.0, (3, 3), "3"])
def test_bad_sizes_are_refused(size):
    with pytest.raises(ValueError, match="window must be"):
        window_sum(np.ones((1, 4, 4, 1)), size)


@pytest.mark.parametrize(("function", "size"), [(window_sum, 33), (window_median, 13)])
def test_huge_cubes_are_refused(function, size):
    with pytest.raises(ValueError, match="too large"):
        function(np.ones((4, 4, 4, 1)), size)


@pytest.mark.parametrize("share", [0.05, 0.9])
def test_medians_at_chosen_places_agree_with_scipy(share):
    rng = np.random.default_rng(0)
    values = rng.random((6, 11, 37), np.float32)
    places = np.flatnonzero(rng.random(values.shape) < share)
    expected = ndimage.median_filter(values, (3, 5, 3), mode="mirror").take(places)
    np.testing.assert_array_equal(mirrored_median(values, (3, 5, 3), None, places), expected)
