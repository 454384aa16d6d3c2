"""The default image method under uneven light, real noise, specks and bands."""

import json
from dataclasses import replace

import dask.array as da
import numpy as np
import pytest
from drawn_scans import LIGHT, REGIONS, SPOTS, X, Y, cells, error, text
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import data

import fuzzymoo as fm
from fuzzymoo.clustering.metrics.scores import matched_accuracy
from fuzzymoo.imaging import EmptyClusterWarning, OutsideLevelsWarning, tiles


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_field_over_three_levels_is_found_and_divided_out(rng):
    result = fm.segment(rng.normal((60 + 60 * REGIONS) * LIGHT, 5))
    assert result.n_clusters == 3
    assert error(result, REGIONS) < 0.002
    assert np.std(np.log(result.field / LIGHT)) < 0.02
    assert result.findings["field"]["kind"] == "polynomial"


def test_a_strong_field_over_seven_close_levels(rng):
    heights = np.sin(X / 17) + np.cos(Y / 14 + X / 40)
    classes = np.digitize(heights, np.quantile(heights, np.arange(1, 7) / 7))
    result = fm.segment(rng.normal((40 + 25 * classes) * LIGHT, 2), 7)
    assert error(result, classes) < 0.03


def test_a_weak_field_is_found_in_heavy_noise(rng):
    heights = np.sin(X / 17) + np.cos(Y / 14 + X / 40)
    classes = np.digitize(heights, np.quantile(heights, [0.25, 0.5, 0.75]))
    result = fm.segment(rng.normal((50 + 50 * classes) * np.sqrt(LIGHT), 25), 4)
    assert result.findings["field"]
    assert error(result, classes) < 0.04


@pytest.mark.parametrize("width", [2, 4])
def test_a_staircase_of_thin_bands_is_no_field(width, rng):
    classes = X[:64, : 16 * width] // width
    assert error(fm.segment(rng.normal(30 + 13 * classes, 2), 16), classes) < 0.01


def test_plain_levels_under_a_field_are_no_soft_edges():
    result = fm.segment((60 + 60 * REGIONS) * LIGHT)
    assert result.n_clusters == 3


def test_a_fine_pattern_is_no_grain():
    classes = (X[:96, :96] // 4 + Y[:96, :96] // 4) % 3
    result = fm.segment((40 + 107 * classes).astype(np.uint8))
    assert result.findings["grain"] in (None, 1)
    assert_array_equal(result.labels, classes)


def test_a_noisy_step_wedge_is_no_field(rng):
    classes = X // 18
    result = fm.segment(rng.normal(30 + 28 * classes, 25), 8)
    assert error(result, classes) < 0.05


def test_separate_shapes_are_not_brought_together_by_a_field(rng):
    classes = sum(
        k * (np.hypot(Y - y, X - x) < 22) for k, y, x in [(2, 40, 40), (3, 50, 100), (4, 105, 75)]
    )
    assert fm.segment(rng.normal(5 + 55 * classes, 25).clip(0), 4).findings["field"] is None


def test_few_cells_in_one_channel_are_no_specks(rng):
    stain = cells(rng) - 30
    stain[48:], stain[:, 72:] = 0, 0
    image = np.pad(stain, ((0, 60), (0, 60)))[..., None] * [0.1, 0.2, 1] + 5
    result = fm.segment(rng.normal(image, 1).round().astype(np.uint8))
    assert not result.findings["outliers"]
    assert result.n_clusters == 2


def test_soft_edges_are_no_levels():
    assert np.array_equal(fm.segment(data.checkerboard()).labels, data.checkerboard() > 127)


@pytest.mark.parametrize("zoom", [4, 6])
def test_coarse_grain_after_smooth_enlarging(zoom, rng):
    image = ndimage.zoom(
        rng.normal(70 + 55 * REGIONS[:64, :64], 25), zoom, grid_mode=True, mode="nearest"
    )
    assert error(fm.segment(image), np.kron(REGIONS[:64, :64], np.ones((zoom, zoom)))) < 0.05


def test_finely_divided_speckle(rng):
    classes = ndimage.gaussian_filter(rng.normal(size=(3, 192, 192)), (0, 3, 3)).argmax(axis=0)
    assert error(fm.segment(rng.gamma(4, 3.0**classes)), classes) < 0.06


def test_a_class_of_25_pixels_is_counted(rng):
    classes = REGIONS.clip(max=1)
    classes[40:45, 60:65] = 2
    assert np.sum(fm.segment(rng.normal(50 + 75 * classes, 20)).labels == 2) == pytest.approx(
        25, abs=5
    )


def test_spare_clusters_of_stray_pixels_are_reported(rng):
    with pytest.warns(EmptyClusterWarning, match="3 of the 6 clusters got no pixels"):
        fm.segment(rng.normal(50 + 75 * REGIONS, 25), 6)


def test_a_field_in_a_masked_volume(rng):
    z, y, x = np.indices((40, 48, 48))
    classes = np.digitize(np.sin(z / 3) + np.sin(y / 4) + np.sin(x / 3.5), [-0.6, 0.6])
    mask = np.hypot(y - 24, x - 24) < 22
    volume = rng.normal((60 + 30 * classes) * (0.75 + z / 80), 6)
    assert np.mean((fm.segment(volume, 3, mask=mask).labels != classes)[mask]) < 0.02
    unlit = fm.segment(volume, 3, "auto:shading=off", mask=mask)
    assert np.mean((unlit.labels != classes)[mask]) > 0.1


@pytest.mark.parametrize("name", ["regions", "camera"])
def test_no_part_is_used_without_evidence(name, rng):
    image = rng.normal(60 + 60 * REGIONS, 15) if name == "regions" else data.camera()[::2, ::2]
    result = fm.segment(image, 3)
    found = json.loads(json.dumps(result.findings))
    assert (found["field"], found["ground"], found["noise_power"]) == (None, None, None)
    assert found["grain"] == 1
    assert (result.field == 1).all()


@pytest.mark.parametrize(
    ("switch", "key"),
    [
        ("shading", "field"),
        ("ground", "ground"),
        ("growing_noise", "noise_power"),
        ("outliers", "outliers"),
    ],
)
def test_a_part_can_be_forced_on(switch, key, rng):
    image = rng.normal(60 + 90 * SPOTS if switch == "ground" else 60 + 60 * REGIONS, 8)
    assert fm.segment(image, 3, f"auto:{switch}=on").findings[key]
    assert not fm.segment(image, 3).findings[key]


def test_an_unknown_switch_value_is_refused():
    with pytest.raises(ValueError, match="shading must be auto, on or off, not 'often'"):
        fm.segment(REGIONS, method="auto:shading=often")


@pytest.mark.parametrize("size", [9, 13])
def test_small_soft_text_is_not_taken_for_noise(size):
    page = text(size)
    labels = fm.segment(page).labels
    assert np.mean(labels[page < 100] == 0) > 0.95
    assert np.mean(labels[page > 230] == 1) > 0.99


@pytest.mark.parametrize(("kind", "power"), [("photons", 0.5), ("speckle", 1)])
def test_noise_that_grows_with_the_level(kind, power, rng):
    levels = np.array([3, 12, 150])
    image = rng.poisson(levels[REGIONS]) if kind == "photons" else rng.exponential(levels[REGIONS])
    result = fm.segment(image)
    assert result.findings["noise_power"] == power
    assert error(result, REGIONS) < 0.015
    assert_allclose(result.centers.ravel(), levels, rtol=0.08)


@pytest.mark.parametrize("zoom", [2, 3])
def test_an_enlarged_image(zoom, rng):
    image = rng.normal(70 + 55 * REGIONS[:80, :80], 28)
    result = fm.segment(ndimage.zoom(image, zoom, mode="nearest", grid_mode=True))
    assert result.findings["grain"] == zoom
    assert error(result, np.kron(REGIONS[:80, :80], np.ones((zoom, zoom)))) < 0.03


@pytest.mark.parametrize("pattern", [(X + Y) % 2, (X // 2 + Y // 2) % 2, X % 3 == 0])
def test_a_fine_pattern_is_not_taken_for_noise(pattern, rng):
    assert error(fm.segment(rng.normal(80 + 100 * pattern, 12)), pattern) < 0.002


def test_lone_pixels_stay_if_outliers_are_off(rng):
    dots = rng.random((64, 64)) < 0.02
    assert_array_equal(fm.segment(255 * dots, method="auto:outliers=off").labels, dots)


def test_more_than_ten_plain_levels(rng):
    classes = X // 9
    image = rng.normal(1000 * classes + 500, 80)
    assert error(fm.segment(image), classes) == 0
    assert fm.segment(image, max_clusters=10).n_clusters <= 10


def test_a_small_region_and_heavy_impulses_are_counted_rightly(rng):
    classes = REGIONS.clip(max=1)
    classes[40:48, 60:68] = 2
    assert fm.segment(rng.normal(50 + 75 * classes, 15)).n_clusters == 3
    image = fm.imaging.add_noise(np.uint8(50 + 75 * REGIONS), "salt-and-pepper", amount=0.5)
    assert fm.segment(image).n_clusters == 3


@pytest.mark.parametrize("kind", ["photons", "blurred noise", "vignette"])
def test_a_blank_frame_is_one_cluster(kind, rng):
    frame = {
        "photons": rng.poisson(0.3, X.shape),
        "blurred noise": 120 + ndimage.gaussian_filter(rng.normal(0, 50, X.shape), 1.2),
        "vignette": rng.normal(200 * LIGHT, 4),
    }[kind]
    assert fm.segment(frame).n_clusters == 1


def test_a_stuck_row_does_not_hide_the_cells(rng):
    image = rng.normal(500 + 150 * SPOTS, 25).astype(np.uint16)
    image[2] = 65535
    assert error(fm.segment(image, 2), SPOTS) < 0.015


def test_three_bands_in_unlike_units_are_not_one_colour(rng):
    bands = rng.normal(0, [0.003, 500, 3], (*X.shape, 3))
    bands[..., 0] += REGIONS / 100
    assert matched_accuracy(REGIONS, fm.segment(bands).labels) > 0.99


def test_an_empty_cluster_is_reported():
    image = fm.imaging.add_noise(np.full((40, 40), 100, np.uint8), "salt-and-pepper")
    with pytest.warns(EmptyClusterWarning, match="2 of the 3 clusters got no pixels"):
        fm.segment(image, 3)


@pytest.mark.parametrize("n_bands", [2, 3, 5, 30])
def test_a_bands_unit_changes_nothing(n_bands, rng):
    spectra = np.outer([0, 1, 2], np.arange(n_bands) % 2 == 0)
    image = rng.normal(10 + spectra[REGIONS], 0.3)
    units = 1000.0 ** (np.arange(n_bands) % 3)
    plain, scaled = (fm.segment(each, channel_axis=-1) for each in (image, image * units))
    assert matched_accuracy(REGIONS, scaled.labels) > 0.99
    assert matched_accuracy(plain.labels, scaled.labels) > 0.997
    assert_allclose(scaled.centers / units, 10 + spectra, atol=0.1)


def test_memberships_are_right_about_as_often_as_they_claim(rng):
    fractions = ndimage.gaussian_filter(np.eye(3)[REGIONS], (2, 2, 0))
    texture = ndimage.gaussian_filter(rng.normal(0, 130, REGIONS.shape), 2.5)
    result = fm.segment(rng.normal(fractions @ [60, 120, 180] + texture, 3), 3)
    largest = result.membership.max(axis=-1)
    assert_array_equal(result.membership.argmax(axis=-1), result.labels)
    assert largest.mean() == pytest.approx(1 - error(result, REGIONS), abs=0.05)
    assert np.mean(largest > 0.99) < 0.6
    assert np.mean((result.labels == REGIONS)[largest > 0.9]) > 0.95


def test_a_model_measures_each_images_noise_and_field(rng, tmp_path):
    fitted = fm.segment(rng.normal(60 + 60 * REGIONS, 1), 3)
    fm.save_model(fitted, tmp_path / "model.json")
    model = fm.load_model(tmp_path / "model.json")
    light = LIGHT / np.exp(np.log(LIGHT).mean())
    image = rng.normal((60 + 60 * REGIONS) * light, 18)
    result = fm.segment(image, model=model)
    assert error(result, REGIONS) < 0.01
    assert_array_equal(result.centers, fitted.centers)
    assert result.findings["noise"] == pytest.approx([18], rel=0.1)
    darkened = rng.normal((60 + 60 * REGIONS) * LIGHT, 4)
    assert error(fm.segment(darkened, model=model), REGIONS) < 0.01
    fixed = replace(model, method=replace(model.method, remeasures=False))
    assert error(fm.segment(image, model=fixed), REGIONS) > 0.1


@pytest.mark.parametrize("darkest", [100, 20_000])
def test_a_model_says_when_an_image_is_outside_its_levels(darkest, rng):
    image = rng.normal(darkest + 20_000 * REGIONS, 30).clip(0).astype(np.uint16)
    model = fm.segment(image, 3).model
    with pytest.warns(OutsideLevelsWarning, match="outside the model's levels"):
        fm.segment(image // 16, model=model)


@pytest.mark.parametrize("kind", ["cells", "enlarged"])
def test_tiles_and_chunks_leave_no_seams(kind, rng, monkeypatch):
    image = rng.poisson(cells(rng) * LIGHT)
    if kind == "enlarged":
        image = (60 + 60 * REGIONS) * LIGHT + np.kron(rng.normal(0, 8, (72, 72)), np.ones((2, 2)))
    whole = fm.segment(image)
    assert whole.findings["field"]
    assert whole.findings["ground"] if kind == "cells" else whole.findings["grain"] == 2
    monkeypatch.setattr(tiles, "_FLAT_SIDE", 51)
    monkeypatch.setattr(tiles, "_HALOS_PER_SIDE", 0)
    for stored in image, da.from_array(image, 75):
        tiled = fm.segment(stored, model=whole.model)
        assert_allclose(tiled.membership, whole.membership, atol=1e-4)
        assert_allclose(tiled.field, whole.field, rtol=1e-6)  # float32.


def test_a_large_image_is_fitted_on_patches_that_carry_their_field(rng, monkeypatch):
    monkeypatch.setattr("fuzzymoo.imaging.mosaic._LARGE", 50_000)
    monkeypatch.setattr("fuzzymoo.imaging.mosaic.MOSAIC_PIXELS", 40_000)
    classes = np.tile(REGIONS, (2, 2))
    image = rng.normal((60 + 60 * classes) * np.linspace(0.4, 1, 288), 5)
    assert error(fm.segment(image), classes) < 0.002
