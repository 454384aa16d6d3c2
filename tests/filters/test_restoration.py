import numpy as np
import pytest

from fuzzymoo.filters import restoration
from fuzzymoo.filters.spacing import pixel_steps, window_holding

FLAT = pixel_steps(1, (1, 1, 1))
SQUARES = np.add(*np.indices((160, 160)) // 40) % 2


def noisy(clean, deviation, pepper=0.0, salt=0.0):
    rng = np.random.default_rng(0)
    image, draws = rng.normal(clean, deviation).clip(0, 1), rng.random(clean.shape)
    image[draws < pepper], image[draws > 1 - salt] = 0, 1
    return image.astype(np.float32)[None, ..., None]


@pytest.mark.parametrize("deviation", [0, 0.02, 0.1])
@pytest.mark.parametrize(("pepper", "salt"), [(0, 0), (0.1, 0.1), (0, 0.05)])
def test_measures_the_noise_that_was_added(deviation, pepper, salt):
    pixels = noisy(0.3 + 0.4 * SQUARES, deviation, pepper, salt)
    (noise,) = measured = restoration.measure(pixels, None, FLAT)
    assert noise.deviation == pytest.approx(deviation, rel=0.08)
    assert (noise.low.share, noise.high.share) == pytest.approx((pepper, salt), abs=0.008)
    assert not restoration.is_spiky(pixels, None, FLAT, measured)


def test_clipping_biases_neither_the_deviation_nor_the_repaired_level():
    pixels = noisy(0.08 + 0.5 * SQUARES, 0.15)
    noise = restoration.measure(pixels, None, FLAT)
    repaired = restoration.repaired(pixels, None, FLAT, noise)
    assert noise[0].deviation == pytest.approx(0.15, rel=0.06)
    assert pixels[0, SQUARES == 0].mean() > 0.105
    assert repaired[0, SQUARES == 0].mean() == pytest.approx(0.08, abs=0.01)


def test_repair_changes_only_impulses_and_keeps_a_white_line():
    clean = np.full((100, 100), 0.4)
    clean[50] = 1
    pixels = noisy(clean, 0, 0.005, 0.005)
    repaired = restoration.repaired(pixels, None, FLAT, restoration.measure(pixels, None, FLAT))
    wrong = ~np.isclose(repaired[0, ..., 0], clean)
    assert not np.delete(wrong, [49, 50, 51], axis=0).any()
    assert wrong[50].mean() < 0.1  # Its ends, and where an impulse has cut it.


def test_spikes_go_and_a_line_stays():
    clean, rng = np.full((100, 100), 0.2), np.random.default_rng(0)
    clean[50] = 0.7
    pixels = noisy(np.where(rng.random(clean.shape) < 0.02, rng.random(clean.shape), clean), 0.01)
    noise = restoration.measure(pixels, None, FLAT)
    assert restoration.is_spiky(pixels, None, FLAT, noise)
    wrong = abs(restoration.without_spikes(pixels, None, FLAT, noise)[0, ..., 0] - clean) > 0.1
    assert wrong.sum() < 0.2 * np.sum(abs(pixels[0, ..., 0] - clean) > 0.1)
    assert wrong[50].mean() < 0.15


def test_denoising_divides_the_error_by_four():
    clean = 0.3 + 0.4 * SQUARES
    pixels = noisy(clean, 0.1)
    denoised = restoration.denoised(pixels, None, FLAT, [0.1])
    assert np.std(denoised[0, ..., 0] - clean) < 0.1 / 4


def test_windows_follow_the_voxels_shape():
    assert window_holding(25, FLAT) == (1, 5, 5)
    assert window_holding(25, pixel_steps(9, (2, 2, 2))) == (3, 3, 3)
    assert window_holding(25, pixel_steps(9, (0.5, 0.5, 4))) == (5, 5, 1)
