"""Finished runs on disk: a JSON file each, named after everything that decides its result."""

import dataclasses
import functools
import json
import platform
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fuzzymoo.common.atomic import StrPath, atomic_path
from fuzzymoo.common.records import jsonable
from fuzzymoo.studies.execution.fingerprint import fingerprint
from fuzzymoo.studies.execution.runs import Plan, Run, Task

if TYPE_CHECKING:
    import pandas as pd

FORMAT, VERSION = "fuzzymoo-run", 1
_LABELS = *Task._fields, "budget", "software"
_ARRAYS = "x", "F", "at", "values"


@functools.cache
def versions() -> dict[str, str]:
    """The software that a run's result depends on."""
    packages = "fuzzymoo", "pymoo", "numpy", "numba", "scipy"
    return {"Python": platform.python_version()} | {
        name: metadata.version(name) for name in packages
    }


class Store:
    def __init__(self, folder: StrPath, plan: Plan) -> None:
        self.folder, self.budget = Path(folder), plan.budget
        self.folder.mkdir(parents=True, exist_ok=True)
        self._cases = {name: fingerprint(case) for name, case in plan.cases.items()}
        self._optimizers = {name: fingerprint(each) for name, each in plan.optimizers.items()}

    def _path(self, task: Task) -> Path:
        parts = self._cases[task.problem], self._optimizers[task.optimizer], task.seed, self.budget
        return self.folder / f"{fingerprint((versions(), parts))[:32]}.json"

    def load(self, task: Task) -> Run | None:
        """The stored run, unless there is none, it is damaged, or it failed."""
        found = _read(self._path(task))
        return None if found is None or found[1].error else found[1]

    def save(self, task: Task, run: Run) -> None:
        record = {"format": FORMAT, "version": VERSION, **task._asdict(), "budget": self.budget}
        record |= vars(run) | {"software": versions()}
        with atomic_path(self._path(task)) as temporary:
            temporary.write_text(json.dumps(jsonable(record), default=repr))


def stored_runs(folder: StrPath) -> "pd.DataFrame":
    """Every run in a store, or in the command's output folder, whichever release made it.

    A row has what was run, when and with which software, and the fields of `Run`. `best` is the
    final value of a run with one objective.
    """
    import pandas as pd

    folder, rows = Path(folder), []
    for path in sorted([*folder.glob("*.json"), *folder.glob("store/*.json")]):
        if found := _read(path):
            record, run = found
            best = run.F.item() if run.F.size == 1 else np.nan
            saved = pd.Timestamp(path.stat().st_mtime, unit="s", tz="UTC")
            rows.append({key: record[key] for key in _LABELS} | {"saved": saved, "best": best})
            rows[-1] |= vars(run)
    if not rows:
        raise ValueError(f"there are no stored runs in {folder}")
    return pd.DataFrame(rows).sort_values([*Task._fields, "saved"], ignore_index=True)


def _read(path: Path) -> tuple[dict[str, Any], Run] | None:
    """A file's record and its run; None if it is missing or damaged."""
    try:
        record = json.loads(path.read_bytes())
        version = record["version"]
        if record.get("format", FORMAT) != FORMAT:
            return None
        if version == VERSION:
            return (record, _from_record(record)) if record.keys() >= {*_LABELS} else None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    raise ValueError(
        f"{path} is in version {version} of the format, and this fuzzymoo reads version "
        f"{VERSION}: upgrade it, or choose another folder"
    )


def _from_record(record: dict[str, Any]) -> Run:
    found = {field.name: record[field.name] for field in dataclasses.fields(Run)}
    found |= {name: np.array(found[name]) for name in _ARRAYS}
    return Run(**{name: value for name, value in found.items() if value is not None})
