"""`cluster` and `predict` replace their own earlier results, and nothing else."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import textbook

import fuzzymoo as fm
from fuzzymoo.cli.app import run

FRAME = pd.DataFrame(textbook.blobs()[0], columns=["a", "b"])


@pytest.fixture(autouse=True)
def _table_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("t.csv", index=False)


def cluster(arguments, pictures="--no-pictures"):
    return run(["cluster", "-c", "3", "--method", "fcm", pictures, *arguments.split()])


def results():
    return sorted(path.name for path in Path().glob("*.clusters.*"))


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("-o report.xlsx", "report.xlsx"),
        ("-o sales.csv", "sales.csv"),
        ("--save package.json", "package.json"),
        ("-o out.csv --pictures", "out.summary.png"),
    ],
)
def test_a_given_name_replaces_the_users_file_only_by_force(capsys, arguments, name):
    Path(name).write_text('{"mine": 1}')
    assert cluster(f"t.csv {arguments}") == 2
    assert f"{name} exists" in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == sorted([name, "t.csv"])
    if "pictures" not in arguments:
        assert cluster(f"t.csv {arguments} --force") == 0
        assert Path(name).read_bytes() != b'{"mine": 1}'
        assert cluster(f"t.csv {arguments}") == 0


def test_predict_follows_the_same_rule():
    assert cluster("t.csv --save m.json") == 0
    Path("mine.csv").write_text("a,b\n1,2\n")
    assert run(["predict", "m.json", "t.csv", "-o", "mine.csv"]) == 2
    assert run(["predict", "m.json", "t.csv", "-o", "t.csv", "--force"]) == 2
    assert run(["predict", "m.json", "t.csv", "-o", "mine.csv", "--force"]) == 0


def test_namesakes_and_sheets_each_keep_their_result():
    Path("b").mkdir()
    FRAME[:60].to_csv("b/t.csv", index=False)
    with pd.ExcelWriter("w.xlsx") as book:
        FRAME.to_excel(book, sheet_name="May", index=False)
        FRAME[:60].to_excel(book, sheet_name="June", index=False)
    for arguments in ["t.csv", "b/t.csv", "w.xlsx", "w.xlsx --sheet June"] * 2:
        assert cluster(arguments) == 0
    assert results() == [
        "b.t.clusters.csv",
        "t.clusters.csv",
        "w.June.clusters.xlsx",
        "w.clusters.xlsx",
    ]
    assert len(pd.read_csv("t.clusters.csv")) == len(pd.read_excel("w.clusters.xlsx")) == 90


def test_a_changed_input_replaces_its_result_but_an_edited_result_stays(capsys):
    assert cluster("t.csv") == 0
    FRAME[:60].to_csv("t.csv", index=False)
    assert cluster("t.csv") == 0
    edited = pd.read_csv("t.clusters.csv").assign(cluster=7)
    assert len(edited) == 60
    edited.to_csv("t.clusters.csv", index=False)
    assert cluster("t.csv") == 0
    assert "Kept t.clusters.csv" in capsys.readouterr().err
    assert results() == ["t-2.clusters.csv", "t.clusters.csv"]


def test_results_with_no_record_are_known_by_their_content():
    assert cluster("t.csv --save m.json", "--pictures") == 0
    shutil.rmtree(".fuzzymoo")
    assert cluster("t.csv --save m.json", "--pictures") == 0
    assert results() == ["t.clusters.csv", "t.clusters.summary.png"]
    fm.cluster_table(FRAME + 1, 3, "fcm").write("t.clusters.csv")
    assert cluster("t.csv") == 0
    assert "t-2.clusters.csv" in results()
    fm.cluster_table(FRAME, 3, "fcm").to_frame().assign(cluster=0).to_csv("moved.csv", index=False)
    assert cluster("t.csv -o moved.csv") == 2


def test_an_interrupted_run_leaves_nothing(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("fuzzymoo.cli.table_outputs.save_model", interrupt)
    assert cluster("t.csv --save m.json") == 130
    assert [path.name for path in Path().iterdir()] == ["t.csv"]
