import numpy as np
import pytest
from PIL import Image
from pymoo.problems import get_problem

from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.studies.animation import animate_search, trace_search

LEVELS = FCMEnergy([[10], [20], [90], [110]], 2)


def test_a_trace_of_plain_iteration_follows_the_steps():
    start = LEVELS.encode([30, 40])
    trace = trace_search(LEVELS, "alternating:accelerate=False", 3, start=start)
    assert [each.evaluations for each in trace] == [1, 2, 3]
    np.testing.assert_allclose(trace[2].best, LEVELS.step(LEVELS.step(start)))


def test_lions_have_roles_and_the_king_starts_as_the_best():
    first = trace_search(LEVELS, "lion:pop_size=20", 2)[0]
    assert first.roles == ["king"] + ["lioness"] * 3 + ["cub"] * 16
    assert LEVELS.evaluate(first.X).argmin() == 0


def test_there_is_a_frame_for_each_generation_and_the_king_shows(tmp_path):
    traces = animate_search(LEVELS, tmp_path / "a.gif", generations=4, start=(30, 100))
    np.testing.assert_allclose(LEVELS.decode(traces["Nelder-Mead"][0].best).ravel(), [30, 100])
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 4
        is_gold = (abs(np.array(gif.convert("RGB")) - (255, 215, 0)) < 30).all(axis=-1)
    panels = [part.any() for part in np.array_split(is_gold, 4, axis=1)]
    assert panels == [False, True, False, False]


def test_any_problem_of_two_variables_will_do(tmp_path):
    problem = get_problem("sphere", n_var=2)
    traces = animate_search(problem, tmp_path / "a.gif", {r"$\own$": "de"}, generations=3)
    assert len(traces[r"$\own$"]) == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"problem": FCMEnergy([[1], [2], [3]], 3)}, "two bounded variables"),
        ({"path": "a.mp4"}, "must end in .gif"),
        ({"optimizers": ["ga"]}, "must be a dict"),
        ({"generations": 0}, "generations"),
        ({"start": (0, 500)}, "on the landscape"),
    ],
)
def test_bad_input_is_named(changes, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        animate_search(**{"problem": LEVELS, "path": "a.gif"} | changes)
    assert not list(tmp_path.iterdir())
