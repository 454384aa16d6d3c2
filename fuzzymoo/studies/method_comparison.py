"""Comparing methods: images or tables x noises x methods x seeds, against a truth."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.methods.lookup import make_method, method_name
from fuzzymoo.clustering.specs import OptimizerLike, make_optimizer, unknown_name
from fuzzymoo.common.atomic import StrPath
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
from fuzzymoo.studies.labelling import labelled, with_sweeps
from fuzzymoo.studies.method_inputs import Inputs, Truths, subjects
from fuzzymoo.studies.scores import LABEL_SCORES, TABLE_SCORES
from fuzzymoo.studies.study import Study

if TYPE_CHECKING:
    from distributed import Client

MethodLike: TypeAlias = str | Method | Labeller

_NO_NOISE = "none"


def compare_methods(
    inputs: Inputs,
    methods: Mapping[str, MethodLike] | Iterable[MethodLike] | MethodLike,
    truth: Truths = None,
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
    >>> import numpy as np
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
    given: dict[str, MethodLike] = labelled("method", methods, _method_label)
    specs = with_sweeps(given)
    trials: dict[str, Trial] = {}
    problems = {}
    found = subjects(inputs, truth, n_clusters)
    for name, (trial, is_scaled, _) in found.items():
        for noise_name, noise in named_noises.items():
            problem = name if list(named_noises) == [_NO_NOISE] else f"{name}, {noise_name}"
            trials[problem] = replace(trial, noise=noise)
            problems[problem] = ProblemFacts(
                _measure(trial, score),
                scaled=is_scaled,
                settings=f"n_clusters={trial.n_clusters}",
                columns={"input": name, "noise": noise_name},
            )
    kinds = sorted({isinstance(trial, ImageTrial) for trial in trials.values()})
    entrants = {name: _entrant(spec, optimizer, kinds) for name, spec in specs.items()}
    facts = {name: _method_facts(specs[name], each) for name, each in entrants.items()}
    design = Design("method", problems, facts, versions())
    runs, reused = session.run(MethodPlan(trials, entrants), design, seeds)
    return Study(design, runs, trials, reused, [each.file for each in found.values() if each.file])


def _method_label(spec: MethodLike) -> str:
    return method_name(spec) if isinstance(spec, Method) else label_of(spec)


def _entrant(spec: MethodLike, optimizer: OptimizerLike, kinds: Sequence[bool]) -> Entrant:
    """`kinds` holds True if there are images, and False if there are tables."""
    if isinstance(spec, type):
        raise ValueError(f"a method must be an instance, not a class: write {spec.__name__}()")
    if callable(spec) and not isinstance(spec, Method):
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


def _measure(trial: Trial, score: str | None) -> str:
    if isinstance(trial, TableTrial):
        known = list(TABLE_SCORES)
        usual = "accuracy"
    elif trial.truth is None:
        known = ["psnr", "ssim"]
        usual = "psnr"
    else:
        known = list(LABEL_SCORES)
        usual = "pri" if len(trial.truth) > 1 else "accuracy"
    if score is not None and score.lower() not in known:
        raise unknown_name("score", score, known)
    return usual if score is None else score.lower()
