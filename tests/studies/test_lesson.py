import json
import re
from pathlib import Path

import numpy as np
import pytest
import textbook

from fuzzymoo.cli.app import run
from fuzzymoo.clustering.specs import make_optimizer
from fuzzymoo.studies import compare, write_lesson
from fuzzymoo.studies.lesson import page
from fuzzymoo.studies.lesson.recording import record
from fuzzymoo.studies.lesson.scenes import scenes

MARKUP = '</script><img src=x onerror="alert(1)">{{ 7 * 7 }}'
USUAL = ["Genetic algorithm", "Lion swarm", "Nelder-Mead", "Alternating iteration"]


def guess(f, bounds, budget, seed):
    """Guesses, <b>even</b> beyond the bounds."""
    rng = np.random.default_rng(seed)
    f(bounds.mean(axis=1))
    for _ in range(30):
        f(rng.uniform(bounds[:, 0] - 0.2, bounds[:, 1] + 0.2))


def broken(f, bounds, budget, seed):
    return 1 / 0


def scenes_of(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html, re.S)[1])


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    own = {MARKUP: guess, "Mine": "nsga2:pop_size=100"}
    return write_lesson(tmp_path_factory.mktemp("lesson") / "a.html", own).read_text("utf-8")


@pytest.fixture
def _short(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(page, "scenes", lambda: [scenes()[1]._replace(budget=40)])


def test_the_page_needs_no_network_and_keeps_a_users_text_as_text(html):
    assert not re.search(r"https?:|<img|<b>even", html)
    assert html.count("</script>") == 2
    assert "&lt;b&gt;even&lt;/b&gt;" in html
    assert "{{ 7 * 7 }}" in html


def test_an_own_optimizer_joins_the_scenes_that_it_can_solve(html):
    *single, front = ([run["name"] for run in scene["runs"]] for scene in scenes_of(html))
    assert single == [[*USUAL, MARKUP]] * 4
    assert front == ["NSGA-II", "SPEA2", "SMS-EMOA", "Mine"]


def test_all_start_alike_and_the_curves_are_the_energies_of_the_centres_shown(html):
    for scene, shown in zip(scenes()[:4], scenes_of(html), strict=False):
        lowest = []
        for each in shown["runs"]:
            centers = np.reshape(each["centers"], (-1, *scene.start.shape))
            np.testing.assert_allclose(centers[0], scene.start)
            lowest += [
                textbook.energy(scene.rows, centers[trial] + 1e-9, 2) / (1 + gap)
                for trial, gap in each["gains"][::10]
            ]
        np.testing.assert_allclose(lowest, lowest[0], rtol=2e-3)


def test_the_scenes_show_what_they_say(html):
    easy, easy_plane, trap, trap_plane, _ = (
        [each["lines"][-1][1] for each in scene["runs"][:4]] for scene in scenes_of(html)
    )
    for endings in easy, easy_plane:
        assert all("reached the lowest" in ending for ending in endings)
        arrivals = [int(re.sub(r"\D", "", ending)) for ending in endings]
        assert 4 * arrivals[3] < min(arrivals[:3])
    for endings in trap, trap_plane:
        assert "reached the lowest" in endings[0]
        assert [ending.startswith("Trapped") for ending in endings] == [False, False, True, True]


def test_a_recording_is_the_run_that_a_study_makes():
    problem = scenes()[1].problem
    recording = record("swap", problem, make_optimizer("swap"), budget=150, seed=3)
    studied = compare({"p": problem}, "swap", [3], budget=150, workers=1)["p", "swap", 3]
    assert recording.F.min() == studied.F.item()
    assert recording.at[recording.F.argmin()] == studied.at[-1]
    assert len(recording.at) < recording.evaluations  # Its starts cost passes but try nothing.


@pytest.mark.usefixtures("_short")
def test_the_command_replaces_its_own_page_and_no_other_unless_forced(capsys):
    Path("notes.html").write_text("mine")
    assert run(["lesson", "-o", "notes.html"]) == 2
    assert "--force" in capsys.readouterr().err
    assert Path("notes.html").read_text() == "mine"
    assert run(["lesson", "-o", "notes.html", "--force"]) == 0

    write_lesson()
    assert run(["lesson", "--optimizers", "pso:pop_size=5,w=0.5,study_code:Guess"]) == 0
    (scene,) = scenes_of(Path("lesson.html").read_text("utf-8"))
    added = [each["name"] for each in scene["runs"][4:]]
    assert added == ["pso:pop_size=5,w=0.5", "study_code:Guess"]


@pytest.mark.usefixtures("_short")
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"path": "a.pdf"}, "must end in .html"),
        ({"optimizers": ["psso"]}, "did you mean pso"),
        ({"optimizers": {"Mine": broken}}, "Mine failed: ZeroDivisionError"),
        ({"optimizers": {"Lion swarm": "pso"}}, "another title"),
        ({"optimizers": dict.fromkeys("abcde", "pso")}, "room for 4"),
    ],
)
def test_bad_input_is_named_and_leaves_no_file(given, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        write_lesson(**given)
    assert not list(tmp_path.iterdir())
