import json
import sys
import tempfile
import threading
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.operators.crossover.sbx import SBX
from pymoo.problems.functional import FunctionalProblem
from pymoo.problems.multi import ZDT1
from scipy.spatial import KDTree
from study_code import Guess, Sphere, blobs, without_times

import fuzzymoo as fm
from fuzzymoo.common.progress import listening
from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.studies.execution.fingerprint import fingerprint

X, TRUTH = blobs()


def small(store, problem=None, optimizers=("swap", "ga:pop_size=10"), **changes):
    options = {"seeds": 2, "budget": 60, "truth": {"p": TRUTH}, "store": store} | changes
    return fm.compare({"p": problem or FCMEnergy(X, 3)}, optimizers, **options)


def test_a_stopped_study_resumes_to_the_unbroken_result(tmp_path):
    def stop(stage, share):
        if share == 0.75:
            raise KeyboardInterrupt

    with listening(stop), pytest.raises(KeyboardInterrupt):
        small(tmp_path)
    resumed, unbroken = small(tmp_path), small(None)
    assert resumed.reused == 3
    assert without_times(resumed).equals(without_times(unbroken))
    assert resumed.curves().equals(unbroken.curves())
    assert (resumed["p", "swap", 0].x == unbroken["p", "swap", 0].x).all()


def test_fronts_are_stored_exactly(tmp_path):
    first, again = (fm.compare(ZDT1(), "nsga2", 2, 120, store=tmp_path) for _ in range(2))
    assert again.reused == 2
    assert again.runs.equals(first.runs)


def test_seeds_and_optimizers_can_be_added_to_a_used_problem(tmp_path):
    problem = FCMEnergy(X, 3)
    small(tmp_path, problem)
    larger = small(tmp_path, problem, ["swap", "pso", "ga:pop_size=10"], seeds=3)
    assert (larger.reused, len(larger.runs)) == (4, 9)


@pytest.mark.parametrize(
    "changes",
    [
        {"problem": FCMEnergy(np.vstack([X[:-1], X[-1] + 1e-9]), 3)},
        {"problem": FCMEnergy(X, 3, m=2.1)},
        {"problem": FCMEnergy(X, 3, sample_weight=1 + TRUTH)},
        {"optimizers": {"swap": "swap:patience=1", "ga:pop_size=10": "ga:pop_size=11"}},
        {"budget": 61},
        {"truth": {"p": TRUTH[::-1]}},
    ],
)
def test_changed_data_or_settings_reuse_nothing(tmp_path, changes):
    small(tmp_path)
    assert small(tmp_path, **changes).reused == 0


def defined(source, name="f"):
    namespace = {"__name__": "__main__", "Sphere": Sphere, "np": np}
    exec(source, namespace)
    return namespace[name]


def with_attribute(value):
    problem = Sphere()
    problem.held, problem.lock, problem.me = value, threading.Lock(), problem
    return problem


@pytest.mark.parametrize(
    "make",
    [
        lambda k: GA(crossover=SBX(eta=k)),
        lambda k: FunctionalProblem(1, lambda x: x + k),
        lambda k: defined(f"def f(x): return x + {k}"),
        lambda k: defined(f"DATA = np.arange({k})\ndef f(x): return [DATA for _ in x]"),
        lambda k: defined(f"def g(x={k}): return x\ndef f(): return g()"),
        lambda k: defined(f"class f(Sphere):\n def _evaluate(self): super().g({k})")(),
        lambda k: defined(f"import functools\n@functools.cache\ndef f(): return {k}"),
        lambda k: with_attribute(pd.DataFrame({"a": [1.0, k], "b": ["x", "y"]})),
        lambda k: with_attribute(KDTree([[0.0], [k]])),
        lambda k: with_attribute(np.ma.masked_equal([1, 2], k)),
        lambda k: with_attribute(np.random.default_rng(k)),
        lambda k: with_attribute({"a", "b", k}),
    ],
)
def test_a_fingerprint_follows_state_and_code(make):
    assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))


def test_records_are_versioned_json_and_damaged_ones_are_run_again(tmp_path):
    first = small(tmp_path)
    cut, empty, newer, edited = paths = sorted(tmp_path.glob("*.json"))
    records = [json.loads(path.read_text(), parse_constant=pytest.fail) for path in paths]
    assert {(each["format"], each["version"]) for each in records} == {("fuzzymoo-run", 2)}
    cut.write_text(cut.read_text()[:50])
    empty.write_text("[]")
    edited.write_text(json.dumps(records[-1] | {"F": [[0.0]]}))
    with pytest.warns(fm.studies.StoreWarning, match="3 damaged runs"):
        assert len(fm.studies.load_study(tmp_path).runs) == 1
    again = small(tmp_path)
    assert again.reused == 1
    assert without_times(again).equals(without_times(first))
    newer.write_text('{"version": 3}')
    with pytest.raises(ValueError, match="version 3 of the format"):
        small(tmp_path)


@pytest.mark.filterwarnings("ignore:1 of 2 runs failed")
def test_a_failure_is_stored_and_tried_again(tmp_path):
    for _ in range(2):
        study = fm.compare(Sphere(), Guess(fail_on=0), 2, 20, store=tmp_path)
    assert study.reused == 1
    assert sum("unlucky" in path.read_text() for path in tmp_path.glob("*.json")) == 1


def test_runs_stored_in_format_version_1_open_whole():
    folder = Path(__file__).with_name("saved-v1")
    records = [json.loads(path.read_text()) for path in folder.iterdir()]
    runs = fm.studies.stored_runs(folder).set_index("problem")
    assert len(runs) == len(records) == 2
    for record in records:
        run = runs.loc[record["problem"]]
        for key in "optimizer", "seed", "budget", "evaluations", "seconds", "software":
            assert run[key] == record[key]
        for key in "x", "F", "at", "values":
            np.testing.assert_array_equal(run[key], record[key])
    assert runs.best["line"] == pytest.approx(3.9591926776)
    assert np.isnan(runs.best["zdt1"])


def test_stored_runs_keeps_those_that_a_changed_study_no_longer_uses(tmp_path):
    first, second = small(tmp_path / "store"), small(tmp_path / "store", budget=30)
    (tmp_path / "notes.json").write_text("[1]")
    runs = fm.studies.stored_runs(tmp_path)
    for study in first, second:
        assert sorted(runs.best[runs.budget == study.budget]) == sorted(study.runs.best)
    with pytest.raises(ValueError, match="no stored runs"):
        fm.studies.stored_runs(tmp_path / "other")


@pytest.mark.parametrize(
    "source",
    [
        "import kit.parts\ndef f(): return kit.parts.size()",
        "import kit.parts as parts\ndef f(): return getattr(parts, 'size')()",
        "def f():\n from kit.parts import size\n return size()",
        "def f():\n from kit import parts\n return parts.size()",
        "import importlib\ndef f(): return importlib.import_module('kit.parts').size()",
        "from kit.outer import g\ndef f(): return g()",
        "import kit.parts\ndef f(name='parts'): return getattr(kit, name).SIZE",
        "import importlib\ndef f(name): return importlib.import_module(f'kit.{name}').SIZE",
        "import importlib\nNAME = 'kit.parts'\ndef f(): return importlib.import_module(NAME).SIZE",
        "from kit.parts import size\ndef f(name): return globals()[name]()",
    ],
)
def test_a_fingerprint_follows_an_edit_to_a_module_however_it_is_reached(
    tmp_path, monkeypatch, source
):
    def edited(size):
        folder = Path(tempfile.mkdtemp(dir=tmp_path), "kit")
        folder.mkdir()
        (folder / "parts.py").write_text(f"SIZE = {size}\ndef size(): return SIZE")
        (folder / "outer.py").write_text("def g():\n from . import parts\n return parts.size()")
        with monkeypatch.context() as patch, mock.patch.dict(sys.modules):
            patch.syspath_prepend(folder.parent)
            return fingerprint(defined(source))

    assert edited(1) == edited(1) != edited(2)


def test_fresh_repeats_every_run_and_sets_the_old_ones_aside(tmp_path):
    small(tmp_path, seeds=3)
    assert small(tmp_path, fresh=True).reused == 0
    assert small(tmp_path, seeds=3).reused == 4
    assert len(fm.studies.stored_runs(tmp_path / "replaced")) == 6


def test_a_store_reopens_with_the_same_tables(tmp_path):
    front = fm.studies.Case(ZDT1(n_var=3), reference=ZDT1().pareto_front(), target=0.1)
    studies = {
        "clusters": small(tmp_path / "clusters", optimizers=["swap", Guess(), Guess()]),
        "fronts": fm.compare(front, "nsga2:pop_size=8", 2, 40, store=tmp_path / "fronts"),
    }
    for name, study in studies.items():
        reopened = fm.studies.load_study(tmp_path / name)
        assert without_times(reopened).equals(without_times(study))
        assert reopened.curves().equals(study.curves())
        assert reopened.table().equals(study.table())
        assert reopened.findings() == study.findings()


def test_reopening_takes_all_that_was_run_but_only_a_labels_latest_meaning(tmp_path):
    def run(optimizers, budget=20):
        return fm.compare(Sphere(), optimizers, 2, budget, store=tmp_path).runs.best.tolist()

    def reopened(**choice):
        runs = fm.studies.load_study(tmp_path, **choice).runs
        return runs.groupby("optimizer").best.agg(list).to_dict()

    first, other = run({"mine": Guess(3)}), run({"other": "de:pop_size=5"})
    assert reopened() == {"mine": first, "other": other}
    edited = run({"mine": "pso:pop_size=5"})
    assert reopened() == {"mine": edited, "other": other}
    run({"mine": Guess(3), "renamed": "de:pop_size=5"})
    assert reopened() == {"mine": first, "renamed": other}
    longer = run({"mine": Guess(3)}, budget=90)
    assert reopened() == {"mine": longer}
    assert reopened(budget=20, optimizers=["renamed"]) == {"renamed": other}


def test_format_1_reopens_as_the_study_that_0_1_0_reported():
    folder = Path(__file__).with_name("saved-v1-command")
    study = fm.studies.load_study(folder, optimizers=["alternating", "swap", "ga:pop_size=10"])
    reported = pd.read_csv(folder / "runs.csv").drop(columns="error")
    pd.testing.assert_frame_equal(study.runs[list(reported)], reported)
    assert study.pairwise().better.equals(pd.read_csv(folder / "pairwise.csv").better)
    assert len(fm.studies.load_study(folder.with_name("saved-v1")).runs) == 2
