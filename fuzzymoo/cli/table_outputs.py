"""Naming and writing the files of `cluster` and `predict`, never over one of the user's."""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from fuzzymoo.cli import console
from fuzzymoo.common.atomic import staging
from fuzzymoo.common.ownership import Ownership, exclusively, source_from
from fuzzymoo.common.progress import report
from fuzzymoo.plotting.painter import painting
from fuzzymoo.saved_models import check_model_path, is_model_file, save_model
from fuzzymoo.tables import uncompressed
from fuzzymoo.tables.io.recognising import is_result
from fuzzymoo.tables.io.table import Table
from fuzzymoo.tables.io.writing import check_output, default_suffix
from fuzzymoo.tables.plots.views import picture_of
from fuzzymoo.tables.result import ClusteredTable

_PICTURE_SUFFIX = ".summary.png"
_PICTURE_PIXELS = (1500, 1230)


class Outputs:
    """The files that one run will write. Making it checks them, before any long work."""

    def __init__(
        self,
        table: Table,
        output: Path | None,
        inputs: Sequence[Path],
        force: bool,
        picture: bool = False,
        model: Path | None = None,
    ) -> None:
        assert table.path is not None
        self.table = table
        self.input = table.path
        self.picture = picture
        self.model = model
        is_folder = output is None or output.is_dir() or not (output.suffix or output.exists())
        self.given = None if is_folder else output
        self.folder = self.given.parent if self.given else output or Path()
        self.source = source_from(self.folder, self.input)
        if table.sheet is not None:
            self.source += f"[{table.sheet}]"
        self.ownership = Ownership(inputs, force, _looks_ours)
        self.same_input = Ownership(inputs, looks_ours=functools.cache(self._looks_like_its_result))
        if model:
            check_model_path(model)
        check_output(self.given or next(self._derived_names()), table)
        self.ownership.check(filter(None, [*self._given_files(), model]))

    def write(self, result: ClusteredTable) -> list[Path]:
        """Write every file or none, and return their names."""
        with contextlib.ExitStack() as stack:
            waiting = stack.enter_context(staging(self.folder))
            drafts = self._files(waiting / (self.given or next(self._derived_names())).name)
            if self.picture:
                with painting(picture_of(result, self.input.name), drafts[1]):
                    result.write(drafts[0])
                    report("Drawing")
            else:
                result.write(drafts[0])
            saved = {}
            if self.model:
                saved[self.model] = (
                    stack.enter_context(staging(self.model.parent)) / self.model.name
                )
                save_model(result, saved[self.model])
            with exclusively():  # Another run may be after the same name.
                names = self._given_files() or self._free_files()
                finished = dict(zip(names, drafts, strict=True)) | saved
                self.ownership.publish(finished, self.source)
        return list(finished)

    def _files(self, table_path: Path) -> list[Path]:
        picture = table_path.with_suffix(_PICTURE_SUFFIX)
        return [table_path, picture] if self.picture else [table_path]

    def _given_files(self) -> list[Path]:
        return self._files(self.given) if self.given else []

    def _free_files(self) -> list[Path]:
        """The first name that is unused, or that holds this input's earlier result."""
        usual = next(self._derived_names())
        choices = map(self._files, self._derived_names())
        files = next(each for each in choices if self.same_input.is_free(each, self.source))
        if files[0] != usual:
            taken = (each for each in self._files(usual) if each.exists())
            kept = next(taken, usual)
            console.note(f"Kept {kept}, which is not this table's result, or has been edited.")
        return files

    def _derived_names(self) -> Iterator[Path]:
        """STEM.clusters, then the same with the sheet, with the folder, and with a number."""
        stem = uncompressed(self.input).stem
        stems = [stem]
        if self.table.n_sheets > 1:
            stems.append(f"{stem}.{_file_name(self.table.sheet or '')}")
        home = self.input.resolve().parent
        if home != self.folder.resolve():
            stems.append(f"{_file_name(home.name)}.{stems[-1]}")
        numbered = (f"{stem}-{number}" for number in itertools.count(2))
        for each in itertools.chain(stems, numbered):
            yield self.folder / f"{each}.clusters{default_suffix(self.input)}"

    def _looks_like_its_result(self, path: Path) -> bool:
        if not path.name.endswith(_PICTURE_SUFFIX):
            return is_result(path, of=self.table)
        name = path.name.removesuffix(_PICTURE_SUFFIX) + default_suffix(self.input)
        return _is_summary_picture(path) and path.with_name(name).exists()


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)


def _looks_ours(path: Path) -> bool:
    if path.suffix.lower() == ".json":
        return is_model_file(path)
    return _is_summary_picture(path) if path.name.endswith(_PICTURE_SUFFIX) else is_result(path)


def _is_summary_picture(path: Path) -> bool:
    from PIL import Image

    try:
        with Image.open(path) as picture:
            software = picture.info.get("Software", "")
            return picture.size == _PICTURE_PIXELS and "Matplotlib" in software
    except OSError:
        return False
