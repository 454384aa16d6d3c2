import numpy as np
import pytest
from skifcm_reference import frfcm_filter

from fuzzymoo.filters.reconstruction import remove_specks


@pytest.mark.parametrize("shape", [(1, 60, 70, 2), (7, 12, 11, 1), (1, 1, 9, 1)])
@pytest.mark.parametrize("levels", [3, 256])
def test_matches_scikit_image(shape, levels):
    pixels = np.random.default_rng(0).integers(0, levels, shape).astype(np.uint8)
    np.testing.assert_array_equal(remove_specks(pixels, 3), frfcm_filter(pixels.astype(float)))


def test_a_masked_column_splits_the_image():
    pixels = np.random.default_rng(0).random((1, 20, 21, 1))
    pixels[:, :, 10] = np.nan
    result = remove_specks(pixels, 3, ~np.isnan(pixels[..., 0]))
    for half in (slice(0, 10), slice(11, 21)):
        np.testing.assert_array_equal(result[:, :, half], frfcm_filter(pixels[:, :, half]))
