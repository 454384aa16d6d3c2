import nibabel
import numpy as np
import PIL.Image
import PIL.ImageFilter
import pytest
import tifffile
from numpy.testing import assert_array_equal

from fuzzymoo.imaging.io.overlays import read_mask, read_truth
from fuzzymoo.imaging.io.read import Image, read_image

DISC = np.hypot(*(np.indices((40, 40)) - 20)) < 12
IMAGE = Image(np.zeros((40, 40)))


@pytest.fixture
def save(tmp_path):
    def write(array, name="overlay.png"):
        PIL.Image.fromarray(array).save(tmp_path / name)
        return tmp_path / name

    return write


@pytest.mark.parametrize("inside", [[1], [255], [0, 128, 0]])
def test_a_mask_is_whatever_is_not_black(save, inside):
    assert_array_equal(read_mask(save((DISC[..., None] * np.uint8(inside)).squeeze()), IMAGE), DISC)


def test_jpeg_ringing_and_soft_edges_are_thresholded(save):
    white = DISC * np.uint8(255)
    soft = np.asarray(PIL.Image.fromarray(white).filter(PIL.ImageFilter.GaussianBlur(0.8)))
    assert_array_equal(read_mask(save(white, "mask.jpg"), IMAGE), DISC)
    assert_array_equal(read_truth(save(soft), IMAGE), soft > 127)


def test_many_small_regions_stay_classes(save):
    truth = np.zeros((40, 40), np.uint8)
    truth[:4] = np.repeat(np.arange(1, 11), 4)
    assert_array_equal(read_truth(save(truth * 25), IMAGE), truth)


def test_colours_are_classes_and_transparency_is_unknown(save):
    colours = np.uint8([[9, 9, 9, 0], [0, 0, 255, 255], [0, 255, 0, 255], [255, 0, 0, 255]])
    truth = np.random.default_rng(0).integers(-1, 3, (40, 40))
    assert_array_equal(read_truth(save(colours[truth + 1]), IMAGE), truth)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (DISC[1:], r"shape \(39, 40\)"),
        (DISC & False, "everywhere"),
        (DISC + np.uint8(7), "none is"),
    ],
)
def test_useless_masks_are_refused(save, array, cause):
    with pytest.raises(ValueError, match=cause):
        read_mask(save(array), IMAGE)


def test_a_mirrored_nifti_mask_is_refused(tmp_path):
    for name, width in [("scan.nii", 2), ("mask.nii", -2)]:
        affine = np.diag([width, 2, 2, 1])
        nibabel.Nifti1Image(np.ones((2, 2, 2), np.uint8), affine).to_filename(tmp_path / name)
    with pytest.raises(ValueError, match="another affine"):
        read_mask(tmp_path / "mask.nii", read_image(tmp_path / "scan.nii"))


INVERTED = np.arange(256)[::-1].repeat(3).reshape(-1, 3)
COLOURED = np.vstack([[250, 240, 0], [0, 0, 0], INVERTED[2:]])
WHITE_FIRST = np.vstack([[255, 255, 255], np.zeros((255, 3))])


@pytest.mark.parametrize("name", ["mask.png", "mask.tif", "mask.bmp"])
@pytest.mark.parametrize(
    ("palette", "inside"), [(INVERTED, DISC), (COLOURED, DISC), (WHITE_FIRST, ~DISC)]
)
def test_a_palette_for_display_leaves_the_indices_to_decide(tmp_path, name, palette, inside):
    mask = PIL.Image.fromarray(np.uint8(DISC))
    mask.putpalette(np.uint8(palette).tobytes())
    mask.save(tmp_path / name)
    assert_array_equal(read_mask(tmp_path / name, IMAGE), inside)


def test_a_tiff_that_is_only_shown_inverted_goes_by_its_values(tmp_path):
    tifffile.imwrite(tmp_path / "mask.tif", 255 * np.uint8(DISC), photometric="miniswhite")
    assert_array_equal(read_mask(tmp_path / "mask.tif", IMAGE), DISC)
