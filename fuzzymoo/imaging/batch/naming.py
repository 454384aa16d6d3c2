"""Which files a batch takes, and what its results are called."""

import collections
import itertools
import json
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.imaging.io.read import EXTENSIONS

RESULT_ENDINGS = (
    *(".labels.png", ".labels.tif", ".labels.nii.gz", ".membership.tif", ".membership.nii.gz"),
    *(".summary.png", ".front.png", ".clusters.csv", ".json"),
)
# Better reported as unsupported than passed over in silence.
_LISTED = (*EXTENSIONS, ".heic", ".heif", ".avif", ".dcm")


def find_images(inputs: Sequence[Path], exclude: Collection[Path] = ()) -> list[Path]:
    """The files named and the images in the folders named, each once.

    Earlier results and the files to `exclude` are left out, unless nothing else was named.
    """
    found: dict[str, Path] = {}
    for given in inputs:
        for path in _images_in(given) if given.is_dir() else [given]:
            found.setdefault(os.path.realpath(path), path)
    excluded = {os.path.realpath(path) for path in exclude}
    wanted = [path for real, path in found.items() if real not in excluded and not _is_result(path)]
    if images := wanted or [path for path in found.values() if path in inputs]:
        return images
    raise ValueError(f"no images in {', '.join(map(str, inputs))} (subfolders are not searched)")


def _images_in(folder: Path) -> list[Path]:
    names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    paths = (folder / name for name in names if name.lower().endswith(_LISTED))
    return [path for path in paths if not path.is_dir()]


def _is_result(path: Path) -> bool:
    """Known by the results beside it, so that a user's own house.front.png is still an image."""
    stems = (path.name.removesuffix(end) for end in RESULT_ENDINGS if path.name.endswith(end))
    return any(
        _recorded_source(path.parent, stem)
        or all(path.with_name(stem + end).exists() for end in (".summary.png", ".labels.png"))
        for stem in stems
    )


def plain_stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def overlays_for(images: Sequence[Path], given: StrPath | None) -> list[Path | None]:
    """The mask or truth of each image: one file for all, or a folder's file of the same stem.

    An image with no match gets the path that was looked for, which then fails for it alone.
    """
    overlay = Path(given) if given else None
    if overlay is None or not overlay.is_dir():
        return [overlay] * len(images)
    by_stem = {plain_stem(path): path for path in _images_in(overlay)}
    namesakes = (overlay / image.name for image in images)
    return [path if path.exists() else by_stem.get(plain_stem(path), path) for path in namesakes]


def result_stems(images: Sequence[Path], output: Path, reserved: Path | None = None) -> list[str]:
    """For each image, the shortest stem that takes no other image's results and no user's file."""
    claims = collections.Counter(stem.casefold() for image in images for stem in {*_stems(image)})
    taken = set()
    if reserved and os.path.realpath(reserved.parent) == os.path.realpath(output):
        taken.add(reserved.stem.casefold())
    stems = []
    for image in images:
        source = source_from(output, image)
        earlier = [each for each in _stems(image) if _recorded_source(output, each) == source]
        unique = [each for each in _stems(image) if claims[each.casefold()] == 1]
        numbered = (f"{image.name}-{number}" for number in itertools.count(1))
        stem = next(
            stem
            for stem in itertools.chain(earlier, unique, numbered)
            if stem.casefold() not in taken and _is_free(stem, source, output)
        )
        taken.add(stem.casefold())
        stems.append(stem)
    return stems


def _stems(image: Path) -> Iterator[str]:
    folder = Path(os.path.abspath(image)).parent.name
    yield from (plain_stem(image), image.name)
    yield from (f"{folder}-{plain_stem(image)}", f"{folder}-{image.name}")


def _is_free(stem: str, source: str, output: Path) -> bool:
    """Unused, or used by an earlier run on the same image."""
    if not any(os.path.lexists(output / (stem + ending)) for ending in RESULT_ENDINGS):
        return True
    return _recorded_source(output, stem) == source


def source_from(output: Path, image: Path) -> str:
    """How a record names its image: from the results' folder, so that both can move together."""
    folder, source = output.resolve(), image.resolve()
    same_drive = folder.drive == source.drive
    return Path(os.path.relpath(source, folder) if same_drive else source).as_posix()


def _recorded_source(folder: Path, stem: str) -> str | None:
    try:
        content = json.loads((folder / f"{stem}.json").read_bytes())
        return content["source"] if "n_clusters" in content else None
    except (OSError, ValueError, LookupError, TypeError):
        return None
