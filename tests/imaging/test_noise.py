import numpy as np
import pytest

from fuzzymoo.imaging.noise import NOISES, add_noise

GREY = np.full((200, 200), 0.4)


@pytest.mark.parametrize(
    ("kind", "mean_square"),
    [("gaussian", 0.16 + 0.01), ("speckle", 0.16 * 1.01), ("rician", 0.16 + 2 * 0.01)],
)
def test_second_moment(kind, mean_square):
    assert np.mean(add_noise(GREY, kind, variance=0.01) ** 2) == pytest.approx(mean_square, 0.004)


@pytest.mark.parametrize(("kind", "spread"), [("salt-and-pepper", 0), ("mixed", 0.1)])
def test_impulses(kind, spread):
    noisy = add_noise(GREY, kind, amount=0.2)
    assert [np.mean(noisy == 0), np.mean(noisy == 1)] == pytest.approx([0.1, 0.1], abs=0.005)
    assert noisy[(noisy > 0) & (noisy < 1)].std() == pytest.approx(spread, abs=0.002)


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize(
    ("dtype", "white"), [("u1", 255), ("u2", 65535), ("i8", 255), ("f4", 1), ("f8", 255)]
)
def test_every_type_gets_the_same_noise(kind, dtype, white):
    ramp = np.arange(256).reshape(16, 16)
    noisy = add_noise((ramp * white / 255).astype(dtype), kind)
    assert noisy.dtype == dtype
    np.testing.assert_allclose(noisy / white, add_noise(ramp / 255, kind), atol=0.51 / 255)


def test_seeds_differ_and_the_input_and_its_gaps_stay():
    image = np.array([[0.5, np.nan]] * 50)
    noisy = add_noise(image, "mixed", amount=0.5, random_state=1)
    assert (image[:, 0] == 0.5).all()
    assert np.isnan(noisy[:, 1]).all()
    assert (noisy[:, 0] != add_noise(image, "mixed", amount=0.5, random_state=2)[:, 0]).any()


def test_twelve_bits_in_sixteen():
    noisy = add_noise(np.full((20, 20), 2000, "u2"), "salt-and-pepper", value_range=(0, 4095))
    assert set(noisy.flat) == {0, 2000, 4095}


@pytest.mark.parametrize(
    "bad", [{"kind": "pink"}, {"variance": -1}, {"amount": 10}, {"value_range": (1, 1)}]
)
def test_bad_input_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad)).replace("kind", "pink")):
        add_noise(GREY, **bad)
