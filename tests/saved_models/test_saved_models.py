import hashlib
import json
import pickle
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import textbook

import fuzzymoo as fm
from fuzzymoo import saved_models
from fuzzymoo.clustering.methods.fcm import FCM
from fuzzymoo.clustering.methods.lookup import method_name
from fuzzymoo.clustering.registry import METHODS

SAVED = Path(__file__).parent / "saved"
POINTS = textbook.blobs()[0]
FRAME = pd.DataFrame(POINTS * [1, 1000] + 1, columns=["length", "Body mass"])
PICTURE = np.random.default_rng(0).normal(np.repeat([60, 190], 12), 12, (24, 24)).astype(np.uint8)
ROUGH_FIT = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def reloaded(tmp_path):
    def reloaded(fitted, **options):
        fm.save_model(fitted, tmp_path / "model.json")
        return fm.load_model(tmp_path / "model.json", **options)

    return reloaded


def names_for(kind):
    names = [name for name, entry in METHODS.items() if entry.data in ("any", kind)]
    is_image = kind == "images"
    return ["auto", *(n for n in names if fm.clustering.make_method(n, is_image).is_reusable)]


@ROUGH_FIT
@pytest.mark.parametrize("method", names_for("tables"))
def test_every_table_method_predicts_exactly_what_it_fitted(reloaded, method):
    result = fm.cluster_table(FRAME, 3, method, max_iter=5)
    model = reloaded(result)
    assert model.model.method == result.model.model.method
    assert np.array_equal(model.centers, result.centers)
    assert np.array_equal(model.predict(FRAME), result.labels)
    assert np.array_equal(model.predict_proba(FRAME), result.membership)
    assert np.array_equal(model.predict_proba(FRAME.to_numpy()), result.membership)


@ROUGH_FIT
@pytest.mark.parametrize("method", names_for("images"))
def test_every_image_method_predicts_exactly_what_it_fitted(reloaded, method):
    count = "auto" if method == "defects" else 2  # Its models count each image's clusters anew.
    result = fm.segment(PICTURE, count, method, max_iter=5)
    again = fm.segment(PICTURE, model=reloaded(result))
    assert np.array_equal(again.labels, result.labels)
    assert np.array_equal(again.membership, result.membership)


@pytest.mark.parametrize("data", [FRAME, POINTS, POINTS.astype(np.float32)], ids=type)
def test_an_estimator(reloaded, data):
    estimator = fm.FuzzyCMeans(3, random_state=0).fit(data)
    assert np.array_equal(reloaded(estimator).predict_proba(data), estimator.predict_proba(data))


def test_columns_are_matched_by_name(reloaded):
    result = fm.cluster_table(FRAME, 3, "fcm")
    model = reloaded(result)
    other = pd.DataFrame({"extra": 1.5, "body_mass": FRAME["Body mass"], "Length": FRAME["length"]})
    assert np.array_equal(model.predict_proba(other), result.membership)
    assert model.predict(other[:1].assign(Length=np.nan)) == result.labels[0]
    with pytest.raises(ValueError, match="no column 'length'"):
        model.predict(other.drop(columns="Length"))
    with pytest.raises(ValueError, match="2 columns, but the data has 1"):
        model.predict(POINTS[:, :1])


def test_an_image_in_another_range_is_refused(reloaded):
    model = reloaded(fm.segment(PICTURE, 2, "fcm"))
    assert fm.segment(PICTURE.astype(float), model=model).sizes.tolist() == [288, 288]
    for other in (PICTURE / 255, PICTURE.astype(np.uint16) * 257):
        with pytest.raises(ValueError, match="fitted on uint8 pixels"):
            fm.segment(other, model=model)


@pytest.mark.parametrize(("fitted", "given"), [(1, 255), (255, 1)])
def test_a_model_of_floats_refuses_floats_of_the_other_usual_range(reloaded, fitted, given):
    model = reloaded(fm.segment(PICTURE / fitted, 2, "fcm"))
    with pytest.raises(ValueError, match="convert the image"):
        fm.segment(PICTURE / given, model=model)


def test_version_1_files_keep_opening():
    """Never regenerate these files: they stand for the ones that users have."""
    rows = np.array([[0.7, 2500.0], [1.9, 5000.0]])
    expected = textbook.membership(rows / [0.5, 1000], np.array([[1, 2], [4, 6]]), 2)
    table = pd.DataFrame({"mass": rows[:, 1], "length": rows[:, 0]})
    np.testing.assert_allclose(
        fm.load_model(SAVED / "table-v1.json").predict_proba(table), expected
    )

    found = fm.segment(PICTURE, model=fm.load_model(SAVED / "image-v1.json")).membership
    expected = textbook.membership(PICTURE.reshape(-1, 1), np.array([[40.0], [120], [200]]), 1.5)
    np.testing.assert_allclose(found.reshape(-1, 3), expected, atol=1e-5)


def test_a_version_1_file_of_the_default_table_method_keeps_its_labels():
    """Fitted on a long thin group about (0, 0) and a small round one about (12, 3000)."""
    model = fm.load_model(SAVED / "mixture-v1.json")
    assert method_name(model.model.method) == "mixture"
    rows = [[0, 0], [12, 3000], [12, 0], [np.nan, 3000], [-9999, 3000], [-8, np.nan]]
    table = pd.DataFrame(rows, columns=["length", "mass"])
    assert model.predict(table).tolist() == [0, 1, 0, 1, 1, 0]
    rows = [[0, 0], [12, 0], [9, 2000], [np.nan, 2000], [-9999, 3000]]
    as_0_1_0_gave = [
        1.0,
        0.999999999999998,
        0.006397647694409341,
        0.015206914683541618,
        6.155462072129829e-11,
    ]
    np.testing.assert_allclose(model.predict_proba(rows)[:, 0], as_0_1_0_gave, rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "levels"),
    [("grey", [50, 125, 200]), ("colour", [[40, 50, 160], [200, 70, 60], [150, 220, 120]])],
)
def test_a_version_1_file_of_the_default_image_method_keeps_its_labels(name, levels):
    """Fitted on upright stripes of these levels, under noise of 30."""
    model = fm.load_model(SAVED / f"noise-aware-{name}-v1.json")
    assert method_name(model.method) == "noise-aware"
    np.testing.assert_allclose(model.centers.squeeze(), levels, atol=4)
    stripes = np.tile(np.repeat([2, 0, 1], 16), (40, 1)).T
    noisy = np.random.default_rng(1).normal(np.array(levels)[stripes], 30)
    labels = fm.segment(noisy.clip(0, 255).astype(np.uint8), model=model).labels
    assert np.mean(labels == stripes) > 0.99  # the nearest level to each grey pixel scores 0.86


def rewritten(tmp_path, **changes):
    """The stored table model with other values, and the checksum that the format asks for."""
    document = json.loads((SAVED / "table-v1.json").read_text()) | changes
    del document["checksum"]
    text = json.dumps(document, sort_keys=True, separators=(",", ":"))
    document["checksum"] = hashlib.sha256(text.encode()).hexdigest()
    (tmp_path / "model.json").write_text(json.dumps(document, indent=4, sort_keys=True))
    return tmp_path / "model.json"


def test_layout_is_not_damage(tmp_path):
    assert fm.load_model(rewritten(tmp_path)).centers.tolist() == [[0.5, 2000], [2, 6000]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 3}, "newer fuzzymoo.*version 3"),
        ({"version": "1"}, "damaged"),
        ({"format": "other"}, "not a model file"),
        ({"method": "later"}, "the method 'later'"),
        ({"settings": {"later": 1}}, "newer fuzzymoo.*'later'"),
        ({"settings": {"m": 0.5}}, "damaged.*m "),
        ({"settings": {"m": "this:s"}}, "damaged"),
        ({"settings": []}, "damaged"),
        ({"columns": ["length"]}, "damaged.*2 different names"),
        ({"divisors": [0, 1]}, "damaged.*positive"),
        ({"logarithms": {"length": 0}}, "damaged.*positive"),
        ({"logarithms": {"width": 1}}, "damaged.*'width'"),
        ({"categories": {"mass": {"levels": list("abc"), "ordered": False}}}, "damaged"),
        ({"parameters": {}}, "damaged.*lacks 'centers'"),
        ({"parameters": {"centers": {"type": "object", "values": [[1, 2]]}}}, "damaged"),
        ({"parameters": {"centers": {"type": "float64", "values": [[1, 2], [3]]}}}, "damaged"),
        ({"parameters": {"centers": {"type": "float64", "values": [[1, None]]}}}, "damaged"),
    ],
)
def test_a_newer_or_senseless_file_is_refused(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        fm.load_model(rewritten(tmp_path, **changes))


def test_no_cut_or_changed_byte_gives_another_model(tmp_path):
    content, path = (SAVED / "table-v1.json").read_bytes().strip(), tmp_path / "model.json"
    for place in range(len(content)):
        changed = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
        for damaged in (content[:place], changed):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match=r"damaged|not a model file"):
                fm.load_model(path)


def test_a_pickle_or_an_oversized_file_is_not_opened(tmp_path, monkeypatch):
    (tmp_path / "model.json").write_bytes(pickle.dumps({"centers": [1]}))
    with pytest.raises(ValueError, match="not a model file"):
        fm.load_model(tmp_path / "model.json")
    monkeypatch.setattr(saved_models, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="past the limit"):
        fm.load_model(SAVED / "table-v1.json")


def test_a_module_that_the_file_names_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "named_in_a_file.py").write_text("class Method: pass")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ValueError, match="doesn't have"):
        fm.load_model(rewritten(tmp_path, method="named_in_a_file:Method"))
    assert "named_in_a_file" not in sys.modules


INNER = FCM(1.5)


@dataclass(frozen=True)
class Mine(FCM):
    reach: float = np.inf
    sizes: tuple = (1, (2.5, None))
    inner: FCM = INNER


def test_a_method_of_your_own_loads_when_you_pass_its_class(reloaded):
    estimator = fm.FuzzyClustering(3, Mine(2.0), random_state=0).fit(POINTS)
    assert reloaded(estimator, methods=[Mine]).model.method == Mine(2.0)
    with pytest.raises(ValueError, match="methods="):
        reloaded(estimator)


def test_an_unfitted_estimator_cannot_be_saved(reloaded):
    with pytest.raises(ValueError, match="give a fitted"):
        reloaded(fm.FuzzyCMeans())
