import nibabel
import numpy as np
import PIL.Image
import pytest
import rasterio
import tifffile
from numpy.testing import assert_array_equal

from fuzzymoo.imaging.io.maps import write_field, write_labels, write_membership
from fuzzymoo.imaging.io.overlays import read_truth
from fuzzymoo.imaging.io.read import Image, read_image

GEOTIFF = [
    (33550, "d", 3, (30.0, 20.0, 0.0)),
    (33922, "d", 6, (0.0, 0.0, 0.0, 500_000.0, 4_100_000.0, 0.0)),
    (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1026, 34737, 8, 0, 3072, 0, 1, 32633)),
    (34737, "s", 0, "UTM 33N|"),
]


def labels_up_to(count, shape=(20, 30)):
    return np.resize(np.arange(-1, count), shape)


@pytest.mark.parametrize(("count", "mode"), [(1, "P"), (255, "P"), (256, "I;16"), (500, "I;16")])
def test_png_holds_the_labels_and_is_transparent_outside(tmp_path, count, mode):
    labels = labels_up_to(count)
    write_labels(tmp_path / "a.png", labels)
    with PIL.Image.open(tmp_path / "a.png") as picture:
        assert picture.mode == mode
        assert_array_equal(np.asarray(picture)[labels >= 0], labels[labels >= 0])
    truth = read_truth(tmp_path / "a.png", Image(labels))
    assert_array_equal(truth < 0, labels < 0)
    assert truth.max() + 1 == count  # No two labels share a colour.


@pytest.mark.parametrize("byteorder", "<>")
def test_geotiff_results_keep_their_place(tmp_path, byteorder):
    scene = tmp_path / "scene.tif"
    tifffile.imwrite(scene, np.ones((20, 30), np.int16), extratags=GEOTIFF, byteorder=byteorder)
    image, membership = read_image(scene), np.random.default_rng(0).random((20, 30, 3))
    assert image.spacing == (20, 30)
    write_labels(tmp_path / "labels.tif", labels_up_to(300), image)
    write_membership(tmp_path / "membership.tif", membership, image)
    for name in ("labels.tif", "membership.tif"):
        with rasterio.open(scene) as source, rasterio.open(tmp_path / name) as written:
            assert (written.crs, written.transform) == (source.crs, source.transform)
    assert_array_equal(tifffile.imread(tmp_path / "labels.tif"), labels_up_to(300))
    assert_array_equal(read_image(tmp_path / "labels.tif").mask, labels_up_to(300) >= 0)
    assert_array_equal(read_image(tmp_path / "membership.tif").data, np.float32(membership))


@pytest.mark.parametrize("shape", [(3, 4, 3), (5, 4)])
def test_tiff_results_keep_shape_and_spacing(tmp_path, shape):
    image = Image(np.zeros(shape), spacing=(2.0, 0.5, 0.25)[-len(shape) :], unit="micron")
    membership = np.random.default_rng(0).random((*shape, 3), np.float32)
    write_labels(tmp_path / "labels.tif", labels_up_to(9, shape), image)
    write_membership(tmp_path / "membership.tif", membership, image)
    for name, data in [("labels.tif", labels_up_to(9, shape)), ("membership.tif", membership)]:
        back = read_image(tmp_path / name)
        assert_array_equal(back.data, data)
        assert (back.shape, back.spacing, back.unit) == (shape, image.spacing, "micron")


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_nifti_results_keep_the_affine_but_not_the_scaling(tmp_path, kind):
    affine = np.array([[0, -2, 0, 9], [1, 0, 0, -5], [0, 0, 3, 4], [0, 0, 0, 1.0]])
    scan = kind(np.ones((3, 4, 5), np.uint8), affine)
    scan.set_qform(affine, "scanner")
    scan.header.set_slope_inter(7, 100)
    scan.to_filename(tmp_path / "scan.nii")
    image, labels = read_image(tmp_path / "scan.nii"), labels_up_to(300, (5, 4, 3))
    membership = np.random.default_rng(0).random((5, 4, 3, 2), np.float32)
    write_labels(tmp_path / "labels.nii.gz", labels, image)
    write_membership(tmp_path / "membership.nii.gz", membership, image)
    write_field(tmp_path / "field.nii.gz", membership[..., 0], image)
    expected = {
        "labels": labels.T,
        "membership": membership.swapaxes(0, 2),
        "field": membership[..., 0].T,
    }
    for name, data in expected.items():
        back = nibabel.load(tmp_path / f"{name}.nii.gz")
        assert_array_equal(back.get_fdata(), data)
        assert_array_equal(back.affine, affine)
        assert (back.header["qform_code"], back.header.get_zooms()[:3]) == (1, (1, 2, 3))


@pytest.mark.parametrize(
    ("name", "labels", "cause"),
    [
        ("a.jpg", np.zeros((2, 2), int), "must end in"),
        ("a.png", np.zeros((2, 2, 2), int), "write a .tif"),
        ("a.tif", np.full((2, 2), 40_000), "whole numbers from -1"),
        ("a.tif", np.zeros((3, 2), int), "shape"),
    ],
)
def test_what_would_lose_labels_is_refused(tmp_path, name, labels, cause):
    with pytest.raises(ValueError, match=cause):
        write_labels(tmp_path / name, labels, Image(np.zeros((2, 2))))
    assert not list(tmp_path.iterdir())
