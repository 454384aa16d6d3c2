import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import textbook
from PIL import Image

import fuzzymoo as fm
from fuzzymoo.cli.app import run

POINTS, GROUPS = textbook.blobs()
FRAME = pd.DataFrame({"id": range(90), "a": POINTS[:, 0], "b, mg": 1000 * POINTS[:, 1]})
QUICK = ["-c", "3", "--no-pictures"]


@pytest.fixture(autouse=True)
def _table_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.assign(label=GROUPS).to_csv("t.csv", index=False)


def test_with_no_options_it_says_what_it_did(capsys):
    assert run(["cluster", "t.csv"]) == 0
    said = capsys.readouterr().out
    for part in ("3 clusters in 90 rows", "id (an id)", "label (known", "Scaled by", "ARI 1.000"):
        assert part in said
    assert pd.read_csv("t.clusters.csv")["cluster"].tolist() == GROUPS.tolist()
    assert Path("t.clusters.summary.png").exists()


def test_the_summary_explains_each_cluster_by_its_rows_means(capsys):
    spend = np.exp(3 * GROUPS + np.sin(np.arange(90)) / 2)
    FRAME.assign(spend=spend, shop=np.take(["x", "y", "z"], GROUPS)).to_csv("t.csv", index=False)
    assert run(["cluster", "t.csv", *QUICK, "--stability", "--log", "spend"]) == 0
    said = capsys.readouterr().out
    assert "On a logarithmic scale: spend" in said
    assert "Mean of each cluster's rows" in said
    assert f" {spend[GROUPS == 0].mean():.4g}" in said
    assert said.count("Stability 1.00 (stable)") == said.count("(100%)") == 3


def test_a_continuum_comes_with_commands_that_segment_it(capsys):
    cloud = np.random.default_rng(0).uniform(size=(300, 3))
    pd.DataFrame(cloud, columns=["a", "b", "c d"]).to_csv("t.csv", index=False)
    assert run(["cluster", "t.csv", "--no-pictures", "--ignore", "c d"]) == 0
    said = capsys.readouterr().out
    assert "one continuum" in said
    command = shlex.split(next(line for line in said.splitlines() if "fuzzymoo cluster" in line))
    assert run([*command[1:], "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["n_clusters"], record["features"]) == (int(command[-1]), ["a", "b"])


def test_json_is_alone_on_standard_output(capsys):
    assert run(["cluster", "t.csv", *QUICK, "--json", "--ignore", "label"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["n_clusters"], record["features"]) == (3, ["a", "b, mg"])
    means = FRAME.groupby(GROUPS).mean().to_numpy()[:, 1:]
    assert (np.abs(record["centers"] - means) < [0.1, 100]).all()


@pytest.mark.parametrize(
    ("options", "features"),
    [(["--columns", "a,id"], ["id", "a"]), (["--ignore", "b, mg", "--ignore", "id"], ["a"])],
)
def test_lists_of_columns(capsys, options, features):
    assert run(["cluster", "t.csv", *QUICK, "--json", "--no-scale", *options]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["features"], record["scaled"]) == (features, False)


def test_predict_repeats_the_fit_on_reordered_columns():
    assert run(["cluster", "t.csv", *QUICK, "--save", "m.json", "-o", "out/fit.csv"]) == 0
    FRAME.iloc[:, ::-1].to_parquet("new.parquet")
    assert run(["predict", "m.json", "new.parquet", "-o", "new.csv"]) == 0
    added = ["cluster", "membership_0", "membership_1", "membership_2"]
    pd.testing.assert_frame_equal(pd.read_csv("new.csv")[added], pd.read_csv("out/fit.csv")[added])


def test_a_saved_model_remembers_what_stands_for_an_empty_cell():
    FRAME.assign(a=FRAME.a.mask(FRAME.id % 9 == 0, -1)).to_csv("t.csv", index=False)
    assert run(["cluster", "t.csv", *QUICK, "--missing", "-1", "--save", "m.json", "-o", "a"]) == 0
    assert run(["predict", "m.json", "t.csv", "-o", "b/"]) == 0
    assert fm.load_model("m.json").missing == (-1,)
    assert Path("a/t.clusters.csv").read_text() == Path("b/t.clusters.csv").read_text()


def test_predict_labels_an_image(capsys):
    picture = np.tile(np.repeat(np.uint8([30, 220]), 8), (16, 1))
    fm.save_model(fm.segment(picture, 2, "fcm"), "m.json")
    Image.fromarray(picture.T).save("p.png")
    assert run(["predict", "m.json", "p.png", "-o", "out"]) == 0
    assert np.array_equal(Image.open("out/p.labels.png"), picture.T > 100)
    assert run(["predict", "m.json", "t.csv"]) == 2
    assert "fitted on an image" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cluster absent.csv", "no file absent.csv"),
        ("cluster t.csv -o t.csv", "is an input"),
        ("cluster t.csv --save t.csv", "saved to a .json"),
        ("cluster t.csv -o o.csv --save o.csv", "saved to a .json"),
        ("cluster t.csv -o o.png", "use .csv"),
        ("cluster t.csv --truth lable", "no column 'lable'"),
        ("cluster t.csv --encoding nonesuch", "not the name of an encoding"),
        ("cluster t.csv --missing n.d.", "give numbers"),
        ("cluster t.csv --missing age=9", "no column 'age'"),
        ("cluster t.csv --log id", "not clustered as numbers"),
        ("cluster t.csv --profiles", "3 or more columns"),
        ("cluster t.csv --distances", "not a matrix of distances"),
        ("cluster t.csv --censored zero", "limit, half or empty"),
        ("cluster t.csv -c 91", "90"),
        ("predict t.csv t.csv", "not a model file"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(capsys, arguments, cause):
    before = Path("t.csv").read_bytes()
    assert run(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert [path.read_bytes() for path in Path().iterdir()] == [before]
