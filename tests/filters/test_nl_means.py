import itertools

import numpy as np
import pytest
from scipy import ndimage

from fuzzymoo.compute.threads import set_threads
from fuzzymoo.filters.nl_means import (
    iterative_nl_means,
    iterative_nl_means_pixels,
    nl_means,
    nl_means_pixels,
)
from fuzzymoo.imaging.noise import add_noise


def plain(pixels, h, patch, search, guide=None, usable=True, sigma=np.inf):
    """The textbook formula, on (z, y, x, channels) with radii for each axis."""
    halo = np.add(patch, search)
    margins = [*((r, r) for r in halo), (0, 0)]
    guide = pixels if guide is None else guide
    usable = np.broadcast_to(usable, pixels.shape)
    x, y, ok = (np.pad(a.astype(float), margins, "symmetric") for a in (pixels, guide, usable))
    g = np.exp(
        -sum(t**2 for t in np.meshgrid(*(np.r_[-r : r + 1] for r in patch), indexing="ij"))
        / 2
        / sigma**2
    )
    sums = weights = 0
    for shift in itertools.product(*(range(-r, r + 1) for r in search)):
        xj, yj, okj = (np.roll(a, shift, (0, 1, 2)) for a in (x, y, ok))
        p = ndimage.correlate(np.mean((y - yj) ** 2, axis=-1), g / g.sum())
        w = okj * np.exp(-p / h**2)[..., None]
        sums, weights = sums + w * xj, weights + w
    inner = tuple(map(slice, halo, pixels.shape[:3] + halo))
    return sums[inner] / weights[inner]


def stripes(shape=(40, 48)):
    return np.broadcast_to(np.uint8([50, 120, 200])[np.arange(shape[1]) * 3 // shape[1]], shape)


def noise(*shape):
    return np.random.default_rng(0).uniform(0, 100, shape).astype(np.float32)


@pytest.mark.parametrize(
    "shape", [(1, 20, 37, 1), (1, 9, 9, 3), (1, 1, 1, 1), (1, 2, 700, 5), (1, 270, 2, 1)]
)
def test_pictures_match_the_formula(shape):
    pixels = noise(*shape)
    expected = plain(pixels, 30, (0, 3, 3), (0, 4, 4))
    np.testing.assert_allclose(nl_means_pixels(pixels, 30, 7, 9), expected, atol=0.01)


@pytest.mark.parametrize("shape", [(5, 6, 7, 2), (35, 3, 4, 1)])
def test_volumes_match_the_formula(shape):
    pixels = noise(*shape)
    expected = plain(pixels, 30, (1, 3, 3), (2, 1, 1), sigma=1.5)
    result = nl_means_pixels(pixels, 30, (3, 7, 7), (5, 3, 3), patch_sigma=1.5)
    np.testing.assert_allclose(result, expected, atol=0.01)


def test_guide_and_lenders_match_the_formula():
    pixels, guide, usable = noise(1, 15, 18, 3), noise(1, 15, 18, 1), noise(1, 15, 18, 3) > 30
    expected = plain(pixels, 20, (0, 3, 3), (0, 3, 3), guide, usable)
    result = nl_means_pixels(pixels, 20, 7, 7, guide=guide, usable=usable)
    np.testing.assert_allclose(result, expected, atol=0.01)


def test_threads_and_tiles_change_nothing():
    pixels = noise(1, 180, 150, 1)
    previous = set_threads(1)
    whole = nl_means_pixels(pixels, 30)
    set_threads(3)
    threaded = nl_means_pixels(pixels, 30)
    set_threads(previous)
    np.testing.assert_array_equal(threaded, whole)
    tile = nl_means_pixels(pixels[:, 30:90, 41:100], 30)
    np.testing.assert_array_equal(tile[:, 13:-13, 13:-13], whole[:, 43:77, 54:87])


@pytest.mark.parametrize("denoise", [nl_means, iterative_nl_means])
@pytest.mark.parametrize(("scale", "shift"), [(1 / 255, 0), (257, 0), (1, 1e9), (1e-150, 0)])
def test_units_do_not_matter(denoise, scale, shift):
    image = add_noise(stripes(), "mixed")
    result = denoise(image * float(scale) + shift, 30.5 * scale)
    np.testing.assert_allclose((result - shift) / scale, denoise(image, 30.5), atol=0.01)


@pytest.mark.parametrize("denoise", [nl_means, iterative_nl_means])
def test_masked_and_nan_pixels_affect_nothing(denoise):
    image, mask = add_noise(stripes(), "mixed").astype(float), noise(40, 48) > 10
    gaps = denoise(np.where(mask, image, np.nan))
    masked = denoise(np.where(mask, image, -9999), mask=mask)
    np.testing.assert_array_equal(np.isnan(gaps), ~mask)
    np.testing.assert_array_equal(masked, np.where(mask, gaps, -9999))
    assert np.median(np.abs(gaps - stripes())[mask]) < 8


def test_channel_axis():
    image = noise(12, 14, 3)
    first = nl_means(np.moveaxis(image, -1, 0), channel_axis=0)
    np.testing.assert_array_equal(np.moveaxis(first, 0, -1), nl_means(image))


def test_iterative_form_matches_the_formula():
    x = add_noise(stripes((20, 24)), "mixed")[None, ..., None]
    median = ndimage.median_filter(x, (1, 5, 5, 1), mode="nearest").astype(float)
    bad = np.isin(x, (0, 255)) & (np.abs(x - median) > 30)
    y = np.where(bad, median, x)
    for _ in range(2):
        y = plain(x, 30, (0, 3, 3), (0, 4, 4), y, ~bad, sigma=1.5)
    np.testing.assert_allclose(iterative_nl_means_pixels(x, 30, 7, 9), y, atol=0.02)


def test_iterative_form_removes_impulses_and_keeps_black_and_white():
    clean = np.uint8(stripes() > 100) * 255
    noisy = add_noise(clean, "salt-and-pepper", amount=0.2)
    assert np.mean(np.abs(iterative_nl_means(noisy) - clean) > 60) < 0.01
    assert np.mean(np.abs(nl_means(noisy) - clean) > 60) > 0.03


def test_h_in_the_wrong_units_is_reported():
    with pytest.warns(UserWarning, match="image's units"):
        nl_means(stripes() / 255)


@pytest.mark.parametrize(
    "bad", [{"h": 0}, {"patch_size": 4}, {"search_size": 2.5}, {"mask": np.ones((3, 3))}]
)
def test_bad_input_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        nl_means(stripes(), **bad)


def test_a_no_data_value_costs_the_other_pixels_no_digits():
    image = noise(20, 60) / 100
    spoilt = image.copy()
    spoilt[0, 0] = -1e9
    np.testing.assert_allclose(nl_means(spoilt, 0.3)[:, 20:], nl_means(image, 0.3)[:, 20:], 1e-5)
    spoilt[0, 0] = -3e38
    with pytest.raises(ValueError, match="missing data"):
        nl_means(spoilt, 0.3)


@pytest.mark.parametrize("seed", range(8))
def test_random_shapes_and_sizes_match_the_formula(seed):
    rng = np.random.default_rng(seed)
    pixels = noise(*rng.integers((2, 1, 1, 2), (4, 9, 40, 4)))
    patch, search = (rng.integers(2), 3, 3), rng.integers((2, 3, 20))
    result = nl_means_pixels(pixels, 25, 2 * np.array(patch) + 1, 2 * search + 1)
    np.testing.assert_allclose(result, plain(pixels, 25, patch, search), atol=0.01)
