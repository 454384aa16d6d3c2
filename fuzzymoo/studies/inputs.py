"""From files and names to the cases of a study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fuzzymoo.clustering.specs import build, parse_spec, unknown_name
from fuzzymoo.common.wording import list_some
from fuzzymoo.imaging.batch.sources import Source, find_images, overlays_for, plain_stem
from fuzzymoo.imaging.io.overlays import read_truth
from fuzzymoo.objectives.validity.indices import INDICES
from fuzzymoo.studies.cases import Case, MethodCase, image_case
from fuzzymoo.tables import TABLE_SUFFIXES

_VALIDITY = "fuzzymoo.objectives.validity.objective:ValidityObjective"


@dataclass(frozen=True)
class Input:
    name: str
    case: Case
    files: Sequence[Path] = ()
    """What was read, and must not be overwritten."""
    note: str = ""
    """What was made of it."""


@dataclass(frozen=True)
class Reader:
    """How every image and table of a study becomes an objective."""

    n_clusters: Any = "auto"
    method: str = "fcm"
    objective: str | None = None
    """In place of the method's: an index, or `module:Class`, called with `X` and `n_clusters`."""
    truth: str | None = None
    """For images, a file or a folder of true labels. For tables, a column."""

    def read(self, inputs: Sequence[str]) -> list[Input]:
        """Each input is an image, a folder of images, a table, or a Problem's `module:Class`."""
        found = [each for given in dict.fromkeys(inputs) for each in self._read(given)]
        uses = Counter(each.name for each in found)
        return [
            each
            if uses[each.name] == 1
            else Input(str(each.files[0]), each.case, each.files, each.note)
            for each in found
        ]

    def _read(self, given: str) -> Iterator[Input]:
        path = Path(given)
        if not path.exists() and ":" in given and not path.drive:
            yield Input(given, Case(_load(given)))
        elif path.suffix.lower() in TABLE_SUFFIXES:
            yield self._table(path)
        else:
            truth = [Path(self.truth).resolve(strict=True)] if self.truth else []
            images = find_images([path], exclude=truth)
            yield from map(self._image, images, overlays_for(images, self.truth))

    def _image(self, path: Path, truth_file: Path | None) -> Input:
        image = Source(path, None, "auto", None, None).read()
        truth = read_truth(truth_file, image) if truth_file else None
        case = image_case(image, self.n_clusters, self.method, truth=truth)
        files = [path, truth_file] if truth_file else [path]
        return Input(plain_stem(path), self._with_objective(case), files, self._count(case))

    def _table(self, path: Path) -> Input:
        from fuzzymoo.tables.fitting import cluster_table

        result = cluster_table(path, self.n_clusters, self.method, truth=self.truth)
        assert result.fit is not None
        case = MethodCase.of(result.fit, truth=result.classes)
        scaled = "" if result.model.divisors is None else ", each scaled by its spread"
        scored = f"; scored against {result.selection.truth}" if case.truth is not None else ""
        note = f"{self._count(case)} on {list_some(result.selection.features, 6)}{scaled}{scored}"
        return Input(path.stem, self._with_objective(case), [path], note)

    def _with_objective(self, case: MethodCase) -> Case:
        if self.objective is None:
            return case
        rows, mask = case.prepared.rows, case.prepared.weights
        if case.prepared.is_image and mask is not None:
            rows = np.where(mask.reshape(-1, 1), rows, np.nan)
        name, parameters = parse_spec(self.objective)
        if name in INDICES:
            given = {"X": rows, "n_clusters": self.n_clusters, "index": name}
            problem = Case(build(name, _VALIDITY, {"m": case.problem.m} | parameters | given))
        else:
            problem = Case(_load(self.objective, X=rows, n_clusters=case.problem.n_clusters))
        if not problem.can_label:
            return problem
        return Case(problem.problem, case.truth, image=case.image)

    def _count(self, case: MethodCase) -> str:
        if self.n_clusters == "auto" and parse_spec(self.objective or "")[0] in INDICES:
            return "a variable number of clusters"
        return _count(case)


def _load(spec: str, **given: Any) -> Any:
    name, parameters = parse_spec(spec)
    if ":" not in name:
        raise unknown_name("objective", name, [*INDICES, "or give your own as module:Class"])
    return build(name, name, parameters | given)


def _count(case: MethodCase) -> str:
    problem = case.problem
    if problem.n_obj == 1:
        return f"{problem.n_clusters} clusters"
    return f"{problem.min_clusters} to {problem.max_clusters} clusters"


def usual_optimizers(cases: Sequence[Case]) -> list[str]:
    """Those to compare when none are named."""
    problems = [case.problem for case in cases]
    if any(problem.n_obj > 1 for problem in problems):
        own = {getattr(problem, "optimizer", "nsga2") for problem in problems}
        return list(dict.fromkeys([*(own if len(own) == 1 else ()), "nsga2", "sms-emoa", "spea2"]))
    names = ["alternating"] if all(hasattr(problem, "iterate") for problem in problems) else []
    if all(getattr(problem, "searchable", True) for problem in problems):
        names += ["ga", "pso", "lion", "nelder-mead"]
    return names
