"""`fuzzymoo segment`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fuzzymoo.cli import console, options
from fuzzymoo.cli.accounts import center_lines, count_lines
from fuzzymoo.common.wording import counted

if TYPE_CHECKING:
    from fuzzymoo.imaging.batch.files import Outcome

_DEFAULT_OUTPUT = Path("fuzzymoo-results")
_INDEX_SYMBOLS = {"partition-coefficient": "V_PC", "partition-entropy": "V_PE", "xie-beni": "V_XB"}
_PER_IMAGE = "One file, or a folder with a file of the same stem for each image."


def _axis(text: str) -> Any:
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
    typer.Option(help=f"True labels, to print accuracy, Dice, IoU and ARI. {_PER_IMAGE}"),
]
Page = Annotated[
    int | None,
    typer.Option(min=0, help="Read one page of a stack or frame of an animation, counted from 0."),
]
ChannelAxis = Annotated[
    Any,
    typer.Option(
        parser=_axis, metavar="N|none|auto", help="The axis of a .npy file that holds channels."
    ),
]
Memberships = Annotated[
    bool, typer.Option("--memberships", help="Also write a float membership map for each cluster.")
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
        list[Path], typer.Argument(metavar="IMAGE...", help="Image files, volumes, or folders.")
    ],
    clusters: options.Clusters = "auto",
    method: options.ImageMethod = "auto",
    optimizer: options.Optimizer = "auto",
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the results.")
    ] = _DEFAULT_OUTPUT,
    mask: Mask = None,
    truth: Truth = None,
    memberships: Memberships = False,
    pictures: Annotated[bool, typer.Option(help="Draw the summary pictures.")] = True,
    shared_model: SharedModel = False,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL.json", help="Save the model, for predict.")
    ] = None,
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
        memberships=memberships,
        pictures=pictures,
        shared_model=shared_model,
        save=save,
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
    """Run `segment_files`, show each outcome as it comes, and exit with 2 if a file failed."""
    output = output or _DEFAULT_OUTPUT
    is_batch = len(inputs) > 1 or inputs[0].is_dir()
    with console.showing_progress():
        from fuzzymoo.imaging.batch.files import segment_files

        outcomes = segment_files(
            inputs, output, on_outcome=lambda each: _show(each, as_json, is_batch), **choices
        )
    done = sum(not outcome.error for outcome in outcomes)
    if is_batch:
        failed = f"; {len(outcomes) - done} failed" if done < len(outcomes) else ""
        console.note(f"Segmented {done} of {len(outcomes)} images into {output}{failed}")
    elif done:
        console.note(f"Wrote {', '.join(outcomes[0].record['outputs'])}")
    if done and choices.get("save"):
        console.note(f"Saved the model to {choices['save']}")
    if done < len(outcomes):
        raise typer.Exit(2)


def _show(outcome: "Outcome", as_json: bool, briefly: bool) -> None:
    if outcome.error:
        name, cause = console.one_line(str(outcome.path)), console.one_line(outcome.error)
        console.error(cause if cause.startswith(f"{name}:") else f"{name}: {cause}")
        return
    record = outcome.record
    for warning in record["warnings"]:
        console.note(f"Warning: {outcome.path}: {warning}")
    if as_json:
        console.print_json(record)
        if briefly:
            console.note(_headline(record))
    elif briefly:
        print("; ".join([_headline(record), *_scores(record)]), flush=True)
    else:
        width = len(record["centers"][0])
        names = ["centre"] if width == 1 else [f"channel {k}" for k in range(width)]
        lines = [_headline(record), *count_lines(record), *center_lines(record, "pixels", names)]
        print(*lines, *_indices(record), *_scores(record), sep="\n", flush=True)


def _headline(record: dict[str, Any]) -> str:
    return console.one_line(f"{record['input']}: {counted(record['n_clusters'], 'cluster')}")


def _indices(record: dict[str, Any]) -> Iterator[str]:
    known = {name: value for name, value in record.get("indices", {}).items() if value is not None}
    if known:
        yield ", ".join(f"{_INDEX_SYMBOLS[name]} {value:.4g}" for name, value in known.items())


def _scores(record: dict[str, Any]) -> Iterator[str]:
    if scores := record.get("scores"):
        line = "accuracy {accuracy:.4f}, Dice {dice:.4f}, IoU {iou:.4f}, ARI {ari:.4f}"
        yield line.format(**scores)
