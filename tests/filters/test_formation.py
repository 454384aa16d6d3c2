import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, ndimage, special

from fuzzymoo.filters.formation import specks
from fuzzymoo.filters.formation.bands import fit_components
from fuzzymoo.filters.formation.field import Field
from fuzzymoo.filters.formation.grain import interleaved
from fuzzymoo.filters.formation.noise_growth import NoiseGrowth, measure_growth
from fuzzymoo.filters.windows import window_mean, window_minimum, window_sum


def test_a_field_is_interpolated_linearly_and_alike_in_every_part():
    gains = np.random.default_rng(0).random((3, 7, 9))
    field = Field(gains, (2, 4, 3), (6, 30, 28))
    z, y, x = np.indices(field.shape)
    places = [z / 2, (y - 1) / 4, (x - 1) / 3]
    whole = field[(slice(None),)]
    assert_allclose(whole, ndimage.map_coordinates(gains, places, order=1, mode="nearest"), 1e-5)
    part = np.s_[1:4, 7:40, 3:20:2]
    assert_array_equal(field[part], whole[part])


@pytest.mark.parametrize("power", [0.5, 0.75, 1.0])
def test_stabilising_is_box_cox_and_can_be_undone(power):
    law = NoiseGrowth(power, darkest=0.0, scale=0.05, deviation=0.01)
    levels = np.linspace(0, 1, 101)
    expected = special.boxcox(1 + levels / 0.05, 1 - power)
    assert_allclose(law.stabilise(levels), expected / expected[-1])
    levels = np.linspace(-0.1, 1.3, 50)
    assert_allclose(law.restore(law.stabilise(levels)), levels, atol=1e-12)
    slopes = (law.stabilise(levels + 1e-7) - law.stabilise(levels)) / 1e-7
    assert_allclose(law.slope(levels), slopes, rtol=1e-4)


def test_the_law_of_photon_noise_is_measured_and_even_noise_has_none():
    rng = np.random.default_rng(0)
    counts = np.repeat([10, 40, 160], 64)[None, None].repeat(128, axis=1)
    law = measure_growth(rng.poisson(counts) / 200, None, zero=0)
    assert law.power == 0.5
    assert law.deviation == pytest.approx(np.sqrt(10) / 200, rel=0.1)
    assert measure_growth(rng.normal(counts, 8) / 200, None, zero=0) is None
    peppered = np.where(rng.random(counts.shape) < 0.2, 0, counts)
    assert measure_growth(peppered / 200, None, zero=0) is None


def test_specks_are_drawn_in_and_let_out():
    values = np.array([-50, -0.1, 0, 0.4, 1, 1.1, 300])
    assert_array_equal(specks.draw_in(values)[2:5], values[2:5])
    assert specks.draw_in(values).max() < 2.5
    assert_allclose(specks.let_out(specks.draw_in(values)), values)


def test_the_first_component_is_the_direction_of_most_signal_over_noise():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=12)
    mixing = rng.normal(size=(12, 12)) / 20 + np.eye(12) / 4
    halves = np.arange(200)[None, None, :, None] // 100
    cube = halves * signal + rng.normal(size=(1, 100, 200, 12)) @ mixing
    forward = fit_components(cube, None).forward
    expected = linalg.solve(mixing.T @ mixing, signal)
    assert forward.shape == (12, 1)
    assert abs(np.corrcoef(forward[:, 0], expected)[0, 1]) > 0.98


def test_interleaved_images_are_put_back_in_place():
    image = np.arange(70.0).reshape(1, 7, 10)
    [firsts] = interleaved(lambda part, _: (np.full_like(part, part.flat[0]),), 3, image, None)
    assert_array_equal(firsts, image[:, np.arange(7) % 3][..., np.arange(10) % 3])


@pytest.mark.parametrize("side", [17, 23, 63])
def test_wide_windows_agree_with_scipy(side):
    image = np.random.default_rng(0).random((1, 40, 50, 1))
    size = (1, side, side, 1)
    assert_allclose(window_mean(image, side), ndimage.uniform_filter(image, size, mode="nearest"))
    sums = side**2 * ndimage.uniform_filter(image, size, mode="constant")
    assert_allclose(window_sum(image, side), sums)
    assert_array_equal(window_minimum(image, side), ndimage.minimum_filter(image, size))
