import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from skimage import data

import fuzzymoo as fm
from fuzzymoo.clustering import matched_accuracy
from fuzzymoo.filters.scenes.texture.gabor import texture_features
from fuzzymoo.filters.scenes.texture.potts import Moments
from fuzzymoo.imaging import add_noise


def gratings(truth, seed=0):
    """Class k has its own period and direction, and all have the same levels."""
    y, x = np.indices(truth.shape)
    angle = truth * 1.1
    waves = np.sin(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / (4 + 2 * (truth % 4)))
    return np.random.default_rng(seed).normal(128 + 40 * waves, 8).astype(np.uint8)


def tiles(classes, side=80):
    return np.kron(classes, np.ones((side, side), int))


@pytest.mark.parametrize(
    "classes", [[[0, 1]], [[0, 1], [2, 0]], np.arange(10).reshape(2, 5)], ids=["2", "3", "10"]
)
def test_textures_are_counted_and_found(classes):
    truth = tiles(classes)
    result = fm.segment(gratings(truth), method="texture")
    assert result.n_clusters == truth.max() + 1
    assert matched_accuracy(truth, result.labels) > 0.97


def test_mixed_noise():
    truth = tiles([[0, 1, 2]])
    noisy = add_noise(gratings(truth), "mixed")
    assert matched_accuracy(truth, fm.segment(noisy, method="texture").labels) > 0.95


@pytest.mark.parametrize("name", ["brick", "grass", "gravel", "drawn"])
def test_one_texture_is_one_cluster(name):
    drawn = np.sin(np.indices((200, 200)).sum(axis=0) / 2)
    image = drawn if name == "drawn" else getattr(data, name)()[:200, :200]
    assert fm.segment(image, method="texture").n_clusters == 1


def test_light_that_halves_across_the_image_is_no_border():
    truth = tiles([[0, 0, 0], [0, 1, 0], [0, 0, 0]])
    image = gratings(truth) * np.linspace(1, 0.5, truth.shape[1])
    assert matched_accuracy(truth, fm.segment(image, method="texture").labels) > 0.98


def test_a_plain_surface_under_uneven_light_is_one_texture():
    image = np.random.default_rng(0).normal(np.tile(np.linspace(70, 210, 240), (200, 1)), 4)
    assert fm.segment(image, method="texture").n_clusters == 1


def test_a_small_disc_of_stripes_in_grass():
    y, x = np.indices((400, 400))
    disc = np.hypot(y - 150, x - 230) < 45
    image = np.where(disc, 120 + 45 * np.sin(0.8 * x), data.grass()[:400, :400])
    assert matched_accuracy(disc, fm.segment(image, method="texture").labels) > 0.99


def test_grass_is_not_gravel():
    image = np.hstack([data.grass()[:256, :200], data.gravel()[:256, :200]])
    truth = np.indices(image.shape)[1] >= 200
    assert matched_accuracy(truth, fm.segment(image, method="texture").labels) > 0.93


@pytest.mark.parametrize("count", [4, 9])
def test_a_given_count_leaves_no_cluster_empty(count):
    assert fm.segment(gratings(tiles([[0, 1]])), count, "texture").sizes.all()


def test_one_weave_in_two_colours():
    truth = tiles([[0, 1]])
    image = gratings(0 * truth)[..., None] * np.array([(1, 0.6, 0.5), (0.5, 0.75, 0.7)])[truth]
    assert matched_accuracy(truth, fm.segment(image, method="texture").labels) > 0.98


def test_the_edges_between_flat_colours_are_no_texture():
    y, x = np.indices((240, 240))
    truth = np.where(y > x, 0, 1 + (x + y > 240))
    colours = np.array([(200, 60, 60), (60, 180, 70), (90, 90, 200)])[truth]
    image = np.random.default_rng(0).normal(colours, 5).astype(np.uint8)
    assert fm.segment(image, method="texture").n_clusters == 3


def test_a_model_finds_its_textures_in_another_image():
    first, second = tiles([[0, 1, 2]]), tiles([[2, 0], [0, 2]])
    fitted = fm.segment(gratings(first), method="texture")
    numbers = fitted.labels[40, 40::80]
    labels = fm.segment(gratings(second, seed=1), model=fitted.model).labels
    assert np.mean(labels == numbers[second]) > 0.96


def test_a_coarse_texture_is_read_at_a_smaller_scale():
    truth = tiles([[0, 1]])
    image, truth = (tiles(each, 5) for each in (gratings(truth), truth))
    assert matched_accuracy(truth, fm.segment(image, method="texture:scale=5").labels) > 0.97


def test_a_grating_is_loudest_in_its_own_band():
    across = np.sin(2 * np.pi * 0.22 * np.indices((64, 64))[1], dtype=np.float32)
    for image, band in (across, 6), (across.T, 9):  # The second frequency, at 0 and 90 degrees.
        bands = texture_features(50 + 10 * image[None], np.ones((64, 64)), np.zeros((16, 16)))
        bands = bands[1:37, 8, 8]
        assert bands.argmax() == band
        assert np.exp(bands.max()) == pytest.approx(5 * 1.08, rel=0.03)


def test_evidence_matches_scipys_t_distribution():
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 2
    rows = (rng.normal(size=(400, 3)) * (1 + labels[:, None]) + labels[:, None]).astype(np.float32)
    moments = Moments.of(rows, labels, np.ones(400), 2, 0.0)
    assert_allclose(moments.means[1], rows[1::2].mean(axis=0), rtol=1e-5)
    pairs = zip(moments.means, moments.covariances, strict=True)
    logs = np.array([stats.multivariate_t(mean, shape, 8).logpdf(rows) for mean, shape in pairs])
    assert_allclose(moments.densities().log_likelihoods(rows.T), logs - logs.max(axis=0), atol=1e-4)
