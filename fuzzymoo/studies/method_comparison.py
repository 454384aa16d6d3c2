"""Comparing methods: images or tables x noises x methods x seeds, against a truth."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.lookup import make_method, method_name
from fuzzymoo.clustering.specs import OptimizerLike, make_optimizer, unknown_name
from fuzzymoo.common.atomic import StrPath
from fuzzymoo.common.checks import whole_number
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.overlays import read_truths
from fuzzymoo.imaging.pixels import ImageLike, image_data, opened
from fuzzymoo.studies.execution.design import (
    Design,
    EntrantFacts,
    ProblemFacts,
    described,
    label_of,
)
from fuzzymoo.studies.execution.method_runs import (
    Entrant,
    ImageTrial,
    Labeller,
    MethodPlan,
    Noise,
    TableTrial,
    Trial,
)
from fuzzymoo.studies.execution.session import Session
from fuzzymoo.studies.execution.store import versions
from fuzzymoo.studies.inputs import find_files
from fuzzymoo.studies.labelling import distinct, labelled, with_sweeps
from fuzzymoo.studies.scores import LABEL_SCORES, TABLE_SCORES
from fuzzymoo.studies.study import Study
from fuzzymoo.tables import TABLE_SUFFIXES
from fuzzymoo.tables.fitting import cluster_table

if TYPE_CHECKING:
    from distributed import Client

InputLike: TypeAlias = ImageLike | pd.DataFrame
MethodLike: TypeAlias = str | Method | Labeller
TruthLike: TypeAlias = ArrayLike | StrPath | None

_NO_NOISE = "none"
_TRUE_COUNT = "truth"


def compare_methods(
    inputs: Mapping[str, InputLike] | Sequence[InputLike] | InputLike,
    methods: Mapping[str, MethodLike] | Iterable[MethodLike] | MethodLike,
    truth: Mapping[str, TruthLike] | Sequence[TruthLike] | TruthLike = None,
    noises: Iterable[str | None] | str | None = None,
    seeds: int | Iterable[int] = 10,
    *,
    n_clusters: Mapping[str, int | str] | int | str = "auto",
    optimizer: OptimizerLike = "auto",
    score: str | None = None,
    store: StrPath | None = None,
    fresh: bool = False,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = False,
) -> Study:
    """Run every method on every image or table, under every noise and seed, and score its labels.

    Parameters
    ----------
    inputs : dict, list or one input
        Each is an image, a DataFrame, a file, or a folder of images. A 2-D array is a table if its
        truth has one label for each row. A dict names them.
    methods : dict, list or one method
        Each is a name such as "skifcm:window=3", a Method, or a function
        `label(data, n_clusters, seed)` that returns the labels. A dict labels them. A name such as
        "skifcm:window=3|5|7" is a sweep of those values.
    truth : dict, list, or one for all, optional
        Each is an array of labels, several people's along a first axis, a table's column, a file
        (Berkeley's .mat too), or a folder of files that are named as the images are.
    noises : list of str, optional
        Such as "gaussian:0.01", "salt-and-pepper:0.1", "mixed:0.01:0.1" or "none", with the
        variance and amount of `add_noise`. By default there is none.
    seeds : int or iterable of int
        The seeds themselves, or how many. A seed draws the noise and seeds the method.
    n_clusters : int, "auto", "truth" or dict of those
        With "auto" each method chooses its own count, and "truth" gives it the true one.
    optimizer : str or pymoo Algorithm
        What fits each method. "auto" is the one that suits it.
    score : str, optional
        The score that is `best`, and that the findings rank by. By default it is "accuracy", or
        "pri" against several people's segmentations, or "psnr" for an image with no truth.
    store, fresh, workers, scheduler, progress
        As in `compare`.

    Returns
    -------
    Study
        Its problems are the inputs under each noise, such as "coins, gaussian:0.01".

    Examples
    --------
    >>> truth = np.repeat([[0, 1]], 8, axis=1).repeat(16, axis=0)
    >>> image = 0.3 + 0.4 * truth
    >>> study = compare_methods(
    ...     {"halves": image}, ["fcm", "frfcm"], truth, ["mixed"], seeds=5, n_clusters=2
    ... )
    >>> study.pairwise().better.tolist()
    ['frfcm']
    """
    session = Session(store, fresh, workers, scheduler, progress)
    named_noises = _noises(noises)
    specs = with_sweeps(labelled("method", methods, _method_label))
    trials: dict[str, Trial] = {}
    problems = {}
    found = _with_truths(inputs, truth)
    counts = _each("n_clusters", n_clusters, list(found))
    for name, (data, labels) in found.items():
        try:
            trial, is_scaled = _trial(data, labels)
            trial = replace(trial, n_clusters=_count(counts[name] or "auto", trial.truth))
            measure = _measure(trial, score)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        for noise_name, noise in named_noises.items():
            problem = name if list(named_noises) == [_NO_NOISE] else f"{name}, {noise_name}"
            trials[problem] = replace(trial, noise=noise)
            problems[problem] = ProblemFacts(
                measure,
                scaled=is_scaled,
                settings=f"n_clusters={trial.n_clusters}",
                columns={"input": name, "noise": noise_name},
            )
    kinds = sorted({isinstance(trial, ImageTrial) for trial in trials.values()})
    entrants = {name: _entrant(spec, optimizer, kinds) for name, spec in specs.items()}
    facts = {name: _method_facts(specs[name], each) for name, each in entrants.items()}
    design = Design("method", problems, facts, versions())
    runs, reused = session.run(MethodPlan(trials, entrants), design, seeds)
    return Study(design, runs, trials, reused)


def _method_label(spec: MethodLike) -> str:
    return method_name(spec) if isinstance(spec, Method) else label_of(spec)


def _entrant(spec: MethodLike, optimizer: OptimizerLike, kinds: Sequence[bool]) -> Entrant:
    """`kinds` holds True if there are images, and False if there are tables."""
    if callable(spec) and not isinstance(spec, Method | type):
        return Entrant(spec)
    built = tuple(make_method(spec, for_image) for for_image in kinds)
    return Entrant(spec, "auto" if optimizer == "auto" else make_optimizer(optimizer), built)


def _method_facts(spec: MethodLike, entrant: Entrant) -> EntrantFacts:
    parts = [*entrant.built, *([] if entrant.optimizer == "auto" else [entrant.optimizer])]
    return EntrantFacts.of(spec, next(iter(entrant.built), None), "; ".join(map(described, parts)))


def _noises(given: Iterable[str | None] | str | None) -> dict[str, Noise | None]:
    specs = [given] if isinstance(given, str | None) else list(given) or [None]
    if strangers := [each for each in specs if not isinstance(each, str | None)]:
        raise ValueError(f'a noise is a name such as "gaussian:0.01", not {strangers[0]!r}')
    names = [(each or _NO_NOISE).strip().lower() for each in specs]
    return {name: None if name == _NO_NOISE else Noise.parse(name) for name in names}


def _each(what: str, given: object, names: list[str]) -> dict:
    """A value for each input, from a dict by their names or from one for all."""
    if not isinstance(given, Mapping):
        return dict.fromkeys(names, given)
    if strangers := [name for name in given if name not in names]:
        raise unknown_name(f"input in {what}", strangers[0], names)
    return {name: given.get(name) for name in names}


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _with_truths(inputs: object, truth: object) -> dict[str, tuple[InputLike, TruthLike]]:
    """Each input and its truth, by name. Files are read, and a folder gives each of its images."""
    is_named = isinstance(inputs, Mapping)
    if isinstance(inputs, Mapping):
        given = [(str(name), each) for name, each in inputs.items()]
    else:
        items = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
        given = [(f"input {k}" if items[1:] else "input", each) for k, each in enumerate(items, 1)]
    if not given:
        raise ValueError("give at least one image or table")
    is_list = isinstance(truth, list | tuple) and not np.isscalar(next(iter(truth), 0))
    is_list = is_list or (isinstance(truth, list | tuple) and len(truth) == len(given))
    if is_list and len(truth) != len(given):  # type: ignore[arg-type]
        raise ValueError(f"a list of truths needs one for each of the {len(given)} inputs")
    truths = truth if is_list else [None if isinstance(truth, Mapping) else truth] * len(given)

    pairs: list[tuple[str, tuple[InputLike, TruthLike]]] = []
    for (name, data), labels in zip(given, truths, strict=True):  # type: ignore[call-overload]
        if not _is_path(data):
            pairs.append((name, (data, labels)))
            continue
        files = find_files([Path(data)], labels if _is_path(labels) else None)
        for file in files:
            content = file.source.path if file.is_table else file.source.read()
            label = name if is_named and len(files) == 1 else file.name
            pairs.append((label, (content, file.source.truth or labels)))
    found = distinct(pairs)
    if isinstance(truth, Mapping):
        by_name = _each("truth", truth, list(found))
        found = {name: (data, by_name[name]) for name, (data, _) in found.items()}
    return found


def _trial(data: InputLike, truth: TruthLike) -> tuple[Trial, bool]:
    """The input without noise, and whether its columns are scaled."""
    is_file = isinstance(data, Path) and data.name.lower().endswith(tuple(TABLE_SUFFIXES))
    if is_file or isinstance(data, pd.DataFrame):
        return _table_trial(data, truth)
    is_array = not isinstance(data, Image) and np.ndim(data) == 2
    if is_array and not _is_path(truth) and np.shape(truth) == np.shape(data)[:1]:
        frame = pd.DataFrame(np.asarray(data, float)).rename(columns=lambda k: f"x{k}")
        return TableTrial(frame, _classes(truth, len(frame)), "auto", scale=False), False
    return _image_trial(data, truth), False


def _table_trial(table: Path | pd.DataFrame, truth: TruthLike) -> tuple[TableTrial, bool]:
    """The columns that `cluster_table` chooses. Fitting one cluster costs next to nothing."""
    column = truth if isinstance(truth, str) else None
    read = cluster_table(table, 1, "fcm", truth=column)
    labels = read.classes if isinstance(truth, str | None) else truth
    if labels is None:
        raise ValueError("methods are compared on a table by its true classes: give their column")
    measurements = read.to_frame()[list(read.features)].mask(np.isnan(read.selection.values))
    trial = TableTrial(measurements, _classes(labels, len(measurements)), "auto")
    return trial, read.model.divisors is not None


def _classes(labels: ArrayLike, n_rows: int) -> np.ndarray:
    """Names or numbers as codes, with -1 for none."""
    labels = np.asarray(labels)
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


def _count(given: int | str, truth: np.ndarray | None) -> int | str:
    if given != _TRUE_COUNT:
        return given if given == "auto" else whole_number("n_clusters", given, 1)
    if truth is None:
        raise ValueError("the true number of clusters needs a truth")
    counts = [len(np.unique(each[(each != -1) & (each == each)])) for each in np.atleast_2d(truth)]
    return max(1, round(np.median(counts)))


def _measure(trial: Trial, score: str | None) -> str:
    if isinstance(trial, TableTrial):
        known, usual = list(TABLE_SCORES), "accuracy"
    elif trial.truth is None:
        known, usual = ["psnr", "ssim"], "psnr"
    else:
        known, usual = list(LABEL_SCORES), "pri" if len(trial.truth) > 1 else "accuracy"
    if score is not None and score.lower() not in known:
        raise unknown_name("score", score, known)
    return usual if score is None else score.lower()
