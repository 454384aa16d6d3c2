"""Which images a batch takes, and the files that each is read from."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fuzzymoo.common.atomic import StrPath
from fuzzymoo.filters.layout import ChannelAxis
from fuzzymoo.imaging.batch.records import is_result
from fuzzymoo.imaging.io.checks import Refusal
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.overlays import read_mask
from fuzzymoo.imaging.io.read import EXTENSIONS, dicom_files, read_bands, read_slices, series_in
from fuzzymoo.imaging.io.request import Request

# Better reported as unsupported than passed over in silence.
_LISTED = (*EXTENSIONS, ".heic", ".heif", ".avif")


@dataclass(frozen=True)
class Source:
    """An image's file or DICOM folder, how to read it, and the files that lie over it."""

    path: Path
    page: int | None = None
    channel_axis: ChannelAxis = "auto"
    mask: Path | None = None
    truth: Path | None = None
    more_bands: tuple[Path, ...] = ()
    slices: tuple[Path, ...] = ()
    """The files of one DICOM series in the folder `path`."""

    @property
    def files(self) -> list[Path]:
        """All that is read, and must not be replaced."""
        named = self.path, *self.more_bands, *self.slices, self.mask, self.truth
        return [path for path in named if path]

    def read(self, n_channels: int | None = None) -> Image:
        """The image, with the mask file joined to its own mask."""
        if self.slices:
            image = read_slices(self.path, self.slices, self.page)
        else:
            request = Request(self.page, self.channel_axis, n_channels)
            image = read_bands([self.path, *self.more_bands], request)
        return image.within(read_mask(self.mask, image)) if self.mask else image


def find_sources(
    inputs: Sequence[Path],
    mask: StrPath | None,
    truth: StrPath | None,
    request: Request,
    are_bands: bool,
) -> list[Source]:
    """A source for each image and DICOM series or, if they `are_bands`, one for all of them."""
    overlays = [Path(each).resolve(strict=True) for each in (mask, truth) if each]
    paths = find_images(inputs, exclude=overlays)
    if are_bands:
        if len(paths) < 2:
            raise ValueError("--bands needs two or more files, or a folder of them")
        sources = [Source(paths[0], more_bands=tuple(paths[1:]))]
    else:
        sources = [source for path in paths for source in _each_series(path)]
    if not sources:
        raise _no_images(inputs)
    paths = [source.path for source in sources]
    return [
        replace(
            source,
            page=request.page,
            channel_axis=request.channel_axis,
            mask=its_mask,
            truth=its_truth,
        )
        for source, its_mask, its_truth in zip(
            sources, overlays_for(paths, mask), overlays_for(paths, truth), strict=True
        )
    ]


def _each_series(path: Path) -> list[Source]:
    """A file as it is, and a folder as each of its DICOM images."""
    if not path.is_dir():
        return [Source(path)]
    try:
        series = series_in(path)
    except Refusal:  # pydicom is missing, as reading the folder will say.
        return [Source(path)]
    return [
        Source(files[0]) if len(files) == 1 else Source(path, slices=tuple(files))
        for files in series
    ]


def find_images(inputs: Sequence[Path], exclude: Collection[Path] = ()) -> list[Path]:
    """The files named and the images in the folders named, each once.

    A folder with DICOM files stands for them. Our own results and the files to `exclude` are left
    out, unless nothing else was named.
    """
    found: dict[str, Path] = {}
    for given in inputs:
        for path in _images_in(given) if given.is_dir() else [given]:
            found.setdefault(os.path.realpath(path), path)
    excluded = {os.path.realpath(path) for path in exclude}
    wanted = [path for real, path in found.items() if real not in excluded and not is_result(path)]
    named = set(inputs)
    if images := wanted or [path for path in found.values() if path in named]:
        return images
    raise _no_images(inputs)


def _no_images(inputs: Sequence[Path]) -> ValueError:
    return ValueError(f"no images in {', '.join(map(str, inputs))} (subfolders are not searched)")


def _images_in(folder: Path) -> Iterator[Path]:
    yield from _files_in(folder, _LISTED)
    if any(dicom_files(folder)):
        yield folder


def _files_in(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    paths = (folder / name for name in names if name.lower().endswith(endings))
    return [path for path in paths if not path.is_dir()]


def plain_stem(path: Path) -> str:
    """A file's name less its extension, which may be double, or a folder's name."""
    if path.is_dir():
        return Path(os.path.abspath(path)).name
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def overlays_for(images: Sequence[Path], given: StrPath | None) -> list[Path | None]:
    """The mask or truth of each image: one file for all, or a folder's file of the same stem.

    An image with no match gets the path that was looked for, which then fails for it alone.
    """
    overlay = Path(given) if given else None
    if overlay is None or not overlay.is_dir():
        return [overlay] * len(images)
    candidates = _files_in(overlay, (*_LISTED, ".mat"))
    if not candidates and any(dicom_files(overlay)):
        return [overlay] * len(images)
    by_stem: dict[str, list[Path]] = {}
    for path in candidates:
        by_stem.setdefault(plain_stem(path), []).append(path)
    return [_match(image, overlay, by_stem.get(plain_stem(image), [])) for image in images]


def _match(image: Path, folder: Path, same_stem: list[Path]) -> Path:
    """The image itself comes last, since Berkeley's .mat files may lie beside their photographs."""
    others = [path for path in same_stem if os.path.realpath(path) != os.path.realpath(image)]
    namesake = folder / image.name
    return namesake if namesake in others or not others else others[-1]
