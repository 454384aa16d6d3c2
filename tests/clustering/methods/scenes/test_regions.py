import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import squareform
from skimage import data

import fuzzymoo as fm
from fuzzymoo.clustering import matched_accuracy
from fuzzymoo.clustering.methods.scenes.regions import principal_coordinates
from fuzzymoo.filters.scenes.images import lab_planes
from fuzzymoo.filters.scenes.regions.merging import CUES, merge_tree
from fuzzymoo.filters.scenes.regions.superpixels import HISTOGRAM_ENDS, superpixel_graph
from fuzzymoo.imaging import add_noise


def drawing(height=120):
    """A shaded sky, a field, and two balls of one colour."""
    y, x = np.indices((height, 3 * height // 2)) / height
    truth = (y > 0.55).astype(int)
    truth[np.hypot(y - 0.5, x - 0.35) < 0.2] = 2
    truth[np.hypot(y - 0.5, x - 1.1) < 0.2] = 3
    image = np.array([(110, 160, 230), (60, 130, 50), (210, 40, 40), (210, 40, 40)])[truth]
    return (image * (1 - 0.25 * x * (truth == 0))[..., None]).astype(np.uint8), truth


@pytest.mark.parametrize(("noise", "least"), [(None, 0.999), ("mixed", 0.985)])
def test_like_objects_are_two_regions_and_shading_is_one(noise, least):
    image, truth = drawing()
    result = fm.segment(add_noise(image, noise) if noise else image, method="regions")
    assert result.n_clusters == 4
    assert matched_accuracy(truth, result.labels) > least


def test_a_hot_pixel_does_not_darken_the_rest():
    image, truth = drawing()
    image = image.astype(np.uint16)
    image[9, 9] = 65535
    assert matched_accuracy(truth, fm.segment(image, method="regions").labels) > 0.99


def test_a_large_image_has_its_edges_at_full_size():
    image, truth = drawing(1000)
    assert matched_accuracy(truth, fm.segment(image, method="regions").labels) > 0.9999


@pytest.mark.parametrize("noise", [None, "gaussian", "mixed"])
def test_a_blank_image_is_one_region(noise):
    blank = np.full((90, 120, 3), 128, np.uint8)
    assert fm.segment(add_noise(blank, noise) if noise else blank, method="regions").n_clusters == 1


def test_a_given_count_and_more_detail():
    photograph = data.coffee()[::3, ::3]
    assert np.count_nonzero(fm.segment(photograph, 3, "regions").sizes) == 3
    usual, more = (fm.segment(photograph, method=f"regions:detail={d}") for d in (1, 2))
    assert more.n_clusters > usual.n_clusters > 3
    assert fm.segment(photograph, method="regions", max_clusters=2).n_clusters == 2


@pytest.mark.parametrize("optimizer", ["lion", "ga", "cmaes"])
def test_a_population_search_fills_every_cluster(optimizer):
    assert fm.segment(data.coffee()[::3, ::3], 15, "regions", optimizer, max_iter=3).sizes.all()


def test_a_blind_search_that_leaves_clusters_empty_says_so():
    with pytest.warns(UserWarning, match="of the 15 clusters empty"):
        fm.segment(data.coffee()[::3, ::3], 15, "regions", "ga:start=random", max_iter=1)


def test_its_model_is_not_for_other_images():
    result = fm.segment(drawing()[0], method="regions")
    with pytest.raises(ValueError, match="places in one image"):
        fm.segment(drawing()[0], model=result.model)


def plain_merging(graph):
    """The strength at which each two regions join, with the graph rebuilt at every step."""
    exponents, floors, _ = np.array(list(CUES.values())).T
    groups = np.arange(len(graph.sums))
    joined = np.zeros((len(groups), len(groups)))
    while groups.max() > 0:
        sums, histograms, pairs, borders = graph.grouped(groups)
        areas = np.sort(sums[pairs, 0] / sums[:, 0].sum())
        areas[:, 0] *= np.minimum(areas[:, 0] / 0.001, 1) ** 3
        along = borders[:, 1:] / borders[:, :1]
        within = (sums[:, 1:] / sums[:, :1])[pairs].min(axis=1)
        overlaps = np.sqrt((histograms / sums[:, :1])[pairs].prod(axis=1))
        distances = 1 - np.add.reduceat(overlaps, HISTOGRAM_ENDS[:-1], axis=1)
        cues = np.c_[areas, along[:, 0], within[:, 0], along[:, 1], within[:, 1], distances]
        strengths = ((cues + floors) ** exponents).prod(axis=1)
        a, b = pairs[strengths.argmin()]
        joined[np.ix_(groups == a, groups == b)] = max(strengths.min(), joined.max())
        groups = np.unique(np.where(groups == b, a, groups), return_inverse=True)[1]
    return joined + joined.T


def test_the_merging_kernel_matches_plain_numpy():
    lab = lab_planes(data.coffee()[:400:4, :480:4].astype(np.float32) / 255)
    _, graph = superpixel_graph(lab, np.ones(lab.shape[1:]))
    exponents, floors, _ = np.array(list(CUES.values())).T.copy()
    tree = merge_tree(graph, exponents, floors, np.zeros(1))
    assert len(tree) > 30
    assert_allclose(squareform(cophenet(tree)), plain_merging(graph), rtol=1e-3)


def test_principal_coordinates_give_back_the_kernel():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(9, 3))
    found = principal_coordinates(points @ points.T, rng.uniform(0.1, 1, 9), 3)
    assert_allclose(found @ found.T, points @ points.T, atol=1e-9)
