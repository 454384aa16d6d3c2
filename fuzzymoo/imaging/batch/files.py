"""Segmenting files and folders."""

import dataclasses
import os
import secrets
import shutil
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.common.atomic import StrPath, refuse_overwriting
from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.progress import listening, report
from fuzzymoo.compute.processes import ProcessPool
from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.imaging.batch import naming
from fuzzymoo.imaging.batch.job import Recipe, Source
from fuzzymoo.saved_models import check_model_path, save_model


@dataclass(frozen=True)
class Outcome:
    """What became of one file."""

    path: Path
    record: dict[str, Any]
    """What STEM.json holds; empty if the file failed."""
    error: BaseException | None = None


def segment_files(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    mask: StrPath | None = None,
    truth: StrPath | None = None,
    page: int | None = None,
    channel_axis: ChannelAxis = "auto",
    member: int | None = None,
    shared_model: bool = False,
    save: StrPath | None = None,
    memberships: bool = False,
    pictures: bool = True,
    jobs: int | None = None,
    on_outcome: Callable[[Outcome], None] | None = None,
    **options: Any,
) -> list[Outcome]:
    """Segment image files, and the images in folders, and write the results into `output`.

    A file that fails does not stop the others: its `Outcome` holds the error.

    Parameters
    ----------
    mask, truth
        One file for every image, or a folder with a file of the same stem for each.
    page, channel_axis
        As for `read_image`.
    member
        With a multi-objective method, the member of the Pareto front to take.
    shared_model
        Fit one model to all the images, so that a label means the same in each.
    save
        Where to save the model of one image, or the shared model.
    memberships, pictures
        Whether to write the membership maps, and the summary pictures.
    jobs
        The most images to work on at once; by default one for each core.
    on_outcome
        Called with each outcome as soon as it is known, in order.
    **options
        For `segment`: `n_clusters`, `method`, `optimizer`, `random_state`, `model` and so on.
    """
    _check(options, jobs)
    folder, model_file = Path(output), None if save is None else Path(save)
    sources = _sources(inputs, mask, truth, page, channel_axis)
    stems = naming.result_stems([source.path for source in sources], folder, model_file)
    _check_outputs(sources, stems, folder, model_file)
    if model_file and len(sources) > 1 and not shared_model:
        raise ValueError(
            f"{len(sources)} images give as many models: to --save one, add --shared-model"
        )

    staging = folder / f".fuzzymoo-{secrets.token_hex(6)}"
    recipe = Recipe(options, folder, staging, memberships, pictures, model_file, member)
    failures: dict[Source, Exception] = {}
    if shared_model and len(sources) > 1 and options.get("model") is None:
        recipe, failures = _with_shared_model(recipe, sources)

    outcomes = []
    work = [job for job in zip(sources, stems, strict=True) if job[0] not in failures]
    try:
        with ProcessPool(recipe.run, work, jobs, caller_works=True) as pool:
            futures = pool.in_order()
            for done, source in enumerate(sources):
                report(f"Image {done + 1} of {len(sources)}", done / len(sources))
                with listening(None) if len(sources) > 1 else nullcontext():
                    outcomes.append(_outcome(source, failures, futures, recipe))
                if on_outcome:
                    on_outcome(outcomes[-1])
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return outcomes


def _check(options: dict[str, Any], jobs: int | None) -> None:
    """A mistake in the options is one error, not one for each file."""
    if jobs is not None:
        whole_number("jobs", jobs, 1)
    make_method(options.get("method", "auto"), for_image=True)
    Settings(**{k: v for k, v in options.items() if k not in ("method", "model", "spacing")})


def _sources(
    inputs: StrPath | Iterable[StrPath],
    mask: StrPath | None,
    truth: StrPath | None,
    page: int | None,
    channel_axis: ChannelAxis,
) -> list[Source]:
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    overlays = [Path(each).resolve(strict=True) for each in (mask, truth) if each]
    images = naming.find_images([Path(each) for each in given], exclude=overlays)
    masks, truths = naming.overlays_for(images, mask), naming.overlays_for(images, truth)
    return [
        Source(image, page, channel_axis, *its_overlays)
        for image, *its_overlays in zip(images, masks, truths, strict=True)
    ]


def _check_outputs(
    sources: list[Source], stems: list[str], folder: Path, model_file: Path | None
) -> None:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise ValueError(f"{nearest} is a file: the output must be a folder")
    if not os.access(nearest, os.W_OK):
        raise ValueError(f"{nearest} is read-only: choose another output folder")
    if model_file:
        check_model_path(model_file)
    outputs = [folder / (stem + ending) for stem in stems for ending in naming.RESULT_ENDINGS]
    inputs = [path for each in sources for path in (each.path, each.mask, each.truth) if path]
    refuse_overwriting([*outputs, model_file] if model_file else outputs, inputs)


def _with_shared_model(
    recipe: Recipe, sources: list[Source]
) -> tuple[Recipe, dict[Source, Exception]]:
    from fuzzymoo.imaging.batch.pooling import fit_pooled

    fitted, failures = fit_pooled(sources, recipe.options)
    if fitted is None:
        return recipe, failures
    fitted = recipe.pick(fitted)
    if recipe.save:
        save_model(fitted, recipe.save)
    options = {"model": fitted.model, "spacing": recipe.options.get("spacing")}
    return dataclasses.replace(recipe, options=options, save=None, member=None), failures


def _outcome(
    source: Source,
    failures: dict[Source, Exception],
    futures: Iterator["Future[dict[str, Any]]"],
    recipe: Recipe,
) -> Outcome:
    if source in failures:
        return Outcome(source.path, {}, failures[source])
    try:
        record = next(futures).result()
        recipe.publish(record)
    except Exception as error:
        traceback.clear_frames(error.__traceback__)  # Or each failure would keep its image.
        return Outcome(source.path, {}, error)
    return Outcome(source.path, record)
