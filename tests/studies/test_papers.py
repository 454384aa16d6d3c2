import functools

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pymoo.optimize import minimize
from scipy.io import savemat

from fuzzymoo.cli.app import run
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.studies.papers import drawn, lab, lion, mifca, skifcm
from fuzzymoo.studies.papers.claims import Evidence, judged, readings
from fuzzymoo.studies.papers.gallery import Gallery
from fuzzymoo.studies.papers.iteration import PublishedIteration
from fuzzymoo.studies.papers.reproduction import reproduce

SQUARE = np.pad(np.ones((16, 16), int), 16)


def write_berkeley(folder, number, drawings=(SQUARE,)):
    """A dark square, in the layout of BSDS500."""
    for part in "images", "groundTruth":
        (folder / part).mkdir(parents=True, exist_ok=True)
    pixels = drawn.painted(SQUARE, [(190, 190, 190), (50, 50, 50)], grain=5)
    Image.fromarray(pixels).save(folder / "images" / f"{number}.jpg")
    people = np.array([[{"Segmentation": each + 1} for each in drawings]])
    savemat(folder / "groundTruth" / f"{number}.mat", {"groundTruth": people})


@pytest.fixture
def grids(monkeypatch):
    """The names of the figure grids. Only the lion paper's test waits for them to be drawn."""
    names = []
    monkeypatch.setattr(lab.Lab, "grid", lambda self, name, *_: names.append(name))
    return names


def table(path, measure):
    return pd.read_csv(path, index_col=["measure", "picture"]).loc[measure]


def test_the_lion_paper_from_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(lion, "PHOTOGRAPHS", {"3096": "clock", "42049": "coins"})
    for name, value in ("SEEDS", 2), ("POPULATION", 20), ("GENERATIONS", 20):
        monkeypatch.setattr(lion, name, value)
    write_berkeley(tmp_path / "data", 3096)
    assert run(["reproduce", "lion", "--data", f"{tmp_path}/data", "-o", f"{tmp_path}/out"]) == 0

    printed = capsys.readouterr().out
    assert "3096: Berkeley, 3096.jpg" in printed
    assert "coins: stand-in for Berkeley 42049" in printed
    tables = tmp_path / "out" / "lion-tables-1-to-3.csv"
    assert (table(tables, "accuracy, %").loc["3096"] == 100).all()
    assert (table(tables, "passes in all")["Lion"] == 400).all()
    claims = (tmp_path / "out" / "lion-claims.md").read_text()
    assert "misses the least energy | True in 0 of 4." in claims
    with Image.open(tmp_path / "out" / "lion-segmentations.png") as grid:
        assert grid.width > 2 * grid.height


def test_the_skifcm_paper_on_stand_ins(tmp_path, monkeypatch, grids):
    monkeypatch.setattr(skifcm, "NOISES", skifcm.NOISES[:1])
    result = reproduce("skifcm", tmp_path)
    assert all(source.startswith("stand-in") for source in result.sources.values())
    assert sorted(result.files) == sorted(tmp_path.glob("skifcm-*"))
    assert [name.split("-")[1] for name in grids] == ["2", "3", "4", "5"]

    accuracy = table(tmp_path / "skifcm-table-2-noisy.csv", "accuracy, %")
    assert list(accuracy) == [*skifcm.METHODS, "auto (ours)"]
    impulses = accuracy.loc["flowers, salt-and-pepper 0.1"]
    assert impulses["FCM"] == pytest.approx(95, abs=0.5)  # Half of the impulses change sides.
    assert impulses["SKIFCM"] > 98


def test_the_mifca_paper(tmp_path, monkeypatch, grids):
    monkeypatch.setattr(mifca, "PHOTOGRAPHS", {"3096": mifca.PHOTOGRAPHS["3096"]})
    monkeypatch.setattr(mifca, "STARTS", 1)
    monkeypatch.setattr(lab, "segment", functools.partial(lab.segment, max_iter=4))
    write_berkeley(tmp_path / "data", 3096)
    result = reproduce("mifca", tmp_path, tmp_path / "data")

    accuracy = table(tmp_path / "mifca-table-2-photographs.csv", "accuracy, %")
    assert accuracy.shape == (3, 10)
    impulses = accuracy.loc["3096, salt-and-pepper 0.2"]
    assert impulses["FCM"] == pytest.approx(90, abs=2)
    assert impulses["MIFCA"] > 98
    (corner,) = (each for each in result.claims if "corner" in each.claim)
    assert corner.holds.startswith("no")  # This picture's square reaches into the corner.
    assert not any("boat" in each.claim for each in result.claims)


def test_the_published_iteration_stops_at_the_first_small_change():
    problem = FCMEnergy(np.random.default_rng(0).random((50, 1)), 2)
    energies = []
    optimizer = PublishedIteration(1e-3, 100)
    minimize(problem, optimizer, seed=0, callback=lambda state: energies.append(state.opt[0].f))
    falls = -np.diff(energies)
    assert falls[-1] < 1e-3 < falls[:-1].min()


@pytest.mark.parametrize(
    ("cases", "holds"), [([1, 1], "yes"), ([1, 0], "partly"), ([1, 0, 0], "no")]
)
def test_verdicts(cases, holds):
    assert Evidence("", cases, "").verdict == holds


def test_a_claim_fails_only_if_it_fails_under_every_reading():
    assert readings(["a", "b"], ["c"]) == [(), ("a",), ("b",), ("c",), ("a", "c"), ("b", "c")]
    shares = {
        (): [[0, 0], [0, 0], [1, 1]],
        ("a",): [[1, 0], [0, 0], [1, 1]],
        ("b",): [[1, 1], [0, 0], [0, 0]],
        ("a", "b"): [[1, 1], [0, 0], [1, 1]],
    }
    findings = {key: [Evidence("", cases, "") for cases in each] for key, each in shares.items()}
    assert [claim.holds for claim in judged(findings)] == ["yes, if b", "no", "yes"]


def test_only_a_file_of_ours_is_replaced(tmp_path, monkeypatch):
    def run_paper(lab):
        lab.file("counts.csv").write_text("ours")
        return {(): [Evidence("", [1], "")]}

    monkeypatch.setattr(lion, "run", run_paper)
    table = tmp_path / "lion-counts.csv"
    table.write_text("the user's")
    with pytest.raises(ValueError, match=r"lion-counts\.csv exists"):
        reproduce("lion", tmp_path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["the user's"]

    (tmp_path / "lion-claims.md").write_text("# The lion paper, rerun\n")  # As 0.1.0 left it.
    reproduce("lion", tmp_path)
    reproduce("lion", tmp_path)
    table.write_text("edited")
    with pytest.raises(ValueError, match="edited"):
        reproduce("lion", tmp_path)
    reproduce("lion", tmp_path, force=True)
    assert table.read_text() == "ours"


def test_people_vote_on_the_truth(tmp_path):
    write_berkeley(tmp_path, 1, [np.roll(SQUARE, 5), SQUARE, 1 - SQUARE])
    np.testing.assert_array_equal(Gallery(tmp_path).berkeley("1", "clock").truth, 1 - SQUARE)


def test_a_defect_at_the_edge_is_inside_its_crop(tmp_path):
    mask = np.zeros((256, 600), np.uint8)
    mask[250:, :4] = 255
    Image.fromarray(mask).save(tmp_path / "a_mask.png")
    Image.fromarray(mask // 2).save(tmp_path / "a.png")
    picture = Gallery(tmp_path).fabric("a", "slub")
    assert picture.pixels.shape == (128, 128)
    assert picture.truth.sum() == (picture.pixels == 127).sum() == 24


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["loin"], "did you mean lion"),
        (["lion", "--data", "nowhere"], "nowhere is not a folder"),
        (["skifcm", "--data", "."], "none of this paper's images, such as batik_kawung.jpg"),
        (["lion", "--data", "damaged"], "3096.mat is not a BSDS500 ground-truth file"),
        (["lion", "--data", "small"], "3096.mat has shape (20, 48)"),
    ],
)
def test_bad_input_is_named_before_any_output(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_berkeley(tmp_path / "small", 3096, [SQUARE[:20]])
    write_berkeley(tmp_path / "damaged", 3096)
    (tmp_path / "damaged" / "groundTruth" / "3096.mat").write_text("text")
    assert run(["reproduce", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "fuzzymoo-papers").exists()
