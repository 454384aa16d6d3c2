"""ImageJ's and OME's declarations, YCbCr, and time-lapses."""

import csv

import numpy as np
import PIL.Image
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import fuzzymoo as fm
from fuzzymoo.imaging import read_image, segment_files, write_labels

RAMP = np.arange(20, 140, dtype=np.uint8).reshape(10, 12)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def imagej(path, pixels, lines, **options):
    description = "\n".join(["ImageJ=1.54f", *lines.split(), ""])
    options = {"photometric": "minisblack", **options}
    tifffile.imwrite(path, pixels, description=description, metadata=None, **options)
    return read_image(path)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("cf=0 c0=-5 c1=0.25", RAMP / 4 - 5),
        ("cf=0 c0=-10 c1=0.25 zeroclip=true", np.maximum(RAMP / 4 - 10, 0)),
        ("cf=1 c0=1 c1=0 c2=2", 1 + 2.0 * RAMP * RAMP),
        ("cf=4 c0=3 c1=0.01", 3 * np.exp(RAMP / 100)),
        ("cf=7 c0=2 c1=1 c2=50 c3=0", 100 / (50.0 + RAMP)),
        ("cf=21", -np.log10(RAMP / 255)),
    ],
)
def test_imagej_calibration(path, lines, expected):
    image = imagej(path, RAMP, f"{lines} vunit=OD")
    assert_allclose(image.data, expected, rtol=1e-6)
    assert image.value_unit == "OD"


def test_signed_values_come_back_as_int16(path):
    signed = np.int16([[-32768, -1], [0, 32767]])
    image = imagej(path, np.uint16(signed + np.int32(32768)), "cf=0 c0=-32768.0 c1=1.0")
    assert image.data.dtype == np.int16
    assert_array_equal(image.data, signed)


def test_look_up_tables_change_no_measurement(path):
    assert_array_equal(imagej(path, RAMP, "", photometric="miniswhite").data, RAMP)
    green = np.outer([0, 257, 0], np.arange(256)).astype(np.uint16)
    for options in {"photometric": "miniswhite"}, {"photometric": "palette", "colormap": green}:
        xml = tifffile.OmeXml()
        xml.addimage(RAMP.dtype, RAMP.shape, (1, 1, 1, *RAMP.shape, 1), axes="YX")
        tifffile.imwrite(path, RAMP, description=xml.tostring(), metadata=None, **options)
        assert_array_equal(read_image(path).data, RAMP)


def test_each_axis_has_its_own_unit_and_the_labels_keep_it(path, tmp_path):
    lines = r"images=5 slices=5 unit=\u00B5m yunit=nm zunit=mm spacing=0.003"
    image = imagej(path, np.stack([RAMP] * 5), lines, resolution=(4, 0.002))
    assert image.spacing == pytest.approx((3, 0.5, 0.25))
    write_labels(tmp_path / "labels.tif", image.data, image)
    labels = read_image(tmp_path / "labels.tif")
    assert (labels.spacing, labels.unit) == (pytest.approx(image.spacing), "\N{MICRO SIGN}m")


def test_spacing_turns_with_the_picture(path):
    image = imagej(path, RAMP, "unit=mm", resolution=(4, 1), extratags=[(274, "H", 1, 8)])
    assert (image.shape, image.spacing) == ((12, 10), (0.25, 1))


def test_each_ome_series_has_its_own_size(path):
    with tifffile.TiffWriter(path, ome=True) as file:
        for size, unit in (2, "nm"), (0.001, "in"):
            sizes = {f"PhysicalSize{axis}": size for axis in "XY"}
            units = {f"PhysicalSize{axis}Unit": unit for axis in "XY"}
            file.write(RAMP, metadata={"axes": "YX", **sizes, **units})
    assert read_image(path, page=0).spacing == pytest.approx((0.002, 0.002))
    assert read_image(path, page=1).spacing == pytest.approx((25.4, 25.4))


@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_ycbcr_becomes_rgb(path, tmp_path, orientation, planar):
    rgb = np.random.default_rng(0).integers(30, 220, (2, 6, 8, 3), np.uint8)
    ycbcr = np.stack([PIL.Image.fromarray(page).convert("YCbCr") for page in rgb])
    ycbcr = ycbcr if planar == "contig" else np.moveaxis(ycbcr, -1, 1)
    turned = [(274, "H", 1, orientation)]
    options = {"photometric": "ycbcr", "subsampling": (1, 1), "planarconfig": planar}
    tifffile.imwrite(path, ycbcr, extratags=turned, **options)
    tifffile.imwrite(tmp_path / "rgb.tif", rgb, photometric="rgb", extratags=turned)
    assert_allclose(read_image(path).data, 1.0 * read_image(tmp_path / "rgb.tif").data, atol=3)


def moving_spot(n_frames=5):
    y, x = np.indices((40, 60))
    return np.stack([np.hypot(y - 20, x - 8 - 11 * t) < 5 for t in range(n_frames)])


@pytest.mark.parametrize(
    ("options", "metadata", "unit"),
    [
        ({"imagej": True}, {"finterval": 2.5, "tunit": "min"}, "min"),
        ({"ome": True}, {"TimeIncrement": 2.5, "TimeIncrementUnit": "ms"}, "ms"),
    ],
)
def test_a_time_lapse_is_labelled_frame_by_frame(path, tmp_path, options, metadata, unit):
    spot = moving_spot()
    spot[2] = False  # Alone, this frame's noise would be split in two.
    frames = np.random.default_rng(0).normal(400 + 200 * spot, 50).astype(np.uint16)
    tifffile.imwrite(path, frames, metadata={"axes": "TYX", **metadata}, **options)
    PIL.Image.fromarray(np.indices((40, 60))[0] > 3).save(tmp_path / "mask.png")
    choices = {"n_clusters": 2, "mask": tmp_path / "mask.png", "memberships": True}
    [outcome] = segment_files(path, tmp_path / "out", **choices)
    assert outcome.record["time"] == {"frames": 5, "interval": 2.5, "unit": unit}

    with tifffile.TiffFile(tmp_path / "out/a.labels.tif") as file:
        assert (file.series[0].axes, file.imagej_metadata["finterval"]) == ("TYX", 2.5)
        labels = file.asarray()
    assert (labels[:, :4] == -1).all()
    assert ((labels == 1) & spot).sum() / ((labels == 1) | spot).sum() > 0.9
    membership = tifffile.imread(tmp_path / "out/a.membership.tif")
    assert_array_equal(membership.argmax(axis=1)[:, 4:], labels[:, 4:])
    with (tmp_path / "out/a.clusters.csv").open() as file:
        pixels = [int(row["pixels"]) for row in csv.DictReader(file) if row["cluster"] == "1"]
    assert pixels == (labels == 1).sum(axis=(1, 2)).tolist()


def test_a_time_lapse_of_volumes_with_a_saved_model(path, tmp_path):
    spot = moving_spot(3)[:, None].repeat(6, axis=1)
    tifffile.imwrite(path, np.uint8(20 + 99 * spot), imagej=True, metadata={"axes": "TZYX"})
    fm.save_model(fm.segment(path, 2, "fcm"), tmp_path / "model.json")
    result = fm.segment(path, model=fm.load_model(tmp_path / "model.json"))
    assert_array_equal(result.labels, spot)
    write_labels(tmp_path / "labels.tif", result.labels, read_image(path))
    with tifffile.TiffFile(tmp_path / "labels.tif") as file:
        assert file.series[0].axes == "TZYX"


def test_a_frame_may_be_masked_whole(tmp_path):
    spot = moving_spot()
    mask = np.ones(spot.shape, bool)
    mask[2] = False
    lapse = fm.imaging.Image(np.uint8(20 + 99 * spot), timing=fm.imaging.Timing())
    result = fm.segment(lapse, 2, mask=mask)
    assert_array_equal(result.labels, np.where(mask, spot, -1))
    assert_array_equal(result.membership.sum(axis=-1).round(3), mask)
    assert "frame 2 of 5" in result.plot(tmp_path / "a.png").axes[0].get_title("left")
