"""`fuzzymoo segment`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fuzzymoo.cli import console, options
from fuzzymoo.cli.summaries.image import batch_summary, brief_summary, full_summary, headline
from fuzzymoo.plotting.painter import standing_by

if TYPE_CHECKING:
    from fuzzymoo.imaging.batch.files import Outcome

_DEFAULT_OUTPUT = Path("fuzzymoo-results")
_PER_IMAGE = "One file, or a folder with a file of the same stem for each image."


def _axis(text: str) -> int | str | None:
    word = text.strip().lower()
    if word in ("auto", "none"):
        return None if word == "none" else word
    if not word.removeprefix("-").isdecimal():
        raise typer.BadParameter(f"give an axis such as 0 or -1, or none, not {text!r}")
    return int(word)


Mask = Annotated[
    Path | None, typer.Option(help=f"Segment only where this image is not black. {_PER_IMAGE}")
]
Truth = Annotated[
    Path | None,
    typer.Option(
        help=f"True labels to score against, or one of Berkeley's .mat files. {_PER_IMAGE}"
    ),
]
Page = Annotated[
    int | None,
    typer.Option(min=0, help="Read one page of a stack or frame of an animation, counted from 0."),
]
ChannelAxis = Annotated[
    Any,
    typer.Option(
        parser=_axis,
        metavar="N|none|auto",
        help="The axis that holds bands, in a .npy file, a TIFF stack or a 4-D NIfTI file (3).",
    ),
]
Bands = Annotated[
    bool,
    typer.Option("--bands", help="Take the files as the bands of one image, as T1 and T2 are."),
]
Memberships = Annotated[
    bool, typer.Option("--memberships", help="Also write a float membership map for each cluster.")
]
Field = Annotated[
    bool,
    typer.Option("--field", help="Also write the field of uneven light, or of a scanner's bias."),
]
SharedModel = Annotated[
    bool,
    typer.Option(
        "--shared-model", help="Fit one model to all the images, so a label means the same in each."
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", min=1, help="Images to work on at once.", show_default="all cores"
    ),
]


def segment(
    images: Annotated[
        list[Path],
        typer.Argument(metavar="IMAGE...", help="Image files, volumes, DICOM series, or folders."),
    ],
    clusters: options.Clusters = "auto",
    method: options.ImageMethod = "auto",
    optimizer: options.Optimizer = "auto",
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the results.")
    ] = _DEFAULT_OUTPUT,
    mask: Mask = None,
    truth: Truth = None,
    bands: Bands = False,
    memberships: Memberships = False,
    field: Field = False,
    pictures: Annotated[bool, typer.Option(help="Draw the summary pictures.")] = True,
    shared_model: SharedModel = False,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL.json", help="Save the model, for predict.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Let --save replace a file that fuzzymoo did not write.")
    ] = False,
    page: Page = None,
    channel_axis: ChannelAxis = "auto",
    index: options.Index = "auto",
    min_clusters: options.MinClusters = None,
    max_clusters: options.MaxClusters = None,
    member: Annotated[
        int | None,
        typer.Option(min=0, help="With a method such as mifca, take this member of the front."),
    ] = None,
    jobs: Jobs = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Split images or volumes into regions, and write label maps and a summary picture."""
    run_batch(
        images,
        output,
        json,
        n_clusters=clusters,
        method=method,
        optimizer=optimizer,
        mask=mask,
        truth=truth,
        bands=bands,
        memberships=memberships,
        field=field,
        pictures=pictures,
        shared_model=shared_model,
        save=save,
        force=force,
        page=page,
        channel_axis=channel_axis,
        index=index,
        min_clusters=min_clusters,
        max_clusters=max_clusters,
        member=member,
        jobs=jobs,
        random_state=seed,
    )


def run_batch(inputs: Sequence[Path], output: Path | None, as_json: bool, **choices: Any) -> None:
    """Run `segment_files`, show each outcome as it comes, and exit with 2 if an image failed."""
    output = output or _DEFAULT_OUTPUT
    is_one_file = choices["bands"] or (len(inputs) == 1 and inputs[0].is_file())
    with standing_by(choices["pictures"] and is_one_file), console.showing_progress():
        from fuzzymoo.imaging.batch.files import segment_files

        def show(outcome: "Outcome") -> None:
            # A folder may be a single image too: a DICOM series.
            is_alone = choices["bands"] or list(inputs) == [outcome.path]
            _show(outcome, as_json, briefly=not is_alone)

        outcomes = segment_files(inputs, output, on_outcome=show, **choices)
    done = [outcome.record for outcome in outcomes if not outcome.error]
    if len(outcomes) > 1:
        failed = f"; {len(outcomes) - len(done)} failed" if len(done) < len(outcomes) else ""
        console.note(f"Segmented {len(done)} of {len(outcomes)} images into {output}{failed}")
        for line in batch_summary(done):
            console.note(line)
    elif done:
        console.note(f"Wrote {', '.join(done[0]['outputs'])}")
    if done and choices.get("save"):
        console.note(f"Saved the model to {choices['save']}")
    if len(done) < len(outcomes):
        raise typer.Exit(2)


def _show(outcome: "Outcome", as_json: bool, briefly: bool) -> None:
    if outcome.error:
        name = console.one_line(str(outcome.path))
        cause = console.one_line(outcome.error)
        console.error(cause if cause.startswith(f"{name}:") else f"{name}: {cause}")
        return
    record = outcome.record
    for warning in record["warnings"]:
        console.note(f"Warning: {outcome.path}: {warning}")
    if as_json:
        console.print_json(record)
        if briefly:
            console.note(headline(record))
    elif briefly:
        print(brief_summary(record), flush=True)
    else:
        print(*full_summary(record), sep="\n", flush=True)
