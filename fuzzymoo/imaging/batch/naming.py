"""What a batch's results are called: never as another image's are, nor as a user's file is."""

import collections
import functools
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from fuzzymoo.common.ownership import Ownership, source_from
from fuzzymoo.imaging.batch.records import RESULT_ENDINGS, earlier_result
from fuzzymoo.imaging.batch.sources import Source, plain_stem

_LONGEST_STEM = 200  # Bytes. Most file systems allow 255, and the ending needs some.
_COPYING_SECONDS = 60  # Copying a folder of results may date a file this long after its record.


class Namer:
    """Chooses the stems of one batch, in a time that grows as the number of images does."""

    def __init__(self, sources: Sequence[Source], folder: Path, model_file: Path | None) -> None:
        self.folder = folder
        self._candidates = {source: _plain_stems(source) for source in sources}
        self._claims = collections.Counter(
            stem for stems in self._candidates.values() for stem in {*map(str.casefold, stems)}
        )
        self._numbers: dict[str, Iterator[int]] = collections.defaultdict(
            lambda: itertools.count(1)
        )
        self._earlier = _earlier_stems(folder, {*itertools.chain(*self._candidates.values())})
        self._taken = set()
        if model_file and os.path.realpath(model_file.parent) == os.path.realpath(folder):
            self._taken.add(model_file.stem.casefold())

    def identity(self, source: Source) -> str:
        """How a record names its input. Another page, series or set of bands is another input."""
        paths = [source.slices[0]] if source.slices else [source.path, *source.more_bands]
        page = "" if source.page is None else f"#page={source.page}"
        return "|".join(source_from(self.folder, path) for path in paths) + page

    def earlier_files(self, source: Source) -> list[Path]:
        """All that a new result of this source may replace."""
        stems = self._earlier[self.identity(source)]
        return [self.folder / (stem + ending) for stem in stems for ending in RESULT_ENDINGS]

    def take(self, source: Source, endings: Sequence[str]) -> tuple[str, Ownership]:
        """The shortest stem whose files are free, and the rule to publish them by.

        Call this and publish within one `exclusively()`, or another batch may come between.
        """
        identity = self.identity(source)
        candidates = self._candidates[source]
        unique = (stem for stem in candidates if self._claims[stem.casefold()] == 1)
        numbered = (f"{candidates[1]}-{n}" for n in self._numbers[candidates[1].casefold()])
        for stem in itertools.chain(self._earlier[identity], unique, numbered):
            rule = Ownership(source.files, looks_ours=functools.partial(_is_listed, identity, stem))
            paths = [self.folder / (stem + ending) for ending in endings]
            if stem.casefold() not in self._taken and rule.is_free(paths, identity):
                break
        self._taken.add(stem.casefold())
        return stem, rule


def _earlier_stems(folder: Path, candidates: set[str]) -> dict[str, list[str]]:
    """For each source, the stems of its results, among the candidates and their numbered forms."""
    found = collections.defaultdict(list)
    names = os.listdir(folder) if folder.is_dir() else []
    stems = (name.removesuffix(".json") for name in names if name.endswith(".json"))
    for stem in sorted(stems, key=lambda stem: (len(stem), stem)):
        is_candidate = stem in candidates or re.sub(r"-\d+$", "", stem) in candidates
        if is_candidate and (earlier := earlier_result(folder, stem)):
            found[earlier.source].append(stem)
    return found


def _is_listed(identity: str, stem: str, path: Path) -> bool:
    """For a result with no checksum, where only its date can tell of an edit."""
    earlier = earlier_result(path.parent, stem)
    if earlier is None or earlier.source != identity or path.name not in earlier.names:
        return False
    recorded = path.with_name(f"{stem}.json").stat().st_mtime
    return path.stat().st_mtime <= recorded + _COPYING_SECONDS


def _plain_stems(source: Source) -> list[str]:
    """From the shortest: by the file's stem, by its name, and each after its folder's name."""
    path = Path(os.path.abspath(source.path))
    stem = plain_stem(path)
    name = path.name
    if source.more_bands:
        stem += "-bands"
        name += "-bands"
    elif source.slices:
        name = f"{name}-{source.slices[0].name}"
    elif source.page is not None:
        name = f"{name}-page{source.page}"
    stems = stem, name, f"{path.parent.name}-{stem}", f"{path.parent.name}-{name}"
    return [_shortened(each) for each in stems]


def _shortened(stem: str) -> str:
    while len(os.fsencode(stem)) > _LONGEST_STEM:
        stem = stem[:-1]
    return stem
