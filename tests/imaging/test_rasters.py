"""Georeferenced rasters, against what GDAL itself makes of them."""

import csv
import math
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.enums import ColorInterp

from fuzzymoo.imaging import read_image, segment_files, write_labels
from fuzzymoo.imaging.io.overlays import read_mask

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

UTM = {"crs": "EPSG:32719", "transform": Affine(20, 0, 400_000, 0, -30, 6_300_000)}
LAND = np.hypot(*(np.indices((48, 40)) - 20)) < 17


def bands(count, dtype="uint16", shape=LAND.shape):
    return np.random.default_rng(1).integers(1, 250, (count, *shape)).astype(dtype)


def write(path, values, mask=None, after=None, **profile):
    count, height, width = values.shape
    profile = {"driver": "GTiff", "dtype": values.dtype, **UTM, **profile}
    with rasterio.open(path, "w", count=count, height=height, width=width, **profile) as raster:
        for name, value in (after or {}).items():
            setattr(raster, name, value)
        raster.write(values)
        if mask is not None:
            raster.write_mask(mask)
    return path


def assert_as_gdal_reads_it(path, count):
    image = read_image(path)
    with rasterio.open(path) as raster:
        assert_array_equal(image.mask, raster.dataset_mask() > 0)
        expected = np.moveaxis(raster.read()[:count], 0, -1)
        assert_array_equal(np.atleast_3d(image.data)[image.mask], expected[image.mask])
        assert image.georeference.transform == raster.transform


@pytest.mark.parametrize(
    ("dtype", "no_data", "options"),
    [
        ("float32", np.nan, {"compress": "lerc_zstd"}),
        ("float64", -9999, {"compress": "lerc"}),
        ("int16", -32768, {"sparse_ok": True, "tiled": True, "blockxsize": 16, "blockysize": 16}),
        ("uint8", 0, {"interleave": "band", "compress": "lzw", "predictor": 2}),
        ("uint16", 4095, {"nbits": 12}),
    ],
)
def test_no_data(tmp_path, dtype, no_data, options):
    values = np.where(LAND, bands(2, dtype), no_data)
    assert_as_gdal_reads_it(write(tmp_path / "a.tif", values, nodata=no_data, **options), 2)


@pytest.mark.parametrize("is_internal", [True, False])
def test_a_mask_within_or_beside_the_file(tmp_path, is_internal):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=is_internal):
        path = write(tmp_path / "a b#1.tif", bands(3), mask=LAND)
    assert (tmp_path / "a b#1.tif.msk").exists() != is_internal
    assert_as_gdal_reads_it(path, 3)


@pytest.mark.parametrize(
    ("count", "dtype", "opaque"),
    [(1, "uint8", 255), (3, "uint16", 255), (3, "uint16", 1), (5, "float32", 255)],
)
def test_alpha_is_a_mask_and_no_band(tmp_path, count, dtype, opaque):
    values = np.concatenate([bands(count), [LAND * opaque]]).astype(dtype)
    roles = {"colorinterp": [ColorInterp.gray] * count + [ColorInterp.alpha]}
    image = read_image(write(tmp_path / "a.tif", values, after=roles))
    assert_array_equal(image.mask, LAND)
    assert_array_equal(np.atleast_3d(image.data), np.moveaxis(values[:-1], 0, -1))


def test_near_infrared_that_gdal_calls_alpha_stays_a_band(tmp_path):
    assert read_image(write(tmp_path / "a.tif", bands(4, "uint8"))).data.shape[-1] == 4


def test_each_band_has_its_own_scale_and_no_data_is_judged_before_it(tmp_path):
    stored = np.where(LAND, bands(2), 0).astype("uint16")
    scaling = {"scales": [2e-3, -4], "offsets": [-0.2, 9], "units": ["K", "K"]}
    image = read_image(write(tmp_path / "a.tif", stored, after=scaling, nodata=0))
    assert_allclose(image.data, np.moveaxis(stored, 0, -1) * [2e-3, -4] + [-0.2, 9], atol=1e-6)
    assert_array_equal(image.mask, LAND)
    assert image.value_unit == "K"


@pytest.mark.parametrize(
    ("name", "world"), [("a.png", "a.pgw"), ("a.jpg", "a.JGW"), ("a.tif", "a.wld")]
)
def test_a_world_file_places_the_labels_but_gives_no_area(tmp_path, name, world):
    PIL.Image.fromarray(LAND * np.uint8(200)).save(tmp_path / name)
    (tmp_path / world).write_text("3\n4\n4\n-3\n1000\n2000\n")  # Turned by 53 degrees.
    record, table = segmented(tmp_path / name)
    with rasterio.open(tmp_path / name) as source, rasterio.open(record["outputs"][0]) as labels:
        assert labels.transform == source.transform
    assert (record["spacing"], record["unit"], "area" in table[0]) == ([5, 5], None, False)


def test_control_points_place_the_labels(tmp_path):
    points = [GroundControlPoint(r, c, 10 + c / 99, 50 - r / 99) for r in (0, 48) for c in (0, 40)]
    path = write(tmp_path / "a.tif", bands(1), gcps=points, crs="EPSG:4326", transform=None)
    write_labels(tmp_path / "labels.tif", LAND, like=read_image(path))
    with rasterio.open(tmp_path / "labels.tif") as labels:
        assert [(p.x, p.y) for p in labels.gcps[0]] == [(p.x, p.y) for p in points]
        assert labels.gcps[1] == "EPSG:4326"


def test_jpeg_2000(tmp_path):
    path = write(tmp_path / "a.jp2", bands(1), driver="JP2OpenJPEG", reversible=True, quality=100)
    assert_array_equal(read_image(path).data, bands(1)[0])
    assert read_image(path).spacing == (30, 20)


def segmented(path):
    options = {"n_clusters": 2, "method": "fcm", "pictures": False}
    [outcome] = segment_files(path, path.parent / "out", **options)
    with (path.parent / "out/a.clusters.csv").open() as file:
        return outcome.record, list(csv.DictReader(file))


def ellipsoid_area(south, north, degrees_wide):
    """Between two parallels of WGS 84, by the authalic formula."""
    e, b = 0.0818191908426, 6_356_752.3142
    s = np.sin(np.radians([south, north]))
    q = s / (1 - (e * s) ** 2) + np.arctanh(e * s) / e
    return b**2 / 2 * math.radians(degrees_wide) * (q[1] - q[0])


def mercator_latitude(y):
    return math.degrees(math.atan(math.sinh(y / 6_378_137)))


@pytest.mark.parametrize(
    ("crs", "transform", "areas"),
    [
        (*UTM.values(), [24 * 40 * 600] * 2),
        ("EPSG:2263", Affine(10, 0, 1e6, 0, -10, 2e5), [96_000 * (1200 / 3937) ** 2] * 2),
        (
            "EPSG:4326",
            Affine(0.5, 0, 170, 0, -1.5, 90),  # From the pole, and across the date line.
            [ellipsoid_area(54, 90, 20), ellipsoid_area(18, 54, 20)],
        ),
        (
            "EPSG:3857",
            Affine(1e4, 0, 0, 0, -1e4, 9e6),
            [
                ellipsoid_area(*map(mercator_latitude, (y - 24e4, y)), math.degrees(4e5 / 6378137))
                for y in (9e6, 9e6 - 24e4)
            ],
        ),
    ],
)
def test_areas_are_on_the_ground(tmp_path, crs, transform, areas):
    halves = np.uint8([10, 90]).repeat(24 * 40).reshape(1, 48, 40)
    record, table = segmented(write(tmp_path / "a.tif", halves, crs=crs, transform=transform))
    assert_allclose([float(row["area"]) for row in table], areas, rtol=5e-4)
    assert (record["unit"], table[0]["unit"]) == ("metre", "metre^2")


def test_a_map_of_mars_has_no_area(tmp_path):
    place = {"crs": "IAU_2015:49900", "transform": Affine(0.1, 0, 0, 0, -0.1, 20)}
    record, table = segmented(write(tmp_path / "a.tif", bands(1), **place))
    assert record["unit"] is None
    assert "area" not in table[0]


@pytest.mark.parametrize(
    "other",
    [
        {"crs": "EPSG:32720"},
        {"transform": Affine(20, 0, 400_010, 0, -30, 6_300_000)},
        {"transform": Affine(20, 0, 400_000, 0, 30, 6_300_000 - 48 * 30)},
        {"transform": Affine(21, 0, 400_000, 0, -30, 6_300_000)},
    ],
)
def test_a_mask_or_band_on_another_grid_is_refused(tmp_path, other):
    scene = write(tmp_path / "a.tif", bands(1))
    same = write(
        tmp_path / "same.tif", np.uint8([LAND]), crs=rasterio.CRS.from_epsg(32719).to_proj4()
    )
    assert_array_equal(read_mask(same, read_image(scene)), LAND)
    moved = write(tmp_path / "moved.tif", np.uint8([LAND]), **other)
    with pytest.raises(ValueError, match=r"moved\.tif lies on another grid"):
        read_mask(moved, read_image(scene))
    with pytest.raises(ValueError, match=r"moved\.tif lies on another grid than .*a\.tif"):
        read_image([scene, moved])


def test_a_map_with_several_pages_is_never_cut_to_its_first(tmp_path):
    placing = [(33550, "d", 3, (2, 2, 0)), (33922, "d", 6, (0, 0, 0, 5, 9, 0))]
    tifffile.imwrite(tmp_path / "a.tif", bands(5), extratags=placing)
    with pytest.raises(ValueError, match=r"5 pages.*--page.*--channel-axis 0"):
        read_image(tmp_path / "a.tif")
    assert_array_equal(read_image(tmp_path / "a.tif", page=3).data, bands(5)[3])
    assert_array_equal(read_image(tmp_path / "a.tif", channel_axis=0).data[..., 4], bands(5)[4])


def test_a_cut_map_is_refused(tmp_path):
    path = write(tmp_path / "a.tif", bands(3), compress="deflate")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(ValueError, match=r"a\.tif: the TIFF file is truncated or damaged"):
        read_image(path)


def test_a_plain_picture_needs_no_library_for_maps_scans_or_tables(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", bands(1)[0])
    heavy = {"rasterio", "pydicom", "nibabel", "pandas", "pyarrow", "matplotlib", "sklearn"}
    heavy |= {"scipy.special", "scipy.spatial"}
    code = (
        "import sys, fuzzymoo.imaging.batch.files as batch\n"
        "batch.Source(batch.Path('a.tif')).read()\n"
        f"print(*{heavy} & sys.modules.keys())"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True
    )
    assert done.stdout.split() == []
