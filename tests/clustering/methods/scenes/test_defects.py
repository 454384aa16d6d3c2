import json

import numpy as np
import pytest
from scipy import ndimage

import fuzzymoo as fm
from fuzzymoo.filters.scenes.defects.pattern import repeat_shifts
from fuzzymoo.imaging import add_noise

SPOT = np.s_[60:66, 90:96]


def cloth(shape=(128, 160), seed=0, direction=1):
    """A twill, under uneven light."""
    y, x = np.indices(shape)
    weave = np.random.default_rng(seed).normal(120 + 25 * np.sin(1.1 * x + direction * 0.7 * y), 6)
    return weave * (1.1 - 0.25 * x / shape[1])


def overlap(result, place):
    truth = np.zeros(result.labels.shape, bool)
    truth[place] = True
    return np.sum(truth & (result.labels > 0)) / np.sum(truth | (result.labels > 0))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("impulses", [0, 0.02])
def test_sound_cloth_is_one_cluster(seed, impulses):
    image = add_noise(cloth(seed=seed).astype(np.uint8), "salt-and-pepper", amount=impulses)
    result = fm.segment(image, method="defects")
    assert (result.n_clusters, result.findings["summary"]) == (1, "no defect")


@pytest.mark.parametrize("impulses", [0, 0.02])
@pytest.mark.parametrize(
    ("place", "factor"),
    [(SPOT, 0.75), (np.s_[:, 70:74], 1.12), (np.s_[30:90, 40:110], 0.7)],
    ids=["spot", "line", "stain"],
)
def test_a_defect_is_outlined(place, factor, impulses):
    image = cloth()
    image[place] *= factor
    image = add_noise(image.astype(np.uint8), "salt-and-pepper", amount=impulses)
    result = fm.segment(image, method="defects")
    assert result.n_clusters == 2
    assert overlap(result, place) > 0.5


def test_a_patch_woven_the_other_way():
    image, patch = cloth(), np.s_[30:90, 50:110]
    image[patch] = cloth(direction=-1)[patch]
    assert overlap(fm.segment(image, method="defects"), patch) > 0.7


def test_a_spot_of_another_hue_and_the_same_lightness():
    image = np.stack([cloth()] * 3, axis=-1)
    image[SPOT] += (12, 0, -12)
    assert overlap(fm.segment(image, method="defects"), SPOT) > 0.4


@pytest.mark.parametrize("seed", range(3))
def test_impulses_in_single_channels_are_no_flaw(seed):
    dyed = (cloth((200, 200), seed)[..., None] * (1, 0.7, 0.4)).astype(np.uint8)
    noisy = add_noise(dyed, "salt-and-pepper", amount=0.02, random_state=seed)
    assert fm.segment(noisy, method="defects").n_clusters == 1


def test_a_third_cluster_parts_dark_from_light():
    image = cloth()
    image[SPOT] *= 0.6
    image[20:26, 20:26] *= 1.4
    labels = fm.segment(image, 3, "defects").labels
    assert {labels[63, 93], labels[23, 23]} == {1, 2}


def test_a_strips_backing_is_reported_and_is_no_defect():
    image = cloth((96, 900))
    image[:, :200] = 255
    image[40:46, 600:606] *= 0.6
    findings = fm.segment(image, method="defects").findings
    (box,) = findings["defects"]
    assert (box["x"], box["y"]) == pytest.approx((600, 40), abs=2)
    assert findings["margin_share"] == pytest.approx(2 / 9, abs=0.04)
    assert "not inspected" in findings["summary"]


@pytest.mark.parametrize("x", [18, 45, 215])
def test_a_bold_line_near_the_side_is_no_margin(x):
    image = cloth((256, 256))
    image[:, x : x + 8] *= 1.5
    result = fm.segment(image, method="defects")
    assert result.findings["margin_share"] == 0
    assert overlap(result, np.s_[:, x : x + 8]) > 0.5


def test_a_model_passes_a_sliver_of_its_own_cloth():
    model = fm.segment(cloth(), method="defects").model
    findings = fm.segment(cloth((24, 160), seed=1), model=model).findings
    assert findings["summary"] == "no defect"


def test_a_round_mask_is_inspected_to_its_sides():
    y, x = np.indices((256, 256))
    image = cloth(y.shape)
    image[124:130, 14:20] *= 0.6
    findings = fm.segment(image, method="defects", mask=np.hypot(y - 128, x - 128) < 127).findings
    assert (findings["n_defects"], findings["margin_share"]) == (1, 0)


def test_a_model_of_sound_cloth_inspects_other_images(tmp_path):
    fm.save_model(fm.segment(cloth(), method="defects"), tmp_path / "cloth.json")
    model = fm.load_model(tmp_path / "cloth.json")
    assert fm.segment(cloth(seed=1), model=model).n_clusters == 1

    spotted = cloth(seed=2)
    spotted[SPOT] *= 0.7
    result = fm.segment(spotted, model=model)
    assert overlap(result, SPOT) > 0.5
    assert json.loads(json.dumps(result.findings))["n_defects"] == 1

    mostly_stained = cloth(seed=3)
    mostly_stained[:80] *= 0.55
    assert overlap(fm.segment(mostly_stained, model=model), np.s_[:80]) > 0.85
    no_cloth = fm.segment(np.full((128, 160), 120.0), model=model).findings
    assert (no_cloth["has_defect"], no_cloth["is_known_cloth"]) == (True, False)


def test_cloth_that_is_declared_sound_sets_its_models_threshold():
    y, x = np.indices((192, 192))
    first, second = (cloth(y.shape, seed) + 25 * (abs(x - 40) < 5) for seed in (0, 1))
    assert fm.segment(first, method="defects").findings["has_defect"]
    model = fm.segment(first, 1, "defects").model
    assert not fm.segment(second, model=model).findings["has_defect"]
    second[90:98, 90:98] = 0
    assert fm.segment(second, model=model).labels[92:96, 92:96].all()


def gingham(repeat, angle, seed=0):
    y, x = np.indices((192, 208))
    x = x + 1.5 * np.sin(y / 50)  # A wrinkle.
    bands = (x * np.cos(a) + y * np.sin(a) for a in (angle, angle + np.pi / 2))
    return cloth(y.shape, seed) * (1 - sum(0.2 * (each % repeat < repeat / 2) for each in bands))


@pytest.mark.parametrize(("repeat", "angle"), [(16, 0), (37.5, 0.4), (64, 0)])
def test_a_check_is_sound_and_a_spot_on_it_is_found(repeat, angle):
    image = gingham(repeat, angle)
    assert not fm.segment(image, method="defects").findings["has_defect"]
    image[SPOT] *= 0.6
    result = fm.segment(image, method="defects")
    assert result.findings["n_defects"] == 1
    assert overlap(result, SPOT) > 0.3


def test_a_bold_spot_leaves_no_echo_in_the_next_squares():
    image = gingham(40, 0)
    image[86:95, 66:75] *= 0.55
    (box,) = fm.segment(image, method="defects").findings["defects"]
    assert max(box["width"], box["height"]) < 14


def test_a_herringbone_and_a_close_up_are_sound():
    y, x = np.indices((192, 192))
    herringbone = np.random.default_rng(0).normal(130 + 25 * np.sin(abs(x % 64 - 32) + y), 6)
    assert not fm.segment(herringbone, method="defects").findings["has_defect"]
    close_up = fm.segment(ndimage.zoom(cloth(), 3), method="defects")
    assert close_up.model.method.scale > 1
    assert not close_up.findings["has_defect"]


def test_a_missing_stripe_is_a_defect():
    x = np.arange(240)
    is_stripe = x % 30 < 6
    image = cloth((160, 240)) * (1 - 0.4 * (is_stripe & (x // 30 != 4)))
    assert overlap(fm.segment(image, method="defects"), np.s_[:, 120:126]) > 0.5


def test_the_shifts_of_a_lattice_are_multiples_of_its_repeat():
    y, x = np.indices((120, 120))
    lattice = np.sin(2 * np.pi * y / 15) + np.sin(2 * np.pi * x / 24)
    shifts = repeat_shifts(lattice[None], np.ones(y.shape, bool))
    assert len(shifts) > 3
    assert (np.abs((shifts + 2) % (15, 24) - 2) <= 2).all()


def test_a_model_knows_its_own_weave():
    model = fm.segment(cloth(), method="defects").model
    for same in 0.7 * cloth(seed=1), cloth(seed=1, direction=-1):  # Dimmer, and face down.
        assert not fm.segment(same, model=model).findings["has_defect"]
    y, x = np.indices((128, 160))
    for weave in np.sin(0.7 * x + 0.45 * y), 1.4 * np.sin(1.1 * x) * np.sin(0.7 * y):
        other = np.random.default_rng(1).normal(120 + 25 * weave, 6)
        findings = fm.segment(other, model=model).findings
        assert (findings["has_defect"], findings["is_known_cloth"]) == (True, False)


def test_a_forced_count_does_not_change_the_verdict():
    sound = fm.segment(cloth(), 2, "defects")
    assert sound.sizes[0] > 0.95 * sound.labels.size
    assert not sound.findings["has_defect"]
    image = cloth()
    image[SPOT] *= 0.7
    assert fm.segment(image, method="defects", max_clusters=1).findings["has_defect"]
    assert not fm.segment(image, method="defects:threshold=10").findings["has_defect"]
