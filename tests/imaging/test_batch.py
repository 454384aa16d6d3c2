import errno
import json
import os
import shutil

import numpy as np
import PIL.Image
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

from fuzzymoo.common.ownership import Ownership
from fuzzymoo.imaging import read_image, segment, write_labels
from fuzzymoo.imaging.batch import files as batch
from fuzzymoo.imaging.batch import results
from fuzzymoo.imaging.batch.naming import Namer
from fuzzymoo.imaging.batch.sources import Source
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


def test_an_edited_result_is_the_users(tmp_path):
    run(write(tmp_path / "a.png"), tmp_path / "out")
    corrected = write(tmp_path / "out/a.labels.png", (1, 0)).read_bytes()
    for _ in range(2):
        run(tmp_path / "a.png", tmp_path / "out", force=True)
    assert (tmp_path / "out/a.labels.png").read_bytes() == corrected
    assert names(tmp_path / "out", "*.json") == ["a.json", "a.png.json"]


def test_results_with_no_hidden_record_are_known_by_their_json(tmp_path):
    run(write(tmp_path / "a.png"), tmp_path, save=tmp_path / "model.json")
    shutil.rmtree(tmp_path / ".fuzzymoo")  # As 0.1.0 left them.
    (tmp_path / "a.labels.png").chmod(0o600)
    before = names(tmp_path)
    write(tmp_path / "a.png", (200, 40))
    run(tmp_path, tmp_path, save=tmp_path / "model.json")
    assert names(tmp_path) == before
    assert_array_equal(labels(tmp_path / "a.labels.png"), 1 - HALVES)
    assert (tmp_path / "a.labels.png").stat().st_mode & 0o777 == 0o600

    shutil.rmtree(tmp_path / ".fuzzymoo")
    os.utime(tmp_path / "a.json", (0, 0))  # So the labels have been edited since.
    run(tmp_path / "a.png", tmp_path)
    assert names(tmp_path, "*.labels.png") == ["a.labels.png", "a.png.labels.png"]


def test_each_page_keeps_its_result(tmp_path):
    np.save(tmp_path / "a.npy", [HALVES, 1 - HALVES])
    for page in 0, 1, 0, 1:
        run(tmp_path / "a.npy", tmp_path / "out", page=page)
    assert names(tmp_path / "out", "*.json") == ["a.json", "a.npy-page1.json"]


def test_save_needs_force_to_replace_a_users_file(tmp_path):
    own = tmp_path / "package.json"
    own.write_text("{}")
    with pytest.raises(ValueError, match=r"package\.json exists.*--force"):
        run(write(tmp_path / "a.png"), tmp_path / "out", save=own)
    assert own.read_text() == "{}"
    run(tmp_path / "a.png", tmp_path / "out", save=own, force=True)
    assert load_model(own).n_clusters == 2


def test_a_batch_that_comes_between_loses_nothing(tmp_path):
    def another_batch(outcome):
        if outcome.path.name == "a.png":
            run(write(tmp_path / "y/b.png", (200, 40)), tmp_path / "out")

    write(tmp_path / "x/a.png")
    write(tmp_path / "x/b.png")
    run(tmp_path / "x", tmp_path / "out", on_outcome=another_batch)
    assert_array_equal(labels(tmp_path / "out/b.labels.png"), 1 - HALVES)
    assert_array_equal(labels(tmp_path / "out/b.png.labels.png"), HALVES)


def test_a_tables_summary_is_no_input(tmp_path):
    Figure().savefig(tmp_path / "sales.clusters.summary.png")
    write(tmp_path / "holiday.summary.png")
    assert [each.path.name for each in run(tmp_path, tmp_path / "out")] == ["holiday.summary.png"]


def test_namesakes_are_numbered_without_a_search(tmp_path, monkeypatch):
    sources = [Source(tmp_path / f"{k}/images/a.png") for k in range(200)]
    tries = []
    monkeypatch.setattr(Ownership, "is_free", lambda *arguments: not tries.append(arguments))
    namer = Namer(sources, tmp_path, None)
    assert len({namer.take(source, [".json"])[0] for source in sources}) == len(tries) == 200


def test_an_error_names_the_users_folder(tmp_path, monkeypatch):
    def fail(path, *_):
        raise OSError(errno.EDQUOT, "Over quota", str(path))

    monkeypatch.setattr(results, "write_labels", fail)
    [outcome] = run(write(tmp_path / "a.png"), tmp_path / "out")
    assert outcome.error.filename == str(tmp_path / "out/a.labels.png")


def test_no_writer_replaces_its_input(tmp_path):
    path = write(tmp_path / "a.png")
    result = segment(path, 2, "fcm")
    for overwrite in result.plot, lambda to: write_labels(to, result.labels, read_image(path)):
        with pytest.raises(ValueError, match="is an input"):
            overwrite(path)


def test_each_image_of_a_shared_model_has_its_own_light(tmp_path):
    y, x = np.indices((128, 128))
    marks = np.hypot(y % 32 - 16, x % 32 - 16) < 8
    lights = np.linspace(0.35, 1, 128)[[x, y, 127 - x]]
    pages = np.random.default_rng(0).normal((200 - 110 * marks) * lights, 4).astype(np.uint8)
    for k, page in enumerate(pages):
        PIL.Image.fromarray(page).save(tmp_path / f"{k}.png")
    options = {"n_clusters": "auto", "method": "auto", "shared_model": True, "field": True}
    run(tmp_path, tmp_path / "out", **options)
    for k, light in enumerate(lights):
        assert np.mean(labels(tmp_path / f"out/{k}.labels.png") != ~marks) < 0.01
        field = read_image(tmp_path / f"out/{k}.field.tif").data
        assert np.corrcoef(field.ravel(), light.ravel())[0, 1] > 0.99
