"""One image of a batch, from its file to its results, which wait in a folder of their own."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fuzzymoo.common.atomic import errors_naming
from fuzzymoo.common.progress import report
from fuzzymoo.common.records import jsonable
from fuzzymoo.imaging.batch.results import Wanted, describe, write_results
from fuzzymoo.imaging.batch.sources import Source, plain_stem
from fuzzymoo.imaging.io.overlays import read_truths
from fuzzymoo.imaging.result import Segmentation
from fuzzymoo.imaging.segmentation import segment


@dataclass(frozen=True)
class Job:
    """One image to segment."""

    source: Source
    waiting: Path
    """A folder of its own, within the batch's hidden one."""


@dataclass(frozen=True)
class Finished:
    """What a job leaves. Its stem is chosen only as it is published."""

    record: dict[str, Any]
    files: dict[str, Path]
    """By the endings of their names."""


@dataclass(frozen=True)
class Recipe:
    """What is done with every image of a batch."""

    options: Mapping[str, Any]
    """For `segment`."""
    output: Path
    wanted: Wanted
    member: int | None
    model_file: Path | None
    """Where the model of the one image waits, if it is to be saved."""

    def run(self, job: Job) -> Finished:
        source = job.source
        model = self.options.get("model")
        report("Reading")
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            image = source.read(None if model is None else model.centers.shape[1])
            truths = read_truths(source.truth, image) if source.truth else None
            result = self.pick(segment(image, **self.options))
        record = {"input": str(source.path), **describe(result, image)}
        if source.more_bands:
            record["bands"] = [str(path) for path in (source.path, *source.more_bands)]
        if truths is not None:
            from fuzzymoo.clustering.metrics.scores import score_segmentation

            record["scores"] = score_segmentation(truths, result.labels)
            record["n_truths"] = len(truths)
        record["settings"] = {
            name: value
            for name, value in self.options.items()
            if isinstance(value, str | int | float)
        }
        record["warnings"] = list(dict.fromkeys(str(each.message) for each in caught))

        report("Writing")
        with errors_naming(self.output, job.waiting):
            prefix = job.waiting / plain_stem(source.path)[:50]  # For errors to name.
            files = write_results(result, image, prefix, self.wanted)
        self.save(result)
        return Finished(jsonable(record), files)

    def save(self, result: Segmentation) -> None:
        if self.model_file:
            from fuzzymoo.saved_models import save_model

            waiting = self.model_file.parent
            with errors_naming(waiting.parent, waiting):
                save_model(result, self.model_file)

    def pick(self, result: Segmentation) -> Segmentation:
        return result if self.member is None else result.pick(self.member)
