import numpy as np
from numpy.testing import assert_array_equal
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from fuzzymoo.clustering.data import Data
from fuzzymoo.imaging.plots.preview import displayable, middle_plane

ALL = np.ones((40, 50), bool)


def test_a_dim_image_is_stretched_in_spite_of_a_hot_pixel_and_a_photograph_is_not():
    dim = np.random.default_rng(0).integers(10, 60, (40, 50, 1), np.uint8)
    dim[0, 0] = 255
    assert np.percentile(displayable(dim, ALL), 90) > 220
    photograph = np.random.default_rng(0).integers(5, 240, (40, 50, 3), np.uint8)
    assert_array_equal(displayable(photograph, ALL), photograph)


def test_many_bands_are_shown_by_their_principal_components_whatever_their_units():
    rng = np.random.default_rng(0)
    cube = rng.uniform(size=(40, 50, 3)) * [9, 3, 1] @ rng.normal(size=(3, 12))
    shown = displayable(cube * 10.0 ** np.arange(12), ALL).reshape(-1, 3)
    components = PCA(3).fit_transform(scale(cube.reshape(-1, 12)))
    assert (abs(np.corrcoef(shown.T, components.T).diagonal(3)) > 0.99).all()


def test_the_plane_is_in_the_middle_of_what_is_not_masked():
    mask = np.zeros((20, 30, 10), bool)
    mask[2:5] = True
    assert middle_plane(Data(np.zeros((20, 30, 10, 1)), mask, (1, 2, 3)), 12) == (3, 3, 2)
