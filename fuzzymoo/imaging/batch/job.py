"""One image of a batch, from its file to its results."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fuzzymoo.clustering.metrics.scores import score_labels
from fuzzymoo.common.progress import report
from fuzzymoo.common.records import jsonable, write_json
from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.imaging.batch.naming import source_from
from fuzzymoo.imaging.batch.results import describe, write_results
from fuzzymoo.imaging.io.overlays import read_mask, read_truth
from fuzzymoo.imaging.io.read import Image, read_image
from fuzzymoo.imaging.segmentation import Segmentation, segment
from fuzzymoo.saved_models import save_model


@dataclass(frozen=True)
class Source:
    """An image file, how to read it, and the files that lie over it."""

    path: Path
    page: int | None
    channel_axis: ChannelAxis
    mask: Path | None
    truth: Path | None

    def read(self) -> Image:
        """The image, with the mask file joined to its own mask."""
        image = read_image(self.path, self.page, self.channel_axis)
        return image.within(read_mask(self.mask, image)) if self.mask else image


@dataclass(frozen=True)
class Recipe:
    """What is done with every image of a batch."""

    options: dict[str, Any]
    """For `segment`."""
    output: Path
    staging: Path
    """Where results wait until all of an image's are whole."""
    memberships: bool
    pictures: bool
    save: Path | None
    member: int | None

    def run(self, job: tuple[Source, str]) -> dict[str, Any]:
        """Stage the results of a source under a stem, and return its record."""
        source, stem = job
        report("Reading")
        image = source.read()
        truth = read_truth(source.truth, image) if source.truth else None
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            result = self.pick(segment(image, **self.options))
        record = {"input": str(source.path), **describe(result, image)}
        if truth is not None:
            record["scores"] = score_labels(truth, result.labels)._asdict()
        report("Writing")
        files = write_results(result, image, self.staging / stem, self.memberships, self.pictures)
        files.append(self.staging / f"{stem}.json")
        record |= {
            "settings": {k: v for k, v in self.options.items() if isinstance(v, str | int | float)},
            "warnings": list(dict.fromkeys(str(each.message) for each in caught)),
            "source": source_from(self.output, source.path),
            "outputs": [str(self.output / file.name) for file in files],
        }
        record = jsonable(record)
        write_json(files[-1], record)
        if self.save:
            save_model(result, self.save)
        return record

    def pick(self, result: Segmentation) -> Segmentation:
        return result if self.member is None else result.pick(self.member)

    def publish(self, record: dict[str, Any]) -> None:
        """Move an image's results into place. The record goes first: it says whose they are."""
        for path in map(Path, reversed(record["outputs"])):
            (self.staging / path.name).replace(path)
