import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from study_code import Guess, Sphere, without_times

import fuzzymoo as fm
from fuzzymoo.studies.execution import workers

SCRIPT = """
import numba, numpy as np, fuzzymoo as fm
from pymoo.core.problem import Problem

class Threads(Problem):
    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = np.full(len(X), numba.config.NUMBA_NUM_THREADS)

print("started")
print(fm.compare(Threads(1, xl=0, xu=1), "random", 4, 10, workers=2).runs.best.tolist())
"""


def test_a_script_needs_no_main_guard_and_workers_share_the_threads(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    env = os.environ | {"NUMBA_NUM_THREADS": "6"}
    done = subprocess.run([sys.executable, tmp_path / "script.py"], env=env, capture_output=True)
    assert done.stdout.decode().splitlines() == ["started", "[3.0, 3.0, 3.0, 3.0]"], done.stderr


def test_workers_give_the_same_results_and_a_run_that_kills_its_process_fails_alone():
    with pytest.warns(UserWarning, match="1 of 6 runs failed.*process died"):
        shared = fm.compare(Sphere(), [Guess(die_on=1), "pso"], 3, 60, workers=2)
    alone = fm.compare(Sphere(), [Guess(), "pso"], 3, 60, workers=1)
    assert shared.runs.best.drop(1).equals(alone.runs.best.drop(1))
    assert np.isnan(shared.runs.best[1])


def test_only_a_long_study_starts_workers(monkeypatch):
    handed = []

    def spy(plan, waiting, count):
        handed.append(len(waiting))
        return ()

    monkeypatch.setattr(workers, "_run_in_processes", spy)
    monkeypatch.setattr(workers, "_WORTH_WORKERS_SECONDS", np.inf)
    short = fm.compare(Sphere(), "random", 5, 10)
    assert handed == []
    monkeypatch.setattr(workers, "_WORTH_WORKERS_SECONDS", 1e-12)
    assert without_times(fm.compare(Sphere(), "random", 5, 10)).equals(without_times(short))
    assert handed == [3]

    problem = Sphere()
    problem.lock = threading.Lock()
    assert fm.compare(problem, "random", 5, 10).runs.best.equals(short.runs.best)
    assert handed == [3]
    with pytest.raises(ValueError, match="can't be sent to other processes"):
        fm.compare(problem, "random", 5, 10, workers=2)
