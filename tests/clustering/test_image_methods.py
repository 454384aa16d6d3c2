"""SKIFCM's family and its rivals, from the outside."""

import numpy as np
import pytest
import skifcm_reference as plain
import skimage.data
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.optimize import minimize
from skimage.color import rgb2lab

import fuzzymoo as fm
from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.metrics.scores import matched_accuracy
from fuzzymoo.clustering.model import Model
from fuzzymoo.imaging.noise import add_noise
from fuzzymoo.objectives.spatial.flicm import FLICMEnergy
from fuzzymoo.objectives.spatial.flicm_kernel import SETTLING_SWEEPS
from fuzzymoo.objectives.validity.indices import Partition

IMAGE = np.array([[0.1, 0.3, 0.7], [0.3, 0.9, 0.1], [0.1, 0.4, 0.6]])[None, ..., None]
CENTERS = np.array([[0.2], [0.8]])
SPATIAL = ["skifcm", "sfcm", "sifcm", "fcm-s1", "fcm-s2", "fcm-nls", "enfcm", "flicm", "frfcm"]
POINTWISE = ["kfcm", "gfcm", "ifcm", "kifcm"]
TRUTH = np.broadcast_to(np.arange(72) // 24, (60, 72))
GREY = add_noise(np.uint8([40, 125, 210])[TRUTH], variance=0.015)


def one_step(name, image, centers, mask=None):
    """The memberships at these centres, the next centres, and the energy."""
    data = Data(image, mask)
    method = make_method(name, for_image=True).calibrate(data)
    problem = method.problem(method.prepare(data), len(centers))
    x = problem.encode(centers)
    energies, stepped = problem.iterate(x[None])
    membership = Model(method, {"centers": centers}).assign(data).membership
    return np.moveaxis(membership, -1, 0), problem.decode(stepped[0]), energies[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("fcm-s1", (0.510434, 0.820438, 0.336807, 0.502412)),
        ("fcm-s2", (0.645161, 0.800000, 0.319966, 0.618098)),
        ("enfcm", (0.678000, 0.822979, 0.348518, 0.484240)),
    ],
)
def test_worked_values(name, expected):
    u, centers, _ = one_step(name, IMAGE, CENTERS)
    assert (*u[0].flat[[4, 7]], *centers.flat) == pytest.approx(expected, abs=1e-6)


def test_flicm_worked_values():
    u, _, _ = plain.flicm_step(IMAGE, CENTERS, plain.fcm_step(IMAGE, CENTERS)[0])
    assert u[0].flat[[4, 7]] == pytest.approx((0.593458, 0.677770), abs=1e-6)
    assert one_step("flicm", IMAGE, CENTERS)[1].ravel() == pytest.approx(
        (0.324866, 0.506896), abs=1e-6
    )


def test_frfcm_worked_values():
    row = np.reshape([0.1, 0.9, 0.2, 0.3, 0.3, 0.7, 0.1, 0.8, 0.8], (1, 1, 9, 1))
    u, centers, _ = one_step("frfcm", row, CENTERS)
    assert centers.ravel() == pytest.approx((0.255212, 0.798525), abs=1e-6)
    assert u[0].ravel() == pytest.approx([1] * 3 + [0.961538] * 4 + [0] * 2, abs=1e-6)


def test_frfcm_clusters_colour_in_cielab():
    image = skimage.data.coffee()[::8, ::8]
    lab = rgb2lab(plain.frfcm_filter(image[None].astype(float)) / 255)
    found = fm.segment(image, 3, "frfcm:window=1")
    centers = rgb2lab(found.centers / 255)
    membership, stepped, _ = plain.fcm_step(lab, centers)
    np.testing.assert_allclose(stepped, centers, atol=0.01)
    np.testing.assert_allclose(found.membership, np.moveaxis(membership[:, 0], 0, -1), atol=1e-3)
    np.testing.assert_array_equal(fm.segment(image / 255, 3, "frfcm:window=1").labels, found.labels)


def test_frfcm_labels_the_meeting_point_of_three_clusters():
    image = np.zeros((12, 12))
    image[:6, 6:], image[6:, :6], image[6:, 6:] = 1, 2, 3
    np.testing.assert_array_equal(fm.segment(image, 4, "frfcm").labels, image)


def test_frfcm_says_when_it_has_flattened_the_image():
    with pytest.raises(ValueError, match="thinner than element=3"):
        fm.segment(np.eye(12), 2, "frfcm")


REFERENCES = {
    "fcm-s1": lambda x, v: plain.fcm_s_step(x, plain.mean_filter(x), v, 3.8),
    "fcm-s2": lambda x, v: plain.fcm_s_step(x, plain.median_filter(x), v, 3.8),
    "fcm-nls:h=40,patch_size=3,search_size=5": lambda x, v: plain.fcm_s_step(
        x, fm.imaging.nl_means(x, 40, 3, 5), v, 6
    ),
    "enfcm": lambda x, v: plain.fcm_step(plain.enfcm_filter(x), v),
    "frfcm:window=1,lab=false": lambda x, v: plain.fcm_step(plain.frfcm_filter(x), v),
}


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("shape", [(1, 14, 35, 3), (5, 6, 7, 2)])
def test_a_step_matches_the_reference(name, shape):
    rng = np.random.default_rng(0)
    image, centers = rng.uniform(0, 255, shape), rng.uniform(100, 150, (3, shape[-1]))
    image[:, :, :4] += 300  # Reconstruction would flatten pure noise.
    found, expected = one_step(name, image, centers), REFERENCES[name](image, centers)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4)


def test_blended_indices_count_both_distances():
    image = np.random.default_rng(0).integers(0, 3, (1, 12, 12, 1)) / 2
    method = make_method("fcm-s2:m=2", for_image=True)
    problem = method.problem(method.prepare(Data(image)), 2)
    u, _, _ = plain.fcm_s_step(image, plain.median_filter(image), CENTERS, 3.8)
    score = Partition(problem, problem.encode(CENTERS)).score("partition-coefficient")
    assert score == pytest.approx((u**2).sum() / 144)


def test_enfcm_averages_only_the_neighbours_in_the_mask():
    row = np.reshape([1.0, 3, 99, 7, 99], (1, 1, 5, 1))
    blend = make_method("enfcm:b=1,window=(1,1,3)", True).prepare(Data(row, row[..., 0] < 99))
    assert blend.values.flat[[0, 1, 3]] == pytest.approx([1.5, 2, 7])


@pytest.mark.parametrize(("shape", "m"), [((1, 90, 45, 1), 2), ((4, 6, 7, 3), 1.7)])
def test_flicm_follows_the_reference_from_step_to_step(shape, m):
    rng = np.random.default_rng(0)
    image, centers = rng.random(shape), rng.random((3, shape[-1]))
    mask, spacing = rng.random(shape[:3]) < 0.9, (2.5, 1, 1)
    problem = FLICMEnergy(image, 3, m, mask=mask, spacing=np.multiply(spacing, 0.4))
    x, u = problem.encode(centers), plain.fcm_step(image, centers, m)[0]

    settled = u
    for _ in range(SETTLING_SWEEPS):
        settled = plain.flicm_step(image, centers, settled, mask, m, spacing)[0]
    np.testing.assert_allclose(problem.membership(x), settled.reshape(3, -1).T, atol=1e-8)
    for _ in range(3):
        u, centers, energy = plain.flicm_step(image, centers, u, mask, m, spacing)
        (found,), (x,) = problem.iterate(x[None])
        np.testing.assert_allclose(problem.decode(x), centers)
        assert found == pytest.approx(energy)


def test_flicm_refuses_a_search():
    with pytest.raises(ValueError, match="carries its memberships"):
        fm.segment(GREY, 3, "flicm", "lion")
    with pytest.raises(ValueError, match="carries its memberships"):
        minimize(FLICMEnergy(GREY), GA(), ("n_gen", 2))


@pytest.mark.parametrize("name", SPATIAL)
def test_neighbours_beat_plain_fcm(name):
    errors = [np.mean(fm.segment(GREY, 3, each).labels != TRUTH) for each in (name, "fcm")]
    assert errors[0] < 0.6 * errors[1]


@pytest.mark.parametrize("name", SPATIAL + POINTWISE)
def test_a_masked_multiband_volume(name):
    rng = np.random.default_rng(0)
    truth = np.broadcast_to(np.arange(16) // 8, (6, 10, 16))
    volume = rng.random((2, 5))[truth] + rng.normal(0, 0.05, (*truth.shape, 5))
    mask = rng.random(truth.shape) < 0.9
    s = fm.segment(np.where(mask[..., None], volume, np.inf), 2, name, mask=mask)
    np.testing.assert_array_equal(s.labels == -1, ~mask)
    np.testing.assert_allclose(s.membership.sum(axis=-1), mask, atol=1e-6)
    np.testing.assert_array_equal(s.membership.argmax(axis=-1)[mask], s.labels[mask])
    assert matched_accuracy(truth, s.labels) > 0.98
    assert 0.5 < s.index("partition-coefficient") <= 1


@pytest.mark.parametrize("name", SPATIAL + POINTWISE)
def test_units_do_not_matter(name):
    labels = fm.segment(GREY, 3, name).labels
    for image in (GREY.astype(np.uint16) * 257, GREY / 255, GREY + 1e9, GREY * 1e-150):
        assert np.mean(fm.segment(image, 3, name).labels != labels) < 0.001


@pytest.mark.parametrize("name", SPATIAL + POINTWISE)
def test_a_constant_image_is_one_cluster(name):
    image = np.full((9, 9), 0.1)
    image[0, 0] = image[4, 5] = np.nan
    assert fm.segment(image, method=name).n_clusters == 1
    with pytest.raises(ValueError, match="constant"):
        fm.segment(image, 2, name)


@pytest.mark.parametrize("name", SPATIAL)
def test_the_halo_is_enough_for_a_tile(name):
    image, mask = GREY[None, ..., None], np.random.default_rng(0).random((1, 60, 72)) < 0.9
    s = fm.segment(GREY, 3, name, mask=mask[0])
    edge = 40 + s.model.method.halo(s.data)
    tile = s.model.assign(Data(image[:, :, :edge], mask[:, :, :edge])).membership
    np.testing.assert_allclose(tile[0, :, :40], s.membership[:, :40], atol=1e-4)
    assert (s.model.assign(Data(image * np.nan, mask & False)).labels == -1).all()


def test_the_floor_lets_a_window_overrule_impulses():
    noisy = add_noise(np.uint8(TRUTH == 1) * 255, "salt-and-pepper")
    default, paper = (fm.segment(noisy, 2, name).labels for name in ("skifcm", "skifcm-fabric"))
    assert np.mean(default != (TRUTH == 1)) < 0.01 < np.mean(paper != (TRUTH == 1))


def test_the_fine_preset_keeps_one_pixel_lines():
    lines = np.broadcast_to(np.arange(48) % 12 == 5, (48, 48))
    np.testing.assert_array_equal(fm.segment(lines * 200, 2, "skifcm-fine").labels, lines)


@pytest.mark.parametrize("name", POINTWISE)
def test_tables(name):
    truth = np.arange(90) % 3
    X = np.eye(3)[truth] * 10 + np.random.default_rng(0).normal(size=(90, 3))
    model = fm.FuzzyClustering(3, method=name, random_state=0).fit(X)
    assert matched_accuracy(truth, model.labels_) == 1
    np.testing.assert_array_equal(model.predict_proba(X).argmax(axis=1), model.labels_)


@pytest.mark.parametrize("name", SPATIAL)
@pytest.mark.parametrize("size", [0, 4, 100_001, 10**30 + 1, "wide"])
def test_bad_windows_are_refused_before_any_work(name, size):
    parameter = "search_size" if name == "fcm-nls" else "window"
    with pytest.raises(ValueError, match=parameter):
        make_method(f"{name}:{parameter}={size}", for_image=True)


@pytest.mark.parametrize("seed", range(5))
def test_skifcm_finds_a_small_defect(seed):
    defect = np.hypot(*(np.indices((96, 96)) - 40)) < 7.7
    image = add_noise(np.uint8(110 + 80 * defect), random_state=seed)
    assert np.mean(fm.segment(image, 2, "skifcm", random_state=seed).labels != defect) < 0.003


@pytest.mark.parametrize("name", ["skifcm", "flicm"])
def test_the_count_is_found(name):
    assert fm.segment(GREY, method=name, max_clusters=6).n_clusters == 3
