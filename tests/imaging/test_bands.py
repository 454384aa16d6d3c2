"""Which axis holds the bands, bands from several files, and alpha outside a file."""

import dask.array
import nibabel
import numpy as np
import PIL.Image
import pytest
import tifffile
from numpy.testing import assert_array_equal

import fuzzymoo as fm
from fuzzymoo.imaging import AxisWarning, Image, read_image
from fuzzymoo.imaging.pixels import image_data

pytestmark = pytest.mark.filterwarnings("error::fuzzymoo.imaging.AxisWarning")

DISC = np.hypot(*(np.indices((40, 48)) - 20)) < 14


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(1, 250, shape).astype(dtype)


@pytest.mark.parametrize(
    ("shape", "spatial", "reading"),
    [
        ((3, 40, 48), (40, 48), "picture of 3 channels"),
        ((40, 48, 2), (40, 48), "picture of 2 channels"),
        ((2, 9, 40, 48), (9, 40, 48), "channels first"),
        ((7, 40, 48), (7, 40, 48), "a volume: give --channel-axis 0"),
    ],
)
def test_a_guess_at_the_axes_is_never_silent(tmp_path, shape, spatial, reading):
    np.save(tmp_path / "a.npy", noise(*shape))
    for image in noise(*shape), tmp_path / "a.npy":
        with pytest.warns(AxisWarning, match=reading):
            assert image_data(image)[1].shape == spatial


def test_a_cube_of_many_bands_is_told_from_a_volume():
    spectra = np.cumsum(np.random.default_rng(0).normal(0, 9, (60, 1, 1)), axis=0)
    with pytest.warns(AxisWarning):
        image_data(spectra + 30 * DISC)
    signs = (-1.0) ** np.arange(60)[:, None, None]
    with pytest.warns(AxisWarning, match="channel-axis 0"):  # Every band has the same mean.
        image_data(signs * (DISC - DISC.mean()))
    ball = np.linalg.norm(np.indices((60, 40, 48)) - 20, axis=0) < 15
    assert image_data(30.0 * ball)[1].shape == (60, 40, 48)


@pytest.mark.parametrize(
    "hint",
    [{"channel_axis": None}, {"spacing": (5, 1, 1)}, {"mask": [DISC] * 3}, {"n_channels": 1}],
)
def test_what_else_is_given_settles_a_thin_volume(hint):
    assert image_data(noise(3, 40, 48), **hint)[1].shape == (3, 40, 48)


@pytest.mark.parametrize("name", ["a.npy", "a.tif"])
def test_channel_axis_is_applied_once_to_a_file(tmp_path, name):
    stack = noise(5, 40, 48)
    (np.save if name == "a.npy" else tifffile.imwrite)(tmp_path / name, stack)
    assert_array_equal(image_data(tmp_path / name, channel_axis=0)[0].values[0, ..., 2], stack[2])


def test_the_volumes_of_a_nifti_file_or_of_several_are_bands(tmp_path):
    voxels = noise(7, 6, 5, 2)
    affine = np.diag([1, 2, 3, 1])
    nibabel.Nifti1Image(voxels, affine).to_filename(tmp_path / "both.nii")
    for k in 0, 1:
        nibabel.Nifti1Image(voxels[..., k], affine).to_filename(tmp_path / f"{k}.nii")
    both = [read_image(tmp_path / "both.nii", channel_axis=axis) for axis in (3, -1)]
    for image in *both, read_image([tmp_path / "0.nii", tmp_path / "1.nii"]):
        assert_array_equal(image.data, voxels.swapaxes(0, 2))
        assert image.spacing == (3, 2, 1)
    with pytest.raises(ValueError, match="fourth axis"):
        read_image(tmp_path / "both.nii", channel_axis=0)


def test_a_turned_nifti_scan_has_the_spacing_of_its_affine(tmp_path):
    affine = np.array([[0, 1.2, -2.4, 0], [0, 1.6, 1.8, 0], [0.5, 0, 0, 0], [0, 0, 0, 1]])
    scan = nibabel.Nifti1Image(noise(4, 5, 6), affine)
    scan.header["pixdim"][1:4] = 1
    nibabel.Nifti1Image(scan.dataobj, None, scan.header).to_filename(tmp_path / "a.nii")
    assert read_image(tmp_path / "a.nii").spacing == pytest.approx((3, 2, 0.5))


def test_bands_join_their_masks_and_must_have_one_shape(tmp_path):
    np.save(tmp_path / "a.npy", noise(40, 48, 3))
    np.save(tmp_path / "b.npy", np.where(DISC, 0.5, np.nan))
    np.save(tmp_path / "c.npy", noise(20, 24))
    result = fm.segment([tmp_path / "a.npy", tmp_path / "b.npy"], 2, "fcm")
    assert result.centers.shape == (2, 4)
    assert_array_equal(result.labels >= 0, DISC)
    with pytest.raises(ValueError, match=r"c\.npy has shape \(20, 24\)"):
        read_image([tmp_path / "a.npy", tmp_path / "c.npy"])


def test_alpha_means_the_same_by_every_route(tmp_path):
    rgb = noise(40, 48, 3)
    rgba = np.dstack([rgb, 255 * np.uint8(DISC)])
    np.save(tmp_path / "a.npy", rgba)
    routes = [rgba, rgba / 255, rgba * np.uint16(257), dask.array.from_array(rgba, (16, 16, 4))]
    for image in *routes, PIL.Image.fromarray(rgba), tmp_path / "a.npy":
        data, _ = image_data(image)
        assert data.values.shape[-1] == 3
        assert_array_equal(data.weights[0], DISC)
    assert image_data(noise(40, 48, 4))[0].values.shape[-1] == 4


@pytest.mark.parametrize("mode", ["LA", "P", "L", "I;16"])
def test_a_pillow_image_is_read_as_its_file_is(tmp_path, mode):
    grey = PIL.Image.fromarray(DISC * noise(40, 48))
    if mode == "LA":
        PIL.Image.merge("LA", [grey, grey]).save(tmp_path / "a.png")
    else:
        grey.convert(mode).save(tmp_path / "a.png", transparency=0)
    with PIL.Image.open(tmp_path / "a.png") as picture:
        data, _ = image_data(picture)
    assert_array_equal(data.weights[0], DISC)
    assert_array_equal(data.values, image_data(tmp_path / "a.png")[0].values)


def test_a_model_fitted_on_alpha_as_a_channel_still_gets_it():
    rgba = np.dstack([noise(40, 48, 3), np.full((40, 48), 255, np.uint8)])
    fitted = fm.segment(Image(rgba, channel_axis=-1), 2, "fcm")
    for image in rgba, PIL.Image.fromarray(rgba):
        assert_array_equal(fm.segment(image, model=fitted.model).labels, fitted.labels)
