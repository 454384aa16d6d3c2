"""Tiles, mosaics, and Dask and Zarr arrays. Sizes are scaled down by lowering the limits."""

import dask.array as da
import numpy as np
import pytest
import zarr
from numpy.testing import assert_allclose, assert_array_equal

import fuzzymoo as fm
from fuzzymoo.clustering.registry import METHODS
from fuzzymoo.imaging import tiles
from fuzzymoo.imaging.mosaic import mosaic, patches
from fuzzymoo.imaging.pixels import image_data
from fuzzymoo.imaging.plots import views

IMAGE_METHODS = [
    name
    for name, entry in METHODS.items()
    if entry.data != "tables" and not fm.clustering.make_method(name, True).sees_whole_image
]


def shown(result):
    return views.picture_of(result).args[0]


def noisy_waves(shape, noise=20):
    truth = np.digitize(np.sin(np.indices(shape) / 9).sum(axis=0), [-0.5, 0.5])
    image = 60 + 65 * truth + np.random.default_rng(0).normal(0, noise, shape)
    return image.clip(0, 255).astype(np.uint8), truth


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr("fuzzymoo.imaging.mosaic._LARGE", 50_000)
    monkeypatch.setattr("fuzzymoo.imaging.mosaic.MOSAIC_PIXELS", 40_000)
    monkeypatch.setattr(tiles, "_FLAT_SIDE", 70)
    monkeypatch.setattr(tiles, "_VOLUME_SIDE", 20)
    monkeypatch.setattr(tiles, "_HALOS_PER_SIDE", 1)


@pytest.mark.filterwarnings("ignore:the centres were still moving", "ignore:the Gaussian")
@pytest.mark.parametrize("method", IMAGE_METHODS)
def test_tiles_leave_no_seams(method, small_limits):
    image = noisy_waves((130, 150))[0]
    mask = np.ones(image.shape, bool)
    mask[:70, :55] = False
    whole = fm.segment(image, 3, method, mask=mask, max_iter=8)
    tiled = fm.segment(image, mask=mask, model=whole.model)
    assert np.mean(tiled.labels != whole.labels) < 1e-3
    assert abs(tiled.membership - whole.membership).mean() < 1e-4


@pytest.mark.parametrize("shape", [(300, 260), (48, 48, 46)])
@pytest.mark.parametrize("method", ["auto", "fcm"])
def test_chunked_arrays_give_the_labels_of_arrays_in_memory(method, shape, small_limits):
    image, truth = noisy_waves(shape, noise=12)
    image = image.astype(np.float32)
    image[5:9, 20:30] = np.nan
    expected = fm.segment(image, 3, method)
    assert np.mean(expected.labels == truth) > 0.96
    for stored in da.from_array(image, 130 if len(shape) == 2 else 25), zarr.array(image):
        found = fm.segment(stored, 3, method)
        assert isinstance(found.labels, da.Array)
        assert np.mean(found.labels.compute() != expected.labels) < 1e-3
        assert_allclose(found.centers, expected.centers, atol=0.01)
    assert_allclose(found.sizes, np.bincount(expected.labels.ravel() + 1)[1:], rtol=1e-2)
    assert_allclose(shown(found).doubts, shown(expected).doubts, atol=0.02)


def test_a_mosaic_keeps_a_small_spot_and_skips_what_is_masked():
    image = np.random.default_rng(0).normal(100, 10, (2000, 2000))
    image[1500:1512, 700:712] += 80
    image[:1000] = 5000
    found = mosaic(patches(image_data(image, mask=image < 5000)[0], 100_000))
    values = found.values[found.weights]
    assert 50_000 < len(values) < 150_000
    assert values.max() < 250
    assert np.count_nonzero(values > 155) > 100


def test_a_mosaic_keeps_a_rare_level_between_two_common_ones():
    image = np.full((2000, 2000), 40, np.uint8)
    image[:, 1000:], image[1120:1150, 564:594] = 200, 120
    assert 120 in mosaic(patches(image_data(image)[0], 300_000)).values


def test_an_infinite_pixel_in_a_chunk_is_placed_in_the_whole_image(small_limits):
    image = np.random.default_rng(0).random((400, 400))
    image[311, 207] = np.inf
    with pytest.raises(ValueError, match="row 311, column 207"):
        fm.segment(da.from_array(image, 100), 2)


def test_the_picture_of_a_large_image_shows_its_own_labels(small_limits, monkeypatch):
    monkeypatch.setattr(views, "_LONGEST_SIDE", 100)
    result = fm.segment(noisy_waves((290, 260))[0], 3, "fcm")
    assert_array_equal(shown(result).labels, result.labels[::3, ::3])
