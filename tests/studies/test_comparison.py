import numpy as np
import pytest
from pymoo.problems.multi import ZDT1
from study_code import Guess, Sphere, blobs, without_times

import fuzzymoo as fm
from fuzzymoo.common.progress import listening
from fuzzymoo.objectives import FCMEnergy, SKIFCMEnergy
from fuzzymoo.studies import Case, image_case
from fuzzymoo.studies.comparison import FailedRunsWarning


def test_a_row_for_each_problem_optimizer_and_seed():
    X, truth = blobs()
    problems = {"blobs": FCMEnergy(X, 3), "sphere": Sphere()}
    study = fm.compare(problems, ["lion", Guess(), Guess(5)], [4, 2], 150, truth={"blobs": truth})
    runs = study.runs
    assert list(runs)[:6] == ["problem", "optimizer", "seed", "best", "evaluations", "seconds"]
    assert runs.optimizer.tolist() == ["lion"] * 2 + ["Guess"] * 2 + ["Guess (2)"] * 2 + [
        *("lion", "lion", "Guess", "Guess", "Guess (2)", "Guess (2)")
    ]
    assert runs.seed.tolist() == [4, 2] * 6
    assert runs.accuracy.notna().tolist() == [True] * 6 + [False] * 6
    assert (runs.seconds > 0).all()
    final = study.curves(150).merge(runs, on=["problem", "optimizer", "seed"])
    assert final.best_x.equals(final.best_y)
    assert study.summary()["median"][0] == runs.best[:2].mean()


def test_a_study_repeats_and_leaves_the_global_generator_alone():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = (fm.compare(Sphere(), [Guess(), "cmaes"], 2, 40) for _ in range(2))
    assert without_times(first).equals(without_times(second))
    assert first.runs.best.nunique() == 4
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_a_failed_run_is_recorded_and_the_rest_go_on():
    with pytest.warns(FailedRunsWarning, match="1 of 6 runs failed.*seed 1: RuntimeError"):
        study = fm.compare(Sphere(), [Guess(fail_on=1), "random"], 3, 20)
    assert study.runs.error.dropna().to_dict() == {1: "RuntimeError: unlucky <seed>"}
    assert study.runs.best.isna().tolist() == [False, True] + [False] * 4
    assert study.summary().failed.tolist() == [1, 0]


def test_progress_is_reported_run_by_run(capsys):
    heard = []
    with listening(lambda stage, share: heard.append(share)):
        fm.compare(Sphere(), "random", 4, 20, progress=True)
    assert heard == [0, 0.25, 0.5, 0.75, 1]
    assert "100%" in capsys.readouterr().err


def test_images_are_labelled_on_their_grid_from_dark_to_bright():
    truth = np.repeat([0, 1, 2], 8)[None].repeat(10, axis=0)
    image = (40 + 80 * truth + np.random.default_rng(0).integers(9, size=truth.shape)).astype("u1")
    cases = {
        "method": image_case(image, 3, "skifcm", truth=truth),
        "bare": Case(SKIFCMEnergy(image, 3), truth),
    }
    study = fm.compare(cases, "alternating", 2, 100)
    assert (study.runs.accuracy == 1).all()
    for name in cases:
        assert (study.labels(name, "alternating") == truth[None]).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"problems": {}}, "at least one problem"),
        ({"problems": {"x": np.zeros(3)}}, "must be a pymoo Problem"),
        ({"problems": ZDT1()}, "minimises one objective"),
        ({"optimizers": ["lino"]}, "did you mean lion"),
        ({"seeds": 0}, "seeds must be"),
        ({"seeds": [1, 1]}, "none twice"),
        ({"seeds": [-1]}, "a seed must be"),
        ({"seeds": 10**12}, "the limit is"),
        ({"budget": 1.5}, "budget must be"),
        ({"workers": 0}, "workers must be"),
        ({"truth": {"other": [0]}}, "no problem of that name"),
        ({"truth": {"FCMEnergy": [0, 1]}}, "2 labels, but the data 90 rows"),
        ({"problems": Sphere(), "truth": {"Sphere": [0]}}, "labels nothing"),
    ],
)
def test_bad_input_is_refused_by_name(changes, message):
    arguments = {"problems": FCMEnergy(blobs()[0], 3), "optimizers": ["ga"]} | changes
    with pytest.raises(ValueError, match=message):
        fm.compare(**arguments)


def test_every_optimizer_repeats_from_its_seed():
    names = ["lion", "ga", "pso", "de", "cmaes", "nelder-mead", "pattern-search", "random"]
    first, again = (fm.compare(Sphere(), names, 1, 150).curves() for _ in range(2))
    assert first.equals(again)


def test_failed_runs_stay_out_of_every_median():
    class Flaky(Guess):
        def _infill(self):
            if self.seed:
                raise RuntimeError("flaky")
            return super()._infill()

    with pytest.warns(UserWarning, match="2 of 3 runs failed"):
        summary = fm.compare(Sphere(), [Flaky()], 3, 100).summary()
    assert (summary.evaluations[0], summary.failed[0]) == (100, 2)
