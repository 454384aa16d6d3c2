"""The default image method on objects on a ground: ink, cells and coins."""

import numpy as np
import pytest
from drawn_scans import LIGHT, SPOTS, X, Y, cells, error, text
from scipy import ndimage
from skimage import data

import fuzzymoo as fm


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("margins", [30, ((0, 0), (0, 60))])
@pytest.mark.parametrize("count", [2, "auto"])
def test_a_black_border_leaves_faint_writing_as_it_was(margins, count, rng):
    ink = 1 - np.kron(text(20), np.ones((2, 2))) / 255
    page = rng.normal((200 - 70 * ink) * np.linspace(0.7, 1, ink.shape[1]), 3)
    is_page = np.pad(np.ones(page.shape, bool), margins)
    result = fm.segment(np.pad(page, margins), count)
    is_paper = result.labels[is_page] == result.n_clusters - 1  # The border may get its own.
    assert np.mean(is_paper != fm.segment(page, 2).labels.ravel()) < (0.01 if count == 2 else 0.05)
    assert np.mean(is_paper != (ink.ravel() < 0.5)) < 0.06
    assert (result.labels[~is_page] == 0).all()
    assert result.findings["border"] == pytest.approx(1 - is_page.mean(), abs=0.04)


def test_a_page_that_lies_turned_on_a_dark_desk(rng):
    ink = np.kron(text(20), np.ones((2, 2))) < 128
    kinds = ndimage.rotate(np.pad(2 - np.pad(ink, 10), 20), 25, order=0)  # Desk, ink and paper.
    result = fm.segment(rng.normal(np.array([15, 130, 200])[kinds], 3), 2)
    assert error(result, kinds == 2) < 0.005


def test_a_small_page_on_a_wide_desk(rng):
    ink = np.pad(text(20) < 128, 10)
    kinds = np.pad(2 - ink, ((200, 150), (100, 400)))  # The page is a tenth of the image.
    result = fm.segment(rng.normal(np.array([15, 140, 200])[kinds], 3), 2)
    assert np.mean(result.labels[kinds == 1] == 0) > 0.85
    assert np.mean(result.labels[kinds == 2] == 1) > 0.97


@pytest.mark.parametrize("is_written_beside", [False, True])
def test_dark_paper_on_a_white_lid_or_in_a_sharp_shadow(is_written_beside, rng):
    ink = np.tile(text(20) < 128, (3, 2))
    is_dark = np.pad(np.ones((280, 380), bool), ((40, 40), (50, 50)))
    ink &= is_dark | is_written_beside
    image = rng.normal(
        np.where(is_dark, 150, 245) * (1 - (0.8 if is_written_beside else 0.3) * ink), 2
    )
    assert error(fm.segment(image, 2), ~ink) < 0.03


@pytest.mark.parametrize("polarity", [1, -1])
def test_crowded_cells_are_one_cluster(polarity, rng):
    spots = np.hypot(Y % 16 - 7.5, X % 16 - 7.5) < 6.3  # They cover half of the image.
    lit = ndimage.gaussian_filter(spots * rng.uniform(70, 180, (9, 9))[Y // 16, X // 16], 0.7)
    result = fm.segment(rng.normal(125 + polarity * (lit - 105), 2))
    assert result.n_clusters == 2
    assert error(result, spots == (polarity > 0)) < 0.05


def test_nested_levels_are_no_crowd():
    rng = np.random.default_rng(1)
    hills = ndimage.gaussian_filter(rng.normal(size=(200, 200)), 4)
    classes = np.digitize(hills, np.quantile(hills, [0.4, 0.6, 0.8]))
    result = fm.segment(rng.normal(ndimage.gaussian_filter(20.0 + 60 * classes, 1), 8))
    assert result.n_clusters == 4
    assert error(result, classes) < 0.1


def test_a_soft_square_on_a_dark_backdrop_is_no_page():
    classes = np.where(np.maximum(abs(Y - 95), abs(X - 95)) < 30, 1, 0)
    classes[np.hypot(Y - 25, X - 35) < 18] = 2
    result = fm.segment(ndimage.gaussian_filter(20.0 + 90 * classes, 1.2).round())
    assert not result.findings["border"]
    assert error(result, classes) < 0.05


@pytest.mark.parametrize("count", [2, "auto"])
def test_pepper_on_a_square_is_no_writing(count, rng):
    classes = np.pad(np.ones((80, 80), int), 60)
    image = np.where(rng.random(classes.shape) < 0.15, rng.integers(2, size=classes.shape), classes)
    assert error(fm.segment((255 * image).astype(np.uint8), count), classes) < 0.01


def test_a_subject_on_a_dark_backdrop_is_no_ground(rng):
    detail = ndimage.gaussian_filter(rng.normal(size=X.shape), 1.5) > 0.12
    figure = np.where(np.hypot(Y - 60, X - 50) < 19, 200, 130 * (detail & (Y > 80)))
    assert fm.segment(rng.normal(15 + figure, 2)).findings["ground"] is None


def test_a_speckled_disc_on_black_is_no_page(rng):
    disc = np.hypot(Y - 72, X - 72) < 65
    marks = (Y % 12 < 3) & (X % 12 < 3)
    assert error(fm.segment(rng.normal(disc * (200 - 50 * marks), 3), 2), disc) < 0.002


def test_a_shaded_page_is_ink_and_paper():
    result = fm.segment(data.page())
    assert result.n_clusters == 2
    assert 0.08 < np.mean(result.labels[:, :100] == 0) < 0.25  # This corner is the darkest.
    assert result.findings["ground"] == "bright"


def test_faint_and_bright_cells_are_one_cluster(rng):
    image = rng.poisson(cells(rng) * LIGHT)
    result = fm.segment(image)
    assert result.n_clusters == 2
    assert error(result, SPOTS) < 0.03
    assert (
        error(fm.segment(image, 2, "auto:ground=off,shading=off,growing_noise=off"), SPOTS) > 0.06
    )


def test_coins_over_a_glow_are_all_found_with_or_without_a_speck():
    coins = data.coins().astype(np.uint16)
    plain = fm.segment(coins)
    coins[5:8, 5:8] = 65535
    specked = fm.segment(coins)
    assert specked.n_clusters == 2
    assert error(specked, plain.labels) < 0.015
    assert np.sum(np.bincount(ndimage.label(specked.labels)[0].ravel())[1:] > 600) == 24
