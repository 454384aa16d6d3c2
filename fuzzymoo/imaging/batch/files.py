"""Segmenting files and folders."""

import contextlib
import dataclasses
import os
import shutil
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fuzzymoo.clustering.methods.lookup import make_method
from fuzzymoo.clustering.model import require_reusable
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.common.atomic import (
    StrPath,
    errors_naming,
    refuse_overwriting,
    staging,
    uninterrupted,
)
from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.ownership import Ownership, exclusively
from fuzzymoo.common.progress import listening, report
from fuzzymoo.common.records import write_json
from fuzzymoo.compute.processes import ProcessPool
from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.imaging.batch.job import Finished, Job, Recipe
from fuzzymoo.imaging.batch.naming import Namer
from fuzzymoo.imaging.batch.results import Wanted
from fuzzymoo.imaging.batch.shared_model import fit_shared
from fuzzymoo.imaging.batch.sources import Source, find_sources
from fuzzymoo.imaging.io.request import Request


@dataclass(frozen=True)
class Outcome:
    """What became of one image.

    Attributes
    ----------
    path : Path
        Its file, its first band's file, or its DICOM folder.
    record : dict
        What STEM.json holds; empty if the image failed.
    error : Exception or None
    """

    path: Path
    record: dict[str, Any]
    error: BaseException | None = None


def segment_files(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    mask: StrPath | None = None,
    truth: StrPath | None = None,
    page: int | None = None,
    channel_axis: ChannelAxis = "auto",
    bands: bool = False,
    member: int | None = None,
    shared_model: bool = False,
    save: StrPath | None = None,
    force: bool = False,
    memberships: bool = False,
    field: bool = False,
    pictures: bool = True,
    jobs: int | None = None,
    on_outcome: Callable[[Outcome], None] | None = None,
    **options: Any,
) -> list[Outcome]:
    """Segment image files, and the images in folders, and write the results into a folder.

    Parameters
    ----------
    inputs : path, or iterable of paths
        Files and folders. Each DICOM series in a folder is one image.
    output : path
        The folder. A result replaces only the same image's earlier one, if that is unedited.
    mask, truth : path, optional
        One file for every image, or a folder with a file of the same stem for each. A truth may be
        one of Berkeley's .mat files.
    page, channel_axis
        As for `read_image`.
    bands : bool
        Take all the inputs as the bands of one image.
    member : int, optional
        With a multi-objective method, the member of the Pareto front to take.
    shared_model : bool
        Fit one model to all the images, so that a label means the same in each.
    save : path, optional
        Where to save the model of one image, or the shared model.
    force : bool
        Let `save` replace a file that fuzzymoo did not write.
    memberships, field, pictures : bool
        Whether to write the membership maps, the field of uneven light, and the summary pictures.
    jobs : int, optional
        The most images to work on at once; by default one for each core.
    on_outcome : callable, optional
        Called with each outcome as soon as it is known, in order.
    **options
        For `segment`: `n_clusters`, `method`, `optimizer`, `random_state`, `model` and so on.

    Returns
    -------
    list of Outcome
        One for each image. An image that fails does not stop the others: its outcome has the error.

    Examples
    --------
    >>> import tempfile
    >>> from skimage import data
    >>> coins = f"{data.data_dir}/coins.png"
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [outcome] = segment_files(coins, folder, n_clusters=2, method="fcm", pictures=False)
    >>> [Path(path).name for path in outcome.record["outputs"]]
    ['coins.labels.png', 'coins.clusters.csv', 'coins.json']
    """
    folder = Path(output)
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    _check_options(options, jobs, needs_model=bool(save or shared_model))
    sources = find_sources([*map(Path, given)], mask, truth, Request(page, channel_axis), bands)
    files = list({file for source in sources for file in source.files})
    saver = None if save is None else _ModelSaver(Path(save), files, force)
    if saver and len(sources) > 1 and not shared_model:
        raise ValueError(
            f"{len(sources)} images give as many models: to --save one, add --shared-model"
        )
    _check_folder(folder)
    namer = Namer(sources, folder, saver.path if saver else None)
    refuse_overwriting([path for source in sources for path in namer.earlier_files(source)], files)

    outcomes = []
    with (
        staging(folder) as waiting,
        saver.staged() if saver else contextlib.nullcontext() as model_file,
    ):
        recipe = Recipe(options, folder, Wanted(memberships, field, pictures), member, model_file)
        failures: dict[Source, Exception] = {}
        if shared_model and len(sources) > 1 and options.get("model") is None:
            recipe, failures = _with_shared_model(recipe, sources)
        work = [Job(source, waiting / f"image-{k}.unfinished") for k, source in enumerate(sources)]
        pending = [job for job in work if job.source not in failures]
        with ProcessPool(recipe.run, pending, jobs, caller_works=True) as pool:
            futures = pool.in_order()
            for done, job in enumerate(work):
                report(f"Image {done + 1} of {len(work)}", done / len(work))
                if job.source in failures:
                    outcome = Outcome(job.source.path, {}, failures[job.source])
                else:
                    with listening(None) if len(work) > 1 else contextlib.nullcontext():
                        outcome = _outcome(job, next(futures), namer, saver)
                outcomes.append(outcome)
                if on_outcome:
                    on_outcome(outcome)
    return outcomes


class _ModelSaver:
    """The model goes to its name with the first result, under the rule for a name that is given."""

    def __init__(self, path: Path, inputs: list[Path], force: bool) -> None:
        from fuzzymoo.saved_models import check_model_path, is_model_file

        check_model_path(path)
        _check_folder(path.parent)
        self.path = path
        self._rule = Ownership(inputs, force, looks_ours=is_model_file)
        self._rule.check([path])

    @contextlib.contextmanager
    def staged(self) -> Iterator[Path]:
        """Where to write the model. It is on the disk of its name, so a rename takes it there."""
        with staging(self.path.parent) as waiting:
            self._finished = waiting / self.path.name
            yield self._finished

    def publish(self) -> None:
        if self._finished.exists():
            self._rule.publish({self.path: self._finished})


def _check_options(options: Mapping[str, Any], jobs: int | None, needs_model: bool) -> None:
    """A mistake in the options is one error, not one for each file."""
    if jobs is not None:
        whole_number("jobs", jobs, 1)
    method = make_method(options.get("method", "auto"), for_image=True)
    if needs_model:
        require_reusable(method)
    Settings(**{k: v for k, v in options.items() if k not in ("method", "model", "spacing")})


def _check_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise ValueError(f"{nearest} is a file: the output must be a folder")
    if not os.access(nearest, os.W_OK):
        raise ValueError(f"{nearest} is read-only: choose another output folder")


def _with_shared_model(
    recipe: Recipe, sources: list[Source]
) -> tuple[Recipe, dict[Source, Exception]]:
    fitted, failures = fit_shared(sources, recipe.options)
    if fitted is None:
        return recipe, failures
    fitted = recipe.pick(fitted)
    recipe.save(fitted)
    options = {"model": fitted.model, "spacing": recipe.options.get("spacing")}
    return dataclasses.replace(recipe, options=options, member=None, model_file=None), failures


def _outcome(
    job: Job, future: "Future[Finished]", namer: Namer, saver: _ModelSaver | None
) -> Outcome:
    try:
        return Outcome(job.source.path, _publish(job, future.result(), namer, saver))
    except Exception as error:
        traceback.clear_frames(error.__traceback__)  # Or each failure would keep its image.
        return Outcome(job.source.path, {}, error)
    finally:
        shutil.rmtree(job.waiting, ignore_errors=True)


def _publish(
    job: Job, finished: Finished, namer: Namer, saver: _ModelSaver | None
) -> dict[str, Any]:
    """Name an image's files and move them into place together. Returns its whole record."""
    files = finished.files | {".json": job.waiting / "record.json"}
    identity = namer.identity(job.source)
    with exclusively():
        stem, rule = namer.take(job.source, list(files))
        named = {namer.folder / (stem + ending): file for ending, file in files.items()}
        record = finished.record | {"source": identity, "outputs": list(map(str, named))}
        with errors_naming(namer.folder / f"{stem}.json", files[".json"]):
            write_json(files[".json"], record)
        with uninterrupted():
            if saver:
                saver.publish()
            # The record goes first: if the run is killed here, it says whose the rest are.
            rule.publish(dict(reversed(named.items())), identity)
    return record
