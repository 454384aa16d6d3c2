import numpy as np
import PIL.Image
import pytest
import tifffile
from numpy.testing import assert_array_equal

from fuzzymoo.imaging.io.read import read_image


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(1, 250, shape).astype(dtype)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.fixture
def through_file(path):
    def write_and_read(data, page=None, **options):
        tifffile.imwrite(path, data, **options)
        return read_image(path, page)

    return write_and_read


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i2", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "options", [{}, {"compression": "lzw", "tile": (16, 16)}, {"compression": "zlib"}]
)
def test_true_values(through_file, dtype, options):
    data = noise(20, 18, 3, dtype=dtype)
    image = through_file(data, photometric="rgb", **options)
    assert_array_equal(image.data, data)
    assert image.data.dtype.isnative
    assert (image.channel_axis, image.mask, image.spacing) == (-1, None, None)


def test_planar_bands_come_last(through_file):
    bands = noise(7, 5, 6, dtype=np.float32)
    image = through_file(bands, photometric="minisblack", planarconfig="separate")
    assert_array_equal(image.data, np.moveaxis(bands, 0, -1))


@pytest.mark.parametrize("metadata", [None, {}])
def test_pages_of_one_size_are_a_volume_even_three_pixels_wide(path, metadata):
    volume = noise(4, 5, 3)
    with tifffile.TiffWriter(path) as file:
        for plane in volume:
            file.write(plane, metadata=metadata)
    assert read_image(path).channel_axis is None
    assert_array_equal(read_image(path).data, volume)
    assert_array_equal(read_image(path, page=2).data, volume[2])


def test_pages_of_different_sizes_need_a_page(path):
    with tifffile.TiffWriter(path) as file:
        file.write(noise(8, 8), metadata=None)
        file.write(noise(4, 4), metadata=None)
    with pytest.raises(ValueError, match=r"2 pages of different sizes.*--page"):
        read_image(path)
    assert_array_equal(read_image(path, page=1).data, noise(4, 4))


def test_overviews_are_skipped_and_a_mask_page_is_the_mask(path):
    mask = noise(8, 8) > 100
    with tifffile.TiffWriter(path) as file:
        file.write(noise(8, 8), metadata=None)
        file.write(mask, subfiletype=4, photometric="mask", metadata=None)
        file.write(noise(4, 4), subfiletype=1, metadata=None)
    assert_array_equal(read_image(path).data, noise(8, 8))
    assert_array_equal(read_image(path).mask, mask)


def test_imagej_hyperstack(through_file):
    data = noise(2, 5, 3, 6, 7, dtype=np.uint16)
    options = {"imagej": True, "resolution": (4, 2), "metadata": {"axes": "TZCYX", "spacing": 3}}
    lapse = through_file(data, **options)
    assert_array_equal(lapse.data, np.moveaxis(data, 2, -1))
    assert (lapse.frame_shape, lapse.spacing) == ((5, 6, 7), (3, 0.5, 0.25))
    image = through_file(data, page=1, **options)
    assert_array_equal(image.data, np.moveaxis(data[1], 1, -1))
    assert image.spacing == (3, 0.5, 0.25)


def test_ome_spacing_is_in_one_unit(through_file):
    sizes = {"PhysicalSizeX": 0.1, "PhysicalSizeY": 0.2, "PhysicalSizeZ": 500}
    metadata = {"axes": "ZYX", "PhysicalSizeZUnit": "nm", **sizes}
    image = through_file(noise(5, 6, 7), ome=True, metadata=metadata)
    assert image.spacing == pytest.approx((0.5, 0.2, 0.1))


@pytest.mark.parametrize("mode", ["P", "CMYK", "1"])
def test_colours_match_pillow(path, mode):
    picture = PIL.Image.fromarray(noise(6, 7, 3)).convert(mode)
    picture.save(path)
    assert_array_equal(read_image(path).data, picture if mode == "1" else picture.convert("RGB"))


def test_white_is_zero_is_inverted_but_a_saved_boolean_array_is_not(through_file):
    assert_array_equal(through_file(noise(4, 5), photometric="miniswhite").data, 255 - noise(4, 5))
    assert_array_equal(through_file(noise(4, 5) > 99).data, noise(4, 5) > 99)


def test_orientation_turns_pixels_and_mask(through_file):
    rgba = noise(4, 6, 4)
    rgba[..., 3] = np.where(rgba[..., 3] > 80, 255, 0)
    image = through_file(rgba, extratags=[(274, "H", 1, 6)])
    assert_array_equal(image.data, np.rot90(rgba[..., :3], -1))
    assert_array_equal(image.mask, np.rot90(rgba[..., 3] > 0, -1))


def test_premultiplied_edges_get_their_colour_back(through_file):
    rgba = np.full((3, 3, 4), (200, 100, 50, 255), np.uint8)
    rgba[0, 0] = (40, 20, 10, 51)
    image = through_file(rgba, photometric="rgb", extrasamples=["assocalpha"])
    assert (image.data == (200, 100, 50)).all()


def test_a_fourth_band_of_measurements_is_kept(through_file):
    assert_array_equal(through_file(noise(5, 6, 4)).data, noise(5, 6, 4))


@pytest.mark.parametrize(
    ("dtype", "no_data", "one_band_is_enough"),
    [
        ("i2", "-9999", True),
        ("f4", "nan", True),
        ("f4", "-3.40282346638529e+38", True),
        ("u2", "0", False),
    ],
)
def test_no_data(through_file, dtype, no_data, one_band_is_enough):
    data = noise(4, 4, 3, dtype=dtype)
    data[0, 0] = data[1, 1, 0] = float(no_data)
    image = through_file(data, photometric="rgb", extratags=[(42113, "s", 0, no_data)])
    assert np.argwhere(~image.mask).tolist() == [[0, 0], [1, 1]][: 1 + one_band_is_enough]


@pytest.mark.parametrize("no_data", ["-3.40282e+38", "-3.402823e+38", "-3.4028230607370965e+38"])
def test_no_data_that_is_a_rounded_extreme(through_file, no_data):
    data = noise(4, 4, dtype="f4")
    data[0, 0], data[1, 1] = np.finfo("f4").min, float(no_data)
    image = through_file(data, extratags=[(42113, "s", 0, no_data)])
    assert np.argwhere(~image.mask).tolist() == [[0, 0], [1, 1]]
