import numpy as np
import pytest
import skifcm_reference as plain

from fuzzymoo.clustering.registry import METHODS
from fuzzymoo.compute.threads import set_threads
from fuzzymoo.objectives.fcm.energy import FCMEnergy
from fuzzymoo.objectives.spatial.skifcm import SKIFCMEnergy, StagedEnergy
from fuzzymoo.objectives.validity.indices import Partition

IMAGE = np.array([[0.1, 0.3, 0.7], [0.3, 0.9, 0.1], [0.1, 0.4, 0.6]])
POINTWISE = ["kfcm", "gfcm", "ifcm", "kifcm"]
WINDOWED = ["sfcm", "sifcm", "skifcm", "skifcm-noisy", "skifcm-fine"]


def stages(name, **changes):
    return {**METHODS[name].settings, **changes}


# First-cluster memberships of the 0.9 and 0.4 pixels, the next centres, and J.
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (stages("gfcm", alpha=0), (0.020000, 0.800000, 0.207725, 0.744442, 0.132046)),
        (stages("gfcm"), (0.002075, 0.968750, 0.214836, 0.735875, 0.149729)),
        (stages("ifcm"), (None, None, 0.215428, 0.731046, 0.348649)),
        (stages("kifcm"), (None, None, 0.200530, 0.758062, 4.006942)),
        (stages("sfcm", window=3), (0.037773, 0.884516, 0.213223, 0.746565, 0.134053)),
        (stages("sifcm", window=3), (0.162251, 0.951373, 0.221837, 0.737516, 0.271085)),
        (stages("skifcm-noisy", window=3), (0.960436, 0.959534, 0.223497, 0.660146, 6.160839)),
        (stages("skifcm-fabric", window=3), (0.432403, 0.994339, 0.206944, 0.707076, 3.843534)),
        (stages("skifcm", window=3), (0.811335, 0.984742, 0.211476, 0.674230, 4.773545)),
    ],
)
def test_worked_values(settings, expected):
    problem = SKIFCMEnergy(IMAGE, 2, **settings)
    x = problem.encode([0.2, 0.8])
    found = (
        *problem.membership(x)[[4, 7], 0],
        *problem.decode(problem.step(x)).flat,
        *problem.evaluate(x),
    )
    for value, wanted in zip(found, expected, strict=True):
        assert wanted is None or value == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "expected"), [("ifcm", (0.042176, 0.873263)), ("kifcm", (0.180293, 0.776679))]
)
def test_the_reference_has_the_worked_hesitant_memberships(name, expected):
    centers = np.array([[0.2], [0.8]])
    u, _, _ = plain.skifcm_step(IMAGE[None, ..., None], centers, IMAGE.var(), **stages(name))
    assert u[0].flat[[4, 7]] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", POINTWISE + WINDOWED)
@pytest.mark.parametrize(
    ("shape", "m", "tolerance"),
    [((1, 9, 37, 1), 2, 1e-7), ((4, 5, 6, 5), 1.6, 1e-7), ((1, 150, 70, 3), 2, 1e-4)],
)
def test_a_step_matches_the_reference(name, shape, m, tolerance):
    rng = np.random.default_rng(0)
    image, centers = rng.uniform(0, 255, shape), rng.uniform(40, 200, (3, shape[-1]))
    mask = rng.random(shape[:3]) < 0.8
    h2 = image[mask].var(axis=0).sum()
    u, stepped, energy = plain.skifcm_step(image, centers, h2, mask, m, **stages(name))

    problem = SKIFCMEnergy(np.where(mask[..., None], image, np.nan), 3, m, **stages(name))
    x = problem.encode(centers)
    shares = (u / (u.sum(axis=0) + ~mask)).reshape(3, -1).T
    np.testing.assert_allclose(problem.membership(x), shares, atol=tolerance)
    np.testing.assert_allclose(problem.decode(problem.step(x)), stepped, rtol=tolerance)
    assert problem.evaluate(np.array([x[::-1], x]))[1, 0] == pytest.approx(energy, rel=tolerance)


def test_indices_describe_the_windowed_partition():
    image = np.random.default_rng(0).integers(0, 4, (20, 20)) * 50.0
    problem, centers = SKIFCMEnergy(image), np.array([[30.0], [120.0]])
    u, _, _ = plain.skifcm_step(image[None, ..., None], centers, image.var())
    d = plain.distances(image[None, ..., None], centers)
    partition = Partition(problem, problem.encode(centers))
    assert partition.score("partition-coefficient") == pytest.approx((u**2).sum() / 400)
    assert partition.score("partition-entropy") == pytest.approx(-(u * np.log(u)).sum() / 400)
    assert partition.score("xie-beni") == pytest.approx((u**2 * d).sum() / 400 / 90**2)


def test_threads_change_nothing():
    problem = SKIFCMEnergy(np.random.default_rng(0).random((300, 300)), 3)
    x, steps = problem.encode([0.2, 0.5, 0.7]), []
    for count in (1, 3):
        previous = set_threads(count)
        steps.append(problem.step(x))
        set_threads(previous)
    np.testing.assert_array_equal(*steps)


@pytest.mark.parametrize("name", POINTWISE)
def test_weights_equal_repeats(name):
    rng = np.random.default_rng(0)
    X, counts = rng.normal(size=(40, 2)), rng.integers(1, 5, 40)
    problem = StagedEnergy(X, 2, sample_weight=counts, **stages(name))
    x, repeated = problem.encode(X[:2] + 0.1), np.repeat(X, counts, axis=0)[None, None]
    h2 = repeated.var(axis=2).sum()
    _, stepped, energy = plain.skifcm_step(repeated, X[:2] + 0.1, h2, **stages(name))
    np.testing.assert_allclose(problem.decode(problem.step(x)), stepped)
    assert problem.evaluate(x)[0] == pytest.approx(energy)


def test_empty_cells_use_partial_distances():
    rng = np.random.default_rng(0)
    X, centers = rng.normal(size=(50, 3)), rng.normal(size=(2, 3)) / 2
    X[::3, 0] = X[::5, 2] = np.nan
    scaled_up = 1 / np.isfinite(X).mean(axis=1)
    similarity = np.exp(-np.nansum((X - centers[:, None]) ** 2, axis=2) * scaled_up / 4)
    u = plain.memberships(1 - similarity, 2)
    pull = u**2 * similarity * scaled_up

    problem = StagedEnergy(np.vstack([X, [np.nan] * 3]), 2, **stages("kfcm", width=2))
    x = problem.encode(centers)
    np.testing.assert_allclose(problem.membership(x), np.vstack([u.T, [0, 0]]))
    stepped = pull @ np.nan_to_num(X) / (pull @ np.isfinite(X))
    np.testing.assert_allclose(problem.decode(problem.step(x)), stepped)
    assert problem.evaluate(x)[0] == pytest.approx(np.sum(u**2 * 2 * (1 - similarity)))


def test_with_every_stage_off_it_is_fcm():
    X = np.random.default_rng(0).normal(size=(60, 2))
    X[::4, 1] = np.nan
    staged, fcm = StagedEnergy(X, 3, 1.5, **stages("gfcm", alpha=0)), FCMEnergy(X, 3, 1.5)
    population = np.random.default_rng(1).random((4, 6))
    for ours, theirs in zip(staged.iterate(population), fcm.iterate(population), strict=True):
        np.testing.assert_allclose(ours, theirs)


def test_kernel_fcm_descends():
    problem = StagedEnergy(np.random.default_rng(0).normal(size=(80, 2)), 3, **stages("kfcm"))
    X = np.random.default_rng(1).random((20, 6))
    assert problem.descends
    assert (problem.evaluate(problem.step(X)) <= problem.evaluate(X)).all()


def test_coincident_centres_share_a_pixel():
    problem = SKIFCMEnergy(IMAGE, 2)
    np.testing.assert_allclose(problem.membership(problem.encode([0.1, 0.1])), 0.5)


def test_a_saturated_kernel_keeps_the_nearest_centre_and_an_idle_one():
    problem = StagedEnergy([0.0, 1, 50, 100], 2, **stages("kifcm", width=0.5))
    assert problem.membership(problem.encode([0, 1])).argmax(axis=1).tolist() == [0, 1, 1, 1]
    assert problem.decode(problem.step(problem.encode([0, 75])))[1] == pytest.approx(75)


def test_huge_exponents_stay_a_partition():
    problem = SKIFCMEnergy(np.eye(80, dtype=np.uint8), 2, own=40, nb=200, floor=0)
    np.testing.assert_allclose(problem.membership(problem.encode([0, 1])).sum(axis=1), 1, 1e-6)


@pytest.mark.parametrize(
    "bad",
    [
        {"alpha": 1},
        {"beta": 0},
        {"beta": 1.5},
        {"m": 1},
        {"window": 4},
        {"nb": -1},
        {"own": 0, "nb": 0},
        {"floor": 1},
        {"sugeno": 0.5},
        {"width": 0},
        {"kernel": "gaussian"},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        SKIFCMEnergy(IMAGE, **bad)


def test_a_table_has_no_window():
    with pytest.raises(ValueError, match="needs an image"):
        StagedEnergy(IMAGE, 2, window=3)


def test_unnormalised_grades_add_yagers_hesitation():
    rows = np.random.default_rng(0).random((30, 2))
    problem = StagedEnergy(rows, 2, kernel=False, alpha=0)
    centers = np.array([[0.2, 0.3], [0.8, 0.6]])
    closeness = 1 / np.square(rows[:, None] - centers).sum(axis=-1)
    u = closeness / closeness.sum(axis=1, keepdims=True)
    grades = problem.unnormalised().membership(problem.encode(centers))
    np.testing.assert_allclose(grades, 1 - (1 - u**0.85) ** (1 / 0.85), atol=1e-6)
