"""Finished runs on disk: a JSON file each, named after everything that decides its result."""

import dataclasses
import functools
import hashlib
import json
import platform
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

import fuzzymoo
from fuzzymoo.common.atomic import StrPath, atomic_path
from fuzzymoo.common.records import jsonable
from fuzzymoo.studies.execution.design import Design
from fuzzymoo.studies.execution.fingerprint import fingerprint
from fuzzymoo.studies.execution.runs import Run, Runner, Task

if TYPE_CHECKING:
    import pandas as pd

Record: TypeAlias = dict[str, Any]

RUN_FORMAT = "fuzzymoo-run"
STUDY_FORMAT = "fuzzymoo-study"
VERSION = 2
_ARRAYS = "x", "F", "at", "values"
_DIGEST_LENGTH = 16  # Hexadecimal digits, for each of the problem and the optimizer.


@functools.cache
def versions() -> dict[str, str]:
    """The software that a run's result depends on."""
    packages = "pymoo", "numpy", "numba", "scipy"
    return {"Python": platform.python_version(), "fuzzymoo": fuzzymoo.__version__} | {
        name: metadata.version(name) for name in packages
    }


class StoredRun(NamedTuple):
    """A run, and what its file says about it."""

    task: Task
    run: Run
    budget: int
    software: dict[str, str]
    saved: float
    digests: tuple[str, ...]
    """The problem's and the optimizer's. Format 1 has none."""


class Listing(NamedTuple):
    """One study that was run in a store, with the digest that each of its labels stood for."""

    design: Design
    problems: dict[str, str]
    entrants: dict[str, str]
    saved: float


class Store:
    """The runs of one study, in a folder that may hold others'."""

    def __init__(self, folder: StrPath, plan: Runner, design: Design) -> None:
        self.folder = Path(folder)
        self.design = design
        self._problems = {
            name: fingerprint((versions(), design.problems[name].budget, case))[:_DIGEST_LENGTH]
            for name, case in plan.cases.items()
        }
        self._entrants = {
            name: fingerprint(each)[:_DIGEST_LENGTH] for name, each in plan.optimizers.items()
        }

    def _digests(self, task: Task) -> tuple[str, str]:
        return self._problems[task.problem], self._entrants[task.optimizer]

    def _path(self, task: Task) -> Path:
        return self.folder / "{}-{}-{}.json".format(*self._digests(task), task.seed)

    def list_study(self) -> None:
        """Keep what `load_study` needs. Running the same study again only renews its date."""
        record = {
            "design": dataclasses.asdict(self.design),
            "problems": self._problems,
            "entrants": self._entrants,
        }
        path = self.folder / "studies" / f"{_checksum(jsonable(record))[:_DIGEST_LENGTH]}.json"
        _write(path, STUDY_FORMAT, record | {"saved": time.time()})

    def set_aside(self) -> None:
        """Move this study's runs, under any seed, to `replaced/`, where nothing reuses them."""
        problems = set(self._problems.values())
        entrants = set(self._entrants.values())
        for path in list(self.folder.glob("*-*-*.json")):
            problem, entrant, *_ = path.name.split("-")
            if problem in problems and entrant in entrants:
                (self.folder / "replaced").mkdir(exist_ok=True)
                path.replace(self.folder / "replaced" / path.name)

    def load(self, task: Task) -> Run | None:
        """The stored run, unless there is none, it is damaged, or it failed."""
        found = _read_run(self._path(task))
        is_right = found and (found.digests, found.task.seed) == (self._digests(task), task.seed)
        return found.run if found and is_right and not found.run.error else None

    def save(self, task: Task, run: Run) -> None:
        """Write the run's file, whole or not at all."""
        about = {
            "budget": self.design.problems[task.problem].budget,
            "software": versions(),
            "digests": self._digests(task),
            "accuracy": run.accuracy,
        }
        _write(self._path(task), RUN_FORMAT, task._asdict() | about | vars(run))


def stored_runs(folder: StrPath) -> "pd.DataFrame":
    """Every run in a store, whichever release made it, and whether or not a study still uses it.

    Parameters
    ----------
    folder : path
        A store, or the output folder of `fuzzymoo compare`.

    Returns
    -------
    DataFrame
        A row has what was run, when it was `saved`, with which `software`, and the fields of
        `Run`. `best` is the final value of a run with one objective.
    """
    import pandas as pd

    rows = [
        each.task._asdict()
        | {"budget": each.budget, "software": each.software}
        | {"saved": pd.Timestamp(each.saved, unit="s", tz="UTC")}
        | {"best": each.run.F.item() if each.run.F.size == 1 else np.nan}
        | {"accuracy": each.run.accuracy}
        | vars(each.run)
        for each in read_runs(folder)[0]
    ]
    return pd.DataFrame(rows).sort_values([*Task._fields, "saved"], ignore_index=True)


def read_runs(folder: StrPath) -> tuple[list[StoredRun], list[Path]]:
    """A store's runs, oldest first, and the files that are named like runs but are damaged."""
    found = {path: _read_run(path) for path in _files(folder, "*.json")}
    runs = sorted(filter(None, found.values()), key=lambda each: each.saved)
    if not runs:
        raise ValueError(f"there are no stored runs in {folder}")
    named_like_runs = _files(folder, "[0-9a-f]" * _DIGEST_LENGTH + "*.json")
    return runs, [path for path in named_like_runs if found[path] is None]


def read_listings(folder: StrPath) -> list[Listing]:
    """The studies that were run in a store, newest first."""
    records = (_read(path, STUDY_FORMAT) for path in _files(folder, "studies/*.json"))
    listings = [
        Listing(
            Design.from_record(each["design"]), each["problems"], each["entrants"], each["saved"]
        )
        for each in records
        if each
    ]
    return sorted(listings, key=lambda each: -each.saved)


def _files(folder: StrPath, pattern: str) -> Iterator[Path]:
    yield from sorted(Path(folder).glob(pattern))
    yield from sorted(Path(folder).glob(f"store/{pattern}"))


def _checksum(record: Record) -> str:
    return hashlib.sha256(json.dumps(record, default=repr).encode()).hexdigest()


def _write(path: Path, kind: str, content: Record) -> None:
    record = jsonable({"format": kind, "version": VERSION} | content)
    with atomic_path(path) as temporary:
        temporary.write_text(json.dumps(record | {"checksum": _checksum(record)}, default=repr))


def _read(path: Path, kind: str) -> Record | None:
    """A file's record; None if it is missing, damaged or of another kind."""
    try:
        record = json.loads(path.read_bytes())
        version = record["version"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    checksum = record.pop("checksum", None)
    if record.get("format", kind) != kind or not isinstance(version, int):
        return None
    if version > VERSION:
        raise ValueError(
            f"{path} is in version {version} of the format, and this fuzzymoo reads up to version "
            f"{VERSION}: upgrade it, or choose another folder"
        )
    is_whole = checksum == _checksum(record) or (version == 1 and checksum is None)
    return record if is_whole else None


def _read_run(path: Path) -> StoredRun | None:
    if (record := _read(path, RUN_FORMAT)) is None:
        return None
    try:
        if record["version"] == 1:
            accuracy = record["accuracy"]
            record |= {"digests": [], "scores": {} if accuracy is None else {"accuracy": accuracy}}
        fields = {each.name: record.get(each.name) for each in dataclasses.fields(Run)}
        fields |= {name: np.array(record[name]) for name in _ARRAYS}
        return StoredRun(
            Task(*(record[name] for name in Task._fields)),
            Run(**{name: value for name, value in fields.items() if value is not None}),
            record["budget"],
            record["software"],
            path.stat().st_mtime,
            tuple(record["digests"]),
        )
    except (KeyError, ValueError):
        return None
