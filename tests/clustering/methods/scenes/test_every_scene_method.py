import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzymoo as fm

pytestmark = pytest.mark.parametrize("method", ["regions", "texture", "defects"])

Y, X = np.indices((128, 144))
DISC = np.hypot(Y - 64, X - 64) < 36
IMAGE = np.random.default_rng(0).normal(np.where(DISC, 190, 90), 6).astype(np.uint8)


def test_masked_pixels_have_no_say(method):
    mask = X < 124
    result = fm.segment(IMAGE, method=method, mask=mask)
    other = fm.segment(np.where(mask, IMAGE, np.nan), method=method)
    assert_array_equal(result.labels, other.labels)
    assert_array_equal(result.labels < 0, ~mask)
    assert np.mean(result.labels[mask] == DISC[mask]) > 0.96
    assert_allclose(result.membership.sum(axis=-1), mask, atol=1e-5)
    assert_array_equal(result.membership.argmax(axis=-1)[mask], result.labels[mask])
    assert_allclose(result.centers.ravel(), [90, 190], atol=10)


def test_another_optimizer_finds_the_same_clusters(method):
    labels = fm.segment(IMAGE, method=method, optimizer="lion", max_iter=25).labels
    assert np.mean(labels == DISC) > 0.96


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (5, 7, 3)])
def test_a_tiny_blank_image_is_one_cluster(method, shape):
    assert fm.segment(np.zeros(shape), method=method, channel_axis="auto").n_clusters == 1


def test_what_does_not_apply_is_refused(method):
    with pytest.raises(ValueError, match="2-D images"):
        fm.segment(np.zeros((8, 8, 8)), method=method)
    with pytest.raises(ValueError, match="neither init nor index"):
        fm.segment(IMAGE, method=method, index="xie-beni")
