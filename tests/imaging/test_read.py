"""Pictures, .npy and NIfTI files, and files that must be refused."""

import io
import struct
import sys
import zlib

import nibabel
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tifffile

from fuzzymoo.imaging.io.read import read_image


def noise(*shape, dtype=np.uint8, top=256):
    return np.random.default_rng(0).integers(0, top, shape).astype(dtype)


def png_bytes(samples, colour_type, depth, size=None, **chunks):
    """A PNG put together from its specification, so that no decoder checks its own encoder."""
    height, width = size or samples.shape[:2]
    bits = (samples.reshape(len(samples), -1, 1).astype(int) >> np.arange(depth)[::-1]) & 1
    rows = np.packbits(bits.reshape(len(samples), -1), axis=1)
    parts = {
        "IHDR": struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0),
        **chunks,
        "IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        "IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body))
        + name.encode()
        + body
        + struct.pack(">I", zlib.crc32(name.encode() + body))
        for name, body in parts.items()
    )


@pytest.fixture
def read_bytes(tmp_path):
    def read(content, name="image.png", **options):
        (tmp_path / name).write_bytes(content)
        return read_image(tmp_path / name, **options)

    return read


def saved(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_grey_png_with_a_transparent_level(read_bytes, depth):
    levels = noise(7, 3, dtype=int, top=2**depth)
    image = read_bytes(png_bytes(levels, 0, depth, tRNS=struct.pack(">H", levels[0, 0])))
    assert image.channel_axis is None
    np.testing.assert_array_equal(image.data, levels * max(1, 255 // (2**depth - 1)))
    np.testing.assert_array_equal(image.mask, levels != levels[0, 0])


def test_16_bit_colour_png_keeps_1000_and_1001_apart(read_bytes):
    samples = 1000 + noise(5, 6, 3, dtype=np.uint16, top=2)
    image = read_bytes(png_bytes(samples, 2, 16))
    assert (image.data.dtype, image.channel_axis, image.mask) == (np.uint16, -1, None)
    np.testing.assert_array_equal(image.data, samples)


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize(("colour_type", "channels"), [(4, 2), (6, 4)])
def test_png_alpha_becomes_the_mask(read_bytes, colour_type, channels, depth):
    samples = noise(5, 6, channels, dtype=int, top=2**depth)
    samples[:2, :, -1] = 0
    image = read_bytes(png_bytes(samples, colour_type, depth))
    np.testing.assert_array_equal(image.data, samples[..., :-1].squeeze())
    np.testing.assert_array_equal(image.mask, samples[..., -1] > 0)


@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_png_palette_becomes_colours(read_bytes, depth):
    palette, indices = noise(2**depth, 3), noise(9, 5, top=2**depth)
    indices[0, 0] = 0
    image = read_bytes(png_bytes(indices, 3, depth, PLTE=palette.tobytes(), tRNS=b"\0"))
    np.testing.assert_array_equal(image.data, palette[indices])
    np.testing.assert_array_equal(image.mask, indices != 0)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_exif_rotation_is_applied(read_bytes, kind, orientation):
    exif = PIL.Image.Exif()
    exif[274] = orientation
    content = saved(PIL.Image.fromarray(noise(8, 12, 3)), kind, exif=exif)
    shown = PIL.ImageOps.exif_transpose(PIL.Image.open(io.BytesIO(content)))
    np.testing.assert_array_equal(read_bytes(content).data, shown)


def test_broken_exif_is_ignored(read_bytes):
    content = saved(PIL.Image.new("RGB", (4, 2)), "JPEG", exif=b"Exif\0\0nonsense")
    assert read_bytes(content).shape == (2, 4)


def test_cmyk_jpeg_reads_as_rgb(read_bytes):
    red = saved(PIL.Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG")
    np.testing.assert_allclose(read_bytes(red).data[4, 4], [255, 0, 0], atol=2)


def test_phone_photo_with_a_second_picture_is_no_animation(read_bytes):
    depth_map = PIL.Image.new("RGB", (4, 4))
    content = saved(PIL.Image.new("RGB", (16, 8)), "MPO", save_all=True, append_images=[depth_map])
    assert read_bytes(content, "photo.jpg").shape == (8, 16)


@pytest.mark.parametrize(("kind", "channels"), [("BMP", 3), ("WEBP", 3), ("WEBP", 4)])
def test_lossless_pictures(read_bytes, kind, channels):
    samples = noise(6, 5, channels, top=3)
    image = read_bytes(saved(PIL.Image.fromarray(samples), kind, lossless=True, exact=True))
    np.testing.assert_array_equal(image.data, samples[..., :3])
    np.testing.assert_array_equal(image.mask, samples[..., 3] > 0 if channels == 4 else None)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF"])
def test_an_animation_needs_a_page(read_bytes, kind):
    first, *rest = (PIL.Image.new("RGB", (4, 4), (red, 0, 9)) for red in (10, 100, 200))
    content = saved(first, kind, save_all=True, append_images=rest, lossless=True)
    with pytest.raises(ValueError, match=r"animation of 3 frames.*--page, from 0 to 2"):
        read_bytes(content)
    with pytest.raises(ValueError, match="no page 3"):
        read_bytes(content, page=3)
    assert read_bytes(content, page=1).data[0, 0].tolist() == [100, 0, 9]


@pytest.mark.parametrize("name", ["SCAN.PNG", "größe 写真.png", "misnamed.tif", "bare"])
def test_the_name_does_not_matter(read_bytes, name):
    np.testing.assert_array_equal(read_bytes(png_bytes(noise(4, 5), 0, 8), name).data, noise(4, 5))


@pytest.mark.parametrize(
    ("shape", "channel_axis", "spatial"),
    [
        ((5, 6), "auto", (5, 6)),
        ((5, 6, 3), "auto", (5, 6)),
        ((5, 6, 3), None, (5, 6, 3)),
        ((5, 6, 7), "auto", (5, 6, 7)),
        ((7, 5, 6), 0, (5, 6)),
    ],
)
def test_npy(tmp_path, shape, channel_axis, spatial):
    array = np.asfortranarray(noise(*shape, dtype=">f4"))
    np.save(tmp_path / "a.npy", array)
    image = read_image(tmp_path / "a.npy", channel_axis=channel_axis)
    assert (image.shape, image.data.dtype) == (spatial, np.float32)
    expected = np.moveaxis(array, 0, -1) if channel_axis == 0 else array
    np.testing.assert_array_equal(image.data, expected)


def test_a_nan_pixel_is_masked(tmp_path):
    np.save(tmp_path / "a.npy", [[1.0, np.nan], [2.0, 3.0]])
    assert read_image(tmp_path / "a.npy").mask.tolist() == [[True, False], [True, True]]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[{}]]), "real numbers, not object"),
        (np.ones((2, 2), complex), "real numbers"),
        (np.ones(5), "2 or 3 spatial axes"),
        (np.ones((0, 5)), "no pixels"),
    ],
)
def test_npy_that_is_no_image(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=cause):
        read_image(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "A.NII.GZ"])
def test_nifti_is_z_y_x_with_scaling_and_spacing(tmp_path, name):
    stored = noise(3, 5, 4, dtype=np.int16)
    volume = nibabel.Nifti1Image(stored, np.diag([0.5, 1, 3, 1]))
    volume.header.set_slope_inter(2, -10)
    volume.to_filename(tmp_path / name)
    image = read_image(tmp_path / name)
    assert (image.channel_axis, image.spacing) == (None, (3, 1, 0.5))
    np.testing.assert_array_equal(image.data, 2 * stored.T - 10)


def test_nifti_series_needs_a_page_and_vectors_are_channels(tmp_path):
    series = noise(3, 4, 5, 2)
    nibabel.Nifti1Image(series, np.eye(4)).to_filename(tmp_path / "series.nii")
    nibabel.Nifti1Image(series[:, :, :, None], np.eye(4)).to_filename(tmp_path / "vectors.nii")
    with pytest.raises(ValueError, match=r"series of 2 volumes.*--page"):
        read_image(tmp_path / "series.nii")
    np.testing.assert_array_equal(read_image(tmp_path / "series.nii", 1).data, series[..., 1].T)
    np.testing.assert_array_equal(read_image(tmp_path / "vectors.nii").data, series.swapaxes(0, 2))


def test_nifti_without_nibabel_names_the_extra(read_bytes, monkeypatch):
    monkeypatch.setitem(sys.modules, "nibabel", None)
    with pytest.raises(ValueError, match=r'pip install "\.\[nifti\]"'):
        read_bytes(b"anything", "a.nii")


def write_sample(path):
    if path.name.startswith("stack"):
        options = {"stack": {}, "stack-imagej": {"imagej": True}, "stack-ome": {"ome": True}}
        tifffile.imwrite(path, noise(6, 24, 24), **options[path.stem])
    elif path.suffix == ".npy":
        np.save(path, noise(32, 32))
    elif ".nii" in path.name:
        nibabel.Nifti1Image(noise(12, 12, 12), np.eye(4)).to_filename(path)
    elif path.name == "pages.tif":
        first, *rest = map(PIL.Image.fromarray, noise(4, 24, 24))
        first.save(path, save_all=True, append_images=rest, compression="tiff_lzw")
    elif path.name == "jpeg.tif":
        tifffile.imwrite(path, noise(32, 32, 3), compression="jpeg")
    else:
        PIL.Image.fromarray(noise(32, 32, 3)).save(path)


@pytest.mark.parametrize(
    "name",
    [
        *("a.png", "a.jpg", "a.webp", "a.bmp", "a.gif", "a.npy", "a.nii", "a.nii.gz", "a.tif"),
        *("jpeg.tif", "pages.tif", "stack.tif", "stack-imagej.tif", "stack-ome.tif"),
    ],
)
def test_a_cut_file_is_refused_in_one_line_unless_no_pixel_is_lost(tmp_path, name, caplog):
    path = tmp_path / name
    write_sample(path)
    content, whole = path.read_bytes(), read_image(path).data
    refusals = []
    for length in range(0, len(content), len(content) // 23):
        path.write_bytes(content[:length])
        try:
            np.testing.assert_array_equal(read_image(path).data.ravel(), whole.ravel())
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > 15
    assert all(line.startswith(f"{path}: ") and "\n" not in line for line in refusals)
    assert not caplog.records


def write_huge_header(path):
    side = 100_000
    if path.suffix == ".png":
        path.write_bytes(png_bytes(noise(1, 1), 0, 8, size=(side, side)))
    elif path.suffix == ".bmp":
        content = saved(PIL.Image.new("RGB", (1, 1)), "BMP")
        path.write_bytes(content[:18] + struct.pack("<ii", side, side) + content[26:])
    elif path.suffix == ".tif":
        tifffile.imwrite(path, noise(4, 4), metadata=None)
        with tifffile.TiffFile(path, mode="r+") as file:
            for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                file.pages[0].tags[tag].overwrite(side)
    elif path.suffix == ".npy":
        with path.open("wb") as file:
            header = {"descr": "|u1", "fortran_order": False, "shape": (side, side)}
            np.lib.format.write_array_header_1_0(file, header)
    else:
        header = nibabel.Nifti2Header()
        header.set_data_shape((side, side))
        header["vox_offset"] = 544
        path.write_bytes(header.binaryblock + bytes(100))


@pytest.mark.parametrize("extension", ["png", "bmp", "tif", "npy", "nii"])
def test_a_huge_header_is_refused_before_decoding(tmp_path, extension):
    write_huge_header(tmp_path / f"a.{extension}")
    with pytest.raises(ValueError, match="100,000 x 100,000 pixels is over the limit"):
        read_image(tmp_path / f"a.{extension}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"BMI,age\n22.5,40\n23.1,51\n", "not an image"),
        (b"\0\0\0\x18ftypheic", "HEIC.*export it as JPEG"),
        (bytes(128) + b"DICM", "DICOM"),
    ],
)
def test_the_wrong_kind_of_file(read_bytes, content, cause):
    with pytest.raises(ValueError, match=cause):
        read_bytes(content)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_image(tmp_path / "absent.png")
    with pytest.raises(ValueError, match="folder"):
        read_image(tmp_path)


def test_a_jpeg_that_claims_more_than_it_holds_is_not_padded(read_bytes):
    content = saved(PIL.Image.new("L", (2000, 2000)), "JPEG", progressive=True)
    assert read_bytes(content).shape == (2000, 2000)
    size = content.index(b"\xff\xc2") + 5
    with pytest.raises(ValueError, match="too short for the size in its header"):
        read_bytes(content[:size] + struct.pack(">HH", 9000, 9000) + content[size + 4 :])
