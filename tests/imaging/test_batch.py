import errno
import json
import shutil

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal

from fuzzymoo.imaging.batch import files as batch
from fuzzymoo.imaging.batch import results
from fuzzymoo.saved_models import load_model

HALVES = np.repeat([[0, 1]], 12, axis=1).repeat(16, axis=0)


def write(path, levels=(40, 200), dtype=np.uint8):
    path.parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(np.array(levels, dtype)[HALVES]).save(path)
    return path


def run(inputs, output, **options):
    quick = {"n_clusters": 2, "method": "fcm", "pictures": False, "jobs": 1}
    return batch.segment_files(inputs, output, **quick | options)


def labels(path):
    with PIL.Image.open(path) as picture:
        return np.asarray(picture)


def names(folder, pattern="*"):
    return sorted(path.name for path in folder.glob(pattern) if path.name != ".fuzzymoo")


def test_a_bad_file_is_reported_and_the_rest_finish(tmp_path):
    write(tmp_path / "a.PNG")
    (tmp_path / "b.png").write_text("no picture")
    write(tmp_path / "c é.bmp")
    (tmp_path / "notes.txt").write_text("not for segmenting")
    (tmp_path / "._a.PNG").write_text("what macOS leaves on a USB stick")
    outcomes = run(tmp_path, tmp_path / "out")
    assert [bool(outcome.error) for outcome in outcomes] == [False, True, False]
    assert names(tmp_path / "out") == [
        stem + ending
        for stem in ("a", "c é")
        for ending in (".clusters.csv", ".json", ".labels.png")
    ]
    assert_array_equal(labels(tmp_path / "out/a.labels.png"), HALVES)
    table = np.loadtxt(tmp_path / "out/a.clusters.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(table, [[0, 192, 0.5, 40], [1, 192, 0.5, 200]])


@pytest.mark.parametrize("together", [True, False])
def test_namesakes_never_share_results(tmp_path, together):
    given = ["x/a.png", "x/a.bmp", "y/a.png", "y/A.tif", "y/x/a.png", "x/a.png.bmp"]
    paths = [write(tmp_path / name, (k, 200)) for k, name in enumerate(given)]
    for _ in range(2):
        for inputs in [paths] if together else paths:
            run(inputs, tmp_path / "out")
    records = [json.loads(path.read_text()) for path in (tmp_path / "out").glob("*.json")]
    assert sorted(round(record["centers"][0][0]) for record in records) == list(range(len(given)))


def test_a_result_is_refreshed_when_a_namesake_joins_the_batch(tmp_path):
    run(write(tmp_path / "a.png"), tmp_path / "out")
    run([tmp_path / "a.png", write(tmp_path / "a.bmp")], tmp_path / "out")
    assert names(tmp_path / "out", "*.json") == ["a.bmp.json", "a.json"]


def test_a_users_own_files_are_never_replaced(tmp_path):
    (tmp_path / "a.json").write_text('{"EchoTime": 0.03}')
    own = write(tmp_path / "b.labels.png", (7, 9)).read_bytes()
    run([write(tmp_path / "a.png"), write(tmp_path / "b.png")], tmp_path)
    assert (tmp_path / "a.json").read_text() == '{"EchoTime": 0.03}'
    assert (tmp_path / "b.labels.png").read_bytes() == own
    assert names(tmp_path, "*.png.json") == ["a.png.json", "b.png.json"]
    with pytest.raises(ValueError, match="is an input"):
        run(tmp_path / "a.png", tmp_path, truth=tmp_path / "a.png.labels.png")


def test_a_second_run_skips_the_first_runs_results_even_after_a_move(tmp_path):
    first, moved = tmp_path / "first", tmp_path / "moved"
    write(first / "a.png")
    write(first / "house.front.png")
    run(first, first, memberships=True)
    before = names(first)
    shutil.move(first, moved)
    for inputs in (moved, sorted(moved.glob("[!.]*"))):
        assert [each.path.name for each in run(inputs, moved)] == ["a.png", "house.front.png"]
    assert names(moved) == before


def test_masks_and_truths_are_matched_by_stem(tmp_path):
    for stem in "ab":
        write(tmp_path / f"in/{stem}.png")
        write(tmp_path / f"truth/{stem}.tif", (5, 3))
    write(tmp_path / "masks/a.bmp", (0, 255))
    overlays = {"mask": tmp_path / "masks", "truth": tmp_path / "truth"}
    masked, unmatched = run(tmp_path / "in", tmp_path / "out", n_clusters=1, **overlays)
    assert (masked.record["sizes"], masked.record["scores"]["accuracy"]) == ([192], 1)
    assert isinstance(unmatched.error, FileNotFoundError)


@pytest.mark.parametrize("method", ["fcm", "auto"])
def test_a_shared_model_gives_a_label_one_meaning(tmp_path, method):
    write(tmp_path / "a.png", (20, 120))
    write(tmp_path / "b.png", (120, 220))
    write(tmp_path / "c.png", (5000, 50_000), np.uint16)
    (tmp_path / "d.png").touch()
    options = {"n_clusters": 3, "method": method, "save": tmp_path / "out/a.json"}
    outcomes = run(tmp_path, tmp_path / "out", shared_model=True, **options)
    assert_array_equal(labels(tmp_path / "out/a.png.labels.png"), HALVES)
    assert_array_equal(labels(tmp_path / "out/b.labels.png"), HALVES + 1)
    assert "uint16" in str(outcomes[2].error)
    assert "empty" in str(outcomes[3].error)
    centers = load_model(tmp_path / "out/a.json").centers
    np.testing.assert_allclose(centers.ravel(), [20, 120, 220], atol=0.5)


@pytest.mark.parametrize("interruption", [KeyboardInterrupt(), OSError(errno.ENOSPC, "Disk full")])
def test_an_interrupted_run_leaves_the_earlier_results_whole(tmp_path, monkeypatch, interruption):
    def fail_halfway(path, *_):
        path.write_bytes(b"half")
        raise interruption

    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").rglob("*.*.*")}

    run(write(tmp_path / "a.png"), tmp_path / "out")
    before = contents()
    monkeypatch.setattr(results, "write_membership", fail_halfway)
    try:
        [outcome] = run(write(tmp_path / "a.png", (200, 40)), tmp_path / "out", memberships=True)
    except KeyboardInterrupt as error:
        outcome = batch.Outcome(None, {}, error)
    assert outcome.error.args[:1] == interruption.args[:1]
    assert contents() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "fmc"}, "unknown method"),
        ({"n_clusters": 10**9}, "n_clusters"),
        ({"jobs": 0}, "jobs"),
        ({"save": "model.json"}, "--shared-model"),
        ({"save": "model.png"}, r"\.json"),
    ],
)
def test_a_mistake_in_the_options_stops_the_batch_at_once(tmp_path, options, cause):
    with pytest.raises(ValueError, match=cause):
        run([write(tmp_path / "a.png"), write(tmp_path / "b.png")], tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_folder_with_no_images(tmp_path):
    with pytest.raises(ValueError, match="no images in"):
        run(tmp_path, tmp_path / "out")
