"""Runs in the format that IOHexperimenter writes, and IOHanalyzer and iohinspector read."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fuzzymoo.common.atomic import atomic_path
from fuzzymoo.studies.analysis.outcomes import Outcomes
from fuzzymoo.studies.execution.runs import Run
from fuzzymoo.studies.export.cells import file_stem
from fuzzymoo.studies.scores import HIGHER

SUITE = "fuzzymoo"
_FORMAT_VERSION = "0.3.22"  # An IOHexperimenter that writes these files; readers go by it.
_MOST_FRONT_POINTS = 200  # Each costs a hypervolume.


def write_ioh(problems: Mapping[str, Outcomes], optimizers: list[str], folder: Path) -> None:
    """A folder for each optimizer, with a description and a file of curves for each problem."""
    for function_id, (problem, outcomes) in enumerate(problems.items(), start=1):
        curves = {
            name: [(run, *_curve(outcomes, run)) for run in row.values() if len(run.at)]
            for name, row in outcomes.runs.items()
        }
        starts = [values[0] for row in curves.values() for _, _, values in row]
        worst_start = max(starts, key=lambda value: outcomes.sign * value, default=np.nan)
        stem = f"f{function_id}_{file_stem(problem)}"
        data = f"data_{stem}/IOHprofiler_f{function_id}_DIM{outcomes.facts.n_var}.dat"
        for name, runs in curves.items():
            if not runs:
                continue
            description = {
                "version": _FORMAT_VERSION,
                "suite": SUITE,
                "function_id": function_id,
                "function_name": problem,
                "maximization": outcomes.sign == HIGHER,
                "algorithm": {"name": name, "info": ""},
                "attributes": ["evaluations", "raw_y"],
                "scenarios": [
                    {
                        "dimension": outcomes.facts.n_var,
                        "path": data,
                        "runs": [_described(*each) for each in runs],
                    }
                ],
            }
            own = folder / file_stem(f"{optimizers.index(name) + 1} {name}")
            _write(own / data, "".join(_lines(*each, worst_start) for each in runs))
            _write(own / f"IOHprofiler_{stem}.json", json.dumps(description, indent=1))


def _curve(outcomes: Outcomes, run: Run) -> tuple[np.ndarray, np.ndarray]:
    at = run.at
    if run.values.ndim == 2 and len(at) > _MOST_FRONT_POINTS:
        at = at[np.unique(np.geomspace(1, len(at), _MOST_FRONT_POINTS).round().astype(int)) - 1]
    return at, outcomes.curve(run, at)


def _described(run: Run, at: np.ndarray, values: np.ndarray) -> dict[str, object]:
    x = run.x.tolist() if run.x.ndim == 1 and not run.x.dtype.hasobject else []
    best = {"evals": int(at[-1]), "y": float(values[-1]), "x": x}
    return {"instance": 1, "evals": run.evaluations, "best": best}


def _lines(run: Run, at: np.ndarray, values: np.ndarray, worst_start: float) -> str:
    """Readers know a new run by its evaluation 1, which a run with a paid start does not have."""
    rows = {1: float(worst_start)} | dict(zip(at.tolist(), values.tolist(), strict=True))
    rows[run.evaluations] = float(values[-1])
    return "evaluations raw_y\n" + "".join(f"{count} {value!r}\n" for count, value in rows.items())


def _write(path: Path, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
