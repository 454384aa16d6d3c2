import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from study_code import blobs

from fuzzymoo.cli.app import run
from fuzzymoo.studies.reporting import report
from fuzzymoo.studies.reporting.folder import looks_ours


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, truth = blobs()
    table = pd.DataFrame({"id": range(90), "a": X[:, 0], "b": X[:, 1], "class": truth})
    table.to_csv("runs.csv", index=False)
    stripes = np.repeat(np.uint8([0, 1]), 8)[None].repeat(12, axis=0)
    noise = np.random.default_rng(0).integers(20, size=stripes.shape, dtype=np.uint8)
    Image.fromarray(50 + 120 * stripes + noise).save("stripes.png")
    Image.fromarray(255 * stripes).save("truth.png")


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(report._Page, "_placed", lambda *args: [])


def compare(line):
    return run(["compare", "--seeds", "2", "--budget", "60", *line.split()])


def test_an_image_with_its_truth(tmp_path, capsys):
    assert compare("stripes.png --truth truth.png --optimizers alternating,swap -o out") == 0
    assert capsys.readouterr().out.startswith("On stripes, the 2 optimizers tie")
    assert pd.read_csv("out/runs.csv").accuracy.tolist() == [1] * 4
    assert (tmp_path / "out/figures/1-stripes-segmentations.pdf").exists()
    written = [*Path("out").glob("[!.]*.*"), *Path("out/figures").glob("[!.]*")]
    assert all(map(looks_ours, written))


@pytest.mark.usefixtures("no_figures")
def test_tables_that_a_later_study_lacks_go_unless_edited_or_copied():
    assert compare("stripes.png --truth truth.png -c 2 --optimizers lion --ioh -o out") == 0
    shutil.copy("out/table-ari.tex", "out/table-kept.tex")
    Path("out/table-nmi.tex").write_text("% Edited.")
    assert compare("stripes.png -c 2 --optimizers swap --ioh -o out") == 0
    assert [path.parent.name for path in Path("out").glob("ioh/*/*.json")] == ["1-swap"]
    left = {path.stem.removeprefix("table-") for path in Path("out").glob("table-*.tex")}
    assert left == {"best", "psnr", "ssim", "kept", "nmi"}


@pytest.mark.usefixtures("no_figures")
def test_a_table_and_own_code_then_more_seeds(capsys):
    line = "runs.csv study_code:Sphere:shift=5 -c 3 --objective study_code:Squared --json"
    line += " --optimizers ga:pop_size=10,n_offsprings=5,study_code:Guess:size=7"
    assert compare(line) == 0
    out, err = capsys.readouterr()
    table, sphere = map(json.loads, out.splitlines())
    assert "3 clusters on a, b; scored against class" in err
    assert [each["optimizer"] for each in table["optimizers"]] == [
        "ga:pop_size=10,n_offsprings=5",
        "study_code:Guess:size=7",
    ]
    assert table["optimizers"][0]["accuracy"] > 0.5
    assert 5 < sphere["optimizers"][1]["median"] < 5.2
    assert compare(f"{line} --seeds 3") == 0
    assert "Reused 8 of 12 runs" in capsys.readouterr().err


@pytest.mark.usefixtures("no_figures")
def test_two_objectives_get_optimizers_that_fit():
    assert compare("runs.csv --method movga -c 3 --seeds 1 --budget 400") == 0
    runs = pd.read_csv("fuzzymoo-study/runs.csv")
    assert runs.optimizer.tolist() == ["movga-nsga2", "nsga2", "sms-emoa", "spea2"]
    assert (runs.hypervolume > 0).all()
    assert runs.accuracy[0] > 0.9


@pytest.mark.usefixtures("no_figures")
def test_methods_under_noise(capsys):
    line = "compare stripes.png --methods fcm,frfcm --truth truth.png --noise none,mixed -c 2"
    assert run(f"{line} --seeds 1 --control frfcm".split()) == 0
    assert "On stripes, mixed," in capsys.readouterr().out
    table = pd.read_csv("fuzzymoo-study/table-best.csv")
    assert table.against_control.notna().tolist() == [True, False] * 2
    assert table["mean"][0] == 1 > table["mean"][2]


@pytest.mark.usefixtures("no_figures")
def test_only_our_own_files_are_replaced_without_force(tmp_path, capsys):
    shutil.copytree(Path(__file__).parents[1] / "studies/saved-v1-command", "out")
    line = "study_code:Sphere --optimizers random -o out"
    assert compare(line) == 0
    for name in "summary.csv", "table-best.tex":
        (tmp_path / "out" / name).write_text("my own")
        assert compare(line) == 2
        assert name in capsys.readouterr().err
        assert (tmp_path / "out" / name).read_text() == "my own"
        assert compare(f"{line} --force") == 0
    assert "Reused" in capsys.readouterr().err
    assert compare(f"{line} --fresh") == 0
    assert "Reused" not in capsys.readouterr().err


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("missing.png", "missing.png"),
        ("stripes.png --optimizers ga,lino", "did you mean lion"),
        ("stripes.png --optimizers nsga2", "needs several objectives"),
        ("no_module:Problem", "can't load no_module:Problem"),
        ("study_code:Guess", "must be a pymoo Problem"),
        ("", "or --suite"),
        ("--suite --optimizers ga,lion --control loin", "did you mean lion"),
        ("stripes.png --noise mixed", "--noise needs --methods"),
        ("stripes.png --methods fcm", "--budget compares optimizers"),
        ("runs.csv -o .", "is an input"),
        ("stripes.png -o truth.png", "must be a folder"),
        ("study_code:Sphere --optimizers swap", "needs an objective with an alternating step"),
    ],
)
def test_bad_input_gives_one_line_that_names_the_cause(line, cause, capsys):
    assert compare(line) == 2
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("Error: ")
    assert cause in last
