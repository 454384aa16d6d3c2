"""From files and names to the cases of a study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from pymoo.core.problem import Problem

from fuzzymoo.clustering.specs import build, parse_spec, unknown_name
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.optimizer_registry import (
    ALTERNATING,
    GA,
    LION,
    NELDER_MEAD,
    NSGA2,
    PSO,
    SMS_EMOA,
    SPEA2,
)
from fuzzymoo.common.protocols import HasUpdate, NamesOptimizer, is_searchable
from fuzzymoo.common.wording import list_some
from fuzzymoo.imaging.batch.sources import Source, find_sources, plain_stem
from fuzzymoo.imaging.io.overlays import read_truths
from fuzzymoo.imaging.io.request import Request
from fuzzymoo.objectives.validity.indices import INDICES
from fuzzymoo.studies.cases import Case, Count, MethodCase, image_case
from fuzzymoo.tables import is_table

if TYPE_CHECKING:
    from fuzzymoo.tables.result import ClusteredTable

_VALIDITY = "fuzzymoo.objectives.validity.objective:ValidityObjective"


class InputFile(NamedTuple):
    """An image or a table, under the name that a study's tables give it."""

    name: str
    source: Source
    is_table: bool


class Input(NamedTuple):
    """A case, and a note on what was made of its file."""

    name: str
    case: Case
    note: str = ""


def find_files(paths: Sequence[Path], truth: StrPath | None) -> list[InputFile]:
    """Each table, and each image with the file of its truth. Namesakes are named by their paths."""
    found: list[tuple[Source, bool]] = []
    for path in dict.fromkeys(paths):
        if is_table(path):
            found.append((Source(path), True))
        else:
            found += [(each, False) for each in find_sources([path], None, truth, Request(), False)]
    stems = [plain_stem(source.path) for source, _ in found]
    uses = Counter(stems)
    return [
        InputFile(
            stem if uses[stem] == 1 else str((source.slices or [source.path])[0]), source, kind
        )
        for stem, (source, kind) in zip(stems, found, strict=True)
    ]


def is_scaled(table: "ClusteredTable") -> bool:
    """Whether any column was clustered in other units than the table's."""
    preparation = table.model.preparation
    return preparation.divisors is not None or bool(preparation.logarithms)


def files_read(inputs: Sequence[str], truth: str | None) -> list[Path]:
    """All that a command with these inputs reads, and so must not replace."""
    paths = [Path(each) for each in inputs if not _names_code(each)]
    return [path for each in find_files(paths, truth) for path in each.source.files]


@dataclass(frozen=True)
class Reader:
    """How every image and table of a study becomes an objective."""

    n_clusters: Count = "auto"
    method: str = "fcm"
    objective: str | None = None
    """In place of the method's: an index, or `module:Class`, called with `X` and `n_clusters`."""
    truth: str | None = None
    """For images, a file or a folder of true labels. For tables, a column."""

    def read(self, inputs: Sequence[str]) -> list[Input]:
        """Each input is an image, a folder of images, a table, or a Problem's `module:Class`."""
        own = [each for each in dict.fromkeys(inputs) if _names_code(each)]
        files = find_files([Path(each) for each in inputs if each not in own], self.truth)
        read = [self._table(each) if each.is_table else self._image(each) for each in files]
        return read + [Input(each, Case(_load(each))) for each in own]

    def _image(self, file: InputFile) -> Input:
        image = file.source.read()
        truth = read_truths(file.source.truth, image) if file.source.truth else None
        case = image_case(image, self.n_clusters, self.method, truth=truth)
        return Input(file.name, self._with_objective(case), self._count(case))

    def _table(self, file: InputFile) -> Input:
        from fuzzymoo.tables.fitting import cluster_table

        result = cluster_table(file.source.path, self.n_clusters, self.method, truth=self.truth)
        assert result.fit is not None
        case = MethodCase.of(result.fit, truth=result.classes, scaled=is_scaled(result))
        scaled = ", scaled" if case.scaled else ""
        scored = f"; scored against {result.selection.truth}" if case.truth is not None else ""
        note = f"{self._count(case)} on {list_some(result.selection.features, 6)}{scaled}{scored}"
        return Input(file.name, self._with_objective(case), note)

    def _with_objective(self, case: MethodCase) -> Case:
        if self.objective is None:
            return case
        rows = case.prepared.rows
        mask = case.prepared.weights
        if case.prepared.is_image and mask is not None:
            rows = np.where(mask.reshape(-1, 1), rows, np.nan)
        name, parameters = parse_spec(self.objective)
        if name in INDICES:
            given = {"X": rows, "n_clusters": self.n_clusters, "index": name}
            problem = Case(build(name, _VALIDITY, {"m": case.problem.m} | parameters | given))
        else:
            problem = Case(_load(self.objective, X=rows, n_clusters=case.problem.n_clusters))
        if not problem.can_label:
            return Case(problem.problem, scaled=case.scaled)
        return Case(problem.problem, case.truth, image=case.image, scaled=case.scaled)

    def _count(self, case: MethodCase) -> str:
        if self.n_clusters == "auto" and parse_spec(self.objective or "")[0] in INDICES:
            return "a variable number of clusters"
        problem = case.problem
        if problem.n_obj == 1:
            return f"{problem.n_clusters} clusters"
        return f"{problem.min_clusters} to {problem.max_clusters} clusters"


def _names_code(given: str) -> bool:
    return ":" in given and not Path(given).exists() and not Path(given).drive


def _load(spec: str, **given: object) -> Problem:
    name, parameters = parse_spec(spec)
    if ":" not in name:
        raise unknown_name("objective", name, [*INDICES, "or give your own as module:Class"])
    return build(name, name, parameters | given)


def usual_optimizers(cases: Sequence[Case]) -> list[str]:
    """Those to compare when none are named."""
    problems = [case.problem for case in cases]
    if any(problem.n_obj > 1 for problem in problems):
        own = {each.optimizer if isinstance(each, NamesOptimizer) else NSGA2 for each in problems}
        return list(dict.fromkeys([*(own if len(own) == 1 else ()), NSGA2, SMS_EMOA, SPEA2]))
    names = [ALTERNATING] if all(isinstance(problem, HasUpdate) for problem in problems) else []
    if all(map(is_searchable, problems)):
        names += [GA, PSO, LION, NELDER_MEAD]
    return names
