"""The examples and the classroom notebook run as they are, and show what they say they show."""

import json
import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot

EXAMPLES = Path(__file__).parent.parent / "examples"


def iteration_alone_is_stuck(names):
    ends = {title: trace[-1].value for title, trace in names["traces"].items()}
    return ends["Alternating iteration"] > 1.1 * max(ends["Genetic algorithm"], ends["Lion swarm"])


def climber_beats_chance(names):
    medians = names["study"].summary().set_index("optimizer")["median"]
    return medians["HillClimber"] < medians["random"]


# For each script: the files that it writes, and a check of its variables.
EXPECTED = {
    "animate_optimizers": (["optimizers.gif"], iteration_alone_is_stuck),
    "choose_count": ([], lambda names: names["default"].n_clusters_ == 5),
    "own_objective": ([], lambda names: [round(x) for x, _ in names["centers"]] == [0, 6]),
    "own_optimizer": (["report.html"], climber_beats_chance),
    "pareto_front": (["front.png"], lambda names: len(names["result"].front.counts) > 2),
    "segment_noisy_image": (["segments.png"], lambda names: names["result"].n_clusters == 2),
    "swap_optimizers": ([], lambda names: abs(names["model"].objective_ - 60.5) < 0.5),
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_a_script_makes_its_point(script, tmp_path, capsys):
    files, makes_its_point = EXPECTED[script.stem]
    assert makes_its_point(runpy.run_path(str(script), run_name="__main__"))
    assert [path.name for path in tmp_path.iterdir()] == files
    assert capsys.readouterr().out


def test_the_notebook_shows_iteration_winning_and_getting_stuck():
    cells = json.loads((EXAMPLES / "classroom.ipynb").read_text(encoding="utf-8"))["cells"]
    names = {"__name__": "__main__"}
    for cell in cells:
        if cell["cell_type"] == "code":
            assert cell["outputs"] == []
            exec(compile("".join(cell["source"]), cell["id"], "exec"), names)

    easy, hard = (names[study].summary().set_index("optimizer") for study in ("easy", "hard"))
    local = easy.to_target[["nelder-mead", "pattern-search", "powell"]]
    assert 5 * easy.to_target["alternating"] < local.min()
    assert local.max() < easy.to_target[["lion", "ga"]].fillna(3000).min()
    assert len(names["stuck"]) > len(names["runs"]) / 2
    assert hard.success_rate.to_dict() == {
        "alternating": 0,
        "nelder-mead": 0,
        "ga": 0,
        "ga-memetic": 1,
        "swap": 1,
    }
