"""The files beside a picture that GDAL reads with it."""

import os
from pathlib import Path


def has_world_file(path: Path) -> bool:
    """Such as a.tfw, a.tifw or a.wld for a.tif."""
    letters = path.suffix[1:]
    endings = [f".{letters[:1]}{letters[-1:]}w", f".{letters}w", ".wld"]
    return _any_exists(path.with_suffix(""), endings)


def has_side_file(path: Path) -> bool:
    """A world file, a mask, or GDAL's own notes, which may hold a place, a scale or no-data."""
    return has_world_file(path) or _any_exists(path, [".msk", ".aux.xml"])


def _any_exists(start: Path, endings: list[str]) -> bool:
    spellings = (spelt for ending in endings for spelt in (ending.lower(), ending.upper()))
    return any(os.path.isfile(f"{start}{ending}") for ending in spellings)
