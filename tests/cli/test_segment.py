import json

import nibabel
import numpy as np
import PIL.Image
import pytest
import scipy.io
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


def test_files_as_bands_and_their_saved_model(folder, capsys):
    PIL.Image.fromarray(np.uint8(90 * (STRIPES > 0))).save("x.png")
    PIL.Image.fromarray(np.uint8(90 * (STRIPES > 1))).save("y.png")
    assert segment("x.png y.png --bands -c 3 --method fcm --save m.json") == 0
    assert "x.png, y.png: 3 clusters" in capsys.readouterr().out
    assert run(["predict", "m.json", "y.png", "y.png", "--bands"]) == 2
    assert (
        run(["predict", "m.json", "x.png", "y.png", "--bands", "--no-pictures", "-o", "out"]) == 0
    )
    assert_array_equal(labels("x-bands"), STRIPES)


def test_several_peoples_segmentations_beside_their_photograph(folder, capsys):
    people = np.empty((1, 2), object)
    people[0] = [{"Segmentation": np.uint16(each + 1)} for each in (STRIPES, 0 * STRIPES)]
    scipy.io.savemat("a.mat", {"groundTruth": people})
    assert segment(". --truth . -c 3 --method fcm") == 0
    # The second person agrees on a third of the pairs, lacks log2(3) bits, and is a third covered.
    assert "PRI 0.6664, VI 0.7925, covering 0.6667" in capsys.readouterr().out


def test_predict_says_which_cloth_has_a_defect(folder, capsys):
    y, x = np.indices((128, 160))
    weave = 120 + 30 * np.sin(x) * np.sin(y)
    for seed, name in enumerate(["sound", "good", "holed"]):
        cloth = np.random.default_rng(seed).normal(weave, 4)
        cloth[50:66, 90:106] *= 0.3 if name == "holed" else 1
        PIL.Image.fromarray(np.uint8(cloth)).save(f"{name}.png")
    assert segment("sound.png --method defects --save cloth.json") == 0
    capsys.readouterr()
    assert (
        run(
            ["predict", "cloth.json", "good.png", "holed.png", "--no-pictures", "-j", "1", "--json"]
        )
        == 0
    )
    out, err = capsys.readouterr()
    assert "Defects in 1 of 2 images: holed.png" in err
    good, holed = (json.loads(line)["findings"] for line in out.splitlines())
    assert (good["has_defect"], holed["has_defect"]) == (False, True)
    [box] = holed["defects"]
    assert box["x"] < 98 < box["x"] + box["width"]
