"""From the images, tables and truths that `compare_methods` is given, to its trials."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fuzzymoo.clustering.metrics.scores import is_labelled
from fuzzymoo.clustering.specs import unknown_name
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.checks import whole_number
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.overlays import read_truths
from fuzzymoo.imaging.pixels import ImageLike, image_data, opened
from fuzzymoo.studies.cases import Count
from fuzzymoo.studies.execution.method_runs import ImageTrial, TableTrial, Trial
from fuzzymoo.studies.inputs import find_files, is_scaled
from fuzzymoo.studies.labelling import distinct
from fuzzymoo.tables.fitting import cluster_table

InputLike: TypeAlias = ImageLike | pd.DataFrame
TruthLike: TypeAlias = ArrayLike | StrPath | None
Inputs: TypeAlias = Mapping[str, InputLike] | Sequence[InputLike] | InputLike
Truths: TypeAlias = Mapping[str, TruthLike] | Sequence[TruthLike] | TruthLike
Value = TypeVar("Value")

_TRUE_COUNT = "truth"


class Subject(NamedTuple):
    """One input without noise, whether its columns get scaled, and its file if it is a table."""

    trial: Trial
    is_scaled: bool = False
    file: Path | None = None


def subjects(
    inputs: Inputs, truth: Truths, n_clusters: Mapping[str, int | str] | int | str
) -> dict[str, Subject]:
    """Each input by its name, read and checked against its truth."""
    found = distinct(_named(inputs, None if isinstance(truth, Mapping) else truth))
    truths = _by_name("truth", truth, list(found)) if isinstance(truth, Mapping) else {}
    counts: dict[str, int | str]
    if isinstance(n_clusters, Mapping):
        counts = dict.fromkeys(found, "auto") | _by_name("n_clusters", n_clusters, list(found))
    else:
        counts = dict.fromkeys(found, n_clusters)
    read = {}
    for name, (data, labels) in found.items():
        try:
            subject = _subject(data, truths.get(name, labels))
            count = _count(counts[name], subject.trial.truth)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        read[name] = subject._replace(trial=replace(subject.trial, n_clusters=count))
    return read


def _by_name(what: str, given: Mapping[str, Value], names: list[str]) -> dict[str, Value]:
    named = {str(name): value for name, value in given.items()}
    if strangers := [name for name in named if name not in names]:
        raise unknown_name(f"input in {what}", strangers[0], names)
    return named


def _named(
    inputs: Inputs, truth: Sequence[TruthLike] | TruthLike
) -> Iterator[tuple[str, tuple[InputLike, TruthLike]]]:
    """A folder gives each of its images. A table's file stays a Path, and an image's is read."""
    given: list[tuple[str | None, InputLike]]
    if isinstance(inputs, Mapping):
        given = [(str(name), each) for name, each in inputs.items()]
    else:
        given = [
            (None, each) for each in (inputs if isinstance(inputs, list | tuple) else [inputs])
        ]
    if not given:
        raise ValueError("give at least one image or table")
    is_several = isinstance(inputs, Mapping | list | tuple)
    truths = _one_each(truth, len(given)) if is_several else [cast(TruthLike, truth)]
    for position, ((name, data), labels) in enumerate(zip(given, truths, strict=True), start=1):
        if not isinstance(data, str | os.PathLike):
            yield name or (f"input {position}" if given[1:] else "input"), (data, labels)
            continue
        files = find_files([Path(data)], labels if isinstance(labels, str | os.PathLike) else None)
        for file in files:
            content = file.source.path if file.is_table else file.source.read()
            label = name if name and len(files) == 1 else file.name
            yield label, (content, file.source.truth or labels)


def _one_each(truth: Sequence[TruthLike] | TruthLike, n_inputs: int) -> Sequence[TruthLike]:
    """A list holds a truth for each input, unless it is one table's labels."""
    if isinstance(truth, list | tuple):
        if len(truth) == n_inputs:
            return truth
        if not all(map(np.isscalar, truth)):
            raise ValueError(f"there are {len(truth)} truths for {n_inputs} inputs")
    return [cast(TruthLike, truth)] * n_inputs


def _subject(data: InputLike, truth: TruthLike) -> Subject:
    if isinstance(data, Path | pd.DataFrame):
        return _table_subject(data, truth)
    labels = np.asarray(truth)
    if labels.ndim == 1 and not isinstance(data, Image) and np.asarray(data).ndim == 2:
        rows = np.asarray(data, float)
        return Subject(TableTrial(rows, _classes(labels, len(rows)), "auto"))
    return Subject(_image_trial(data, truth))


def _table_subject(table: Path | pd.DataFrame, truth: TruthLike) -> Subject:
    """The columns as `cluster_table` prepares them. One cluster costs next to nothing to fit."""
    column = truth if isinstance(truth, str) else None
    read = cluster_table(table, 1, "fcm", truth=column)
    labels = read.classes if isinstance(truth, str | None) else truth
    if labels is None:
        raise ValueError("methods are compared on a table by its true classes: give their column")
    rows = read.model.preparation.transform(read.selection.values)
    trial = TableTrial(rows, _classes(np.asarray(labels), len(rows)), "auto")
    return Subject(trial, is_scaled(read), table.resolve() if isinstance(table, Path) else None)


def _classes(labels: np.ndarray, n_rows: int) -> np.ndarray:
    """Names or numbers as codes, with -1 for none."""
    if labels.shape != (n_rows,):
        raise ValueError(f"the truth has shape {labels.shape}, but the table {n_rows:,} rows")
    return np.where(labels == -1, -1, pd.factorize(labels)[0])


def _image_trial(given: ImageLike, truth: TruthLike) -> ImageTrial:
    image = opened(given)
    data, layout = image_data(image)
    inside = None if data.weights is None else np.asarray(data.weights).reshape(layout.shape)
    if not isinstance(image, Image):
        pixels = np.asarray(data.values).reshape(*layout.shape, -1)
        image = (
            Image(pixels, -1, inside)
            if pixels.shape[-1] > 1
            else Image(pixels[..., 0], None, inside)
        )
    if truth is None:
        return ImageTrial(image, None, "auto")
    truths = (
        read_truths(truth, image) if isinstance(truth, str | os.PathLike) else np.asarray(truth)
    )
    if image.shape not in (truths.shape, truths.shape[1:]):
        raise ValueError(f"the truth has shape {truths.shape}, but the image {image.shape}")
    truths = truths.reshape(-1, *image.shape)
    if inside is not None:
        truths = np.where(inside, _classes(truths.ravel(), truths.size).reshape(truths.shape), -1)
    return ImageTrial(image, truths, "auto")


def _count(given: int | str, truth: np.ndarray | None) -> Count:
    if given != _TRUE_COUNT:
        return "auto" if given == "auto" else whole_number("n_clusters", given, 1)
    if truth is None:
        raise ValueError("the true number of clusters needs a truth")
    counts = [len(np.unique(each[is_labelled(each)])) for each in np.atleast_2d(truth)]
    return max(1, round(np.median(counts)))
