"""DICOM files and series, written by pydicom."""

import sys
from functools import partial

import imagecodecs
import nibabel
import numpy as np
import pydicom
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydicom.dataset import Dataset

from fuzzymoo.imaging import read_image, segment_files

STORED = np.random.default_rng(0).integers(0, 2000, (5, 6, 8)).astype(np.uint16)
CORONAL = [1, 0, 0, 0, 0, -1]  # The normal points along +y.


def dataset(**attributes):
    made = Dataset()
    made.update(attributes)
    return made


def write(path, pixels, preamble=bytes(128), colours="MONOCHROME2", **attributes):
    defaults = {"Modality": "CT", "SeriesInstanceUID": "1.2.3", "PixelSpacing": [0.5, 0.75]}
    file = dataset(SOPClassUID=pydicom.uid.CTImageStorage, **defaults | attributes)
    file.set_pixel_data(pixels, colours, 8 * pixels.itemsize)
    file.preamble = preamble
    path.parent.mkdir(exist_ok=True)
    file.save_as(path, enforce_file_format=True)
    return path


def write_series(folder, depths=(10, 13, 16, 19, 22), prefix="IM", **attributes):
    """Named and numbered against the anatomy, and each with its own scale."""
    for k, depth in enumerate(depths):
        place = {"ImageOrientationPatient": CORONAL, "ImagePositionPatient": [-4, depth, 7]}
        scale = {"RescaleSlope": 1, "RescaleIntercept": -1000 - k, "SliceThickness": 9}
        path = folder / f"{prefix}{3 * k % 5}"
        write(path, STORED[k], InstanceNumber=9 - k, **place, **scale, **attributes)
    return folder


def test_a_ct_slice_behind_a_tiff_preamble_is_in_hounsfield_units(tmp_path):
    scale = {"RescaleSlope": 2, "RescaleIntercept": -1024}
    image = read_image(write(tmp_path / "a.dcm", STORED[0], b"II*\0".ljust(128, b"\0"), **scale))
    assert_array_equal(image.data, 2 * STORED[0].astype(int) - 1024)
    assert (image.spacing, image.unit, image.value_unit) == ((0.5, 0.75), "mm", "HU")


def test_padding_is_masked(tmp_path):
    path = write(tmp_path / "a.dcm", np.where(STORED[0] > 1500, -2000, np.int16(STORED[0])))
    file = pydicom.dcmread(path)
    file.add_new("PixelPaddingValue", "SS", -2000)
    file.save_as(path)
    assert_array_equal(read_image(path).mask, STORED[0] <= 1500)


def test_a_series_is_sorted_by_position_and_its_labels_lie_over_it(tmp_path):
    folder = write_series(tmp_path / "head")
    (folder / "notes.txt").write_text("not a slice")
    image = read_image(folder)
    assert_array_equal(image.data, STORED - 1000.0 - np.arange(5)[:, None, None])
    assert image.spacing == (3, 0.5, 0.75)
    [outcome] = segment_files(folder, tmp_path / "out", n_clusters=2, method="fcm", pictures=False)
    labels = nibabel.load(outcome.record["outputs"][0])
    assert labels.shape == (8, 6, 5)
    # Column 4, row 2 of slice 1 is 3 mm to the left of that slice's corner, and 1 mm below it.
    assert_allclose(labels.affine @ [4, 2, 1, 1], [4 - 3, -13, 7 - 1, 1])


def test_each_series_in_a_folder_is_an_image_and_a_damaged_file_fails_alone(tmp_path):
    folder = write_series(tmp_path / "study")
    write_series(folder, (0, 1, 2), "OTHER", SeriesInstanceUID="1.2.4")
    cut = write(folder / "scout.dcm", STORED[0])
    cut.write_bytes(cut.read_bytes()[:-20])
    with pytest.raises(ValueError, match=r"3 series.*--page"):
        read_image(folder)
    for _ in range(2):
        outcomes = segment_files(
            folder, tmp_path / "out", n_clusters=2, method="fcm", pictures=False, jobs=1
        )
    assert [each.record.get("shape") for each in outcomes] == [[5, 6, 8], [3, 6, 8], None]
    assert "scout.dcm: the DICOM file is truncated" in str(outcomes[2].error)
    assert len(list(tmp_path.glob("out/*.json"))) == 2


def test_a_missing_slice_gives_no_false_spacing(tmp_path):
    with pytest.warns(UserWarning, match="3 to 6 mm apart"):
        assert read_image(write_series(tmp_path / "a", (0, 3, 9, 12))).spacing is None


def test_repeated_positions_and_cine_frames_are_time(tmp_path):
    write_series(tmp_path / "a", (0, 2), "LATE", AcquisitionNumber=2)
    image = read_image(write_series(tmp_path / "a", (0, 2), "EARLY", AcquisitionNumber=1))
    assert (image.shape, image.frame_shape) == ((2, 2, 6, 8), (2, 6, 8))
    cine = read_image(write(tmp_path / "b.dcm", STORED, FrameTime=40, Modality="US"))
    assert (cine.timing, cine.spacing) == ((40, "ms"), (0.5, 0.75))
    assert_array_equal(cine.data, STORED)


def test_an_enhanced_file_keeps_places_and_scales_for_each_frame(tmp_path):
    shared = dataset(
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=CORONAL)],
        PixelMeasuresSequence=[dataset(PixelSpacing=[1.5, 2])],
    )
    frames = [
        dataset(
            PlanePositionSequence=[dataset(ImagePositionPatient=[0, -4 * k, 0])],
            PixelValueTransformationSequence=[dataset(RescaleSlope=0.5, RescaleIntercept=k)],
        )
        for k in range(5)
    ]
    groups = {
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": frames,
    }
    image = read_image(write(tmp_path / "a.dcm", STORED, **groups))
    assert_array_equal(image.data, (STORED / 2 + np.arange(5)[:, None, None])[::-1])
    assert image.spacing == (4, 1.5, 2)


def test_compressed_colour(tmp_path):
    rgb = np.moveaxis(STORED[:3], 0, -1).astype(np.uint8, order="C")
    file = pydicom.dcmread(write(tmp_path / "a.dcm", rgb, colours="RGB"))
    file.compress(pydicom.uid.RLELossless)
    file.save_as(tmp_path / "a.dcm")
    assert_array_equal(read_image(tmp_path / "a.dcm").data, rgb)


def test_without_pydicom_the_error_names_the_extra(tmp_path, monkeypatch):
    folder = write_series(tmp_path / "a")
    monkeypatch.setitem(sys.modules, "pydicom", None)
    [outcome] = segment_files(folder, tmp_path / "out")
    assert 'pip install ".[dicom]"' in str(outcome.error)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (pydicom.uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (
            pydicom.uid.JPEGLosslessSV1,
            partial(imagecodecs.jpeg8_encode, lossless=True, bitspersample=16),
        ),
    ],
)
def test_an_archives_lossless_compression_keeps_signed_values(tmp_path, syntax, encode):
    signed = np.int16(STORED[0]) - 1000
    file = pydicom.dcmread(write(tmp_path / "a.dcm", signed))
    file.PixelData = pydicom.encaps.encapsulate([bytes(encode(signed.view(np.uint16)))])
    file["PixelData"].VR = "OB"
    file.file_meta.TransferSyntaxUID = syntax
    file.save_as(tmp_path / "a.dcm")
    assert_array_equal(read_image(tmp_path / "a.dcm").data, signed)
