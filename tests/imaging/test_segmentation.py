import dask.array as da
import numpy as np
import PIL.Image
import pytest
import textbook
from numpy.testing import assert_allclose, assert_array_equal

import fuzzymoo as fm

TRUTH = np.tile(np.repeat([2, 0, 1], 15), (30, 1))
NOISE = np.random.default_rng(0).normal(0, 4, (*TRUTH.shape, 3))
GREY = (40 + 80 * TRUTH + NOISE[..., 0]).astype(np.uint8)
COLOUR = (np.array([[20, 20, 200], [200, 30, 30], [30, 220, 30]])[TRUTH] + NOISE).astype(np.uint8)
INSIDE = np.indices(TRUTH.shape)[0] > 5


@pytest.mark.parametrize("image", [GREY, COLOUR])
def test_fcm_on_pixels_is_the_textbook_and_labels_run_from_dark_to_bright(image):
    result, rows = fm.segment(image, method="fcm"), image.reshape(TRUTH.size, -1).astype(float)
    assert_array_equal(result.labels, TRUTH)
    assert_allclose(textbook.step(rows, result.centers, 2), result.centers, atol=1e-2)
    expected = textbook.membership(rows, result.centers, 2)
    assert_allclose(result.membership.reshape(-1, 3), expected, atol=1e-6)


def test_the_lion_papers_method():
    result = fm.segment(GREY, "auto", "fcm", "lion-published", index="xie-beni", max_clusters=5)
    assert_array_equal(result.labels, TRUTH)
    assert sorted(result.count.scores) == [2, 3, 4, 5]


def test_the_channel_axis_decides_between_colour_and_volume():
    assert fm.segment(COLOUR, 2, "fcm", channel_axis=None).labels.shape == COLOUR.shape
    first = fm.segment(np.moveaxis(COLOUR, -1, 0), 3, "fcm", channel_axis=0)
    assert_array_equal(first.labels, TRUTH)


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        (GREY, INSIDE),
        (GREY, np.where(INSIDE, 1.0, np.nan)),
        (np.where(INSIDE, GREY, np.nan), None),
        (np.where(INSIDE, GREY, -3e38), INSIDE),
        (np.ma.masked_array(GREY, ~INSIDE), None),
        (da.ma.masked_array(da.from_array(GREY, 16), ~INSIDE), None),
    ],
)
def test_every_way_to_mask(image, mask):
    result = fm.segment(image, 3, "fcm", mask=mask)
    assert_array_equal(result.labels, np.where(INSIDE, TRUTH, -1))
    assert_allclose(result.membership.sum(axis=-1), INSIDE, atol=1e-6)


def test_a_palette_picture_is_segmented_by_its_colours():
    assert_array_equal(fm.segment(PIL.Image.fromarray(COLOUR).quantize(64), 3).labels, TRUTH)


def test_memberships_do_not_follow_later_edits_to_the_array():
    frame = GREY.copy()
    result = fm.segment(frame, 3, "fcm")
    frame.fill(0)
    assert_array_equal(result.membership.argmax(axis=-1), TRUTH)


@pytest.mark.parametrize("method", ["auto", "fcm"])
def test_a_constant_image_is_one_cluster_or_an_error(method):
    constant = np.full((20, 20), 7, np.uint8)
    assert_allclose(fm.segment(constant, method=method).centers, [[7]])
    with pytest.raises(ValueError, match="constant"):
        fm.segment(constant, 2, method)


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.zeros(9), {}, "2 or 3 spatial axes"),
        (np.zeros((0, 9)), {}, "no pixels"),
        (np.where(INSIDE, GREY, np.inf), {}, "row 0, column 0 is infinite"),
        (np.where(INSIDE, GREY, -3e38), {}, "marker"),
        (GREY, {"mask": INSIDE.T}, "mask has shape"),
        (GREY, {"mask": INSIDE & False}, "no pixel is left"),
        (da.full((9, 9), np.nan), {}, "no pixel is left"),
        (GREY, {"spacing": (1, 0)}, "spacing"),
    ],
)
def test_bad_images_are_named(image, options, message):
    with pytest.raises(ValueError, match=message):
        fm.segment(image, **options)


def test_bad_keywords_are_named():
    with pytest.raises(TypeError, match="nclusters"):
        fm.segment(GREY, nclusters=3)
    with pytest.raises(ValueError, match="not both"):
        fm.segment(GREY, 5, model=fm.segment(GREY, 3, "fcm").model)


@pytest.mark.parametrize("n_clusters", [3, "auto"])
def test_the_summary_shows_the_input_the_segments_and_their_uncertainty(n_clusters, tmp_path):
    figure = fm.segment(COLOUR, n_clusters, "fcm").plot(tmp_path / "summary.svg", title="$1 or $2")
    shown, segments, uncertainty = (axes.images[0].get_array() for axes in figure.axes[:3])
    assert_array_equal(shown, COLOUR)
    assert len(np.unique(segments.reshape(-1, 3), axis=0)) == 3
    assert 0 < uncertainty.max() < 0.1
    assert (tmp_path / "summary.svg").read_text().startswith("<?xml")
