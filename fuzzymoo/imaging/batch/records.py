"""Knowing our own results again, those of 0.1.0 included, which only their STEM.json lists."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from fuzzymoo.common.atomic import record_of

RESULT_ENDINGS = (
    *(".labels.png", ".labels.tif", ".labels.nii.gz", ".membership.tif", ".membership.nii.gz"),
    *(".field.tif", ".field.nii.gz", ".summary.png", ".front.png", ".clusters.csv", ".json"),
)

_PNG_HEADER_BYTES = 200  # Matplotlib names itself in the chunk after the size.


class EarlierResult(NamedTuple):
    """What a record says of its image and its files."""

    source: str
    names: set[str]
    """Of its files."""


def earlier_result(folder: Path, stem: str) -> EarlierResult | None:
    """What STEM.json says, if it is the record of a segmentation."""
    try:
        record = json.loads((folder / f"{stem}.json").read_bytes())
        # It may have been written on Windows.
        names = {re.split(r"[\\/]", output)[-1] for output in record["outputs"]}
        return EarlierResult(record["source"], names) if "n_clusters" in record else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def is_result(path: Path) -> bool:
    """Whether any command wrote this file. A name alone, like house.front.png, doesn't say so."""
    if os.path.isfile(record_of(path)):
        return True
    for ending in RESULT_ENDINGS:
        if path.name.endswith(ending):
            is_recorded = earlier_result(path.parent, path.name.removesuffix(ending)) is not None
            return is_recorded or (ending == ".summary.png" and _is_figure(path))
    return False


def _is_figure(path: Path) -> bool:
    """The summary of a table or of the demo has no STEM.json."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"Software\0Matplotlib" in file.read(_PNG_HEADER_BYTES)
