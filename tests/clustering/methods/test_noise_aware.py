import numpy as np
import pytest
from scipy import ndimage
from skimage import draw
from skimage.filters import threshold_multiotsu

import fuzzymoo as fm
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.metrics.scores import matched_accuracy
from fuzzymoo.saved_models import load_model, save_model

NOISES = [(25, 0), (40, 0), (0, 0.1), (0, 0.2), (25, 0.1)]
COLORS = np.array([[200, 50, 50], [50, 200, 50], [50, 50, 200], [220, 220, 60], [128, 128, 128]])


def noisy(clean, deviation=25, impulses=0.0, seed=0):
    rng = np.random.default_rng(seed)
    image = rng.normal(clean, deviation).clip(0, 255).round().astype(np.uint8)
    hits = rng.random(image.shape) < impulses
    image[hits] = 255 * rng.integers(2, size=hits.sum())
    return image


def regions(count, shape=(128, 128), width=10, seed=0):
    fields = np.random.default_rng(seed).normal(size=(count, *shape))
    return ndimage.gaussian_filter(fields, (0, *[width] * len(shape)), mode="wrap").argmax(axis=0)


def painted(classes, low=40, high=215):
    return np.linspace(low, high, classes.max() + 1).round()[classes]


def error(result, classes):
    return np.mean(result.labels != classes)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("count", [2, 5])
def test_counts_the_levels_and_halves_a_median_filters_error(count, noise):
    classes = regions(count)
    image = noisy(painted(classes), *noise)
    result = fm.segment(image)
    levels = np.unique(painted(classes))
    by_median = np.digitize(ndimage.median_filter(image, 5), (levels[1:] + levels[:-1]) / 2)
    assert result.n_clusters == result.count.best == count
    assert error(result, classes) < 0.5 * np.mean(by_median != classes)
    np.testing.assert_allclose(result.centers[:, 0], levels, atol=5)


@pytest.mark.parametrize("noise", NOISES)
def test_black_and_white_regions_are_not_taken_for_impulses(noise):
    classes = regions(3)
    result = fm.segment(noisy(painted(classes, 0, 255), *noise))
    assert result.n_clusters == 3
    assert error(result, classes) < 0.01


@pytest.mark.parametrize("kind", ["speckle", "random impulses", "impulses, then noise"])
def test_other_noises(kind):
    classes, rng = regions(3), np.random.default_rng(1)
    clean = painted(classes, 50, 190)
    image = {
        "speckle": clean * rng.normal(1, 0.2, clean.shape),
        "random impulses": np.where(rng.random(clean.shape) < 0.1, noisy(clean, 99), clean),
        "impulses, then noise": noisy(noisy(clean, 0, 0.1), 20, seed=1),
    }[kind]
    result = fm.segment(image)
    assert result.n_clusters == 3
    assert error(result, classes) < 0.015


@pytest.mark.parametrize("noise", [*NOISES, (1, 0)])
@pytest.mark.parametrize("shape", [(64, 64), (48, 48, 3)])
def test_one_noisy_level_is_one_cluster(shape, noise):
    assert fm.segment(noisy(np.full(shape, 100), *noise)).n_clusters == 1


def test_a_few_hot_pixels_do_not_take_a_cluster():
    classes = regions(3)
    image = noisy(painted(classes), 15).astype(np.uint16)
    image[[5, 40, 90], [7, 70, 20]] = 65535, 3000, 20000
    assert error(fm.segment(image), classes) < 0.002


def test_noise_is_measured_inside_a_plain_border():
    classes = regions(3)
    result = fm.segment(np.pad(noisy(painted(classes)), 60, constant_values=128))
    assert np.mean(result.labels[60:-60, 60:-60] != classes) < 0.01


def test_a_pattern_of_single_pixels_is_not_taken_for_impulses():
    pattern = np.random.default_rng(0).integers(2, size=(128, 128))
    np.testing.assert_array_equal(fm.segment(pattern).labels, pattern)


def test_a_constant_image_is_one_cluster_or_an_error():
    image = np.full((20, 20), 7)
    result = fm.segment(image)
    assert result.centers.tolist() == [[7]]
    assert not result.labels.any()
    with pytest.raises(ValueError, match=r"n_clusters=2.* 1 distinct"):
        fm.segment(image, 2)


def test_a_count_is_allowed_though_denoising_leaves_fewer_values():
    result = fm.segment(noisy(np.full((40, 40), 100), 0, 0.1), 3)
    assert result.n_clusters == 3
    assert (result.centers[result.labels].round() == 100).all()


def test_five_colour_stripes_under_heavy_noise():
    classes = np.tile(np.arange(100) // 20, (100, 1))
    result = fm.segment(noisy(COLORS[classes], 40))
    assert result.n_clusters == 5
    assert matched_accuracy(classes, result.labels) > 0.995


@pytest.mark.parametrize("count", [2, "auto"])
@pytest.mark.parametrize("side", [9, 18])  # 0.5% and 2% of the image
def test_a_small_defect_is_found(side, count):
    defect = np.zeros((128, 128), bool)
    defect[30 : 30 + side, 70 : 70 + side] = True
    result = fm.segment(noisy(100 + 60 * defect), count)
    assert result.n_clusters == 2
    assert np.sum(result.labels != defect) < 0.15 * defect.sum()


@pytest.mark.parametrize("count", [2, "auto"])
@pytest.mark.parametrize("levels", [(0, 255), (255, 0), (100, 110)])
def test_a_clean_images_thin_lines_are_left_alone(levels, count):
    y, x = np.indices((64, 64))
    shapes = (
        y == 20,
        x == y,
        x % 2 == 0,
        (x + y) % 4 == 0,
        draw.circle_perimeter(32, 32, 20),
        (5, 9),
    )
    for shape in shapes:
        image = np.full((64, 64), levels[0], np.uint8)
        image[shape] = levels[1]
        np.testing.assert_array_equal(fm.segment(image, count).labels, image == max(levels))


def test_thin_lines_outlast_slight_noise():
    lines = np.eye(64, dtype=bool) | (np.arange(64) == 20)
    np.testing.assert_array_equal(fm.segment(noisy(255 * lines, 12)).labels, lines)


def test_a_shaded_image_is_divided_nearly_as_multi_otsu_divides_it():
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(128, 128)), 2)
    image = 128 + 30 * field / field.std()

    def squared_error(labels):
        return sum(image[labels == k].var() * np.sum(labels == k) for k in range(3))

    by_otsu = np.digitize(image, threshold_multiotsu(image, 3))
    assert squared_error(fm.segment(image, 3).labels) < 1.1 * squared_error(by_otsu)


@pytest.mark.parametrize("alpha", [[], [255]])
def test_hue_counts_for_more_than_shading(alpha):
    classes = np.tile(np.arange(64)[:, None] // 32, 96)
    image = np.array([[150, 105, 90], [95, 135, 100]])[classes] * np.linspace(0.5, 1.5, 96)[:, None]
    image = np.dstack([image, *(np.full(classes.shape, each) for each in alpha)])
    assert matched_accuracy(classes, fm.segment(image, 2).labels) == 1


@pytest.mark.parametrize("colour", [False, True])
def test_the_pixel_type_changes_no_label(colour):
    classes = regions(4)
    image = noisy(COLORS[classes] if colour else painted(classes), 25, 0.1)
    expected = fm.segment(image).labels
    scaled = image / 255
    for other in (
        image * np.uint16(257),
        scaled,
        scaled.astype(np.float32),
        image + 0.0,
        image + 1e9,
    ):
        np.testing.assert_array_equal(fm.segment(other).labels, expected)


def test_grey_stored_as_colour_is_labelled_like_grey():
    image = noisy(painted(regions(4)))
    assert error(fm.segment(np.dstack([image] * 3)), fm.segment(image).labels) < 0.002


def test_a_nan_pixel_is_masked_and_does_not_spread():
    image = noisy(painted(regions(3))).astype(float)
    whole = fm.segment(image)
    image[40, 50] = np.nan
    result = fm.segment(image)
    assert np.argwhere(result.labels == -1).tolist() == [[40, 50]]
    assert np.isfinite(result.membership).all()
    assert error(result, whole.labels) < 0.001


def test_masked_pixels_affect_nothing():
    image, mask = noisy(painted(regions(3)), 25, 0.1), regions(2, seed=5) == 1
    result = fm.segment(image, mask=mask)
    other = fm.segment(np.where(mask, image, 1e6), mask=mask)
    np.testing.assert_array_equal(result.membership, other.membership)
    np.testing.assert_allclose(result.membership.sum(axis=-1), mask, atol=1e-5)
    assert np.mean(result.labels[mask] != regions(3)[mask]) < 0.01


def test_a_noisy_band_does_not_hide_a_quiet_one():
    classes, rng = regions(3), np.random.default_rng(0)
    bands = rng.normal(100, np.array([3, 3, 40, 40, 40])[:, None, None], (5, *classes.shape))
    bands[0] += 15 * classes
    result = fm.segment(bands, channel_axis=0)
    assert result.n_clusters == 3
    assert matched_accuracy(classes, result.labels) > 0.99


def test_a_volume_beats_its_slices():
    classes = regions(3, (12, 48, 48), width=4)
    volume = noisy(painted(classes, 70, 190), 30)
    apart = np.array([fm.segment(plane, 3).labels for plane in volume])
    assert error(fm.segment(volume, 3), classes) < 0.8 * np.mean(apart != classes)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_thick_slices_are_not_mixed(axis):
    classes = np.stack([regions(3, (48, 48), 5, seed) for seed in range(10)], axis)
    volume = noisy(painted(classes), 30)
    thick = error(fm.segment(volume, 3, spacing=1 + 7 * np.eye(3)[axis]), classes)
    assert thick < min(0.03, 0.5 * error(fm.segment(volume, 3), classes))


@pytest.mark.parametrize("shape", [(1, 2), (2, 2), (1, 50), (50, 1), (2, 2, 3), (2, 1, 5)])
def test_tiny_images(shape):
    image = np.zeros(shape)
    image.flat[image.size // 2 :] = 9
    result = fm.segment(image)
    np.testing.assert_allclose(result.centers[result.labels].reshape(shape), image, atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 128, 128), (56, 40, 24)])
def test_a_tile_with_its_halo_gets_the_whole_images_memberships(shape):
    classes, rng = regions(3, shape, 5), np.random.default_rng(0)
    clean = np.where(rng.random(shape) < 0.05, 255 * rng.random(shape), painted(classes))
    data = Data(noisy(clean, 15, 0.1)[..., None], rng.random(shape) < 0.95)
    model = fm.segment(data.values[..., 0], 3, mask=data.weights, channel_axis=None).model
    axis, halo = int(shape[0] == 1), model.method.halo(data)
    before = (slice(None),) * axis
    tile = model.assign(data.crop((*before, slice(11, None)))).membership
    whole = model.assign(data).membership
    assert model.method.spiky
    np.testing.assert_allclose(tile[*before, halo:], whole[*before, 11 + halo :], atol=1e-5)


def test_a_saved_model_gives_the_same_labels(tmp_path):
    image = noisy(COLORS[regions(3)], 25, 0.1)
    result = fm.segment(image)
    save_model(result, tmp_path / "model.json")
    again = fm.segment(image, model=load_model(tmp_path / "model.json"))
    np.testing.assert_array_equal(again.labels, result.labels)


def test_the_count_obeys_the_users_settings():
    image = noisy(COLORS[regions(4)])
    assert fm.segment(image, max_clusters=3).n_clusters == 3
    assert fm.segment(image, min_clusters=6).n_clusters == 6
    assert fm.segment(image, index="xie-beni", max_clusters=5).count.index == "xie-beni"
    started = fm.segment(image, init=COLORS[:4], optimizer="alternating")
    np.testing.assert_allclose(started.centers, COLORS[[2, 0, 1, 3]], atol=4)


def test_another_optimizer_reaches_the_same_labels():
    classes = regions(3)
    result = fm.segment(noisy(painted(classes)), optimizer="cmaes")
    assert error(result, classes) < 0.005


def test_lone_dots_do_not_erase_the_lines_of_a_black_and_white_image():
    image = np.full((96, 96), 255, np.uint8)
    image[::8], image[4::8, ::16] = 0, 0
    assert (fm.segment(image).labels[::8] == 0).all()


def test_the_soft_edges_of_clean_line_art_are_not_taken_for_noise():
    image = np.full((128, 128), 255, np.uint8)
    for start in range(4, 100, 9):
        rows, columns, ink = draw.line_aa(start, 5, start + 23, 120)
        image[rows, columns] = 255 * (1 - ink)
    result = fm.segment(image, 2)
    assert result.model.method.deviations == (0,)
    assert np.mean(result.labels[image < 64] == 0) > 0.95


@pytest.mark.parametrize(("shape", "amount"), [((160, 160), 0.35), ((48, 48, 48), 0.11)])
def test_impulses_on_an_object_with_a_black_ground_are_not_taken_for_line_art(shape, amount):
    radius = np.linalg.norm(np.indices(shape) / shape[0] - 0.5, axis=0)
    truth = np.digitize(-radius, [-0.35, -0.2])
    image = fm.imaging.add_noise(np.uint8([0, 110, 200])[truth], "salt-and-pepper", amount=amount)
    result = fm.segment(image, 3)
    assert result.model.method.noise[0].low.share == pytest.approx(amount / 2, rel=0.25)
    assert np.mean(result.labels != truth) < 0.01
