import json

import nibabel
import numpy as np
import PIL.Image
import pytest
import tifffile
from numpy.testing import assert_array_equal

from fuzzymoo.cli.app import run

STRIPES = np.repeat([[0, 1, 2]], 16, axis=1).repeat(32, axis=0)
GREY = np.uint8(40 + 80 * STRIPES + np.random.default_rng(0).integers(-5, 6, STRIPES.shape))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PIL.Image.fromarray(GREY).save("a.png")
    return tmp_path


def segment(line):
    return run(["segment", "-o", "out", "--no-pictures", *line.split()])


def labels(stem):
    with PIL.Image.open(f"out/{stem}.labels.png") as picture:
        return np.asarray(picture)


def test_the_default_run(folder, capsys):
    PIL.Image.fromarray(np.uint8(2 - STRIPES)).save("truth.png")
    assert run(["segment", "a.png", "--truth", "truth.png"]) == 0
    printed = capsys.readouterr().out
    assert "a.png: 3 clusters" in printed
    assert all(index in printed for index in ("V_PC", "V_PE", "V_XB"))
    assert "accuracy 1.0000, Dice 1.0000, IoU 1.0000, ARI 1.0000" in printed
    written = {path.name for path in (folder / "fuzzymoo-results").glob("[!.]*")}
    assert written == {"a.labels.png", "a.summary.png", "a.clusters.csv", "a.json"}


def test_json_has_a_line_for_each_good_file_and_the_status_tells_of_a_bad_one(folder, capsys):
    (folder / "b.png").write_bytes((folder / "a.png").read_bytes()[:200])
    PIL.Image.fromarray(GREY).save("c.tif")
    assert segment(". -c 3 --method fcm --json --jobs 1") == 2
    out, err = capsys.readouterr()
    records = [json.loads(line) for line in out.splitlines()]
    assert records == [json.loads((folder / f"out/{stem}.json").read_text()) for stem in "ac"]
    np.testing.assert_allclose(records[0]["centers"], [[40], [120], [200]], atol=1)
    assert "Error: b.png: the PNG file is truncated" in err


def test_one_picture_in_any_units_gives_the_same_labels():
    np.save("deep.npy", GREY * np.uint16(257))
    np.save("unit.npy", np.float32(GREY / 255))
    np.save("wide.npy", np.float64(GREY))
    assert segment(". --jobs 1") == 0
    for stem in ("a", "deep", "unit", "wide"):
        assert_array_equal(labels(stem), STRIPES)


def test_labels_line_up_with_a_rotated_photo():
    exif = PIL.Image.Exif()
    exif[274] = 6
    PIL.Image.fromarray(GREY).save("photo.jpg", exif=exif, quality=95)
    assert segment("photo.jpg -c 3") == 0
    assert_array_equal(labels("photo"), np.rot90(STRIPES, -1))


def test_nan_and_mask_file_leave_pixels_out():
    image, expected = np.float32(GREY), np.where(STRIPES < 2, STRIPES, 255)
    image[5, 5], expected[5, 5] = np.nan, 255
    tifffile.imwrite("b.tif", image)
    PIL.Image.fromarray(STRIPES < 2).save("mask.png")
    assert segment("b.tif -c 2 --mask mask.png --memberships") == 0
    assert_array_equal(labels("b"), expected)
    total = tifffile.imread("out/b.membership.tif").sum(axis=0)
    np.testing.assert_allclose(total, expected != 255, atol=1e-5)


def test_a_nifti_volume_gives_a_nifti_volume(folder):
    affine = np.diag([1, 2, 3, 1])
    nibabel.Nifti1Image(np.dstack([GREY] * 3), affine).to_filename("scan.nii.gz")
    assert segment("scan.nii.gz -c 3") == 0
    result = nibabel.load("out/scan.labels.nii.gz")
    assert_array_equal(result.get_fdata(), np.dstack([STRIPES] * 3))
    assert_array_equal(result.affine, affine)
    table = np.genfromtxt("out/scan.clusters.csv", delimiter=",", names=True)
    assert_array_equal(table["volume"], [16 * 32 * 3 * 6] * 3)


def test_channel_axis_and_page_settle_an_array():
    np.save("bands.npy", np.stack([GREY, 255 - GREY]))
    assert segment("bands.npy -c 3 --method fcm --page 1") == 0
    assert_array_equal(labels("bands"), 2 - STRIPES)
    assert segment("bands.npy -c 3 --method fcm --channel-axis 0") == 0
    assert labels("bands.npy").shape == STRIPES.shape


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("absent.png", "absent.png: No such file"),
        ("a.png -c 1000000000", "n_clusters"),
        ("a.png -c 200 --method fcm", "200"),
        ("a.png --page 4", "no page 4"),
        ("a.png --channel-axis last", "channel-axis"),
        ("a.png --mask absent.png", "absent.png"),
        ("a.png -o a.png", "must be a folder"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(folder, capsys, line, cause):
    assert segment(line) == 2
    out, err = capsys.readouterr()
    [message] = [text for text in err.splitlines() if not text.startswith("Compiling")]
    assert cause in message
    assert not out
    assert [path.name for path in folder.iterdir()] == ["a.png"]


def test_a_multi_objective_method_draws_its_front_and_any_member_can_be_taken(folder, capsys):
    assert segment("a.png --method mifca --pictures --json") == 0
    front = json.loads(capsys.readouterr().out)["front"]
    assert (folder / "out/a.front.png").exists()
    other = next(member for member in front if not member["chosen"])
    assert segment(f"a.png --method mifca --member {other['member']}") == 0
    assert f"this is member {other['member']}" in capsys.readouterr().out
    assert json.loads((folder / "out/a.json").read_text())["centers"] == other["centers"]
